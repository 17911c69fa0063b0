//! fixrelay finds the copies of a fixed bug by running them, and carries the fix to each.
//!
//! Only `cli` prints; everything else returns values.

#![deny(clippy::print_stdout, clippy::print_stderr)]

pub mod audit;
pub mod bot;
pub mod checks;
#[allow(clippy::print_stdout, clippy::print_stderr)]
pub mod cli;
pub mod config;
pub mod diff;
pub mod discover;
pub mod edit;
pub mod engine;
pub mod error;
pub mod file_kind;
pub mod files;
pub mod forge;
pub mod http;
pub mod lineage;
pub mod markdown;
pub mod mcp;
pub mod mine;
pub mod model;
pub mod packages;
pub mod paths;
pub mod process;
pub mod proof;
pub mod relay;
pub mod repair;
pub mod repo;
pub mod report;
pub mod state;
pub mod stored;
pub mod syntax;
pub mod text;
pub mod twins;
pub mod usecase;
pub mod witness;
