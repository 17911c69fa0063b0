//! The fix that a witness came from, pinned so that its repository is no longer needed.

use std::path::PathBuf;

use anyhow::Result;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{EngineKind, Ran};
use crate::syntax::{Candidate, Likeness, Module, Position, Project, Reach, Snapshot};

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Source {
    /// Where it was captured; left out of a portable witness.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub repo: Option<PathBuf>,
    pub engine: EngineKind,
    pub ran: Ran,
    /// The fix, as a unified diff of the files that the function is made of.
    pub diff: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub license: Option<License>,
    pub before: Version,
    pub after: Version,
}

/// The licence file at the root of the source repository.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct License {
    pub file: String,
    pub text: String,
}

/// The function on one side of the fix.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Version {
    /// The id of the commit, or NAME@VERSION for a published package.
    pub commit: String,
    pub file: String,
    pub function: String,
    pub line: u32,
    pub column: u32,
    /// The arguments of the factory call or constructor that it was made by.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub instance: Option<String>,
    /// Set if it is an export that has no position of its own.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub export: Option<String>,
    /// Its own text, as an expression.
    pub expression: String,
    pub snapshot: Snapshot,
}

impl Source {
    /// The code to run for a version that has been [opened](Version::open).
    pub fn code_of(&self, (project, candidate): &(Project, Candidate)) -> Option<String> {
        let reach = if self.ran == Ran::Module { Reach::Module } else { Reach::Full };
        Some(candidate.slice(project, reach).ok()?.code)
    }
}

impl Version {
    /// `candidate` carries the instance that ran.
    pub fn pin(commit: &str, candidate: &Candidate, snapshot: Snapshot) -> Version {
        let Position { line, column } = candidate.position();
        Version {
            commit: commit.into(),
            file: candidate.module.path.clone(),
            function: candidate.name(),
            line,
            column,
            instance: candidate.instance.clone(),
            export: candidate.export(),
            expression: candidate.expression(),
            snapshot,
        }
    }

    /// Its commit's id, cut short, or its package and version.
    pub fn short_name(&self) -> &str {
        const SHORT_ID: usize = 10;
        self.commit.get(..SHORT_ID).filter(|_| !self.commit.contains('@')).unwrap_or(&self.commit)
    }

    /// The function in its pinned files, ready to be sliced and run.
    pub fn open(&self) -> Result<(Project, Candidate)> {
        let project = Project::from_snapshot(self.snapshot.clone());
        let position = Position { line: self.line, column: self.column };
        let candidate = project.relocate(&self.file, position, self.export.clone(), self.instance.clone())?;
        Ok((project, candidate))
    }

    pub fn likeness(&self) -> Option<Likeness> {
        // Read as TypeScript, whichever it is, since that takes JavaScript too.
        let name = if self.file.ends_with('x') { "source.tsx" } else { "source.ts" };
        let module = Module::parse(name, format!("({}\n)", self.expression)).ok()?;
        Some(Likeness::new(&module.outline.tokens, &self.function))
    }
}
