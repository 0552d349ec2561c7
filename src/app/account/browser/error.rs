//! Why the browser could not be read, and what the user can do about it.

use std::io;
use std::time::Duration;

/// How long the browser may take to start, and then to answer each command.
pub const TIMEOUT: Duration = Duration::from_secs(45);

/// Why the browser could not be read.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{0}; {fix}", fix = .0.fix())]
    Cannot(Obstacle),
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

/// Why no headless browser can be started.
#[derive(Clone, Copy, Debug, thiserror::Error)]
pub enum Obstacle {
    #[error("the Tabbit browser for this region was not found")]
    NoExecutable,
    #[error("the browser's user data folder was not found")]
    NoUserData,
    /// The user's own instance holds the folder, and it is never ours to end.
    #[error("the browser is open without a debugging port, so its cookies cannot be read")]
    OpenWithoutCdp,
}

impl Obstacle {
    pub fn fix(self) -> &'static str {
        match self {
            Self::NoExecutable => "set TABBIT_EXE to its program",
            Self::NoUserData => "set TABBIT_USER_DATA_DIR to it",
            Self::OpenWithoutCdp => {
                "turn on the switch at tabbit://inspect/#remote-debugging, quit it and try again, \
                 or start it with --remote-debugging-port=0"
            }
        }
    }
}
