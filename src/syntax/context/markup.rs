//! The `{#if}` and `v-if` that a place in a component's markup lies in.

use std::sync::LazyLock;

use regex::Regex;

use super::Test;
use crate::file_kind::extension;
use crate::syntax::Module;
use crate::syntax::markup::pattern;

static BLOCK: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"\{(#if|#each|:else if|:else|/if|/each)(?-u:\b)((?:[^{}]|\{[^{}]*\})*)\}"));
static TAG: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"(?s)<!--.*?-->|<(/?)([[:alpha:]][[:word:].-]*)((?:"[^"]*"|'[^']*'|[^>"'])*)>"#));
static DIRECTIVE: LazyLock<Regex> = LazyLock::new(|| pattern(r#"[[:space:]]v-(if|else-if|else)(?:="([^"]*)")?"#));

pub fn tests_around(module: &Module, offset: usize) -> Vec<Test<'_>> {
    let is_in_script = module.text[..offset].rfind("<script") > module.text[..offset].rfind("</script");
    match &*extension(&module.path) {
        "svelte" if !is_in_script => in_svelte(&module.text[..offset]),
        "vue" if !is_in_script => in_vue(&module.text, offset),
        _ => Vec::new(),
    }
}

/// Goes on to the next branch of a chain, which may have a test of its own.
fn next_branch<'a>(chain: &mut Vec<Test<'a>>, test: &'a str) {
    chain.iter_mut().for_each(|(_, holds)| *holds = false);
    chain.extend(Some((test, true)).filter(|_| !test.trim().is_empty()));
}

fn in_svelte(before: &str) -> Vec<Test<'_>> {
    let mut open: Vec<Vec<Test>> = Vec::new();
    for (_, [keyword, test]) in BLOCK.captures_iter(before).map(|found| found.extract()) {
        match keyword {
            "#if" => open.push(vec![(test, true)]),
            "#each" => open.push(Vec::new()),
            "/if" | "/each" => _ = open.pop(),
            _ => open.last_mut().into_iter().for_each(|chain| next_branch(chain, test)),
        }
    }
    open.concat()
}

fn in_vue(text: &str, offset: usize) -> Vec<Test<'_>> {
    // Each open element, and the one that was closed last, with the tests of its chain.
    let (mut open, mut previous): (Vec<(&str, Vec<Test>)>, Vec<Test>) = Default::default();
    for tag in TAG.captures_iter(text).take_while(|tag| tag.get_match().start() < offset) {
        let Some((name, attributes)) = tag.get(2).zip(tag.get(3)) else { continue };
        let (name, attributes) = (name.as_str(), attributes.as_str());
        if &tag[1] == "/" {
            // Elements such as `<br>` are never closed.
            if let Some(own) = open.iter().rposition(|(other, _)| *other == name) {
                previous = open.split_off(own).swap_remove(0).1;
            }
            continue;
        }
        let mut chain = Vec::new();
        if let Some(directive) = DIRECTIVE.captures(attributes) {
            if &directive[1] != "if" {
                chain = std::mem::take(&mut previous);
            }
            next_branch(&mut chain, directive.get(2).map_or("", |test| test.as_str()));
        }
        let is_empty = attributes.ends_with('/') || matches!(name, "img" | "input" | "br" | "hr");
        if is_empty && tag.get_match().end() <= offset { previous = chain } else { open.push((name, chain)) }
    }
    open.into_iter().flat_map(|(_, chain)| chain).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_later_branch_needs_the_earlier_tests_to_fail() {
        let svelte = "{#if a}{#if z}x{/if}{:else if b}{#each l as i}y{:else}";
        assert_eq!(in_svelte(svelte), [(" a", false), (" b", true)]);
        let vue = r#"<p v-if="n > 1"><i v-if="a">x<br></i><img v-else-if="b"><b v-else :title="HERE" /></p>"#;
        assert_eq!(in_vue(vue, vue.find("HERE").unwrap()), [("n > 1", true), ("a", false), ("b", false)]);
    }
}
