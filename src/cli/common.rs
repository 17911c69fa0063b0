//! What every command shares: the common options, the two spellings of a request, and output.

use std::io::{IsTerminal, Write};
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result};
use clap::{Args, ValueEnum};
use console::style;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

pub use super::answer::print_json;
use super::terminal::TerminalUser;
use crate::error::{Code, invalid_json};
use crate::files;
use crate::text::printable;
use crate::usecase::Workspace;

/// How a command that ran to its end went. An `Err` exits like `Broken`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Exit {
    Done = 0,
    /// A verification, check or audit failed.
    Failed = 1,
    /// Bad input or broken integrity.
    Broken = 2,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Format {
    Text,
    Json,
    Markdown,
    Html,
    Sarif,
}

#[derive(Args, Clone, Default)]
#[command(next_help_heading = "Common options")]
pub struct Common {
    /// The request as JSON; the output is then JSON too
    #[arg(long, global = true, value_name = "JSON", conflicts_with = "input")]
    pub json: Option<String>,
    /// Read the JSON request from a file (- is standard input)
    #[arg(long, global = true, value_name = "FILE")]
    pub input: Option<PathBuf>,
    /// Output format; markdown, html and sarif are for reports
    #[arg(long, global = true)]
    pub format: Option<Format>,
    /// The folder of one run's evidence [default: a new run for capture and relay, else this project's latest]
    #[arg(long, global = true, value_name = "DIR")]
    pub state: Option<PathBuf>,
    /// The cache folder [default: fixrelay in the user's cache folder]
    #[arg(long, global = true, value_name = "DIR", env = "FIXRELAY_CACHE")]
    pub cache: Option<PathBuf>,
    /// Neither read nor write the cache
    #[arg(long, global = true)]
    pub no_cache: bool,
    /// Get the packages that a likely copy needs and lacks into the cache, with npm, as its lockfile pins them
    #[arg(long, global = true, conflicts_with = "no_cache")]
    pub fetch_packages: bool,
    /// How many things to do at once [default: the number of cores]
    #[arg(long, short, global = true, value_name = "N")]
    pub jobs: Option<std::num::NonZeroUsize>,
}

impl Common {
    /// The request as given in JSON, with whatever the ordinary arguments add to it.
    pub fn request<R: Serialize + DeserializeOwned + Default>(&self, arguments: R) -> Result<R> {
        let text = match (&self.json, &self.input) {
            (Some(json), _) => json.clone(),
            (_, Some(path)) => files::read_text(path)?,
            _ => return Ok(arguments),
        };
        let hint = "`fixrelay schema COMMAND` prints a request's fields";
        // Serde would take a list for the fields in their order.
        if !text.trim_start().starts_with('{') {
            return Err(Code::InvalidRequest.advise("the request is not valid: it is not a JSON object", hint));
        }
        let invalid = |error| invalid_json("the request is not valid", &error, hint);
        let request: R = files::parse_json(&text).map_err(invalid)?;
        let defaults = fields(&R::default())?;
        let mut added = fields(&arguments)?;
        added.retain(|name, value| defaults.get(name) != Some(value));
        if added.is_empty() {
            return Ok(request);
        }
        let mut merged = fields(&request)?;
        for (name, value) in added {
            if merged.get(&name) != defaults.get(&name) {
                return Err(Code::InvalidRequest
                    .advise(format!("`{name}` is given both as an argument and in the JSON"), "give it once"));
            }
            merged.insert(name, value);
        }
        Ok(serde_json::from_value(merged.into())?)
    }

    pub fn workspace(&self) -> Result<Workspace> {
        self.workspace_at(here())
    }

    /// Its user is shown paths from `here`.
    pub fn workspace_at(&self, here: PathBuf) -> Result<Workspace> {
        let mut workspace = Workspace::new(Arc::new(TerminalUser { format: self.output_format(), here }), self.jobs)?;
        workspace.state = self.state.clone();
        workspace.cache = self.cache_folder();
        workspace.keep_packages(self.fetch_packages);
        Ok(workspace)
    }

    pub fn cache_folder(&self) -> Option<PathBuf> {
        let named = self.cache.clone().filter(|folder| !folder.as_os_str().is_empty());
        named.or_else(|| Some(dirs::cache_dir()?.join("fixrelay"))).filter(|_| !self.no_cache)
    }

    /// The format asked for, else the one that the request came in.
    pub fn output_format(&self) -> Format {
        self.format.unwrap_or(if self.json.is_some() || self.input.is_some() { Format::Json } else { Format::Text })
    }

    pub fn wants_json(&self) -> bool {
        self.output_format() == Format::Json
    }

    /// Prints a result as JSON or as text for people.
    pub fn print<T: Serialize>(&self, result: &T, text: impl FnOnce(&T) -> String) -> Result<()> {
        if self.wants_json() { print_json(result) } else { write_out(&text(result)) }
    }
}

/// The folder that paths are shown from.
pub fn here() -> PathBuf {
    std::env::current_dir().unwrap_or_default()
}

pub fn print_error(cause: &str, hint: Option<&str>) {
    eprintln!("{} {}", style("error:").for_stderr().red().bold(), printable(cause));
    if let Some(hint) = hint {
        eprintln!("{} {}", style("hint:").for_stderr().cyan(), printable(hint));
    }
}

fn fields(request: &impl Serialize) -> Result<Map<String, Value>> {
    Ok(serde_json::from_value(serde_json::to_value(request)?)?)
}

/// Prints whole lines to standard output. A closed pipe is no error.
pub fn write_out(text: &str) -> Result<()> {
    let mut out = std::io::stdout().lock();
    let end = if text.is_empty() || text.ends_with('\n') { "" } else { "\n" };
    match write!(out, "{text}{end}").and_then(|()| out.flush()) {
        Err(error) if error.kind() == std::io::ErrorKind::BrokenPipe => Ok(()),
        result => result.context("cannot write the output"),
    }
}

/// Asks on the terminal and returns the trimmed answer, or `None` where nobody can answer.
pub fn ask(question: &str) -> Result<Option<String>> {
    if !std::io::stdin().is_terminal() || !std::io::stderr().is_terminal() {
        return Ok(None);
    }
    eprint!("{question} ");
    let mut answer = String::new();
    std::io::stdin().read_line(&mut answer)?;
    Ok(Some(answer.trim().to_owned()))
}

/// A yes or no question; no is the default, and the answer without a terminal.
pub fn confirm(question: &str) -> Result<bool> {
    Ok(ask(&format!("{question} [y/N]"))?.is_some_and(|answer| ["y", "yes"].contains(&answer.to_lowercase().as_str())))
}
