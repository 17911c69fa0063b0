//! Carries a fix to its copies: plans, adapters and verification.

pub mod adapt;
mod brief;
pub mod clean;
pub mod compare;
mod inputs;
mod pin;
mod plan;
mod prepare;
mod record;
pub mod replace;
pub mod transplant;
mod trial;
mod verify;
mod version;

pub use brief::brief;
pub use compare::Comparison;
pub use pin::repository_of;
pub use plan::{Plan, PlannedCopy, Status, Terms};
pub use prepare::{BaselineFailure, Preparation, prepare};
pub use record::{Adaptation, Adapter, CopyResult, Place, Verification};
pub use verify::Verifier;
