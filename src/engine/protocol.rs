//! What passes between fixrelay and its workers.

use std::io::{self, Read, Write};

use serde::{Deserialize, Serialize};

use super::Stop;

/// The first argument that makes the binary a worker.
pub const WORKER_ARGUMENT: &str = "--isolate-worker";

/// The exit codes with which a worker says why it gave up.
pub const EXIT_TIMEOUT: i32 = 70;
pub const EXIT_MEMORY: i32 = 71;

#[derive(Serialize, Deserialize)]
pub struct Batch<'a> {
    /// All tasks go to the worker's frozen isolate; otherwise each gets a fresh one.
    pub shared: bool,
    /// Send each reply at once, so that a crash can be pinned on the call that caused it.
    pub flush_each: bool,
    /// [`super::RunSettings`] as JSON.
    pub settings: &'a str,
    pub memory_bytes: u64,
    pub output_limit: u32,
    /// Each as [`super::Input::to_json`] gives it.
    #[serde(borrow)]
    pub inputs: Vec<&'a str>,
    #[serde(borrow)]
    pub tasks: Vec<Task<'a>>,
}

/// One slice and its calls. The worker replies until every call is covered.
#[derive(Clone, Serialize, Deserialize)]
pub struct Task<'a> {
    pub code: &'a str,
    pub mapping: Option<&'a str>,
    pub calls: Vec<Call>,
    /// CPU time for loading and for each call.
    pub budget_micros: u64,
}

/// Calls come in groups. Each starts from a newly loaded slice, and a call that hits a limit ends only its group.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Call {
    /// An index into the batch's inputs.
    pub input: u32,
    pub starts_group: bool,
    /// In place of the task's, which is still the one for loading.
    pub budget_micros: Option<u64>,
}

/// Whether an input, as JSON, is more than a list of arguments.
pub fn is_scene(input: &str) -> bool {
    input.starts_with('{')
}

#[derive(Serialize, Deserialize)]
pub struct Reply<'a> {
    /// The outcome as JSON, or the limit that was hit.
    #[serde(borrow)]
    pub outcome: Result<&'a str, Stop>,
    pub volatile: bool,
    pub covers: Covers,
}

/// The calls that a reply's outcome stands for.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Covers {
    Call,
    RestOfGroup,
    RestOfTask,
}

pub fn write_frame(to: &mut impl Write, message: &impl Serialize) -> io::Result<()> {
    let mut frame = postcard::to_extend(message, vec![0; 4]).map_err(io::Error::other)?;
    let length = u32::try_from(frame.len() - 4).map_err(io::Error::other)?;
    frame[..4].copy_from_slice(&length.to_le_bytes());
    to.write_all(&frame)
}

pub fn read_frame<'a, T: Deserialize<'a>>(from: &mut impl Read, buffer: &'a mut Vec<u8>) -> io::Result<T> {
    let mut length = [0; 4];
    from.read_exact(&mut length)?;
    buffer.resize(u32::from_le_bytes(length) as usize, 0);
    from.read_exact(buffer)?;
    postcard::from_bytes(buffer).map_err(io::Error::other)
}
