//! Holds an edit to what a reference edit did, on inputs that its author never saw.

use std::time::Duration;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::engine::{Args, Engine, Limits, Outcome, Program, node, value};
use crate::syntax::{Candidate, Project};
use crate::text::{count, shorten};
use crate::witness::is_absent;

/// For one generated call. A call that needs more before the edit is not judged.
const BUDGET: Duration = Duration::from_millis(25);

/// For a call that seems to have gone wrong, before it is held against the edit.
const SECOND_BUDGET: Duration = Duration::from_millis(500);

/// How many inputs of a kind are kept to show.
const EXAMPLES: usize = 5;

/// One version of a function, ready for many inputs.
#[derive(Clone, Copy)]
pub enum Subject<'a> {
    Isolated(Program<'a>),
    InNode { project: &'a Project, candidate: &'a Candidate, mapping: Option<&'a str> },
}

/// A function before and after an edit.
#[derive(Clone, Copy)]
pub struct Edit<'a> {
    pub before: Subject<'a>,
    pub after: Subject<'a>,
}

/// `inputs` is the sum of `kept`, `fixed`, `moved`, `unjudged`, `lost` and `unfixed`.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Comparison {
    pub inputs: usize,
    /// There was a source to compare with. Without one, a changed outcome is counted and not judged.
    pub has_source: bool,
    /// The source's outcome did not change, and neither did the copy's.
    pub kept: usize,
    /// The copy gave the buggy source's outcome, and now gives the fixed one.
    pub fixed: usize,
    /// The source's outcome did not change, and the copy went from its own to the source's.
    pub moved: usize,
    pub unjudged: usize,
    /// The source's outcome did not change, and the copy's changed to a third. This fails.
    pub lost: usize,
    /// The copy gave the buggy source's outcome, and does not give the fixed one. This fails.
    pub unfixed: usize,
    /// Inputs on which the copy's outcome changed, judged or not.
    pub changed: usize,
    /// Inputs on which the source's outcome changed.
    pub source_changed: usize,
    /// Inputs on which the unedited copy differed from the buggy source.
    pub differed_before: usize,
    /// A few of the lost, unfixed and moved inputs, and of the unjudged that changed; the shortest first.
    pub examples: Vec<Example>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Finding {
    Kept,
    Fixed,
    Moved,
    Unjudged,
    Lost,
    Unfixed,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Example {
    pub finding: Finding,
    pub args: Args,
    pub before: Outcome,
    pub after: Outcome,
    /// What the source gave before and after its fix.
    pub source: Option<[Outcome; 2]>,
}

/// Runs the copy, and the source if there is one, before and after their edits on every input.
pub fn compare(engine: &Engine, source: Option<Edit>, copy: Edit, inputs: &[Args]) -> Result<Comparison> {
    let mut rows = observe(engine, source, copy, inputs, BUDGET)?;
    rows.sort_by_cached_key(|row| value::show_list(&row.args).len());
    excuse_coincidences(engine, source, copy, &mut rows)?;
    // Chance, the clock or a slow moment must not condemn an edit, so a failure has to happen again.
    let mut suspects: Vec<&mut Example> = rows.iter_mut().filter(|row| row.finding.fails()).collect();
    for batch in suspects.chunks_mut(EXAMPLES) {
        let inputs: Vec<Args> = batch.iter().map(|row| row.args.clone()).collect();
        for (row, again) in batch.iter_mut().zip(observe(engine, source, copy, &inputs, SECOND_BUDGET)?) {
            let is_steady = again.before == row.before && again.source == row.source;
            **row = Example { finding: if is_steady { again.finding } else { Finding::Unjudged }, ..again };
        }
        if batch.iter().any(|row| row.finding.fails()) {
            break;
        }
    }
    let mut comparison = Comparison { has_source: source.is_some(), ..Comparison::default() };
    rows.into_iter().for_each(|row| comparison.add(row));
    Ok(comparison)
}

/// A copy that never knew weeks gives nothing for "-1.5w", as the buggy source does, but for a reason of its own:
/// it also gives nothing for "1.5w", which the source always read. That outcome is the copy's, and is not judged.
/// Only an edit that fixes most of what it should gets this benefit.
fn excuse_coincidences(engine: &Engine, source: Option<Edit>, copy: Edit, rows: &mut [Example]) -> Result<()> {
    let number = |finding| rows.iter().filter(|row| row.finding == finding).count();
    if number(Finding::Unfixed) * 2 > number(Finding::Fixed) {
        return Ok(());
    }
    let gives_up = |outcome: &Outcome| outcome.value().is_none_or(is_absent);
    for row in rows.iter_mut().filter(|row| row.finding == Finding::Unfixed) {
        let shows_own_gap = |near: &Example| {
            let source_copes = near.source.as_ref().is_some_and(|[buggy, _]| !gives_up(buggy));
            near.finding == Finding::Kept && near.before == row.before && source_copes
        };
        let is_left_alone = gives_up(&row.before) && row.after == row.before;
        if !is_left_alone
            || !observe(engine, source, copy, &one_character_shorter(&row.args), BUDGET)?.iter().any(shows_own_gap)
        {
            break;
        }
        row.finding = Finding::Unjudged;
    }
    Ok(())
}

fn one_character_shorter(args: &Args) -> Vec<Args> {
    let texts = args.iter().enumerate().filter_map(|(index, argument)| Some((index, argument.as_str()?)));
    let without = |index: usize, text: &str, at: usize| {
        let (mut args, mut text) = (args.clone(), text.to_owned());
        text.remove(at);
        args[index] = text.into();
        args
    };
    texts.flat_map(|(index, text)| text.char_indices().take(64).map(move |(at, _)| without(index, text, at))).collect()
}

fn observe(
    engine: &Engine,
    source: Option<Edit>,
    copy: Edit,
    inputs: &[Args],
    budget: Duration,
) -> Result<Vec<Example>> {
    let mut sources = source.map(|source| source.run(engine, inputs, budget)).transpose()?.into_iter().flatten();
    let row = |(args, [before, after]): (&Args, [Outcome; 2])| {
        let source = sources.next();
        Example { finding: Finding::of(source.as_ref(), &before, &after), args: args.clone(), before, after, source }
    };
    Ok(inputs.iter().zip(copy.run(engine, inputs, budget)?).map(row).collect())
}

impl Subject<'_> {
    fn run(&self, engine: &Engine, inputs: &[Args], budget: Duration) -> Result<Vec<Outcome>> {
        Ok(match *self {
            _ if inputs.is_empty() => Vec::new(),
            Subject::Isolated(program) => engine.sample(program, inputs, budget)?.outcomes,
            Subject::InNode { project, candidate, mapping } => {
                let limits = Limits { repetitions: 1, ..engine.limits };
                node::run(project, candidate, mapping, inputs, &limits)?.remove(0).outcomes
            }
        })
    }
}

