//! Advice in the output: "did you mean" and "run this". Anybody may have written it, so a person must agree to it.

use super::pattern::{mentions, quoted};
use super::{Invocation, remedy};
use crate::repair::project::{has_package_program, is_installed};
use crate::repair::shell::{join, plain_words, quote, tool_name};
use crate::repair::spelling::slip_cost;
use crate::repair::{Remedy, among, safety};

const GUESS_CUES: &[&str] = &[
    "did you mean",
    "you meant",
    "you mean",
    "most similar",
    "similar name",
    "similar subcommand",
    "similar argument",
    "similar value",
    "similar command",
    "possible option",
    "possible values",
    "choose from",
];

/// More than any slip of the fingers costs.
const FAR_COST: usize = 50;

const RUN_CUES: &str = "run running try use using execute with do";

/// One of these may advise running another. Any other tool's advice is offered only if it starts that tool itself.
const DEVELOPER_TOOLS: &str = "npm npx pnpm yarn bun corepack pip uv poetry pipenv cargo rustup git go bundle composer \
    playwright prisma pre-commit terraform docker python node pytest";

pub fn did_you_mean(call: &Invocation) -> Option<Remedy> {
    let lines: Vec<(&str, &str)> = call.output.lines().collect();
    let (index, cue_end) = lines.iter().enumerate().find_map(|(index, (_, lower))| {
        GUESS_CUES.iter().find_map(|cue| Some((index, lower.find(cue)? + cue.len())))
    })?;
    let (before, after) = lines[index].0.split_at(cue_end);
    let mut guesses = quoted(after);
    if guesses.is_empty() {
        let is_filler = |word: &&str| word.is_empty() || among("this one of these or is are to exists", word);
        guesses.extend(after.split([' ', ',', ':', '?', '(', ')', '[', ']']).filter(|word| !is_filler(word)));
        let below = lines[index + 1..].iter().map(|(line, _)| without_label(line));
        let listed = below.skip_while(|line| line.trim().is_empty()).take_while(|line| line.starts_with([' ', '\t']));
        guesses.extend(listed.map(|line| line.split(" #").next().unwrap_or(line).trim().trim_start_matches("- ")));
    }
    let complaint = lines[..index].iter().map(|(line, _)| *line).chain([before]).collect::<Vec<_>>().join("\n");
    let mut pairs = Vec::new();
    for guess in &guesses {
        let Some(words) = plain_words(guess) else { continue };
        let is_whole_command = words.len() > 1 && words[0] == call.tool;
        let words = &words[usize::from(is_whole_command)..];
        let meant = words.last()?.as_str();
        // A word that is right already, such as `run` in `npm run biuld`, is not what the tool complains of.
        for word in call.arguments.iter().filter(|word| !words[..words.len() - 1].contains(&word.text)) {
            let (typed, value) =
                word.text.split_at(word.text.find('=').filter(|_| meant.starts_with('-')).unwrap_or(word.text.len()));
            let bare = typed.trim_start_matches('-');
            let is_dashes = bare == meant.trim_start_matches('-') && typed != meant;
            let is_blamed = mentions(&complaint, typed) || mentions(&complaint, bare);
            let is_quoted = quoted(&complaint).contains(&typed) && typed.starts_with('-') == meant.starts_with('-');
            let distance = strsim::damerau_levenshtein(typed, meant);
            let is_near = meant.starts_with(typed) || distance <= 2.max(typed.len() / 3) && distance < typed.len();
            let cost = match slip_cost(typed, meant) {
                _ if is_dashes || typed == meant && words.len() > 1 => 0,
                Some(cost) if is_blamed => cost,
                // A branch of a remote.
                _ if is_blamed && meant.ends_with(&format!("/{typed}")) => FAR_COST,
                _ if is_whole_command && guesses.len() == 1 && typed == call.subcommand() && typed != meant => FAR_COST,
                _ if typed != meant && is_quoted && (is_near || guesses.len() == 1 && call.tool != "git") => {
                    FAR_COST + distance
                }
                _ => continue,
            };
            let missing = words[..words.len() - 1].iter().filter(|it| call.argument(it).is_none()).map(String::as_str);
            pairs.push((cost, word, join(missing.chain([format!("{meant}{value}").as_str()]))));
        }
    }
    let (_, word, meant) = pairs.into_iter().min_by_key(|pair| pair.0)?;
    remedy(format!("{} suggests {meant} for {}.", call.tool, word.text), call.with_word(word, &meant))
}

