//! Keeps a child on Linux from reading other processes' environment and memory, and the files that are hidden from it.

use std::collections::BTreeSet;
use std::fs::OpenOptions;
use std::io;
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};
use std::os::unix::fs::OpenOptionsExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

/// CAP_SYS_PTRACE, CAP_SYS_ADMIN and CAP_PERFMON: each lets root read any `/proc/PID/environ`.
const PRYING_CAPABILITIES: [libc::c_ulong; 3] = [19, 21, 38];

// From linux/landlock.h.
const ASK_VERSION: libc::c_ulong = 1;
const PATH_BENEATH: libc::c_ulong = 1;
const READ_FILE: u64 = 1 << 2;
/// Moving a file to another folder. Any rule on files forbids it, unless it is allowed again.
const REFER: u64 = 1 << 13;
const REFER_SINCE_VERSION: libc::c_long = 2;
const SCOPE_SIGNAL: u64 = 1 << 1;
const SCOPE_SINCE_VERSION: libc::c_long = 6;

/// For the arguments of a system call that must be zero.
const UNUSED: libc::c_ulong = 0;

#[repr(C, packed)]
struct PathBeneath {
    allowed_access: u64,
    parent_fd: libc::c_int,
}

pub fn can_hide_files() -> bool {
    landlock_version() >= REFER_SINCE_VERSION
}

/// `hidden` are absolute paths without links.
pub fn apply(command: &mut Command, hidden: &[PathBuf]) -> Result<()> {
    // This hides us from an ordinary user's child on every kernel.
    nix::sys::prctl::set_dumpable(false).context("cannot hide our environment from child processes")?;
    let must_hold = !hidden.is_empty();
    let ruleset = match ruleset(hidden) {
        Err(error) if must_hold => return Err(error).context("cannot hide files from a child process"),
        made => made.ok(),
    };
    // SAFETY: plain system calls, which are async-signal-safe.
    unsafe {
        command.pre_exec(move || {
            for capability in PRYING_CAPABILITIES {
                libc::prctl(libc::PR_CAPBSET_DROP, capability, UNUSED, UNUSED, UNUSED);
            }
            // No process can inspect one outside its Landlock domain, so this hides the shell that started us too.
            if let Some(ruleset) = &ruleset {
                libc::prctl(libc::PR_SET_NO_NEW_PRIVS, 1 as libc::c_ulong, UNUSED, UNUSED, UNUSED);
                if libc::syscall(libc::SYS_landlock_restrict_self, ruleset.as_raw_fd(), UNUSED) != 0 && must_hold {
                    return Err(io::Error::last_os_error());
                }
            }
            Ok(())
        });
    }
    Ok(())
}

/// Negative where there is no Landlock.
fn landlock_version() -> libc::c_long {
    // SAFETY: with this flag, the call reads no memory.
    unsafe { libc::syscall(libc::SYS_landlock_create_ruleset, UNUSED, UNUSED, ASK_VERSION) }
}

/// Landlock can only allow, so a file is hidden by allowing all that lies beside the path to it.
fn ruleset(hidden: &[PathBuf]) -> io::Result<OwnedFd> {
    let files = if hidden.is_empty() { 0 } else { READ_FILE | REFER };
    let scope = if landlock_version() >= SCOPE_SINCE_VERSION { SCOPE_SIGNAL } else { 0 };
    // `struct landlock_ruleset_attr`: what is restricted of files, of ports, and of other processes.
    let restricted: [u64; 3] = [files, 0, scope];
    // SAFETY: the size is that of the array, and a result that is not negative is a new descriptor.
    let ruleset = unsafe {
        match libc::syscall(libc::SYS_landlock_create_ruleset, restricted.as_ptr(), size_of_val(&restricted), UNUSED) {
            ..0 => return Err(io::Error::last_os_error()),
            descriptor => OwnedFd::from_raw_fd(descriptor as libc::c_int),
        }
    };
    if !hidden.is_empty() {
        allow(&ruleset, Path::new("/"), REFER)?;
    }
    let on_the_way: BTreeSet<&Path> = hidden.iter().flat_map(|file| file.ancestors()).collect();
    for entry in on_the_way.iter().flat_map(|folder| folder.read_dir()).flatten().flatten() {
        if !on_the_way.contains(entry.path().as_path()) {
            // It may be gone by now, and an entry without a rule is only hidden too.
            allow(&ruleset, &entry.path(), READ_FILE).ok();
        }
    }
    Ok(ruleset)
}

fn allow(ruleset: &OwnedFd, path: &Path, allowed_access: u64) -> io::Result<()> {
    // A link is not followed, since it may lead to what is hidden.
    let place = OpenOptions::new().read(true).custom_flags(libc::O_PATH | libc::O_NOFOLLOW).open(path)?;
    let rule = PathBeneath { allowed_access, parent_fd: place.as_raw_fd() };
    // SAFETY: the rule has the layout of `struct landlock_path_beneath_attr`, and outlives the call.
    match unsafe {
        libc::syscall(libc::SYS_landlock_add_rule, ruleset.as_raw_fd(), PATH_BENEATH, &raw const rule, UNUSED)
    } {
        0 => Ok(()),
        _ => Err(io::Error::last_os_error()),
    }
}
