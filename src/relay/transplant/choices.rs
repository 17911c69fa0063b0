//! Carries an added or removed choice between code that lists its choices in different ways: a character class,
//! an alternation, a chain of tests or replacements, an array, a table, or the cases of a `switch`.

use super::edit::Edit;
use super::literal::{content, is_pattern, rewritten};
use super::pattern::{self, CharacterClass};
use super::placement::{Placement, Transplant};
use super::style::{Style, indent_at, starts_line};
use super::tree::{CodeTree, NodeId, Syntax, operator_power, span};

/// A list that lacks more of the source's older choices is about something else.
const MOST_LACKING: usize = 3;

#[derive(Clone, PartialEq)]
struct Choice {
    key: String,
    /// What it is replaced by or mapped to.
    value: Option<String>,
    /// The operand, item, case or call; for a pattern, the literal.
    node: NodeId,
    key_node: NodeId,
    value_node: Option<NodeId>,
}

#[derive(Clone, PartialEq)]
enum ListForm {
    /// These bytes of a pattern.
    Class(std::ops::Range<usize>),
    Alternation(std::ops::Range<usize>),
    /// A string that is searched for a character.
    Characters,
    Tests(&'static str),
    Items,
    Cases,
    Replacements,
}

struct List {
    node: NodeId,
    form: ListForm,
    choices: Vec<Choice>,
}

impl List {
    fn has(&self, key: &str) -> bool {
        self.choices.iter().any(|choice| choice.key == key)
    }

    fn shared(&self, other: &List) -> usize {
        self.choices.iter().filter(|choice| other.has(&choice.key)).count()
    }

    fn is_in(&self, others: &[List]) -> bool {
        let size = self.choices.len();
        others.iter().any(|other| other.choices.len() == size && self.shared(other) == size)
    }

    fn without(&self, other: &List) -> Vec<Choice> {
        self.choices.iter().filter(|choice| !other.has(&choice.key)).cloned().collect()
    }
}

impl Transplant<'_> {
    /// A way for each list of the copy that is like one that the fix changed, the most alike first.
    pub fn carry_choices(&self) -> Vec<Placement> {
        let (old_lists, new_lists, own_lists) = (lists(self.before), lists(self.after), lists(self.copy));
        let value_of = |key: &str| {
            new_lists.iter().flat_map(|list| &list.choices).filter(|it| it.key == key).find_map(|it| it.value.clone())
        };
        let mut ways: Vec<(usize, NodeId, Placement)> = Vec::new();
        for [old, new] in changed(&old_lists, &new_lists) {
            let (mut added, removed) = (new.without(old), old.without(new));
            added.iter_mut().for_each(|choice| choice.value = value_of(&choice.key));
            for own in own_lists.iter().filter(|own| 2 * old.shared(own) >= old.choices.len()) {
                let added: Vec<&Choice> = added.iter().filter(|choice| !own.has(&choice.key)).collect();
                let removed: Vec<&Choice> =
                    own.choices.iter().filter(|it| removed.iter().any(|old| old.key == it.key)).collect();
                let is_new = !(added.is_empty() && removed.is_empty()) && ways.iter().all(|way| way.1 != own.node);
                if let Some(edits) = self.relist(own, &added, &removed).filter(|_| is_new) {
                    ways.push((old.shared(own), own.node, Placement::default().with(edits)));
                }
            }
        }
        ways.sort_by_key(|way| std::cmp::Reverse(way.0));
        let most = ways.first().map_or(0, |way| way.0);
        // A class and the table that it looks into change together.
        let together = ways.iter().filter(|way| way.0 == most).flat_map(|way| way.2.edits.clone());
        let together = (ways.len() > 1).then(|| Placement::default().with(together));
        ways.into_iter().map(|way| way.2).take(4).chain(together).collect()
    }

    /// For a copy whose list lacks more than the source's did: what the fix adds, together with one older choice.
    /// A cell that is quoted only for a comma needs the line feed as well as the carriage return.
    pub fn complete_choices(&self) -> Vec<Placement> {
        let (old_lists, new_lists, own_lists) = (lists(self.before), lists(self.after), lists(self.copy));
        let mut ways = Vec::new();
        for [old, new] in changed(&old_lists, &new_lists) {
            for own in own_lists.iter().filter(|own| old.shared(own) > 0) {
                let lacking = new.without(own);
                let (older, added): (Vec<&Choice>, Vec<_>) = lacking.iter().partition(|choice| old.has(&choice.key));
                let with_added = |choice| self.relist(own, &[&[choice], &added[..]].concat(), &[]);
                if !added.is_empty() && older.len() <= MOST_LACKING {
                    ways.extend(older.into_iter().filter_map(with_added).map(|it| Placement::default().with(it)));
                }
            }
        }
        ways
    }