pub fn run_this(call: &Invocation) -> Option<Remedy> {
    let mut is_announced = false;
    for (line, lower) in call.output.lines() {
        // Lines from a server, from a source listing or about something else than the failure.
        let is_aside =
            ["remote:", "notice", "warn", "to see", "for more", "for details", "for a list", "update available"];
        let text = without_label(line).trim_matches([' ', '\t', '║', '│']);
        if text.is_empty() {
            continue;
        }
        if is_aside.iter().any(|aside| lower.contains(aside)) || text.starts_with(['(', '|', '>']) {
            is_announced = false;
            continue;
        }
        let ends_in_cue = |text: &str| {
            let last = text.trim_end_matches([' ', ':', '`', '\'', '"']).rsplit([' ', '(']).next().unwrap_or_default();
            among(RUN_CUES, &last.to_lowercase())
        };
        let start_of = |piece: &str| piece.as_ptr() as usize - text.as_ptr() as usize;
        let in_quotes = quoted(text).into_iter().filter(|piece| ends_in_cue(&text[..start_of(piece)]));
        let after_colon = text.rsplit_once(": ").filter(|(start, _)| ends_in_cue(start)).map(|(_, rest)| rest);
        let alone = Some(text.trim_start_matches("$ ")).filter(|_| is_announced);
        let replaces = lower.contains("instead") || lower.contains("mean");
        if let Some(found) =
            alone.into_iter().chain(in_quotes).chain(after_colon).find_map(|it| follow(call, it, replaces))
        {
            return Some(found);
        }
        let has_cue = lower.split(|c: char| !c.is_alphabetic()).any(|word| among(RUN_CUES, word));
        is_announced = has_cue && (text.ends_with(':') || ends_in_cue(text)) && !lower.contains("usage");
    }
    None
}

/// Whether advice is worth a person's look.
fn is_worth_offering(call: &Invocation, words: &[String]) -> bool {
    const ONLY_SHOWING: &str = "help --help -h -? --usage --list --explain --manual list status log search doctor";
    let command = join(words.iter().map(String::as_str));
    // Most of git's advice discards work or ends an operation.
    if words[0] == "git" {
        let trusts_one_folder = command.starts_with("git config --global --add safe.directory /") && words.len() == 6;
        let is_harmless = safety::is_harmless(&command, &call.folder);
        return call.tool == "git"
            && (trusts_one_folder || is_harmless && !safety::is_safe_to_repeat(&command, &call.folder));
    }
    let is_drastic = |word: &String| {
        among("-c -e --eval -f --force --break-system-packages config set", word) || word.contains("://")
    };
    let is_placeholder = |word: &String| {
        word.contains("...") || word.len() > 2 && word.bytes().all(|it| it.is_ascii_uppercase() || it == b'!')
    };
    let is_colleague =
        among(DEVELOPER_TOOLS, &words[0]) && (among(DEVELOPER_TOOLS, call.tool) || call.words.is_empty());
    (is_same_tool(call, &words[0]) || is_colleague)
        && !words.iter().any(|it| among(ONLY_SHOWING, it) || is_drastic(it) || is_placeholder(it))
}

fn is_same_tool(call: &Invocation, program: &str) -> bool {
    tool_name(program) == call.tool || program == call.program()
}

fn follow(call: &Invocation, advice: &str, replaces: bool) -> Option<Remedy> {
    let words = plain_words(advice).filter(|words| words.len() > 1 && is_worth_offering(call, words))?;
    let tool = tool_name(&words[0]);
    let program = if tool == call.tool {
        // The tool may name itself without the path that it was run by.
        let end = call.arguments.first().map_or(call.command.span.end, |first| first.span.start);
        call.typed(call.command.span.start..end).trim_end().to_owned()
    } else if !is_same_tool(call, &words[0]) && has_package_program(&call.folder, tool) && !is_installed(tool) {
        format!("npx {}", quote(&words[0]))
    } else {
        quote(&words[0])
    };
    let command = format!("{program} {}", join(words[1..].iter().map(String::as_str)));
    let is_same_job = is_same_tool(call, &words[0]) && words[1] == call.subcommand() && tool != "python";
    let action = if (replaces || is_same_job) && !call.words.is_empty() {
        call.with_command(&command)
    } else {
        call.prepared_by(command)
    };
    let cause = call
        .output
        .lines_with(&["error", "fatal"])
        .next()
        .or_else(|| call.failure.output.lines().find(|it| !it.trim().is_empty()))?;
    remedy(format!("The output advises a command. It says: {}", crate::text::shorten(cause.trim(), 160)), action)
}

/// A line without the label that a tool puts in front of each.
fn without_label(line: &str) -> &str {
    ["hint:", "npm error", "npm ERR!"].iter().find_map(|label| line.strip_prefix(label)).unwrap_or(line)
}
