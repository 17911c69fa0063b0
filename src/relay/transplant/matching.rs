//! Finds which nodes and names of one tree play the part of which in another.

use std::cell::Cell;

use rustc_hash::FxHashMap;

use super::align::{align, overlap, pair_greedily};
use super::tree::{CodeTree, NodeId, ROOT, SymbolId, Syntax, mirrored};

/// What it costs to step over a node that the other side lacks.
const SKIP: f32 = 0.05;
/// What it costs to pair statements or properties out of order.
const REORDERING: f32 = 1.5;

/// The likeness at which two nodes in corresponding places are one piece of code, and that at which they are wherever
/// they stand. A constant's value needs a little less, since its use has vouched for it.
pub const ALIKE: f32 = 0.5;
pub const ALIKE_ANYWHERE: f32 = 0.6;
const ALIKE_AS_A_VALUE: f32 = 0.45;
/// A lone name or number scores no more than this, and is too common to be followed when it moves.
const TRIVIAL_SCORE: f32 = 1.5;

/// How many times over a pair of pieces counts if they are the function, or have one name: in a copy, and in a version.
const LIKELY_PAIR: f32 = 1.5;
const CERTAIN_PAIR: f32 = 1000.0;

/// Each pair of matched mentions is one vote that two names correspond. A version keeps its names unless all else says
/// otherwise, a copy keeps the order of its parameters, and a copy's names say little.
const VOTES_OF_A_DECLARATION: f32 = 1.5;
const VOTES_OF_A_NAME_IN_A_COPY: f32 = 2.0;
const VOTES_OF_A_PARAMETER: f32 = 50.0;
const VOTES_OF_A_NAME_IN_A_VERSION: f32 = 100.0;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Relation {
    /// Two versions of one function, where names mostly stay and order matters.
    Versions,
    Copies,
}

/// The best way to go on from two nodes.
#[derive(Clone, Copy, PartialEq)]
pub enum MatchStep {
    Pair,
    /// Into a child on one side.
    Descend(NodeId, NodeId),
    /// From a name to its constant value on one side.
    Follow(NodeId, NodeId),
    Stop,
}

pub struct Matching<'a> {
    pub left: &'a CodeTree,
    pub right: &'a CodeTree,
    relation: Relation,
    scores: Vec<Cell<f32>>,
    /// For each node on the left. A constant that is written out twice has two.
    pub partners: Vec<Vec<NodeId>>,
    pub is_taken: Vec<bool>,
    pub symbols: FxHashMap<SymbolId, SymbolId>,
    /// The pieces that belong together.
    pub pieces: Vec<(NodeId, NodeId)>,
}

