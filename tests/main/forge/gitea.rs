//! A real Gitea on loopback. The tests of one process share it, each in an organisation of its own.

use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use fixrelay::forge::{Forge, RepoName, Server};
use nix::unistd::{Uid, User};
use serde_json::{Value, json};

use crate::world::{Ran, World};

/// Not `main`, so that a guess at the default branch fails.
pub const DEFAULT_BRANCH: &str = "trunk";
/// The owner of every organisation, and of `Gitea::token`.
pub const ADMIN: &str = "dev";
const PASSWORD: &str = "only-for-tests-1";

/// Statics are never dropped, and tests get killed. So a shell ends the server and removes its folder when its
/// standard input closes, which happens however this process ends.
const SUPERVISOR: &str = r#"./gitea -c "$HOME/app.ini" web & read -r _; kill -9 $!; wait; rm -rf "$HOME""#;

pub struct Gitea {
    pub url: String,
    pub token: String,
    home: PathBuf,
    _supervisor: Child,
}

impl Gitea {
    pub fn shared() -> &'static Gitea {
        static SHARED: OnceLock<Gitea> = OnceLock::new();
        SHARED.get_or_init(Gitea::start)
    }

    pub fn api_url(&self) -> String {
        format!("{}/api/v1", self.url)
    }

    pub fn forge(&self) -> Forge {
        self.forge_with(&self.token)
    }

    pub fn forge_with(&self, token: &str) -> Forge {
        Forge::new(Server::at(&self.api_url()).unwrap(), Some(token.into()))
    }

    /// What points the binary at this server, as in `command.envs(gitea.environment())`.
    pub fn environment(&self) -> [(&'static str, String); 2] {
        [("GITHUB_API_URL", self.api_url()), ("GITHUB_TOKEN", self.token.clone())]
    }

    /// Calls the API as the administrator, as in `api("GET", "repos/a/b/pulls", Value::Null)`. It must succeed.
    #[track_caller]
    pub fn api(&self, method: &str, path: &str, body: Value) -> Value {
        self.api_with(&self.token, method, path, body)
    }

    #[track_caller]
    pub fn api_with(&self, token: &str, method: &str, path: &str, body: Value) -> Value {
        let request = ureq::http::Request::builder().method(method).uri(format!("{}/{path}", self.api_url()));
        let request =
            request.header("Authorization", format!("Bearer {token}")).header("Content-Type", "application/json");
        let body = if body.is_null() { String::new() } else { body.to_string() };
        let mut reply = agent().run(request.body(body).unwrap()).unwrap();
        let text = reply.body_mut().read_to_string().unwrap();
        assert!(reply.status().is_success(), "{method} {path}: {} {text}", reply.status());
        serde_json::from_str(&text).unwrap_or(Value::String(text))
    }

    pub fn new_organisation(&self) -> String {
        let name = unique("acme");
        self.api("POST", "orgs", json!({ "username": name }));
        name
    }

    /// A user with access to nothing private. Returns the login and a token.
    pub fn new_user(&self) -> (String, String) {
        let login = unique("user");
        let token = add_user(&self.home, &login, &[]);
        (login, token)
    }

    /// `permission` is `read`, `write` or `admin`.
    pub fn add_collaborator(&self, repo: &RepoName, login: &str, permission: &str) {
        self.api("PUT", &format!("repos/{repo}/collaborators/{login}"), json!({ "permission": permission }));
    }

    /// A private repository without commits.
    pub fn new_empty_repository(&self, organisation: &str, name: &str) -> RepoName {
        let options = json!({ "name": name, "private": true, "default_branch": DEFAULT_BRANCH });
        self.api("POST", &format!("orgs/{organisation}/repos"), options)["full_name"].as_str().unwrap().parse().unwrap()
    }

    /// A private repository that holds these files, with a checkout in the world's folder `name`.
    /// The checkout's `origin` holds no credentials.
    pub fn new_repository(&self, world: &World, organisation: &str, name: &str, files: &[(&str, &str)]) -> RepoName {
        let repo = self.new_empty_repository(organisation, name);
        world.git(".", &["init", "-qb", DEFAULT_BRANCH, name]);
        world.git(name, &["remote", "add", "origin", &self.forge().server().clone_url(&repo)]);
        world.commit(name, files);
        self.push(world, &repo, DEFAULT_BRANCH);
        repo
    }

    /// Pushes the HEAD of the repository's checkout to a branch, and waits until the API shows it everywhere.
    pub fn push(&self, world: &World, repo: &RepoName, branch: &str) {
        let refspec = format!("HEAD:refs/heads/{branch}");
        super::git_in(world, &self.forge(), repo.name(), &["push", "--force", "origin", &refspec]).unwrap();
        let commit = world.git(repo.name(), &["rev-parse", "HEAD"]);
        wait_until("the push is taken in", || {
            self.api("GET", &format!("repos/{repo}"), Value::Null)["empty"] == false
                && self.api("GET", &format!("repos/{repo}/pulls"), Value::Null).as_array().unwrap().iter().all(|pull| {
                    let head = format!("repos/{repo}/git/refs/pull/{}/head", pull["number"]);
                    pull["head"]["ref"] != branch || self.api("GET", &head, Value::Null).to_string().contains(&commit)
                })
        });
    }

    fn start() -> Gitea {
        let installed = which::which("gitea").expect("gitea is not on PATH; scripts/test installs it");
        let folder = tempfile::Builder::new().prefix("fixrelay-gitea-").tempdir().unwrap();
        let home = folder.path();
        // A copy, since the user that it runs as may be unable to reach the original.
        reflink_copy::reflink_or_copy(installed.canonicalize().unwrap(), home.join("gitea")).unwrap();
        let port = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        std::fs::write(home.join("app.ini"), configuration(home, port)).unwrap();
        let user = server_user();
        for path in [home.to_owned(), home.join("app.ini")] {
            std::os::unix::fs::chown(path, Some(user.uid.as_raw()), None).unwrap();
        }
        administer(home, &["migrate"]);
        let token = add_user(home, ADMIN, &["--admin"]);
        let log = std::fs::File::create(home.join("web.log")).unwrap();
        let mut supervisor = as_server_user(home, "sh");
        supervisor.args(["-c", SUPERVISOR]).process_group(0);
        let supervisor = supervisor.stdin(Stdio::piped()).stdout(log.try_clone().unwrap()).stderr(log).spawn().unwrap();
        let gitea =
            Gitea { url: format!("http://127.0.0.1:{port}"), token, home: folder.keep(), _supervisor: supervisor };
        wait_until("Gitea has started", || {
            let log = std::fs::read_to_string(gitea.home.join("web.log")).unwrap();
            assert!(!log.contains("[F]"), "Gitea did not start:\n{log}");
            agent().get(format!("{}/api/healthz", gitea.url)).call().is_ok_and(|reply| reply.status().is_success())
        });
        gitea
    }
}

