//! The tools. Each is a small input, whose doc comments are what a model reads, and a way from that to use cases.

use std::path::{Path, PathBuf};

use anyhow::Result;
use rmcp::model::Tool;
use schemars::JsonSchema;
use serde::Deserialize;

use super::answers::Author;
use super::fix::Fix;
use super::input::{Arguments, ToolInput, parse_value};
use super::session::Session;
use super::{Settings, answers};
use crate::audit::catalogue;
use crate::checks;
use crate::edit::Hunk;
use crate::error::{Advice, Code};
use crate::repo::Repository;
use crate::state::all_runs;
use crate::syntax::Selector;
use crate::usecase::discover::SearchTarget;
use crate::usecase::prepare::{CheckOptions, CommandLine};
use crate::usecase::probe::Probed;
use crate::usecase::{adapt, audit, capture, discover, finish, prepare, probe, prompt};
use crate::witness::Case;

/// A tool that is run in a call's own process.
trait Work: ToolInput {
    fn run(self, session: &mut Session) -> Result<String>;
}

pub struct Entry {
    name: &'static str,
    pub describe: fn(&Settings) -> Tool,
    pub run: fn(Arguments, &mut Session) -> Result<String>,
}

pub static ALL: [Entry; 6] = [
    entry::<FindCopies>(),
    entry::<GetBrief>(),
    entry::<AutoFix>(),
    entry::<VerifyEdit>(),
    entry::<ProbeFunction>(),
    entry::<Audit>(),
];

const fn entry<T: Work>() -> Entry {
    Entry { name: T::NAME, describe: T::describe, run: |arguments, session| T::parse(arguments)?.run(session) }
}

pub fn named(name: &str) -> Option<&'static Entry> {
    ALL.iter().find(|tool| tool.name == name)
}

/// After you fix a bug in a JavaScript or TypeScript function, find the other functions that have the same bug. It
/// learns the bug by running the function before and after your fix, then runs the functions of the user's
/// repositories on the inputs that differ. The fix need not be committed. Usually no argument is needed.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
struct FindCopies {
    /// What the fix does, in a line.
    description: String,
    /// The repository with the fix. Default: the current one.
    source: String,
    /// The commit with the fix, or a range A..B. Default: the uncommitted edits, or HEAD if there are none.
    commit: String,
    /// The fixed function as FILE:NAME or FILE:LINE, if several changed.
    function: String,
    /// The folders to search. Default: all that the user has allowed.
    repos: Vec<String>,
    /// Only if no input that shows the bug is found: calls like {"kind": "regression", "args": [1], "expected": "x"}.
    /// Give at least one "regression", which fails before the fix, and one "control", which passes before and after.
    cases: Vec<Arguments>,
}

impl ToolInput for FindCopies {
    const NAME: &str = "find_copies";
}

impl Work for FindCopies {
    fn run(self, Session { settings, workspace }: &mut Session) -> Result<String> {
        let repos = settings.folders_among(&self.repos)?;
        let source = settings.folder(if self.source.is_empty() { "." } else { &self.source })?;
        let repository = Repository::open(&source)?;
        let fix = if self.commit.is_empty() {
            settings.check_git_settings(repository.top())?;
            Fix::latest(&repository, &self.description)?
        } else {
            Fix::named(&repository, &self.commit)?
        };
        let request = capture::Request {
            source: Some(source),
            after: Some(fix.revisions.clone()),
            function: given(self.function),
            instruction: given(self.description),
            cases: cases(self.cases)?,
            ..Default::default()
        };
        workspace.note("Running the function before and after its fix");
        let captured = capture::run(&request, workspace).map_err(|error| match Advice::of(&error) {
            Advice { code: Code::NoWitness, cause, .. } if request.cases.is_none() => {
                Code::NoWitness.advise(cause, answers::no_witness_hint(&fix))
            }
            _ => error,
        })?;

        workspace.state = Some(captured.state.clone());
        let targets = repos.into_iter().map(|repo| SearchTarget { repo, checks: None }).collect();
        let search = discover::Request { targets, no_source: true, ..Default::default() };
        Ok(answers::copies(&fix, &captured, &discover::run(&search, workspace)?))
    }
}

/// Start fixing one copy of a bug. It makes a plan, which is a separate git worktree of the copy's repository, and
/// answers with the plan's id and a brief: the original fix, the copy's code and the cases that must pass.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct GetBrief {
    /// The id of a function that has the bug, from find_copies or probe_function.
    copy: String,
    /// Shell commands that must pass in the worktree before and after the edit, such as "npm test".
    #[serde(default)]
    checks: Vec<String>,
    /// Shell commands to run once before the checks, such as a build.
    #[serde(default)]
    setup: Vec<String>,
}

impl ToolInput for GetBrief {
    const NAME: &str = "get_brief";
    const COMMAND_FIELDS: &[&str] = &["checks", "setup"];
}

