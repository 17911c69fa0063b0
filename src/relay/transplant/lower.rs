//! Turns the parser's tree of one piece into nodes.

use deno_ast::swc::ast::*;
use deno_ast::swc::common::Spanned;
use deno_ast::swc::ecma_visit::{Visit, VisitWith};

use super::tree::{CodeTree, Node, NodeId, ROOT, Syntax, span};
use crate::syntax::{Module, Range, range_of};

pub struct Lowering<'a> {
    pub tree: &'a mut CodeTree,
    pub module: &'a Module,
    pub file: usize,
    /// What to add to the parser's offsets.
    pub shift: i64,
    pub parent: NodeId,
}

impl Lowering<'_> {
    fn range(&self, node: &impl Spanned) -> Range {
        let range = range_of(node);
        let at = |offset: u32| (i64::from(offset) + self.shift).clamp(0, self.module.text.len() as i64) as u32;
        span(at(range.start), at(range.end))
    }

    /// The first place of a token from an offset on, comments aside.
    fn find(&self, from: u32, token: &str) -> Range {
        let (text, mut at) = (&self.module.text, from as usize);
        while let Some(next) = text[at..].chars().next() {
            let rest = &text[at..];
            at += match next {
                '/' if rest.starts_with("//") => rest.find('\n').unwrap_or(rest.len()),
                '/' if rest.starts_with("/*") => rest.find("*/").map_or(rest.len(), |end| end + 2),
                _ if rest.starts_with(token) => return span(at as u32, (at + token.len()) as u32),
                _ => next.len_utf8(),
            };
        }
        span(from, from)
    }

    fn add(&mut self, kind: Syntax, label: &str, range: Range, children: impl FnOnce(&mut Self)) -> &mut Node {
        let (id, parent) = (self.tree.nodes.len(), self.parent);
        let node = Node { kind, label: label.into(), file: self.file, range, outer: range, parent, ..Node::default() };
        self.tree.nodes.push(node);
        self.tree.nodes[parent].children.push(id);
        self.parent = id;
        children(self);
        self.parent = parent;
        let end = self.tree.nodes.len();
        (self.tree.nodes[ROOT].end, self.tree.nodes[id].end) = (end, end);
        &mut self.tree.nodes[id]
    }

    fn leaf(&mut self, kind: Syntax, label: &str, range: Range) -> &mut Node {
        self.add(kind, label, range, |_| {})
    }

    fn token(&mut self, kind: Syntax, label: &str, range: Range) {
        self.leaf(kind, label, range);
    }

    fn branch<N: Spanned + VisitWith<Self>>(&mut self, kind: Syntax, label: &str, node: &N) -> &mut Node {
        self.add(kind, label, self.range(node), |this| node.visit_children_with(this))
    }

    fn erase(&mut self, range: Range) {
        self.tree.types.push((self.file, range));
    }

    /// Parentheses or a cast, which leave no node of their own.
    fn around(&mut self, whole: Range, inner: &Expr, is_type: bool) {
        let (id, kept) = (self.tree.nodes.len(), self.range(inner));
        inner.visit_with(self);
        self.tree.nodes[id].outer = whole;
        if is_type {
            self.erase(span(whole.start, kept.start));
            self.erase(span(kept.end, whole.end));
        }
    }

    fn name(&mut self, name: &Ident) -> &mut Node {
        let start = self.range(name).start;
        self.leaf(Syntax::Name, &name.sym, span(start, start + name.sym.len() as u32))
    }

    fn body(&mut self, body: &Stmt) {
        match body {
            Stmt::Block(block) => block.visit_with(self),
            _ => self.add(Syntax::Block, "", self.range(body), |this| body.visit_with(this)).is_implicit = true,
        }
    }

    fn repeat(&mut self, label: &str, range: Range, head: impl FnOnce(&mut Self), body: &Stmt) {
        self.add(Syntax::Loop, label, range, |this| {
            head(this);
            this.body(body);
        });
    }

    fn params(&mut self, from: u32, params: Vec<&Pat>) {
        let range = match (params.first(), params.last()) {
            (Some(first), Some(last)) => span(self.range(*first).start, self.range(*last).end),
            _ => span(self.find(from, "(").end, self.find(from, "(").end),
        };
        self.add(Syntax::Params, "", range, |this| params.iter().for_each(|param| param.visit_with(this)));
    }

    /// The label is empty for what follows the name of a declaration or a method.
    fn function(&mut self, label: &str, range: Range, function: &Function) {
        self.add(Syntax::Function, label, range, |this| {
            function.type_params.visit_with(this);
            this.params(range.start, function.params.iter().map(|param| &param.pat).collect());
            function.return_type.visit_with(this);
            function.body.visit_with(this);
        });
    }

    fn member_declaration(&mut self, whole: Range, key: Range, value: impl FnOnce(&mut Self)) {
        let name = format!("this.{}", &self.module.text[key.indexes()]);
        self.add(Syntax::Declarator, "member", whole, |this| {
            this.leaf(Syntax::Name, &name, key).is_target = true;
            value(this);
        });
    }

    fn method(&mut self, whole: Range, key: Range, function: &Function) {
        self.member_declaration(whole, key, |this| this.function("", span(key.end, whole.end), function));
    }

    fn call(&mut self, range: Range, callee: &Expr, args: &Vec<ExprOrSpread>) {
        let member = callee.as_member().or_else(|| callee.as_opt_chain()?.base.as_member());
        match member.filter(|member| !member.obj.is_this()).and_then(|member| Some((member, member.prop.as_ident()?))) {
            Some((member, name)) => {
                let mark = self.range(name);
                self.add(Syntax::Method, &name.sym, range, |this| {
                    member.obj.visit_with(this);
                    args.visit_with(this);
                })
                .mark = mark;
            }
            None => {
                self.add(Syntax::Call, "", range, |this| {
                    callee.visit_with(this);
                    args.visit_with(this);
                });
            }
        }
    }

    fn operation<N: Spanned + VisitWith<Self>>(&mut self, kind: Syntax, operator: &str, node: &N, left: Range) {
        let mark = self.find(left.end, operator);
        self.branch(kind, operator, node).mark = mark;
    }

    fn property(&mut self, whole: Range, key: &PropName, value: impl FnOnce(&mut Self)) {
        let mark = self.range(key);
        let label = match key {
            PropName::Str(text) => text.value.to_string_lossy().into_owned(),
            PropName::Computed(_) => String::new(),
            _ => self.module.text[mark.indexes()].to_owned(),
        };
        self.add(Syntax::Property, &label, whole, |this| {
            key.as_computed().inspect(|computed| computed.expr.visit_with(this));
            value(this);
        })
        .mark = mark;
    }

    pub fn declarator(&mut self, keyword: &str, declarator: &VarDeclarator) {
        self.branch(Syntax::Declarator, keyword, declarator);
    }
}

