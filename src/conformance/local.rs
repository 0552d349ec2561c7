//! The cases, requirements and cassettes that a gateway's author keeps in their own repository.
//!
//! ```text
//! DIR/requirements*.yaml    requirements
//! DIR/cassettes/**          cassettes, which the fake reads
//! DIR/**/NAME.yaml          the case gateway/local/NAME
//! ```

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use super::Error;
use super::data::{self, File};
use crate::platform::files;

const CASSETTES: &str = "cassettes";
const MAX_FILE_BYTES: u64 = 16 << 20;

/// The files of every folder that a run was given.
#[derive(Debug, Clone, Default)]
pub struct Local {
    /// Each with its name: its path in its folder, without the extension.
    pub cases: Vec<(String, File)>,
    pub requirements: Vec<File>,
    pub cassette_folders: Vec<PathBuf>,
}

impl Local {
    /// Reads `paths`, each a folder or one case. The `targets` may lie among the cases.
    pub fn load(paths: &[PathBuf], targets: &[PathBuf]) -> Result<Self, Error> {
        let mut local = Self::default();
        let mut read: BTreeSet<_> =
            targets.iter().filter_map(|path| path.canonicalize().ok()).collect();
        for path in paths {
            let found = yaml_files(path)?;
            if found.iter().all(|file| data::is_requirements(file)) {
                return Err(Error::invalid(path.display(), "there is no case file (*.yaml) here"));
            }
            for file in found {
                if read.insert(file.canonicalize().map_err(files::about(&file))?) {
                    local.add(path, &file)?;
                }
            }
            let cassettes = path.join(CASSETTES);
            if cassettes.is_dir() && !yaml_files(&cassettes)?.is_empty() {
                local.cassette_folders.push(cassettes);
            }
        }
        Ok(local)
    }

    /// Every case and requirements file.
    pub fn files(&self) -> impl Iterator<Item = &File> {
        self.cases.iter().map(|(_, file)| file).chain(&self.requirements)
    }

    fn add(&mut self, folder: &Path, path: &Path) -> Result<(), Error> {
        let bytes = files::read(path, MAX_FILE_BYTES)?;
        let file = File { path: path.display().to_string(), bytes: bytes.into() };
        if data::is_requirements(path) {
            self.requirements.push(file);
            return Ok(());
        }
        let name = case_name(folder, path);
        if let Some((_, other)) = self.cases.iter().find(|(other, _)| *other == name) {
            let cause = format!("{} is also the case local/{name}", other.path);
            return Err(Error::invalid(&file.path, cause));
        }
        self.cases.push((name, file));
        Ok(())
    }
}

fn case_name(folder: &Path, file: &Path) -> String {
    let folder = if folder == file { file.parent().unwrap_or(folder) } else { folder };
    let name = file.strip_prefix(folder).unwrap_or(file).with_extension("");
    Vec::from_iter(name.iter().map(|part| part.to_string_lossy())).join("/")
}

/// `path` if it is a file, or else the YAML files under it that are neither hidden nor cassettes.
fn yaml_files(path: &Path) -> Result<Vec<PathBuf>, Error> {
    let is_wanted = |entry: &DirEntry| {
        let is_cassettes = entry.depth() == 1 && entry.file_name() == CASSETTES;
        entry.depth() == 0 || !(is_cassettes || data::is_hidden(entry.path()))
    };
    let mut found = Vec::new();
    let walk = WalkDir::new(path).follow_links(true).sort_by_file_name();
    for entry in walk.into_iter().filter_entry(is_wanted) {
        let entry = entry.map_err(Error::harness)?;
        let extension = entry.path().extension().unwrap_or_default().to_ascii_lowercase();
        let is_yaml = extension == "yaml" || extension == "yml";
        if !entry.file_type().is_dir() && (is_yaml || entry.depth() == 0) {
            found.push(entry.into_path());
        }
    }
    Ok(found)
}
