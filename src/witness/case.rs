//! One use of a function and what it must give.

use std::collections::HashSet;

use anyhow::{Context, Result};
use regex::Regex;
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;

use crate::engine::{Args, Effect, Effects, Input, Outcome, Step, World, effect, value};
use crate::error::{Code, advise};

pub const MOST_CASES: usize = 10_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    /// Passes before and after the fix.
    Control,
    /// Fails before the fix and passes after it.
    Regression,
}

/// It has exactly one of `expected`, `throws`, `notMatching` and `effects`.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Case {
    pub id: String,
    pub kind: Kind,
    /// Values that JSON lacks are tagged, as in {"$js": "undefined"}.
    pub args: Args,
    /// What the function can learn of its surroundings.
    #[serde(default, skip_serializing_if = "World::is_empty")]
    pub world: World,
    /// The first call is made with `new`.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub new: bool,
    /// What is done after the first call. `expected` and `throws` are then about the last step that is not a wait.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub steps: Vec<Step>,
    #[serde(default, deserialize_with = "null_is_a_value", skip_serializing_if = "Option::is_none")]
    pub expected: Option<Value>,
    /// The name of the error that it must throw.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub throws: Option<String>,
    /// A pattern that the result, as text, must not match.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub not_matching: Option<String>,
    /// What else a caller must notice. Nothing is claimed about the result, unless `result` is among them.
    #[serde(default, skip_serializing_if = "Effects::is_empty")]
    pub effects: Effects,
    /// What the source gave before the fix; `capture` fills it in for regressions.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub buggy: Option<Outcome>,
}

fn null_is_a_value<'de, D: Deserializer<'de>>(json: D) -> Result<Option<Value>, D::Error> {
    Value::deserialize(json).map(Some)
}

impl Case {
    /// A case that claims nothing yet.
    pub fn new(id: impl Into<String>, kind: Kind, Input { args, world, new, steps, .. }: Input) -> Case {
        let (expected, throws, not_matching, effects, buggy) = Default::default();
        Case { id: id.into(), kind, args, world, new, steps, expected, throws, not_matching, effects, buggy }
    }

    /// The case that an outcome passes; `None` for a call that was stopped.
    pub fn expecting(id: impl Into<String>, kind: Kind, input: Input, outcome: &Outcome) -> Option<Case> {
        let case = Case::new(id, kind, input);
        match (outcome, outcome.effects()) {
            (_, Some(effects)) => Some(Case { effects, ..case }),
            (Outcome::Returned(value), _) => Some(Case { expected: Some(value.clone()), ..case }),
            (Outcome::Threw { name, .. }, _) => Some(Case { throws: Some(name.clone()), ..case }),
            (Outcome::Stopped { .. }, _) => None,
        }
    }

    pub fn input(&self) -> Input {
        let Case { args, world, new, steps, effects, .. } = self;
        let watch = effects.keys().copied().collect();
        Input { args: args.clone(), world: world.clone(), new: *new, steps: steps.clone(), watch }
    }

    /// The outcome that it asks for. `None` if it only forbids something.
    pub fn stated(&self) -> Option<Outcome> {
        let effects = (!self.effects.is_empty()).then(|| effect::to_value(&self.effects));
        let threw = self.throws.clone().map(|name| Outcome::Threw { name, message: String::new(), carries: None });
        self.expected.clone().or(effects).map(Outcome::Returned).or(threw)
    }

    /// Whether it only rules something out, so that it need not say what the bug gave.
    pub fn only_forbids(&self) -> bool {
        self.not_matching.is_some() || self.forbids_effects()
    }

    /// Whether all that it claims is that some effects are absent.
    pub fn forbids_effects(&self) -> bool {
        !self.effects.is_empty() && self.forbidden().count() == self.effects.len()
    }

    /// Whether an outcome that fails is wrong in the source's way. Where a case only forbids something, any is.
    pub fn is_symptom(&self, outcome: &Outcome) -> bool {
        self.forbids_effects() || self.buggy.as_ref().map_or(self.not_matching.is_some(), |buggy| outcome.meets(buggy))
    }

