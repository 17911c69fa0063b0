//! Shallow bare mirrors of remote repositories, one for each address and ref. They hold no credentials.

use std::ffi::OsString;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::SystemTime;

use anyhow::{Context, Result};

use super::{Git, Repository};
use crate::error::advise;

/// Where a mirror keeps what it fetched.
const FETCHED: &str = "refs/fixrelay/fetched";

#[derive(Clone, Debug)]
pub struct Remote {
    /// As the user wrote it, perhaps with a password.
    url: String,
    /// A branch, tag or full commit id; the default branch if there is none.
    pub reference: Option<String>,
}

pub struct Mirrors {
    folder: PathBuf,
    /// Held shared, so that no other run trims a mirror that this one reads.
    in_use: File,
    has_grown: AtomicBool,
}

#[derive(Clone)]
pub struct Mirror {
    pub folder: PathBuf,
    pub commit: String,
}

impl Remote {
    /// Whether git would take it for an address rather than a path.
    pub fn is_url(text: &str) -> bool {
        text.split_once(':').is_some_and(|(before, _)| !before.is_empty() && !before.contains('/'))
    }

    pub fn new(url: &str, reference: Option<String>) -> Result<Remote> {
        let remote = Remote { url: url.into(), reference };
        // `ext::COMMAND` would run a program.
        if url.starts_with('-') || url.starts_with("ext::") || url.contains(char::is_control) {
            return Err(advise(
                format!("{} is not a git address", remote.address()),
                "write it as https://HOST/OWNER/NAME.git",
            ));
        }
        match remote.reference.as_deref() {
            Some(name) if name.contains('\0') || !git2::Reference::is_valid_name(&format!("refs/heads/{name}")) => {
                Err(advise(format!("`{name}` is not the name of a ref"), "name a branch, a tag or a full commit id"))
            }
            _ => Ok(remote),
        }
    }

    /// The address without a user or password, fit to show and to store.
    pub fn address(&self) -> String {
        let Some((scheme, rest)) = self.url.split_once("://") else { return self.url.clone() };
        // A password with a slash in it makes the address invalid, and must not be shown either.
        let is_login = |before: &str| !before.contains('/') || url::Url::parse(&self.url).is_err();
        let mut logins = rest.match_indices('@').filter(|&(at, _)| is_login(&rest[..at]));
        format!("{scheme}://{}", logins.next_back().map_or(rest, |(at, _)| &rest[at + 1..]))
    }

    fn pinned(&self) -> Option<String> {
        let is_commit =
            |name: &&str| matches!(name.len(), 40 | 64) && name.bytes().all(|byte| byte.is_ascii_hexdigit());
        self.reference.as_deref().filter(is_commit).map(str::to_lowercase)
    }
}

impl Mirrors {
    pub fn open(parent: &Path) -> Result<Mirrors> {
        // The number is the version of the layout.
        let folder = parent.join("mirrors-1");
        std::fs::create_dir_all(&folder)?;
        let in_use = File::create(folder.with_extension("lock"))?;
        in_use.lock_shared()?;
        Ok(Mirrors { folder, in_use, has_grown: AtomicBool::new(false) })
    }

    /// Brings a mirror up to date; `None` if the remote has no commits. `variables` are added to git's environment.
    /// `anew` discards what the mirror holds.
    pub fn fetch(&self, remote: &Remote, variables: &[(String, String)], anew: bool) -> Result<Option<Mirror>> {
        let name = blake3::hash(format!("{}\0{:?}", remote.address(), remote.reference).as_bytes()).to_hex();
        let folder = self.folder.join(&name[..32]);
        // Its time is that of the mirror's last use.
        let lock = File::create(folder.with_extension("lock"))?;
        lock.lock()?;
        let _ = lock.set_modified(SystemTime::now());
        let locked = LockedMirror { remote, variables, folder };
        let Some((reference, id)) = locked.look_up()? else { return Ok(None) };
        if let Some(mirror) = locked.holding(Some(&id)).filter(|_| !anew) {
            return Ok(Some(mirror));
        }
        self.has_grown.store(true, Ordering::Relaxed);
        // A killed run leaves git's own locks behind, and a new mirror is the cure for those as for any damage.
        if anew || !locked.folder.exists() || locked.fetch(&reference).is_err() {
            let _ = std::fs::remove_dir_all(&locked.folder);
            std::fs::create_dir_all(&locked.folder)?;
            let format = if id.len() == 64 { "--object-format=sha256" } else { "--object-format=sha1" };
            locked.git(&["init", "--quiet", "--bare", "--template=", format])?;
            locked.fetch(&reference)?;
        }
        locked.holding(None).map(Some).with_context(|| format!("{reference} is not a commit"))
    }

