//! What a capture tells its user.

use std::fmt;
use std::path::PathBuf;

use super::folder::cassette_path;
use crate::conformance::upstream::Flow;
use crate::fake::{Cassettes, FlowEvidence};
use crate::text::{count, shell_word};

/// What came of one flow. It displays as one line.
pub struct Captured {
    pub flow: Flow,
    /// Why it failed, redacted.
    pub failure: Option<String>,
    /// What it measured of the model.
    pub finding: Option<String>,
    /// The names of the cassettes written.
    pub cassettes: Vec<String>,
}

/// What came of a capture. It displays what is recorded now, what is not, and what to do next.
pub struct Report {
    pub(super) out: PathBuf,
    pub captured: Vec<Captured>,
    /// The flows that a refusal or an interrupt kept from starting.
    pub not_run: Vec<Flow>,
}

impl fmt::Display for Captured {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let flow = self.flow;
        let saved = self.cassettes.join(", ");
        match (&self.failure, &self.finding) {
            (Some(failure), _) => write!(out, "FAILED  {flow:<10} {failure} (saved as {saved})"),
            (None, Some(finding)) => write!(out, "ok      {flow:<10} {saved}: the model {finding}"),
            (None, None) if saved.is_empty() => write!(out, "ok      {flow}"),
            (None, None) => write!(out, "ok      {flow:<10} {saved}"),
        }
    }
}

impl Report {
    pub fn is_clean(&self) -> bool {
        self.not_run.is_empty() && self.failed() == 0
    }

    fn failed(&self) -> usize {
        self.captured.iter().filter(|done| done.failure.is_some()).count()
    }

    fn written(&self) -> Vec<&String> {
        self.captured.iter().flat_map(|done| &done.cassettes).collect()
    }

    /// The files in the folder that this capture was asked to replace, and did not.
    fn stale(&self) -> Vec<String> {
        let written = self.written();
        let flows = self.captured.iter().map(|done| done.flow).chain(self.not_run.iter().copied());
        let is_stale =
            |name: &String| !written.contains(&name) && cassette_path(&self.out, name).exists();
        flows.flat_map(Flow::names).filter(is_stale).collect()
    }

    fn still_reconstructed(&self) -> Vec<String> {
        let builtin = Cassettes::builtin();
        let is_reconstructed = |name: &&str| {
            builtin.evidence(name) == Some(FlowEvidence::Reconstructed)
                && !cassette_path(&self.out, name).exists()
        };
        builtin.names().filter(is_reconstructed).map(String::from).collect()
    }
}

impl fmt::Display for Report {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let folder = shell_word(&self.out.to_string_lossy());
        let flows = count(self.captured.len(), "flow");
        let written = count(self.written().len(), "cassette");
        writeln!(out, "\n{flows} ran, {} failed; {written} written to {folder}.", self.failed())?;
        if !self.not_run.is_empty() {
            let names = Vec::from_iter(self.not_run.iter().map(Flow::to_string));
            writeln!(out, "Stopped early. Not run: {}", names.join(" "))?;
        }
        let stale = self.stale();
        if !stale.is_empty() {
            writeln!(out, "Left from an earlier capture: {}", stale.join(" "))?;
        }
        let left = self.still_reconstructed();
        writeln!(out, "\n{} cassettes stay reconstructed: {}", left.len(), left.join(" "))?;
        writeln!(
            out,
            "\nThe files keep only what the protocol needs; every other value is filler."
        )?;
        if self.failed() > 0 {
            writeln!(
                out,
                "A failure's reason quotes Tabbit, as above: read it before you publish."
            )?;
        }
        writeln!(out, "Next: tabtape diff builtin {folder}")?;
        writeln!(out, "      tabtape check --cassettes {folder}")
    }
}
