//! Notes where a TypeScript file's types are, so that a slice can leave them out without being parsed again.
//!
//! Only triage relies on this. Verdicts come from what the compiler in [`super::transpile`] makes.

use oxc_ast::ast::*;
use oxc_ast_visit::{Visit, walk};
use oxc_span::GetSpan;

use super::Range;
use super::quick_tree::range_of;

const MODIFIERS: [&str; 5] = ["public", "protected", "private", "readonly", "override"];

/// A type ends before these, but the expression in front of it would go on: `a as T` and then `(b)` on a new line.
const CONTINUATIONS: [char; 10] = ['(', '[', '`', '/', '*', '%', '+', '-', '<', '>'];

#[derive(Default)]
pub struct Erasures {
    /// In order, and apart.
    types: Vec<Range>,
    /// The offsets of what takes a compiler, such as an enum, or is too rare to be worth erasing. In order.
    obstacles: Vec<u32>,
}

impl Erasures {
    pub(super) fn of(program: &Program) -> Erasures {
        let mut finder = TypeFinder { code: program.source_text, found: Erasures::default() };
        finder.visit_program(program);
        finder.found.types.sort_unstable();
        finder.found.obstacles.sort_unstable();
        finder.found
    }

    /// Appends a stretch of the file's code, with a space for each type.
    pub(super) fn copy(&self, code: &str, range: Range, out: &mut String) {
        let first = self.types.partition_point(|erased| erased.end <= range.start);
        let mut from = range.start;
        for erased in self.types[first..].iter().take_while(|erased| erased.start < range.end) {
            *out += &code[from as usize..erased.start.max(from) as usize];
            *out += " ";
            from = erased.end.min(range.end);
        }
        *out += &code[from as usize..range.end as usize];
    }

    /// Whether a stretch is still TypeScript without its types.
    pub(super) fn needs_compiler(&self, range: Range) -> bool {
        let first = self.obstacles.partition_point(|&offset| offset < range.start);
        self.obstacles.get(first).is_some_and(|&offset| offset < range.end)
    }
}

struct TypeFinder<'a> {
    code: &'a str,
    found: Erasures,
}

impl<'a> TypeFinder<'a> {
    fn obstacle(&mut self, node: &impl GetSpan) {
        self.found.obstacles.push(range_of(node).start);
    }

    /// For `value as Type` and the like.
    fn erase_suffix(&mut self, whole: &impl GetSpan, value: &Expression<'a>) {
        self.visit_expression(value);
        let suffix = Range { start: range_of(value).end, end: range_of(whole).end };
        if self.code[suffix.end as usize..].trim_start().starts_with(CONTINUATIONS) {
            self.found.obstacles.push(suffix.start);
        } else {
            self.found.types.push(suffix);
        }
    }

    fn erase_modifiers(&mut self, member: &impl GetSpan, key: &impl GetSpan) {
        let (mut start, end) = (range_of(member).start, range_of(key).start);
        for word in self.code[start as usize..end as usize].split(' ') {
            let end = start + word.len() as u32;
            if MODIFIERS.contains(&word) {
                self.found.types.push(Range { start, end });
            }
            start = end + 1;
        }
    }
}