impl Work for GetBrief {
    fn run(self, session: &mut Session) -> Result<String> {
        let command = self.checks.iter().chain(&self.setup).next();
        session.settings.check_command(command.map(|line| format!("the call names the command `{line}`")))?;
        let (run, probe) = session.enter_run_with("copy", &self.copy, |run| run.probe(&self.copy))?;
        session.settings.check_probe(&probe, &run.witness()?)?;
        let request = prepare::Request {
            probe_id: Some(probe.id),
            checks: commands(&self.checks)?,
            resume: true,
            options: CheckOptions {
                setup: commands(&self.setup)?,
                no_packages: command.is_none(),
                ..Default::default()
            },
            ..Default::default()
        };
        session.workspace.note("Making the worktree");
        let plan = prepare::run(&request, &session.workspace)?;
        let prompt = prompt::run(&prompt::Request { plan_id: Some(plan.plan_id.clone()) }, &session.workspace)?;
        Ok(answers::brief(&plan, &prompt.brief))
    }
}

/// Have fixrelay write a plan's edit itself, by fitting the original fix to the copy, and verify it. It uses no model,
/// so it is worth trying first. It replaces any earlier edits of the plan. If it fails, use verify_edit.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct AutoFix {
    /// The plan's id, from get_brief.
    plan: String,
}

impl ToolInput for AutoFix {
    const NAME: &str = "auto_fix";
}

impl Work for AutoFix {
    fn run(self, session: &mut Session) -> Result<String> {
        let request =
            adapt::Request { plan_id: Some(session.enter_plan(&self.plan)?), reset: true, ..Default::default() };
        session.workspace.note("Fitting the fix to the copy");
        Ok(answers::verdict(&adapt::run(&request, &session.workspace)?, Author::Fixrelay))
    }
}

/// Check your edit of a copy. It runs the copy before and after the edit on the bug's cases and on hundreds of
/// generated inputs: the bug must be gone, and all other behaviour kept. It answers with a status, the reasons and
/// the diff.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct VerifyEdit {
    /// The plan's id, from get_brief.
    plan: String,
    /// All your edits, against the code in the brief; they replace those of earlier calls. Leave this out if you
    /// edited the files in the plan's worktree yourself.
    #[serde(default)]
    edits: Vec<Hunk>,
}

impl ToolInput for VerifyEdit {
    const NAME: &str = "verify_edit";
}

impl Work for VerifyEdit {
    fn run(self, session: &mut Session) -> Result<String> {
        let request = finish::Request { plan_id: Some(session.enter_plan(&self.plan)?), edits: self.edits, note: None };
        session.workspace.note("Verifying the edit");
        Ok(answers::verdict(&finish::run(&request, &session.workspace)?, Author::Agent))
    }
}

/// Test whether one function, as it is on disk now, has a known bug. It shows each case with the expected and the
/// actual result. This runs only the bug's few cases, so it is weaker than verify_edit.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct ProbeFunction {
    /// FILE:NAME or FILE:LINE[:COLUMN].
    function: String,
    /// The bug's id from find_copies, a catalogue:NAME from audit, or the path of a witness file.
    bug: String,
}

impl ToolInput for ProbeFunction {
    const NAME: &str = "probe_function";
    const ONLY_READS: bool = true;
}

impl Work for ProbeFunction {
    fn run(self, Session { settings, workspace }: &mut Session) -> Result<String> {
        let (file, selector) = Selector::split(&self.function)?;
        let file = Some(format!("{}:{selector}", settings.path(Path::new(file))?.display()));
        let bug = PathBuf::from(&self.bug);
        workspace.state = all_runs()?.into_iter().find(|run| run.file_name() == Some(bug.as_os_str()));
        let witness = match &workspace.state {
            Some(_) => None,
            None if catalogue::selection(&bug).is_some() => Some(bug),
            None if bug.is_file() => Some(settings.path(&bug)?),
            None => {
                let hint = "give the bug's id from find_copies, a catalogue:NAME from audit, or a witness file";
                return Err(Code::NotFound.advise(format!("there is no bug `{}`", self.bug), hint));
            }
        };
        match probe::run(&probe::Request { file, witness, ..Default::default() }, workspace)? {
            Probed::Recorded(probe) => Ok(answers::probe(&probe)),
            Probed::Draft(_) => unreachable!("no draft was asked for"),
        }
    }
}

/// With no fix in hand, check repositories for common bugs in small helpers, such as formatting, escaping and parsing,
/// by running them. If the project has a fixrelay.toml that lists bugs of its own, it checks for those instead.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Audit {
    /// The folders to check. Default: all that the user has allowed.
    #[serde(default)]
    repos: Vec<String>,
}

impl ToolInput for Audit {
    const NAME: &str = "audit";
    const ONLY_READS: bool = true;
}

impl Work for Audit {
    fn run(self, Session { settings, workspace }: &mut Session) -> Result<String> {
        settings.check_audit_config()?;
        let repos = settings.folders_among(&self.repos)?.iter().map(|folder| folder.display().to_string()).collect();
        Ok(answers::audit(&audit::run(&audit::Request { repos, ..Default::default() }, workspace)?.audit))
    }
}

fn given(text: String) -> Option<String> {
    Some(text).filter(|text| !text.is_empty())
}

fn commands(lines: &[String]) -> Result<Vec<CommandLine>> {
    lines.iter().map(|line| checks::parse(line).map(CommandLine)).collect()
}

/// A case needs no id here.
fn cases(mut written: Vec<Arguments>) -> Result<Option<Vec<Case>>> {
    for (index, case) in written.iter_mut().enumerate() {
        case.entry("id").or_insert_with(|| format!("case-{}", index + 1).into());
    }
    if written.is_empty() { Ok(None) } else { parse_value(written.into(), "the cases").map(Some) }
}