    fn relist(&self, list: &List, added: &[&Choice], removed: &[&Choice]) -> Option<Vec<Edit>> {
        let (copy, id) = (self.copy, list.node);
        let (body, flags) = content(copy, id);
        let keys = |is_in_class| added.iter().map(move |choice| pattern::quote(&choice.key, is_in_class));
        let kept = || list.choices.iter().filter(|choice| !removed.contains(choice));
        let body = match &list.form {
            ListForm::Class(range) => {
                let (mut class, members) =
                    (CharacterClass::parse(&body[range.clone()])?, keys(true).collect::<Vec<_>>());
                added.iter().try_for_each(|choice| choice.key.parse::<char>().ok().map(drop))?;
                removed.iter().for_each(|choice| class.remove(&pattern::quote(&choice.key, true)));
                members.iter().for_each(|member| class.add(member, None));
                format!("{}{}{}", &body[..range.start], class.text(), &body[range.end..])
            }
            ListForm::Alternation(range) => {
                let own = match removed.is_empty() {
                    true => vec![body[range.clone()].to_owned()],
                    false => kept().map(|choice| pattern::quote(&choice.key, false)).collect(),
                };
                let branches: Vec<String> = own.into_iter().chain(keys(false)).collect();
                format!("{}{}{}", &body[..range.start], branches.join("|"), &body[range.end..])
            }
            ListForm::Characters => kept().chain(added.iter().copied()).map(|choice| &*choice.key).collect(),
            _ => {
                let removals = removed.iter().map(|choice| self.remove_choice(&list.form, choice.node));
                let mut edits = removals.collect::<Option<Vec<_>>>()?;
                if !added.is_empty() {
                    edits.extend(self.add_choices(list, kept().next_back()?, added)?);
                }
                return Some(edits);
            }
        };
        Some(vec![self.edit(id, copy[id].range, rewritten(copy, id, &body, flags), 0)])
    }

    fn remove_choice(&self, form: &ListForm, id: NodeId) -> Option<Edit> {
        let copy = self.copy;
        let range = match (form, &copy.parent(id).children[..]) {
            (ListForm::Replacements, _) => span(copy[copy[id].children[0]].outer.end, copy[id].range.end),
            (ListForm::Tests(_), &[left, right]) if copy.parent(id).kind == Syntax::Binary && left == id => {
                span(copy[left].outer.start, copy[right].outer.start)
            }
            (ListForm::Tests(_), &[left, right]) if copy.parent(id).kind == Syntax::Binary => {
                span(copy[left].outer.end, copy[right].outer.end)
            }
            (ListForm::Tests(_), _) => return None,
            _ => return self.removal(id),
        };
        Some(self.edit(id, range, "", 0))
    }

