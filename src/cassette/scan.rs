//! Checks files for secrets, with the rules that would have removed them.

use std::fmt;
use std::path::{Path, PathBuf};

use memchr::{memchr_iter, memmem};

use super::har::Har;
use super::store::{self, has_extension};
use super::{Cassette, LoadError, MAX_FILE_BYTES, Redactor, Rules};
use crate::platform::files;

/// What a scan found.
#[derive(Debug, Default)]
pub struct Scan {
    /// How many files were read.
    pub files: usize,
    /// The secrets, without their values.
    pub leaks: Vec<Leak>,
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
    let (mut scan, mut redactor) = (Scan::default(), Redactor::new(rules.clone()));
    for root in paths {
        for path in store::find(root, &["yaml", "yml", "har"])? {
            let found = scan_file(&path, &mut redactor)?;
            scan.files += 1;
            scan.leaks.extend(found.into_iter().map(|(line, description)| Leak {
                path: path.clone(),
                line,
                description: redactor.text(&description),
            }));
        }
    }
    Ok(scan)
}

fn scan_file(
    path: &Path,
    redactor: &mut Redactor,
) -> Result<Vec<(Option<usize>, String)>, LoadError> {
    let text = files::read(path, MAX_FILE_BYTES)?;
    let lines = (1..).zip(text.split(|&byte| byte == b'\n'));
    let mut found = Vec::new();
    let mut loose_text = Vec::new();
    let cassette;
    if has_extension(path, &["har"]) {
        let har = Har::from_json(&text).map_err(|cause| LoadError::Har(path.into(), cause))?;
        for (number, exchange) in har.exchanges() {
            let findings = redactor.findings(&exchange).into_iter();
            found.extend(
                findings.map(|it| (None, format!("entry {number}, {}: {}", it.place, it.what))),
            );
        }
    } else if is_meant_as_cassette(path, &text) {
        cassette =
            Cassette::from_yaml(&text).map_err(|cause| LoadError::Format(path.into(), cause))?;
        if cassette.unfinished {
            let path = path.display();
            tracing::warn!(
                "{path} is unfinished: it may hold a secret that only a later exchange named"
            );
        }
        let starts = exchange_lines(&text);
        for (index, exchange) in cassette.exchanges.iter().enumerate() {
            let line = starts.get(index).filter(|_| starts.len() == cassette.exchanges.len());
            let describe =
                |it: super::Finding| format!("exchange {}, {}: {}", index + 1, it.place, it.what);
            found.extend(
                redactor.findings(exchange).into_iter().map(|it| (line.copied(), describe(it))),
            );
        }
        loose_text.extend(cassette.title.iter().map(|title| (None, title.as_bytes())));
        loose_text.push((None, cassette.provenance.source().as_bytes()));
        loose_text.extend(lines.filter_map(|(number, line)| {
            let mut hashes = memchr_iter(b'#', line);
            let comment =
                hashes.find(|&at| line[..at].last().is_none_or(u8::is_ascii_whitespace))?;
            Some((Some(number), &line[comment..]))
        }));
    } else {
        loose_text.extend(lines.map(|(number, line)| (Some(number), line)));
    }
    for (line, text) in loose_text {
        found.extend(redactor.findings_in_text(text).into_iter().map(|what| (line, what)));
    }
    Ok(found)
}

/// A folder may hold other YAML, such as a file of rules. A damaged cassette must not pass as that.
fn is_meant_as_cassette(path: &Path, text: &[u8]) -> bool {
    let has = |word: &str| memmem::find(text, word.as_bytes()).is_some();
    text.starts_with(b"tabtape:")
        || has_extension(path, store::EXTENSIONS) && (has("provenance") || has("exchanges"))
}

/// The lines on which a cassette's exchanges start, if it is laid out as usual.
fn exchange_lines(text: &[u8]) -> Vec<usize> {
    let (mut line, mut counted) = (1, 0);
    Vec::from_iter(memmem::find_iter(text, b"- request:").map(|start| {
        let skipped = std::mem::replace(&mut counted, start)..start;
        line += memchr_iter(b'\n', &text[skipped]).count();
        line
    }))
}
