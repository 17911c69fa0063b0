//! Carries the conditions on which a fix answers early, into the copy's own guard or as a new one.

use super::writing::{ARGUMENT, CONDITIONAL, Envelope};
use crate::relay::transplant::lists::Beside;
use crate::relay::transplant::placement::{Placement, Transplant};
use crate::relay::transplant::tree::{CodeTree, NodeId, Syntax, negated, operator_power};
use crate::relay::transplant::values::ValueKind;

/// The conditions of one guard are tried in every combination, up to this many.
const MOST_CONDITIONS: usize = 3;

/// `if (test) return answer`, or `test ? answer : …`.
#[derive(Clone, Copy)]
struct Guard {
    node: NodeId,
    test: NodeId,
    /// An expression, or else a statement that leaves.
    answer: NodeId,
}

impl CodeTree {
    fn guards(&self) -> Vec<Guard> {
        let guard = |node: NodeId| {
            let &[test, branch, ..] = &self[node].children[..] else { return None };
            let answer = match (self[node].kind, &self[branch].children[..]) {
                (Syntax::Conditional, _) if self.parent(node).kind == Syntax::Return || node == self.focus => branch,
                (Syntax::If, &[exit]) if self[exit].kind == Syntax::Return => *self[exit].children.first()?,
                (Syntax::If, &[exit]) if self[exit].label == "throw" => exit,
                _ => return None,
            };
            Some(Guard { node, test, answer })
        };
        (1..self.nodes.len()).filter_map(guard).collect()
    }

    /// The operands of a chain of `||`.
    fn alternatives(&self, test: NodeId) -> Vec<NodeId> {
        match self.operation(test) {
            "||" => self[test].children.iter().flat_map(|&operand| self.alternatives(operand)).collect(),
            _ => vec![test],
        }
    }

    /// The operator and the number, for a comparison such as `n <= 0`.
    fn limit(&self, test: NodeId) -> Option<(&str, f64)> {
        if self.operation(test) == "!" {
            let (operator, number) = self.limit(self[test].children[0])?;
            return Some((negated(operator)?, number));
        }
        Some((&self[test].label, self.number(*self[test].children.get(1).filter(|_| self.is_comparison(test))?)?))
    }
}

