//! Learns to read a function that writes an amount in steps, such as "1.5 KB" or "1:05", back into that amount.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;

use super::dial::Dial;
use super::written::{UnitName, Written};
use super::{Runner, text_in};
use crate::engine::{Input, Outcome};
use crate::witness::garbage::GARBAGE;

/// Tried in each power of ten. They are close enough for each unit to be seen with a large number.
const LEADING_DIGITS: [f64; 8] = [10.0, 13.0, 17.0, 22.0, 30.0, 41.0, 55.0, 75.0];

/// These show how many digits a function keeps.
const UNEVEN_DIGITS: [f64; 2] = [1.234_567_89, 8.765_432_1];

/// Any function with steps uses two units for these.
const FIRST_LOOK: [f64; 6] = [7.0, 410.0, 75e3, 55e5, 41e8, 13e10];

/// From 1e21 on, JavaScript writes exponents, and no caller has such an amount.
const POWERS_OF_TEN: i32 = 21;
pub const TOO_LARGE: f64 = 1e21;

/// Up to here, any function of amounts is at home. Beyond it, some give a date or run out of units.
const EVERYDAY: f64 = 1e7;

/// For the noise of binary fractions.
pub const SLACK: f64 = 1e-12;

pub struct Scale {
    pub dial: Dial,
    /// What one of each unit is worth, from the smallest.
    units: Vec<(UnitName, f64)>,
    /// The larger units that the source has, if the two share their names up to there.
    borrowed: Vec<(UnitName, f64)>,
    templates: BTreeMap<String, Usage>,
}

/// Where and how a template was used.
#[derive(Clone)]
struct Usage {
    least: f64,
    most: f64,
    fewest_decimals: i32,
    most_decimals: i32,
    /// The most that was lost by rounding, as a share of the last unit.
    most_lost: f64,
}

/// What a text says.
pub struct Reading {
    pub amount: f64,
    /// What its last digit is worth.
    precision: f64,
}

/// From zero to huge, then some below one and below zero. The round ones come first, as they make the best examples.
pub fn amounts() -> impl Iterator<Item = f64> {
    let round = |power: i32| LEADING_DIGITS.map(|digits| format!("{digits}e{}", power - 1).parse().unwrap_or(digits));
    let uneven = |power: i32| UNEVEN_DIGITS.map(|digits| (digits * 10f64.powi(power)).round());
    let positive = (0..POWERS_OF_TEN).flat_map(round).chain((2..POWERS_OF_TEN).flat_map(uneven));
    [0.0].into_iter().chain(positive).chain([0.5, -5.0, -1500.0, -75e3, -119.6, -75.3, -119_600.0, -55e5])
}

impl Scale {
    /// The scale of a copy, if it has the steps of the source's.
    pub fn learn_like(source: &Scale, run: Runner, usual: &Input) -> Result<Option<Scale>> {
        for dial in Dial::ways(usual) {
            let few: Vec<Input> = FIRST_LOOK.into_iter().filter_map(|amount| dial.input(amount)).collect();
            if !may_have_steps(&run(&few)?) {
                continue;
            }
            let inputs: Vec<Input> = amounts().filter_map(|amount| dial.input(amount)).collect();
            let outcomes = run(&inputs)?;
            if let Some(mut scale) =
                Scale::of(dial, inputs.iter().zip(&outcomes)).filter(|own| own.has_steps_of(source))
            {
                scale.borrow_from(source);
                return Ok(Some(scale));
            }
        }
        Ok(None)
    }

