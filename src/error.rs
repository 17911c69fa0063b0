//! Errors that tell the user what to try.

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

/// The hint of the first error in the chain that has one.
pub fn hint_of(error: &anyhow::Error) -> Option<&str> {
    let advice = error.chain().filter_map(|cause| cause.downcast_ref::<Advice>());
    advice.map(|advice| advice.hint.as_str()).find(|hint| !hint.is_empty())
}
