//! What a commit's subject says that it mends. A rewrite against a slow pattern changes a few results too, and no run
//! can tell which of the two its author meant.

use std::sync::LazyLock;

use regex::Regex;

use super::point::mends_evident_fault;
use crate::engine::{Effect, Observation};
use crate::witness::generate::{leads_to_a_prototype, zones_in};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Aim {
    Cost,
    Prototype,
    ClockChange,
    Zone,
    Argument,
    /// It means to change no behaviour, so what does differ is most likely a slip.
    Nothing,
}

/// Only words that have no other use in a subject: "exponential" may be a backoff, and "slow" a path.
const WORDS: [(Aim, &str); 5] = [
    (
        Aim::Cost,
        r"\b(re-?)?dos (attack|vuln)|\bredos\b|denial.of.service|backtracking|quadratic (time|run|behav|complex)|(infinite|endless)(ly)? (loop|recurs)|loop\w* (infinitely|forever)|^perf[:(]|performance (issue|problem|regression)|improve\w* (the )?performance",
    ),
    (Aim::Prototype, r"\bproto(type)?.(pollut|poison)|__proto__"),
    (Aim::ClockChange, r"(?-i:\bDST\b)|daylight|summer.?time"),
    (Aim::Zone, r"time.?zone"),
    (Aim::Argument, r"\bmutat"),
];

impl Aim {
    /// The rest of a message tells of much besides the bug, so only its word of an attack counts.
    pub fn of_commit(subject: &str, message: &str) -> Option<Aim> {
        let is_attack =
            |aim: &Aim| *aim == Aim::Prototype || *aim == Aim::Cost && message.to_lowercase().contains("redos");
        let of_tidying = || is_tidying(subject).then_some(Aim::Nothing);
        Aim::of(subject).or_else(|| Aim::of(message).filter(is_attack)).or_else(of_tidying)
    }

    fn of(subject: &str) -> Option<Aim> {
        static PATTERNS: LazyLock<[(Aim, Regex); 5]> = LazyLock::new(|| {
            WORDS.map(|(aim, words)| (aim, Regex::new(&format!("(?i){words}")).expect("a valid pattern")))
        });
        PATTERNS.iter().find(|(_, pattern)| pattern.is_match(subject)).map(|(aim, _)| *aim)
    }

    /// Whether nothing else can be the bug, unless a test of the commit shows it. A function may take a zone as an
    /// argument, and a changed object may show only in a later result.
    pub(super) fn is_strict(self) -> bool {
        !matches!(self, Aim::Zone | Aim::Argument)
    }

    pub(super) fn is_shown_by(self, seen @ Observation { input, .. }: &Observation) -> bool {
        match self {
            Aim::Nothing => mends_evident_fault(seen),
            Aim::Cost => input.is_costly(),
            Aim::Prototype => input.watch.contains(&Effect::Prototypes) || input.all_args().any(leads_to_a_prototype),
            // A function that is told its zone meets clock changes in any world.
            Aim::ClockChange | Aim::Zone => input.world.time_zone.is_some() || input.all_args().any(names_a_zone),
            Aim::Argument => input.watch.contains(&Effect::Arguments) || input.watch.contains(&Effect::Sharing),
        }
    }

    pub(super) fn name(self) -> &'static str {
        match self {
            Aim::Cost => "a hang or slowness",
            Aim::Prototype => "a key that reaches a prototype",
            Aim::ClockChange => "a change of the clocks",
            Aim::Zone => "time zones",
            Aim::Argument => "a changed argument",
            Aim::Nothing => "tidying, which mends only what is plainly wrong",
        }
    }
}

/// Whether a subject says that no behaviour is meant to change.
fn is_tidying(subject: &str) -> bool {
    static PATTERNS: LazyLock<[Regex; 3]> = LazyLock::new(|| {
        [
            r"\bfix\w*\b.*\b((es|ts|js)?lint(ing|er)?|prettier|sonar\w*|code style)\b",
            r"^\W*(refactor|style(\(.*\))?:|clean(ed)?.?up|simplif|tidy|(es)?lint|prettier)",
            r"\b(bug|hot)?fix|\bbugs?\b|\b(correct|prevent|avoid|handl)",
        ]
        .map(|words| Regex::new(&format!("(?i){words}")).expect("a valid pattern"))
    });
    let [pleases_a_linter, tidies, mends] = PATTERNS.each_ref().map(|pattern| pattern.is_match(subject));
    pleases_a_linter || tidies && !mends
}

/// Whether a subject has the name as one of code. A function may be called `set` or `format`, so a plain word is not.
pub fn speaks_of_function(subject: &str, name: &str) -> bool {
    let is_letter = |letter: char| letter.is_alphanumeric() || "_$".contains(letter);
    subject.match_indices(name).any(|(start, _)| {
        let (before, after) = (&subject[..start], &subject[start + name.len()..]);
        let is_marked = before.ends_with(['(', '`', '.']) || after.starts_with(['(', '`']);
        let has_humps = name.chars().skip(1).any(char::is_uppercase) && name.contains(char::is_lowercase);
        !name.is_empty() && !before.ends_with(is_letter) && !after.starts_with(is_letter) && (is_marked || has_humps)
    })
}

fn names_a_zone(argument: &serde_json::Value) -> bool {
    zones_in(&argument.to_string()).next().is_some()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_counts_where_it_is_written_as_code() {
        assert!(speaks_of_function("fix(chunk): allow 0", "chunk") && speaks_of_function("Fix addDays", "addDays"));
        assert!(!speaks_of_function("Fix the set of keys", "set") && !speaks_of_function("Fix addDays()", "add"));
    }

    #[test]
    fn only_plain_words_give_an_aim() {
        for (subject, aim) in [
            ("Patch a REDOS", Some(Aim::Cost)),
            ("fix(chunk): avoid infinite loop when size is 0", Some(Aim::Cost)),
            ("Fix DST issue in addDays", Some(Aim::ClockChange)),
            ("Stop mutating the options", Some(Aim::Argument)),
            ("Use performance.now for the exponential backoff", None),
            ("Fix the percentage in the performance chart", None),
            ("Join src and dst with one slash", None),
            ("Fix permutations of DOS paths", None),
        ] {
            assert_eq!(Aim::of(subject), aim, "{subject}");
        }
    }
}
