//! `relay` for many witnesses at once. A function gets one diff, however many of them it fails.
//!
//! Each witness has a run of its own. Where a function already has a diff, the next fix is carried to a scratch copy
//! with that diff applied, so each fix is proved against the code that it really changes.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use serde::Serialize;

use super::discover::{Discovered, SearchTarget, needs_fix};
use super::plans::{PlanResult, Plans};
use super::relay::{self, Relayed, Request};
use super::{Workspace, prepare::CommandLine};
use crate::audit::witnesses::{self, Named};
use crate::audit::{Audit, FindingStatus, Rule, catalogue};
use crate::discover::{Discovery, Options, Probe, Query, Search, Summary, discover};
use crate::engine::Engine;
use crate::error::advise;
use crate::relay::adapt::Means;
use crate::relay::{CombinedFix, FurtherFix, Plan, Status};
use crate::repo::{Scratch, Tree, worktree};
use crate::report::apply_command_for;
use crate::state::{State, siblings};
use crate::witness::Verdict;

#[derive(Default, Serialize)]
pub struct RelayedMany {
    /// One for each function that got a plan.
    pub fixes: Vec<FunctionFix>,
    /// One for each witness that got plans, or left a copy without one.
    pub runs: Vec<WitnessRun>,
    /// Of the search for the first witness. Its files and problems are those of all.
    pub summary: Summary,
    #[serde(skip)]
    pub searches: Vec<WitnessSearch>,
}

/// What the search for one witness came to.
pub struct WitnessSearch {
    pub rule: Rule,
    /// The copies that are to be fixed.
    pub wanted: Vec<Probe>,
    pub summary: Summary,
}

#[derive(Serialize)]
pub struct WitnessRun {
    pub witness: String,
    #[serde(flatten)]
    pub relayed: Relayed,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct FunctionFix {
    pub repo: PathBuf,
    pub file: String,
    pub line: u32,
    pub column: u32,
    pub function: String,
    /// The weakest of the fixes in the diff.
    pub status: Status,
    /// The witnesses whose bugs the diff fixes, and those that the function still fails.
    pub fixed: Vec<String>,
    pub unfixed: Vec<String>,
    /// The plan of the first fix, and its run. The further fixes are kept with that plan.
    pub plan_id: String,
    pub state: PathBuf,
    pub patch: Option<PathBuf>,
    pub diff: String,
    pub apply: Option<String>,
    /// The doubts about the diff, and why a witness is left unfixed.
    pub problems: Vec<String>,
    #[serde(skip)]
    pub plan: Plan,
    #[serde(skip)]
    pub combined: Option<CombinedFix>,
    /// The commit that holds every fix so far, once there is a copy in which it is checked out.
    #[serde(skip)]
    edited: Option<(Scratch, String)>,
}

/// What all the witnesses share.
struct Carrier<'a> {
    request: &'a Request,
    workspace: &'a Workspace,
    engine: &'a Engine,
    means: &'a Means,
    witnesses: &'a [Named],
}

/// Whether a request names an audit's findings, a folder or several entries of the catalogue.
pub fn is_asked_for(request: &Request) -> bool {
    request.findings.is_some()
        || request.witness.as_deref().is_some_and(|it| it.is_dir() || catalogue::selection(it).is_some())
}