    /// `None` unless it has units of two sizes, and most everyday results say the amount that was given.
    pub fn of<'a>(dial: Dial, calls: impl Iterator<Item = (&'a Input, &'a Outcome)>) -> Option<Scale> {
        let point = |(input, outcome): (&Input, &Outcome)| {
            let text = text_in(outcome).filter(|text| !GARBAGE.iter().any(|word| text.contains(word)))?;
            Some((dial.amount(input).filter(|amount| *amount >= 0.0)?, Written::of(&text)))
        };
        let mut points: Vec<(f64, Written)> = calls.filter_map(point).collect();
        points.sort_by(|a, b| a.0.total_cmp(&b.0));
        let mut scale = Scale { dial, units: Vec::new(), borrowed: Vec::new(), templates: BTreeMap::new() };
        // A unit that never comes first is learned from what the others leave over.
        while scale.learn_units(&points) {}

        let everyday = || points.iter().filter(|(amount, written)| *amount <= EVERYDAY && !written.fields.is_empty());
        let understood = everyday().filter(|(amount, written)| scale.says(written, *amount)).count();
        if scale.steps().next().is_none() || understood * 2 <= everyday().count() {
            return None;
        }
        for (amount, written) in &points {
            if written.fields.is_empty() || scale.says(written, *amount) {
                scale.note_usage(*amount, written);
            }
        }
        Some(scale)
    }

    /// Learns the first unknown unit of each text, and returns whether there was any.
    fn learn_units(&mut self, points: &[(f64, Written)]) -> bool {
        let mut bounds: BTreeMap<&UnitName, (f64, f64)> = BTreeMap::new();
        for (amount, written) in points {
            let mut rest = *amount;
            for field in written.fields.iter().filter(|field| field.value != 0.0) {
                if let Some(weight) = self.weight(&field.unit) {
                    rest -= field.value * weight;
                    continue;
                }
                // A 1 may stand for anything smaller too. Larger amounts may wrap around, so the smaller ones decide.
                let digit = 10f64.powi(-field.decimals);
                if field.value > 1.0 && field.value < EVERYDAY && rest > 0.0 {
                    let (low, high) = (rest / (field.value + digit), rest / (field.value - digit));
                    let known = bounds.entry(&field.unit).or_insert((low, high));
                    if low <= known.1 && high >= known.0 {
                        *known = (known.0.max(low), known.1.min(high));
                    }
                }
                break;
            }
        }
        let mut bounds: Vec<_> = bounds.into_iter().collect();
        bounds.sort_by(|a, b| a.1.0.total_cmp(&b.1.0));
        for (unit, (low, high)) in &bounds {
            let below = self.units.iter().map(|unit| unit.1).filter(|weight| weight <= high).fold(1.0, f64::max);
            let weight = match *high < 1.0 {
                true => 1.0 / roundest(1.0 / high, 1.0 / low),
                false => below * roundest(low / below, high / below),
            };
            self.units.push(((*unit).clone(), weight));
        }
        self.units.sort_by(|a, b| a.1.total_cmp(&b.1));
        !bounds.is_empty()
    }

    fn note_usage(&mut self, amount: f64, written: &Written) {
        let first = Usage { least: amount, most: amount, fewest_decimals: i32::MAX, most_decimals: 0, most_lost: 0.0 };
        let lost = self.lost(written, amount);
        let usage = self.templates.entry(written.template.clone()).or_insert(first);
        usage.most = amount;
        if let Some(last) = written.fields.last().filter(|last| amount > 0.0 && last.value < EVERYDAY) {
            usage.fewest_decimals = usage.fewest_decimals.min(last.decimals);
            usage.most_decimals = usage.most_decimals.max(last.decimals);
            usage.most_lost = usage.most_lost.max(lost);
        }
    }

    /// How far a text is from an amount, as a share of its last unit.
    fn lost(&self, written: &Written, amount: f64) -> f64 {
        let unit = written.fields.last().and_then(|last| self.weight(&last.unit)).unwrap_or(1.0);
        self.read(written).map_or(0.0, |reading| (reading.amount - amount).abs() / unit)
    }

    fn weight(&self, name: &UnitName) -> Option<f64> {
        self.units.iter().chain(&self.borrowed).find(|unit| unit.0 == *name).map(|unit| unit.1)
    }

    /// From the smallest.
    pub fn unit_names(&self) -> impl Iterator<Item = &UnitName> {
        self.units.iter().map(|unit| &unit.0)
    }

    /// How many of each unit make the next.
    pub fn steps(&self) -> impl Iterator<Item = f64> + '_ {
        self.units.windows(2).map(|pair| pair[1].1 / pair[0].1).filter(|step| *step > 1.0)
    }

    /// Thousands say little, since milliseconds have them too. So they count only where both have no other step.
    /// Chinese and Japanese count in ten thousands instead.
    fn has_steps_of(&self, source: &Scale) -> bool {
        let other_steps =
            |scale: &Scale| scale.steps().filter(|step| ![1000.0, 1024.0, 10_000.0].contains(step)).collect::<Vec<_>>();
        let (own, sources) = (other_steps(self), other_steps(source));
        let are_both_thousands = own.is_empty() && sources.is_empty() && self.steps().next().is_some();
        let are_both_binary = [self, source].iter().all(|scale| scale.steps().any(|step| step == 1024.0));
        // What starts with "ms" or "mm" is no count.
        let is_measure = matches!(&self.units[0], (UnitName::Label(label), ..=1.0) if label.len() <= 2);
        let is_for_count = matches!(source.units[0].0, UnitName::FromEnd(_));
        are_both_thousands
            && !(is_measure && is_for_count)
            && (are_both_binary || self.names_its_measure() == source.names_its_measure())
            || own.iter().any(|step| sources.contains(step))
    }

    /// 1000 if it takes milliseconds where the source takes seconds, or the other way round 0.001.
    pub fn factor_from(&self, source: &Scale) -> Option<f64> {
        let ratio = self.units[0].1 / source.units[0].1;
        let is_it = |factor: &f64| (ratio / factor - 1.0).abs() < SLACK;
        [1000.0, 0.001].into_iter().find(is_it).filter(|_| !self.dial.is_of_moments())
    }

    /// Whether its larger units say what is measured, as "kB" does and "K" does not.
    fn names_its_measure(&self) -> bool {
        let labels = self
            .units
            .iter()
            .skip(1)
            .filter_map(|unit| if let UnitName::Label(label) = &unit.0 { Some(label) } else { None });
        let endings: Vec<Option<char>> = labels.map(|label| label.chars().skip(1).last()).collect();
        endings.iter().all(|ending| ending.is_some() && *ending == endings[0])
    }

    /// A copy that ends at "GB" may go on with the source's "TB". One that ends at "GiB" or "Gbps" may not.
    fn borrow_from(&mut self, source: &Scale) {
        let (Some((top @ UnitName::Label(label), weight)), Some(step)) = (self.units.last(), self.steps().last())
        else {
            return;
        };
        let larger = source.units.iter().skip_while(|unit| unit.0 != *top).skip(1);
        let with_top: Vec<(String, Usage)> = self
            .templates
            .iter()
            .filter(|entry| entry.0.contains(label))
            .map(|(a, b)| (a.clone(), b.clone()))
            .collect();
        for (power, (name, _)) in (1..).zip(larger) {
            let UnitName::Label(new) = name else { break };
            self.borrowed.push((name.clone(), weight * step.powi(power)));
            self.templates
                .extend(with_top.iter().map(|(template, usage)| (template.replace(label, new), usage.clone())));
        }
    }

    pub fn read(&self, written: &Written) -> Option<Reading> {
        let (mut amount, mut precision) = (0.0, None);
        for field in &written.fields {
            let weight = self.weight(&field.unit).or((field.value == 0.0).then_some(1.0))?;
            amount += field.value * weight;
            precision = Some(weight * 10f64.powi(-field.decimals));
        }
        Some(Reading { amount: if written.is_negative { -amount } else { amount }, precision: precision? })
    }

    /// Whether its numbers come to this amount, as far as they are written.
    pub fn says(&self, written: &Written, amount: f64) -> bool {
        let is_near = |reading: Reading| (reading.amount - amount).abs() < reading.precision + amount.abs() * SLACK;
        written.minus_signs() <= usize::from(written.is_negative) && self.read(written).is_some_and(is_near)
    }

    /// Whether it writes amounts in several units at once, as "1m 5s".
    pub fn joins_units(&self) -> bool {
        self.templates.keys().any(|template| template.matches('#').count() > 1)
    }

    pub fn borrows_for(&self, written: &Written) -> bool {
        written.fields.iter().any(|field| self.borrowed.iter().any(|unit| unit.0 == field.unit))
    }

    pub fn has_template(&self, written: &Written) -> bool {
        self.templates.contains_key(&written.template)
    }

    /// Whether the function might itself write the amount so: with its own words, and its own number of decimals.
    pub fn would_write(&self, written: &Written, amount: f64, has_other_options: bool) -> bool {
        let Some(usage) = self.templates.get(&written.template) else { return false };
        let Some(last) = written.fields.last() else { return (usage.least..=usage.most).contains(&amount) };
        let usages = || self.templates.values();
        let most = usages().map(|usage| usage.most_decimals).max().unwrap_or_default();
        let may_drop_zeros = usages().any(|usage| usage.fewest_decimals < usage.most_decimals);
        let last_digit = 10f64.powf(usage.most_lost.log10().ceil()).max(10f64.powi(-usage.most_decimals));
        let has_own_digits = last.decimals <= most
            && (last.decimals >= usage.fewest_decimals || may_drop_zeros)
            && self.lost(written, amount) <= last_digit + last.value * SLACK;
        let is_special = amount == 0.0 || last.value >= 1e15 || super::dial::is_inexact(amount) || has_other_options;
        self.says(written, amount) && (has_own_digits || is_special)
    }

    /// The position of a number that has reached its next unit, as the 60 in "1m 60s".
    pub fn overflow(&self, written: &Written) -> Option<usize> {
        written
            .fields
            .iter()
            .position(|field| self.step_above(&field.unit).is_some_and(|step| field.value >= step * (1.0 - SLACK)))
    }

    pub fn step_above(&self, name: &UnitName) -> Option<f64> {
        let weight = self.weight(name)?;
        self.units.iter().find(|unit| unit.1 > weight).map(|next| next.1 / weight)
    }

    /// Amounts just short of a larger unit, which rounding may push up to it.
    pub fn near_steps(&self) -> Vec<f64> {
        let mut amounts = Vec::new();
        for pair in self.units.windows(2) {
            let (unit, next) = (pair[0].1, pair[1].1);
            for gap in [0.4, 0.04, 0.004, 0.0004].map(|share| unit * share) {
                let gap = if unit > 1.0 { gap.ceil() } else { gap };
                amounts.extend([2.0 * next - gap, next - gap]);
            }
        }
        amounts
    }

    /// One amount in each unit.
    pub fn typical_amounts(&self) -> impl Iterator<Item = f64> + '_ {
        self.units.iter().map(|unit| (unit.1 * 2.375).round())
    }
}

