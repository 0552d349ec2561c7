//! Where state lives, and writes that a crash cannot tear.

use std::fs::{self, DirBuilder, File};
use std::io::{self, Read, Write};
use std::path::Path;

#[cfg(feature = "cli")]
use etcetera::BaseStrategy;

/// Who may read a file. On Windows a file inherits its folder's access list either way.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Readers {
    /// Its owner alone.
    Owner,
    /// Whoever could read the file that it replaces, or else whoever the user's umask allows.
    Usual,
}

/// The folder for profiles and state: `TABTAPE_HOME`, or the platform's own. It may not exist yet.
#[cfg(feature = "cli")]
pub fn home() -> io::Result<std::path::PathBuf> {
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
        let stated = file.metadata()?.len();
        let mut bytes = Vec::new();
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

/// Like [`read`], for a file that need not exist.
pub(crate) fn read_if_present(path: &Path, limit: u64) -> io::Result<Option<Vec<u8>>> {
    match read(path, limit) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        read => read.map(Some),
    }
}

/// Waits for the lock on `path`, a file that holds nothing else. Dropping the file releases it.
pub(crate) fn lock(path: &Path) -> io::Result<File> {
    let file = File::options().create(true).truncate(false).write(true).open(path);
    file.and_then(|file| file.lock().map(|()| file)).map_err(about(path))
}

/// Replaces `path` in one step: after a crash it holds the old bytes or the new ones.
///
/// A link stays, and its file is replaced. A pipe or a device, like `/dev/stdout`, is written to.
pub fn replace(path: &Path, readers: Readers, bytes: &[u8]) -> io::Result<()> {
    replace_with(path, readers, |file| file.write_all(bytes))
}

/// Like [`replace`], for contents that `write` produces piece by piece.
pub fn replace_with(
    path: &Path,
    readers: Readers,
    write: impl FnOnce(&mut File) -> io::Result<()>,
) -> io::Result<()> {
    let replace = || match fs::metadata(path) {
        Ok(found) if !found.is_file() || is_descriptor(path) => {
            write(&mut File::options().append(true).open(path)?)
        }
        Ok(_) => swap(&fs::canonicalize(path)?, readers, write),
        Err(_) => swap(&std::path::absolute(path)?, readers, write),
    };
    replace().map_err(about(path))
}

/// These names stand for something that the shell has opened, which may be a plain file.
fn is_descriptor(path: &Path) -> bool {
    ["/dev/stdout", "/dev/stderr", "/dev/fd"].iter().any(|name| path.starts_with(name))
}

/// Writes a draft beside the absolute `path`, and then gives it that name.
fn swap(
    path: &Path,
    readers: Readers,
    write: impl FnOnce(&mut File) -> io::Result<()>,
) -> io::Result<()> {
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    if readers == Readers::Usual {
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
    }
    let mut draft = builder.prefix(".tabtape-").tempfile_in(path.parent().unwrap_or(path))?;
    if let (Readers::Usual, Ok(old)) = (readers, fs::metadata(path)) {
        // Some file systems, such as FAT, have no permissions to set.
        let _ = draft.as_file().set_permissions(old.permissions());
    }
    write(draft.as_file_mut())?;
    draft.as_file().sync_all()?;
    // Unlike `persist`, this rename also succeeds on Windows while the old file is being read.
    let draft = draft.into_temp_path().keep()?;
    fs::rename(&draft, path).inspect_err(|_| drop(fs::remove_file(&draft)))
}

/// Lets this process hold as many connections as the system allows. Shells often start it at 256.
#[cfg(feature = "cli")]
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

/// How many files and sockets this process may hold, where the system has such a limit.
#[cfg(feature = "cli")]
pub fn open_file_limit() -> Option<u64> {
    #[cfg(unix)]
    return rustix::process::getrlimit(rustix::process::Resource::Nofile).current;
    #[cfg(windows)]
    None
}

/// Whether `error` is the system's own, and says that it is out of descriptors, processes or
/// memory.
#[cfg(feature = "cli")]
pub fn is_shortage(error: &io::Error) -> bool {
    #[cfg(unix)]
    let codes = {
        use rustix::io::Errno;
        [Errno::MFILE, Errno::NFILE, Errno::NOMEM, Errno::NOBUFS, Errno::AGAIN]
            .map(Errno::raw_os_error)
    };
    // Too many open files, not enough memory, and the two that Winsock has for the same.
    #[cfg(windows)]
    let codes = [4, 8, 10024, 10055];
    error.raw_os_error().is_some_and(|code| codes.contains(&code))
}

/// Adds the path to an error, which the standard library leaves out.
pub fn about(path: &Path) -> impl Fn(io::Error) -> io::Error {
    move |error| io::Error::new(error.kind(), format!("{}: {error}", path.display()))
}

/// Whether users other than the owner have access to `path`.
#[cfg(unix)]
pub(crate) fn is_exposed(path: &Path) -> bool {
    path.metadata().is_ok_and(|file| std::os::unix::fs::MetadataExt::mode(&file) & 0o077 != 0)
}

/// Windows access lists are not read.
#[cfg(windows)]
pub(crate) fn is_exposed(_: &Path) -> bool {
    false
}

#[cfg(all(test, unix))]
mod tests {
    use std::os::fd::AsRawFd;
    use std::os::unix::fs::{FileTypeExt, PermissionsExt, symlink};

    use super::*;

    #[test]
    fn a_replaced_file_keeps_its_link_and_its_readers() {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("file");
        let link = folder.path().join("link");
        fs::write(&file, "old").and_then(|()| symlink("file", &link)).unwrap();
        fs::set_permissions(&file, PermissionsExt::from_mode(0o640)).unwrap();

        for (readers, text, mode) in
            [(Readers::Usual, "new", 0o640), (Readers::Owner, "key", 0o600)]
        {
            replace(&link, readers, text.as_bytes()).unwrap();
            assert!(link.is_symlink());
            assert_eq!(fs::read_to_string(&file).unwrap(), text);
            assert_eq!(file.metadata().unwrap().permissions().mode() & 0o777, mode);
        }
    }

    #[test]
    fn a_pipe_is_written_to() {
        let folder = tempfile::tempdir().unwrap();
        let pipe = folder.path().join("pipe");
        assert!(std::process::Command::new("mkfifo").arg(&pipe).status().unwrap().success());
        let mut reader = File::options().read(true).write(true).open(&pipe).unwrap();

        replace(&pipe, Readers::Usual, b"new").unwrap();
        assert!(pipe.metadata().unwrap().file_type().is_fifo());
        let mut read = [0; 3];
        reader.read_exact(&mut read).unwrap();
        assert_eq!(&read, b"new");
    }

    #[test]
    fn a_file_that_the_shell_has_opened_loses_nothing() {
        let mut log = tempfile::NamedTempFile::new().unwrap();
        log.write_all(b"old ").unwrap();
        let descriptor = format!("/dev/fd/{}", log.as_raw_fd());
        replace(descriptor.as_ref(), Readers::Usual, b"new").unwrap();
        assert_eq!(fs::read_to_string(log).unwrap(), "old new");
    }
}
