//! A witness made ready for a search.

use super::Skip;
use super::fit::{CallShape, Signature};
use crate::syntax::outline::Id;
use crate::syntax::{Likeness, Module, Passage, Scorer, Target};
use crate::witness::dialect::{Study, extra_triage_cases};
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

/// Sharing one of these names with the source says nothing.
const COMMON_NAMES: &str = "parse format stringify encode decode convert transform normalize validate check test match
    get set has create build run main handler render process compile resolve serialize toString";

pub struct Query<'a> {
    pub witness: &'a Witness,
    likeness: Option<Likeness>,
    pub(super) passage: Option<Passage<'a>>,
    pub(super) signature: Signature,
    /// A function that is far off on all of these is no copy, in any dialect.
    pub(super) triage_cases: Vec<Case>,
    pub study: Study<'a>,
}

impl<'a> Query<'a> {
    pub fn new(witness: &'a Witness) -> Query<'a> {
        let telling: Vec<&Case> =
            telling_controls(&witness.cases).into_iter().map(|index| &witness.cases[index]).collect();
        let controls: Vec<&Case> = witness.cases.iter().filter(|case| case.is_control()).collect();
        let deciding = if telling.is_empty() { &controls } else { &telling };
        let mut triage_cases: Vec<&Case> =
            deciding.iter().copied().take((deciding.len() / 2 + 1).clamp(2, 64)).collect();
        if let [only] = triage_cases[..] {
            triage_cases.extend(
                controls
                    .iter()
                    .copied()
                    .chain(&witness.cases)
                    .find(|case| case.id != only.id && !case.input().is_costly()),
            );
        }
        let extra = extra_triage_cases(&witness.cases);
        let in_place = extra.iter().filter(|case| !case.effects.is_empty());
        let signature = Signature::of(&deciding.iter().copied().chain(in_place).collect::<Vec<_>>());
        let triage_cases = triage_cases.into_iter().cloned().chain(extra).collect();
        let likeness = witness.source.as_ref().and_then(|source| source.before.likeness());
        let passage =
            witness.source.as_ref().and_then(|it| Passage::between(&it.before.expression, &it.after.expression));
        Query { witness, likeness, passage, signature, triage_cases, study: Study::new(witness) }
    }

    /// The score of code that `scorer` has read, before its name is counted.
    fn likeness_of(&self, target: &Target, scorer: &Scorer) -> f32 {
        self.likeness.as_ref().map_or(0.0, |likeness| match target {
            Target::Inline(_) => likeness.of_inline(scorer),
            _ => likeness.of_function(scorer),
        })
    }

    /// A function that does the source's kind of work is tried even if it takes other arguments.
    pub(super) fn admits_function(&self, module: &Module, id: Id, scorer: &mut Scorer) -> Result<(), Skip> {
        let (shape, target) = (CallShape::of(&module.outline, id, module.is_generated()), Target::Function(id));
        let is_worth_a_try = |scorer: &mut Scorer| {
            shape.may_fit_otherwise(&self.signature)
                && self.has_telling_tokens(module.tokens(&target))
                && self.is_akin(module, &target, scorer)
        };
        shape.fits(&self.signature).or_else(|reason| if is_worth_a_try(scorer) { Ok(()) } else { Err(reason) })
    }

    fn has_telling_tokens(&self, tokens: &[u16]) -> bool {
        self.likeness.iter().any(|source| source.has_telling_tokens(tokens))
    }

    /// Whether a copy without a function of its own may lie among these tokens.
    pub(super) fn may_be_inline(&self, tokens: &[u16]) -> bool {
        self.signature.may_be_inline() && self.has_telling_tokens(tokens)
    }

    /// Inline code counts as a function only once it is akin to the source, and has inputs for the arguments.
    pub(super) fn admits_inline(&self, module: &Module, target: &Target, scorer: &mut Scorer) -> bool {
        let (Target::Inline(code), tokens) = (target, module.tokens(target)) else { return false };
        // Short code shares few trigrams with anything, but one call alone is no utility.
        let does_like_work = || {
            !module.is_generated()
                && self.likeness.iter().any(|source| source.does_like_work(tokens))
                && !code.is_one_call(&module.outline)
        };
        // Any callback shares a few trigrams with a source that is an arrow function.
        let is_other_work = |scorer: &mut Scorer| {
            self.likeness.iter().any(|source| source.does_other_work(tokens))
                && self.likeness_of(target, scorer.read(tokens)) < AKIN_IN_GENERATED_CODE
        };
        let is_promising = |scorer: &mut Scorer| {
            if code.is_lone_expression() { !is_other_work(scorer) } else { self.has_telling_tokens(tokens) }
        };
        self.signature.may_be_inline()
            && is_promising(scorer)
            && (self.is_akin(module, target, scorer) || does_like_work())
            && code.readings(module).iter().any(|reading| self.signature.fits_inputs(&reading.inputs, module))
    }

    /// Whether code has a little in common with the source: far less than to resemble it, but more than most code has.
    pub(super) fn is_akin(&self, module: &Module, target: &Target, scorer: &mut Scorer) -> bool {
        let tokens = module.tokens(target);
        let likeness = self.likeness_of(target, scorer.read(tokens));
        if module.is_generated() {
            return likeness >= AKIN_IN_GENERATED_CODE;
        }
        likeness >= AKIN_IN_WRITTEN_CODE || self.likeness.iter().any(|source| source.has_vocabulary_of(tokens))
    }

    pub(super) fn shares_a_property(&self, module: &Module, target: &Target) -> bool {
        self.likeness.iter().any(|source| source.shares_a_property(module.tokens(target)))
    }

    /// From 0 to 1; always 0 for a witness without a source.
    pub fn score(&self, module: &Module, target: &Target, scorer: &mut Scorer) -> f32 {
        let score = self.likeness_of(target, scorer.read(module.tokens(target)));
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
        let (Some(source), Target::Function(_)) = (&self.likeness, target) else { return false };
        let tokens = module.tokens(target);
        if source.is_in_reach(tokens.len()) && source.of_function(scorer.read(tokens)) >= LIKELY {
            return true;
        }
        // A bundle has the names of many packages, and a minifier's.
        !module.is_generated() && self.is_namesake(&module.name(target))
    }
}
