//! The files of one commit, read from the object database without a checkout.

use std::collections::BTreeMap;
use std::io;
use std::path::Path;
use std::sync::{Mutex, OnceLock};

use anyhow::{Context, Result};

use super::repository::{FOLDER, LINK, SUBMODULE};
use super::{Entry, ObjectId, Repository};

/// By path. A submodule that is not at hand has no kind.
type Entries = BTreeMap<String, (Option<Entry>, ObjectId)>;

pub struct Committed {
    repository: Repository,
    tree: ObjectId,
    /// Whether a partial clone may fetch what it lacks.
    may_fetch: bool,
    /// Whether a path is looked up through its folders, which spares listing the whole commit for a few files.
    pub looks_up_singly: bool,
    /// Why a fetch failed, so that it is not tried again for each file. It is locked while one runs.
    fetch_failure: Mutex<Option<String>>,
    contents: OnceLock<CommitContents>,
}

#[derive(Default)]
struct CommitContents {
    entries: Entries,
    /// The path and commit of each submodule that is at hand, nested ones too.
    submodules: Vec<(String, ObjectId)>,
}

impl Committed {
    pub fn new(repository: Repository, commit: &str, may_fetch: bool) -> Result<Committed> {
        let tree = super::commit(&repository.library(), commit)?.tree_id();
        let (fetch_failure, contents) = Default::default();
        Ok(Committed { repository, tree, may_fetch, looks_up_singly: false, fetch_failure, contents })
    }

    /// Differs whenever the files do.
    pub fn id(&self) -> String {
        let may_have_submodules = self.repository.top().join(".gitmodules").exists();
        let mut id = self.tree.to_string();
        if may_have_submodules && let Ok(submodules) = self.submodules() {
            id.extend(submodules.iter().map(|(path, _)| format!("+{path}")));
        }
        id
    }

    /// Everything in the commit, and in those of its submodules that are checked out and have the commit it names.
    pub fn entries(&self) -> Result<&Entries> {
        Ok(&self.contents()?.entries)
    }

    pub fn submodules(&self) -> Result<&[(String, ObjectId)]> {
        Ok(&self.contents()?.submodules)
    }

    fn contents(&self) -> Result<&CommitContents> {
        if let Some(contents) = self.contents.get() {
            return Ok(contents);
        }
        let mut contents = CommitContents::default();
        let mut folders = vec![(String::new(), self.tree)];
        while let Some((folder, id)) = folders.pop() {
            for (name, mode, id) in self.list(&folder, id)? {
                let path = format!("{folder}{name}");
                let inner_tree = match mode {
                    FOLDER => Some(id),
                    SUBMODULE => self.tree_of_submodule(&path, id),
                    _ => None,
                };
                if let Some(inner_tree) = inner_tree {
                    folders.push((format!("{path}/"), inner_tree));
                    if mode == SUBMODULE {
                        contents.submodules.push((path.clone(), id));
                    }
                }
                let kind = match mode {
                    FOLDER | SUBMODULE => inner_tree.map(|_| Entry::Folder),
                    LINK => Some(Entry::Link),
                    _ => Some(Entry::File),
                };
                contents.entries.insert(path, (kind, id));
            }
        }
        Ok(self.contents.get_or_init(|| contents))
    }

    /// The name, mode and object of each entry of a folder.
    fn list(&self, folder: &str, id: ObjectId) -> Result<Vec<(String, u32, ObjectId)>> {
        if self.repository.library().find_tree(id).is_err() {
            self.fetch(vec![id])?;
        }
        let library = self.repository.library();
        let tree = library.find_tree(id);
        let tree = tree.with_context(|| format!("the folder /{folder} is missing from the object database"))?;
        let entries = tree.iter().map(|entry| {
            (String::from_utf8_lossy(entry.name_bytes()).into_owned(), entry.filemode() as u32, entry.id())
        });
        Ok(entries.collect())
    }

    fn tree_of_submodule(&self, path: &str, commit: ObjectId) -> Option<ObjectId> {
        let folder = self.repository.top().join(path);
        let submodule = Repository::open(&folder).ok().filter(|found| found.top() == folder)?;
        let tree = submodule.library().find_commit(commit).ok()?.tree().ok()?.id();
        self.repository.read_objects_in(&submodule.common_folder().join("objects")).ok()?;
        Some(tree)
    }

    pub fn get(&self, path: &str) -> Option<(Entry, ObjectId)> {
        match path {
            "" => Some((Entry::Folder, self.tree)),
            _ if self.looks_up_singly => self.look_up(path),
            _ => self.entries().ok()?.get(path).and_then(|&(kind, id)| Some((kind?, id))),
        }
    }

    /// It does not go into submodules.
    fn look_up(&self, path: &str) -> Option<(Entry, ObjectId)> {
        let entry = self.repository.library().find_tree(self.tree).ok()?.get_path(Path::new(path)).ok()?;
        let kind = match entry.filemode() as u32 {
            SUBMODULE => return None,
            FOLDER => Entry::Folder,
            LINK => Entry::Link,
            _ => Entry::File,
        };
        Some((kind, entry.id()))
    }

    /// `None` for a file that a partial clone has not fetched.
    pub fn size(&self, id: ObjectId) -> Option<u64> {
        Some(self.repository.library().odb().ok()?.read_header(id).ok()?.0 as u64)
    }

    pub fn read(&self, id: ObjectId) -> io::Result<Vec<u8>> {
        let read = || self.repository.library().find_blob(id).map(|blob| blob.content().to_vec());
        if let Ok(bytes) = read() {
            return Ok(bytes);
        }
        if self.may_fetch {
            self.fetch_with_its_kind(id).map_err(|error| io::Error::other(error.to_string()))?;
        }
        read().map_err(|_| io::Error::other("its object is missing, as in a partial clone"))
    }

    /// Whoever reads one file is likely to read others with its extension, and each fetch costs a round trip.
    fn fetch_with_its_kind(&self, wanted: ObjectId) -> Result<()> {
        let Some((path, _)) = self.entries()?.iter().find(|(_, (_, id))| *id == wanted) else { return Ok(()) };
        self.fetch_files(|other| other.extension() == Path::new(path).extension())
    }

    /// Fetches the chosen files that a partial clone lacks.
    pub fn fetch_files(&self, is_chosen: impl Fn(&Path) -> bool) -> Result<()> {
        let CommitContents { entries, submodules } = self.contents()?;
        let mut ids = Vec::new();
        for (path, &(kind, id)) in entries {
            let path = Path::new(path);
            let is_own = submodules.iter().all(|(submodule, _)| !path.starts_with(submodule));
            if matches!(kind, Some(Entry::File | Entry::Link)) && is_own && is_chosen(path) {
                ids.push(id);
            }
        }
        self.fetch(ids)
    }

    fn fetch(&self, ids: Vec<ObjectId>) -> Result<()> {
        let mut failure = self.fetch_failure.lock().unwrap();
        match &*failure {
            Some(why) => anyhow::bail!("{why}"),
            None if self.may_fetch => {
                self.repository.fetch_missing(ids).inspect_err(|why| *failure = Some(why.to_string()))
            }
            None => Ok(()),
        }
    }
}
