//! The offline rules, on failures that the real tools produce.

use rayon::prelude::*;

use super::{fix, offline};
use crate::world::{Ran, World};

/// The first remedy's command, or "none".
fn first_remedy(world: &World, arguments: &[&str]) -> String {
    let mut command = fix(world, &[&["--dry-run", "--no-llm", "--format", "json"], arguments].concat());
    let report = Ran::of(&mut command).ok().json();
    assert_ne!(report["outcome"], "succeeded", "{arguments:?} did not fail");
    assert_eq!(report["source"] == "none", report["command"].is_null());
    report["command"].as_str().unwrap_or("none").to_owned()
}

fn check_section(name: &str) {
    let section = include_str!("failures.txt").split_once(&format!("\n[{name}] ")).unwrap().1;
    let mut lines = section.lines().take_while(|line| !line.is_empty());
    let common_setup = lines.next().unwrap();
    let cases: Vec<&str> = lines.collect();
    assert!(cases.len() > 5);
    let mistake = |case: &&str| {
        let (setup, rest) = case.split_once(" ;; ").unwrap_or(("", case));
        let (command, expected) = rest.rsplit_once(" => ").unwrap();
        let world = World::new();
        Ran::of(offline(&world, world.program("bash").args(["-ec", &format!("{common_setup}\n{setup}")]))).ok();
        let found = first_remedy(&world, &["--", command]);
        assert!(!world.path("work/pwned").exists());
        (found != expected).then(|| format!("{case}\n    got: {found}"))
    };
    let mistakes: Vec<String> = cases.par_iter().filter_map(mistake).collect();
    assert!(mistakes.is_empty(), "{} of {}:\n{}", mistakes.len(), cases.len(), mistakes.join("\n"));
}

#[test]
fn shell_failures() {
    check_section("shell");
}

#[test]
fn git_failures() {
    check_section("git");
}

#[test]
fn node_failures() {
    check_section("node");
}

#[test]
fn python_failures() {
    check_section("python");
}

#[test]
fn cargo_and_docker_failures() {
    check_section("other");
}

/// These need a network, a daemon, another system or a user who is not root, so their output is written out.
#[test]
fn failures_from_output() {
    let world = World::new();
    for (command, output, expected) in [
        ("apt install jq", "E: Unable to acquire the dpkg frontend lock, are you root?", "sudo apt install jq"),
        ("mkdir /opt/a", "mkdir: cannot create directory ‘/opt/a’: Permission denied", "sudo mkdir /opt/a"),
        ("echo a > /etc/b", "bash: /etc/b: Permission denied", "sudo sh -c 'echo a > /etc/b'"),
        ("pip install cv2", "ERROR: No matching distribution found for cv2", "pip install opencv-python"),
        (
            "pip install a",
            "error: externally-managed-environment",
            "python3 -m venv .venv && .venv/bin/python -m pip install a",
        ),
        (
            "npm test",
            "║ Please run the following command to download new browsers: ║\n║ ║\n║   npx playwright install ║",
            "npx playwright install",
        ),
        (
            "docker exec web sh",
            "Error response from daemon: container 4f2a is not running",
            "docker start 4f2a && docker exec web sh",
        ),
        (
            "kubectl gte pods",
            "error: unknown command \"gte\" for \"kubectl\"\n\nDid you mean this?\n\tset\n\tget",
            "kubectl get pods",
        ),
        ("ssh a", "REMOTE HOST IDENTIFICATION HAS CHANGED!\nremove with:\n  ssh-keygen -f k -R a", "none"),
        ("git push", "git@a: Permission denied (publickey).", "none"),
        ("git push", "remote: Please run `git remote add a b`\nerror: failed to push some refs", "none"),
        ("node a.js", "Error: listen EADDRINUSE: address already in use :::3000", "none"),
        ("node a.js", "Error: EACCES: permission denied, open '/etc/a'", "none"),
    ] {
        let log = world.write("log", output);
        assert_eq!(first_remedy(&world, &["--from-output", log.to_str().unwrap(), command]), expected);
    }
}

#[test]
fn a_log_is_read_however_it_was_saved() {
    let world = World::new();
    let text = "\u{feff}$ node app.js\r\n\u{1b}[31mError: Cannot find module 'chalk'\u{1b}[0m\r\n";
    let utf16: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [text.as_bytes(), &utf16, &[text.as_bytes(), b"\xff"].concat()] {
        let log = world.write("ci log", bytes);
        assert_eq!(first_remedy(&world, &["blame", log.to_str().unwrap()]), "npm install chalk");
    }
}

#[test]
fn the_users_own_rules_come_first_and_are_checked() {
    let world = World::new();
    let rule =
        "version = 1\n[[rule]]\noutput = ['no {name} database']\nexplain = 'Not seeded.'\nfirst = 'seed {name}'\n";
    world.write("home/.config/fixrelay/rules.toml", rule);
    let log = world.write("log", "no a;b database");
    let arguments = ["--from-output", log.to_str().unwrap(), "serve"];
    assert_eq!(first_remedy(&world, &arguments), "seed 'a;b' && serve");
    world.write("home/.config/fixrelay/rules.toml", rule.replace("seed {name}", "seed {nmae}"));
    Ran::of(&mut fix(&world, &arguments)).refuses("rule 1: {nmae} is not in every phrase");
}