impl Edit<'_> {
    /// The outcomes before and after, for each input.
    fn run(&self, engine: &Engine, inputs: &[Args], budget: Duration) -> Result<Vec<[Outcome; 2]>> {
        let (before, after) = (self.before.run(engine, inputs, budget)?, self.after.run(engine, inputs, budget)?);
        Ok(before.into_iter().zip(after).map(<[Outcome; 2]>::from).collect())
    }

    /// For each input, whether the edit changed its outcome; `None` if a call was stopped.
    pub fn changes(&self, engine: &Engine, inputs: &[Args]) -> Result<Vec<Option<bool>>> {
        let changed = |[before, after]: [Outcome; 2]| before.stop().or(after.stop()).is_none().then(|| before != after);
        Ok(self.run(engine, inputs, BUDGET)?.into_iter().map(changed).collect())
    }
}

impl Finding {
    fn of(source: Option<&[Outcome; 2]>, before: &Outcome, after: &Outcome) -> Finding {
        match source {
            _ if source.into_iter().flatten().chain([before]).any(|outcome| outcome.stop().is_some()) => {
                Finding::Unjudged
            }
            Some([buggy, fixed]) if buggy != fixed => match (before == buggy, after == fixed) {
                (true, true) => Finding::Fixed,
                (true, false) => Finding::Unfixed,
                (false, _) => Finding::Unjudged,
            },
            _ if after == before => Finding::Kept,
            Some([_, fixed]) if after == fixed => Finding::Moved,
            Some(_) => Finding::Lost,
            None => Finding::Unjudged,
        }
    }

