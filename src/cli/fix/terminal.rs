//! The conversation of a repair. Remedies go to standard output; questions and commands' output do not.

use std::io::{IsTerminal, Write};

use anyhow::Result;
use console::style;

use crate::cli::common::{ask, confirm};
use crate::repair::{Action, Operator, Remedy, RemedySource};
use crate::text::{one_line, printable};

pub struct RepairTerminal {
    dry_run: bool,
    /// Standard output is kept for the JSON result.
    is_json: bool,
    is_mid_line: bool,
}

impl RepairTerminal {
    pub fn new(dry_run: bool, is_json: bool) -> RepairTerminal {
        RepairTerminal { dry_run, is_json, is_mid_line: false }
    }

    pub fn end_line(&mut self) {
        if std::mem::take(&mut self.is_mid_line) {
            self.show("\n");
        }
    }

    fn show(&self, text: &str) {
        // Where the result goes to a program or a file, whoever is asked must still see what about.
        let will_ask = !self.dry_run && can_ask();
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
            Action::Instead(command) | Action::Before(command) | Action::Edit(command) => {
                self.show(&format!("Proposed: {}\n", style(printable(command)).bold()));
            }
            Action::Patch { patch, .. } => self.show(&patch.diff().lines().map(coloured).collect::<String>()),
            Action::Info(_) => {}
        }
    }

    fn confirms(&mut self, question: &str) -> Result<bool> {
        if !can_ask() {
            self.note("there is no terminal to ask at");
        }
        confirm(question)
    }

    fn chooses(&mut self, question: &str, lines: &[&str]) -> Result<Option<usize>> {
        let menu: String =
            lines.iter().zip(1..).map(|(line, number)| format!("  {number}  {}\n", one_line(line))).collect();
        let answer = ask(&format!("{menu}{question} [1-{}, or Enter for none]", lines.len()))?;
        let number = answer.and_then(|answer| answer.parse::<usize>().ok());
        Ok(number.filter(|number| (1..=lines.len()).contains(number)).map(|number| number - 1))
    }
}

pub fn can_ask() -> bool {
    std::io::stdin().is_terminal() && std::io::stderr().is_terminal()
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
