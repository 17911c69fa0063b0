//! `fixrelay clean`.

use anyhow::Result;
use clap::Arg;

use super::arguments::{Arguments, positional, switch};
use super::{Common, Exit};
use crate::text::{count, one_line};
use crate::usecase::clean;
pub use crate::usecase::clean::Request;

impl Arguments for Request {
    const EXAMPLE: &str = "Example:\n  fixrelay clean ~/runs/csv";

    fn arguments() -> Vec<Arg> {
        vec![positional("run", "RUN"), switch("force")]
    }
}

pub fn run(request: &Request, common: &Common) -> Result<Exit> {
    common.print(&clean::run(request, &common.workspace())?, |cleaned| {
        format!("Removed {}, with {}.", one_line(&cleaned.removed.to_string_lossy()), count(cleaned.plans, "plan"))
    })?;
    Ok(Exit::Done)
}
