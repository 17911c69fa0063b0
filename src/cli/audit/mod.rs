//! `fixrelay audit`, and `report --merge`.

mod actions;
mod listing;

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::common::write_out;
use super::search::{Bar, LimitOptions};
use super::{Common, Exit, Format};
use crate::audit::baseline::{self, Baseline};
use crate::audit::config::{self, Config, Listed};
use crate::audit::{self, Audit, Auditor, FailOn, Shard, targets, witnesses};
use crate::engine::Engine;
use crate::error::advise;
use crate::report::sarif;
use crate::{files, forge, repo};

/// Check many repositories against many witnesses, and fail on findings that are not in the baseline
#[derive(clap::Args, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
#[command(after_help = "Example:\n  fixrelay audit\n  fixrelay audit --witness witnesses ~/code/* --sarif sarif")]
pub struct Request {
    /// A configuration file [default: fixrelay.toml], then targets in place of its own: paths, globs or git
    /// addresses, each perhaps with #REF
    #[arg(value_name = "CONFIG|REPO")]
    pub repos: Vec<String>,
    /// The configuration file
    #[arg(skip)]
    pub config: Option<PathBuf>,
    /// A witness file or a folder of them, in place of the configuration's
    #[arg(long = "witness", value_name = "FILE_OR_DIR")]
    pub witnesses: Vec<PathBuf>,
    /// Audit all the repositories of an organisation or a user
    #[arg(long = "org", value_name = "NAME")]
    pub orgs: Vec<String>,
    /// The forge's API, for organisations [default: GITHUB_API_URL, else GitHub]
    #[arg(long, value_name = "URL")]
    pub api_url: Option<String>,
    /// Search only these files; patterns are written as in .gitignore
    #[arg(long, value_name = "PATTERN")]
    pub include: Vec<String>,
    /// Do not search these files
    #[arg(long, value_name = "PATTERN")]
    pub exclude: Vec<String>,
    /// Leave out the targets whose names match
    #[arg(long, value_name = "GLOB")]
    pub skip: Vec<String>,
    /// The accepted findings [default: fixrelay-baseline.json, if there is one]
    #[arg(long, value_name = "FILE")]
    pub baseline: Option<PathBuf>,
    /// Accept the new findings, and drop the entries that were seen to be fixed
    #[arg(long)]
    pub update_baseline: bool,
    /// Which findings fail the audit [default: same]
    #[arg(long, value_name = "VERDICT")]
    pub fail_on: Option<FailOn>,
    /// Audit only the I-th of N shares of the targets
    #[arg(long, value_name = "I/N")]
    pub shard: Option<Shard>,
    /// Write a SARIF file for each repository into this folder
    #[arg(long, value_name = "DIR")]
    pub sarif: Option<PathBuf>,
    /// Also write the results as JSON, for `report --merge`
    #[arg(long, value_name = "FILE")]
    pub out: Option<PathBuf>,
    #[command(flatten)]
    pub limits: LimitOptions,
}

