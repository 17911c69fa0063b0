//! Carries a fix that keeps characters whole: the copy works on a list of them, or drops the half that a cut leaves.

use super::each_and_all;
use super::writing::Envelope;
use crate::relay::transplant::placement::{Placement, Transplant};
use crate::relay::transplant::style::Style;
use crate::relay::transplant::tree::{CodeTree, NodeId, Syntax, span};
use crate::relay::transplant::values::ValueKind;

/// The code units of which two make one character.
const SURROGATES: std::ops::RangeInclusive<f64> = 0xD800 as f64..=0xDFFF as f64;

/// What is done with a string that depends on where its characters start.
#[derive(Clone, Copy, PartialEq)]
enum StringUse {
    Count,
    Cut,
    Pick,
    Split,
}

impl CodeTree {
    fn string_use(&self, id: NodeId) -> Option<StringUse> {
        let parent = self.parent(id);
        if self.position(id) > 0 || !self.varies(id) || self.value_kind(id).is_some_and(|kind| kind != ValueKind::Text)
        {
            return None;
        }
        match (self.operation(self[id].parent), parent.children.get(1..)?) {
            ("length", _) => Some(StringUse::Count),
            ("slice" | "substring" | "substr", _) => Some(StringUse::Cut),
            ("[]" | "charAt" | "at", [_]) => Some(StringUse::Pick),
            ("split", &[empty]) if self[empty].kind == Syntax::Text && self[empty].label.is_empty() => {
                Some(StringUse::Split)
            }
            _ => None,
        }
    }
}

