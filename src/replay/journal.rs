//! The cassette file while it is being recorded: valid after every exchange, whatever comes next.

use std::fs::{self, File};
use std::io::{self, BufWriter, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::cassette_lock::CassetteLock;
use super::spool::{Spool, Stored};
use super::stable::{self, Position, Previous};
use super::{RecordOptions, Recorded};
use crate::cassette::{Cassette, MAX_FILE_BYTES, Provenance, Redactor, Request, store};
use crate::platform::files::{self, Readers, about};

/// A secret that is learnt late is nearly always in one of this many exchanges before it.
const RECENT: usize = 4;
/// All earlier exchanges are searched again too, until the bytes searched exceed the file's length
/// by this much. A secret in every exchange would otherwise take quadratic time.
const SEARCH_ALLOWANCE_BYTES: u64 = 8 << 20;

/// Where a finished cassette goes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Destination {
    Cassette,
    Draft,
}

pub(super) struct Journal {
    cassette: PathBuf,
    /// The file that grows: the draft if there is one, or else the cassette.
    path: PathBuf,
    /// The cassette, without its exchanges.
    head: Cassette,
    redactor: Redactor,
    spool: Arc<Spool>,
    entries: Vec<Entry>,
    /// How many of the entries are from the cassette that is being added to.
    kept: usize,
    previous: Previous,
    /// Open once the old cassette, if any, has been replaced.
    file: Option<File>,
    length: u64,
    /// Whether `path` has been written, and so should go if nothing is recorded.
    is_created: bool,
    lost: usize,
    /// The redactor's discoveries when the recent entries, and all of them, were last searched.
    recent_searched_at: u64,
    all_searched_at: u64,
    searched_again_bytes: u64,
    _lock: CassetteLock,
}

struct Entry {
    stored: Stored,
    /// `None` for an exchange that is kept.
    position: Option<Position>,
    request_key: u64,
    /// Where its text starts in the file, or would have if writing had not failed.
    offset: u64,
    text_hash: u64,
}

impl Journal {
    pub fn create(cassette: &Path, options: RecordOptions) -> io::Result<(Self, Arc<Spool>)> {
        let RecordOptions { title, origin, rules, matching, overwrite, kept, draft, .. } = options;
        store::create_parent(cassette)?;
        let lock = CassetteLock::take(cassette)?;
        let exists = store::may_replace(cassette, overwrite)?;
        let spool = Arc::new(Spool::new(&folder_of(cassette)?).map_err(about(cassette))?);

        let provenance = Provenance::recorded_today(origin.trim_end_matches('/'));
        let new = || Cassette { title, ..Cassette::new(provenance, Vec::new()) };
        let mut head = kept.unwrap_or_else(new);
        head.matching.extend(&matching);
        let mut redactor = Redactor::new(rules);
        let mut entries = Vec::new();
        for exchange in std::mem::take(&mut head.exchanges) {
            redactor.learn(&exchange);
            let stored = Stored::InMemory(exchange.into());
            entries.push(Entry { stored, position: None, request_key: 0, offset: 0, text_hash: 0 });
        }
        let mut journal = Self {
            cassette: cassette.into(),
            path: draft.unwrap_or_else(|| cassette.into()),
            head,
            redactor,
            spool: spool.clone(),
            kept: entries.len(),
            entries,
            previous: Previous::default(),
            file: None,
            length: 0,
            is_created: false,
            lost: 0,
            recent_searched_at: 0,
            all_searched_at: 0,
            searched_again_bytes: 0,
            _lock: lock,
        };
        // An old cassette stays until there is something to put in its place.
        if !exists && journal.path == journal.cassette {
            journal.open()?;
        }
        Ok((journal, spool))
    }

    /// Starts the file, with the exchanges so far.
    fn open(&mut self) -> io::Result<()> {
        if !self.is_created {
            self.previous = Previous::load(&self.cassette);
        }
        let head = Cassette { unfinished: true, ..self.head.clone() };
        self.redactor.cassette(head).save(&self.path)?;
        self.is_created = true;
        let file = File::options().write(true).open(&self.path).map_err(about(&self.path))?;
        self.length = file.metadata()?.len();
        self.file = Some(file);
        for entry in &mut self.entries {
            entry.offset = self.length;
            entry.text_hash = 0;
        }
        self.search_again(0)
    }

    /// Learns the secrets of a request that has only begun. An earlier reply may have held them.
    pub fn learn_head(&mut self, request: &Request) {
        self.redactor.learn_head(request);
        self.search_recent();
    }

    /// Adds an exchange. If it cannot be written now, it is tried again at the end.
    pub fn append(&mut self, stored: Stored, position: Position) {
        let opened = if self.file.is_none() { self.open() } else { Ok(()) };
        let exchange = self.spool.load(&stored).map(|raw| self.redactor.exchange(raw));
        let request_key = exchange.as_ref().map_or(0, |exchange| stable::request_key(exchange));
        let text = exchange.and_then(|exchange| exchange.to_journal_entry());
        if text.as_ref().is_ok_and(|text| self.length + text.len() as u64 > MAX_FILE_BYTES) {
            let path = self.path.display();
            tracing::error!(
                "an exchange is not recorded: {path} would pass {MAX_FILE_BYTES} bytes"
            );
            self.lost += 1;
            return;
        }
        self.search_recent();
        let offset = self.length;
        let text_hash = text.as_ref().map_or(0, stable::hash);
        self.entries.push(Entry {
            stored,
            position: Some(position),
            request_key,
            offset,
            text_hash,
        });
        let written = opened.and(text).and_then(|text| self.write_at(offset, &mut text.as_bytes()));
        if let Err(error) = written {
            tracing::error!("an exchange is not saved until the recording ends: {error}");
        }
    }

