//! The record of running a witness on one function.

use std::path::{Path, PathBuf};

use anyhow::Result;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Excerpt;
use crate::engine::{self, Engine, Limits};
use crate::paths::is_test_path;
use crate::repo::Tree;
use crate::syntax::{self, Candidate, Piece, Position, Project, Range, Slice, Target};
use crate::witness::{Case, CaseResult, EngineKind, Judge, Judged, Judgement, Ran, Verdict};

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Probe {
    pub id: String,
    pub repo: PathBuf,
    pub file: String,
    pub function: String,
    pub line: u32,
    pub column: u32,
    /// In a minified, bundled, compiled or vendored file.
    pub generated: bool,
    /// Similarity to the source, from 0 to 1: a hint, never a verdict.
    pub score: f64,
    /// Its code or its name is like the source's, so it is listed whatever its verdict.
    #[serde(default)]
    pub resembles: bool,
    /// Shared by twins, and by a function and its wrappers.
    pub group: String,
    /// The probe of the function that this one only passes its work to, and which needs the fix.
    pub wraps: Option<String>,
    /// Its code and what it uses of its file, if it has the bug or is a likely copy that could not be judged.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub code: Vec<Excerpt>,
    #[serde(flatten)]
    pub judgement: Judgement,
    #[serde(flatten)]
    pub evidence: Evidence,
}

/// What ran, and how.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Evidence {
    /// The commit that the repository was on; the code on disk may have differed from it.
    pub commit: Option<String>,
    pub slice_hash: Option<String>,
    /// The function's own text first, then, for a copy, its helpers and constants.
    pub pieces: Vec<Piece>,
    /// An expression with no function of its own.
    pub inline: bool,
    /// The factory's or constructor's arguments, or for inline code the expression with its input marked.
    pub instance: Option<String>,
    /// Set if it is an export that has no position of its own.
    pub export: Option<String>,
    pub engine: EngineKind,
    pub engine_version: String,
    pub ran: Ran,
    pub time_zone: String,
    pub locale: String,
    pub limits: Limits,
    /// The expression that adapted arguments and result: the user's, or one that the search found.
    pub mapping: Option<String>,
    /// The user's cases were run in place of the witness's.
    pub cases_overridden: bool,
}

impl Probe {
    /// A probe that does not yet know its repository; see [`Probe::placed`].
    pub fn new(candidate: &Candidate, position: Position, score: f32, judge: &Judge, judged: Judged) -> Result<Probe> {
        let Judged { judgement, slice, ran, resembles, mapping, .. } = judged;
        let own_text = || vec![Piece { file: candidate.module.path.clone(), range: candidate.range() }];
        // Only a copy is ever fixed or folded, and a large slice has hundreds of pieces.
        let is_copy = judgement.is_copy();
        let pieces = slice.as_ref().filter(|slice| is_copy && !slice.pieces.is_empty());
        let pieces = pieces.map_or_else(own_text, |slice| pieces_of(candidate, slice));
        let needs_a_look =
            judgement.verdict == Verdict::Reproduced || resembles && judgement.verdict == Verdict::Inconclusive;
        let code = if needs_a_look { excerpts_of(candidate, &pieces) } else { Vec::new() };
        let outcomes: Vec<_> = judgement.cases.iter().map(|result| result.actual.to_string()).collect();
        // Twins have the same shape and do the same.
        let mut group = short_hash(&(candidate.module.tokens(&candidate.target), outcomes));
        // It is no twin of the same code where that is a mistake.
        if judgement.verdict == Verdict::Inconclusive && judgement.evidence().is_some_and(CaseResult::has_symptom) {
            group = short_hash(&(group, &judgement.reason));
        }
        Ok(Probe {
            id: String::new(),
            repo: PathBuf::new(),
            file: candidate.module.path.clone(),
            function: candidate.name(),
            line: position.line,
            column: position.column,
            generated: candidate.module.is_generated(),
            score: rounded(score),
            resembles,
            group,
            wraps: None,
            code,
            judgement,
            evidence: Evidence {
                commit: None,
                slice_hash: slice.as_ref().map(|slice| slice.hash()),
                inline: matches!(candidate.target, Target::Inline(_)),
                instance: slice.as_ref().and_then(|slice| slice.instance.clone()),
                pieces,
                export: candidate.export(),
                engine: judge.kind,
                engine_version: if judge.kind == EngineKind::Node {
                    engine::node::version()?
                } else {
                    Engine::version()
                },
                ran,
                time_zone: engine::TIME_ZONE.into(),
                locale: engine::LOCALE.into(),
                limits: judge.engine.limits,
                mapping,
                cases_overridden: false,
            },
        })
    }

