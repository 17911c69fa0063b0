//! Keeps a child from reading the environment and memory of other processes on Linux.

use std::os::unix::process::CommandExt;
use std::process::Command;

use anyhow::{Context, Result};

/// CAP_SYS_PTRACE, CAP_SYS_ADMIN and CAP_PERFMON: each lets root read any `/proc/PID/environ`.
const PRYING_CAPABILITIES: [libc::c_ulong; 3] = [19, 21, 38];

/// `struct landlock_ruleset_attr`, restricting no files or ports, only signals to outside processes.
const LANDLOCK_RULESET: [u64; 3] = [0, 0, 1 << 1];

pub fn hide_other_processes(command: &mut Command) -> Result<()> {
    // This hides us from an ordinary user's child on every kernel.
    nix::sys::prctl::set_dumpable(false).context("cannot hide our environment from child processes")?;
    // SAFETY: plain system calls, which are async-signal-safe. Each may be refused, and the others still count.
    unsafe {
        command.pre_exec(|| {
            let (on, unused): (libc::c_ulong, libc::c_ulong) = (1, 0);
            for capability in PRYING_CAPABILITIES {
                libc::prctl(libc::PR_CAPBSET_DROP, capability, unused, unused, unused);
            }
            // No process can inspect one outside its Landlock domain, so this hides the shell that started us too.
            let ruleset = LANDLOCK_RULESET;
            let domain =
                libc::syscall(libc::SYS_landlock_create_ruleset, ruleset.as_ptr(), size_of_val(&ruleset), unused);
            if domain >= 0 {
                libc::prctl(libc::PR_SET_NO_NEW_PRIVS, on, unused, unused, unused);
                libc::syscall(libc::SYS_landlock_restrict_self, domain, unused);
            }
            Ok(())
        });
    }
    Ok(())
}
