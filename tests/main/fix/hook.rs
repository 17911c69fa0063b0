//! The hook, in real shells at a terminal.

use super::chains::world_with_remotes;
use super::{Terminal, calls, fix, offline, stand_in};
use crate::world::{Ran, World};

/// A shell whose prompts are numbered, because it may draw one several times.
pub struct HookedShell {
    pub terminal: Terminal,
    prompts: usize,
}

impl HookedShell {
    #[track_caller]
    pub fn enter(&mut self, line: &str) -> &mut HookedShell {
        self.prompts += 1;
        self.terminal.answer(&format!("<{}>", self.prompts), line);
        self
    }

    #[track_caller]
    fn expect(&mut self, text: &str) -> &mut Terminal {
        self.terminal.expect(text)
    }
}

/// The shell's start-up file, and what it holds before the hook is installed.
fn settings(shell: &str) -> (&'static str, String) {
    let (file, prompt) = match shell {
        "bash" => ("home/.bashrc", "PS1='<$((++n))> '; HISTCONTROL=ignoreboth"),
        "zsh" => ("home/.zshrc", "precmd() { PS1=\"<$((++n))> \" }"),
        _ => (
            "home/.config/fish/config.fish",
            "set n 1; function count_up --on-event fish_postexec; set -g n (math $n + 1); end\n\
             function fish_prompt; echo \"<$n> \"; end",
        ),
    };
    (file, format!("{prompt}\nalias g=git\nalias wipe='tool -r data'\n"))
}

fn install(world: &World, shell: &str) {
    let (file, text) = settings(shell);
    world.write(file, text);
    Ran::of(&mut fix(world, &["--install-hook", shell])).ok();
}

pub fn start(world: &World, shell: &str) -> HookedShell {
    install(world, shell);
    let mut command = world.program(shell);
    offline(world, command.arg("-i"));
    HookedShell { terminal: Terminal::start(command), prompts: 0 }
}

fn repairs_and_keeps_the_meaning(name: &str) {
    let world = World::new();
    world.commit("work", &[("src/a.txt", "")]);
    stand_in(&world, "tool", "[ \"$1\" = works ]");
    let mut shell = start(&world, name);
    shell
        .enter("g statsu")
        .enter("fix")
        .expect("Proposed: git status")
        .answer("[y/N]", "y")
        .expect("fixed: git status");
    shell.enter("cd 'a b/c'").enter("fixrelay fix --yes").expect("fixed: mkdir -p");
    shell.enter("pwd").expect("/work/a b/c");
    shell.enter("wipe").enter("fix --yes").expect("tool -r data (in ").answer("[y/N]", "n").expect("was not run");
    shell.enter("ehco one two").enter("fix -y").expect("fixed: echo one two exited 0");

    // An older failure is forgotten.
    shell.enter("tool old").enter("cd ..").enter("fix").expect("did not fail");
    shell.enter("tool older").enter("ehco x | cat").enter("fix -y").expect("fixed: echo x | cat");
    shell.enter("ehco old").enter("false || fix -y").expect("on a new line");
    shell.enter("ehco old").enter("fix --dry-run; true").enter("fix -y").expect("did not fail");
    // The folder is the one in which the line began.
    shell.enter("cd ../src && cat a.tx").enter("fix -y").expect("fixed: cd ../src && cat a.txt");
    shell.enter(if name == "fish" { "set D sub" } else { "D=sub" }).enter("tool \"$D/cache\"");
    shell.enter("fix").expect("$D is not exported");
    shell.enter(if name == "fish" { "function stat; false; end" } else { "stat() { false; }" }).enter("stat a.txt");
    shell.enter("fix").expect("stat is a function");
    shell.enter("echo a|stat a.txt").enter("fix").expect("stat is a function");
    shell.enter(if name == "fish" { "function touch; false; end" } else { "touch() { false; }" });
    shell.enter("tuoch b.txt").enter("fix -y").expect("not applied: touch is a function");

    shell.enter("tool works && tool fails && tool never").enter("fix");
    if name == "fish" {
        shell.terminal.answer("[1-3, or Enter for none]", "2");
    } else {
        shell.expect("`tool fails`").answer("[y/N]", "y");
    }
    shell.expect("no rule applies");
    assert_eq!(
        calls(&world),
        "tool -r data\ntool old\ntool older\ntool sub/cache\ntool works\ntool fails\ntool fails\n"
    );
}

#[test]
fn in_bash() {
    repairs_and_keeps_the_meaning("bash");
}

#[test]
fn in_zsh() {
    repairs_and_keeps_the_meaning("zsh");
}

#[test]
fn in_fish() {
    repairs_and_keeps_the_meaning("fish");
}

#[test]
fn a_function_that_fish_has_not_loaded_yet_is_not_bypassed() {
    let world = World::new();
    world.write("home/.config/fish/functions/touch.fish", "function touch; false; end");
    start(&world, "fish").enter("tuoch a").enter("fix -y").expect("not applied: touch is a function");
    assert!(!world.path("work/a").exists());
}

#[test]
fn no_file_of_a_fish_function_is_run_and_a_saved_alias_is_still_spelt_out() {
    let world = World::new();
    stand_in(&world, "tool", "exit 1");
    world.write("home/.config/fish/functions/other.fish", "echo >~/loaded\nfunction other; end\n");
    let mut shell = start(&world, "fish");
    shell
        .enter("alias --save saved='tool -r kept'")
        .enter("ehco other")
        .enter("fix --dry-run")
        .expect("Proposed: echo");
    shell.enter("saved").enter("fix").expect("tool -r kept (in ").answer("[y/N]", "n").expect("was not run");
    assert!(world.path("home/.config/fish/functions/saved.fish").exists());
    assert!(!world.path("home/loaded").exists());
}