pub fn run(request: &Request, workspace: &Workspace) -> Result<RelayedMany> {
    if request.resume || request.per_repo {
        let hint = "name one witness file, or run the same command again with the same --state";
        return Err(advise("--resume and --per-repo take a single witness file", hint));
    }
    let audit = request.findings.as_deref().map(Audit::load).transpose()?;
    let mut witnesses = witnesses::load(&[request.witness.clone().unwrap_or(catalogue::ALL.into())])?;
    let mut targets = request.all_targets();
    if let Some(audit) = &audit {
        narrow_to(audit, &mut witnesses, &mut targets)?;
        if witnesses.is_empty() {
            return Ok(RelayedMany::default());
        }
    }
    // If a later fix cannot be made, the diff has the one that matters more.
    witnesses.sort_by_key(|named| std::cmp::Reverse(named.witness.severity));
    let (means, engine) = (request.adapt.means()?, request.capture.limits.engine()?);
    for Named { name, witness } in &witnesses {
        means.check(witness).with_context(|| format!("cannot relay the fix of {name}"))?;
    }
    let carrier = Carrier { request, workspace, engine: &engine, means: &means, witnesses: &witnesses };

    let paths: Vec<PathBuf> = targets.iter().map(|target| target.repo.clone()).collect();
    let discoveries = carrier.search(&witnesses.iter().collect::<Vec<_>>(), &paths)?;
    let search = |(named, found): (&Named, &Discovery)| WitnessSearch {
        rule: Rule::of(named.name.clone(), &named.witness),
        wanted: found.probes.iter().filter(|probe| is_wanted(named, probe, audit.as_ref())).cloned().collect(),
        summary: found.summary.clone(),
    };
    let searches: Vec<WitnessSearch> = witnesses.iter().zip(&discoveries).map(search).collect();
    let targets = carrier.with_checks(&targets, &searches)?;
    let mut result = RelayedMany { summary: discoveries[0].summary.clone(), ..RelayedMany::default() };
    for ((named, found), search) in witnesses.iter().zip(discoveries).zip(&searches) {
        let (mut unpatched, mut passed_over) = (Vec::new(), Vec::new());
        for probe in found.probes.iter().filter(|probe| needs_fix(probe)) {
            let reason = match result.fixes.iter_mut().find(|fix| fix.apply.is_some() && fix.is_of(probe)) {
                _ if search.wanted.iter().all(|wanted| wanted.id != probe.id) => {
                    "an audit does not count it as a new finding".to_owned()
                }
                Some(fix) => {
                    carrier.add_to(fix, named, &targets);
                    format!("all the bugs of this function are handled together, in plan {}", fix.plan_id)
                }
                None => {
                    unpatched.push(probe.clone());
                    continue;
                }
            };
            passed_over.push((probe.id.as_str(), reason));
        }
        if !unpatched.is_empty() {
            let folder = workspace.state.as_ref().map(|all| all.join(named.name.replace(['/', ':'], "+")));
            let state = State::for_witness(folder.as_deref(), &named.witness)?;
            state.record(&found.probes, Some(&found.summary))?;
            state.record_unplanned(passed_over.iter().map(|(id, reason)| (*id, reason.as_str())))?;
            let found = Discovery { probes: unpatched, summary: found.summary.clone() };
            result.note(named, carrier.carry(named, &state, folder, &targets, found)?);
        }
    }
    let runs: Vec<&Path> = result.runs.iter().map(|run| run.relayed.findings.state.as_path()).collect();
    siblings::link(&runs, workspace.state.as_deref())?;
    result.searches = searches;
    result.fixes.sort_by_cached_key(|fix| fix.plan.probe().order());
    Ok(result)
}

/// Keeps the witnesses that have new findings, and takes the audit's checkouts unless others are named.
fn narrow_to(audit: &Audit, witnesses: &mut Vec<Named>, targets: &mut Vec<SearchTarget>) -> Result<()> {
    let new: Vec<_> = audit.findings.iter().filter(|finding| finding.status == FindingStatus::New).collect();
    let selections = new.iter().filter_map(|finding| catalogue::entry_of(&finding.witness));
    witnesses.retain(|named| catalogue::entry_of(&named.name).is_none());
    witnesses.retain(|named| new.iter().any(|finding| finding.witness == named.name));
    witnesses.extend(catalogue::load(selections)?);
    if let Some(finding) = new.iter().find(|finding| witnesses.iter().all(|named| named.name != finding.witness)) {
        let cause = format!("the audit's witness `{}` was not found", finding.witness);
        return Err(advise(cause, "name the folder of your witnesses with --witness"));
    }
    if !targets.is_empty() {
        return Ok(());
    }
    for audited in audit.targets.iter().filter(|audited| new.iter().any(|finding| finding.target == audited.name)) {
        if !Path::new(&audited.repo).is_dir() {
            let cause = format!("the audit's target {} is not a checkout on this machine", audited.repo);
            return Err(advise(cause, "name the checkouts with --to"));
        }
        targets.push(SearchTarget { repo: audited.repo.clone().into(), checks: None });
    }
    Ok(())
}

