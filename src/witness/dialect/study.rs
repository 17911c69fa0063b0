//! What is learned once about a witness's source: its job, its ordinary results, and the rules that its fix restores.

use std::collections::BTreeSet;
use std::sync::{Mutex, OnceLock};

use anyhow::Result;
use rustc_hash::FxHashSet;

use super::calling::Lead;
use super::cut::Cut;
use super::dial::{AmountKind, Dial, is_date};
use super::letters::{self, Likeness};
use super::mask::ShortText;
use super::rules::{self, Halves, Rule};
use super::scale::{self, Scale};
use super::tidying::{self, Tidying};
use super::written::Written;
use super::{Runner, glance, hard_inputs, run_in_order, shown, text_given, text_in, tokens, with_text, zones};
use crate::engine::{Engine, Input, Observation, Outcome, Program, Stop};
use crate::witness::generate::Generator;
use crate::witness::{Case, CaseResult, Judgement, Verdict, Witness, is_absent};

/// So many inputs are made, and the most ordinary of them are run.
const GENERATED: usize = 400;
const ORDINARY: usize = 160;

/// How many inputs may accuse a copy beside the regressions.
const MOST_LIKE_REGRESSIONS: usize = 40;

/// It costs nothing until a copy needs it.
pub struct Study<'a> {
    pub witness: &'a Witness,
    /// Its controls may all be too small for a copy to show its job.
    pub(super) has_extra_cases: bool,
    pub(super) cuts: bool,
    /// Some regression left half of a character.
    pub splits_characters: bool,
    fix: OnceLock<Option<Fix>>,
    learning: Mutex<()>,
}

