//! Writes a set of cassettes out, for someone who wants to read or edit one.

use std::path::Path;

use super::cassettes::Cassettes;
use super::error::Error;
use super::wire;
use crate::cassette::{Redactor, Rules, store};
use crate::platform::files::{self, Readers};

impl Cassettes {
    /// Writes each flow, derived ones too, as `NAME.yaml` in `folder`, with the `wire.yaml` that
    /// fits them. If any of those files exists, it writes none.
    pub fn export(&self, folder: &Path) -> Result<(), Error> {
        let path_of = |name: &str| folder.join(format!("{name}.yaml"));
        if let Some(taken) = self.names().chain(["wire"]).map(path_of).find(|path| path.exists()) {
            return Err(Error::File(taken, "the file exists; export to a new folder".into()));
        }
        store::create_parent(&path_of("wire"))?;
        for name in self.names() {
            let cassette = self.get(name).ok_or_else(|| Error::UnknownCassette(name.into()))?;
            Redactor::new(Rules::default()).cassette(cassette.clone()).save(path_of(name))?;
        }
        // The built-in file has comments that are worth keeping.
        let current = |line: &str| {
            let name = line.split_once(": ").map(|(name, _)| name);
            let role = self.wire().roles().iter().find(|role| Some(&*role.name) == name);
            role.map_or(line.into(), |role| role.line(&role.values)) + "\n"
        };
        let text: String = wire::BUILTIN.lines().map(current).collect();
        Ok(files::replace(&path_of("wire"), Readers::Usual, text.as_bytes())?)
    }
}
