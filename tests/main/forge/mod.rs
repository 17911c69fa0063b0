//! The forge client: GitHub's own behaviour against a mock, and the rest against a real Gitea.

pub mod gitea;
pub mod github;
mod on_gitea;
mod on_github;
mod settings;
mod transport;

use fixrelay::forge::{LineComment, NewPull};

fn new_pull(head: &str, body: &str) -> NewPull {
    NewPull { head: head.into(), base: "trunk".into(), title: "Fix it".into(), body: body.into(), draft: false }
}

fn line_comment(path: &str, line: u32, key: &str) -> LineComment {
    LineComment { path: path.into(), line, body: format!("About {key}"), key: key.into() }
}

/// An error as the user reads it, with its hint.
#[track_caller]
fn told<T>(result: anyhow::Result<T>) -> String {
    let error = result.err().expect("an error");
    format!("{error:#}\nhint: {}", fixrelay::error::hint_of(&error).unwrap_or_default())
}

#[track_caller]
fn assert_says<T>(result: anyhow::Result<T>, phrases: &[&str]) {
    let told = told(result);
    assert!(phrases.iter().all(|phrase| told.contains(phrase)), "expected {phrases:?} in: {told}");
}
