//! Follows whether every call of a function gets to the code that is being walked.

use super::super::outline::Certainty;
use super::*;

/// How a call may have gone so far.
#[derive(Clone, Copy)]
pub(super) struct Course {
    /// What is left after the `return` and `throw` statements up to here.
    after_exits: Certainty,
    is_in_branch: bool,
    /// A statement may have had an effect, so that to return nothing is to be done, not to refuse.
    pub has_acted: bool,
}

impl Course {
    pub const START: Course = Course { after_exits: Certainty::Always, is_in_branch: false, has_acted: false };

    pub fn certainty(self) -> Certainty {
        if self.is_in_branch { Certainty::Sometimes } else { self.after_exits }
    }

    /// A call that throws gives no result, and neither does its caller.
    pub fn note_throw(&mut self) {
        self.note_exit(Certainty::Always);
    }

    pub fn note_return(&mut self, value: Option<&Expression>) {
        let is_refusal = !self.has_acted && value.map(bare).is_none_or(is_empty);
        self.note_exit(if is_refusal { Certainty::UnlessRefused } else { Certainty::Sometimes });
    }

    fn note_exit(&mut self, left: Certainty) {
        // No call gets past an exit that has no condition.
        self.after_exits = if self.is_in_branch { self.after_exits.min(left) } else { Certainty::Sometimes };
    }
}

fn is_empty(value: &Expression) -> bool {
    match value {
        Expression::StringLiteral(text) => text.value.is_empty(),
        Expression::BooleanLiteral(truth) => !truth.value,
        Expression::ArrayExpression(list) => list.elements.is_empty(),
        Expression::ObjectExpression(object) => object.properties.is_empty(),
        other => other.is_null() || other.is_undefined() || other.is_void_0(),
    }
}

impl Walker<'_> {
    /// Walks code that a call may skip.
    pub(super) fn in_branch<T>(&mut self, walk: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.course.is_in_branch, true);
        let result = walk(self);
        self.course.is_in_branch = outer;
        result
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_is_certain_only_if_no_call_can_get_around_it() {
        let always = [
            "try { it(); } catch {}",
            "if (!a) throw b; it();",
            "return it;",
            "if (it) a();",
            "a(await it.b(), c ? d : e); return;",
            "for (const a of it) return a;",
            "a(() => { return 1; }); if (b) c(); it && d;",
            "if (a) return () => it;",
        ];
        let unless_refused = ["if (!a) return ''; it();", "if (!a) return; if (b) return null; it();"];
        let sometimes = [
            "if (a) it();",
            "if (!a) return 0; it();",
            "return; it();",
            "a.b = c; if (!d) return; it();",
            "a && it();",
            "return a ?? it;",
            "return a ? b : it;",
            "a ||= it;",
            "a?.b(it);",
            "return a?.[it]!;",
            "return typeof it;",
            "try { a(); } catch { it(); }",
            "try { return a(); } catch {} it();",
            "const { a = it } = b;",
            "[a = it] = b;",
            "return (a = it) => a;",
            "switch (a) { case it: }",
            "for (; a; it()) {}",
            "do { break; } while (it);",
            "a: { if (b) break a; it(); }",
            "return function* () { it(); };",
        ];
        for (bodies, expected) in [
            (&always[..], Certainty::Always),
            (&unless_refused, Certainty::UnlessRefused),
            (&sometimes, Certainty::Sometimes),
        ] {
            for body in bodies {
                let language = Language { typescript: true, ..Language::default() };
                let outline = Outline::of(&format!("async function f() {{ {body} }}"), language).unwrap();
                let reference = outline.references_to(outline.global("it").unwrap()).next().unwrap();
                assert_eq!(reference.certainty, expected, "{body}");
            }
        }
    }
}
