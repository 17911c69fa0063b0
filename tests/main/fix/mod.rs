//! `fixrelay fix`, from a failure to its confirmed repair.

mod chains;
mod editor;
mod hook;
mod rules;
mod safety;
mod terminal;

use std::io::BufRead;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::{Command, Stdio};

use serde_json::{Value, json};
use terminal::Terminal;

use crate::model::{KEY, MockModel};
use crate::world::{Ran, World};

const BUGGY: &str = "const prices = [1, 2];\r\nconsole.log(prices.sum());\r\n";

/// Puts a command in the world's `work` folder, with the stand-ins in `bin` first and no tool able to reach out.
fn offline<'a>(world: &World, command: &'a mut Command) -> &'a mut Command {
    std::fs::create_dir_all(world.path("work")).unwrap();
    // rustup's own `cargo` would look for a toolchain in the world's home.
    let toolchain = Path::new(env!("CARGO")).parent().unwrap().display();
    let path = format!("{}:{toolchain}:{}", world.path("bin").display(), std::env::var("PATH").unwrap());
    command.current_dir(world.path("work")).env("PATH", path).env("DOCKER_HOST", "unix://no-daemon.sock");
    let on = ["npm_config_offline", "PIP_NO_INDEX", "PIP_DISABLE_PIP_VERSION_CHECK", "UV_OFFLINE", "CARGO_NET_OFFLINE"];
    command.envs(on.map(|name| (name, "true"))).env("npm_config_update_notifier", "false")
}

fn fix(world: &World, arguments: &[&str]) -> Command {
    let mut command = world.fixrelay(&[&["fix"], arguments].concat());
    offline(world, &mut command);
    command
}

fn ask(world: &World, model: &MockModel, arguments: &[&str]) -> Ran {
    Ran::of(fix(world, arguments).envs(model.variables()))
}

/// A program that notes its arguments in `calls` and then runs a script.
fn stand_in(world: &World, name: &str, script: &str) {
    let path =
        world.write(format!("bin/{name}"), format!("#!/bin/sh\necho {name} \"$@\" >> \"$HOME/../calls\"\n{script}\n"));
    std::fs::set_permissions(path, std::fs::Permissions::from_mode(0o755)).unwrap();
}

fn calls(world: &World) -> String {
    std::fs::read_to_string(world.path("calls")).unwrap_or_default()
}

fn patch(file: &str, search: &str, replace: &str) -> Value {
    let hunk = json!({ "file": file, "search": search, "replace": replace });
    json!({ "explanation": "Arrays have no sum.", "action": "patch", "patch": [hunk] })
}

fn command(line: &str) -> Value {
    json!({ "explanation": "Try this.", "action": "command", "command": line })
}

#[test]
fn a_missing_package_is_installed_after_a_yes_and_the_command_confirmed() {
    let world = World::new();
    world.write("work/app.js", "require('chalk')");
    stand_in(&world, "npm", "mkdir -p node_modules/$2; touch node_modules/$2/index.js");
    let unattended = Ran::of(&mut fix(&world, &["node", "app.js"])).exits(1);
    assert!(unattended.stdout.contains("Proposed: npm install chalk") && calls(&world).is_empty());
    let with_yes = Ran::of(&mut fix(&world, &["--yes", "--format=json", "node", "app.js"])).exits(1);
    assert_eq!(with_yes.json()["risk"], "is not known to be harmless");
    Terminal::start(fix(&world, &["node", "app.js"])).answer("Run it? [y/N]", "").expect("not applied");
    assert_eq!(calls(&world), "");
    Terminal::start(fix(&world, &["node", "app.js"]))
        .answer("Run it? [y/N]", "y")
        .expect("fixed: node app.js exited 0");
    assert_eq!(calls(&world), "npm install chalk\n");
    assert!(Ran::of(&mut fix(&world, &["node", "app.js"])).ok().stdout.starts_with("nothing to fix"));
}

