//! Rate limits, retries, redirects and where the token goes.

use std::time::Duration;

use fixrelay::forge::{Forge, Server};
use serde_json::json;

use super::github::{Fault, GitHub, Reply, TOKEN};
use super::on_github::shop;
use super::{assert_says, git_in, told};
use crate::world::World;

fn primary_limit(status: u16, seconds: u64) -> Reply {
    // The server's clock is far from ours.
    Reply::error(status, "API rate limit exceeded")
        .header("Date", "Thu, 01 Jan 1970 00:16:40 GMT")
        .header("X-RateLimit-Remaining", "0")
        .header("X-RateLimit-Reset", &(1000 + seconds).to_string())
}

#[test]
fn both_rate_limits_are_waited_out() {
    let secondary =
        |status| Reply::error(status, "You have exceeded a secondary rate limit").header("X-RateLimit-Remaining", "9");
    for (replies, waits) in [
        (vec![primary_limit(403, 30), primary_limit(429, 5)], vec![31, 6]),
        (vec![primary_limit(403, 30).header("Retry-After", "7")], vec![7]),
        (vec![secondary(403), secondary(429), secondary(403)], vec![60, 120, 240]),
    ] {
        let github = GitHub::start();
        replies.into_iter().for_each(|reply| github.fail("POST", Fault::Answer(reply)));
        github.forge().upsert_comment(&shop(), 1, "review", "Hello").unwrap();
        assert_eq!(github.waits(), waits.into_iter().map(Duration::from_secs).collect::<Vec<_>>());
        assert_eq!(github.repository(|repo| repo.comments.len()), 1);
    }
}

#[test]
fn a_limit_that_lifts_too_late_or_never_is_an_error() {
    let github = GitHub::start();
    github.fail("GET", Fault::Answer(primary_limit(403, 3599)));
    assert_says(github.forge().repository(&shop()), &["lifts in 1h", "--max-wait"]);
    assert!(github.waits().is_empty());
    (0..20).for_each(|_| github.fail("GET", Fault::Answer(primary_limit(403, 1))));
    assert_says(github.forge().repository(&shop()), &["rate limit"]);
}

#[test]
fn writes_from_many_threads_are_spaced_out() {
    let github = GitHub::start();
    let forge = &github.forge();
    std::thread::scope(|scope| {
        for number in 1..=4 {
            scope.spawn(move || forge.upsert_comment(&shop(), number, "review", "Hello").unwrap());
        }
    });
    assert_eq!((github.count("POST"), github.waits().len()), (4, 3));
}

#[test]
fn passing_failures_are_retried_and_refusals_are_not() {
    let github = GitHub::start();
    github.fail("GET", Fault::Answer(Reply::new(502, "<html>")));
    github.fail("GET", Fault::LoseRequest);
    assert_eq!(github.forge().repository(&shop()).unwrap().default_branch, "trunk");
    github.fail(
        "GET",
        Fault::Answer(Reply::error(403, "No").header("X-GitHub-SSO", "required; url=https://example.com/sso")),
    );
    assert_says(github.forge().repository(&shop()), &["403", "single sign-on", "https://example.com/sso"]);
    assert_eq!(github.count("GET"), 4);
    (0..9).for_each(|_| github.fail("GET", Fault::LoseRequest));
    assert_says(github.forge().repository(&shop()), &["got no reply", "check the network"]);
    assert_eq!(github.count("GET"), 8);
}

#[test]
fn a_renamed_repository_is_followed_with_the_token_and_the_body() {
    let (github, old) = (GitHub::start(), "acme/old".parse().unwrap());
    let moved =
        |status, to: &str| Fault::Answer(Reply::new(status, "").header("Location", &format!("{}{to}", github.url)));
    github.fail("GET /repos/acme/old", moved(301, "/repos/acme/shop"));
    assert_eq!(github.forge().repository(&old).unwrap().full_name, shop());
    github.fail("GET /repos/acme/old", moved(301, "/repos/acme/shop/issues/1/comments"));
    github.fail("POST /repos/acme/old", moved(307, "/repos/acme/shop/issues/1/comments"));
    assert!(github.forge().upsert_comment(&old, 1, "review", "Hello").unwrap().0.body.ends_with("Hello"));
}

#[test]
fn neither_a_redirect_nor_a_link_takes_the_token_elsewhere() {
    let (github, elsewhere) = (GitHub::start(), GitHub::start());
    github.fail("GET", Fault::Answer(Reply::new(301, "").header("Location", &elsewhere.url)));
    assert_says(github.forge().repository(&shop()), &["redirected", &elsewhere.url]);
    let link = format!("<{}/comments?page=2>; rel=\"next\"", elsewhere.url);
    github.fail("GET", Fault::Answer(Reply::new(200, json!([{ "id": 1 }])).header("Link", &link)));
    assert_eq!(github.forge().comments(&shop(), 1).unwrap().len(), 1);
    assert_eq!(github.state().requests.last().unwrap().parameter("page").unwrap(), "2");
    assert_eq!(elsewhere.count(""), 0);
}

#[test]
fn git_gives_the_token_to_no_other_host_even_after_a_redirect() {
    let (world, github, elsewhere) = (World::new(), GitHub::start(), GitHub::start());
    let target = format!("{}/acme/shop.git/info/refs?service=git-upload-pack", elsewhere.url);
    github.fail("GET", Fault::Answer(Reply::new(301, "").header("Location", &target)));
    elsewhere.fail("GET", Fault::Answer(Reply::new(401, "").header("WWW-Authenticate", "Basic realm=\"git\"")));
    let forge = github.forge();
    assert_says(git_in(&world, &forge, "", &["ls-remote", &forge.server().clone_url(&shop())]), &["Username"]);
    assert_eq!(elsewhere.count("GET"), 1);
    assert!(!elsewhere.state().requests[0].headers.contains_key("authorization"));
}

#[test]
fn the_token_is_kept_out_of_errors_and_bodies() {
    let github = GitHub::start();
    github.fail("GET", Fault::Answer(Reply::error(400, &format!("bad header: Bearer {TOKEN}\n::error::x"))));
    let told = told(github.forge().repository(&shop()));
    assert!(told.contains("Bearer [REDACTED]\\n::error::x"), "{told}");
    let (comment, _) = github.forge().upsert_comment(&shop(), 1, "review", &format!("It is {TOKEN}")).unwrap();
    assert!(comment.body.ends_with("It is [REDACTED]"));
}

#[test]
fn a_huge_reply_a_web_page_and_a_bad_token_are_named() {
    let github = GitHub::start();
    github.fail("GET", Fault::Answer(Reply::new(200, " ".repeat((32 << 20) + 1))));
    assert_says(github.forge().repository(&shop()), &["over the limit of 32 MiB"]);
    github.fail("GET", Fault::Answer(Reply::new(200, "<html>Sign in</html>")));
    assert_says(github.forge().repository(&shop()), &["not what a forge sends", "/api/v3"]);
    let with = |token: Option<&str>| Forge::new(Server::at(&github.url).unwrap(), token.map(Into::into));
    assert_says(with(Some("old")).repository(&shop()), &["401", "Bad credentials", "expired"]);
    assert_says(with(None).repository(&shop()), &["401", "GH_TOKEN"]);
    assert_says(with(None).require_token(), &["no token", "GH_TOKEN"]);
}
