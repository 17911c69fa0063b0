//! A Model Context Protocol server, through which a coding agent makes the requests of `usecase`.
//!
//! `server` speaks the protocol, and gives each tool call a process of its own (`call`). There, `tools` turns the call
//! into requests, `guard` refuses what the user has not allowed, and `answers` words the result for a model.

mod answers;
mod call;
mod fix;
mod guard;
mod input;
mod parts;
mod server;
mod session;
mod tools;

use std::num::NonZeroUsize;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

pub use call::{CALL_ARGUMENT, answer_call};
pub use server::serve;

/// What the user chose when starting the server. No tool can change it.
#[derive(Clone, Serialize, Deserialize)]
pub struct Settings {
    /// The only folders that tools work in, without links. None lies in another.
    pub folders: Vec<PathBuf>,
    pub allows_commands: bool,
    pub fetches_packages: bool,
    pub cache: Option<PathBuf>,
    pub jobs: Option<NonZeroUsize>,
}
