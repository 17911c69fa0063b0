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
mod mine;
mod prepare;
mod probe;
mod prompt;
mod publish;
mod relay;
mod relay_many;
mod report;
mod review;
mod scan;
mod schema;
mod terminal;
mod twins;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

pub use common::{Common, Exit, Format, here};

use arguments::Spelled;

const AFTER_HELP: &str = "\
Example:
  fixrelay relay HEAD --to ~/code/*

Every command also takes its request as JSON, with --json or --input; `fixrelay schema COMMAND` prints the fields.
Results go to standard output and progress to standard error. NO_COLOR turns colour off.

Exit codes:
  0  done, whatever the verdicts
  1  a verification, check or audit failed
  2  bad input, the command could not run, or a plan's frozen files were changed";

#[derive(Parser)]
#[command(name = "fixrelay", version, about, max_term_width = 110, after_help = AFTER_HELP)]
pub struct Cli {
    #[command(subcommand)]
    command: CliCommand,
    #[command(flatten)]
    common: Common,
}

#[derive(Subcommand)]
#[allow(clippy::large_enum_variant, reason = "there is only ever one")]
enum CliCommand {
    Relay(Spelled<relay::Request>),
    Capture(Spelled<capture::Request>),
    Scan(Spelled<scan::Request>),
    Twins(Spelled<twins::Request>),
    Probe(Spelled<probe::Request>),
    Discover(Spelled<discover::Request>),
    Prepare(Spelled<prepare::Request>),
    Prompt(Spelled<prompt::Request>),
    Adapt(Spelled<adapt::Request>),
    Finish(Spelled<finish::Request>),
    Report(report::Request),
    Audit(Spelled<audit::Request>),
    Mine(Spelled<mine::Request>),
    Publish(Spelled<publish::Request>),
    Fix(fix::Request),
    Autofix(Spelled<autofix::Request>),
    Review(Spelled<review::Request>),
    Demo(demo::Request),
    Clean(Spelled<clean::Request>),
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

fn run(command: CliCommand, common: &Common) -> anyhow::Result<Exit> {
    match command {
        CliCommand::Relay(Spelled(request)) => relay::run(&common.request(request)?, common),
        CliCommand::Capture(Spelled(request)) => capture::run(&common.request(request)?, common),
        CliCommand::Scan(Spelled(request)) => scan::run(&common.request(request)?, common),
        CliCommand::Twins(Spelled(request)) => twins::run(&common.request(request)?, common),
        CliCommand::Probe(Spelled(request)) => probe::run(&common.request(request)?, common),
        CliCommand::Discover(Spelled(request)) => discover::run(&common.request(request)?, common),
        CliCommand::Prepare(Spelled(request)) => prepare::run(&common.request(request)?, common),
        CliCommand::Prompt(Spelled(request)) => prompt::run(&common.request(request)?, common),
        CliCommand::Adapt(Spelled(request)) => adapt::run(&common.request(request)?, common),
        CliCommand::Finish(Spelled(request)) => finish::run(&common.request(request)?, common),
        CliCommand::Report(request) => report::run(request, common),
        CliCommand::Audit(Spelled(request)) => audit::run(&common.request(request)?, common),
        CliCommand::Mine(Spelled(request)) => mine::run(&common.request(request)?, common),
        CliCommand::Publish(Spelled(request)) => publish::run(&common.request(request)?, common),
        CliCommand::Fix(request) => fix::run(request, common),
        CliCommand::Autofix(Spelled(request)) => autofix::run(&common.request(request)?, common),
        CliCommand::Review(Spelled(request)) => review::run(&common.request(request)?, common),
        CliCommand::Demo(request) => demo::run(request, common),
        CliCommand::Clean(Spelled(request)) => clean::run(&common.request(request)?, common),
        CliCommand::Schema(request) => schema::run(request, common),
        CliCommand::Completions(request) => completions::run(request, common),
    }
}