    /// Writes new choices the way that the copy writes `model`.
    fn add_choices(&self, list: &List, model: &Choice, added: &[&Choice]) -> Option<Vec<Edit>> {
        let (copy, id) = (self.copy, model.node);
        let (text, style, node) = (copy.source(id), Style::at(copy, id), &copy[id]);
        let is_shared_case = list.form == ListForm::Cases && added.iter().all(|choice| choice.value.is_none());
        let range = match list.form {
            ListForm::Replacements => span(copy[node.children[0]].outer.end, node.range.end),
            ListForm::Cases if is_shared_case => span(node.range.start, copy[model.key_node].outer.end),
            _ => node.outer,
        };
        let like_model = |choice: &&Choice| {
            let key = &copy[model.key_node];
            let written = match key.kind {
                Syntax::Regex => format!("/{}/{}", pattern::quote(&choice.key, false), content(copy, model.key_node).1),
                Syntax::Number => u32::from(choice.key.parse::<char>().ok()?).to_string(),
                _ => style.string(&choice.key),
            };
            let mut code = text[range.indexes()].to_owned();
            let mut put = |at: crate::syntax::Range, new: &str| {
                code.replace_range(span(at.start - range.start, at.end - range.start).indexes(), new);
            };
            if let Some(value) = model.value_node.filter(|_| !is_shared_case) {
                put(copy[value].range, &style.string(choice.value.as_ref()?));
            }
            put(if key.kind == Syntax::Property { key.mark } else { key.range }, &written);
            Some(code)
        };
        let items = added.iter().map(like_model).collect::<Option<Vec<_>>>()?;
        let joined =
            |head: &str, tail: &str| items.iter().map(|item| format!("{head}{item}{tail}")).collect::<String>();
        let at = |offset: u32, code: String| self.edit(id, span(offset, offset), code, 0);
        let line = indent_at(text, range.start).filter(|_| starts_line(text, range.start));
        let gap = line.map_or(style.space().into(), |indent| format!("{}{indent}", style.newline));
        Some(match list.form {
            ListForm::Items => self.insert_items(list.node, copy.position(id) + 1, &items, 0)?,
            ListForm::Cases if is_shared_case => vec![at(range.start, joined("", &format!(":{gap}")))],
            ListForm::Cases => vec![at(range.end, joined(&gap, ""))],
            ListForm::Tests(operator) if list.node == id => {
                let (open, close) = if operator_power(operator) < copy.slot_power(id) { ("(", ")") } else { ("", "") };
                vec![
                    at(range.start, open.into()),
                    at(range.end, joined(&format!("{0}{operator}{0}", style.space()), "") + close),
                ]
            }
            ListForm::Tests(operator) => {
                let operands = &copy.parent(id).children;
                let joint = &text[copy[operands[0]].outer.end as usize..copy[operands[1]].outer.start as usize];
                let plain = format!(" {operator} ");
                vec![at(range.end, joined(if joint.trim() == operator { joint } else { &plain }, ""))]
            }
            _ => vec![at(range.end, items.concat())],
        })
    }
}

/// Each list that the fix changed, before and after.
fn changed<'a>(old_lists: &'a [List], new_lists: &'a [List]) -> impl Iterator<Item = [&'a List; 2]> {
    let with_old = |new: &'a List| {
        let old = old_lists.iter().max_by_key(|old| (old.shared(new), !old.is_in(new_lists)))?;
        (old.shared(new) > 0).then_some([old, new])
    };
    new_lists.iter().filter(|new| !new.is_in(old_lists)).filter_map(with_old)
}

fn lists(tree: &CodeTree) -> Vec<List> {
    let mut found = Vec::new();
    for id in 1..tree.nodes.len() {
        let (node, parent) = (&tree[id], tree.parent(id));
        let is_receiver = |labels: &[&str]| {
            parent.kind == Syntax::Method && tree.position(id) == 0 && labels.contains(&&*parent.label)
        };
        let is_logic = |node: &super::tree::Node| node.kind == Syntax::Binary && matches!(&*node.label, "||" | "&&");
        let mut add = |form, choices: Vec<Choice>| {
            if !choices.is_empty() {
                found.push(List { node: id, form, choices });
            }
        };
        let each = |ids: &[NodeId]| ids.iter().filter_map(|&id| choice(tree, id)).collect::<Vec<_>>();
        match node.kind {
            _ if is_pattern(tree, id) => pattern_lists(content(tree, id).0)
                .into_iter()
                .for_each(|(form, keys)| add(form, literal_choices(id, keys))),
            Syntax::Text if is_receiver(&["includes", "indexOf", "split"]) => {
                add(ListForm::Characters, literal_choices(id, node.label.chars().map(String::from).collect()))
            }
            Syntax::Array | Syntax::Object if !tree.is_scale(id) => add(ListForm::Items, each(&node.children)),
            Syntax::Switch => add(ListForm::Cases, each(&node.children[1..])),
            Syntax::Method if node.label.starts_with("replace") && !is_receiver(&["replace", "replaceAll"]) => {
                let calls = std::iter::successors(Some(id), |&call| tree[call].children.first().copied());
                let mut calls: Vec<NodeId> = calls
                    .take_while(|&call| tree[call].kind == Syntax::Method && tree[call].label.starts_with("replace"))
                    .collect();
                calls.reverse();
                add(ListForm::Replacements, each(&calls));
            }
            Syntax::Binary if is_logic(node) && !(parent.kind == Syntax::Binary && parent.label == node.label) => {
                let is_operand = |&inner: &NodeId| {
                    let is_link = |link: NodeId| tree[link].kind == Syntax::Binary && tree[link].label == node.label;
                    !is_link(inner) && tree.ancestors(inner).skip(1).take_while(|&link| link >= id).all(is_link)
                };
                let operands: Vec<NodeId> = tree.subtree(id).filter(is_operand).collect();
                add(ListForm::Tests(if node.label == "||" { "||" } else { "&&" }), each(&operands));
            }
            _ if !is_logic(parent) && is_lone_test(tree, id) => {
                let is_negative = matches!(&*node.label, "!==" | "!=")
                    && node.children.iter().any(|&id| tree[id].kind == Syntax::Text);
                add(ListForm::Tests(if is_negative { "&&" } else { "||" }), each(&[id]));
            }
            _ => {}
        }
    }
    found
}