    pub fn fails(self) -> bool {
        matches!(self, Finding::Lost | Finding::Unfixed)
    }
}

impl Comparison {
    fn add(&mut self, row: Example) {
        self.inputs += 1;
        *match row.finding {
            Finding::Kept => &mut self.kept,
            Finding::Fixed => &mut self.fixed,
            Finding::Moved => &mut self.moved,
            Finding::Unjudged => &mut self.unjudged,
            Finding::Lost => &mut self.lost,
            Finding::Unfixed => &mut self.unfixed,
        } += 1;
        let differ = |a: &Outcome, b: &Outcome| a.stop().or(b.stop()).is_none() && a != b;
        let is_changed = differ(&row.before, &row.after);
        self.changed += usize::from(is_changed);
        if let Some([buggy, fixed]) = &row.source {
            self.source_changed += usize::from(differ(buggy, fixed));
            self.differed_before += usize::from(differ(buggy, &row.before));
        }
        let is_notable = row.finding.fails() || is_changed && row.finding != Finding::Fixed;
        if is_notable && self.examples_of(row.finding).count() < EXAMPLES {
            self.examples.push(row);
        }
    }

    pub fn examples_of(&self, finding: Finding) -> impl Iterator<Item = &Example> {
        self.examples.iter().filter(move |example| example.finding == finding)
    }

    /// A sentence for each way in which the edit fails.
    pub fn failures(&self) -> Vec<String> {
        let kinds = [
            (Finding::Unfixed, self.unfixed, "the fix is missing"),
            (Finding::Lost, self.lost, "behaviour that the source kept is lost"),
        ];
        let sentence = |(finding, number, what): (Finding, usize, &str)| {
            let examples: Vec<String> = self.examples_of(finding).take(3).map(Example::to_string).collect();
            (number > 0).then(|| format!("{what} on {}: {}", count(number, "generated input"), examples.join("; ")))
        };
        kinds.into_iter().filter_map(sentence).collect()
    }

    /// "512 generated inputs: 200 fixed, 300 kept, 12 not judged".
    pub fn summary(&self) -> String {
        let counts = [
            (self.fixed, "fixed"),
            (self.kept, "kept"),
            (self.moved, "moved to the source's outcome"),
            (self.unfixed, "not fixed"),
            (self.lost, "lost"),
            (self.unjudged, if self.has_source { "not judged" } else { "not judged, for want of a source" }),
        ];
        let counts = counts.iter().filter(|(number, _)| *number > 0).map(|(number, what)| format!("{number} {what}"));
        format!("{}: {}", count(self.inputs, "generated input"), counts.collect::<Vec<_>>().join(", "))
    }
}

impl std::fmt::Display for Example {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let short = |text: String| shorten(&text, 120).into_owned();
        write!(f, "({}) gives {}", short(value::show_list(&self.args)), short(self.after.to_string()))?;
        match (&self.source, self.finding) {
            (Some([_, fixed]), Finding::Unfixed) => write!(f, ", and the fixed source {}", short(fixed.to_string())),
            _ => write!(f, ", and gave {} before", short(self.before.to_string())),
        }
    }
}
