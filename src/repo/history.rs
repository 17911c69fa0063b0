//! Goes through many commits at a small cost for each. Nothing is fetched, and no process is started for a commit.

use std::collections::BTreeMap;

use anyhow::{Context, Result};

use super::repository::{FOLDER, LINK, SUBMODULE};
use super::{ObjectId, Repository};

/// Where a history starts.
pub enum Since {
    /// In seconds from 1970.
    Time(u64),
    /// After this commit.
    Commit(String),
}

pub struct LoggedCommit {
    pub id: String,
    /// None for the first commit, nor for the oldest of a shallow clone.
    pub parents: Vec<String>,
    /// The day of the commit, as YYYY-MM-DD.
    pub date: String,
    pub subject: String,
    pub message: String,
}

pub struct ChangedFile {
    pub path: String,
    /// Its content before and after, where it exists.
    pub blobs: [Option<ObjectId>; 2],
}

pub enum Changes {
    /// Sorted by path. A renamed file is there under each of its names.
    Files(Vec<ChangedFile>),
    TooMany,
}

impl Repository {
    /// The commits that lead to `tip`, the newest first.
    pub fn log(&self, tip: &str, since: Option<&Since>) -> Result<Vec<LoggedCommit>> {
        let start = since.map(|since| match since {
            Since::Time(seconds) => format!("--max-age={seconds}"),
            Since::Commit(id) => format!("^{id}"),
        });
        let format = "--format=%x00%H%x00%P%x00%cd%x00%s%x00%B%x00";
        let mut arguments = vec!["rev-list", "--date-order", "--date=short", "--encoding=UTF-8", format, tip];
        arguments.extend(start.as_deref().into_iter().chain(["--"]));
        let listed = self.git(&arguments).output()?;
        let fields: Vec<&str> = listed.split('\0').collect();
        // The first field of each is the heading that git always prints.
        let commits = fields.as_chunks().0.iter().map(|&[_, id, parents, date, subject, message]| LoggedCommit {
            id: id.into(),
            parents: parents.split_whitespace().map(String::from).collect(),
            date: date.into(),
            subject: subject.into(),
            message: message.into(),
        });
        Ok(commits.collect())
    }

    /// The regular files that differ between two commits. It reads only the folders that differ, and gives up once
    /// there are more than `most` files.
    pub fn changed_files(&self, commits: [&str; 2], most: usize) -> Result<Changes> {
        let library = self.library();
        let [earlier, later] = commits.map(|id| super::commit(&library, id).map(|commit| commit.tree_id()));
        let (mut files, mut folders) = (Vec::new(), vec![(String::new(), [Some(earlier?), Some(later?)])]);
        while let Some((folder, sides)) = folders.pop() {
            let read = |side: Option<ObjectId>| side.map(|id| library.find_tree(id)).transpose();
            let [earlier, later] = sides.map(read);
            let missing = || format!("the folder /{folder} is missing from the object database");
            let trees = [earlier.with_context(missing)?, later.with_context(missing)?];
            for ((name, is_folder), blobs) in differing_entries(&trees) {
                match is_folder {
                    true => folders.push((format!("{folder}{name}/"), blobs)),
                    false => files.push(ChangedFile { path: format!("{folder}{name}"), blobs }),
                }
            }
            if files.len() > most {
                return Ok(Changes::TooMany);
            }
        }
        files.sort_by(|a, b| a.path.cmp(&b.path));
        Ok(Changes::Files(files))
    }

    /// `None` if it has more bytes than `limit`.
    pub fn blob(&self, id: ObjectId, limit: u64) -> Result<Option<Vec<u8>>> {
        let library = self.library();
        if library.odb()?.read_header(id)?.0 as u64 > limit {
            return Ok(None);
        }
        Ok(Some(library.find_blob(id)?.content().to_vec()))
    }
}

/// By name and by whether it is a folder, since a file may give way to a folder of its name.
fn differing_entries(trees: &[Option<git2::Tree>; 2]) -> BTreeMap<(String, bool), [Option<ObjectId>; 2]> {
    let mut entries: BTreeMap<_, [Option<ObjectId>; 2]> = BTreeMap::new();
    for (side, tree) in trees.iter().enumerate() {
        for entry in tree.iter().flat_map(git2::Tree::iter) {
            let other = trees[1 - side].as_ref().and_then(|other| other.get_name_bytes(entry.name_bytes()));
            let mode = entry.filemode() as u32;
            if other.is_none_or(|other| other.id() != entry.id()) && ![LINK, SUBMODULE].contains(&mode) {
                let name = String::from_utf8_lossy(entry.name_bytes()).into_owned();
                entries.entry((name, mode == FOLDER)).or_default()[side] = Some(entry.id());
            }
        }
    }
    entries
}
