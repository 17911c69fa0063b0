//! Tests of transplant.
