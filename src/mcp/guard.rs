//! Refuses what the user did not allow when starting the server.
//!
//! Tools have no field for an engine, an adapter, an address or a file to write. What is left to guard is the paths
//! that they take, and the commands that a stored plan, a configuration file or git's settings can bring in.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use super::Settings;
use crate::audit::config::Config;
use crate::discover::Probe;
use crate::error::Code;
use crate::relay::Plan;
use crate::repo::{self, Git, Repository};
use crate::witness::{EngineKind, Witness};
use crate::{checks, config, process};

/// The settings under which git runs a program when it reads or writes working files. A conditional include may
/// bring one in only for the worktree of a plan.
const COMMAND_SETTINGS: &str = r"^(filter\..*\.(clean|smudge|process)|hook\..*\.command|includeif\..*)$";

impl Settings {
    /// A second line of defence, for any way to a command that the checks below do not know.
    pub(super) fn restrict_this_process(&self) {
        if !self.allows_commands {
            process::allow_only(if self.fetches_packages { &["git", "npm"] } else { &["git"] });
        }
    }

    /// The real path of something that exists in one of the folders.
    pub(super) fn path(&self, written: &Path) -> Result<PathBuf> {
        let path = repo::canonical(written)?;
        if self.folders.iter().any(|folder| path.starts_with(folder)) {
            return Ok(path);
        }
        Err(Code::NotAllowed.offer(
            format!("{} is outside the folders that this server may use", written.display()),
            "use one of the choices, or ask the user to add the folder to the arguments of `fixrelay mcp`",
            self.folders.iter().map(|folder| folder.display().to_string()).collect(),
        ))
    }

    /// Only a folder on this machine will do: elsewhere, an address is fetched and a file is read as configuration.
    pub(super) fn folder(&self, written: &str) -> Result<PathBuf> {
        if !Path::new(written).is_dir() {
            let cause = format!("{written} is not a folder on this machine");
            return Err(Code::NotFound.advise(cause, "give a folder's path; this server fetches nothing"));
        }
        self.path(Path::new(written))
    }

    /// With none named, all of them.
    pub(super) fn folders_among(&self, written: &[String]) -> Result<Vec<PathBuf>> {
        if written.is_empty() {
            return Ok(self.folders.clone());
        }
        written.iter().map(|folder| self.folder(folder)).collect()
    }

    /// `what` says what would run outside the sandbox.
    pub(super) fn check_command(&self, what: Option<String>) -> Result<()> {
        let Some(what) = what.filter(|_| !self.allows_commands) else { return Ok(()) };
        Err(Code::NotAllowed.advise(
            format!("{what}, and this server runs nothing outside its sandbox"),
            "only the user can allow that, by starting `fixrelay mcp` with --allow-commands",
        ))
    }

    pub(super) fn check_probe(&self, probe: &Probe, witness: &Witness) -> Result<()> {
        self.path(&probe.repo)?;
        let mut engines = witness.source.iter().map(|source| source.engine).chain([probe.evidence.engine]);
        let uses_node = engines.any(|engine| engine != EngineKind::V8);
        self.check_command(uses_node.then(|| "this copy or its fix was run in Node, as its proof would be".into()))?;
        self.check_git_settings(&crate::relay::repository_of(probe))
    }

    /// A plan that was made on the command line keeps its checks, and is never verified without them.
    pub(super) fn check_plan(&self, plan: &Plan, witness: &Witness) -> Result<()> {
        let command = plan.terms.checks.commands.first();
        self.check_command(command.map(|argv| format!("the plan has the check `{}`", checks::show(argv))))?;
        plan.probes().try_for_each(|probe| self.check_probe(probe, witness))?;
        self.check_git_settings(plan.worktree()?.path())
    }

    /// The user's and the system's settings are the user's own choice. A repository's may have come with its folder.
    pub(super) fn check_git_settings(&self, folder: &Path) -> Result<()> {
        if self.allows_commands {
            return Ok(());
        }
        let list = ["config", "--show-scope", "--name-only", "--get-regexp", COMMAND_SETTINGS];
        let listed = Git::new(folder, list).run()?;
        // Git exits with 1 when nothing matches.
        ensure!(matches!(listed.exit_code, Some(0 | 1)), "cannot read git's settings: {}", listed.stderr.trim());
        let mut settings = listed.stdout.lines().filter_map(|line| line.split_once('\t'));
        let own = settings.find(|(scope, _)| ["local", "worktree"].contains(scope));
        let what = |(_, name): (&str, &str)| format!("`{name}` in {} can make git run a program", folder.display());
        self.check_command(own.map(what))?;

        // A plan checks out the submodules too, each with its own settings.
        let Some(checkout) = Repository::find(folder)?.filter(|it| it.top().join(".gitmodules").exists()) else {
            return Ok(());
        };
        let submodules = checkout.tracked_files()?.into_iter().filter(|file| file.is_submodule);
        let folders = submodules.map(|submodule| checkout.top().join(submodule.path));
        folders
            .filter(|it| !it.is_symlink() && it.join(".git").exists())
            .try_for_each(|it| self.check_git_settings(&it))
    }

    /// An audit follows the current folder's configuration, apart from its targets.
    pub(super) fn check_audit_config(&self) -> Result<()> {
        let file = Path::new(config::FILE);
        if self.fetches_packages || !file.exists() || !config::load::<Config>(file)?.fetch_packages {
            return Ok(());
        }
        Err(Code::NotAllowed.advise(
            format!("{} sets `fetch-packages`, which runs npm", config::FILE),
            "only the user can allow that, by starting `fixrelay mcp` with --fetch-packages",
        ))
    }
}
