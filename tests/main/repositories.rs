//! Repositories as they really are. Each works or is reported by name; none reads as clean by accident.

use serde_json::Value;

use crate::csv::{BUGGY, fixed};
use crate::discover::{discover, verdicts};
use crate::world::World;

const BOTH: [(&str, &str); 2] = [("a.js", "reproduced"), ("lib/b.js", "reproduced")];

fn origin() -> World {
    let world = World::with_csv_witness();
    world.commit("origin", &[("a.js", "")]);
    world.commit("origin", &[("a.js", BUGGY), ("lib/b.js", &format!("// another\n{BUGGY}"))]);
    world.git("origin", &["config", "uploadpack.allowFilter", "true"]);
    world
}

fn clone(world: &World, options: &[&str]) {
    let url = format!("file://{}", world.path("origin").display());
    world.git(".", &[&["clone", "-q"], options, &[&url, "clone"]].concat());
}

/// "file: reason" for each problem.
fn problems(found: &Value) -> Vec<String> {
    let line = |problem: &Value| {
        format!("{}: {}", problem["file"].as_str().unwrap_or("*"), problem["reason"].as_str().unwrap())
    };
    found["summary"]["problems"].as_array().unwrap().iter().map(line).collect()
}

#[test]
fn clones_of_every_kind_are_searched_whole() {
    for options in [
        &["--depth=1"][..],
        &["--bare"],
        &["--filter=blob:none"],
        &["-c", "core.splitIndex=true"],
        &["-c", "core.autocrlf=true"],
    ] {
        let world = origin();
        clone(&world, options);
        let found = discover(&world, &["clone"]);
        assert_eq!((verdicts(&found), problems(&found)), (BOTH.into(), vec![]), "{options:?}");
    }
}

#[test]
fn a_linked_worktree_and_a_subfolder_are_targets() {
    let world = origin();
    world.git("origin", &["worktree", "add", "-q", "--detach", "../linked"]);
    assert_eq!(verdicts(&discover(&world, &["linked"])), BOTH);
    assert_eq!(verdicts(&discover(&world, &["origin/lib"])), [("b.js", "reproduced")]);
}

#[test]
fn sha256_repositories_are_read_on_disk_and_bare() {
    let world = World::with_csv_witness();
    world.git(".", &["init", "-qb", "main", "--object-format=sha256", "origin"]);
    world.commit("origin", &[("a.js", BUGGY)]);
    clone(&world, &["--bare"]);
    for repo in ["origin", "clone"] {
        let found = discover(&world, &[repo]);
        assert_eq!(verdicts(&found), [("a.js", "reproduced")]);
        assert_eq!(found["probes"][0]["commit"].as_str().unwrap().len(), 64);
    }
}

#[test]
fn what_a_sparse_checkout_leaves_out_is_named() {
    for index in ["--no-sparse-index", "--sparse-index"] {
        let world = origin();
        clone(&world, &[]);
        world.git("clone", &["sparse-checkout", "set", "--cone", index, "other"]);
        let found = discover(&world, &["clone"]);
        assert_eq!(verdicts(&found), [("a.js", "reproduced")]);
        assert_eq!(problems(&found), ["lib/b.js: it is left out of this sparse checkout"], "{index}");
    }
}

#[test]
fn missing_objects_are_named() {
    let world = origin();
    clone(&world, &["--bare", "--filter=blob:none"]);
    let missing = ["a.js", "lib/b.js"].map(|file| format!("{file}: its object is missing, as in a partial clone"));
    assert_eq!(
        problems(&world.run(&["discover", "--no-source", "--format", "json", "clone"]).exits(2).json()),
        missing
    );
}

