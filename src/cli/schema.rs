//! `fixrelay schema`.

use anyhow::Result;
use schemars::{JsonSchema, Schema, schema_for};
use serde::{Deserialize, Serialize};

use super::common::write_out;
use super::{Common, Exit};
use crate::error::Code;
use crate::witness::Witness;

/// Print the JSON Schema of the witness or of a command's request
#[derive(clap::Args, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
#[command(after_help = "Example:\n  fixrelay schema witness\n  fixrelay schema capture")]
pub struct Request {
    /// `witness`, or a command [default: list the names]
    pub name: Option<String>,
}

type NamedSchema = (&'static str, fn() -> Schema);

macro_rules! schemas {
    ($($command:ident),*) => {
        &[("witness", || schema_for!(Witness)), $((stringify!($command), || schema_for!(super::$command::Request))),*]
    };
}

const SCHEMAS: &[NamedSchema] = schemas![
    relay, capture, scan, twins, probe, discover, prepare, prompt, adapt, finish, report, audit, mine, publish, fix,
    autofix, review, mcp, demo, clean
];

pub fn run(request: Request, common: &Common) -> Result<Exit> {
    let names: Vec<&str> = SCHEMAS.iter().map(|(name, _)| *name).collect();
    let Some(name) = common.request(request)?.name else {
        return common.print(&names, |names| names.join("\n")).map(|()| Exit::Done);
    };
    let unknown = || {
        let (hint, choices) = (format!("there are {}", names.join(", ")), names.iter().map(|it| it.to_string()));
        Code::NotFound.offer(format!("there is no schema called `{name}`"), hint, choices.collect())
    };
    let mut schema = SCHEMAS.iter().find(|(known, _)| *known == name).ok_or_else(unknown)?.1();
    let kind = if name == "witness" { "" } else { " request" };
    schema.insert("title".into(), format!("fixrelay {name}{kind}").into());
    write_out(&serde_json::to_string_pretty(&schema)?)?;
    Ok(Exit::Done)
}
