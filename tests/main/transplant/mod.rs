//! Carries fixes to copies that are written differently, and checks the exact text that comes out.

mod disguise;
mod files;
mod halves;
mod layout;
mod leftovers;
mod shared;
mod spec;

use std::sync::LazyLock;
use std::time::Duration;

use fixrelay::engine::{Engine, Input, Limits, Outcome, Program};
use fixrelay::relay::transplant::{self, Method};
use fixrelay::syntax::{Candidate, Positions, Project, Reach, Snapshot};
use fixrelay::witness::{EngineKind, Ran, Source, Version};

/// Stands before the function or the inline code in a test's text, and is taken out before anything reads it.
const MARK: char = '§';

static ENGINE: LazyLock<Engine> =
    LazyLock::new(|| Engine::with_binary(env!("CARGO_BIN_EXE_fixrelay").into(), Limits::default()));

#[derive(Clone)]
struct File {
    path: String,
    text: String,
}

impl File {
    fn new(path: &str, text: &str) -> File {
        File { path: path.into(), text: text.into() }
    }

    fn snapshot(&self) -> Snapshot {
        Snapshot { files: [(self.path.clone(), self.text.replace(MARK, ""))].into(), imports: Vec::new() }
    }

    fn mark(&self) -> usize {
        self.text.find(MARK).expect("a marked function")
    }

    fn open(&self) -> anyhow::Result<(Project, Candidate)> {
        let project = Project::from_snapshot(self.snapshot());
        let candidate = project.locate(&self.path, &Positions::new(&self.text).of(self.mark() as u32).into())?;
        Ok((project, candidate))
    }

    fn outcomes(&self, inputs: &[Input]) -> Option<Vec<Outcome>> {
        let (project, candidate) = self.open().ok()?;
        let program = Program { code: &candidate.slice(&project, Reach::Full).ok()?.code, mapping: None };
        Some(ENGINE.run(program, inputs, Duration::from_secs(2)).unwrap().outcomes)
    }
}

#[derive(Clone)]
struct Fix {
    before: File,
    after: File,
    inputs: Vec<Input>,
}

impl Fix {
    fn source(&self) -> Source {
        let pin = |file: &File| Version::pin("", &file.open().unwrap().1, file.snapshot());
        let (before, after) = (pin(&self.before), pin(&self.after));
        Source {
            repo: None,
            engine: EngineKind::V8,
            ran: Ran::Slice,
            diff: String::new(),
            license: None,
            before,
            after,
        }
    }

    /// Every proposal's text, with the mark where the function has moved to.
    fn attempts(&self, copy: &File) -> Vec<(Method, File)> {
        let (project, candidate) = copy.open().unwrap_or_else(|error| panic!("{error:#} in\n{}", copy.text));
        let attempt = |proposal: transplant::Proposal| {
            let mut text = String::from_utf8(proposal.patched(&project).unwrap().remove(&copy.path).unwrap()).unwrap();
            let is_above = |edit: &&transplant::Edit| {
                let end = edit.range.end as usize;
                end < copy.mark()
                    || end == copy.mark()
                        && (edit.text.is_empty() || edit.text.trim_end_matches([' ', '\t']).ends_with('\n'))
            };
            let above = proposal.edits.iter().filter(is_above);
            text.insert(above.fold(copy.mark(), |at, edit| at + edit.text.len() - edit.range.len()), MARK);
            (proposal.method, File::new(&copy.path, &text))
        };
        transplant::proposals(&self.source(), &[], &project, &candidate).unwrap().into_iter().map(attempt).collect()
    }

    /// The first proposal that gives the fixed source's outcome where that changed, and else the copy's own.
    fn carry(&self, copy: &File) -> Result<(Method, File), String> {
        let [old, new, own] = [&self.before, &self.after, copy].map(|file| file.outcomes(&self.inputs).unwrap());
        let wanted: Vec<Outcome> = (0..own.len())
            .map(|index| if old[index] == new[index] { &own[index] } else { &new[index] })
            .cloned()
            .collect();
        self.first_that_gives(copy, &wanted)
    }

    fn first_that_gives(&self, copy: &File, wanted: &[Outcome]) -> Result<(Method, File), String> {
        assert_ne!(wanted, copy.outcomes(&self.inputs).unwrap(), "the inputs do not show the bug in\n{}", copy.text);
        let attempts = self.attempts(copy);
        let found = attempts.iter().find(|(_, file)| file.outcomes(&self.inputs).as_deref() == Some(wanted));
        found.cloned().ok_or_else(|| {
            let texts: Vec<&str> = attempts.iter().take(6).map(|(_, file)| &*file.text).collect();
            format!(
                "none of {} proposals fixes\n{}\nThe first are:\n{}",
                attempts.len(),
                copy.text,
                texts.join("\n~~\n")
            )
        })
    }
}
