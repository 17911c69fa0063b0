//! A process group that dies with its owner.

use std::fs::File;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};

use nix::sys::signal::{SigSet, SigmaskHow, Signal, killpg};
use nix::unistd::{Pid, getpgrp, setsid, tcgetpgrp, tcsetpgrp};

/// Its input closes when we die, however we die. No signal handler of ours could cover `kill -9`.
const WATCHDOG: &str = r#"read _; kill -s TERM -- "-$0" || exit; sleep 1; kill -s KILL -- "-$0""#;

pub struct ProcessGroup {
    leader: Pid,
    watchdog: Option<Child>,
    /// The terminal to take back.
    terminal: Option<File>,
}

impl ProcessGroup {
    pub fn spawn(mut command: Command, foreground: bool) -> std::io::Result<(ProcessGroup, Child)> {
        let child =
            if foreground { spawn_unsuspendable(command.process_group(0)) } else { spawn_detached(&mut command) }?;
        let leader = Pid::from_raw(child.id() as i32);
        let mut group = ProcessGroup { leader, watchdog: None, terminal: None };
        let terminal = foreground.then(|| File::open("/dev/tty").ok()).flatten();
        group.terminal = terminal.filter(|terminal| tcgetpgrp(terminal) == Ok(getpgrp()));
        if let Some(terminal) = &group.terminal {
            tcsetpgrp(terminal, leader).ok();
            // It was stopped if it reached for the terminal before it had it.
            group.signal(Signal::SIGCONT);
        }
        Ok((group, child))
    }

    /// From now on the group dies even if we are killed.
    pub fn watch(&mut self) -> std::io::Result<()> {
        let mut watchdog = Command::new("/bin/sh");
        watchdog.args(["-c", WATCHDOG, &self.leader.to_string()]).current_dir("/").process_group(0);
        watchdog.env_clear().envs(std::env::var_os("PATH").map(|path| ("PATH", path)));
        self.watchdog = Some(watchdog.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?);
        Ok(())
    }

    pub fn signal(&self, signal: Signal) {
        // The group may be empty by now.
        killpg(self.leader, signal).ok();
    }
}

impl Drop for ProcessGroup {
    fn drop(&mut self) {
        self.signal(Signal::SIGKILL);
        if let Some(watchdog) = &mut self.watchdog {
            watchdog.kill().ok();
            watchdog.wait().ok();
        }
        // Taking a terminal from the background raises SIGTTOU unless that is blocked.
        if let Some(terminal) = &self.terminal
            && let Ok(mask) = SigSet::from(Signal::SIGTTOU).thread_swap_mask(SigmaskHow::SIG_BLOCK)
        {
            tcsetpgrp(terminal, getpgrp()).ok();
            mask.thread_set_mask().ok();
        }
    }
}

/// With no terminal, a password prompt fails at once and does not wait for the deadline.
fn spawn_detached(command: &mut Command) -> std::io::Result<Child> {
    // SAFETY: setsid is async-signal-safe.
    unsafe { command.pre_exec(|| Ok(setsid().map(drop)?)) }.spawn()
}

/// We are no job-control shell: after Ctrl-Z, a suspended child would keep the terminal.
fn spawn_unsuspendable(command: &mut Command) -> std::io::Result<Child> {
    // The child inherits the disposition. Setting it in `pre_exec` would cost a full fork.
    // SAFETY: no handler is installed, and the earlier disposition is put back.
    let earlier = unsafe { libc::signal(libc::SIGTSTP, libc::SIG_IGN) };
    let child = command.spawn();
    unsafe { libc::signal(libc::SIGTSTP, earlier) };
    child
}
