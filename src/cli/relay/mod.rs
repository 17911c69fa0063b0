//! `fixrelay relay`.

mod output;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use rayon::prelude::*;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use output::Output;

use super::adapt::AdaptOptions;
use super::common::{confirm, write_out};
use super::discover::{self, Target};
use super::prepare::{CheckOptions, CommandLine};
use super::search::here;
use super::{Common, Exit, Format, capture};
use crate::checks;
use crate::discover::Probe;
use crate::engine::Engine;
use crate::error::advise;
use crate::relay::adapt::{Means, adapt};
use crate::relay::{Preparation, prepare};
use crate::repo;
use crate::report::Report;
use crate::state::State;
use crate::text::one_line;
use crate::witness::{Verdict, Witness};

/// Carry a fix to its copies: capture it, find them, adapt each and verify it. The originals stay untouched
#[derive(clap::Args, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
#[command(
    after_help = "Example:\n  fixrelay relay HEAD --to ~/code/*\n  fixrelay relay --to ../shop --check 'npm test'"
)]
pub struct Request {
    /// The repositories to search
    #[arg(long, value_name = "REPO", num_args = 1..)]
    pub to: Vec<PathBuf>,
    /// Repositories with checks of their own
    #[arg(skip)]
    pub targets: Vec<Target>,
    /// A command that must pass before and after each edit; alone, each project's `test` script. May be repeated
    #[arg(long = "check", value_name = "CMD", num_args = 0..=1, default_missing_value = "", value_parser = check)]
    pub checks: Vec<CommandLine>,
    /// With no checks given, run each project's `test` script without asking
    #[arg(long, short)]
    pub yes: bool,
    /// Use a witness file instead of capturing a commit
    #[arg(long, value_name = "FILE", conflicts_with = "after")]
    pub witness: Option<PathBuf>,
    /// Go on with the latest run, or that of --state, instead of capturing
    #[arg(long, conflicts_with = "witness")]
    pub resume: bool,
    /// Give all the copies in a repository one plan, and so one diff
    #[arg(long)]
    pub per_repo: bool,
    /// Adapt copies in minified, bundled, compiled and vendored files too
    #[arg(long)]
    pub generated: bool,
    /// Adapt copies that go wrong in another way than the source did, too
    #[arg(long)]
    pub any_symptom: bool,
    /// Report every function that was run
    #[arg(long)]
    pub all: bool,
    /// With `all`, leave out the pieces of functions that turn out to be something else.
    #[arg(skip)]
    #[serde(skip)]
    pub omits_fragments: bool,
    /// Do not search the fix's own repository too
    #[arg(long)]
    pub no_source: bool,
    #[command(flatten)]
    #[serde(flatten)]
    pub check_options: CheckOptions,
    #[command(flatten)]
    #[serde(flatten)]
    pub adapt: AdaptOptions,
    #[command(flatten)]
    #[serde(flatten)]
    pub capture: capture::Options,
}

/// An empty command stands for the project's `test` script.
fn check(text: &str) -> Result<CommandLine> {
    if text.is_empty() { Ok(CommandLine(Vec::new())) } else { CommandLine::parse(text) }
}

pub fn run(request: Request, common: &Common) -> Result<Exit> {
    relay(&common.request(request)?, common, &here())
}

/// Paths below `here` are shown from there.
pub fn relay(request: &Request, common: &Common, here: &Path) -> Result<Exit> {
    let named = request.to.iter().map(|repo| Target { repo: repo.clone(), checks: None });
    let targets: Vec<Target> = named.chain(request.targets.iter().cloned()).collect();
    if targets.is_empty() {
        return Err(advise("no repository is named", "name one or more, as in `--to ~/code/*`"));
    }
    if common.output_format() == Format::Sarif {
        return Err(advise("relay prints no SARIF", "run `fixrelay report --format sarif` after it"));
    }
    let (means, limits) = (request.adapt.means()?, request.capture.limits.clone());
    let engine = limits.engine()?;
    let show = |text: String| if common.output_format() == Format::Text { write_out(&text) } else { Ok(()) };
    common.start_threads();
    let (state, witness, cases) = request.start(common, &engine, &targets)?;
    means.check(&witness)?;
    show(cases)?;

    let (all, no_source) = (request.all, request.no_source);
    let search = discover::Request { targets, all, no_source, limits, ..Default::default() };
    let mut output = Output::new(&state, discover::find(&search, common, &engine, &state, &witness)?);
    let is_fragment = |probe: &Probe| probe.evidence.inline && probe.judgement.verdict != Verdict::Reproduced;
    output.probes.retain(|probe| !(request.omits_fragments && is_fragment(probe)));
    show(output.findings(here))?;

    let jobs = request.jobs(&mut output, &search.targets, &means)?;
    let carry = |(probes, preparation): &(Vec<Probe>, Preparation)| {
        if preparation.reuses_packages {
            eprintln!("Working on {}", one_line(&probes[0].location(here)));
        }
        let carried = prepare(&state, &witness, &engine, probes, preparation).and_then(|mut verifier| {
            if !verifier.plan.is_verified() {
                let adapted = adapt(&mut verifier, &means, request.adapt.rounds());
                adapted.with_context(|| format!("cannot adapt plan {}", verifier.plan.id))?;
            }
            Ok((verifier.plan.recorded_status(), verifier.plan))
        });
        (probes.clone(), carried)
    };
    // Checks may share a port or a database, and models and agents have rate limits.
    let is_isolated = jobs.iter().all(|(_, preparation)| !runs_commands(preparation, &means));
    output.add(if is_isolated { jobs.par_iter().map(carry).collect() } else { jobs.iter().map(carry).collect() });
    match common.output_format() {
        Format::Markdown => write_out(&Report::of(&state, None)?.markdown())?,
        Format::Html => write_out(&Report::of(&state, None)?.html()?)?,
        _ => common.print(&output, |output| output.diffs(here))?,
    }
    Ok(output.exit())
}

