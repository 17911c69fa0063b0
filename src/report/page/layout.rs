//! Lays out a page, and keeps it small however much was found. It says what it leaves out.

use std::collections::BTreeMap;

use anyhow::Result;
use minijinja::value::{Serde, Value};
use minijinja::{Template, context};
use serde::Serialize;

use super::entry::{Bug, Entry};
use super::{nonce, templates};
use crate::report::NOTICE;
use crate::report::view::{Badge, Coverage, Overview, RepoCoverage, Tone, WitnessView};

/// The most rows of a section, and the bytes after which its rows have no evidence.
const ROOM_FOR_BUGS: (usize, usize) = (1000, 1 << 20);
const ROOM_FOR_THE_REST: (usize, usize) = (200, 150 << 10);

/// The most files that were not searched, and functions that were not run, that one repository's row names.
const MOST_NAMED: usize = 25;

/// A longer diff of the original fix is shown once, and not beside each copy's.
const LONGEST_REPEATED_DIFF: usize = 30;

#[derive(Default)]
pub struct Page<'a> {
    pub title: String,
    pub overview: Overview,
    /// The page's one witness, or else each of its witnesses with the number of functions that have its bug.
    pub origin: Option<WitnessView<'a>>,
    pub bugs: Vec<(Bug<'a>, usize)>,
    pub sections: Vec<Section<'a>>,
    /// `None` on the page of one plan.
    pub coverage: Option<Coverage>,
    /// What a repository's row says if it was searched and is in no section.
    pub no_finding: &'static str,
    /// What the page leaves out, besides long lists.
    pub omissions: Vec<String>,
    pub is_audit: bool,
    /// When the run began.
    pub created: Option<&'a str>,
}

pub struct Section<'a> {
    heading: &'static str,
    /// Sections of one kind share a filter.
    kind: Badge,
    /// Follows a subject, such as "This function".
    meaning: &'static str,
    /// Of all its functions, whether or not there is room for them.
    by_repo: BTreeMap<String, usize>,
    /// Each with the name of its repository.
    entries: Vec<(String, Entry<'a>)>,
}

#[derive(Serialize)]
struct ShownSection {
    heading: &'static str,
    kind: Badge,
    meaning: &'static str,
    total: usize,
    rows: usize,
    with_evidence: usize,
}

#[derive(Serialize)]
struct RepoRow {
    name: String,
    gist: String,
    /// How many of its functions are of each kind.
    results: Vec<(Badge, usize)>,
    was_searched: bool,
    failure: Option<String>,
    reasons: Vec<String>,
    not_searched: NamedList,
    not_run: NamedList,
}

#[derive(Serialize)]
struct NamedList {
    total: usize,
    first: Vec<(String, String)>,
}

impl<'a> Section<'a> {
    /// `items` have the name of their repository. `entry` is called only for those that there is room for.
    pub fn new<T>(
        (heading, kind, meaning): (&'static str, Badge, &'static str),
        items: impl IntoIterator<Item = (String, T)>,
        mut entry: impl FnMut(T) -> Entry<'a>,
    ) -> Section<'a> {
        let mut section = Section { heading, kind, meaning, by_repo: BTreeMap::new(), entries: Vec::new() };
        for (repo, item) in items {
            if section.entries.len() < section.room().0 {
                section.entries.push((repo.clone(), entry(item)));
            }
            *section.by_repo.entry(repo).or_default() += 1;
        }
        section
    }

    fn room(&self) -> (usize, usize) {
        if self.kind.tone == Tone::Bad { ROOM_FOR_BUGS } else { ROOM_FOR_THE_REST }
    }

    fn render(&self, template: &Template, original: &Value, opens_first: bool) -> Result<(ShownSection, String)> {
        let (mut html, mut with_evidence) = (String::new(), 0);
        for (repo, entry) in &self.entries {
            let has_room = html.len() < self.room().1;
            html += &*template.render(context!(
                entry => Serde(entry),
                repo => repo.as_str(),
                kind => Serde(self.kind),
                meaning => self.meaning,
                original => original.clone(),
                has_room,
                is_open => opens_first && html.is_empty(),
            ))?;
            with_evidence += usize::from(has_room);
        }
        let (total, rows) = (self.by_repo.values().sum(), self.entries.len());
        let (heading, kind, meaning) = (self.heading, self.kind, self.meaning);
        Ok((ShownSection { heading, kind, meaning, total, rows, with_evidence }, html))
    }
}

