//! What a call works with, and how it finds the run that an id belongs to.

use anyhow::Result;

use super::Settings;
use crate::error::{Advice, Code};
use crate::relay::Plan;
use crate::state::State;
use crate::usecase::Workspace;

pub struct Session {
    pub settings: Settings,
    pub workspace: Workspace,
}

impl Session {
    /// Goes on in the newest run that has what an id names, so that ids outlive the server and other searches.
    pub fn enter_run_with<T>(
        &mut self,
        what: &str,
        id: &str,
        find: impl Fn(&State) -> Result<T>,
    ) -> Result<(State, T)> {
        for run in State::all()? {
            match find(&run) {
                Ok(found) => {
                    self.workspace.state = Some(run.folder().into());
                    return Ok((run, found));
                }
                Err(error) if Advice::of(&error).code == Code::Ambiguous => return Err(error),
                // Another run may have it, even if this one is damaged.
                Err(_) => {}
            }
        }
        let hint = "a copy's id comes from find_copies or probe_function, and a plan's from get_brief";
        Err(Code::NotFound.advise(format!("there is no {what} `{id}`"), hint))
    }

    /// The whole id of a plan that may be verified.
    pub fn enter_plan(&mut self, id: &str) -> Result<String> {
        let (run, plan) = self.enter_run_with("plan", id, |run| Plan::load(run, id))?;
        self.settings.check_plan(&plan, &run.witness()?)?;
        Ok(plan.id)
    }
}
