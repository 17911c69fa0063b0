//! Carries a fix to its copies: plans, adapters and verification.

pub mod adapt;
mod brief;
pub mod clean;
mod combined;
mod edits;
mod pin;
mod plan;
mod prepare;
mod record;
pub mod replace;
pub mod transplant;
mod vendored;
mod verify;

pub use brief::brief;
pub use combined::{CombinedFix, FurtherFix};
pub use pin::repository_of;
pub use plan::{Plan, PlannedCopy, Status, Terms};
pub use prepare::{BaselineFailure, Preparation, advice_of, prepare};
pub use record::{Adaptation, Adapter, Verification};
pub use vendored::is_vendored;
pub use verify::Verifier;
