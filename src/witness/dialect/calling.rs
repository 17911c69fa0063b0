//! How the source's arguments become a copy's.

use serde_json::{Value, json};

use super::cut::SEARCH_TERM;
use super::dial::number;
use super::{text_given, with_text};
use crate::engine::{Input, value};

#[derive(Clone)]
pub struct Calling {
    is_swapped: bool,
    /// It takes a word to look for, where the source takes a limit.
    pub searches: bool,
    /// For parameters that only the copy has.
    added: Vec<Value>,
    /// How many arguments the copy looks at.
    arity: usize,
    lead: Option<Lead>,
    /// What an amount is multiplied by, as for a copy that takes milliseconds where the source takes seconds.
    factor: Option<f64>,
}

/// What a copy makes of a mark at the start of a text that the source takes or leaves, as the "#" of a colour.
#[derive(Clone, Copy)]
pub enum Lead {
    Needed(char),
    Refused(char),
}

impl Lead {
    pub fn both(mark: char) -> [Lead; 2] {
        [Lead::Needed(mark), Lead::Refused(mark)]
    }

    pub fn apply(self, input: &Input) -> Input {
        let Some(given) = text_given(input).filter(|given| !given.is_empty()) else { return input.clone() };
        match self {
            Lead::Needed(mark) => with_text(input, format!("{mark}{}", given.trim_start_matches(mark))),
            Lead::Refused(mark) => with_text(input, given.trim_start_matches(mark)),
        }
    }
}

impl Calling {
    /// The likeliest first. `usual` is an ordinary input of the source.
    pub fn ways(usual: &Input, arity: usize) -> Vec<Calling> {
        let direct = Calling { is_swapped: false, searches: false, added: Vec::new(), arity, lead: None, factor: None };
        let mut ways = vec![direct.clone()];
        if !usual.is_plain() {
            return ways;
        }
        if let ([first, second], 2..) = (&usual.args[..], arity)
            && first.is_string() != second.is_string()
        {
            ways.push(Calling { is_swapped: true, ..direct.clone() });
        }
        // A limit, a separator or an ending that the source has built in.
        if arity > usual.args.len() && arity != usize::MAX && usual.args.iter().any(Value::is_string) {
            let extras = [json!(20), json!(","), json!("-"), json!("...")];
            ways.extend(extras.map(|extra| Calling { added: vec![extra], ..direct.clone() }));
        }
        ways
    }

    /// For a copy that throws if it is called like the source: with a word to look for, or with options at the end.
    pub fn way_past_error(usual: &Input, arity: usize) -> Option<Calling> {
        let direct = Calling::ways(usual, arity).swap_remove(0);
        match &usual.args[..] {
            _ if !usual.is_plain() || arity == usize::MAX => None,
            [Value::String(_), Value::Number(_)] if arity >= 2 => Some(Calling { searches: true, ..direct }),
            [Value::Number(_), ..] => {
                let skipped = vec![value::tagged("undefined"); arity.checked_sub(usual.args.len() + 1)?];
                Some(Calling { added: [skipped, vec![json!({})]].concat(), ..direct })
            }
            _ => None,
        }
    }

    pub fn apply(&self, input: &Input) -> Input {
        let mut args = input.args.clone();
        if self.is_swapped && args.len() >= 2 {
            args.swap(0, 1);
        }
        if self.searches {
            args.truncate(1);
            args.push(SEARCH_TERM.into());
        } else if self.added.last().is_some_and(Value::is_object) {
            // Options have their place, however many arguments the source got.
            args.truncate(self.arity - self.added.len());
        }
        if let Some((amount, factor)) = args.first().and_then(Value::as_f64).zip(self.factor) {
            args[0] = number(amount * factor);
        }
        args.extend(self.added.iter().cloned());
        args.truncate(self.arity);
        let input = input.with_args(args);
        self.lead.map(|lead| lead.apply(&input)).unwrap_or(input)
    }

    pub fn with_lead(&self, lead: Option<Lead>) -> Calling {
        Calling { lead, ..self.clone() }
    }

    pub fn with_factor(&self, factor: f64) -> Calling {
        Calling { factor: Some(factor), ..self.clone() }
    }

    /// Whether the text of an input starts as the copy wants it to.
    pub fn has_own_form(&self, input: &Input) -> bool {
        self.lead.is_none_or(|lead| lead.apply(input) == *input)
    }

    /// The positions after the first, unless it takes any number of arguments.
    pub fn spare_positions(&self) -> std::ops::Range<usize> {
        1..if self.arity == usize::MAX { 0 } else { self.arity }
    }

    pub fn keeps_order(&self) -> bool {
        !self.is_swapped && !self.searches && self.factor.is_none()
    }
}