fn may_have_steps(outcomes: &[Outcome]) -> bool {
    let texts: Vec<_> = outcomes.iter().filter_map(text_in).collect();
    let units = texts.iter().flat_map(|text| Written::of(text).fields).map(|field| field.unit);
    !texts.first().is_some_and(|text| is_number_taken_for_date(text)) && units.collect::<BTreeSet<_>>().len() > 1
}

/// Whether a text is the date of a small number.
pub fn is_number_taken_for_date(text: &str) -> bool {
    text.contains("1969") || text.contains("1970")
}

/// The number between two bounds that a person would most likely have written: 60, 1000, 1024, 24.
fn roundest(low: f64, high: f64) -> f64 {
    let (low, high) = (low * (1.0 - SLACK), high * (1.0 + SLACK));
    let power_of_two = Some(2f64.powf(low.log2().ceil())).filter(|power| *power <= high);
    let largest = high.log10().floor() as i32;
    for power in (0..=largest).rev() {
        let step = 10f64.powi(power);
        let multiples = (((low / step).ceil() as u64)..=((high / step).floor() as u64)).take(10);
        if let Some(best) = multiples.min_by_key(|multiple| largest_prime_factor(*multiple)) {
            return power_of_two.filter(|_| power < largest).unwrap_or(best as f64 * step);
        }
    }
    (low + high) / 2.0
}