impl Transplant<'_> {
    /// For each guard with new conditions, the ways to give the copy some of them.
    pub(super) fn place_guards(&self) -> Vec<Vec<Placement>> {
        let (before, after) = (self.before, self.after);
        let old: Vec<NodeId> = before.guards().iter().flat_map(|guard| before.alternatives(guard.test)).collect();
        let place = |guard: Guard| {
            let mut conditions = after.alternatives(guard.test);
            conditions.retain(|&new| !old.iter().any(|&old| self.fix.is_same(old, new)));
            // A test that chooses between two old results is changed where it stands.
            let is_old_branch =
                after.varies(guard.answer) && !self.fix.is_new(guard.node) && after[guard.answer].kind != Syntax::Name;
            let subject = self.subject_of(*conditions.first().filter(|_| !is_old_branch)?)?;
            // A constant that the fix declares for its test, as `teen = n % 100`, is written out.
            let is_new_number =
                |&value: &NodeId| self.new_name(value).is_some() && after.value_kind(value) == Some(ValueKind::Number);
            let made_from = after.definition(subject).filter(is_new_number);
            let mut ways = Vec::new();
            for subject in made_from.and_then(|value| self.subject_of(value)).into_iter().chain([subject]) {
                for own in self.unnamed_stand_in(subject).into_iter().chain(self.stand_ins(subject)) {
                    for some in subsets(&conditions) {
                        ways.extend(self.guard_variable(guard, &some, subject, own).unwrap_or_default());
                    }
                }
            }
            Some(ways)
        };
        after.guards().into_iter().filter_map(place).collect()
    }

    /// The ways to turn away the values of `own` that meet any of the conditions.
    fn guard_variable(
        &self,
        guard: Guard,
        conditions: &[NodeId],
        subject: NodeId,
        own: NodeId,
    ) -> Option<Vec<Placement>> {
        let (after, copy) = (self.after, self.copy);
        let reads = copy.reads(own);
        let last = *reads.last()?;
        let mut writer = self.writer_for(guard.node, last, after[subject].symbol, copy.text(own));
        let written = conditions.iter().map(|&condition| writer.expression(condition, operator_power("||")));
        let written: Vec<String> = written.collect::<Option<_>>()?;
        let test = written.join(" || ");

        let mut own_guards = copy.guards();
        own_guards.retain(|own| !copy.varies(own.answer) || copy[own.answer].symbol.is_some());
        let mut ways = Vec::new();
        for own_guard in own_guards.iter().filter(|it| reads.iter().any(|&read| copy.holds(it.test, read))).take(2) {
            ways.extend(self.loosen(own_guard.test, &reads, conditions, &written));
            ways.push(self.surround(own_guard.test, &Envelope::operation("||", &test)));
        }

        let is_throw = after.is_statement(guard.answer);
        let source_answer = writer.expression(guard.answer, if is_throw { 0 } else { ARGUMENT });
        let answers = if is_throw { source_answer.into_iter().collect() } else { self.answers(guard, source_answer) };
        let statements =
            [copy.statements_after_refusals(last).first().copied(), copy.statements_before(last).first().copied()];
        for answer in &answers {
            let exit = if is_throw { answer.trim_end_matches(';').into() } else { format!("return {answer}") };
            let places = statements.into_iter().flatten().filter(|_| is_throw || copy.can_return());
            ways.extend(places.filter_map(|statement| self.put_if(&test, &exit, statement, Beside::Before)));
            if !is_throw && !copy.can_return() {
                ways.extend(self.surround_all(&[copy.result().unwrap_or(copy.focus)], &unless(&test, answer)));
            }
        }
        ways.extend(self.guard_quotients(guard, &test, &reads));
        ways.extend(self.guard_fallback(guard, &test));
        Some(ways.into_iter().map(|way| way.and(writer.placement.clone())).collect())
    }

    /// What a new guard of the copy may return: a result of its own with the source's words, its own answer to bad
    /// input, or the source's answer.
    fn answers(&self, guard: Guard, source_answer: Option<String>) -> Vec<String> {
        let (after, copy) = (self.after, self.copy);
        let says_same = |&result: &NodeId| {
            let mut words = copy.subtree(result).filter(|&id| copy[id].kind == Syntax::Text).peekable();
            words.peek().is_some()
                && words.all(|own| after.subtree(guard.answer).any(|new| after[new].label == copy[own].label))
        };
        let returns = copy.subtree(copy.focus).filter(|&id| copy[id].kind == Syntax::Return);
        let mut results = returns.filter_map(|id| copy[id].children.first().copied());
        let refusal =
            copy.guards().into_iter().map(|own| own.answer).find(|&own| copy.is_expression(own) && !copy.varies(own));
        let own = [results.find(says_same), refusal].into_iter().flatten().map(|own| copy.text(own).to_owned());
        let own_kind = copy.result().and_then(|result| copy.value_kind(result));
        let fits = own_kind.zip(after.value_kind(guard.answer)).is_none_or(|(own, source)| own == source);
        let mut answers: Vec<String> = own.chain(source_answer.filter(|_| fits)).collect();
        answers.dedup();
        answers
    }

    /// Where the answer is a number with a label, the copy's quotient becomes that number, and it adds its own label.
    fn guard_quotients(&self, guard: Guard, test: &str, reads: &[NodeId]) -> Option<Placement> {
        let (copy, answer) = (self.copy, &self.after[guard.answer].label);
        let number =
            answer.split(|letter: char| !letter.is_ascii_digit()).next().filter(|digits| !digits.is_empty())?;
        let divisors = reads.iter().filter(|&&read| copy.parent(read).label == "/" && copy.position(read) == 1);
        let quotients: Vec<NodeId> = divisors.map(|&read| copy[read].parent).collect();
        self.surround_all(&quotients, &unless(test, number))
    }

    /// Where the answer has the word that the copy falls back on, as in `endings[n % 10] || "th"`, the copy picks that.
    fn guard_fallback(&self, guard: Guard, test: &str) -> Option<Placement> {
        let (after, copy) = (self.after, self.copy);
        let is_fallback = |&own: &NodeId| {
            let is_in_answer = || after.subtree(guard.answer).any(|new| after[new].label == copy[own].label);
            copy[own].kind == Syntax::Text && copy.is_alternative(own) && !copy[own].label.is_empty() && is_in_answer()
        };
        let word = (1..copy.nodes.len()).find(is_fallback)?;
        self.surround_all(&[copy[word].parent], &unless(test, copy.text(word)))
    }

    /// `n === 0` with the new condition `n < 0` becomes `n <= 0`, and with `n < 1` gives way to it.
    fn loosen(&self, test: NodeId, reads: &[NodeId], conditions: &[NodeId], written: &[String]) -> Option<Placement> {
        let (after, copy) = (self.after, self.copy);
        let is_limit = |&own: &NodeId| copy.limit(own).is_some() && reads.contains(&copy[own].children[0]);
        let own = copy.alternatives(test).into_iter().find(is_limit)?;
        let at = conditions.iter().position(|&new| after.limit(new).is_some())?;
        let mut written = written.to_vec();
        match (copy.limit(own)?, after.limit(conditions[at])?) {
            (("==" | "===", own), ("<", new)) if own == new => {
                written[at] = written[at].replacen(">=", ">", 1).replacen('<', "<=", 1)
            }
            (("==" | "===" | "<" | "<=", own), ("<" | "<=", new)) if own <= new => {}
            _ => return None,
        }
        Some(self.put(own, copy[own].range, written.join(" || ")))
    }
}

/// `test ? answer : …`. For `!total` it is `total ? … : answer`, which reads better.
fn unless(test: &str, answer: &str) -> Envelope {
    match test.strip_prefix('!').filter(|name| !name.contains([' ', '(', '!', '|', '&'])) {
        Some(name) => Envelope::new(format!("{name} ? "), format!(" : {answer}"), CONDITIONAL + 1, CONDITIONAL),
        None => Envelope::new(format!("{test} ? {answer} : "), "", ARGUMENT, CONDITIONAL),
    }
}

/// The smallest first.
fn subsets(items: &[NodeId]) -> Vec<Vec<NodeId>> {
    if items.len() > MOST_CONDITIONS {
        return items.chunks(1).chain([items]).map(<[NodeId]>::to_vec).collect();
    }
    let members = |mask: usize| (0..items.len()).filter(|bit| mask >> bit & 1 == 1).map(|bit| items[bit]).collect();
    let mut subsets: Vec<Vec<NodeId>> = (1..1 << items.len()).map(members).collect();
    subsets.sort_by_key(Vec::len);
    subsets
}
