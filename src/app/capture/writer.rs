//! Saves the flows of one capture, scrubbed, under the names that say what each can stand for.

use std::fs;
use std::io;
use std::path::Path;

use super::folder::{Manifest, Stage, cassette_path};
use super::report::Captured;
use super::scrub::Scrubber;
use crate::cassette::{Cassette, Failure, Provenance, Redactor, Rules};
use crate::conformance::upstream::{Flow, FlowError, StepRun};
use crate::fake::Cassettes;
use crate::platform::files;
use crate::tabbit::Origin;

pub(super) struct Writer<'a> {
    folder: &'a Path,
    manifest: Manifest,
    provenance: Provenance,
    scrubber: Scrubber,
    /// Applies the user's own rules, and guards the values that the scrubber keeps.
    redactor: Redactor,
}

impl<'a> Writer<'a> {
    pub fn begin(
        folder: &'a Path,
        flows: &[Flow],
        origin: &Origin,
        rules: Rules,
    ) -> anyhow::Result<Self> {
        fs::create_dir_all(folder).map_err(files::about(folder))?;
        let mut manifest = Manifest::read(folder)?.unwrap_or_default();
        manifest.mark(flows, Stage::NotRun, folder)?;
        Ok(Self {
            folder,
            manifest,
            provenance: Provenance::recorded_today(origin.as_str()),
            scrubber: Scrubber::default(),
            redactor: Redactor::new(rules),
        })
    }

    /// A reply that the client could not read is the protocol as it now is, and takes the usual
    /// name. A refusal or a wrong answer must not, since the fake would play it.
    pub fn save(&mut self, flow: Flow, runs: &[StepRun]) -> io::Result<Captured> {
        let mut captured = Captured { flow, failure: None, finding: None, cassettes: Vec::new() };
        for (step, run) in flow.steps().into_iter().zip(runs) {
            let scrub = |exchange| self.scrubber.exchange(exchange, &run.answers);
            let traffic = Vec::from_iter(run.traffic.iter().map(scrub));
            let error = run.outcome.as_ref().err();
            let failure = error.map(|error| self.failure(error));
            let own =
                step.cassette_from(&traffic).filter(|_| error.is_none_or(FlowError::is_misread));
            let (name, title, exchanges) = match own {
                Some((name, exchanges)) => (name.into(), builtin_title(name), exchanges),
                None if failure.is_none() => continue,
                None => {
                    (flow.failed_name(), Some(format!("The flow {flow}, which failed")), traffic)
                }
            };
            captured.failure =
                failure.as_ref().map(|failure| failure.reason.clone()).or(captured.failure);
            let cassette =
                Cassette { title, failure, ..Cassette::new(self.provenance.clone(), exchanges) };
            self.redactor.cassette(cassette).save(cassette_path(self.folder, &name))?;
            captured.cassettes.push(name);
        }
        captured.cassettes.dedup();
        let failed = cassette_path(self.folder, &flow.failed_name());
        if !captured.cassettes.contains(&flow.failed_name()) && failed.is_file() {
            fs::remove_file(&failed).map_err(files::about(&failed))?;
        }
        self.manifest.mark(&[flow], Stage::Ran, self.folder)?;
        Ok(captured)
    }

    fn failure(&mut self, error: &FlowError) -> Failure {
        let reason = self.redactor.text(&self.scrubber.reason(error));
        Failure { reason, changed: error.is_change() }
    }
}

fn builtin_title(name: &str) -> Option<String> {
    Cassettes::builtin().get(name)?.title.clone()
}