#[test]
fn a_command_runs_with_the_shells_options() {
    for name in ["bash", "zsh"] {
        let world = World::new();
        world.write("work/kept", "precious");
        world.write("work/.hidden", "");
        world.write("places/far/away.txt", "");
        let mut shell = start(&world, name);
        shell.enter("set -o pipefail -o noclobber").enter("cat kpet | wc -c").enter("fix -y");
        shell.expect("fixed: cat kept | wc -c");
        shell.enter("echo lost > kept").enter("fix").expect("(in ").answer("[y/N]", "y").expect("no rule applies");
        assert_eq!(world.read("work/kept"), "precious");
        shell.enter(if name == "bash" { "shopt -s dotglob" } else { "setopt globdots" }).enter("ehco *");
        shell.enter("fix -y").expect(".hidden");
        shell.enter("CDPATH=../places").enter("fix 'cd far && ls'").expect("away.txt").expect("nothing to fix");
    }
}

#[test]
fn what_only_the_shell_knows_is_spelt_out_or_refused() {
    for name in ["bash", "zsh"] {
        let world = World::new();
        stand_in(&world, "tool", "echo \"ran in $PWD.\"; exit 1");
        let mut shell = start(&world, name);
        shell.enter("export D=a; E=b; place() { echo c; }; alias env='env '");
        for (line, expected) in [
            ("export D=$D/sub && tool $D", "$D has changed since"),
            ("D+=/sub && tool $D", "$D has changed since"),
            ("tool $$", "$$ has changed since"),
            ("eval 'tool $E/cache'", "$E is not exported"),
            ("tool \"$(place)/cache\"", "place is a function"),
            ("tool /srv/$1", "$1 has changed since"),
            ("tool $(wipe)", "wipe is a function or an alias"),
            ("if place; then tool a; fi", "place is a function"),
            ("A=1 wipe", "A=1 tool -r data (in "),
            ("env wipe", "env  tool -r data (in "),
        ] {
            shell.enter(line).enter("fix --dry-run").expect(expected);
        }
        shell.enter("alias touch='touch -c'").enter("tuoch a").enter("fix --dry-run").expect("Proposed: touch -c a");
        shell.enter("mkdir -p deep/er; ln -s deep/er link; cd link").enter("cd .. && tool a").enter("fix");
        shell.terminal.answer("Run it again? [y/N]", "y").expect("/work.");
        if name == "zsh" {
            shell.enter("tool merge #12").enter("fix").expect("would start a comment");
            shell.enter("alias -g T='| tool'").enter("ls T").enter("fix --dry-run").expect("ls | tool was not run");
        }
    }
}

#[test]
fn installing_twice_and_uninstalling_leaves_the_start_up_file_as_it_was() {
    for shell in ["bash", "zsh", "fish"] {
        let world = World::new();
        let (file, text) = settings(shell);
        install(&world, shell);
        Ran::of(&mut fix(&world, &["--install-hook", shell])).ok();
        assert!(world.read(file).matches("# fixrelay hook").count() <= 1);
        Ran::of(&mut fix(&world, &["--uninstall-hook"])).ok();
        assert_eq!(world.read(file), text);
        assert!(Ran::of(&mut fix(&world, &["--uninstall-hook"])).stdout.contains("not installed"));
    }
}

#[test]
fn a_line_that_bash_kept_out_of_its_history_does_not_bring_back_the_one_before() {
    let world = World::new();
    stand_in(&world, "git", "exit 1");
    let mut shell = start(&world, "bash");
    shell.enter("git status").enter(" git log").enter("fix -y").expect("out of its history");
    shell.enter("git status").enter(" false status").enter("fix -y").expect("in your history").answer("[y/N]", "n");
    // An empty line is no command.
    shell.enter("ehco a").enter("").enter("fix -y").expect("fixed: echo a");
    assert_eq!(calls(&world), "git status\ngit log\ngit status\n");
}

#[test]
fn a_chain_is_not_run_again_from_its_start() {
    let world = world_with_remotes();
    let mut shell = start(&world, "bash");
    shell.enter("echo b > a.txt").enter("git add -A && git commit -qm wip && git push -q && npm run biuld");
    shell.expect("Missing script");
    world.write("work/private.txt", "");
    shell.enter("fix --dry-run").expect("Proposed: npm run build");
    assert_eq!(world.git("work", &["status", "--short"]), "?? private.txt");

    shell.enter("git switch -qc next; echo c > a.txt").enter("git commit -am wip && git push").enter("fix");
    shell.expect("Proposed: git push --set-upstream origin next").answer("[y/N]", "y").expect("fixed");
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

#[test]
fn in_tmux_the_output_is_read_from_the_screen() {
    let world = World::new();
    install(&world, "bash");
    stand_in(&world, "tool", "echo \"unknown command 'snyc'; did you mean 'sync'?\"; exit 1");
    let mut command = world.program("tmux");
    // The server ends with its only client, however the test ends.
    let arguments = ["-f", "/dev/null", "new-session", "bash", ";", "set", "-g", "exit-unattached", "on"];
    offline(&world, command.arg("-S").arg(world.path("socket")).args(arguments).env("TERM", "xterm"));
    let mut shell = HookedShell { terminal: Terminal::start(command), prompts: 0 };
    shell.enter("tool snyc").enter("fix --dry-run").expect("Proposed:");
    shell.enter("fix").expect("Proposed:").answer("[y/N]", "n").expect("applied");
    assert_eq!(calls(&world), "tool snyc\n");
}
