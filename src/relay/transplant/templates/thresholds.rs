//! Has a test for the next unit look at the value as it will be rounded, so that 999,999 is not shown as "1000.0K".

use super::each_and_all;
use super::quantities::{Quantity, Rounding};
use super::writing::{Envelope, RECEIVER};
use crate::relay::transplant::lists::Beside;
use crate::relay::transplant::placement::{Placement, Transplant};
use crate::relay::transplant::style::Style;
use crate::relay::transplant::tree::{CodeTree, NodeId, Syntax, operator_power};
use crate::relay::transplant::writer::CodeWriter;

/// A comparison of a value with the limit up to which it is shown as this quantity.
struct Threshold {
    comparison: NodeId,
    limit: f64,
    below: Quantity,
}

impl CodeTree {
    fn thresholds(&self) -> Vec<Threshold> {
        let quantities = self.quantities();
        let threshold = |comparison: NodeId| {
            let &[value, limit] = &self[comparison].children[..] else { return None };
            let limit = match &*self[comparison].label {
                "<" | ">=" => self.number(limit)?,
                // `n > 999` is written for whole numbers.
                ">" | "<=" => self.number(limit).map(|limit| if limit % 2.0 == 1.0 { limit + 1.0 } else { limit })?,
                _ => return None,
            };
            let reads: Vec<NodeId> = self
                .ingredients_of(value)
                .into_iter()
                .filter(|&id| self.varies(id))
                .flat_map(|id| self.reads(id))
                .collect();
            let shown = quantities.iter().filter(|it| !it.is_split && it.divisor < limit && reads.contains(&it.value));
            let divisor = shown.clone().map(|it| it.divisor).reduce(f64::max)?;
            // Whichever way the tests go, the branch for the values just below a limit is the next one.
            let below = shown.filter(|it| it.divisor == divisor).min_by_key(|it| it.rounding.call < comparison)?;
            Some(Threshold { comparison, limit, below: *below })
        };
        (1..self.nodes.len()).filter(|&id| self.is_comparison(id)).filter_map(threshold).collect()
    }
}

impl Transplant<'_> {
    pub(super) fn move_thresholds(&self) -> Vec<Placement> {
        let (before, after, copy) = (self.before, self.after, self.copy);
        let is_new_limit = |id: NodeId| {
            let is_order = matches!(after.operation(id), "<" | "<=" | ">" | ">=" | "===" | "==");
            let parts = if is_order { after.ingredients_of(id) } else { Vec::new() };
            let is_large = |&part: &NodeId| after.number(part).is_some_and(|number| number > 1.0);
            parts.iter().any(is_large) && parts.iter().any(|&part| self.fix.is_new(part))
        };
        if before.quantities().is_empty() || !(1..after.nodes.len()).any(is_new_limit) {
            return Vec::new();
        }
        let thresholds = copy.thresholds();
        let mut ways = each_and_all(thresholds.iter().filter_map(|it| self.lower_limit(it)).collect());
        ways.extend(thresholds.iter().map(|it| self.compare_rounded(it)).collect::<Option<Placement>>());
        ways.extend(self.carry_to_next_unit());
        ways
    }

    /// `n >= 1000000` becomes `n >= 999950`.
    fn lower_limit(&self, threshold: &Threshold) -> Option<Placement> {
        let (copy, below) = (self.copy, &threshold.below);
        let limit = copy[threshold.comparison].children[1];
        let lowered = threshold.limit - below.step().filter(|_| copy[below.rounding.call].label != "ceil")? / 2.0;
        let short = |number: f64| format!("{number:.6}").trim_end_matches('0').trim_end_matches('.').to_owned();
        let is_decimal = below.divisor.log10().fract() == 0.0;
        let text = match below.written_divisor {
            Some(divisor) if !is_decimal => {
                format!("{} * {}", short(lowered / below.divisor), self.operand(divisor, operator_power("*")))
            }
            _ => Style::at(copy, limit).number(&short(lowered)),
        };
        Some(self.set_limit(threshold, text))
    }

    /// Makes this the least value of the larger unit.
    fn set_limit(&self, threshold: &Threshold, text: String) -> Placement {
        let comparison = &self.copy[threshold.comparison];
        let (limit, operator) = (comparison.children[1], if comparison.label.starts_with('<') { "<" } else { ">=" });
        self.put(limit, self.copy[limit].outer, text).and(self.put(limit, comparison.mark, operator))
    }

    /// `n >= 1024` becomes `Number(n.toFixed(digits)) >= 1024`, for digits that are not constant.
    fn compare_rounded(&self, threshold: &Threshold) -> Option<Placement> {
        let (copy, below) = (self.copy, &threshold.below);
        let digits = copy.text(*copy[below.rounding.call].children.get(1).filter(|_| below.step().is_none())?);
        let value = copy[threshold.comparison].children[0];
        if below.divisor == 1.0 {
            let envelope = Envelope { needs: RECEIVER, ..Envelope::call("Number(", format!(".toFixed({digits}))")) };
            return Some(self.surround(value, &envelope));
        }
        let divisor = self.operand(below.written_divisor?, operator_power("**"));
        let rounded = Envelope::call("Number((", format!(" / {divisor}).toFixed({digits}))"));
        let step = self.set_limit(threshold, (threshold.limit / below.divisor).to_string());
        self.can_surround(value)
            .then(|| self.surround(value, &Envelope { needs: operator_power("*"), ..rounded }).and(step))
    }

    /// Where the unit is worked out, not chosen by tests: one more step if the rounded value reaches the base.
    fn carry_to_next_unit(&self) -> Option<Placement> {
        let copy = self.copy;
        let lookup = copy.lookups().into_iter().find(|lookup| copy.definition(lookup.index).is_some())?;
        let symbol = copy[lookup.index].symbol?;
        let base_of = |rounding: Rounding| {
            copy.ingredients_of(rounding.operand).into_iter().find_map(|id| {
                match (copy.operation(id), &copy[id].children[..]) {
                    ("**", &[base, power]) | ("pow", &[_, base, power]) if copy[power].symbol == Some(symbol) => {
                        Some(base)
                    }
                    _ => None,
                }
            })
        };
        let mut roundings = (1..copy.nodes.len()).filter_map(|id| copy.rounding(id));
        let (rounding, base) = roundings.find_map(|rounding| Some((rounding, base_of(rounding)?)))?;
        // `Math.round(x * 100) / 100` is one rounding.
        let is_scaled_back = copy.operation(copy[rounding.call].parent) == "/";
        let call = if is_scaled_back { copy[rounding.call].parent } else { rounding.call };
        let value = match copy.definition(rounding.operand) {
            Some(value) => copy.text(call).replacen(copy.text(rounding.operand), &self.operand(value, RECEIVER), 1),
            None => copy.text(call).to_owned(),
        };
        let value = if copy.is_math(rounding.call) { value } else { format!("Number({value})") };
        let first_use = copy.ingredients_of(call).into_iter().filter(|&id| copy[id].symbol == Some(symbol)).min()?;
        let statement = copy.ancestors(first_use).find(|&id| copy[id].parent == copy.symbols[symbol].scope)?;
        let (index, last) = (copy.text(lookup.index), self.last_index(&lookup, statement)?);
        let test = format!("{index} < {last} && {value} >= {}", copy.text(base));
        let mut writer = CodeWriter::new(self, statement, self.before.focus, &[]);
        writer.make_assignable(symbol);
        let way = self.put_if(&test, &format!("{index}++"), statement, Beside::Before)?;
        (copy[statement].kind != Syntax::Loop).then(|| way.and(writer.placement))
    }
}
