//! What every use case is given besides its request.

use std::error::Error;
use std::num::{NonZeroU32, NonZeroUsize};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;

use super::{LimitOptions, Requester, Update};
use crate::discover::Fleet;
use crate::discover::cache::Cache;
use crate::engine::Engine;
use crate::error::{Code, advise, short_of_resources};
use crate::forge::{self, Forge};
use crate::packages;
use crate::relay::{Plan, Verifier};
use crate::state::{State, siblings};
use crate::syntax::PARSER_STACK;
use crate::witness::Witness;

const DEFAULT_CACHE_MB: u32 = 4096;

/// Fewer characters of a plan's id could lead to another project's plan by chance.
const SHORTEST_SURE_ID: usize = 6;

pub struct Workspace {
    /// The run's folder. Without one, a use case starts a new run or takes the latest.
    pub state: Option<PathBuf>,
    /// Without a folder, nothing is cached.
    pub cache: Option<PathBuf>,
    pub user: Arc<dyn Requester>,
}

impl Workspace {
    /// The first workspace of a process starts its threads: `jobs` of them, or else one for each core.
    pub fn new(user: Arc<dyn Requester>, jobs: Option<NonZeroUsize>) -> Result<Workspace> {
        let threads = rayon::ThreadPoolBuilder::new().num_threads(jobs.map_or(0, usize::from));
        // An error without a cause only says that they run already.
        if let Some(cause) = threads.stack_size(PARSER_STACK).build_global().err().as_ref().and_then(Error::source) {
            return Err(short_of_resources(format!("cannot start the threads: {cause}")));
        }
        Ok(Workspace { state: None, cache: None, user })
    }

    /// Makes the cache the home of fetched packages, and allows fetching them if `may_fetch`.
    pub fn keep_packages(&self, may_fetch: bool) {
        if let Some(cache) = &self.cache {
            let user = self.user.clone();
            packages::keep_in(cache, move |text| user.tell(Update::Note(text)));
        }
        if may_fetch && let Err(error) = packages::allow_fetching() {
            self.note(&format!("warning: {error}"));
        }
    }

    pub fn note(&self, text: &str) {
        self.user.tell(Update::Note(text));
    }

    /// The run and its witness: that of the file, if one is given.
    pub(super) fn open_run(&self, witness_file: Option<&Path>) -> Result<(State, Witness)> {
        let Some(file) = witness_file else { return self.announce(State::open(self.state.as_deref())?) };
        let witness = crate::audit::witnesses::load_one(file)?;
        let state = State::for_witness(self.state.as_deref(), &witness)?;
        self.user.tell(Update::Using(&witness, state.folder()));
        Ok((state, witness))
    }

    /// Reads the run's witness, and tells the user which it is.
    pub(super) fn announce(&self, state: State) -> Result<(State, Witness)> {
        let witness = state.witness()?;
        self.user.tell(Update::Using(&witness, state.folder()));
        Ok((state, witness))
    }

    /// The named run, else the one that has this plan, else the latest.
    pub fn run_with_plan(&self, id: Option<&str>) -> Result<State> {
        let usual = State::open(self.state.as_deref());
        let Some(id) = id.filter(|id| id.len() >= SHORTEST_SURE_ID) else { return usual };
        let has_plan = |run: &State| Plan::load(run, id).is_ok();
        if usual.as_ref().is_ok_and(has_plan) {
            return usual;
        }
        let found = match &self.state {
            None => State::all()?.find(has_plan),
            Some(holder) if usual.is_err() => siblings::listed_in(holder).into_iter().find(has_plan),
            Some(_) => None,
        };
        found.map_or(usual, Ok)
    }

    /// The named run, or those that the named folder holds; else the latest, with its siblings.
    pub(super) fn runs(&self) -> Result<Vec<State>> {
        match (State::open(self.state.as_deref()), &self.state) {
            (Ok(latest), None) => Ok(latest.siblings().into_iter().chain([latest]).collect()),
            (Ok(named), Some(_)) => Ok(vec![named]),
            (Err(error), holder) => {
                holder.as_deref().map(siblings::listed_in).filter(|runs| !runs.is_empty()).ok_or(error)
            }
        }
    }

    /// Does `work` on a plan of the run, with the limits that its probe had.
    pub(super) fn with_plan<T>(&self, id: Option<&str>, work: impl FnOnce(Verifier) -> Result<T>) -> Result<T> {
        let id =
            id.ok_or_else(|| Code::InvalidRequest.advise("no plan is named", "`fixrelay report` lists the plans"))?;
        let (state, witness) = self.announce(self.run_with_plan(Some(id))?)?;
        let plan = Plan::load(&state, id)?;
        let engine = Engine::new(plan.probe().evidence.limits)?;
        engine.warm()?;
        work(Verifier::open(&state, &witness, &engine, &plan.id)?)
    }

    /// A folder that cannot be used only costs time, so that is a warning and no error.
    pub(super) fn open_cache(&self) -> Result<Option<Arc<Cache>>> {
        let Some(folder) = &self.cache else { return Ok(None) };
        let megabytes = match std::env::var("FIXRELAY_CACHE_MB").ok().filter(|text| !text.is_empty()) {
            Some(text) => text.trim().parse::<NonZeroU32>().map(u32::from).map_err(|_| {
                advise(format!("FIXRELAY_CACHE_MB is `{text}`"), "set it to a number of megabytes, such as 4096")
            })?,
            None => DEFAULT_CACHE_MB,
        };
        match Cache::open(folder, u64::from(megabytes) << 20) {
            Ok(cache) => Ok(Some(Arc::new(cache))),
            Err(error) => {
                self.note(&format!("warning: cannot use the cache {}: {error}", folder.display()));
                Ok(None)
            }
        }
    }

    /// Fails only if no repository can be read.
    pub(super) fn open_fleet(&self, paths: &[PathBuf], limits: &LimitOptions) -> Result<Fleet> {
        let mut fleet = Fleet::open(paths, limits.file_limit());
        fleet.cache = self.open_cache()?;
        match (fleet.projects.is_empty(), fleet.problems.first()) {
            (true, Some(problem)) => {
                Err(Code::NotFound.advise(&problem.reason, "name repositories or folders that exist"))
            }
            (true, None) => {
                Err(Code::InvalidRequest
                    .advise("no repository is named", "name one or more, such as `.` or `~/code/*`"))
            }
            _ => Ok(fleet),
        }
    }

    /// The user hears of each wait for the forge.
    pub(super) fn connect(&self, settings: &forge::ForgeSettings) -> Result<Forge> {
        let user = self.user.clone();
        Ok(settings.connect()?.on_wait(move |why| user.tell(Update::Note(why))))
    }
}
