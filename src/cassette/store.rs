//! Cassettes on disk: finding, reading and replacing them.

use std::fs;
use std::io::{self, BufWriter};
use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use super::{Cassette, FormatError, Redacted};
use crate::platform::files::{self, Readers};

/// The longest cassette or HAR file that is read.
pub const MAX_FILE_BYTES: u64 = 512 << 20;

pub(crate) const EXTENSIONS: &[&str] = &["yaml", "yml"];

/// Why cassettes could not be loaded.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum LoadError {
    /// A file or folder could not be read.
    #[error(transparent)]
    Io(#[from] io::Error),
    /// A file is not a cassette.
    #[error("{path}: {cause}", path = .0.display(), cause = .1)]
    Format(PathBuf, FormatError),
    /// A file is not a HAR.
    #[error("{path}: {cause}", path = .0.display(), cause = .1)]
    #[cfg(feature = "tools")]
    Har(PathBuf, super::har::HarError),
    /// A file is not a vcrpy or VCR cassette.
    #[error("{path}: not a vcrpy or VCR cassette: {cause}", path = .0.display(), cause = .1)]
    #[cfg(feature = "tools")]
    Vcr(PathBuf, super::vcr::VcrError),
    /// A HAR file was given in place of a cassette.
    #[error("{}: a HAR is not a cassette; `tabtape cassette import` makes it one", .0.display())]
    NotImported(PathBuf),
    /// A folder has nothing to load.
    #[error("{}: the folder holds no .yaml or .yml file", .0.display())]
    NoCassettes(PathBuf),
}

impl Cassette {
    /// Reads a cassette file.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, LoadError> {
        let path = path.as_ref();
        Self::from_yaml(&files::read(path, MAX_FILE_BYTES)?).map_err(|cause| {
            if has_extension(path, &["har"]) {
                LoadError::NotImported(path.into())
            } else {
                LoadError::Format(path.into(), cause)
            }
        })
    }

    /// Reads a file, or every cassette in a folder and its subfolders, in the order of their paths.
    pub fn load_all(path: impl AsRef<Path>) -> Result<Vec<(PathBuf, Self)>, LoadError> {
        let found = find(path.as_ref(), EXTENSIONS)?;
        found.into_iter().map(|path| Self::load(&path).map(|cassette| (path, cassette))).collect()
    }
}

impl Redacted<Cassette> {
    /// Writes the cassette to `path`, replacing any file there in one step.
    pub fn save(&self, path: impl AsRef<Path>) -> io::Result<()> {
        files::replace_with(path.as_ref(), Readers::Usual, |file| {
            self.write_yaml(BufWriter::with_capacity(1 << 16, file))
        })
    }
}

/// Makes the folder that `path` is to be written in.
pub(crate) fn create_parent(path: &Path) -> io::Result<()> {
    path.parent().map_or(Ok(()), |folder| fs::create_dir_all(folder).map_err(files::about(folder)))
}

/// Whether a file is at `path`. One that is there is an error, unless told to `overwrite`.
pub(crate) fn may_replace(path: &Path, overwrite: bool) -> io::Result<bool> {
    let refuse = |kind, message| Err(files::about(path)(io::Error::new(kind, message)));
    match path.metadata() {
        Err(_) => Ok(false),
        Ok(there) if !there.is_file() => refuse(io::ErrorKind::InvalidInput, "it is not a file"),
        // An empty file is what `mktemp` leaves, and has nothing to lose.
        Ok(there) if overwrite || there.len() == 0 => Ok(true),
        Ok(_) => refuse(io::ErrorKind::AlreadyExists, "the file exists; --force replaces it"),
    }
}

/// `path` itself if it is a file; else the files under it with one of `extensions`, sorted.
///
/// Hidden entries are skipped: they are editors' copies, locks and `.git`.
pub(crate) fn find(path: &Path, extensions: &[&str]) -> Result<Vec<PathBuf>, LoadError> {
    if !path.is_dir() {
        return Ok(vec![path.into()]);
    }
    let is_visible = |entry: &DirEntry| {
        entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".")
    };
    let mut found = Vec::new();
    for entry in WalkDir::new(path).follow_links(true).into_iter().filter_entry(is_visible) {
        match entry {
            Ok(entry) if !entry.file_type().is_dir() && has_extension(entry.path(), extensions) => {
                found.push(entry.into_path());
            }
            // A link may lead back to a folder above it.
            Err(error) if error.loop_ancestor().is_none() => {
                return Err(io::Error::from(error).into());
            }
            _ => {}
        }
    }
    found.sort();
    if found.is_empty() { Err(LoadError::NoCassettes(path.into())) } else { Ok(found) }
}

/// Whether `path` ends in one of `extensions`, in any letter case.
pub(crate) fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|its| extensions.iter().any(|one| its.eq_ignore_ascii_case(one)))
}
