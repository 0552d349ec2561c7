//! A shell that cleans up after this process, however it ends.
//!
//! The shell reads a pipe that only we write to, and the system closes that pipe even after
//! `kill -9`. Linux's parent-death signal would need `unsafe`, and reaches no grandchild.

use std::ffi::OsStr;
use std::io::{self, Write};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};

use super::files;

const SHELL: &str = "/bin/sh";

/// A running script. Dropping it ends the script's input, and waits for the script to finish.
#[derive(Debug)]
pub struct Watchdog(Child);

impl Watchdog {
    /// Starts `script`, with `arguments` as `$1` and onward.
    pub fn start(script: &str, arguments: &[&OsStr]) -> io::Result<Self> {
        let shell = Command::new(SHELL)
            .args(["-c", &format!("trap '' HUP INT TERM\n{script}"), "tabtape-watchdog"])
            .args(arguments)
            // A signal to our whole group must not reach it.
            .process_group(0)
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn();
        shell.map(Self).map_err(|error| {
            // Callers recognise a shortage by its error code, which a new message would lose.
            if files::is_shortage(&error) { error } else { files::about(SHELL.as_ref())(error) }
        })
    }

    /// Gives the script a line to read.
    pub fn tell(&mut self, line: &str) -> io::Result<()> {
        let input = self.0.stdin.as_mut().expect("the input is piped");
        input.write_all(format!("{line}\n").as_bytes())
    }
}

impl Drop for Watchdog {
    fn drop(&mut self) {
        // `wait` closes the input first.
        let _ = self.0.wait();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_script_has_finished_when_the_drop_returns() {
        let folder = tempfile::tempdir().unwrap();
        let note = folder.path().join("note");
        let script = r#"last_words=$(cat); echo "$last_words" > "$1""#;
        let mut watchdog = Watchdog::start(script, &[note.as_os_str()]).unwrap();
        watchdog.tell("goodbye").unwrap();
        drop(watchdog);
        assert_eq!(std::fs::read_to_string(note).unwrap(), "goodbye\n");
    }
}
