//! Reviews a change: what its functions now do differently, the known bugs that it brings in, the copies of what it
//! fixes, and a model's findings. The change's code runs only in isolates.

mod behaviour;
mod bugs;
pub mod comment;
mod diff;
mod findings;
pub mod sides;

use std::sync::Arc;

use anyhow::Result;
use serde::{Deserialize, Serialize};

pub use bugs::BuggyCopy;
pub use findings::Remark;

use crate::audit::witnesses::Named;
use crate::config::{self, Globs};
use crate::discover::cache::Cache;
use crate::engine::Engine;
use crate::model::Client;
use crate::syntax::{Candidate, Project};
use behaviour::Changed;
use sides::Sides;

/// The `[review]` table of fixrelay.toml.
#[derive(Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
struct Settings {
    /// Paths that are not reviewed.
    ignore: Globs,
    /// The most findings that a model may add.
    findings: usize,
    /// How many characters of the change the model may be shown.
    budget: usize,
}

impl Default for Settings {
    fn default() -> Settings {
        Settings { ignore: Globs::default(), findings: 5, budget: 120_000 }
    }
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Review {
    /// The commit that was reviewed; `None` for a checkout as it is on disk.
    pub commit: Option<String>,
    pub files: usize,
    /// How many changed functions were run before and after.
    pub functions_run: usize,
    pub behaviour: Vec<Changed>,
    pub known_bugs: Vec<BuggyCopy>,
    pub twins: Vec<BuggyCopy>,
    /// The model that read the change, if one did.
    pub model: Option<String>,
    pub findings: Vec<Remark>,
    /// The changed code that could not be compared.
    pub not_run: Vec<Gap>,
    /// The files that were not read, or not by the model.
    pub not_read: Vec<Gap>,
    /// Why the model added nothing, though there is one.
    pub model_error: Option<String>,
}

/// A function, at the head of the change.
#[derive(Clone, PartialEq, Serialize)]
pub struct Place {
    pub file: String,
    pub line: u32,
    pub function: String,
}

/// Something that the review says nothing about, and why.
#[derive(Serialize)]
pub struct Gap {
    pub what: String,
    pub reason: String,
}

impl Place {
    fn of(candidate: &Candidate) -> Place {
        Place { file: candidate.module.path.clone(), line: candidate.position().line, function: candidate.name() }
    }
}

impl Gap {
    fn new(what: impl Into<String>, reason: impl Into<String>) -> Gap {
        Gap { what: what.into(), reason: reason.into() }
    }

    fn at(function: &Candidate, reason: impl Into<String>) -> Gap {
        let Place { file, line, function } = Place::of(function);
        Gap::new(format!("{file}:{line} {function}"), reason)
    }
}

pub struct Reviewer<'a> {
    pub engine: &'a Engine,
    pub model: Option<&'a Client>,
    pub cache: Option<Arc<Cache>>,
    /// The known bugs.
    pub witnesses: &'a [Named],
}

impl Reviewer<'_> {
    pub fn review(&self, sides: &Sides) -> Result<Review> {
        let settings: Settings = config::table(&sides.rules()?, "review")?;
        let mut diff = diff::between(sides)?;
        diff.files.retain(|file| !settings.ignore.matches(file.path.as_ref()));
        let mut review = Review { commit: sides.head.clone(), files: diff.files.len(), ..Review::default() };
        let edited = sides.edited_submodules()?.into_iter().filter(|path| !settings.ignore.matches(path.as_ref()));
        review
            .not_read
            .extend(edited.map(|path| Gap::new(path, "commit the edits in this submodule to have them read")));
        if diff.files.is_empty() {
            return Ok(review);
        }
        // The model reads while the functions run.
        let opinion = std::thread::scope(|scope| {
            let asking = self.model.map(|model| scope.spawn(|| findings::ask(model, sides, &diff, &settings)));
            self.run_functions(sides, &settings.ignore, &mut review)?;
            asking.map(|asking| asking.join().expect("asking does not panic")).transpose()
        })?;
        review.not_read.extend(diff::unreadable(sides, &diff)?);
        if let Some(opinion) = opinion {
            review.model = self.model.filter(|_| opinion.has_read).map(|model| model.model().to_owned());
            (review.findings, review.model_error) = (opinion.findings, opinion.error);
            review.not_read.extend(opinion.not_read);
        }
        Ok(review)
    }

    fn run_functions(&self, sides: &Sides, ignored: &Globs, review: &mut Review) -> Result<()> {
        let is_reviewed = |file: &str| !ignored.matches(file.as_ref());
        let (before, after) = (Project::new(sides.before()?), Project::new(sides.after()?));
        behaviour::compare(self.engine, [&before, &after], &is_reviewed, review)?;
        (review.known_bugs, review.twins) = bugs::find(self, before, after, &review.behaviour)?;
        review.known_bugs.retain(|copy| is_reviewed(&copy.place.file));
        review.twins.retain(|copy| is_reviewed(&copy.place.file));
        Ok(())
    }
}
