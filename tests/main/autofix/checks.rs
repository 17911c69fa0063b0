//! What the checks leave behind, and what they can use.

use std::process::{Child, Stdio};

use super::{TITLE, command, good_fix, local, shop};
use crate::forge::gitea::wait_until;
use crate::model::MockModel;
use crate::world::{Ran, World};

const HEADER: [&str; 3] = ["config", "http.extraheader", "AUTHORIZATION: basic made-up-header"];

/// Returns once its check runs. The check ends when the file `go` appears.
fn start(world: &World, model: &MockModel) -> Child {
    let root = world.path("").display().to_string();
    let check = format!("touch '{root}/checking'; until test -e '{root}/go'; do sleep 0.05; done");
    let mut autofix = command(world, &["--check", &check]);
    autofix.envs(model.variables()).env("ISSUE_TITLE", TITLE).stdout(Stdio::null()).stderr(Stdio::null());
    let running = autofix.spawn().unwrap();
    wait_until("the check runs", || world.path("checking").exists());
    running
}

fn scratch_copies(world: &World) -> usize {
    let names = world.path("tmp").read_dir().unwrap().map(|entry| entry.unwrap().file_name());
    names.filter(|name| name.to_string_lossy().starts_with("fixrelay-")).count()
}

#[test]
fn the_user_may_change_the_configuration_while_checks_run() {
    let (world, model) = (shop(&[]), MockModel::answering([good_fix()]));
    world.git("shop", &HEADER);
    let before = world.read("shop/.git/config");
    let mut running = start(&world, &model);
    assert_eq!(world.read("shop/.git/config"), before);
    world.git("shop", &["config", "user.name", "Me"]);
    let changed = world.read("shop/.git/config");
    world.write("go", "");
    assert!(running.wait().unwrap().success());
    assert_eq!((world.read("shop/.git/config"), scratch_copies(&world)), (changed, 0));
}

#[test]
fn a_kill_leaves_the_credential_and_no_scratch_copy() {
    let (world, model) = (shop(&[]), MockModel::answering([good_fix()]));
    world.git("shop", &HEADER);
    let before = world.read("shop/.git/config");
    let mut running = start(&world, &model);
    assert_eq!(scratch_copies(&world), 1);
    running.kill().unwrap();
    running.wait().unwrap();
    assert_eq!(world.read("shop/.git/config"), before);
    wait_until("the scratch copy is gone", || scratch_copies(&world) == 0);
}

#[test]
fn the_next_run_removes_an_abandoned_scratch_copy_but_not_one_in_use() {
    let (world, model) = (shop(&[]), MockModel::answering([good_fix(), good_fix()]));
    let mut running = start(&world, &model);
    world.write("tmp/fixrelay-scratch-abandoned/copy/a.js", "");
    local(&world, &model, &["--dry-run"]).ok();
    assert!(!world.path("tmp/fixrelay-scratch-abandoned").exists());
    assert_eq!(scratch_copies(&world), 1);
    world.write("go", "");
    assert!(running.wait().unwrap().success());
}

#[test]
fn hiding_a_credential_leaves_checks_their_home_and_temporary_files() {
    let (world, model) = (shop(&[]), MockModel::answering([good_fix()]));
    world.git("shop", &HEADER);
    world.write(".toolrc", "settings");
    let check = "grep -q settings ~/.toolrc && mkdir ~/.npm && echo a >~/.npm/a && cat ~/.npm/a \
        && file=$(mktemp) && cat \"$file\" && ln \"$file\" src/linked && git log -1 && ! grep -q TODO src/csv.js";
    let mut autofix = command(&world, &["--check", check]);
    // The checkout lies in the home, as it does for most people.
    Ran::of(autofix.envs(model.variables()).env("ISSUE_TITLE", TITLE).env("HOME", world.path(""))).ok();
}

#[test]
fn a_blobless_sparse_checkout_is_fixed() {
    let (world, model) = (shop(&[("docs/a.md", "left out")]), MockModel::answering([good_fix()]));
    std::fs::rename(world.path("shop"), world.path("origin")).unwrap();
    crate::clones::clone(&world, "shop", &["--filter=blob:none", "--sparse"]);
    world.git("shop", &["sparse-checkout", "set", "--sparse-index", "src"]);
    local(&world, &model, &["--check", "test -f src/csv.js"]).ok();
    assert_eq!(world.git("shop", &["status", "--short"]), " M src/csv.js");
}
