//! Where state lives, and writes that a crash cannot tear.

use std::fs::{DirBuilder, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use etcetera::BaseStrategy;

/// Who may read a file. On Windows a file inherits its folder's access list either way.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Readers {
    /// Its owner alone.
    Owner,
    /// Whoever the user's umask allows.
    Usual,
}

/// The folder for profiles and state: `TABTAPE_HOME`, or the platform's own. It may not exist yet.
pub fn home() -> io::Result<PathBuf> {
    if let Some(home) = std::env::var_os("TABTAPE_HOME").filter(|home| !home.is_empty()) {
        return std::path::absolute(home);
    }
    let platform = etcetera::base_strategy::choose_native_strategy()
        .map_err(|error| io::Error::other(format!("{error}; set TABTAPE_HOME")))?;
    Ok(platform.data_dir().join("tabtape"))
}

/// Creates `folder` and its parents, for their owner alone.
pub fn create_private_folder(folder: &Path) -> io::Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(folder).map_err(about(folder))
}

/// Reads a whole file, unless it is longer than `limit` bytes.
pub fn read(path: &Path, limit: u64) -> io::Result<Vec<u8>> {
    let read = || {
        let file = File::open(path)?;
        let (stated, mut bytes) = (file.metadata()?.len(), Vec::new());
        if stated <= limit {
            bytes.reserve_exact(stated as usize + 1);
            // A pipe states no length.
            file.take(limit + 1).read_to_end(&mut bytes)?;
        }
        if stated.max(bytes.len() as u64) > limit {
            let message = format!("the file is over the limit of {limit} bytes");
            return Err(io::Error::new(io::ErrorKind::FileTooLarge, message));
        }
        Ok(bytes)
    };
    read().map_err(about(path))
}

/// Replaces `path` in one step: after a crash it holds the old bytes or the new ones.
pub fn replace(path: &Path, readers: Readers, bytes: &[u8]) -> io::Result<()> {
    replace_with(path, readers, |file| file.write_all(bytes))
}

/// Like [`replace`], for contents that `write` produces piece by piece.
pub fn replace_with(
    path: &Path,
    readers: Readers,
    write: impl FnOnce(&mut File) -> io::Result<()>,
) -> io::Result<()> {
    let replace = || {
        let path = std::path::absolute(path)?;
        let mut builder = tempfile::Builder::new();
        if readers == Readers::Usual {
            #[cfg(unix)]
            builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
        }
        let mut draft = builder.prefix(".tabtape-").tempfile_in(path.parent().unwrap_or(&path))?;
        write(draft.as_file_mut())?;
        draft.as_file().sync_all()?;
        draft.persist(&path)?;
        Ok(())
    };
    replace().map_err(about(path))
}

/// Lets this process hold as many connections as the system allows. Shells often start it at 256.
pub fn raise_open_file_limit() {
    #[cfg(unix)]
    {
        use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
        let Rlimit { current, maximum } = getrlimit(Resource::Nofile);
        // macOS states no maximum, yet refuses more than this.
        let raised = maximum.unwrap_or(10_240);
        if current.is_some_and(|current| current < raised) {
            let _ = setrlimit(Resource::Nofile, Rlimit { current: Some(raised), maximum });
        }
    }
}

/// Adds the path to an error, which the standard library leaves out.
pub fn about(path: &Path) -> impl Fn(io::Error) -> io::Error {
    move |error| io::Error::new(error.kind(), format!("{}: {error}", path.display()))
}

/// Whether users other than the owner have access to `path`. Windows access lists are not read.
pub fn is_exposed(path: &Path) -> bool {
    path.metadata().is_ok_and(|_file| {
        #[cfg(unix)]
        return std::os::unix::fs::MetadataExt::mode(&_file) & 0o077 != 0;
        #[cfg(windows)]
        return false;
    })
}
