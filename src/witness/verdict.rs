//! From outcomes to a verdict.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::dialect::OwnTerms;
use super::{Case, is_absent};
use crate::engine::{Outcome, Run};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    /// Every control passes and a regression mismatches.
    Reproduced,
    NotReproduced,
    /// A control returns something else.
    Incompatible,
    /// No evidence for or against the bug.
    Inconclusive,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Symptom {
    /// A regression gives the buggy source's own wrong answer.
    Same,
    /// It may have been fixed another way.
    Different,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct CaseResult {
    pub actual: Outcome,
    pub passed: bool,
    #[serde(flatten)]
    pub case: Case,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Judgement {
    pub verdict: Verdict,
    /// Only in stored results of version 0.1: incompatible, but it went wrong like the buggy source.
    pub suspected: bool,
    /// Set if the cases were made for this copy, which has outputs or limits of its own.
    #[serde(default, rename = "ownTerms", skip_serializing_if = "Option::is_none")]
    pub own_terms: Option<OwnTerms>,
    pub symptom: Option<Symptom>,
    pub reason: Option<String>,
    /// Inconclusive because a case varied between repetitions. It is not stored, so only a fresh judgement has it.
    #[serde(skip)]
    pub varied: bool,
    pub cases: Vec<CaseResult>,
}

impl Verdict {
    pub fn name(self) -> &'static str {
        match self {
            Verdict::Reproduced => "reproduced",
            Verdict::NotReproduced => "not reproduced",
            Verdict::Incompatible => "incompatible",
            Verdict::Inconclusive => "inconclusive",
        }
    }
}

/// Whether a sequence ended in nothing, as was stated. For a miss, one cache gives `null` and another `undefined`.
fn is_nothing_too(case: &Case, actual: &Outcome, stated: Option<&Value>) -> bool {
    stated.is_some_and(is_absent) && actual.value().is_some_and(is_absent) && case.input().uses_members()
}

impl CaseResult {
    fn new(case: &Case, actual: &Outcome) -> CaseResult {
        let buggy = case.buggy.as_ref().and_then(Outcome::value);
        // Unless the fix is about just that.
        let may_differ = case.is_control() || buggy.is_some_and(|buggy| !is_absent(buggy));
        let passed = case.accepts(actual) || may_differ && is_nothing_too(case, actual, case.expected.as_ref());
        CaseResult { case: case.clone(), actual: actual.clone(), passed }
    }

    /// Whether it failed in a way that says something about the function.
    fn mismatches(&self) -> bool {
        let buggy_threw = matches!(self.case.buggy, Some(Outcome::Threw { .. }));
        !self.passed && (self.actual.value().is_some() || matches!(self.actual, Outcome::Threw { .. }) && buggy_threw)
    }

    pub fn has_symptom(&self) -> bool {
        let CaseResult { case, actual, .. } = self;
        let buggy = case.buggy.as_ref().and_then(Outcome::value);
        self.mismatches() && (case.is_symptom(actual) || is_nothing_too(case, actual, buggy))
    }

    fn why_unclear(&self) -> String {
        match &self.actual {
            Outcome::Threw { .. } => format!("case `{}` {}", self.case.id, self.actual),
            stopped => crate::packages::with_offer(stopped.to_string()),
        }
    }
}

impl Judgement {
    /// Judges the repetitions of one function.
    pub fn of(cases: &[Case], runs: &[Run]) -> Judgement {
        let result = |(case, actual)| CaseResult::new(case, actual);
        let results: Vec<CaseResult> = cases.iter().zip(&runs[0].outcomes).map(result).collect();
        let failed = |is_control: bool| {
            results.iter().filter(move |result| !result.passed && result.case.is_control() == is_control)
        };
        let varied =
            (0..cases.len()).find(|&index| runs.iter().any(|run| run.outcomes[index] != runs[0].outcomes[index]));
        let wrong_controls: Vec<&str> =
            failed(true).filter(|result| result.actual.value().is_some()).map(|result| &*result.case.id).collect();

        let (verdict, reason) = if let Some(index) = varied {
            (
                Verdict::Inconclusive,
                Some(format!("case `{}` gave different results when it was run again", cases[index].id)),
            )
        } else if !wrong_controls.is_empty() {
            (
                Verdict::Incompatible,
                Some(format!(
                    "it gives other results than the source function on these control cases: {}",
                    wrong_controls.join(", ")
                )),
            )
        } else if let Some(control) = failed(true).next() {
            (Verdict::Inconclusive, Some(control.why_unclear()))
        } else if failed(false).any(CaseResult::mismatches) {
            (Verdict::Reproduced, None)
        } else if let Some(regression) = failed(false).next() {
            (Verdict::Inconclusive, Some(regression.why_unclear()))
        } else {
            (Verdict::NotReproduced, None)
        };
        let is_same = failed(false).any(CaseResult::has_symptom);
        let symptom =
            (verdict == Verdict::Reproduced).then_some(if is_same { Symptom::Same } else { Symptom::Different });
        Judgement {
            verdict,
            suspected: false,
            own_terms: None,
            symptom,
            reason,
            varied: varied.is_some(),
            cases: results,
        }
    }

    /// The failing regression that shows the bug best.
    pub fn evidence(&self) -> Option<&CaseResult> {
        let failed = self.cases.iter().filter(|result| !result.passed && !result.case.is_control());
        failed.min_by_key(|result| !result.has_symptom())
    }

    /// The rule that a failing case breaks, in words, if the cases are the copy's own.
    pub fn rule_of(&self, result: &CaseResult) -> Option<&str> {
        self.own_terms.as_ref()?.rules.get(&result.case.id).map(String::as_str)
    }

    /// Whether it passes the controls, and fails regressions only with the source's own wrong answers.
    pub fn is_plain_copy(&self) -> bool {
        self.is_same_bug() && self.cases.iter().all(|result| result.passed || result.has_symptom())
    }

    pub fn passed_controls(&self) -> usize {
        self.cases.iter().filter(|result| result.passed && result.case.is_control()).count()
    }

    /// Reproduced with the source's own symptom: what `relay` adapts and `audit` fails on by default.
    pub fn is_same_bug(&self) -> bool {
        self.symptom == Some(Symptom::Same)
    }

    /// Evidently the source's kind of function, whether or not it has the bug.
    pub fn is_copy(&self) -> bool {
        self.suspected || matches!(self.verdict, Verdict::Reproduced | Verdict::NotReproduced)
    }

    /// Whether its results give any sign that it does the source's job.
    pub fn may_be_copy(&self) -> bool {
        self.is_copy() || self.verdict == Verdict::Inconclusive && self.passed_controls() > 0
    }

    /// The order in which people want to read findings; lower first.
    pub fn rank(&self) -> u8 {
        match self.verdict {
            Verdict::Reproduced => u8::from(!self.is_same_bug()),
            Verdict::Incompatible if self.suspected => 2,
            Verdict::NotReproduced => 3,
            Verdict::Inconclusive => 4,
            Verdict::Incompatible => 5,
        }
    }

    /// The verdict in words, with `suspected` in place of `incompatible` where that holds.
    pub fn label(&self) -> &'static str {
        if self.suspected { "suspected" } else { self.verdict.name() }
    }
}
