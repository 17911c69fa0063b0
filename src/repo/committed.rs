//! The files of one commit, read from the object database without a checkout.

use std::collections::BTreeMap;
use std::io;
use std::sync::Mutex;

use anyhow::{Context, Result};
use git2::{Oid, Repository};

use super::Entry;

pub struct Committed {
    repository: Mutex<Repository>,
    pub tree: Oid,
    /// Everything in the commit, by path.
    entries: std::sync::OnceLock<BTreeMap<String, (Option<Entry>, Oid)>>,
}

impl Committed {
    pub fn new(repository: Repository, tree: Oid) -> Committed {
        Committed { repository: Mutex::new(repository), tree, entries: Default::default() }
    }

    /// Submodules have no kind.
    pub fn entries(&self) -> Result<&BTreeMap<String, (Option<Entry>, Oid)>> {
        if let Some(entries) = self.entries.get() {
            return Ok(entries);
        }
        let repository = self.repository.lock().unwrap();
        let (mut entries, mut folders) = (BTreeMap::new(), vec![(String::new(), self.tree)]);
        while let Some((folder, id)) = folders.pop() {
            let tree = repository
                .find_tree(id)
                .with_context(|| format!("the folder /{folder} is missing from the object database"))?;
            for entry in &tree {
                let path = format!("{folder}{}", String::from_utf8_lossy(entry.name_bytes()));
                let kind = match entry.filemode() {
                    0o040000 => Some(Entry::Folder),
                    0o120000 => Some(Entry::Link),
                    0o160000 => None,
                    _ => Some(Entry::File),
                };
                if kind == Some(Entry::Folder) {
                    folders.push((format!("{path}/"), entry.id()));
                }
                entries.insert(path, (kind, entry.id()));
            }
        }
        Ok(self.entries.get_or_init(|| entries))
    }

    pub fn get(&self, path: &str) -> Option<(Entry, Oid)> {
        match path {
            "" => Some((Entry::Folder, self.tree)),
            _ => self.entries().ok()?.get(path).and_then(|&(kind, id)| Some((kind?, id))),
        }
    }

    pub fn size(&self, id: Oid) -> Option<u64> {
        let repository = self.repository.lock().unwrap();
        Some(repository.odb().ok()?.read_header(id).ok()?.0 as u64)
    }

    pub fn read(&self, id: Oid) -> io::Result<Vec<u8>> {
        let repository = self.repository.lock().unwrap();
        let blob =
            repository.find_blob(id).map_err(|_| io::Error::other("its object is missing, as in a partial clone"))?;
        Ok(blob.content().to_vec())
    }
}
