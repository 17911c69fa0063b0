//! Finds the same function in another version of a project.
//!
//! [`follow`] is strict, for an edit that has to be proved. [`between`] and [`earlier`] pair up all that a commit
//! touched. [`pair_off`] is the matching that they share with lists of findings, which have no code to go by.

mod changes;
mod follow;
mod pairing;

pub use changes::{Change, Changes, between, changed_paths, earlier, in_files, unparsed, utilities};
pub use follow::{Alignment, follow, words};
pub use pairing::pair_off;
