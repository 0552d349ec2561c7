//! Which Brain processes are alive.
//!
//! Each holds a lock on a file of its own, and the system releases that however the process ends.
//! A process id could be reused, and a heartbeat could be late on a busy machine.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use super::columns::new_id;
use crate::platform::files;

/// This process.
pub struct Worker {
    pub id: String,
    folder: PathBuf,
    _lock: File,
}

impl Worker {
    /// Also removes the files of dead workers. The caller keeps other processes from registering
    /// meanwhile, since a file that is not locked yet looks dead.
    pub fn register(folder: &Path) -> io::Result<Self> {
        files::create_private_folder(folder)?;
        for entry in fs::read_dir(folder)? {
            let path = entry?.path();
            if is_dead(&path) {
                let _ = fs::remove_file(path);
            }
        }
        let id = new_id();
        let lock = files::lock(&folder.join(&id))?;
        Ok(Self { id, folder: folder.to_owned(), _lock: lock })
    }

    /// Whether the worker called `id` has ended.
    pub fn has_outlived(&self, id: &str) -> bool {
        id != self.id && is_dead(&self.folder.join(id))
    }
}

/// The probe is a shared lock, so that two probes do not take each other for the worker.
fn is_dead(path: &Path) -> bool {
    match File::open(path) {
        Ok(file) => file.try_lock_shared().is_ok(),
        Err(error) => error.kind() == io::ErrorKind::NotFound,
    }
}
