//! What a capture's folder says of itself: which flows it was asked for, and which fell short.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use anyhow::Context;
use serde::{Deserialize, Serialize};

use crate::cassette::{Cassette, Failure};
use crate::conformance::upstream::Flow;
use crate::platform::files::{self, Readers};

const FILE: &str = "capture.json";
const MAX_FILE_BYTES: u64 = 1 << 20;
const MISSING: &str = "its cassette is missing";

/// The flows that were ever asked of a folder. A flow that leaves no file is still on this list.
#[derive(Default, Serialize, Deserialize)]
pub struct Manifest {
    flows: BTreeMap<Flow, Stage>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Stage {
    /// The last capture stopped before it. Any cassette of its name is an earlier capture's.
    NotRun,
    Ran,
}

/// A cassette that a capture should have written, and why it has not.
pub struct Gap {
    pub name: String,
    pub reason: &'static str,
}

impl Manifest {
    /// The list in `folder`, if a capture has written one there.
    pub fn read(folder: &Path) -> anyhow::Result<Option<Self>> {
        let path = folder.join(FILE);
        let parse = |bytes: Vec<u8>| {
            let json = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes);
            serde_json::from_slice(json).with_context(|| path.display().to_string())
        };
        files::read_if_present(&path, MAX_FILE_BYTES)?.map(parse).transpose()
    }

    /// The list that a capture of the standard flows writes.
    pub fn standard() -> Self {
        Self { flows: Flow::standard().map(|flow| (flow, Stage::Ran)).collect() }
    }

    /// What a folder lacks, given which cassettes it `has`.
    pub fn gaps(&self, has: impl Fn(&str) -> bool) -> Vec<Gap> {
        let mut gaps = Vec::new();
        for (&flow, &stage) in &self.flows {
            for step in flow.steps() {
                let reason = match stage {
                    Stage::NotRun => "the capture stopped before it",
                    // Its own file says why it failed.
                    Stage::Ran if has(&flow.failed_name()) => continue,
                    Stage::Ran if step.cassette.is_none() || step.names().any(&has) => continue,
                    Stage::Ran => MISSING,
                };
                gaps.push(Gap {
                    name: step.cassette.map_or(flow.to_string(), String::from),
                    reason,
                });
            }
        }
        gaps.dedup_by(|one, other| one.name == other.name);
        gaps
    }

    /// Notes how far `flows` have got, and saves the list.
    pub(super) fn mark(&mut self, flows: &[Flow], stage: Stage, folder: &Path) -> io::Result<()> {
        self.flows.extend(flows.iter().map(|flow| (*flow, stage)));
        let text = serde_json::to_string_pretty(self)? + "\n";
        files::replace(&folder.join(FILE), Readers::Usual, text.as_bytes())
    }
}

impl Gap {
    pub fn missing(name: &str) -> Self {
        Self { name: name.into(), reason: MISSING }
    }
}

/// Why the flow in the cassette called `name` failed, if it did. Format 1 has only the name for that.
pub fn failure_of(name: &str, cassette: &Cassette) -> Option<Failure> {
    let unexplained =
        || Failure { reason: "it failed when it was captured".into(), changed: false };
    cassette.failure.clone().or_else(|| Flow::is_failed_name(name).then(unexplained))
}

/// The file of the cassette called `name`.
pub(super) fn cassette_path(folder: &Path, name: &str) -> PathBuf {
    folder.join(format!("{name}.yaml"))
}
