//! The offline rules, on failures that the real tools produce.

use rayon::prelude::*;

use super::{calls, fix, offline, stand_in};
use crate::world::{Ran, World};

/// The first remedy's command, or "none". With no terminal and no `--yes`, it is not applied.
fn first_remedy(world: &World, arguments: &[&str]) -> String {
    let mut command = fix(world, &[&["--no-llm", "--format", "json"], arguments].concat());
    let report = Ran::of(&mut command).json();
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
        (
            "npm install ms@99",
            "npm ERR! notarget No matching version found for ms@99.\n\nnpm ERR! A complete log of this run can be found in:\nnpm ERR!     /a/debug-0.log",
            "npm install ms@latest",
        ),
        (
            "npm install a",
            "npm ERR! code 1\n\nnpm ERR! A complete log of this run can be found in:\nnpm ERR!     /a/debug-0.log",
            "none",
        ),
        (
            "pnpm add @a/b@9",
            "ERR_PNPM_NO_MATCHING_VERSION  No matching version found for @a/b@9",
            "pnpm add @a/b@latest",
        ),
        ("npm install", "npm error notarget No matching version found for ms@99.", "none"),
        (
            "pip install six==99",
            "ERROR: Could not find a version that satisfies the requirement six==99 (from versions: 1.0)",
            "pip install six",
        ),
        (
            "cargo nextest run",
            "error: no such command: `nextest`\n\n\tDid you mean `test`?",
            "cargo install --locked cargo-nextest",
        ),
        ("git commit -am a && node a.js", "Error: Cannot find module 'chalk'", "npm install chalk && node a.js"),
        ("ls && touch a", "touch: cannot touch 'a': Permission denied", "sudo touch a"),
        ("echo a | tee /etc/b", "tee: /etc/b: Permission denied", "echo a | sudo tee /etc/b"),
        ("sudo -u app node a.js", "sudo: node: command not found", "sudo -u app env \"PATH=$PATH\" node a.js"),
        ("sudo brew update", "Error: Running Homebrew as root is extremely dangerous.", "brew update"),
        (
            "git merge next",
            "merge: next - not something we can merge\n\nDid you mean this?\n\tup/next",
            "git merge up/next",
        ),
        ("xdg-open example.org", "xdg-open: file 'example.org' does not exist", "xdg-open https://example.org"),
        ("just tset", "error: no recipe `tset`\nAvailable recipes:\n    build\n    test", "just test"),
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
fn slips_and_aliases_are_never_offered_for_installing() {
    let world = World::new();
    world.write("work/vite.config.js", "export default { resolve: { alias: { widgets: '/src/parts' } } }");
    world.write("work/src/billing/invoice.js", "");
    let javascript = "raect moongose lodahs expres axois dayjss @features/auth @shop/ui store/user cart/total widgets billing invoce";
    let python = "nunpy ymal pnadas reqests matplotlb flaks djnago jsno invoce";
    for (command, start, names) in
        [("node a.js", "Cannot find module", javascript), ("python3 a.py", "No module named", python)]
    {
        for name in names.split(' ') {
            let log = world.write("log", format!("Error: {start} '{name}'"));
            assert_eq!(first_remedy(&world, &["--from-output", log.to_str().unwrap(), command]), "none", "{name}");
        }
    }
}

#[test]
fn a_dry_run_foresees_common_failures_without_running_them() {
    let world = World::new();
    world.commit("work", &[("package.json", r#"{"scripts": {"build": "true"}}"#), ("app.js", ""), ("run.sh", "")]);
    world.git("work", &["remote", "add", "origin", "../nowhere"]);
    for name in ["git", "npm", "cargo", "node", "mkdir"] {
        stand_in(&world, name, "exit 1");
    }
    for (command, expected) in [
        ("gti push", "git push"),
        ("git psuh", "git push"),
        ("git commit --amned", "git commit --amend"),
        ("git push", "git push --set-upstream origin main"),
        ("npm run biuld", "npm run build"),
        ("cargo build --relase", "cargo build --release"),
        ("cargo install --path .", "none"),
        ("node ap.js", "node app.js"),
        ("mkdir a/b", "mkdir -p a/b"),
        ("./run.sh", "chmod +x ./run.sh && ./run.sh"),
        ("git add -A && git commit -qm wip && git push -q origin main && npm run biuld", "npm run build"),
    ] {
        assert_eq!(first_remedy(&world, &["--dry-run", command]), expected);
    }
    assert_eq!(calls(&world), "");
}

#[test]
fn a_folder_is_found_in_the_history() {
    let world = World::new();
    world.write("home/code/shop/a", "");
    world.write("home/.bash_history", "cd ~/code/shop\n");
    for program in ["cd", "ls"] {
        let report = Ran::of(fix(&world, &["--format=json", program, "shop"]).env("SHELL", "/bin/bash")).json();
        assert_eq!(report["command"], format!("{program} ~/code/shop"));
    }
}

#[test]
fn text_in_a_diff_is_not_taken_for_the_cause() {
    let world = World::new();
    world.commit("work", &[("a.txt", "")]);
    world.write("work/a.txt", "fatal: not a git repository");
    assert!(Ran::of(&mut fix(&world, &["git diff --exit-code"])).stdout.starts_with("no rule applies"));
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
    world.write("home/.config/fixrelay/rules.toml", rule.replace("version = 1", "version = 2"));
    Ran::of(&mut fix(&world, &arguments)).refuses("this fixrelay reads");
}

#[test]
fn every_field_and_hole_of_version_1_is_read() {
    let world = World::new();
    world.commit("work", &[("yarn.lock", "")]);
    world.git("work", &["remote", "add", "up", "../nowhere"]);
    let rules = r#"version = 1
        [[rule]]
        command = ["git push"]
        output = ["no {name} database"]
        unless = ["read-only"]
        explain = "The {name} database is not seeded."
        run = "a {command}, {program}, {head}, {args}, {branch} {remote} {manager} {name}"
        [[rule]]
        output = ["read-only"]
        explain = "It is closed."
    "#;
    world.write("home/.config/fixrelay/rules.toml", rules);
    let remedy_for = |output| {
        first_remedy(&world, &["--from-output", world.write("log", output).to_str().unwrap(), "git -C . push up"])
    };
    assert_eq!(remedy_for("No shop database"), "a git -C . push up, git -C ., git -C . push, up, main up yarn shop");
    assert_eq!(remedy_for("No shop database: read-only"), "none");
}
