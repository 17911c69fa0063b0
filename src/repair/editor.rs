//! The last resort for an error in the user's own code: their editor, opened at its line.

use std::path::Path;

use super::consult::check_access;
use super::project::{self, typed_from};
use super::shell::{ShellLine, quote, tool_name};
use super::trace::{self, TracePlace};
use super::{Action, FailedCommand, Remedy, RemedySource, among};

/// What vi, nano, Emacs and most others take.
const USUAL_ARGUMENTS: &str = "+{line} {file}";
const OTHER_ARGUMENTS: [(&str, &str); 2] = [
    ("code code-insiders codium cursor", "--goto {file}:{line}:{column}"),
    ("subl zed hx helix", "{file}:{line}:{column}"),
];

pub fn open_at_error(failure: &FailedCommand) -> Option<Remedy> {
    let editor = setting("VISUAL").or_else(|| setting("EDITOR"))?;
    let place = place_of_error(failure)?;
    let file = if failure.folder.join(&place.name) == place.path && place.name.is_relative() {
        place.name.to_string_lossy().into_owned()
    } else {
        typed_from(&failure.folder, &place.path)
    };
    if file.contains(char::is_control) {
        return None;
    }
    Some(Remedy {
        source: RemedySource::Rule,
        explanation: format!("The output points at line {} of {file}.", place.line),
        action: Action::Edit(format!("{editor} {}", arguments(&editor, &file, &place))),
        is_confirmed: false,
    })
}

fn setting(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.trim().is_empty())
}

/// None for an error raised in installed code, which is as likely to be about the network, the data or a setting.
fn place_of_error(failure: &FailedCommand) -> Option<TracePlace> {
    let root = project::root(&failure.folder).canonicalize().ok()?;
    let is_a_file = |place: &TracePlace| place.name.is_absolute() || place.path.is_file();
    let place = trace::places(failure, &root).into_iter().find(|place| !place.is_aside && is_a_file(place))?;
    let path = place.path.canonicalize().ok().filter(|path| path.is_file())?;
    check_access(&root, path.strip_prefix(&root).ok()?).ok()?;
    has_line(&path, place.line).then_some(place)
}

fn has_line(file: &Path, line: u32) -> bool {
    // An unexpected end is reported on the line after the last.
    let is_within = |text: &str| (1..=text.lines().count() + 1).contains(&(line as usize));
    crate::files::read_text(file).is_ok_and(|text| !text.contains('\0') && is_within(&text))
}

fn arguments(editor: &str, file: &str, place: &TracePlace) -> String {
    let program = ShellLine::words_of(editor).next().unwrap_or_default().text;
    let known = OTHER_ARGUMENTS.iter().find(|(editors, _)| among(editors, tool_name(&program)));
    let form = setting("FIX_EDITOR_ARGUMENTS").unwrap_or(known.map_or(USUAL_ARGUMENTS, |(_, form)| form).to_owned());
    let form = if place.column.is_some() { form } else { form.replace(":{column}", "") };
    // An editor would take such a name for an option, or for a command of its own.
    let start = if file.starts_with(['-', '+']) { "./" } else { "" };
    form.replace("{line}", &place.line.to_string())
        .replace("{column}", &place.column.unwrap_or(1).to_string())
        .replace("{file}", &quote(&format!("{start}{file}")))
}
