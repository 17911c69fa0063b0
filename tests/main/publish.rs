//! `publish`, against a real Gitea, and against the mock for GitHub's limits.

use fixrelay::forge::RepoName;
use serde_json::{Value, json};

use crate::audit::catalogue::SIZE;
use crate::csv::{BUGGY, cases, fixed};
use crate::forge::gitea::{DEFAULT_BRANCH, Gitea};
use crate::forge::github::{Fault, GitHub, REPOSITORY, Reply};
use crate::report::Planned;
use crate::report::page::SIZE_BUGS;
use crate::world::{Ran, World};

struct Fleet {
    world: World,
    gitea: &'static Gitea,
    organisation: String,
}

impl Fleet {
    fn new() -> Fleet {
        let gitea = Gitea::shared();
        Fleet { world: World::with_csv_witness(), gitea, organisation: gitea.new_organisation() }
    }

    fn repository(&self, name: &str) -> RepoName {
        self.gitea.new_repository(&self.world, &self.organisation, name, &[("csv.js", BUGGY)])
    }

    fn verify(&self, repo: &RepoName) -> Planned {
        Planned::verified(&self.world, repo.name(), json!([["test", "-d", self.world.path(repo.name())]]))
    }

    fn publish(&self, arguments: &[&str]) -> Ran {
        let mut command = self.world.fixrelay(&["publish", "--format", "json"]);
        Ran::of(command.args(arguments).envs(self.gitea.environment()))
    }

    fn get(&self, repo: &RepoName, path: &str) -> Value {
        self.gitea.api("GET", &format!("repos/{repo}/{path}"), Value::Null)
    }

    fn pulls(&self, repo: &RepoName) -> Vec<Value> {
        self.get(repo, "pulls?state=all").as_array().unwrap().clone()
    }

    /// Runs git in a checkout, with the token.
    fn git(&self, repo: &RepoName, arguments: &[&str]) -> String {
        let mut git = self.world.program("git");
        Ran::of(git.args(["-C", repo.name()]).args(arguments).envs(self.gitea.forge().git_environment())).ok().stdout
    }

    fn remote_refs(&self, repo: &RepoName) -> String {
        self.git(repo, &["ls-remote", "--heads", "--tags", "origin"])
    }

    /// The one branch that was published.
    fn branch(&self, repo: &RepoName) -> String {
        let refs = self.remote_refs(repo);
        refs.split_whitespace()
            .find_map(|name| name.strip_prefix("refs/heads/").filter(|name| name.contains('/')))
            .unwrap()
            .into()
    }

    fn fetch_branch(&self, repo: &RepoName) {
        self.git(repo, &["fetch", "origin", &self.branch(repo)]);
    }
}

fn outcomes(ran: Ran) -> Vec<String> {
    ran.json()["plans"].as_array().unwrap().iter().map(|plan| plan["outcome"].as_str().unwrap().into()).collect()
}

fn change_again(plan: &Planned, world: &World) {
    plan.edit(|code| format!("// Line breaks need quotes.\n{code}"));
    plan.finish(world).ok();
}

