//! Pull requests: publishing plans, fixing issues and reviewing changes.

pub mod autofix;
pub mod branch;
pub mod config;
pub mod publish;
pub mod review;
