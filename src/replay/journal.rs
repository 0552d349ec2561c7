//! The cassette file while it is being recorded: valid after every exchange, whatever comes next.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::RecordOptions;
use crate::cassette::{Cassette, Exchange, MAX_FILE_BYTES, Provenance, Redactor, store};
use crate::platform::files::about;

/// A name that is learnt late may stand in exchanges already written, and a crash would leave it
/// there. So the file is rewritten, but only this often and only while that is quick.
const MAX_REWRITES: u32 = 8;
const MAX_REWRITE_BYTES: u64 = 1 << 20;

pub(super) struct Journal {
    path: PathBuf,
    options: RecordOptions,
    redactor: Redactor,
    /// Open for appending, once the old cassette, if any, has been replaced.
    file: Option<File>,
    length: u64,
    rewrites: u32,
    /// Whether the path was free, and so should be again if nothing is recorded.
    created: bool,
    _lock: Lock,
}

impl Journal {
    pub fn create(path: &Path, options: RecordOptions) -> io::Result<Self> {
        store::create_parent(path)?;
        let lock = Lock::take(path)?;
        let created = !store::may_replace(path, options.overwrite)?;
        let mut journal = Self {
            path: path.into(),
            redactor: Redactor::new(options.rules.clone()),
            options,
            file: None,
            length: 0,
            rewrites: 0,
            created,
            _lock: lock,
        };
        // An old cassette stays until there is something to put in its place.
        if created {
            journal.rewrite(Vec::new())?;
        }
        Ok(journal)
    }

    /// Adds `exchange`. `all` gives every exchange so far, should the file have to be rewritten.
    pub fn append(
        &mut self,
        exchange: Exchange,
        all: impl FnOnce() -> Vec<Exchange>,
    ) -> io::Result<()> {
        let known = self.redactor.identities();
        let text = self.redactor.exchange(exchange).to_appendix()?;
        if self.length + text.len() as u64 > MAX_FILE_BYTES {
            let message = format!("the cassette would pass the limit of {MAX_FILE_BYTES} bytes");
            return Err(about(&self.path)(io::Error::new(io::ErrorKind::QuotaExceeded, message)));
        }
        let Some(file) = &mut self.file else { return self.rewrite(all()) };
        if let Err(error) = file.write_all(text.as_bytes()) {
            // A reader would skip a torn end, but the next exchange must not land behind it.
            let _ = file.set_len(self.length);
            return Err(about(&self.path)(error));
        }
        self.length += text.len() as u64;
        let learnt_a_name = self.redactor.identities() > known;
        if learnt_a_name && self.rewrites < MAX_REWRITES && self.length <= MAX_REWRITE_BYTES {
            self.rewrites += 1;
            let all = all();
            if all.len() > 1 {
                self.rewrite(all)?;
            }
        }
        Ok(())
    }

    /// Replaces the file with the finished cassette, or leaves things as they were if it is empty.
    pub fn finish(mut self, exchanges: Vec<Exchange>) -> io::Result<()> {
        self.file = None;
        match (exchanges.is_empty(), self.created) {
            (true, true) => fs::remove_file(&self.path).map_err(about(&self.path)),
            (true, false) => Ok(()),
            // A fresh redactor numbers its placeholders in the sorted order.
            (false, _) => {
                let cassette = self.cassette(exchanges);
                Redactor::new(self.options.rules.clone()).cassette(cassette).save(&self.path)
            }
        }
    }

    fn rewrite(&mut self, exchanges: Vec<Exchange>) -> io::Result<()> {
        let cassette = Cassette { unfinished: true, ..self.cassette(exchanges) };
        // Windows cannot replace a file that is open.
        let was_open = self.file.take().is_some();
        let saved = self.redactor.cassette(cassette).save(&self.path);
        if saved.is_ok() || was_open {
            let file = File::options().append(true).open(&self.path).map_err(about(&self.path))?;
            self.length = file.metadata()?.len();
            self.file = Some(file);
        }
        saved
    }

    fn cassette(&self, exchanges: Vec<Exchange>) -> Cassette {
        let RecordOptions { title, origin, matching, kept, .. } = &self.options;
        let mut cassette = kept.clone().unwrap_or_else(|| Cassette {
            title: title.clone(),
            ..Cassette::new(Provenance::recorded_today(origin.trim_end_matches('/')), Vec::new())
        });
        cassette.matching.extend(matching);
        cassette.exchanges.extend(exchanges);
        Cassette { unfinished: false, ..cassette }
    }
}

/// Keeps a second recorder away. It is a hidden file beside the cassette, since that gets replaced.
struct Lock {
    path: PathBuf,
    _file: File,
}

impl Lock {
    fn take(cassette: &Path) -> io::Result<Self> {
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

impl Drop for Lock {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.path);
    }
}
