//! The hook, in real shells at a terminal.

use super::{Terminal, calls, fix, offline, stand_in};
use crate::world::{Ran, World};

/// `settings` must number the prompts, because a shell may draw one several times.
fn drive(shell: &str, start_up: &str, settings: &str) {
    let world = World::new();
    world.commit("work", &[("src/a.txt", "")]);
    stand_in(&world, "rm", "[ \"$1\" = -f ]");
    let settings = format!("{settings}\nalias g=git\nalias wipe='rm -r data'\n");
    world.write(start_up, &settings);
    for _ in 0..2 {
        Ran::of(&mut fix(&world, &["--install-hook", shell])).ok();
    }
    assert!(world.read(start_up).matches("# fixrelay hook").count() <= 1);

    let mut command = world.program(shell);
    offline(&world, command.arg("-i"));
    let mut terminal = Terminal::start(command);
    terminal.answer("<1>", "g statsu").answer("<2>", "cd src").answer("<3>", "fix");
    terminal.expect("Proposed: git status").answer("[y/N]", "y").expect("fixed: git status exited 0");
    terminal.answer("<4>", "cd 'a b/c'").answer("<5>", "fixrelay fix --yes").expect("fixed: mkdir -p");
    terminal.answer("<6>", "pwd").expect("/work/src/a b/c");
    terminal
        .answer("<7>", "wipe")
        .answer("<8>", "fix --yes")
        .answer("deletes a folder tree", "no")
        .expect("was not run");
    terminal.answer("<9>", "ehco one two").answer("<10>", "fix -y").expect("fixed: echo one two exited 0");
    assert_eq!(calls(&world).matches("rm -r data").count(), 1);

    Ran::of(&mut fix(&world, &["--uninstall-hook"])).ok();
    assert_eq!(world.read(start_up), settings);
    assert!(Ran::of(&mut fix(&world, &["--uninstall-hook"])).stdout.contains("not installed"));
}

#[test]
fn in_bash() {
    drive("bash", "home/.bashrc", "PS1='<\\#> '");
}

#[test]
fn in_zsh() {
    drive("zsh", "home/.zshrc", "precmd() { PS1=\"<$((++n))> \" }");
}

#[test]
fn in_fish() {
    let count = "set n 1; function count_up --on-event fish_postexec; set -g n (math $n + 1); end";
    drive("fish", "home/.config/fish/config.fish", &format!("{count}\nfunction fish_prompt; echo \"<$n> \"; end"));
}

#[test]
fn without_the_hook_the_history_is_shown_before_it_is_run() {
    let world = World::new();
    stand_in(&world, "tool", "");
    world.write("home/.bash_history", "ls\ntool a\nfixrelay fix\n");
    let from_history = || {
        let mut command = fix(&world, &["--yes"]);
        command.env("SHELL", "/bin/bash");
        command
    };
    Ran::of(&mut from_history()).refuses("history is: tool a");
    assert_eq!(calls(&world), "");
    Terminal::start(from_history()).answer("Run it again? [y/N]", "y").expect("nothing to fix");
    assert_eq!(calls(&world), "tool a\n");
}