#[derive(Default)]
pub struct Fix {
    /// The control with the fewest arguments.
    pub usual: Input,
    pub controls: Vec<Case>,
    /// Ordinary inputs that the fix did not change.
    pub steady: Vec<Observation>,
    /// The same for texts that differ in one character.
    pub steady_on_letters: Vec<Observation>,
    /// Those of the witness that are one call with a result.
    pub regressions: Vec<Observation>,
    /// The rules explain every regression of the witness, and so can judge an edit without the source's results.
    pub is_ruled: bool,
    /// Some regression has no rule, or only one that fits any job. The next three are learned only then.
    pub is_open: bool,
    pub tidyings: Vec<Tidying>,
    /// Other ordinary inputs that the fix changed in the way of a regression.
    pub like_regressions: Vec<Observation>,
    /// For each result of a regression, an input that has always had that result.
    pub usual_answers: Vec<Observation>,
    /// A regression with a time zone on each day of a year, and the same in UTC.
    pub in_zone: Vec<Observation>,
    pub in_utc: Vec<Observation>,
    /// Controls for a copy that changes its first argument like the source, but does not return it.
    pub in_place: Vec<Case>,
    pub scale: Option<Scale>,
    pub cut: Option<Cut>,
    /// Before its fix, even a short text got the ending of a cut.
    pub marked_every_text: bool,
    /// Set if the source is a mask.
    pub short_text: Option<ShortText>,
    /// The source gives the same with and without it at the start of a text.
    pub optional_mark: Option<char>,
    /// The words and numbers in the fixed source's code.
    in_code: Option<FxHashSet<String>>,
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
        let stated = Fix::as_stated(witness).unwrap_or_default();
        let cuts = stated.cut.is_some();
        let splits_characters = stated.regressions.iter().any(|seen| rules::has_half(&seen.input, &seen.before));
        Study { witness, has_extra_cases, cuts, splits_characters, fix: OnceLock::new(), learning: Mutex::default() }
    }

    /// Whether cases in a function's own terms could give another verdict. It runs nothing.
    pub fn may_change(&self, judgement: &Judgement, resembles: bool) -> bool {
        if self.witness.exact {
            return false;
        }
        let results = || judgement.cases.iter();
        match judgement.verdict {
            Verdict::Reproduced if !judgement.is_plain_copy() => true,
            // Of a plain copy, only the units may be its own.
            Verdict::Reproduced
                if results().all(|it| Dial::ways(&it.case.input()).is_empty() && it.case.world.is_empty()) =>
            {
                false
            }
            // Results that are text have limits to look for, such as a last unit. Time zones have other seasons.
            Verdict::Reproduced | Verdict::NotReproduced => results().any(|CaseResult { case, passed, .. }| {
                case.buggy
                    .as_ref()
                    .is_some_and(|buggy| text_in(buggy).is_some() || *passed && case.world.time_zone.is_some())
            }),
            _ if judgement.varied && !resembles => false,
            _ => {
                let gives_result = results().any(|result| result.actual.value().is_some());
                let mut controls = results().filter(|result| result.case.is_control());
                resembles && results().any(|result| result.actual.stop().is_none())
                    || gives_result && self.has_extra_cases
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
        let codes = [source.code_of(&before)?, source.code_of(&after)?];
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
        let Some(mut fix) = Fix::as_stated(witness) else { return Ok(None) };
        let may_hang = witness.cases.iter().any(|case| case.input().is_costly());
        let mut source = RunnableSource::of(witness).filter(|_| is_one_call(&fix.usual) && !may_hang);
        let ordinary = source.as_mut().map(|it| it.ordinary_inputs(&fix.usual, &fix.controls)).unwrap_or_default();
        // Without a source, the cases are all that is known of it.
        let run = |side: usize, inputs: &[Input]| match &source {
            Some(source) => run_in_order(engine, Program { code: &source.codes[side], mapping: None }, inputs),
            None => Ok(vec![Outcome::stopped(Stop::Skipped, "there is no source to run"); inputs.len()]),
        };
        let both: [Runner; 2] = [&|inputs| run(0, inputs), &|inputs| run(1, inputs)];
        let in_same_form = fix.controls.iter().map(Case::input).filter(is_one_call).flat_map(with_other_digits);
        fix.steady.extend(observe(both, in_same_form.filter(|_| !may_hang).chain(ordinary).collect())?);
        fix.in_code = source.as_ref().map(|source| tokens::said_in(&source.codes[1]).into_iter().collect());
        fix.learn_amounts(both)?;
        fix.learn_rules(both)?;
        fix.learn_letters(both)?;
        if let Some(seen) = fix.regressions.iter().find(|seen| seen.input.world.time_zone.is_some()) {
            fix.in_zone = observe(both, zones::through_the_year(&seen.input).collect())?;
            fix.in_utc = observe(both, fix.in_zone.iter().map(|seen| zones::in_utc(&seen.input)).collect())?;
        }
        fix.is_open = !fix.regressions.iter().all(|seen| fix.has_rule_of_its_job_for(seen));
        if fix.is_open && fix.in_zone.is_empty() {
            fix.learn_tidyings(both)?;
            fix.learn_analogies(both)?;
            fix.learn_optional_mark(both)?;
        }
        let explained = fix.regressions.iter().filter(|seen| fix.explains(seen)).count();
        fix.is_ruled = explained == witness.cases.iter().filter(|case| !case.is_control()).count();

        let mut results = FxHashSet::default();
        let mut is_new = |seen: &Observation| text_in(&seen.after).is_none_or(|text| results.insert(text.into_owned()));
        fix.steady.retain(|seen| {
            seen.after.value().is_some() && seen.before == seen.after && (!is_one_call(&seen.input) || is_new(seen))
        });
        Ok(Some(fix))
    }

    /// What the cases say. `None` if every control measures cost.
    fn as_stated(witness: &Witness) -> Option<Fix> {
        let cases = witness.cases.iter().filter(|case| !case.input().is_costly());
        let (controls, regressions): (Vec<Case>, Vec<Case>) = cases.cloned().partition(Case::is_control);
        let plainness = |case: &&Case| (case.expected.is_none(), case.args.is_empty(), case.args.len());
        let steady: Vec<Observation> = controls.iter().filter_map(as_observed).collect();
        let regressions = regressions.iter().filter(|case| is_one_call(&case.input())).filter_map(as_observed);
        let regressions: Vec<Observation> = regressions.collect();
        let short_text = ShortText::of(&steady, &regressions);
        Some(Fix {
            usual: controls.iter().min_by_key(plainness)?.input(),
            cut: Cut::of(steady.iter().map(|seen| (&seen.input, &seen.after))).filter(|_| short_text.is_none()),
            short_text,
            in_place: glance::in_place_controls(&witness.cases),
            regressions,
            controls,
            steady,
            ..Fix::default()
        })
    }

    fn learn_amounts(&mut self, both: [Runner; 2]) -> Result<()> {
        let Some(dial) = Dial::ways(&self.usual).into_iter().next() else { return Ok(()) };
        self.on_amounts = observe(both, scale::amounts().filter_map(|amount| dial.input(amount)).collect())?;
        if self.on_amounts.is_empty() {
            self.on_amounts = self.steady.iter().chain(&self.regressions).cloned().collect();
        }
        self.scale = Scale::of(dial, self.on_amounts.iter().map(|seen| (&seen.input, &seen.after)));
        let Some(scale @ Scale { dial, .. }) = &self.scale else { return Ok(()) };
        self.on_amounts
            .extend(observe(both, scale.near_steps().into_iter().filter_map(|it| dial.input(it)).collect())?);
        let changed = self.on_amounts.iter().chain(&self.steady).filter(|seen| seen.differs());
        self.changed_kinds = changed.filter_map(|seen| dial.kind(&seen.input)).collect();
        Ok(())
    }

    /// The regressions may miss a part of the fix's point, so rules are also looked for where they would be broken.
    fn learn_rules(&mut self, both: [Runner; 2]) -> Result<()> {
        let mut rules: Vec<Rule> = self.regressions.iter().flat_map(|seen| self.rules_suggested_by(seen)).collect();
        let near_steps =
            self.on_amounts.iter().filter(|seen| seen.differs()).flat_map(|it| self.rules_suggested_by(it));
        rules.extend(near_steps.filter(|rule| matches!(rule, Rule::Carried { .. })));
        let own_cut = self.cut.as_ref().map(|cut| Cut::learn_like(cut, both[1], &self.usual)).transpose()?.flatten();
        let mut with_emoji = observe(both, own_cut.map(|cut| cut.inputs_with_emoji()).unwrap_or_default())?;
        with_emoji.extend(self.regressions.iter().cloned());
        rules.extend(Halves::seen_in(&with_emoji).map(Rule::WholeCharacters));
        let is_tidy = |rule: &Rule| matches!(rule, Rule::Tidy(..));
        let cluttered =
            if rules.iter().any(is_tidy) { observe(both, hard_inputs::cluttered(&self.usual))? } else { Vec::new() };
        rules.extend(cluttered.iter().flat_map(|seen| self.rules_suggested_by(seen)).filter(is_tidy));
        for rule in rules {
            let mut known = self.steady.iter().chain(&self.on_amounts).chain(&cluttered);
            if !self.rules.contains(&rule) && !known.any(|seen| rule.is_refuted_by(seen, self.scale.as_ref())) {
                self.rules.push(rule);
            }
        }
        if let Some(cut) = self.cut.as_ref().filter(|_| self.rules.contains(&Rule::FitsUncut)) {
            self.marked_every_text =
                Cut::learn_like(cut, both[0], &self.usual)?.is_some_and(|cut| cut.is_always_marked);
        }
        // Stripping a suffix is a cut too, but no job that others do at another limit.
        let is_about_halves = self.is_about_halves();
        self.cut.take_if(|cut| cut.ending.is_empty() && !is_about_halves);
        Ok(())
    }

    fn learn_letters(&mut self, both: [Runner; 2]) -> Result<()> {
        let texts = self.regressions.iter().filter_map(|seen| text_given(&seen.input));
        let given: BTreeSet<char> = texts.flat_map(str::chars).collect();
        if !given.is_empty() && !self.is_about_halves() && text_given(&self.usual).is_some() {
            let on_letters = observe(both, letters::inputs(&given, &self.usual))?;
            self.letters = letters::mended(&on_letters);
            let is_ascii = |seen: &Observation| text_given(&seen.input).is_some_and(str::is_ascii);
            self.steady_on_letters = on_letters.into_iter().filter(|seen| !seen.differs() && is_ascii(seen)).collect();
        }
        Ok(())
    }

    fn learn_tidyings(&mut self, both: [Runner; 2]) -> Result<()> {
        let typical = self.scale.iter().flat_map(|scale| scale.typical_amounts().filter_map(|it| scale.dial.input(it)));
        let usual: Vec<Input> = self.controls.iter().map(Case::input).filter(is_one_call).chain(typical).collect();
        let (mut tidyings, mut changed) = (Vec::new(), Vec::new());
        for tidying in Tidying::candidates(&self.regressions) {
            let untidy = observe(both, usual.iter().flat_map(|input| tidying.spoil(input)).collect())?;
            let tidy: Vec<Input> = untidy.iter().filter_map(|seen| tidying.apply(&seen.input)).collect();
            if tidying.is_restored(&untidy, &both[1](&tidy)?) {
                tidyings.push(tidying);
                // Few texts have a tab or a line break, unless the regressions say so.
                let is_everyday = !matches!(tidying, Tidying::Trimmed | Tidying::PlainSpaces);
                changed.extend(untidy.into_iter().filter(|seen| seen.differs() && is_everyday));
            }
        }
        // Otherwise they are a side effect of the fix.
        if self.regressions.iter().any(|seen| tidying::tidied(&tidyings, &seen.input).is_some()) {
            (self.tidyings, self.like_regressions) = (tidyings, changed);
        }
        Ok(())
    }

    fn learn_analogies(&mut self, both: [Runner; 2]) -> Result<()> {
        // Guards are mostly for a zero, and chance seldom gives one.
        let numbers: Vec<usize> = (0..self.usual.args.len()).filter(|&at| self.usual.args[at].is_number()).collect();
        let with_zeros = |positions: &[usize]| {
            let mut args = self.usual.args.clone();
            positions.iter().for_each(|&at| args[at] = 0.into());
            self.usual.with_args(args)
        };
        let all_at_once = Some(&numbers[..]).filter(|all| all.len() > 1);
        let zeros = observe(both, all_at_once.into_iter().chain(numbers.chunks(1)).map(with_zeros).collect())?;
        let ordinary = || zeros.iter().chain(&self.steady);
        let change_in = |seen: &Observation| match rules::breakage(&seen.input, &seen.before) {
            Some(_) => rules::breakage(&seen.input, &seen.after).is_none().then(Vec::new),
            None => Some(tokens::changes(&shown(&seen.before)?, &shown(&seen.after)?)).filter(|it| !it.is_empty()),
        };
        let known: Vec<_> = self.regressions.iter().filter_map(change_in).collect();
        let has_same_answer = |seen: &Observation| self.regressions.iter().any(|other| other.after == seen.after);
        let is_alike =
            |seen: &Observation| change_in(seen).is_some_and(|it| known.contains(&it) || has_same_answer(seen));
        let alike = ordinary().filter(|seen| seen.differs() && is_alike(seen));
        // A copy may treat a mark in its own way on purpose, as one for paths does a "<".
        let stated =
            self.controls.iter().map(Case::input).chain(self.regressions.iter().map(|seen| seen.input.clone()));
        let in_witness: String = stated.filter_map(|input| text_given(&input).map(String::from)).collect();
        let is_known = |letter: char| letter.is_alphanumeric() || in_witness.contains(letter);
        let alike = alike.filter(|seen| text_given(&seen.input).is_none_or(|given| given.chars().all(is_known)));
        self.like_regressions.extend(alike.take(MOST_LIKE_REGRESSIONS).cloned());
        for regression in &self.regressions {
            let mut with_that_result = ordinary().filter(|seen| !seen.differs() && seen.after == regression.after);
            self.usual_answers.extend(with_that_result.next().cloned());
        }
        Ok(())
    }

    fn learn_optional_mark(&mut self, both: [Runner; 2]) -> Result<()> {
        let controls: Vec<Input> = self.controls.iter().map(Case::input).filter(is_one_call).collect();
        let mut starts = controls.iter().filter_map(|input| text_given(input)?.chars().next());
        let Some(mark) = starts.find(char::is_ascii_punctuation) else { return Ok(()) };
        let stated = || controls.iter().chain(self.regressions.iter().map(|seen| &seen.input));
        let [with, without] = Lead::both(mark).map(|lead| stated().map(|input| lead.apply(input)).collect::<Vec<_>>());
        let is_optional = both[0](&with)? == both[0](&without)? && both[1](&with)? == both[1](&without)?;
        self.optional_mark = is_optional.then_some(mark);
        Ok(())
    }

    /// Whether the source had no answer for a text, and now works numbers out of it. A fallback's are in its code.
    pub fn has_learned_to_read(&self, input: &Input, [buggy, fixed]: [&Outcome; 2]) -> bool {
        let (Some(in_code), Some(given), Some(answer)) = (&self.in_code, text_given(input), shown(fixed)) else {
            return false;
        };
        let in_input = tokens::said_in(&input.to_json());
        let is_worked_out = |number: &String| number != "0" && !in_code.contains(number) && !in_input.contains(number);
        (rules::breakage(input, buggy).is_some() || buggy.value().is_some_and(is_absent))
            && !given.is_empty()
            && input.world.is_empty()
            && rules::breakage(input, fixed).is_none()
            && tokens::numbers_in(&answer).iter().any(is_worked_out)
    }

    pub fn is_about_halves(&self) -> bool {
        self.rules.iter().any(|rule| matches!(rule, Rule::WholeCharacters(_)))
    }

    /// Whether it stops a number from reaching its next unit by no longer rounding up.
    pub fn rounds_down(&self) -> bool {
        self.rules.iter().any(|rule| matches!(rule, Rule::Carried { rounds_down: true, .. }))
    }

    fn rules_suggested_by(&self, seen: &Observation) -> Vec<Rule> {
        rules::suggested_by(seen, self.scale.as_ref(), &self.on_amounts)
    }

    /// Whether it is a negative amount, for which the fixed source still gives nonsense such as "-1m -5s".
    fn is_side_effect(&self, scale: &Scale, seen: &Observation) -> bool {
        let is_negative = |seen: &&Observation| scale.dial.kind(&seen.input) == Some(AmountKind::Negative);
        let mut results = self.on_amounts.iter().filter(is_negative).filter_map(|other| text_in(&other.after));
        is_negative(&seen) && !self.rules.is_empty() && results.any(|text| Written::of(&text).minus_signs() > 1)
    }

    /// Whether a rule says what the fix did to this input.
    pub fn explains(&self, seen: &Observation) -> bool {
        self.has_rule_of_its_job_for(seen)
            || self.rules.contains(&Rule::Unbroken) && self.rules_suggested_by(seen).contains(&Rule::Unbroken)
            || tidying::tidied(&self.tidyings, &seen.input).is_some()
    }

    fn has_rule_of_its_job_for(&self, seen: &Observation) -> bool {
        let is_known = |rule: &Rule| *rule != Rule::Unbroken && self.rules.contains(rule);
        let has_emoji = text_given(&seen.input).is_some_and(|given| given.chars().any(|letter| letter.len_utf16() > 1));
        let says_amount = |scale: &Scale, outcome: &Outcome| {
            let both = text_in(outcome).zip(scale.dial.amount(&seen.input));
            both.is_some_and(|(text, amount)| scale.says(&Written::of(&text), amount))
        };
        self.rules_suggested_by(seen).iter().any(is_known)
            || self.short_text.is_some_and(|manner| manner.is_restored_in(seen))
            || has_emoji && self.is_about_halves()
            || self.scale.as_ref().is_some_and(|scale| self.is_side_effect(scale, seen))
            || letters::stand_in(&self.letters, &seen.input).is_some()
            || self.rounds_down() && self.scale.as_ref().is_some_and(|scale| says_amount(scale, &seen.before))
    }
}

/// What a case says of the source before and after its fix.
pub(super) fn as_observed(case: &Case) -> Option<Observation> {
    let after = case.stated()?;
    let before = if case.is_control() { after.clone() } else { case.buggy.clone()? };
    Some(Observation { input: case.input(), before, after, is_volatile: [false; 2] })
}

/// Chance seldom makes a text of a strict form, such as a colour's, which a copy may insist on.
fn with_other_digits(control: Input) -> Vec<Input> {
    let has_form = |given: &&str| given.matches(char::is_numeric).count() > 1 && !control.args.iter().any(is_date);
    let Some(given) = text_given(&control).filter(has_form) else { return Vec::new() };
    let moved = |step: u32| {
        let other = |letter: char| char::from_digit((letter.to_digit(10)? + step) % 10, 10);
        with_text(&control, given.chars().map(|letter| other(letter).unwrap_or(letter)).collect::<String>())
    };
    (1..=4).map(moved).collect()
}

fn is_one_call(input: &Input) -> bool {
    !input.new && input.steps.is_empty() && input.watch.is_empty()
}

fn observe(run: [Runner; 2], inputs: Vec<Input>) -> Result<Vec<Observation>> {
    let outcomes = run[0](&inputs)?.into_iter().zip(run[1](&inputs)?);
    let observation = |(input, (before, after))| Observation { input, before, after, is_volatile: [false; 2] };
    Ok(inputs.into_iter().zip(outcomes).map(observation).filter(|seen| !seen.was_stopped()).collect())
}
