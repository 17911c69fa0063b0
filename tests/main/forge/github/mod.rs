//! A mock of GitHub on loopback, for what Gitea does differently: paging, 406, 422, rate limits and lost replies.

mod routes;
mod wire;

use std::collections::{HashMap, VecDeque};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use fixrelay::forge::{Forge, Server};
use serde_json::Value;
pub use wire::{Reply, Request};

pub const TOKEN: &str = "ghs_mockTokenForTests0123456789";
/// It exists from the start, and its default branch is `trunk`.
pub const REPOSITORY: &str = "acme/shop";

pub struct GitHub {
    pub url: String,
    state: Arc<Mutex<State>>,
    waits: Arc<Mutex<Vec<Duration>>>,
}

/// Everything that the server holds. Tests set it up and look at it through `GitHub::state`.
#[derive(Default)]
pub struct State {
    /// Whom the token writes as. Like GitHub's, a login that ends in `[bot]` is refused at `/user`.
    pub login: String,
    /// The owners that are users and not organisations.
    pub users: Vec<&'static str>,
    /// By `owner/name`.
    pub repositories: std::collections::BTreeMap<String, Repository>,
    pub requests: Vec<Request>,
    faults: VecDeque<(String, Fault)>,
    is_stopped: bool,
}

/// The records have GitHub's own fields.
#[derive(Default)]
pub struct Repository {
    pub is_public: bool,
    pub issues: Vec<Value>,
    pub pulls: Vec<Value>,
    /// Each also has the `number` of its issue or pull request.
    pub comments: Vec<Value>,
    pub line_comments: Vec<Value>,
    /// The files and the diff serve every pull request. With no diff, asking for it gives 406.
    pub files: Vec<Value>,
    pub diff: Option<String>,
    /// By login.
    pub permissions: HashMap<String, &'static str>,
}

pub enum Fault {
    /// This is sent, and the request has no effect.
    Answer(Reply),
    /// The request takes effect, and the connection closes with no reply.
    LoseReply,
    /// The connection closes, and the request has no effect.
    LoseRequest,
}

impl GitHub {
    pub fn start() -> GitHub {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let repositories = [(REPOSITORY.into(), Repository::default())].into();
        let state =
            Arc::new(Mutex::new(State { login: "github-actions[bot]".into(), repositories, ..State::default() }));
        let shared = state.clone();
        std::thread::spawn(move || {
            for connection in listener.incoming().flatten() {
                let request = Request::read(&connection);
                let mut state = shared.lock().unwrap();
                if state.is_stopped {
                    return;
                }
                if let Some(reply) = request.and_then(|request| state.serve(request)) {
                    reply.write(&connection);
                }
            }
        });
        GitHub { url, state, waits: Arc::default() }
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    /// Looks at or changes `REPOSITORY`.
    pub fn repository<T>(&self, visit: impl FnOnce(&mut Repository) -> T) -> T {
        visit(self.state().repositories.get_mut(REPOSITORY).unwrap())
    }

    /// Queues a fault for the next request whose `METHOD /path` starts like this.
    pub fn fail(&self, request: &str, fault: Fault) {
        self.state().faults.push_back((request.into(), fault));
    }

    /// How many requests have come whose `METHOD /path` starts like this.
    pub fn count(&self, request: &str) -> usize {
        self.state().requests.iter().filter(|seen| seen.line().starts_with(request)).count()
    }

    /// What points the binary at this server, as in `command.envs(github.environment())`.
    pub fn environment(&self) -> [(&'static str, String); 3] {
        [("GITHUB_API_URL", self.url.clone()), ("GITHUB_TOKEN", TOKEN.into()), ("GITHUB_REPOSITORY", REPOSITORY.into())]
    }

    /// A client whose waits are noted in `waits` instead of slept.
    pub fn forge(&self) -> Forge {
        let waits = self.waits.clone();
        Forge::new(Server::at(&self.url).unwrap(), Some(TOKEN.into()))
            .with_sleep(move |wait| waits.lock().unwrap().push(wait))
    }

    pub fn waits(&self) -> Vec<Duration> {
        self.waits.lock().unwrap().clone()
    }
}

impl Drop for GitHub {
    fn drop(&mut self) {
        if let Ok(mut state) = self.state.lock() {
            state.is_stopped = true;
            let _wakes_the_thread = TcpStream::connect(self.url.trim_start_matches("http://"));
        }
    }
}

impl State {
    fn serve(&mut self, request: Request) -> Option<Reply> {
        self.requests.push(request.clone());
        let fault = self.faults.iter().position(|(start, _)| request.line().starts_with(start));
        match fault.and_then(|index| self.faults.remove(index)).map(|(_, fault)| fault) {
            None => Some(routes::answer(self, &request)),
            Some(Fault::Answer(reply)) => Some(reply),
            Some(Fault::LoseRequest) => None,
            Some(Fault::LoseReply) => {
                routes::answer(self, &request);
                None
            }
        }
    }
}
