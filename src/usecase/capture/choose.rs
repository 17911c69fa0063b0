//! Settles which function a capture is about, and gets its witness.

use std::time::Duration;

use anyhow::Result;

use super::{Notes, Request};
use crate::engine::Engine;
use crate::error::{Advice, Code};
use crate::lineage::{self, Change};
use crate::syntax::{Candidate, Project, Selector, is_source_path};
use crate::text::{count, list};
use crate::usecase::Requester;
use crate::witness::capture::{FixCommits, prove};
use crate::witness::synthesis::{Search, explore, explore_one, speaks_of_function};
use crate::witness::{Case, Witness};

pub struct Chooser<'a> {
    pub request: &'a Request,
    pub user: &'a dyn Requester,
    pub engine: &'a Engine,
    pub fix: &'a FixCommits,
    pub budget: Duration,
    pub cases: Option<&'a [Case]>,
}

impl Chooser<'_> {
    pub fn witness(&self) -> Result<(Witness, Notes)> {
        let (file, selector) = self.wanted()?;
        let file = file.map(|file| self.fix.path_of(self.request.source_folder(), file));
        let mut unparsed = lineage::unparsed(&self.fix.before, &self.fix.after)?;
        unparsed.retain(|(path, _)| file.as_ref().is_none_or(|file| file == path));
        let unparsed: Vec<String> = unparsed.into_iter().map(|(path, why)| format!("{path}: {why}")).collect();
        let could_not_parse =
            format!("could not parse {} that the commit changes:{}", count(unparsed.len(), "file"), list(&unparsed));
        let (file, selector) = (file.as_deref(), selector.as_ref());
        let found = match file.zip(selector) {
            None => self.among_changes(file, selector).transpose(),
            Some(_) if !unparsed.is_empty() => None,
            Some((file, selector)) => {
                Some(self.fix.locate(file, selector).and_then(|[before, after]| self.of_function(&before, &after)))
            }
        };
        if found.is_none() && !unparsed.is_empty() {
            return Err(Code::NoWitness.advise(
                could_not_parse,
                "the fixed file must be JavaScript or TypeScript that parses in both commits",
            ));
        }
        let found = found.unwrap_or_else(|| Err(self.nothing_changed(file, selector)));
        match found {
            Ok((witness, notes)) => Ok((witness, Notes { unparsed, ..notes })),
            Err(error) if unparsed.is_empty() => Err(error),
            // The fix may well be in such a file, so that comes first.
            Err(error) => {
                let Advice { code, cause, hint, choices } = Advice::of(&error);
                Err(code.offer(format!("{could_not_parse}\nIn the other files, {cause}"), hint, choices))
            }
        }
    }

    /// `None` if no function that fits the request has changed. Callers are looked for only if the nearest changes
    /// give no witness, since that takes long in a large application.
    fn among_changes(&self, file: Option<&str>, selector: Option<&Selector>) -> Result<Option<(Witness, Notes)>> {
        let is_wanted = |after: &Candidate| {
            let is_named = |name: String| name == after.name() || name == after.module.dotted_name(&after.target);
            let path = &after.module.path;
            file.map_or(!self.fix.set_aside.contains(path), |file| file == path)
                && selector.map(Selector::to_string).is_none_or(is_named)
        };
        let FixCommits { before, after, .. } = self.fix;
        // Every function near a change is sliced to see whether it changed, and few of them are run.
        let unfetched = [before, after].map(Project::without_fetching);
        let (before, after) = (unfetched[0].as_ref().unwrap_or(before), unfetched[1].as_ref().unwrap_or(after));
        let nearest = lineage::nearest(before, after, &is_wanted)?;
        let mut failure = None;
        for is_nearest in [true, false] {
            let mut changes =
                if is_nearest { nearest.clone() } else { lineage::farther(before, after, &nearest, &is_wanted)? };
            drop_build_output(&mut changes, &nearest);
            if changes.is_empty() {
                continue;
            }
            let budget = if failure.is_some() { self.budget / 2 } else { self.budget };
            match if self.cases.is_some() {
                self.prove_among(&changes)?
            } else {
                self.generate_among(&changes, budget)?
            } {
                Ok(found) => return Ok(Some(found)),
                Err(why) => _ = failure.get_or_insert(why),
            }
        }
        failure.map_or(Ok(None), Err)
    }

    fn nothing_changed(&self, file: Option<&str>, selector: Option<&Selector>) -> anyhow::Error {
        if let Some(Err(error)) = file.map(|file| self.fix.after.module(file)) {
            return error;
        }
        let name = selector.map(|name| format!(" called `{name}`")).unwrap_or_default();
        let place = file.map(|file| format!(" in {file}")).unwrap_or_default();
        Code::NoWitness.advise(
            format!("no observable change: {} changes the code of no existing function{name}{place}", self.fix.name()),
            "name the commit that has the fix; tests, new functions, other languages and uncommitted edits do not count",
        )
    }

    /// The file and the function, as far as the request names them.
    fn wanted(&self) -> Result<(Option<&str>, Option<Selector>)> {
        let Request { function, entry, export_name, .. } = self.request;
        match function.as_deref() {
            None => Ok((entry.as_deref(), export_name.clone().map(Selector::Name))),
            Some(_) if entry.is_some() || export_name.is_some() => Err(Code::InvalidRequest
                .advise("the request names the function in two ways", "give `function`, or `entry` and `exportName`")),
            Some(both) if both.contains(':') => {
                Selector::split(both).map(|(file, selector)| (Some(file), Some(selector)))
            }
            Some(file) if is_source_path(file) => Ok((Some(file), None)),
            Some(name) => Ok((None, Some(Selector::Name(name.into())))),
        }
    }

    fn of_function(&self, before: &Candidate, after: &Candidate) -> Result<(Witness, Notes)> {
        let ([before, after], kind) = (self.fix.sides(before, after), self.request.engine.unwrap_or_default());
        if let Some(cases) = self.cases {
            return Ok((prove(self.engine, kind, before, after, cases.to_vec())?, Notes::default()));
        }
        let seed = self.request.seed.unwrap_or_default();
        let search = explore_one(self.engine, [before, after], self.fix, seed, self.budget)?;
        Ok((search.witness(kind)?, notes_of(&search)?))
    }

    /// The inner error says why none of them has a witness.
    fn generate_among(&self, changes: &[Change], budget: Duration) -> Result<Result<(Witness, Notes)>> {
        let explored = match explore(self.engine, self.fix, changes, self.request.seed.unwrap_or_default(), budget)? {
            Ok(explored) => explored,
            Err(why) => return Ok(Err(why)),
        };
        let (chosen, search) = self.pick(explored.differing, "behave differently after")?;
        let callers = lineage::callers(&self.fix.after, &chosen.after);
        let untried = explored.untried.iter().filter(|other| other.is_edited || !other.relies_on(chosen));
        // What is in it has run with it.
        let untried = untried.filter(|other| !chosen.relies_on(other));
        let notes = Notes {
            callers: callers.iter().map(|caller| self.spelling(caller)).collect(),
            untried: untried.map(|change| self.spelling(&change.after)).collect(),
            ..notes_of(&search)?
        };
        Ok(Ok((search.witness(self.request.engine.unwrap_or_default())?, notes)))
    }

    /// Given cases say which function they are for by holding on it.
    fn prove_among(&self, changes: &[Change]) -> Result<Result<(Witness, Notes)>> {
        let (mut proven, mut failure) = (Vec::new(), None);
        for change in changes {
            match self.of_function(&change.before, &change.after) {
                Ok(result) => proven.push((change, result)),
                Err(error) => _ = failure.get_or_insert((change, error)),
            }
        }
        if let Some((change, error)) = failure.filter(|_| proven.is_empty()) {
            let function = self.spelling(&change.after);
            return Ok(Err(error.context(match changes.len() {
                1 => format!("the cases do not hold for {function}"),
                _ => format!("the cases hold for no changed function (name one with --function), such as {function}"),
            })));
        }
        let all: Vec<&Change> = proven.iter().map(|(change, _)| *change).collect();
        proven.retain(|(change, _)| !change.is_explained_by(&all));
        Ok(Ok(self.pick(proven, "fit the cases in")?.1))
    }

    fn pick<'c, T>(&self, mut choices: Vec<(&'c Change, T)>, what: &str) -> Result<(&'c Change, T)> {
        let is_in_subject = |change: &Change| speaks_of_function(&self.fix.subject, &change.after.name());
        if choices.iter().any(|(change, _)| is_in_subject(change)) {
            choices.retain(|(change, _)| is_in_subject(change));
        }
        if choices.len() == 1 {
            return Ok(choices.remove(0));
        }
        let cause = format!("{} functions {what} {}", choices.len(), self.fix.name());
        let names: Vec<String> = choices.iter().map(|(change, _)| self.spelling(&change.after)).collect();
        if let Some(index) = self.user.choose(&format!("{cause}. Which has the fix?"), &names)? {
            return Ok(choices.swap_remove(index));
        }
        let option = |name: &String| format!("--function {}", shlex::try_quote(name).unwrap_or(name.into()));
        let options: Vec<String> = names.iter().map(option).collect();
        Err(Code::Ambiguous.offer(format!("{cause}:{}", list(&options)), "pass one of these", names))
    }

    /// Both are spelt as `--function` takes them.
    pub fn callers_of(&self, function: &str) -> Result<Vec<String>> {
        let (file, selector) = Selector::split(function)?;
        let called = self.fix.after.locate(file, &selector)?;
        Ok(lineage::callers(&self.fix.after, &called).iter().map(|caller| self.spelling(caller)).collect())
    }

    /// What `--function` takes for it: its name if that leads to it, else its position.
    fn spelling(&self, after: &Candidate) -> String {
        let file = &after.module.path;
        let leads_to_it = |name: &String| {
            let found = self.fix.after.locate(file, &Selector::Name(name.clone()));
            found.is_ok_and(|found| found.target == after.target && found.module.path == *file)
        };
        let name = [after.name(), after.module.dotted_name(&after.target)].into_iter().find(leads_to_it);
        format!("{file}:{}", name.unwrap_or_else(|| after.position().to_string()))
    }
}

/// Build output repeats its sources. It is known by its file, or by an edited function with a namesake in `src`.
fn drop_build_output(changes: &mut Vec<Change>, nearest: &[Change]) {
    if changes.iter().chain(nearest).any(|change| !change.is_generated()) {
        changes.retain(|change| !change.is_generated());
    }
    let edited = nearest.iter().filter(|change| change.is_edited).map(|change| &change.after);
    let is_named = |function: &&Candidate| function.name() != "default" && !function.name().starts_with('(');
    let (sources, mut built): (Vec<_>, Vec<_>) =
        edited.filter(is_named).partition(|function| function.module.path.split('/').any(|folder| folder == "src"));
    built.retain(|other| sources.iter().any(|source| source.name() == other.name()));
    changes.retain(|change| built.iter().all(|other| other.module.path != change.after.module.path));
}

fn notes_of(search: &Search) -> Result<Notes> {
    let (inputs_not_run, doubt) = (search.inputs_not_run(), search.novelty()?);
    Ok(Notes { inputs: Some(search.tried), inputs_not_run, doubt, ..Notes::default() })
}