#[test]
fn three_repositories_twice_give_three_pulls() {
    let fleet = Fleet::new();
    let repos = ["api", "blog", "shop"].map(|name| fleet.repository(name));
    let plans = repos.each_ref().map(|repo| fleet.verify(repo));
    fleet.world.write("shop/notes.txt", "Not committed.");
    let checkout = || ["for-each-ref", "status"].map(|command| fleet.world.git("shop", &[command]));
    let (checkout_before, remote_before) = (checkout(), fleet.remote_refs(&repos[2]));

    let dry = fleet.publish(&["--dry-run"]).ok();
    let previewed = dry.json()["plans"][2]["body"].take();
    assert_eq!(outcomes(dry), ["would_create"; 3]);
    assert_eq!(outcomes(fleet.publish(&["--status"]).ok()), ["unpublished"; 3]);
    assert_eq!(fleet.remote_refs(&repos[2]), remote_before);

    assert_eq!(outcomes(fleet.publish(&[]).ok()), ["created"; 3]);
    let pushed = fleet.remote_refs(&repos[2]);
    assert_eq!(outcomes(fleet.publish(&[]).ok()), ["unchanged"; 3]);
    assert_eq!(outcomes(fleet.publish(&["--status"]).ok()), ["open"; 3]);
    assert_eq!(repos.each_ref().map(|repo| fleet.pulls(repo).len()), [1, 1, 1]);
    assert_eq!((checkout(), fleet.remote_refs(&repos[2])), (checkout_before, pushed));

    let pull = fleet.pulls(&repos[2]).remove(0);
    assert_eq!((&pull["base"]["ref"], &pull["draft"]), (&json!(DEFAULT_BRANCH), &json!(false)));
    let body = pull["body"].as_str().unwrap();
    assert_eq!(body.trim(), previewed.as_str().unwrap().trim());
    for evidence in [r#"✗ `"a\nb"` | ✓"#, "generated inputs", "passed before and after", "Free to copy."] {
        assert!(body.contains(evidence), "{evidence} in {body}");
    }
    assert!(!body.contains("fixrelay test") && !body.contains("```diff"), "no local path, no source code: {body}");
    fleet.fetch_branch(&repos[2]);
    assert_eq!(fleet.git(&repos[2], &["show", "FETCH_HEAD:csv.js"]), fixed(BUGGY));
    assert_eq!(fleet.git(&repos[2], &["diff", "--name-only", "HEAD", "FETCH_HEAD"]), "csv.js\n");

    change_again(&plans[2], &fleet.world);
    assert_eq!(outcomes(fleet.publish(&["--dry-run"]).ok()), ["unchanged", "unchanged", "would_update"]);
    assert_eq!(outcomes(fleet.publish(&[&plans[2].id, "--source-diff"]).ok()), ["updated"]);
    fleet.fetch_branch(&repos[2]);
    assert_eq!(fleet.git(&repos[2], &["rev-list", "--count", "HEAD..FETCH_HEAD"]), "1\n");
    assert!(fleet.git(&repos[2], &["show", "FETCH_HEAD:csv.js"]).starts_with("// Line breaks"));
    assert!(fleet.pulls(&repos[2])[0]["body"].as_str().unwrap().contains("```diff"));
}

#[test]
fn a_later_run_finds_the_draft_and_does_not_reopen_it_once_closed() {
    let fleet = Fleet::new();
    let repo = fleet.repository("shop");
    fleet.verify(&repo);
    assert_eq!(fleet.publish(&["--draft"]).ok().json()["plans"][0]["draft"], true);

    fleet.world.commit("shop", &[("csv.js", &format!("// Moved down.\n{BUGGY}"))]);
    fleet.gitea.push(&fleet.world, &repo, DEFAULT_BRANCH);
    fleet.world.capture(BUGGY, &fixed(BUGGY), "csvCell", cases());
    let plan = fleet.verify(&repo);
    assert_eq!(outcomes(fleet.publish(&[]).ok()), ["updated"]);
    assert_eq!(fleet.pulls(&repo)[0]["draft"], true);

    fleet.gitea.api("PATCH", &format!("repos/{repo}/pulls/1"), json!({ "state": "closed" }));
    fleet.git(&repo, &["push", "origin", "--delete", &fleet.branch(&repo)]);
    change_again(&plan, &fleet.world);
    assert_eq!(outcomes(fleet.publish(&[]).ok()), ["closed"]);
    assert_eq!(fleet.pulls(&repo).iter().map(|pull| &pull["state"]).collect::<Vec<_>>(), ["closed"]);
    assert!(!fleet.remote_refs(&repo).contains("fixrelay/"));
}

