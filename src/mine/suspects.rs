//! Picks the functions that a commit may have fixed, and says what ties each to the fix.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::hunks::Hunk;
use super::sift::Edit;
use super::{Kept, Reason, message};
use crate::lineage;
use crate::repo::LoggedCommit;
use crate::syntax::outline::{BindingKind, Function};
use crate::syntax::{Candidate, Module, Project, Range, Reach, Target};

/// In tokens. What people copy is shorter.
const LONGEST_HELPER: usize = 600;

/// How many of a commit's functions are run.
const MOST_SUSPECTS: usize = 4;

#[derive(Serialize, Deserialize)]
pub struct Suspect {
    pub file: String,
    /// In the later version.
    pub range: Range,
    /// The message speaks of it.
    pub is_named: bool,
    /// Most of the commit's changed code is in it, in what it uses, or is the same edit made elsewhere.
    pub is_main: bool,
}

impl Suspect {
    pub fn is(&self, function: &Candidate) -> bool {
        self.file == function.module.path && self.range == function.range()
    }
}

pub type Helpers = Vec<(Candidate, Suspect)>;

/// The small functions that were edited, or that use an edited constant. Only outlines are asked.
pub fn helpers_in(commit: &LoggedCommit, edits: &[Edit]) -> Kept<Helpers> {
    let (mut helpers, mut reason) = (Vec::new(), Reason::NoHelper);
    for edit in edits.iter().filter(|edit| may_change_a_helper(edit)) {
        match Module::parse(edit.path, edit.later.into()) {
            Ok(module) if module.is_generated() => {}
            Ok(module) => {
                let functions = lineage::utilities(&Arc::new(module));
                helpers.extend(functions.into_iter().filter_map(|function| suspect(commit, edits, edit, function)));
            }
            Err(_) => reason = Reason::Unparsed,
        }
    }
    if helpers.is_empty() { Err(reason) } else { Ok(helpers) }
}

/// Those that the message, the size of their change or the commit's tests point to, the likeliest first.
pub fn tied_to_the_fix(mut helpers: Helpers, is_in_tests: impl Fn(&str) -> bool) -> Helpers {
    helpers.retain(|(function, suspect)| suspect.is_named || suspect.is_main || is_in_tests(&function.name()));
    helpers.sort_by_key(|(_, suspect)| (!suspect.is_named, !suspect.is_main));
    helpers
}

/// Without those on which every call would meet something missing, and those around another one.
pub fn runnable(helpers: Helpers, project: &Project) -> Vec<Suspect> {
    let may_run = |(function, _): &(Candidate, Suspect)| {
        let slice = function.slice(project, Reach::Roomy);
        slice.is_ok_and(|slice| slice.dead_end.is_none_or(|end| end.is_lack_of_world))
    };
    let tried = helpers.into_iter().take(MOST_SUSPECTS * 2).filter(may_run);
    let mut suspects: Vec<Suspect> = tried.take(MOST_SUSPECTS).map(|(_, suspect)| suspect).collect();
    let places: Vec<(String, Range)> = suspects.iter().map(|suspect| (suspect.file.clone(), suspect.range)).collect();
    suspects.retain(|outer| {
        !places.iter().any(|(file, inner)| *file == outer.file && *inner != outer.range && outer.range.contains(*inner))
    });
    suspects
}

/// A file that is new or gone, or in which only tags changed, is not worth parsing.
fn may_change_a_helper(edit: &Edit) -> bool {
    let is_markup = |line: &&str| {
        line.starts_with('<') && !line.contains("${") || line.starts_with("class") && line.contains("=\"")
    };
    let mut lines = edit.hunks.iter().flat_map(|hunk| hunk.removed.iter().chain(&hunk.added));
    !edit.earlier.is_empty() && !edit.later.is_empty() && !lines.all(is_markup)
}

fn suspect(commit: &LoggedCommit, all: &[Edit], edit: &Edit, candidate: Candidate) -> Option<(Candidate, Suspect)> {
    let Target::Function(id) = candidate.target else { return None };
    let (module, function) = (&candidate.module, candidate.module.outline.function(id));
    if !function.is_callable() || function.params.is_empty() || function.tokens.len() > LONGEST_HELPER {
        return None;
    }
    let is_touched = |range: Range| edit.hunks.iter().any(|hunk| hunk.range.overlaps(range));
    let mut parts = declarations_used_by(module, function);
    parts.retain(|&(range, _)| is_touched(range));
    if !is_touched(function.range) && parts.iter().all(|&(_, is_function)| is_function) {
        return None;
    }
    let name = candidate.name();
    let is_new = edit.hunks.iter().any(|hunk| hunk.removed.is_empty() && hunk.range.contains(function.range));
    if is_new || !is_name_of_a_helper(&name) {
        return None;
    }
    // A default export goes by the name of its file.
    let stem = edit.path.rsplit('/').next().and_then(|file| file.split('.').next());
    let is_named = message::speaks_of(commit, stem.filter(|_| name == "default").unwrap_or(&name));
    // Most functions that give nothing or wait for something handle an event. One that merges or retries is named.
    let awaits = module.text[function.range.indexes()].contains("await ");
    if (function.returned.is_empty() || awaits) && !is_named {
        return None;
    }

    let is_own =
        |hunk: &&Hunk| hunk.range.overlaps(function.range) || parts.iter().any(|(part, _)| hunk.range.overlaps(*part));
    let own: Vec<&Hunk> = edit.hunks.iter().filter(is_own).collect();
    let (ours, others): (Vec<&Hunk>, Vec<&Hunk>) =
        all.iter().flat_map(|edit| &edit.hunks).partition(|hunk| own.iter().any(|own| own.is_same_edit(hunk)));
    let size = |hunks: Vec<&Hunk>| hunks.into_iter().map(Hunk::size).sum::<usize>();
    let suspect =
        Suspect { file: edit.path.into(), range: function.range, is_named, is_main: size(ours) > size(others) };
    Some((candidate, suspect))
}

/// Where its file declares what it names, each with whether that is a function.
fn declarations_used_by(module: &Module, function: &Function) -> Vec<(Range, bool)> {
    let outline = &module.outline;
    let declaration = |binding| match outline.binding(binding).kind {
        BindingKind::Function(id) => Some((outline.function(id).range, true)),
        BindingKind::Var | BindingKind::Lexical => {
            let value = outline.units.get(outline.changes(binding).next()?.unit as usize)?.value;
            Some((value, outline.function_with_range(value).is_some()))
        }
        _ => None,
    };
    outline.free_references(function.range).filter_map(|reference| declaration(reference.binding)).collect()
}

/// Not that of a hook or a nameless callback.
fn is_name_of_a_helper(name: &str) -> bool {
    let is_hook = name.strip_prefix("use").is_some_and(|rest| rest.starts_with(char::is_uppercase));
    !is_hook && !name.starts_with('(')
}
