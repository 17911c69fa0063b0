//! Runs the copy and its source side by side, each before and after its edit.

use anyhow::Result;

use super::{Example, Finding, own_terms};
use crate::engine::{Input, Pair};
use crate::witness::dialect::Dialect;

/// How many failing inputs are tried again, to find one that fails for sure.
const MOST_RETRIES: usize = 12;

#[derive(Clone, Copy)]
pub struct Pairs<'a> {
    pub copy: Pair<'a>,
    pub source: Option<Pair<'a>>,
    /// With the code that it was learned from.
    pub dialect: Option<(&'a Dialect<'a>, &'a str)>,
}

impl<'a> Pairs<'a> {
    /// Both, run in another way.
    pub fn varied(self, vary: impl Fn(Pair<'a>) -> Pair<'a>) -> Pairs<'a> {
        Pairs { copy: vary(self.copy), source: self.source.map(vary), ..self }
    }

    pub fn observe(&self, inputs: &[Input]) -> Result<Vec<Example>> {
        let observe_source = || self.source.map(|source| source.observe(inputs)).transpose();
        let (copy, source) = rayon::join(|| self.copy.observe(inputs), observe_source);
        let mut sources = source?.into_iter().flatten();
        let mut rows: Vec<Example> = copy?.into_iter().map(|seen| Example::new(seen, sources.next())).collect();
        if let Some((dialect, code)) = self.dialect {
            own_terms::restate(dialect, self.copy, code, &mut rows)?;
        }
        Ok(rows)
    }

    /// A slow moment must not condemn an edit, so one failure has to happen again with ample time.
    /// The failures that rest on a limit, and were not seen again, are left unjudged.
    pub fn confirm(&self, rows: &mut [Example]) -> Result<()> {
        let mut failing: Vec<&mut Example> = rows.iter_mut().filter(|row| row.finding.fails()).collect();
        failing.sort_by_cached_key(|row| (row.hit_limit(), row.size()));
        let mut is_confirmed = false;
        for (index, row) in failing.into_iter().enumerate() {
            if !is_confirmed && index < MOST_RETRIES {
                let again = self.varied(Pair::patiently).observe(std::slice::from_ref(&row.input))?.remove(0);
                // In Node the clock and chance are real, so even the unedited copy may differ from itself.
                let is_steady = row.hit_limit() || again.before == row.before && again.source == row.source;
                *row = Example { finding: if is_steady { again.finding } else { Finding::Unjudged }, ..again };
                is_confirmed = row.finding.fails();
            } else if row.hit_limit() {
                row.finding = Finding::Unjudged;
            }
        }
        Ok(())
    }
}
