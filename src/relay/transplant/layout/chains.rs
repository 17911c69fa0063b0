//! Where calls, and chains of calls and members, may break.

use super::doc::{Doc, GAP, SPACE, bracketed, broken_group, group, indent, parts, text};
use super::expressions::Breaker;
use super::settings::TrailingCommas;
use crate::relay::transplant::literal::content;
use crate::relay::transplant::tree::{NodeId, Syntax};

/// A chain of more calls has each on a line of its own, unless all their arguments are simple.
const MOST_CALLS_ON_A_LINE: usize = 2;
const SIMPLE_DEPTH: usize = 2;
const LONGEST_SIMPLE_PATTERN: usize = 5;

/// An argument is short if so many of it would fit on a line.
const SHORT_ARGUMENTS_IN_A_LINE: usize = 4;

#[derive(Clone, Copy, PartialEq)]
enum Link {
    Start(NodeId),
    /// `.name` or `[index]`.
    Lookup(NodeId),
    Arguments(NodeId),
}

impl Breaker<'_> {
    pub fn call(&self, id: NodeId) -> Option<Doc> {
        let (tree, node) = (self.tree, &self.tree[id]);
        if node.kind == Syntax::Call {
            let keyword = text(if node.label == "new" { "new " } else { "" });
            return Some(parts([keyword, self.expression(node.children[0])?, self.arguments(id)?]));
        }
        let lines = self.lines_of_chain(id);
        let print = |line: &Vec<Link>| line.iter().map(|&link| self.link(link)).collect::<Option<_>>().map(Doc::Parts);
        let docs: Vec<Doc> = lines.iter().map(print).collect::<Option<_>>()?;
        if docs.len() <= 2 {
            return Some(group(docs));
        }
        let further = docs[1..].iter().flat_map(|line| [Doc::Newline, line.clone()]);
        let expanded = group([docs[0].clone(), indent(further)]);
        let call_of = |link: &Link| match *link {
            Link::Start(call) => (tree[call].kind == Syntax::Call && tree[call].label != "new").then_some(call),
            Link::Arguments(call) => Some(call),
            Link::Lookup(_) => None,
        };
        let calls: Vec<NodeId> = lines.iter().flatten().filter_map(call_of).collect();
        let mut arguments = calls.iter().flat_map(|&call| &tree[call].children[1..]);
        let is_complex =
            calls.len() > MOST_CALLS_ON_A_LINE && !arguments.all(|&argument| self.is_simple(argument, SIMPLE_DEPTH));
        Some(if is_complex && self.settings.is_enforced || docs[..docs.len() - 1].iter().any(Doc::must_break) {
            expanded
        } else {
            Doc::Choice(vec![parts(docs), expanded])
        })
    }

    pub fn member(&self, id: NodeId) -> Option<Doc> {
        let (tree, parent) = (self.tree, self.tree.parent(id));
        let (object, lookup) = (tree[id].children[0], self.link(Link::Lookup(id))?);
        let is_plain = tree[object].kind == Syntax::Name && !matches!(parent.kind, Syntax::Member | Syntax::Index);
        let follows_call = matches!(parent.kind, Syntax::Declarator | Syntax::Assign)
            && matches!(tree[object].kind, Syntax::Call | Syntax::Method);
        let stays = tree[id].kind == Syntax::Index || is_plain || follows_call;
        Some(parts([self.expression(object)?, if stays { lookup } else { group([indent([GAP, lookup])]) }]))
    }

    fn links(&self, id: NodeId) -> Vec<Link> {
        let node = &self.tree[id];
        let own = match node.kind {
            Syntax::Method => vec![Link::Lookup(id), Link::Arguments(id)],
            Syntax::Member | Syntax::Index => vec![Link::Lookup(id)],
            _ => return vec![Link::Start(id)],
        };
        let receiver = node.children[0];
        let is_enclosed = self.tree[receiver].outer != self.tree[receiver].range;
        [if is_enclosed { vec![Link::Start(receiver)] } else { self.links(receiver) }, own].concat()
    }

    fn link(&self, link: Link) -> Option<Doc> {
        let tree = self.tree;
        match link {
            Link::Start(id) => self.expression(id),
            Link::Arguments(id) => self.arguments(id),
            Link::Lookup(id) => {
                let (node, from) = (&tree[id], tree[tree[id].children[0]].outer.end);
                match node.children[..] {
                    [_, index] if node.kind == Syntax::Index && tree[index].kind != Syntax::Number => {
                        let open = self.between(from, tree[index].outer.start).trim();
                        Some(bracketed(open, self.expression(index)?, "]"))
                    }
                    _ if node.kind == Syntax::Index => self.verbatim(self.between(from, node.range.end).trim()),
                    _ => self.verbatim(self.between(from, node.mark.end).trim()),
                }
            }
        }
    }

    /// The links of a chain by the lines that they get when it is broken.
    fn lines_of_chain(&self, id: NodeId) -> Vec<Vec<Link>> {
        let (tree, links) = (self.tree, self.links(id));
        let Link::Start(start) = links[0] else { return vec![links] };
        let starts_with_call = tree[start].kind == Syntax::Call && tree[start].label != "new";
        let is_fixed_index = |id: NodeId| tree[id].kind == Syntax::Index && tree.is_literal(tree[id].children[1]);
        let (mut lines, mut has_call) = (vec![vec![links[0]]], starts_with_call);
        for (index, &link) in links.iter().enumerate().skip(1) {
            let is_called = matches!(links.get(index + 1), Some(Link::Arguments(_)));
            if matches!(link, Link::Lookup(id) if !is_fixed_index(id)) && (has_call || lines.len() == 1 && is_called) {
                lines.push(Vec::new());
                has_call = false;
            }
            has_call |= matches!(link, Link::Arguments(_));
            lines.last_mut().expect("it starts with one").push(link);
        }
        // `Object.keys(…)` and `z.string()` are not parted.
        let is_namespace = |name: &str| {
            name.starts_with(|letter: char| letter.is_ascii_uppercase())
                || name.chars().all(|it| matches!(it, '$' | '_'))
        };
        let keeps_first_call = match lines[0][..] {
            [_] if tree[start].kind == Syntax::Name => {
                let name = &*tree[start].label;
                let is_short = tree.parent(id).kind == Syntax::Effect && name.len() <= self.settings.tab_width;
                is_namespace(name.trim_start_matches("this.")) || is_short
            }
            [.., Link::Lookup(last)] => tree[last].kind == Syntax::Member && is_namespace(&tree[last].label),
            _ => false,
        };
        if keeps_first_call && lines.len() > 1 {
            let first_call = lines.remove(1);
            lines[0].extend(first_call);
        }
        lines
    }

    fn arguments(&self, call: NodeId) -> Option<Doc> {
        let (tree, items) = (self.tree, &self.tree[call].children[1..]);
        let Some((&last, others)) = items.split_last() else { return Some(text("()")) };
        let comma = self.comma(TrailingCommas::InCallsToo);
        let apart = [text("("), indent([GAP, self.list(items)?]), comma, GAP, text(")")];
        let hugged = match (tree[last].kind, &tree[last].children[..]) {
            _ if others.last().is_some_and(|&other| tree[other].kind == tree[last].kind) => None,
            (Syntax::Object | Syntax::Array, [_, ..]) => self.expression(last),
            (Syntax::Function, &[_, body]) if tree[body].is_implicit => {
                use Syntax::{Array, Call, Conditional, Method, Object};
                let result = tree[tree[body].children[0]].children[0];
                self.arrow(last, true)
                    .filter(|_| matches!(tree[result].kind, Call | Method | Conditional | Object | Array))
            }
            _ => None,
        };
        let head: Vec<Doc> = others.iter().map(|&other| self.expression(other)).collect::<Option<_>>()?;
        let Some(hugged) = hugged.filter(|_| !head.iter().any(Doc::must_break)) else { return Some(group(apart)) };
        let with = |last: Doc| {
            let head = head.iter().flat_map(|other| [other.clone(), text(","), SPACE]);
            parts([text("(")].into_iter().chain(head).chain([last, text(")")]))
        };
        Some(Doc::Choice(vec![with(hugged.clone()), with(opened(hugged)), broken_group(apart)]))
    }

    fn is_simple(&self, id: NodeId, depth: usize) -> bool {
        let (tree, node) = (self.tree, &self.tree[id]);
        let all = |children: &[NodeId], depth: usize| children.iter().all(|&child| self.is_simple(child, depth));
        match node.kind {
            _ if depth == 0 => false,
            Syntax::Regex => content(tree, id).0.len() <= LONGEST_SIMPLE_PATTERN,
            Syntax::Name | Syntax::Word | Syntax::Text | Syntax::Number => true,
            Syntax::Template | Syntax::Object | Syntax::Array => all(&node.children, depth - 1),
            Syntax::Member | Syntax::Index | Syntax::Property => all(&node.children, depth),
            Syntax::Unary => !node.label.starts_with(char::is_alphabetic) && all(&node.children, depth),
            Syntax::Call | Syntax::Method => {
                let (callee, arguments) = node.children.split_at(1);
                all(callee, depth) && arguments.len() <= depth && all(arguments, depth - 1)
            }
            _ => false,
        }
    }

    /// Whether it is a short chain whose calls have at most one short argument, and so moves down whole.
    pub fn breaks_poorly(&self, id: NodeId) -> bool {
        let (tree, node) = (self.tree, &self.tree[id]);
        let is_short = |argument: NodeId| {
            let is_atom = tree[argument].children.is_empty() || tree[argument].kind == Syntax::Unary;
            is_atom && tree.text(argument).len() * SHORT_ARGUMENTS_IN_A_LINE <= self.settings.width
        };
        let goes_on = |receiver: NodeId| tree[receiver].kind == Syntax::Name || self.breaks_poorly(receiver);
        match (node.kind, &node.children[..]) {
            (Syntax::Unary, &[operand]) => self.breaks_poorly(operand),
            (Syntax::Member | Syntax::Index, &[receiver, ..]) => goes_on(receiver),
            (Syntax::Method, _) if self.lines_of_chain(id).len() > 2 => false,
            (Syntax::Call, _) if node.label == "new" => false,
            (Syntax::Call | Syntax::Method, &[receiver]) => goes_on(receiver),
            (Syntax::Call | Syntax::Method, &[receiver, only]) => is_short(only) && goes_on(receiver),
            _ => false,
        }
    }
}

/// With its last group broken.
fn opened(doc: Doc) -> Doc {
    match doc {
        Doc::Group(body, _) => Doc::Group(body, true),
        Doc::Parts(mut docs) => {
            if let Some(last) = docs.iter().rposition(|doc| !matches!(doc, Doc::Text(_))) {
                docs[last] = opened(docs[last].clone());
            }
            Doc::Parts(docs)
        }
        other => other,
    }
}
