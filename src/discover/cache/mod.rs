//! Remembers results under a hash of all that they depend on. It never fails a run: whatever goes wrong is a miss.

mod contents;
mod store;

use std::path::{Path, PathBuf};
use std::sync::Mutex;

use anyhow::Result;
use serde::Serialize;
use serde::de::DeserializeOwned;

pub(super) use contents::{Basis, TreeContents};
use store::Store;

/// Changes with the code that parses, slices, runs and judges.
const ENGINE: &str = env!("FIXRELAY_SOURCE_HASH");

pub(crate) type CacheKey = [u8; 16];

pub(crate) fn key(parts: &impl Serialize) -> CacheKey {
    hash(&postcard::to_stdvec(&(ENGINE, parts)).expect("a key's parts are plain data"))
}

pub(super) fn hash(bytes: &[u8]) -> CacheKey {
    *blake3::hash(bytes).as_bytes().first_chunk().expect("a hash is longer than a key")
}

pub struct Cache {
    folder: PathBuf,
    most_bytes: u64,
    store: Mutex<Store>,
}

impl Cache {
    pub fn open(folder: &Path, most_bytes: u64) -> Result<Cache> {
        std::fs::create_dir_all(folder)?;
        let folder = folder.canonicalize()?;
        Ok(Cache { store: Mutex::new(Store::open(&folder)?), folder, most_bytes })
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// What the results leave of the size cap.
    pub fn room(&self) -> u64 {
        self.most_bytes.saturating_sub(self.store.lock().unwrap().bytes())
    }

    /// The newest of the values under a key that `accept` takes.
    pub(crate) fn find<T: DeserializeOwned>(&self, key: &CacheKey, accept: impl Fn(&T) -> bool) -> Option<T> {
        let values = self.store.lock().unwrap().get(key);
        values.iter().filter_map(|bytes| postcard::from_bytes(bytes).ok()).find(accept)
    }

    /// A key holds one value for each `variant`.
    pub(crate) fn put(&self, key: CacheKey, variant: &impl Serialize, value: &impl Serialize) {
        if let (Ok(variant), Ok(value)) = (postcard::to_stdvec(variant), postcard::to_stdvec(value)) {
            self.store.lock().unwrap().put(key, hash(&variant), value);
        }
    }

    /// Writes what is pending, and keeps to the size cap.
    pub(crate) fn save(&self) {
        self.store.lock().unwrap().save(self.most_bytes);
    }
}

/// For `#[serde(with)]` on a field whose type needs a format that names its fields.
pub(super) mod as_json {
    use serde::de::{Deserialize, DeserializeOwned, Deserializer, Error as _};
    use serde::ser::{Error as _, Serialize, Serializer};

    pub fn serialize<S: Serializer>(value: &impl Serialize, to: S) -> Result<S::Ok, S::Error> {
        to.serialize_str(&serde_json::to_string(value).map_err(S::Error::custom)?)
    }

    pub fn deserialize<'de, T: DeserializeOwned, D: Deserializer<'de>>(from: D) -> Result<T, D::Error> {
        serde_json::from_str(<&str>::deserialize(from)?).map_err(D::Error::custom)
    }
}
