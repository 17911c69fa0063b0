//! Makes other people's text safe and short enough to show.

use std::borrow::Cow;

/// Spells out control and direction characters, so that text cannot drive a terminal. Keeps tabs and line feeds.
pub fn printable(text: &str) -> Cow<'_, str> {
    if !text.contains(is_unsafe) {
        return text.into();
    }
    let mut safe = String::with_capacity(text.len());
    for c in text.chars() {
        if is_unsafe(c) { safe.extend(c.escape_default()) } else { safe.push(c) }
    }
    safe.into()
}

fn is_unsafe(c: char) -> bool {
    (c.is_control() && c != '\n' && c != '\t') || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// The same JSON value, spelt so that neither a terminal nor an Actions runner, which obeys `##[`, acts on it.
pub fn inert_json(json: &str) -> String {
    let mut inert = String::with_capacity(json.len());
    for part in json.split_inclusive(is_unsafe) {
        match part.chars().next_back().filter(|&last| is_unsafe(last)) {
            Some(last) => inert.extend([&part[..part.len() - last.len_utf8()], &format!("\\u{:04x}", last as u32)]),
            None => inert.push_str(part),
        }
    }
    inert.replace("##[", "#\\u0023[")
}

/// Like [`printable`], on one line.
pub fn one_line(text: &str) -> String {
    printable(text).replace('\n', "\\n").replace('\t', "\\t")
}

/// At most `limit` characters, the last of them an ellipsis if any were cut.
pub fn shorten(text: &str, limit: usize) -> Cow<'_, str> {
    match text.char_indices().nth(limit) {
        Some(_) => text.chars().take(limit.saturating_sub(1)).chain(['…']).collect::<String>().into(),
        None => text.into(),
    }
}

/// Like [`shorten`], for a text whose end matters too.
pub fn shorten_in_the_middle(text: &str, limit: usize) -> Cow<'_, str> {
    match text.char_indices().nth(limit).and(text.char_indices().nth_back(limit / 2)) {
        Some((end, _)) => format!("{}{}", shorten(text, limit - limit / 2 - 1), &text[end..]).into(),
        None => text.into(),
    }
}

/// Two texts in at most `limit` characters each, cut so that the first place where they differ still shows.
pub fn contrast(a: &str, b: &str, limit: usize) -> [String; 2] {
    let shared = a.chars().zip(b.chars()).take_while(|(a, b)| a == b).count();
    let longest = a.chars().count().max(b.chars().count());
    if a == b || longest <= limit || shared <= limit * 2 / 3 {
        return [a, b].map(|text| shorten(text, limit).into());
    }
    // A third of the room goes to what leads up to the difference, or more if the texts end soon after it.
    let skipped = (shared - limit / 3).min(longest + 1 - limit);
    [a, b].map(|text| {
        let rest: String = text.chars().skip(skipped).collect();
        shorten(&format!("…{rest}"), limit).into()
    })
}

/// An item on each line, after what the caller has written. A long list ends with how many were left out.
pub fn list(items: &[String]) -> String {
    const MOST_LISTED: usize = 20;
    let mut text: String = items.iter().take(MOST_LISTED).map(|item| format!("\n  {item}")).collect();
    if items.len() > MOST_LISTED {
        text += &*format!("\n  and {} more", items.len() - MOST_LISTED);
    }
    text
}

/// What follows a call, for a result as it is shown: "gives 1", or "throws TypeError".
pub fn gives(result: &str) -> String {
    if result.starts_with("throws ") { result.into() } else { format!("gives {result}") }
}

/// [`gives`] in the past tense.
pub fn gave(result: &str) -> String {
    result.strip_prefix("throws ").map_or_else(|| format!("gave {result}"), |error| format!("threw {error}"))
}

/// "1 file", "2 files".
pub fn count(number: usize, noun: &str) -> String {
    match (number, noun.strip_suffix('y')) {
        (1, _) => format!("1 {noun}"),
        (_, Some(stem)) if !stem.ends_with(['a', 'e', 'o']) => format!("{number} {stem}ies"),
        _ => format!("{number} {noun}s"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn terminal_escapes_become_text() {
        assert_eq!(one_line("a\u{1b}[2J\r\n\u{202e}é"), "a\\u{1b}[2J\\r\\n\\u{202e}é");
    }

    #[test]
    fn inert_json_keeps_its_value() {
        let value = serde_json::json!({"##[error]": "\u{9b}2J\u{202e}\u{7f}é"});
        let inert = inert_json(&value.to_string());
        assert_eq!(inert, r##"{"#\u0023[error]":"\u009b2J\u202e\u007fé"}"##);
        assert_eq!(serde_json::from_str::<serde_json::Value>(&inert).unwrap(), value);
    }

    #[test]
    fn a_cut_keeps_the_place_where_texts_differ() {
        let long = "文".repeat(40);
        let around = |middle: &str| format!("{long}{middle}{long}");
        assert_eq!(contrast(&around("a"), &around("b"), 9), ["…文文文a文文文…", "…文文文b文文文…"]);
        assert_eq!(contrast(&long, &format!("{long}!"), 6), ["…文文文文", "…文文文文!"]);
        assert_eq!(contrast(&format!("a{long}"), "b", 4), ["a文文…", "b"]);
        assert_eq!(contrast("same but 1", "same but 2", 10), ["same but 1", "same but 2"]);
        assert_eq!(contrast(&long, &long, 3), ["文文…", "文文…"]);
    }

    #[test]
    fn shortening_counts_characters() {
        assert_eq!(shorten("文档文档", 4), "文档文档");
        assert_eq!(shorten("文档文档x", 4), "文档文…");
    }
}
