//! Reads one site's cookies from the user's own browser, over the Chrome DevTools Protocol.

mod cdp;
mod headless;
mod locate;

use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use url::Url;

use self::cdp::Connection;
use self::headless::Headless;

/// How long the browser may take to start, and then to answer each command.
pub const TIMEOUT: Duration = Duration::from_secs(45);

/// Which browser to read. Whatever is missing is looked for when it is needed.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Browser {
    /// Its program.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub executable: Option<PathBuf>,
    /// Its user data folder.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub user_data_dir: Option<PathBuf>,
    /// The debugging port that the user starts it with.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cdp_port: Option<u16>,
}

/// What to do on a site.
pub struct Visit<'a> {
    /// The page to open. Loading it gives the site its chance to refresh a cookie.
    pub url: &'a Url,
    /// Whether a Cookie header is worth returning at once, or a better one may yet be set.
    pub is_wanted: &'a (dyn Fn(&str) -> bool + Sync),
    /// A JavaScript expression to evaluate in the page.
    pub script: &'a str,
}

/// What a visit found.
pub struct Found {
    /// The Cookie header that the browser would send, a secret. It may be empty.
    pub cookies: String,
    /// The script's value, if that was text.
    pub value: Option<String>,
}

/// Why the browser could not be read.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// There is no program to start.
    #[error("the Tabbit browser was not found; set TABBIT_EXE to its program")]
    NoExecutable,
    /// There is no folder to start it on.
    #[error("the browser's user data folder was not found; set TABBIT_USER_DATA_DIR to it")]
    NoUserData,
    /// The user's own instance holds the folder, and it is never ours to end.
    #[error(
        "the browser is open without a debugging port, so its cookies cannot be read; \
         quit it and try again, or start it with --remote-debugging-port=0"
    )]
    OpenWithoutCdp,
    /// The program could not be run.
    #[error("cannot start the browser: {0}")]
    Start(io::Error),
    /// It ended before it listened.
    #[error("the browser ended as it started ({0}); if it is open, quit it and try again")]
    Exited(std::process::ExitStatus),
    /// It stopped answering.
    #[error("the browser did not answer within {} s", TIMEOUT.as_secs())]
    Timeout,
    /// It answered wrongly, or the connection broke.
    #[error("cannot talk to the browser: {0}")]
    Protocol(String),
}

impl Browser {
    /// The same browser, with the environment's paths laid over its own and the gaps filled in.
    pub fn located(&self) -> Self {
        let pick = |name: &str, own: &Option<PathBuf>, find: fn() -> Option<PathBuf>| {
            let given = std::env::var_os(name).filter(|path| !path.is_empty());
            let given = given.and_then(|path| std::path::absolute(path).ok());
            given.or_else(|| own.clone().filter(|path| path.exists())).or_else(find)
        };
        Self {
            executable: pick("TABBIT_EXE", &self.executable, locate::executable),
            user_data_dir: pick("TABBIT_USER_DATA_DIR", &self.user_data_dir, locate::user_data_dir),
            cdp_port: self.cdp_port,
        }
    }

    /// Visits a site in the running browser, or else in a headless one that ends with the visit.
    pub async fn visit(&self, visit: &Visit<'_>) -> Result<Found, Error> {
        if let Some(mut running) = self.attach().await {
            return running.visit(visit).await;
        }
        let (executable, user_data) = self.startable()?;
        let mut headless = Headless::start(executable, user_data).await?;
        let found = headless.connection.visit(visit).await;
        headless.stop().await;
        found
    }

    /// The program and the folder for a headless browser, if one can be started now.
    pub fn startable(&self) -> Result<(&Path, &Path), Error> {
        let user_data = self.user_data_dir.as_deref().filter(|folder| folder.is_dir());
        if user_data.is_some_and(locate::is_in_use) {
            return Err(Error::OpenWithoutCdp);
        }
        let executable = self.executable.as_deref().filter(|program| program.is_file());
        Ok((executable.ok_or(Error::NoExecutable)?, user_data.ok_or(Error::NoUserData)?))
    }

    /// The debugging port and path that the open browser has written down.
    pub fn active_port(&self) -> Option<(u16, String)> {
        headless::active_port(self.user_data_dir.as_deref().filter(|it| locate::is_in_use(it))?)
    }

    /// Only ports that the user named or that this browser wrote down are tried: whatever listens
    /// on a customary one may be another browser.
    async fn attach(&self) -> Option<Connection> {
        if let Some(port) = self.cdp_port
            && let Ok(connection) = Connection::discover(port).await
        {
            return Some(connection);
        }
        let (port, path) = self.active_port()?;
        Connection::open(port, &path).await.ok()
    }
}
