//! Mistyped targets of make and other task runners.

use super::pattern::mentions;
use super::{Invocation, remedy};
use crate::repair::Remedy;
use crate::repair::shell::{ShellWord, quote};
use crate::repair::spelling::{by_part, closest, completion};

/// In the order in which make looks for them.
pub const MAKEFILES: &[&str] = &["GNUmakefile", "makefile", "Makefile"];

/// Whether make cannot know the target. An included file, a pattern or a variable may define any.
pub fn is_not_in_makefile(call: &Invocation) -> bool {
    let ("make", [target]) = (call.tool, call.arguments) else { return false };
    let Some(text) = MAKEFILES.iter().find_map(|name| crate::files::read_text(&call.path(name)).ok()) else {
        return false;
    };
    let may_define_it = |line: &str| {
        let targets = line.split([':', '=']).next().unwrap_or_default();
        targets.contains(['%', '$'])
            || [".DEFAULT", &target.text].iter().any(|it| mentions(targets, it))
            || targets.contains("include ")
    };
    !call.path(&target.text).exists() && !text.lines().filter(|line| !line.starts_with(['\t', '#'])).any(may_define_it)
}

/// A task that the runner's own file does not define.
pub fn mistyped(call: &Invocation) -> Option<Remedy> {
    let (complaints, files): (&[&str], &[&str]) = match call.tool {
        "make" => (&["No rule to make target '{name}'", "No rule to make target `{name}'"], MAKEFILES),
        "grunt" => (&["Task \"{name}\" not found"], &["Gruntfile.js", "Gruntfile.cjs"]),
        "gulp" => {
            (&["Task '{name}' is not in your gulpfile", "Task never defined: {name}"], &["gulpfile.js", "gulpfile.mjs"])
        }
        _ => return None,
    };
    let word = call.argument(call.output.capture(complaints)?)?;
    let text = files.iter().find_map(|name| crate::files::read_text(&call.path(name)).ok()).unwrap_or_default();
    let (typed, names): (&str, Vec<&str>) = if call.tool == "make" {
        let rules = text.lines().filter(|line| line.starts_with(char::is_alphanumeric) && !line.contains('='));
        (&word.text, rules.filter_map(|line| line.split_once(':')).flat_map(|(names, _)| names.split(' ')).collect())
    } else {
        // A script can define a task in many ways, so any of its words may be one.
        let names = text.split(|c: char| !c.is_alphanumeric() && !"-_".contains(c));
        (task_name(word), names.filter(|name| name.starts_with(char::is_alphabetic)).chain(["default"]).collect())
    };
    if names.contains(&typed) {
        return None;
    }
    let meant = closest(typed, &names).or_else(|| completion(typed, &names))?;
    call.correct(word, &format!("{meant}{}", &word.text[typed.len()..]))
}

/// Tasks that are not among those that the runner lists as available.
pub fn listed(call: &Invocation) -> Option<Remedy> {
    let headings = ["available commands", "available tasks", "available recipes"];
    let lines: Vec<(&str, &str)> = call.output.lines().collect();
    let heading = lines.iter().position(|(_, lower)| headings.iter().any(|heading| lower.contains(heading)))?;
    let entries = lines[heading + 1..].iter().filter(|(line, _)| line.starts_with([' ', '\t']));
    let names: Vec<&str> = entries.filter_map(|(line, _)| line.split_whitespace().next()).collect();
    let mut line = call.text().to_owned();
    let mut meant_names = Vec::new();
    for word in call.operands().rev() {
        let typed = task_name(word);
        if names.contains(&typed) || !lines[..heading].iter().any(|(line, _)| mentions(line, typed)) {
            continue;
        }
        let meant = closest(typed, &names).or_else(|| by_part(typed, &names))?;
        let span = word.span.start - call.command.span.start..word.span.end - call.command.span.start;
        line.replace_range(span, &quote(&format!("{meant}{}", &word.text[typed.len()..])));
        meant_names.insert(0, *meant);
    }
    remedy(format!("{} lists {}.", call.tool, meant_names.join(" and ")), call.with_command(&line))
}

/// Without the target or arguments that follow a colon.
fn task_name(word: &ShellWord) -> &str {
    word.text.split(':').next().unwrap_or_default()
}
