//! Runs scenarios on the target: once, until they are small, or to be sure.

use std::time::{Duration, Instant};

use serde_json::Value;

use super::aspects::{self, Aspects};
use super::case::case;
use super::edits;
use super::finding::{BROKEN, Cause, Finding, NO_END, PROMPT};
use super::oracle::Oracle;
use super::scenario::{Route, Scenario};
use super::shrink::Shrinker;
use super::yaml;
use crate::conformance::gateway::{CaseFile, Feature, Gateway, GatewaySession};
use crate::conformance::{Error, Failure, Level, Session, Suite, Target, Verdict};

/// Tabbit's rules whose keeping depends on the data: one turn to a session, and the length limit.
const UPSTREAM_RULES: [&str; 2] = ["TB-13", "TB-18"];
/// While a hang is shrunk, a reply that takes this long counts as one.
const HANG: Duration = Duration::from_secs(1);
/// A race need not show every time.
const CONFIRMING_RUNS: usize = 2;

/// Which process of the target runs a case.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Process {
    /// The one that has run the cases before it.
    Shared,
    /// One of its own, if the target can be started.
    New,
}

pub struct Trials<'a> {
    suite: &'a Gateway,
    target: Option<&'a Target>,
    /// None only while the target restarts.
    session: Option<GatewaySession<'a>>,
    strict: bool,
    /// The ids of the rules that a case may not break.
    rules: Vec<String>,
}

impl<'a> Trials<'a> {
    pub async fn start(
        suite: &'a Gateway,
        target: Option<&'a Target>,
        strict: bool,
    ) -> Result<Self, Error> {
        let session = suite.start(target).await?;
        let strict = strict || session.capabilities().pedantic;
        let rules = suite.catalogue().requirements().iter();
        let rules = rules.filter(|rule| counts(&rule.id, rule.level, strict));
        let rules = rules.map(|rule| rule.id.clone()).collect();
        Ok(Self { suite, target, session: Some(session), strict, rules })
    }

