//! Chains and pushes, against repositories in local folders: nothing that worked is done twice.

use super::{calls, fix, stand_in};
use crate::world::{Ran, World};

/// `work`, whose `main` is on `origin` and on `up`, and tracks the first.
pub fn world_with_remotes() -> World {
    let world = World::new();
    world.commit("work", &[("a.txt", "a"), ("package.json", r#"{"scripts": {"build": "true"}}"#)]);
    for remote in ["up", "origin"] {
        world.git(".", &["init", "-q", "--bare", "-b", "main", remote]);
        world.git("work", &["remote", "add", remote, &format!("../{remote}")]);
        world.git("work", &["push", "-qu", remote, "main"]);
    }
    world
}

fn push_from_elsewhere(world: &World, remote: &str, branch: &str) {
    world.git(".", &["clone", "-q", remote, "other"]);
    world.commit("other", &[("b.txt", "b")]);
    world.git("other", &["push", "-q", "origin", &format!("main:{branch}")]);
}

#[test]
fn a_repair_resumes_at_the_step_that_failed() {
    let world = world_with_remotes();
    stand_in(&world, "tool", "echo \"$A ${PWD##*/}\"");
    world.write("work/src/a.txt", "");
    let ran = Ran::of(&mut fix(&world, &["--yes", "tool one; export A=b && cd src && gti status && tool two"])).ok();
    assert_eq!(calls(&world), "tool one\ntool two\n");
    assert!(ran.stderr.contains("b src\n"), "{}", ran.stderr);
}

#[test]
fn a_commit_is_not_repeated_to_see_why_its_push_failed() {
    let world = world_with_remotes();
    world.git("work", &["switch", "-qc", "next"]);
    world.write("work/a.txt", "changed");
    Ran::of(&mut fix(&world, &["--yes", "git commit -am wip && git push"])).ok();
    assert_eq!(world.git("origin", &["log", "--format=%s", "next"]), "wip\nchange");
}

#[test]
fn a_guessed_folder_does_not_get_the_rest_of_the_line() {
    let world = world_with_remotes();
    stand_in(&world, "tool", "");
    world.write("work/build/a.txt", "");
    assert!(
        Ran::of(&mut fix(&world, &["--yes", "cd biuld; tool wipe"])).exits(1).stdout.contains("cd build; tool wipe")
    );
    assert_eq!(calls(&world), "");
}

#[test]
fn a_guess_does_not_get_the_line_past_a_check_or_into_a_commit() {
    let world = world_with_remotes();
    stand_in(&world, "tool", "");
    world.write("work/prod.key", "");
    world.git("work", &["branch", "release"]);
    for line in [
        "ls prod.ky && tool wipe",
        "cp a.txt mnt/usb/ && tool wipe",
        "git add prod.ky && git commit -m a",
        "git checkout -b release && git add prod.key && git commit -m a",
    ] {
        assert!(Ran::of(&mut fix(&world, &["--yes", line])).exits(1).stderr.contains("is a guess"), "{line}");
    }
    assert_eq!((calls(&world).as_str(), world.git("work", &["status", "--short"]).as_str()), ("", "?? prod.key"));
}

#[test]
fn only_changes_that_are_in_the_way_are_stashed() {
    let world = world_with_remotes();
    world.git("work", &["branch", "other"]);
    stand_in(&world, "git", "echo Please commit your changes or stash them; exit 1");
    Ran::of(&mut fix(&world, &["--yes", "git pull"])).exits(1);
    world.write("work/a.txt", "changed");
    Ran::of(&mut fix(&world, &["--yes", "git checkout main"])).exits(1);
    assert_eq!(calls(&world), "git pull\ngit checkout main\n");
    Ran::of(&mut fix(&world, &["--yes", "git checkout other"])).exits(1);
    assert!(calls(&world).ends_with("git checkout other\ngit stash\n"));
}

#[test]
fn a_rejected_push_pulls_from_where_it_went() {
    let world = world_with_remotes();
    push_from_elsewhere(&world, "up", "main");
    world.commit("work", &[("c.txt", "c")]);
    let ran = Ran::of(&mut fix(&world, &["--yes", "git push up main"])).ok();
    assert!(ran.stdout.contains("fixed: git pull --rebase up main && git push up main"), "{}", ran.stdout);
    assert_eq!(world.git("up", &["rev-list", "--count", "main"]), "3");
}

#[test]
fn an_amended_commit_is_not_pushed_beside_its_old_self() {
    for has_remote_moved in [false, true] {
        let world = world_with_remotes();
        world.commit("work", &[("c.txt", "c")]);
        world.git("work", &["push", "-q"]);
        world.write("work/d.txt", "d");
        world.git("work", &["add", "."]);
        world.git("work", &["commit", "-q", "--amend", "-m", "amended"]);
        if has_remote_moved {
            push_from_elsewhere(&world, "origin", "main");
            world.git("work", &["fetch", "-q"]);
        }
        assert!(Ran::of(&mut fix(&world, &["--yes", "git push"])).exits(1).stdout.contains("You have amended"));
        assert!(!world.git("origin", &["log", "--format=%s"]).contains("amended"));
    }
}

#[test]
fn a_branch_is_fetched_before_it_is_created() {
    let world = world_with_remotes();
    push_from_elsewhere(&world, "origin", "hotfix-12");
    Ran::of(&mut fix(&world, &["--yes", "git checkout hotfix-12"])).ok();
    assert_eq!(world.read("work/b.txt"), "b");
    let nowhere = Ran::of(&mut fix(&world, &["--yes", "git checkout search"])).exits(1);
    assert!(nowhere.stdout.contains("Proposed: git checkout -b search"), "{}", nowhere.stdout);
}