#[test]
fn yes_installs_what_the_project_declares() {
    let world = World::new();
    world.write("work/app.js", "require('chalk')");
    world.write("work/package.json", r#"{"dependencies": {"chalk": "5"}}"#);
    stand_in(&world, "npm", "mkdir -p node_modules/chalk; touch node_modules/chalk/index.js");
    assert!(
        Ran::of(&mut fix(&world, &["--yes", "node", "app.js"])).ok().stdout.contains("fixed: node app.js exited 0")
    );
    assert_eq!(calls(&world), "npm install\n");
}

#[test]
fn an_import_without_its_extension_is_patched() {
    let world = World::new();
    world.write("work/app.mjs", "import './lib/a';\nimport \"./lib\";\n");
    world.write("work/lib/a.mjs", "");
    world.write("work/lib/index.js", "");
    Ran::of(&mut fix(&world, &["--yes", "node", "app.mjs"])).ok();
    assert_eq!(world.read("work/app.mjs"), "import './lib/a.mjs';\nimport \"./lib/index.js\";\n");
}

#[test]
fn one_slip_after_another_is_repaired_within_the_attempts() {
    let world = World::new();
    world.commit("work", &[]);
    let short = Ran::of(&mut fix(&world, &["--yes", "--attempts", "1", "gti", "statsu"])).exits(1);
    assert!(short.stdout.ends_with("not fixed after 1 attempt\n"));
    let ran = Ran::of(&mut fix(&world, &["--json", r#"{"command": ["gti", "statsu"], "yes": true}"#])).ok();
    assert_eq!(ran.json()["message"], "fixed: git status exited 0");
}

#[test]
fn a_failed_rule_is_followed_by_the_model() {
    let world = World::new();
    world.write("work/app.js", "require('chalk')");
    world.write("work/package.json", r#"{"dependencies": {"chalk": "5"}}"#);
    stand_in(&world, "npm", "echo registry is down; exit 1");
    let model = MockModel::answering([command("mkdir -p node_modules && touch node_modules/chalk.js")]);
    assert!(ask(&world, &model, &["--yes", "--no-llm", "node app.js"]).exits(1).stdout.contains("leave out --no-llm"));
    assert!(model.requests().is_empty());
    let mut command = fix(&world, &["--yes", "node app.js"]);
    command.envs(model.variables());
    Terminal::start(command)
        .expect("--yes is not enough")
        .answer("Run it? [y/N]", "y")
        .expect("fixed: node app.js exited 0");
    assert!(model.requests()[0].prompt().contains("npm install exited 1:\nregistry is down"));
}

#[test]
fn a_patch_is_shown_applied_and_undone() {
    let world = World::new();
    world.write("work/total.js", BUGGY);
    let model = MockModel::answering([patch("total.js", "nowhere", ""), patch("total.js", ".sum()", ".length")]);
    let mut repair = fix(&world, &["node", "total.js"]);
    repair.envs(model.variables());
    Terminal::start(repair)
        .expect("--- a/total.js")
        .expect("+console.log(prices.length);")
        .answer("Apply it? [y/N]", "y")
        .expect("fixed: node total.js exited 0");
    assert_eq!(world.read("work/total.js"), BUGGY.replace(".sum()", ".length"));
    let prompt = model.requests()[1].prompt();
    assert!(prompt.contains("Exit code: 1") && prompt.contains("const prices") && prompt.contains("not in the file"));

    Ran::of(&mut fix(&world, &["--undo"])).ok();
    assert_eq!(world.read("work/total.js"), BUGGY);
    Ran::of(&mut fix(&world, &["--undo"])).refuses("no patch to undo");
    world.write("work/log", "TypeError: prices.sum is not a function");
    let dry = ask(&world, &model, &["--dry-run", "--yes", "--format=json", "--from-output=log", "node", "total.js"])
        .ok()
        .json();
    assert_eq!((&dry["source"], &dry["patch"][0]["replace"]), (&json!("model"), &json!(".length")));
    assert_eq!(world.read("work/total.js"), BUGGY);
}

#[test]
fn the_mock_server_repairs_its_example() {
    let world = World::new();
    world.write("work/total.js", BUGGY);
    let mut server = Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/scripts/mock-model"));
    let mut server = server.args(["--port", "0"]).stdout(Stdio::piped()).spawn().unwrap();
    let settings = std::io::BufReader::new(server.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    let mut repair = fix(&world, &["node", "total.js"]);
    repair.envs(settings.split(' ').filter_map(|it| it.split_once('=')));
    let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| {
        Terminal::start(repair).answer("Apply it? [y/N]", "y").expect("fixed: node total.js exited 0");
    }));
    server.kill().and_then(|()| server.wait()).unwrap();
    outcome.unwrap();
}

#[test]
fn no_secret_is_sent() {
    let world = World::new();
    world.commit("work", &[(".gitignore", "local.js"), ("local.js", "ignored text"), (".env.js", "dotenv text")]);
    world.write("outside.js", "outside text");
    stand_in(&world, "tool", "echo $SHOP_TOKEN $FIX_API_KEY local.js:1 .env.js:1 ../outside.js:1; exit 1");
    let model = MockModel::answering([json!({ "explanation": "a\u{1b}[2J", "action": "info", "message": "Ask." })]);
    let ran =
        Ran::of(fix(&world, &["tool --password hunter42"]).envs(model.variables()).env("SHOP_TOKEN", "plain words"));
    assert_eq!(ran.exits(1).stdout, "a\\u{1b}[2J\nAsk.\n");
    let prompt = model.requests()[0].prompt();
    for secret in ["hunter42", "plain words", KEY, "ignored text", "dotenv text", "outside text"] {
        assert!(!prompt.contains(secret), "{prompt}");
    }
}

#[test]
fn forbidden_remedies_of_the_model_are_refused() {
    let world = World::new();
    stand_in(&world, "git", "exit 1");
    let answers = [command("git commit --no-verify"), patch("../out", "", "x"), patch(".husky/pre-commit", "", "x")];
    let ran = ask(&world, &MockModel::answering(answers), &["--yes", "git commit"]).exits(1);
    assert_eq!((ran.stderr.matches("was refused").count(), calls(&world).as_str()), (3, "git commit\n"));
    assert!(!world.path("out").exists() && !world.path("work/.husky").exists());
}

#[test]
fn given_output_runs_nothing() {
    let world = World::new();
    stand_in(&world, "tool", "");
    world.write("work/log", "$ tool a\nunknown option --verbos; see --help");
    let model = MockModel::answering([command("tool b")]);
    ask(&world, &model, &["--dry-run", "--from-output", "log", "tool", "--verbos"]).ok();
    assert!(ask(&world, &model, &["--yes", "blame", "log"]).ok().stdout.contains("Proposed: tool b"));
    assert_eq!(calls(&world), "");
}

#[test]
fn a_command_that_hangs_is_stopped() {
    let world = World::new();
    let ran = Ran::of(fix(&world, &["sleep", "60"]).env("FIX_RERUN_TIMEOUT", "0.2"));
    assert!(ran.stdout.contains("timed out"), "{}", ran.stderr);
}

#[test]
fn children_die_with_us() {
    let world = World::new();
    let mut ours = fix(&world, &["sleep 60 & echo $!; wait"]).stderr(Stdio::piped()).spawn().unwrap();
    let pid = std::io::BufReader::new(ours.stderr.take().unwrap()).lines().next().unwrap().unwrap();
    ours.kill().and_then(|()| ours.wait()).unwrap();
    let is_gone = |_| {
        std::thread::sleep(std::time::Duration::from_millis(20));
        !Ran::of(world.program("ps").args(["-o", "stat=", "-p", &pid])).stdout.trim().starts_with(['S', 'R', 'D'])
    };
    assert!((0..250).any(is_gone));
}

#[test]
fn a_command_can_use_the_terminal_and_be_interrupted() {
    let world = World::new();
    let mut terminal = Terminal::start(fix(&world, &["echo name?; read a < /dev/tty; echo got $a; sleep 60"]));
    terminal.answer("name?", "x").answer("got x", "\u{3}").expect("was interrupted");
}
