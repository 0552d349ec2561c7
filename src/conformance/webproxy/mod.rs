//! The `webproxy` suite: a headless client holds any WEB proxy relay to the protocol from outside.
//!
//! ```text
//! case --> fixture --> client --> [ relay ] --> backend, public site (ours)
//! ```
//!
//! Every run of a case gets a relay, a backend and a site to itself, so whatever those two see is
//! that case's doing. The client shares no logic with the relay: one mistake cannot pass on both
//! sides. No verdict rests on something failing to happen within a time.

mod backend;
pub mod client;
mod fixture;
pub mod launch;
mod script;
mod setting;
mod site;
mod stop;

use std::sync::atomic::{AtomicBool, Ordering};

use futures_util::future::{BoxFuture, FutureExt};

pub use self::stop::Stop;

use self::launch::{Launcher, Outside, Own};
use self::script::Script;
use super::{Case, Catalogue, Error, Failure, Session, Suite, Target, Verdict, data};
use crate::webproxy::Mode;

pub struct Webproxy {
    catalogue: Catalogue,
    scripts: Vec<Script>,
}

impl Webproxy {
    pub fn load() -> Result<Self, Error> {
        let mut cases = Vec::new();
        let mut scripts = Vec::new();
        for file in data::files("webproxy/cases") {
            let script: Script = file.parse()?;
            let case = Case::in_file(&file, script.title.clone(), script.requirements.clone());
            cases.push(Case { slow: script.slow, ..case });
            scripts.push(script);
        }
        Ok(Self { catalogue: Catalogue::new("webproxy", cases)?, scripts })
    }

    /// A session that runs the suite on the relays that `launcher` starts.
    pub fn against<'a>(&'a self, launcher: impl Launcher + 'a) -> Box<dyn Session + 'a> {
        Box::new(RelaySession {
            scripts: &self.scripts,
            launcher,
            has_started: AtomicBool::new(false),
        })
    }
}

impl Suite for Webproxy {
    fn catalogue(&self) -> &Catalogue {
        &self.catalogue
    }

    fn open<'a>(
        &'a self,
        target: Option<&'a Target>,
    ) -> BoxFuture<'a, Result<Box<dyn Session + 'a>, Error>> {
        async move {
            Ok(match target {
                Some(target) => self.against(Outside::new(target)?),
                None => self.against(Own),
            })
        }
        .boxed()
    }
}

struct RelaySession<'a, L> {
    scripts: &'a [Script],
    launcher: L,
    /// Whether any run has got its relay to start.
    has_started: AtomicBool,
}

impl<L: Launcher> RelaySession<'_, L> {
    /// Runs `script` once. A relay that does not start ends the whole check only if it has never
    /// started and the case has no settings.
    async fn perform(&self, script: &Script, mode: Mode, each: &str) -> Result<Verdict, Error> {
        match fixture::perform(script, mode, each, &self.launcher).await {
            Ok(verdict) => {
                self.has_started.store(true, Ordering::Relaxed);
                Ok(verdict)
            }
            // The protocol does not say which timers and limits a relay must allow.
            Err(error @ Error::NotStarted { .. }) if !script.settings.is_empty() => {
                Ok(Verdict::Skip(format!("with this case's settings, {error}")))
            }
            Err(error @ Error::NotStarted { .. }) if self.has_started.load(Ordering::Relaxed) => {
                let failure = Failure { run: mode.to_string(), ..Failure::new(error.to_string()) };
                Ok(Verdict::Fail(Box::new(failure)))
            }
            Err(error) => Err(error),
        }
    }
}

impl<L: Launcher> Session for RelaySession<'_, L> {
    fn concurrency(&self) -> usize {
        self.launcher.capabilities().concurrency
    }

    fn run(&self, index: usize) -> BoxFuture<'_, Result<Verdict, Error>> {
        async move {
            let script = &self.scripts[index];
            let capabilities = self.launcher.capabilities();
            if let Some(reason) = capabilities.lacks(script) {
                return Ok(Verdict::Skip(reason));
            }
            let mut runs = 0;
            let modes = script.modes.iter().filter(|mode| capabilities.modes.contains(mode));
            // A slow case that holds for every mode runs in only one of them.
            let is_once = script.slow && script.modes == Mode::ALL;
            for mode in modes.take(if is_once { 1 } else { usize::MAX }) {
                for each in &script.each {
                    match self.perform(script, *mode, each).await? {
                        Verdict::Pass { .. } => runs += 1,
                        other => return Ok(other),
                    }
                }
            }
            Ok(Verdict::Pass { runs })
        }
        .boxed()
    }
}
