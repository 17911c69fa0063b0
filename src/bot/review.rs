//! Reviews a change.
