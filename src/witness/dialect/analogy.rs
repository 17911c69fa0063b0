//! Judges a copy where no rule speaks of the fix: does it give the image of the buggy source's answer, or the fixed one's?

use super::fault::{Fault, Restoring, Right, Seen};
use super::kinship::{Closeness, gives_numbers, letters_of};
use super::spelling::Spelling;
use super::written::Written;
use super::{Dialect, returned, rules, shown, text_given, text_in, tokens};
use crate::engine::{Input, Observation, Outcome};

const RULE: &str = "it must not give the result that the source function gave before its fix";

impl Dialect<'_> {
    pub(super) fn fault_by_analogy(&self, seen: Seen) -> Option<Fault> {
        let [buggy, fixed] = seen.source.filter(|[_, fixed]| fixed.stop().is_none())?;
        if buggy == fixed {
            return self.fault_below_source_digits(seen, fixed);
        }
        if self.spelling.as_ref().is_some_and(|spelling| *seen.own == spelling.of_outcome(fixed)) {
            return None;
        }
        // A copy may draw its random numbers otherwise, and give any answer by chance.
        let is_by_chance =
            seen.input.world.random.is_some() || seen.input.world.seed.is_some() && self.fix.usual.world.seed.is_some();
        let fault = match self.right_in_spelling(seen.own, buggy, fixed) {
            Some(right) => Fault::new(RULE, right).only_if(self.spelling.is_some() || !self.fix.is_ruled),
            None if self.has_tokens_of(seen, buggy, fixed) && !self.says_the_amount(seen) => {
                Fault::new(RULE, self.image_of(seen, buggy, fixed))
            }
            None => return self.fault_below_source_digits(seen, fixed),
        };
        Some(Fault { forbidden: rules::garbage_flaw("").1, is_the_bug: fault.is_the_bug && !is_by_chance, ..fault })
    }

    /// Where the fix taught the source to read a text, a copy is as wrong with `null` or other numbers as with `NaN`.
    pub(super) fn unread(&self, Seen { input, own, source }: Seen) -> Option<Fault> {
        let [_, fixed] = source.filter(|source| self.fix.is_open && self.fix.has_learned_to_read(input, *source))?;
        let answer = shown(fixed)?;
        let is_wrong = rules::breakage(input, own).is_some() || !gives_numbers(&shown(own)?, &answer);
        let right = match (&self.spelling, &self.kinship) {
            (Some(spelling), _) => as_spelt(spelling, fixed),
            (_, Some(kinship)) if kinship.closeness > Closeness::Loose => Right::Numbers(answer),
            _ => return None,
        };
        is_wrong.then(|| Fault::new("it must read this input as the source function does since its fix", right))
    }

    /// Whether it replaces the marks that the source used to let through, in words of its own: "&apos;" for "&#39;".
    pub(super) fn replaces_marks(&self, seen: Seen, buggy: &Outcome, fixed: &Outcome) -> bool {
        let (Some(given), [Some(own), Some(old), Some(new)]) =
            (text_given(seen.input), [seen.own, buggy, fixed].map(text_in))
        else {
            return false;
        };
        let is_mended = |mark: &char| !mark.is_alphanumeric() && old.contains(*mark) && !new.contains(*mark);
        let mended: Vec<char> = given.chars().filter(is_mended).collect();
        let [all, kept] = [given, &*own].map(|text| Vec::from_iter(letters_of(text).chars()));
        self.spelling.is_some()
            && !mended.is_empty()
            && !own.contains(&mended[..])
            && kept.len() > all.len()
            && tokens::is_among(&all, &kept, char::eq)
    }

    /// A copy with more digits says "100.4%" where the source always said "100%". An edit may mend that too.
    fn fault_below_source_digits(&self, seen: Seen, answer: &Outcome) -> Option<Fault> {
        let kinship = self.kinship.as_ref().filter(|kinship| kinship.closeness >= Closeness::Rounded)?;
        let (stand_in, own, answer) = (self.stand_in(seen, answer)?, shown(seen.own)?, shown(answer)?);
        let decimals = |text: &str| Written::of(text).fields.iter().map(|field| field.decimals).max();
        let fault = Fault::new(RULE, Right::LikeInput(stand_in.into(), Restoring::Sound)).only_if(false);
        (decimals(&own) > decimals(&answer) && kinship.says(&own, &answer)).then_some(fault)
    }

    /// An input for which the source has always given this answer.
    fn stand_in(&self, seen: Seen, answer: &Outcome) -> Option<Input> {
        let usual = self.fix.usual_answers.iter().find(|usual| usual.after == *answer)?;
        let args = self.calling.apply(&usual.input).args;
        let options = seen.input.args.iter().skip(args.len()).cloned();
        Some(seen.input.with_args(args.iter().cloned().chain(options).collect()))
    }

    /// Whether the copy gives the fixed source's answer in its own terms.
    pub(super) fn gives_image_of(&self, seen: Seen, fixed: &Outcome, buggy: &Outcome) -> bool {
        let Some(spelling) = &self.spelling else {
            let texts = shown(seen.own).zip(shown(fixed)).zip(self.kinship.as_ref());
            let is_no_more = texts.is_some_and(|((own, fixed), kinship)| kinship.adds_nothing_new(&own, &fixed));
            return seen.own.meets(fixed) || is_no_more && self.has_tokens_of(seen, fixed, buggy);
        };
        // Where there is nothing to write, a copy need not write what it puts around other results.
        let is_nothing_too = *fixed == returned("") && seen.own == fixed;
        is_nothing_too || self.meets_in_own_case(seen.own, &spelling.of_outcome(fixed))
    }

    /// "12:00:00" has both "0:00" and "12:00" in it, so it shows neither the bug nor the fix.
    pub(super) fn says_both(&self, own: &Outcome, source: &Observation) -> bool {
        let kinship = self.kinship.as_ref().filter(|kinship| kinship.closeness == Closeness::Exact);
        let Some((kinship, own)) = kinship.zip(shown(own)) else { return false };
        [&source.before, &source.after].into_iter().all(|it| shown(it).is_some_and(|text| kinship.says(&own, &text)))
    }

    /// A copy may keep the capitals that it is given, unless the fix is about those.
    pub(super) fn meets_in_own_case(&self, own: &Outcome, right: &Outcome) -> bool {
        let is_about_case = self.fix.regressions.iter().any(|seen| differs_only_in_case(&seen.before, &seen.after));
        let has_own_case = self.spelling.as_ref().is_some_and(|spelling| spelling.has_own_case);
        own.meets(right) || has_own_case && !is_about_case && differs_only_in_case(own, right)
    }

    /// "-4 B" is true, whatever the source now says for it.
    fn says_the_amount(&self, seen: Seen) -> bool {
        let Some((scale, text)) = self.scale.as_ref().zip(text_in(seen.own)) else { return false };
        scale.dial.amount(seen.input).is_some_and(|amount| amount < 0.0 && scale.says(&Written::of(&text), amount))
    }

    /// What is right, if the copy gives just the buggy source's answer in its own spelling.
    fn right_in_spelling(&self, own: &Outcome, buggy: &Outcome, fixed: &Outcome) -> Option<Right> {
        let (wrong, right) = match &self.spelling {
            Some(spelling) => (spelling.of_outcome(buggy), as_spelt(spelling, fixed)),
            // A copy that shares only a part of the source's job may rightly give nothing where the source did.
            None if text_in(buggy).is_none() && self.kinship.is_none() => (buggy.clone(), without_words(fixed)),
            None => return None,
        };
        let is_right = matches!(&right, Right::Exactly(right) | Right::InOwnCase(right) if own == right);
        (own.meets(&wrong) && !is_right).then_some(right)
    }

    /// Whether the copy's result has the tokens of one answer of the source, where that differs from another.
    fn has_tokens_of(&self, seen: Seen, answer: &Outcome, other: &Outcome) -> bool {
        let (Some(own), Some(one), Some(another)) = (shown(seen.own), shown(answer), shown(other)) else {
            return false;
        };
        let kinship = self.kinship.as_ref().filter(|kinship| kinship.closeness >= Closeness::Rounded);
        let says_the_one =
            kinship.is_some_and(|it| one.contains(char::is_numeric) && it.says(&own, &one) && !it.says(&own, &another));
        seen.input.watch.is_empty() && (self.merged(seen.own, answer, other).is_some() || says_the_one)
    }

    fn merged(&self, own: &Outcome, old: &Outcome, new: &Outcome) -> Option<String> {
        let is_exact = self.kinship.as_ref().is_some_and(|kinship| kinship.closeness == Closeness::Exact);
        let has_same_tokens = self.fix.is_open && (is_exact || self.spelling.is_some());
        has_same_tokens.then(|| tokens::merged(&shown(old)?, &shown(new)?, &shown(own)?)).flatten()
    }

    /// What the copy should give where it is wrong like the buggy source.
    pub(super) fn image_of(&self, seen: Seen, buggy: &Outcome, fixed: &Outcome) -> Right {
        let is_broken = rules::breakage(seen.input, seen.own).is_some();
        // A copy with digits of its own says "0.0 %" where the source now says "0%", as it does for 0 of 5.
        let stand_in = self.stand_in(seen, fixed);
        let has_words = shown(fixed).is_some_and(|text| text.contains(char::is_alphanumeric));
        let hides_digits = is_broken || shown(seen.own).is_some_and(|text| text.contains("e+"));
        let merged = self.merged(seen.own, buggy, fixed).filter(|_| has_words && !(hides_digits && stand_in.is_some()));
        match (&self.spelling, merged, stand_in) {
            (Some(spelling), ..) if is_broken || seen.own.meets(&spelling.of_outcome(buggy)) => {
                as_spelt(spelling, fixed)
            }
            (Some(spelling), Some(text), _) if spelling.has_own_case => Right::InOwnCase(returned(text)),
            (_, Some(text), _) if seen.own.value().is_some_and(|own| own.is_string()) => Right::Exactly(returned(text)),
            (_, Some(text), _) => Right::Shown(text),
            (_, _, Some(input)) => Right::LikeInput(input.into(), Restoring::Sound),
            // The source's object is no standard for a copy that writes a text.
            _ if self.kinship.is_some() && has_words => match [seen.own, buggy, fixed].map(shown) {
                [Some(own), Some(old), Some(new)] => Right::Reworded { own, source: [old, new] },
                _ => Right::Unknown,
            },
            _ => without_words(fixed),
        }
    }
}

fn as_spelt(spelling: &Spelling, fixed: &Outcome) -> Right {
    let right = spelling.of_outcome(fixed);
    if spelling.has_own_case { Right::InOwnCase(right) } else { Right::Exactly(right) }
}

fn differs_only_in_case(one: &Outcome, other: &Outcome) -> bool {
    text_in(one).zip(text_in(other)).is_some_and(|(one, other)| one.to_lowercase() == other.to_lowercase())
}

/// The source's result suits any copy if it has no words.
pub fn without_words(fixed: &Outcome) -> Right {
    let has_words = text_in(fixed).is_some_and(|text| text.contains(char::is_alphanumeric));
    if has_words { Right::Unknown } else { Right::Exactly(fixed.clone()) }
}
