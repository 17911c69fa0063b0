//! Runs slices on the batteries, in rounds that each leave fewer: a first look, the ordinary inputs, then the edges.

use std::sync::Mutex;
use std::time::Duration;

use anyhow::Result;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use super::batteries::{BATTERIES, Battery, BatteryInput, Edge, LADDER, Look};
use super::edges::{self, EdgeResult, shown};
use super::purpose::{self, Purpose, Recognised};
use super::substance::{Reader, Wording};
use crate::discover::Intake;
use crate::engine::{Engine, Outcome, Sharing, Stop, Trial, World, value};
use crate::syntax::Slice;

/// CPU time for one call. A helper needs a thousandth of it, so which calls end does not depend on the machine.
const BUDGET: Duration = Duration::from_millis(20);

/// Host modules and locale data load on first use, and the call that needs them pays for it.
const FIRST_USE_BUDGET: Duration = Duration::from_millis(200);

/// Slices run in batches of this many, which bounds the results that are held at once.
const BATCH: usize = 256;

/// Results are forgotten when there are this many, which bounds memory on any fleet.
const MOST_REMEMBERED: usize = 200_000;

/// For a small input. Code that gives more makes as much as it is told to, and would not end on a large amount.
const LONGEST_FIRST_RESULT: usize = 1000;

/// One step of the language. Whatever does no more than one of these is no news.
const BUILT_IN_STEPS: &str = r#"x => x.length ; x => x[0].toUpperCase()
    ; x => x.charCodeAt(0)
    ;  x => x.split(" ") ; x => x.split(",") ; x => x.split(".") ; x => x.split("/") ; x => x.split("\n")
    ; x => x.split(":") ; x => x.split("-") ; x => x.split("_") ; x => parseInt(x) ; x => parseFloat(x) ; x => Number(x)
    ; x => parseInt(x) || 0 ; x => parseFloat(x) || 0 ; x => Number(x) || 0
    ; x => JSON.stringify(x) ; x => JSON.stringify(x, null, 2) ; x => encodeURIComponent(x) ; x => encodeURI(x) ; x => x.toString(16)
    ; x => new Date(x) ; x => new Date(x).getTime() ; x => new Date(x).toISOString() ; x => new Date(x).getFullYear()
    ; x => new URL(x) ; x => new URL(x).href ; x => Buffer.from(x) ; x => new TextEncoder().encode(x) ; x => new RegExp(x)
    ; x => new Set(x) ; x => [...x].sort() ; x => Math.max(...x) ; x => Math.min(...x) ; x => x.map(String)
    ; x => Object.keys(x) ; x => Object.values(x) ; x => Object.entries(x) ; x => Object.keys(x).length
    ; (a, b) => a + b ; (a, b) => a - b ; (a, b) => b - a ; (a, b) => a * b ; (a, b) => a / b ; (a, b) => a % b
    ; (a, b) => Math.max(a, b) ; (a, b) => Math.min(a, b) ; (a, b) => a === b ; (a, b) => a !== b
    ; (a, b) => a < b ; (a, b) => a > b ; (a, b) => a <= b ; (a, b) => a >= b
    ; (a, b) => a.localeCompare(b) ; (a, b) => b.localeCompare(a) ; (a, b) => a.length - b.length ; (a, b) => b.length - a.length
    ; (a, b) => a.slice(0, b) ; (a, b) => a.slice(b) ; (a, b) => a.slice(-b) ; (a, b) => a[b] ; (a, b) => a.toSpliced(b, 1)
    ; (a, b) => ({ ...a, ...b }) ; (a, b) => ({ ...b, ...a })"#;

/// A slice with what its code takes.
pub struct Specimen<'a> {
    pub slice: &'a Slice,
    pub intake: &'a Intake,
    pub is_inline: bool,
}

/// From the least that was learned.
#[derive(Clone)]
pub enum Sampled {
    /// No battery suits its parameters.
    Unsuited,
    /// Every call reached for something that it cannot have.
    Unmet,
    HitLimit,
    NoJob,
    Job(Behaviour),
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Behaviour {
    pub purpose: Purpose,
    /// An index into the batteries.
    pub battery: usize,
    /// An index into the battery's ordinary inputs, and what it gave for that.
    pub example_input: usize,
    pub example: String,
    /// For each edge of the battery, unless the call says nothing about the code.
    pub on_edges: Vec<Option<EdgeResult>>,
}

pub struct Sampler<'a> {
    engine: &'a Engine,
    /// The purposes of [`BUILT_IN_STEPS`], once they are needed.
    trivial: Mutex<Option<FxHashSet<Purpose>>>,
    known: Mutex<FxHashMap<SpecimenKey, Sampled>>,
}

