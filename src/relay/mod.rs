//! Carries a fix to its copies: plans, adapters and verification.

pub mod transplant;