fn is_lone_test(tree: &CodeTree, id: NodeId) -> bool {
    match tree[id].kind {
        Syntax::Method => matches!(&*tree[id].label, "includes" | "startsWith" | "endsWith"),
        kind => kind == Syntax::Binary && matches!(operator_power(&tree[id].label), 10 | 11),
    }
}

fn literal_choices(id: NodeId, keys: Vec<String>) -> Vec<Choice> {
    keys.into_iter().map(|key| Choice { key, value: None, node: id, key_node: id, value_node: None }).collect()
}

fn choice(tree: &CodeTree, id: NodeId) -> Option<Choice> {
    let node = &tree[id];
    let skipped =
        if node.kind == Syntax::Method && node.label.starts_with("replace") { tree[node.children[0]].end } else { id };
    let key_of = |id: NodeId| match tree[id].kind {
        Syntax::Text | Syntax::Property => Some(tree[id].label.clone()),
        Syntax::Regex => plain(content(tree, id).0),
        Syntax::Number if matches!(&*tree.parent(id).label, "===" | "!==" | "==" | "!=") => {
            tree[id].label.parse::<u8>().ok().filter(|code| (9..127).contains(code)).map(|code| char::from(code).into())
        }
        _ => None,
    };
    // What a call of `replace` looks for is its first argument, even if only the second is plain text.
    let end = if skipped != id && skipped < node.end { tree[skipped].end } else { node.end };
    let (key_node, key) = (skipped..end).find_map(|id| Some((id, key_of(id)?)))?;
    let has_value = matches!(node.kind, Syntax::Property | Syntax::Case | Syntax::Array) || skipped != id;
    let value_node =
        (key_node + 1..node.end).find(|&id| has_value && tree[id].kind == Syntax::Text && tree.is_expression(id));
    let is_typeof = tree.subtree(id).any(|id| tree[id].kind == Syntax::Unary && tree[id].label == "typeof");
    let is_whole = tree[key_node].kind == Syntax::Property || tree.is_expression(key_node);
    let value = value_node.map(|id| tree[id].label.clone());
    (!is_typeof && is_whole && node.label != "default").then_some(Choice { key, value, node: id, key_node, value_node })
}

/// The text that a pattern without operators matches.
fn plain(pattern: &str) -> Option<String> {
    let character =
        |token: pattern::PatternToken| pattern::literal(token.atom, false).filter(|_| token.quantifier.is_empty());
    pattern::tokens(pattern).into_iter().map(character).collect()
}

fn pattern_lists(body: &str) -> Vec<(ListForm, Vec<String>)> {
    let (mut found, mut at) = (Vec::new(), 0);
    // For each open group: where it starts, where its last branch starts, and its plain branches.
    let mut groups = vec![(0, 0, Vec::new())];
    let tokens = pattern::tokens(body);
    for (atom, quantifier) in tokens.iter().map(|token| (token.atom, token.quantifier)).chain([(")", "")]) {
        let next = at + atom.len() + quantifier.len();
        if let Some(class) = CharacterClass::parse(atom) {
            let members = class.members.iter().filter_map(|member| pattern::literal(member, true));
            found.push((ListForm::Class(at..at + atom.len()), members.map(String::from).collect()));
        } else if atom.starts_with('(') {
            groups.push((next, next, Vec::new()));
        } else if let Some((start, branch, mut keys)) = groups.pop_if(|_| matches!(atom, "|" | ")")) {
            keys.extend(plain(&body[branch..at]).filter(|key| !key.is_empty()));
            match atom {
                "|" => groups.push((start, next, keys)),
                _ => found.push((ListForm::Alternation(start..at), keys)),
            }
        }
        at = next;
    }
    found
}