type SpecimenKey = (u128, Intake, bool);

/// Calls in groups, each of which starts from newly loaded code.
type Calls = Vec<Vec<&'static BatteryInput>>;

/// A battery by its index, with the results on its ordinary inputs.
type BatteryResults<'a> = (usize, &'a [Outcome]);

impl Specimen<'_> {
    fn key(&self) -> SpecimenKey {
        (xxhash_rust::xxh3::xxh3_128(self.slice.code.as_bytes()), self.intake.clone(), self.is_inline)
    }
}

impl<'a> Sampler<'a> {
    pub fn new(engine: &'a Engine) -> Sampler<'a> {
        Sampler { engine, trivial: Mutex::default(), known: Mutex::default() }
    }

    /// One result for each. Equal code runs once.
    pub fn sample(&self, specimens: &[Specimen]) -> Result<Vec<Sampled>> {
        let keys: Vec<SpecimenKey> = specimens.iter().map(Specimen::key).collect();
        let (mut results, mut open) = (FxHashMap::default(), Vec::new());
        for (key, specimen) in keys.iter().zip(specimens) {
            let known = self.known.lock().unwrap().get(key).cloned();
            if known.is_none() && !results.contains_key(key) {
                open.push((key, specimen));
            }
            results.insert(key, known.unwrap_or(Sampled::NoJob));
        }
        for batch in open.chunks(BATCH) {
            let sampled = self.sample_batch(&batch.iter().map(|(_, specimen)| *specimen).collect::<Vec<_>>())?;
            let mut known = self.known.lock().unwrap();
            if known.len() > MOST_REMEMBERED {
                known.clear();
            }
            for (&(key, _), sampled) in batch.iter().zip(sampled) {
                known.insert(key.clone(), sampled.clone());
                results.insert(key, sampled);
            }
        }
        Ok(keys.iter().map(|key| results[key].clone()).collect())
    }

    fn sample_batch(&self, specimens: &[&Specimen]) -> Result<Vec<Sampled>> {
        let slices: Vec<&Slice> = specimens.iter().map(|specimen| specimen.slice).collect();
        let (mut sampled, batteries): (Vec<Sampled>, Vec<Vec<usize>>) = self.first_look(specimens)?.into_iter().unzip();

        let ordinary = self.run(&slices, batteries.iter().map(|batteries| ordinary_calls(batteries)).collect())?;
        let results: Vec<Vec<BatteryResults>> =
            batteries.iter().zip(&ordinary).map(|(batteries, outcomes)| by_battery(batteries, outcomes)).collect();

        let with_steps: Vec<Option<usize>> = results.iter().map(|results| battery_with_steps(results)).collect();
        let ladder = |battery: &Option<usize>| battery.iter().map(|_| LADDER.1.iter().collect()).collect();
        let on_ladder = self.run(&slices, with_steps.iter().map(ladder).collect())?;

        let mut jobs = Vec::new();
        for (at, specimen) in specimens.iter().enumerate() {
            let steps = with_steps[at].and_then(|battery| Some((battery, purpose::of_steps(&on_ladder[at])?)));
            jobs.push(self.choose_job(specimen, &results[at], steps)?);
        }

        let edges_of = |(battery, _): &(usize, _)| BATTERIES[*battery].edges.iter().flat_map(Edge::calls);
        let edge_calls = jobs.iter().map(|job| job.iter().flat_map(edges_of).map(|call| vec![call]).collect());
        let on_edges = self.run(&slices, edge_calls.collect())?;
        for (at, job) in jobs.into_iter().enumerate() {
            let Some((battery, (purpose, reader))) = job else { continue };
            let own = results[at].iter().find(|(other, _)| *other == battery).map_or(&[][..], |(_, own)| own);
            let example_input = example_among(&BATTERIES[battery], own);
            let example = shown(&own[example_input]);
            let lacks_arguments = BATTERIES[battery].arity() < specimens[at].intake.required;
            let on_edges = edges::read(&BATTERIES[battery], &reader, lacks_arguments, &on_edges[at]);
            sampled[at] = Sampled::Job(Behaviour { purpose, battery, example_input, example, on_edges });
        }
        Ok(sampled)
    }

    /// One call for each sort of input that the parameters allow. Gives the batteries that are still worth running.
    fn first_look(&self, specimens: &[&Specimen]) -> Result<Vec<(Sampled, Vec<usize>)>> {
        let suited = |Specimen { slice, intake, is_inline }: &Specimen| -> Vec<usize> {
            (0..BATTERIES.len()).filter(|&at| BATTERIES[at].suits(intake, *is_inline, &slice.code)).collect()
        };
        let first_calls = |batteries: &Vec<usize>| -> Calls {
            let mut calls = Calls::new();
            for call in batteries.iter().map(|&at| BATTERIES[at].first_look()) {
                if !calls.iter().any(|group| group[0].json == call.json) {
                    calls.push(vec![call]);
                }
            }
            calls
        };
        let batteries: Vec<Vec<usize>> = specimens.iter().map(|specimen| suited(specimen)).collect();
        let calls: Vec<Calls> = batteries.iter().map(first_calls).collect();
        let slices: Vec<&Slice> = specimens.iter().map(|specimen| specimen.slice).collect();
        let outcomes = self.run(&slices, calls.clone())?;
        let conclude = |((mut batteries, calls), outcomes): ((Vec<usize>, Calls), Vec<Outcome>)| {
            batteries.retain(|&at| {
                let is_own = |group: &Vec<&BatteryInput>| group[0].json == BATTERIES[at].first_look().json;
                calls.iter().position(is_own).is_some_and(|call| is_promising(&BATTERIES[at], &outcomes[call]))
            });
            let stops = || outcomes.iter().filter_map(Outcome::stop);
            let sampled = if outcomes.is_empty() {
                Sampled::Unsuited
            } else if !batteries.is_empty() || stops().next().is_none() {
                Sampled::NoJob
            } else if stops().any(|stop| matches!(stop, Stop::Load | Stop::Denied)) {
                Sampled::Unmet
            } else {
                Sampled::HitLimit
            };
            (sampled, batteries)
        };
        Ok(batteries.into_iter().zip(calls).zip(outcomes).map(conclude).collect())
    }

    /// The first job that a reader recognises, or else the first battery on which it does something of its own.
    fn choose_job(
        &self,
        specimen: &Specimen,
        results: &[BatteryResults],
        mut steps: Option<(usize, (Purpose, Reader))>,
    ) -> Result<Option<(usize, (Purpose, Reader))>> {
        let (mut other, mut is_trivial) = (None, false);
        for &(at, outcomes) in results {
            let battery = &BATTERIES[at];
            // A clock for durations also makes a time of day of a time stamp.
            let takes_number = battery.ordinary[0].input.args[0].is_number();
            if takes_number && steps.is_some() {
                return Ok(steps.take());
            }
            if other.is_some() && !matches!(battery.look, Look::Moment | Look::Cut | Look::Amount | Look::Share) {
                continue;
            }
            match purpose::of_results(battery, outcomes, specimen.is_inline) {
                Recognised::Nothing => {}
                Recognised::Trivial => is_trivial = true,
                Recognised::Job(purpose, reader) if purpose.is_recognised() => {
                    return Ok(Some((at, (purpose, reader))));
                }
                Recognised::Job(purpose, reader) => {
                    let has_its_arguments = battery.arity() >= specimen.intake.required;
                    if other.is_none() && !is_trivial && has_its_arguments && !self.is_trivial(&purpose)? {
                        other = Some((at, (purpose, reader)));
                    }
                }
            }
        }
        Ok(other.or_else(|| checked_format(results)))
    }

    fn is_trivial(&self, purpose: &Purpose) -> Result<bool> {
        let mut trivial = self.trivial.lock().unwrap();
        if trivial.is_none() {
            *trivial = Some(self.purposes_of_built_in_steps()?);
        }
        Ok(trivial.as_ref().is_some_and(|trivial| trivial.contains(purpose)))
    }

    fn purposes_of_built_in_steps(&self) -> Result<FxHashSet<Purpose>> {
        let as_slice = |step| format!("return [{{esm:false,links:[],run(context){{context.found({step})}}}}]");
        let batteries_of = |step: &str| -> Vec<usize> {
            let arity = if step.trim().starts_with('(') { 2 } else { 1 };
            (0..BATTERIES.len()).filter(|&at| BATTERIES[at].arity() == arity).collect()
        };
        let steps: Vec<_> = BUILT_IN_STEPS.split(';').map(|step| (as_slice(step), batteries_of(step))).collect();
        let tasks = steps.iter().map(|(code, batteries)| (&**code, ordinary_calls(batteries), FIRST_USE_BUDGET));
        let mut purposes = FxHashSet::default();
        for ((_, batteries), outcomes) in steps.iter().zip(self.run_in(Sharing::Frozen, tasks.collect())?) {
            for (at, outcomes) in by_battery(batteries, &outcomes) {
                if let Recognised::Job(purpose, _) = purpose::of_results(&BATTERIES[at], outcomes, false) {
                    purposes.insert(purpose);
                }
            }
        }
        Ok(purposes)
    }

    /// For each slice, the outcomes of its calls. Runs together what can share an isolate, then the rest alone.
    fn run(&self, slices: &[&Slice], mut calls: Vec<Calls>) -> Result<Vec<Vec<Outcome>>> {
        let mut outcomes = vec![Vec::new(); slices.len()];
        let due = (0..slices.len()).filter(|&at| !calls[at].is_empty());
        let (alone, together) = due.partition::<Vec<_>, _>(|&at| slices[at].changes_globals);
        for (sharing, due) in [(Sharing::Frozen, together), (Sharing::None, alone)] {
            let task = |&at: &usize| {
                let budget = if slices[at].loads_lazily { FIRST_USE_BUDGET } else { BUDGET };
                (&*slices[at].code, std::mem::take(&mut calls[at]), budget)
            };
            for (&at, own) in due.iter().zip(self.run_in(sharing, due.iter().map(task).collect())?) {
                outcomes[at] = own;
            }
        }
        Ok(outcomes)
    }

    fn run_in(&self, sharing: Sharing, tasks: Vec<(&str, Calls, Duration)>) -> Result<Vec<Vec<Outcome>>> {
        let (mut inputs, mut indexes) = (Vec::new(), FxHashMap::default());
        let mut index_of = |call: &'static BatteryInput| {
            *indexes.entry(std::ptr::from_ref(call)).or_insert_with(|| {
                inputs.push(call.json.clone());
                inputs.len() as u32 - 1
            })
        };
        let mut trials = Vec::new();
        for (code, calls, budget) in tasks {
            let groups = calls.into_iter().map(|group| group.into_iter().map(&mut index_of).collect()).collect();
            trials.push(Trial { code, groups, budget });
        }
        let runs = self.engine.with_sharing(sharing).triage_in(World::numbered(0), &inputs, trials)?;
        Ok(runs.into_iter().map(|run| run.outcomes).collect())
    }
}

