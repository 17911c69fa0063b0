//! Links between the manual's pages.

use std::fs::read_to_string;
use std::path::Path;

use regex::Regex;

use super::{pages, root};

/// The anchors that GitHub gives to a page's headings.
fn anchors(page: &Path) -> Vec<String> {
    let anchor = |heading: &str| {
        let heading = heading.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
        heading.replace(|letter: char| !letter.is_alphanumeric() && !"-_".contains(letter), "")
    };
    read_to_string(page).unwrap().lines().filter(|line| line.starts_with('#')).map(anchor).collect()
}

#[test]
fn every_link_leads_to_a_file_and_a_heading() {
    let link = Regex::new(r"\]\(([\w./-]*)(?:#([\w-]+))?\)").unwrap();
    let mut broken = Vec::new();
    for page in pages() {
        for found in link.captures_iter(&read_to_string(&page).unwrap()) {
            let target = if found[1].is_empty() { page.clone() } else { page.with_file_name(&found[1]) };
            let has_heading = || found.get(2).is_none_or(|anchor| anchors(&target).contains(&anchor.as_str().into()));
            if !target.exists() || !has_heading() {
                broken.push(format!("{}: {}", page.display(), &found[0]));
            }
        }
    }
    assert!(broken.is_empty(), "\n{}", broken.join("\n"));
}

#[test]
fn the_readme_links_every_page() {
    let readme = read_to_string(root().join("README.md")).unwrap();
    let is_linked = |page: &Path| readme.contains(&format!("]({})", page.strip_prefix(root()).unwrap().display()));
    let unlinked: Vec<_> =
        pages().into_iter().filter(|page| !page.ends_with("README.md") && !is_linked(page)).collect();
    assert!(unlinked.is_empty(), "{unlinked:?}");
}
