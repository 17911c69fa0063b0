//! Gives the copy its own version of a constant or helper that other code uses too, so that a fix changes only the copy.

use regex::{Captures, Regex};

use super::edit::{Edit, settle};
use super::placement::{Transplant, order};
use super::style::{Style, indent_at, line_before, line_end};
use super::tree::{NodeId, ROOT, SymbolId, Syntax, span};
use crate::syntax::Range;
use crate::witness::generate::words_of;

/// A declaration outside the copy.
#[derive(Clone, Copy, PartialEq)]
struct Helper {
    symbol: SymbolId,
    declarator: NodeId,
}

/// The same fix, made in the copy's own versions of what it shares.
pub struct Unshared {
    pub edits: Vec<Edit>,
    /// The shared names that are left as they were.
    pub spared: Vec<String>,
}

impl Transplant<'_> {
    /// `None` if the edits change nothing that other code uses, or if that cannot be set apart.
    pub fn unshare(&self, edits: &[Edit]) -> Option<Unshared> {
        let copy = self.copy;
        let shared = self.shared_and_changed(edits);
        shared.first()?;
        let mut edits = edits.to_vec();
        for helper in &shared {
            let (old, new) = (self.plain_name(helper.symbol), self.own_name(helper));
            let written =
                Regex::new(&format!(r#"(^|this\.|\.\.\.|[^\w$.'"]){}($|[^\w$])"#, regex::escape(old))).ok()?;
            for edit in &mut edits {
                edit.text =
                    written.replace_all(&edit.text, |it: &Captures| format!("{}{new}{}", &it[1], &it[2])).into();
            }
            for mention in self.mentions(helper) {
                // A statement that fills the shared value would fill ours in its place.
                let piece = copy.ancestors(mention).last()?;
                if copy[piece].kind != Syntax::Declarator && !copy.holds(piece, copy.focus) {
                    return None;
                }
                if !edits
                    .iter()
                    .any(|edit| edit.file == copy.module(mention).path && edit.range.contains(copy[mention].range))
                {
                    edits.push(self.rename(mention, &new));
                }
            }
        }
        let mut edits = settle(edits)?;
        let mut declarations = Vec::new();
        for helper in &shared {
            let within: Vec<Edit> = edits.extract_if(.., |edit| self.is_within(edit, helper)).collect();
            declarations.push(self.declare_own(helper, &within, &shared)?);
            declarations.extend(self.drop_import(helper));
        }
        edits.extend(declarations);
        let spared = shared.iter().map(|helper| self.plain_name(helper.symbol).to_owned()).collect();
        Some(Unshared { edits: settle(edits)?, spared })
    }

    /// The helpers that other code can reach and that the edits change, be it through what they use.
    fn shared_and_changed(&self, edits: &[Edit]) -> Vec<Helper> {
        let copy = self.copy;
        let helper = |(symbol, declared): (SymbolId, &super::tree::Symbol)| {
            let declarator = copy[declared.declaration?].parent;
            let is_outside = declared.scope == ROOT && !copy.holds(declarator, copy.focus);
            (is_outside && declared.value.is_some()).then_some(Helper { symbol, declarator })
        };
        let helpers: Vec<Helper> = copy.symbols.iter().enumerate().filter_map(helper).collect();
        let uses = |user: &Helper, used: &Helper| self.mentions(used).iter().any(|&at| copy.holds(user.declarator, at));
        let closure = |starts: &dyn Fn(&Helper) -> bool, leads: &dyn Fn(&Helper, &Helper) -> bool| {
            let mut found: Vec<Helper> = helpers.iter().copied().filter(starts).collect();
            while let Some(next) = helpers.iter().find(|it| !found.contains(it) && found.iter().any(|by| leads(by, it)))
            {
                found.push(*next);
            }
            found
        };
        let is_edited = |helper: &Helper| edits.iter().any(|edit| self.is_within(edit, helper));
        let changed = closure(&is_edited, &|used, user| uses(user, used));
        if changed.is_empty() {
            return changed;
        }
        let reached = closure(&|helper| self.is_used_by_others(helper), &uses);
        helpers.iter().copied().filter(|helper| changed.contains(helper) && reached.contains(helper)).collect()
    }

    fn is_within(&self, edit: &Edit, helper: &Helper) -> bool {
        let range = self.copy[helper.declarator].range;
        let is_above = edit.range == span(range.start, range.start);
        edit.file == self.copy.module(helper.declarator).path && range.contains(edit.range) && !is_above
    }

    fn is_used_by_others(&self, helper: &Helper) -> bool {
        let (copy, declarator) = (self.copy, helper.declarator);
        let head = line_before(copy.source(declarator), copy[declarator].range.start).unwrap_or_default();
        head.trim_start().starts_with("export") || self.is_imported(helper) || self.is_named_elsewhere(helper.symbol)
    }

    fn is_imported(&self, helper: &Helper) -> bool {
        self.copy[helper.declarator].file != self.copy[self.copy.focus].file
    }

    /// The symbols that stand for a helper: its own, and any other name that the copy's file imports it by.
    fn symbols_for(&self, helper: &Helper) -> Vec<SymbolId> {
        let (copy, name) = (self.copy, self.plain_name(helper.symbol));
        let is_alias = |&symbol: &SymbolId| {
            let renaming = format!("{name} as {}", copy.symbols[symbol].name);
            copy.symbols[symbol].declaration.is_none()
                && self.is_imported(helper)
                && copy.source(copy.focus).contains(&renaming)
        };
        (0..copy.symbols.len()).filter(is_alias).chain([helper.symbol]).collect()
    }

    fn mentions(&self, helper: &Helper) -> Vec<NodeId> {
        self.symbols_for(helper).into_iter().flat_map(|symbol| self.copy.symbols[symbol].mentions.clone()).collect()
    }

    fn rename(&self, mention: NodeId, new: &str) -> Edit {
        let (node, old) = (&self.copy[mention], self.copy.text(mention));
        let text = match old.rsplit_once('.') {
            Some((owner, _)) => format!("{owner}.{new}"),
            None if node.is_implicit => format!("{old}: {new}"),
            None => new.into(),
        };
        self.edit(mention, node.range, text, 0)
    }

    /// `CSV_CELL_SPECIAL` or `csvCellSpecial` for a constant of `csvCell`, and `quoteForCsvCell` for a function.
    fn own_name(&self, helper: &Helper) -> String {
        let (copy, old) = (self.copy, self.plain_name(helper.symbol));
        let (marks, old) = old.split_at(old.len() - old.trim_start_matches(['#', '_', '$']).len());
        let mut owner = words_of(copy.name.rsplit('.').next().unwrap_or_default());
        if owner.first().is_none_or(|word| {
            word.starts_with(char::is_numeric) || ["default", "anonymous", "exports"].contains(&word.as_str())
        }) {
            owner = vec!["own".into()];
        }
        let is_function = copy.symbols[helper.symbol].value.is_some_and(|value| copy[value].kind == Syntax::Function);
        let joined = |words: &[String]| words.iter().map(|word| capitalised(word)).collect::<String>();
        let name = if !old.contains(char::is_lowercase) {
            format!("{}_{old}", owner.join("_").to_uppercase())
        } else if old.contains('_') {
            format!("{}_{old}", owner.join("_"))
        } else if is_function {
            format!("{old}For{}", joined(&owner))
        } else {
            format!("{}{}{}", owner[0], joined(&owner[1..]), capitalised(old))
        };
        let numbered = (2..).map(|number| format!("{marks}{name}{number}"));
        let is_free = |name: &String| copy.modules.iter().all(|module| !module.text.contains(name));
        std::iter::once(format!("{marks}{name}")).chain(numbered).find(is_free).unwrap_or_default()
    }

    /// Declares the helper once more with the edits made: below the shared one, or above the copy if that is imported.
    fn declare_own(&self, helper: &Helper, within: &[Edit], shared: &[Helper]) -> Option<Edit> {
        let (copy, id) = (self.copy, helper.declarator);
        let (text, range) = (copy.source(id), copy[id].range);
        let mut code = copy.text(id).to_owned();
        for edit in within.iter().rev() {
            code.replace_range(
                span(edit.range.start - range.start, edit.range.end - range.start).indexes(),
                &edit.text,
            );
        }
        let site = if self.is_imported(helper) { copy.focus } else { id };
        let Style { newline, has_semicolons, is_minified, .. } = Style::at(copy, copy.focus);
        let is_variable = matches!(&*copy[id].label, "const" | "let" | "var");
        let statement = match is_variable {
            true => format!("{} {code}{}", copy[id].label, if has_semicolons { ";" } else { "" }),
            false => code.clone(),
        };
        // Where two are declared at one place, the one that the other uses was declared first.
        let order = i64::from(range.start) + order::OWN_HELPER;
        let insert = |at: u32, code: String| Some(self.edit(site, span(at, at), code, order));

        if self.is_imported(helper) {
            // The other names of its file are not to be had in the copy's.
            let is_at_hand =
                |symbol: SymbolId| copy.symbols[symbol].scope != ROOT || shared.iter().any(|it| it.symbol == symbol);
            if !copy.subtree(id).filter_map(|inner| copy[inner].symbol).all(is_at_hand) {
                return None;
            }
            let start = self.room_above()?;
            return insert(start, format!("{statement}{newline}{newline}{}", indent_at(copy.source(site), start)?));
        }
        let end = range.end + u32::from(text[range.end as usize..].starts_with(';'));
        match line_end(text, end).zip(indent_at(text, range.start)).filter(|_| !is_minified) {
            Some((end, indent)) => {
                let gap = newline.repeat(if code.contains('\n') { 2 } else { 1 });
                insert(end, format!("{gap}{indent}{statement}"))
            }
            None if is_variable => insert(range.end, format!(",{}{code}", if is_minified { "" } else { " " })),
            // A method of an object.
            None if text[range.end as usize..].starts_with(',') => {
                insert(range.end, format!(",{newline}{}{code}", indent_at(text, range.start)?))
            }
            None => insert(end, statement),
        }
    }

    /// Takes the name out of the copy's `import` or `require`, if nothing else in the file uses it.
    fn drop_import(&self, helper: &Helper) -> Option<Edit> {
        let (copy, text) = (self.copy, self.copy.source(self.copy.focus));
        let local = *self.symbols_for(helper).first().filter(|_| self.is_imported(helper))?;
        let (name, mentions) = (&copy.symbols[local].name, &copy.symbols[local].mentions);
        let in_copy = mentions.iter().filter(|&&id| copy[id].file == copy[copy.focus].file).count();
        if super::helpers::times_named(text, name) > in_copy + 1 {
            return None;
        }
        let list = Regex::new(r"(?m)^(?:import|const)\s*\{\s*([^}]*?)[\s,]*\}\s*(?:from|=\s*require)\b.*\n").ok()?;
        let range_of = |found: regex::Match| span(found.start() as u32, found.end() as u32);
        list.captures_iter(text).find_map(|found| {
            let (whole, names) = (range_of(found.get(0)?), found.get(1)?);
            let is_ours = |item: &&str| item.split_whitespace().next_back() == Some(name);
            let (gone, kept): (Vec<&str>, Vec<&str>) = names.as_str().split(',').partition(is_ours);
            let (range, rest): (Range, String) = if kept.is_empty() {
                (whole, String::new())
            } else {
                (range_of(names), kept.join(",").trim_start().into())
            };
            gone.first().map(|_| self.edit(copy.focus, range, rest, 0))
        })
    }
}

fn capitalised(word: &str) -> String {
    let mut letters = word.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}
