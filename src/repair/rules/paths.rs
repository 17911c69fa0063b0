//! Paths that do not exist: mistyped, not made yet, or in another folder.

use std::path::Path;

use super::case::requote;
use super::pattern::mentions;
use super::{Case, known, no_remedy, remedy};
use crate::repair::project::{self, entries};
use crate::repair::shell::{Word, quote};
use crate::repair::spelling::{closest, only, slip_cost};
use crate::repair::{Remedy, among};

const MISSING: &[&str] = &[
    "no such file",
    "does not exist",
    "not found",
    "not a directory",
    "directory nonexistent",
    "can't cd",
    "cannot open",
    "can't open",
    "cannot find",
    "could not find",
    "unknown command",
    "error occurred while redirecting",
];

/// A project's tool, run one folder above the project.
pub fn wrong_folder(case: &Case) -> Option<Remedy> {
    const SIGNS: [(&str, &[&str]); 5] = [
        ("package.json", &["could not read package.json", "no package.json", "couldn't find a package.json"]),
        ("Cargo.toml", &["could not find `cargo.toml`"]),
        ("pyproject.toml", &["could not find a pyproject.toml", "no `pyproject.toml` found"]),
        ("Makefile", &["no makefile found"]),
        (".git", &["not a git repository"]),
    ];
    let (marker, _) = SIGNS.iter().find(|(_, signs)| case.output.says(signs)).filter(|_| !among("cd", case.tool))?;
    match only(entries(&case.folder).into_iter().filter(|name| case.path(name).join(marker).exists())) {
        Some(name) if !name.starts_with(['-', '.']) && !case.words.is_empty() => {
            remedy(format!("{marker} is in {name}, not here."), case.preceded_by(&format!("cd {}", quote(&name))))
        }
        _ => no_remedy(format!("There is no {marker} in this folder or above it.")),
    }
}

/// A file or folder to be made, or entered, whose folder does not exist.
pub fn missing_folder(case: &Case) -> Option<Remedy> {
    let is_missing = |word: &&Word| is_reported_missing(case, word);
    let made = match case.tool {
        "cd" | "touch" | "tee" => case.operands().find(is_missing),
        "cp" | "mv" | "ln" if !case.output.says(&["cannot stat"]) => {
            let sources_exist = case.operands().rev().skip(1).all(|it| it.expands || case.path(&it.text).exists());
            case.operands().next_back().filter(is_missing).filter(|_| sources_exist || case.failure.exit_code.is_none())
        }
        "git" if case.subcommand() == "mv" && case.output.says(&["failed: no such file", "destination directory"]) => {
            case.operands().next_back()
        }
        _ => None,
    };
    let word = made.or_else(|| case.command.writes.iter().find(is_missing))?;
    let takes_many = among("cp mv", case.tool) && case.operands().count() > 2;
    let is_folder = made.is_some() && (case.tool == "cd" || takes_many) || word.text.ends_with('/');
    let folder = if is_folder { word.text.trim_end_matches('/') } else { word.text.rsplit_once('/')?.0 };
    if case.path(folder).is_file() && case.tool == "cd" {
        let action = case.splice(word.span.clone(), &requote(word, folder.rsplit_once('/')?.0));
        return remedy(format!("{folder} is a file; this goes to its folder."), action);
    }
    if case.path(folder).exists() || folder.contains(['$', '*', '`']) && word.expands {
        return None;
    }
    // A guess must not decide what gets overwritten.
    let overwrites = |meant: &String| {
        let mut sources = case.operands().rev().skip(1).filter_map(|source| Path::new(&source.text).file_name());
        case.path(meant).is_file() || sources.any(|name| case.path(meant).join(name).exists())
    };
    let meant = meant_path(case, folder, true).map(|meant| format!("{meant}{}", &word.text[folder.len()..]));
    if let Some(meant) = meant.filter(|meant| !overwrites(meant)) {
        return case.correct(word, &meant);
    }
    remedy(
        format!("The folder {folder} does not exist."),
        case.preceded_by(&format!("mkdir -p {}", requote(word, folder))),
    )
}

