//! A windowless browser that lives for one visit.
//!
//! It must not linger: while it holds the user data folder, the user's own browser cannot open.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;

use tokio::process::{Child, Command};
use tokio::time::{sleep, timeout};

use super::cdp::Connection;
use super::error::{Error, TIMEOUT};

/// Where a browser told to pick its own debugging port writes it down.
const ACTIVE_PORT: &str = "DevToolsActivePort";
const POLL: Duration = Duration::from_millis(50);
/// How long it has to save its cookies and leave before it is killed.
const EXIT_GRACE: Duration = Duration::from_secs(10);

/// Dropping it kills the one process that was started.
pub struct Headless {
    process: Child,
    port_file: PathBuf,
    pub connection: Connection,
}

impl Headless {
    pub async fn start(executable: &Path, user_data: &Path) -> Result<Self, Error> {
        // A browser leaves this file behind, and the caller has checked that none is running.
        let port_file = user_data.join(ACTIVE_PORT);
        let _ = fs::remove_file(&port_file);
        let mut folder = OsString::from("--user-data-dir=");
        folder.push(user_data);
        let mut process = tethered(executable)
            .args(["--headless=new", "--remote-debugging-port=0", "--no-first-run"])
            // Without this it would restore the user's tabs, and then record them as closed.
            .arg("--no-startup-window")
            .arg(folder)
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .kill_on_drop(true)
            .spawn()
            .map_err(Error::Start)?;

        let listening = async {
            loop {
                if let Some((port, path)) = active_port(user_data) {
                    return Connection::open(port, &path).await;
                }
                if let Some(status) = process.try_wait().map_err(Error::Start)? {
                    return Err(Error::Exited(status));
                }
                sleep(POLL).await;
            }
        };
        let connection = timeout(TIMEOUT, listening).await.map_err(|_| Error::Timeout)??;
        Ok(Self { process, port_file, connection })
    }

    /// Asks first, since a killed browser offers to restore its pages when it next opens.
    pub async fn stop(mut self) {
        let leave = async {
            self.connection.close_browser().await;
            self.process.wait().await
        };
        if timeout(EXIT_GRACE, leave).await.is_err() {
            let _ = self.process.kill().await;
        }
        // Left behind, it would pass for the port of the next browser to open the folder.
        let _ = fs::remove_file(self.port_file);
    }
}

/// A command for a browser that leaves when this process does, even after `kill -9`.
///
/// A browser closes when its debugging pipe does. That pipe is descriptors 3 and 4, which only a
/// shell can set up without `unsafe`; on Windows there is no such way.
fn tethered(executable: &Path) -> Command {
    let mut command;
    if cfg!(unix) {
        command = Command::new("/bin/sh");
        command.args(["-c", r#"exec "$0" "$@" 3<&0 4>/dev/null </dev/null"#]).arg(executable);
        command.arg("--remote-debugging-pipe").stdin(Stdio::piped());
    } else {
        command = Command::new(executable);
        command.stdin(Stdio::null());
    }
    command
}

/// The port and path of the debugging socket that a browser on `user_data` last opened.
pub fn active_port(user_data: &Path) -> Option<(u16, String)> {
    let text = fs::read_to_string(user_data.join(ACTIVE_PORT)).ok()?;
    let (port, path) = text.split_once('\n')?;
    Some((port.trim().parse().ok()?, path.trim().to_owned()))
}
