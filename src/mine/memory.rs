//! Keeps the result of each step in the cache, so that a stopped run goes on and a later one does only what is new.

use std::path::Path;
use std::sync::Arc;

use anyhow::Result;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::discover::cache::{self, Cache, CacheKey};
use crate::engine::Limits;
use crate::packages;

pub struct Memory {
    cache: Option<Arc<Cache>>,
    /// What every result depends on besides its commit.
    setting: CacheKey,
}

impl Memory {
    /// `top` is the repository's folder. Without a cache, nothing is remembered.
    pub fn new(cache: Option<Arc<Cache>>, top: &Path, limits: Limits, file_limit: u64) -> Memory {
        // A function that could not run may do so once packages are there.
        let has_packages = (top.join("node_modules").exists(), packages::store().is_some());
        Memory { cache, setting: cache::key(&("mine", limits, file_limit, has_packages)) }
    }

    pub(super) fn recall<T: DeserializeOwned>(&self, key: &impl Serialize) -> Option<T> {
        let json: String = self.cache.as_ref()?.find(&cache::key(&(self.setting, key)), |_| true)?;
        serde_json::from_str(&json).ok()
    }

    /// As JSON, since a witness needs a format that names its fields.
    pub(super) fn remember(&self, key: &impl Serialize, value: &impl Serialize) {
        if let Some(cache) = &self.cache
            && let Ok(json) = serde_json::to_string(value)
        {
            cache.put(cache::key(&(self.setting, key)), &(), &json);
        }
    }

    pub(super) fn recall_or<T: Serialize + DeserializeOwned>(
        &self,
        key: &impl Serialize,
        work: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        self.recall(key).map_or_else(|| work().inspect(|value| self.remember(key, value)), Ok)
    }

    /// What is remembered by now outlives a kill.
    pub(super) fn save(&self) {
        if let Some(cache) = &self.cache {
            cache.save();
        }
    }
}
