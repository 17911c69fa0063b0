//! Exact-match edits, applied all or nothing.
