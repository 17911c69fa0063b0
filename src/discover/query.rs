//! A witness made ready for a search.

use serde_json::Value;

use super::Skip;
use super::card::{Card, CardForm};
use super::fit::{CallShape, InlineInputs, Signature};
use crate::syntax::{Likeness, Module, Passage, Scorer, Target, does_work};
use crate::witness::dialect::{LEAST_IN_TRIAGE, Study, extra_triage_cases};
use crate::witness::{Case, Witness, telling_controls};

/// From this score, a function resembles the source.
const LIKELY: f32 = 0.5;

/// With more than this share of its words in common, a name is the source's: `formatFileSize` for `fileSize`.
const SAME_NAME: f32 = 0.6;

/// How much of the way to a score of 1 the same name makes up. Code says more than names do.
const NAME_WEIGHT: f32 = 0.2;

/// From this score, code is akin to the source. A bundle has so much code that the bar must be higher.
const AKIN_IN_WRITTEN_CODE: f32 = 0.1;
const AKIN_IN_GENERATED_CODE: f32 = 0.3;

const MOST_CONTROLS_OF_A_TEST: usize = 8;

/// Sharing one of these names with the source says nothing.
const COMMON_NAMES: &str = "parse format stringify encode decode convert transform normalize validate check test match
    get set has create build run main handler render process compile resolve serialize toString";

/// What some code gets before it may be discarded.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Effort {
    SmallSlice,
    FullSlice,
    /// It resembles the source, so it is probed without triage, and listed whatever comes of that.
    Probe,
}

pub struct Query<'a> {
    pub witness: &'a Witness,
    likeness: Option<Likeness>,
    pub(super) passage: Option<Passage<'a>>,
    /// See [`Passage::method_tokens`].
    passage_methods: Option<Vec<u16>>,
    pub(super) signature: Signature,
    /// A function that is far off on all of these is no copy, in any dialect.
    pub(super) triage_cases: Vec<Case>,
    /// No code can be a copy that only passes values on, compares them or puts them together.
    pub(super) needs_work: bool,
    /// Some triage case gives a world, which may hold what a slice lacks.
    pub(super) has_world: bool,
    /// One wrong result rules a function out, since no dialect could explain it.
    pub(super) needs_every_control: bool,
    pub study: Study<'a>,
}

