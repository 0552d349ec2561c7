//! The files under `conformance/`, embedded so that the binary works in any folder.

use std::borrow::Cow;
use std::path::Path;

use include_dir::{Dir, DirEntry, include_dir};
use serde::de::DeserializeOwned;

use super::Error;
use super::mistake::Mistake;
use crate::yaml;

static ROOT: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/conformance");

/// One file of a suite: embedded, or read from the user's folder.
#[derive(Debug, Clone)]
pub struct File {
    /// As the user gave it, or else from the repository's root, with forward slashes.
    pub path: String,
    pub bytes: Cow<'static, [u8]>,
}

impl File {
    /// Reads the file as YAML.
    pub fn parse<T: DeserializeOwned>(&self) -> Result<T, Error> {
        yaml::from_slice(&self.bytes).map_err(|error| Error::invalid(&self.path, error))
    }

    /// An error that names this file, and the line.
    pub(super) fn mistake(&self, mistake: Mistake) -> Error {
        mistake.in_file(&self.path, &self.bytes)
    }
}

/// The file at `path` under `conformance/`.
pub fn file(path: &str) -> Result<File, Error> {
    let found = ROOT.get_file(path).map(embedded);
    found.ok_or_else(|| Error::invalid(path, "no such file is built in"))
}

/// Every file at any depth in `folder` under `conformance/`, sorted by path.
pub fn files(folder: &str) -> Vec<File> {
    let mut found = Vec::new();
    let mut pending = Vec::from_iter(ROOT.get_dir(folder));
    while let Some(dir) = pending.pop() {
        for entry in dir.entries() {
            match entry {
                DirEntry::Dir(dir) => pending.push(dir),
                DirEntry::File(file) if is_hidden(file.path()) => {}
                DirEntry::File(file) => found.push(embedded(file)),
            }
        }
    }
    found.sort_by(|a, b| a.path.trim_end_matches(".yaml").cmp(b.path.trim_end_matches(".yaml")));
    found
}

/// Whether the file is called `requirements*`, in any letter case.
pub(super) fn is_requirements(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    name.to_lowercase().starts_with("requirements")
}

/// Such as a file browser or an editor leaves behind.
pub(super) fn is_hidden(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.to_string_lossy().starts_with('.'))
}

fn embedded(file: &'static include_dir::File<'static>) -> File {
    File {
        path: format!("conformance/{}", file.path().display()).replace('\\', "/"),
        bytes: file.contents().into(),
    }
}
