//! What fixrelay does for a user. Each use case is a function `run` from a `Request` to a result, both plain data.
//!
//! Nothing here prints or reads a terminal: progress and questions go to the [`Requester`] of the [`Workspace`].
//! The doc comments of a request are its help on the command line, and its descriptions in the JSON Schema.

pub mod adapt;
pub mod audit;
pub mod autofix;
pub mod capture;
pub mod clean;
pub mod discover;
pub mod finish;
mod limits;
pub mod mine;
pub mod plans;
pub mod prepare;
pub mod probe;
pub mod prompt;
pub mod publish;
pub mod relay;
pub mod relay_many;
pub mod review;
pub mod scan;
pub mod twins;
mod workspace;

use std::path::Path;

use anyhow::Result;

pub use limits::LimitOptions;
pub use workspace::Workspace;

use crate::bot::publish::Publication;
use crate::discover::{Probe, Progress};
use crate::witness::Witness;

/// Whoever asked for the work.
pub trait Requester: Send + Sync {
    fn tell(&self, update: Update);

    /// The index of the chosen answer, or `None` if there is no answer.
    fn choose(&self, question: &str, answers: &[String]) -> Result<Option<usize>>;

    /// No answer means no.
    fn confirm(&self, question: &str) -> Result<bool>;

    /// Follows one long step, until it is dropped.
    fn progress(&self, doing: &'static str) -> Box<dyn Progress>;

    /// Like [`Requester::progress`], for work that is counted in items and not in bytes.
    fn progress_in_items(&self, doing: &'static str) -> Box<dyn Progress> {
        self.progress(doing)
    }
}

/// What a use case has to say before its result is ready.
pub enum Update<'a> {
    /// A line of progress or a warning. It may hold the words of a model or a server.
    Note(&'a str),
    /// The use case works with this witness, in the run with this folder.
    Using(&'a Witness, &'a Path),
    /// `relay` has captured its witness.
    Captured(&'a capture::Captured),
    /// `relay` has found the copies.
    Searched(&'a discover::Discovered),
    /// `relay` starts on a copy that may take long.
    Adapting(&'a Probe),
    /// `publish` is done with one plan.
    Published(&'a Publication),
}
