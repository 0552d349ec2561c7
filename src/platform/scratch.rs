//! A temporary folder that does not outlive this process.

use std::io;
use std::path::Path;

use tempfile::TempDir;

#[cfg(unix)]
use super::watchdog::Watchdog;

/// An empty folder, removed when this is dropped. On Unix it is also removed after `kill -9`.
#[derive(Debug)]
pub struct Scratch {
    folder: TempDir,
    #[cfg(unix)]
    watchdog: Watchdog,
}

impl Scratch {
    /// Makes the folder, among the system's temporary files.
    pub fn new() -> io::Result<Self> {
        /// A child that is being killed at the same moment may write there once more.
        #[cfg(unix)]
        const REMOVE: &str = r#"
            read -r dismissed && exit
            rm -rf -- "$1"
            sleep 1
            rm -rf -- "$1"
        "#;

        let folder = TempDir::with_prefix("tabtape-")?;
        Ok(Self {
            #[cfg(unix)]
            watchdog: Watchdog::start(REMOVE, &[folder.path().as_os_str()])?,
            folder,
        })
    }

    /// Where it is.
    pub fn path(&self) -> &Path {
        self.folder.path()
    }
}

#[cfg(unix)]
impl Drop for Scratch {
    fn drop(&mut self) {
        let _ = self.watchdog.tell("dismissed");
    }
}
