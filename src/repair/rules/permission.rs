//! A missing execute bit, and commands that need root.

use std::io::Read;
use std::os::unix::fs::PermissionsExt;

use super::invocation::requote;
use super::known::look_up;
use super::pattern::mentions;
use super::{Invocation, remedy};
use crate::repair::shell::quote;
use crate::repair::{Action, Remedy, among};

const INTERPRETERS: &str = "py=python3 js=node mjs=node cjs=node rb=ruby";

pub fn not_executable(call: &Invocation) -> Option<Remedy> {
    let complaints = || call.output.lines_with(&["permission denied", "not an executable file", "is a directory"]);
    let program = call.program();
    if program.contains('/')
        && complaints().any(|line| mentions(line, program.trim_start_matches('~').trim_start_matches("./")))
    {
        let found = call.path(program).metadata().ok();
        if found.as_ref().is_some_and(|found| found.is_dir()) {
            return remedy(format!("{program} is a folder."), call.insert_before(&call.words[0], "cd"));
        }
        if found.is_none_or(|found| found.permissions().mode() & 0o111 == 0) {
            let chmod = || call.preceded_by(&format!("chmod +x {}", requote(&call.words[0], program)));
            return remedy(
                format!("{program} is not executable."),
                way_to_run(call, program, false).unwrap_or_else(chmod),
            );
        }
    }
    // A script that the command started, as from package.json or a Makefile.
    let started = complaints().filter(|line| line.contains("sh: ") || line.starts_with("make"));
    let script = started.filter_map(|line| line.rsplit(": ").nth(1)).find(|script| {
        let lacks_bit =
            call.path(script).metadata().is_ok_and(|it| it.is_file() && it.permissions().mode() & 0o111 == 0);
        script.starts_with("./") && lacks_bit && !call.command.writes.iter().any(|file| file.text == *script)
    })?;
    remedy(format!("{script} is not executable."), call.prepared_by(format!("chmod +x {}", quote(script))))
}

/// The line with its program replaced by a way to run the file, if that is a program.
pub fn way_to_run(call: &Invocation, file: &str, is_executable: bool) -> Option<Action> {
    let mut start = Vec::new();
    std::fs::File::open(call.path(file)).ok()?.take(2).read_to_end(&mut start).ok()?;
    let extension = file.rsplit('.').next().unwrap_or_default();
    let typed = requote(&call.words[0], file);
    if let Some(interpreter) = look_up(INTERPRETERS, extension).filter(|_| &start != b"#!") {
        return Some(call.with_program(&format!("{interpreter} {typed}")));
    }
    if is_executable {
        return Some(call.with_program(&typed));
    }
    let action = call.with_step_and_program(&format!("chmod +x {typed}"), &typed);
    (&start == b"#!" || &start == b"\x7fE" || extension == "sh").then_some(action)
}

pub fn refuses_root(call: &Invocation) -> Option<Remedy> {
    let [sudo, program, ..] = &call.command.words[..] else { return None };
    let refusals = [
        "operation as root",
        "not be run as root",
        "not run as root",
        "as root is not allowed",
        "as root is extremely",
    ];
    if sudo.text != "sudo" || program.text.starts_with('-') || !call.output.says(&refusals) {
        return None;
    }
    remedy("This must not run as root.", call.splice(sudo.span.start..program.span.start, ""))
}

pub fn needs_root(call: &Invocation) -> Option<Remedy> {
    const ASKS: &[&str] = &[
        "are you root",
        "must be root",
        "need to be root",
        "be run as root",
        "requires root",
        "root privileges",
        "superuser privilege",
        "must be superuser",
        "only root can",
        "unless you are root",
        "interactive authentication required",
    ];
    // A project's own code, or a package's install script, does not get root because some file was closed to it.
    const SYSTEM_TOOLS: &str = "apt apt-get dpkg dnf yum pacman apk snap systemctl service mount umount docker cat ls cp \
        mv rm rmdir mkdir touch ln tee chmod chown chgrp head tail less grep sed tar install dmesg sysctl useradd usermod";
    let is_denied = call.output.says(&["permission denied", "operation not permitted"]);
    let span = call.command.span.clone();
    if call.words.is_empty()
        || call.command.words[0].text == "sudo"
        || among("npm pnpm yarn bun npx pip brew", call.tool)
    {
        return None;
    }
    let is_closed = |file: &str| call.output.lines_with(&["permission denied"]).any(|line| mentions(line, file));
    if among("echo printf cat", call.tool) && call.command.writes.iter().any(|file| is_closed(&file.text)) {
        let action = call.splice(span.clone(), &format!("sudo sh -c {}", quote(call.typed(span))));
        return remedy("Writing that file needs root, and the shell opens it before sudo would run.", action);
    }
    let is_asked = call.output.says(ASKS) && !call.output.says(&["not be run as root"]) && !among("cd echo", call.tool);
    // Among several commands, only the one that the complaint names gets root.
    let names_it = |line: &str| mentions(line, call.tool) || call.operands().any(|word| mentions(line, &word.text));
    let is_blamed =
        call.is_only_suspect() || call.output.lines_with(&["denied", "not permitted", "root"]).any(names_it);
    if !is_blamed || !(is_asked || is_denied && among(SYSTEM_TOOLS, call.tool)) {
        return None;
    }
    remedy("This needs root.", call.splice(span.start..span.start, "sudo "))
}