/// Gitea does some of its work in the background.
#[track_caller]
pub fn wait_until(what: &str, is_done: impl Fn() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(180);
    while !is_done() {
        assert!(Instant::now() < deadline, "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(100));
    }
}

fn configuration(home: &Path, port: u16) -> String {
    format!(
        "WORK_PATH={}
[server]
HTTP_ADDR=127.0.0.1
HTTP_PORT={port}
ROOT_URL=http://127.0.0.1:{port}/
DISABLE_SSH=true
OFFLINE_MODE=true
[database]
DB_TYPE=sqlite3
SQLITE_JOURNAL_MODE=WAL
SQLITE_TIMEOUT=60000
[security]
INSTALL_LOCK=true
[oauth2]
ENABLED=false
[indexer]
ISSUE_INDEXER_TYPE=db
[log]
LEVEL=Warn
[cron.update_checker]
ENABLED=false
",
        home.display()
    )
}

/// Gitea will not run as root.
fn server_user() -> User {
    let user = if Uid::effective().is_root() { User::from_name("nobody") } else { User::from_uid(Uid::effective()) };
    user.unwrap().unwrap()
}

fn as_server_user(home: &Path, program: impl AsRef<std::ffi::OsStr>) -> Command {
    let user = server_user();
    let mut command = Command::new(program);
    command.current_dir(home).env_clear().env("HOME", home).env("USER", &user.name);
    command.env("PATH", std::env::var_os("PATH").unwrap());
    if Uid::effective().is_root() {
        command.uid(user.uid.as_raw()).gid(user.gid.as_raw());
    }
    command
}

fn administer(home: &Path, args: &[&str]) -> String {
    Ran::of(as_server_user(home, home.join("gitea")).arg("-c").arg(home.join("app.ini")).args(args)).ok().stdout
}

/// Returns the new user's token.
fn add_user(home: &Path, login: &str, options: &[&str]) -> String {
    let email = format!("{login}@example.com");
    let create = ["admin", "user", "create", "--username", login, "--password", PASSWORD, "--email", &email];
    let with_token = ["--must-change-password=false", "--access-token", "--access-token-scopes", "all"];
    let said = administer(home, &[&create[..], &with_token, options].concat());
    let is_token = |word: &&str| word.len() == 40 && word.bytes().all(|byte| byte.is_ascii_hexdigit());
    said.split_whitespace().find(is_token).unwrap_or_else(|| panic!("no token in: {said}")).to_owned()
}

fn unique(prefix: &str) -> String {
    static COUNT: AtomicUsize = AtomicUsize::new(1);
    format!("{prefix}{}", COUNT.fetch_add(1, Ordering::Relaxed))
}

fn agent() -> ureq::Agent {
    ureq::Agent::config_builder().http_status_as_error(false).proxy(None).build().into()
}
