//! The command line: one file a command, which parses, asks and prints. The work is done in `usecase`.

mod adapt;
mod arguments;
mod audit;
mod autofix;
mod capture;
mod clean;
mod common;
mod completions;
mod demo;
mod discover;
mod finish;
mod fix;
mod prepare;
mod probe;
mod prompt;
mod publish;
mod relay;
mod report;
mod review;
mod scan;
mod schema;
mod terminal;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

pub use common::{Common, Exit, Format, here};

use arguments::Parsed;

const AFTER_HELP: &str = "\
Example:
  fixrelay relay HEAD --to ~/code/*

Every command also takes its request as JSON, with --json or --input; `fixrelay schema COMMAND` prints the fields.
Results go to standard output and progress to standard error. NO_COLOR turns colour off.

Exit codes:
  0  done, whatever the verdicts
  1  a verification, check or audit failed
  2  bad input or broken integrity";

#[derive(Parser)]
#[command(name = "fixrelay", version, about, max_term_width = 110, after_help = AFTER_HELP)]
pub struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    common: Common,
}

#[derive(Subcommand)]
#[allow(clippy::large_enum_variant, reason = "there is only ever one")]
enum Command {
    Relay(Parsed<relay::Request>),
    Capture(Parsed<capture::Request>),
    Scan(Parsed<scan::Request>),
    Probe(Parsed<probe::Request>),
    Discover(Parsed<discover::Request>),
    Prepare(Parsed<prepare::Request>),
    Prompt(Parsed<prompt::Request>),
    Adapt(Parsed<adapt::Request>),
    Finish(Parsed<finish::Request>),
    Report(report::Request),
    Audit(Parsed<audit::Request>),
    Publish(Parsed<publish::Request>),
    Fix(fix::Request),
    Autofix(Parsed<autofix::Request>),
    Review(Parsed<review::Request>),
    Demo(demo::Request),
    Clean(Parsed<clean::Request>),
    Schema(schema::Request),
    Completions(completions::Request),
}

pub fn main() -> ExitCode {
    if std::env::args_os().nth(1).is_some_and(|first| first == crate::engine::WORKER_ARGUMENT) {
        return crate::engine::serve().map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS);
    }
    let Cli { command, common } = Cli::parse();
    match run(command, &common) {
        Ok(Exit::Done) => ExitCode::SUCCESS,
        Ok(Exit::Failed) => ExitCode::from(1),
        Ok(Exit::Broken) => ExitCode::from(2),
        Err(error) => {
            common::print_error(&format!("{error:#}"), crate::error::hint_of(&error));
            ExitCode::from(2)
        }
    }
}

fn run(command: Command, common: &Common) -> anyhow::Result<Exit> {
    match command {
        Command::Relay(Parsed(request)) => relay::run(&common.request(request)?, common),
        Command::Capture(Parsed(request)) => capture::run(&common.request(request)?, common),
        Command::Scan(Parsed(request)) => scan::run(&common.request(request)?, common),
        Command::Probe(Parsed(request)) => probe::run(&common.request(request)?, common),
        Command::Discover(Parsed(request)) => discover::run(&common.request(request)?, common),
        Command::Prepare(Parsed(request)) => prepare::run(&common.request(request)?, common),
        Command::Prompt(Parsed(request)) => prompt::run(&common.request(request)?, common),
        Command::Adapt(Parsed(request)) => adapt::run(&common.request(request)?, common),
        Command::Finish(Parsed(request)) => finish::run(&common.request(request)?, common),
        Command::Report(request) => report::run(request, common),
        Command::Audit(Parsed(request)) => audit::run(&common.request(request)?, common),
        Command::Publish(Parsed(request)) => publish::run(&common.request(request)?, common),
        Command::Fix(request) => fix::run(request, common),
        Command::Autofix(Parsed(request)) => autofix::run(&common.request(request)?, common),
        Command::Review(Parsed(request)) => review::run(&common.request(request)?, common),
        Command::Demo(request) => demo::run(request, common),
        Command::Clean(Parsed(request)) => clean::run(&common.request(request)?, common),
        Command::Schema(request) => schema::run(request, common),
        Command::Completions(request) => completions::run(request, common),
    }
}
