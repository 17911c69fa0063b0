//! Turns the notes of js/recorder.js into inputs.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Value, json};

use crate::engine::value::{self, TAG};
use crate::engine::{Args, Effect, Input, Outcome, Step, World};

#[derive(Deserialize)]
struct Note {
    /// Each call of the function starts a use, and what is done with its result belongs to that.
    r#use: u32,
    kind: NoteKind,
    member: String,
    /// The time, in milliseconds.
    at: f64,
    /// The variables and the time that the test had set.
    world: World,
    args: Args,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum NoteKind {
    First,
    New,
    Call,
    Method,
    Get,
}

/// The uses in one test.
pub fn uses_in(outcome: &Outcome) -> Vec<Input> {
    let calls = outcome.effects().and_then(|mut effects| effects.remove(&Effect::Calls)).unwrap_or_default();
    let mut uses: BTreeMap<u32, Vec<Note>> = BTreeMap::new();
    for note in calls.as_array().into_iter().flatten().filter_map(|args| Note::deserialize(&args[0]).ok()) {
        uses.entry(note.r#use).or_default().push(note);
    }
    // A test's callback may be there for its answers, or to see when it is called.
    let inputs = uses.values().flat_map(|notes| [false, true].map(|is_spied| input_of(notes, is_spied)));
    inputs.flatten().filter(|input| input.validate().is_ok()).collect()
}

fn input_of(notes: &[Note], is_spied: bool) -> Option<Input> {
    let (first, rest) = notes.split_first()?;
    let arguments = |note: &Note| note.args.iter().map(|arg| restored(arg, is_spied)).collect::<Option<Args>>();
    let world = World { env: first.world.env.clone().filter(|env| !env.is_empty()), ..first.world.clone() };
    let mut input = Input { new: first.kind == NoteKind::New, world, ..arguments(first)?.into() };
    let mut time = first.at;
    for note in rest {
        let Some(args) = arguments(note) else { break };
        if note.at >= time + 1.0 {
            input.steps.push(Step::Wait { wait: (note.at - time) as u32 });
            time = note.at;
        }
        input.steps.push(match note.kind {
            NoteKind::Method => Step::Method { method: note.member.clone(), args },
            NoteKind::Get => Step::Get { get: note.member.clone() },
            _ => Step::Call { call: args, this: None },
        });
    }
    Some(input)
}

/// The value as an argument; `None` if it cannot be made again, as an instance of a class cannot.
fn restored(noted: &Value, is_spied: bool) -> Option<Value> {
    if let Some(number) = noted.get("$callback") {
        return match noted["source"].as_str().filter(|_| !is_spied) {
            Some(source) if source.contains("[native code]") => None,
            Some(source) => Some(json!({ TAG: "function", "value": source })),
            None => Some(json!({ TAG: "spy", "name": format!("f{number}") })),
        };
    }
    match noted {
        _ if value::has_only_holes(noted) => Some(noted.clone()),
        _ if matches!(value::tag(noted), Some("detailed" | "unknown" | "function" | "Promise")) => None,
        Value::Array(items) => items.iter().map(|item| restored(item, is_spied)).collect(),
        // An option such as a comparator is there for its answers.
        Value::Object(fields) => {
            fields.iter().map(|(name, field)| Some((name.clone(), restored(field, false)?))).collect()
        }
        _ => Some(noted.clone()),
    }
}
