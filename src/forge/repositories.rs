//! Repositories, and who may write to them.

use anyhow::Result;
use serde::Deserialize;

use super::failure::{explain, unless};
use super::http::encode;
use super::server::is_name;
use super::{Forge, RepoName, RepositoryRecord};
use crate::error::advise;
use crate::text::one_line;

impl Forge {
    /// Use its `full_name` in later calls: a renamed repository redirects, but searches by its old owner find nothing.
    pub fn repository(&self, repo: &RepoName) -> Result<RepositoryRecord> {
        self.client.get(&format!("repos/{repo}"))
    }

    /// The repositories of an organisation or a user that the token can see, by name. Forks and archived ones count.
    pub fn repositories_of(&self, owner: &str) -> Result<Vec<RepositoryRecord>> {
        if !is_name(owner) {
            return Err(advise(format!("`{}` is not an organisation's name", one_line(owner)), "give the name alone"));
        }
        let mut repositories = match unless(&[404], self.client.list(&format!("orgs/{owner}/repos")))? {
            Some(repositories) => repositories,
            None => self.repositories_of_user(owner)?,
        };
        // A list that changes while it is read can repeat an entry on the next page.
        repositories.sort_by(|left, right| left.full_name.cmp(&right.full_name));
        repositories.dedup_by(|left, right| left.full_name == right.full_name);
        Ok(repositories)
    }

    fn repositories_of_user(&self, owner: &str) -> Result<Vec<RepositoryRecord>> {
        let mut repositories = self.client.list(&format!("users/{owner}/repos"))?;
        // On GitHub those are only the public ones, whatever the token can see.
        if !self.is_gitea() && self.client.token.is_some() {
            let granted = self.repositories_of_token()?.into_iter();
            repositories.extend(granted.filter(|repository| repository.full_name.owner().eq_ignore_ascii_case(owner)));
        }
        Ok(repositories)
    }

    /// The repositories that a user's token owns or was invited to, or that an app's token is installed on.
    fn repositories_of_token(&self) -> Result<Vec<RepositoryRecord>> {
        #[derive(Deserialize)]
        struct InstallationPage {
            repositories: Vec<RepositoryRecord>,
        }
        if self.login()?.is_some() {
            return self.client.list("user/repos?affiliation=owner,collaborator");
        }
        let pages: Vec<InstallationPage> = self.client.pages("installation/repositories")?;
        Ok(pages.into_iter().flat_map(|page| page.repositories).collect())
    }

    /// Whether a user has write access. An event's `author_association` does not say.
    pub fn can_write(&self, repo: &RepoName, login: &str) -> Result<bool> {
        #[derive(Deserialize)]
        struct Collaborator {
            permission: String,
        }
        if !is_name(login.trim_end_matches("[bot]")) {
            return Ok(false);
        }
        let access =
            self.client.get::<Collaborator>(&format!("repos/{repo}/collaborators/{}/permission", encode(login)));
        let access = match unless(&[404], access) {
            Err(error) if self.is_gitea() => {
                let hint = "Gitea tells only a repository's administrators what others may do; use such a token";
                return Err(explain(error, 403, hint));
            }
            access => access?,
        };
        match access {
            Some(access) => Ok(matches!(access.permission.as_str(), "owner" | "admin" | "maintain" | "write")),
            // Either there is no such user, or the token cannot see the repository, which is an error.
            None => self.repository(repo).map(|_| false),
        }
    }
}
