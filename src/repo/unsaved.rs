//! Finds work in a worktree that no snapshot holds: ignored files, other repositories, the index and commits.

use std::collections::BTreeSet;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::Result;
use walkdir::WalkDir;

use super::Repository;
use super::index::ThrowawayIndex;
use super::worktree::Worktree;

impl Worktree {
    /// Notes the untracked files and folders that are there now as ones that can be made again.
    pub fn note_products(&self) -> Result<()> {
        crate::files::write_json(&self.products_path(), &self.untracked()?)
    }

    /// Names something that only this worktree has. The noted products, `byproducts` and the copies of submodules
    /// count only where they changed after the file `last_saved` did.
    pub fn unsaved_work(
        &self,
        original: &Repository,
        byproducts: &BTreeSet<String>,
        last_saved: &Path,
    ) -> Result<Option<String>> {
        let mut products: BTreeSet<String> = crate::files::read_json(&self.products_path()).unwrap_or_default();
        products.extend(byproducts.iter().cloned());
        products.extend(self.repository.tracked_files()?.into_iter().filter(|it| it.is_submodule).map(|it| it.path));
        let changed_at = |path: &Path| path.symlink_metadata().map(|file| (file.ctime(), file.ctime_nsec()));
        let saved_at = changed_at(last_saved)?;
        let places = self.untracked()?.into_iter().chain(products.iter().cloned()).collect::<BTreeSet<_>>();
        let places = places.iter().map(|place| self.path().join(place)).filter(|place| changed_at(place).is_ok());
        for entry in places.flat_map(|place| WalkDir::new(place).follow_root_links(false)) {
            let entry = entry?;
            let path = entry.path().strip_prefix(self.path())?;
            let is_product = products.iter().any(|it| path.starts_with(it)) && changed_at(entry.path())? <= saved_at;
            if !entry.file_type().is_dir() && !is_product && !is_same_file(entry.path(), &original.top().join(path)) {
                return Ok(Some(path.display().to_string()));
            }
        }
        self.unsaved_in_git(original)
    }

    fn unsaved_in_git(&self, original: &Repository) -> Result<Option<String>> {
        let repository = &self.repository;
        let on_no_branch = ["rev-list", "HEAD", "--not", &self.base, "--branches", "--tags", "--remotes"];
        for commit in repository.git(&on_no_branch).output()?.lines() {
            if !original.has_applied(&self.base, commit)? {
                return Ok(Some(format!("the commit {commit:.10}")));
            }
        }
        let index = ThrowawayIndex::copy_of(repository, &repository.git_folder().join("index"))?;
        let staged = index.git(&["write-tree", "--missing-ok"]).line()?;
        let is_saved = staged == repository.parts_of("HEAD")?.tree || original.has_applied(&self.base, &staged)?;
        Ok((!is_saved).then(|| "what is staged".into()))
    }

    /// With what is ignored. A folder with no tracked file is one entry.
    fn untracked(&self) -> Result<BTreeSet<String>> {
        let listed = self.base_index()?.git(&["ls-files", "-z", "--others", "--directory"]).output()?;
        Ok(listed.split_terminator('\0').map(String::from).collect())
    }

    fn products_path(&self) -> PathBuf {
        self.repository.git_folder().join("fixrelay-products.json")
    }
}

fn is_same_file(ours: &Path, theirs: &Path) -> bool {
    if let Ok(target) = ours.read_link() {
        return theirs.read_link().is_ok_and(|other| other == target);
    }
    // Reading a pipe could block for ever.
    let content = |path: &Path| path.is_file().then(|| std::fs::read(path).ok()).flatten();
    content(theirs).is_some_and(|theirs| content(ours) == Some(theirs))
}
