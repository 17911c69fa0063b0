//! Runs a coding agent in the worktree. Only what it leaves there counts.

use std::io::Write;
use std::time::Duration;

use anyhow::{Context, Result};

use super::{AdapterTurn, Editor};
use crate::checks::{self, Argv};
use crate::files;
use crate::process::{Job, secrets};
use crate::relay::{Adaptation, Verifier, brief};

const LOG_LIMIT: usize = 4 << 20;

const CODEX_KEYS: [&str; 2] = ["CODEX_API_KEY", "OPENAI_API_KEY"];
const CLAUDE_KEYS: [&str; 3] = ["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN"];
const CLAUDE: [&str; 9] = [
    "claude",
    "--print",
    "--permission-mode",
    "acceptEdits",
    // Without these two, it would start the target's own hooks and MCP servers unasked, and they would see the key.
    "--setting-sources",
    "user",
    "--strict-mcp-config",
    // Where its sandbox cannot start, it would otherwise go on without one.
    "--settings",
    r#"{"sandbox":{"enabled":true,"failIfUnavailable":true,"allowUnsandboxedCommands":false}}"#,
];

pub struct Agent {
    argv: Argv,
    /// The secret variables that it may see.
    keys: Vec<String>,
    timeout: Duration,
}

impl Agent {
    pub const DEFAULT_TIMEOUT: Duration = Duration::from_secs(15 * 60);

    /// `codex` or `claude` alone is that tool in its own sandbox, with its own key. Any other command runs as given.
    pub fn new(command: Argv, mut keys: Vec<String>, timeout: Duration) -> Agent {
        let argv = if command[..] == ["codex"] {
            keys.extend(CODEX_KEYS.map(String::from));
            let program = variable_or("FIXRELAY_CODEX_BIN", "codex");
            let sandbox = variable_or("FIXRELAY_CODEX_SANDBOX", "workspace-write");
            vec![program, "exec".into(), "--sandbox".into(), sandbox, "-".into()]
        } else if command[..] == ["claude"] {
            keys.extend(CLAUDE_KEYS.map(String::from));
            CLAUDE.map(String::from).into()
        } else {
            command
        };
        Agent { argv, keys, timeout }
    }

    pub fn name(&self) -> String {
        secrets::redact_known(&checks::show(&self.argv))
    }
}

fn variable_or(name: &str, default: &str) -> String {
    std::env::var(name).ok().filter(|value| !value.is_empty()).unwrap_or_else(|| default.into())
}

impl Editor for &Agent {
    fn edit(
        &mut self,
        verifier: &mut Verifier,
        objection: Option<&str>,
        record: &mut Adaptation,
    ) -> Result<AdapterTurn> {
        let mut brief = brief(verifier)?;
        brief += "\nEdit the files and exit. fixrelay verifies them afterwards; do not run it yourself.\n";
        if let Some(objection) = objection {
            brief += &format!("\n## The edits so far were not accepted\n\n{objection}\n");
        }
        let plan = &verifier.plan;
        let (brief_path, log_path) = (plan.folder().join("brief.md"), plan.folder().join("agent.log"));
        files::write_atomic(&brief_path, brief.as_bytes())?;

        let job = Job::new(&self.argv, plan.worktree_path()).stdin(brief).timeout(self.timeout).log_limit(LOG_LIMIT);
        let job = checks::without_hooks(job).merge_output().env("FIXRELAY_BRIEF", brief_path);
        let keys = self.keys.iter().filter_map(|name| Some((name, std::env::var_os(name)?)));
        let before = plan.snapshot()?;
        let finished = keys.fold(job, |job, (name, value)| job.env(name, value)).run()?;

        let ending = format!("`{}` {}", self.name(), finished.ending());
        let log = std::fs::File::options().create(true).append(true).open(&log_path);
        log.and_then(|mut log| writeln!(log, "{}\n[{ending}]", secrets::redact_known(&finished.output())))
            .with_context(|| format!("cannot write {}", log_path.display()))?;
        record.log = Some(log_path);
        if plan.snapshot()? == before {
            record.rejected.push(format!("{ending}, and edited nothing"));
            return Ok(AdapterTurn::Done);
        }
        record.description = vec![ending];
        Ok(AdapterTurn::Edited)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn claude_needs_its_sandbox_and_ignores_the_targets_settings() {
        let agent = Agent::new(vec!["claude".into()], Vec::new(), Agent::DEFAULT_TIMEOUT);
        let value_of = |flag: &str| &agent.argv[agent.argv.iter().position(|word| word == flag).unwrap() + 1];
        let settings: serde_json::Value = serde_json::from_str(value_of("--settings")).unwrap();
        assert_eq!(settings["sandbox"]["failIfUnavailable"], true);
        assert_eq!(value_of("--setting-sources"), "user");
        assert!(agent.name().contains("--strict-mcp-config") && !agent.keys.contains(&"OPENAI_API_KEY".into()));
    }
}
