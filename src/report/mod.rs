//! Results in each format. Other people's text stays text in all of them.

pub mod findings;
pub mod sarif;
pub mod table;
