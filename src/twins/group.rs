//! One group as it is reported: its name, its members, and the inputs on which they disagree.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;
use rustc_hash::FxHashMap;
use serde::Serialize;

use super::batteries::BATTERIES;
use super::edges::EdgeResult;
use super::folding::Placed;
use super::substance::Substance;
use crate::engine::value;
use crate::syntax::{Position, is_generated_path};
use crate::text::shorten;

/// Of an example's input.
const LONGEST_INPUT: usize = 48;

/// A shorter name is a minifier's.
const SHORTEST_NAME: usize = 3;

/// Besides a group's own.
const MOST_OTHER_NAMES: usize = 3;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct TwinGroup {
    /// The commonest name of its members.
    pub name: String,
    pub other_names: Vec<String>,
    /// What they do, to follow "functions that".
    pub job: String,
    pub members: Vec<Twin>,
    /// The most telling first.
    pub disagreements: Vec<Disagreement>,
}

#[derive(Serialize)]
pub struct Twin {
    #[serde(flatten)]
    pub place: TwinPlace,
    pub inline: bool,
    pub generated: bool,
    pub example: TwinExample,
    /// The functions that do the job by calling this one, or the helper that does its work.
    pub wrappers: Vec<TwinPlace>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct TwinPlace {
    pub repo: PathBuf,
    pub file: String,
    #[serde(flatten)]
    pub position: Position,
    pub end_line: u32,
    pub function: String,
}

#[derive(Serialize)]
pub struct TwinExample {
    pub input: String,
    pub result: String,
}

#[derive(Serialize)]
pub struct Disagreement {
    pub input: String,
    /// The commonest first.
    pub answers: Vec<TwinAnswer>,
}

/// Results that differ in dialect at most.
#[derive(Serialize)]
pub struct TwinAnswer {
    /// The shortest of them, which has the least text around it.
    pub result: String,
    /// What they have in common, unless the result shows it.
    pub meaning: Option<&'static str>,
    /// It throws, does not end, or has half a character or a word such as "NaN".
    pub broken: bool,
    pub count: usize,
    /// Those with that result first.
    pub members: Vec<MemberResult>,
    #[serde(skip)]
    only_throws: bool,
}

#[derive(Serialize)]
pub struct MemberResult {
    /// An index into the group's members.
    pub member: usize,
    pub result: String,
}

impl TwinPlace {
    fn of(Placed { file, worker }: &Placed) -> TwinPlace {
        TwinPlace {
            repo: file.repo.into(),
            file: file.path.into(),
            position: worker.position,
            end_line: worker.end_line,
            function: worker.name.clone(),
        }
    }

