//! How the source's arguments become a copy's.

use serde_json::{Value, json};

use crate::engine::Input;
use crate::syntax::{Candidate, Target};

#[derive(Clone)]
pub struct Calling {
    is_swapped: bool,
    /// For parameters that only the copy has.
    added: Vec<Value>,
    /// How many arguments the copy looks at.
    arity: usize,
}

impl Calling {
    /// The likeliest first. `usual` is an ordinary input of the source.
    pub fn ways(usual: &Input, arity: usize) -> Vec<Calling> {
        let direct = Calling { is_swapped: false, added: Vec::new(), arity };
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

    pub fn apply(&self, input: &Input) -> Input {
        let mut args = input.args.clone();
        if self.is_swapped && args.len() >= 2 {
            args.swap(0, 1);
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
        !self.is_swapped
    }
}

/// How many arguments can make a difference to a function.
pub fn arity(candidate: &Candidate) -> usize {
    let outline = &candidate.module.outline;
    match candidate.target {
        Target::Function(id) => {
            let (function, params) = (outline.function(id), outline.params_of(outline.function(id)));
            if function.uses_arguments || params.iter().any(|param| param.is_rest) { usize::MAX } else { params.len() }
        }
        Target::Inline(_) => candidate.reading().map_or(1, |reading| reading.inputs.len()),
        Target::Export(_) => usize::MAX,
    }
}