    fn search_recent(&mut self) {
        let discoveries = self.redactor.discoveries();
        if self.recent_searched_at != discoveries {
            self.recent_searched_at = discoveries;
            self.search_again_or_log(self.entries.len().saturating_sub(RECENT));
        }
    }

    /// How many bytes [`search_all`](Self::search_all) has to search, if it is due.
    pub fn overdue_bytes(&self) -> Option<u64> {
        let is_affordable = self.searched_again_bytes <= SEARCH_ALLOWANCE_BYTES + self.length;
        let is_due = self.all_searched_at != self.redactor.discoveries() && is_affordable;
        is_due.then_some(self.length)
    }

    pub fn search_all(&mut self) {
        self.all_searched_at = self.redactor.discoveries();
        if self.entries.len() > RECENT {
            self.searched_again_bytes += self.length;
            self.search_again_or_log(0);
        }
    }

    fn search_again_or_log(&mut self, first: usize) {
        if let Err(error) = self.search_again(first) {
            tracing::error!("a secret may stay in the file until the recording ends: {error}");
        }
    }

    /// Redacts the entries from `first` on again, and rewrites the file from the first that
    /// changes.
    fn search_again(&mut self, first: usize) -> io::Result<()> {
        if self.file.is_none() {
            return Ok(());
        }
        // The new tail goes to a temporary file first, so the cassette lacks it only for the copy.
        let mut rewritten: Option<(u64, File)> = None;
        let mut moves = Vec::new();
        for index in first..self.entries.len() {
            let Entry { stored, offset, text_hash, .. } = &self.entries[index];
            let text = self.redactor.exchange(self.spool.load(stored)?).to_journal_entry()?;
            if rewritten.is_none() && stable::hash(&text) != *text_hash {
                rewritten = Some((*offset, tempfile::tempfile_in(folder_of(&self.path)?)?));
            }
            if let Some((start, end)) = &mut rewritten {
                moves.push((index, *start + end.stream_position()?, stable::hash(&text)));
                end.write_all(text.as_bytes())?;
            }
        }
        let Some((start, mut end)) = rewritten else { return Ok(()) };
        end.rewind()?;
        let written = self.write_at(start, &mut end);
        for (index, offset, text_hash) in moves {
            self.entries[index].offset = offset.min(self.length);
            self.entries[index].text_hash = text_hash;
        }
        written
    }

    /// Makes `text` the end of the file, from `offset` on.
    fn write_at(&mut self, offset: u64, text: &mut impl io::Read) -> io::Result<()> {
        let Some(file) = &mut self.file else { return Ok(()) };
        let cut = if offset < self.length { file.set_len(offset) } else { Ok(()) };
        let written = cut
            .and_then(|()| file.seek(SeekFrom::Start(offset)))
            .and_then(|_| io::copy(text, file));
        self.length = offset + written.as_ref().unwrap_or(&0);
        if written.is_err() {
            // A reader would skip a torn end, but the next exchange must not land behind it.
            let _ = file.set_len(offset);
        }
        written.map(drop).map_err(about(&self.path))
    }

    /// Writes the finished cassette, or leaves things as they were if nothing was recorded.
    pub fn finish(mut self, destination: Destination) -> io::Result<Recorded> {
        // Windows cannot replace a file that is open.
        self.file = None;
        let saved = self.entries.len() - self.kept;
        let target = match destination {
            Destination::Cassette => self.cassette.clone(),
            Destination::Draft => self.path.clone(),
        };
        self.redactor.start_over();
        if saved > 0 {
            files::replace_with(&target, Readers::Usual, |file| self.write_finished(file))?;
        }
        if self.is_created && (saved == 0 || target != self.path) {
            fs::remove_file(&self.path).map_err(about(&self.path))?;
        }
        let hidden = self.redactor.summary();
        Ok(Recorded { exchanges: Vec::new(), saved, lost: self.lost, hidden })
    }

    fn write_finished(&mut self, file: &mut File) -> io::Result<()> {
        let positions: Vec<_> =
            self.entries.iter().filter_map(|entry| entry.position.as_ref()).collect();
        let new = stable::order(&positions).into_iter().map(|index| self.kept + index);
        let mut previous = std::mem::take(&mut self.previous);
        let new =
            previous.order(new.map(|index| (self.entries[index].request_key, index)).collect());

        let mut head_text = Vec::new();
        let head = self.redactor.cassette(Cassette { unfinished: false, ..self.head.clone() });
        head.write_yaml(&mut head_text)?;
        let mut out = BufWriter::with_capacity(1 << 16, file);
        out.write_all(&head_text)?;
        for index in (0..self.kept).chain(new) {
            let mut exchange =
                self.redactor.exchange(self.spool.load(&self.entries[index].stored)?);
            if let Some(chunks) = previous.chunks(&exchange) {
                exchange.rechunk(chunks);
            }
            out.write_all(exchange.to_yaml()?.as_bytes())?;
        }
        if let Some(provenance) = previous.provenance(&head.provenance) {
            let mut dated = Vec::new();
            self.redactor
                .cassette(Cassette { provenance, ..head.into_inner() })
                .write_yaml(&mut dated)?;
            // Every date is as long as any other, unless someone has edited it.
            if dated.len() == head_text.len() {
                out.rewind()?;
                out.write_all(&dated)?;
            }
        }
        out.flush()
    }
}

fn folder_of(file: &Path) -> io::Result<PathBuf> {
    let mut path = std::path::absolute(file)?;
    path.pop();
    Ok(path)
}

#[cfg(test)]
mod tests;
