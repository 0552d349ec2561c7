//! The flows that a capture under `--cassettes` failed or lacks.
//!
//! The fake plays a built-in cassette in the place of each, so the cases alone would pass.

use std::path::Path;
use std::time::Duration;

use anyhow::anyhow;

use crate::app::capture::folder::{Gap, Manifest, failure_of};
use crate::cassette::{Cassette, store};
use crate::conformance::{CaseResult, Evidence, Failure, Level, Outcome, Results};
use crate::fake::is_cassette;
use crate::text::printable;

const CHANGED: &str = "Tabbit has changed: this flow failed when it was captured";
const FAILED: &str = "The capture is inconclusive: this flow failed, perhaps only that once";
const INCOMPLETE: &str = "The capture is inconclusive: it lacks flows that it was asked for";

/// What keeps a capture from vouching for Tabbit.
#[derive(Default)]
pub struct Shortfalls(Vec<Shortfall>);

struct Shortfall {
    name: String,
    title: &'static str,
    message: String,
}

impl Shortfalls {
    pub fn of(folder: &Path) -> anyhow::Result<Self> {
        let mut shortfalls = Vec::new();
        let mut names = Vec::new();
        for path in store::find(folder, store::EXTENSIONS)?.iter().filter(|path| is_cassette(path))
        {
            let name = path.file_stem().unwrap_or_default().to_string_lossy().to_lowercase();
            if let Some(failure) = failure_of(&name, &Cassette::load(path)?) {
                let title = if failure.changed { CHANGED } else { FAILED };
                shortfalls.push(Shortfall { name: name.clone(), title, message: failure.reason });
            }
            names.push(name);
        }
        let manifest = if folder.is_dir() { Manifest::read(folder)? } else { None };
        let gaps = manifest.unwrap_or_default().gaps(|name| names.iter().any(|own| own == name));
        if !gaps.is_empty() {
            let message = describe(gaps);
            shortfalls.push(Shortfall { name: "missing".into(), title: INCOMPLETE, message });
        }
        Ok(Self(shortfalls))
    }

    /// Puts them before `error`, which a failed flow may well have caused.
    pub fn before(&self, error: anyhow::Error) -> anyhow::Error {
        let line = |Shortfall { name, title, message }: &Shortfall| {
            printable(&format!("{name}: {title}\n  {message}\n"))
        };
        anyhow!("{}{error:#}", String::from_iter(self.0.iter().map(line)))
    }

    /// Adds a failed case for each, whichever cases were chosen. `rerun` shows them again.
    pub fn add_to(&self, results: &mut Results, rerun: &str) {
        // They are no target's fault, but no target's pass means anything beside them.
        let target = results.cases.first().map(|case| case.target.clone()).unwrap_or_default();
        let case = |shortfall: &Shortfall| CaseResult {
            id: format!("upstream/capture/{}", printable(&shortfall.name)),
            suite: "upstream",
            target: target.clone(),
            title: shortfall.title.into(),
            level: Level::Must,
            evidence: Evidence::Observed,
            requirements: Vec::new(),
            outcome: Outcome::Fail,
            blocking: true,
            runs: 1,
            reason: None,
            failure: Some(Failure::new(printable(&shortfall.message)).into()),
            rerun: rerun.into(),
            stale: false,
            duration: Duration::ZERO,
        };
        results.cases.extend(self.0.iter().map(case));
    }
}

/// A line for each reason, with its cassettes.
fn describe(mut gaps: Vec<Gap>) -> String {
    gaps.sort_by_key(|gap| gap.reason);
    let line = |alike: &[Gap]| {
        let names = Vec::from_iter(alike.iter().map(|gap| gap.name.as_str()));
        format!("{}: {}", names.join(", "), alike[0].reason)
    };
    Vec::from_iter(gaps.chunk_by(|one, next| one.reason == next.reason).map(line)).join("\n")
}
