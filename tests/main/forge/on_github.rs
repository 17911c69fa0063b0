//! What only GitHub does.

use fixrelay::forge::{FileStatus, PullState, RepoName, Written};
use serde_json::{Value, json};

use super::github::{Fault, GitHub, REPOSITORY, Reply};
use super::{assert_says, line_comment, new_pull};

const PATCH: &str = "@@ -1,2 +1,3 @@\n a\n+b\n c\n@@ -20 +21 @@ function f() {\n-d\n\\ No newline at end of file\n+e";

pub(super) fn shop() -> RepoName {
    REPOSITORY.parse().unwrap()
}

fn file(name: &str, patch: Option<&str>) -> Value {
    json!({ "filename": name, "status": "modified", "additions": 2, "deletions": 1, "patch": patch })
}

#[test]
fn our_comment_is_found_on_a_later_page_and_look_alikes_are_left() {
    for login in ["github-actions[bot]", "our-app[bot]", "dev"] {
        let github = GitHub::start();
        github.state().login = login.into();
        let forged = |id: usize| {
            let user = json!({ "login": (["stranger", "other-app[bot]"][id % 2]) });
            json!({ "id": id, "number": 1, "user": user, "body": "<!-- fixrelay:v1:review -->\nForged" })
        };
        github.repository(|repo| repo.comments = (1..=230).map(forged).collect());
        let upsert =
            |key, body| github.forge().upsert_comment(&shop(), 1, key, body).map(|(made, how)| (made.id, how)).unwrap();
        assert_eq!(upsert("review", "One"), (231, Written::Created));
        assert_eq!(upsert("review", "Two"), (231, Written::Updated));
        assert_eq!(upsert("review", "Two\n"), (231, Written::Unchanged));
        assert_eq!(upsert("rev", "Two"), (232, Written::Created));
    }
}

#[test]
fn long_bodies_and_titles_are_cut_to_fit() {
    let (github, body) = (GitHub::start(), format!("```\n{}```", "文档\n".repeat(40_000)));
    let forge = github.forge();
    assert!(
        forge.upsert_comment(&shop(), 1, "review", &body).unwrap().0.body.contains("\n```\n\n_The rest was too long")
    );
    assert_eq!(forge.upsert_comment(&shop(), 1, "review", &body).unwrap().1, Written::Unchanged);
    let mut new = new_pull("fix", &body);
    new.title = "long\n".repeat(100);
    let (pull, _) = forge.upsert_pull(&shop(), &new).unwrap();
    assert!(pull.title.starts_with("long long") && pull.title.chars().count() < 256);
}

#[test]
fn a_lost_reply_or_request_makes_one_of_each_thing() {
    for (lose, posts) in [((|| Fault::LoseReply) as fn() -> Fault, 3), (|| Fault::LoseRequest, 6)] {
        let github = GitHub::start();
        let forge = github.forge();
        github.repository(|repo| repo.files = vec![file("a.js", Some(PATCH))]);
        github.fail("POST", lose());
        let (pull, written) = forge.upsert_pull(&shop(), &new_pull("fix", "")).unwrap();
        github.fail("POST", lose());
        forge.upsert_comment(&shop(), pull.number, "review", "Hello").unwrap();
        github.fail("POST", lose());
        let changes = forge.changes(&shop(), &pull).unwrap();
        let reviewed = forge.review(&shop(), &pull, &changes, &[line_comment("a.js", 2, "b")]).unwrap();
        assert_eq!((written, reviewed.posted.len(), github.count("POST")), (Written::Created, 1, posts));
        assert_eq!(github.repository(|repo| [repo.pulls.len(), repo.comments.len(), repo.line_comments.len()]), [1; 3]);
    }
}

#[test]
fn a_duplicate_pull_is_updated_and_a_finished_one_is_left() {
    let github = GitHub::start();
    let forge = github.forge();
    let draft = fixrelay::forge::NewPull { draft: true, ..new_pull("fix/a+b#1", "One") };
    assert!(forge.upsert_pull(&shop(), &draft).unwrap().0.draft);
    let (pull, written) = forge.create_pull(&shop(), &new_pull("fix/a+b#1", "Two")).unwrap();
    assert_eq!((pull.number, pull.body.as_str(), written), (1, "Two", Written::Updated));
    for (merged_at, state) in [(Value::Null, PullState::Closed), (json!("2026-01-01T00:00:00Z"), PullState::Merged)] {
        github.repository(|repo| (repo.pulls[0]["state"], repo.pulls[0]["merged_at"]) = (json!("closed"), merged_at));
        let (pull, written) = forge.upsert_pull(&shop(), &new_pull("fix/a+b#1", "Three")).unwrap();
        assert_eq!((pull.state(), pull.body.as_str(), written), (state, "Two", Written::Unchanged));
    }
}

