//! A process group that dies with its owner.

use std::fs::File;
use std::io::Write;
use std::os::fd::AsRawFd;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};

use nix::sys::signal::{SigSet, SigmaskHow, Signal, killpg};
use nix::unistd::{Pid, getpgrp, tcgetpgrp, tcsetpgrp};

/// Its input closes when we die, however we die. No signal handler of ours could cover `kill -9`.
const WATCHDOG: &str =
    r#"read group || exit; read _; kill -s TERM -- "-$group" || exit; sleep 1; kill -s KILL -- "-$group""#;

pub struct Group {
    leader: Option<Pid>,
    watchdog: Child,
    /// The terminal to take back.
    terminal: Option<File>,
}

impl Group {
    pub fn spawn(mut command: Command, foreground: bool) -> std::io::Result<(Group, Child)> {
        let mut watchdog = Command::new("/bin/sh");
        watchdog.args(["-c", WATCHDOG]).env_clear().envs(std::env::var_os("PATH").map(|path| ("PATH", path)));
        watchdog.current_dir("/").stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).process_group(0);
        let terminal = foreground.then(|| File::open("/dev/tty").ok()).flatten();
        let terminal = terminal.filter(|terminal| tcgetpgrp(terminal) == Ok(getpgrp()));
        let descriptor = terminal.as_ref().map(File::as_raw_fd);
        let mut group = Group { leader: None, watchdog: watchdog.spawn()?, terminal };
        // SAFETY: these calls are async-signal-safe, and `group` keeps the descriptor open.
        unsafe {
            command.pre_exec(move || {
                let Some(descriptor) = descriptor else {
                    // With no terminal, a password prompt fails at once and does not wait for the deadline.
                    libc::setsid();
                    return Ok(());
                };
                libc::setpgid(0, 0);
                libc::signal(libc::SIGTTOU, libc::SIG_IGN);
                libc::tcsetpgrp(descriptor, libc::getpid());
                libc::signal(libc::SIGTTOU, libc::SIG_DFL);
                // We are no job-control shell: a suspended child would keep the terminal.
                libc::signal(libc::SIGTSTP, libc::SIG_IGN);
                Ok(())
            });
        }
        let child = command.spawn()?;
        group.leader = Some(Pid::from_raw(child.id() as i32));
        group.watchdog.stdin.as_ref().expect("it is piped").write_all(format!("{}\n", child.id()).as_bytes())?;
        Ok((group, child))
    }

    pub fn signal(&self, signal: Signal) {
        if let Some(leader) = self.leader {
            // The group may be empty by now.
            killpg(leader, signal).ok();
        }
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        self.signal(Signal::SIGKILL);
        self.watchdog.kill().ok();
        self.watchdog.wait().ok();
        // Taking a terminal from the background raises SIGTTOU unless that is blocked.
        if let Some(terminal) = &self.terminal
            && let Ok(mask) = SigSet::from(Signal::SIGTTOU).thread_swap_mask(SigmaskHow::SIG_BLOCK)
        {
            tcsetpgrp(terminal, getpgrp()).ok();
            mask.thread_set_mask().ok();
        }
    }
}
