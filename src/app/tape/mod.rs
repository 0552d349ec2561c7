//! The cassette commands: each joins files, rules and the library's parts.

use std::io::{self, BufWriter};
use std::path::{Path, PathBuf};

use anyhow::ensure;

use crate::cassette::import::{Archive, Filter, Imported, ServiceDomains};
use crate::cassette::{Cassette, Matching, Redacted, Redactor, Rules, store};
use crate::platform::files::{self, Readers};
use crate::replay::{PlayOptions, Player};

/// What an import looks for in a browser's traffic.
pub const TABBIT: ServiceDomains = ServiceDomains {
    domains: &["tabbit.com", "tabbit.ai", "tabbit-ai.com", "tabbitbrowser.com"],
    object_stores: &["myqcloud.com"],
};

/// Why an unfinished cassette is neither passed nor exported.
pub const UNFINISHED: &str = "it is unfinished, so it may hold a secret that no rule can find now; \
    record it again, or read it and delete its `unfinished` line";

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

/// Imports a HAR, vcrpy or VCR file, and writes the cassette unless it would be empty.
pub fn import(
    file: &Path,
    out: &Output<'_>,
    filter: &Filter,
    matching: &Matching,
    rules: Rules,
) -> anyhow::Result<Imported> {
    out.prepare()?;
    let mut archive = Archive::open(file)?;
    archive.matching.extend(matching);
    let imported = archive.import(filter, &mut Redactor::new(rules));
    if !imported.cassette.exchanges.is_empty() {
        imported.cassette.save(out.path)?;
    }
    Ok(imported)
}

/// Writes a cassette as HAR, and returns how many exchanges it holds.
pub fn export(path: &Path, out: &Output<'_>, rules: Rules) -> anyhow::Result<usize> {
    out.prepare()?;
    let cassette = redacted(path, rules)?;
    ensure!(!cassette.unfinished, "{}: {UNFINISHED}", path.display());
    files::replace_with(out.path, Readers::Usual, |file| cassette.write_har(BufWriter::new(file)))?;
    Ok(cassette.exchanges.len())
}

/// A cassette that is safe to show, even if it was written by hand.
pub fn redacted(path: &Path, rules: Rules) -> anyhow::Result<Redacted<Cassette>> {
    Ok(Redactor::new(rules).cassette(Cassette::load(path)?))
}
