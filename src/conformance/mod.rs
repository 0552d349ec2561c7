//! Conformance suites: requirements and cases as data, a runner, targets and reports.
//!
//! ```text
//! Suite --open(Target)--> Session --run(case)--> Verdict --Runner--> Results --> report::*
//! ```
//!
//! Nothing outside a suite's own module knows its protocol, and reports never touch the network.

pub mod data;
mod difference;
mod error;
mod escapes;
pub mod explore;
mod field_names;
pub mod gateway;
mod known;
mod launch;
mod local;
mod mistake;
mod outcome;
pub mod pattern;
pub mod report;
mod requirement;
mod runner;
mod selection;
mod setup;
mod suite;
mod target;
pub(crate) mod upstream;
mod vectors;
mod verdict;
pub mod webproxy;
mod wildcard;

pub use error::Error;
pub use gateway::api::{Api, Reading};
pub use gateway::placeholders;
pub use known::write_known_failures;
pub use launch::Running;
pub use local::Local;
pub use mistake::Mistake;
pub use outcome::{CaseResult, CassetteEvidence, Note, Outcome, Results};
pub use requirement::{Evidence, Level, Requirement};
pub use runner::Runner;
pub use selection::{Selection, Shard};
pub use setup::Setup;
pub use suite::{Case, Catalogue, Session, Suite};
pub use target::{Target, VERSION};
pub use verdict::{Failure, Hop, Verdict, Wire};

/// The suites, in the order in which they are reported.
pub const SUITES: &[&str] = &["vectors", "gateway", "upstream", "webproxy"];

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
