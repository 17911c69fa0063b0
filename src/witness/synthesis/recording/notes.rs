//! Turns the notes of js/recorder.js into inputs.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Value, json};

use crate::engine::value::{self, TAG};
use crate::engine::{Args, Effect, Input, Outcome, Step, World};
use crate::syntax::is_self_contained;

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
    /// The number and the turn of the callback that took this step.
    within: Option<(u64, usize)>,
    args: Args,
}

impl Note {
    fn step(&self, args: Args) -> Step {
        match self.kind {
            NoteKind::Method => Step::Method { method: self.member.clone(), args },
            NoteKind::Get => Step::Get { get: self.member.clone() },
            _ => Step::Call { call: args, this: None },
        }
    }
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

/// How one call of a callback ended.
#[derive(Deserialize)]
struct Answer {
    callback: u64,
    turn: usize,
    ending: Ending,
    /// For an error, its message.
    value: Value,
    /// In milliseconds since the call.
    after: f64,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Ending {
    Returned,
    Thrown,
    Resolved,
    Rejected,
}

/// The uses in one test.
pub fn uses_in(outcome: &Outcome) -> Vec<Input> {
    let calls = outcome.effects().and_then(|mut effects| effects.remove(&Effect::Calls)).unwrap_or_default();
    let reports = || calls.as_array().into_iter().flatten().map(|args| &args[0]);
    let mut uses: BTreeMap<u32, Vec<Note>> = BTreeMap::new();
    for note in reports().filter_map(|report| Note::deserialize(report).ok()) {
        uses.entry(note.r#use).or_default().push(note);
    }
    let answers: Vec<Answer> = reports().filter_map(|report| Answer::deserialize(report).ok()).collect();
    // A test's callback may be there for its answers, or to see when it is called.
    let [plain, spied] = [false, true].map(|is_spied| Restorer { answers: &answers, inner: &[], is_spied });
    let inputs = uses.values().flat_map(|notes| {
        let all: Vec<&Note> = notes.iter().collect();
        let (inner, outer): (Vec<&Note>, Vec<&Note>) = notes.iter().partition(|note| is_inner(note, notes));
        let reentering = Restorer { inner: &inner, ..spied }.input(&outer).filter(|_| !inner.is_empty());
        [plain.input(&all), spied.input(&all), reentering]
    });
    inputs.flatten().filter(|input| input.validate().is_ok()).collect()
}

/// Whether it is a step that one of the use's own callbacks took.
fn is_inner(note: &Note, all: &[Note]) -> bool {
    let is_given = |number: u64| all.iter().flat_map(|other| &other.args).any(|arg| arg["$callback"] == number);
    matches!(note.kind, NoteKind::Call | NoteKind::Method) && note.within.is_some_and(|(number, _)| is_given(number))
}

/// Makes arguments of what was noted.
#[derive(Clone, Copy)]
struct Restorer<'a> {
    answers: &'a [Answer],
    /// The steps that spies are to take themselves.
    inner: &'a [&'a Note],
    /// A callback becomes a spy even if its code can run by itself.
    is_spied: bool,
}

impl Restorer<'_> {
    fn input(self, notes: &[&Note]) -> Option<Input> {
        let (first, rest) = notes.split_first()?;
        let arguments = |note: &Note| note.args.iter().map(|arg| self.value(arg)).collect::<Option<Args>>();
        let world = World { env: first.world.env.clone().filter(|env| !env.is_empty()), ..first.world.clone() };
        let mut input = Input { new: first.kind == NoteKind::New, world, ..arguments(first)?.into() };
        let mut time = first.at;
        for note in rest {
            let Some(args) = arguments(note) else { break };
            if note.at >= time + 1.0 {
                input.steps.push(Step::Wait { wait: (note.at - time) as u32 });
                time = note.at;
            }
            input.steps.push(note.step(args));
        }
        Some(input)
    }

    /// `None` if it cannot be made again, as an instance of a class cannot.
    fn value(self, noted: &Value) -> Option<Value> {
        if let Some(number) = noted.get("$callback").and_then(Value::as_u64) {
            return self.callback(number, noted["source"].as_str());
        }
        // An option such as a comparator is there for its answers.
        let of_options = Restorer { is_spied: false, ..self };
        match noted {
            _ if value::has_only_holes(noted) => Some(noted.clone()),
            _ if matches!(value::tag(noted), Some("detailed" | "unknown" | "function" | "Promise")) => None,
            Value::Array(items) => items.iter().map(|item| self.value(item)).collect(),
            Value::Object(fields) => {
                fields.iter().map(|(name, field)| Some((name.clone(), of_options.value(field)?))).collect()
            }
            _ => Some(noted.clone()),
        }
    }

    fn callback(self, number: u64, source: Option<&str>) -> Option<Value> {
        let source = source.filter(|_| !self.is_spied);
        if source.is_some_and(|source| source.contains("[native code]")) {
            return None;
        }
        if let Some(code) = source.and_then(standing_alone) {
            return Some(json!({ TAG: "function", "value": code }));
        }
        let in_turn = |turn: usize| self.answers.iter().find(|answer| (answer.callback, answer.turn) == (number, turn));
        let mut answers: Vec<Value> = (0..).map_while(|turn| self.answer(in_turn(turn)?)).collect();
        // A spy repeats its last answer, and has no need of one to give `undefined`.
        while answers.len() > 1 && answers[answers.len() - 2] == answers[answers.len() - 1] {
            answers.pop();
        }
        let mut spy = json!({ TAG: "spy", "name": format!("f{number}") });
        if answers.iter().any(|answer| value::tag(answer) != Some("undefined")) {
            spy["value"] = answers.into();
        }
        Some(spy)
    }

    /// As a spy gives it.
    fn answer(self, Answer { callback, turn, ending, value, after }: &Answer) -> Option<Value> {
        if let Some(note) = self.inner.iter().find(|note| note.within == Some((*callback, *turn))) {
            // A callback may name itself, and a spy is known by its name.
            let by_name = Restorer { answers: &[], inner: &[], ..self };
            let args = note.args.iter().map(|arg| by_name.value(arg)).collect::<Option<Args>>()?;
            return Some(json!({ TAG: "step", "value": note.step(args) }));
        }
        let value = self.value(value)?;
        let mut answer = match ending {
            Ending::Returned => return Some(value),
            Ending::Thrown => return Some(json!({ TAG: "thrown", "value": value })),
            Ending::Resolved => json!({ TAG: "resolved", "value": value }),
            Ending::Rejected => json!({ TAG: "rejected", "value": value }),
        };
        if *after >= 1.0 {
            answer["after"] = (*after as u32).into();
        }
        Some(answer)
    }
}

/// The source of a function or a method as an expression, unless it needs the variables of its test.
fn standing_alone(source: &str) -> Option<String> {
    let as_function = match source.strip_prefix("async ") {
        Some(method) => format!("async function {method}"),
        None => format!("function {source}"),
    };
    [source.to_owned(), as_function].into_iter().find(|code| is_self_contained(code))
}
