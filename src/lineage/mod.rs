//! Finds the same function in another version of a project.
//!
//! [`follow`] is strict, for an edit that has to be proved. [`between`] and [`earlier`] pair up all that a commit
//! touched. [`pair_off`] is the matching that they share with lists of findings, which have no code to go by.

mod changes;
mod follow;
mod pairing;
mod residue;

pub use changes::{
    Change, ChangedFunctions, between, callers, changed_paths, earlier, farther, in_files, nearest, unparsed, utilities,
};
pub use follow::follow;
pub use pairing::pair_off;
pub use residue::{Accounted, changed_pieces, markup, stray_edit};