impl<'a> Visit<'a> for TypeFinder<'a> {
    fn visit_ts_type_annotation(&mut self, annotation: &TSTypeAnnotation<'a>) {
        let mut range = range_of(annotation);
        if let Some(before) = self.code[..range.start as usize].trim_end_matches(' ').strip_suffix(['?', '!']) {
            range.start = before.len() as u32;
        }
        self.found.types.push(range);
    }

    fn visit_ts_type_parameter_declaration(&mut self, parameters: &TSTypeParameterDeclaration<'a>) {
        // With the space after them, since a line must not end between `return` and an arrow's parameters.
        let end = self.code.len() - self.code[parameters.span.end as usize..].trim_start().len();
        self.found.types.push(Range { end: end as u32, ..range_of(parameters) });
    }

    fn visit_ts_type_parameter_instantiation(&mut self, arguments: &TSTypeParameterInstantiation<'a>) {
        self.found.types.push(range_of(arguments));
    }

    fn visit_ts_as_expression(&mut self, it: &TSAsExpression<'a>) {
        self.erase_suffix(it, &it.expression);
    }

    fn visit_ts_satisfies_expression(&mut self, it: &TSSatisfiesExpression<'a>) {
        self.erase_suffix(it, &it.expression);
    }

    fn visit_ts_non_null_expression(&mut self, it: &TSNonNullExpression<'a>) {
        self.visit_expression(&it.expression);
        self.found.types.push(Range { start: range_of(&it.expression).end, end: it.span.end });
    }

    fn visit_ts_type_assertion(&mut self, it: &TSTypeAssertion<'a>) {
        self.obstacle(it);
        self.visit_expression(&it.expression);
    }

    fn visit_decorator(&mut self, decorator: &Decorator<'a>) {
        self.obstacle(decorator);
        walk::walk_decorator(self, decorator);
    }

    fn visit_ts_this_parameter(&mut self, parameter: &TSThisParameter<'a>) {
        self.obstacle(parameter);
    }

    fn visit_formal_parameter(&mut self, parameter: &FormalParameter<'a>) {
        if parameter.has_modifier() || parameter.optional && parameter.type_annotation.is_none() {
            self.obstacle(parameter);
        }
        walk::walk_formal_parameter(self, parameter);
    }

    fn visit_declaration(&mut self, declaration: &Declaration<'a>) {
        match declaration {
            Declaration::FunctionDeclaration(it) if it.body.is_none() => self.obstacle(declaration),
            Declaration::VariableDeclaration(it) if it.declare => self.obstacle(declaration),
            Declaration::ClassDeclaration(it) if it.declare => self.obstacle(declaration),
            Declaration::VariableDeclaration(_)
            | Declaration::FunctionDeclaration(_)
            | Declaration::ClassDeclaration(_) => walk::walk_declaration(self, declaration),
            Declaration::TSEnumDeclaration(_) | Declaration::TSNamespaceDeclaration(_) => {
                self.obstacle(declaration);
                walk::walk_declaration(self, declaration);
            }
            _ => self.obstacle(declaration),
        }
    }

    fn visit_class(&mut self, class: &Class<'a>) {
        if class.r#abstract || !class.implements.is_empty() {
            self.obstacle(class);
        }
        walk::walk_class(self, class);
    }

    fn visit_class_element(&mut self, member: &ClassElement<'a>) {
        match member {
            ClassElement::MethodDefinition(it) if it.value.body.is_some() => self.erase_modifiers(member, &it.key),
            ClassElement::PropertyDefinition(it) if !it.declare && !it.r#type.is_abstract() => {
                self.erase_modifiers(member, &it.key)
            }
            ClassElement::StaticBlock(_) => {}
            _ => return self.obstacle(member),
        }
        walk::walk_class_element(self, member);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::syntax::{Language, Outline, parse, transpile::strip_types, with_parser_stack};

    /// The code without its types, and whether it still needs the compiler.
    fn erased(code: &str) -> (String, bool) {
        let language = Language { typescript: true, ..Language::default() };
        let erasures = Outline::of(code, language).unwrap().erasures;
        let (whole, mut out) = (Range { start: 0, end: code.len() as u32 }, String::new());
        erasures.copy(code, whole, &mut out);
        (out, erasures.needs_compiler(whole))
    }

    #[test]
    fn what_is_left_is_the_javascript_that_the_compiler_makes() {
        for code in [
            "function f<T extends { a: 1 }>(a: T, b?: string, { c }: C = {}, ...d: T[]): a is T { let e!: number; }",
            "const f = async <T,>(a?: T):\n  Promise<T> => g<T>(a!)!.b![0] as unknown as T;",
            "function f() { return <T,>\n  (a: T) => new Map<string, T[]>([a] as const); }",
            "const a = b ? (c satisfies D) : e as F, g = h<I>, j = k<L>`m`; (a as any).b = a?.b!.c;",
            "class A<T> extends B<T> { private static readonly a? : T; readonly #b: T = 1; c!: T;
                protected constructor(a: T) { super(); } public override async *d<U>(): U {} private get e(): T {} }",
            "try { a = { b<T>(c: T): void {}, set d(e: T) {} }; } catch (error: unknown) { 'é: T' as É; }",
        ] {
            let (left, needs_compiler) = erased(code);
            assert!(!needs_compiler, "{code}");
            with_parser_stack(|| parse(&left, Language::default())).expect(&left);
            assert_eq!(strip_types(&left).unwrap(), strip_types(code).unwrap());
        }
    }

    #[test]
    fn the_rest_is_left_whole_to_the_compiler() {
        for code in [
            "enum A { b = 1 as number }",
            "namespace A { export const b: B = 1; }",
            "class A { constructor(private b: B) {} }",
            "class A { @b c: C; }",
            "class A implements B<C> {}",
            "abstract class A { abstract b(): B; declare c: C; [d: string]: D; }",
            "function f(this: A, b: B) {}",
            "function f(a?) {}",
            "function f(a: A): B; function f(a: any) {}",
            "interface A { b: B } type C = { d: D }; declare const e: E;",
            "a = <B>c;",
            "a = b as C\n(d)",
            "a = b * c as number + 2",
        ] {
            let (left, needs_compiler) = erased(code);
            assert!(needs_compiler, "{code}");
            assert_eq!(strip_types(&left).unwrap(), strip_types(code).unwrap());
        }
    }
}