fn is_wanted(named: &Named, probe: &Probe, audit: Option<&Audit>) -> bool {
    let witness = named.name.as_str();
    let is_new_in = |audit: &Audit| {
        // A checkout elsewhere than the audit's is known by its findings alone.
        let is_audited_here = audit.targets.iter().any(|audited| Path::new(&audited.repo) == probe.repo);
        audit.findings.iter().any(|finding| {
            let is_here = audit.target_of(finding).is_some_and(|audited| Path::new(&audited.repo) == probe.repo);
            finding.status == FindingStatus::New
                && (is_here || !is_audited_here)
                && (&*finding.witness, &finding.file, &finding.function) == (witness, &probe.file, &probe.function)
        })
    };
    // The catalogue's findings are those that an audit fails on.
    let is_finding = || {
        catalogue::entry_of(witness).is_none()
            || probe.judgement.is_same_bug()
                && Tree::open(&probe.repo).is_ok_and(|tree| catalogue::asks_for_fix(named, probe, &tree))
    };
    needs_fix(probe) && audit.map_or_else(is_finding, is_new_in)
}

impl Carrier<'_> {
    fn search(&self, witnesses: &[&Named], paths: &[PathBuf]) -> Result<Vec<Discovery>> {
        let fleet = self.workspace.open_fleet(paths, &self.request.capture.limits)?;
        let queries: Vec<Query> = witnesses.iter().map(|named| Query::new(&named.witness)).collect();
        let search = Search::new(self.engine, &queries, Options::default());
        discover(&search, &fleet, None, &*self.workspace.user.progress("Searching"))
    }

    /// The targets that have copies, with their checks settled, so that the user is asked once for each.
    fn with_checks(&self, targets: &[SearchTarget], searches: &[WitnessSearch]) -> Result<Vec<SearchTarget>> {
        let mut settled: Vec<SearchTarget> = Vec::new();
        for Probe { repo, .. } in searches.iter().flat_map(|search| &search.wanted) {
            if settled.iter().all(|target| target.repo != *repo) {
                let checks = self.request.checks_of(targets, repo, repo, &*self.workspace.user)?;
                settled.push(SearchTarget { repo: repo.clone(), checks: Some(checks) });
            }
        }
        Ok(settled)
    }

    /// Gives each of the probes a plan, in a run. `folder` is that run's, if it was named.
    fn carry(
        &self,
        named: &Named,
        state: &State,
        folder: Option<PathBuf>,
        targets: &[SearchTarget],
        found: Discovery,
    ) -> Result<Relayed> {
        let Discovery { probes, summary } = found;
        let findings = Discovered { probes, plans: Plans::default(), summary, state: state.folder().into() };
        let workspace =
            Workspace { state: folder, cache: self.workspace.cache.clone(), user: self.workspace.user.clone() };
        let _turn = state.lock(crate::relay::clean::RELAY_LOCK)?;
        relay::carry(self.request, &workspace, self.engine, self.means, (state, &named.witness), targets, findings)
    }

    /// Whatever goes wrong with a further fix, the diff so far stays as it is.
    fn add_to(&self, fix: &mut FunctionFix, named: &Named, targets: &[SearchTarget]) {
        let own = targets.iter().find(|target| target.repo == fix.repo);
        match self.fix_too(fix, named, own.and_then(|target| target.checks.clone()).unwrap_or_default()) {
            Ok(()) => fix.fixed.push(named.name.clone()),
            Err(error) => {
                fix.unfixed.push(named.name.clone());
                fix.problems.push(format!("{}: {error:#}", named.name));
            }
        }
    }

    fn fix_too(&self, fix: &mut FunctionFix, named: &Named, checks: Vec<CommandLine>) -> Result<()> {
        let terms = &fix.plan.terms;
        if fix.edited.is_none() {
            let snapshot = fix.plan.verification.as_ref().context("its plan has no edit")?.snapshot.clone();
            let scratch = Scratch::of_commit(&terms.repository, &snapshot)?;
            if !checks.is_empty() && !self.request.check_options.no_packages {
                worktree::reuse_packages(&terms.repository, scratch.root())?;
            }
            fix.edited = Some((scratch, snapshot));
        }
        let (scratch, snapshot) = fix.edited.as_ref().expect("it was just set");
        scratch.check_out(snapshot)?;
        let folder = crate::repo::canonical(&scratch.root().join(&terms.subfolder))?;
        let probe = self.judge_again(fix, named, &folder)?;
        if probe.judgement.verdict == Verdict::NotReproduced {
            return Ok(());
        }

        let targets = [SearchTarget { repo: folder.clone(), checks: Some(checks) }];
        let run = scratch.temporary().join(format!("run-{}", fix.fixed.len() + fix.unfixed.len()));
        let state = State::for_witness(Some(&run), &named.witness)?;
        let found = Discovery { probes: vec![probe], summary: Summary::default() };
        let mut plans = self.carry(named, &state, Some(run), &targets, found)?.findings.plans;
        let Some(result) = plans.plans.pop() else {
            bail!("{}", plans.unplanned.pop().map(|it| it.reason).unwrap_or_default())
        };
        ensure!(result.apply.is_some(), "{}", result.problems.join("; "));
        let verification = result.verification.context("its plan has no edit")?;
        let later = verification.snapshot.clone();
        scratch.check_out(&later)?;
        for earlier in self.witnesses.iter().filter(|named| fix.fixed.contains(&named.name)) {
            let has_bug = self.probe_again(fix, earlier, &folder)?.is_some_and(|probe| probe.judgement.is_same_bug());
            ensure!(!has_bug, "its fix brings back the bug of {}", earlier.name);
        }

        let (title, probe) = (crate::report::fix_title(&named.witness), result.plan.probe().clone());
        let further = FurtherFix { witness: named.name.clone(), title, probe, verification };
        let combined = CombinedFix::extend(&fix.plan, fix.combined.as_ref(), further, scratch.root())?;
        let patch = CombinedFix::patch_path(&fix.plan);
        (fix.apply, fix.diff) = (Some(apply_command_for(&fix.plan, &patch)), CombinedFix::diff(&fix.plan));
        (fix.status, fix.patch, fix.combined) = (combined.status(fix.status), Some(patch), Some(combined));
        fix.problems.extend(result.problems.iter().map(|doubt| format!("{}: {doubt}", named.name)));
        fix.edited = fix.edited.take().map(|(scratch, _)| (scratch, later));
        Ok(())
    }

    fn judge_again(&self, fix: &FunctionFix, named: &Named, folder: &Path) -> Result<Probe> {
        let probe = self.probe_again(fix, named, folder)?.filter(|probe| probe.judgement.is_copy());
        probe.context("with the diff applied, fixrelay could not tell whether it has the bug")
    }

    /// The function in an edited copy of its folder. An edit may move it by some lines.
    fn probe_again(&self, fix: &FunctionFix, named: &Named, folder: &Path) -> Result<Option<Probe>> {
        let terms = &fix.plan.terms;
        let file = Path::new(&terms.copies[0].file).strip_prefix(&terms.subfolder)?;
        let probes = self.search(&[named], &[folder.into()])?.remove(0).probes;
        let namesakes =
            probes.into_iter().filter(|probe| Path::new(&probe.file) == file && probe.function == fix.function);
        Ok(namesakes.min_by_key(|probe| probe.line.abs_diff(terms.copies[0].position.line)))
    }
}

