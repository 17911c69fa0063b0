use super::*;
use crate::forge::gitea::{DEFAULT_BRANCH, Gitea};
use crate::forge::github::{self, Fault, GitHub};

#[test]
fn a_second_push_updates_the_one_comment_and_repeats_no_line_comment() {
    let (world, gitea) = (World::new(), Gitea::shared());
    let repo = gitea.new_repository(&world, &gitea.new_organisation(), "shop", &[("slug.ts", SLUG)]);
    world.git(".", &["clone", "-q", "--no-local", "--depth=1", "shop", "runner"]);
    let push = |code: &str| {
        world.commit("shop", &[("slug.ts", code)]);
        gitea.push(&world, &repo, "topic");
    };
    push(&broken_slug());
    let pull = gitea.api(
        "POST",
        &format!("repos/{repo}/pulls"),
        json!({"head": "topic", "base": DEFAULT_BRANCH, "title": "Tidy"}),
    );
    let event = world.write("event.json", json!({"pull_request": pull, "repository": {"full_name": repo}}).to_string());
    let review = |findings: Value, args: &[&str]| {
        let (model, mut command) = (finding_model(findings), command(&world, args));
        command.current_dir(world.path("runner")).env("GITHUB_EVENT_PATH", &event);
        Ran::of(command.envs(gitea.environment()).envs(model.variables())).ok();
        let bodies = |comments: Vec<fixrelay::forge::Comment>| {
            comments.into_iter().map(|comment| comment.body).collect::<Vec<_>>()
        };
        (bodies(gitea.forge().comments(&repo, 1).unwrap()), bodies(gitea.forge().line_comments(&repo, 1).unwrap()))
    };
    let dashes = || json!([finding("slug.ts", 2, "Dashes pile up.")]);
    assert_eq!(review(dashes(), &["--dry-run"]), (vec![], vec![]));

    let (comments, on_lines) = review(dashes(), &[]);
    assert!(
        comments.len() == 1 && comments[0].contains("is now") && comments[0].contains("Dashes pile up."),
        "{comments:?}"
    );
    assert_eq!(on_lines.len(), 1);

    push(&format!("// TODO\n{}", broken_slug()));
    let (comments, on_lines) =
        review(json!([finding("slug.ts", 3, "Runs of dashes stay."), finding("slug.ts", 1, "Do what?")]), &[]);
    let head = world.git("shop", &["rev-parse", "HEAD"]);
    assert!(
        comments.len() == 1 && comments[0].contains(&head[..10]) && !comments[0].contains("pile up"),
        "{comments:?}"
    );
    assert!(on_lines.len() == 2 && on_lines[1].contains("Do what?"), "{on_lines:?}");

    push(&format!("// Makes a slug.\n{SLUG}"));
    let (comments, _) = review(json!([]), &["--pr", "1"]);
    assert!(
        comments.len() == 1 && comments[0].lines().count() == 2 && comments[0].contains("nothing to report"),
        "{comments:?}"
    );
    assert_eq!(world.git("runner", &["status", "--short"]), "");
}

/// A pull request from a fork, whose base has moved on, seen from a clone of that one newer commit.
fn on_github() -> (World, GitHub) {
    let (world, github) = (World::new(), GitHub::start());
    world.commit("origin", &[("slug.ts", SLUG)]);
    world.git("origin", &["checkout", "-q", "--detach"]);
    world.commit("origin", &[("slug.ts", &broken_slug())]);
    world.git("origin", &["update-ref", "refs/pull/1/head", "HEAD"]);
    let head =
        json!({"ref": "topic", "sha": world.git("origin", &["rev-parse", "HEAD"]), "repo": {"full_name": "fork/shop"}});
    world.git("origin", &["checkout", "-q", "main"]);
    world.commit("origin", &[("later.txt", "Not part of the change.")]);
    world.git(".", &["clone", "-q", "--no-local", "--depth=1", "origin", "shop"]);
    let url = github.forge().server().clone_url(&github::REPOSITORY.parse().unwrap());
    world.git("shop", &["config", &format!("url.{}.insteadOf", world.path("origin").display()), &url]);
    let base = json!({"ref": "main", "repo": {"full_name": github::REPOSITORY}});
    github.repository(|repo| repo.pulls.push(json!({"number": 1, "state": "open", "head": head, "base": base})));
    (world, github)
}

#[test]
fn a_diff_that_github_withholds_is_reviewed_all_the_same() {
    let (world, github) = on_github();
    github.repository(|repo| repo.files.push(json!({"filename": "slug.ts", "additions": 1, "deletions": 1})));
    let model = finding_model(json!([finding("slug.ts", 2, "Dashes pile up.")]));
    Ran::of(command(&world, &["--pr", "1"]).envs(github.environment()).envs(model.variables())).ok();
    let body = github.repository(|repo| repo.comments[0]["body"].to_string());
    assert!(["is now", "Dashes pile up.", "1 file changed"].iter().all(|text| body.contains(text)), "{body}");
}

#[test]
fn a_forks_review_goes_to_the_runs_summary() {
    let (world, github) = on_github();
    let refusal = github::Reply::error(403, "Resource not accessible by integration");
    github.fail("POST /repos/acme/shop/issues/1/comments", Fault::Answer(refusal));
    Ran::of(
        command(&world, &["--pr", "1"]).envs(github.environment()).env("GITHUB_STEP_SUMMARY", world.path("summary")),
    )
    .ok();
    assert!(world.read("summary").contains("is now"));
}
