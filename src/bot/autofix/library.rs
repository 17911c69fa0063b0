//! The files that a model may read, and the passages of them that it is shown.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::Path;

use anyhow::Result;
use rayon::prelude::*;

use crate::files;
use crate::repo::Repository;
use crate::text::{count, shorten};

const LARGEST_FILE: u64 = 2 << 20;
/// The characters in one passage.
pub const PASSAGE: usize = 12_000;
const MOST_HITS: usize = 40;
const MOST_HITS_IN_A_FILE: usize = 8;

/// Where projects tell contributors and coding tools how to work.
const GUIDANCE: [&str; 7] = [
    "AGENTS.md",
    ".specify/memory/constitution.md",
    ".cursorrules",
    ".cursor/rules",
    "CONTRIBUTING.md",
    ".github/CONTRIBUTING.md",
    "docs/CONTRIBUTING.md",
];

pub struct Library {
    /// Texts by path. Links, binaries, and secret and ignored files are not here, and so cannot be shown.
    pub files: BTreeMap<String, String>,
}

impl Library {
    pub fn of(root: &Path) -> Result<Library> {
        let repository = Repository::open(root)?;
        let tracked = repository.tracked_files()?;
        let paths: Vec<&str> =
            tracked.iter().map(|file| &*file.path).filter(|path| !repository.hides(path.as_ref())).collect();
        let read = |path: &str| {
            let full = root.join(path);
            full.symlink_metadata().ok().filter(|found| found.is_file() && found.len() <= LARGEST_FILE)?;
            let bytes = std::fs::read(full).ok()?;
            let (text, is_malformed) = files::decode(&bytes);
            (!is_malformed && !text.contains('\0')).then(|| (path.to_owned(), text.into_owned()))
        };
        Ok(Library { files: paths.into_par_iter().filter_map(read).collect() })
    }

    /// The guidance at the root, and in each folder above one of the paths.
    pub fn guidance<'a>(&self, paths: impl IntoIterator<Item = &'a str>) -> Vec<&str> {
        let mut folders: Vec<&Path> = paths.into_iter().flat_map(|path| Path::new(path).ancestors().skip(1)).collect();
        folders.push(Path::new(""));
        folders.sort_unstable();
        folders.dedup();
        let places = folders.iter().flat_map(|folder| GUIDANCE.map(|name| folder.join(name)));
        let below = |place: std::path::PathBuf| {
            let start = self.files.range(place.to_string_lossy().into_owned()..).map(|(path, _)| path.as_str());
            start.take_while(move |path| Path::new(path).starts_with(&place))
        };
        let mut found: Vec<&str> = Vec::new();
        for path in places.flat_map(below) {
            if !found.contains(&path) {
                found.push(path);
            }
        }
        found
    }

    /// Answers a request for `PATH` or `PATH:LINE`.
    pub fn read(&self, request: &str, room: usize) -> String {
        let request = request.trim_start_matches("./");
        let numbered =
            request.rsplit_once(':').and_then(|(path, line)| Some((path, line.split('-').next()?.parse().ok()?)));
        let (path, line) = numbered.filter(|_| !self.files.contains_key(request)).unwrap_or((request, 1));
        if self.files.contains_key(path) {
            return self.passage(path, line, room.min(PASSAGE));
        }
        let inside: Vec<&str> = self.paths().filter(|file| path == "." || Path::new(file).starts_with(path)).collect();
        if inside.is_empty() {
            return format!("{path} is not a file that you may read.");
        }
        list(&inside, room.min(PASSAGE))
    }

    /// The whole file if it fits, else as much as fits from a line on.
    pub fn passage(&self, path: &str, line: usize, room: usize) -> String {
        let text = &self.files[path];
        let lines: Vec<&str> = text.lines().collect();
        let start = if text.len() <= room { 0 } else { line.saturating_sub(1).min(lines.len()) };
        let Range { start, end } = start..start + fitting(&lines[start..], room);
        let shown = lines[start..end].join("\n");
        let about = format!("lines {} to {end} of {}", start + 1, lines.len());
        format!("<file path={path:?} shows={about:?}>\n{}\n</file>", shorten(&shown, room))
    }

    /// The paths and lines that hold a text, whatever its case.
    pub fn search(&self, wanted: &str, room: usize) -> String {
        let needle = wanted.to_lowercase();
        let holds = |text: &str| text.to_lowercase().contains(&needle);
        let hits_in = |(path, text): (&String, &String)| {
            let lines = (1..).zip(text.lines()).filter(|(_, line)| holds(line)).take(MOST_HITS_IN_A_FILE);
            let lines = lines.map(|(number, line)| format!("{path}:{number}: {}", shorten(line.trim(), 200)));
            holds(path).then(|| path.clone()).into_iter().chain(lines).collect::<Vec<_>>()
        };
        let hits: Vec<String> = self.files.par_iter().flat_map_iter(hits_in).collect();
        let hits: Vec<&str> = hits.iter().map(String::as_str).collect();
        let shown = list(&hits[..hits.len().min(MOST_HITS)], room.min(PASSAGE));
        format!("<search for={wanted:?} found={:?}>\n{shown}\n</search>", count(hits.len(), "line"))
    }

    pub fn paths(&self) -> impl Iterator<Item = &str> {
        self.files.keys().map(String::as_str)
    }
}

/// As many of the lines as fit, and how many did not.
pub fn list(lines: &[&str], room: usize) -> String {
    let shown = fitting(lines, room);
    let rest = if shown < lines.len() { format!("\n… and {} more", lines.len() - shown) } else { String::new() };
    format!("{}{rest}", lines[..shown].join("\n"))
}

/// How many lines from the start fit; at least one, if there is one.
fn fitting(lines: &[&str], room: usize) -> usize {
    let mut used = 0;
    let fits = |line: &&&str| {
        let is_first = used == 0;
        used += line.len() + 1;
        is_first || used <= room + 1
    };
    lines.iter().take_while(fits).count()
}
