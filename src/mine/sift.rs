//! Decides whether a commit is worth running, from its paths, then its hunks, then the outlines of its changed files.

use std::path::Path;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::hunks::{self, Hunk};
use super::message::Claim;
use super::suspects::{self, Suspect};
use super::{Kept, Reason};
use crate::files;
use crate::lineage::pair_off;
use crate::paths::is_test_path;
use crate::repo::{ChangedFile, Changes, LoggedCommit, ObjectId, Repository};
use crate::syntax::{Project, is_generated_path, is_source_path};

/// A commit with more files of any kind, files of code, or lines of code than this is a release or a rewrite.
const MOST_FILES: usize = 500;
const MOST_SOURCES: usize = 20;
const MOST_LINES: usize = 600;

/// A larger file is taken for build output, as it is in a search.
const LARGEST_FILE: u64 = 512 << 10;

/// A commit whose functions are to be run.
#[derive(Serialize, Deserialize)]
pub struct Lead {
    pub claim: Claim,
    /// The files of code that it changes, with its tests, sorted.
    pub paths: Vec<String>,
    pub suspects: Vec<Suspect>,
    /// It changes what an older test expects, so the old results were once meant.
    pub rewrites_tests: bool,
}

/// A file of code before and after, under its later name. A side on which it does not exist is empty.
struct Versions<'a> {
    path: &'a str,
    texts: [String; 2],
}

/// A file in which code changed.
pub struct Edit<'a> {
    pub path: &'a str,
    pub earlier: &'a str,
    pub later: &'a str,
    pub hunks: Vec<Hunk<'a>>,
}

/// An error says that a file or a folder could not be read.
pub fn sift(repository: &Repository, commit: &LoggedCommit, claim: Claim, file_limit: u64) -> Result<Kept<Lead>> {
    let Changes::Files(mut files) = repository.changed_files([&commit.parents[0], &commit.id], MOST_FILES)? else {
        return Ok(Err(Reason::TooLarge));
    };
    files.retain(|file| is_source_path(&file.path) && !is_generated_path(&file.path));
    let (tests, sources): (Vec<_>, Vec<_>) = files.iter().partition(|file| is_test_path(&file.path));
    if sources.len().max(tests.len()) > MOST_SOURCES {
        return Ok(Err(Reason::TooLarge));
    }
    let limit = LARGEST_FILE.min(file_limit);
    let sources = read(repository, &sources, limit)?;
    let helpers = match edits_of(&sources).and_then(|edits| suspects::helpers_in(commit, &edits)) {
        Ok(helpers) => helpers,
        Err(reason) => return Ok(Err(reason)),
    };

    let tests = read(repository, &tests, limit)?;
    let rewrites_tests = tests.iter().any(drops_an_assertion);
    let is_in_tests = |name: &str| {
        let mentions = |text: &String| text.matches(name).count();
        !rewrites_tests && tests.iter().any(|test| mentions(&test.texts[1]) > mentions(&test.texts[0]))
    };
    let tied = match suspects::tied_to_the_fix(helpers, is_in_tests) {
        Ok(tied) => tied,
        Err(reason) => return Ok(Err(reason)),
    };
    let paths: Vec<String> = files.iter().map(|file| file.path.clone()).collect();
    let suspects = suspects::runnable(tied, &project_at(repository, &commit.id, &paths, file_limit)?);
    if suspects.is_empty() {
        return Ok(Err(Reason::CannotRun));
    }
    Ok(Ok(Lead { claim, paths, suspects, rewrites_tests }))
}

/// Whatever looks through a project's files sees only `paths`.
pub fn project_at(repository: &Repository, commit: &str, paths: &[String], file_limit: u64) -> Result<Project> {
    let mut tree = repository.tree_listing_only(commit, paths)?;
    tree.file_limit = file_limit;
    Ok(Project::new(tree))
}

fn read<'a>(repository: &Repository, files: &[&'a ChangedFile], limit: u64) -> Result<Vec<Versions<'a>>> {
    let text = |blob: Option<ObjectId>| -> Result<Option<String>> {
        let Some(id) = blob else { return Ok(Some(String::new())) };
        Ok(repository.blob(id, limit)?.map(|bytes| files::decode(&bytes).0.into_owned()))
    };
    let mut all = Vec::new();
    for (path, [earlier, later]) in with_renames(files) {
        if earlier != later
            && let Some(later) = text(later)?
            && let Some(earlier) = text(earlier)?
        {
            all.push(Versions { path, texts: [earlier, later] });
        }
    }
    Ok(all)
}

/// A new file takes the place of a removed one with its content or its name, or of the only one.
fn with_renames<'a>(files: &[&'a ChangedFile]) -> Vec<(&'a str, [Option<ObjectId>; 2])> {
    let missing_on = |side: usize| files.iter().copied().filter(move |file| file.blobs[side].is_none());
    let (mut removed, mut added): (Vec<_>, Vec<_>) = (missing_on(1).collect(), missing_on(0).collect());
    let stem = |file: &&'a ChangedFile| Path::new(&file.path).file_stem();
    let mut renamed = pair_off(&mut removed, &mut added, |file| file.blobs[0], |file| file.blobs[1]);
    renamed.extend(pair_off(&mut removed, &mut added, stem, stem));
    if removed.len() == 1 && added.len() == 1 {
        renamed.extend(removed.pop().zip(added.pop()));
    }
    let kept = files.iter().copied().filter(|file| file.blobs.iter().all(Option::is_some));
    let others = kept.chain(removed).chain(added).map(|file| (&*file.path, file.blobs));
    renamed.into_iter().map(|(old, new)| (&*new.path, [old.blobs[0], new.blobs[1]])).chain(others).collect()
}

fn edits_of<'a>(sources: &'a [Versions]) -> Kept<Vec<Edit<'a>>> {
    let (mut edits, mut room) = (Vec::new(), MOST_LINES);
    for Versions { path, texts: [earlier, later] } in sources {
        let hunks = hunks::between(earlier, later, room).ok_or(Reason::TooLarge)?;
        room = room.checked_sub(hunks.iter().map(Hunk::size).sum()).ok_or(Reason::TooLarge)?;
        if !hunks.is_empty() {
            edits.push(Edit { path, earlier, later, hunks });
        }
    }
    if edits.is_empty() { Err(Reason::NoCode) } else { Ok(edits) }
}

fn drops_an_assertion(Versions { texts: [earlier, later], .. }: &Versions) -> bool {
    // Any removed line may be one, since a table of expected values has no word to know it by.
    let has_a_value = |line: &&str| line.contains(|letter: char| letter.is_ascii_digit() || "\"'`".contains(letter));
    let is_assertion = |line: &&str| has_a_value(line) && !line.contains("require(") || line.contains("expect");
    let drops_one = |hunks: Vec<Hunk>| hunks.iter().flat_map(|hunk| &hunk.removed).any(is_assertion);
    hunks::between(earlier, later, MOST_LINES).is_none_or(drops_one)
}
