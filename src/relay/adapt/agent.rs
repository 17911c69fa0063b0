//! Runs a coding agent in the worktree. Only what it leaves there counts.

use std::io::Write;
use std::time::Duration;

use anyhow::{Context, Result};

use super::{Editor, Turn};
use crate::checks::{self, Argv};
use crate::files;
use crate::process::{Job, secrets};
use crate::relay::{Adaptation, Verifier, brief};

const LOG_LIMIT: usize = 4 << 20;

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
        let setting = |name: &str, default: &str| {
            std::env::var(name).ok().filter(|value| !value.is_empty()).unwrap_or_else(|| default.into())
        };
        let (program, sandbox) =
            (setting("FIXRELAY_CODEX_BIN", "codex"), setting("FIXRELAY_CODEX_SANDBOX", "workspace-write"));
        let sandboxed = r#"{"sandbox":{"enabled":true,"allowUnsandboxedCommands":false}}"#;
        let (argv, own_keys): (Vec<&str>, &[&str]) = match command.iter().map(String::as_str).collect::<Vec<_>>()[..] {
            ["codex"] => (vec![&program, "exec", "--sandbox", &sandbox, "-"], &["CODEX_API_KEY", "OPENAI_API_KEY"]),
            ["claude"] => (
                vec!["claude", "--print", "--permission-mode", "acceptEdits", "--settings", sandboxed],
                &["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN"],
            ),
            ref other => (other.to_vec(), &[]),
        };
        keys.extend(own_keys.iter().map(|key| key.to_string()));
        Agent { argv: argv.into_iter().map(String::from).collect(), keys, timeout }
    }

    pub fn name(&self) -> String {
        secrets::redact_known(&checks::show(&self.argv))
    }
}

impl Editor for &Agent {
    fn edit(&mut self, verifier: &mut Verifier, objection: Option<&str>, record: &mut Adaptation) -> Result<Turn> {
        let mut brief = brief(verifier)?;
        brief += "\nEdit the files and exit. fixrelay verifies them afterwards; do not run it yourself.\n";
        brief.extend(objection.map(|objection| format!("\n## The edits so far were not accepted\n\n{objection}\n")));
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
            return Ok(Turn::Done);
        }
        record.description = vec![ending];
        Ok(Turn::Edited)
    }
}
