//! Remotes, from real git servers on loopback.

use std::net::TcpListener;
use std::os::fd::OwnedFd;
use std::path::PathBuf;

use super::findings;
use crate::csv::{BUGGY, fixed};
use crate::forge::gitea::Gitea;
use crate::world::{Ran, World};

/// Serves the world's folder `served` with `git daemon`, and returns its address.
fn serve(world: &World) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = format!("git://{}", listener.local_addr().unwrap());
    let mut daemon = world.program("git");
    daemon.args(["daemon", "--inetd", "--export-all", "--base-path=served", "--log-destination=none"]);
    std::thread::spawn(move || {
        for stream in listener.incoming().flatten() {
            daemon.stdin(OwnedFd::from(stream.try_clone().unwrap())).stdout(OwnedFd::from(stream));
            let mut child = daemon.spawn().unwrap();
            // The client waits until every copy of the socket is closed.
            daemon.stdin(std::process::Stdio::null()).stdout(std::process::Stdio::null());
            std::thread::spawn(move || child.wait());
        }
    });
    address
}

fn cached_files(world: &World) -> impl Iterator<Item = PathBuf> {
    let entries = walkdir::WalkDir::new(world.path("home/.cache")).into_iter().flatten();
    entries.map(walkdir::DirEntry::into_path).filter(|path| path.is_file())
}

#[test]
fn branches_tags_and_commits_are_mirrored_and_follow_the_remote() {
    let world = World::with_witnesses();
    let repo = "served/acme/shop";
    world.commit(repo, &[("old.js", BUGGY)]);
    world.git(repo, &["tag", "-am", "One", "v1"]);
    let first = world.git(repo, &["rev-parse", "HEAD"]);
    world.commit(repo, &[("old.js", &fixed(BUGGY))]);
    let url = format!("{}/acme/shop", serve(&world));
    let targets = [url.clone(), format!("{url}#v1"), format!("{url}#{first}")];
    let targets = targets.each_ref().map(String::as_str);
    let mut expected =
        [format!("new reproduced acme/shop#{first}/old.js"), "new reproduced acme/shop#v1/old.js".into()];
    expected.sort();
    assert_eq!(findings(&world.audit(&targets).exits(1).json()), expected);
    assert_eq!(cached_files(&world).filter(|path| path.ends_with("shallow")).count(), 3);
    assert_eq!(world.audit(&targets).json()["cache"]["treesSkipped"], 3);

    world.commit(repo, &[("new.js", BUGGY)]);
    for options in [&[][..], &["--no-cache"]] {
        assert_eq!(
            findings(&world.audit(&[&[&*url], options].concat()).exits(1).json()),
            ["new reproduced acme/shop/new.js"]
        );
    }
    world.git(repo, &["reset", "-q", "--hard", "HEAD^"]);
    world.audit(&[&url]).ok();
    world.audit(&[&format!("{url}#nothing")]).refuses("no ref `nothing`");
    // The mirror is clean, but says nothing of a remote that cannot be reached.
    std::fs::remove_dir_all(world.path(repo)).unwrap();
    world.audit(&[&url]).refuses("Could not be read");
}

#[test]
fn a_mirror_that_was_damaged_or_left_locked_is_fetched_again() {
    let world = World::with_witnesses();
    world.commit("served/shop", &[("a.js", BUGGY)]);
    let url = format!("{}/shop", serve(&world));
    world.audit(&[&url]).exits(1);
    let shallow = cached_files(&world).find(|path| path.ends_with("shallow")).unwrap();
    world.write(shallow.with_extension("lock"), "");
    world.commit("served/shop", &[("b.js", BUGGY)]);
    assert_eq!(world.audit(&[&url]).exits(1).json()["summary"]["new"], 2);

    // The last object of the pack is the file's.
    let pack = cached_files(&world).find(|path| path.extension().is_some_and(|it| it == "pack")).unwrap();
    let mut bytes = std::fs::read(&pack).unwrap();
    let end = bytes.len() - 30;
    bytes[end - 20..end].fill(0);
    std::fs::remove_file(&pack).unwrap();
    world.write(pack, bytes);
    assert_eq!(world.audit(&[&url, "--repetitions", "3"]).exits(1).json()["summary"]["new"], 2);
}

#[test]
fn mirrors_count_towards_the_size_cap() {
    let world = World::with_witnesses();
    let mut random = fastrand::Rng::with_seed(1);
    for name in ["a", "b"] {
        world.write(format!("served/{name}/noise"), (0..600_000).map(|_| random.u8(..)).collect::<Vec<u8>>());
        world.commit(&format!("served/{name}"), &[("a.js", BUGGY)]);
    }
    let server = serve(&world);
    let mut audit =
        world.fixrelay(&["audit", "--witness", "witnesses", &format!("{server}/a"), &format!("{server}/b")]);
    Ran::of(audit.env("FIXRELAY_CACHE_MB", "1")).exits(1);
    let bytes: u64 = cached_files(&world).map(|path| path.metadata().unwrap().len()).sum();
    assert!((600_000..1 << 20).contains(&bytes), "{bytes}");
}

#[test]
fn an_organisation_is_audited_and_no_credential_is_kept_or_shown() {
    let (world, gitea) = (World::with_witnesses(), Gitea::shared());
    let org = gitea.new_organisation();
    gitea.new_repository(&world, &org, "shop", &[("a.js", BUGGY)]);
    gitea.new_repository(&world, &org, "clean", &[("a.js", &fixed(BUGGY))]);
    gitea.new_empty_repository(&org, "empty");
    let audit = |arguments: &[&str]| {
        world.fixrelay(&[&["audit", "--witness", "witnesses", "--format", "json"], arguments].concat())
    };
    let whole = Ran::of(audit(&["--org", &org]).envs(gitea.environment())).exits(1).json();
    assert_eq!(findings(&whole), [format!("new reproduced {org}/shop/a.js")]);
    assert_eq!(whole["summary"]["repos"], 3);
    Ran::of(audit(&["--org", "nobody-at-all", "clean"]).envs(gitea.environment())).refuses("nobody-at-all");

    let url = format!("{}/{org}/shop.git", gitea.url);
    world.audit(&[&url]).refuses("Could not be read");
    let with_login = url.replace("://", &format!("://x:{}@", gitea.token));
    let ran = world.audit(&[&with_login, &with_login.replace("shop", "gone"), "--cache", "home/.cache/other"]).exits(2);
    assert_eq!(ran.json()["findings"], whole["findings"]);
    let kept = cached_files(&world).map(|path| String::from_utf8_lossy(&std::fs::read(path).unwrap()).into_owned());
    assert!(kept.chain([ran.stdout, ran.stderr]).all(|text| !text.contains(&gitea.token)));

    // The user's own helper gets its turn when the token is refused.
    world.write("home/.git-credentials", format!("{with_login}\n"));
    world.git(".", &["config", "--global", "credential.helper", "store"]);
    Ran::of(audit(&[&url]).envs(gitea.environment()).env("GITHUB_TOKEN", "wrong-token")).exits(1);
}
