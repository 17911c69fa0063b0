//! The conditions around inline code keep some inputs from it. Those can neither show a bug nor speak against an edit.

use anyhow::Result;

use super::Judgement;
use super::dialect::run_in_order;
use crate::engine::{Engine, Input, Outcome, Program};
use crate::syntax::{Candidate, Condition, Target};

/// One input may meet a condition by chance, as an empty text does.
const LEAST_ADMITTED: usize = 2;

#[derive(Clone)]
pub struct Gate<'a> {
    engine: &'a Engine,
    /// The conditions are run as a mapping of this.
    slice: &'a str,
    conditions: Vec<Condition>,
}

impl<'a> Gate<'a> {
    /// `None` for a function, which has to cope with any caller.
    pub fn of(engine: &'a Engine, candidate: &Candidate, slice: &'a str) -> Option<Gate<'a>> {
        matches!(candidate.target, Target::Inline(_)).then(|| Gate {
            engine,
            slice,
            conditions: candidate.conditions(),
        })
    }

    pub fn is_open(&self) -> bool {
        self.conditions.is_empty()
    }

    /// Without the conditions that these inputs do not meet. That none of them has "Error:" in it does not show that a
    /// text which has is safe from the bug.
    pub fn within_reach_of(mut self, inputs: &[Input]) -> Result<Gate<'a>> {
        let (mut admitted, mut index) = (self.test(inputs)?, 0);
        self.conditions.retain(|_| {
            let is_in_reach = admitted.iter().filter(|holds| holds[index]).count() >= LEAST_ADMITTED;
            admitted.retain(|holds| holds[index] || !is_in_reach);
            index += 1;
            is_in_reach
        });
        Ok(self)
    }

    /// For each input, whether it may reach the code.
    pub fn admits(&self, inputs: &[Input]) -> Result<Vec<bool>> {
        Ok(self.test(inputs)?.iter().map(|holds| !holds.contains(&false)).collect())
    }

    /// For each input, whether each condition holds. All do where one cannot be run.
    fn test(&self, inputs: &[Input]) -> Result<Vec<Vec<bool>>> {
        if self.is_open() {
            return Ok(vec![Vec::new(); inputs.len()]);
        }
        let test = |Condition { code, inputs }: &Condition| format!("$inputs.length<{inputs}||!!{code}");
        let mapping = format!("(copy,...$inputs)=>[{}]", Vec::from_iter(self.conditions.iter().map(test)).join(","));
        let calls: Vec<Input> = inputs.iter().map(|input| input.args.clone().into()).collect();
        let outcomes = run_in_order(self.engine, Program { code: self.slice, mapping: Some(&mapping) }, &calls)?;
        let holds = |outcome: &Outcome, index: usize| outcome.value().is_none_or(|all| all[index] != false);
        Ok(outcomes
            .iter()
            .map(|outcome| (0..self.conditions.len()).map(|index| holds(outcome, index)).collect())
            .collect())
    }

    /// Why a copy is not reported, if none of the witness's cases that it fails can reach it.
    pub fn keeps_bug_away(self, judgement: &Judgement) -> Result<Option<String>> {
        if self.is_open() || !judgement.is_same_bug() || judgement.own_terms.is_some() {
            return Ok(None);
        }
        let inputs: Vec<Input> = judgement.cases.iter().map(|result| result.case.input()).collect();
        let mut cases = judgement.cases.iter().zip(self.within_reach_of(&inputs)?.admits(&inputs)?);
        let is_reached = cases.any(|(result, is_admitted)| is_admitted && result.has_symptom());
        Ok((!is_reached)
            .then(|| "the inputs on which it fails cannot reach it, because of a condition around it".into()))
    }
}
