//! Conformance suites: requirements and cases as data, a runner, targets and reports.
//!
//! ```text
//! Suite --open(Target)--> Session --run(case)--> Verdict --Runner--> Results --> report::*
//! ```
//!
//! Nothing outside a suite's own module knows its protocol, and reports never touch the network.

pub mod data;
mod difference;
mod escapes;
pub mod explore;
pub mod gateway;
mod known;
mod launch;
mod local;
mod mask;
mod outcome;
mod outline;
pub mod pattern;
pub mod report;
mod requirement;
mod runner;
mod selection;
mod suite;
mod target;
pub mod template;
pub(crate) mod upstream;
mod vectors;
mod verdict;
pub mod webproxy;

use std::fmt::Display;
use std::path::PathBuf;

pub use gateway::api::{Api, Reading};
pub use gateway::placeholders;
pub use known::write_known_failures;
pub use launch::Running;
pub use local::Local;
pub use mask::Mask;
pub use outcome::{CaseResult, Note, Outcome, Results, Source};
pub use outline::Mistake;
pub use requirement::{Evidence, Level, Requirement};
pub use runner::Runner;
pub use selection::{Selection, Shard};
pub use suite::{Case, Catalogue, Session, Suite};
pub use target::Target;
pub use verdict::{Failure, Hop, Verdict, Wire};

use crate::fake::Cassettes;

/// The suites, in the order in which they are reported.
pub const SUITES: &[&str] = &["vectors", "gateway", "upstream", "webproxy"];

/// The version of tabtape, which reports name and a target file can ask for.
pub const VERSION: &str = env!("CARGO_PKG_VERSION");

/// What the suites need from whoever runs them.
#[derive(Clone)]
pub struct Setup {
    /// The `tabtape` binary, which is run as the suites' own target.
    pub program: PathBuf,
    /// What the fake answers from.
    pub cassettes: Cassettes,
    /// The user's own cases and requirements. Their cassettes are among `cassettes`.
    pub local: Local,
}

impl Setup {
    /// With the built-in cases alone.
    pub fn new(program: impl Into<PathBuf>, cassettes: Cassettes) -> Self {
        Self { program: program.into(), cassettes, local: Local::default() }
    }
}

/// The suite called `name`, ready to be listed or run.
pub fn suite(name: &str, setup: &Setup) -> Result<Box<dyn Suite>, Error> {
    Ok(match name {
        "vectors" => Box::new(vectors::Vectors::load()?),
        "gateway" => Box::new(gateway::Gateway::load(setup)?),
        "upstream" => Box::new(upstream::Upstream::load(setup)?),
        "webproxy" => Box::new(webproxy::Webproxy::load()?),
        _ => return Err(Error::invalid(name, format!("no such suite; use {}", SUITES.join(", ")))),
    })
}

/// The requirements of all suites, for looking up what a route, event or field affects.
pub fn requirements() -> Result<Vec<Requirement>, Error> {
    let suites = SUITES.iter().map(|suite| Requirement::load(suite));
    Ok(suites.collect::<Result<Vec<_>, _>>()?.concat())
}

/// Why a run could not take place. A target's misbehaviour is a [`Failure`] instead.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A file, or a name on the command line, is wrong.
    #[error("{place}: {cause}")]
    Invalid { place: String, cause: String },
    #[error("the target {target} did not start: {cause}{}", output(log))]
    NotStarted { target: String, cause: String, log: String },
    /// A run of no cases proves nothing, and must not look like a pass.
    #[error("no case ran: {reason}")]
    NoCases { reason: String },
    /// The harness could not play its own part.
    #[error("{0}")]
    Harness(String),
    #[error(transparent)]
    Io(#[from] std::io::Error),
}

impl Error {
    pub fn invalid(place: impl Display, cause: impl ToString) -> Self {
        Self::Invalid { place: place.to_string(), cause: cause.to_string() }
    }

    pub fn harness(cause: impl ToString) -> Self {
        Self::Harness(cause.to_string())
    }
}

fn output(log: &str) -> String {
    if log.is_empty() { String::new() } else { format!("\nIts output:\n{}", log.trim_end()) }
}
