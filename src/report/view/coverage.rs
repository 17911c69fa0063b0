//! What was and was not searched in each repository.

use std::collections::BTreeMap;
use std::path::Path;

use super::without_private_parts;
use crate::audit::Audited;
use crate::discover::{Counts, NotRun, Problem, Summary};
use crate::text::count;

/// By the repository's name.
#[derive(Default)]
pub struct Coverage(pub BTreeMap<String, RepoCoverage>);

#[derive(Default)]
pub struct RepoCoverage {
    /// `None` if no search of it is on record.
    pub files: Option<usize>,
    /// Only some files of it were asked for.
    pub is_partial: bool,
    pub counts: Counts,
    /// Why none of it could be read.
    pub failure: Option<String>,
    /// Each with the reason.
    pub not_searched: Vec<(String, String)>,
    /// The functions that were not run, if the search was asked to name them, each with the reason.
    pub not_run: Vec<(String, String)>,
}

impl Coverage {
    /// Places are named from `folder`.
    pub fn of(summary: &Summary, folder: &Path) -> Coverage {
        let mut coverage = Coverage::default();
        for searched in &summary.searched {
            let repo = coverage.repo(repo_name(&searched.repo, folder));
            *repo.files.get_or_insert(0) += searched.files;
            repo.is_partial = searched.named_files.is_some();
            repo.counts.add(&searched.counts);
        }
        for problem in &summary.problems {
            let repo = coverage.repo(repo_name(&problem.repo, folder));
            let reason = without_private_parts(&problem.reason, &[folder]);
            match problem.file.as_deref() {
                None | Some(".") => repo.failure = Some(reason),
                Some(_) => repo.not_searched.push((not_searched_place(problem, folder), reason)),
            }
        }
        for NotRun { repo, file, line, column, function, reason, detail } in &summary.not_run {
            let reason = detail.clone().unwrap_or_else(|| format!("among those that {}", reason.explanation()));
            coverage.repo(repo_name(repo, folder)).not_run.push((format!("{file}:{line}:{column} {function}"), reason));
        }
        coverage
    }

    pub fn repo(&mut self, name: String) -> &mut RepoCoverage {
        self.0.entry(name).or_default()
    }
}

impl RepoCoverage {
    pub fn of_audited(target: &Audited) -> RepoCoverage {
        let hide = |reason: &String| without_private_parts(reason, &[Path::new(&target.repo)]);
        RepoCoverage {
            files: target.error.is_none().then_some(target.files),
            counts: target.counts.clone(),
            failure: target.error.as_ref().map(hide),
            not_searched: target.not_searched.iter().map(|it| (it.file.clone(), hide(&it.reason))).collect(),
            ..RepoCoverage::default()
        }
    }

    /// On one line. With several witnesses a function counts once for each, so only the files are given.
    pub fn gist(&self, has_one_witness: bool) -> String {
        let files = match (self.files, &self.failure) {
            (None | Some(0), Some(failure)) => return failure.clone(),
            (None, None) => return "No totals were recorded for it.".into(),
            (Some(files), _) => count(files, if self.is_partial { "named file" } else { "file" }),
        };
        if !has_one_witness {
            return format!("{files} searched.");
        }
        format!("{files} searched; {} run, {} not run.", count(self.counts.probed, "function"), self.counts.skipped)
    }

    /// How many functions were not run, for each reason. With several witnesses that is a share, on average.
    pub fn reasons(&self, has_one_witness: bool) -> Vec<String> {
        let amount = |number: usize| match 100 * number / self.counts.functions.max(1) {
            _ if has_one_witness => number.to_string(),
            0 => "Under 1%".into(),
            percent => format!("{percent}%"),
        };
        let reasons = self.counts.not_probed.iter();
        reasons.map(|(reason, number)| format!("{} {}", amount(*number), reason.explanation())).collect()
    }
}

/// Its path from `folder`, if it lies below that.
pub fn repo_name(repo: &Path, folder: &Path) -> String {
    let below = repo.strip_prefix(folder).unwrap_or(repo);
    if below.as_os_str().is_empty() { ".".into() } else { below.display().to_string() }
}

pub fn not_searched_place(Problem { repo, file, .. }: &Problem, folder: &Path) -> String {
    repo_name(&file.as_ref().filter(|file| *file != ".").map_or(repo.clone(), |file| repo.join(file)), folder)
}
