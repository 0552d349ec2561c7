//! SQLite files that survive a crash and that several processes can share.

use std::path::{Path, PathBuf};
use std::time::Duration;

use rusqlite::Connection;
use rusqlite_migration::{M, Migrations};

use super::files;

type BoxError = Box<dyn std::error::Error + Send + Sync>;

/// How long a connection waits for another's lock.
pub const BUSY_TIMEOUT: Duration = Duration::from_secs(10);

/// A database could not be opened.
#[derive(Debug, thiserror::Error)]
#[error("{}: {cause}", path.display())]
pub struct OpenError {
    path: PathBuf,
    cause: BoxError,
}

/// Opens or creates the database at `path`. `schema` holds one SQL script for each format version.
pub fn open(path: &Path, schema: &[&str]) -> Result<Connection, OpenError> {
    let open = || -> Result<_, BoxError> {
        if let Some(folder) = path.parent() {
            files::create_private_folder(folder)?;
        }
        // Neither the switch to WAL nor a migration waits its turn, so openers queue here.
        let _opening = files::lock(&path.with_extension("opening"))?;
        if !path.exists() {
            // SQLite gives its journal the permissions of the database.
            files::replace(path, files::Readers::Owner, b"")?;
        }
        let mut connection = Connection::open(path)?;
        connection.busy_timeout(BUSY_TIMEOUT)?;
        let version: u32 = connection.pragma_query_value(None, "user_version", |row| row.get(0))?;
        let known = schema.len();
        if version as usize > known {
            return Err(
                format!("format version {version} is newer than {known}; upgrade tabtape").into()
            );
        }
        connection.execute_batch("PRAGMA journal_mode = WAL; PRAGMA foreign_keys = ON;")?;
        Migrations::from_iter(schema.iter().map(|script| M::up(script)))
            .to_latest(&mut connection)?;
        Ok(connection)
    };
    open().map_err(|cause| OpenError { path: path.to_owned(), cause })
}
