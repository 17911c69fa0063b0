//! The client against a real server.

use std::os::unix::fs::PermissionsExt;

use fixrelay::forge::{FileStatus, NewPull, PullState, RepoName, Written};
use fixrelay::markdown;
use serde_json::{Value, json};

use super::gitea::{ADMIN, DEFAULT_BRANCH, Gitea};
use super::{assert_says, git_in, line_comment, new_pull};
use crate::world::{Ran, World};

/// A repository whose branch `fix/a` holds `changed`, checked out in `shop`.
fn shop_with_branch(world: &World, files: &[(&str, &str)], changed: &[(&str, &str)]) -> (&'static Gitea, RepoName) {
    let gitea = Gitea::shared();
    let repo = gitea.new_repository(world, &gitea.new_organisation(), "shop", files);
    world.commit("shop", changed);
    gitea.push(world, &repo, "fix/a");
    (gitea, repo)
}

#[test]
fn a_pull_is_opened_once_then_updated_and_never_reopened() {
    let world = World::new();
    let (gitea, repo) = shop_with_branch(&world, &[("a.js", "1")], &[("a.js", "2")]);
    let forge = gitea.forge();
    assert_eq!(forge.repository_of(&world.path("shop")).unwrap(), repo);
    assert_eq!(forge.repository(&repo).unwrap().default_branch, DEFAULT_BRANCH);

    let (pull, written) = forge.upsert_pull(&repo, &NewPull { draft: true, ..new_pull("fix/a", "One") }).unwrap();
    assert_eq!((pull.draft, pull.is_from_fork(), written), (true, false, Written::Created));
    assert_eq!(pull.head.sha, world.git("shop", &["rev-parse", "HEAD"]));
    assert!(forge.issue(&repo, pull.number).unwrap().is_pull());
    assert_eq!(forge.upsert_pull(&repo, &new_pull("fix/a", "One")).unwrap().1, Written::Unchanged);
    let (again, written) = forge.create_pull(&repo, &new_pull("fix/a", "Two")).unwrap();
    assert_eq!((again.number, again.body.as_str(), again.draft, written), (pull.number, "Two", true, Written::Updated));

    assert_says(forge.upsert_pull(&repo, &new_pull("missing", "")), &["404", "missing and trunk"]);
    gitea.api("POST", &format!("repos/{repo}/branches"), json!({ "new_branch_name": "fix/same" }));
    assert_says(forge.upsert_pull(&repo, &new_pull("fix/same", "")), &["nothing to propose"]);

    gitea.api("PATCH", &format!("repos/{repo}/pulls/{}", pull.number), json!({ "state": "closed" }));
    gitea.api("DELETE", &format!("repos/{repo}/branches/fix/a"), Value::Null);
    let (closed, written) = forge.upsert_pull(&repo, &new_pull("fix/a", "Three")).unwrap();
    assert_eq!((closed.state(), closed.body.as_str(), written), (PullState::Closed, "Two", Written::Unchanged));
}

#[test]
fn a_stranger_has_no_say_by_fork_or_by_marker() {
    let world = World::new();
    let (gitea, repo) = shop_with_branch(&world, &[("a.js", "1")], &[("a.js", "2")]);
    let (forge, (login, token)) = (gitea.forge(), gitea.new_user());
    assert_says(gitea.forge_with(&token).repository(&repo), &["404", "a private one looks missing"]);
    gitea.add_collaborator(&repo, &login, "read");
    assert_eq!([ADMIN, &login, "nobody"].map(|login| forge.can_write(&repo, login).unwrap()), [true, false, false]);

    gitea.api_with(&token, "POST", &format!("repos/{repo}/forks"), json!({}));
    let theirs = json!({ "head": format!("{login}:fix/a"), "base": DEFAULT_BRANCH, "title": "Theirs" });
    gitea.api_with(&token, "POST", &format!("repos/{repo}/pulls"), theirs);
    assert!(forge.pull(&repo, 1).unwrap().is_from_fork());
    assert!(forge.find_pull(&repo, "fix/a").unwrap().is_none());
    assert_eq!(forge.repositories_of(&login).unwrap().iter().map(|repo| repo.fork).collect::<Vec<_>>(), [true]);

    gitea.api_with(&token, "POST", &format!("repos/{repo}/issues"), json!({ "title": "It breaks" }));
    let issue = forge.issue(&repo, 2).unwrap();
    assert_eq!((issue.is_pull(), issue.body.as_str(), &issue.user.login), (false, "", &login));
    let upsert = |token, body| gitea.forge_with(token).upsert_comment(&repo, 2, "autofix", body).unwrap().1;
    let written = [upsert(&token, "Theirs"), upsert(&gitea.token, "One"), upsert(&gitea.token, "Two")];
    assert_eq!(written, [Written::Created, Written::Created, Written::Updated]);
    let comments = forge.comments(&repo, 2).unwrap();
    assert_eq!(comments.iter().flat_map(|comment| comment.body.lines().last()).collect::<Vec<_>>(), ["Theirs", "Two"]);

    gitea.add_collaborator(&repo, &login, "write");
    assert!(forge.can_write(&repo, &login).unwrap());
    assert_says(gitea.forge_with(&token).can_write(&repo, ADMIN), &["403", "administrators"]);
}