pub fn run(request: Request, common: &Common) -> Result<Exit> {
    let mut request = common.request(request)?;
    let format = checked(common.output_format())?;
    common.start_threads();
    let (mut config, home) = configuration(&mut request)?;
    let (here, home) = (Path::new(""), home.as_deref());
    let base = home.unwrap_or(here);

    let witnesses = match request.witnesses.is_empty() {
        true => witnesses::load_from(base, &config.witnesses)?,
        false => witnesses::load(&request.witnesses)?,
    };
    if witnesses.is_empty() {
        return Err(advise("no witness is named", "list them as `witnesses` in fixrelay.toml, or pass --witness"));
    }
    let named_baseline = request.baseline.clone().or_else(|| Some(base.join(config.baseline.as_ref()?)));
    let baseline_file = named_baseline.clone().unwrap_or_else(|| base.join(baseline::FILE));
    let baseline = match baseline_file.exists() {
        true => Baseline::load(&baseline_file)?,
        false if request.update_baseline || named_baseline.is_none() => Baseline::default(),
        false => {
            return Err(advise(
                format!("there is no baseline {}", baseline_file.display()),
                "--update-baseline makes it",
            ));
        }
    };

    let orgs = request.orgs.iter().map(|org| Listed { org: Some(org.clone()), ..Listed::default() });
    let named: Vec<Listed> = request.repos.iter().map(|text| Listed::of_text(text)).chain(orgs).collect();
    let targets_base = if named.is_empty() { base } else { here };
    let own = config.targets.take().or_else(|| home.map(|_| vec![Listed::of_text(".")]));
    config.targets = if named.is_empty() { own } else { Some(named) };
    if !request.include.is_empty() {
        config.include = request.include;
    }
    config.exclude.append(&mut request.exclude);
    config.skip.append(&mut request.skip);
    let forge = forge::Settings { api_url: request.api_url, ..Default::default() }.connect()?;
    let forge = forge.on_wait(|wait| eprintln!("{wait}"));
    let targets = targets::resolve(&config, targets_base, home, &forge)?;

    let mut audit = Auditor {
        // No worker starts unless something has changed.
        engine: &Engine::new(request.limits.limits())?,
        cache: common.open_cache()?,
        witnesses: &witnesses,
        baseline: &baseline,
        fail_on: request.fail_on.or(config.fail_on).unwrap_or_default(),
        file_limit: request.limits.file_limit(),
        credentials: forge.git_environment(),
        progress: &Bar::new("Auditing"),
    }
    .run(&targets, request.shard.unwrap_or(Shard::WHOLE))?;

    // What was found is shown even if a file cannot be written.
    let mut written = Ok(());
    if request.update_baseline {
        written = Baseline::update(&baseline_file, &mut audit);
    }
    let updated = Some(baseline_file.as_path()).filter(|_| request.update_baseline && written.is_ok());
    let exit = show(&audit, updated, format, common);
    request.out.map(|file| files::write_json(&file, &audit)).transpose()?;
    request.sarif.map(|folder| sarif::write_each(&audit, &folder)).transpose()?;
    written.and(exit)
}

/// Joins the JSON results of an audit's shards, and exits as the whole audit would.
pub fn merge(files: &[PathBuf], format: Format, common: &Common) -> Result<Exit> {
    let audit = audit::merge(files.iter().map(|file| Audit::load(file)).collect::<Result<_>>()?)?;
    show(&audit, None, checked(format)?, common)
}

fn checked(format: Format) -> Result<Format> {
    ensure!(format != Format::Html, "an audit has no HTML form; use text, json, markdown or sarif");
    Ok(format)
}

/// The configuration and its folder. Witnesses and targets that are both named need no file.
fn configuration(request: &mut Request) -> Result<(Config, Option<PathBuf>)> {
    let is_file = |first: &String| Path::new(first).is_file() || first.ends_with(".toml") && !Path::new(first).is_dir();
    if request.config.is_none() && request.repos.first().is_some_and(is_file) {
        request.config = Some(request.repos.remove(0).into());
    }
    let has_targets = !request.repos.is_empty() || !request.orgs.is_empty();
    let file = match &request.config {
        Some(file) => file.as_path(),
        None if has_targets && !request.witnesses.is_empty() => return Ok(Default::default()),
        None if Path::new(config::FILE).exists() => Path::new(config::FILE),
        None => {
            return Err(advise(
                "there is no fixrelay.toml here",
                "name one, or pass --witness FILE_OR_DIR and repositories",
            ));
        }
    };
    let config = Config::load(file)?;
    Ok((config, std::path::absolute(file)?.parent().map(repo::canonical).transpose()?))
}

fn show(audit: &Audit, updated: Option<&Path>, format: Format, common: &Common) -> Result<Exit> {
    let common = Common { format: Some(if format == Format::Sarif { Format::Json } else { format }), ..common.clone() };
    match format {
        Format::Json => common.print(audit, |_| String::new())?,
        Format::Sarif => common.print(&sarif::of_audit(audit), |_| String::new())?,
        Format::Markdown => write_out(&listing::markdown(audit))?,
        _ => write_out(&listing::text(audit, updated))?,
    }
    if format != Format::Text && !audit.is_complete() {
        eprint!("{}", listing::gaps(audit));
    }
    actions::report(audit, format == Format::Text)?;
    Ok(match (audit.is_complete(), audit.summary.new) {
        (false, _) => Exit::Broken,
        (true, 0) => Exit::Done,
        (true, _) => Exit::Failed,
    })
}
