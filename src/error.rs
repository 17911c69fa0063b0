//! Errors that tell the user what to try, and a program what kind of error it met.

use std::io::ErrorKind;
use std::path::Path;

use nix::sys::resource::{RLIM_INFINITY, Resource, getrlimit};
use serde::Serialize;
use serde_json::{Value, json};

use crate::text::shorten_in_the_middle;

/// In characters. A message quotes what was wrong, and that may be megabytes long.
const LONGEST_LINE: usize = 2000;

/// A cause, and apart from it the next thing to try, which may be empty.
#[derive(Clone, Debug, Serialize, thiserror::Error)]
#[error("{cause}")]
pub struct Advice {
    pub code: Code,
    pub cause: String,
    pub hint: String,
    /// The values that the request could name instead.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub choices: Vec<String>,
}

/// What a program branches on. docs/programs.md lists these names, so none may change.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Code {
    InvalidRequest,
    NotFound,
    Ambiguous,
    NoRun,
    NoWitness,
    NotReproduced,
    Uncommitted,
    CheckFailed,
    Tampered,
    NotAllowed,
    TryLater,
    Internal,
    Other,
}

impl Code {
    pub fn advise(self, cause: impl Into<String>, hint: impl Into<String>) -> anyhow::Error {
        Advice::new(self, cause, hint).into()
    }

    /// Like [`Code::advise`], with the values to choose from.
    pub fn offer(self, cause: impl Into<String>, hint: impl Into<String>, choices: Vec<String>) -> anyhow::Error {
        Advice { choices, ..Advice::new(self, cause, hint) }.into()
    }
}

impl Advice {
    pub fn new(code: Code, cause: impl Into<String>, hint: impl Into<String>) -> Advice {
        Advice { code, cause: cause.into(), hint: hint.into(), choices: Vec::new() }
    }

    /// An error as plain data. Its code and choices are those of the first error in the chain that has a code.
    pub fn of(error: &anyhow::Error) -> Advice {
        let coded = advice_in(error).find(|advice| advice.code != Code::Other);
        let (code, choices) = coded.map_or((Code::Other, Vec::new()), |advice| (advice.code, advice.choices.clone()));
        let cause = format!("{error:#}");
        let cause = cause.split_inclusive('\n').map(|line| shorten_in_the_middle(line, LONGEST_LINE)).collect();
        Advice { code, cause, hint: hint_of(error).unwrap_or_default().into(), choices }
    }

    /// What a program gets as the `error` of an answer.
    pub fn to_json(&self) -> Value {
        json!({ "code": self.code, "message": self.cause, "hint": self.hint, "choices": self.choices })
    }
}

/// For an error that no program would branch on. Others take a [`Code`].
pub fn advise(cause: impl Into<String>, hint: impl Into<String>) -> anyhow::Error {
    Code::Other.advise(cause, hint)
}

/// For a path that the user named.
pub fn unreadable(path: &Path, error: &std::io::Error) -> anyhow::Error {
    let code = if error.kind() == ErrorKind::NotFound { Code::NotFound } else { Code::Other };
    code.advise(format!("cannot read {}: {error}", path.display()), "check the path")
}

/// For a request that could not be parsed. Serde names the fields or values that would do only in its message.
pub fn invalid_json(lead: &str, error: &anyhow::Error, hint: &str) -> anyhow::Error {
    let cause = format!("{lead}: {error:#}");
    let is_unknown_name = cause.contains("unknown field `") || cause.contains("unknown variant `");
    let expected = cause.rsplit_once("`, expected ").filter(|_| is_unknown_name).map_or("", |(_, names)| names);
    let choices = expected.split('`').skip(1).step_by(2).map(String::from).collect();
    Code::InvalidRequest.offer(cause, hint, choices)
}

/// For something that the system would not start.
pub fn short_of_resources(cause: String) -> anyhow::Error {
    let hint = match getrlimit(Resource::RLIMIT_AS) {
        Ok((limit, _)) if limit != RLIM_INFINITY => format!(
            "address space is limited to {} MiB, and V8 and the parser reserve gigabytes that they never use; \
             run `ulimit -v unlimited`, and cap memory with --memory-mb",
            limit >> 20
        ),
        _ => "check the limits on memory and processes (`ulimit -a`, or the container's)".to_owned(),
    };
    advise(cause, hint)
}

/// The hint of the first error in the chain that has one.
pub fn hint_of(error: &anyhow::Error) -> Option<&str> {
    advice_in(error).map(|advice| advice.hint.as_str()).find(|hint| !hint.is_empty())
}

fn advice_in(error: &anyhow::Error) -> impl Iterator<Item = &Advice> {
    error.chain().filter_map(|cause| cause.downcast_ref::<Advice>())
}
