//! Where a forge is, and what its repositories are called.

use std::fmt;
use std::str::FromStr;

use anyhow::Result;
use serde::{Deserialize, Serialize};
use url::Url;

use crate::error::advise;
use crate::text::one_line;

pub(super) const API_EXAMPLES: &str = "the API is at https://api.github.com for GitHub, \
    https://HOST/api/v3 for GitHub Enterprise Server and https://HOST/api/v1 for Gitea";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ForgeKind {
    GitHub,
    Gitea,
}

/// A forge, known by the address of its API. That address alone decides where the token may go.
#[derive(Clone, Debug)]
pub struct Server {
    /// Both end in a slash.
    api: Url,
    web: Url,
}

impl Server {
    pub fn at(api: &str) -> Result<Server> {
        // The address is not quoted back, since a mistaken one may hold a password.
        let invalid = |why: &str| advise(format!("the API address {why}"), API_EXAMPLES);
        let api = Url::parse(&format!("{}/", api.trim().trim_end_matches('/'))).ok();
        let api = api.filter(|api| matches!(api.scheme(), "http" | "https"));
        let api = api.ok_or_else(|| invalid("is not an http or https URL"))?;
        if !api.username().is_empty() || api.password().is_some() || api.query().is_some() || api.fragment().is_some() {
            return Err(invalid("must hold no user, password, query or fragment"));
        }
        let mut web = api.clone();
        if let Some(root) = ["api/v1/", "api/v3/"].iter().find_map(|suffix| api.path().strip_suffix(suffix)) {
            web.set_path(root);
        } else if let Some(host) = api.host_str().and_then(|host| host.strip_prefix("api."))
            && (host == "github.com" || host.ends_with(".ghe.com"))
        {
            web.set_host(Some(host))?;
        }
        Ok(Server { api, web })
    }

    pub fn kind(&self) -> ForgeKind {
        if self.api.path().ends_with("/api/v1/") { ForgeKind::Gitea } else { ForgeKind::GitHub }
    }

    pub(super) fn api(&self) -> &Url {
        &self.api
    }

    /// The root of the web pages and of git over HTTP.
    pub(super) fn web(&self) -> &Url {
        &self.web
    }

    /// The address at which [`Forge::git`](super::Forge::git) can use the token.
    pub fn clone_url(&self, repo: &RepoName) -> String {
        format!("{}{repo}.git", self.web)
    }

    /// The repository that a git remote names. A remote elsewhere is refused: its namesake here is a stranger.
    pub fn repository_at(&self, remote: &str) -> Result<RepoName> {
        let (host, path) = host_and_path(remote.trim()).ok_or_else(|| {
            advise("the git remote is not the address of a hosted repository", "name it with --repository OWNER/NAME")
        })?;
        let ours = self.web.host_str().unwrap_or_default();
        if !["", "www.", "ssh."].iter().any(|prefix| host.strip_prefix(prefix) == Some(ours)) {
            return Err(advise(
                format!("the git remote is on {}, but the forge is {self}", one_line(&host)),
                format!(
                    "set --api-url ({API_EXAMPLES}); if that host is an alias, name the repository with --repository"
                ),
            ));
        }
        let path = path.trim_matches('/');
        let path = path.strip_suffix(".git").unwrap_or(path);
        // A server under a sub-path has it in HTTP remotes, but not in SSH ones.
        let below_root = path.strip_prefix(&self.web.path()[1..]).filter(|rest| rest.contains('/'));
        below_root.unwrap_or(path).parse()
    }
}

impl fmt::Display for Server {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(self.web.as_str().trim_end_matches('/'))
    }
}

fn host_and_path(remote: &str) -> Option<(String, String)> {
    if remote.contains("://") {
        let url = Url::parse(remote).ok()?;
        return Some((url.host_str()?.to_lowercase(), url.path().to_owned()));
    }
    let (login, path) = remote.split_once(':').filter(|(login, _)| !login.contains('/'))?;
    Some((login.rsplit('@').next()?.to_lowercase(), path.to_owned()))
}

/// `owner/name`, checked so that it is safe in a URL's path.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct RepoName {
    owner: String,
    name: String,
}

impl RepoName {
    pub fn owner(&self) -> &str {
        &self.owner
    }

    pub fn name(&self) -> &str {
        &self.name
    }
}

pub(super) fn is_name(text: &str) -> bool {
    !matches!(text, "" | "." | "..") && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte))
}

impl FromStr for RepoName {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<RepoName> {
        match text.split_once('/') {
            Some((owner, name)) if is_name(owner) && is_name(name) => {
                Ok(RepoName { owner: owner.into(), name: name.into() })
            }
            _ => {
                let without_password = text.rsplit('@').next().unwrap_or_default();
                Err(advise(format!("`{}` is not a repository's name", one_line(without_password)), "write OWNER/NAME"))
            }
        }
    }
}

impl TryFrom<String> for RepoName {
    type Error = anyhow::Error;

    fn try_from(text: String) -> Result<RepoName> {
        text.parse()
    }
}

impl From<RepoName> for String {
    fn from(repo: RepoName) -> String {
        repo.to_string()
    }
}

impl fmt::Display for RepoName {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}/{}", self.owner, self.name)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_api_address_gives_the_kind_and_the_web_address() {
        for (api, kind, web) in [
            ("https://api.github.com", ForgeKind::GitHub, "https://github.com"),
            ("https://api.acme.ghe.com/", ForgeKind::GitHub, "https://acme.ghe.com"),
            ("https://api.example.com/api/v3", ForgeKind::GitHub, "https://api.example.com"),
            (" http://example.com:3000/git/api/v1//", ForgeKind::Gitea, "http://example.com:3000/git"),
        ] {
            let server = Server::at(api).unwrap();
            assert_eq!((server.kind(), server.to_string().as_str()), (kind, web));
        }
        for bad in ["", "github.com", "ftp://example.com", "https://me:secret@example.com", "https://example.com?a"] {
            assert!(!Server::at(bad).unwrap_err().to_string().contains("secret"));
        }
    }

    #[test]
    fn every_spelling_of_a_remote_names_the_repository() {
        let github = Server::at("https://api.github.com").unwrap();
        for remote in [
            "https://github.com/acme/shop.js",
            "https://x-access-token:secret@GitHub.com/acme/shop.js.git/",
            "git@github.com:acme/shop.js.git",
            "ssh://git@ssh.github.com:443/acme/shop.js.git\n",
        ] {
            assert_eq!(github.repository_at(remote).unwrap().to_string(), "acme/shop.js");
        }
        let gitea = Server::at("https://example.com/git/api/v1").unwrap();
        for remote in ["https://example.com/git/git/shop.git", "git@example.com:git/shop.git"] {
            assert_eq!(gitea.repository_at(remote).unwrap().to_string(), "git/shop");
        }
    }

    #[test]
    fn a_remote_elsewhere_is_refused() {
        let github = Server::at("https://api.github.com").unwrap();
        for remote in ["https://me:secret@github.com.example.com/a/b", "git@example.com:a/b", "/srv/a/b", "../a:b/c"] {
            assert!(!github.repository_at(remote).unwrap_err().to_string().contains("secret"));
        }
    }

    #[test]
    fn a_name_cannot_leave_its_place_in_a_path() {
        for bad in ["acme", "acme/..", "acme/shop/pulls", "acme/shop?x", "/shop"] {
            assert!(bad.parse::<RepoName>().is_err(), "{bad}");
        }
    }
}
