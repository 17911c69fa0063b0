//! Reads a failed command's output from tmux, so that the command need not run again.

use std::time::Duration;

use crate::process::{Environment, Job};

const LINES_BACK: &str = "-2000";
const TIMEOUT: Duration = Duration::from_secs(2);
const SCREEN_BYTES: usize = 1 << 20;

/// What the pane shows between the typed command and the call of `fix`.
pub fn output_of(typed: &str) -> Option<String> {
    let pane = std::env::var("TMUX_PANE").ok()?;
    let terminal = nix::unistd::ttyname(std::io::stderr()).or_else(|_| nix::unistd::ttyname(std::io::stdin())).ok()?;
    let name_terminal = ["display-message", "-p", "-t", &pane, "#{pane_tty}"];
    let capture = ["capture-pane", "-p", "-J", "-t", &pane, "-S", LINES_BACK];
    let job = Job::new([&["tmux"], &name_terminal[..], &[";"], &capture].concat(), "/");
    let shown = job.environment(Environment::Inherit).timeout(TIMEOUT).log_limit(SCREEN_BYTES).run().ok()?.stdout;
    let (pane_terminal, screen) = shown.split_once('\n')?;
    // An editor that was started in tmux hands the variable on to terminals of its own.
    if terminal.as_os_str() != pane_terminal {
        return None;
    }
    between_prompts(screen, typed)
}

fn between_prompts(screen: &str, typed: &str) -> Option<String> {
    let lines: Vec<&str> = screen.trim_end().lines().collect();
    // The last line is our own call, so it shows what the prompt ends in.
    let ours = lines.last()?;
    let call = ours.rfind(" fixrelay fix").or_else(|| ours.rfind(" fix"))?;
    let prompt_end = ours[..call].trim_end().chars().next_back()?;
    let entry = format!("{prompt_end} {typed}");
    // Two spaces set off a prompt on the right.
    let is_entry =
        |line: &&str| line.split_once(&entry).is_some_and(|(_, rest)| rest.trim().is_empty() || rest.starts_with("  "));
    let start = lines.iter().rposition(is_entry)? + 1;
    let length = lines[start..].iter().position(|line| line.contains(&format!("{prompt_end} fix")))?;
    Some(lines[start..start + length].join("\n"))
}

#[test]
fn the_output_ends_at_the_first_call_of_fix() {
    let screen =
        "~ ❯ gti\nold\n~ ❯ gti     10:02\nnot found: gti\n~ ❯ fix --dry-run\nProposed: gti\n~ ❯ fixrelay fix\n\n";
    assert_eq!(between_prompts(screen, "gti").as_deref(), Some("not found: gti"));
    assert_eq!(between_prompts(screen, "gt"), None);
    assert_eq!(between_prompts("~ ❯ fix\n", "gti"), None);
}
