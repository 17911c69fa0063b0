//! What one call of a function came to.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Effects, effect, value};

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Outcome {
    /// A value in the tagged encoding; for an async function, what its promise gave.
    Returned(Value),
    Threw {
        name: String,
        #[serde(default)]
        message: String,
        /// What was thrown, if it has more than a name and a message, such as a `code`.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        carries: Option<Value>,
    },
    /// The call did not run to an end that says anything about the function.
    Stopped { kind: Stop, detail: String },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Stop {
    Load,
    /// It needs a capability, an import or a variable that it cannot have.
    Denied,
    Timeout,
    Memory,
    Output,
    Unsettled,
    Crash,
    /// The case is costly, and the others show that the function is no copy.
    Skipped,
}

impl Stop {
    /// Whether it is how a call that never ends is stopped. Recursion without end hits the limit on memory.
    pub fn is_endless(self) -> bool {
        matches!(self, Stop::Timeout | Stop::Memory | Stop::Unsettled)
    }

    /// Whether another machine or another moment might see something else.
    pub fn is_circumstantial(self) -> bool {
        matches!(self, Stop::Timeout | Stop::Memory | Stop::Crash)
    }
}

impl Outcome {
    pub fn stopped(kind: Stop, detail: impl Into<String>) -> Outcome {
        Outcome::Stopped { kind, detail: detail.into() }
    }

    pub fn value(&self) -> Option<&Value> {
        if let Outcome::Returned(value) = self { Some(value) } else { None }
    }

    /// What an input that watches effects saw.
    pub fn effects(&self) -> Option<Effects> {
        effect::from_value(self.value()?)
    }

    /// Whether it is all that another function's outcome, or a stored one, states. Copies rename their classes.
    pub fn meets(&self, stated: &Outcome) -> bool {
        match (self, stated) {
            (Outcome::Returned(actual), Outcome::Returned(stated)) => value::meets(actual, stated),
            _ => self == stated,
        }
    }

    /// Whether a part of it could not be looked into, so that an equal outcome may still differ.
    pub fn has_unknown(&self) -> bool {
        match self {
            Outcome::Returned(value) | Outcome::Threw { carries: Some(value), .. } => value::has_unknown(value),
            _ => false,
        }
    }

    /// Whether it may have failed only because the built-ins of a shared isolate are frozen.
    pub(super) fn may_be_from_sharing(&self) -> bool {
        let (Outcome::Threw { message, .. } | Outcome::Stopped { detail: message, .. }) = self else { return false };
        // An argument that is a string or a number is read-only anywhere.
        let is_of_primitive = message.contains("of string '") || message.contains("of number '");
        let signs = ["read only property", "not extensible", "Cannot redefine", "Cannot delete property"];
        signs.iter().any(|sign| message.contains(sign)) && !is_of_primitive
    }

    pub fn stop(&self) -> Option<Stop> {
        if let Outcome::Stopped { kind, .. } = self { Some(*kind) } else { None }
    }
}

/// Values are compared structurally, errors by name, and stops by kind.
impl PartialEq for Outcome {
    fn eq(&self, other: &Outcome) -> bool {
        match (self, other) {
            (Outcome::Returned(a), Outcome::Returned(b)) => value::same(a, b),
            (Outcome::Threw { name: a, .. }, Outcome::Threw { name: b, .. }) => a == b,
            (Outcome::Stopped { kind: a, .. }, Outcome::Stopped { kind: b, .. }) => a == b,
            _ => false,
        }
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Outcome::Returned(returned) => f.write_str(&value::show(returned)),
            Outcome::Threw { name, message, .. } if message.is_empty() => write!(f, "throws {name}"),
            Outcome::Threw { name, message, .. } => write!(f, "throws {name}: {message}"),
            Outcome::Stopped { kind: Stop::Load, detail } => write!(f, "would not load: {detail}"),
            Outcome::Stopped { detail, .. } => f.write_str(detail),
        }
    }
}
