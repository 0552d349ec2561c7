//! Starts `tabtape serve` for a Brain that finds no gateway.

use std::fmt::Display;
use std::fs::File;
use std::io;
use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;

use secrecy::{ExposeSecret, SecretString};
use tokio::net::TcpStream;

use super::gateway::{Error, Gateway};
use super::settings::AutoStart;
use crate::platform::{files, process};

const POLL: Duration = Duration::from_millis(50);

/// What starting a gateway takes.
pub struct Launch<'a> {
    pub settings: &'a AutoStart,
    pub profile: Option<&'a str>,
    pub key: &'a SecretString,
    /// Where its log goes.
    pub folder: &'a Path,
}

impl Launch<'_> {
    /// Starts `gateway` unless something listens at its address.
    ///
    /// It outlives this process, since other Brains and agents come to depend on it.
    pub async fn ensure_running(&self, gateway: &Gateway) -> Result<(), Error> {
        let address = gateway.local_address().ok_or_else(|| {
            Error::Start("`auto_start` needs a plain HTTP address on loopback".into())
        })?;
        let listens = async || TcpStream::connect(address).await.is_ok();
        if listens().await {
            return Ok(());
        }
        let mut child = self.spawn(address).map_err(|error| Error::Start(error.to_string()))?;
        let come_up = async {
            loop {
                // Another Brain may win the port, and then its gateway serves as well as ours.
                let exit = child.try_wait().map_err(|error| self.failed(error))?;
                if listens().await {
                    return Ok(());
                }
                if let Some(status) = exit {
                    return Err(self.failed(status));
                }
                tokio::time::sleep(POLL).await;
            }
        };
        let limit = Duration::from(self.settings.start_timeout_seconds);
        let Ok(started) = tokio::time::timeout(limit, come_up).await else {
            let _ = child.kill().await;
            return Err(self.failed(format!("it did not listen within {} s", limit.as_secs())));
        };
        // A child that has ended has no id.
        if let Some(pid) = child.id() {
            tracing::info!("started the gateway on {address} as process {pid}");
        }
        started
    }

    fn spawn(&self, address: SocketAddr) -> io::Result<tokio::process::Child> {
        let log = File::options().create(true).append(true).open(self.log());
        let mut command = std::process::Command::new(std::env::current_exe()?);
        command
            .args(["serve", "--listen", &address.to_string()])
            .args(self.profile.iter().flat_map(|profile| ["--profile", profile]))
            .args(&self.settings.args)
            .env("TABBIT_API_KEY", self.key.expose_secret())
            // Our own standard streams carry MCP, and the host waits for them to close.
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .stderr(log.map_err(files::about(&self.log()))?);
        process::detach(&mut command);
        tokio::process::Command::from(command).spawn()
    }

    fn failed(&self, why: impl Display) -> Error {
        Error::Start(format!("{why}; see {}", self.log().display()))
    }

    fn log(&self) -> PathBuf {
        self.folder.join("gateway.log")
    }
}
