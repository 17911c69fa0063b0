//! One loop for every adapter: it edits, we verify, and it hears why not.

mod agent;
mod model;
mod offline;

use anyhow::Result;

pub use agent::Agent;

use super::{Adaptation, Adapter, Status, Verifier};
use crate::model::Client;
use crate::witness::Witness;

pub const DEFAULT_ROUNDS: u32 = 3;

/// An adapter with all that it needs.
pub enum Means {
    Transplant,
    Model(Box<Client>),
    Agent(Agent),
}

impl Means {
    /// Fails if it cannot work from this witness.
    pub fn check(&self, witness: &Witness) -> Result<()> {
        if matches!(self, Means::Transplant) { offline::source_of(witness).map(drop) } else { Ok(()) }
    }
}

/// What an adapter did with its turn.
enum AdapterTurn {
    Edited,
    /// What it offered could not be applied, for this reason.
    Refused(String),
    /// It has nothing more to offer.
    Done,
}

trait Editor {
    /// `objection` is why its last turn did not give a fix.
    fn edit(
        &mut self,
        verifier: &mut Verifier,
        objection: Option<&str>,
        record: &mut Adaptation,
    ) -> Result<AdapterTurn>;
}

/// Ends with a stored verification, passed or not. The last attempt stays in the worktree.
pub fn adapt(verifier: &mut Verifier, means: &Means, rounds: u32) -> Result<()> {
    let (mut editor, mut record): (Box<dyn Editor>, _) = match means {
        Means::Transplant => (Box::new(offline::Offline::default()), Adaptation::new(Adapter::Transplant, None)),
        Means::Model(client) => {
            (Box::new(model::Dialogue::new(client)), Adaptation::new(Adapter::Model, Some(client.model().into())))
        }
        Means::Agent(agent) => (Box::new(agent), Adaptation::new(Adapter::Agent, Some(agent.name()))),
    };
    let (mut objection, mut is_judged) = (None, false);
    while record.rounds < rounds {
        record.rejected.extend(objection.clone());
        let turn = editor.edit(verifier, objection.take().as_deref(), &mut record)?;
        record.rounds += u32::from(!matches!(turn, AdapterTurn::Done));
        objection = match turn {
            AdapterTurn::Done => break,
            AdapterTurn::Refused(why) => Some(why),
            AdapterTurn::Edited => {
                verifier.plan.adaptation = Some(record.clone());
                let verification = verifier.verify()?;
                is_judged = true;
                if verification.status() != Status::Failed {
                    break;
                }
                Some(verification.failures.join("\n"))
            }
        };
    }
    record.rejected.extend(objection);
    // An adapter that found the work done takes no credit for it.
    if record.rounds > 0 || !record.rejected.is_empty() {
        verifier.plan.adaptation = Some(record);
    }
    if is_judged { verifier.plan.save() } else { verifier.verify().map(drop) }
}
