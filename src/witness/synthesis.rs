//! Writes cases from the two versions of a function.
