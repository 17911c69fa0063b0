//! The command line: one file a command. Printing, colour and exit codes live here.

mod common;
mod fix;

use std::process::ExitCode;

use clap::{Parser, Subcommand};
use console::style;

pub use common::{Common, Exit, Format};

use crate::text::printable;

#[derive(Parser)]
#[command(name = "fixrelay", version, about, max_term_width = 110)]
pub struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    common: Common,
}

#[derive(Subcommand)]
enum Command {
    Fix(fix::Request),
}

pub fn main() -> ExitCode {
    let Cli { command, common } = Cli::parse();
    let result = match command {
        Command::Fix(request) => fix::run(request, &common),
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
