//! What is learned once about a witness's source: its job, its ordinary results, and the rules that its fix restores.

use std::collections::BTreeSet;
use std::sync::{Mutex, OnceLock};

use anyhow::Result;
use rustc_hash::FxHashSet;

use super::cut::Cut;
use super::dial::{AmountKind, Dial};
use super::letters::{self, Likeness};
use super::rules::{self, Halves, Rule};
use super::scale::{self, Scale};
use super::{Runner, glance, run_in_order, text_given, text_in, with_text};
use crate::engine::{Engine, Input, Observation, Program};
use crate::syntax::Reach;
use crate::witness::generate::Generator;
use crate::witness::{Case, Judgement, Ran, Verdict, Witness};

/// So many inputs are made, and the most ordinary of them are run.
const GENERATED: usize = 400;
const ORDINARY: usize = 160;

/// It costs nothing until a copy needs it.
pub struct Study<'a> {
    witness: &'a Witness,
    /// Its controls may all be too small for a copy to show its job.
    has_extra_cases: bool,
    fix: OnceLock<Option<Fix>>,
    learning: Mutex<()>,
}

pub struct Fix {
    /// The control with the fewest arguments.
    pub usual: Input,
    pub controls: Vec<Case>,
    /// Ordinary inputs that the fix did not change.
    pub steady: Vec<Observation>,
    /// Those of the witness that are one call with a result.
    pub regressions: Vec<Observation>,
    pub scale: Option<Scale>,
    pub cut: Option<Cut>,
    pub rules: Vec<Rule>,
    pub letters: Vec<Likeness>,
    /// The kinds of amount for which the fix changed anything, if only one nonsense into another.
    pub changed_kinds: BTreeSet<AmountKind>,
    pub on_amounts: Vec<Observation>,
}

/// The source, ready to run before and after its fix.
struct RunnableSource {
    codes: [String; 2],
    generator: Generator,
}

impl<'a> Study<'a> {
    pub fn new(witness: &'a Witness) -> Study<'a> {
        let has_extra_cases = !glance::extra_triage_cases(&witness.cases).is_empty();
        Study { witness, has_extra_cases, fix: OnceLock::new(), learning: Mutex::default() }
    }

    /// Whether cases in a function's own terms could give another verdict. It runs nothing.
    pub fn may_change(&self, judgement: &Judgement, resembles: bool) -> bool {
        let results = || judgement.cases.iter();
        match judgement.verdict {
            Verdict::Reproduced if !judgement.is_plain_copy() => true,
            // Only results that are text have limits to look for, such as a last unit or a cut.
            Verdict::Reproduced | Verdict::NotReproduced => {
                results().any(|result| result.case.buggy.as_ref().and_then(text_in).is_some())
            }
            _ if judgement.varied && !resembles => false,
            _ => {
                let gives_text = results().any(|result| text_in(&result.actual).is_some());
                let mut controls = results().filter(|result| result.case.is_control());
                resembles && results().any(|result| result.actual.stop().is_none())
                    || gives_text && self.has_extra_cases
                    || controls.any(|control| glance::may_be_alike(&control.case, &control.actual))
            }
        }
    }

    pub(super) fn fix(&self, engine: &Engine) -> Result<Option<&Fix>> {
        let _turn = self.learning.lock().unwrap();
        if self.fix.get().is_none() {
            let fix = Fix::learn(self.witness, engine)?;
            self.fix.get_or_init(|| fix);
        }
        Ok(self.fix.get().and_then(Option::as_ref))
    }
}

impl RunnableSource {
    fn of(witness: &Witness) -> Option<RunnableSource> {
        let source = witness.source.as_ref()?;
        let (before, after) = (source.before.open().ok()?, source.after.open().ok()?);
        let reach = if source.ran == Ran::Module { Reach::Module } else { Reach::Full };
        let codes = [before.1.slice(&before.0, reach).ok()?.code, after.1.slice(&after.0, reach).ok()?.code];
        let examples: Vec<Input> = witness.cases.iter().map(Case::input).filter(is_one_call).collect();
        let versions = [(&before.0, &before.1), (&after.0, &after.1)];
        Some(RunnableSource { codes, generator: Generator::anonymous(1, &versions, &examples, &source.after.function) })
    }

