//! Compares the output that a page shows with the real one.

use std::sync::LazyLock;

use regex::{Captures, Regex};

const RUN_NAME: &str = r"\d{4}-\d\d-\d\dT\d{6}\.\d{6}Z";
const TIME: &str = r"\b\d+(?:\.\d+)? m?s\b";

/// A run's name or a hash, or the start of a hash.
static ID: LazyLock<Regex> = LazyLock::new(|| Regex::new(&format!(r"{RUN_NAME}|\b[0-9a-f]{{6,}}\b")).unwrap());

/// The parts of a shown line that need not be the same in the real one.
static VARYING: LazyLock<Regex> = LazyLock::new(|| Regex::new(&format!("…|({TIME})|{}", *ID)).unwrap());

/// Each id that the page has shown, with the real one in its place.
#[derive(Default)]
pub struct Ids(Vec<(String, String)>);

impl Ids {
    /// Whether `real` is what the lines show. If it is, its ids are learned.
    pub fn matches(&mut self, shown: &[&str], real: &str) -> bool {
        let mut ids = Vec::new();
        let pattern: String = tidy(shown.iter().copied()).map(|line| line_pattern(&line, &mut ids)).collect();
        let real: String = tidy(real.lines()).map(|line| line + "\n").collect();
        let Some(found) = Regex::new(&format!("^{pattern}$")).unwrap().captures(&real) else { return false };
        self.0.extend(ids.into_iter().zip(found.iter().skip(1).flatten().map(|id| id.as_str().to_owned())));
        true
    }

    /// The command with the real ids.
    pub fn in_command(&self, command: &str) -> String {
        let real = |word: &Captures| {
            let known = self.0.iter().rev().find(|(shown, _)| shown.starts_with(&word[0]));
            known.map_or(&word[0], |(_, real)| &real[..word[0].len()]).to_owned()
        };
        ID.replace_all(command, real).into_owned()
    }

    /// The real output for the page, with the ids that it showed before, since its later commands may use them.
    pub fn rewritten(&mut self, shown: &[&str], real: &str) -> String {
        let real = &shortened_as_before(shown, real);
        let (old, new) = (distinct_ids(&shown.join("\n")), distinct_ids(real));
        let pairs: Vec<_> = old.into_iter().zip(new).filter(|(old, new)| old.len() == new.len()).collect();
        let text = pairs.iter().fold(real.to_owned(), |text, (old, new)| text.replace(new, old));
        self.0.extend(pairs);
        text.trim_end().to_owned()
    }
}

/// Keeps a `…` within a line that is still true, and one at either end if the line next to it is.
fn shortened_as_before(shown: &[&str], real: &str) -> String {
    let fits = |line: &str, real: &str| !["…", ""].contains(&line.trim()) && Ids::default().matches(&[line], real);
    let mut lines: Vec<&str> = real.lines().collect();
    if let [.., last, "…"] = shown
        && let Some(at) = lines.iter().rposition(|real| fits(last, real))
    {
        lines.splice(at + 1.., ["…"]);
    }
    if let ["…", first, ..] = shown
        && let Some(at) = lines.iter().position(|real| fits(first, real))
    {
        lines.splice(..at, ["…"]);
    }
    let with_gap = |real: &str| shown.iter().find(|line| line.contains('…') && fits(line, real)).copied();
    lines.into_iter().map(|real| with_gap(real).unwrap_or(real)).collect::<Vec<_>>().join("\n")
}

/// Without blank lines, and with single spaces, since the width of a column may depend on a path.
fn tidy<'a>(lines: impl Iterator<Item = &'a str>) -> impl Iterator<Item = String> {
    lines.map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ")).filter(|line| !line.is_empty())
}

/// It has a group for each id that it adds to `ids`.
fn line_pattern(line: &str, ids: &mut Vec<String>) -> String {
    if line == "…" {
        return r"(?:.*\n)*?".into();
    }
    let (mut pattern, mut done) = (String::new(), 0);
    for found in VARYING.captures_iter(line) {
        let part = found.get(0).unwrap();
        pattern += &regex::escape(&line[done..part.start()]);
        done = part.end();
        pattern += &match part.as_str() {
            "…" => ".*".into(),
            _ if found.get(1).is_some() => TIME.into(),
            id if is_id(id) => {
                ids.push(id.into());
                if id.ends_with('Z') { format!("({RUN_NAME})") } else { format!("([0-9a-f]{{{}}})", id.len()) }
            }
            word => regex::escape(word),
        };
    }
    format!(r"{pattern}{}\n", regex::escape(&line[done..]))
}

/// A plain number is a result, which must not vary.
fn is_id(word: &str) -> bool {
    word.len() > 6 && word.contains(char::is_alphabetic) && word.contains(char::is_numeric)
}

fn distinct_ids(text: &str) -> Vec<String> {
    let mut ids: Vec<String> = Vec::new();
    for word in ID.find_iter(text).map(|word| word.as_str().to_owned()) {
        if is_id(&word) && !ids.contains(&word) {
            ids.push(word);
        }
    }
    ids
}

#[test]
fn an_update_keeps_what_the_page_left_out() {
    let shown = ["…", "plan 3f9c2a1b", "1978 inputs", "apply …/fix.patch", "…"];
    let real = "Searching\nplan 00aa11bb\n1984 inputs\napply /runs/fix.patch\nDone.\n";
    assert_eq!(Ids::default().rewritten(&shown, real), "…\nplan 3f9c2a1b\n1984 inputs\napply …/fix.patch\n…");
}

#[test]
fn only_ids_times_and_marked_omissions_may_differ() {
    let shown = ["plan 3f9c2a1b in 0.5 s", "…", "(5242880) gives …, expected  5"];
    let mut ids = Ids::default();
    assert!(ids.matches(&shown, "plan 00aa11bb in 12 ms\n\nmore\n(5242880) gives NaN, expected 5\n"));
    assert_eq!(ids.in_command("fixrelay adapt 3f9c2a"), "fixrelay adapt 00aa11");
    for wrong in [
        "plan 00aa11bb in 12 ms\n(5242881) gives NaN, expected 5",
        "plan 00aa11bb in 12 ms\n(5242880) gives NaN, expected 50",
        "warning\nplan 00aa11bb in 12 ms\n(5242880) gives NaN, expected 5",
        "plan 00aa11bb in 12 ms",
    ] {
        assert!(!ids.matches(&shown, wrong), "{wrong}");
    }
}
