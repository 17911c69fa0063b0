//! Where dropping the half of a character is no fix.

use super::{File, Fix};

fn drops_a_half(list: &str, copy: &str) -> bool {
    let clip = |body: &str| File::new("source.js", &format!("export §function clip(text, max) {{\n  {body}\n}}\n"));
    let fix = Fix {
        before: clip("return text.slice(0, max);"),
        after: clip(&format!("return {list}.slice(0, max).join('');")),
        inputs: Vec::new(),
    };
    let attempts = fix.attempts(&File::new("copy.js", &format!("export const cut = §(s, n) => {copy};\n")));
    assert!(!attempts.is_empty());
    attempts.iter().any(|(_, file)| file.text.contains(r"\uD800"))
}

#[test]
fn it_is_not_offered_for_initials_or_for_a_fix_that_keeps_clusters_whole() {
    assert!(drops_a_half("Array.from(text)", "s.substring(0, n)"));
    assert!(!drops_a_half("Array.from(text)", "s.substring(0, 2).toUpperCase()"));
    assert!(!drops_a_half("[...new Intl.Segmenter().segment(text)].map((it) => it.segment)", "s.substring(0, n)"));
}
