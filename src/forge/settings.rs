//! Which forge, repository and event a command is about: a flag, else the environment, else the checkout.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::{Event, Forge, RepoName, Server};
use crate::error::advise;

/// The first of these that is not empty holds the token. It has no flag, since others can read a command line.
const TOKEN_VARIABLES: [&str; 3] = ["AUTOFIX_GITHUB_TOKEN", "GITHUB_TOKEN", "GH_TOKEN"];

#[derive(Clone, Debug, Default, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct ForgeSettings {
    /// The forge's API: https://HOST/api/v3 for GitHub Enterprise Server, https://HOST/api/v1 for Gitea
    /// [default: GITHUB_API_URL, else GitHub]
    pub api_url: Option<String>,
    /// The repository on the forge [default: GITHUB_REPOSITORY, else the remote named origin]
    pub repository: Option<String>,
    /// The payload of the event to act on [default: GITHUB_EVENT_PATH]
    pub event: Option<PathBuf>,
    /// Stop rather than wait longer than this for a rate limit to lift [default: 900]
    pub max_wait: Option<u64>,
}

impl ForgeSettings {
    /// Needs no token and sends nothing; see [`Forge::require_token`].
    pub fn connect(&self) -> Result<Forge> {
        let api = self.api_url.clone().or_else(|| variable("GITHUB_API_URL"));
        let server = Server::at(api.as_deref().unwrap_or("https://api.github.com"))?;
        let token = TOKEN_VARIABLES.iter().find_map(|name| Some((name, variable(name)?)));
        if let Some((name, token)) = &token
            && !token.bytes().all(|byte| byte.is_ascii_graphic())
        {
            return Err(advise(format!("{name} holds characters that no token has"), "set it to the token alone"));
        }
        let mut forge = Forge::new(server, token.map(|(_, token)| token));
        if let Some(seconds) = self.max_wait {
            forge.client.longest_wait = Duration::from_secs(seconds);
        }
        Ok(forge)
    }

    /// The event that started this run, if one did.
    pub fn read_event(&self) -> Result<Option<Event>> {
        let path = self.event.clone().or_else(|| variable("GITHUB_EVENT_PATH").map(PathBuf::from));
        path.map(|path| Event::read(&path)).transpose()
    }

    /// The one repository that a command works on. One that works on many asks [`Forge::repository_of`] for each,
    /// since GITHUB_REPOSITORY names only the one that the workflow lives in.
    pub fn repo_name(&self, forge: &Forge, event: Option<&Event>, checkout: &Path) -> Result<RepoName> {
        if let Some(name) = self.repository.clone().or_else(|| variable("GITHUB_REPOSITORY")) {
            return name.parse();
        }
        match event.and_then(Event::repo_name) {
            Some(name) => Ok(name.clone()),
            None => forge.repository_of(checkout),
        }
    }
}

/// A workflow passes an unset secret as an empty string, and a pasted one often ends in a line break.
fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().map(|value| value.trim().to_owned()).filter(|value| !value.is_empty())
}
