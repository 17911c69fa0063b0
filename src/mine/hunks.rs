//! The lines of code that a commit changed in one file, found without parsing it.

use rustc_hash::FxHashSet;
use similar::{Algorithm, DiffTag, capture_diff_slices};

use crate::syntax::Range;

pub struct Hunk<'a> {
    /// In the later text. It is empty where lines were only removed.
    pub range: Range,
    pub removed: Vec<&'a str>,
    pub added: Vec<&'a str>,
}

impl Hunk<'_> {
    pub fn size(&self) -> usize {
        self.removed.len() + self.added.len()
    }

    pub fn is_same_edit(&self, other: &Hunk) -> bool {
        self.removed == other.removed && self.added == other.added
    }
}

/// Indentation, blank lines, comments and imports do not count. `None` if more than `most` lines differ.
pub fn between<'a>(earlier: &'a str, later: &'a str, most: usize) -> Option<Vec<Hunk<'a>>> {
    let parts = differing_parts(earlier, later);
    let [old, new] = parts.map(code_lines);
    // The search for the shortest diff is slow where much differs.
    if lacking(&old, &new) + lacking(&new, &old) > most {
        return None;
    }
    let offset = |line: &str| (line.as_ptr().addr() - later.as_ptr().addr()) as u32;
    let end_of_part = offset(parts[1]) + parts[1].len() as u32;
    let steps = capture_diff_slices(Algorithm::Myers, &old, &new);
    let hunks = steps.iter().filter(|step| step.tag() != DiffTag::Equal).map(|step| {
        let (removed, added) = (old[step.old_range()].to_vec(), new[step.new_range()].to_vec());
        let start = new.get(step.new_range().start).map_or(end_of_part, |line| offset(line));
        let end = added.last().map_or(start, |line| offset(line) + line.len() as u32);
        Hunk { range: Range { start, end }, removed, added }
    });
    Some(hunks.collect())
}

/// Both texts without the whole lines that they share at their starts and at their ends.
fn differing_parts<'a>(earlier: &'a str, later: &'a str) -> [&'a str; 2] {
    let lines = |text: &'a str| text.split_inclusive('\n');
    let start: usize = lines(earlier).zip(lines(later)).take_while(|(a, b)| a == b).map(|(a, _)| a.len()).sum();
    let (earlier, later) = (&earlier[start..], &later[start..]);
    let ends = lines(earlier).rev().zip(lines(later).rev());
    let end: usize = ends.take_while(|(a, b)| a == b).map(|(a, _)| a.len()).sum();
    [earlier, later].map(|text| &text[..text.len() - end])
}

fn code_lines(text: &str) -> Vec<&str> {
    const NO_CODE: [&str; 5] = ["//", "/*", "*/", "* ", "import "];
    let is_code = |line: &&str| !matches!(*line, "" | "*") && !NO_CODE.iter().any(|start| line.starts_with(start));
    text.lines().map(str::trim).filter(is_code).collect()
}

/// How many of `lines` are not among `others`.
fn lacking(lines: &[&str], others: &[&str]) -> usize {
    let others: FxHashSet<&str> = others.iter().copied().collect();
    lines.iter().filter(|line| !others.contains(*line)).count()
}
