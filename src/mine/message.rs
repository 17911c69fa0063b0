//! What a commit's message says: whether it is a fix, and of what.

use std::sync::LazyLock;

use regex::bytes::Regex;
use serde::{Deserialize, Serialize};

use super::{Kept, Reason};
use crate::repo::LoggedCommit;
use crate::witness::generate::words_of;
use crate::witness::synthesis::{Aim, speaks_of_function};

/// What a subject says of a commit that may be a fix.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Claim {
    /// It says that something was wrong, and does not only hint at it, as "Handle empty lists" does.
    pub is_outright: bool,
    /// It speaks of a choice as well, as in "Fix: show two decimals".
    pub has_a_choice: bool,
}

fn pattern(words: &str) -> Regex {
    Regex::new(&format!("(?ix-u){words}")).expect("a valid pattern")
}

/// The subject's first word, after any emoji, says that it is something else.
static OTHER_KIND: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"^[^a-z]* ( revert\b
        | (feat|feature|refactor|style|chore|perf|docs?|tests?|build|ci|i18n|release) (\([^)]*\))? !? : )",
    )
});

static FIX: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"\b( (bug|hot)?fix(e[sd]|ing)? | bugs? | crash\w* | (in)?correct(s|ed|ly)? | wrong(ly)? | broken | regression
        | repair\w* | off.by.one )\b
        | (?u: 修复 | 修正 | 修復 | 🐛 | исправ )",
    )
});

static HINT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"\b( prevent | avoid | guard | handl(e|ing) | escap(e|ing) | quot(e|ing) | saniti[sz] | resolve[sd] | stop
        | don'?t | do\snot | never | no\slonger | nan\b | overflow | edge.case
        | pollution | redos | vulnerab | security | cve- )",
    )
});

static CLOSES_AN_ISSUE: LazyLock<Regex> = LazyLock::new(|| pattern(r"\bfix(e[sd])? :? \s+ (\S*\#\d | https?:)"));

/// What such a fix mends is the code's looks or its checks, and not its results.
static HOUSEKEEPING: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"\b( (es)?lint\w* | prettier | typos? | spelling | translations? | merge\sconflicts?
            | type.?(errors?|check\w*) )\b
        | \bfix\w* :? (\s(the|a|failing|broken|unit))* \s (build|tests?|ci) \W*$",
    )
});

/// By line: more is done, something else is done, a change is taken back, it is a matter of looks, or it is a guess.
static CHOICE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"\b( add(s|ed)? | support\w* | allow\w* | improv\w+ | better | enhanc\w+ | increas\w+ | decreas\w+
            | reduc\w+
        | use[sd]? | makes? | chang\w+ | updat\w+ | tweak\w* | adjust\w* | remov\w+ | renam\w+ | refactor\w*
            | rework\w* | rewr\w+ | replac\w+ | switch\w* | migrat\w+ | force[sd]? | simplif\w+ | unif\w+
            | consisten\w+ | instead | prefer\w* | default\w* | strict\w*
        | revert\w* | undo\w* | roll\w*.?back | back.?out
        | show\w* | display\w* | hide | styl\w+ | colou?rs? | icons? | labels? | wording | ui | ux | css | design
            | layout | mobile | responsive
        | try | trying | attempt\w* | wip | temporar\w+ | workaround )\b
        | (?u: 新增 | 添加 | 增加 | 支持 | 兼容 | 优化 | 更新 | 调整 | 改进 | 移除 | добав | обнов | улучш )",
    )
});

/// Words of a function's name that say nothing of its job.
const GENERIC: &str = "get set has can should the and for from with into all new handle create make build update fix \
    format parse check calculate compute convert default index util utils helper value data item items string name";

/// Words that agree in so many letters are one word, as "escape" and "escaping" are.
const STEM: usize = 5;

pub fn claim_of(commit: &LoggedCommit) -> Kept<Claim> {
    let subject = commit.subject.as_bytes();
    let claim = |is_outright| Ok(Claim { is_outright, has_a_choice: CHOICE.is_match(subject) });
    match commit.parents.len() {
        0 => Err(Reason::NoParent),
        2.. => Err(Reason::Merge),
        _ if OTHER_KIND.is_match(subject) || HOUSEKEEPING.is_match(subject) => Err(Reason::NotCalledAFix),
        _ if FIX.is_match(subject) => claim(true),
        _ if HINT.is_match(subject) || CLOSES_AN_ISSUE.is_match(commit.message.as_bytes()) => claim(false),
        _ => Err(Reason::NotCalledAFix),
    }
}

/// The kind of bug that the message names.
pub fn aim_of(commit: &LoggedCommit) -> Option<Aim> {
    Aim::of_commit(&commit.subject, &commit.message).filter(|aim| *aim != Aim::Nothing)
}

/// Whether the message has the function's name, or the subject has a word of its job.
pub fn speaks_of(commit: &LoggedCommit, function: &str) -> bool {
    let stem = |word: &String| word.trim_end_matches('s').chars().take(STEM).collect::<String>();
    let said: Vec<String> = words_of(&commit.subject).iter().map(stem).collect();
    speaks_of_function(&commit.message, function)
        || telling_words(function).iter().any(|word| said.contains(&stem(word)))
}

/// The words of a function's name that say what its job is.
pub fn telling_words(function: &str) -> Vec<String> {
    let mut words = words_of(function);
    words.retain(|word| word.len() > 2 && !GENERIC.split_whitespace().any(|generic| generic == word));
    words
}
