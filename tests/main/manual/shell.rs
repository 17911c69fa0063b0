//! The shell in which one page's commands run.

use std::path::{Path, PathBuf};

use crate::world::{Ran, World};

/// Each command has a process of its own, so its folder and variables are saved for the next.
const SCRIPT: &str = r#"
exec 2>&1
source "$SAVED_SHELL"
set -a
eval "$1"
status=$?
{ export -p; printf 'cd %q\n' "$PWD"; } >"$SAVED_SHELL"
exit $status
"#;

/// The manual's home folder, which holds the demo's repositories in `code`.
const SHOWN_HOME: &str = "/home/me";

pub struct Shell {
    world: World,
}

/// The demo's repositories, without its run.
pub struct Demo {
    world: World,
}

impl Demo {
    pub fn new() -> Demo {
        let world = World::new();
        world.run(&["demo", "code", "--state", "run"]).ok();
        world.run(&["clean", "--force", "run"]).ok();
        Demo { world }
    }
}

impl Shell {
    pub fn new(demo: &Demo) -> Shell {
        // A space in a path would show as quotes in the commands that fixrelay prints.
        let world = World::named("fixrelay-manual-");
        Ran::of(world.program("cp").arg("-R").arg(demo.world.path("code")).arg("home/code")).ok();
        let programs = Path::new(env!("CARGO_BIN_EXE_fixrelay")).parent().unwrap();
        let programs = shlex::try_quote(programs.to_str().unwrap()).unwrap();
        world.write("shell", format!("export PATH={programs}:$PATH; cd ~/code/csv-kit"));
        Shell { world }
    }

    /// Both output streams are in `stdout`.
    pub fn run(&self, command: &str) -> Ran {
        let mut bash = self.world.program("bash");
        bash.env("SAVED_SHELL", self.world.path("shell")).env("CHECKOUT", env!("CARGO_MANIFEST_DIR"));
        let ran = Ran::of(bash.env("TMPDIR", self.world.path("")).args(["-c", SCRIPT, "bash", command]));
        let [home, temporary] = ["home", ""].map(|folder| self.world.path(folder).to_str().unwrap().to_owned());
        Ran { stdout: ran.stdout.replace(&home, SHOWN_HOME).replace(&temporary, "/tmp/"), ..ran }
    }

    /// The command with the real home folder.
    pub fn at_home(&self, command: &str) -> String {
        command.replace(SHOWN_HOME, self.world.path("home").to_str().unwrap())
    }

    pub fn save(&self, path: &str, text: &str) {
        let folder = PathBuf::from(self.at_home(self.run("pwd").stdout.trim_end()));
        self.world.write(folder.join(self.at_home(&path.replacen('~', SHOWN_HOME, 1))), text);
    }
}
