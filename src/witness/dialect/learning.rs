//! Finds out whether a copy does the source's job, and in which way it differs.

use std::cell::OnceCell;

use anyhow::Result;

use super::calling::{Calling, Lead};
use super::cut::Cut;
use super::kinship::Kinship;
use super::scale::Scale;
use super::spelling::Spelling;
use super::study::Fix;
use super::{Dialect, Runner, Study, letters, mask, zones};
use crate::engine::{Engine, Input, Outcome};

/// A copy that passes over more of the characters that the source acts on has a list for another job, as for globs.
const MOST_PASSED_OVER: usize = 2;

impl<'a> Dialect<'a> {
    /// `None` if it does another job. One that `resembles` the source needs less to show that it does the same.
    pub fn learn(
        study: &'a Study,
        engine: &Engine,
        run: Runner,
        arity: usize,
        resembles: bool,
    ) -> Result<Option<Self>> {
        let Some(fix) = study.fix(engine)? else { return Ok(None) };
        let threw = OnceCell::new();
        let run: Runner = &|inputs| {
            let outcomes = run(inputs)?;
            threw.get_or_init(|| matches!(outcomes.first(), Some(Outcome::Threw { .. })));
            Ok(outcomes)
        };
        let last_way = || Calling::way_past_error(&fix.usual, arity).filter(|_| threw.get() == Some(&true));
        for calling in Calling::ways(&fix.usual, arity).into_iter().chain(std::iter::once_with(last_way).flatten()) {
            for lead in leads(fix, &calling, run)? {
                let mut dialect = Dialect::unknown(fix, calling.with_lead(lead));
                if dialect.learn_job(run, resembles)?
                    && dialect.refuses_like_source(run)?
                    && dialect.learn_letters(run)?
                {
                    dialect.learn_zones(run)?;
                    return Ok(Some(dialect));
                }
            }
        }
        Ok(None)
    }

