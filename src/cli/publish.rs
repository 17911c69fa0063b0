//! `fixrelay publish`.

use super::{Common, Exit};

#[derive(clap::Args, Default, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
pub struct Request {}

pub fn run(_: Request, _: &Common) -> anyhow::Result<Exit> {
    anyhow::bail!("publish is not built yet")
}
