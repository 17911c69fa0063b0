//! Accidents of pasting and of the keyboard.

use super::{Invocation, remedy};
use crate::repair::shell::ShellLine;
use crate::repair::{Remedy, among};

const PROMPTS: [&str; 5] = ["$ ", "'$' ", "% ", "❯ ", "$\u{a0}"];
const FORGES: &str = "github.com gitlab.com bitbucket.org codeberg.org";

const LATIN_KEYS: &str = "qwertyuiopasdfghjklzxcvbnm";
/// What those keys give on the Russian, Ukrainian, Greek and Hebrew layouts.
const OTHER_LAYOUTS: [&str; 4] = [
    "йцукенгшщзфывапролдячсмить",
    "йцукенгшщзфівапролдячсмить",
    ";ςερτυθιοπασδφγηξκλζχψωβνμ",
    "/'קראטוןםפשדגכעיחלךזסבהנמצ",
];

pub fn pasted_prompt(call: &Invocation) -> Option<Remedy> {
    let typed = call.rest().trim_start();
    let mut line = typed;
    while let Some(rest) = PROMPTS.iter().find_map(|prompt| line.strip_prefix(prompt)) {
        line = rest.trim_start();
    }
    if line == typed {
        return None;
    }
    remedy("The prompt was pasted along with the command.", call.replace_rest(line))
}

/// What a word processor makes of spaces, dashes and quotes.
pub fn typographic_marks(call: &Invocation) -> Option<Remedy> {
    let line = call.rest();
    // Inside quotes such marks are the user's own text.
    let (outside_quotes, rest) = line.split_at(line.find(['\'', '"']).unwrap_or(line.len()));
    let marks = [("\u{a0}", " "), (" —", " --"), (" –", " --"), ("“", "\""), ("”", "\"")];
    let plain = marks.iter().fold(outside_quotes.to_owned(), |text, (mark, plain)| text.replace(mark, plain));
    if plain == outside_quotes {
        return None;
    }
    remedy("The command holds typographic characters.", call.replace_rest(&(plain + rest)))
}

pub fn unclosed_quote(call: &Invocation) -> Option<Remedy> {
    let line = call.rest();
    let parsed = ShellLine::parse(line);
    let open = parsed.commands.last()?.words.last().filter(|_| parsed.unclosed_quote)?;
    let (before, quoted) = line.split_at(open.span.start);
    let mark = quoted.chars().next().filter(|mark| matches!(mark, '\'' | '"'))?;
    let inside = &quoted[1..];
    let Some((text, after)) =
        inside.rsplit_once(['\'', '"']).filter(|(_, after)| after.is_empty() || after.starts_with(' '))
    else {
        return remedy("A quote is not closed.", call.replace_rest(&format!("{line}{mark}")));
    };
    // Double quotes also hold an apostrophe, but must not bring an expansion to life.
    let mark = if text.contains(['$', '`', '\\', '!', '"']) { mark } else { '"' };
    let mended = format!("{before}{mark}{text}{mark}{after}");
    remedy("The quotes do not match.", call.replace_rest(&mended)).filter(|_| !ShellLine::parse(&mended).unclosed_quote)
}

pub fn pasted_address(call: &Invocation) -> Option<Remedy> {
    let [address] = call.words else { return None };
    if !is_repository_address(&address.text) {
        return None;
    }
    remedy("That is a repository's address.", call.insert_before(address, "git clone"))
}

pub fn is_repository_address(text: &str) -> bool {
    let Some(place) = text.strip_prefix("https://").or_else(|| text.strip_prefix("http://")) else {
        return ["git@", "ssh://", "git://"].iter().any(|start| text.starts_with(start)) && text.contains(':');
    };
    let parts: Vec<&str> = place.trim_end_matches('/').split('/').collect();
    place.ends_with(".git") || parts.len() == 3 && among(FORGES, parts[0])
}

/// The command as the same keys would have typed it on a Latin layout.
pub fn in_latin_layout(typed: &str) -> Option<String> {
    let is_typed_on = |layout: &&&str| typed.chars().all(|c| c.is_ascii() || layout.contains(c));
    let layout = OTHER_LAYOUTS.iter().find(is_typed_on).filter(|_| !typed.is_ascii())?;
    let latin =
        |c: char| layout.chars().zip(LATIN_KEYS.chars()).find(|key| key.0 == c && !c.is_ascii()).map_or(c, |key| key.1);
    Some(typed.chars().map(latin).collect())
}

/// `cd cd src`: the command was pasted after its first word had been typed.
pub fn doubled_program(call: &Invocation) -> Option<Remedy> {
    let [first, second, _, ..] = call.words else { return None };
    if first.text != second.text || call.path(&second.text).exists() || among("grep rg echo man", call.tool) {
        return None;
    }
    remedy(format!("{} is there twice.", first.text), call.splice(first.span.start..second.span.start, ""))
}

/// On several layouts `ç` is next to Enter.
pub fn stray_key(call: &Invocation) -> Option<Remedy> {
    let line = call.rest().strip_suffix('ç').filter(|line| line.is_ascii())?;
    remedy("The key next to Enter was hit too.", call.replace_rest(line))
}