#[test]
fn changes_have_patches_and_a_second_push_repeats_no_comment() {
    let world = World::new();
    let lines: String = (1..=30).map(|number| format!("line {number}\n")).collect();
    let edited = lines.replace("line 20\n", "++ b/twenty\n");
    let before = [("a b.js", lines.as_str()), ("gone.js", "gone\n"), ("old.js", "moved\n")];
    let after = [("a b.js", edited.as_str()), ("文 \"档\".js", "new\r\n"), ("logo.png", "\0\u{1}")];
    let (gitea, repo) = shop_with_branch(&world, &before, &after);
    let forge = gitea.forge();
    let (pull, _) = forge.upsert_pull(&repo, &new_pull("fix/a", "")).unwrap();
    let comments = [line_comment("a b.js", 20, "twenty"), line_comment("a b.js", 1, "far")];
    let reviewed = forge.review(&repo, &pull, &forge.changes(&repo, &pull).unwrap(), &comments).unwrap();
    assert_eq!((&reviewed.posted[..], &reviewed.unplaced[..]), comments.split_at(1));
    let reviews = gitea.api("GET", &format!("repos/{repo}/pulls/1/reviews"), Value::Null);
    let posted = gitea.api("GET", &format!("repos/{repo}/pulls/1/reviews/{}/comments", reviews[0]["id"]), Value::Null);
    assert_eq!((&reviews[0]["state"], &posted[0]["position"]), (&json!("COMMENT"), &json!(20)));

    world.git("shop", &["rm", "-q", "gone.js"]);
    world.git("shop", &["mv", "old.js", "new.js"]);
    world.commit("shop", &[("a b.js", &format!("top\n{edited}"))]);
    gitea.push(&world, &repo, "fix/a");
    let pull = forge.pull(&repo, 1).unwrap();
    let changes = forge.changes(&repo, &pull).unwrap();
    let mut seen: Vec<_> =
        changes.files.iter().map(|file| (file.path.as_str(), file.status, file.added_lines())).collect();
    seen.sort_by_key(|file| file.0);
    let expected = [
        ("a b.js", FileStatus::Modified, vec![(1, "top"), (21, "++ b/twenty")]),
        ("gone.js", FileStatus::Removed, vec![]),
        ("logo.png", FileStatus::Added, vec![]),
        ("new.js", FileStatus::Renamed, vec![]),
        ("文 \"档\".js", FileStatus::Added, vec![(1, "new")]),
    ];
    assert_eq!(seen, expected);
    assert!(changes.unlisted == 0 && !changes.files.iter().any(|file| file.is_too_large()));
    let comments = [line_comment("a b.js", 21, "twenty"), line_comment("文 \"档\".js", 1, "new")];
    let reviewed = forge.review(&repo, &pull, &changes, &comments).unwrap();
    assert_eq!((&reviewed.repeated[..], &reviewed.posted[..]), comments.split_at(1));
    assert_eq!(forge.line_comments(&repo, 1).unwrap().len(), 2);
}

#[test]
fn an_organisation_is_listed_past_its_first_page() {
    let gitea = Gitea::shared();
    let organisation = gitea.new_organisation();
    let made: Vec<_> =
        (10..62).map(|number| gitea.new_empty_repository(&organisation, &format!("r{number}"))).collect();
    let listed = gitea.forge().repositories_of(&organisation).unwrap();
    assert_eq!(listed.into_iter().map(|repo| repo.full_name).collect::<Vec<_>>(), made);
}