    /// Says where the file is. The same content gives the same probe wherever it lies.
    pub fn placed(mut self, tree: &Tree, file: &str) -> Probe {
        for piece in self.evidence.pieces.iter_mut().filter(|piece| piece.file == self.file) {
            piece.file = file.into();
        }
        (self.repo, self.file) = (tree.root().to_owned(), file.into());
        self.generated |= syntax::is_generated_path(file);
        self.evidence.commit = tree.commit().map(String::from);
        let Evidence { slice_hash, engine, mapping, .. } = &self.evidence;
        let place = (self.repo.to_string_lossy(), file, self.line, self.column);
        self.id = short_hash(&(place, slice_hash, engine, mapping, self.cases()));
        self
    }

    pub fn position(&self) -> Position {
        Position { line: self.line, column: self.column }
    }

    pub fn path(&self) -> PathBuf {
        self.repo.join(&self.file)
    }

    /// Lets its function be cut again with the packages that were fetched for it, if any were.
    pub fn use_its_packages(&self) {
        crate::packages::use_again(self.evidence.pieces.iter().map(|piece| piece.file.as_str()));
    }

    /// `path:line:column`, from `folder` if it lies below that.
    pub fn location(&self, folder: &Path) -> String {
        let path = self.path();
        format!("{}:{}", path.strip_prefix(folder).unwrap_or(&path).display(), self.position())
    }

    /// The cases that it ran.
    pub fn cases(&self) -> Vec<Case> {
        self.judgement.cases.iter().map(|result| result.case.clone()).collect()
    }

    /// The same function and instance, in a project where the file is as it was.
    pub fn candidate(&self, project: &Project) -> Result<Candidate> {
        project.relocate(&self.file, self.position(), self.evidence.export.clone(), self.evidence.instance.clone())
    }

    /// The order of all listings: findings first, the project's own code before tests and generated files, then by place.
    pub fn order(&self) -> impl Ord + use<> {
        (
            self.judgement.rank(),
            self.generated,
            is_test_path(&self.file),
            self.repo.clone(),
            self.file.clone(),
            self.position(),
        )
    }
}

/// Inline code in several parts gets a first piece that spans them all, as a class has one that spans its members.
fn pieces_of(candidate: &Candidate, slice: &Slice) -> Vec<Piece> {
    let reading = Candidate { instance: slice.instance.clone(), ..candidate.clone() }.reading();
    let whole = match reading.map(|reading| reading.parts(&candidate.module.outline)).as_deref() {
        Some([first, .., last]) => Some(Piece { range: Range { end: last.end, ..*first }, ..slice.pieces[0].clone() }),
        _ => None,
    };
    whole.into_iter().chain(slice.pieces.iter().cloned()).collect()
}

fn excerpts_of(candidate: &Candidate, pieces: &[Piece]) -> Vec<Excerpt> {
    let module = &candidate.module;
    let mut ranges = pieces.iter().filter(|piece| piece.file == module.path).map(|piece| piece.range);
    ranges.next().map(|own| Excerpt::all_of(&module.text, own, ranges)).unwrap_or_default()
}

pub(super) fn rounded(score: f32) -> f64 {
    (f64::from(score) * 1000.0).round() / 1000.0
}

fn short_hash(parts: &impl Serialize) -> String {
    blake3::hash(&serde_json::to_vec(parts).expect("the parts are JSON")).to_hex()[..12].to_owned()
}
