//! Each flag of a command has its effect. What lies behind the flags is tested with its own module.

mod fake;
#[cfg(target_os = "linux")]
mod process;
#[cfg(unix)]
mod serve;
#[cfg(unix)]
mod tapes;

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use tempfile::TempDir;

use crate::support::{Server, repository, tabtape};

/// A working folder, in which commands are given as space-separated arguments.
struct Folder(TempDir);

impl Folder {
    fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    fn command(&self, arguments: &str) -> Command {
        let mut command = tabtape(self.0.path());
        command.args(arguments.split_whitespace());
        command
    }

    fn start(&self, arguments: &str) -> Server {
        Server::start(&mut self.command(arguments))
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, text: &str) {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    /// Puts a built-in cassette in `mine/`, with `old` replaced by `new`.
    fn write_edited(&self, cassette: &str, old: &str, new: &str) {
        let text = fs::read_to_string(repository("cassettes").join(cassette)).unwrap();
        self.write(&format!("mine/{cassette}"), &text.replace(old, new));
    }
}

/// What `command` prints, given that it succeeds.
#[track_caller]
fn printed(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn the_relay_s_long_help_names_the_limits_that_can_be_changed() {
    let help = printed(&mut Folder::new().command("webproxy relay --help"));
    for name in tabtape::webproxy::limits::Limits::NAMES {
        assert!(help.contains(name), "no {name} in {help}");
    }
}
