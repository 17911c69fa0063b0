//! Runs `layout.txt`, whose headings are `FILE: FIX: SETTINGS`. Where there are settings, the expected text is what
//! Prettier 3 leaves as it is, but for the statement with a comment inside, which is not wrapped.

use fixrelay::relay::transplant;
use fixrelay::syntax::{Positions, Project};

use super::spec::{self, side};
use super::{File, MARK};

#[test]
fn edited_lines_are_wrapped_as_the_project_would_have_them() {
    let (specs, mut failures) = (spec::everything(), Vec::new());
    for section in concat!("\n", include_str!("layout.txt")).split("\n== ").skip(1) {
        let (heading, diff) = section.split_once('\n').unwrap();
        let &[_, fix, settings] = &heading.splitn(3, ": ").collect::<Vec<_>>()[..] else { panic!("{heading}") };
        let fix = &specs.iter().find(|spec| spec.path.file_stem().unwrap() == fix).unwrap().fix;
        let [copy, expected] = ['+', '-'].map(|other| side(heading, diff.trim_end(), other));
        let texts = formatted_proposals(fix, &copy, settings);
        if !texts.contains(&expected.text.replace(MARK, "")) {
            failures.push(format!("== {heading}\n{}", texts[..texts.len().min(3)].join("~~\n")));
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

/// `settings` is a file's name and its text, or `none`.
fn formatted_proposals(fix: &super::Fix, copy: &File, settings: &str) -> Vec<String> {
    let mut snapshot = copy.snapshot();
    snapshot.files.extend(settings.split_once(' ').map(|(name, text)| (name.into(), text.into())));
    let project = Project::from_snapshot(snapshot);
    let candidate = project.locate(&copy.path, &Positions::new(&copy.text).of(copy.mark() as u32).into()).unwrap();
    let proposals = transplant::proposals(&fix.source(), &[], &project, &candidate).unwrap();
    let text = |proposal: &transplant::Proposal| proposal.formatted(&project).unwrap().remove(&copy.path).unwrap();
    proposals.iter().take(8).map(|proposal| String::from_utf8(text(proposal)).unwrap()).collect()
}
