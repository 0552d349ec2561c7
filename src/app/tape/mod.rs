//! The cassette commands: each joins files, rules and the library's parts.

use std::io::{self, BufWriter};
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};

use crate::cassette::har::{Filter, Har, Imported};
use crate::cassette::{Cassette, MAX_FILE_BYTES, Matching, Redacted, Redactor, Rules, store};
use crate::platform::files::{self, Readers};
use crate::replay::{PlayOptions, Player};

/// A file to write, and whether the user allows it to replace one.
pub struct Output<'a> {
    pub path: &'a Path,
    pub overwrite: bool,
}

impl Output<'_> {
    fn prepare(&self) -> io::Result<()> {
        store::may_replace(self.path, self.overwrite)?;
        store::create_parent(self.path)
    }
}

/// A player of every cassette under `paths`, with `matching` added to each one's own.
pub fn player(
    paths: &[PathBuf],
    matching: &Matching,
    options: PlayOptions,
) -> anyhow::Result<Player> {
    let mut cassettes = Vec::new();
    for path in paths {
        for (path, mut cassette) in Cassette::load_all(path)? {
            cassette.matching.extend(matching);
            cassettes.push((path.display().to_string(), cassette));
        }
    }
    let player = Player::new(cassettes, options);
    ensure!(player.recordings() > 0, "the cassettes hold no exchange to replay");
    Ok(player)
}

/// Imports a HAR file, and writes the cassette unless it would be empty.
pub fn import(
    har: &Path,
    out: &Output<'_>,
    filter: &Filter,
    matching: &Matching,
    rules: Rules,
) -> anyhow::Result<Imported> {
    out.prepare()?;
    let mut parsed = Har::from_json(&files::read(har, MAX_FILE_BYTES)?)
        .with_context(|| har.display().to_string())?;
    parsed.matching.extend(matching);
    let imported = parsed.import(filter, &mut Redactor::new(rules));
    if !imported.cassette.exchanges.is_empty() {
        imported.cassette.save(out.path)?;
    }
    Ok(imported)
}

/// Writes a cassette as HAR, and returns how many exchanges it holds.
pub fn export(cassette: &Path, out: &Output<'_>, rules: Rules) -> anyhow::Result<usize> {
    out.prepare()?;
    let cassette = redacted(cassette, rules)?;
    files::replace_with(out.path, Readers::Usual, |file| cassette.write_har(BufWriter::new(file)))?;
    Ok(cassette.exchanges.len())
}

/// A cassette that is safe to show, even if it was written by hand.
pub fn redacted(path: &Path, rules: Rules) -> anyhow::Result<Redacted<Cassette>> {
    Ok(Redactor::new(rules).cassette(Cassette::load(path)?))
}