#[test]
fn each_refusal_to_open_a_pull_is_explained() {
    let invalid = |error: Value| Reply::new(422, json!({ "message": "Validation Failed", "errors": [error] }));
    let lacking = Reply::error(403, "Resource not accessible by integration");
    for (reply, phrases) in [
        (
            Reply::error(403, "GitHub Actions is not permitted to create or approve pull requests."),
            ["403", "Settings > Actions > General"],
        ),
        (
            lacking.header("X-Accepted-GitHub-Permissions", "pull_requests=write"),
            ["not accessible", "pull_requests=write"],
        ),
        (Reply::error(404, "Not Found"), ["404", "cannot see or write to acme/shop"]),
        (invalid(json!({ "message": "No commits between trunk and fix" })), ["No commits", "nothing to propose"]),
        (invalid(json!({ "field": "head", "code": "invalid" })), ["head is invalid", "branches fix and trunk"]),
        (
            invalid(json!("Draft pull requests are not supported in this repository.")),
            ["Draft", "ordinary pull request"],
        ),
    ] {
        let github = GitHub::start();
        github.fail("POST", Fault::Answer(reply));
        assert_says(github.forge().upsert_pull(&shop(), &new_pull("fix", "")), &phrases);
        assert_eq!(github.count("POST"), 1);
    }
}

#[test]
fn missing_patches_come_from_the_diff_or_are_said_to_be_too_large() {
    let github = GitHub::start();
    let forge = github.forge();
    let (pull, _) = forge.upsert_pull(&shop(), &new_pull("fix", "")).unwrap();
    let small = (1..3005).map(|number| file(&format!("{number}.js"), Some(PATCH)));
    github.repository(|repo| repo.files = [file("big.js", None)].into_iter().chain(small).collect());
    let changes = forge.changes(&shop(), &pull).unwrap();
    assert_eq!((changes.files.len(), changes.unlisted, changes.files[0].status), (3000, 5, FileStatus::Modified));
    assert!(changes.files[0].is_too_large() && !changes.files[1].is_too_large());

    let diff = format!("diff --git a/big.js b/big.js\n--- a/big.js\n+++ b/big.js\n{PATCH}\n");
    github.repository(|repo| (repo.diff = Some(diff), repo.files.truncate(1)));
    assert_eq!(forge.changes(&shop(), &pull).unwrap().files[0].added_lines(), [(2, "b"), (21, "e")]);
}

#[test]
fn line_comments_stay_inside_hunks_and_are_made_once() {
    let github = GitHub::start();
    let forge = github.forge();
    github.repository(|repo| repo.files = vec![file("a.js", Some(PATCH))]);
    let (pull, _) = forge.upsert_pull(&shop(), &new_pull("fix", "")).unwrap();
    let changes = forge.changes(&shop(), &pull).unwrap();
    let inside = [line_comment("a.js", 3, "c"), line_comment("a.js", 21, "e")];
    let outside = [line_comment("a.js", 4, "gap"), line_comment("a.js", 22, "end"), line_comment("b.js", 1, "c")];
    let reviewed = forge.review(&shop(), &pull, &changes, &[&inside[..], &outside, &inside[..1]].concat()).unwrap();
    assert_eq!((reviewed.posted, reviewed.unplaced, reviewed.repeated.len()), (inside.to_vec(), outside.to_vec(), 1));
    assert_eq!(github.state().requests.last().unwrap().body["commit_id"], pull.head.sha);

    let moved = [line_comment("a.js", 1, "c")];
    assert_eq!(forge.review(&shop(), &pull, &changes, &moved).unwrap().repeated, moved);
    assert_eq!(github.count("POST /repos/acme/shop/pulls/1/reviews"), 1);

    // A forced push has changed the diff since it was read.
    github.repository(|repo| repo.files.clear());
    let late = [line_comment("a.js", 2, "b")];
    let reviewed = forge.review(&shop(), &pull, &changes, &late).unwrap();
    assert_eq!((reviewed.posted.len(), reviewed.unplaced), (0, late.to_vec()));
}

#[test]
fn all_pages_of_an_organisation_are_listed() {
    let github = GitHub::start();
    github.state().repositories.extend((0..250).map(|number| (format!("acme/r{number}"), Default::default())));
    assert_eq!((github.forge().repositories_of("acme").unwrap().len(), github.count("GET")), (251, 3));
    assert_says(github.forge().repositories_of("nobody"), &["404", "check the name"]);
}

#[test]
fn a_users_private_repositories_are_listed_with_every_kind_of_token() {
    for login in ["dev", "collaborator", "our-app[bot]"] {
        let github = GitHub::start();
        github.state().login = login.into();
        github.state().users.push("dev");
        github.state().repositories.extend((0..150).map(|number| (format!("dev/r{number}"), Default::default())));
        github.state().repositories.get_mut("dev/r0").unwrap().is_public = true;
        assert_eq!(github.forge().repositories_of("dev").unwrap().len(), 150, "{login}");

        // The public ones alone must not pass for all of them.
        for route in ["GET /user/repos", "GET /installation"] {
            github.fail(route, Fault::Answer(Reply::error(403, "Forbidden")));
        }
        assert_says(github.forge().repositories_of("dev"), &["403"]);
    }
}

#[test]
fn only_write_access_counts_as_permission() {
    let github = GitHub::start();
    let levels = [("a", "admin"), ("w", "write"), ("r", "read"), ("n", "none")];
    github.repository(|repo| repo.permissions = levels.map(|(login, level)| (login.into(), level)).into());
    let allowed =
        ["a", "w", "r", "n", "gone", "", "x/../w"].map(|login| github.forge().can_write(&shop(), login).unwrap());
    assert_eq!(allowed, [true, true, false, false, false, false, false]);
    assert_says(github.forge().can_write(&"acme/hidden".parse().unwrap(), "a"), &["404", "token can see"]);
}
