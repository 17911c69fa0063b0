//! What an edit does beyond the copies that it is meant to fix. A caller may change through a copy, and in no other way.

use std::sync::Arc;

use anyhow::Result;
use rayon::prelude::*;

use super::{Difference, FunctionVersion, Goal, Objections, Prover, broken_files, difference};
use crate::lineage::{self, Change, EditedFile, follow, is_same_code, utilities};
use crate::paths::is_test_path;
use crate::syntax::outline::{Form, NONE, Reference, flags};
use crate::syntax::{Candidate, Module, Piece, Positions, Project, Range, Reach, Snapshot, Target, is_source_path};
use crate::witness::{Judge, Verdict};

/// Each takes some thousand calls.
const MOST_RUN: usize = 40;

/// The copies and what they are made of. Each field has the state before the edit, then the one after it.
#[derive(Default)]
struct Mended {
    copies: [Vec<Candidate>; 2],
    pieces: [Vec<Piece>; 2],
}

impl Prover<'_> {
    /// Judges all that the edit did apart from fixing the goals.
    pub fn examine_rest(&self, goals: &[Goal], after: &Arc<Project>, changed_paths: &[String]) -> Result<Objections> {
        let before = &goals[0].original.project;
        let mut objections = broken_files(before, after, changed_paths);
        if !objections.failures.is_empty() {
            return Ok(objections);
        }
        let mut mended = Mended::default();
        for Goal { original, .. } in goals {
            if let Ok(heir) = follow(before, &original.candidate, after) {
                mended.add([before, after], [original.candidate.clone(), heir]);
            }
        }
        let is_used = |path: &str| mended.pieces[1].iter().any(|piece| piece.file == path);
        let mut paths = changed_paths.to_vec();
        paths.retain(|path| is_used(path) || is_source_path(path) && !is_test_path(path));
        let modules: Vec<_> =
            paths.iter().filter_map(|path| Some((before.module(path).ok(), after.module(path).ok()?))).collect();
        if modules.iter().all(|(old, new)| mended.keeps_to_itself(&edited_file(old, new, &mended, &[]))) {
            return Ok(objections);
        }

        let changes = lineage::in_files(before, after, &paths)?;
        if changes.is_cut_short {
            objections.doubts.push("it changes something that is shared by too much code to run it all".into());
        }
        for gone in changes.removed.iter().filter(|gone| is_public(gone) && !mended.holds(0, gone)) {
            objections.failures.push(format!("it also removes `{}` from {}", gone.name(), gone.module.path));
        }
        for (old, new) in &modules {
            let file = edited_file(old, new, &mended, &changes.changed);
            if let Some(line) = file.edit_outside_functions().or_else(|| mended.use_outside_functions(&file)) {
                objections.doubts.push(format!("it also affects {}:{line}, which no call can run", new.path));
            }
        }
        objections.add(self.examine_functions(&goals[0], after, mended, changes.changed)?);
        Ok(objections)
    }

    fn examine_functions(
        &self,
        goal: &Goal,
        after: &Arc<Project>,
        mut mended: Mended,
        mut changes: Vec<Change>,
    ) -> Result<Objections> {
        let (before, mut objections) = (&goal.original.project, Objections::default());
        mended.drop_explained([before, after], &mut changes);
        for change in changes.iter().take(MOST_RUN) {
            let judged = Judge::new(self.engine, &goal.cases).in_bulk().judge(before, &change.before, true)?;
            if judged.judgement.verdict == Verdict::Reproduced && !mended.is_called_by(change) {
                let original = FunctionVersion::isolated(before.clone(), change.before.clone(), judged.slice);
                let twin = Goal { original: &original, cases: goal.cases.clone(), ..*goal };
                let subject = format!("it also changes {}, which has the same bug", place_of(change));
                objections.add(self.prove_copy(&twin, after)?.objections.about(&subject));
                mended.add([before, after], [change.before.clone(), change.after.clone()]);
            }
        }
        mended.drop_explained([before, after], &mut changes);
        if changes.len() > MOST_RUN {
            objections.doubts.push(format!("it also changes {} other functions, too many to run", changes.len()));
            changes.truncate(MOST_RUN);
        }

        let differences = changes.par_iter().map(|change| difference(self.engine, [before, after], change));
        for (change, difference) in changes.iter().zip(differences.collect::<Result<Vec<_>>>()?) {
            let also = format!("it also changes {}", place_of(change));
            match difference {
                Difference::NotSeen => {}
                Difference::CannotTell(why) => objections.doubts.push(format!("{also}, and {why}")),
                // The fixed copy may be all that makes the difference.
                Difference::Seen(calls, _) if mended.is_called_by(change) => {
                    objections
                        .doubts
                        .push(format!("{also}, and not only through the copy that it calls: {}", calls[0]));
                }
                Difference::Seen(calls, _) => objections.failures.push(format!("{also}: {}", calls[0])),
            }
        }
        Ok(objections)
    }
}

