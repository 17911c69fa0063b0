//! Picks the functions that a commit may have fixed, and says what ties each to the fix.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::hunks::Hunk;
use super::sift::Edit;
use super::{Kept, Reason, message, plain};
use crate::lineage;
use crate::repo::LoggedCommit;
use crate::syntax::outline::{BindingKind, Function};
use crate::syntax::{Candidate, Module, Project, Range, Reach, Slice, Target, Unsliceable, does_work};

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
    /// The share of the commit's changed code that is in it, in what it uses, or is the same edit made elsewhere.
    pub share: f32,
}

impl Suspect {
    pub fn is_main_change(&self) -> bool {
        self.share > 0.5
    }

    pub fn is_only_change(&self) -> bool {
        self.share > 0.9
    }

    pub fn is(&self, function: &Candidate) -> bool {
        self.file == function.module.path && self.range == function.range()
    }
}

pub struct Helper {
    function: Candidate,
    suspect: Suspect,
    /// Inputs that are made up can show its bug. For any other, that takes the commit's tests.
    needs_no_test: bool,
}

/// The small functions that were edited, or that use an edited constant. Only outlines are asked.
pub fn helpers_in(commit: &LoggedCommit, edits: &[Edit]) -> Kept<Vec<Helper>> {
    let (mut helpers, mut reason) = (Vec::new(), Reason::NoHelper);
    for edit in edits.iter().filter(|edit| may_change_a_helper(edit)) {
        match Module::parse(edit.path, edit.later.into()) {
            Ok(module) if module.is_generated() => {}
            Ok(module) => {
                let functions = lineage::utilities(&Arc::new(module));
                helpers.extend(functions.into_iter().filter_map(|function| helper(commit, edits, edit, function)));
            }
            Err(_) => reason = Reason::Unparsed,
        }
    }
    if helpers.is_empty() { Err(reason) } else { Ok(helpers) }
}

/// Those that the commit's tests call, or that its message or the size of their change points to, the likeliest first.
pub fn tied_to_the_fix(mut helpers: Vec<Helper>, is_in_tests: impl Fn(&str) -> bool) -> Kept<Vec<Helper>> {
    helpers.retain(|helper| helper.needs_no_test || is_in_tests(&helper.function.name()));
    if helpers.is_empty() {
        return Err(Reason::NoHelper);
    }
    helpers.retain(|Helper { function, suspect, .. }| {
        suspect.is_named || suspect.is_main_change() || is_in_tests(&function.name())
    });
    helpers.sort_by_key(|Helper { suspect, .. }| (!suspect.is_named, !suspect.is_main_change()));
    if helpers.is_empty() { Err(Reason::NotTied) } else { Ok(helpers) }
}

/// Without those on which every call would meet something missing, and those around another one.
pub fn runnable(helpers: Vec<Helper>, project: &Project) -> Vec<Suspect> {
    let has_a_way = |slice: Slice| slice.dead_end.is_none_or(|end| end.is_lack_of_world);
    let may_run = |Helper { function, suspect, .. }: &Helper| match function.slice(project, Reach::Cheap) {
        // A helper may bring much of its application along only to log an error.
        Err(Unsliceable::TooLarge) => {
            let tokens = function.module.tokens(&function.target);
            suspect.is_main_change()
                && tokens.len() <= LONGEST_HELPER / 3
                && does_work(tokens)
                && function.slice(project, Reach::Near).is_ok_and(has_a_way)
        }
        slice => slice.is_ok_and(has_a_way),
    };
    let tried = helpers.into_iter().take(MOST_SUSPECTS * 2).filter(may_run);
    let mut suspects: Vec<Suspect> = tried.take(MOST_SUSPECTS).map(|helper| helper.suspect).collect();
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

fn helper(commit: &LoggedCommit, all: &[Edit], edit: &Edit, candidate: Candidate) -> Option<Helper> {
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

    let is_own =
        |hunk: &&Hunk| hunk.range.overlaps(function.range) || parts.iter().any(|(part, _)| hunk.range.overlaps(*part));
    let own: Vec<&Hunk> = edit.hunks.iter().filter(is_own).collect();
    let hunks = || all.iter().flat_map(|edit| &edit.hunks);
    let own_lines: usize = hunks().filter(|hunk| own.iter().any(|own| own.is_same_edit(hunk))).map(Hunk::size).sum();
    let share = own_lines as f32 / hunks().map(Hunk::size).sum::<usize>() as f32;
    let suspect = Suspect { file: edit.path.into(), range: function.range, is_named, share };
    // A write to a prototype, a hang or a changed argument is a bug whatever the arguments are.
    let guards_a_prototype = own.iter().flat_map(|hunk| &hunk.added).any(|line| line.contains("__proto__"));
    let has_an_aim = || suspect.is_main_change() && message::aim_of(commit).is_some();
    let needs_no_test = plain::is_plain(module, function) || guards_a_prototype || has_an_aim();
    Some(Helper { function: candidate, suspect, needs_no_test })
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