fn is_promising(battery: &Battery, first: &Outcome) -> bool {
    match first {
        // Code that reads one format of text may refuse the others. Code for objects misses a method or a field.
        Outcome::Threw { name, message, .. } => {
            battery.is_of_one_text() && (name != "TypeError" || message.contains("URL") || message.contains("null"))
        }
        Outcome::Returned(result) if result.is_null() || value::tag(result) == Some("undefined") => {
            battery.is_of_one_text()
        }
        Outcome::Returned(result) => {
            let length = result.as_str().map(str::len).or(result.as_array().map(Vec::len));
            length.is_none_or(|length| length <= LONGEST_FIRST_RESULT)
        }
        Outcome::Stopped { .. } => false,
    }
}

/// Texts share a group, since there are many topics and no text makes a call run long.
fn ordinary_calls(batteries: &[usize]) -> Calls {
    let groups = batteries.chunk_by(|&a, &b| BATTERIES[a].is_of_one_text() && BATTERIES[b].is_of_one_text());
    groups.map(|group| group.iter().flat_map(|&at| BATTERIES[at].calls()).collect()).collect()
}

fn by_battery<'a>(batteries: &[usize], mut outcomes: &'a [Outcome]) -> Vec<BatteryResults<'a>> {
    batteries.iter().map(|&at| (at, outcomes.split_off(..BATTERIES[at].calls().count()).unwrap_or_default())).collect()
}

