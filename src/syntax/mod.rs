//! Parses a file once into an outline, finds its functions, and cuts each out with what it refers to.

mod candidate;
mod classes;
mod fetched;
mod flow;
mod generated;
mod globals;
mod importers;
mod language;
mod likeness;
mod locate;
mod markup;
mod module;
mod nesting;
pub mod outline;
mod parse;
mod position;
mod project;
mod resolve;
pub mod slice;
pub mod transpile;
mod walk;

pub use crate::file_kind::is_source_path;
pub use candidate::{Candidate, Target};
pub use generated::is_generated_path;
pub use globals::{OF_A_WORLD, is_array_member, is_mutating_method, is_number_member, is_string_member};
pub use language::Language;
pub use likeness::{Likeness, Scorer};
pub use locate::Selector;
pub use module::Module;
pub use outline::{Outline, Range};
pub use parse::{PARSER_STACK, parse, range_of, with_parser_stack};
pub use position::{Position, Positions};
pub use project::{Import, Project, Snapshot};
pub use resolve::is_built_in_module;
pub use slice::{Piece, Reach, Slice, Unsliceable};
pub use walk::pattern_of;
