//! An open repository, and what can be asked of it without changing it.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard};

use anyhow::Result;

use super::git::Git;
use crate::error::Code;
use crate::process::TemporaryFolder;
use crate::process::secrets::is_secret_file;

// The modes of a tree's entries.
pub(super) const FOLDER: u32 = 0o040000;
pub(super) const PROGRAM: u32 = 0o100755;
pub(super) const LINK: u32 = 0o120000;
pub(super) const SUBMODULE: u32 = 0o160000;

pub struct Repository {
    library: Mutex<git2::Repository>,
    top: PathBuf,
    /// Added to git's environment.
    variables: Vec<(String, String)>,
    /// Where git writes new objects, if not in the repository.
    spare_objects: Option<Arc<TemporaryFolder>>,
}

pub struct CommitParts {
    pub tree: String,
    /// As recorded, even in a shallow clone that lacks them.
    pub parents: Vec<String>,
    pub subject: String,
    pub message: String,
}

/// A file that differs between two commits.
#[derive(PartialEq, Eq)]
pub struct FileDifference {
    pub path: String,
    /// Set for a renamed file.
    pub previous_path: Option<String>,
    /// Its mode and object before and after, with zeros where it does not exist.
    pub(super) sides: [(u32, String); 2],
}

/// An entry of the index.
pub struct Tracked {
    /// From the top.
    pub path: String,
    pub is_submodule: bool,
    /// A sparse checkout leaves it out.
    pub is_left_out: bool,
}

impl Repository {
    /// The repository that a path is or lies in; `None` for a plain folder.
    pub fn find(path: &Path) -> Result<Option<Repository>> {
        super::find(path)?.map(Repository::new).transpose()
    }

    pub fn open(path: &Path) -> Result<Repository> {
        let path = super::canonical(path)?;
        Repository::find(&path)?.ok_or_else(|| {
            Code::NotFound
                .advise(format!("{} is not in a git repository", path.display()), "run this in a checkout, or name one")
        })
    }

    fn new(library: git2::Repository) -> Result<Repository> {
        let top = super::canonical(library.workdir().unwrap_or(library.path()))?;
        Ok(Repository { library: Mutex::new(library), top, variables: Vec::new(), spare_objects: None })
    }

    /// Another handle with the same settings. One handle reads one object at a time.
    pub fn reopen(&self) -> Result<Repository> {
        Repository::open(&self.top)?.with_variables(self.variables.clone()).writing_to(self.spare_objects.clone())
    }

    /// Adds to git's environment, as to give it a token.
    pub fn with_variables(self, variables: Vec<(String, String)>) -> Repository {
        Repository { variables, ..self }
    }

    /// From now on git writes objects to a temporary folder, and the repository gains none.
    pub fn with_spare_objects(self) -> Result<Repository> {
        let spare = TemporaryFolder::new()?;
        std::fs::create_dir(spare.path().join("pack"))?;
        self.lend_objects(spare.path())?;
        self.writing_to(Some(Arc::new(spare)))
    }

    fn writing_to(self, spare_objects: Option<Arc<TemporaryFolder>>) -> Result<Repository> {
        if let Some(spare) = &spare_objects {
            self.read_objects_in(spare.path())?;
        }
        Ok(Repository { spare_objects, ..self })
    }

    /// Lets this handle read another folder of objects too. Nothing is written.
    pub(super) fn read_objects_in(&self, objects: &Path) -> Result<()> {
        Ok(self.library().odb()?.add_disk_alternate(&objects.to_string_lossy())?)
    }

    /// Lets the repository that has this folder of objects read ours.
    pub(super) fn lend_objects(&self, objects: &Path) -> Result<()> {
        let ours = self.common_folder().join("objects");
        crate::files::write_atomic(&objects.join("info/alternates"), ours.as_os_str().as_encoded_bytes())
    }