/// The battery's own example, unless that comes back as it is.
fn example_among(battery: &Battery, outcomes: &[Outcome]) -> usize {
    let is_changed = |&at: &usize| outcomes[at].value() != battery.ordinary[at].input.args.first();
    (battery.example..battery.ordinary.len()).find(is_changed).unwrap_or(battery.example)
}

fn battery_with_steps(results: &[BatteryResults]) -> Option<usize> {
    let (at, outcomes) = results.iter().find(|(at, _)| BATTERIES[*at].look == Look::Amount)?;
    purpose::may_have_steps(outcomes).then_some(*at)
}

/// The job of code that says yes to the texts of one format, and to those of no other topic.
fn checked_format(results: &[BatteryResults]) -> Option<(usize, (Purpose, Reader))> {
    let is_yes = |outcome: &Outcome| outcome.value().is_some_and(|result| *result == true);
    let mut accepted = results.iter().filter(|(at, outcomes)| {
        BATTERIES[*at].is_of_one_text() && outcomes[..BATTERIES[*at].ordinary.len()].iter().all(is_yes)
    });
    let (at, _) = accepted.next().filter(|(at, _)| BATTERIES[*at].look == Look::Format)?;
    let job = (Purpose::Checks(BATTERIES[*at].topic.into()), Reader::Plain(Wording::default()));
    accepted.next().is_none().then_some((*at, job))
}
