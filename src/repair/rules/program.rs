//! Programs that the shell could not find.

use std::os::unix::fs::PermissionsExt;

use super::known::{self, look_up};
use super::{Invocation, no_remedy, node, permission, python, remedy};
use crate::repair::project::{self, is_installed};
use crate::repair::run::BUILTINS;
use crate::repair::shell::quote;
use crate::repair::spelling::{closest, slip_cost};
use crate::repair::{Action, Remedy, among};

/// What comes along when a command is copied from a page: a prompt, or typographic marks.
pub fn pasted(call: &Invocation) -> Option<Remedy> {
    let line = call.failure.command.trim_start();
    if let Some(rest) = ["$ ", "'$' ", "% ", "❯ ", "$\u{a0}"].iter().find_map(|prompt| line.strip_prefix(prompt)) {
        return remedy("The prompt was pasted along with the command.", Action::Instead(rest.trim_start().to_owned()));
    }
    // Inside quotes such marks are the user's own text.
    let outside_quotes = &line[..line.find(['\'', '"']).unwrap_or(line.len())];
    let marks = [("\u{a0}", " "), (" —", " --"), (" –", " --"), ("“", "\""), ("”", "\"")];
    let plain = marks.iter().fold(outside_quotes.to_owned(), |text, (mark, plain)| text.replace(mark, plain));
    (plain != outside_quotes).then_some(())?;
    remedy("The command holds typographic characters.", Action::Instead(plain + &line[outside_quotes.len()..]))
}

pub fn not_found(call: &Invocation) -> Option<Remedy> {
    let name = missing_name(call)?;
    if name != call.program() {
        // Something that the command started is missing, as in a package.json script.
        let is_typed = call.failure.command.split([' ', ';', '|', '&']).any(|word| word == name);
        return if is_typed { None } else { node::provide_program(call, name, false) };
    }
    (in_this_folder(call, name))
        .or_else(|| node::provide_program(call, name, true))
        .or_else(|| python::program_in_environment(call, name))
        .or_else(|| equivalent(call, name))
        .or_else(|| python::install_program(call, name))
        .or_else(|| {
            let is_real = among(known::REAL_PROGRAMS, name) || among(known::COMMON_PROGRAMS, name);
            if is_real { None } else { mistyped(call, name) }
        })
        .or_else(|| no_remedy(format!("{name} is not installed, or not on PATH.")))
}

fn missing_name<'a>(call: &Invocation<'a>) -> Option<&'a str> {
    let after = ["command not found: {name}", "fish: Unknown command: {name}", "Command '{name}' not found"];
    let before = || {
        let mut lines = call.output.lines_with(&["not found"]);
        let start = lines.find_map(|line| {
            let from_sh = || line.strip_suffix(": not found").filter(|start| start.contains("sh: "));
            line.strip_suffix(": command not found").or_else(from_sh)
        });
        start?.rsplit(": ").next()
    };
    call.output.capture(&after).or_else(before).filter(|name| !name.contains('/'))
}

fn in_this_folder(call: &Invocation, name: &str) -> Option<Remedy> {
    let found = call.path(name).metadata().ok()?;
    if found.is_dir() {
        let is_alone = call.words.len() == 1 && !among(known::COMMON_PROGRAMS, name);
        return remedy(
            format!("{name} is a folder."),
            call.splice(call.words[0].span.clone(), &format!("cd {}", quote(name))),
        )
        .filter(|_| is_alone);
    }
    let is_executable = found.permissions().mode() & 0o111 != 0;
    let action = permission::way_to_run(call, &format!("./{name}"), is_executable)?;
    remedy(format!("{name} is in this folder, which is not on PATH."), action)
}

fn equivalent(call: &Invocation, name: &str) -> Option<Remedy> {
    let mut choices = look_up(known::EQUIVALENTS, name)?.split(',').map(|choice| choice.replace('+', " "));
    let other = choices.find(|choice| choice.split(' ').next().is_some_and(is_installed))?;
    remedy(format!("Here {name} goes by {other}."), call.splice(call.words[0].span.clone(), &other))
}

fn mistyped(call: &Invocation, name: &str) -> Option<Remedy> {
    let exists = |program: &&str| among(BUILTINS, program) || is_installed(program);
    let common = || known::COMMON_PROGRAMS.split_ascii_whitespace();
    let word = &call.words[0];
    let doubled =
        |program: &&str| name.strip_prefix(*program).is_some_and(|rest| rest.len() == 1 && program.ends_with(rest));
    let near = closest(name, common().filter(|program| slip_cost(name, program).is_some()).filter(exists));
    // `gi tstatus`
    if let Some(next) = call.words.get(1).filter(|next| next.text.len() > 2 && next.text.is_char_boundary(1))
        && let Some(program) = common().filter(|it| *it == format!("{name}{}", &next.text[..1])).find(exists)
        && among(known::subcommands(program), &next.text[1..])
    {
        return remedy(
            "A space is in the wrong place.",
            call.splice(word.span.start..next.span.end, &format!("{program} {}", &next.text[1..])),
        );
    }
    // `gitstatus`, `cd..`, `ls-la`
    let split = common().filter_map(|program| Some((program, name.strip_prefix(program)?))).find(|(program, rest)| {
        let is_short_option = rest.starts_with('-') && (rest.len() <= 3 || rest.starts_with("--"));
        let is_argument = among(known::subcommands(program), rest) || !rest.is_empty() && call.path(rest).exists();
        (is_short_option || is_argument) && exists(program)
    });
    if let Some((program, rest)) = split {
        return remedy("A space is missing.", call.splice(word.span.clone(), &format!("{program} {}", quote(rest))));
    }
    if let Some(program) = common().filter(doubled).find(exists).or(near) {
        return call.correct(word, program);
    }
    if among("status commit checkout push pull rebase stash", name)
        && project::find_upwards(&call.folder, ".git").is_some()
    {
        return remedy(format!("{name} is a git command."), call.splice(word.span.start..word.span.start, "git "));
    }
    // Among thousands of programs, a short name or two slips are always close to something.
    let folders: Vec<_> = std::env::split_paths(&std::env::var_os("PATH")?).collect();
    let programs = folders.iter().flat_map(|folder| project::entries(folder));
    let is_close =
        |program: &String| slip_cost(name, program).is_some_and(|cost| cost <= 10 || name.len() > 3 && cost < 20);
    call.correct(word, &closest(name, programs.filter(is_close).filter(|it| !among(known::HARMFUL_PROGRAMS, it)))?)
}
