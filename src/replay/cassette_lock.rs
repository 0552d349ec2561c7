//! One recorder at a time for each cassette.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use crate::platform::files::about;

/// Keeps a second recorder away. It is a hidden file beside the cassette, since that gets replaced.
pub(super) struct CassetteLock {
    path: PathBuf,
    _file: File,
}

impl CassetteLock {
    pub fn take(cassette: &Path) -> io::Result<Self> {
        let name = cassette.file_name().unwrap_or_default().to_string_lossy();
        let path = cassette.with_file_name(format!(".{name}.lock"));
        let file = File::create(&path).map_err(about(cassette))?;
        match file.try_lock() {
            Err(fs::TryLockError::WouldBlock) => {
                let message = "another recorder is writing this cassette";
                Err(about(cassette)(io::Error::new(io::ErrorKind::ResourceBusy, message)))
            }
            // A file system without locks is no reason not to record.
            Ok(()) | Err(fs::TryLockError::Error(_)) => Ok(Self { path, _file: file }),
        }
    }
}

impl Drop for CassetteLock {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.path);
    }
}
