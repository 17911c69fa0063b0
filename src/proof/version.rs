//! A function as it is in one commit, ready to be judged and compared.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result};

use super::unseen::CodeFacts;
use crate::discover::Evidence;
use crate::engine::{Engine, Pair, Program, Runnable};
use crate::repo::Tree;
use crate::syntax::{Candidate, Project, Reach, Slice};
use crate::witness::{EngineKind, Ran, Source};

pub struct FunctionVersion {
    pub project: Arc<Project>,
    pub candidate: Candidate,
    /// `None` if it cannot be cut, which only Node can do without.
    pub slice: Option<Slice>,
    pub engine: EngineKind,
    pub mapping: Option<String>,
}

/// The files of a commit, with the packages that are installed in `checkout`.
pub fn project_at(checkout: &Path, commit: &str) -> Result<Arc<Project>> {
    Ok(project_of(Tree::at(checkout, commit)?))
}

pub fn project_of(mut tree: Tree) -> Arc<Project> {
    // The probe has passed whatever limit the user set.
    tree.file_limit = u32::MAX.into();
    Arc::new(Project::new(tree))
}

impl FunctionVersion {
    /// To be run in the way that a probe was.
    pub fn like(evidence: &Evidence, project: Arc<Project>, candidate: Candidate) -> FunctionVersion {
        FunctionVersion::new(project, candidate, evidence.engine, evidence.ran, evidence.mapping.clone())
    }

    /// To be run in an isolate, as this slice.
    pub fn isolated(project: Arc<Project>, candidate: Candidate, slice: Option<Slice>) -> FunctionVersion {
        FunctionVersion { project, candidate, slice, engine: EngineKind::V8, mapping: None }
    }

    fn new(
        project: Arc<Project>,
        candidate: Candidate,
        engine: EngineKind,
        ran: Ran,
        mapping: Option<String>,
    ) -> FunctionVersion {
        let reach = if engine == EngineKind::V8 && ran == Ran::Module { Reach::Module } else { Reach::Full };
        FunctionVersion { slice: candidate.slice(&project, reach).ok(), project, candidate, engine, mapping }
    }

    /// The source before and after its fix. Node needs its repository; without that, the pinned files run isolated.
    pub fn of_source(source: &Source) -> Result<[FunctionVersion; 2]> {
        let open = |pinned: &crate::witness::Version| -> Result<FunctionVersion> {
            let repo = source.repo.as_ref().filter(|_| source.engine == EngineKind::Node);
            let (project, candidate) = pinned.open()?;
            let Some(whole) = repo.and_then(|repo| project_at(repo, &pinned.commit).ok()) else {
                return Ok(FunctionVersion::new(Arc::new(project), candidate, EngineKind::V8, source.ran, None));
            };
            let candidate = Candidate { module: whole.module(&pinned.file)?, ..candidate };
            Ok(FunctionVersion::new(whole, candidate, EngineKind::Node, source.ran, None))
        };
        Ok([open(&source.before)?, open(&source.after)?])
    }

    /// All the code that it is made of.
    pub fn code(&self) -> &str {
        self.slice.as_ref().map_or(&self.candidate.module.text, |slice| &slice.code)
    }

    /// How many arguments can make a difference to it.
    pub(super) fn arity(&self) -> usize {
        if self.mapping.is_some() { usize::MAX } else { self.candidate.arity() }
    }

    pub(super) fn facts(&self) -> CodeFacts {
        CodeFacts::of(&self.project, self.code(), self.slice.as_ref().map_or(&[], |slice| &slice.pieces))
    }

    /// Whether it uses anything beside itself, or writes to anything outside.
    pub(super) fn may_keep_state(&self) -> bool {
        let is_alone = self.slice.as_ref().is_some_and(|slice| slice.pieces.len() == 1);
        !is_alone || self.candidate.makes_instances() || self.facts().writes_outside()
    }

    fn runnable(&self) -> Result<Runnable<'_>> {
        let mapping = self.mapping.as_deref();
        Ok(match self.engine {
            EngineKind::Node => Runnable::InNode { project: &self.project, candidate: &self.candidate, mapping },
            EngineKind::V8 => {
                let slice =
                    self.slice.as_ref().context("the function cannot be run apart from the rest of its file")?;
                Runnable::Isolated(Program { code: &slice.code, mapping })
            }
        })
    }

    pub(super) fn paired_with<'a>(&'a self, after: &'a FunctionVersion, engine: &'a Engine) -> Result<Pair<'a>> {
        Ok(Pair::new(engine, [self.runnable()?, after.runnable()?]))
    }
}
