//! Lets `git` fetch and push with the token, and names the repository behind a checkout.

use std::path::Path;

use anyhow::Result;

use super::{Forge, RepoName};
use crate::error::advise;
use crate::repo::Repository;

const TOKEN_VARIABLE: &str = "FIXRELAY_GIT_TOKEN";

impl Forge {
    /// A checkout that fetches and pushes with the token.
    pub fn open_checkout(&self, checkout: &Path) -> Result<Repository> {
        Ok(Repository::open(checkout)?.with_variables(self.git_environment()))
    }

    /// The variables that make `git` use the token for this server and no other, without it being in an
    /// argument or a file. With no token, and for SSH or other hosts, the user's own credentials apply.
    pub fn git_environment(&self) -> Vec<(String, String)> {
        let Some(token) = &self.client.token else { return Vec::new() };
        let mut variables = vec![(TOKEN_VARIABLE.to_owned(), token.clone())];
        let origin = self.server().web().origin().ascii_serialization();
        // A helper rather than a header, which git would go on sending after a redirect to another host.
        let helper = format!(r#"!f() {{ printf 'username=x-access-token\npassword=%s\n' "${TOKEN_VARIABLE}"; }}; f"#);
        let settings = [
            // Empty values drop the header that actions/checkout leaves, and helpers that would store the token.
            (format!("http.{origin}/.extraHeader"), String::new()),
            (format!("credential.{origin}.helper"), String::new()),
            (format!("credential.{origin}.helper"), helper),
        ];
        let inherited = std::env::var("GIT_CONFIG_COUNT").ok().and_then(|count| count.parse().ok()).unwrap_or(0);
        variables.push(("GIT_CONFIG_COUNT".into(), (inherited + settings.len()).to_string()));
        for (index, (key, value)) in (inherited..).zip(settings) {
            variables.extend([(format!("GIT_CONFIG_KEY_{index}"), key), (format!("GIT_CONFIG_VALUE_{index}"), value)]);
        }
        variables
    }

    /// The repository on this forge that a checkout's `origin` names.
    pub fn repository_of(&self, checkout: &Path) -> Result<RepoName> {
        let [written, expanded] = Repository::open(checkout).and_then(|opened| opened.origin()).map_err(|error| {
            let cause = format!("cannot find the git remote named origin of {}: {error:#}", checkout.display());
            advise(cause, "add it with `git remote add origin URL`, or name the repository with --repository")
        })?;
        // `insteadOf` can expand a short name into the forge's address, or turn that address into a mirror's.
        self.server().repository_at(&written).or_else(|_| self.server().repository_at(&expanded))
    }
}
