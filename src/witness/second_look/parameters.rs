//! Mappings for a copy that takes the source's arguments in another way: as options, in another order, or in seconds.

use std::sync::LazyLock;

use regex::Regex;

use crate::engine::value;
use crate::syntax::outline::{NONE, Usage};
use crate::syntax::{Candidate, Target};
use crate::witness::Case;
use crate::witness::generate::words_of;

const OPTIONS_WORDS: &str = "options opts opt config cfg settings params";
const CALLBACK_WORDS: &str = "fn func f callback cb handler listener task job work action operation loader run";
const DELAY_WORDS: &str =
    "wait delay ms millis milliseconds timeout interval ttl age duration period time window pause lifetime backoff";
const SECONDS_WORDS: &str = "seconds secs sec s";
const COUNT_WORDS: &str = "attempts retries tries times count max limit capacity size entries items concurrency n";

/// A parameter, or one option of a parameter.
#[derive(PartialEq)]
pub struct Parameter {
    position: usize,
    name: String,
    is_option: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Callback,
    Delay,
    Count,
    Unknown,
}

impl Parameter {
    fn role(&self) -> Role {
        let roles = [
            (CALLBACK_WORDS, Role::Callback),
            (DELAY_WORDS, Role::Delay),
            (SECONDS_WORDS, Role::Delay),
            (COUNT_WORDS, Role::Count),
        ];
        roles.into_iter().find(|(words, _)| ends_in(&self.name, words)).map_or(Role::Unknown, |(_, role)| role)
    }

    /// In a mapping whose parameters are `a0`, `a1` and so on.
    fn as_read(&self) -> String {
        if self.is_option { format!("a{}?.{}", self.position, self.name) } else { format!("a{}", self.position) }
    }
}

fn ends_in(name: &str, words: &str) -> bool {
    words_of(name).last().is_some_and(|last| words.split(' ').any(|word| word == last))
}

pub fn of(candidate: &Candidate) -> Vec<Parameter> {
    let (outline, text) = (&candidate.module.outline, &candidate.module.text);
    let Target::Function(id) = candidate.target else { return Vec::new() };
    let mut parameters = Vec::new();
    for (position, param) in outline.params_of(outline.function(id)).iter().enumerate() {
        let name = outline.bindings.get(param.binding as usize).map_or("", |binding| outline.name(binding.name));
        let mut options = Vec::new();
        if param.binding == NONE {
            options.extend(keys_of_pattern(&text[param.range.indexes()]));
        } else if ends_in(name, OPTIONS_WORDS) {
            for usage in outline.references_to(param.binding).filter(|usage| usage.usage != Usage::Declare) {
                let before = text[candidate.range().start as usize..usage.range.start as usize].trim_end();
                match before.strip_suffix('=').filter(|head| usage.depth == 0 && head.trim_end().ends_with('}')) {
                    Some(head) => options.extend(keys_of_pattern(&head[head.rfind('{').unwrap_or_default()..])),
                    None if usage.depth > 0 && usage.first != NONE => options.push(outline.name(usage.first)),
                    None => {}
                }
            }
        }
        if options.is_empty() {
            parameters.push(Parameter { position, name: name.into(), is_option: false });
        }
        for option in options.into_iter().map(|name| Parameter { position, name: name.into(), is_option: true }) {
            if !parameters.contains(&option) {
                parameters.push(option);
            }
        }
    }
    parameters
}

/// `a` and `b` for `{ a = 1, b: c } = {}`.
fn keys_of_pattern(pattern: &str) -> Vec<&str> {
    static KEY: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"[{,]\s*([A-Za-z_]\w*)").expect("a valid pattern"));
    let fields = pattern.split('}').next().filter(|fields| fields.starts_with('{')).unwrap_or_default();
    KEY.captures_iter(fields).filter_map(|found| Some(found.get(1)?.as_str())).collect()
}

/// Whether code multiplies a variable by 1000, or divides the clock by it.
pub fn converts_seconds(code: &str) -> bool {
    static CONVERSION: LazyLock<Regex> = LazyLock::new(|| {
        let thousand = r"\b(1_?000|1e3)\b";
        Regex::new(&format!(r"[A-Za-z)] ?[*/] ?{thousand}|{thousand} ?\* ?[A-Za-z]")).expect("a valid pattern")
    });
    CONVERSION.is_match(code)
}

/// The likeliest first. There is none for a copy that is called like the source.
pub fn mappings(source: &[Parameter], own: &[Parameter], code: &str) -> Vec<String> {
    let pairs = paired(source, own);
    let is_in_same_place = |(given, own): &(&Parameter, &Parameter)| given.as_read() == own.as_read();
    let has_delay = pairs.iter().any(|(given, _)| given.role() == Role::Delay && !ends_in(&given.name, SECONDS_WORDS));
    let in_seconds = (has_delay && converts_seconds(code)).then(|| mapping(&pairs, true));
    let moved = (!pairs.iter().all(is_in_same_place)).then(|| mapping(&pairs, false));
    in_seconds.into_iter().chain(moved).collect()
}

/// By name, then by role, and then what is left by its order.
fn paired<'a>(source: &'a [Parameter], own: &'a [Parameter]) -> Vec<(&'a Parameter, &'a Parameter)> {
    let likenesses: [fn(&Parameter, &Parameter) -> bool; 3] = [
        |given, own| given.name == own.name && given.name.len() > 2,
        |given, own| given.role() == own.role() && given.role() != Role::Unknown,
        |given, own| given.role() == Role::Unknown || own.role() == Role::Unknown,
    ];
    let mut pairs: Vec<(&Parameter, &Parameter)> = Vec::new();
    for are_alike in likenesses {
        for given in source {
            let is_free = |own: &&Parameter| pairs.iter().all(|pair| pair.0 != given && pair.1 != *own);
            let partner = own.iter().filter(is_free).find(|own| are_alike(given, own));
            pairs.extend(partner.map(|own| (given, own)));
        }
    }
    pairs
}

fn mapping(pairs: &[(&Parameter, &Parameter)], is_in_seconds: bool) -> String {
    let value = |given: &Parameter| match given.as_read() {
        read if is_in_seconds && given.role() == Role::Delay => format!("{read} && {read} / 1000"),
        read => read,
    };
    let argument = |position: usize| {
        let here: Vec<_> = pairs.iter().filter(|(_, own)| own.position == position).collect();
        match here[..] {
            [] => "undefined".into(),
            [(given, own)] if !own.is_option => value(given),
            _ => {
                let options: Vec<String> =
                    here.iter().map(|(given, own)| format!("{}: {}", own.name, value(given))).collect();
                format!("{{ {} }}", options.join(", "))
            }
        }
    };
    let [given, taken] =
        [0, 1].map(|side| pairs.iter().map(|(given, own)| [given, own][side].position + 1).max().unwrap_or_default());
    let parameters: Vec<String> = (0..given).map(|position| format!("a{position}")).collect();
    format!("(fn, {}) => fn({})", parameters.join(", "), (0..taken).map(argument).collect::<Vec<_>>().join(", "))
}

/// For a function that goes back in time by as much as the source goes forward.
pub fn with_amount_negated(cases: &[Case]) -> Option<String> {
    let moves_a_date = |case: &Case| matches!(&case.args[..], [date, amount] if value::tag(date) == Some("Date") && amount.is_number());
    cases.iter().all(moves_a_date).then(|| "(fn, date, amount) => fn(date, -amount)".into())
}

pub fn names_of(candidate: &Candidate) -> Vec<String> {
    of(candidate).into_iter().map(|parameter| parameter.name).collect()
}
