//! The flows that a capture under `--cassettes` failed or lacks.
//!
//! The fake plays a built-in cassette in the place of each, so the cases alone would pass.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::Duration;

use anyhow::anyhow;

use crate::app::capture::folder::{Gap, Manifest, failure_of};
use crate::cassette::{Cassette, store};
use crate::conformance::{CaseResult, Failure, Outcome, Requirement, Results};
use crate::fake::is_cassette;
use crate::text::printable;

const REQUIREMENT: &str = "UP-17";

/// What keeps a capture from vouching for Tabbit, each with the cassettes that it concerns.
#[derive(Default)]
pub struct Shortfalls(BTreeMap<Shortfall, Vec<String>>);

/// These sort with the gravest first, which a short report then shows in full.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Shortfall {
    kind: Kind,
    reason: String,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Kind {
    Changed,
    Failed,
    Missing,
}

impl Kind {
    fn title(self) -> &'static str {
        match self {
            Self::Changed => "Tabbit has changed: a flow failed when it was captured",
            Self::Failed => "The capture is inconclusive: a flow failed, perhaps only that once",
            Self::Missing => "The capture is inconclusive: it lacks a flow that it was asked for",
        }
    }
}

impl Shortfalls {
    pub fn of(folder: &Path) -> anyhow::Result<Self> {
        let mut shortfalls = Self::default();
        let mut names = Vec::new();
        for path in store::find(folder, store::EXTENSIONS)?.iter().filter(|path| is_cassette(path))
        {
            let name = path.file_stem().unwrap_or_default().to_string_lossy().to_lowercase();
            if let Some(failure) = failure_of(&name, &Cassette::load(path)?) {
                let kind = if failure.changed { Kind::Changed } else { Kind::Failed };
                shortfalls.add(kind, &failure.reason, &name);
            }
            names.push(name);
        }
        let manifest = if folder.is_dir() { Manifest::read(folder)? } else { None };
        let has = |name: &str| names.iter().any(|own| own == name);
        for Gap { name, reason } in manifest.unwrap_or_default().gaps(has) {
            shortfalls.add(Kind::Missing, reason, &name);
        }
        Ok(shortfalls)
    }

    fn add(&mut self, kind: Kind, reason: &str, name: &str) {
        self.0
            .entry(Shortfall { kind, reason: printable(reason) })
            .or_default()
            .push(printable(name));
    }

    /// Puts them before `error`, which a failed flow may well have caused.
    pub fn before(&self, error: anyhow::Error) -> anyhow::Error {
        let paragraph = |(Shortfall { kind, reason }, names): (&Shortfall, &Vec<String>)| {
            format!("{}\n  {reason}\n  seen in: {}\n", kind.title(), names.join(", "))
        };
        anyhow!("{}{error:#}", String::from_iter(self.0.iter().map(paragraph)))
    }

    /// Adds a failed case for each cassette, whichever cases were chosen. `rerun` shows them again.
    pub fn add_to(&self, results: &mut Results, rerun: &str) -> anyhow::Result<()> {
        if self.0.is_empty() {
            return Ok(());
        }
        let rule = Requirement::load("upstream")?.into_iter().find(|rule| rule.id == REQUIREMENT);
        let rule = rule.expect("it is among the suite's requirements");
        // No target is at fault. They are filed under the first, since its pass cannot be trusted.
        let target = results.cases.first().map(|case| case.target.clone()).unwrap_or_default();
        for (Shortfall { kind, reason }, names) in &self.0 {
            results.cases.extend(names.iter().map(|name| CaseResult {
                id: format!("upstream/capture/{name}"),
                suite: "upstream",
                target: target.clone(),
                title: kind.title().into(),
                level: rule.level,
                evidence: rule.evidence,
                requirements: vec![rule.id.clone()],
                outcome: Outcome::Fail,
                blocking: true,
                runs: 1,
                reason: None,
                failure: Some(Failure::new(reason).into()),
                rerun: rerun.into(),
                stale: false,
                duration: Duration::ZERO,
            }));
        }
        if results.requirements.iter().all(|listed| listed.id != rule.id) {
            results.requirements.push(rule);
        }
        Ok(())
    }
}
