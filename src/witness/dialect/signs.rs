//! Signs in a copy's code that the witness's cases cannot show what it does, so that it needs a closer look.

use std::sync::LazyLock;

use regex::Regex;

use super::Study;
use crate::engine::Outcome;
use crate::syntax::{Candidate, Slice, finds_and_cuts};
use crate::witness::{CaseResult, Judgement};

/// A limit that the texts of triage do not reach.
static LARGE_NUMBER: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?-u)\b[1-9][0-9]?_?[0-9]{3}\b|\b[0-9.]+e[34]\b").expect("a valid pattern"));

/// How many of one unit make the next.
static STEP: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?-u)\b(?:1024|1_?000|1e3|3600|60)\b").expect("a valid pattern"));

impl Study<'_> {
    /// Whether a function with these tokens may cut a text around a match, where the source cuts at a limit.
    pub fn may_be_snippet(&self, tokens: &[u16]) -> bool {
        self.cuts && finds_and_cuts(tokens)
    }

    /// Whether a slice that triage turned down may cut at a large limit, cut around a match, or need options.
    pub fn may_escape_triage<'o>(&self, slice: &Slice, mut outcomes: impl Iterator<Item = &'o Outcome>) -> bool {
        let code = &slice.code;
        let has_any = |parts: &[&str]| parts.iter().any(|part| code.contains(part));
        if !self.cuts {
            let has_spare = self.witness.cases.iter().any(|case| case.args.len() < slice.arity);
            let lacks_options = outcomes.all(|it| matches!(it, Outcome::Threw { name, .. } if name == "TypeError"));
            return self.has_extra_cases && has_spare && lacks_options && STEP.is_match(code);
        }
        has_any(&[".slice(0", ".slice(-", ".substr"]) && LARGE_NUMBER.is_match(code)
            || has_any(&[".indexOf(", ".search("])
                && has_any(&[".slice(", ".substr"])
                && has_any(&["...\"", "...'", "...`", "…"])
    }

    /// Whether it may take other arguments than the cases have, or must be fixed in another way than the source was.
    pub fn may_have_own_way(&self, candidate: &Candidate, judgement: &Judgement, slice: &Slice) -> bool {
        let threw = |result: &CaseResult| matches!(result.actual, Outcome::Threw { .. });
        let has_half =
            |result: &CaseResult| result.passed || super::rules::has_half(&result.case.input(), &result.actual);
        let must_keep_count = || {
            judgement.cases.iter().all(has_half)
                && (candidate.takes_long_text() || candidate.length_tested_outside().is_some())
        };
        !self.witness.exact
            && (judgement.cases.iter().all(threw)
                && self.may_escape_triage(slice, judgement.cases.iter().map(|result| &result.actual))
                || self.cuts && judgement.is_plain_copy() && must_keep_count())
    }
}
