//! The opening of a report: what was found, whether it is fixed, and what to do next.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use serde::Serialize;

use super::{Badge, COULD_NOT_TELL, FixProgress, HAS_THE_BUG, Tone, VerdictSection};
use crate::checks;
use crate::discover::{Probe, Summary};
use crate::report::Report;
use crate::text::count;

pub const NOTHING_SEARCHED: &str = "Nothing was searched.";

/// A command names no more repositories than this.
const MOST_NAMED: usize = 12;

#[derive(Default, Serialize)]
pub struct Overview {
    pub headline: String,
    pub tone: Tone,
    /// What the headline rests on, and what it leaves open.
    pub basis: String,
    /// How many copies have got how far.
    pub tally: Vec<(Badge, usize)>,
    pub steps: Vec<NextStep>,
}

#[derive(Default, Serialize)]
pub struct NextStep {
    pub text: String,
    pub command: Option<String>,
    /// The label of the page's filter that shows what the step is about.
    pub filter: Option<&'static str>,
}

/// Why `relay` would make no diff for a copy.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Obstacle {
    PassedOver,
    Generated,
}

impl NextStep {
    pub fn say(text: impl Into<String>) -> NextStep {
        NextStep { text: text.into(), ..NextStep::default() }
    }

    pub fn run(text: impl Into<String>, command: impl Into<String>) -> NextStep {
        NextStep { command: Some(command.into()), ..NextStep::say(text) }
    }

    pub fn review(diffs: usize) -> NextStep {
        NextStep::say(format!("Review {}. Each lists the doubts about it.", count(diffs, "unproved diff")))
    }

    pub fn passed_over(copies: usize) -> NextStep {
        NextStep::say(format!("Decide what to do with {} that got no diff. Each says why.", count(copies, "copy")))
    }

    /// What is left for a person to look at, whatever has been fixed.
    pub fn loose_ends(unclear: usize, not_searched: usize) -> impl Iterator<Item = NextStep> {
        let steps = [
            (
                unclear,
                format!("Check {} that fixrelay could not judge.", count(unclear, "function")),
                COULD_NOT_TELL.label,
            ),
            (not_searched, format!("See why {} could not be searched.", places(not_searched)), "Repositories"),
        ];
        let steps = steps.into_iter().filter(|(number, ..)| *number > 0);
        steps.map(|(_, text, filter)| NextStep { filter: Some(filter), ..NextStep::say(text) })
    }
}

impl Overview {
    /// `copies` has the progress of each copy that has or had the bug, and `with_bug` counts those last seen with it.
    pub fn of_copies(with_bug: usize, copies: &[FixProgress], unclear: usize, summary: Option<&Summary>) -> Overview {
        let mut tally: BTreeMap<FixProgress, usize> = BTreeMap::new();
        copies.iter().for_each(|progress| *tally.entry(*progress).or_default() += 1);
        let changed = copies.iter().filter(|progress| progress.is_outdated()).count().min(with_bug);
        let fixed = tally.get(&FixProgress::Fixed).copied().unwrap_or(0);
        let has_gaps = unclear > 0 || summary.is_some_and(|summary| !summary.problems.is_empty());
        let (headline, tone) = match (with_bug - changed, changed, fixed) {
            (0, 0, 0) if summary.is_some_and(|summary| summary.files == 0) => (NOTHING_SEARCHED.into(), Tone::Warn),
            (0, 0, 0) => ("No copy with the bug was found.".into(), if has_gaps { Tone::Warn } else { Tone::Good }),
            (0, 0, _) => {
                let headline = format!("{} fixed. No other was found with the bug.", copies_that(fixed, ["is", "are"]));
                (headline, if has_gaps { Tone::Warn } else { Tone::Good })
            }
            (0, ..) => (
                format!("{} changed since the search found the bug.", copies_that(changed, ["has", "have"])),
                Tone::Warn,
            ),
            (open, ..) => {
                let rest = match (open, changed, fixed) {
                    (1, 0, 0) => "It is not fixed yet.".into(),
                    (_, 0, 0) => "None is fixed yet.".into(),
                    (_, 0, _) => format!("{} fixed.", copies_that(fixed, ["is", "are"])),
                    _ => format!("{changed} more had it, and changed after the search."),
                };
                (format!("{} the bug. {rest}", copies_that(open, ["has", "have"])), Tone::Bad)
            }
        };
        let tally = tally.into_iter().map(|(progress, number)| (progress.badge(), number)).collect();
        Overview { headline, tone, basis: basis(unclear, summary), tally, steps: Vec::new() }
    }

