//! Lets `git` fetch and push with the token, and names the repository behind a checkout.

use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result};

use super::{Forge, RepoName};
use crate::error::advise;

const TOKEN_VARIABLE: &str = "FIXRELAY_GIT_TOKEN";

impl Forge {
    /// `git` in a folder, ready for the arguments of a fetch or a push.
    pub fn git(&self, folder: &Path) -> Command {
        let mut git = Command::new("git");
        git.arg("-C").arg(folder).envs(self.git_environment()).stdin(Stdio::null());
        git
    }

    /// The variables that make `git` use the token for this server and no other, without it being in an
    /// argument or a file. With no token, and for SSH or other hosts, the user's own credentials apply.
    pub fn git_environment(&self) -> Vec<(String, String)> {
        let mut variables = vec![("GIT_TERMINAL_PROMPT".to_owned(), "0".to_owned())];
        // Hooks can be files of the working tree, and would run with our environment.
        let mut settings = vec![("core.hooksPath".to_owned(), "/dev/null".to_owned())];
        settings.push(("core.fsmonitor".into(), "false".into()));
        if let Some(token) = &self.client.token {
            variables.push((TOKEN_VARIABLE.into(), token.clone()));
            let origin = self.server().web().origin().ascii_serialization();
            // A helper rather than a header, which git would go on sending after a redirect to another host.
            let helper =
                format!(r#"!f() {{ printf 'username=x-access-token\npassword=%s\n' "${TOKEN_VARIABLE}"; }}; f"#);
            settings.extend([
                // Empty values drop the header that actions/checkout leaves, and helpers that would store the token.
                (format!("http.{origin}/.extraHeader"), String::new()),
                (format!("credential.{origin}.helper"), String::new()),
                (format!("credential.{origin}.helper"), helper),
            ]);
        }
        let inherited = std::env::var("GIT_CONFIG_COUNT").ok().and_then(|count| count.parse().ok()).unwrap_or(0);
        variables.push(("GIT_CONFIG_COUNT".into(), (inherited + settings.len()).to_string()));
        for (index, (key, value)) in (inherited..).zip(settings) {
            variables.extend([(format!("GIT_CONFIG_KEY_{index}"), key), (format!("GIT_CONFIG_VALUE_{index}"), value)]);
        }
        variables
    }

    /// The repository on this forge that a checkout's `origin` names.
    pub fn repository_of(&self, checkout: &Path) -> Result<RepoName> {
        let ask = |arguments: &[&str]| -> Result<String> {
            let output =
                Command::new("git").arg("-C").arg(checkout).args(arguments).output().context("cannot run git")?;
            if !output.status.success() {
                let hint =
                    "add one with `git remote add origin URL`, or name the repository with --repository OWNER/NAME";
                return Err(advise(format!("{} has no git remote named origin", checkout.display()), hint));
            }
            Ok(String::from_utf8_lossy(&output.stdout).into_owned())
        };
        // `insteadOf` can expand a short name into the forge's address, or turn that address into a mirror's.
        let (expanded, written) = (ask(&["remote", "get-url", "origin"])?, ask(&["config", "remote.origin.url"])?);
        self.server().repository_at(&written).or_else(|_| self.server().repository_at(&expanded))
    }
}
