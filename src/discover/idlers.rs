//! Functions that do next to nothing. A `once` that forgets its flag only passes calls on, and so does every logging
//! wrapper: no case can tell those from a buggy copy, so their code has to.

use crate::engine::{Engine, Input, Program};
use crate::witness::{Case, Judgement, Verdict};

const IDLERS: [&str; 5] = [
    "(work) => work()",
    "(work) => function (...args) { return work.apply(this, args); }",
    "(work) => async function (...args) { return work.apply(this, args); }",
    "(work, delay) => (...args) => { setTimeout(() => work(...args), delay); }",
    "() => new Map()",
];

/// Whether one of them would be taken for a buggy copy.
pub fn is_met_by_idler(engine: &Engine, cases: &[Case]) -> bool {
    let inputs: Vec<Input> = cases.iter().map(Case::input).collect();
    let has_bug = |idler: &&str| {
        let code = format!("return [{{esm:false,links:[],run(context){{context.found({idler})}}}}]");
        let run = engine.run(Program { code: &code, mapping: None }, &inputs, engine.timeout());
        run.is_ok_and(|run| Judgement::of(cases, &[run]).verdict == Verdict::Reproduced)
    };
    inputs.iter().any(Input::is_sequence) && IDLERS.iter().any(has_bug)
}
