//! Fixes that make a function treat an untidy input like a tidy one: " Ada  Lee" like "Ada Lee", or -5000 like 5000.
//! The copy's own result for the tidy input then says what is right, in any dialect.

use anyhow::Result;
use serde_json::Value;

use super::fault::{Fault, Right, Seen};
use super::kinship::letters_of;
use super::rules::breakage;
use super::spelling::is_telling;
use super::{Dialect, Runner, shown, text_given, text_in, with_text};
use crate::engine::{Input, Observation, Outcome, value};

#[derive(Clone, Copy, PartialEq)]
pub enum Tidying {
    Trimmed,
    /// No tabs or line breaks.
    PlainSpaces,
    SingleSpaces,
    LowerCase,
    NoMarkAtStart(char),
    NoMarkAtEnd(char),
    DigitsOnly,
    /// The result then gets a minus.
    Positive,
}

impl Tidying {
    /// Those that a fix with these regressions may be about.
    pub fn candidates(regressions: &[Observation]) -> Vec<Tidying> {
        use Tidying::*;
        let mut all = vec![
            Trimmed,
            NoMarkAtStart(' '),
            NoMarkAtEnd(' '),
            PlainSpaces,
            SingleSpaces,
            LowerCase,
            DigitsOnly,
            Positive,
        ];
        let is_mark = |mark: &char| mark.is_ascii_punctuation();
        for text in regressions.iter().filter_map(|seen| text_given(&seen.input)) {
            let (first, last) = (text.chars().next().filter(is_mark), text.chars().last().filter(is_mark));
            for tidying in first.map(NoMarkAtStart).into_iter().chain(last.map(NoMarkAtEnd)) {
                all.extend((!all.contains(&tidying)).then_some(tidying));
            }
        }
        all
    }

    /// `None` if the input is tidy.
    pub fn apply(self, input: &Input) -> Option<Input> {
        if self == Tidying::Positive {
            return negated(input).filter(|_| input.args[0].as_f64() < Some(0.0));
        }
        let given = text_given(input)?;
        let tidy: String = match self {
            Tidying::Trimmed => given.trim().into(),
            Tidying::PlainSpaces => given.replace(char::is_whitespace, " "),
            Tidying::SingleSpaces => {
                let mut letters: Vec<char> = given.chars().collect();
                letters.dedup_by(|a, b| *a == ' ' && *b == ' ');
                letters.into_iter().collect()
            }
            Tidying::LowerCase => given.to_lowercase(),
            Tidying::NoMarkAtStart(mark) => given.trim_start_matches(mark).into(),
            Tidying::NoMarkAtEnd(mark) => given.trim_end_matches(mark).into(),
            Tidying::DigitsOnly | Tidying::Positive => given.chars().filter(char::is_ascii_digit).collect(),
        };
        (tidy != given).then(|| with_text(input, tidy))
    }

    /// Inputs like this one that need it.
    pub fn spoil(self, input: &Input) -> Vec<Input> {
        let given = text_given(input).unwrap_or_default();
        let texts = match self {
            Tidying::Positive => return negated(input).into_iter().filter(|it| self.apply(it).is_some()).collect(),
            Tidying::Trimmed => vec![format!("\t{given}"), format!("{given} \n")],
            Tidying::PlainSpaces => vec![given.replace(' ', "\t"), given.replace(' ', "\n")],
            Tidying::SingleSpaces => vec![given.replace(' ', "  ")],
            Tidying::LowerCase => vec![given.to_uppercase()],
            Tidying::NoMarkAtStart(mark) => vec![format!("{mark}{given}")],
            Tidying::NoMarkAtEnd(mark) => vec![format!("{given}{mark}")],
            Tidying::DigitsOnly => {
                let (start, rest) = given.split_at(given.floor_char_boundary(given.len() / 3));
                vec![format!("{start}-{rest}"), format!("{start} {rest}")]
            }
        };
        texts.into_iter().map(|text| with_text(input, text)).filter(|it| self.apply(it).is_some()).collect()
    }