impl<'a> Query<'a> {
    pub fn new(witness: &'a Witness) -> Query<'a> {
        let telling: Vec<&Case> =
            telling_controls(&witness.cases).into_iter().map(|index| &witness.cases[index]).collect();
        let controls: Vec<&Case> = witness.cases.iter().filter(|case| case.is_control()).collect();
        let deciding = if telling.is_empty() { &controls } else { &telling };
        // Any other test would pass half of such controls by chance.
        let is_test = |case: &&Case| case.input().is_plain() && case.expected.as_ref().is_some_and(Value::is_boolean);
        let is_a_test = controls.iter().filter(|case| !case.input().is_costly()).all(is_test);
        let most =
            if is_a_test { MOST_CONTROLS_OF_A_TEST } else { (deciding.len() / 2 + 1).clamp(LEAST_IN_TRIAGE, 64) };
        let mut triage_cases: Vec<&Case> =
            deciding.iter().copied().filter(|case| !is_a_test || is_test(case)).take(most).collect();
        if let [only] = triage_cases[..] {
            triage_cases.extend(
                controls
                    .iter()
                    .copied()
                    .chain(&witness.cases)
                    .find(|case| case.id != only.id && !case.input().is_costly()),
            );
        }
        let extra = if witness.exact { Vec::new() } else { extra_triage_cases(&witness.cases) };
        let in_place = extra.iter().filter(|case| !case.effects.is_empty());
        let signature = Signature::of(&deciding.iter().copied().chain(in_place).collect::<Vec<_>>());
        let triage_cases: Vec<Case> = triage_cases.into_iter().cloned().chain(extra).collect();
        let has_world = triage_cases.iter().any(|case| !case.world.is_empty());
        let likeness = witness.source.as_ref().and_then(|source| source.before.likeness());
        let passage =
            witness.source.as_ref().and_then(|it| Passage::between(&it.before.expression, &it.after.expression));
        let needs_work = likeness.as_ref().is_some_and(Likeness::does_work)
            && telling.iter().filter(|case| makes_a_new_value(case)).count() >= 2;
        let passage_methods = passage.as_ref().map(Passage::method_tokens);
        Query {
            witness,
            likeness,
            passage,
            passage_methods,
            signature,
            triage_cases,
            needs_work,
            has_world,
            needs_every_control: is_a_test || witness.exact,
            study: Study::new(witness),
        }
    }

    /// Whether a file with these tokens may have the lines that the fix changed. Only its text can tell.
    pub(super) fn may_have_passage_among(&self, tokens: &[u16]) -> bool {
        self.passage_methods.as_ref().is_some_and(|methods| methods.iter().all(|method| tokens.contains(method)))
    }

    pub(super) fn has_passage_in(&self, text: &str) -> bool {
        self.passage.as_ref().is_some_and(|passage| passage.may_be_in(text))
    }

    /// The score of some code before its name is counted.
    fn likeness_of(&self, tokens: &[u16], is_inline: bool, scorer: &mut Scorer) -> f32 {
        self.likeness.as_ref().map_or(0.0, |likeness| match is_inline {
            true => likeness.of_inline(scorer.read(tokens)),
            false => likeness.of_function(scorer.read(tokens)),
        })
    }

    /// `cards` are those of one candidate's [variants](super::card::variants_of).
    /// `None` for inline code that is not worth running, and for a class where no instance is used.
    /// Inline code must also have inputs that the query [takes](Query::takes).
    pub(super) fn effort_for(
        &self,
        cards: &[Card],
        exhaustive: bool,
        scorer: &mut Scorer,
    ) -> Result<Option<Effort>, Skip> {
        let Some(&card) = cards.first() else { return Ok(None) };
        let usual = if exhaustive { Effort::FullSlice } else { Effort::SmallSlice };
        let CardForm::Function { name, shape, is_class, returns_this, is_made_by_factory, .. } = card.form else {
            return Ok(cards.iter().any(|&card| self.admits_inline(card, scorer)).then_some(usual));
        };
        if *is_class && !self.signature.uses_instance {
            return Ok(None);
        }
        if !self.witness.concerns(name) {
            return Err(Skip::OtherName);
        }
        // A method that returns `this` hands out an instance too, but the copy is its class.
        if *returns_this && self.signature.uses_instance {
            return Err(Skip::ReturnType);
        }
        if self.is_resembled_by(card, scorer) {
            return Ok(Some(Effort::Probe));
        }
        if !exhaustive {
            self.admits_function(card, shape, scorer)?;
        }
        // Only a full slice looks in other files for the calls of a factory, and that is too slow for every closure.
        Ok(Some(if *is_made_by_factory && self.is_akin(card, scorer) { Effort::FullSlice } else { usual }))
    }

    /// A function that does the source's kind of work is tried even if it takes other arguments.
    fn admits_function(&self, card: Card, shape: &CallShape, scorer: &mut Scorer) -> Result<(), Skip> {
        let does_like_work = || self.likeness.iter().any(|source| source.does_like_work(card.tokens));
        let is_worth_a_try = |scorer: &mut Scorer| {
            shape.may_fit_otherwise(&self.signature)
                && self.has_telling_tokens(card.tokens)
                && (self.is_akin(card, scorer) || does_like_work() || self.study.may_be_snippet(card.tokens))
        };
        shape.fits(&self.signature).or_else(|reason| if is_worth_a_try(scorer) { Ok(()) } else { Err(reason) })
    }

    fn has_telling_tokens(&self, tokens: &[u16]) -> bool {
        self.likeness.iter().any(|source| source.has_telling_tokens(tokens))
    }

    /// Whether a copy without a function of its own may lie among these tokens.
    pub(super) fn may_be_inline(&self, tokens: &[u16]) -> bool {
        self.signature.may_be_inline() && self.has_telling_tokens(tokens) && does_work(tokens)
    }

    /// Inline code is run only if it is akin to the source.
    fn admits_inline(&self, card: Card, scorer: &mut Scorer) -> bool {
        let (CardForm::Inline { name, gives, is_lone_expression, is_one_call }, Some(source)) =
            (card.form, &self.likeness)
        else {
            return false;
        };
        // Short code shares few trigrams with anything, but one call alone is no utility.
        let does_like_work = || !card.is_generated && source.does_like_work(card.tokens) && !is_one_call;
        // Any callback shares a few trigrams with a source that is an arrow function.
        let is_other_work = |scorer: &mut Scorer| {
            source.does_other_work(card.tokens) && self.likeness_of(card.tokens, true, scorer) < AKIN_IN_GENERATED_CODE
        };
        let is_promising = |scorer: &mut Scorer| {
            if *is_lone_expression { !is_other_work(scorer) } else { source.has_telling_tokens(card.tokens) }
        };
        self.signature.may_be_inline()
            && self.signature.allows_result(*gives)
            && self.witness.concerns(name)
            && is_promising(scorer)
            && (self.is_akin(card, scorer) || does_like_work())
    }

    /// Whether some reading of inline code has inputs for the arguments.
    pub(super) fn takes(&self, readings: &[InlineInputs], is_generated: bool) -> bool {
        readings.iter().any(|inputs| self.signature.fits_inputs(inputs, is_generated))
    }

    /// Whether code has a little in common with the source: far less than to resemble it, but more than most code has.
    pub(super) fn is_akin(&self, card: Card, scorer: &mut Scorer) -> bool {
        let likeness = self.likeness_of(card.tokens, card.form.is_inline(), scorer);
        if card.is_generated {
            return likeness >= AKIN_IN_GENERATED_CODE;
        }
        likeness >= AKIN_IN_WRITTEN_CODE || self.likeness.iter().any(|source| source.has_vocabulary_of(card.tokens))
    }

    /// Whether code whose small slice was cut too short gets a larger one. Giving that to all would triple the code to
    /// compile, and most only pass their argument on, to helpers that are searched themselves. Short wrappers are akin
    /// to any source, so that is not enough.
    pub(super) fn deserves_more_room(&self, card: Card, scorer: &mut Scorer) -> bool {
        matches!(card.form, CardForm::Function { shape, .. } if shape.takes_argument_apart)
            || self.likeness.iter().any(|source| source.shares_a_property(card.tokens)) && self.is_akin(card, scorer)
    }

    /// From 0 to 1; always 0 for a witness without a source.
    pub fn score(&self, module: &Module, target: &Target, scorer: &mut Scorer) -> f32 {
        let score = self.likeness_of(module.tokens(target), matches!(target, Target::Inline(_)), scorer);
        score + (1.0 - score) * NAME_WEIGHT * self.name_overlap(&module.name(target))
    }

    fn name_overlap(&self, name: &str) -> f32 {
        self.likeness.as_ref().map_or(0.0, |likeness| likeness.of_name(name))
    }

    fn is_namesake(&self, name: &str) -> bool {
        let bare = name.trim_matches(|letter: char| !letter.is_alphabetic());
        self.name_overlap(name) > SAME_NAME && !COMMON_NAMES.split_whitespace().any(|common| common == bare)
    }

    /// Whether a function has code or a name like the source's. It then gets a large slice and the full time limit, and
    /// is always listed.
    pub fn resembles(&self, module: &Module, target: &Target, scorer: &mut Scorer) -> bool {
        CardForm::of(module, target).is_some_and(|form| self.is_resembled_by(Card::of(module, target, &form), scorer))
    }

    fn is_resembled_by(&self, Card { tokens, form, .. }: Card, scorer: &mut Scorer) -> bool {
        let (Some(source), CardForm::Function { name, .. }) = (&self.likeness, form) else { return false };
        source.is_in_reach(tokens.len()) && source.of_function(scorer.read(tokens)) >= LIKELY || self.is_namesake(name)
    }
}

/// Whether a control turns a text or a number into something that cannot be put together from it and constants.
fn makes_a_new_value(case: &Case) -> bool {
    let (Some(given), Some(result)) = (case.args.first().filter(|_| case.input().is_plain()), &case.expected) else {
        return false;
    };
    let shown = result.as_str().map_or_else(|| result.to_string(), String::from);
    match given {
        Value::String(text) => !shown.contains(text) && *result != text.encode_utf16().count(),
        Value::Number(number) => result.is_string() && !shown.contains(&number.to_string()),
        _ => false,
    }
}