#[test]
fn a_persons_commits_are_never_overwritten() {
    let fleet = Fleet::new();
    let repo = fleet.repository("shop");
    let plan = fleet.verify(&repo);
    fleet.publish(&[]).ok();
    change_again(&plan, &fleet.world);
    fleet.fetch_branch(&repo);
    let (ours, body) = (fleet.world.git("shop", &["rev-parse", "FETCH_HEAD"]), fleet.pulls(&repo)[0]["body"].take());
    // An amended commit keeps our message and our author.
    for commit in [&["commit", "-am", "Mine"][..], &["commit", "-a", "--amend", "--no-edit"]] {
        fleet.git(&repo, &["checkout", &ours]);
        fleet.world.write("shop/csv.js", "// A person's work.\n");
        fleet.git(&repo, commit);
        fleet.gitea.push(&fleet.world, &repo, &fleet.branch(&repo));
        let theirs = fleet.remote_refs(&repo);
        assert_eq!(outcomes(fleet.publish(&[]).ok()), ["kept"]);
        assert_eq!((fleet.remote_refs(&repo), &fleet.pulls(&repo)[0]["body"]), (theirs, &body));
    }
}

#[test]
fn a_commit_that_arrives_during_the_push_survives() {
    use fixrelay::bot::branch::{BranchProposal, ProposedChange};
    let fleet = Fleet::new();
    let (repo, forge) = (fleet.repository("shop"), fleet.gitea.forge());
    let (checkout, repository) = (fleet.world.path("shop"), forge.repository(&repo).unwrap());
    fleet.world.write("shop/csv.js", fixed(BUGGY));
    let change = ProposedChange::Files(&checkout, &["csv.js".into()]);
    let proposal =
        BranchProposal { checkout: &checkout, base: "HEAD", change, relies_on: &[], branch: "a/b", message: "Fix" };
    let staged = proposal.stage(&forge, &repository).unwrap();
    // Even a branch that a plain push could fast-forward.
    fleet.gitea.push(&fleet.world, &repo, "a/b");
    let theirs = fleet.remote_refs(&repo);
    assert!(fixrelay::error::hint_of(&staged.push().unwrap_err()).unwrap().contains("nothing was overwritten"));
    assert_eq!(fleet.remote_refs(&repo), theirs);
}

#[test]
fn unpushed_work_stays_at_home() {
    let fleet = Fleet::new();
    let [blog, shop] = ["blog", "shop"].map(|name| fleet.repository(name));
    fleet.world.commit("blog", &[("csv.js", &format!("// Not announced yet.\n{BUGGY}"))]);
    fleet.world.commit("shop", &[("launch.md", "Not announced yet.")]);
    fleet.git(&shop, &["tag", "-am", "Not announced yet.", "v2", "HEAD^"]);
    fleet.git(&shop, &["config", "push.followTags", "true"]);
    for repo in [&blog, &shop] {
        fleet.verify(repo);
    }
    assert_eq!(outcomes(fleet.publish(&[]).refuses("has changes of its own to csv.js")), ["failed", "created"]);
    assert_eq!([&blog, &shop].map(|repo| fleet.remote_refs(repo).lines().count()), [1, 2]);
    fleet.fetch_branch(&shop);
    assert_eq!(fleet.git(&shop, &["rev-parse", "FETCH_HEAD^"]), fleet.git(&shop, &["rev-parse", "HEAD^"]));
    assert_eq!(fleet.git(&shop, &["ls-tree", "--name-only", "FETCH_HEAD"]), "csv.js\n");
    assert!(fleet.pulls(&shop)[0]["body"].as_str().unwrap().contains("a commit that the default branch lacks"));
}

#[test]
fn a_failure_costs_one_plan_and_the_next_command_resumes() {
    let fleet = Fleet::new();
    let repos = ["api", "blog", "shop"].map(|name| fleet.repository(name));
    for repo in &repos {
        fleet.verify(repo);
    }
    let protection = format!("repos/{}/branch_protections", repos[1]);
    fleet.gitea.api("POST", &protection, json!({ "rule_name": "fixrelay/*" }));
    assert_eq!(outcomes(fleet.publish(&[]).refuses("cannot push")), ["created", "failed", "created"]);
    fleet.gitea.api("DELETE", &format!("{protection}/fixrelay%2F*"), Value::Null);
    assert_eq!(outcomes(fleet.publish(&[]).ok()), ["unchanged", "created", "unchanged"]);
    assert_eq!(repos.each_ref().map(|repo| fleet.pulls(repo).len()), [1, 1, 1]);
}

