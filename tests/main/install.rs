//! The npm packages, installed as a user without Rust or a network would.

use std::io::Write;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

use crate::world::{Ran, World};

/// All that is on the PATH.
const PROGRAMS: [&str; 8] = ["node", "npm", "git", "sh", "bash", "rm", "mktemp", "sleep"];

/// The launcher takes another way in a Node before 22.15.
const NODES: [&str; 2] = ["", "--import=data:text/javascript,delete%20process.execve"];

/// Stands in for the binary, to show what reaches it.
const STAND_IN: &str = r#"#!/bin/sh
case $1 in
  --version) echo "fixrelay 1.2.3" ;;
  echo) read -r line; printf '[%s]' "$@" "$line"; echo complaint >&2; exit 7 ;;
  trap) trap 'exit 9' TERM; echo; while :; do sleep 0.1; done ;;
  wait) echo; exec sleep 60 ;;
esac
"#;

const MERGE: &str = "export function deepMerge(target, source) {
  for (const key in source) {
    const isNested = typeof source[key] === 'object' && source[key] !== null;
    target[key] = isNested ? deepMerge(target[key] ?? {}, source[key]) : source[key];
  }
  return target;
}";

struct Installed {
    world: World,
}

impl Installed {
    fn new(world: World, binary: &Path) -> Installed {
        world.write("notices/crates.txt", "The notices.");
        let mut pack = world.program(concat!(env!("CARGO_MANIFEST_DIR"), "/npm/pack.mjs"));
        let archives = Ran::of(pack.arg(binary).arg("notices").arg(world.path("packed"))).ok().stdout;
        std::fs::create_dir(world.path("bin")).unwrap();
        for name in PROGRAMS {
            std::os::unix::fs::symlink(which::which(name).unwrap(), world.path("bin").join(name)).unwrap();
        }
        world.write("project/package.json", "{}");
        let installed = Installed { world };
        let install = ["install", "--offline", "--no-audit", "--no-update-notifier"];
        Ran::of(installed.program("npm").args(install).args(archives.lines())).ok();
        installed
    }

    fn stand_in() -> Installed {
        let world = World::new();
        let binary = world.write("stand-in", STAND_IN);
        Ran::of(world.program("chmod").arg("+x").arg(&binary)).ok();
        Installed::new(world, &binary)
    }

    fn program(&self, name: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = self.world.program(name);
        command.current_dir(self.world.path("project")).env("PATH", self.world.path("bin"));
        command
    }

    fn fixrelay(&self, arguments: &[&str]) -> Command {
        let mut command = self.program(self.world.path("project/node_modules/.bin/fixrelay"));
        command.args(arguments);
        command
    }

    fn platform_package(&self) -> PathBuf {
        self.world.path("project/node_modules/@fixrelay").read_dir().unwrap().next().unwrap().unwrap().path()
    }
}

#[test]
fn the_installed_packages_do_the_main_jobs() {
    let world = World::new();
    let stripped = world.path("stripped");
    Ran::of(world.program("strip").arg("-o").arg(&stripped).arg(env!("CARGO_BIN_EXE_fixrelay"))).ok();
    let installed = Installed::new(world, &stripped);
    let world = &installed.world;
    assert_eq!(world.read(installed.platform_package().join("third-party/crates.txt")), "The notices.");
    assert!(!world.read("project/package-lock.json").contains("hasInstallScript"));

    let demo = Ran::of(installed.program("npm").args(["exec", "--offline", "--", "fixrelay", "demo", "../demo"])).ok();
    assert!(demo.stdout.contains("verified diff"), "{}", demo.stdout);

    world.write("project/merge.js", MERGE);
    assert!(Ran::of(&mut installed.fixrelay(&["audit", "."])).exits(1).stdout.contains("merge.js"));

    // The hook calls the binary itself, since the launcher may not be on the PATH of a later shell.
    Ran::of(&mut installed.fixrelay(&["fix", "--install-hook", "bash"])).ok();
    let hooked = Ran::of(installed.program("bash").args(["-c", ". ~/.bashrc; fixrelay --version"])).ok();
    assert_eq!(hooked.stdout.trim(), concat!("fixrelay ", env!("CARGO_PKG_VERSION")));
}

#[test]
fn the_launcher_passes_on_arguments_streams_and_the_exit_code() {
    let installed = Installed::stand_in();
    for options in NODES {
        let mut command = installed.fixrelay(&["echo", "a b", "", "--help", "$HOME"]);
        command.env("NODE_OPTIONS", options).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command.spawn().unwrap();
        child.stdin.take().unwrap().write_all(b"input\n").unwrap();
        let output = child.wait_with_output().unwrap();
        assert_eq!(String::from_utf8_lossy(&output.stdout), "[echo][a b][][--help][$HOME][input]");
        assert_eq!(String::from_utf8_lossy(&output.stderr), "complaint\n");
        assert_eq!(output.status.code(), Some(7));
    }
}

#[test]
fn the_launcher_passes_on_signals_and_ends_as_the_binary_does() {
    let installed = Installed::stand_in();
    for options in NODES {
        let ending = |mode: &str| {
            let mut command = installed.fixrelay(&[mode]);
            let mut child = command.env("NODE_OPTIONS", options).stdout(Stdio::piped()).spawn().unwrap();
            std::io::Read::read_exact(child.stdout.as_mut().unwrap(), &mut [0]).unwrap();
            kill(Pid::from_raw(child.id() as i32), Signal::SIGTERM).unwrap();
            child.wait().unwrap()
        };
        assert_eq!(ending("trap").code(), Some(9), "{options}");
        assert_eq!(ending("wait").signal(), Some(Signal::SIGTERM as i32), "{options}");
    }
}

#[test]
fn the_launcher_says_why_there_is_no_binary() {
    let installed = Installed::stand_in();
    let on_windows = "--import=data:text/javascript,Object.defineProperty(process,'platform',{value:'win32'})";
    Ran::of(installed.fixrelay(&[]).env("NODE_OPTIONS", on_windows)).refuses("fixrelay has no binary for win32-");
    let package = installed.platform_package();
    Ran::of(installed.world.program("chmod").arg("-x").arg(package.join("bin/fixrelay"))).ok();
    Ran::of(&mut installed.fixrelay(&[])).refuses("cannot run fixrelay's binary: EACCES");
    std::fs::remove_dir_all(package).unwrap();
    Ran::of(&mut installed.fixrelay(&[])).refuses("which holds fixrelay's binary, is not installed");
}
