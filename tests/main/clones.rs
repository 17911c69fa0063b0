//! Tests of clones.