    /// Whether the fixed source keeps to it on all these calls, and the buggy one did not. `tidy` are its tidy results.
    pub fn is_restored(self, untidy: &[Observation], tidy: &[Outcome]) -> bool {
        let keeps_to_it = |outcome: &Outcome, tidy: &Outcome| match self {
            Tidying::Positive => is_negation(outcome, tidy),
            _ => outcome == tidy,
        };
        let calls = || untidy.iter().zip(tidy);
        calls().all(|(seen, tidy)| keeps_to_it(&seen.after, tidy))
            && calls().any(|(seen, _)| seen.differs() && is_telling(&seen.input, &seen.after))
    }
}

fn negated(input: &Input) -> Option<Input> {
    let (first, mut args) = (input.args.first()?, input.args.clone());
    args[0] = first.as_i64().and_then(i64::checked_neg).map(Value::from).or(first.as_f64().map(|it| (-it).into()))?;
    Some(input.with_args(args))
}

/// Whether a text is another with a minus somewhere before its first digit.
pub fn is_negation(outcome: &Outcome, positive: &Outcome) -> bool {
    let Some((text, positive)) = text_in(outcome).zip(text_in(positive)) else { return false };
    text.split_once('-').is_some_and(|(start, rest)| {
        !start.contains(|letter: char| letter.is_ascii_digit()) && format!("{start}{rest}") == positive
    })
}

/// The input after all of these. `None` if it is tidy.
pub fn tidied(tidyings: &[Tidying], input: &Input) -> Option<Input> {
    tidyings.iter().fold(None, |so_far, tidying| tidying.apply(so_far.as_ref().unwrap_or(input)).or(so_far))
}

impl Dialect<'_> {
    /// For each call, the fault of giving another result than for the tidy input.
    pub(super) fn untidy_faults(&self, run: Runner, calls: &[Seen]) -> Result<Vec<Option<Fault>>> {
        let tidy_input = |seen: &Seen| {
            let is_one_call = seen.input.watch.is_empty() && seen.input.steps.is_empty() && seen.own.stop().is_none();
            tidied(&self.fix.tidyings, seen.input).filter(|_| is_one_call && self.calling.keeps_order())
        };
        let tidy: Vec<Option<Input>> = calls.iter().map(tidy_input).collect();
        let inputs: Vec<Input> = tidy.iter().flatten().cloned().collect();
        let mut results = if inputs.is_empty() { Vec::new() } else { run(&inputs)? }.into_iter();
        let fault = |(seen, tidy): (&Seen, Option<Input>)| untidy_fault(*seen, &tidy?, results.next()?);
        Ok(calls.iter().zip(tidy).map(fault).collect())
    }
}

fn untidy_fault(Seen { input, own, source }: Seen, tidy: &Input, right: Outcome) -> Option<Fault> {
    let right_text = shown(&right).filter(|_| right != *own && breakage(tidy, &right).is_none())?;
    let (text, is_broken) = (shown(own).unwrap_or_default(), breakage(input, own).is_some());
    let buggy = source.filter(|[buggy, fixed]| buggy != fixed).map(|[buggy, _]| buggy);
    let like = value::show_list(&tidy.args);
    if text_given(input) == text_given(tidy) {
        // "(5.0K)", "0" and "n/a" are ways to write a negative amount, and half of a unit may be rounded either way.
        let words = |text: &str| text.replace(|letter: char| !letter.is_alphabetic(), "");
        let was_unscaled =
            source.is_some_and(|[old, new]| shown(old).as_deref().map(words) != shown(new).as_deref().map(words));
        let is_wrong = is_broken || was_unscaled && text.contains('-') && words(&text) != words(&right_text);
        let fault = Fault::new(format!("it must give what it gives for {like}, with a minus"), Right::Negated(right));
        return Some(fault.only_if(buggy.is_some() && is_wrong));
    }
    // Where the source crashed, a copy that only keeps the spaces is sound.
    let is_wrong = |buggy: &Outcome| {
        let is_other_result = breakage(input, buggy).is_none() || letters_of(&text) != letters_of(&right_text);
        is_broken || own.value().is_some() && is_other_result
    };
    let fault = Fault::new(format!("it must give what it gives for {like}"), Right::Exactly(right));
    Some(fault.only_if(buggy.is_some_and(is_wrong)))
}