    /// The effects that it says a function must not have.
    pub fn forbidden(&self) -> impl Iterator<Item = Effect> {
        let absent = self.effects.iter().filter(|(effect, claimed)| effect.when_absent().as_ref() == Some(claimed));
        absent.map(|(effect, _)| *effect)
    }

    pub fn is_control(&self) -> bool {
        self.kind == Kind::Control
    }

    pub fn accepts(&self, outcome: &Outcome) -> bool {
        match (outcome, &self.expected, &self.not_matching) {
            (Outcome::Returned(actual), ..) if !self.effects.is_empty() => {
                value::meets(actual, &effect::to_value(&self.effects))
            }
            (Outcome::Returned(actual), Some(expected), _) => {
                // The fix may have only taken away a detail, about which `expected` says nothing.
                let buggy = self.buggy.as_ref().and_then(Outcome::value);
                let is_buggy = buggy.is_some_and(|buggy| value::same(actual, buggy) && !value::same(buggy, expected));
                value::meets(actual, expected) && !is_buggy
            }
            (Outcome::Returned(actual), _, Some(pattern)) => {
                Regex::new(pattern).is_ok_and(|pattern| !pattern.is_match(&text_of(actual)))
            }
            (Outcome::Threw { name, .. }, ..) => self.throws.as_ref() == Some(name),
            _ => false,
        }
    }

    /// What it must give, for people.
    pub fn expectation(&self) -> String {
        match (&self.expected, &self.throws, &self.not_matching) {
            _ if !self.effects.is_empty() => effect::show(&self.effects),
            (Some(expected), ..) => value::show(expected),
            (_, Some(name), _) => format!("throws {name}"),
            (.., pattern) => format!("no match for /{}/", pattern.as_deref().unwrap_or_default()),
        }
    }

    fn validate(&self) -> Result<()> {
        let claims =
            [self.expected.is_some(), self.throws.is_some(), self.not_matching.is_some(), !self.effects.is_empty()];
        if claims.iter().filter(|is_given| **is_given).count() != 1 {
            let hint = format!("to expect undefined, write \"expected\": {}", value::tagged("undefined"));
            return Err(advise("it needs exactly one of `expected`, `throws`, `notMatching` and `effects`", hint));
        }
        if let Some(pattern) = &self.not_matching {
            Regex::new(pattern).context("`notMatching` is not a supported regular expression")?;
        }
        self.input().validate()?;
        self.effects.iter().try_for_each(|(effect, claimed)| effect.validate(claimed))?;
        self.expected.iter().try_for_each(value::validate)
    }
}

/// What a `notMatching` pattern is tried on. A string with half a character is `utf16([…])`, with its code units.
pub(super) fn text_of(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        _ if value::tag(value) == Some("utf16") => format!("utf16({})", value::show(&value["value"])),
        _ => value::show(&value::without_details(value)),
    }
}

pub fn validate_cases(cases: &[Case]) -> Result<()> {
    if cases.len() > MOST_CASES {
        let cause = format!("it has {} cases, over the limit of {MOST_CASES}", cases.len());
        return Err(Code::InvalidRequest.advise(cause, "keep a few; a fix is also tested on generated inputs"));
    }
    let mut ids = HashSet::new();
    for case in cases {
        case.validate().with_context(|| format!("case `{}` is not valid", case.id))?;
        if !ids.insert(&case.id) {
            return Err(Code::InvalidRequest
                .advise(format!("two cases have the id `{}`", case.id), "give each case its own id"));
        }
    }
    if !cases.iter().any(Case::is_control) {
        return Err(Code::InvalidRequest.advise(
            "there is no control case",
            "add a case of kind \"control\" that passes before and after the fix",
        ));
    }
    if cases.iter().all(Case::is_control) {
        return Err(Code::InvalidRequest.advise(
            "there is no regression case",
            "add a case of kind \"regression\" that only the fixed function passes",
        ));
    }
    Ok(())
}
