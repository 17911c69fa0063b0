//! Remedies that get round a hook or a security check. They are not even offered.

use crate::repair::shell::{ShellLine, tool_name};

const MARKS: &str = "--no-verify core.hookspath husky=0 husky_skip_hooks lefthook=0 .git/hooks .husky known_hosts \
    stricthostkeychecking userknownhostsfile sslverify git_ssl_no_verify node_tls_reject_unauthorized strict-ssl";

/// Whether a remedy gets round a protection that the user's own command did not.
pub fn is_bypassed(remedy: &str, original: &str) -> bool {
    let already = bypasses(original);
    bypasses(remedy).iter().any(|bypass| !already.contains(bypass))
}

fn bypasses(line: &str) -> Vec<&'static str> {
    let text = line.to_lowercase().replace(['\'', '"', '\\'], "");
    let mut found: Vec<&str> = MARKS.split_whitespace().filter(|mark| text.contains(mark)).collect();
    for command in ShellLine::parse(line).commands {
        let words = || command.words.iter().map(|word| word.text.as_str());
        let has = |wanted: &str| words().any(|word| tool_name(word) == wanted);
        let has_flag = |letter| words().any(|word| is_short_flag(word, letter));
        if has("commit") && (has_flag('n') || words().any(|word| word.starts_with("SKIP="))) {
            found.push("commit -n");
        }
        if has("ssh-keygen") && has_flag('R') || text.contains("ssh-keygen -r") {
            found.push("ssh-keygen -R");
        }
        if has("pre-commit") && has("uninstall") {
            found.push("pre-commit uninstall");
        }
    }
    found
}

/// It also counts inside a cluster such as `-nm`.
fn is_short_flag(argument: &str, letter: char) -> bool {
    let Some(letters) = argument.strip_prefix('-') else { return false };
    letters.bytes().all(|it| it.is_ascii_alphabetic()) && letters.contains(letter)
}