    /// Inputs like the controls: of the right types, and with no more arguments.
    fn ordinary_inputs(&mut self, usual: &Input, controls: &[Case]) -> Vec<Input> {
        let mut inputs = self.generator.inputs(GENERATED);
        for input in &mut inputs {
            input.args.truncate(usual.args.len());
            input.world = input.world.narrowed_to(controls.iter().map(|case| &case.world));
        }
        inputs.retain(|input| is_one_call(input) && self.generator.is_well_typed(input));
        inputs.sort_by_cached_key(|input| self.generator.oddness(input));
        inputs.truncate(ORDINARY);
        inputs
    }
}

impl Fix {
    fn learn(witness: &Witness, engine: &Engine) -> Result<Option<Fix>> {
        let (controls, regressions): (Vec<Case>, Vec<Case>) = witness.cases.iter().cloned().partition(Case::is_control);
        let controls: Vec<Case> = controls.into_iter().filter(|case| !case.input().is_costly()).collect();
        let plainest =
            controls.iter().min_by_key(|case| (case.expected.is_none(), case.args.is_empty(), case.args.len()));
        let Some(usual) = plainest.map(Case::input) else { return Ok(None) };
        let as_stated = |case: &Case| {
            let after = case.stated()?;
            let before = if case.is_control() { after.clone() } else { case.buggy.clone()? };
            Some(Observation { input: case.input(), before, after, is_volatile: [false; 2] })
        };
        let mut samples: Vec<Observation> = controls.iter().filter_map(as_stated).collect();
        let cut = Cut::of(samples.iter().map(|seen| (&seen.input, &seen.after)));
        let may_hang = regressions.iter().any(|case| case.input().is_costly());
        let regressions: Vec<Observation> =
            regressions.iter().filter(|case| is_one_call(&case.input())).filter_map(as_stated).collect();

        let mut source = RunnableSource::of(witness).filter(|_| is_one_call(&usual) && !may_hang);
        let ordinary = source.as_mut().map(|source| source.ordinary_inputs(&usual, &controls)).unwrap_or_default();
        let run = |side: usize, inputs: &[Input]| match &source {
            Some(source) => run_in_order(engine, Program { code: &source.codes[side], mapping: None }, inputs),
            None => Ok(Vec::new()),
        };
        let both: [Runner; 2] = [&|inputs| run(0, inputs), &|inputs| run(1, inputs)];
        samples.extend(observe(both, ordinary)?);
        let dial = Dial::ways(&usual).into_iter().next();
        let amounts = dial.iter().flat_map(|dial| scale::amounts().filter_map(|amount| dial.input(amount)));
        let mut on_amounts = observe(both, amounts.collect())?;
        if on_amounts.is_empty() {
            on_amounts = samples.iter().chain(&regressions).cloned().collect();
        }
        let scale = dial.and_then(|dial| Scale::of(dial, on_amounts.iter().map(|seen| (&seen.input, &seen.after))));

        let mut rules: Vec<Rule> = Vec::new();
        for rule in regressions.iter().flat_map(|seen| rules::suggested_by(seen, scale.as_ref(), &on_amounts)) {
            if !rules.contains(&rule) && !samples.iter().any(|seen| rule.is_refuted_by(seen)) {
                rules.push(rule);
            }
        }
        let halves = rules.iter().position(|rule| matches!(rule, Rule::WholeCharacters(_)));
        if let Some(index) = halves.filter(|_| counts_emoji_as_one(both[1], &regressions).unwrap_or(false)) {
            rules.retain(|rule| !matches!(rule, Rule::WholeCharacters(_)));
            rules.insert(index, Rule::WholeCharacters(Halves::CountedAsOne));
        }
        let given: BTreeSet<char> =
            regressions.iter().filter_map(|seen| text_given(&seen.input)).flat_map(str::chars).collect();
        let may_be_letters = !given.is_empty() && halves.is_none() && text_given(&usual).is_some();
        let letters = if may_be_letters { letters::mended(&given, both, &usual)? } else { Vec::new() };

        let changed = on_amounts.iter().chain(&samples).filter(|seen| seen.differs());
        let changed_kinds = changed.filter_map(|seen| scale.as_ref()?.dial.kind(&seen.input)).collect();
        // Stripping a suffix is a cut too, but no job that others do at another limit.
        let cut = cut.filter(|cut| !cut.ending.is_empty() || halves.is_some());
        let mut results = FxHashSet::default();
        samples.retain(|seen| {
            let is_new =
                !is_one_call(&seen.input) || text_in(&seen.after).is_none_or(|text| results.insert(text.into_owned()));
            seen.after.value().is_some() && seen.before == seen.after && is_new
        });
        Ok(Some(Fix {
            usual,
            controls,
            steady: samples,
            regressions,
            scale,
            cut,
            rules,
            letters,
            changed_kinds,
            on_amounts,
        }))
    }

    /// Whether a rule says what the fix did to this input.
    pub fn explains(&self, seen: &Observation) -> bool {
        let suggested = rules::suggested_by(seen, self.scale.as_ref(), &self.on_amounts);
        suggested.iter().any(|rule| self.rules.contains(rule) || matches!(rule, Rule::WholeCharacters(_)))
            || letters::stand_in(&self.letters, &seen.input).is_some()
    }
}

/// Whether the fixed source cuts a text of emoji where it cuts one of as many letters.
fn counts_emoji_as_one(fixed: Runner, regressions: &[Observation]) -> Result<bool> {
    let Some(seen) = regressions.iter().find(|seen| rules::has_half(&seen.input, &seen.before)) else {
        return Ok(false);
    };
    let results = fixed(&["😀", "☃"].map(|letter| with_text(&seen.input, letter.repeat(300))))?;
    let texts: Vec<_> = results.iter().filter_map(text_in).collect();
    Ok(matches!(&texts[..], [emoji, plain] if emoji.replace('😀', "☃") == *plain))
}

fn is_one_call(input: &Input) -> bool {
    !input.new && input.steps.is_empty() && input.watch.is_empty()
}

fn observe(run: [Runner; 2], inputs: Vec<Input>) -> Result<Vec<Observation>> {
    let outcomes = run[0](&inputs)?.into_iter().zip(run[1](&inputs)?);
    let observation = |(input, (before, after))| Observation { input, before, after, is_volatile: [false; 2] };
    Ok(inputs.into_iter().zip(outcomes).map(observation).filter(|seen| !seen.was_stopped()).collect())
}
