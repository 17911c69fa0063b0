//! A bug may leave the source doing just what a simpler function does by design: a debounce that cancels nothing is a
//! delay, and a cache that keeps rejections is any cache. No case can tell those from a copy, so their code has to.

use std::sync::LazyLock;

use regex::Regex;

use crate::syntax::outline::{BindingKind, Reference, Usage};
use crate::syntax::{Candidate, Target};
use crate::witness::Nature;
use crate::witness::generate::words_of;
use crate::witness::intent::comment_above;

/// The starts of words that code has if it deals with promises.
const OF_PROMISES: &str = "async await promis then resolv reject settl pending inflight flight fetch load request \
    query task job";

const OF_TIMESTAMPS: &str = "timestamp timestamps datetime instant time at";
const OF_DAYS: &str = "day ymd only birthday dob due";

/// Words of this length and more may name a job, and two name the same one if they start with the same letters.
const STEM_LENGTH: usize = 4;
const SAYING_NOTHING: &str = "create make with function func async simple default";

/// What the source's code says of its job.
pub struct Purpose {
    name: String,
    speaks_of_promises: bool,
    /// Once it is fixed, it returns a function and keeps something between the calls of that.
    wraps_with_state: bool,
}

impl Purpose {
    pub fn of_source(before: &Candidate, after: &Candidate) -> Purpose {
        Purpose {
            name: before.name(),
            speaks_of_promises: speaks_of_promises(before),
            wraps_with_state: returns_function(after) && keeps_something(after),
        }
    }
}

/// Why a function that fails like the source is not reported, if it was made for something else.
pub fn other_job(candidate: &Candidate, source: Option<&Purpose>, nature: &Nature) -> Option<String> {
    if !matches!(candidate.target, Target::Function(_)) {
        return None;
    }
    if nature.day_position.is_some() && reads_timestamps(candidate) {
        return Some(
            "it fails only on a date without a time, and its name or comment says that it expects full timestamps"
                .into(),
        );
    }
    let source = source?;
    if nature.needs_promises && source.speaks_of_promises && !speaks_of_promises(candidate) {
        return Some(
            "it fails only with promises, and nothing in its name, comment or code says that it is meant for them"
                .into(),
        );
    }
    let is_mere_wrapper = source.wraps_with_state && !keeps_something(candidate);
    (nature.is_of_sequences && is_mere_wrapper && !names_same_job(&source.name, &candidate.name())).then(|| {
        "it seems to do another job: it keeps no state between calls, and its name is unlike the source function's"
            .into()
    })
}

/// As `debounce` and `useDebounced` do.
pub fn names_same_job(name: &str, other: &str) -> bool {
    let stems = |name: &str| {
        let telling = words_of(name).into_iter().filter(|word| !is_among(word, SAYING_NOTHING));
        telling.filter_map(|word| word.get(..STEM_LENGTH).map(String::from)).collect::<Vec<_>>()
    };
    let others = stems(other);
    stems(name).iter().any(|stem| others.contains(stem))
}

fn is_among(word: &str, words: &str) -> bool {
    words.split_whitespace().any(|known| known == word)
}

/// In its name, comment or code, or on a line of its file that calls it.
fn speaks_of_promises(candidate: &Candidate) -> bool {
    let (text, name) = (&candidate.module.text, candidate.name());
    let call = format!("{name}(");
    let uses = text.lines().filter(|line| !candidate.module.is_generated() && line.contains(&call));
    let (comment, parts) = (comment_above(candidate), candidate.parts());
    let texts = parts.iter().map(|part| &text[part.indexes()]).chain([&*name, &*comment]).chain(uses);
    texts.flat_map(words_of).any(|word| OF_PROMISES.split_whitespace().any(|start| word.starts_with(start)))
}

fn returns_function(candidate: &Candidate) -> bool {
    let module = &candidate.module;
    let is_returned = |method: &Candidate| module.is_made_by_factory(&method.target);
    candidate.methods().iter().any(is_returned)
}

/// Whether it has a variable of its own, assigns anything, or uses a variable from outside.
fn keeps_something(candidate: &Candidate) -> bool {
    let outline = &candidate.module.outline;
    let is_state = |reference: &Reference| {
        matches!(outline.binding(reference.binding).kind, BindingKind::Var | BindingKind::Lexical)
            || matches!(reference.usage, Usage::Write | Usage::Update)
    };
    let calls_helper = |reference: &Reference| {
        reference.usage == Usage::Call
            && matches!(outline.binding(reference.binding).kind, BindingKind::Function(_) | BindingKind::Import(_))
    };
    outline.references_in(candidate.range()).any(|reference| is_state(reference) || calls_helper(reference))
}

fn reads_timestamps(candidate: &Candidate) -> bool {
    static TIME_OF_DAY: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\dT\d\d:\d\d").expect("a valid pattern"));
    let (comment, name) = (comment_above(candidate), candidate.name());
    let names = super::parameters::names_of(candidate).into_iter().chain([name]);
    let words: Vec<String> = names.flat_map(|name| words_of(&name)).collect();
    let in_comment = TIME_OF_DAY.is_match(&comment) || comment.to_lowercase().contains("timestamp");
    let speaks_of_days = words.iter().chain(&words_of(&comment)).any(|word| is_among(word, OF_DAYS));
    (in_comment || words.iter().any(|word| is_among(word, OF_TIMESTAMPS))) && !speaks_of_days
}
