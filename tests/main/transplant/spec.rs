//! Runs the files in `fixes/` and `dialects/`. With `UPDATE=1`, writes what came out into them instead.
//!
//! A file has sections that start with `== `: the inputs as JSON, the source's fix, and then copies, each with a file
//! name and what it shows. Code is written as a diff with full context: `-` before the fix, `+` after it.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use similar::TextDiff;

use super::{File, Fix, MARK, Method};

pub struct Spec {
    pub path: PathBuf,
    pub fix: Fix,
    /// Each section's heading and text.
    sections: Vec<(String, String)>,
}

pub fn side(heading: &str, diff: &str, other: char) -> File {
    let lines = diff.lines().filter(|line| !line.starts_with(other));
    let text: String = lines.map(|line| format!("{}\n", line.get(1..).unwrap_or_default())).collect();
    File::new(heading.split(':').next().unwrap(), &text)
}

pub fn all() -> Vec<Spec> {
    in_folder("fixes")
}

pub fn everything() -> Vec<Spec> {
    all().into_iter().chain(in_folder("dialects")).collect()
}

fn in_folder(name: &str) -> Vec<Spec> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/main/transplant").join(name);
    let read = |path: PathBuf| {
        let text = format!("\n{}", std::fs::read_to_string(&path).unwrap());
        let section =
            |text: &str| text.split_once('\n').map(|(heading, body)| (heading.into(), body.trim_end().into())).unwrap();
        let sections: Vec<(String, String)> = text.split("\n== ").skip(1).map(section).collect();
        let [before, after] = ['+', '-'].map(|other| side(&sections[1].0, &sections[1].1, other));
        let input =
            |json: Value| serde_json::from_value(if json.is_array() { json!({"args": json}) } else { json }).unwrap();
        let inputs = serde_json::from_str::<Vec<Value>>(&sections[0].1).unwrap().into_iter().map(input).collect();
        Spec { path, fix: Fix { before, after, inputs }, sections }
    };
    let mut paths: Vec<PathBuf> = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    paths.into_iter().map(read).collect()
}

impl Spec {
    /// Each copy before and after the fix.
    pub fn copies(&self) -> impl Iterator<Item = [File; 2]> {
        self.sections[2..].iter().map(|(heading, diff)| ['+', '-'].map(|other| side(heading, diff, other)))
    }
}

fn diff(old: &File, new: &File) -> String {
    let diff = TextDiff::from_lines(&old.text, &new.text);
    let line = |change: similar::Change<&str>| format!("{}{}", change.tag(), change.value()).replace(" \n", "\n");
    diff.iter_all_changes().map(line).collect::<String>().trim_end().into()
}

#[test]
fn each_copy_gets_the_diff_that_its_maintainer_would_write() {
    check(all(), |fix, [copy, _]| fix.carry(copy));
}

/// The source cannot say what these copies should give, so the expected text does.
#[test]
fn a_copy_with_outputs_or_a_structure_of_its_own_gets_a_small_edit() {
    check(in_folder("dialects"), |fix, [copy, expected]| {
        fix.first_that_gives(copy, &expected.outcomes(&fix.inputs).unwrap())
    });
}

fn check(specs: Vec<Spec>, carry: impl Fn(&Fix, [&File; 2]) -> Result<(Method, File), String>) {
    let (mut failures, is_updating) = (Vec::new(), std::env::var_os("UPDATE").is_some());
    for spec in specs {
        let mut sections = spec.sections.clone();
        for ([copy, expected], (heading, text)) in spec.copies().zip(&mut sections[2..]) {
            let problem = match carry(&spec.fix, [&copy, &expected]) {
                Ok((method, fixed)) => {
                    *text = diff(&copy, &fixed);
                    let is_right = (is_updating || fixed.text == expected.text)
                        && (method == Method::Graft) == heading.contains("graft");
                    (!is_right).then(|| format!("{method:?} gave\n{text}"))
                }
                Err(problem) => Some(problem),
            };
            failures.extend(problem.map(|problem| format!("== {} {heading}\n{problem}", spec.path.display())));
        }
        if is_updating {
            let sections: Vec<String> =
                sections.iter().map(|(heading, text)| format!("== {heading}\n{text}\n")).collect();
            std::fs::write(&spec.path, sections.join("\n")).unwrap();
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n\n"));
}

#[test]
fn every_proposal_parses_even_for_a_copy_of_something_else() {
    let (specs, mut failures) = (all(), Vec::new());
    let reach = if std::env::var_os("SEEDS").is_some() { specs.len() } else { 2 };
    for (index, spec) in specs.iter().enumerate() {
        let copies = specs.iter().cycle().skip(index).take(reach).flat_map(Spec::copies);
        for (_, file) in copies.flat_map(|[copy, _]| spec.fix.attempts(&copy)) {
            if let Err(error) = fixrelay::syntax::Module::parse(&file.path, file.text.replace(MARK, "")) {
                failures.push(format!("{} gives {error}\n{}", spec.path.display(), file.text));
            }
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}
