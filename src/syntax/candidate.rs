//! A function, or inline code, that can be cut out and run.

use std::sync::Arc;

use super::outline::{Form, Id, NONE, Range};
use super::{InlineCode, Module, Position, Positions};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Target {
    /// An index into the outline's functions.
    Function(Id),
    /// The code without a function of its own that starts at one position.
    Inline(Arc<InlineCode>),
    /// An export, by its dotted name, whose function is known only once the module's code has run.
    Export(String),
}

#[derive(Clone)]
pub struct Candidate {
    pub module: Arc<Module>,
    pub target: Target,
    /// Which of [`super::Slice::instances`] to run; the first if there is none.
    pub instance: Option<String>,
}

impl Module {
    /// The functions that can be called, in the order of the text.
    pub fn functions(&self) -> impl Iterator<Item = Target> {
        (0..)
            .zip(&self.outline.functions)
            .filter(|(_, function)| function.is_callable())
            .map(|(id, _)| Target::Function(id))
    }

    /// Whether a function is what the function around it returns.
    pub fn is_made_by_factory(&self, target: &Target) -> bool {
        let (outline, Target::Function(id)) = (&self.outline, target) else { return false };
        let function = outline.function(*id);
        let mut around = outline.scopes_from(function.scope).map(|scope| outline.scope(scope).function);
        let factory = around.find(|other| *other != NONE && other != id);
        factory.is_some_and(|factory| outline.function(factory).returned == function.range)
    }

    pub fn range(&self, target: &Target) -> Range {
        let outline = &self.outline;
        match target {
            Target::Function(id) => outline.function(*id).range,
            Target::Inline(code) => code.range,
            Target::Export(path) => {
                let name = path.split('.').next().unwrap_or_default();
                let esm = outline.exports.iter().filter(|(exported, _)| exported == name).map(|(_, binding)| *binding);
                let bindings = esm.chain(["module", "exports"].into_iter().filter_map(|name| outline.global(name)));
                let mut writes = bindings
                    .flat_map(|binding| outline.uses(binding))
                    .filter(|usage| usage.writes() && usage.unit != NONE);
                let write = writes.find(|usage| usage.is_whole() || outline.name(usage.first) == name);
                write.map(|usage| outline.unit(usage.unit).value).unwrap_or_default()
            }
        }
    }

    pub fn tokens<'a>(&'a self, target: &'a Target) -> &'a [u16] {
        match target {
            Target::Function(id) => &self.outline.tokens[self.outline.function(*id).tokens.indexes()],
            Target::Inline(code) => code.tokens(&self.outline),
            Target::Export(_) => &[],
        }
    }

    /// The name of the place where it stands, such as `convert.rgb.hsl`; empty if there is none.
    pub fn dotted_name(&self, target: &Target) -> String {
        let label = match target {
            Target::Function(id) => self.outline.function(*id).label,
            Target::Inline(code) => match code.variable() {
                Some(variable) => return path_of(&self.text[variable.indexes()]).join("."),
                None => code.label(),
            },
            Target::Export(path) => return path.clone(),
        };
        let labels = std::iter::successors(self.outline.labels.get(label as usize), |label| {
            self.outline.labels.get(label.parent as usize)
        });
        let labels: Vec<_> = labels.collect();
        let mut parts: Vec<&str> = Vec::new();
        for label in labels.iter().rev() {
            parts.extend(if label.range.is_empty() {
                vec!["default"]
            } else {
                path_of(&self.text[label.range.indexes()])
            });
        }
        match parts.iter().take(2).position(|part| *part == "exports") {
            Some(last) if last + 1 == parts.len() => "default".into(),
            Some(exports) => parts[exports + 1..].join("."),
            None => parts.join("."),
        }
    }

    /// The name that people know it by.
    pub fn name(&self, target: &Target) -> String {
        if let Target::Function(id) = *target
            && let own = self.outline.name(self.outline.function(id).name)
            && !own.is_empty()
        {
            return own.into();
        }
        match (self.dotted_name(target).rsplit('.').next().unwrap_or_default(), target) {
            ("", Target::Inline(_)) => "(inline)".into(),
            ("", _) => "(anonymous)".into(),
            (last, _) => crate::text::shorten(last, 80).into(),
        }
    }
}

/// The names in `a.prototype["b"]`: `a` and `b`.
pub(super) fn path_of(text: &str) -> Vec<&str> {
    let parts =
        text.split(['.', '[']).map(|part| part.trim_matches(|c: char| c.is_whitespace() || "\"']?!()".contains(c)));
    parts.filter(|part| !matches!(*part, "" | "prototype" | "this")).collect()
}

impl Candidate {
    /// How many arguments can make a difference to it.
    pub fn arity(&self) -> usize {
        let outline = &self.module.outline;
        match &self.target {
            Target::Function(id) => {
                let (function, params) = (outline.function(*id), outline.params_of(outline.function(*id)));
                let takes_any = function.uses_arguments || params.iter().any(|param| param.is_rest);
                if takes_any { usize::MAX } else { params.len() }
            }
            Target::Inline(code) => {
                code.reading(&self.module, self.instance.as_deref()).map_or(1, |reading| reading.inputs.len())
            }
            Target::Export(_) => usize::MAX,
        }
    }

    pub fn new(module: &Arc<Module>, target: Target) -> Candidate {
        Candidate { module: module.clone(), target, instance: None }
    }

    /// The innermost function that holds some code.
    pub fn around(module: &Arc<Module>, code: Range) -> Option<Candidate> {
        let innermost = module.functions().filter(|function| module.range(function).contains(code)).last();
        innermost.map(|function| Candidate::new(module, function))
    }

    pub fn range(&self) -> Range {
        self.module.range(&self.target)
    }

    pub fn name(&self) -> String {
        self.module.name(&self.target)
    }

    pub fn export(&self) -> Option<String> {
        if let Target::Export(name) = &self.target { Some(name.clone()) } else { None }
    }

    pub fn position(&self) -> Position {
        Positions::new(&self.module.text).of(self.range().start)
    }

    /// Its text as an expression that parses by itself.
    pub fn expression(&self) -> String {
        let (text, range) = (self.module.code(), self.range());
        if let Some(reading) = self.reading().filter(|reading| !reading.is_lone_expression()) {
            return reading.as_written_function(&self.module);
        }
        let form =
            if let Target::Function(id) = self.target { Some(self.module.outline.function(id).form) } else { None };
        match form {
            Some(Form::Method { after_name, is_async, is_generator }) => {
                let (prefix, star) = (if is_async { "async " } else { "" }, if is_generator { "*" } else { "" });
                format!("{prefix}function{star}{}", &text[after_name as usize..range.end as usize])
            }
            _ => text[range.indexes()].to_owned(),
        }
    }
}
