//! Signs in a copy's code that the witness's cases cannot show what it does, so that it needs a closer look.

use std::sync::LazyLock;

use regex::Regex;

use super::Study;
use crate::engine::Outcome;
use crate::syntax::{Candidate, finds_and_cuts};
use crate::witness::{CaseResult, Judgement};

/// A limit that the texts of triage do not reach.
static LARGE_NUMBER: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?-u)\b[1-9][0-9]?_?[0-9]{3}\b").expect("a valid pattern"));

impl Study<'_> {
    /// Whether a function with these tokens may cut a text around a match, where the source cuts at a limit.
    pub fn may_be_snippet(&self, tokens: &[u16]) -> bool {
        self.cuts && finds_and_cuts(tokens)
    }

    /// Whether a slice that triage turned down may cut at a large limit, cut around a match, or need options.
    pub fn may_escape_triage(&self, code: &str) -> bool {
        let has_any = |parts: &[&str]| parts.iter().any(|part| code.contains(part));
        if !self.cuts {
            return self.has_extra_cases && code.contains("Math.log(");
        }
        has_any(&[".slice(0", ".slice(-", ".substr"]) && LARGE_NUMBER.is_match(code)
            || has_any(&[".indexOf(", ".search("])
                && has_any(&[".slice(", ".substr"])
                && has_any(&["...\"", "...'", "...`", "…"])
    }

    /// Whether it may take other arguments than the cases have, or must be fixed in another way than the source was.
    pub fn may_have_own_way(&self, candidate: &Candidate, judgement: &Judgement, code: &str) -> bool {
        let threw = |result: &CaseResult| matches!(result.actual, Outcome::Threw { .. });
        let has_half =
            |result: &CaseResult| result.passed || super::rules::has_half(&result.case.input(), &result.actual);
        let must_keep_count = || {
            judgement.cases.iter().all(has_half)
                && (candidate.takes_long_text() || candidate.length_tested_outside().is_some())
        };
        !self.witness.exact
            && (judgement.cases.iter().all(threw) && self.may_escape_triage(code)
                || self.cuts && judgement.is_plain_copy() && must_keep_count())
    }
}