    pub fn session(&self) -> &GatewaySession<'a> {
        self.session.as_ref().expect("a restart that fails ends the search")
    }

    pub fn at_once(&self) -> usize {
        self.session().concurrency()
    }

    /// Starts the target as `check` would, once the old process has let go of its port. One that was
    /// already running stays as it is.
    pub async fn restart(&mut self) -> Result<(), Error> {
        if self.session().capabilities().features.contains(&Feature::OwnProcess) {
            self.session = None;
            self.session = Some(self.suite.start(self.target).await?);
        }
        Ok(())
    }

    /// Stops counting the rules that `cause` breaks. A case ends at the first step that breaks one,
    /// so a rule that every reply breaks would hide the rest.
    pub fn stop_counting(&mut self, cause: &Cause) {
        self.rules.retain(|rule| !cause.symptoms.contains(rule));
    }

    pub fn aspects(&self, scenario: &Scenario) -> Aspects {
        aspects::of(scenario, self.simplest_route())
    }

    pub async fn run(&self, scenario: &Scenario) -> Result<Verdict, Error> {
        self.run_case(self.case(scenario, "Generated", &self.rules)).await
    }

    /// The smallest form of `scenario` that shows `symptom`, of those found by the `deadline`.
    pub async fn shrink(
        &mut self,
        scenario: &Scenario,
        symptom: &str,
        process: Process,
        deadline: Instant,
    ) -> Result<Scenario, Error> {
        let mut shrinker = Shrinker::new(scenario.clone(), self.simplest_route());
        while let Some(candidate) = shrinker.propose().filter(|_| Instant::now() < deadline) {
            if self.still_fails(&candidate, symptom, process).await? {
                shrinker.keep(candidate);
            }
        }
        let smallest = shrinker.into_best();
        if let Some(marked) = edits::with_landmarks(&smallest).filter(|_| symptom == PROMPT)
            && self.still_fails(&marked, symptom, process).await?
        {
            return Ok(marked);
        }
        Ok(smallest)
    }

    async fn still_fails(
        &mut self,
        scenario: &Scenario,
        symptom: &str,
        process: Process,
    ) -> Result<bool, Error> {
        if process == Process::New {
            self.restart().await?;
        }
        let run = self.run_case(self.case(scenario, "Shrunk", &self.rules));
        if symptom == NO_END && process == Process::Shared {
            return Ok(tokio::time::timeout(HANG, run).await.is_err());
        }
        Ok(showing(run.await?, symptom).is_some())
    }

    /// The finding, if the file that would be saved for `scenario` shows `symptom` on a new process.
    pub async fn confirm(
        &mut self,
        scenario: &Scenario,
        symptom: &str,
        number: u64,
    ) -> Result<Option<(Finding, Cause)>, Error> {
        let text = yaml::file(&self.case(scenario, "Confirmed", &self.rules));
        for _ in 0..CONFIRMING_RUNS {
            let read = crate::yaml::from_slice(text.as_bytes()).map_err(Error::harness)?;
            self.restart().await?;
            let verdict = self.run_case(read).await?;
            let Some(mut failure) = showing(verdict, symptom) else { continue };
            failure.make_printable();
            let mut cause = Cause::new(self.aspects(scenario), &failure);
            cause.is_refusal &= !self.strict;
            let title = cause.title();
            let mut broken = self.rules.clone();
            broken.retain(|rule| failure.symptoms.contains(rule));
            let case = yaml::file(&self.case(scenario, &title, &broken));
            let finding = Finding { number, title, case, failure, is_refusal: cause.is_refusal };
            return Ok(Some((finding, cause)));
        }
        Ok(None)
    }

    fn case(&self, scenario: &Scenario, title: &str, rules: &[String]) -> Value {
        let oracle = Oracle { capabilities: self.session().capabilities(), strict: self.strict };
        case(scenario, title, rules, &oracle)
    }

    async fn run_case(&self, case: Value) -> Result<Verdict, Error> {
        let case: CaseFile = serde_json::from_value(case).map_err(Error::harness)?;
        let mut verdict = self.session().run_case(&case).await?;
        if let Verdict::Fail(failure) = &mut verdict
            && failure.symptoms.is_empty()
        {
            // Such as a reply that is too large to read.
            failure.symptoms.push(BROKEN.to_owned());
        }
        Ok(verdict)
    }

    fn simplest_route(&self) -> Route {
        let api = self.session().capabilities().apis[0];
        Route { api, protocol: self.session().protocols()[0], stream: false }
    }
}

/// Whether a case may not break the rule with this `id` and `level`.
fn counts(id: &str, level: Level, strict: bool) -> bool {
    let is_about_data = id.starts_with("CC-") || UPSTREAM_RULES.contains(&id);
    is_about_data && (level == Level::Must || strict && level == Level::Should)
}

fn showing(verdict: Verdict, symptom: &str) -> Option<Failure> {
    match verdict {
        Verdict::Fail(failure) if failure.symptoms.iter().any(|own| own == symptom) => {
            Some(*failure)
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_rules_about_data_count_and_those_at_should_only_if_strict() {
        for (id, level, usually, if_strict) in [
            ("CC-27", Level::Must, true, true),
            ("CC-29", Level::Should, false, true),
            ("CC-30.1", Level::Policy, false, false),
            ("TB-13", Level::Must, true, true),
            ("TB-18", Level::Must, true, true),
            ("TB-12", Level::Must, false, false),
        ] {
            assert_eq!(counts(id, level, false), usually, "{id}");
            assert_eq!(counts(id, level, true), if_strict, "{id}");
        }
    }

    #[test]
    fn a_case_that_fails_in_another_way_does_not_show_the_symptom() {
        let symptoms = vec!["calls".to_owned(), "text".to_owned()];
        let failed = Verdict::Fail(Box::new(Failure { symptoms, ..Failure::new("wrong") }));
        assert_eq!(showing(failed.clone(), "text").unwrap().message, "wrong");
        assert!(showing(failed, "prompt").is_none());
        assert!(showing(Verdict::Pass { runs: 1 }, "text").is_none());
    }
}
