//! Lists and ranks functions without running any.

use std::path::PathBuf;

use anyhow::Result;
use serde::Serialize;

use super::{Fleet, Problem, Progress, Quarry};
use crate::syntax::{Positions, Scorer, is_generated_path};

#[derive(Serialize)]
pub struct Scan {
    /// Best score first.
    pub candidates: Vec<Listed>,
    pub summary: Summary,
}

#[derive(Serialize)]
pub struct Listed {
    pub repo: PathBuf,
    pub file: String,
    pub function: String,
    pub line: u32,
    pub column: u32,
    pub score: f64,
    pub generated: bool,
}

#[derive(Serialize)]
pub struct Summary {
    pub repos: usize,
    pub files: usize,
    pub functions: usize,
    pub problems: Vec<Problem>,
}

/// Without a quarry every score is 0.
pub fn scan(quarry: Option<&Quarry>, fleet: &Fleet, limit: Option<usize>, progress: &dyn Progress) -> Result<Scan> {
    let results = fleet.each_file(progress, |place, bytes| {
        Ok(place.parse(bytes).map(|module| {
            let mut positions = Positions::new(&module.text);
            let functions = module.functions().map(|target| {
                let score = quarry.map_or(0.0, |quarry| Scorer::with(|scorer| quarry.score(&module, &target, scorer)));
                (score, module.name(&target), positions.of(module.range(&target).start))
            });
            (functions.collect::<Vec<_>>(), module.is_generated() || is_generated_path(&module.path))
        }))
    })?;
    let mut summary = Summary { repos: fleet.projects.len(), files: 0, functions: 0, problems: fleet.problems.clone() };
    let mut all = Vec::new();
    for (place, result) in &results {
        match result {
            Ok((functions, generated)) => all.extend(functions.iter().map(|function| (place, function, *generated))),
            Err(reason) => summary.problems.push(place.problem(reason.clone())),
        }
        summary.files += usize::from(result.is_ok());
    }
    summary.functions = all.len();
    all.sort_by(|a, b| b.1.0.total_cmp(&a.1.0));
    let candidates =
        all.into_iter().take(limit.unwrap_or(usize::MAX)).map(|(place, (score, function, position), generated)| {
            Listed {
                repo: place.tree.root().into(),
                file: place.file.path.clone(),
                function: function.clone(),
                line: position.line,
                column: position.column,
                score: super::probe::rounded(*score),
                generated,
            }
        });
    Ok(Scan { candidates: candidates.collect(), summary })
}
