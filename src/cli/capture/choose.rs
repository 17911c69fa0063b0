//! Settles which function a capture is about, and gets its witness.

use std::path::Path;
use std::time::Duration;

use anyhow::Result;

use super::Options;
use super::output::Notes;
use crate::cli::common::ask;
use crate::engine::Engine;
use crate::error::advise;
use crate::syntax::{Candidate, Selector, is_source_path};
use crate::text::printable;
use crate::witness::capture::{Fix, prove};
use crate::witness::changes::{self, Change};
use crate::witness::synthesis::{DEFAULT_BUDGET, Search, explore, pursue};
use crate::witness::{Case, Witness};

pub struct Task<'a> {
    pub options: &'a Options,
    pub engine: &'a Engine,
    pub fix: &'a Fix,
    pub source: &'a Path,
    pub budget: Option<Duration>,
    pub cases: Option<&'a [Case]>,
}

impl Task<'_> {
    pub fn run(&self) -> Result<(Witness, Notes)> {
        let (file, selector) = self.wanted()?;
        let file = file.map(|file| self.fix.path_of(self.source, file));
        if let (Some(file), Some(selector)) = (&file, &selector) {
            let [before, after] = self.fix.locate(file, selector)?;
            return self.of_function(&before, &after);
        }
        if let Some(file) = &file {
            self.fix.after.module(file)?;
        }
        let mut changes = changes::between(&self.fix.before, &self.fix.after)?;
        changes.retain(|Change { after, .. }| {
            let is_named = |name: String| name == after.name() || name == after.module.dotted_name(&after.target);
            file.as_ref().is_none_or(|file| *file == after.module.path)
                && selector.as_ref().map(Selector::to_string).is_none_or(is_named)
        });
        // Build output repeats its sources.
        let has_written = changes.iter().any(|change| !change.is_generated());
        changes.retain(|change| !has_written || !change.is_generated());
        if changes.is_empty() {
            let name = selector.map(|name| format!(" called `{name}`")).unwrap_or_default();
            let place = file.map(|file| format!(" in {file}")).unwrap_or_default();
            return Err(advise(
                format!(
                    "no observable change: {} changes the code of no existing function{name}{place}",
                    self.fix.name()
                ),
                "name the commit that has the fix; tests, new functions and uncommitted edits do not count",
            ));
        }
        self.cases.map_or_else(|| self.generate_among(&changes), |_| self.prove_among(&changes))
    }

    /// The file and the function, as far as the request names them.
    fn wanted(&self) -> Result<(Option<&str>, Option<Selector>)> {
        let Options { function, entry, export_name, .. } = self.options;
        match function.as_deref() {
            None => Ok((entry.as_deref(), export_name.clone().map(Selector::Name))),
            Some(_) if entry.is_some() || export_name.is_some() => Err(advise(
                "the request names the function in two ways",
                "give `function`, or `entry` and `exportName`",
            )),
            Some(both) if both.contains(':') => {
                Selector::split(both).map(|(file, selector)| (Some(file), Some(selector)))
            }
            Some(file) if is_source_path(file) => Ok((Some(file), None)),
            Some(name) => Ok((None, Some(Selector::Name(name.into())))),
        }
    }

    fn of_function(&self, before: &Candidate, after: &Candidate) -> Result<(Witness, Notes)> {
        let ([before, after], kind) = (self.fix.sides(before, after), self.options.engine.unwrap_or_default());
        if let Some(cases) = self.cases {
            return Ok((prove(self.engine, kind, before, after, cases.to_vec())?, Notes::default()));
        }
        let mut search = Search::new(self.engine, before, after, self.options.seed.unwrap_or_default())?;
        pursue(std::slice::from_mut(&mut search), self.budget.unwrap_or(DEFAULT_BUDGET))?;
        Ok((search.witness(kind)?, Notes { inputs: Some(search.tried), ..Notes::default() }))
    }

    fn generate_among(&self, changes: &[Change]) -> Result<(Witness, Notes)> {
        let (seed, budget) = (self.options.seed.unwrap_or_default(), self.budget.unwrap_or(DEFAULT_BUDGET));
        let explored = explore(self.engine, [&self.fix.before, &self.fix.after], changes, seed, budget)?;
        let (chosen, search) = self.pick(explored.differing, "behave differently after")?;
        let callers = changes.iter().filter(|other| other.relies_on(chosen));
        let notes = Notes {
            inputs: Some(search.tried),
            callers: callers.map(|caller| self.spelling(caller)).collect(),
            untried: explored.untried.iter().map(|change| self.spelling(change)).collect(),
        };
        Ok((search.witness(self.options.engine.unwrap_or_default())?, notes))
    }

    /// Given cases say which function they are for by holding on it.
    fn prove_among(&self, changes: &[Change]) -> Result<(Witness, Notes)> {
        let (mut proven, mut failure) = (Vec::new(), None);
        for change in changes {
            match self.of_function(&change.before, &change.after) {
                Ok(result) => proven.push((change, result)),
                Err(error) => _ = failure.get_or_insert((change, error)),
            }
        }
        if let Some((change, error)) = failure.filter(|_| proven.is_empty()) {
            let others =
                if changes.len() > 1 { "no changed function (name one with --function), such as " } else { "" };
            let verb = if others.is_empty() { "do not hold for" } else { "hold for" };
            return Err(error.context(format!("the cases {verb} {others}{}", self.spelling(change))));
        }
        let all: Vec<&Change> = proven.iter().map(|(change, _)| *change).collect();
        proven.retain(|(change, _)| !change.is_explained_by(&all));
        Ok(self.pick(proven, "fit the cases in")?.1)
    }

    fn pick<'c, T>(&self, mut choices: Vec<(&'c Change, T)>, what: &str) -> Result<(&'c Change, T)> {
        if choices.len() == 1 {
            return Ok(choices.remove(0));
        }
        let cause = format!("{} functions {what} {}:", choices.len(), self.fix.name());
        let names: Vec<String> = choices.iter().map(|(change, _)| self.spelling(change)).collect();
        let numbered: String = (1..).zip(&names).map(|(number, name)| format!("\n  {number}. {name}")).collect();
        let answer = ask(&printable(&format!("{cause}{numbered}\nWhich has the fix? [1-{}]", names.len())))?;
        match answer.and_then(|answer| answer.parse::<usize>().ok()).filter(|number| (1..=names.len()).contains(number))
        {
            Some(number) => Ok(choices.swap_remove(number - 1)),
            None => {
                let quoted =
                    |name: &String| format!("\n  --function {}", shlex::try_quote(name).unwrap_or(name.into()));
                Err(advise(format!("{cause}{}", names.iter().map(quoted).collect::<String>()), "pass one of these"))
            }
        }
    }

    /// What `--function` takes for it: its name if that leads to it, else its position.
    fn spelling(&self, Change { after, .. }: &Change) -> String {
        let file = &after.module.path;
        let leads_to_it = |name: &String| {
            let found = self.fix.after.locate(file, &Selector::Name(name.clone()));
            found.is_ok_and(|found| found.target == after.target && found.module.path == *file)
        };
        let name = [after.name(), after.module.dotted_name(&after.target)].into_iter().find(leads_to_it);
        format!("{file}:{}", name.unwrap_or_else(|| after.position().to_string()))
    }
}
