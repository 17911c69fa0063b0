//! Checks the repositories that a request or a configuration file names against its witnesses.

use std::path::{Path, PathBuf};

use anyhow::Result;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{LimitOptions, Workspace};
use crate::audit::baseline::{self, Baseline};
use crate::audit::config::{Config, ListedTarget};
use crate::audit::{Audit, Auditor, FailOn, Shard, catalogue, targets, witnesses};
use crate::config;
use crate::engine::Engine;
use crate::error::{Advice, advise};
use crate::file_kind::is_source_path;
use crate::report::sarif;
use crate::{files, forge, repo};

/// Check repositories against the catalogue of common bugs or your own witnesses, and fail on findings that are not in the baseline
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Request {
    /// A configuration file [default: fixrelay.toml], then targets in place of its own: paths, globs or git
    /// addresses, each with an optional #REF
    pub repos: Vec<String>,
    /// The configuration file
    pub config: Option<PathBuf>,
    /// A witness file, a folder of them, catalogue:NAME or catalogue:all, in place of the configuration's [default:
    /// catalogue:all]
    pub witnesses: Vec<PathBuf>,
    /// Audit all the repositories of an organisation or a user
    pub orgs: Vec<String>,
    /// The forge's API, for organisations [default: GITHUB_API_URL, else GitHub]
    pub api_url: Option<String>,
    /// Search only these files; patterns are written as in .gitignore
    pub include: Vec<String>,
    /// Do not search these files
    pub exclude: Vec<String>,
    /// Leave out the targets whose names match
    pub skip: Vec<String>,
    /// The accepted findings [default: fixrelay-baseline.json, if there is one]
    pub baseline: Option<PathBuf>,
    /// Accept the new findings, and drop the entries that were seen to be fixed
    pub update_baseline: bool,
    /// Which findings fail the audit [default: same]
    pub fail_on: Option<FailOn>,
    /// Split the targets into N shards, and audit only shard I
    pub shard: Option<Shard>,
    /// Write a SARIF file for each repository into this folder
    pub sarif: Option<PathBuf>,
    /// Also write the results as JSON, for `report --merge`
    pub out: Option<PathBuf>,
    pub limits: LimitOptions,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct AuditResult {
    pub audit: Audit,
    pub updated_baseline: Option<PathBuf>,
    /// Why a file could not be written. What was found still holds.
    pub write_error: Option<Advice>,
}

pub fn run(request: &Request, workspace: &Workspace) -> Result<AuditResult> {
    let mut request = request.clone();
    let (mut config, home) = configuration(&mut request)?;
    let (here, home) = (Path::new(""), home.as_deref());
    let base = home.unwrap_or(here);
    if config.fetch_packages {
        crate::packages::allow_fetching()?;
    }

    let witnesses = if !request.witnesses.is_empty() {
        witnesses::load(&request.witnesses)?
    } else if !config.witnesses.is_empty() {
        witnesses::load_from(base, &config.witnesses)?
    } else {
        witnesses::load(&[catalogue::ALL.into()])?
    };
    let named_baseline = request.baseline.clone().or_else(|| Some(base.join(config.baseline.as_ref()?)));
    let baseline_file = named_baseline.clone().unwrap_or_else(|| base.join(baseline::FILE));
    let baseline = if baseline_file.exists() {
        Baseline::load(&baseline_file)?
    } else if request.update_baseline || named_baseline.is_none() {
        Baseline::default()
    } else {
        return Err(advise(format!("there is no baseline {}", baseline_file.display()), "--update-baseline makes it"));
    };

    let orgs = request.orgs.iter().map(|org| ListedTarget { org: Some(org.clone()), ..ListedTarget::default() });
    let named: Vec<ListedTarget> = request.repos.iter().map(|text| ListedTarget::of_text(text)).chain(orgs).collect();
    let targets_base = if named.is_empty() { base } else { here };
    let own = config.targets.take().or_else(|| home.map(|_| vec![ListedTarget::of_text(".")]));
    config.targets = if named.is_empty() { own } else { Some(named) };
    if !request.include.is_empty() {
        config.include = request.include;
    }
    config.exclude.append(&mut request.exclude);
    config.skip.append(&mut request.skip);
    let forge = workspace.connect(&forge::ForgeSettings { api_url: request.api_url, ..Default::default() })?;
    let targets = targets::resolve(&config, targets_base, home, &forge)?;

    let mut audit = Auditor {
        // No worker starts unless something has changed.
        engine: &Engine::new(request.limits.limits())?,
        cache: workspace.open_cache()?,
        witnesses: &witnesses,
        baseline: &baseline,
        fail_on: request.fail_on.or(config.fail_on).unwrap_or_default(),
        file_limit: request.limits.file_limit(),
        credentials: forge.git_environment(),
        progress: &*workspace.user.progress("Auditing"),
    }
    .run(&targets, request.shard.unwrap_or(Shard::WHOLE))?;

    let (mut writes, mut updated_baseline) = (Vec::new(), None);
    if request.update_baseline {
        let written = Baseline::update(&baseline_file, &mut audit);
        updated_baseline = written.is_ok().then_some(baseline_file);
        writes.push(written);
    }
    if let Some(file) = &request.out {
        writes.push(files::write_json(file, &audit));
    }
    if let Some(folder) = &request.sarif {
        writes.push(sarif::write_each(&audit, folder));
    }
    let write_error = writes.iter().find_map(|written| written.as_ref().err()).map(Advice::of);
    Ok(AuditResult { audit, updated_baseline, write_error })
}

/// The configuration and its folder. Without a file, targets must be named.
fn configuration(request: &mut Request) -> Result<(Config, Option<PathBuf>)> {
    let is_file = |first: &String| Path::new(first).is_file() || first.ends_with(".toml") && !Path::new(first).is_dir();
    if let Some(code) = request.repos.iter().find(|named| is_source_path(named) && Path::new(named).is_file()) {
        let hint = "name its project, and the file's path from there, as in `fixrelay audit . --include src/app.js`";
        return Err(advise(format!("{code} is a file of code, and audit takes folders"), hint));
    }
    if request.config.is_none() && request.repos.first().is_some_and(is_file) {
        request.config = Some(request.repos.remove(0).into());
    }
    let has_targets = !request.repos.is_empty() || !request.orgs.is_empty();
    let file = match &request.config {
        Some(file) => file.as_path(),
        None if has_targets && !request.witnesses.is_empty() => return Ok(Default::default()),
        None if Path::new(config::FILE).exists() => Path::new(config::FILE),
        // As with an empty file, this folder is named `.`, so that its baseline holds in any checkout.
        None if has_targets => return Ok((Config::default(), Some(repo::canonical(Path::new("."))?))),
        None => return Err(advise("there is no fixrelay.toml here", "name a repository, as in `fixrelay audit .`")),
    };
    let config = config::load(file)?;
    Ok((config, std::path::absolute(file)?.parent().map(repo::canonical).transpose()?))
}
