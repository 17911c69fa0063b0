//! Finds where a Flow type ends. Each function takes an offset, and gives the offset after what starts there.

use super::tokens::{Tokens, is_word};

/// Whether `=>` after a type belongs to it. After an arrow function's return type, it starts the body instead.
#[derive(Clone, Copy, PartialEq)]
pub enum Arrows {
    Included,
    Excluded,
}

impl Tokens<'_> {
    pub fn after_type(self, at: usize, arrows: Arrows) -> Option<usize> {
        let mut end = self.after_operand(self.after_any(at, &["|", "&"]).unwrap_or(at), arrows)?;
        while let Some(next) = self.after_any(end, &["|", "&"]) {
            end = self.after_operand(next, arrows)?;
        }
        let next = self.at(end);
        match next.text {
            "=>" if arrows == Arrows::Included => self.after_type(next.end, arrows),
            // A guard: `value is string`.
            "is" if !next.starts_line => self.after_type(next.end, arrows),
            "extends" => Some(self.after_condition(next.end, arrows).unwrap_or(end)),
            _ => Some(end),
        }
    }

    /// What follows `extends` in `A extends B ? C : D`.
    fn after_condition(self, at: usize, arrows: Arrows) -> Option<usize> {
        let yes = self.after(self.after_type(at, Arrows::Included)?, "?")?;
        let no = self.after(self.after_type(yes, Arrows::Included)?, ":")?;
        self.after_type(no, arrows)
    }

    /// One side of a union or an intersection.
    fn after_operand(self, mut at: usize, arrows: Arrows) -> Option<usize> {
        while let Some(next) = self.after_any(at, &["?", "-", "typeof", "keyof", "readonly", "implies", "infer"]) {
            at = next;
        }
        let first = self.at(self.after_type_arguments(at).unwrap_or(at));
        let mut end = match first.text {
            "(" | "[" | "{" => self.after_brackets(first.start)?,
            "interface" => self.after_next_braces(first.end)?,
            text if text == "*" || is_word(text) || first.is_string() => first.end,
            _ => return None,
        };
        if first.text == "(" && self.starts_parameters(first.end) {
            return self.after_type(self.after(end, "=>")?, arrows);
        }
        loop {
            let next = self.at(end);
            end = match next.text {
                "." => self.at(next.end).end,
                "?." => self.after_brackets(next.end)?,
                "[" if !next.starts_line => self.after_brackets(end)?,
                "<" if !next.starts_line => self.after_type_arguments(end)?,
                _ => return Some(end),
            };
        }
    }

    /// Whether what follows a `(` can only be the parameters of a function type.
    fn starts_parameters(self, at: usize) -> bool {
        let first = self.at(at);
        matches!(first.text, ")" | "...") || is_word(first.text) && matches!(self.at(first.end).text, ":" | "?")
    }

    /// `<K, V>`, or parameters such as `<+T: Bound = Default>`. `None` for a comparison.
    pub fn after_type_arguments(self, at: usize) -> Option<usize> {
        let mut at = self.after(at, "<")?;
        while self.at(at).text != ">" {
            at = self.after_type(self.after_any(at, &["+", "const"]).unwrap_or(at), Arrows::Included)?;
            while let Some(next) = self.after_any(at, &[":", "extends", "="]) {
                at = self.after_type(next, Arrows::Included)?;
            }
            match self.after(at, ",") {
                Some(next) => at = next,
                None => break,
            }
        }
        self.after(at, ">")
    }

    /// A colon and a type, with the `%checks` that may follow a function's.
    pub fn after_annotation(self, at: usize, arrows: Arrows) -> Option<usize> {
        let start = self.after(at, ":")?;
        let end = self.after_type(start, arrows);
        self.after(end.unwrap_or(start), "%").and_then(|next| self.after(next, "checks")).or(end)
    }

    /// A statement that is only about types, and so leaves no code.
    pub fn after_type_statement(self, at: usize) -> Option<usize> {
        let first = self.at(at);
        if !matches!(first.text, "import" | "export" | "opaque" | "type" | "interface" | "enum" | "declare") {
            return None;
        }
        let second = self.at(first.end);
        let third = self.at(second.end);
        let is_named =
            is_word(second.text) && !second.starts_line && !matches!(second.text, "in" | "instanceof" | "of");
        match (first.text, second.text, third.text) {
            ("import", "type" | "typeof", next) if !matches!(next, "from" | ",") => self.after_next_string(second.end),
            ("export", "type", "*") => self.after_next_string(second.end),
            ("export", "type", "{") => {
                let end = self.after_brackets(second.end)?;
                self.after(end, "from").map_or(Some(end), |from| self.after_next_string(from))
            }
            ("export", "type" | "opaque" | "interface" | "enum", _) | ("opaque", "type", _) => {
                self.after_type_statement(first.end)
            }
            ("type", ..) if is_named => self.after_definition(second.end),
            // An enum is a value too. A function that uses it finds it undefined, and gets no verdict.
            ("interface" | "enum", ..) if is_named => self.after_next_braces(second.end),
            ("declare", ..) if is_named => self.after_declared(first.end),
            _ => None,
        }
    }

    /// What follows the name in `type Name<T>: Bound = Type` or in `declare var name: Type`.
    fn after_definition(self, at: usize) -> Option<usize> {
        let at = self.after_type_arguments(at).unwrap_or(at);
        let at = self.after_annotation(at, Arrows::Included).unwrap_or(at);
        self.after(at, "=").map_or(Some(at), |value| self.after_type(value, Arrows::Included))
    }

    /// What follows `declare`.
    fn after_declared(self, at: usize) -> Option<usize> {
        let keyword = self.at(at);
        let name = self.at(keyword.end);
        match keyword.text {
            "export" | "default" | "opaque" => self.after_declared(keyword.end),
            "class" | "interface" | "module" | "enum" => self.after_next_braces(keyword.end),
            "type" | "var" | "let" | "const" => self.after_definition(name.end),
            "function" => {
                let parameters = self.after_type_arguments(name.end).unwrap_or(name.end);
                self.after_annotation(self.after_brackets(parameters)?, Arrows::Included)
            }
            _ => self.after_type(at, Arrows::Included),
        }
    }

    /// The start of the body of a class or an interface, from within its head.
    pub fn before_next_braces(self, mut at: usize) -> Option<usize> {
        loop {
            let next = self.at(at);
            at = match next.text {
                "" => return None,
                "{" => return Some(at),
                "<" => self.after_type_arguments(at)?,
                _ => next.end,
            };
        }
    }

    fn after_next_braces(self, at: usize) -> Option<usize> {
        self.after_brackets(self.before_next_braces(at)?)
    }

    fn after_next_string(self, at: usize) -> Option<usize> {
        self.starting(at).find(|token| token.is_string()).map(|token| token.end)
    }
}