    fn unknown(fix: &'a Fix, calling: Calling) -> Dialect<'a> {
        let (scale, cut, is_mask, spelling, kinship, letters, handled_letters, is_alike_in_utc, gate) =
            Default::default();
        Dialect {
            fix,
            calling,
            scale,
            cut,
            is_mask,
            spelling,
            kinship,
            letters,
            handled_letters,
            is_alike_in_utc,
            gate,
        }
    }

    /// Returns whether it is the source's.
    fn learn_job(&mut self, run: Runner, resembles: bool) -> Result<bool> {
        let (fix, usual) = (self.fix, self.calling.apply(&self.fix.usual));
        if let Some(source) = &fix.scale {
            self.scale = Scale::learn_like(source, run, &usual)?;
        }
        if let Some(source) = &fix.cut {
            // Code that joins its inputs would end in the "..." that it was given.
            let is_given_more = usual.args.len() > fix.usual.args.len();
            self.cut = Cut::learn_like(source, run, &usual)?.filter(|cut| !(cut.is_always_marked && is_given_more));
        }
        self.is_mask = fix.short_text.is_some() && mask::hides_middle(run, &usual)?;
        // Where rules say all, the rest adds nothing. Nor does it for a function that lacks the source's steps or cut.
        let has_known_job = self.scale.is_some() || self.cut.is_some() || self.is_mask;
        if self.has_steps_and_cut_of_source() && !(has_known_job && fix.is_ruled) {
            self.spelling = self.learn_spelling(run, resembles)?;
            // A time stamp in UTC has the tokens of the UTC day, and means to.
            let is_about_zones = fix.regressions.iter().any(|seen| seen.input.world.time_zone.is_some());
            let has_rule_for_any_job = fix.is_open || fix.is_about_halves();
            if self.spelling.is_none() && has_rule_for_any_job && fix.cut.is_none() && !is_about_zones {
                self.kinship = Kinship::learn(&fix.steady, &self.calling, run)?;
                self.learn_kinship_in_own_unit(run)?;
            }
        }
        if self.spelling.is_none() && self.works_in_place(run)? {
            self.spelling = Some(Spelling::default());
        }
        Ok(has_known_job || self.spelling.is_some() || self.kinship.is_some())
    }

    /// Rules hold in any unit. Without them, the copy must get the same amounts as the source to be compared with it.
    fn learn_kinship_in_own_unit(&mut self, run: Runner) -> Result<()> {
        let scales = self.scale.as_ref().zip(self.fix.scale.as_ref());
        let factor = scales.and_then(|(own, source)| own.factor_from(source));
        if let Some(factor) = factor.filter(|_| self.kinship.is_none() && !self.fix.is_ruled) {
            let calling = self.calling.with_factor(factor);
            if let kinship @ Some(_) = Kinship::learn(&self.fix.steady, &calling, run)? {
                (self.calling, self.kinship) = (calling, kinship);
            }
        }
        Ok(())
    }

    fn learn_spelling(&self, run: Runner, resembles: bool) -> Result<Option<Spelling>> {
        let (fix, calling) = (self.fix, &self.calling);
        let mut spelling = Spelling::learn(&fix.steady, calling, run, resembles)?;
        if !fix.letters.iter().any(|likeness| likeness.is_kept) {
            return Ok(spelling);
        }
        // Most ordinary CSV cells have a comma, which a copy for semicolons leaves alone. It still quotes the rest.
        if spelling.is_none() {
            spelling = Spelling::learn(&fix.steady_on_letters, calling, run, resembles)?;
        }
        let Some(spelling) = spelling else {
            let separator = letters::separator_of_cells(&fix.letters, run, &calling.apply(&fix.usual))?;
            return Ok(separator.map(|_| Spelling::default()));
        };
        Ok((spelling.misses(&fix.steady_on_letters, calling, run)? <= MOST_PASSED_OVER).then_some(spelling))
    }

    /// Whether it changes its first argument like the source, without returning it.
    fn works_in_place(&self, run: Runner) -> Result<bool> {
        let cases = &self.fix.in_place;
        let inputs: Vec<Input> = cases.iter().map(|case| self.calling.apply(&case.input())).collect();
        Ok(!cases.is_empty() && cases.iter().zip(run(&inputs)?).all(|(case, own)| case.accepts(&own)))
    }

    /// If the fix only refuses more, a function that refuses nothing has another job.
    fn refuses_like_source(&self, run: Runner) -> Result<bool> {
        let refused = self.fix.controls.iter().filter(|case| case.throws.is_some());
        let inputs: Vec<Input> = refused.map(|case| self.calling.apply(&case.input())).collect();
        let only_refuses = self.fix.regressions.iter().all(|seen| seen.after.value().is_none());
        Ok(inputs.is_empty() || !only_refuses || run(&inputs)?.iter().any(|own| own.value().is_none()))
    }

    /// Returns whether it may still have the source's job.
    fn learn_letters(&mut self, run: Runner) -> Result<bool> {
        let sorted = letters::sort_out(&self.fix.letters, run, &self.calling.apply(&self.fix.usual))?;
        Ok(sorted.map(|sorted| (self.letters, self.handled_letters) = sorted).is_some())
    }

    fn learn_zones(&mut self, run: Runner) -> Result<()> {
        let fix = self.fix;
        let without_zone = fix.steady.iter().filter(|seen| seen.input.world.time_zone.is_none());
        self.is_alike_in_utc =
            !fix.in_utc.is_empty() && zones::gives_the_same(run, fix.in_utc.iter().chain(without_zone))?;
        Ok(())
    }
}

/// The ways in which a text may have to start. There is just one, unless the copy minds a mark that the source does not.
fn leads(fix: &Fix, calling: &Calling, run: Runner) -> Result<Vec<Option<Lead>>> {
    let Some(leads) = fix.optional_mark.map(Lead::both) else { return Ok(vec![None]) };
    let stated = [&fix.usual].into_iter().chain(fix.regressions.iter().map(|seen| &seen.input));
    let inputs: Vec<Input> = stated.flat_map(|input| leads.map(|lead| lead.apply(&calling.apply(input)))).collect();
    let minds_it = run(&inputs)?.chunks(2).any(|pair| pair[0] != pair[1]);
    Ok(if minds_it { leads.map(Some).into() } else { vec![None] })
}
