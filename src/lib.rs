//! fixrelay finds the copies of a fixed bug by running them, and carries the fix to each.
//!
//! Only `cli` prints; everything else returns values.

#![deny(clippy::print_stdout, clippy::print_stderr)]

#[allow(clippy::print_stdout, clippy::print_stderr)]
pub mod cli;
pub mod edit;
pub mod error;
pub mod files;
pub mod forge;
pub mod model;
pub mod process;
pub mod repair;
pub mod text;