fn edited_file<'a>(
    before: &'a Option<Arc<Module>>,
    after: &'a Arc<Module>,
    mended: &'a Mended,
    changes: &'a [Change],
) -> EditedFile<'a> {
    let pieces =
        |side: usize| mended.pieces[side].iter().chain(changes.iter().flat_map(move |change| &change.pieces[side]));
    EditedFile { before: before.as_ref(), after, pieces: [pieces(0).collect(), pieces(1).collect()] }
}

fn place_of(change: &Change) -> String {
    format!("`{}` in {}:{}", change.after.name(), change.after.module.path, change.after.position().line)
}

fn is_within(pieces: &[Piece], module: &Module, range: Range) -> bool {
    pieces.iter().any(|piece| piece.file == module.path && piece.range.contains(range))
}

impl Mended {
    fn add(&mut self, projects: [&Project; 2], copy: [Candidate; 2]) {
        for (side, candidate) in copy.into_iter().enumerate() {
            self.pieces[side].push(Piece { file: candidate.module.path.clone(), range: candidate.range() });
            self.pieces[side]
                .extend(candidate.slice(projects[side], Reach::Full).into_iter().flat_map(|slice| slice.pieces));
            self.copies[side].push(candidate);
        }
    }

    fn covers(&self, side: usize, module: &Module, range: Range) -> bool {
        let mut copies = self.copies[side].iter().filter(|copy| copy.module.path == module.path);
        copies.any(|copy| copy.parts().iter().any(|part| part.contains(range)))
    }

    /// Whether a function is a copy, or stands in one.
    fn holds(&self, side: usize, function: &Candidate) -> bool {
        self.covers(side, &function.module, function.range())
    }

    fn is_called_by(&self, change: &Change) -> bool {
        self.copies[1].iter().any(|copy| is_within(&change.pieces[1], &copy.module, copy.range()))
    }

    /// The usual case, which needs no further run: all edits are in the copies, or in what only they can reach.
    fn keeps_to_itself(&self, file: &EditedFile) -> bool {
        let is_private = |side: usize, module: &Module| {
            file.changed_pieces(side).into_iter().all(|range| self.is_reached_only_by_copies(side, module, range, 0))
        };
        file.edit_outside_pieces().is_none()
            && is_private(1, file.after)
            && file.before.is_none_or(|old| is_private(0, old))
    }

    /// Whether a piece is in a copy, or declares a name that only the copies and such pieces use.
    fn is_reached_only_by_copies(&self, side: usize, module: &Module, range: Range, depth: usize) -> bool {
        /// Helpers may call each other in a circle.
        const DEEPEST: usize = 4;
        if self.covers(side, module, range) {
            return true;
        }
        let Some(declaration) = declaration_in(module, range).filter(|_| depth < DEEPEST) else { return false };
        let is_private_use = |reference: &Reference| {
            let mut around = self.pieces[side].iter().filter(|piece| piece.file == module.path);
            range.contains(reference.range)
                || around.any(|piece| {
                    piece.range.contains(reference.range)
                        && self.is_reached_only_by_copies(side, module, piece.range, depth + 1)
                })
        };
        !is_exported(module, declaration) && uses_of(module, declaration).all(is_private_use)
    }

    /// The line where code outside every function uses something that the edit changed for a copy.
    fn use_outside_functions(&self, file: &EditedFile) -> Option<u32> {
        let module = file.after;
        let functions = utilities(module);
        let is_loose = |reference: &&Reference| {
            reference.unit != NONE
                && !reference.has(flags::SHORTHAND)
                && !file.pieces[1]
                    .iter()
                    .any(|piece| piece.file == module.path && piece.range.contains(reference.range))
                && !functions.iter().any(|function| function.range().contains(reference.range))
        };
        let shared = file.changed_pieces(1).into_iter().filter(|range| is_within(&self.pieces[1], module, *range));
        let is_copy = |range: &Range| self.copies[1].iter().any(|copy| range.contains(copy.range()));
        let mut declarations = shared.filter(|range| !is_copy(range)).filter_map(|range| declaration_in(module, range));
        let loose = declarations.find_map(|declaration| uses_of(module, declaration).find(is_loose))?;
        Some(Positions::new(&module.text).of(loose.range.start).line)
    }

