//! Finds places for a change in a copy that is built so differently that the matching gives none, or the wrong one.

use super::changes::FixChange;
use super::lists::Beside;
use super::literal::{content, is_flags, is_pattern, rewritten};
use super::matching::are_synonyms;
use super::placement::{Placement, Transplant, order};
use super::tree::{CodeTree, NodeId, ROOT, SymbolId, Syntax, span};
use super::writer::CodeWriter;

/// How many places are tried for one change.
pub const MOST_PLACES: usize = 4;

impl Transplant<'_> {
    /// The change at each place that looks like its own, and then at all of them.
    pub fn place_loosely(&self, change: &FixChange) -> Vec<Placement> {
        let mut ways: Vec<Placement> = match *change {
            FixChange::Relabel { old, new } if is_pattern(self.before, old) => self.in_each_pattern(old, new),
            FixChange::Relabel { old, new } => {
                self.lookalikes(old).into_iter().filter_map(|own| self.relabel(old, new, own)).collect()
            }
            FixChange::Replace { old, new, core: Some(core) } if core.0 == old => {
                self.in_same_role(old).into_iter().filter_map(|own| self.replace(old, new, Some(core), own)).collect()
            }
            FixChange::Replace { old, new, .. } => {
                let replace =
                    |own| Transplant { bound: &self.bindings(old, own), ..*self }.replace(old, new, None, own);
                // The copy may write out again and again what the source has a constant for.
                let everywhere = |own| {
                    let reads = Some(self.copy.reads(own)).filter(|reads| reads.len() > 1)?;
                    reads.into_iter().map(replace).collect::<Option<Placement>>()
                };
                let places = self.lookalikes(old);
                places.iter().copied().filter_map(replace).chain(places.iter().copied().find_map(everywhere)).collect()
            }
            FixChange::Splice { parent, at, ref old, ref new } => match (&old[..], &new[..]) {
                ([], &[new]) if self.after.is_statement(new) => return self.weighed(self.beside_variable(new, parent)),
                ([], _) if matches!(self.before[parent].kind, Syntax::Call | Syntax::Method) => {
                    self.lookalikes(parent).into_iter().filter_map(|own| self.add_items(parent, at, new, own)).collect()
                }
                _ => Vec::new(),
            },
        };
        ways = self.weighed(ways).into_iter().map(|way| self.keeping_result(change.anchor(), way)).collect();
        if ways.len() > 1 {
            ways.push(ways.iter().cloned().collect());
        }
        self.weighed(ways)
    }

    /// Whether two nodes are the same operation, whatever they work on.
    fn is_lookalike(&self, old: NodeId, own: NodeId) -> bool {
        let (before, copy) = (self.before, self.copy);
        let (node, other) = (&before[old], &copy[own]);
        match node.kind {
            _ if node.kind != other.kind || node.kind == Syntax::Name => false,
            Syntax::Call => {
                let (callee, own_callee) = (node.children[0], other.children[0]);
                let is_recursive = before[callee].label == before.name && copy[own_callee].label == copy.name;
                is_recursive || self.kin.is_same(callee, own_callee)
            }
            _ => node.label == other.label || are_synonyms(&node.label, &other.label),
        }
    }

    /// The copy's expressions that pass a test, those most like `old` first.
    fn likeliest(&self, old: NodeId, test: impl Fn(NodeId) -> bool) -> Vec<NodeId> {
        let mut found: Vec<NodeId> =
            (1..self.copy.nodes.len()).filter(|&own| self.copy.is_expression(own) && test(own)).collect();
        found.sort_by(|&a, &b| self.kin.likeness(old, b).total_cmp(&self.kin.likeness(old, a)));
        found.truncate(MOST_PLACES);
        found
    }

    fn lookalikes(&self, old: NodeId) -> Vec<NodeId> {
        self.likeliest(old, |own| self.before.is_expression(old) && self.is_lookalike(old, own))
    }

    /// The expressions that the copy uses as the source uses `old`, and the value of the variable that it stands for.
    fn in_same_role(&self, old: NodeId) -> Vec<NodeId> {
        let (before, copy) = (self.before, self.copy);
        let is_walked = |tree: &CodeTree, id: NodeId| match (tree.parent(id).kind, &*tree.parent(id).label) {
            (Syntax::Loop, "of") => tree.position(id) == 1,
            (Syntax::Method, "forEach" | "map") => tree.position(id) == 0,
            _ => false,
        };
        let variable = before[old].symbol.and_then(|symbol| self.kin.symbols.get(&symbol));
        self.likeliest(old, |own| {
            self.is_lookalike(old, own)
                || before.is_expression(before[old].parent)
                    && self.is_lookalike(before[old].parent, copy[own].parent)
                    && before.position(old) == copy.position(own)
                || is_walked(before, old) && is_walked(copy, own)
                || variable.is_some_and(|&variable| copy.symbols[variable].value == Some(own))
        })
    }

    /// For each variable that comes into `old` from outside, what `own` has in its place, such as `String(url)`.
    pub fn bindings(&self, old: NodeId, own: NodeId) -> Vec<(SymbolId, NodeId)> {
        let (before, copy) = (self.before, self.copy);
        let bind = |name: NodeId| {
            before.symbol(name).filter(|symbol| symbol.scope != ROOT && !before.holds(old, symbol.scope))?;
            let user = before[name].parent;
            let likeness = |id: NodeId| if (user, id) == (old, own) { f32::MAX } else { self.kin.likeness(user, id) };
            let users = copy.subtree(own).filter(|&id| self.is_lookalike(user, id));
            let own_user = users.max_by(|&a, &b| likeness(a).total_cmp(&likeness(b)))?;
            let value = *copy[own_user].children.get(before.position(name)).filter(|&&id| copy.is_expression(id))?;
            Some((*self.fix.symbols.get(&before[name].symbol?)?, value))
        };
        before.subtree(old).filter_map(bind).collect()
    }

    /// In each pattern of the copy: the fixed pattern for the part that is the buggy one, the change, or the whole.
    fn in_each_pattern(&self, old: NodeId, new: NodeId) -> Vec<Placement> {
        let copy = self.copy;
        let ((old_body, _), (new_body, new_flags)) = (content(self.before, old), content(self.after, new));
        let ways = |own: NodeId| {
            let (body, flags) = content(copy, own);
            let put = |body: &str, flags: &str| {
                Placement::default().with([self.edit(own, copy[own].range, rewritten(copy, own, body, flags), 0)])
            };
            let is_rewritten = old_body != new_body && !is_flags(copy, own);
            let part = (is_rewritten && body.contains(old_body)).then(|| put(&body.replace(old_body, new_body), flags));
            let both: String = flags.chars().chain(new_flags.chars().filter(|&flag| !flags.contains(flag))).collect();
            [part, self.relabel(old, new, own), is_rewritten.then(|| put(new_body, &both))]
        };
        self.likeliest(old, |own| is_pattern(copy, own)).into_iter().flat_map(ways).flatten().collect()
    }

    /// A new statement about one variable goes right where the copy sets a variable that it uses in the same ways.
    fn beside_variable(&self, new: NodeId, origin: NodeId) -> Vec<Placement> {
        let (before, after, copy) = (self.before, self.after, self.copy);
        let variables = after.subtree(new).filter_map(|id| after[id].symbol);
        let known = variables.filter(|&it| after.symbols[it].scope != ROOT);
        let Some((subject, old)) = known.filter_map(|it| Some((it, self.fix.origin(it)?))).max() else {
            return Vec::new();
        };
        let shared_uses = |own: &SymbolId| {
            let is_shared = |&&name: &&NodeId| {
                copy.symbols[*own].mentions.iter().any(|&other| {
                    self.is_lookalike(before[name].parent, copy[other].parent)
                        && before.position(name) == copy.position(other)
                })
            };
            before.symbols[old].mentions.iter().filter(|&&name| !before[name].is_target).filter(is_shared).count()
        };
        let mut candidates: Vec<SymbolId> =
            (0..copy.symbols.len()).filter(|own| copy.symbols[*own].scope != ROOT && shared_uses(own) > 0).collect();
        candidates.sort_by_key(|own| std::cmp::Reverse(shared_uses(own)));
        let place = |own: SymbolId| {
            let name = *copy.symbols[own].mentions.iter().rfind(|&&name| copy[name].is_target)?;
            let setter = copy.ancestors(name).find(|&id| copy.is_statement(id) || copy[id].kind == Syntax::Function)?;
            let (site, side) = match copy[setter].kind {
                Syntax::Loop | Syntax::Function => {
                    (*copy[*copy[setter].children.last()?].children.first()?, Beside::Before)
                }
                Syntax::Var | Syntax::Effect => (setter, Beside::After),
                _ => return None,
            };
            Transplant { bound: &[(subject, name)], ..*self }.insert_statement(new, site, side, origin)
        };
        let mut ways: Vec<Placement> = candidates.into_iter().filter_map(place).take(MOST_PLACES).collect();
        // The source may reach all values in one loop that the copy reaches in a loop and a last step.
        if let [first, second, ..] = &ways[..] {
            ways.push(first.clone().and(second.clone()));
        }
        ways
    }

    /// `list.sort();` becomes `list = [...list].sort();` where the source uses the result that the copy throws away.
    fn keeping_result(&self, old: NodeId, way: Placement) -> Placement {
        let (before, copy) = (self.before, self.copy);
        let is_thrown_away =
            |tree: &CodeTree, id: NodeId| tree[id].kind == Syntax::Method && tree.parent(id).kind == Syntax::Effect;
        let assignment = || {
            let edit =
                way.edits.first().filter(|_| !before.ancestors(old).take(2).any(|id| is_thrown_away(before, id)))?;
            let call = (1..copy.nodes.len()).rfind(|&id| {
                is_thrown_away(copy, id) && copy.module(id).path == edit.file && copy[id].range.contains(edit.range)
            })?;
            let is_in_callback = |id: NodeId| copy[id].kind == Syntax::Function && copy[id].range.contains(edit.range);
            if copy.subtree(call).any(is_in_callback) {
                return None;
            }
            let name = (call..copy[call].end).find(|&id| copy[id].kind != Syntax::Method)?;
            let mut writer = CodeWriter::new(self, call, old, &[]);
            writer.make_assignable(copy[name].symbol?);
            let (start, text) = (copy[call].outer.start, format!("{1}{0}={0}", writer.style.space(), copy.text(name)));
            Some(writer.placement.with([self.edit(call, span(start, start), text, order::RETURN)]))
        };
        let assignment = assignment().unwrap_or_default();
        way.and(assignment)
    }
}
