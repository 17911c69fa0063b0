//! Programs that the shell could not find.

use std::os::unix::fs::PermissionsExt;

use super::known::{self, look_up};
use super::{Invocation, no_remedy, node, permission, python, remedy, typing};
use crate::repair::project::{self, is_installed};
use crate::repair::run::BUILTINS;
use crate::repair::shell::{ShellWord, quote};
use crate::repair::spelling::{closest, slip_cost};
use crate::repair::{Remedy, among};

pub fn not_found(call: &Invocation) -> Option<Remedy> {
    if let Some(word) = hidden_from_sudo(call) {
        return remedy("sudo looks for programs in its own PATH.", call.insert_before(word, "env \"PATH=$PATH\""));
    }
    let name = call.program();
    // Outside a UTF-8 locale, bash spells such a name in escapes.
    let is_escaped = !name.is_ascii() && missing_name(call).is_some() && !is_installed(name);
    if missing_name(call) != Some(name) && !is_escaped {
        return None;
    }
    if name.ends_with('ç') {
        return typing::stray_key(call);
    }
    (in_this_folder(call, name))
        .or_else(|| wrapper(call, name))
        .or_else(|| node::provide_program(call, name, true))
        .or_else(|| python::program_in_environment(call, name))
        .or_else(|| equivalent(call, name))
        .or_else(|| python::install_program(call, name))
        .or_else(|| in_another_layout(call))
        .or_else(|| if is_real(name) { None } else { mistyped(call, name) })
        .or_else(|| no_remedy(format!("{name} is not installed, or not on PATH.")))
}

/// Something that the command started is missing, as in a package.json script.
pub fn not_found_in_script(call: &Invocation) -> Option<Remedy> {
    let name = missing_name(call).filter(|_| !call.yields_to(node::is_manager))?;
    let is_typed = call.failure.command.split([' ', ';', '|', '&']).any(|word| word == name);
    if is_typed { None } else { node::provide_program(call, name, false) }
}

/// Whether the files agree that a script cannot have found the program.
pub fn is_missing_everywhere(call: &Invocation) -> bool {
    node::is_manager(call) && node::lacks_packages(call) && missing_name(call).is_some_and(|name| !is_installed(name))
}

fn is_real(name: &str) -> bool {
    among(known::REAL_PROGRAMS, name) || among(known::COMMON_PROGRAMS, name)
}

fn missing_name<'a>(call: &Invocation<'a>) -> Option<&'a str> {
    let after = ["command not found: {name}", "fish: Unknown command: {name}", "Command '{name}' not found"];
    let before = call.output.lines_with(&["not found"]).find_map(|line| {
        let from_sh =
            line.strip_suffix(": not found").filter(|start| start.contains("sh: ") || *start == call.program());
        line.strip_suffix(": command not found").or(from_sh)?.rsplit(": ").next()
    });
    call.output.capture(&after).or(before).filter(|name| !name.contains('/'))
}

fn hidden_from_sudo<'a>(call: &Invocation<'a>) -> Option<&'a ShellWord> {
    let name = call.output.capture(&["sudo: {name}: command not found"]).filter(|name| is_installed(name))?;
    call.command.words.iter().skip_while(|word| word.text != "sudo").find(|word| word.text == name)
}

fn wrapper(call: &Invocation, name: &str) -> Option<Remedy> {
    let script = look_up(known::WRAPPERS, name).filter(|script| call.path(script).is_file())?;
    remedy(format!("This project brings its own {name}."), call.with_program(script))
}

fn in_another_layout(call: &Invocation) -> Option<Remedy> {
    let line = typing::in_latin_layout(call.rest())?;
    let program = line.split(' ').next()?;
    remedy("It was typed with another keyboard layout.", call.replace_rest(&line))
        .filter(|_| is_real(program) || is_installed(program))
}

fn in_this_folder(call: &Invocation, name: &str) -> Option<Remedy> {
    let found = call.path(name).metadata().ok()?;
    if found.is_dir() {
        let is_alone = call.words.len() == 1 && !among(known::COMMON_PROGRAMS, name);
        return remedy(format!("{name} is a folder."), call.with_program(&format!("cd {}", quote(name))))
            .filter(|_| is_alone);
    }
    let is_executable = found.permissions().mode() & 0o111 != 0;
    let action = permission::way_to_run(call, &format!("./{name}"), is_executable)?;
    remedy(format!("{name} is in this folder, which is not on PATH."), action)
}

fn equivalent(call: &Invocation, name: &str) -> Option<Remedy> {
    let mut choices = look_up(known::EQUIVALENTS, name)?.split(',').map(|choice| choice.replace('+', " "));
    let other =
        choices.find(|choice| choice.split(' ').next().is_some_and(|it| among(BUILTINS, it) || is_installed(it)))?;
    remedy(format!("On this system {name} is called {other}."), call.with_program(&other))
}

fn mistyped(call: &Invocation, name: &str) -> Option<Remedy> {
    let exists = |program: &&str| among(BUILTINS, program) || is_installed(program);
    let common = || known::COMMON_PROGRAMS.split_ascii_whitespace();
    let word = &call.words[0];
    let doubled =
        |program: &&str| name.strip_prefix(*program).is_some_and(|rest| rest.len() == 1 && program.ends_with(rest));
    let near = closest(name, common().filter(|it| slip_cost(name, it).is_some() && exists(it)));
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
    // `git-log`
    if let Some((program, rest)) = name.split_once('-')
        && among(known::subcommands(program), rest)
    {
        return remedy("A space is missing before the subcommand.", call.with_word(word, &format!("{program} {rest}")));
    }
    // `gitstatus`, `cd..`, `ls-la`, `mandiff`
    let split = common().filter_map(|program| Some((program, name.strip_prefix(program)?))).find(|(program, rest)| {
        let is_short_option = rest.starts_with('-') && (rest.len() <= 3 || rest.starts_with("--"));
        let is_argument = among(known::subcommands(program), rest)
            || !rest.is_empty() && call.path(rest).exists()
            || among("man sudo watch which", program) && is_real(rest);
        (is_short_option || is_argument) && exists(program)
    });
    if let Some((program, rest)) = split {
        return remedy("A space is missing.", call.with_word(word, &format!("{program} {}", quote(rest))));
    }
    if let Some(program) = common().filter(doubled).find(exists).or(near) {
        return call.correct(word, program);
    }
    if among("status commit checkout push pull rebase stash", name)
        && project::find_upwards(&call.folder, ".git").is_some()
    {
        return remedy(format!("{name} is a git command."), call.insert_before(word, "git"));
    }
    // Among thousands of programs, a short name or two slips are always close to something.
    let folders: Vec<_> = std::env::split_paths(&std::env::var_os("PATH")?).collect();
    let programs = folders.iter().flat_map(|folder| project::entries(folder));
    let is_close =
        |program: &String| slip_cost(name, program).is_some_and(|cost| cost <= 10 || name.len() > 3 && cost < 20);
    call.correct(word, &closest(name, programs.filter(is_close).filter(|it| !among(known::HARMFUL_PROGRAMS, it)))?)
}
