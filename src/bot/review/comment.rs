//! A review as Markdown: the one comment, and the comments on lines.

use anyhow::Result;

use super::{BuggyCopy, Gap, Place, Remark, Review};
use crate::forge::{Comment, Forge, LineComment, Pull, RepoName};
use crate::markdown::{code, inert, plain};
use crate::proof::Contrast;
use crate::text::count;

const KEY: &str = "review";
/// The most entries in one list.
const MOST: usize = 15;

/// Makes or updates the one comment, and adds the comments on lines that were not made before.
pub fn post(forge: &Forge, repo: &RepoName, pull: &Pull, review: &Review) -> Result<Comment> {
    let (comment, _) = forge.upsert_comment(repo, pull.number, KEY, &body(review))?;
    let on_lines = line_comments(review);
    // The one comment has them all, so those that the forge's diff has no place for are not lost.
    if !on_lines.is_empty() && review.commit.as_ref() == Some(&pull.head.sha) {
        forge.review(repo, pull, &forge.changes(repo, pull)?, &on_lines)?;
    }
    Ok(comment)
}

pub fn body(review: &Review) -> String {
    let changes = review.behaviour.iter().map(|changed| {
        let examples: String = changed.examples.iter().map(example).collect();
        format!("{}{examples}", place(&changed.place))
    });
    let findings = review.findings.iter().map(|finding| {
        format!(
            "{} {}: {}",
            code(&format!("{}:{}", finding.file, finding.line)),
            category(finding),
            plain(&finding.message)
        )
    });
    let sections = [
        section(
            "Known bugs that this change brings in",
            review.known_bugs.iter().map(|bug| format!("{} {}", place(&bug.place), known(bug))),
        ),
        section("Behaviour changes, seen on generated inputs", changes),
        section("Copies that still behave the old way", review.twins.iter().map(twin)),
        section("Findings of the model, not verified", findings),
    ];
    let gaps = [
        section("Could not check", review.not_run.iter().map(gap)),
        section("Not read", review.not_read.iter().map(gap)),
    ];
    let of = review.commit.as_ref().map(|commit| format!(" of {commit:.10}")).unwrap_or_default();
    let lists = [sections.concat(), gaps.concat()].concat();
    if !lists.is_empty() {
        return format!("### fixrelay review{of}\n\n{lists}{}", extent(review));
    }
    let has_looked = review.files == 0 || review.functions_run > 0 || review.model.is_some();
    let verdict = if has_looked {
        "nothing to report"
    } else {
        "no JavaScript or TypeScript function changed, so nothing was checked"
    };
    format!("fixrelay review{of}: {verdict}. {}", extent(review))
}

fn line_comments(review: &Review) -> Vec<LineComment> {
    let bugs = review.known_bugs.iter().take(MOST).map(|bug| LineComment {
        path: bug.place.file.clone(),
        line: bug.place.line,
        body: format!("{} {}", code(&bug.place.function), known(bug)),
        key: format!("bug {} {}", bug.of, bug.place.function),
    });
    let findings = review.findings.iter().map(|finding| LineComment {
        path: finding.file.clone(),
        line: finding.line,
        body: format!("{}\n\n{}", category(finding), inert(&finding.message)),
        // Without the category, which a model may name differently next time.
        key: format!("finding {}", finding.code),
    });
    bugs.chain(findings).collect()
}

/// What was looked at, so that silence claims no more than that.
fn extent(review: &Review) -> String {
    let not_run = match review.not_run.len() {
        0 => String::new(),
        number => format!(", {number} not run"),
    };
    let model = review.model.as_ref().map_or("no model read it".into(), |model| format!("read by {}", code(model)));
    format!(
        "{} changed; {} run before and after{not_run}; {model}.",
        count(review.files, "file"),
        count(review.functions_run, "function")
    )
}

fn section(heading: &str, entries: impl ExactSizeIterator<Item = String>) -> String {
    let more = entries.len().checked_sub(MOST + 1).map(|rest| format!("and {} more", rest + 1));
    let list: String = entries.take(MOST).chain(more).map(|entry| format!("- {entry}\n")).collect();
    if list.is_empty() { list } else { format!("**{heading}**\n\n{list}\n") }
}

fn place(Place { file, line, function }: &Place) -> String {
    format!("{} in {}", code(function), code(&format!("{file}:{line}")))
}

/// An outcome after the verb that fits it.
fn tell(outcome: &str, returns: &str, throws: &str) -> String {
    match outcome.strip_prefix("throws ") {
        Some(error) => format!("{throws} {}", code(error)),
        None => format!("{returns} {}", code(outcome)),
    }
}

fn example(Contrast { call, before, after, when }: &Contrast) -> String {
    let when = when.as_ref().map(|when| format!("{when}, ")).unwrap_or_default();
    format!("\n  - {when}{} {}, {}", code(call), tell(before, "was", "threw"), tell(after, "is now", "now throws"))
}

fn known(bug: &BuggyCopy) -> String {
    let actual = tell(&bug.actual, "gives", "throws");
    format!("has the known bug {}: {} {actual}, not {}", code(&bug.of), code(&bug.call), code(&bug.expected))
}

fn twin(twin: &BuggyCopy) -> String {
    let (actual, expected) = (tell(&twin.actual, "gives", "throws"), tell(&twin.expected, "give", "throw"));
    let (place, call, of) = (place(&twin.place), code(&twin.call), code(&twin.of));
    format!("{place}: {call} {actual}, and with the fix to {of} would {expected}")
}

fn category(finding: &Remark) -> String {
    format!("**{:?}**", finding.category)
}

fn gap(Gap { what, reason }: &Gap) -> String {
    format!("{}: {}", code(what), plain(&crate::text::shorten(reason, 200)))
}
