//! Drives a program through a pseudo-terminal.

use std::fs::File;
use std::io::{Read, Write};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command};
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

pub struct Terminal {
    child: Child,
    keyboard: File,
    screen: Receiver<Vec<u8>>,
    /// What has been shown since the last expected text.
    unread: String,
}

impl Terminal {
    pub fn start(mut command: Command) -> Terminal {
        let size = nix::pty::Winsize { ws_row: 50, ws_col: 400, ws_xpixel: 0, ws_ypixel: 0 };
        let pty = nix::pty::openpty(&size, None).unwrap();
        let end = || pty.slave.try_clone().unwrap();
        if command.get_envs().all(|(name, _)| name != "TERM") {
            command.env("TERM", "dumb");
        }
        command.stdin(end()).stdout(end()).stderr(end());
        // SAFETY: both calls are async-signal-safe.
        unsafe {
            command.pre_exec(|| {
                libc::setsid();
                libc::ioctl(0, libc::TIOCSCTTY as _, 0);
                Ok(())
            });
        }
        let mut output = File::from(pty.master.try_clone().unwrap());
        let (sender, screen) = channel();
        std::thread::spawn(move || {
            let mut buffer = [0; 4096];
            while let Ok(length @ 1..) = output.read(&mut buffer) {
                sender.send(buffer[..length].to_vec()).ok();
            }
        });
        Terminal { child: command.spawn().unwrap(), keyboard: pty.master.into(), screen, unread: String::new() }
    }

    #[track_caller]
    pub fn expect(&mut self, text: &str) -> &mut Terminal {
        while !self.unread.contains(text) {
            let Ok(more) = self.screen.recv_timeout(Duration::from_secs(30)) else {
                panic!("expected {text:?} in:\n{}", self.unread)
            };
            self.unread += &String::from_utf8_lossy(&more);
        }
        self.unread = self.unread.split_once(text).unwrap().1.to_owned();
        self
    }

    #[track_caller]
    pub fn answer(&mut self, prompt: &str, line: &str) -> &mut Terminal {
        self.expect(prompt).keyboard.write_all(format!("{line}\n").as_bytes()).unwrap();
        self
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        self.child.kill().ok();
        self.child.wait().ok();
    }
}
