//! The conversation of a repair. Remedies go to standard output; questions and commands' output do not.

use std::io::{IsTerminal, Write};

use anyhow::Result;
use console::style;

use crate::cli::common::{ask, confirm};
use crate::repair::{Action, Operator, Remedy, RemedySource};
use crate::text::{one_line, printable};

pub struct RepairTerminal {
    yes: bool,
    dry_run: bool,
    /// Standard output is kept for the JSON result.
    is_json: bool,
    is_mid_line: bool,
}

impl RepairTerminal {
    pub fn new(yes: bool, dry_run: bool, is_json: bool) -> RepairTerminal {
        RepairTerminal { yes, dry_run, is_json, is_mid_line: false }
    }

    pub fn end_line(&mut self) {
        if std::mem::take(&mut self.is_mid_line) {
            self.show("\n");
        }
    }

    fn show(&self, text: &str) {
        // Where the result goes to a program or a file, whoever is asked must still see what about.
        let will_ask = !self.yes && !self.dry_run && std::io::stdin().is_terminal();
        if self.is_json || will_ask && !std::io::stdout().is_terminal() {
            write!(std::io::stderr(), "{text}").ok();
        } else {
            write!(std::io::stdout(), "{text}").and_then(|()| std::io::stdout().flush()).ok();
        }
    }
}

impl Operator for RepairTerminal {
    fn echo(&mut self, output: &[u8]) {
        std::io::stderr().write_all(output).ok();
    }

    fn explain(&mut self, piece: &str) {
        self.is_mid_line = true;
        self.show(&printable(piece));
    }

    fn note(&mut self, text: &str) {
        self.end_line();
        writeln!(std::io::stderr(), "{}", style(printable(text)).for_stderr().dim()).ok();
    }

    fn propose(&mut self, remedy: &Remedy) {
        if remedy.source != RemedySource::Model {
            self.explain(&remedy.explanation);
        }
        self.end_line();
        match &remedy.action {
            Action::Instead(command) | Action::Before(command) => {
                self.show(&format!("Proposed: {}\n", style(printable(command)).bold()));
            }
            Action::Patch { patch, .. } => self.show(&patch.diff().lines().map(coloured).collect::<String>()),
            Action::Info(_) => {}
        }
    }

    fn agrees(&mut self, action: &Action) -> Result<bool> {
        if !self.yes && !std::io::stdin().is_terminal() {
            self.note("there is no terminal to ask at; --yes applies it");
        }
        Ok(self.yes || confirm(if action.command().is_some() { "Run it?" } else { "Apply it?" })?)
    }

    fn accepts_risk(&mut self, command: &str, risk: &str) -> Result<bool> {
        let warning = format!("`{}` {risk}.", one_line(command));
        let answer = ask(&format!("{} Type \"yes\" to run it:", style(&warning).for_stderr().yellow().bold()))?;
        if answer.is_none() {
            self.note(&format!("{warning} That needs its own confirmation at a terminal, which --yes does not give."));
        }
        Ok(answer.is_some_and(|answer| answer.eq_ignore_ascii_case("yes")))
    }
}

fn coloured(line: &str) -> String {
    let text = style(printable(line));
    let text = match line.as_bytes() {
        [b'-', b'-', b'-', b' ', ..] | [b'+', b'+', b'+', b' ', ..] => text.bold(),
        [b'+', ..] => text.green(),
        [b'-', ..] => text.red(),
        [b'@', ..] => text.cyan(),
        _ => text,
    };
    format!("{text}\n")
}
