//! Checks files for secrets, with the rules that would have removed them.

use std::fmt;
use std::path::{Path, PathBuf};

use memchr::{memchr_iter, memmem};

use super::store::{self, has_extension};
use super::{Cassette, Exchange, Finding, LoadError, MAX_FILE_BYTES, Redactor, Rules, har};
use crate::platform::files;

/// What a scan found.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Scan {
    /// How many files were read.
    pub files: usize,
    /// The secrets, without their values.
    pub leaks: Vec<Leak>,
    /// The cassettes whose recorder died. A scan cannot clear one: an early exchange may still hold
    /// a secret, while the later exchange that named it now has only its placeholder.
    pub unfinished: Vec<PathBuf>,
}

/// Where a secret is, and what kind it is.
#[derive(Debug, PartialEq, Eq)]
pub struct Leak {
    /// The file.
    pub path: PathBuf,
    /// The line that holds it, or on which its exchange starts.
    pub line: Option<usize>,
    /// What and where it is, for a person.
    pub description: String,
}

impl fmt::Display for Leak {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let line = self.line.map(|line| format!(":{line}")).unwrap_or_default();
        write!(out, "{}{line}: {}", self.path.display(), self.description)
    }
}

/// Scans cassettes, HAR files, the folders that hold them, and any other file as text.
pub fn scan(paths: &[PathBuf], rules: &Rules) -> Result<Scan, LoadError> {
    // One redactor, so that a secret which one file names is found in the next.
    let mut scanner = Scanner { redactor: Redactor::new(rules.clone()), scan: Scan::default() };
    for root in paths {
        for path in store::find(root, &["yaml", "yml", "har"])? {
            scanner.file(&path)?;
        }
    }
    Ok(scanner.scan)
}

struct Scanner {
    redactor: Redactor,
    scan: Scan,
}

impl Scanner {
    fn file(&mut self, path: &Path) -> Result<(), LoadError> {
        let text = files::read(path, MAX_FILE_BYTES)?;
        self.scan.files += 1;
        if has_extension(path, &["har"]) {
            let archive = har::read(&text, path.parent());
            let archive = archive.map_err(|cause| LoadError::Har(path.into(), cause))?;
            let entries: Vec<_> = archive.exchanges().collect();
            entries.iter().for_each(|(_, exchange)| self.redactor.learn(exchange));
            for (number, exchange) in &entries {
                self.exchange(path, None, &format!("entry {number}"), exchange);
            }
        } else if is_meant_as_cassette(path, &text) {
            let cassette = Cassette::from_yaml(&text);
            let cassette = cassette.map_err(|cause| LoadError::Format(path.into(), cause))?;
            self.cassette(path, &cassette, &text);
        } else {
            let (offsets, found): (Vec<_>, Vec<_>) =
                self.redactor.findings_at(&text).into_iter().unzip();
            for (line, what) in line_numbers(&text, offsets).into_iter().zip(found) {
                self.report(path, Some(line), &what);
            }
        }
        Ok(())
    }

    fn cassette(&mut self, path: &Path, cassette: &Cassette, text: &[u8]) {
        if cassette.unfinished {
            self.scan.unfinished.push(path.into());
        }
        cassette.exchanges.iter().for_each(|exchange| self.redactor.learn(exchange));
        let starts = line_numbers(text, memmem::find_iter(text, b"- request:"));
        let is_laid_out_as_usual = starts.len() == cassette.exchanges.len();
        for (index, exchange) in cassette.exchanges.iter().enumerate() {
            let line = is_laid_out_as_usual.then(|| starts[index]);
            self.exchange(path, line, &format!("exchange {}", index + 1), exchange);
        }
        let reason = cassette.failure.as_ref().map(|failure| failure.reason.as_str());
        let notes = [cassette.title.as_deref(), Some(cassette.provenance.source()), reason];
        for note in notes.into_iter().flatten() {
            self.text(path, None, note.as_bytes());
        }
        for (number, line) in (1..).zip(text.split(|&byte| byte == b'\n')) {
            let starts_comment =
                |&at: &usize| line[..at].last().is_none_or(u8::is_ascii_whitespace);
            if let Some(comment) = memchr_iter(b'#', line).find(starts_comment) {
                self.text(path, Some(number), &line[comment..]);
            }
        }
    }

    fn exchange(&mut self, path: &Path, line: Option<usize>, name: &str, exchange: &Exchange) {
        for Finding { place, what } in self.redactor.findings(exchange) {
            self.report(path, line, &format!("{name}, {place}: {what}"));
        }
    }

    fn text(&mut self, path: &Path, line: Option<usize>, text: &[u8]) {
        for what in self.redactor.findings_in_text(text) {
            self.report(path, line, &what);
        }
    }

    fn report(&mut self, path: &Path, line: Option<usize>, description: &str) {
        let description = self.redactor.text(description);
        self.scan.leaks.push(Leak { path: path.into(), line, description });
    }
}

/// A folder may hold other YAML, such as a file of rules. A damaged cassette must not pass as that.
fn is_meant_as_cassette(path: &Path, text: &[u8]) -> bool {
    let has = |word: &str| memmem::find(text, word.as_bytes()).is_some();
    text.starts_with(b"tabtape:")
        || has_extension(path, store::EXTENSIONS) && (has("provenance") || has("exchanges"))
}

/// The line that each of the rising `offsets` is on.
fn line_numbers(text: &[u8], offsets: impl IntoIterator<Item = usize>) -> Vec<usize> {
    let mut line = 1;
    let mut counted = 0;
    Vec::from_iter(offsets.into_iter().map(|offset| {
        line += memchr_iter(b'\n', &text[counted..offset]).count();
        counted = offset;
        line
    }))
}
