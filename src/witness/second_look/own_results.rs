//! A hang, slow growth or a write to a prototype is wrong whatever a function returns. So a function that has such a
//! fault need not pass every control to be reported, and its own results become the controls.

use anyhow::Result;

use super::{SecondLook, Suspect};
use crate::engine::{Effect, Input, Program};
use crate::witness::{Case, CaseResult, Judged, Judgement, Kind, Verdict};

/// Code that does not resemble the source must pass so many controls, and two thirds of them.
const FEWEST_PASSED: usize = 3;

impl SecondLook<'_> {
    /// `None` unless this shows the bug.
    pub(super) fn with_own_results(&self, suspect: &Suspect, first: &Judgement) -> Result<Option<Judged>> {
        // That it has the fault is known by then, and so is any reason not to report it.
        let passes_controls = first.cases.iter().all(|result| result.passed || !result.case.is_control());
        let is_settled = passes_controls && first.verdict != Verdict::NotReproduced;
        if !self.nature.only_forbids || is_settled || first.varied || !does_like_work(suspect, first) {
            return Ok(None);
        }
        let controls = first.cases.iter().filter(|result| result.case.is_control());
        let mut cases: Vec<Case> = controls.filter_map(own_control).collect();
        let further = self.further_regressions(&cases)?;
        if passes_controls && further.is_empty() {
            return Ok(None);
        }
        cases.extend(self.witness.cases.iter().filter(|case| !case.is_control()).cloned());
        cases.extend(further);
        let mut judged = self.judge(suspect, &cases, None)?;
        judged.judgement.own_terms = Some(Default::default());
        Ok(Some(judged).filter(|judged| judged.judgement.is_same_bug()))
    }

    /// A guard of the copy's own may turn away the one call with which the witness shows a change to the arguments.
    fn further_regressions(&self, controls: &[Case]) -> Result<Vec<Case>> {
        let Some(source) = self.source().filter(|_| self.nature.forbids(Effect::Arguments)) else {
            return Ok(Vec::new());
        };
        let plain = controls.iter().filter(|case| case.effects.is_empty());
        let inputs: Vec<Input> = plain.map(|case| case.input().watching(Effect::Arguments)).collect();
        let fixed =
            self.engine.run(Program { code: &source.fixed_code, mapping: None }, &inputs, self.engine.timeout())?;
        let case = |(number, (input, outcome)): (usize, _)| {
            Case::expecting(format!("own-regression-{number}"), Kind::Regression, input, outcome)
        };
        Ok((1..).zip(inputs.into_iter().zip(&fixed.outcomes)).filter_map(case).filter(Case::forbids_effects).collect())
    }
}

fn does_like_work(suspect: &Suspect, judgement: &Judgement) -> bool {
    let controls: Vec<&CaseResult> = judgement.cases.iter().filter(|result| result.case.is_control()).collect();
    let (passed, answered) =
        (judgement.passed_controls(), controls.iter().filter(|result| result.actual.value().is_some()).count());
    let is_alike = passed >= FEWEST_PASSED && 3 * passed >= 2 * controls.len();
    // A control with effects is there to tell the source from a function that has the fault on purpose.
    let has_same_effects = controls.iter().all(|result| result.passed || result.case.effects.is_empty());
    let takes_arguments = controls.iter().any(|result| result.case.args.len() <= suspect.candidate.arity());
    (is_alike || suspect.resembles && 2 * answered > controls.len()) && has_same_effects && takes_arguments
}

fn own_control(CaseResult { case, actual, passed }: &CaseResult) -> Option<Case> {
    if *passed {
        return Some(case.clone());
    }
    actual.value()?;
    Case::expecting(format!("own-{}", case.id), Kind::Control, case.input(), actual)
}
