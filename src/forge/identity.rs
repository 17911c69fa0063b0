//! Tells our own comments from look-alikes. Anyone can paste a marker, so the author must be us too.

use std::sync::OnceLock;

use anyhow::Result;
use serde_json::{Value, json};

use super::failure::{explain, unless};
use super::http::encode;
use super::{Account, Comment, Forge};

const WORKFLOW_LOGIN: &str = "github-actions[bot]";

#[derive(Default)]
pub(super) struct Identity {
    user: OnceLock<Option<String>>,
    app: OnceLock<Option<String>>,
}

impl Forge {
    /// The account that the token belongs to. A workflow's token and an app's have none.
    pub fn login(&self) -> Result<Option<&str>> {
        remembered(&self.identity.user, || {
            let user = self.client.get::<Account>("user");
            if self.is_gitea() {
                let user = user.map_err(|error| explain(error, 403, "give the token the read:user scope"))?;
                return Ok(Some(user.login));
            }
            Ok(unless(&[403, 404], user)?.map(|user| user.login))
        })
    }

    /// Whether this is the account that our writes appear under.
    pub fn is_us(&self, user: &Account) -> Result<bool> {
        if self.client.token.is_none() {
            return Ok(false);
        }
        Ok(match (self.login()?, user.login.strip_suffix("[bot]")) {
            (Some(login), _) => login.eq_ignore_ascii_case(&user.login),
            (None, Some(app)) => user.login == WORKFLOW_LOGIN || self.app_name()? == Some(app),
            (None, None) => false,
        })
    }

    /// Only the GraphQL API tells an app's token whose it is.
    fn app_name(&self) -> Result<Option<&str>> {
        remembered(&self.identity.app, || {
            let path = if self.server().api().path().ends_with("/api/v3/") { "../graphql" } else { "graphql" };
            let reply = unless(&[403, 404], self.client.query::<Value>(path, &json!({"query": "{viewer{login}}"})))?;
            let login = reply.as_ref().and_then(|reply| reply["data"]["viewer"]["login"].as_str());
            Ok(login.map(|login| login.trim_end_matches("[bot]").to_owned()))
        })
    }

    /// The first of these comments that we wrote under this key.
    pub(super) fn ours_among<'a>(&self, comments: &'a [Comment], key: &str) -> Result<Option<&'a Comment>> {
        let marker = marker(key);
        for comment in comments.iter().filter(|comment| comment.body.starts_with(&marker)) {
            if self.is_us(&comment.user)? {
                return Ok(Some(comment));
            }
        }
        Ok(None)
    }
}

/// The hidden first line by which we know a comment of ours.
fn marker(key: &str) -> String {
    format!("<!-- fixrelay:v1:{} -->", encode(key).replace("%3A", ":"))
}

pub(super) fn marked(key: &str, body: &str) -> String {
    format!("{}\n{body}", marker(key))
}

fn remembered(cell: &OnceLock<Option<String>>, ask: impl FnOnce() -> Result<Option<String>>) -> Result<Option<&str>> {
    if let Some(known) = cell.get() {
        return Ok(known.as_deref());
    }
    let answer = ask()?;
    Ok(cell.get_or_init(|| answer).as_deref())
}