impl Transplant<'_> {
    /// The list that the fixed source makes of a string, and the string.
    pub(super) fn character_list(&self) -> Option<(NodeId, NodeId)> {
        let (before, after) = (self.before, self.after);
        let splits_or_cuts = (1..before.nodes.len()).any(|id| before.string_use(id).is_some());
        let makes_list = |id: NodeId| {
            let is_conversion = after[id].kind == Syntax::Array || after.operation(id) == "from";
            let text = after.main_operand(id).filter(|_| is_conversion && self.fix.is_new(id))?;
            // A segmenter stands between the string and the list.
            let text = after.main_operand(text).filter(|_| after.operation(text) == "segment").unwrap_or(text);
            let old = after[text].symbol.and_then(|symbol| before.symbols[self.fix.origin(symbol)?].declaration);
            let kind = after.value_kind(text).or_else(|| before.value_kind(old?));
            let is_mapped = after.operation(after[id].parent) == "map" && after.parent(text).label == "segment";
            kind.is_none_or(|kind| kind == ValueKind::Text)
                .then_some((if is_mapped { after[id].parent } else { id }, text))
        };
        (1..after.nodes.len()).filter(|_| splits_or_cuts).find_map(makes_list)
    }

    pub(super) fn use_characters(&self) -> Vec<Placement> {
        let copy = self.copy;
        let mut ways = self.character_list().map(|(list, text)| self.use_list(list, text)).unwrap_or_default();
        let uses = |kind: StringUse| (1..copy.nodes.len()).filter(move |&id| copy.string_use(id) == Some(kind));
        if !ways.is_empty() || self.minds_surrogates() {
            let trimmed =
                each_and_all(uses(StringUse::Cut).filter_map(|site| self.drop_halves(copy[site].parent)).collect());
            // Code around the copy may count the string, and a cut by characters would no longer agree with it.
            let at = if uses(StringUse::Count).next().is_none() { 0 } else { ways.len() };
            ways.splice(at..at, trimmed);
        }
        ways
    }

    /// Whether the fix tests for the halves of a character.
    fn minds_surrogates(&self) -> bool {
        let after = self.after;
        let is_sign = |id: NodeId| match after[id].kind {
            Syntax::Number => after.number(id).is_some_and(|code| SURROGATES.contains(&code)),
            Syntax::Regex => after[id].label.to_lowercase().contains(r"\ud800"),
            _ => matches!(after.operation(id), "codePointAt" | "isWellFormed" | "toWellFormed"),
        };
        (1..after.nodes.len()).any(|id| is_sign(id) && self.fix.is_new(id))
    }

    /// Takes half a character off each end of a piece at which the string was cut.
    fn drop_halves(&self, cut: NodeId) -> Option<Placement> {
        let (copy, style) = (self.copy, Style::at(self.copy, cut));
        let bounds = &copy[cut].children[1..];
        let start = (copy.number(*bounds.first()?) != Some(0.0)).then_some(r"^[\uDC00-\uDFFF]");
        let end = (bounds.len() > 1).then_some(r"[\uD800-\uDBFF]$");
        let pattern = match (start, end) {
            (Some(start), Some(end)) => format!("/{start}|{end}/g"),
            (start, end) => format!("/{}/", start.or(end)?),
        };
        self.surround_all(&[cut], &self.chained(cut, &format!(".replace({pattern}, {})", style.string(""))))
    }

    fn use_list(&self, list: NodeId, text: NodeId) -> Vec<Placement> {
        let copy = self.copy;
        let sites: Vec<NodeId> =
            (1..copy.nodes.len()).filter(|&id| copy.string_use(id).is_some() && self.can_surround(id)).collect();
        let Some(envelope) = sites.first().and_then(|&site| self.envelope(list, text, site)) else { return Vec::new() };
        let in_place = |sites: &[NodeId]| -> Placement {
            sites.iter().map(|&site| self.surround(site, &envelope).and(self.as_list_use(site))).collect()
        };
        let (counts, others): (Vec<NodeId>, Vec<NodeId>) =
            sites.iter().partition(|&&site| copy.string_use(site) == Some(StringUse::Count));
        let mut ways = Vec::new();
        let name = self.new_name(list).unwrap_or("chars");
        // A string that is both counted and cut must be so in one unit.
        for &count in &counts {
            let reads: Vec<NodeId> = copy.reads(count).into_iter().filter(|read| sites.contains(read)).collect();
            let is_first_count = reads.iter().find(|read| counts.contains(read)) == Some(&count);
            if is_first_count && reads.iter().any(|read| others.contains(read)) {
                ways.extend(self.list_once(&reads, &envelope, name));
                ways.push(in_place(&reads));
            }
        }
        ways.extend(others.chunks(1).chain([&others[..], &sites[..]]).map(in_place));
        for kind in [StringUse::Pick, StringUse::Cut] {
            ways.push(in_place(
                &others.iter().copied().filter(|&site| copy.string_use(site) == Some(kind)).collect::<Vec<_>>(),
            ));
        }
        // `substring` takes a negative end for zero, and `slice` counts it from the end.
        let is_open_end =
            |&end: &NodeId| copy.parent(end).label.starts_with("substr") && copy.varies(end) && !copy.is_math(end);
        let ends: Vec<NodeId> =
            others.iter().filter_map(|&site| copy.parent(site).children.get(2).copied()).filter(is_open_end).collect();
        if let Some(floor) = self.surround_all(&ends, &Envelope::call("Math.max(0, ", ")")).filter(|_| !ends.is_empty())
        {
            ways.extend(ways.first().cloned().map(|first| first.and(floor)));
        }
        ways
    }

    /// One list for several uses, unless the string may still be missing where the first of them is.
    fn list_once(&self, reads: &[NodeId], envelope: &Envelope, name: &str) -> Option<Placement> {
        let copy = self.copy;
        let reaches_all = |&statement: &NodeId| copy.reads_from(statement, reads) == reads;
        let statement = copy.statements_before(reads[0]).into_iter().rfind(reaches_all)?;
        let is_checked_first = copy.reads(reads[0]).iter().any(|read| (statement..reads[0]).contains(read));
        let way = self.prepare(reads, envelope, name, statement).filter(|_| !is_checked_first)?;
        Some(reads.iter().map(|&read| self.as_list_use(read)).chain([way]).collect())
    }

    /// Makes the operation on a string give the same from a list.
    fn as_list_use(&self, site: NodeId) -> Placement {
        let (copy, user) = (self.copy, self.copy[site].parent);
        let (node, empty) = (&copy[user], Style::at(copy, site).string(""));
        let rest = span(copy[site].outer.end, node.range.end);
        match copy.string_use(site) {
            Some(StringUse::Cut) => {
                let joined = self.continued(user, &format!(".join({empty})"), &Style::at(copy, site));
                self.put(user, node.mark, "slice").and(self.put(user, span(rest.end, rest.end), joined))
            }
            Some(StringUse::Pick) if node.label == "charAt" => {
                let picked = self.put(user, rest, format!("[{}]", copy.text(node.children[1])));
                // `charAt` gives an empty string past the end.
                picked.and(self.surround(user, &Envelope { layer: 1, ..Envelope::operation("??", &empty) }))
            }
            Some(StringUse::Split) => self.put(user, rest, ""),
            _ => Placement::default(),
        }
    }
}
