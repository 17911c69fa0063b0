//! Errors that tell the user what to try.

/// A cause, and apart from it the next thing to try.
#[derive(Debug, thiserror::Error)]
#[error("{cause}")]
pub struct Advice {
    pub cause: String,
    pub hint: String,
}

pub fn advise(cause: impl Into<String>, hint: impl Into<String>) -> anyhow::Error {
    Advice { cause: cause.into(), hint: hint.into() }.into()
}

/// The hint of the first error in the chain that has one.
pub fn hint_of(error: &anyhow::Error) -> Option<&str> {
    error.chain().find_map(|cause| cause.downcast_ref::<Advice>()).map(|advice| advice.hint.as_str())
}
