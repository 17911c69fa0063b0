//! Kills, full disks and rival commands.

use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use nix::sys::signal::{Signal, killpg};
use nix::unistd::Pid;
use serde_json::json;

use super::app;
use crate::csv::{BUGGY, fixed};
use crate::world::{Ran, World};

const RELAY: [&str; 9] = ["relay", "--source", "source", "--to", "app", "--state", "run", "--format", "json"];

fn start(command: &mut Command) -> Child {
    command.stdout(Stdio::null()).stderr(Stdio::null()).process_group(0).spawn().unwrap()
}

fn wait_until(what: &str, mut holds: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(60);
    while !holds() {
        assert!(Instant::now() < deadline, "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(1));
    }
}

/// The same command finishes the job, and `clean` leaves no trace.
fn assert_resumes(world: &World, arguments: &[&str], looks: &str) {
    let result = world.run(arguments).ok().json();
    assert_eq!(result["plans"].as_array().unwrap().len(), 1);
    assert_eq!(result["plans"][0]["verified"], true);
    assert_eq!(world.looks_of("app"), looks);
    world.run(&["clean", "run", "--force"]).ok();
    assert_eq!(world.git("app", &["worktree", "list"]).lines().count(), 1);
    assert_eq!(world.git("app", &["for-each-ref", "refs/fixrelay"]), "");
}

#[test]
fn a_run_that_is_killed_at_any_stage_resumes() {
    let world = app();
    let looks = world.looks_of("app");
    let stages = ["repository.json", "worktree", "worktree/cell.js", "plan.json", "fix.draft"];
    for (stage, signal) in stages.into_iter().zip([Signal::SIGKILL, Signal::SIGINT].into_iter().cycle()) {
        let mut child = start(&mut world.fixrelay(&RELAY));
        let plans = || world.path("run/plans").read_dir().into_iter().flatten().flatten();
        wait_until(stage, || {
            plans().any(|plan| plan.path().join(stage).exists()) || child.try_wait().unwrap().is_some()
        });
        if child.try_wait().unwrap().is_none() {
            killpg(Pid::from_raw(child.id() as i32), signal).ok();
        }
        child.wait().unwrap();
        assert_resumes(&world, &RELAY, &looks);
    }
}

#[test]
fn a_check_dies_with_us() {
    let world = app();
    let looks = world.looks_of("app");
    let [armed, pid] = ["armed", "pid"].map(|name| world.path(name));
    // It hangs on the run that is armed: before the edit, or after it.
    let check = format!(
        "if [ \"$(grep -cF '\\n]' cell.js)\" = \"$(cat '{}')\" ]; then echo $$ > '{}'; sleep 60; fi",
        armed.display(),
        pid.display()
    );
    let arguments = [&RELAY[..], &["--check", &check]].concat();
    for edits in ["0", "1"] {
        world.write(&armed, edits);
        world.write(&pid, "");
        let mut child = start(&mut world.fixrelay(&arguments));
        wait_until("the check runs", || world.read(&pid).ends_with('\n'));
        child.kill().unwrap();
        child.wait().unwrap();
        let state = || Ran::of(world.program("ps").args(["-o", "stat=", "-p", world.read(&pid).trim()])).stdout;
        wait_until("the check is dead", || matches!(state().trim().chars().next(), None | Some('Z')));
        world.write(&armed, "never");
        assert_resumes(&world, &arguments, &looks);
    }
}

#[test]
fn a_run_that_cannot_write_fails_and_resumes() {
    let world = app();
    world.commit("app", &[("cell.js", &format!("{BUGGY}{}", "// padding\n".repeat(3000)))]);
    let looks = world.looks_of("app");
    for blocks in ["0", "8", "32"] {
        // A limit on the size of files fails writes as a full disk does.
        let script = format!("trap '' XFSZ; ulimit -f {blocks}; exec \"$@\"");
        Ran::of(world.program("sh").args(["-c", &script, "sh", env!("CARGO_BIN_EXE_fixrelay")]).args(RELAY)).exits(2);
        assert_resumes(&world, &RELAY, &looks);
    }
}

#[test]
fn rival_commands_on_one_plan_lose_nothing() {
    let world = app();
    let plan = world.plan_for("app/cell.js:csvCell", json!([]));
    plan.write("cell.js", &fixed(BUGGY));
    let children = ["a", "b", "c"].map(|note| start(&mut world.fixrelay(&["finish", &plan.id, "--note", note])));
    assert!(children.into_iter().all(|mut child| child.wait().unwrap().success()));
    assert_eq!((plan.stored().notes.len(), plan.stored().is_verified()), (3, true));
}