#[test]
fn empty_and_damaged_repositories_are_named() {
    let world = origin();
    world.git(".", &["init", "-q", "empty"]);
    world.git(".", &["init", "-q", "--bare", "bare"]);
    world.write("damaged/.git/HEAD", "nonsense");
    world.write("damaged/a.js", BUGGY);
    let found = problems(&discover(&world, &["origin", "empty", "bare", "damaged"]));
    assert_eq!(found.len(), 3, "{found:?}");
    for cause in ["no JavaScript or TypeScript files", "`HEAD` is not a commit", "cannot open the repository"] {
        assert!(found.iter().any(|problem| problem.contains(cause)), "{cause}: {found:?}");
    }
}

#[test]
fn submodules_are_searched_if_present_and_named_if_not() {
    let world = origin();
    world.commit("outer", &[("x.js", "")]);
    world.git("outer", &["-c", "protocol.file.allow=always", "submodule", "add", "-q", "../origin", "inner"]);
    world.commit("outer", &[]);
    assert_eq!(
        verdicts(&discover(&world, &["outer"])),
        [("inner/a.js", "reproduced"), ("inner/lib/b.js", "reproduced")]
    );
    world.git(".", &["clone", "-q", "outer", "without"]);
    assert!(problems(&discover(&world, &["without"]))[0].starts_with("inner: it is a submodule"));
}

#[test]
fn pointers_pipes_and_links_that_lead_outside_are_named_and_not_followed() {
    let world = origin();
    world.write("outside/secret.js", format!("export const PATTERN = /[\",]/;\n{BUGGY}"));
    world.write("app/big.js", "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n");
    world.write("app/a.js", format!("import {{ PATTERN }} from './link.js';\n{}", BUGGY.replace("/[\",]/", "PATTERN")));
    std::os::unix::fs::symlink("../outside/secret.js", world.path("app/link.js")).unwrap();
    std::os::unix::fs::symlink("../outside", world.path("app/folder")).unwrap();
    nix::unistd::mkfifo(&world.path("app/pipe.js"), nix::sys::stat::Mode::S_IRWXU).unwrap();
    let found = discover(&world, &["app"]);
    assert_eq!(verdicts(&found), [("a.js", "inconclusive")]);
    assert!(found["probes"][0]["reason"].as_str().unwrap().contains("./link.js"));
    let expected = [
        "big.js: it is a Git LFS pointer, not the file itself",
        "folder: it is a symbolic link that leads outside the repository",
        "link.js: it is a symbolic link that leads outside the repository",
        "pipe.js: it is not a regular file",
    ];
    assert_eq!(problems(&found), expected);
}

#[test]
fn a_checkout_is_judged_as_it_is_on_disk_ignored_files_aside() {
    let world = origin();
    world.commit("origin", &[("forced.js", BUGGY)]);
    for (name, content) in
        [(".gitignore", "ignored.js\nforced.js"), ("ignored.js", BUGGY), ("new.js", BUGGY), ("a.js", &fixed(BUGGY))]
    {
        world.write(format!("origin/{name}"), content);
    }
    world.write("origin/node_modules/x/index.js", BUGGY);
    std::fs::remove_file(world.path("origin/lib/b.js")).unwrap();
    let found = discover(&world, &["origin"]);
    assert_eq!(verdicts(&found), [("forced.js", "reproduced"), ("new.js", "reproduced"), ("a.js", "not_reproduced")]);
}

#[test]
fn odd_file_names_are_found_and_stay_text() {
    use std::os::unix::ffi::OsStrExt;
    let world = World::with_csv_witness();
    for name in ["-rf.js", "a b/[id].js", "new\nline\u{1b}[2J.js", ".hidden/文.JS"] {
        world.commit("app", &[(name, BUGGY)]);
    }
    world.write(std::ffi::OsStr::from_bytes(b"app/caf\xe9.js"), BUGGY);
    let text = world.run(&["discover", "app", "--no-source"]).ok().stdout;
    assert!(text.starts_with("Has the bug: 4\n") && text.contains("app/new\\nline\\u{1b}[2J.js:1:8"), "{text}");
    assert!(text.contains("its name is not UTF-8"), "{text}");
}