impl<'a> Matching<'a> {
    pub fn of(left: &'a CodeTree, right: &'a CodeTree, relation: Relation) -> Matching<'a> {
        let inputs = left.inputs.iter().zip(&right.inputs).filter_map(|(a, b)| a.zip(*b));
        let mut matching = Matching {
            left,
            right,
            relation,
            scores: Vec::new(),
            partners: Vec::new(),
            is_taken: Vec::new(),
            symbols: inputs.collect(),
            pieces: Vec::new(),
        };
        // The shapes tell which names correspond, and those then tell like shapes apart.
        for _ in 0..2 {
            matching.match_nodes();
            matching.match_symbols();
        }
        matching
    }

    fn match_nodes(&mut self) {
        let (left, right) = (self.left, self.right);
        self.scores = vec![Cell::new(f32::NAN); left.nodes.len() * right.nodes.len()];
        (self.partners, self.is_taken) = (vec![Vec::new(); left.nodes.len()], vec![false; right.nodes.len()]);
        let mut scored = Vec::new();
        for &a in &left[ROOT].children {
            for &b in &right[ROOT].children {
                let is_focus = left.holds(a, left.focus) && right.holds(b, right.focus);
                let (a, b) = if is_focus { (left.focus, right.focus) } else { (a, b) };
                let is_named_alike = self.is_same_declaration(a, b);
                if is_focus || is_named_alike || self.likeness(a, b) > ALIKE {
                    let is_certain = self.relation == Relation::Versions && (is_focus || is_named_alike);
                    let bonus = if is_certain {
                        CERTAIN_PAIR
                    } else if is_focus || is_named_alike {
                        LIKELY_PAIR
                    } else {
                        1.0
                    };
                    scored.push((self.score(a, b) * self.likeness(a, b) * bonus, a, b));
                }
            }
        }
        self.pieces = pair_greedily(scored);
        self.pieces.clone().into_iter().for_each(|(a, b)| self.record(a, b));
        self.recover_moved();
    }

    fn is_same_declaration(&self, a: NodeId, b: NodeId) -> bool {
        let (own, other) = (self.left.declared(a), self.right.declared(b));
        own.first().zip(other.first()).is_some_and(|(own, other)| {
            let name = &self.left.symbols[*own].name;
            self.symbols.get(own) == Some(other) || name.len() > 2 && *name == self.right.symbols[*other].name
        })
    }

    /// Pairs what is left over, wherever it stands.
    fn recover_moved(&mut self) {
        let mut scored = Vec::new();
        for a in (1..self.left.nodes.len()).filter(|&a| self.partners[a].is_empty()) {
            for b in (1..self.right.nodes.len()).filter(|&b| !self.is_taken[b]) {
                if self.left[a].kind == self.right[b].kind
                    && self.score(a, b) > TRIVIAL_SCORE
                    && self.likeness(a, b) > ALIKE_ANYWHERE
                {
                    scored.push((self.score(a, b) * self.likeness(a, b), a, b));
                }
            }
        }
        scored.sort_by(|a, b| b.0.total_cmp(&a.0));
        for (_, a, b) in scored {
            if self.partners[a].is_empty() && !self.is_taken[b] && self.step(a, b).1 == MatchStep::Pair {
                self.record(a, b);
            }
        }
    }

    fn record(&mut self, a: NodeId, b: NodeId) {
        match self.step(a, b).1 {
            MatchStep::Pair if !self.partners[a].contains(&b) => {
                self.partners[a].push(b);
                self.is_taken[b] = true;
                self.children(a, b).1.into_iter().for_each(|(a, b)| self.record(a, b));
            }
            MatchStep::Follow(value, other) if value != a && !self.partners[a].contains(&b) => {
                self.partners[a].push(b);
                self.record(value, other);
            }
            MatchStep::Descend(a, b) => self.record(a, b),
            MatchStep::Follow(own, value) if own == a && self.partners[a].is_empty() => self.record(a, value),
            _ => {}
        }
    }

    fn match_symbols(&mut self) {
        let mut votes: FxHashMap<(SymbolId, SymbolId), f32> = FxHashMap::default();
        for (a, partners) in self.partners.iter().enumerate() {
            // A commit renames a variable only where the code around it stays.
            let is_in_context = |&&b: &&NodeId| {
                self.relation == Relation::Copies
                    || self.likeness(self.left[a].parent.max(1), self.right[b].parent.max(1)) > ALIKE_ANYWHERE
            };
            for pair in
                partners.iter().filter(is_in_context).filter_map(|&b| self.left[a].symbol.zip(self.right[b].symbol))
            {
                *votes.entry(pair).or_default() += if self.left[a].is_target { VOTES_OF_A_DECLARATION } else { 1.0 };
            }
        }
        let is_same_code = self.relation == Relation::Versions;
        for pair in self.left.inputs.iter().zip(&self.right.inputs).filter_map(|(a, b)| a.zip(*b)) {
            *votes.entry(pair).or_default() += VOTES_OF_A_PARAMETER;
        }
        for (a, own) in self.left.symbols.iter().enumerate() {
            for (b, other) in self.right.symbols.iter().enumerate().filter(|(_, other)| other.name == own.name) {
                let is_same_scope = own.scope == ROOT && other.scope == ROOT
                    || self.partners[own.scope].contains(&other.scope)
                    || votes.contains_key(&(a, b));
                if is_same_scope && (is_same_code || own.name.len() > 2) {
                    *votes.entry((a, b)).or_default() +=
                        if is_same_code { VOTES_OF_A_NAME_IN_A_VERSION } else { VOTES_OF_A_NAME_IN_A_COPY };
                }
            }
        }
        let scored = votes.into_iter().map(|((a, b), count)| (count, a, b));
        self.symbols = pair_greedily(scored.collect()).into_iter().collect();
    }

    pub fn score(&self, a: NodeId, b: NodeId) -> f32 {
        let known = &self.scores[a * self.right.nodes.len() + b];
        if known.get().is_nan() {
            // Constants may refer to each other in a circle.
            known.set(0.0);
            known.set(self.step(a, b).0);
        }
        known.get()
    }

    /// From 0 to 1: how much of both subtrees is matched.
    pub fn likeness(&self, a: NodeId, b: NodeId) -> f32 {
        let weight = |tree: &CodeTree, id: NodeId| tree.subtree(id).map(|id| weight(tree[id].kind)).sum::<f32>();
        (2.0 * self.score(a, b) / (weight(self.left, a) + weight(self.right, b))).min(1.0)
    }

    pub fn step(&self, a: NodeId, b: NodeId) -> (f32, MatchStep) {
        let mut best =
            self.own_score(a, b).map_or((0.0, MatchStep::Stop), |own| (own + self.children(a, b).0, MatchStep::Pair));
        let mut consider = |score: f32, step: MatchStep| {
            if score - SKIP > best.0 {
                best = (score - SKIP, step);
            }
        };
        self.left[a].children.iter().for_each(|&child| consider(self.score(child, b), MatchStep::Descend(child, b)));
        self.right[b].children.iter().for_each(|&child| consider(self.score(a, child), MatchStep::Descend(a, child)));
        let follow = match (self.left[a].kind, self.right[b].kind) {
            (Syntax::Name, Syntax::Name) => None,
            _ => self.left.definition(a).map(|value| (value, b)).or(self.right.definition(b).map(|value| (a, value))),
        };
        // A value counts only as a whole; else each use of a variable would stand for all that went into it.
        let is_whole = |&(a, b): &(NodeId, NodeId)| {
            let is_alike = self
                .own_score(a, b)
                .is_some_and(|own| self.left.is_literal(a) || 2.0 * own >= weight(self.left[a].kind));
            is_alike && self.likeness(a, b) > ALIKE_AS_A_VALUE
        };
        if let Some((a, b)) = follow.filter(is_whole) {
            consider(self.score(a, b), MatchStep::Follow(a, b));
        }
        best
    }

    /// Steps down to the first nodes that pair, if any do.
    pub fn core(&self, a: NodeId, b: NodeId) -> Option<(NodeId, NodeId)> {
        match self.step(a, b).1 {
            MatchStep::Pair | MatchStep::Follow(..) => Some((a, b)),
            MatchStep::Descend(a, b) => self.core(a, b),
            MatchStep::Stop => None,
        }
    }

    pub fn children(&self, a: NodeId, b: NodeId) -> (f32, Vec<(NodeId, NodeId)>) {
        let (own, other) = (&self.left[a].children, &self.right[b].children);
        if own.is_empty() || other.is_empty() {
            return (0.0, Vec::new());
        }
        // A receiver, a callee or a declared name is no argument or value.
        let has_head = |kind| matches!(kind, Syntax::Method | Syntax::Call | Syntax::Declarator | Syntax::Assign);
        let keeps_head = has_head(self.left[a].kind) && self.left[a].kind == self.right[b].kind;
        let score = |i: usize, j: usize| {
            if keeps_head && (i == 0) != (j == 0) { 0.0 } else { self.score(own[i], other[j]) }
        };
        let (total, pairs) = align(own.len(), other.len(), score);
        let straight = (total, pairs.into_iter().map(|(i, j)| (own[i], other[j])).collect());
        let is_unordered = self.relation == Relation::Copies
            && matches!(self.left[a].kind, Syntax::Block | Syntax::Object | Syntax::Switch | Syntax::Var);
        let crossed = match (&own[..], &other[..]) {
            ([_, _, ..], [_, _, ..]) if is_unordered => {
                let all = own.iter().flat_map(|&a| other.iter().map(move |&b| (self.score(a, b), a, b)));
                let mut pairs = pair_greedily(all.filter(|pair| pair.0 > 0.0).collect());
                pairs.sort();
                pairs
            }
            (&[p, q], &[r, s]) if self.may_cross(a, b) => vec![(p, s), (q, r)],
            (&[test, p, q], &[other, r, s]) if self.may_cross(a, b) => vec![(test, other), (p, s), (q, r)],
            _ => return straight,
        };
        let total =
            crossed.iter().map(|&(a, b)| self.score(a, b)).sum::<f32>() - if is_unordered { REORDERING } else { SKIP };
        if total > straight.0 { (total, crossed) } else { straight }
    }

    fn may_cross(&self, a: NodeId, b: NodeId) -> bool {
        let (own, other) = (&self.left[a], &self.right[b]);
        match (own.kind, other.kind, self.relation) {
            (Syntax::Binary, Syntax::Binary, Relation::Versions) => mirrored(&own.label) == Some(&other.label),
            (Syntax::Binary, Syntax::Binary, _) => mirrored(&own.label).is_some() || matches!(&*own.label, "&&" | "||"),
            (Syntax::If | Syntax::Conditional, _, Relation::Copies) => own.children.len() == 3,
            _ => false,
        }
    }

    /// Whether the operands of two paired nodes stand in opposite orders.
    pub fn is_crossed(&self, a: NodeId, b: NodeId) -> bool {
        matches!(self.children(a, b).1[..], [.., (_, first), (_, second)] if first > second)
    }

    /// What two nodes are worth as a pair, their children aside.
    fn own_score(&self, a: NodeId, b: NodeId) -> Option<f32> {
        use Syntax::*;
        let (own, other) = (&self.left[a], &self.right[b]);
        let share = match (own.kind, other.kind) {
            (Name, Name) => match own.symbol.and_then(|symbol| self.symbols.get(&symbol)) {
                Some(&symbol) if Some(symbol) == other.symbol => 1.0,
                _ if own.label == other.label && (own.label.len() > 2 || self.relation == Relation::Versions) => 0.9,
                Some(_) => 0.3,
                None => 0.6,
            },
            (Function, Function) | (Var, Var) | (Declarator, Declarator) => 1.0,
            _ if own.kind == other.kind && own.label == other.label => 1.0,
            (Regex | Text, Regex) | (Text, Text) | (Regex, Text) => {
                let is_pattern = own.kind == other.kind || own.label.len().min(other.label.len()) > 3;
                is_pattern.then(|| 0.15 + 0.75 * overlap(&own.label, &other.label).powi(2))?
            }
            (Method, Method) if are_synonyms(&own.label, &other.label) => 0.8,
            (Binary, Binary)
                if own.label.trim_matches(['=', '<', '>', '!']) == other.label.trim_matches(['=', '<', '>', '!']) =>
            {
                0.7
            }
            (Number, Name) if own.label == "0" && self.right.windows().any(|it| Some(it.bounds[1]) == other.symbol) => {
                1.0
            }
            (Loop, Loop) | (If, Conditional) | (Conditional, If) => 0.8,
            (Number, Text) | (Text, Number) => {
                let (code, text) = if own.kind == Number { (own, other) } else { (other, own) };
                let character = char::from_u32(code.label.parse().ok()?)?;
                text.label.chars().eq([character]).then_some(0.8)?
            }
            (Method | Member, Index) | (Index, Method | Member) | (Template, Binary) | (Binary, Template) => 0.15,
            _ if own.kind == other.kind => 0.15,
            _ => return None,
        };
        Some(share * weight(own.kind).min(weight(other.kind)))
    }

    /// Whether two subtrees are the same but for their names.
    pub fn is_same(&self, a: NodeId, b: NodeId) -> bool {
        let (own, other) = (&self.left[a], &self.right[b]);
        let is_same_label = match own.kind {
            Syntax::Name => own.symbol.and_then(|symbol| self.symbols.get(&symbol).copied()) == other.symbol,
            Syntax::Function | Syntax::Var | Syntax::Declarator => true,
            _ => own.label == other.label,
        };
        own.kind == other.kind
            && is_same_label
            && own.children.len() == other.children.len()
            && own.children.iter().zip(&other.children).all(|(&a, &b)| self.is_same(a, b))
    }

    /// Whether a node on the right has no partner that does the same operation, or has the same value.
    pub fn is_new(&self, b: NodeId) -> bool {
        let is_kept = |(a, partners): (NodeId, &Vec<NodeId>)| {
            let (own, other) = (&self.left[a], &self.right[b]);
            let is_same_call = own.kind != Syntax::Call || self.left.operation(a) == self.right.operation(b);
            partners.contains(&b) && own.kind == other.kind && own.label == other.label && is_same_call
        };
        !self.partners.iter().enumerate().any(is_kept)
    }

    /// Whether an expression on the right stands nowhere on the left.
    pub fn is_new_code(&self, b: NodeId) -> bool {
        (1..self.left.nodes.len()).all(|a| !self.is_same(a, b))
    }

    /// The symbol on the left that one on the right stands for.
    pub fn origin(&self, symbol: SymbolId) -> Option<SymbolId> {
        self.symbols.iter().find(|(_, other)| **other == symbol).map(|(own, _)| *own)
    }

    /// Whether a node on the right declares names, and the left has none of them.
    pub fn declares_only_new(&self, b: NodeId) -> bool {
        let declared = self.right.declared(b);
        !declared.is_empty() && declared.into_iter().all(|symbol| self.origin(symbol).is_none())
    }

    /// A node's best partner.
    pub fn partner(&self, a: NodeId) -> Option<NodeId> {
        self.partners[a].iter().copied().min_by(|&b, &c| self.likeness(a, c).total_cmp(&self.likeness(a, b)))
    }
}

/// How much a node says about where it is.
fn weight(kind: Syntax) -> f32 {
    match kind {
        Syntax::Regex => 4.0,
        Syntax::Method | Syntax::Member | Syntax::Property | Syntax::Text => 2.0,
        Syntax::Number | Syntax::Word => 1.5,
        Syntax::Name | Syntax::Binary | Syntax::Unary | Syntax::If | Syntax::Conditional | Syntax::Loop => 1.0,
        _ => 0.5,
    }
}

pub fn are_synonyms(a: &str, b: &str) -> bool {
    const GROUPS: [&[&str]; 8] = [
        &["slice", "substring", "substr"],
        &["replace", "replaceAll"],
        &["charCodeAt", "codePointAt", "charAt", "at"],
        &["includes", "indexOf"],
        &["exec", "match", "test", "search"],
        &["toLowerCase", "toLocaleLowerCase"],
        &["floor", "trunc"],
        &["toLocaleDateString", "toLocaleTimeString", "toLocaleString", "DateTimeFormat"],
    ];
    GROUPS.iter().any(|group| group.contains(&a) && group.contains(&b))
}