    /// Removes the mirrors that were used longest ago until the rest fit, unless another run is using them.
    pub fn trim(self, most_bytes: u64) {
        if !self.has_grown.into_inner() || self.in_use.unlock().is_err() || self.in_use.try_lock().is_err() {
            return;
        }
        let paths = self.folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
        let mut mirrors: Vec<PathBuf> = paths.filter(|path| path.is_dir()).collect();
        mirrors.sort_by_cached_key(|folder| {
            folder.with_extension("lock").metadata().and_then(|lock| lock.modified()).ok()
        });
        let mut bytes = 0;
        for folder in mirrors.iter().rev() {
            let files = walkdir::WalkDir::new(folder).into_iter().flatten().flat_map(|entry| entry.metadata());
            bytes += files.map(|file| file.len()).sum::<u64>();
            if bytes > most_bytes {
                let _ =
                    std::fs::remove_dir_all(folder).and_then(|()| std::fs::remove_file(folder.with_extension("lock")));
            }
        }
    }
}

struct LockedMirror<'a> {
    remote: &'a Remote,
    variables: &'a [(String, String)],
    folder: PathBuf,
}

impl LockedMirror<'_> {
    fn git(&self, arguments: &[&str]) -> Result<String> {
        // Naming the folder keeps git from taking a checkout around the cache for the repository.
        let location = [OsString::from_iter(["--git-dir=".as_ref(), self.folder.as_os_str()])];
        let arguments = location.into_iter().chain(arguments.iter().map(OsString::from));
        let git = Git::new(self.folder.parent().context("a mirror has a parent")?, arguments);
        git.variables(self.variables)
            .output()
            .map_err(|error| anyhow::anyhow!(error.to_string().replace(&self.remote.url, &self.remote.address())))
    }

    /// The full name of the ref and what it is at. Asking costs less than a fetch that finds nothing new.
    fn look_up(&self) -> Result<Option<(String, String)>> {
        if let Some(commit) = self.remote.pinned() {
            return Ok(Some((commit.clone(), commit)));
        }
        let name = self.remote.reference.as_deref().unwrap_or("HEAD");
        let listed = self.git(&["ls-remote", "--", &self.remote.url, name])?;
        let found = ["", "refs/", "refs/tags/", "refs/heads/"].iter().find_map(|prefix| {
            let mut refs = listed.lines().filter_map(|line| line.split_once('\t'));
            refs.find(|(_, full)| full.strip_prefix(prefix) == Some(name)).map(|(id, full)| (full.into(), id.into()))
        });
        if found.is_none() && (name != "HEAD" || !self.git(&["ls-remote", "--", &self.remote.url])?.is_empty()) {
            let cause =
                if name == "HEAD" { "it has no default branch".into() } else { format!("it has no ref `{name}`") };
            return Err(advise(cause, "name a branch, a tag or a full commit id"));
        }
        Ok(found)
    }

    fn fetch(&self, reference: &str) -> Result<()> {
        let settings = ["-c", "fetch.unpackLimit=1", "-c", "gc.autoDetach=false", "-c", "maintenance.autoDetach=false"];
        let fetch = ["fetch", "--quiet", "--depth=1", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules"];
        let refspec = format!("+{reference}:{FETCHED}");
        self.git(&[&settings[..], &fetch, &["--", &self.remote.url, &refspec]].concat()).map(drop)
    }

    /// The mirror, if what it last fetched is intact and is `wanted`.
    fn holding(&self, wanted: Option<&str>) -> Option<Mirror> {
        let repository = Repository::open(&self.folder).ok().filter(Repository::is_bare)?;
        let id = repository.library().refname_to_id(FETCHED).ok()?.to_string();
        let commit = repository.commit(&id).ok().filter(|_| wanted.is_none_or(|wanted| wanted == id))?;
        Some(Mirror { folder: self.folder.clone(), commit })
    }
}
