//! The files and lines that a failure's output points at.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;

use super::FailedCommand;
use super::chain::{Chain, folder_after};

/// Each costs a look at the disk.
const MOST_PLACES: usize = 500;

/// Stands for the project's root while the output is searched, so that a space in its name does not cut a path in two.
const ROOT_MARK: &str = "\0/";

/// Each form has three groups: the file, the line, and a column that may be empty.
static FORMS: LazyLock<Regex> = LazyLock::new(|| {
    let forms = [
        // Python
        r#"File "([^"]+)", line ([0-9]+)()"#,
        // Perl
        r" at (\S+) line ([0-9]+)()",
        // Compilers and Node; tsc; bash and dash; fish
        r"([^\s:()'`]+)(?::|\(|: line |: | \(line )([0-9]+)[:,]?([0-9]*)",
        // ESLint
        r"(?m)^(\S+\.[a-z]+)\n +([0-9]+):([0-9]*)",
    ];
    Regex::new(&forms.join("|")).expect("it is valid")
});

pub struct TracePlace {
    /// As the output has it. There may be no such file.
    pub name: PathBuf,
    /// The name, taken from the folder that the command ran in.
    pub path: PathBuf,
    pub line: u32,
    pub column: Option<u32>,
    /// It belongs to a warning or a note.
    pub is_aside: bool,
}

/// Nearest to the fault first. `root` is the project's, without symbolic links.
pub fn places(failure: &FailedCommand, root: &Path) -> Vec<TracePlace> {
    let step_start = Chain::of(&failure.command).steps[failure.suspects[0]].span.start;
    let folder = folder_after(&failure.command[..step_start], &failure.folder);
    let url = url::Url::from_directory_path(root).map(String::from).unwrap_or_default();
    let output = failure.output.replace(&url, ROOT_MARK).replace(&format!("{}/", root.display()), ROOT_MARK);
    let mut found: Vec<_> = FORMS.captures_iter(&output).collect();
    if output.contains("most recent call last") {
        found.reverse();
    }
    let place_of = |captures: &regex::Captures| {
        let (_, [name, line, column]) = captures.extract();
        // The host and port of an address.
        if name.starts_with("//") {
            return None;
        }
        // make writes `[Makefile:2: target]`.
        let name = name.strip_prefix('[').filter(|rest| !rest.contains(']')).unwrap_or(name);
        let name = name.strip_prefix(ROOT_MARK).map_or_else(|| name.into(), |rest| root.join(rest));
        let is_aside = is_aside(&output, captures.get(0)?.end());
        Some(TracePlace {
            path: folder.join(&name),
            name,
            line: line.parse().ok()?,
            column: column.parse().ok(),
            is_aside,
        })
    };
    found.iter().take(MOST_PLACES).filter_map(place_of).collect()
}

fn is_aside(output: &str, at: usize) -> bool {
    let end = output[at..].find('\n').map_or(output.len(), |length| at + length);
    let mut lines = output[..end].lines().rev();
    let line = lines.next().unwrap_or_default();
    // rustc gives the place on the line below its message.
    let message = if line.trim_start().starts_with("-->") { lines.next().unwrap_or_default() } else { line };
    ["warning:", "Warning:", " warning ", "note:", "included from"].iter().any(|mark| message.contains(mark))
}
