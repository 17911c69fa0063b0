//! The command line: one file a command, which parses, asks and prints. The work is done in `usecase`.

mod adapt;
mod answer;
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
mod mcp;
mod mine;
mod paging;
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
mod usage;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::process::ExitCode;

use clap::{Parser, Subcommand};
use serde::Serialize;

pub use common::{Common, Exit, Format, here};

use crate::error::{Advice, Code};
use arguments::{CommandArguments, Spelled};
use paging::Paged;

/// As for any Rust program that panics.
const PANIC_EXIT: u8 = 101;

const AFTER_HELP: &str = "\
Example:
  fixrelay audit .                     # find common bugs in this project
  fixrelay relay HEAD --to ~/code/*    # carry the fix that you just committed to its copies

Every command also takes its request as JSON, with --json or --input.
Its result and any error are then JSON too. `fixrelay schema COMMAND` prints the fields.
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
    Audit(Paged<Spelled<audit::Request>>),
    Relay(Spelled<relay::Request>),
    Mine(Spelled<mine::Request>),
    Capture(Spelled<capture::Request>),
    Scan(Paged<Spelled<scan::Request>>),
    Twins(Paged<Spelled<twins::Request>>),
    Probe(Spelled<probe::Request>),
    Discover(Paged<Spelled<discover::Request>>),
    Prepare(Spelled<prepare::Request>),
    Prompt(Spelled<prompt::Request>),
    Adapt(Spelled<adapt::Request>),
    Finish(Spelled<finish::Request>),
    Report(Paged<report::Request>),
    Publish(Spelled<publish::Request>),
    Fix(fix::Request),
    Autofix(Spelled<autofix::Request>),
    Review(Spelled<review::Request>),
    Mcp(mcp::Request),
    Demo(demo::Request),
    Clean(Spelled<clean::Request>),
    Schema(schema::Request),
    Completions(completions::Request),
}

pub fn main() -> ExitCode {
    let is_started_as = |argument: &str| std::env::args_os().nth(1).is_some_and(|first| first == argument);
    if is_started_as(crate::engine::WORKER_ARGUMENT) {
        return crate::engine::serve().map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS);
    }
    if is_started_as(crate::mcp::CALL_ARGUMENT) {
        return crate::mcp::answer_call().map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS);
    }
    let Cli { command, common } = Cli::try_parse().unwrap_or_else(|error| refuse_usage(&error));
    let (exit, error) = match catch_unwind(AssertUnwindSafe(|| run(command, &common))) {
        Ok(Ok(exit)) => (exit as u8, None),
        Ok(Err(error)) => (Exit::Broken as u8, Some(Advice::of(&error))),
        Err(_) => {
            let hint = "this is a bug in fixrelay; please report it, with what was printed on standard error";
            (PANIC_EXIT, Some(Advice::new(Code::Internal, "fixrelay crashed", hint)))
        }
    };
    let unprinted = answer::finish(error.as_ref().filter(|_| common.wants_json())).err().as_ref().map(Advice::of);
    for Advice { cause, hint, .. } in error.iter().chain(&unprinted) {
        common::print_error(cause, Some(hint.as_str()).filter(|hint| !hint.is_empty()));
    }
    ExitCode::from(if unprinted.is_some() { Exit::Broken as u8 } else { exit })
}

/// Also prints the help and the version, which the parser hands over as errors.
fn refuse_usage(error: &clap::Error) -> ! {
    if error.use_stderr() && usage::asks_for_json(std::env::args_os().skip(1)) {
        answer::finish(Some(&usage::advice(error))).ok();
    }
    error.exit()
}

fn run_paged<R: CommandArguments + Serialize + Default>(
    Paged { request: Spelled(request), paging }: Paged<Spelled<R>>,
    common: &Common,
    run: fn(&R, &Common) -> anyhow::Result<Exit>,
) -> anyhow::Result<Exit> {
    paging.around(common, || run(&common.request(request)?, common))
}

fn run(command: CliCommand, common: &Common) -> anyhow::Result<Exit> {
    match command {
        CliCommand::Relay(Spelled(request)) => relay::run(&common.request(request)?, common),
        CliCommand::Capture(Spelled(request)) => capture::run(&common.request(request)?, common),
        CliCommand::Scan(paged) => run_paged(paged, common, scan::run),
        CliCommand::Twins(paged) => run_paged(paged, common, twins::run),
        CliCommand::Probe(Spelled(request)) => probe::run(&common.request(request)?, common),
        CliCommand::Discover(paged) => run_paged(paged, common, discover::run),
        CliCommand::Prepare(Spelled(request)) => prepare::run(&common.request(request)?, common),
        CliCommand::Prompt(Spelled(request)) => prompt::run(&common.request(request)?, common),
        CliCommand::Adapt(Spelled(request)) => adapt::run(&common.request(request)?, common),
        CliCommand::Finish(Spelled(request)) => finish::run(&common.request(request)?, common),
        CliCommand::Report(Paged { request, paging }) => {
            paging.of_report().around(common, || report::run(request, common))
        }
        CliCommand::Audit(paged) => run_paged(paged, common, audit::run),
        CliCommand::Mine(Spelled(request)) => mine::run(&common.request(request)?, common),
        CliCommand::Publish(Spelled(request)) => publish::run(&common.request(request)?, common),
        CliCommand::Fix(request) => fix::run(request, common),
        CliCommand::Autofix(Spelled(request)) => autofix::run(&common.request(request)?, common),
        CliCommand::Review(Spelled(request)) => review::run(&common.request(request)?, common),
        CliCommand::Mcp(request) => mcp::run(request, common),
        CliCommand::Demo(request) => demo::run(request, common),
        CliCommand::Clean(Spelled(request)) => clean::run(&common.request(request)?, common),
        CliCommand::Schema(request) => schema::run(request, common),
        CliCommand::Completions(request) => completions::run(request, common),
    }
}
