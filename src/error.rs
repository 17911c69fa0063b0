//! Errors that tell the user what to try.

use nix::sys::resource::{RLIM_INFINITY, Resource, getrlimit};

/// A cause, and apart from it the next thing to try, which may be empty.
#[derive(Clone, Debug, serde::Serialize, thiserror::Error)]
#[error("{cause}")]
pub struct Advice {
    pub cause: String,
    pub hint: String,
}

impl Advice {
    /// An error as plain data.
    pub fn of(error: &anyhow::Error) -> Advice {
        Advice { cause: format!("{error:#}"), hint: hint_of(error).unwrap_or_default().into() }
    }
}

pub fn advise(cause: impl Into<String>, hint: impl Into<String>) -> anyhow::Error {
    Advice { cause: cause.into(), hint: hint.into() }.into()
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
    let advice = error.chain().filter_map(|cause| cause.downcast_ref::<Advice>());
    advice.map(|advice| advice.hint.as_str()).find(|hint| !hint.is_empty())
}
