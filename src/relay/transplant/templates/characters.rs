//! Carries a fix that keeps characters whole: the copy works on a list of them, or drops the half that a cut leaves.

use super::cuts::StringUse;
use super::each_and_all;
use super::writing::Envelope;
use crate::proof::character_lists_in;
use crate::relay::transplant::edit::Edit;
use crate::relay::transplant::placement::{Placement, Transplant};
use crate::relay::transplant::style::Style;
use crate::relay::transplant::tree::{NodeId, Syntax, span};
use crate::relay::transplant::values::ValueKind;

/// The code units of which two make one character.
const SURROGATES: std::ops::RangeInclusive<f64> = 0xD800 as f64..=0xDFFF as f64;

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

    /// The best ways to mend a cut, for a fix that makes a list of characters. Dropping the half comes first: it copies no
    /// long text, and keeps to a limit that a server or a caller counts in code units.
    pub(super) fn cut_whole_characters(&self) -> Vec<Placement> {
        let Some((list, text)) = self.character_list() else { return Vec::new() };
        [self.trim_cuts(), self.count_and_cut_list(list, text)].concat()
    }

    pub(super) fn use_characters(&self) -> Vec<Placement> {
        let mut ways = self.character_list().map(|(list, text)| self.use_list(list, text)).unwrap_or_default();
        if !ways.is_empty() || self.minds_surrogates() {
            ways.splice(..0, self.trim_cuts());
        }
        ways
    }

    /// Whether edits cut a string by characters, and leave a test of its length in code units.
    pub fn mixes_units(&self, edits: &[Edit]) -> bool {
        let copy = self.copy;
        let is_listed = |site: NodeId| {
            let is_list = |edit: &&Edit| character_lists_in(&edit.text) > 0;
            edits.iter().filter(is_list).any(|edit| edit.range.start == copy[site].outer.start)
        };
        let is_left = |site: NodeId| {
            !edits
                .iter()
                .any(|edit| edit.range.start <= copy[site].range.start && copy[site].outer.start <= edit.range.end)
        };
        let mut tests = copy.sites_of(StringUse::Count).filter(|&site| copy.is_comparison(copy.parent(site).parent));
        tests.any(|test| {
            is_left(test) && copy.sites_of(StringUse::Cut).any(|cut| is_listed(cut) && copy.reads(test).contains(&cut))
        })
    }

    /// Cuts that are written alike, as in two branches, go together. Last come all of them.
    fn trim_cuts(&self) -> Vec<Placement> {
        let copy = self.copy;
        // What a segmenter keeps together is more than a pair of code units.
        if (1..self.after.nodes.len()).any(|id| self.after.operation(id) == "segment" && self.fix.is_new(id)) {
            return Vec::new();
        }
        let cuts: Vec<NodeId> = copy.blind_cuts().filter(|&cut| !copy.takes_initials(cut)).collect();
        let trim = |same: Vec<NodeId>| same.into_iter().filter_map(|cut| self.drop_halves(cut)).collect();
        let mut ways = each_and_all(copy.by_spelling(&cuts).into_iter().map(trim).collect());
        // A snippet has another cut for a text without a match, which the cases do not reach.
        if cuts.iter().any(|&cut| copy.blind_bounds(cut) == [true; 2]) {
            ways.reverse();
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
        let [is_start_blind, is_end_blind] = copy.blind_bounds(cut);
        let (start, end) = (is_start_blind.then_some(r"^[\uDC00-\uDFFF]"), is_end_blind.then_some(r"[\uD800-\uDBFF]$"));
        let pattern = match (start, end) {
            (Some(start), Some(end)) => format!("/{start}|{end}/g"),
            (start, end) => format!("/{}/", start.or(end)?),
        };
        // Before a trim, it would lay bare a space that the copy kept.
        let cut = if matches!(copy.operation(copy[cut].parent), "trim" | "trimEnd") { copy[cut].parent } else { cut };
        self.surround_or_chain(cut, &self.chained(cut, &format!(".replace({pattern}, {})", style.string(""))))
    }

    /// Where the copy uses strings, and what makes a list of one.
    fn list_sites(&self, list: NodeId, text: NodeId) -> Option<(Vec<NodeId>, Envelope)> {
        let copy = self.copy;
        // What `indexOf` finds is a place in code units.
        let is_by_count = |id: NodeId| match copy.string_use(id) {
            Some(StringUse::Cut) => copy.blind_bounds(copy[id].parent).contains(&true),
            other => other.is_some(),
        };
        let sites: Vec<NodeId> = (1..copy.nodes.len()).filter(|&id| is_by_count(id) && self.can_surround(id)).collect();
        let envelope = self.envelope(list, text, *sites.first()?)?;
        Some((sites, envelope))
    }

    fn list_in_place(&self, sites: &[NodeId], envelope: &Envelope) -> Placement {
        sites.iter().map(|&site| self.surround(site, envelope).and(self.as_list_use(site))).collect()
    }

    /// A string that is both counted and cut must be so in one unit. Strings of one name, as in two branches, go together.
    fn count_and_cut_list(&self, list: NodeId, text: NodeId) -> Vec<Placement> {
        let copy = self.copy;
        let Some((sites, envelope)) = self.list_sites(list, text) else { return Vec::new() };
        let uses =
            |site: NodeId| -> Vec<NodeId> { copy.reads(site).into_iter().filter(|it| sites.contains(it)).collect() };
        let is_count = |site: &NodeId| copy.string_use(*site) == Some(StringUse::Count);
        let is_first_count = |&site: &NodeId| uses(site).into_iter().find(is_count) == Some(site);
        let mut counts: Vec<NodeId> = sites.iter().copied().filter(is_first_count).collect();
        counts.retain(|&count| !uses(count).iter().all(is_count));
        let name = self.new_name(list).unwrap_or("chars");
        let mut ways = Vec::new();
        for same in copy.by_spelling(&counts) {
            ways.extend(
                same.iter().map(|&it| self.list_once(&uses(it), &envelope, name)).collect::<Option<Placement>>(),
            );
            ways.push(same.iter().map(|&it| self.list_in_place(&uses(it), &envelope)).collect());
        }
        ways
    }

    fn use_list(&self, list: NodeId, text: NodeId) -> Vec<Placement> {
        let copy = self.copy;
        let Some((sites, envelope)) = self.list_sites(list, text) else { return Vec::new() };
        let in_place = |sites: &[NodeId]| self.list_in_place(sites, &envelope);
        let others: Vec<NodeId> =
            sites.iter().copied().filter(|&site| copy.string_use(site) != Some(StringUse::Count)).collect();
        let mut ways = self.count_and_cut_list(list, text);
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
            let whole: Vec<Placement> = ways.first().cloned().into_iter().chain([in_place(&sites)]).collect();
            ways.extend(whole.into_iter().map(|way| way.and(floor.clone())));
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
