//! Which of a tree's files are searched.

use std::collections::BTreeSet;

use anyhow::Result;
use ignore::gitignore::{Gitignore, GitignoreBuilder};

use crate::error::advise;
use crate::paths::is_shipped;
use crate::repo::SourceFile;
use crate::syntax::{LARGEST_WRITTEN_FILE, is_generated_path};

/// Patterns are written as in `.gitignore`. With no includes, every file is included.
#[derive(Clone, Default)]
pub struct Filter {
    patterns: [Vec<String>; 2],
    /// If single files were named, no others are searched.
    files: Option<BTreeSet<String>>,
    include: Option<Gitignore>,
    exclude: Option<Gitignore>,
    /// If set, tests, scripts and generated files are passed over, except these.
    helpers: Option<BTreeSet<String>>,
}

impl Filter {
    pub fn new(include: Vec<String>, exclude: Vec<String>) -> Result<Filter> {
        Ok(Filter {
            include: matcher(&include)?,
            exclude: matcher(&exclude)?,
            patterns: [include, exclude],
            ..Filter::default()
        })
    }

    pub(super) fn no_files() -> Filter {
        Filter { files: Some(BTreeSet::new()), ..Filter::default() }
    }

    /// Lets in one more file, or with `None` all.
    pub(super) fn widen_to(&mut self, file: Option<String>) {
        match (&mut self.files, file) {
            (Some(files), Some(file)) => _ = files.insert(file),
            _ => self.files = None,
        }
    }

    pub(super) fn files(&self) -> Option<&BTreeSet<String>> {
        self.files.as_ref()
    }

    pub(super) fn keep_to_own_code(&mut self) {
        self.helpers = Some(BTreeSet::new());
    }

    /// Lets in a file that would be passed over.
    pub(super) fn add_helper(&mut self, path: String) {
        self.helpers.get_or_insert_default().insert(path);
    }

    /// Whether only the project's own code is searched, and the file's path or size shows that it is other code.
    pub(super) fn passes_over(&self, SourceFile { path, size, .. }: &SourceFile) -> bool {
        self.helpers.as_ref().is_some_and(|helpers| !helpers.contains(path))
            && (!is_shipped(path) || is_generated_path(path) || *size > LARGEST_WRITTEN_FILE)
    }

    /// For the key of a cached result.
    pub(super) fn identity(&self) -> impl serde::Serialize {
        (&self.patterns, &self.files, &self.helpers)
    }

    pub fn admits(&self, file: &str) -> bool {
        let is_included = |include: &Gitignore| include.matched_path_or_any_parents(file, false).is_ignore();
        self.include.as_ref().is_none_or(is_included) && !self.excludes(file)
    }

    pub(super) fn excludes(&self, path: &str) -> bool {
        self.files.as_ref().is_some_and(|files| !files.contains(path))
            || self.exclude.as_ref().is_some_and(|exclude| exclude.matched_path_or_any_parents(path, false).is_ignore())
    }
}

fn matcher(patterns: &[String]) -> Result<Option<Gitignore>> {
    let invalid =
        |error: ignore::Error| advise(error.to_string(), "write patterns as in .gitignore, such as src/**/*.ts");
    let mut builder = GitignoreBuilder::new(".");
    builder.allow_unclosed_class(false);
    for pattern in patterns {
        // In .gitignore `./src` matches nothing, and an include that matches nothing hides findings.
        let anchored = if pattern.starts_with("./") { &pattern[1..] } else { pattern };
        builder.add_line(None, anchored).map_err(invalid)?;
    }
    (!patterns.is_empty()).then(|| builder.build().map_err(invalid)).transpose()
}
