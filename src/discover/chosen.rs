//! Which code of a file is examined for one witness.

use std::collections::BTreeSet;

use crate::syntax::Range;

#[derive(Clone)]
pub enum Chosen {
    All,
    /// By the offsets at which they start. A function and inline code may start at the same one.
    Only {
        functions: BTreeSet<u32>,
        inline: BTreeSet<u32>,
    },
}

impl Chosen {
    pub fn nothing() -> Chosen {
        Chosen::at(BTreeSet::new())
    }

    pub fn at(offsets: BTreeSet<u32>) -> Chosen {
        Chosen::Only { functions: offsets.clone(), inline: offsets }
    }

    pub fn add(&mut self, offset: u32, is_inline: bool) {
        if let Chosen::Only { functions, inline } = self {
            if is_inline { inline } else { functions }.insert(offset);
        }
    }

    pub fn has(&self, offset: u32, is_inline: bool) -> bool {
        let Chosen::Only { functions, inline } = self else { return true };
        if is_inline { inline } else { functions }.contains(&offset)
    }

    pub fn has_inline_in(&self, range: Range) -> bool {
        let Chosen::Only { inline, .. } = self else { return true };
        inline.range(range.start..range.end).next().is_some()
    }

    pub fn is_nothing(&self) -> bool {
        matches!(self, Chosen::Only { functions, inline } if functions.is_empty() && inline.is_empty())
    }
}