impl RelayedMany {
    /// A function keeps the first plan that has a diff, and remembers the witnesses whose plans had none.
    fn note(&mut self, named: &Named, relayed: Relayed) {
        for result in &relayed.findings.plans.plans {
            // Those of an earlier `relay` may be for other witnesses.
            CombinedFix::forget(&result.plan);
            let mut fix = FunctionFix::of(&named.name, result, &relayed.findings.state);
            if let Some(at) = self.fixes.iter().position(|failed| failed.is_of(result.plan.probe())) {
                let failed = self.fixes.remove(at);
                fix.unfixed.extend(failed.unfixed);
                fix.problems.extend(failed.problems);
            }
            self.fixes.push(fix);
        }
        self.runs.push(WitnessRun { witness: named.name.clone(), relayed });
    }
}

impl FunctionFix {
    fn of(witness: &str, result: &PlanResult, state: &Path) -> FunctionFix {
        let (probe, own) = (result.plan.probe(), vec![witness.to_owned()]);
        let (fixed, unfixed) = if result.apply.is_some() { (own, Vec::new()) } else { (Vec::new(), own) };
        FunctionFix {
            repo: probe.repo.clone(),
            file: probe.file.clone(),
            line: probe.line,
            column: probe.column,
            function: probe.function.clone(),
            status: result.status,
            fixed,
            unfixed,
            plan_id: result.plan_id.clone(),
            state: state.into(),
            patch: result.patch.clone(),
            diff: result.diff.clone(),
            apply: result.apply.clone(),
            problems: result.problems.iter().map(|problem| format!("{witness}: {problem}")).collect(),
            plan: result.plan.clone(),
            combined: None,
            edited: None,
        }
    }

    pub fn is_of(&self, probe: &Probe) -> bool {
        (&self.repo, &self.file, self.line, self.column) == (&probe.repo, &probe.file, probe.line, probe.column)
    }
}
