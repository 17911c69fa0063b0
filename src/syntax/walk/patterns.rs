//! The left sides of declarations and assignments.

use super::*;

impl<'a> Walker<'a> {
    /// Declares a pattern's names in a scope.
    pub(super) fn pattern(&mut self, pattern: &BindingPattern<'a>, declared: (Id, BindingKind), usage: Usage) {
        let rest = match pattern {
            BindingPattern::BindingIdentifier(name) => {
                self.token(SyntaxToken::Name);
                return self.declare_here(name, declared, usage);
            }
            BindingPattern::AssignmentPattern(default) => {
                self.pattern(&default.left, declared, usage);
                return self.default_value(Some(&default.right));
            }
            BindingPattern::ArrayPattern(array) => {
                array.elements.iter().flatten().for_each(|item| self.pattern(item, declared, usage));
                &array.rest
            }
            BindingPattern::ObjectPattern(object) => {
                for property in &object.properties {
                    self.computed_key(&property.key, property.computed);
                    let first = self.out.references.len();
                    self.pattern(&property.value, declared, usage);
                    if property.shorthand {
                        self.out.references[first].flags |= flags::SHORTHAND;
                    }
                }
                &object.rest
            }
        };
        if let Some(rest) = rest {
            self.pattern(&rest.argument, declared, usage);
        }
    }

    pub(super) fn default_value(&mut self, value: Option<&Expression<'a>>) {
        self.in_branch(|walker| walker.optional_value(value));
    }

    /// A binding, and the reference that stands where it is declared.
    pub(super) fn declare_here(&mut self, name: &BindingIdentifier, (scope, kind): (Id, BindingKind), usage: Usage) {
        let binding = self.declare(&name.name, scope, kind);
        self.add_reference(range_of(name), self.out.binding(binding).name, usage, 0);
    }

    /// Walks a name or property that is about to be changed. Returns the reference, if it is one.
    pub(super) fn target(&mut self, target: &SimpleAssignmentTarget<'a>) -> Option<usize> {
        match target {
            SimpleAssignmentTarget::AssignmentTargetIdentifier(name) => Some(self.identifier(name)),
            _ => match target.as_member_expression() {
                Some(member) => self.member(member),
                None => self.expression(target.get_expression()?, NOWHERE),
            },
        }
    }

    pub(super) fn assignment(
        &mut self,
        assignment: &AssignmentExpression<'a>,
        outer: Surroundings,
        is_whole_unit: bool,
    ) {
        let AssignmentExpression { operator, left, right, .. } = assignment;
        let reference = match left.as_simple_assignment_target() {
            Some(target) => self.target(target),
            None => {
                self.visit_assignment_target(left);
                None
            }
        };
        self.token(SyntaxToken::Assign);
        let (Some(reference), AssignmentOperator::Assign) = (reference, operator) else {
            reference.inspect(|&reference| self.mark(reference, Usage::Update, 0));
            return match operator.is_logical() {
                true => self.in_branch(|walker| walker.visit_expression(right)),
                false => self.visit_expression(right),
            };
        };
        self.mark(reference, Usage::Write, if outer.unit == NONE { 0 } else { flags::ALIASED });
        let holder = self.out.references[reference].range.start;
        let label = if outer.label == NONE { self.label(range_of(left), NONE) } else { outer.label };
        let place = match is_whole_unit {
            true => self.hold(holder, range_of(assigned(right)), label),
            false => Surroundings { label, holder: if outer.holder == NONE { holder } else { outer.holder }, ..outer },
        };
        self.held_value(right, place);
    }
}
