//! Divides targets among machines, and joins what the machines found.

use std::fmt;
use std::str::FromStr;

use anyhow::{Context, Result, ensure};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Audit;
use crate::error::advise;

const MOST_SHARDS: u32 = 10_000;

/// Written `I/N`, counting from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String", into = "String")]
#[schemars(with = "String")]
pub struct Shard {
    index: u32,
    count: u32,
}

impl Shard {
    pub const WHOLE: Shard = Shard { index: 1, count: 1 };

    pub fn count(self) -> u32 {
        self.count
    }

    /// It depends on the name alone, so a target keeps its shard, and that shard's cache, as others come and go.
    pub fn holds(self, name: &str) -> bool {
        xxhash_rust::xxh3::xxh3_64(name.as_bytes()) % u64::from(self.count) + 1 == u64::from(self.index)
    }
}

impl FromStr for Shard {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Shard> {
        let numbers = text.split_once('/').and_then(|(index, count)| index.parse().ok().zip(count.parse().ok()));
        let valid = numbers.filter(|&(index, count)| (1..=count).contains(&index) && count <= MOST_SHARDS);
        let (index, count) =
            valid.with_context(|| format!("write a shard as I/N, with I from 1 to N and N at most {MOST_SHARDS}"))?;
        Ok(Shard { index, count })
    }
}

impl TryFrom<String> for Shard {
    type Error = anyhow::Error;

    fn try_from(text: String) -> Result<Shard> {
        text.parse()
    }
}

impl From<Shard> for String {
    fn from(shard: Shard) -> String {
        shard.to_string()
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}/{}", self.index, self.count)
    }
}

/// Joins the shards of one audit. Those that are not among them are listed as missing.
pub fn merge(parts: Vec<Audit>) -> Result<Audit> {
    let mut parts = parts.into_iter();
    let mut whole = parts.next().context("there are no results to merge")?;
    for mut part in parts {
        if part.scope != whole.scope {
            let cause =
                "the results are not from one audit: their witnesses, targets, settings or numbers of shards differ";
            return Err(advise(cause, "run every shard with the same arguments and files"));
        }
        for shard in part.shards {
            ensure!(!whole.shards.contains(&shard), "shard {shard} is given twice");
            whole.shards.push(shard);
        }
        whole.targets.append(&mut part.targets);
        whole.findings.append(&mut part.findings);
        whole.unmatched.append(&mut part.unmatched);
        whole.cache += part.cache;
    }
    whole.shards.sort_by_key(|shard| shard.index);
    let count = whole.shards.first().context("the results name no shard")?.count;
    let all = (1..=count).map(|index| Shard { index, count });
    whole.missing_shards = all.filter(|shard| !whole.shards.contains(shard)).collect();
    whole.conclude();
    Ok(whole)
}
