//! A sealed scratch world in which tests run the binary.

use std::path::{Path, PathBuf};
use std::process::Command;

pub struct World {
    folder: tempfile::TempDir,
}

pub struct Ran {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl World {
    pub fn new() -> World {
        World::named("fixrelay test ")
    }

    /// A world whose folder's name starts with `prefix`.
    pub fn named(prefix: &str) -> World {
        let world = World { folder: tempfile::Builder::new().prefix(prefix).tempdir().unwrap() };
        std::fs::create_dir(world.path("home")).unwrap();
        world
    }

    pub fn path(&self, relative: impl AsRef<Path>) -> PathBuf {
        self.folder.path().canonicalize().unwrap().join(relative)
    }

    pub fn write(&self, relative: impl AsRef<Path>, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(relative);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, content).unwrap();
        path
    }

    pub fn read(&self, relative: impl AsRef<Path>) -> String {
        std::fs::read_to_string(self.path(relative)).unwrap()
    }

    /// A program in the world's folder, with its own home and nothing of ours but PATH.
    pub fn program(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.path("")).env_clear().stdin(std::process::Stdio::null());
        command.env("PATH", std::env::var_os("PATH").unwrap()).env("HOME", self.path("home"));
        command.env("GIT_CONFIG_NOSYSTEM", "1");
        for role in ["AUTHOR", "COMMITTER"] {
            command.env(format!("GIT_{role}_NAME"), "test").env(format!("GIT_{role}_EMAIL"), "test@example.com");
        }
        command
    }

    pub fn fixrelay(&self, args: &[&str]) -> Command {
        let mut command = self.program(env!("CARGO_BIN_EXE_fixrelay"));
        command.args(args);
        command
    }

    pub fn run(&self, args: &[&str]) -> Ran {
        Ran::of(&mut self.fixrelay(args))
    }

    pub fn git(&self, repo: &str, args: &[&str]) -> String {
        Ran::of(self.program("git").args(["-C", repo]).args(args)).ok().stdout.trim_end().to_owned()
    }

    /// Writes the files and commits everything, making the repository on first use.
    pub fn commit(&self, repo: &str, files: &[(&str, &str)]) -> PathBuf {
        if !self.path(repo).join(".git").exists() {
            self.git(".", &["init", "-qb", "main", repo]);
        }
        for (name, content) in files {
            self.write(Path::new(repo).join(name), content);
        }
        self.git(repo, &["add", "--all"]);
        self.git(repo, &["commit", "-q", "--allow-empty", "-m", "change"]);
        self.path(repo)
    }
}

impl Ran {
    pub fn of(command: &mut Command) -> Ran {
        let output = command.output().unwrap();
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Ran { code: output.status.code().unwrap_or(-1), stdout: text(&output.stdout), stderr: text(&output.stderr) }
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Ran {
        assert_eq!(self.code, code, "stdout:\n{}\nstderr:\n{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn ok(self) -> Ran {
        self.exits(0)
    }

    /// Asserts exit 2 with a message that holds `cause`.
    #[track_caller]
    pub fn refuses(self, cause: &str) -> Ran {
        assert!(self.stderr.contains(cause), "expected {cause:?} in:\n{}{}", self.stdout, self.stderr);
        self.exits(2)
    }

    #[track_caller]
    pub fn json(&self) -> serde_json::Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}:\n{}{}", self.stdout, self.stderr))
    }
}