#[test]
fn only_a_verified_and_needed_fix_is_published() {
    let fleet = Fleet::new();
    fleet.publish(&[]).refuses("has no plans");
    let [blog, shop] = ["blog", "shop"].map(|name| fleet.repository(name));
    let stale = fleet.verify(&blog);
    stale.edit(|code| format!("{code}// Later.\n"));
    fleet.publish(&[]).refuses("is stale");

    fleet.verify(&shop);
    fleet.publish(&[&stale.id]).refuses("is stale");
    fleet.publish(&["--repository", "a/b"]).refuses("these plans are in 2");
    fleet.world.run(&["publish", "--api-url", &fleet.gitea.api_url()]).refuses("there is no token");
    fleet.world.commit("shop", &[("csv.js", &fixed(BUGGY))]);
    fleet.gitea.push(&fleet.world, &shop, DEFAULT_BRANCH);
    let ran = fleet.publish(&[]).ok();
    assert_eq!(ran.json()["plans"][1]["reason"], "trunk has this fix");
    assert_eq!(outcomes(ran), ["skipped"; 2]);
    assert_eq!([&blog, &shop].map(|repo| fleet.remote_refs(repo).lines().count()), [1, 1]);
}

#[test]
fn an_unproved_plan_is_published_only_on_request_and_says_so() {
    let fleet = Fleet::new();
    let [blog, shop] = ["blog", "shop"].map(|name| fleet.repository(name));
    let unproved = fleet.verify(&blog);
    unproved.doubt("nothing judged the change: (41) gives 42");
    fleet.publish(&[]).refuses("--unproved");
    fleet.verify(&shop);
    fleet.publish(&[&unproved.id]).refuses("--unproved");
    assert_eq!(outcomes(fleet.publish(&[]).ok()), ["skipped", "created"]);

    // A later unproved plan does not take the place of a verified one.
    fleet.verify(&shop).doubt("another doubt");
    assert_eq!(outcomes(fleet.publish(&["--unproved"]).ok()), ["created", "unchanged", "skipped"]);
    let pull = fleet.pulls(&blog).remove(0);
    let body = pull["body"].as_str().unwrap();
    assert!(pull["title"].as_str().unwrap().starts_with("Not proved: "), "{pull}");
    assert!(body.contains("This edit is not proved") && body.contains("(41) gives 42"), "{body}");
    assert!(!fleet.pulls(&shop)[0].to_string().contains("proved"));
}

#[test]
fn on_github_it_stops_at_a_long_rate_limit_and_resumes_after_the_push() {
    let (world, github) = (World::with_csv_witness(), GitHub::start());
    github.state().repositories.insert("acme/till".into(), Default::default());
    // The mock serves no git, so its addresses lead to bare repositories.
    let forge = format!("url.{}/.insteadOf", world.path("forge").display());
    world.git(".", &["config", "--global", &forge, &format!("{}/acme/", github.url)]);
    for name in ["shop", "till"] {
        world.commit(name, &[("csv.js", BUGGY)]);
        world.git(".", &["init", "-q", "--bare", &format!("forge/{name}.git")]);
        world.git(name, &["remote", "add", "origin", &format!("{}/acme/{name}.git", github.url)]);
        world.git(name, &["push", "origin", "HEAD:trunk"]);
        Planned::verified(&world, name, json!([]));
    }
    let publish = || Ran::of(world.fixrelay(&["publish", "--draft"]).envs(github.environment()));
    let limited = Reply::error(403, "You have exceeded a secondary rate limit").header("Retry-After", "3600");
    github.fail(&format!("POST /repos/{REPOSITORY}/pulls"), Fault::Answer(limited));
    publish().refuses("lifts in 1h");
    assert_eq!(github.count("GET /repos/acme/till"), 0);
    let pushed = world.git("forge/shop.git", &["for-each-ref"]);
    assert!(pushed.contains("refs/heads/fixrelay/csvcell-"));

    github.fail("POST /repos/acme/till/pulls", Fault::LoseReply);
    assert_eq!(publish().ok().stdout.matches("(draft)").count(), 2);
    assert_eq!(world.git("forge/shop.git", &["for-each-ref"]), pushed);
    assert!(github.state().repositories.values().all(|repository| repository.pulls.len() == 1));
}