impl Visit for Lowering<'_> {
    fn visit_stmt(&mut self, statement: &Stmt) {
        let range = self.range(statement);
        match statement {
            Stmt::Block(_) | Stmt::Decl(_) | Stmt::Empty(_) => statement.visit_children_with(self),
            Stmt::If(choice) => {
                _ = self.add(Syntax::If, "", range, |this| {
                    choice.test.visit_with(this);
                    [Some(&choice.cons), choice.alt.as_ref()].into_iter().flatten().for_each(|body| this.body(body));
                })
            }
            Stmt::While(it) => self.repeat("while", range, |this| it.test.visit_with(this), &it.body),
            Stmt::DoWhile(it) => self.repeat("do", range, |this| it.test.visit_with(this), &it.body),
            Stmt::For(it) => {
                let head = |this: &mut Self| {
                    it.init.visit_with(this);
                    it.test.visit_with(this);
                    it.update.visit_with(this);
                };
                self.repeat("for", range, head, &it.body);
            }
            Stmt::ForIn(ForInStmt { left, right, body, .. }) | Stmt::ForOf(ForOfStmt { left, right, body, .. }) => {
                let head = |this: &mut Self| {
                    left.visit_with(this);
                    right.visit_with(this);
                };
                self.repeat(if statement.is_for_in() { "in" } else { "of" }, range, head, body);
            }
            _ => {
                let (kind, label) = match statement {
                    Stmt::Return(_) => (Syntax::Return, ""),
                    Stmt::Expr(_) => (Syntax::Effect, ""),
                    Stmt::Switch(_) => (Syntax::Switch, ""),
                    Stmt::Throw(_) => (Syntax::Statement, "throw"),
                    Stmt::Break(_) => (Syntax::Statement, "break"),
                    Stmt::Continue(_) => (Syntax::Statement, "continue"),
                    Stmt::Try(_) => (Syntax::Statement, "try"),
                    _ => (Syntax::Statement, ""),
                };
                self.branch(kind, label, statement);
            }
        }
    }

    fn visit_block_stmt(&mut self, block: &BlockStmt) {
        self.branch(Syntax::Block, "", block);
    }

    fn visit_switch_case(&mut self, case: &SwitchCase) {
        self.branch(Syntax::Case, if case.test.is_some() { "" } else { "default" }, case);
    }

    fn visit_catch_clause(&mut self, clause: &CatchClause) {
        self.branch(Syntax::Other, "catch", clause);
    }

    fn visit_var_decl(&mut self, list: &VarDecl) {
        let keyword = list.kind.as_str();
        self.add(Syntax::Var, keyword, self.range(list), |this| {
            list.decls.iter().for_each(|declarator| this.declarator(keyword, declarator));
        });
    }

    fn visit_fn_decl(&mut self, declaration: &FnDecl) {
        let (range, name) = (self.range(&*declaration.function), self.range(&declaration.ident));
        self.add(Syntax::Declarator, "function", range, |this| {
            this.name(&declaration.ident).is_target = true;
            this.function("", span(name.end, range.end), &declaration.function);
        });
    }

    fn visit_class_decl(&mut self, declaration: &ClassDecl) {
        self.add(Syntax::Declarator, "class", self.range(declaration), |this| {
            this.name(&declaration.ident).is_target = true;
            declaration.class.visit_with(this);
        });
    }

    fn visit_class_member(&mut self, member: &ClassMember) {
        let whole = self.range(member);
        match member {
            ClassMember::Method(it) => self.method(whole, self.range(&it.key), &it.function),
            ClassMember::PrivateMethod(it) => self.method(whole, self.range(&it.key), &it.function),
            ClassMember::ClassProp(it) => {
                self.member_declaration(whole, self.range(&it.key), |this| it.value.visit_with(this))
            }
            ClassMember::PrivateProp(it) => {
                self.member_declaration(whole, self.range(&it.key), |this| it.value.visit_with(this))
            }
            _ => _ = self.branch(Syntax::Other, "member", member),
        }
    }

    fn visit_fn_expr(&mut self, expression: &FnExpr) {
        self.function("function", self.range(&*expression.function), &expression.function);
    }

    fn visit_arrow_expr(&mut self, arrow: &ArrowExpr) {
        let range = self.range(arrow);
        self.add(Syntax::Function, "=>", range, |this| {
            arrow.type_params.visit_with(this);
            this.params(range.start, arrow.params.iter().collect());
            arrow.return_type.visit_with(this);
            let BlockStmtOrExpr::Expr(result) = &*arrow.body else { return arrow.body.visit_with(this) };
            let body = this.range(&**result);
            let returns = |this: &mut Self| {
                this.add(Syntax::Return, "", body, |this| result.visit_with(this)).is_implicit = true;
            };
            this.add(Syntax::Block, "", body, returns).is_implicit = true;
        });
    }

    fn visit_expr(&mut self, expression: &Expr) {
        let range = self.range(expression);
        let (kind, label) = match expression {
            Expr::Paren(it) => {
                let is_for_cast = it
                    .expr
                    .as_ts_as()
                    .is_some_and(|cast| matches!(*cast.expr, Expr::Ident(_) | Expr::Member(_) | Expr::Call(_)));
                return self.around(range, &it.expr, is_for_cast);
            }
            Expr::TsAs(TsAsExpr { expr, .. })
            | Expr::TsSatisfies(TsSatisfiesExpr { expr, .. })
            | Expr::TsNonNull(TsNonNullExpr { expr, .. })
            | Expr::TsTypeAssertion(TsTypeAssertion { expr, .. })
            | Expr::TsConstAssertion(TsConstAssertion { expr, .. })
            | Expr::TsInstantiation(TsInstantiation { expr, .. }) => return self.around(range, expr, true),
            Expr::Fn(_) | Expr::Arrow(_) | Expr::Member(_) => return expression.visit_children_with(self),
            Expr::Ident(name) => return self.token(Syntax::Name, &name.sym, range),
            Expr::Call(CallExpr { callee: Callee::Expr(callee), args, type_args, .. }) => {
                type_args.visit_with(self);
                return self.call(range, callee, args);
            }
            Expr::OptChain(chain) => match &*chain.base {
                OptChainBase::Member(member) => return member.visit_with(self),
                OptChainBase::Call(call) => return self.call(range, &call.callee, &call.args),
            },
            Expr::Bin(it) => return self.operation(Syntax::Binary, it.op.as_str(), it, self.range(&*it.left)),
            Expr::Assign(it) => return self.operation(Syntax::Assign, it.op.as_str(), it, self.range(&it.left)),
            Expr::Lit(Lit::Str(text)) => return self.token(Syntax::Text, &text.value.to_string_lossy(), range),
            Expr::Lit(Lit::Num(number)) => return self.token(Syntax::Number, &number.value.to_string(), range),
            Expr::Tpl(template) => return template.visit_with(self),
            Expr::Lit(Lit::Regex(_)) => (Syntax::Regex, &self.module.text[range.indexes()]),
            Expr::Lit(_) | Expr::This(_) => (Syntax::Word, &self.module.text[range.indexes()]),
            Expr::Unary(it) => match &self.module.text[range.indexes()] {
                "void 0" => return self.token(Syntax::Word, "undefined", range),
                "!0" => return self.token(Syntax::Word, "true", range),
                "!1" => return self.token(Syntax::Word, "false", range),
                _ => (Syntax::Unary, it.op.as_str()),
            },
            Expr::Update(it) => (Syntax::Unary, it.op.as_str()),
            Expr::Await(_) => (Syntax::Unary, "await"),
            Expr::New(_) => (Syntax::Call, "new"),
            Expr::Cond(_) => (Syntax::Conditional, ""),
            Expr::Seq(_) => (Syntax::Sequence, ""),
            Expr::Array(_) => (Syntax::Array, ""),
            Expr::Object(_) => (Syntax::Object, ""),
            _ => (Syntax::Other, "expression"),
        };
        self.branch(kind, label, expression);
    }

    fn visit_member_expr(&mut self, member: &MemberExpr) {
        let (range, mark) = (self.range(member), self.range(&member.prop));
        let name = &self.module.text[mark.indexes()];
        match &member.prop {
            MemberProp::Computed(_) => _ = self.branch(Syntax::Index, "", member),
            // A field plays the part that a constant plays elsewhere.
            _ if member.obj.is_this() => self.token(Syntax::Name, &format!("this.{name}"), range),
            _ => self.branch(Syntax::Member, name, member).mark = mark,
        }
    }

    fn visit_tpl(&mut self, template: &Tpl) {
        let cooked = |part: &TplElement| part.cooked.as_ref().map(|text| text.to_string_lossy().into_owned());
        if let [only] = &template.quasis[..] {
            return self.token(Syntax::Text, &cooked(only).unwrap_or_default(), self.range(template));
        }
        self.add(Syntax::Template, "", self.range(template), |this| {
            for (index, part) in template.quasis.iter().enumerate() {
                this.leaf(Syntax::Text, &cooked(part).unwrap_or_default(), this.range(part));
                template.exprs.get(index).inspect(|expression| expression.visit_with(this));
            }
        });
    }

    fn visit_expr_or_spread(&mut self, item: &ExprOrSpread) {
        match item.spread {
            Some(_) => _ = self.branch(Syntax::Other, "...", item),
            None => item.expr.visit_with(self),
        }
    }

    fn visit_spread_element(&mut self, spread: &SpreadElement) {
        self.branch(Syntax::Other, "...", spread);
    }

    fn visit_prop(&mut self, property: &Prop) {
        let range = self.range(property);
        match property {
            Prop::Shorthand(name) => self.name(name).is_implicit = true,
            Prop::KeyValue(it) => self.property(range, &it.key, |this| it.value.visit_with(this)),
            Prop::Method(it) => self.method(range, self.range(&it.key), &it.function),
            _ => _ = self.branch(Syntax::Other, "accessor", property),
        }
    }

    fn visit_pat(&mut self, pattern: &Pat) {
        let (kind, label) = match pattern {
            Pat::Assign(_) => (Syntax::Default, ""),
            Pat::Array(_) => (Syntax::Array, ""),
            Pat::Object(_) => (Syntax::Object, ""),
            Pat::Rest(_) => (Syntax::Other, "..."),
            _ => return pattern.visit_children_with(self),
        };
        self.branch(kind, label, pattern);
    }

    fn visit_object_pat_prop(&mut self, property: &ObjectPatProp) {
        let range = self.range(property);
        match property {
            ObjectPatProp::KeyValue(it) => self.property(range, &it.key, |this| it.value.visit_with(this)),
            ObjectPatProp::Assign(it) => {
                let parts = |this: &mut Self| {
                    let name = this.name(&it.key.id);
                    (name.is_target, name.is_implicit) = (true, true);
                    it.value.visit_with(this);
                };
                if it.value.is_some() { _ = self.add(Syntax::Default, "", range, parts) } else { parts(self) }
            }
            ObjectPatProp::Rest(rest) => _ = self.branch(Syntax::Other, "...", rest),
        }
    }

    fn visit_binding_ident(&mut self, binding: &BindingIdent) {
        let annotated = binding.type_ann.as_ref().map(|annotation| self.range(&**annotation).end);
        let node = self.name(&binding.id);
        node.outer.end = annotated.unwrap_or(node.range.end + u32::from(binding.id.optional));
        node.is_target = true;
        let typing = span(node.range.end, node.outer.end);
        self.erase(typing);
    }

    fn visit_ts_type_ann(&mut self, annotation: &TsTypeAnn) {
        self.erase(self.range(annotation));
    }

    fn visit_ts_type_param_decl(&mut self, parameters: &TsTypeParamDecl) {
        self.erase(self.range(parameters));
    }

    fn visit_ts_type_param_instantiation(&mut self, arguments: &TsTypeParamInstantiation) {
        self.erase(self.range(arguments));
    }

    fn visit_ts_interface_decl(&mut self, declaration: &TsInterfaceDecl) {
        self.erase(self.range(declaration));
    }

    fn visit_ts_type_alias_decl(&mut self, declaration: &TsTypeAliasDecl) {
        self.erase(self.range(declaration));
    }
}
