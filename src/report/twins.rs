//! The groups of `twins`, as text and as a page.

use std::fmt::Write;
use std::path::Path;

use anyhow::Result;
use console::{Alignment, measure_text_width, pad_str, style};
use minijinja::context;
use minijinja::value::{Serde, Value};

use super::table::cell;
use super::view::not_searched_place;
use super::{findings, folder_above, page};
use crate::discover::{Problem, Skip};
use crate::text::{count, gives, one_line};
use crate::twins::{Disagreement, Twin, TwinAnswer, TwinGroup, TwinTotals, Twins};

/// For each group in a terminal. The other formats have them all.
const MOST_DISAGREEMENTS: usize = 3;
const MOST_ANSWERS: usize = 6;
const MOST_PLACES: usize = 3;

const NO_DISAGREEMENT: &str = "On the inputs that were tried, they differ at most in form";

const NO_GROUP: &str = "No two of the functions that were run do the same job.";

pub fn text(Twins { groups, summary }: &Twins, here: &Path) -> String {
    let mut text: String = groups.iter().map(|group| group_text(group, here) + "\n").collect();
    text += &*findings::problems(&summary.problems, here);
    let _ = writeln!(text, "{}", coverage(summary));
    for line in not_run(summary) {
        let _ = writeln!(text, "  {line}");
    }
    match (groups.len(), summary.groups) {
        (_, 0) => text + NO_GROUP,
        (shown, all) => {
            let groups = if shown < all { format!("The largest {shown} of {all} groups") } else { count(all, "group") };
            text + &*format!("{groups}. `--format html` and `--format json` give every place and answer.")
        }
    }
}

fn group_text(group: &TwinGroup, here: &Path) -> String {
    let place = |twin: &Twin| one_line(&format!("{} {}", twin.place.location(here), name_of(twin)));
    let mut text = format!("{}: {}\n", style(cell(&group.name)).bold(), one_line(&headline(group)));
    if !group.other_names.is_empty() {
        let _ = writeln!(text, "  Also called {}.", one_line(&group.other_names.join(", ")));
    }
    let first @ Twin { example, .. } = &group.members[0];
    let _ =
        writeln!(text, "  {}", one_line(&format!("{}: {} {}", name_of(first), example.input, gives(&example.result))));
    for Disagreement { input, answers } in group.disagreements.iter().take(MOST_DISAGREEMENTS) {
        let _ = writeln!(text, "  For {} they give {} answers:", style(one_line(input)).bold(), answers.len());
        let (shown, rest) = answers.split_at(answers.len().min(MOST_ANSWERS));
        let width = shown.iter().map(|answer| measure_text_width(&answer_text(answer))).max().unwrap_or_default();
        for answer in shown {
            let padded = pad_str(&answer_text(answer), width, Alignment::Left, None).into_owned();
            let result = if answer.broken { style(padded).red() } else { style(padded) };
            let first = place(&group.members[answer.members[0].member]);
            let _ = writeln!(text, "  {:>5}  {result}  {}", answer.count, style(first + &*others_with(answer)).dim());
        }
        if !rest.is_empty() {
            let members: usize = rest.iter().map(|answer| answer.count).sum();
            let _ = writeln!(text, "  {members:>5}  {}", count(rest.len(), "other answer"));
        }
    }
    let others: Vec<&str> = group.disagreements.iter().skip(MOST_DISAGREEMENTS).map(|it| &*it.input).collect();
    if !others.is_empty() {
        let _ = writeln!(text, "  They also disagree on {}.", one_line(&others.join("; ")));
    }
    if group.disagreements.is_empty() {
        let _ = writeln!(text, "  {NO_DISAGREEMENT}:");
        for twin in group.members.iter().take(MOST_PLACES) {
            let _ = writeln!(text, "    {}", style(place(twin)).dim());
        }
        if group.members.len() > MOST_PLACES {
            let _ = writeln!(text, "    and {} more", group.members.len() - MOST_PLACES);
        }
    }
    text
}

/// A variable's name alone would pass for a function's.
fn name_of(twin: &Twin) -> String {
    let name = &twin.place.function;
    if twin.inline && !name.starts_with('(') { format!("{name} (inline)") } else { name.clone() }
}

