//! Lists and ranks functions without running any.

use std::path::PathBuf;

use anyhow::Result;
use rayon::prelude::*;
use serde::Serialize;

use super::cache::{TreeContents, key};
use super::fleet::problems_of;
use super::{Fleet, Problem, Progress, Query};
use crate::syntax::{Module, Position, Positions, Project, Scorer, is_generated_path};

#[derive(Serialize)]
pub struct Scan {
    /// Best score first.
    pub candidates: Vec<ScannedFunction>,
    pub summary: ScanTotals,
}

#[derive(Serialize)]
pub struct ScannedFunction {
    pub repo: PathBuf,
    pub file: String,
    pub function: String,
    pub line: u32,
    pub column: u32,
    pub score: f64,
    pub generated: bool,
}

#[derive(Serialize)]
pub struct ScanTotals {
    pub repos: usize,
    pub files: usize,
    pub functions: usize,
    pub problems: Vec<Problem>,
}

/// A file's functions with their scores, names, lines and columns, and whether its text looks generated.
type FunctionIndex = (Vec<(f32, String, u32, u32)>, bool);

/// Without a query every score is 0.
pub fn scan(query: Option<&Query>, fleet: &Fleet, limit: Option<usize>, progress: &dyn Progress) -> Result<Scan> {
    let (places, repos, problems) = fleet.all_places();
    let mut summary = ScanTotals { repos, files: 0, functions: 0, problems };
    let contents_of = |project| TreeContents::of(fleet.cache.as_deref()?, project, Project::tree(project)?).ok();
    let contents: Vec<Option<TreeContents>> = fleet.projects.par_iter().map(contents_of).collect();
    let witness = query.map(|query| query.witness.hash());
    let results = fleet.each_file(&places, progress, |place| {
        let cached = contents[place.index].as_ref().and_then(|contents| {
            let id = contents.id_of_listed(place.file)?;
            Some((contents, key(&("index", id, place.extension(), &witness, place.tree.file_limit))))
        });
        let known = cached.and_then(|(contents, key)| contents.cache.find(&key, |_| true));
        Ok(known.unwrap_or_else(|| {
            // Nothing is sliced, so the project need not keep the module.
            let module = Module::from_bytes(&place.file.path, &place.read()?);
            let index = module.map(|module| index_of(&module, query)).map_err(|error| error.to_string());
            let steady = cached.filter(|(contents, _)| contents.is_steady(&place.file.path));
            steady.inspect(|(contents, key)| contents.cache.put(*key, &(), &index));
            index
        }))
    })?;
    contents.into_iter().flatten().for_each(TreeContents::remember_stamps);
    fleet.cache.as_ref().inspect(|cache| cache.save());

    let mut all = Vec::new();
    for (place, result) in places.iter().zip(&results) {
        match result {
            Ok((functions, is_generated)) => {
                let generated = *is_generated || is_generated_path(&place.file.path);
                all.extend(functions.iter().map(|function| (place, function, generated)));
            }
            Err(reason) => {
                summary.problems.extend(problems_of(place.tree, Ok(&[(place.file.path.clone(), reason.clone())])))
            }
        }
        summary.files += usize::from(result.is_ok());
    }
    summary.functions = all.len();
    all.sort_by(|a, b| b.1.0.total_cmp(&a.1.0));
    let candidates =
        all.into_iter().take(limit.unwrap_or(usize::MAX)).map(|(place, (score, function, line, column), generated)| {
            ScannedFunction {
                repo: place.tree.root().into(),
                file: place.file.path.clone(),
                function: function.clone(),
                line: *line,
                column: *column,
                score: super::probe::rounded(*score),
                generated,
            }
        });
    Ok(Scan { candidates: candidates.collect(), summary })
}

fn index_of(module: &Module, query: Option<&Query>) -> FunctionIndex {
    let (mut positions, mut scorer) = (Positions::new(&module.text), Scorer::default());
    let functions = module.functions().map(|target| {
        let score = query.map_or(0.0, |query| query.score(module, &target, &mut scorer));
        let Position { line, column } = positions.of(module.range(&target).start);
        (score, module.name(&target), line, column)
    });
    (functions.collect(), module.is_generated())
}