    /// With its path from `folder`, if it is below that.
    pub fn location(&self, folder: &Path) -> String {
        let path = self.repo.join(&self.file);
        format!("{}:{}", path.strip_prefix(folder).unwrap_or(&path).display(), self.position)
    }
}

impl Disagreement {
    /// Types keep most callers from passing nothing, so what comes of that is the least news.
    pub fn is_about_nothing(&self) -> bool {
        ["null", "undefined"].iter().any(|word| self.input.contains(word))
    }
}

impl TwinGroup {
    /// Each member comes with its wrappers.
    pub fn of(mut members: Vec<(Placed, Vec<Placed>)>) -> TwinGroup {
        let is_generated = |Placed { file, .. }: &Placed| file.result.is_generated || is_generated_path(file.path);
        members.sort_by_key(|(member, _)| (is_generated(member), !member.worker.is_named_function()));
        let twin = |(member, wrappers): &(Placed, Vec<Placed>)| {
            let behaviour = &member.worker.behaviour;
            let battery = &BATTERIES[behaviour.battery];
            let arguments = battery.ordinary[behaviour.example_input].input.args.iter().map(value::show);
            let arguments: Vec<String> = arguments.map(|shown| shorten(&shown, LONGEST_INPUT).into()).collect();
            Twin {
                place: TwinPlace::of(member),
                inline: member.worker.is_inline,
                generated: is_generated(member),
                example: TwinExample { input: arguments.join(", "), result: behaviour.example.clone() },
                wrappers: wrappers.iter().map(TwinPlace::of).collect(),
            }
        };
        let placed: Vec<Placed> = members.iter().map(|(member, _)| *member).collect();
        let mut names = names_of(&placed).into_iter();
        let example = &placed[0].worker.behaviour.example;
        TwinGroup {
            name: names.next().unwrap_or_else(|| "(unnamed)".into()),
            other_names: names.take(MOST_OTHER_NAMES).collect(),
            job: placed[0].purpose().description(placed.iter().all(|it| it.worker.behaviour.example == *example)),
            members: members.iter().map(twin).collect(),
            disagreements: disagreements(&placed),
        }
    }
}

/// The commonest first, and of equals the one whose words the others use most. A variable's name says less than a function's.
fn names_of(members: &[Placed]) -> Vec<String> {
    static WORD: LazyLock<Regex> = LazyLock::new(|| Regex::new("[A-Z]?[a-z]+").expect("a valid pattern"));
    let words_of =
        |name: &str| -> Vec<String> { WORD.find_iter(name).map(|word| word.as_str().to_lowercase()).collect() };
    let is_telling = |name: &str| name.len() >= SHORTEST_NAME && !name.starts_with('(') && name != "default";
    let (mut names, mut uses, mut uses_of_words) = (Vec::new(), FxHashMap::default(), FxHashMap::default());
    for Placed { worker, .. } in members.iter().filter(|member| is_telling(&member.worker.name)) {
        let (as_function, in_all) = uses.entry(&worker.name).or_insert_with(|| {
            names.push(worker.name.clone());
            (0_usize, 0_usize)
        });
        *as_function += usize::from(!worker.is_inline);
        *in_all += 1;
        words_of(&worker.name).into_iter().for_each(|word| *uses_of_words.entry(word).or_insert(0_usize) += 1);
    }
    names.sort_by_cached_key(|name| Reverse((uses[name], words_of(name).iter().map(|word| uses_of_words[word]).min())));
    names
}

fn disagreements(members: &[Placed]) -> Vec<Disagreement> {
    let mut edges: Vec<(&str, Vec<(usize, &EdgeResult)>)> = Vec::new();
    for (member, Placed { worker, .. }) in members.iter().enumerate() {
        let behaviour = &worker.behaviour;
        for (edge, result) in BATTERIES[behaviour.battery].edges.iter().zip(&behaviour.on_edges) {
            let Some(result) = result else { continue };
            let at = edges.iter().position(|(label, _)| *label == edge.label).unwrap_or_else(|| {
                edges.push((&edge.label, Vec::new()));
                edges.len() - 1
            });
            edges[at].1.push((member, result));
        }
    }
    let on_edges =
        edges.iter().map(|(label, results)| Disagreement { input: label.to_string(), answers: answers(results) });
    let mut all: Vec<Disagreement> = on_edges.filter(|it| it.answers.len() > 1).collect();
    all.sort_by_key(|it| {
        let is_silently_broken = it.answers.iter().any(|answer| answer.broken && !answer.only_throws);
        let is_broken = it.answers.iter().any(|answer| answer.broken);
        (it.is_about_nothing(), Reverse((is_silently_broken, is_broken)))
    });
    all
}

/// The commonest first. Each result comes with the index of its member.
fn answers(results: &[(usize, &EdgeResult)]) -> Vec<TwinAnswer> {
    // Each member is read in its own terms, but equal results are no disagreement. They get their commonest reading.
    let mut readings: FxHashMap<u64, BTreeMap<&Substance, usize>> = FxHashMap::default();
    for (_, result) in results {
        *readings.entry(result.hash).or_default().entry(&result.substance).or_default() += 1;
    }
    let mut by_substance: BTreeMap<&Substance, Vec<MemberResult>> = BTreeMap::new();
    for &(member, result) in results {
        let commonest = readings[&result.hash].iter().max_by_key(|(_, count)| **count);
        let substance = commonest.map_or(&result.substance, |(substance, _)| *substance);
        by_substance.entry(substance).or_default().push(MemberResult { member, result: result.shown.clone() });
    }
    let mut answers: Vec<TwinAnswer> =
        by_substance.into_iter().map(|(substance, all)| answer(substance, all)).collect();
    answers.sort_by_key(|answer| Reverse(answer.count));
    answers
}

fn answer(substance: &Substance, mut members: Vec<MemberResult>) -> TwinAnswer {
    members.sort_by(|a, b| (a.result.len(), &a.result).cmp(&(b.result.len(), &b.result)));
    TwinAnswer {
        result: members[0].result.clone(),
        meaning: substance.meaning(),
        broken: substance.is_broken(),
        count: members.len(),
        members,
        only_throws: *substance == Substance::Throws,
    }
}
