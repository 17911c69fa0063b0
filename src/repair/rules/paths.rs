//! Paths that do not exist: mistyped, not made yet, or in another folder.

use std::path::Path;

use super::invocation::requote;
use super::pattern::mentions;
use super::{Invocation, known, no_remedy, remedy, tasks};
use crate::repair::hook::Shell;
use crate::repair::project::{self, entries};
use crate::repair::shell::{ShellLine, ShellWord, quote, tool_name};
use crate::repair::spelling::{closest, only, slip_cost};
use crate::repair::{Remedy, among, history};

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

/// The file that marks a project, the tools that look for it, and what they say when there is none.
const PROJECT_MARKS: [(&str, &str, &[&str]); 5] = [
    (
        "package.json",
        project::MANAGERS,
        &["could not read package.json", "no package.json", "couldn't find a package.json"],
    ),
    ("Cargo.toml", "cargo", &["could not find `cargo.toml`"]),
    ("pyproject.toml", "uv poetry", &["could not find a pyproject.toml", "no `pyproject.toml` found"]),
    ("Makefile", "make", &["no makefile found"]),
    (".git", "git", &["not a git repository"]),
];

fn missing_mark(call: &Invocation) -> Option<(&'static str, &'static str)> {
    PROJECT_MARKS.iter().find(|(_, _, signs)| call.output.says(signs)).map(|(marker, tools, _)| (*marker, *tools))
}

pub fn is_outside_its_project(call: &Invocation) -> bool {
    // A commit or a pull must not go to a repository that we have guessed.
    if call.tool == "git" && !super::words::is_reading(call) {
        return false;
    }
    if call.tool == "make" && (call.arguments.len() > 1 || tasks::MAKEFILES.iter().any(|name| call.path(name).exists()))
    {
        return false;
    }
    missing_mark(call)
        .is_some_and(|(marker, tools)| among(tools, call.tool) && project::find_upwards(&call.folder, marker).is_none())
}

/// A project's tool, run one folder above the project.
pub fn wrong_folder(call: &Invocation) -> Option<Remedy> {
    let (marker, _) = missing_mark(call).filter(|_| call.tool != "cd")?;
    match only(entries(&call.folder).into_iter().filter(|name| call.path(name).join(marker).exists())) {
        Some(name) if !name.starts_with(['-', '.']) && !call.words.is_empty() => {
            remedy(format!("{marker} is in {name}, not here."), call.preceded_by(&format!("cd {}", quote(&name))))
        }
        _ if project::find_upwards(&call.folder, marker).is_some() => None,
        _ => no_remedy(format!("There is no {marker} in this folder or above it.")),
    }
}

/// A file or folder to be made, or entered, whose folder does not exist.
pub fn missing_folder(call: &Invocation) -> Option<Remedy> {
    let is_missing = |word: &&ShellWord| is_reported_missing(call, word);
    // Some systems name only the first part of the path that is missing, or none.
    let is_unnamed = call.is_only_suspect() && call.output.says(MISSING);
    let made = match call.tool {
        "cd" | "touch" | "tee" => call.operands().find(is_missing).or(only(call.operands()).filter(|_| is_unnamed)),
        "cp" | "mv" | "ln" if !call.output.says(&["cannot stat"]) => {
            let sources_exist = call.operands().rev().skip(1).all(|it| it.expands || call.path(&it.text).exists());
            // A log may come from a machine that has them.
            let may_exist = sources_exist || call.failure.exit_code.is_none();
            let is_source_blamed = call.operands().rev().skip(1).any(|it| is_missing(&it) && !sources_exist);
            let destination = call.operands().next_back().filter(|_| may_exist && call.operands().count() > 1);
            destination.filter(|word| is_missing(word) || is_unnamed && !is_source_blamed)
        }
        "git" if call.subcommand() == "mv" && call.output.says(&["failed: no such file", "destination directory"]) => {
            call.operands().next_back()
        }
        _ => None,
    };
    let word = made.or_else(|| call.command.writes.iter().find(is_missing))?;
    let takes_many = among("cp mv", call.tool) && call.operands().count() > 2;
    let is_folder = made.is_some() && (call.tool == "cd" || takes_many) || word.text.ends_with('/');
    let folder = if is_folder { word.text.trim_end_matches('/') } else { word.text.rsplit_once('/')?.0 };
    if call.path(folder).is_file() && call.tool == "cd" {
        let action = call.with_word(word, &requote(word, folder.rsplit_once('/')?.0));
        return remedy(format!("{folder} is a file; this goes to its folder."), action);
    }
    if call.path(folder).exists() || folder.contains(['$', '*', '`']) && word.expands {
        return None;
    }
    // A guess must not decide what gets overwritten.
    let overwrites = |meant: &String| {
        let mut sources = call.operands().rev().skip(1).filter_map(|source| Path::new(&source.text).file_name());
        call.path(meant).is_file() || sources.any(|name| call.path(meant).join(name).exists())
    };
    let meant = meant_path(call, folder, true).map(|meant| format!("{meant}{}", &word.text[folder.len()..]));
    if let Some(meant) = meant.filter(|meant| !overwrites(meant)) {
        return call.correct(word, &meant);
    }
    if let Some(remedy) = visited_folder(call, word) {
        return Some(remedy);
    }
    remedy(
        format!("The folder {folder} does not exist."),
        call.preceded_by(&format!("mkdir -p {}", requote(word, folder))),
    )
}

