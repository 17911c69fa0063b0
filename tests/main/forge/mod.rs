//! The forge client: GitHub's own behaviour against a mock, and the rest against a real Gitea.

pub mod gitea;
pub mod github;
mod on_gitea;
mod on_github;
mod settings;
mod transport;

use fixrelay::forge::{Forge, LineComment, NewPull};

use crate::world::World;

/// Runs git with the forge's token, and the world's configuration instead of the user's.
fn git_in(world: &World, forge: &Forge, folder: &str, arguments: &[&str]) -> anyhow::Result<String> {
    let git = fixrelay::repo::Git::new(world.path(folder), arguments).variables(&forge.git_environment());
    let git = git.with(|job| job.env("HOME", world.path("home")).env("GIT_CONFIG_NOSYSTEM", "1"));
    git.with(|job| job.env_remove("XDG_CONFIG_HOME").env_remove("GIT_CONFIG_GLOBAL").env("no_proxy", "*")).output()
}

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
