//! The commands in a shell's history file.

use std::path::PathBuf;

use anyhow::Result;

use super::hook::{Shell, folder_from, home, is_our_call};
use super::shell::ShellLine;

/// The newest entry that is not a call of `fix` itself.
pub fn last_command(shell: Shell) -> Result<Option<String>> {
    let is_ours = |entry: &str| ShellLine::parse(entry).commands.iter().any(is_our_call);
    Ok(commands(shell)?.into_iter().rfind(|entry| !entry.trim().is_empty() && !is_ours(entry)))
}

/// Oldest first.
pub fn commands(shell: Shell) -> Result<Vec<String>> {
    let exported = std::env::var_os("HISTFILE").map(PathBuf::from);
    let path = match shell {
        Shell::Bash => exported.unwrap_or(home()?.join(".bash_history")),
        Shell::Zsh => exported.unwrap_or(folder_from("ZDOTDIR", "")?.join(".zsh_history")),
        Shell::Fish => folder_from("XDG_DATA_HOME", ".local/share")?.join("fish/fish_history"),
    };
    Ok(entries(shell, &std::fs::read(path).unwrap_or_default()))
}

fn entries(shell: Shell, bytes: &[u8]) -> Vec<String> {
    let text = |bytes: &[u8]| crate::files::decode(bytes).0.into_owned();
    match shell {
        Shell::Bash => text(bytes).lines().filter(|line| !line.starts_with('#')).map(str::to_owned).collect(),
        Shell::Zsh => {
            // zsh stores some bytes as 0x83 and the byte with one bit flipped.
            let mut stored = bytes.iter();
            let plain = std::iter::from_fn(|| {
                stored.next().and_then(|&it| if it == 0x83 { Some(stored.next()? ^ 32) } else { Some(it) })
            });
            let joined = text(&plain.collect::<Vec<u8>>()).replace("\\\n", "\0");
            let entry = |line: &str| {
                line.strip_prefix(": ").and_then(|it| it.split_once(';')).map_or(line, |it| it.1).replace('\0', "\n")
            };
            joined.lines().map(entry).collect()
        }
        Shell::Fish => {
            let unescape =
                |line: &str| line.split("\\\\").map(|part| part.replace("\\n", "\n")).collect::<Vec<_>>().join("\\");
            text(bytes).lines().filter_map(|line| line.strip_prefix("- cmd: ")).map(unescape).collect()
        }
    }
}

#[test]
fn each_format_is_read() {
    assert_eq!(entries(Shell::Bash, b"#170\nls -l\r\n"), ["ls -l"]);
    assert_eq!(entries(Shell::Zsh, b": 170:0;a;\\\nb\nls \xc3\x83\xa9\n"), ["a;\nb", "ls É"]);
    assert_eq!(entries(Shell::Fish, b"- cmd: a\\nb \\\\n\n  when: 170\n"), ["a\nb \\n"]);
}
