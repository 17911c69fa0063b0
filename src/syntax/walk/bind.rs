//! After the walk: matches each reference to its binding, and indexes the uses of each binding.

use super::super::globals::is_mutating_method;
use super::*;

const USUAL_GLOBALS: usize = 14;

impl Walker<'_> {
    pub(super) fn bind(mut self) -> Outline {
        restore_order(&mut self.out.references, |reference| reference.range.start);
        restore_order(&mut self.out.calls, |call| call.callee);
        self.out.inlines.sort_by_key(|inline| inline.range.start);
        self.match_names();
        self.bind_requires();
        self.index_uses();
        self.bind_required_names();
        self.settle_owners();
        self.settle_returns();
        for (name, offset) in std::mem::take(&mut self.exported) {
            let local = self.out.reference_at(offset).map(|reference| reference.binding);
            // A name that is not declared here is a type.
            self.out
                .exports
                .extend(local.filter(|&id| self.out.binding(id).kind != BindingKind::Global).map(|id| (name, id)));
        }
        self.out
    }

    /// One sweep, which keeps the innermost binding of each name as scopes open and close.
    fn match_names(&mut self) {
        let (declared, first_of_scope) = self.declared_by_scope();
        let mut visible = vec![NONE; self.out.names.len()];
        // The open scopes, each with the length that `hidden` had before it.
        let mut open: Vec<(Id, usize)> = Vec::new();
        let mut hidden: Vec<(Id, Id)> = Vec::with_capacity(declared.len());
        let mut is_open = vec![false; self.out.scopes.len()];
        let mut entering = Vec::new();
        self.out.globals.reserve(USUAL_GLOBALS);
        for index in 0..self.out.references.len() {
            let Reference { scope, binding: name, flags, .. } = self.out.references[index];
            if flags & flags::BOUND != 0 {
                continue;
            }
            if open.last().is_none_or(|innermost| innermost.0 != scope) {
                let mut shared = NONE;
                for id in self.out.scopes_from(scope) {
                    if is_open[id as usize] {
                        shared = id;
                        break;
                    }
                    entering.push(id);
                }
                while let Some((closed, before)) = open.pop_if(|innermost| innermost.0 != shared) {
                    is_open[closed as usize] = false;
                    hidden.drain(before..).rev().for_each(|(name, outer)| visible[name as usize] = outer);
                }
                while let Some(id) = entering.pop() {
                    is_open[id as usize] = true;
                    open.push((id, hidden.len()));
                    // In reverse, so that the first of two declarations of a name is its binding.
                    for &binding in declared[first_of_scope[id as usize]..first_of_scope[id as usize + 1]].iter().rev()
                    {
                        let name = self.out.binding(binding).name;
                        hidden.push((name, std::mem::replace(&mut visible[name as usize], binding)));
                    }
                }
            }
            if visible[name as usize] == NONE {
                visible[name as usize] = self.add_binding(name, ROOT, Range::EVERYTHING, BindingKind::Global);
                self.out.globals.insert(name, visible[name as usize]);
            }
            self.out.references[index].binding = visible[name as usize];
        }
    }

    /// The declared bindings in the order of their scopes, and the index at which each scope's start.
    fn declared_by_scope(&self) -> (Vec<Id>, Vec<usize>) {
        let scope_of = |binding: Id| self.out.binding(binding).scope as usize;
        // Each scope's entry first holds where it ends, and is counted down as its bindings are placed.
        let mut first_of_scope = vec![0; self.out.scopes.len() + 1];
        self.declared.iter().for_each(|&binding| first_of_scope[scope_of(binding)] += 1);
        for scope in 1..first_of_scope.len() {
            first_of_scope[scope] += first_of_scope[scope - 1];
        }
        let mut sorted = vec![NONE; self.declared.len()];
        for &binding in self.declared.iter().rev() {
            let first = &mut first_of_scope[scope_of(binding)];
            *first -= 1;
            sorted[*first] = binding;
        }
        (sorted, first_of_scope)
    }

    /// A `require` that belongs to the file, and not to a bundler's wrapper, is an import.
    fn bind_requires(&mut self) {
        for (offset, import) in std::mem::take(&mut self.requires) {
            let index = self.out.references.partition_point(|reference| reference.range.start < offset);
            let require = self.out.binding(self.out.references[index].binding);
            if require.scope == ROOT {
                let (name, kind) = (require.name, BindingKind::Import(self.out.imports.len() as Id));
                self.out.imports.push(import);
                self.out.references[index].binding = self.add_binding(name, ROOT, Range::EVERYTHING, kind);
            }
        }
    }

    fn bind_required_names(&mut self) {
        for (declaration, call, import) in std::mem::take(&mut self.required_names) {
            let out = &self.out;
            let (Some(declaration), Some(call)) = (out.reference_at(declaration), out.reference_at(call)) else {
                continue;
            };
            let id = declaration.binding;
            let is_constant = out.changes(id).filter(|usage| usage.writes() && usage.is_whole()).count() == 1;
            let is_import = matches!(out.binding(call.binding).kind, BindingKind::Import(_));
            if is_import && is_constant && declaration.scope == out.binding(id).scope {
                self.out.bindings[id as usize].kind = BindingKind::Import(self.out.imports.len() as Id);
                self.out.imports.push(import);
            }
        }
    }

    fn index_uses(&mut self) {
        let Outline { references, bindings, uses, extensions, names, .. } = &mut self.out;
        // Those that may change their binding, and the rest.
        let mut indexed: [Vec<Id>; 2] = std::array::from_fn(|_| Vec::with_capacity(references.len()));
        for (index, reference) in (0..).zip(references.iter()) {
            let binding = &mut bindings[reference.binding as usize];
            let is_parameter = matches!(binding.kind, BindingKind::Param(_));
            let method = || names.text(reference.last);
            let may_change = match reference.usage {
                _ if reference.has(flags::ALIASED) => Some(true),
                // A parameter's properties say what it is for.
                Usage::Read => (reference.has(flags::EXPORTS) || is_parameter && reference.depth > 0).then_some(false),
                Usage::Reserve => (!is_parameter).then_some(true),
                Usage::Test | Usage::New => Some(false),
                Usage::Call if reference.depth == 0 => Some(false),
                Usage::Call => {
                    Some(reference.has(flags::DISCARDED) || is_mutating_method(method()) || method() == "forEach")
                }
                _ => Some(true),
            };
            if let Some(may_change) = may_change {
                indexed[usize::from(!may_change)].push(index);
                binding.uses.end += 1;
                binding.changes_end += u32::from(may_change);
            }
            binding.is_guarded |= reference.has(flags::GUARDED);
            binding.is_primitive &= !(reference.usage == Usage::Write && reference.is_whole());
            binding.is_read_whole |= reference.depth == 0 && !matches!(reference.usage, Usage::Reserve | Usage::Call);
            if binding.kind == BindingKind::Global && reference.has(flags::PROTOTYPE) && reference.writes() {
                extensions.push(index);
            }
        }
        let mut total = 0;
        for binding in bindings.iter_mut() {
            let count = std::mem::replace(&mut binding.uses, Range { start: total, end: total }).end;
            binding.changes_end += total;
            total += count;
        }
        uses.resize(total as usize, 0);
        for index in indexed.into_iter().flatten() {
            let binding = &mut bindings[references[index as usize].binding as usize];
            uses[binding.uses.end as usize] = index;
            binding.uses.end += 1;
        }
    }

    /// `this` has an owner only in a function that is assigned to a property of something with a name.
    fn settle_owners(&mut self) {
        for id in 0..self.out.bindings.len() {
            let BindingKind::Owner(offset) = self.out.bindings[id].kind else { continue };
            match self.out.reference_at(offset).is_some_and(|holder| holder.depth > 0 && !holder.has(flags::BOUND)) {
                true => self.out.bindings[id].home = Range::EVERYTHING,
                false => self.out.bindings[id].kind = BindingKind::LooseThis,
            }
        }
    }
}

/// A stable sort for a table that is in order but for a few nodes, such as the test of a `do…while`.
/// It moves only what is out of place, where the library's would copy most of a bundle's table.
fn restore_order<T>(table: &mut [T], key: impl Fn(&T) -> u32) {
    for late in 1..table.len() {
        if key(&table[late]) < key(&table[late - 1]) {
            let place = table[..late].partition_point(|entry| key(entry) <= key(&table[late]));
            let fits_there = |pair: &&[T]| key(&pair[0]) <= key(&pair[1]) && key(&pair[1]) < key(&table[place]);
            let count = 1 + table[late..].windows(2).take_while(fits_there).count();
            table[place..late + count].rotate_right(count);
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn order_is_restored_as_a_stable_sort_would() {
        let mut rng = fastrand::Rng::with_seed(1);
        for length in 0..200 {
            let mut table: Vec<(u32, usize)> = (0..length).map(|index| (rng.u32(..20), index)).collect();
            super::restore_order(&mut table, |entry| entry.0);
            assert!(table.len() == length && table.is_sorted(), "{table:?}");
        }
    }
}
