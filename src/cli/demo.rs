//! `fixrelay demo`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Common, Exit, capture, relay};
use crate::error::advise;
use crate::text::one_line;
use crate::{files, repo};

/// Run `relay` on built-in example repositories; it needs git, and no network, key or Node
#[derive(clap::Args, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
#[command(after_help = "Example:\n  fixrelay demo")]
pub struct Request {
    /// A new folder for the example repositories [default: a temporary one, which is kept]
    #[arg(value_name = "DIR")]
    pub folder: Option<PathBuf>,
}

macro_rules! fixtures {
    ($folder:literal: $($path:literal),+ $(,)?) => {
        &[$(($path, include_str!(concat!("../../fixtures/demo/", $folder, "/", $path)))),+]
    };
}

type DemoFiles = &'static [(&'static str, &'static str)];

const SOURCE: &str = "csv-kit";

/// The repository, message and files of each commit.
const COMMITS: [(&str, &str, DemoFiles); 8] = [
    (SOURCE, "Write CSV", fixtures!("csv-kit": "package.json", "src/csv.js", "test/csv.test.js")),
    (SOURCE, "Quote a cell that holds a line break", fixtures!("csv-kit-fix": "src/csv.js", "test/csv.test.js")),
    ("admin", "Export users", fixtures!("admin": "src/UserTable.vue")),
    ("billing", "Export invoices", fixtures!("billing": "src/export.ts")),
    ("shop", "Export orders", fixtures!("shop": "lib/orders.cjs")),
    ("analytics", "Export events", fixtures!("analytics": "src/download.js")),
    ("ledger", "Export entries", fixtures!("ledger": "src/quote.js")),
    ("warehouse", "Export stock", fixtures!("warehouse": "src/stock.js")),
];

pub fn run(request: Request, common: &Common) -> Result<Exit> {
    let folder = match common.request(request)?.folder {
        Some(folder) if folder.read_dir().is_ok_and(|mut entries| entries.next().is_some()) => {
            return Err(advise(format!("{} is not empty", folder.display()), "name a new folder"));
        }
        Some(folder) => folder,
        None => tempfile::Builder::new().prefix("fixrelay-demo-").tempdir().context("cannot make a folder")?.keep(),
    };
    for (name, message, files) in COMMITS {
        commit(&folder.join(name), message, files)?;
    }
    let folder = repo::canonical(&folder)?;
    eprintln!(
        "{SOURCE} has just fixed a bug. It and six other repositories are in {}.",
        one_line(&folder.to_string_lossy())
    );
    eprintln!("This is what `fixrelay relay HEAD --to ../*` does there.\n");
    let request = relay::Request {
        to: COMMITS.iter().filter(|(name, ..)| *name != SOURCE).map(|(name, ..)| folder.join(name)).collect(),
        no_source: true,
        capture: capture::Request { source: Some(folder.join(SOURCE)), ..Default::default() },
        ..Default::default()
    };
    relay::run_at(&request, common, &folder)
}

fn commit(repository: &Path, message: &str, files: DemoFiles) -> Result<()> {
    files.iter().try_for_each(|(path, text)| files::write_atomic(&repository.join(path), text.as_bytes()))?;
    repo::commit_folder(repository, message)
}
