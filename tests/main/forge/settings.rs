//! Settings, and the payloads of events.

use fixrelay::forge::{Event, ForgeSettings};
use serde_json::{Value, json};

use super::assert_says;
use super::gitea::Gitea;
use super::github::{GitHub, REPOSITORY, TOKEN};
use crate::world::{Ran, World};

fn event(payload: Value) -> Event {
    // With a byte-order mark, as some editors save it.
    let world = World::new();
    let settings = ForgeSettings {
        event: Some(world.write("event.json", format!("\u{feff}{payload}\r\n"))),
        ..ForgeSettings::default()
    };
    settings.read_event().unwrap().unwrap()
}

#[test]
fn a_labelled_issue_names_its_author_its_labeller_and_the_label() {
    let issue = json!({ "number": 7, "body": null, "user": { "login": "author" }, "labels": [{ "name": "AutoFix" }] });
    let label = json!({ "name": "AutoFix" });
    for mut payload in [
        json!({ "action": "labeled", "label": label }),
        json!({ "action": "label_updated", "changes": { "added_labels": [label], "removed_labels": null } }),
    ] {
        payload["issue"] = issue.clone();
        payload["sender"] = json!({ "login": "labeller" });
        payload["repository"] = json!({ "full_name": "acme/shop" });
        let event = event(payload);
        let issue = event.issue.as_ref().unwrap();
        assert_eq!((issue.number, issue.body.as_str(), issue.has_label("autofix")), (7, "", true));
        assert_eq!([&issue.user.login, &event.sender.login], ["author", "labeller"]);
        assert_eq!(event.added_labels().collect::<Vec<_>>(), ["AutoFix"]);
        assert_eq!((event.repo_name().unwrap().name(), event.pull_number()), ("shop", None));
    }
    assert_eq!(event(json!({ "action": "unlabeled", "label": label })).added_labels().count(), 0);
}

#[test]
fn a_pull_is_told_from_an_issue() {
    let commented = event(json!({ "issue": { "number": 3, "pull_request": {} }, "comment": { "id": 1 } }));
    assert_eq!(commented.pull_number(), Some(3));
    let base = json!({ "ref": "trunk", "repo": { "full_name": "acme/shop" } });
    let deleted_fork =
        event(json!({ "pull_request": { "number": 4, "head": { "sha": "abc", "repo": null }, "base": base } }));
    assert_eq!(deleted_fork.pull_number(), Some(4));
    assert!(deleted_fork.pull_request.is_some_and(|pull| pull.is_from_fork() && pull.head.sha == "abc"));
    assert_eq!(event(json!({ "schedule": "0 0 * * *" })).pull_number(), None);
}

#[test]
fn a_broken_payload_names_the_file_and_the_field() {
    let world = World::new();
    let path = world.write("event.json", r#"{"issue": {"number": "seven"}}"#);
    assert_says(Event::read(&path), &["event.json is not an event", "issue.number"]);
    assert_says(Event::read(&world.path("missing.json")), &["cannot read", "missing.json"]);
}

#[test]
fn a_checkout_names_its_repository_only_on_the_forge_that_was_chosen() {
    let world = World::new();
    let checkout = world.commit("shop", &[]);
    let forge = |api: &str| ForgeSettings { api_url: Some(api.into()), ..ForgeSettings::default() }.connect().unwrap();
    let enterprise = forge("https://git.example.com/api/v3");
    assert_says(enterprise.repository_of(&checkout), &["git remote named origin", "--repository"]);
    world.git("shop", &["config", "url.git@git.example.com:.insteadOf", "work:"]);
    world.git("shop", &["remote", "add", "origin", "work:acme/shop.git"]);
    assert_eq!(enterprise.repository_of(&checkout).unwrap().to_string(), "acme/shop");
    assert_says(forge("https://example.org/api/v1").repository_of(&checkout), &["is on git.example.com", "--api-url"]);
}

/// A test cannot change its own environment safely, so this one runs itself again with each.
#[test]
fn the_environment_gives_the_server_the_token_and_the_repository() {
    if let Ok(expected) = std::env::var("EXPECTED_REPOSITORY") {
        let settings = ForgeSettings::default();
        let (forge, event) = (settings.connect().unwrap(), settings.read_event().unwrap());
        let repo = settings.repo_name(&forge, event.as_ref(), "nowhere".as_ref()).unwrap();
        if let Ok(key) = std::env::var("MODEL_API_KEY") {
            assert!(forge.upsert_comment(&repo, 1, "autofix", &key).unwrap().0.body.ends_with("\n[REDACTED]"));
        }
        return assert_eq!(forge.repository(&repo).unwrap().full_name.to_string(), expected);
    }
    let (world, github, gitea) = (World::new(), GitHub::start(), Gitea::shared());
    let check = |base: &[(&str, String)], more: &[(&str, &str)], expected: &str| {
        let mut test = world.program(std::env::current_exe().unwrap());
        test.arg("the_environment_gives_the_server").envs(base.to_vec()).envs(more.to_vec());
        assert!(Ran::of(test.env("EXPECTED_REPOSITORY", expected)).ok().stdout.contains(" 1 passed"));
    };
    let pasted = format!("{TOKEN}\n");
    check(&github.environment(), &[("AUTOFIX_GITHUB_TOKEN", &pasted), ("GITHUB_TOKEN", "wrong")], REPOSITORY);
    check(&github.environment(), &[("AUTOFIX_GITHUB_TOKEN", ""), ("GH_TOKEN", "wrong")], REPOSITORY);
    check(&github.environment(), &[("GITHUB_TOKEN", ""), ("GH_TOKEN", TOKEN)], REPOSITORY);
    check(&github.environment(), &[("MODEL_API_KEY", "a-key-for-the-model")], REPOSITORY);
    let repo = gitea.new_empty_repository(&gitea.new_organisation(), "shop").to_string();
    world.write("event.json", json!({ "repository": { "full_name": repo } }).to_string());
    check(&gitea.environment(), &[("GITHUB_EVENT_PATH", "event.json")], &repo);
}
