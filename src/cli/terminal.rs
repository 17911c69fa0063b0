//! The person at the terminal: what they are told while a use case works, and what they are asked.

use std::path::PathBuf;
use std::sync::LazyLock;

use anyhow::Result;
use indicatif::{MultiProgress, ProgressBar, ProgressFinish, ProgressStyle};

use super::common::{ask, confirm, write_out};
use super::{Format, capture, discover, publish};
use crate::discover::Progress;
use crate::markdown;
use crate::process::secrets;
use crate::report::witness_title;
use crate::text::{one_line, printable};
use crate::usecase::{Requester, Update};

/// A note must not be written into a bar.
static BARS: LazyLock<MultiProgress> = LazyLock::new(MultiProgress::new);

pub struct TerminalUser {
    pub format: Format,
    /// Paths below it are shown from there.
    pub here: PathBuf,
}

impl Requester for TerminalUser {
    fn tell(&self, update: Update) {
        // Output that cannot be written is reported when the result is printed.
        let show = |text: String| _ = write_out(&text);
        let is_text = self.format == Format::Text;
        match update {
            // A workflow's runner must not take the line for a command.
            Update::Note(text) => BARS.suspend(|| eprintln!("{}", markdown::defused(&secrets::redact_known(text)))),
            Update::Using(witness, run) => {
                eprintln!("{}", markdown::defused(&one_line(&format!("Witness: {}", witness_title(witness)))));
                eprintln!("Run: {}", one_line(&run.to_string_lossy()));
            }
            Update::Captured(captured) if is_text => show(capture::text(captured) + "\n"),
            Update::Searched(findings) if is_text => show(discover::text(findings, &self.here)),
            Update::Captured(_) | Update::Searched(_) => {}
            Update::Adapting(probe) => eprintln!("Working on {}", one_line(&probe.location(&self.here))),
            Update::Published(publication) => {
                publish::print_failure(publication);
                if self.format != Format::Json {
                    show(publish::text(publication));
                }
            }
        }
    }

    fn choose(&self, question: &str, answers: &[String]) -> Result<Option<usize>> {
        let numbered: String = (1..).zip(answers).map(|(number, answer)| format!("\n  {number}. {answer}")).collect();
        let answer = ask(&printable(&format!("{question}{numbered}\n[1-{}]", answers.len())))?;
        let number = answer.and_then(|answer| answer.parse::<usize>().ok());
        Ok(number.filter(|number| (1..=answers.len()).contains(number)).map(|number| number - 1))
    }

    fn confirm(&self, question: &str) -> Result<bool> {
        confirm(&one_line(question))
    }

    fn progress(&self, doing: &'static str) -> Box<dyn Progress> {
        bar(doing, "{msg} {wide_bar} {bytes}/{total_bytes}")
    }

    fn progress_in_items(&self, doing: &'static str) -> Box<dyn Progress> {
        bar(doing, "{msg} {wide_bar} {human_pos}/{human_len}")
    }
}

fn bar(doing: &'static str, template: &str) -> Box<dyn Progress> {
    let style = ProgressStyle::with_template(template).expect("a valid template");
    Box::new(BARS.add(ProgressBar::new(0).with_style(style).with_message(doing).with_finish(ProgressFinish::AndClear)))
}

impl Progress for ProgressBar {
    fn expect(&self, bytes: u64) {
        self.inc_length(bytes);
    }

    fn advance(&self, bytes: u64) {
        self.inc(bytes);
    }
}
