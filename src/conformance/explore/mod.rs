//! `explore`: generated cases for the gateway suite's runner.
//!
//! ```text
//! generate --> Scenario --case, oracle--> a case --GatewaySession--> Failure
//!                 ^------------------------shrink-----------------------'--> Finding
//! ```

mod aspects;
mod case;
mod data;
mod edits;
mod finding;
mod generate;
mod holes;
mod oracle;
pub mod report;
mod samples;
mod scenario;
mod shrink;
mod tally;
#[cfg(test)]
mod tests;
mod trial;
mod yaml;

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;

pub use self::finding::Finding;
pub use self::tally::Tally;

use self::aspects::Aspects;
use self::finding::{Cause, first_to_shrink};
use self::generate::Generator;
use self::scenario::Scenario;
use self::trial::{Process, Trials};
use super::gateway::Gateway;
use super::{Error, Failure, Target, Verdict};

/// How long a failure may be shrunk. After the end of the search, all that are left share this.
const SHRINKING_TIME: Duration = Duration::from_secs(20);

#[derive(Debug, Clone)]
pub struct Options {
    pub seed: u64,
    /// The search ends after this long or this many cases, whichever comes first.
    pub time: Duration,
    pub cases: u64,
    /// Rules below MUST count too, and a refusal is a fault.
    pub strict: bool,
}

/// One search for faults in one gateway.
pub struct Explorer<'a> {
    trials: Trials<'a>,
    generator: Generator,
    options: Options,
    started: Instant,
    generated: u64,
    /// Cases that have failed and are yet to be looked into, by number.
    suspects: VecDeque<(u64, Failure)>,
    known: Vec<Cause>,
    tally: Tally,
}

impl<'a> Explorer<'a> {
    /// Starts `target`, or tabtape's own gateway, which is always held to every rule.
    pub async fn start(
        suite: &'a Gateway,
        target: Option<&'a Target>,
        options: Options,
    ) -> Result<Self, Error> {
        let trials = Trials::start(suite, target, options.strict || target.is_none()).await?;
        let session = trials.session();
        Ok(Self {
            generator: Generator::new(session.capabilities(), session.protocols(), options.seed),
            trials,
            options,
            started: Instant::now(),
            generated: 0,
            suspects: VecDeque::new(),
            known: Vec::new(),
            tally: Tally::default(),
        })
    }

    pub fn tally(&self) -> &Tally {
        &self.tally
    }

    /// Goes on until the next distinct finding, or to the end of the search.
    pub async fn next_finding(
        &mut self,
        progress: &dyn Fn(&Tally),
    ) -> Result<Option<Finding>, Error> {
        loop {
            if self.suspects.is_empty() {
                self.search(progress).await?;
            }
            let Some((number, failure)) = self.suspects.pop_front() else { return Ok(None) };
            let finding = self.investigate(number, failure).await?;
            self.tally.elapsed = self.started.elapsed();
            if finding.is_some() {
                return Ok(finding);
            }
        }
    }

    /// Runs cases until one fails in a new way. None is under way when it returns.
    async fn search(&mut self, progress: &dyn Fn(&Tally)) -> Result<(), Error> {
        let Self { trials, generator, options, started, generated, suspects, known, tally } = self;
        let trials = &*trials;
        let mut running = FuturesUnordered::new();
        loop {
            tally.elapsed = started.elapsed();
            progress(tally);
            let goes_on =
                suspects.is_empty() && *generated < options.cases && tally.elapsed < options.time;
            if goes_on && running.len() < trials.at_once() {
                *generated += 1;
                let number = *generated;
                let scenario = generator.scenario(number);
                let aspects = trials.aspects(&scenario);
                if known.iter().any(|cause| cause.would_stall(&aspects)) {
                    tally.repeats += 1;
                    tokio::task::yield_now().await;
                    continue;
                }
                *tally.routes.entry(report::route(scenario.route)).or_default() += 1;
                running.push(async move { (number, aspects, trials.run(&scenario).await) });
                continue;
            }
            let Some((number, aspects, verdict)) = running.next().await else { break };
            tally.cases += 1;
            match verdict? {
                Verdict::Pass { .. } => {}
                Verdict::Skip(_) => tally.undecided += 1,
                Verdict::Fail(failure) if new_symptom(known, &failure, &aspects).is_some() => {
                    suspects.push_back((number, *failure));
                }
                Verdict::Fail(_) => tally.repeats += 1,
            }
            for aspect in aspects {
                *tally.aspects.entry(aspect).or_default() += 1;
            }
        }
        suspects.make_contiguous().sort_by_key(|(number, _)| *number);
        Ok(())
    }

