//! One tool call, in a process of its own. So a crash costs only that call, a cancelled call really stops, and
//! nothing that a call reads or prints can touch the protocol's streams.
//!
//! The server writes the [`Call`] as a line of JSON and keeps the pipe open. The process answers with a line for each
//! [`Event`], and dies as soon as that pipe closes.

use std::io::{BufRead, BufReader, Write};
use std::process::{ChildStdin, Command, Stdio};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use indicatif::HumanBytes;
use nix::sys::signal::{Signal, raise};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tokio::sync::mpsc::{UnboundedReceiver, unbounded_channel};

use super::input::Arguments;
use super::session::Session;
use super::{Settings, answers, tools};
use crate::discover::Progress;
use crate::error::Code;
use crate::process::secrets;
use crate::usecase::{Requester, Update, Workspace};

/// The first argument of such a process.
pub const CALL_ARGUMENT: &str = "--internal-tool-call";

const BETWEEN_REPORTS: Duration = Duration::from_millis(500);

#[derive(Serialize, Deserialize)]
pub struct Call {
    pub settings: Settings,
    pub tool: String,
    pub arguments: Arguments,
}

#[derive(Serialize, Deserialize)]
pub enum Event {
    Progress(String),
    Answer(String),
    Error(Value),
}

/// Dropping it ends the process, and with that all that the process started.
pub struct RunningCall {
    events: UnboundedReceiver<Event>,
    _lifeline: ChildStdin,
}

impl Call {
    pub fn start(&self) -> Result<RunningCall> {
        let line = serde_json::to_string(self)? + "\n";
        let mut command = Command::new(std::env::current_exe()?);
        command.arg(CALL_ARGUMENT).stdin(Stdio::piped()).stdout(Stdio::piped());
        if !self.settings.allows_commands {
            // A partial clone would fetch what it lacks, with whatever program its configuration names.
            command.env("GIT_NO_LAZY_FETCH", "1");
        }
        let mut child = command.spawn().context("cannot start fixrelay; if it was upgraded, restart the server")?;
        let (mut lifeline, output) = child.stdin.take().zip(child.stdout.take()).context("the call has no pipes")?;
        let (sender, events) = unbounded_channel();
        std::thread::spawn(move || {
            let lines = BufReader::new(output).lines().map_while(Result::ok);
            lines.filter_map(|line| serde_json::from_str::<Event>(&line).ok()).for_each(|it| _ = sender.send(it));
            child.wait().ok();
        });
        lifeline.write_all(line.as_bytes()).context("cannot pass the call on")?;
        Ok(RunningCall { events, _lifeline: lifeline })
    }
}

impl RunningCall {
    pub async fn next_event(&mut self) -> Event {
        self.events.recv().await.unwrap_or_else(|| {
            let hint = "the server still works; its log may say why this call stopped";
            Event::Error(answers::error(&Code::Internal.advise("the call crashed or was killed", hint)))
        })
    }
}

/// The main function of a call's process.
pub fn answer_call() -> Result<()> {
    let mut line = String::new();
    std::io::stdin().read_line(&mut line)?;
    let call: Call = serde_json::from_str(&line)?;
    std::thread::spawn(|| {
        std::io::copy(&mut std::io::stdin(), &mut std::io::sink()).ok();
        // Every command is made to be killed at any point, and its children follow it.
        raise(Signal::SIGKILL).ok();
    });
    console::set_colors_enabled(false);
    send(&run(call).map_or_else(|error| Event::Error(answers::error(&error)), Event::Answer));
    Ok(())
}

fn run(Call { settings, tool, arguments }: Call) -> Result<String> {
    settings.restrict_this_process();
    let agent = Arc::new(CallingAgent::default());
    let mut workspace = Workspace::new(agent.clone(), settings.jobs)?;
    workspace.cache.clone_from(&settings.cache);
    workspace.keep_packages(settings.fetches_packages);
    let tool = tools::named(&tool).context("there is no such tool")?;
    let answer = (tool.run)(arguments, &mut Session { settings, workspace })?;
    let warnings = agent.warnings.lock().unwrap().concat();
    Ok(answer + &*warnings)
}

fn send(event: &Event) {
    if let Ok(line) = serde_json::to_string(event) {
        // If nobody is reading, this process is about to end.
        writeln!(std::io::stdout().lock(), "{line}").ok();
    }
}

/// It is never asked a question: what it must choose comes back as an error with choices.
#[derive(Default)]
struct CallingAgent {
    /// They join the answer, since few clients show progress to their model.
    warnings: Mutex<Vec<String>>,
}

impl Requester for CallingAgent {
    fn tell(&self, update: Update) {
        let Update::Note(text) = update else { return };
        let text = secrets::redact_known(text);
        if text.starts_with("warning") {
            self.warnings.lock().unwrap().push(format!("\n{text}"));
        }
        send(&Event::Progress(text));
    }

    fn choose(&self, _: &str, _: &[String]) -> Result<Option<usize>> {
        Ok(None)
    }

    fn confirm(&self, _: &str) -> Result<bool> {
        Ok(false)
    }

    fn progress(&self, doing: &'static str) -> Box<dyn Progress> {
        send(&Event::Progress(doing.into()));
        let (expected, done) = Default::default();
        Box::new(LongStep { doing, expected, done, reported: Mutex::new(Instant::now()) })
    }
}

struct LongStep {
    doing: &'static str,
    expected: AtomicU64,
    done: AtomicU64,
    reported: Mutex<Instant>,
}

impl Progress for LongStep {
    fn expect(&self, bytes: u64) {
        self.expected.fetch_add(bytes, Relaxed);
    }

    fn advance(&self, bytes: u64) {
        let done = HumanBytes(self.done.fetch_add(bytes, Relaxed) + bytes);
        let mut reported = self.reported.lock().unwrap();
        if reported.elapsed() >= BETWEEN_REPORTS {
            *reported = Instant::now();
            send(&Event::Progress(format!("{}: {done} of {}", self.doing, HumanBytes(self.expected.load(Relaxed)))));
        }
    }
}