#[test]
fn a_function_with_two_bugs_gets_one_pull_with_both_fixes() {
    let fleet = Fleet::new();
    let repo = fleet.gitea.new_repository(&fleet.world, &fleet.organisation, "app", &[("size.js", SIZE)]);
    let relayed = fleet.world.run(&["relay", "--witness", SIZE_BUGS, "--to", "app", "--format", "json"]).ok().json();
    let fix = &relayed["fixes"][0];
    assert_eq!(outcomes(fleet.publish(&[fix["planId"].as_str().unwrap()]).ok()), ["created"]);
    let pull = fleet.pulls(&repo).remove(0);
    assert!(pull["title"].as_str().unwrap().ends_with("(and 1 more bug)"), "{pull}");
    let body = pull["body"].as_str().unwrap();
    assert!(body.contains("The diff also fixes") && body.contains("Every empty file"), "{body}");
    assert!(!body.contains("first fixed in"), "an entry of the catalogue has no commit: {body}");
    fleet.fetch_branch(&repo);
    fleet.git(&repo, &["checkout", "--quiet", "FETCH_HEAD"]);
    fleet.world.run(&["audit", "--witness", SIZE_BUGS, "app"]).ok();
}

#[test]
fn the_plans_of_a_relay_of_many_bugs_are_published_together() {
    let fleet = Fleet::new();
    let world = &fleet.world;
    let repo = fleet.gitea.new_repository(world, &fleet.organisation, "app", &[("size.js", SIZE), ("csv.js", BUGGY)]);
    let relay = ["relay", "--witness", "catalogue:size-zero,csv-line-break", "--to", "app"];
    let relayed = world.run(&[&relay[..], &["--format", "json"]].concat()).ok().json();
    let [csv, size] = [0, 1].map(|index| relayed["fixes"][index]["planId"].as_str().unwrap());
    assert!(world.run(&["report"]).ok().stdout.contains("the 1 other bug that the same relay"));
    assert_eq!(outcomes(fleet.publish(&["--status", csv, size]).ok()), ["unpublished"; 2]);
    let one_run = relayed["fixes"][0]["state"].as_str().unwrap();
    assert_eq!(outcomes(fleet.publish(&["--state", one_run]).ok()), ["created"]);
    assert_eq!(outcomes(fleet.publish(&[]).ok()).len(), 2);
    assert_eq!(fleet.pulls(&repo).len(), 2);

    // A folder that was named for the runs stands for them all.
    let text = world.run(&[&relay[..], &["--state", "all"]].concat()).ok().stdout;
    assert!(text.contains("fixrelay publish --state all\n"), "{text}");
    let open = fleet.publish(&["--state", "all", "--status"]).ok().json();
    assert_eq!([0, 1].map(|index| &open["plans"][index]["outcome"]), ["open"; 2]);
    world.run(&["report", "--state", "all", open["plans"][1]["planId"].as_str().unwrap()]).ok();
    let refused = world.run(&["report", "--state", "all", "--format", "json"]).refuses("a run for each bug").json();
    assert_eq!(refused["error"]["choices"].as_array().unwrap().len(), 2);
}

#[test]
fn namesakes_keep_their_branches_when_a_later_search_finds_them_moved() {
    let fleet = Fleet::new();
    let code = format!("run({});\n", BUGGY.replace("export ", "").trim_end()).repeat(2);
    fleet.gitea.new_repository(&fleet.world, &fleet.organisation, "app", &[("csv.js", &code)]);
    fleet.world.run(&["relay", "--resume", "--to", "app", "--no-source"]).ok();
    let branches = || -> Vec<Value> {
        let plans = fleet.publish(&["--status"]).ok().json()["plans"].take();
        plans.as_array().unwrap().iter().map(|plan| plan["branch"].clone()).collect()
    };
    let before = branches();
    assert_ne!(before[0], before[1]);
    fleet.world.commit("app", &[("csv.js", &format!("// Cells.\n{code}"))]);
    fleet.world.run(&["discover", "app", "--no-source"]).ok();
    assert_eq!(branches(), before);
}