    /// Shrinks and confirms the `failure` of a case, and returns it unless it is an earlier finding.
    async fn investigate(
        &mut self,
        number: u64,
        failure: Failure,
    ) -> Result<Option<Finding>, Error> {
        let scenario = self.generator.scenario(number);
        let aspects = self.trials.aspects(&scenario);
        let Some(symptom) = new_symptom(&self.known, &failure, &aspects) else {
            self.tally.repeats += 1;
            return Ok(None);
        };
        let search_end = self.started.elapsed().min(self.options.time);
        let deadline = self.started + search_end + SHRINKING_TIME;

        let shrunk = self.trials.shrink(&scenario, &symptom, Process::Shared, deadline).await?;
        let shrunk_aspects = self.trials.aspects(&shrunk);
        // Confirming costs a new process, so a known cause is not confirmed again. A failure that
        // could not be shrunk may be intermittent, and does not count as known.
        let is_known = self.known.iter().any(|known| known.explains(&symptom, &shrunk_aspects));
        if is_known && shrunk != scenario {
            self.tally.repeats += 1;
            return Ok(None);
        }
        let mut confirmed = self.trials.confirm(&shrunk, &symptom, number).await?;
        if confirmed.is_none() {
            confirmed = self.find_leftover(number, &scenario, &symptom, deadline).await?;
        }
        let Some((finding, cause)) = confirmed else {
            self.tally.unconfirmed.push((number, failure));
            return Ok(None);
        };

        let is_new = !self.known.iter().any(|known| known.is_like(&cause));
        self.trials.stop_counting(&cause);
        self.known.push(cause);
        if !is_new {
            self.tally.repeats += 1;
        } else if finding.is_refusal {
            self.tally.refusals += 1;
        } else {
            self.tally.faults += 1;
        }
        Ok(is_new.then_some(finding))
    }

    /// Looks for a failure that depends on state left by an earlier request. Each try gets a new
    /// process, since the shared one has such state already.
    async fn find_leftover(
        &mut self,
        number: u64,
        scenario: &Scenario,
        symptom: &str,
        deadline: Instant,
    ) -> Result<Option<(Finding, Cause)>, Error> {
        let earlier = (1..number).rev().map(|number| self.generator.scenario(number));
        let mut earlier = earlier.filter(|other| other.route.protocol == scenario.route.protocol);
        let previous = earlier.next().and_then(|mut previous| previous.exchanges.pop());
        let after_previous = previous.map(|previous| Scenario {
            route: scenario.route,
            exchanges: vec![previous, scenario.exchanges[0].clone()],
        });
        for candidate in [scenario.clone()].into_iter().chain(after_previous) {
            if self.trials.confirm(&candidate, symptom, number).await?.is_some() {
                let shrunk =
                    self.trials.shrink(&candidate, symptom, Process::New, deadline).await?;
                return self.trials.confirm(&shrunk, symptom, number).await;
            }
        }
        Ok(None)
    }
}

/// A symptom of `failure` that nothing `known` explains.
fn new_symptom(known: &[Cause], failure: &Failure, aspects: &Aspects) -> Option<String> {
    let mut symptoms = failure.symptoms.clone();
    symptoms.retain(|symptom| !known.iter().any(|cause| cause.explains(symptom, aspects)));
    first_to_shrink(&symptoms).map(str::to_owned)
}