/// The latest folder of that name that the shell's history spells out in full.
fn visited_folder(call: &Invocation, word: &ShellWord) -> Option<Remedy> {
    let name = Some(word.text.trim_end_matches('/')).filter(|_| among("cd ls", call.tool))?;
    let lines = history::commands(Shell::current()?.0).ok()?;
    let likely = lines.iter().rev().filter(|line| line.contains(name));
    let mut words = likely.flat_map(|line| ShellLine::words_of(line));
    let is_it =
        |text: &str| text.starts_with(['/', '~']) && Path::new(text).ends_with(name) && call.path(text).is_dir();
    let known = words.find(|word| is_it(&word.text))?;
    remedy(format!("Your history has a {name} elsewhere."), call.with_word(word, &requote(&known, &known.text)))
}

/// The arguments that are sure to be paths. Another tool's may be a target, a pattern or an option's value.
fn path_operands<'a>(call: &Invocation<'a>) -> Vec<&'a ShellWord> {
    let is_grep = among("grep egrep fgrep", call.tool);
    if !is_grep && !among("cat cd ls wc head tail stat du diff cmp", call.tool) {
        return Vec::new();
    }
    let operands = call.operands().filter(|word| word.text.parse::<u64>().is_err());
    operands.skip(usize::from(is_grep)).filter(|word| !word.expands || word.text.starts_with('~')).collect()
}

/// Whether a path is indeed not there, and no other kind of argument is reported missing.
pub fn names_a_missing_path(call: &Invocation) -> bool {
    let paths = path_operands(call);
    let is_absent = |word: &&ShellWord| !call.path(&word.text).exists();
    let mut reported = call.operands().filter(|word| is_absent(word) && is_reported_missing(call, word));
    paths.iter().copied().chain(&call.command.reads).any(|word| is_absent(&word))
        && reported.all(|word| paths.iter().any(|path| path.span == word.span))
}

pub fn names_a_folder(call: &Invocation) -> bool {
    path_operands(call).iter().any(|word| call.path(&word.text).is_dir())
}

pub fn folder_for_file(call: &Invocation) -> Option<Remedy> {
    if !call.output.says(&[": is a directory"]) {
        return None;
    }
    match call.tool {
        "cat" => remedy("That is a folder.", call.with_program("ls")),
        "grep" | "egrep" => remedy("That is a folder.", call.insert_before(call.arguments.first()?, "-r")),
        _ => None,
    }
}

/// `mkdir a/b` and `rm folder`, also where another program runs them, as `docker exec` and `hdfs dfs` do.
pub fn needs_recursion(call: &Invocation) -> Option<Remedy> {
    let forms = [
        ("mkdir", "mkdir: {}no such file", "-p", "A folder above it does not exist."),
        ("rm", "rm: {}is a directory", "-r", "That is a folder."),
    ];
    let (program, _, option, explanation) = forms.into_iter().find(|form| call.output.find(form.1).is_some())?;
    let index = call.words.iter().position(|word| tool_name(word.text.trim_start_matches('-')) == program)?;
    let next = call.words.get(index + 1).filter(|_| call.argument(option).is_none())?;
    remedy(explanation, call.insert_before(next, option))
}