    /// Drops the copies, their private helpers, and the functions that change only because they call a copy.
    fn drop_explained(&self, projects: [&Project; 2], changes: &mut Vec<Change>) {
        changes.retain(|Change { after, .. }| {
            let is_private_helper = is_within(&self.pieces[1], &after.module, after.range()) && !is_public(after);
            !self.holds(1, after) && !is_private_helper
        });
        let callers: Vec<&Change> = changes.iter().filter(|change| self.is_called_by(change)).collect();
        let before = self.without_copies(0, projects[0], callers.iter().map(|change| &change.before));
        let after = self.without_copies(1, projects[1], callers.iter().map(|change| &change.after));
        changes.retain(|change| {
            let codes =
                self.is_called_by(change).then(|| code_in(&before, &change.before).zip(code_in(&after, &change.after)));
            !codes.flatten().is_some_and(|(old, new)| is_same_code(&old, &new))
        });
    }

    /// The files of some functions, with an empty stand-in for each copy. Nothing moves in them.
    fn without_copies<'a>(
        &self,
        side: usize,
        project: &Project,
        functions: impl Iterator<Item = &'a Candidate>,
    ) -> Project {
        let mut all = Snapshot::default();
        for function in functions {
            let slice = function.slice(project, Reach::Full).ok();
            if let Some(own) = slice.and_then(|slice| project.snapshot(&function.module.path, &slice).ok()) {
                all.files.extend(own.files);
                all.imports.extend(own.imports);
            }
        }
        for copy in &self.copies[side] {
            let (range, stand_in) = (copy.range(), stand_in(copy));
            if let Some(text) = all.files.get_mut(&copy.module.path).filter(|_| stand_in.len() <= range.len()) {
                text.replace_range(range.indexes(), &format!("{stand_in}{}", " ".repeat(range.len() - stand_in.len())));
            }
        }
        Project::from_snapshot(all)
    }
}

fn stand_in(copy: &Candidate) -> String {
    let Target::Function(id) = copy.target else { return "0".into() };
    let (outline, start) = (&copy.module.outline, copy.range().start as usize);
    match outline.function(id).form {
        Form::Declaration => format!("function {}(){{}}", outline.name(outline.function(id).name)),
        Form::Class(_) => format!("class {}{{}}", outline.name(outline.function(id).name)),
        Form::Method { after_name, .. } => format!("{}(){{}}", &copy.module.text[start..after_name as usize]),
        _ => "0".into(),
    }
}

/// The slice of the function that starts where this one does, in another project.
fn code_in(project: &Project, function: &Candidate) -> Option<String> {
    let module = project.module(&function.module.path).ok()?;
    let target = module.functions_and_classes().find(|target| module.range(target).start == function.range().start)?;
    Some(Candidate::new(&module, target).slice(project, Reach::Full).ok()?.code)
}

/// The reference with which a piece declares a variable or a function.
fn declaration_in(module: &Module, range: Range) -> Option<&Reference> {
    let outline = &module.outline;
    let unit = outline.units.iter().find(|unit| unit.range == range || unit.value == range)?;
    outline.reference_at(unit.holder).filter(|holder| holder.is_whole() && !holder.has(flags::EXPORTS))
}

fn uses_of<'a>(module: &'a Module, declaration: &'a Reference) -> impl Iterator<Item = &'a Reference> {
    let references = module.outline.references.iter();
    references.filter(|reference| reference.binding == declaration.binding && reference.range != declaration.range)
}

fn is_exported(module: &Module, declaration: &Reference) -> bool {
    module.outline.exports.iter().any(|(_, binding)| *binding == declaration.binding)
}

/// Whether code that we cannot see may call it. Code outside every function may hand it on, as `module.exports` does.
fn is_public(function: &Candidate) -> bool {
    let module = &function.module;
    let Some(declaration) = declaration_in(module, function.range()) else {
        return !function.name().starts_with(['#', '_']);
    };
    let is_in_function = |reference: &Reference| {
        module.outline.functions.iter().any(|other| other.is_callable() && other.range.contains(reference.range))
    };
    is_exported(module, declaration) || !uses_of(module, declaration).all(is_in_function)
}
