//! Carries a fix to its copies: plans, adapters and verification.

pub mod checks;
pub mod compare;
pub mod frozen;
mod plan;
mod record;
pub mod transplant;

pub use checks::Checks;
pub use compare::Comparison;
pub use plan::{Plan, PlannedCopy, Status, Terms};
pub use record::{Adaptation, Adapter, CopyResult, Place, Verification};
