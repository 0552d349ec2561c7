//! One owner's view of the history that every Brain process shares.
//!
//! A conversation or job is found only through a query that names the owner, and each change is
//! one transaction: a turn's question, its answer and its job's result are stored together or not
//! at all.

mod columns;
mod conversations;
mod jobs;
mod workers;

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::time::Duration;

use rusqlite::{Connection, TransactionBehavior};

pub(super) use self::columns::now;
pub use self::conversations::{Conversation, Message, Page, Selector};
pub use self::jobs::{Job, Kind, MAX_UNFINISHED, Receipt, State};
use self::workers::Worker;
use super::error::{Error, Result};
pub use super::role::Role;
use crate::platform::{database, files};

const SCHEMA: &[&str] = &[include_str!("schema.sql")];

/// The history, as one process of one owner sees it.
pub struct Store {
    connection: Connection,
    owner: String,
    worker: Worker,
    /// SQLite's counts of other connections' commits and of our own changes, at the last poll.
    seen: (i64, u64),
    /// Whether removed text may still be on the disk. See [`Self::erase`].
    must_erase: bool,
}

impl Store {
    /// Opens or creates the history in `folder`.
    pub fn open(folder: &Path, owner: String) -> Result<Self> {
        let mut connection = database::open(&path(folder), SCHEMA)?;
        // Deleted conversations must not stay readable in the file's free pages.
        connection.pragma_update(None, "secure_delete", true)?;
        connection.set_transaction_behavior(TransactionBehavior::Immediate);
        let registering = connection.transaction()?;
        let worker = Worker::register(&folder.join("workers"))?;
        drop(registering);
        // An earlier process may have ended while a reader kept it from erasing.
        Ok(Self { connection, owner, worker, seen: (0, 0), must_erase: true })
    }

    /// Whether [`Self::erase`] has work left.
    pub fn must_erase(&self) -> bool {
        self.must_erase
    }

    /// Erases removed text, which stays in the write-ahead log or in the file itself until a
    /// checkpoint. That cannot finish while another connection is in the middle of a read, which is
    /// waited out for `patience`.
    pub fn erase(&mut self, patience: Duration) -> Result<()> {
        self.must_erase = true;
        self.connection.busy_timeout(patience)?;
        let is_blocked =
            self.connection.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |row| row.get("busy"));
        self.connection.busy_timeout(database::BUSY_TIMEOUT)?;
        self.must_erase = is_blocked?;
        Ok(())
    }

    /// Whether anything has changed since the last call, counting a process that died with work
    /// in hand.
    pub fn poll(&mut self) -> Result<bool> {
        self.interrupt_orphans()?;
        let theirs = self.connection.pragma_query_value(None, "data_version", |row| row.get(0))?;
        let counts = (theirs, self.connection.total_changes());
        let has_changed = self.seen != counts;
        self.seen = counts;
        Ok(has_changed)
    }
}

/// The history's file in `folder`.
pub fn path(folder: &Path) -> PathBuf {
    folder.join("history.sqlite")
}

/// Checks that this version can open the history in `folder`, if there is one.
///
/// It reads the [header](https://sqlite.org/fileformat.html#the_database_header) itself,
/// since even a read-only connection creates files.
pub fn inspect(folder: &Path) -> Result<()> {
    let path = path(folder);
    let mut header = Vec::new();
    match File::open(&path).and_then(|file| file.take(64).read_to_end(&mut header)) {
        Ok(0) => return Ok(()),
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(()),
        read => read.map_err(files::about(&path))?,
    };
    let refuse = |why: &str| Err(Error::Refused(format!("{}: {why}", path.display())));
    let after_magic = header.strip_prefix(b"SQLite format 3\0");
    let Some(user_version) = after_magic.and_then(|rest| rest.get(44..)?.last_chunk()) else {
        return refuse("not an SQLite database");
    };
    let version = u32::from_be_bytes(*user_version) as usize;
    if version > SCHEMA.len() {
        return refuse(&format!("format version {version} is newer than {}", SCHEMA.len()));
    }
    Ok(())
}
