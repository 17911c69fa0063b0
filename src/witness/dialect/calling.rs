//! How the source's arguments become a copy's.

use serde_json::{Value, json};

use super::cut::SEARCH_TERM;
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
}

impl Calling {
    /// The likeliest first. `usual` is an ordinary input of the source.
    pub fn ways(usual: &Input, arity: usize) -> Vec<Calling> {
        let direct = Calling { is_swapped: false, searches: false, added: Vec::new(), arity };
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
        args.extend(self.added.iter().cloned());
        args.truncate(self.arity);
        input.with_args(args)
    }

    /// The positions after the first, unless it takes any number of arguments.
    pub fn spare_positions(&self) -> std::ops::Range<usize> {
        1..if self.arity == usize::MAX { 0 } else { self.arity }
    }

    pub fn keeps_order(&self) -> bool {
        !self.is_swapped && !self.searches
    }
}