    /// Its commands are for a shell in `folder`.
    pub fn of_run(report: &Report, folder: &Path) -> Overview {
        let sections = VerdictSection::all(report.listed());
        let with = |verdict: Badge| {
            let alike = sections.iter().filter(move |section| section.verdict() == verdict);
            alike.flat_map(VerdictSection::copies).map(|(probe, _)| probe)
        };
        let unrelated = with(COULD_NOT_TELL).filter(|probe| report.unrelated.contains(&probe.id)).count();
        let (with_bug, unclear) = (with(HAS_THE_BUG).count(), with(COULD_NOT_TELL).count() - unrelated);
        let copies = report.listed().iter().filter(|probe| probe.wraps.is_none()).chain(&report.gone);
        let copies: Vec<(&Probe, FixProgress)> =
            copies.filter_map(|probe| Some((probe, report.standing(probe)?.progress?))).collect();
        let progress: Vec<FixProgress> = copies.iter().map(|(_, progress)| *progress).collect();
        let mut overview = Overview::of_copies(with_bug, &progress, unclear, report.summary.as_ref());
        if unrelated > 0 {
            let functions = count(unrelated, "function");
            overview.basis +=
                &format!(" Also listed under \"Could not tell\": {functions} with no sign of being a copy.");
        }
        if !report.witness.names.is_empty() {
            let words = report.witness.names.join(", ");
            overview.basis += &format!(" Only code with one of these words in its name was searched: {words}.");
        }

        let state = format!("--state {}", path_argument(&report.folder, folder));
        if report.summary.is_none() && report.listed().is_empty() && report.gone.is_empty() {
            (overview.headline, overview.tone) = ("Nothing has been searched yet.".into(), Tone::Plain);
            overview.steps.push(NextStep::run("Search your repositories.", format!("fixrelay discover {state} REPO…")));
        }
        let mut by_need: BTreeMap<(FixProgress, Option<Obstacle>), Vec<&Probe>> = BTreeMap::new();
        for (probe, progress) in copies {
            let was_passed_over = report.standing(probe).is_some_and(|standing| standing.reason.is_some());
            let obstacle = match progress {
                FixProgress::NoDiff if probe.generated => Some(Obstacle::Generated),
                FixProgress::NoDiff if was_passed_over => Some(Obstacle::PassedOver),
                _ => None,
            };
            let need = if progress.is_outdated() { FixProgress::Applied } else { progress };
            by_need.entry((need, obstacle)).or_default().push(probe);
        }
        let plan = report.only_plan().map(|(plan, _)| format!("{} ", plan.id)).unwrap_or_default();
        for ((need, obstacle), probes) in by_need {
            // One diff may fix several copies.
            let plans = probes.iter().filter_map(|probe| report.standing(probe)?.plans.first());
            let diffs = plans.collect::<BTreeSet<_>>().len();
            let (copies, repos) = (count(probes.len(), "copy"), repo_arguments(&probes, folder));
            let relay = format!("fixrelay relay --resume {state} --to {repos}");
            overview.steps.push(match need {
                FixProgress::Ready => NextStep::run(
                    format!("Apply {} yourself, or open pull requests:", count(diffs, "verified diff")),
                    format!("fixrelay publish {plan}{state}"),
                ),
                FixProgress::Unproved => NextStep::review(diffs),
                FixProgress::Unfinished => NextStep::run(
                    format!("Fix {copies} with no working diff by hand, or give the work to a model:"),
                    format!("{relay} --with model"),
                ),
                FixProgress::NoDiff => match obstacle {
                    None => NextStep::run(format!("Have fixrelay make a diff for {copies}:"), relay),
                    Some(Obstacle::PassedOver) => NextStep::passed_over(probes.len()),
                    Some(Obstacle::Generated) => NextStep::say(format!(
                        "For {copies} in generated files, fix or update what those are made from. \
                         With --generated, relay edits them as they are."
                    )),
                },
                FixProgress::Applied => NextStep::run(
                    format!("Search again, to see what became of {copies}:"),
                    format!("fixrelay discover {state} {repos}"),
                ),
                _ => continue,
            });
        }
        let not_searched = report.summary.as_ref().map_or(0, |summary| summary.problems.len());
        overview.steps.extend(NextStep::loose_ends(unclear, not_searched));
        if !report.sibling_runs.is_empty() && report.only_plan().is_none() {
            overview.steps.push(NextStep::say(format!(
                "This report is of one bug. To see the {} that the same relay worked on, run it again with --format html.",
                count(report.sibling_runs.len(), "other bug")
            )));
        }
        overview
    }
}

fn basis(unclear: usize, summary: Option<&Summary>) -> String {
    let mut sentences = Vec::new();
    if let Some(Summary { repos, files, .. }) = summary {
        sentences.push(format!("Searched {} in {}.", count(*files, "file"), count(*repos, "repository")));
    }
    if unclear > 0 {
        sentences.push(format!("Could not tell for {}.", count(unclear, "function")));
    }
    let problems = summary.map(|summary| summary.problems.len()).filter(|problems| *problems > 0);
    sentences.extend(problems.map(|problems| format!("Not searched: {}.", places(problems))));
    sentences.join(" ")
}

fn copies_that(number: usize, [one_does, many_do]: [&str; 2]) -> String {
    format!("{} {}", count(number, "copy"), if number == 1 { one_does } else { many_do })
}

fn places(number: usize) -> String {
    if number == 1 { "1 file or folder".into() } else { format!("{number} files or folders") }
}

fn repo_arguments(probes: &[&Probe], folder: &Path) -> String {
    let repos: BTreeSet<&Path> = probes.iter().map(|probe| probe.repo.as_path()).collect();
    if repos.len() > MOST_NAMED {
        return "REPO…".into();
    }
    repos.into_iter().map(|repo| path_argument(repo, folder)).collect::<Vec<_>>().join(" ")
}

/// A path for a shell in `folder`, which names the home folder only as `~`.
fn path_argument(path: &Path, folder: &Path) -> String {
    let quoted = |path: &Path| checks::show(&[path.display().to_string()]);
    let in_home = dirs::home_dir().and_then(|home| path.strip_prefix(home).ok()).filter(|_| !path.starts_with(folder));
    match (in_home, pathdiff::diff_paths(path, folder)) {
        (Some(below), _) => format!("~/{}", quoted(below)),
        (_, Some(same)) if same.as_os_str().is_empty() => ".".into(),
        (_, Some(option)) if option.to_string_lossy().starts_with('-') => format!("./{}", quoted(&option)),
        (_, Some(near)) if !near.starts_with("../..") => quoted(&near),
        _ => quoted(path),
    }
}
