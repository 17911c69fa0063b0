//! Pull requests: publishing plans, fixing issues and reviewing changes.

pub mod autofix;
pub mod branch;
pub mod publish;
pub mod review;
