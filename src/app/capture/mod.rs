//! `capture`: runs the standard flows with the user's account, and saves them as cassettes.

mod consent;

use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};

use clap::ValueEnum;

pub use consent::Spending;

use crate::cassette::store::may_replace;
use crate::cassette::{Cassette, Exchange, PRIVACY_NOTICE, Provenance, Redactor};
use crate::conformance::upstream::{Driver, Flow, FlowError, Ran};
use crate::fake::Cassettes;
use crate::platform::{files, signal};
use crate::text::{count, shell_word};

/// What to capture, and where to.
#[derive(Debug)]
pub struct Options {
    /// All of them, if empty.
    pub flows: Vec<Flow>,
    pub out: PathBuf,
    pub overwrite: bool,
    pub spending: Spending,
}

/// A step of a capture, for a progress display.
pub enum Progress<'a> {
    /// This flow, one of so many, is starting.
    Starting(Flow, usize),
    Done(&'a Captured),
}

/// What came of one flow.
pub struct Captured {
    pub flow: Flow,
    /// Why it failed, redacted.
    pub failure: Option<String>,
    /// The names of the cassettes written.
    pub cassettes: Vec<String>,
}

/// What came of a capture.
pub struct Report {
    out: PathBuf,
    captured: Vec<Captured>,
    /// The flows that a refusal or an interrupt kept from starting.
    not_run: Vec<Flow>,
}

/// Runs the flows one by one. Each is on disk before the next starts.
pub async fn capture(options: Options, progress: impl Fn(Progress)) -> anyhow::Result<Report> {
    let wanted = |flow: &Flow| options.flows.is_empty() || options.flows.contains(flow);
    let flows: Vec<Flow> = Flow::value_variants().iter().copied().filter(wanted).collect();
    let out = &options.out;
    for name in flows.iter().flat_map(|flow| flow.names()) {
        may_replace(&path(out, &name), options.overwrite)?;
    }
    let chats = flows.iter().map(|flow| flow.chats()).sum();
    let (account, origin) = options.spending.allow(chats).await?;
    fs::create_dir_all(out).map_err(files::about(out))?;
    // Quota must not be spent on traffic that cannot be saved.
    tempfile::tempfile_in(out).map_err(files::about(out))?;

    let interrupt = signal::shutdown()?;
    let driver = Driver::new(account.config, account.model);
    let mut shelf = Shelf {
        out,
        provenance: Provenance::recorded_today(origin.as_str()),
        redactor: Redactor::new(account.rules),
        saved: Vec::new(),
    };
    let mut captured = Vec::new();
    for &flow in &flows {
        progress(Progress::Starting(flow, flows.len()));
        let ran = match interrupt.run_until_cancelled(driver.run(flow)).await {
            Some(ran) => ran,
            None => {
                let outcome = Err(FlowError::Unprovoked("interrupted".into()));
                Ran { traffic: driver.settle().await, outcome }
            }
        };
        let done = shelf.keep(flow, &ran)?;
        progress(Progress::Done(&done));
        captured.push(done);
        // Every flow after `panel` is a chat, and needs a session.
        let ends = |error: FlowError| error.is_fatal() || (flow == Flow::Panel && error.is_drift());
        if interrupt.is_cancelled() || ran.outcome.is_err_and(ends) {
            break;
        }
    }
    // A later flow may have shown a secret that an earlier one holds unnamed.
    shelf.write(0)?;
    Ok(Report { out: out.clone(), not_run: flows[captured.len()..].into(), captured })
}

/// The cassettes of one capture, which share their placeholders.
struct Shelf<'a> {
    out: &'a Path,
    provenance: Provenance,
    redactor: Redactor,
    saved: Vec<(String, Cassette)>,
}

