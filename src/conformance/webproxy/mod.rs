//! The `webproxy` suite: a headless client holds any WEB proxy relay to the protocol from outside.
//!
//! ```text
//! case --> stage --> client --> [ relay ] --> backend, public site (ours)
//! ```
//!
//! Every run of a case gets a relay, a backend and a site to itself, so whatever those two see is
//! that case's doing. The client shares no logic with the relay: one mistake cannot pass on both
//! sides. No verdict rests on something failing to happen within a time.

mod backend;
pub mod client;
pub mod launch;
mod script;
mod site;
mod stage;
pub mod vectors;

use futures_util::future::{BoxFuture, FutureExt};

use self::launch::{Launcher, Outside, Own};
use self::script::Script;
use super::{Case, Catalogue, Error, Session, Suite, Target, Verdict, data};
use crate::webproxy::Mode;

pub struct Webproxy {
    catalogue: Catalogue,
    scripts: Vec<Script>,
}

impl Webproxy {
    pub fn load() -> Result<Self, Error> {
        let (mut cases, mut scripts) = (Vec::new(), Vec::new());
        for file in data::files("webproxy/cases") {
            let sources = std::str::from_utf8(file.bytes).unwrap_or_default().split("\n\n");
            let sources = sources.filter(|paragraph| paragraph.contains("- name: "));
            for (script, source) in file.parse::<Vec<Script>>()?.into_iter().zip(sources) {
                let area = Case::in_file(&file, script.title.clone(), script.requirements.clone());
                let id = format!("{}/{}", area.id, script.name);
                cases.push(Case { id, slow: script.slow, source: Some(source.as_bytes()), ..area });
                scripts.push(script);
            }
        }
        Ok(Self { catalogue: Catalogue::new("webproxy", cases)?, scripts })
    }

    /// Aims the suite at the relays that `launcher` starts.
    pub fn against<'a>(&'a self, launcher: impl Launcher + 'a) -> Box<dyn Session + 'a> {
        Box::new(Aimed { scripts: &self.scripts, launcher })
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

struct Aimed<'a, L> {
    scripts: &'a [Script],
    launcher: L,
}

impl<L: Launcher> Session for Aimed<'_, L> {
    fn concurrency(&self) -> usize {
        self.launcher.offer().concurrency
    }

    fn run(&self, index: usize) -> BoxFuture<'_, Result<Verdict, Error>> {
        async move {
            let (script, offer) = (&self.scripts[index], self.launcher.offer());
            if let Some(reason) = offer.lacks(script) {
                return Ok(Verdict::Skip(reason));
            }
            let mut runs = 0;
            let modes = script.modes.iter().filter(|mode| offer.modes.contains(mode));
            // Minutes are not spent four times over on what no mode changes.
            let is_once = script.slow && script.modes == Mode::ALL;
            for mode in modes.take(if is_once { 1 } else { usize::MAX }) {
                for each in &script.each {
                    match stage::perform(script, *mode, each, &self.launcher).await? {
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

/// Why a case ended early.
#[derive(Debug, thiserror::Error)]
pub enum Stop {
    /// The relay did something wrong.
    #[error("{0}")]
    Fault(String),
    /// A connection failed, which some steps expect.
    #[error("the connection failed: {0}")]
    Network(String),
    /// The case cannot be judged on this relay.
    #[error("{0}")]
    Untestable(String),
}

impl Stop {
    fn network(error: impl std::error::Error + Send + Sync + 'static) -> Self {
        Self::Network(format!("{:#}", anyhow::Error::new(error)))
    }
}

/// Blames the relay, with a formatted message.
macro_rules! fault {
    ($($message:tt)*) => { $crate::conformance::webproxy::Stop::Fault(format!($($message)*)) };
}

/// Blames the relay unless a condition holds.
macro_rules! require {
    ($holds:expr, $($message:tt)*) => {
        let holds: bool = $holds;
        if !holds {
            return Err($crate::conformance::webproxy::fault!($($message)*));
        }
    };
}
use {fault, require};
