//! Opening the user's editor at the line of an error.

use serde_json::Value;

use super::{Terminal, calls, command, fix, stand_in};
use crate::model::MockModel;
use crate::world::{Ran, World};

/// `app.js` fails at its second line, and the editor `edit` mends it if it has the terminal.
fn world_with_an_error() -> World {
    let world = World::new();
    world.write("work/app.js", "let a;\na.b;\n");
    stand_in(&world, "edit", "[ -t 0 ] && [ -t 1 ] && sleep \"${PAUSE-0}\" && echo > \"$2\"");
    world
}

fn proposal(world: &World, variables: &[(&str, &str)], output: &str) -> Value {
    world.write("log", output);
    let mut repair = fix(world, &["--dry-run", "--format=json", "--from-output=../log", "true"]);
    Ran::of(repair.envs(variables.iter().copied())).ok().json()["command"].take()
}

#[test]
fn the_editor_opens_after_a_yes_and_the_command_is_confirmed() {
    let world = world_with_an_error();
    let start = || {
        let mut repair = fix(&world, &["node app.js"]);
        repair.env("EDITOR", "edit");
        Terminal::start(repair)
    };
    start().expect("line 2 of app.js").answer("Run it? [y/N]", "n").expect("not applied");
    assert_eq!(calls(&world), "");
    start().answer("Run it? [y/N]", "y").expect("fixed: node app.js exited 0");
    assert_eq!(calls(&world), "edit +2 app.js\n");
}

#[test]
fn the_time_limit_does_not_stop_the_editor() {
    let world = world_with_an_error();
    world.write("log", "app.js:2: error");
    let mut repair = fix(&world, &["--from-output=../log"]);
    repair.env("EDITOR", "edit").env("PAUSE", "0.5").env("FIX_RERUN_TIMEOUT", "0.1");
    Terminal::start(repair).answer("Run it? [y/N]", "y").expect("applied, but not confirmed");
    assert_eq!(world.read("work/app.js"), "\n");
}

#[test]
fn it_is_not_offered_with_yes_without_a_terminal_for_anothers_log_or_in_place_of_a_model() {
    let world = world_with_an_error();
    let mut with_yes = fix(&world, &["--yes", "node app.js"]);
    with_yes.env("EDITOR", "edit");
    Terminal::start(with_yes).expect("no rule applies");
    world.write("log", "app.js:2: error");
    for arguments in [&["node app.js"][..], &["blame", "../log"]] {
        assert!(Ran::of(fix(&world, arguments).env("EDITOR", "edit")).stdout.contains("no rule applies"));
    }
    let model = MockModel::answering([command("tool a")]);
    let mut with_model = fix(&world, &["--dry-run", "--from-output=../log", "node app.js"]);
    assert!(Ran::of(with_model.env("EDITOR", "edit").envs(model.variables())).stdout.contains("Proposed: tool a"));
    assert_eq!(calls(&world), "");
}

#[test]
fn it_opens_at_the_error_itself_and_only_in_a_file_of_the_project() {
    let world = World::new();
    for name in ["a.c", "b.py", "Makefile", "+a;b.c", "node_modules/a/a.js", "../outside.c"] {
        world.write(format!("work/{name}"), "\n".repeat(9));
    }
    for (output, expected) in [
        ("a.c:2:1: warning: unused\na.c:3:1: error: expected", Some("vi +3 a.c")),
        ("warning: unused\n --> a.c:2:1\nerror[E0308]: types\n --> a.c:4:1", Some("vi +4 a.c")),
        ("a.c(5,2): error TS2322", Some("vi +5 a.c")),
        ("(most recent call last):\n File \"b.py\", line 8\n File \"b.py\", line 5\nKeyError", Some("vi +5 b.py")),
        ("at 12:30 on http://localhost:80\nmake: *** [Makefile:2: a] Error 1", Some("vi +2 Makefile")),
        ("+a;b.c:1: error", Some("vi +1 './+a;b.c'")),
        ("(most recent call last):\n File \"b.py\", line 8\n File \"/usr/lib/http.py\", line 5\nTimeoutError", None),
        ("node_modules/a/a.js:1: error", None),
        ("../outside.c:1: error", None),
        ("absent.c:1: error", None),
        ("a.c:99: error", None),
    ] {
        assert_eq!(proposal(&world, &[("EDITOR", "vi")], output).as_str(), expected, "{output}");
    }
}

#[test]
fn each_editor_gets_the_place_in_its_own_form() {
    let world = world_with_an_error();
    for (variables, expected) in [
        (&[][..], None),
        (&[("EDITOR", "")], None),
        (&[("EDITOR", "vi"), ("VISUAL", "code --wait")], Some("code --wait --goto app.js:2:3")),
        (&[("EDITOR", "/opt/hx")], Some("/opt/hx app.js:2:3")),
        (&[("EDITOR", "kate -b"), ("FIX_EDITOR_ARGUMENTS", "-l {line} {file}")], Some("kate -b -l 2 app.js")),
    ] {
        assert_eq!(proposal(&world, variables, "app.js:2:3: error").as_str(), expected);
    }
}
