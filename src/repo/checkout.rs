//! Facts about the checkout that a person works in: its branches, remotes and settings.

use git2::Oid;

use super::Repository;

/// How far back in a branch's reflog to look for commits that were replaced.
const REFLOG_ENTRIES: usize = 50;

impl Repository {
    pub fn current_branch(&self) -> Option<String> {
        let library = self.library();
        let head = library.head().ok().filter(|head| head.is_branch())?;
        head.shorthand().ok().map(str::to_owned)
    }

    pub fn remotes(&self) -> Vec<String> {
        let Ok(names) = self.library().remotes() else { return Vec::new() };
        names.iter_bytes().map(|name| String::from_utf8_lossy(name).into_owned()).collect()
    }

    /// Branches and tags, sorted. A remote's branch is there both with the remote's name and without.
    pub fn reference_names(&self) -> Vec<String> {
        let library = self.library();
        let mut names = Vec::new();
        for reference in library.references().into_iter().flatten().flatten() {
            let name = String::from_utf8_lossy(reference.shorthand_bytes()).into_owned();
            if let Some((_, branch)) = name.split_once('/')
                && reference.is_remote()
            {
                names.push(branch.to_owned());
            }
            names.push(name);
        }
        names.sort();
        names.dedup();
        names
    }

    /// A value of git's configuration, from any level.
    pub fn setting(&self, key: &str) -> Option<String> {
        self.library().config().ok()?.get_string(key).ok()
    }

    /// Whether git may run hooks here.
    pub fn has_hooks(&self) -> bool {
        let mut hooks = std::fs::read_dir(self.common_folder().join("hooks")).into_iter().flatten().flatten();
        self.setting("core.hooksPath").is_some()
            || hooks.any(|hook| hook.path().extension().is_none_or(|extension| extension != "sample"))
    }

    /// Whether `git stash` would find nothing to put away. False if that cannot be read.
    pub fn is_clean(&self) -> bool {
        let mut options = git2::StatusOptions::new();
        options.include_untracked(false).exclude_submodules(true);
        self.library().statuses(Some(&mut options)).is_ok_and(|changes| changes.is_empty())
    }

    /// The submodules with changes that are not committed in them.
    pub fn edited_submodules(&self) -> anyhow::Result<Vec<String>> {
        if !self.top().join(".gitmodules").exists() {
            return Ok(Vec::new());
        }
        let status = ["--no-optional-locks", "status", "--porcelain=v2", "-z", "--ignore-submodules=none"];
        let mut edited = Vec::new();
        for entry in self.git(&status).output()?.split('\0') {
            // The state is `S`, then a letter or a dot each for a new commit, edits and untracked files.
            if let ["1", _, state, .., path] = entry.splitn(9, ' ').collect::<Vec<_>>()[..]
                && state.starts_with('S')
                && !state.ends_with("..")
            {
                edited.push(path.to_owned());
            }
        }
        Ok(edited)
    }

    /// False for a bare repository, and for a clone that was never checked out.
    pub fn has_working_files(&self) -> bool {
        let has_only_git = || self.top().read_dir().is_ok_and(|entries| entries.count() == 1);
        !self.is_bare() && (self.git_folder().join("index").exists() || !has_only_git())
    }

    /// Whether the branch once had a commit that `upstream` has and that it no longer has, as after an amend.
    pub fn has_replaced_commits_of(&self, branch: &str, upstream: &str) -> bool {
        let library = self.library();
        let branch = format!("refs/heads/{branch}");
        let tip = |name: &str| library.refname_to_id(name);
        let (Ok(ours), Ok(theirs)) = (tip(&branch), tip(&format!("refs/remotes/{upstream}"))) else { return false };
        let Ok(reflog) = library.reflog(&branch) else { return false };
        let mut earlier_tips = reflog.iter().take(REFLOG_ENTRIES).map(|entry| entry.id_new());
        earlier_tips.any(|earlier| {
            let shared = library.merge_base(earlier, theirs);
            shared.is_ok_and(|shared| !contains(&library, ours, shared))
        })
    }
}

fn contains(library: &git2::Repository, tip: Oid, commit: Oid) -> bool {
    tip == commit || library.graph_descendant_of(tip, commit).unwrap_or(false)
}