fn largest_prime_factor(mut number: u64) -> u64 {
    let mut factor = 2;
    while factor * factor <= number {
        if number.is_multiple_of(factor) { number /= factor } else { factor += 1 }
    }
    number
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::super::returned;
    use super::*;

    fn scale_of(write: impl Fn(f64) -> String) -> Option<Scale> {
        let dial = Dial::ways(&vec![json!(1)].into()).remove(0);
        let inputs: Vec<Input> = amounts().filter_map(|amount| dial.input(amount)).collect();
        let outcomes: Vec<Outcome> = amounts().map(|amount| returned(write(amount))).collect();
        Scale::of(dial, inputs.iter().zip(&outcomes))
    }

    fn sizes(base: f64, labels: &'static [&str]) -> Scale {
        let write = |n: f64| {
            let step = (n.ln() / base.ln()).floor().max(0.0);
            format!("{:.1} {}", n / base.powf(step), labels.get(step as usize).unwrap_or(&"undefined"))
        };
        scale_of(write).unwrap()
    }

    fn clock() -> Scale {
        scale_of(|s| format!("{}:{:02}:{:02}", (s / 3600.0).floor(), (s / 60.0).floor() % 60.0, (s % 60.0).round()))
            .unwrap()
    }

    #[test]
    fn steps_are_learned_exactly() {
        assert_eq!(sizes(1024.0, &["B", "KB", "MB", "GB"]).steps().collect::<Vec<_>>(), [1024.0; 3]);
        assert_eq!(sizes(1000.0, &["B", "kB", "MB"]).steps().collect::<Vec<_>>(), [1000.0; 2]);
        assert_eq!(clock().steps().collect::<Vec<_>>(), [60.0; 2]);
    }

    #[test]
    fn what_never_scales_has_no_scale() {
        assert!(scale_of(|n| format!("{n} hours")).is_none());
        assert!(scale_of(|n| format!("{:x}", n as u64)).is_none());
    }

    #[test]
    fn sizes_and_durations_are_different_jobs() {
        let (binary, decimal) = (sizes(1024.0, &["B", "KiB", "MiB"]), sizes(1000.0, &["B", "kB", "MB"]));
        assert!(binary.has_steps_of(&decimal) && !binary.has_steps_of(&clock()) && !clock().has_steps_of(&decimal));
    }

    #[test]
    fn a_result_must_have_the_functions_own_words_and_digits() {
        let (mut scale, amount) = (sizes(1024.0, &["B", "KB", "MB", "GB"]), 1.7e12);
        let would_write = |scale: &Scale, text| scale.would_write(&Written::of(text), amount, false);
        assert!(would_write(&scale, "1583.2 GB"));
        for wrong in ["1.5 GB", "1583 GB", "1583.25 GB", "1583.2GB", "1.5 TB"] {
            assert!(!would_write(&scale, wrong), "{wrong}");
        }
        let source = sizes(1024.0, &["Bytes", "KB", "MB", "GB", "TB"]);
        scale.borrow_from(&source);
        assert!(would_write(&scale, "1.5 TB"));
        let mut rate = sizes(1000.0, &["bps", "Kbps", "Mbps", "Gbps"]);
        rate.borrow_from(&source);
        assert!(!would_write(&rate, "1.7 TB"));
    }
}
