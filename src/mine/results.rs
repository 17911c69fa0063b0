//! What became of each commit and of each fix.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::Grounds;
use super::capture::Found;
use crate::repo::LoggedCommit;
use crate::witness::{Source, Witness};

/// Why a commit gave no fix, in the order of the steps.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Reason {
    Merge,
    NoParent,
    NotCalledAFix,
    Unreadable,
    NoCode,
    TooLarge,
    Unparsed,
    NoHelper,
    NotTied,
    CannotRun,
    DidNotRun,
    NoDifference,
    NoEvidence,
    NoWitness,
    Failed,
}

impl Reason {
    pub fn description(self) -> &'static str {
        match self {
            Reason::Merge => "a merge; the commits that it joins are read",
            Reason::NoParent => "the first commit, or the oldest of a shallow clone",
            Reason::NotCalledAFix => "its message does not call it a fix",
            Reason::Unreadable => "its files are missing, as in a partial clone",
            Reason::NoCode => "it changes no JavaScript or TypeScript outside tests and build output",
            Reason::TooLarge => "it changes too much to be one fix",
            Reason::Unparsed => "a file that it changes does not parse",
            Reason::NoHelper => "it changes no small function of texts, numbers, dates or lists",
            Reason::NotTied => "nothing says that the fix is of such a function",
            Reason::CannotRun => "the function cannot run apart from its application",
            Reason::DidNotRun => "the function did not load, or no call of it ended",
            Reason::NoDifference => "no difference was found on ordinary arguments",
            Reason::NoEvidence => "results changed, but nothing shows that the old ones were wrong",
            Reason::NoWitness => "no cases hold that tell the function from others",
            Reason::Failed => "running it ended in an error; the next run tries again",
        }
    }
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Commits {
    /// Each is either among `with_fixes` or passed over.
    pub total: usize,
    pub with_fixes: usize,
    pub passed_over: BTreeMap<Reason, usize>,
    /// Those whose functions were run, and those of them that no earlier run had done.
    pub run: usize,
    pub run_now: usize,
    /// Those that are called a fix, and gave none.
    pub without_witness: Vec<PassedOver>,
}

#[derive(Serialize)]
pub struct PassedOver {
    pub commit: String,
    pub reason: Reason,
}

impl Commits {
    pub(super) fn pass_over(&mut self, commit: &LoggedCommit, reason: Reason) {
        *self.passed_over.entry(reason).or_default() += 1;
        if reason > Reason::NotCalledAFix {
            self.without_witness.push(PassedOver { commit: commit.id.clone(), reason });
        }
    }
}

/// Wall time.
#[derive(Serialize)]
pub struct Seconds {
    /// All that is done for a commit whose functions are not run.
    pub reading: f64,
    pub capturing: f64,
    pub searching: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Fate {
    /// The function at the tip passes the witness.
    Holds,
    /// An earlier commit has the same fix.
    Repeated,
    /// The function, or another that got the same fix, gives the old results again.
    Reverted,
    /// It gives yet other results.
    Superseded,
    /// It can no longer be run.
    Unchecked,
    Gone,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Fix {
    /// The function and the commit, as in `formatSize-1a2b3c4`.
    pub name: String,
    pub commit: String,
    pub date: String,
    pub subject: String,
    pub file: String,
    pub function: String,
    pub grounds: Grounds,
    pub fate: Fate,
    /// A call that shows the bug, and what it gave before and after.
    pub call: String,
    pub before: String,
    pub after: String,
    /// The later commits that have the same fix.
    pub repeated_in: Vec<String>,
    /// Where its witness is saved.
    pub witness_file: Option<PathBuf>,
    #[serde(skip)]
    pub witness: Witness,
}

impl Fix {
    /// Each gets a name of its own, though a commit may fix two functions of one name.
    pub(super) fn all_of(commit: &LoggedCommit, found: Vec<Found>) -> Vec<Fix> {
        let mut fixes: Vec<Fix> = Vec::new();
        for mut fix in found.into_iter().map(|found| Fix::new(commit, found)) {
            if fixes.iter().any(|other| other.name.eq_ignore_ascii_case(&fix.name)) {
                fix.name = format!("{}-{}", fix.name, fixes.len() + 1);
            }
            fixes.push(fix);
        }
        fixes
    }

    fn new(commit: &LoggedCommit, Found { witness, grounds }: Found) -> Fix {
        let fixed = &source_of(&witness).after;
        let regression = witness.cases.iter().find(|case| !case.is_control()).expect("a witness has a regression");
        // It becomes the name of a file.
        let letters = fixed.function.chars().filter(|letter| letter.is_ascii_alphanumeric() || *letter == '_');
        let stem: String = letters.collect();
        Fix {
            name: format!("{}-{:.7}", if stem.is_empty() { "function" } else { &stem }, commit.id),
            commit: commit.id.clone(),
            date: commit.date.clone(),
            subject: commit.subject.clone(),
            file: fixed.file.clone(),
            function: fixed.function.clone(),
            grounds,
            fate: Fate::Holds,
            call: regression.input().show(&fixed.function),
            before: regression.buggy.as_ref().map(ToString::to_string).unwrap_or_default(),
            after: regression.expectation(),
            repeated_in: Vec::new(),
            witness_file: None,
            witness,
        }
    }

    pub fn holds(&self) -> bool {
        self.fate == Fate::Holds
    }

    pub(super) fn source(&self) -> &Source {
        source_of(&self.witness)
    }

    /// Tells it from every other fix, for what is remembered of it.
    pub(super) fn identity(&self) -> String {
        format!("{} {} {}", self.commit, self.file, self.witness.hash())
    }
}

fn source_of(witness: &Witness) -> &Source {
    witness.source.as_ref().expect("a captured witness has a source")
}