pub fn mistyped(case: &Case) -> Option<Remedy> {
    // A guess must not decide what gets deleted.
    if among(known::HARMFUL_PROGRAMS, case.tool) || case.tool == "git" {
        return None;
    }
    // `cd My Documents`
    let operands: Vec<&Word> = case.operands().collect();
    if let [first, .., last] = operands[..]
        && let joined = operands.iter().map(|word| word.text.as_str()).collect::<Vec<_>>().join(" ")
        && case.path(&joined).exists()
    {
        return remedy(
            "A name with spaces needs quotes.",
            case.splice(first.span.start..last.span.end, &requote(first, &joined)),
        );
    }
    let program = case.words.first().filter(|word| word.text.contains('/'));
    let words = program.into_iter().chain(operands).chain(&case.command.reads);
    let mut missing = words.filter(|word| !case.path(&word.text).exists() && is_reported_missing(case, word));
    missing.find_map(|word| case.correct(word, &meant_path(case, &word.text, false)?))
}

fn is_reported_missing(case: &Case, word: &Word) -> bool {
    let name = word.text.trim_start_matches(['~', '.']).trim_end_matches('/');
    let name = name.strip_prefix('/').unwrap_or(name);
    // Some tools name the file on one line and give the cause on the next.
    let is_apart = name.contains('.') && case.output.says(&["caused by: no such file", "cause: no such file"]);
    case.output.lines_with(if is_apart { &["error"] } else { MISSING }).any(|line| mentions(line, name))
}

/// The existing path that a missing one was meant to be.
pub fn meant_path(case: &Case, typed: &str, is_folder: bool) -> Option<String> {
    let mut meant: Vec<String> = Vec::new();
    let parts: Vec<&str> = typed.split('/').collect();
    for (index, part) in parts.iter().enumerate() {
        let above: String = meant.iter().map(|part| format!("{part}/")).collect();
        if case.path(&format!("{above}{part}")).exists() {
            meant.push((*part).to_owned());
            continue;
        }
        let folder = case.path(&above);
        let mut names = entries(&folder);
        names.retain(|name| {
            !name.starts_with('-') && (folder.join(name).is_dir() || !is_folder && index + 1 == parts.len())
        });
        let stem = |name: &str| Path::new(name).file_stem().map(ToOwned::to_owned);
        let is_code = |name: &str| name.rsplit('.').next().is_some_and(|it| among("js mjs cjs jsx ts tsx", it));
        let by_stem = || {
            only(
                names
                    .iter()
                    .filter(|name| stem(name) == stem(part) && (!part.contains('.') || is_code(name) && is_code(part))),
            )
        };
        let by_near_stem = || {
            only(names.iter().filter(|name| name.rsplit_once('.').is_some_and(|it| slip_cost(part, it.0).is_some())))
        };
        match closest(part, &names).or_else(by_stem).or_else(by_near_stem) {
            Some(name) => meant.push(name.clone()),
            None => return elsewhere(case, typed, is_folder),
        }
    }
    Some(meant.join("/")).filter(|meant| meant != typed)
}

/// The one place below this folder, or the folder above, that has the path.
fn elsewhere(case: &Case, typed: &str, is_folder: bool) -> Option<String> {
    if typed.starts_with(['/', '~']) || is_folder && case.tool != "cd" || among("mv cp", case.tool) {
        return None;
    }
    let bare = typed.trim_start_matches("./");
    let below = only(project::sources(&case.folder).filter(|path| path.ends_with(bare) && path.is_dir() == is_folder));
    let above = format!("../{bare}");
    let is_above = case.path(&above).exists() && case.folder != project::root(&case.folder);
    below
        .map(|path| project::typed_from(&case.folder, &path))
        .or(is_above.then_some(above))
        .filter(|it| !it.starts_with('-'))
}
