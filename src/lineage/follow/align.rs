//! Which stretches of a text survive an edit. It works on words, since a minified file is one line.

use std::time::{Duration, Instant};

use similar::{Algorithm, DiffOp};

use crate::syntax::Range;

/// After this a reformatted bundle is aligned only roughly.
const PATIENCE: Duration = Duration::from_secs(2);

pub struct Alignment {
    /// The old range and the new start of each unchanged stretch, in order.
    kept: Vec<(Range, u32)>,
    new_part: Range,
}

impl Alignment {
    /// Aligns a part of one text with a part of another.
    pub fn of(old: &str, old_part: Range, new: &str, new_part: Range) -> Alignment {
        let (old, new) = (&old[old_part.indexes()], &new[new_part.indexes()]);
        let same = |(a, b): &(u8, u8)| a == b;
        let head = old.floor_char_boundary(old.bytes().zip(new.bytes()).take_while(same).count());
        let tail = old[head..].bytes().rev().zip(new[head..].bytes().rev()).take_while(same).count();
        let tail = old.len() - old.ceil_char_boundary(old.len() - tail);
        let (old_end, new_end) = (old.len() - tail, new.len() - tail);
        let (old_words, new_words) = (words(&old[head..old_end]), words(&new[head..new_end]));
        let offset = |text: &str, word: &str| word.as_ptr() as usize - text.as_ptr() as usize;
        let stretch = |start: usize, end: usize, to: usize| {
            (
                Range { start: old_part.start + start as u32, end: old_part.start + end as u32 },
                new_part.start + to as u32,
            )
        };

        let mut kept = vec![stretch(0, head, 0)];
        let deadline = Some(Instant::now() + PATIENCE);
        for step in similar::capture_diff_slices_deadline(Algorithm::Myers, &old_words, &new_words, deadline) {
            if let DiffOp::Equal { old_index, new_index, len } = step {
                let pairs = old_words[old_index..][..len].iter().zip(&new_words[new_index..]);
                kept.extend(pairs.map(|(a, b)| stretch(offset(old, a), offset(old, a) + a.len(), offset(new, b))));
            }
        }
        kept.push(stretch(old_end, old.len(), new_end));
        Alignment { kept, new_part }
    }

    /// The new text between what survives on either side of an old range: all that may have taken its place.
    pub fn place_of(&self, old: Range) -> Range {
        let before = self.kept.iter().rev().find(|(kept, _)| kept.start < old.start && !kept.is_empty());
        let after = self.kept.iter().find(|(kept, _)| kept.end > old.end && !kept.is_empty());
        Range {
            start: before.map_or(self.new_part.start, |(kept, to)| to + kept.end.min(old.start) - kept.start),
            end: after.map_or(self.new_part.end, |(kept, to)| to + old.end.saturating_sub(kept.start)),
        }
    }

    /// How many bytes of an old range survive within a new one.
    pub fn shared(&self, old: Range, new: Range) -> u32 {
        let first = self.kept.partition_point(|(kept, _)| kept.end <= old.start);
        let within = self.kept[first..].iter().take_while(|(kept, _)| kept.start < old.end);
        let overlap = |(kept, to): &(Range, u32)| {
            let moved = |offset: u32| to + offset - kept.start;
            moved(kept.end.min(old.end)).min(new.end).saturating_sub(moved(kept.start.max(old.start)).max(new.start))
        };
        within.map(overlap).sum()
    }
}

/// Names, numbers and single signs, without the space between them.
fn words(text: &str) -> Vec<&str> {
    let is_word = |letter: char| letter.is_alphanumeric() || letter == '_' || letter == '$';
    let (mut words, mut rest) = (Vec::new(), text.trim_start());
    while let Some(first) = rest.chars().next() {
        let length = rest.find(|letter| !is_word(letter)).unwrap_or(rest.len()).max(first.len_utf8());
        words.push(&rest[..length]);
        rest = rest[length..].trim_start();
    }
    words
}