/// `grep FILE PATTERN` and `ln -s LINK TARGET`.
pub fn swapped(call: &Invocation) -> Option<Remedy> {
    let operands: Vec<&ShellWord> = call.operands().collect();
    let (first, last) = (*operands.first()?, *operands.last()?);
    let exists = |word: &ShellWord| call.path(&word.text).exists();
    let explanation = match call.tool {
        "grep" | "egrep" if exists(first) && !exists(last) && is_reported_missing(call, last) => {
            "The pattern comes before the files."
        }
        "ln" if operands.len() == 2 && !exists(first) && exists(last) && call.output.says(&["file exists"]) => {
            "The target comes before the link's name."
        }
        _ => return None,
    };
    let end = call.arguments.last()?.span.end;
    let moved = format!("{} {}", call.typed(first.span.end..end).trim_start(), call.typed(first.span.clone()));
    remedy(explanation, call.splice(first.span.start..end, &moved))
}

/// `open example.com`.
pub fn web_address(call: &Invocation) -> Option<Remedy> {
    let [word] = call.arguments else { return None };
    let (_, domain) = word.text.split('/').next()?.rsplit_once('.')?;
    let is_address = among("com org net io dev edu gov info", domain) || word.text.starts_with("www.");
    if !is_address || !among("open xdg-open gnome-open kde-open", call.tool) || !call.output.says(MISSING) {
        return None;
    }
    remedy("A web address needs its scheme.", call.with_word(word, &quote(&format!("https://{}", word.text))))
}

pub fn mistyped(call: &Invocation) -> Option<Remedy> {
    // A guess must not decide what gets deleted.
    if among(known::HARMFUL_PROGRAMS, call.tool) || call.tool == "git" {
        return None;
    }
    // `cd My Documents`
    let operands: Vec<&ShellWord> = call.operands().collect();
    if let [first, .., last] = operands[..]
        && let joined = operands.iter().map(|word| word.text.as_str()).collect::<Vec<_>>().join(" ")
        && call.path(&joined).exists()
    {
        return remedy(
            "A name with spaces needs quotes.",
            call.splice(first.span.start..last.span.end, &requote(first, &joined)),
        );
    }
    let program = call.words.first().filter(|word| word.text.contains('/'));
    let words = program.into_iter().chain(operands).chain(&call.command.reads);
    let mut missing = words.filter(|word| !call.path(&word.text).exists() && is_reported_missing(call, word));
    // A file that is already among the arguments is not what was meant.
    missing.find_map(|word| match meant_path(call, &word.text, false).filter(|it| call.argument(it).is_none()) {
        Some(meant) => call.correct(word, &meant),
        None => visited_folder(call, word),
    })
}

fn is_reported_missing(call: &Invocation, word: &ShellWord) -> bool {
    let name = word.text.trim_start_matches(['~', '.']).trim_end_matches('/');
    let name = name.strip_prefix('/').unwrap_or(name);
    // Some tools name the file on one line and give the cause on the next.
    let is_apart = name.contains('.') && call.output.says(&["caused by: no such file", "cause: no such file"]);
    call.output.lines_with(if is_apart { &["error"] } else { MISSING }).any(|line| mentions(line, name))
}

/// The existing path that a missing one was meant to be.
pub fn meant_path(call: &Invocation, typed: &str, is_folder: bool) -> Option<String> {
    let mut meant: Vec<String> = Vec::new();
    let parts: Vec<&str> = typed.split('/').collect();
    for (index, part) in parts.iter().enumerate() {
        let above: String = meant.iter().map(|part| format!("{part}/")).collect();
        if call.path(&format!("{above}{part}")).exists() {
            meant.push((*part).to_owned());
            continue;
        }
        let folder = call.path(&above);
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
            None => return elsewhere(call, typed, is_folder),
        }
    }
    Some(meant.join("/")).filter(|meant| meant != typed)
}

/// The one place below this folder, or the folder above, that has the path.
fn elsewhere(call: &Invocation, typed: &str, is_folder: bool) -> Option<String> {
    if typed.starts_with(['/', '~']) || is_folder && call.tool != "cd" || among("mv cp", call.tool) {
        return None;
    }
    let bare = typed.trim_start_matches("./");
    let below = only(project::sources(&call.folder).filter(|path| path.ends_with(bare) && path.is_dir() == is_folder));
    let above = format!("../{bare}");
    let is_above = call.path(&above).exists() && call.folder != project::root(&call.folder);
    below
        .map(|path| project::typed_from(&call.folder, &path))
        .or(is_above.then_some(above))
        .filter(|it| !it.starts_with('-'))
}