/// A wrapper is fixed by fixing what it wraps.
pub fn needs_fix(probe: &Probe) -> bool {
    probe.judgement.verdict == Verdict::Reproduced && probe.wraps.is_none()
}

fn runs_commands(preparation: &Preparation, means: &Means) -> bool {
    let checks = &preparation.checks;
    !checks.commands.is_empty() || !checks.setup.is_empty() || !matches!(means, Means::Transplant)
}

impl Request {
    /// The run, its witness, and what to say of them.
    fn start(&self, common: &Common, engine: &Engine, targets: &[Target]) -> Result<(State, Witness, String)> {
        let roots: Vec<PathBuf> = targets.iter().filter_map(|target| target.repo.canonicalize().ok()).collect();
        let roots: Vec<&Path> = roots.iter().map(PathBuf::as_path).collect();
        if self.resume || self.witness.is_some() || self.is_captured_already(common) {
            let (state, witness) = common.run_of(self.witness.as_deref())?;
            let resumed = format!("The run is {}.\n\n", one_line(&state.folder().to_string_lossy()));
            return Ok((state, witness, resumed));
        }
        let captured = capture::capture(&self.capture, common, engine, &roots)?;
        let cases = format!("{}\n", captured.text());
        Ok((captured.state, captured.witness, cases))
    }

    /// Whether `--state` is a run of this very fix, as when the same command was killed.
    fn is_captured_already(&self, common: &Common) -> bool {
        let is_same = || {
            let source = State::open(Some(common.state.as_deref()?)).ok()?.witness().ok()?.source?;
            let capture::Options { function, export_name, cases, cases_file, .. } = &self.capture;
            let named = function.as_ref().or(export_name.as_ref());
            if cases.is_some()
                || cases_file.is_some()
                || named.is_some_and(|name| !name.ends_with(&source.after.function))
            {
                return None;
            }
            let repository = repo::open(self.capture.source.as_deref().unwrap_or(Path::new("."))).ok()?;
            let revision = self.capture.after.as_deref().and_then(|range| range.rsplit("..").next());
            Some(repo::commit(&repository, revision.unwrap_or("HEAD")).ok()?.id().to_string() == source.after.commit)
        };
        is_same() == Some(true)
    }

    /// The probes of each plan to make. Copies that are left alone are noted in the output.
    fn jobs(&self, output: &mut Output, targets: &[Target], means: &Means) -> Result<Vec<(Vec<Probe>, Preparation)>> {
        let mut by_repo: BTreeMap<PathBuf, Vec<Probe>> = BTreeMap::new();
        for probe in output.probes.iter().filter(|probe| needs_fix(probe)).cloned().collect::<Vec<_>>() {
            if probe.generated && !self.generated {
                output.leave(&probe, "it is in a generated file; --generated adapts it");
            } else if !probe.judgement.is_same_bug() && !self.any_symptom {
                output.leave(&probe, "it has another symptom; --any-symptom adapts it");
            } else {
                by_repo.entry(probe.repo.clone()).or_default().push(probe);
            }
        }
        let mut jobs = Vec::new();
        for (repo, probes) in by_repo {
            let mut preparation = self.check_options.preparation(&self.checks_of(&repo, targets)?, true);
            preparation.reuses_packages &= runs_commands(&preparation, means);
            let size = if self.per_repo { probes.len() } else { 1 };
            jobs.extend(probes.chunks(size).map(|probes| (probes.to_vec(), preparation.clone())));
        }
        Ok(jobs)
    }

    /// The target's own, else those given for all, else its `test` script if the user consents.
    fn checks_of(&self, repo: &Path, targets: &[Target]) -> Result<Vec<CommandLine>> {
        let mut own = targets.iter().filter(|target| target.repo.canonicalize().is_ok_and(|path| path == repo));
        if let Some(checks) = own.find_map(|target| target.checks.clone()) {
            return Ok(checks);
        }
        let (bare, mut given): (Vec<_>, Vec<_>) = self.checks.iter().cloned().partition(|check| check.0.is_empty());
        if let Some((argv, script)) = checks::test_script(repo) {
            let question = format!("Run `{}` ({script}) in a worktree of {}?", checks::show(&argv), repo.display());
            if !bare.is_empty() || given.is_empty() && (self.yes || confirm(&one_line(&question))?) {
                given.push(CommandLine(argv));
            }
        }
        Ok(given)
    }
}
