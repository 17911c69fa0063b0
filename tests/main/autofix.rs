//! Tests of autofix.