impl Page<'_> {
    pub fn html(mut self) -> Result<String> {
        self.sections.retain(|section| !section.entries.is_empty());
        let templates = templates()?;
        let source = self.origin.as_ref().and_then(|origin| origin.source.as_ref());
        let original = source.map(|source| &source.diff).filter(|diff| diff.lines.len() <= LONGEST_REPEATED_DIFF);
        let (template, original) = (templates.get_template("entry.html")?, Value::from(Serde(original)));
        let (mut sections, mut lists) = (Vec::new(), Vec::new());
        for section in &self.sections {
            let opens_first = sections.is_empty() && (section.kind.tone == Tone::Bad || self.coverage.is_none());
            let (shown, list) = section.render(&template, &original, opens_first)?;
            sections.push(shown);
            lists.push(list);
        }
        let filters = add_up(sections.iter().map(|section| (section.kind, section.total)));
        let repos = self.coverage.take().map(|coverage| self.repo_rows(coverage));
        let facts = serde_json::to_string(&(&self.title, &self.overview, &self.origin, &self.bugs, &repos))?;
        let nonce = nonce(&[&facts, &lists.concat()]);
        let lists: Vec<Value> = lists.into_iter().map(Value::from_safe_string).collect();
        Ok(templates.get_template("page.html")?.render(context!(
            title => self.title.as_str(),
            overview => Serde(&self.overview),
            origin => Serde(&self.origin),
            bugs => Serde(&self.bugs),
            places => Serde(self.places_with_bugs()),
            filters => Serde(filters),
            sections => Serde(sections),
            lists => Value::from(lists),
            repos => Serde(repos),
            no_finding => self.no_finding,
            omissions => Serde(&self.omissions),
            is_audit => self.is_audit,
            created => self.created,
            notice => NOTICE,
            nonce,
        ))?)
    }

    /// Each repository that has a bug, with how many functions, the most first.
    fn places_with_bugs(&self) -> Vec<(&str, usize)> {
        let with_bugs = self.sections.iter().filter(|section| section.kind.tone == Tone::Bad);
        let mut places: Vec<(&str, usize)> =
            with_bugs.flat_map(|section| &section.by_repo).map(|(repo, number)| (repo.as_str(), *number)).collect();
        places.sort_by_key(|(_, number)| std::cmp::Reverse(*number));
        places
    }

    /// Those that need attention come first.
    fn repo_rows(&self, mut coverage: Coverage) -> Vec<RepoRow> {
        for name in self.sections.iter().flat_map(|section| section.by_repo.keys()) {
            coverage.repo(name.clone());
        }
        let has_one_witness = self.bugs.len() <= 1;
        let row = |(name, repo): (String, RepoCoverage)| {
            let own = self.sections.iter().filter_map(|section| Some((section.kind, *section.by_repo.get(&name)?)));
            let results = add_up(own);
            RepoRow {
                name,
                gist: repo.gist(has_one_witness),
                results,
                was_searched: repo.files.is_some_and(|files| files > 0),
                reasons: repo.reasons(has_one_witness),
                failure: repo.failure,
                not_searched: NamedList::of(repo.not_searched),
                not_run: NamedList::of(repo.not_run),
            }
        };
        let mut rows: Vec<RepoRow> = coverage.0.into_iter().map(row).collect();
        rows.sort_by_key(|row| {
            let has = |tone| row.results.iter().any(|(kind, _)| kind.tone == tone);
            let has_gaps = row.failure.is_some() || row.not_searched.total > 0 || has(Tone::Warn);
            (!has(Tone::Bad), !has_gaps)
        });
        rows
    }
}

impl NamedList {
    fn of(mut all: Vec<(String, String)>) -> NamedList {
        let total = all.len();
        all.truncate(MOST_NAMED);
        NamedList { total, first: all }
    }
}

/// The sum for each kind, in the order of the first.
fn add_up(numbers: impl Iterator<Item = (Badge, usize)>) -> Vec<(Badge, usize)> {
    let mut sums: Vec<(Badge, usize)> = Vec::new();
    for (kind, number) in numbers {
        match sums.iter_mut().find(|(known, _)| *known == kind) {
            Some((_, sum)) => *sum += number,
            None => sums.push((kind, number)),
        }
    }
    sums
}
