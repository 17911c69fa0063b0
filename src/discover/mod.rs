//! Finds a bug's copies: the funnel from every function to a few verdicts, over a fleet of repositories.

pub mod cache;
mod card;
mod chosen;
mod cutting;
mod excerpt;
mod fit;
pub mod fleet;
mod funnel;
mod group;
mod idlers;
mod index;
mod pasted;
mod probe;
mod query;
pub mod scan;
mod summary;
mod triage;
mod turns;

pub use chosen::Chosen;
pub use excerpt::Excerpt;
pub use fit::Intake;
pub use fleet::{Discovery, Fleet, Progress, discover};
pub use funnel::{Examined, Findings, Options, Search, Subject};
pub use index::IndexedCode;
pub use probe::{Evidence, Probe};
pub use query::Query;
pub use summary::{Counts, NotRun, Problem, SearchedRepo, Skip, Summary};
