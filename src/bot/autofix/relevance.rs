//! Ranks a project's files for an issue: by its words in their paths and text, and in their functions' names.

use std::collections::BTreeSet;

use anyhow::Result;
use rayon::prelude::*;
use regex::{RegexSet, RegexSetBuilder};

use super::Task;
use super::library::Library;
use crate::syntax::{Module, is_generated_path, is_source_path};

const MOST_TERMS: usize = 200;
/// How many of the best files are parsed for their functions.
const MOST_PARSED: usize = 100;
/// What a term counts for in a function's name, and in a path, against once in the text.
const IN_NAME: f64 = 6.0;
const IN_PATH: f64 = 3.0;

/// What a word counts for in the issue's title, against one in its body.
const IN_TITLE: f64 = 2.0;
/// A file whose path the issue quotes comes before all others.
const QUOTED_PATH: f64 = 1000.0;
/// A generated file repeats the words of its sources, and is not the one to edit.
const GENERATED_DIVISOR: f64 = 10.0;
/// From about this many bytes, a file holds the issue's words by chance, and they count for less.
const LONG_FILE: f64 = 20_000.0;
/// The lines shown before the best one.
const LINES_BEFORE: usize = 30;

pub struct Lead<'a> {
    pub path: &'a str,
    /// Where to start reading a long file.
    pub line: usize,
    score: f64,
}

struct IssueWords {
    words: Vec<String>,
    patterns: RegexSet,
    /// A rarer term says more.
    weights: Vec<f64>,
}

/// The files that share words with the issue, best first.
pub fn rank<'a>(library: &'a Library, task: &Task) -> Result<Vec<Lead<'a>>> {
    let issue = format!("{}\n{}", task.title, task.body);
    let words = words_of(&issue);
    let patterns = RegexSetBuilder::new(words.iter().map(|word| regex::escape(word))).case_insensitive(true).build()?;
    let hits: Vec<(&String, &String, Vec<usize>)> = library
        .files
        .par_iter()
        .map(|(path, text)| (path, text, patterns.matches(text).into_iter().collect()))
        .collect();
    let mut files_with = vec![0.0; words.len()];
    hits.iter().flat_map(|(.., found)| found).for_each(|&term| files_with[term] += 1.0);
    let title = task.title.to_lowercase();
    let weight = |(word, files): (&String, f64)| {
        (1.0 + hits.len() as f64 / (1.0 + files)).ln().powi(2) * if title.contains(word) { IN_TITLE } else { 1.0 }
    };
    let terms = IssueWords { weights: words.iter().zip(files_with).map(weight).collect(), words, patterns };

    let lead = |(path, text, found): &(&'a String, &'a String, Vec<usize>)| {
        let in_text =
            found.iter().map(|&term| terms.weights[term]).sum::<f64>() / (1.0 + text.len() as f64 / LONG_FILE).sqrt();
        let is_named = issue.contains(path.as_str());
        let score = in_text + IN_PATH * terms.score(path) + if is_named { QUOTED_PATH } else { 0.0 };
        Lead { path, line: 1, score: if is_generated_path(path) { score / GENERATED_DIVISOR } else { score } }
    };
    let mut leads: Vec<Lead> = hits.iter().map(lead).filter(|lead| lead.score > 0.0).collect();
    leads.sort_by(|a, b| b.score.total_cmp(&a.score));
    leads.par_iter_mut().take(MOST_PARSED).for_each(|lead| terms.aim(lead, &library.files[lead.path]));
    leads.sort_by(|a, b| b.score.total_cmp(&a.score));
    Ok(leads)
}

/// The distinct words of three letters or more, without their plural or tense, so that they match more.
fn words_of(issue: &str) -> Vec<String> {
    let mut seen = BTreeSet::new();
    let words = issue.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| (3..60).contains(&word.len()));
    words.map(stem).filter(|word| seen.insert(word.clone())).take(MOST_TERMS).collect()
}

fn stem(word: &str) -> String {
    let word = word.to_lowercase();
    let stems = ["ing", "ed", "es", "s"].iter().filter_map(|ending| word.strip_suffix(ending));
    stems.into_iter().find(|stem| stem.len() >= 4).unwrap_or(&word).to_owned()
}

impl IssueWords {
    fn score(&self, text: &str) -> f64 {
        self.patterns.matches(text).iter().map(|term| self.weights[term]).sum()
    }

    /// Points a lead at the function that the issue names, else at its most telling line.
    fn aim(&self, lead: &mut Lead, text: &str) {
        let line = match self.best_function(lead.path, text) {
            Some((score, offset)) => {
                lead.score += IN_NAME * score;
                text[..offset].lines().count()
            }
            None => {
                let scores = text.lines().map(|line| self.score(line)).enumerate();
                scores.min_by(|a, b| b.1.total_cmp(&a.1)).map_or(0, |(index, _)| index)
            }
        };
        lead.line = line.saturating_sub(LINES_BEFORE).max(1);
    }

    fn best_function(&self, path: &str, text: &str) -> Option<(f64, usize)> {
        let module = is_source_path(path).then(|| Module::parse(path, text.into()).ok())??;
        let scored = module.functions().filter_map(|target| {
            let name = stem(&module.name(&target));
            let term = self.words.iter().position(|word| *word == name)?;
            Some((self.weights[term], module.range(&target).start as usize))
        });
        scored.filter(|_| !module.is_generated()).min_by(|a, b| b.0.total_cmp(&a.0))
    }
}
