//! The command line: one file a command. Printing, colour and exit codes live here.

mod adapt;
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
mod search;

use std::process::ExitCode;

use clap::{Parser, Subcommand};
use console::style;

pub use common::{Common, Exit, Format};

use crate::text::printable;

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
    Relay(relay::Request),
    Capture(capture::Request),
    Scan(scan::Request),
    Probe(probe::Request),
    Discover(discover::Request),
    Prepare(prepare::Request),
    Prompt(prompt::Request),
    Adapt(adapt::Request),
    Finish(finish::Request),
    Report(report::Request),
    Audit(audit::Request),
    Publish(publish::Request),
    Fix(fix::Request),
    Autofix(autofix::Request),
    Review(review::Request),
    Demo(demo::Request),
    Clean(clean::Request),
    Schema(schema::Request),
    Completions(completions::Request),
}

pub fn main() -> ExitCode {
    if std::env::args_os().nth(1).is_some_and(|first| first == crate::engine::WORKER_ARGUMENT) {
        return crate::engine::serve().map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS);
    }
    let Cli { command, common } = Cli::parse();
    let result = match command {
        Command::Relay(request) => relay::run(request, &common),
        Command::Capture(request) => capture::run(request, &common),
        Command::Scan(request) => scan::run(request, &common),
        Command::Probe(request) => probe::run(request, &common),
        Command::Discover(request) => discover::run(request, &common),
        Command::Prepare(request) => prepare::run(request, &common),
        Command::Prompt(request) => prompt::run(request, &common),
        Command::Adapt(request) => adapt::run(request, &common),
        Command::Finish(request) => finish::run(request, &common),
        Command::Report(request) => report::run(request, &common),
        Command::Audit(request) => audit::run(request, &common),
        Command::Publish(request) => publish::run(request, &common),
        Command::Fix(request) => fix::run(request, &common),
        Command::Autofix(request) => autofix::run(request, &common),
        Command::Review(request) => review::run(request, &common),
        Command::Demo(request) => demo::run(request, &common),
        Command::Clean(request) => clean::run(request, &common),
        Command::Schema(request) => schema::run(request, &common),
        Command::Completions(request) => completions::run(request, &common),
    };
    match result {
        Ok(Exit::Done) => ExitCode::SUCCESS,
        Ok(Exit::Failed) => ExitCode::from(1),
        Ok(Exit::Broken) => ExitCode::from(2),
        Err(error) => {
            eprintln!("{} {}", style("error:").for_stderr().red().bold(), printable(&format!("{error:#}")));
            if let Some(hint) = crate::error::hint_of(&error) {
                eprintln!("{} {}", style("hint:").for_stderr().cyan(), printable(hint));
            }
            ExitCode::from(2)
        }
    }
}