fn answer_text(answer: &TwinAnswer) -> String {
    cell(&answer.result) + &*answer.meaning.map(|meaning| format!(" ({meaning})")).unwrap_or_default()
}

/// The members of an answer after the first, whose results may be worded otherwise.
fn others_with(answer: &TwinAnswer) -> String {
    match answer.count - 1 {
        0 => String::new(),
        others if answer.members.iter().all(|own| own.result == answer.result) => format!(" and {others} more"),
        others => format!(" and {others} more like it"),
    }
}

/// "30 functions that write a size, 4 of them inline".
fn headline(group: &TwinGroup) -> String {
    let inline = match group.members.iter().filter(|twin| twin.inline).count() {
        0 => String::new(),
        inline if inline == group.members.len() => ", all of them inline".into(),
        inline => format!(", {inline} of them inline"),
    };
    format!("{} functions that {}{inline}", group.members.len(), group.job)
}

fn coverage(summary: &TwinTotals) -> String {
    format!(
        "{}, {}, {}: {} run, {} not run. {} of inline code run too, without the conditions around them.",
        count(summary.repos, "repository"),
        count(summary.files, "file"),
        count(summary.functions, "function"),
        summary.functions_run,
        summary.functions - summary.functions_run,
        count(summary.inline_run, "piece"),
    )
}

/// A line for each reason.
fn not_run(summary: &TwinTotals) -> Vec<String> {
    let line = |(reason, functions): (&Skip, &usize)| {
        let explanation = match reason {
            Skip::Arity => "take no argument or give no result",
            Skip::ParameterUse => "take more arguments, or other kinds, than are tried",
            Skip::NoWork => "only pass on, compare or combine values",
            Skip::SliceTooLarge => "need too much other code",
            Skip::TriageLimit => "run too long or take too much memory",
            other => other.explanation(),
        };
        format!("{functions} {explanation}")
    };
    summary.not_run.iter().map(line).collect()
}

pub fn html(Twins { groups, summary }: &Twins) -> Result<String> {
    let repos = groups.iter().flat_map(|group| &group.members).map(|twin| &*twin.place.repo);
    let folder = folder_above(repos.chain(summary.problems.iter().map(|problem| &*problem.repo)));
    let templates = page::templates()?;
    let (template, mut entries) = (templates.get_template("twin_group.html")?, String::new());
    let kind_of = |group: &TwinGroup| {
        let about_values = group.disagreements.iter().filter(|it| !it.is_about_nothing());
        let is_broken = about_values.flat_map(|it| &it.answers).any(|answer| answer.broken);
        match (is_broken, group.disagreements.is_empty()) {
            (true, _) => "bad",
            (_, false) => "warn",
            (_, true) => "good",
        }
    };
    for (index, group) in groups.iter().enumerate() {
        let places: Vec<String> = group.members.iter().map(|twin| twin.place.location(&folder)).collect();
        let wrappers_of = |twin: &Twin| -> Vec<String> {
            twin.wrappers.iter().map(|wrapper| format!("{} {}", wrapper.function, wrapper.location(&folder))).collect()
        };
        entries += &*template.render(context!(
            index,
            group => Serde(group),
            headline => headline(group),
            kind => kind_of(group),
            no_disagreement => NO_DISAGREEMENT,
            places => Serde(places),
            names => Serde(group.members.iter().map(name_of).collect::<Vec<_>>()),
            wrappers => Serde(group.members.iter().map(wrappers_of).collect::<Vec<_>>()),
        ))?;
    }
    let filters = [("bad", "Some break"), ("warn", "They differ"), ("good", "They agree")]
        .map(|(kind, label)| (kind, label, groups.iter().filter(|group| kind_of(group) == kind).count()));
    let problem = |problem: &Problem| (not_searched_place(problem, &folder), problem.reason.clone());
    let problems: Vec<(String, String)> = summary.problems.iter().map(problem).collect();
    Ok(templates.get_template("twins.html")?.render(context!(
        nonce => page::nonce(&[&entries, &format!("{problems:?}")]),
        entries => Value::from_safe_string(entries),
        shown => groups.len(),
        summary => Serde(summary),
        filters => Serde(filters.to_vec()),
        coverage => coverage(summary),
        not_run => Serde(not_run(summary)),
        problems => Serde(problems),
        no_group => NO_GROUP,
    ))?)
}