#[test]
fn many_files_and_many_reviews_are_all_read() {
    let world = World::new();
    let names: Vec<String> = (0..120).map(|number| format!("{number}.js")).collect();
    let files: Vec<_> = names.iter().map(|name| (name.as_str(), name.as_str())).collect();
    let (gitea, repo) = shop_with_branch(&world, &[("a.js", "1")], &files);
    let forge = gitea.forge();
    let (pull, _) = forge.upsert_pull(&repo, &new_pull("fix/a", "")).unwrap();
    let changes = forge.changes(&repo, &pull).unwrap();
    assert!(changes.files.len() == 120 && names.iter().all(|name| changes.shows(name, 1)));
    for _ in 0..51 {
        gitea.api("POST", &format!("repos/{repo}/pulls/1/reviews"), json!({ "event": "COMMENT", "body": "Earlier" }));
    }
    let review = || forge.review(&repo, &pull, &changes, &[line_comment("7.js", 1, "seven")]).unwrap().posted.len();
    assert_eq!([review(), review()], [1, 0]);
}

#[test]
fn git_uses_our_token_and_leaves_it_nowhere() {
    let (world, gitea) = (World::new(), Gitea::shared());
    gitea.new_repository(&world, &gitea.new_organisation(), "shop", &[("a.js", "1")]);
    world.git("shop", &["config", "--global", "credential.helper", "store"]);
    world.git("shop", &["config", &format!("http.{}/.extraheader", gitea.url), "AUTHORIZATION: Bearer stale"]);
    let hook = world.write("shop/.git/hooks/pre-push", "#!/bin/sh\nenv > leaked\n");
    std::fs::set_permissions(hook, std::fs::Permissions::from_mode(0o755)).unwrap();
    for arguments in [["push", "origin", "HEAD:other"], ["fetch", "origin", "other"]] {
        git_in(&world, &gitea.forge(), "shop", &arguments).unwrap();
    }
    let found = Ran::of(world.program("grep").args(["-rlF", &gitea.token, "."]));
    assert_eq!((found.code, found.stdout.as_str()), (1, ""));
}

#[test]
fn the_server_finds_nothing_to_act_on_in_text_made_safe() {
    let gitea = Gitea::shared();
    let repo = gitea.new_empty_repository(&gitea.new_organisation(), "shop");
    let render = |text: &str| {
        let options = json!({ "Text": text, "Mode": "comment", "Context": format!("{}/{repo}", gitea.url) });
        gitea.api("POST", "markdown", options).as_str().unwrap().to_owned()
    };
    let acts = |html: &str| ["<a ", "<img", "<details"].iter().any(|tag| html.contains(tag));
    for text in ["@dev", "&#64;dev", "\\@dev", "see #1", "<details>", "> ```\n@dev", "- a\n  ```\n@dev", "` `` @dev"] {
        assert!(acts(&render(text)), "{text:?} does nothing even as it is");
        let inline =
            format!("| a | b |\n|-|-|\n| {} | {} |", markdown::plain(text), markdown::cell(&markdown::code(text)));
        for safe in [markdown::inert(text), markdown::code_block("js", text), inline] {
            let html = render(&format!("{safe}\n\n**End**"));
            assert!(!acts(&html) && html.contains("<strong>End</strong>"), "{text:?} gave {html}");
        }
    }
}

#[test]
fn the_last_labeller_is_found_beyond_the_first_page() {
    let gitea = Gitea::shared();
    let repo = gitea.new_empty_repository(&gitea.new_organisation(), "shop");
    let (login, token) = gitea.new_user();
    gitea.add_collaborator(&repo, &login, "write");
    let label = gitea.api("POST", &format!("repos/{repo}/labels"), json!({ "name": "Autofix", "color": "#00aabb" }));
    gitea.api("POST", &format!("repos/{repo}/issues"), json!({ "title": "A bug", "labels": [label["id"]] }));
    let labeller = |name| gitea.forge().labeller(&repo, 1, name).unwrap().map(|user| user.login);
    assert_eq!((labeller("autofix"), labeller("other")), (Some(ADMIN.into()), None));

    let labels = format!("repos/{repo}/issues/1/labels");
    gitea.api("DELETE", &labels, Value::Null);
    for _ in 0..55 {
        gitea.api("POST", &format!("repos/{repo}/issues/1/comments"), json!({ "body": "1" }));
    }
    gitea.api_with(&token, "POST", &labels, json!({ "labels": [label["id"]] }));
    gitea.api("DELETE", &labels, Value::Null);
    assert_eq!(labeller("autofix"), Some(login));
}