impl Shelf<'_> {
    fn keep(&mut self, flow: Flow, Ran { traffic, outcome }: &Ran) -> anyhow::Result<Captured> {
        traffic.iter().for_each(|exchange| self.redactor.learn(exchange));
        let (first, builtin) = (self.saved.len(), Cassettes::builtin());
        let mut add = |name: String, title: Option<String>, exchanges: Vec<Exchange>| {
            let cassette = Cassette { title, ..Cassette::new(self.provenance.clone(), exchanges) };
            self.saved.push((name, cassette));
        };
        let failed = flow.failed_name();
        // Changed traffic takes the built-in cassette's place. A bad moment must not.
        let mut own = flow.split(traffic);
        if outcome.as_ref().is_err_and(|error| !error.is_drift()) {
            own.clear();
        }
        if own.is_empty() && !traffic.is_empty() {
            add(failed.clone(), Some(format!("The flow {flow}, which failed")), traffic.clone());
        } else if path(self.out, &failed).is_file() {
            fs::remove_file(path(self.out, &failed))?;
        }
        for (name, exchanges) in own {
            add(name.into(), builtin.get(name).and_then(|old| old.title.clone()), exchanges);
        }
        self.write(first)?;
        Ok(Captured {
            flow,
            failure: outcome.as_ref().err().map(|error| self.redactor.text(&error.to_string())),
            cassettes: self.saved[first..].iter().map(|(name, _)| name.clone()).collect(),
        })
    }

    fn write(&mut self, first: usize) -> std::io::Result<()> {
        let save = |(name, cassette): &(String, Cassette)| {
            self.redactor.cassette(cassette.clone()).save(path(self.out, name))
        };
        self.saved[first..].iter().try_for_each(save)
    }
}

fn path(folder: &Path, name: &str) -> PathBuf {
    folder.join(format!("{name}.yaml"))
}

impl Captured {
    /// One line for the user.
    pub fn line(&self) -> String {
        let (flow, saved) = (self.flow, self.cassettes.join(", "));
        match &self.failure {
            None => format!("ok      {flow:<10} {saved}"),
            Some(failure) if saved.is_empty() => format!("FAILED  {flow:<10} {failure}"),
            Some(failure) => format!("FAILED  {flow:<10} {failure} (saved as {saved})"),
        }
    }
}

impl Report {
    pub fn is_clean(&self) -> bool {
        self.not_run.is_empty() && self.captured.iter().all(|done| done.failure.is_none())
    }

    /// What is recorded now, what is still reconstructed, and what to do next.
    pub fn summary(&self) -> String {
        let written = self.captured.iter().flat_map(|done| &done.cassettes).count();
        let failed = self.captured.iter().filter(|done| done.failure.is_some()).count();
        let folder = shell_word(&self.out.to_string_lossy());
        let mut text = format!(
            "\n{} ran, {failed} failed; {} written to {folder}.\n",
            count(self.captured.len(), "flow"),
            count(written, "cassette"),
        );
        if !self.not_run.is_empty() {
            let names = Vec::from_iter(self.not_run.iter().map(Flow::to_string)).join(" ");
            let _ = writeln!(text, "Stopped early. Not run: {names}");
        }
        let stale = self.stale();
        if !stale.is_empty() {
            let _ = writeln!(
                text,
                "Left from an earlier capture, so diff and check will not see today's traffic \
                 there: {}",
                stale.join(" ")
            );
        }
        let builtin = Cassettes::builtin();
        let is_guess = |name: &&str| {
            let provenance = builtin.get(name).map(|cassette| &cassette.provenance);
            matches!(provenance, Some(Provenance::Reconstructed { .. }))
                && !path(&self.out, name).exists()
        };
        let left: Vec<_> = builtin.names().filter(is_guess).collect();
        let _ = writeln!(text, "\n{} cassettes stay reconstructed: {}", left.len(), left.join(" "));
        if written > 0 {
            let _ = writeln!(
                text,
                "\n{PRIVACY_NOTICE}\n\
                 Next: tabtape diff builtin {folder}\n      tabtape check --cassettes {folder}"
            );
        }
        text
    }

    /// The files in the folder that this capture was asked to replace, and did not.
    fn stale(&self) -> Vec<String> {
        let written = Vec::from_iter(self.captured.iter().flat_map(|done| &done.cassettes));
        let flows = self.captured.iter().map(|done| done.flow).chain(self.not_run.iter().copied());
        let is_stale = |name: &String| !written.contains(&name) && path(&self.out, name).exists();
        flows.flat_map(Flow::names).filter(is_stale).collect()
    }
}