    pub(super) fn library(&self) -> MutexGuard<'_, git2::Repository> {
        self.library.lock().unwrap()
    }

    pub(super) fn git(&self, arguments: &[&str]) -> Git {
        let git = Git::new(&self.top, arguments).variables(&self.variables);
        match &self.spare_objects {
            Some(spare) => git.with(|job| job.env("GIT_OBJECT_DIRECTORY", spare.path())),
            None => git,
        }
    }

    /// The working folder, or the repository itself if it is bare.
    pub fn top(&self) -> &Path {
        &self.top
    }

    /// Git's own folder for this checkout.
    pub(super) fn git_folder(&self) -> PathBuf {
        self.library().path().to_owned()
    }

    /// Git's folder for what all the worktrees share.
    pub(super) fn common_folder(&self) -> PathBuf {
        self.library().commondir().to_owned()
    }

    pub fn is_bare(&self) -> bool {
        self.library().is_bare()
    }

    pub fn is_shallow(&self) -> bool {
        self.library().is_shallow()
    }

    /// `None` before the first commit.
    pub fn head(&self) -> Option<String> {
        self.library().refname_to_id("HEAD").ok().map(|id| id.to_string())
    }

    /// The id of the commit that a revision names.
    pub fn commit(&self, revision: &str) -> Result<String> {
        Ok(super::commit(&self.library(), revision)?.id().to_string())
    }

    pub fn parts_of(&self, revision: &str) -> Result<CommitParts> {
        let library = self.library();
        let commit = super::commit(&library, revision)?;
        let header = String::from_utf8_lossy(commit.raw_header_bytes());
        Ok(CommitParts {
            tree: commit.tree_id().to_string(),
            parents: header.lines().filter_map(|line| line.strip_prefix("parent ")).map(String::from).collect(),
            subject: String::from_utf8_lossy(commit.summary_bytes().unwrap_or_default()).into_owned(),
            message: String::from_utf8_lossy(commit.message_raw_bytes()).into_owned(),
        })
    }

    /// `None` if the commits share no history that this clone has.
    pub fn merge_base(&self, one: &str, other: &str) -> Option<String> {
        self.git(&["merge-base", one, other]).line().ok()
    }

    /// Whether an ignore rule matches a path from the top, even if the file is tracked.
    pub fn ignores(&self, path: &Path) -> bool {
        self.library().is_path_ignored(path).unwrap_or(true)
    }

    /// Whether a file is kept from models.
    pub fn hides(&self, path: &Path) -> bool {
        is_secret_file(path) || self.ignores(path)
    }

    pub fn tracked_files(&self) -> Result<Vec<Tracked>> {
        const SKIP_WORKTREE: u16 = 1 << 14;
        if let Ok(index) = self.library().index() {
            let tracked = index.iter().map(|entry| Tracked {
                path: String::from_utf8_lossy(&entry.path).into_owned(),
                is_submodule: entry.mode == SUBMODULE,
                is_left_out: entry.flags_extended & SKIP_WORKTREE != 0,
            });
            return Ok(tracked.collect());
        }
        // libgit2 cannot read a sparse or split index.
        let listed = self.git(&["ls-files", "-z", "-t", "--stage"]).output()?;
        let tracked = listed.split('\0').filter_map(|line| line.split_once('\t')).map(|(about, path)| Tracked {
            path: path.to_owned(),
            is_submodule: about.contains(&format!(" {SUBMODULE:o} ")),
            is_left_out: about.starts_with('S'),
        });
        Ok(tracked.collect())
    }

    /// Between two commits or trees. A renamed file is one difference for each of its names.
    pub fn differences(&self, from: &str, to: &str) -> Result<Vec<FileDifference>> {
        self.list_differences(from, to, "--no-renames")
    }

    pub fn differences_with_renames(&self, from: &str, to: &str) -> Result<Vec<FileDifference>> {
        self.list_differences(from, to, "--find-renames")
    }

    fn list_differences(&self, from: &str, to: &str, renames: &str) -> Result<Vec<FileDifference>> {
        let mut differences = Vec::new();
        if from == to {
            return Ok(differences);
        }
        let listed = self.git(&["diff-tree", "-r", "-z", "--ignore-submodules=none", renames, from, to]).output()?;
        let mut fields = listed.split_terminator('\0').map(String::from);
        while let Some(about) = fields.next() {
            let words: Vec<&str> = about.trim_start_matches(':').split(' ').collect();
            let [old_mode, new_mode, old_id, new_id, status] = words[..] else {
                anyhow::bail!("git diff-tree printed `{about}`");
            };
            let previous_path = if status.starts_with('R') { fields.next() } else { None };
            let (old_mode, new_mode) = (u32::from_str_radix(old_mode, 8)?, u32::from_str_radix(new_mode, 8)?);
            let sides = [(old_mode, old_id.to_owned()), (new_mode, new_id.to_owned())];
            differences.push(FileDifference { path: fields.next().unwrap_or_default(), previous_path, sides });
        }
        Ok(differences)
    }

    /// The difference between two commits, to show.
    pub fn diff(&self, from: &str, to: &str) -> Result<String> {
        self.git(&["diff-tree", "-p", from, to]).output()
    }
}

impl FileDifference {
    pub fn is_new(&self) -> bool {
        self.sides[0].0 == 0
    }

    pub fn is_removed(&self) -> bool {
        self.sides[1].0 == 0
    }

    pub fn has_submodule(&self) -> bool {
        self.sides.iter().any(|(mode, _)| *mode == SUBMODULE)
    }

    /// Whether both leave the same file behind.
    pub fn ends_as(&self, other: &FileDifference) -> bool {
        self.path == other.path && self.sides[1] == other.sides[1]
    }
}
