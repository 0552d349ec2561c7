//! Keeps a target fit for the next case, and runs each case's variations on it.

use std::collections::{BTreeSet, HashMap};
use std::sync::atomic::Ordering;
use std::sync::{Arc, PoisonError};

use futures_util::future::{BoxFuture, FutureExt};
use futures_util::{StreamExt, stream};
use tokio::sync::{Mutex, OnceCell, Semaphore};

use super::capabilities::Capabilities;
use super::case::{Ask, CaseFile, Variation};
use super::fixture::{Fixture, TargetUnderTest};
use super::run::Run;
use super::suite::Gateway;
use super::{first_chat, prerequisite};
use crate::conformance::{Error, Failure, Session, Target, Verdict};
use crate::fake::Protocol;

/// Runs at once on a `parallel` target: enough to hide its pauses before retries.
const PARALLEL_RUNS: usize = 24;

/// The verdict on one variation of the case at an index, once it has been run.
type Verdicts = HashMap<(usize, Variation), Arc<OnceCell<Verdict>>>;

/// A gateway that is ready for cases: a process for each protocol, kept from one case to the next.
pub struct GatewaySession<'a> {
    tested: TargetUnderTest<'a>,
    /// For each protocol, the fixture that all but the isolated cases share.
    shared: Vec<(Protocol, Mutex<Arc<Fixture>>)>,
    at_once: usize,
    permits: Semaphore,
    /// No variation runs twice, so a case that is named as blocking another is sure to fail too.
    verdicts: std::sync::Mutex<Verdicts>,
    refused_hosts: Mutex<BTreeSet<String>>,
}

impl<'a> GatewaySession<'a> {
    /// Starts the target, and makes sure that it is the fake that it talks to.
    pub(super) async fn open(suite: &'a Gateway, target: Target) -> Result<Self, Error> {
        let capabilities = Capabilities::of(&target, &suite.setup.cassettes)?;
        let declared = capabilities.protocols.clone();
        let model = capabilities.model.clone().unwrap_or_default();
        let mut tested = TargetUnderTest { suite, target, capabilities, model };
        let mut shared = Vec::new();
        for index in 0..declared.len().max(1) {
            let wanted = declared.get(index).copied();
            let fixture = Fixture::start(&tested, wanted.unwrap_or(Protocol::V3), None).await?;
            first_chat::require_route_to_fake(&tested)?;
            if tested.model.is_empty() {
                tested.model = first_chat::listed_model(&tested, &fixture).await?;
            }
            let protocol = first_chat::spoken_protocol(&tested, &fixture, wanted).await?;
            shared.push((protocol, Mutex::new(Arc::new(fixture))));
        }
        let at_once = if tested.capabilities.parallel { PARALLEL_RUNS } else { 1 };
        Ok(Self {
            tested,
            shared,
            at_once,
            permits: Semaphore::new(at_once),
            verdicts: Default::default(),
            refused_hosts: Default::default(),
        })
    }

    /// What the target declares.
    pub fn capabilities(&self) -> &Capabilities {
        &self.tested.capabilities
    }

    /// The protocols that the target speaks.
    pub fn protocols(&self) -> Vec<Protocol> {
        self.shared.iter().map(|(protocol, _)| *protocol).collect()
    }

    /// Runs a case that need not be in the catalogue, until a variation does not pass.
    pub async fn run_case(&self, case: &CaseFile) -> Result<Verdict, Error> {
        self.run_variations(case, |variation| self.run_variation(case, variation)).await
    }

    async fn run_variations<F: Future<Output = Result<Verdict, Error>>>(
        &self,
        case: &CaseFile,
        run: impl Fn(Variation) -> F,
    ) -> Result<Verdict, Error> {
        let variations = match case.variations(self.capabilities(), &self.protocols()) {
            Ok(variations) => variations,
            Err(lack) => return Ok(Verdict::Skip(lack)),
        };
        let runs = Vec::from_iter(variations.into_iter().map(run));
        let mut runs = stream::iter(runs).buffered(self.at_once);
        let mut passed = 0;
        while let Some(verdict) = runs.next().await {
            match verdict? {
                Verdict::Pass { .. } => passed += 1,
                Verdict::Fail(mut failure) => {
                    failure.runs_before = passed;
                    return Ok(Verdict::Fail(failure));
                }
                skip @ Verdict::Skip(_) => return Ok(skip),
            }
        }
        Ok(Verdict::Pass { runs: passed })
    }

    /// Runs a variation of the case at `index`, and says what blocks it if it fails.
    async fn run_and_attribute(
        &self,
        index: usize,
        variation: Variation,
    ) -> Result<Verdict, Error> {
        let mut verdict = self.run_once(index, variation).await?;
        if let Verdict::Fail(failure) = &mut verdict {
            failure.blocked_by = self.blocker(index, variation, failure).await?;
        }
        Ok(verdict)
    }

    /// The id of the prerequisite whose own failure accounts for `failure`.
    async fn blocker(
        &self,
        index: usize,
        variation: Variation,
        failure: &Failure,
    ) -> Result<Option<String>, Error> {
        let Gateway { catalogue, files, prerequisites, .. } = self.tested.suite;
        if prerequisite::breaks_own_rule(&files[index], failure) {
            return Ok(None);
        }
        let own_rank = prerequisites.iter().position(|basic| basic.index == index);
        let mut blocker = None;
        for (rank, basic) in prerequisites.iter().enumerate() {
            let case = &files[basic.index];
            let variations = case.variations(self.capabilities(), &self.protocols());
            let counterpart = variation.counterpart(&variations.unwrap_or_default(), failure);
            let Some(counterpart) = counterpart else { continue };
            if !basic.supports(catalogue, index, &files[index]) {
                continue;
            }
            let Verdict::Fail(cause) = self.run_once(basic.index, counterpart).await? else {
                continue;
            };
            if !prerequisite::explains(&cause, failure) {
                continue;
            }
            let id = catalogue.cases()[basic.index].id.clone();
            if prerequisite::breaks_own_rule(case, &cause) {
                return Ok(Some(id));
            }
            if own_rank.is_none_or(|own| rank < own) {
                blocker.get_or_insert(id);
            }
        }
        Ok(blocker)
    }

    async fn run_once(&self, index: usize, variation: Variation) -> Result<Verdict, Error> {
        let verdict = {
            let mut verdicts = self.verdicts.lock().unwrap_or_else(PoisonError::into_inner);
            verdicts.entry((index, variation)).or_default().clone()
        };
        let run = || self.run_variation(&self.tested.suite.files[index], variation);
        verdict.get_or_try_init(run).await.cloned()
    }

    async fn run_variation(&self, case: &CaseFile, variation: Variation) -> Result<Verdict, Error> {
        let is_apart = self.is_apart(case);
        let _permit = if is_apart { None } else { Some(self.permits.acquire().await) };
        if case.is_isolated() {
            return match Fixture::start(&self.tested, variation.protocol, Some(case)).await {
                Ok(fixture) => self.run_on(&fixture, case, variation).await,
                // The target has started before, so this case's own set-up is what stopped it.
                Err(error @ Error::NotStarted { .. }) => {
                    Ok(Verdict::Fail(Box::new(Failure::new(error.to_string()))))
                }
                Err(error) => Err(error),
            };
        }
        let fixture = self.shared_fixture(variation.protocol).await?;
        let verdict = self.run_on(&fixture, case, variation).await?;
        if !matches!(verdict, Verdict::Fail(_)) || fixture.running.read().await.crash().is_some() {
            return Ok(verdict);
        }
        // Earlier cases may have used up the target's own rate limit. If it no longer answers, it
        // is replaced, and the case is judged on the new process.
        let next = self.shared_fixture(variation.protocol).await?;
        if Arc::ptr_eq(&fixture, &next) {
            return Ok(verdict);
        }
        self.run_on(&next, case, variation).await
    }

    /// Starting a process is most of what an isolated case costs, so other cases go on meanwhile.
    fn is_apart(&self, case: &CaseFile) -> bool {
        case.is_isolated() && self.at_once == 1
    }

    async fn run_on(
        &self,
        fixture: &Fixture,
        case: &CaseFile,
        variation: Variation,
    ) -> Result<Verdict, Error> {
        let mut run = Run::new(&self.tested, fixture, variation, case.is_isolated());
        let verdict = run.run_steps(&case.steps, &case.requirements).await;
        run.forget();
        self.refused_hosts.lock().await.extend(fixture.refused_hosts());
        verdict
    }

    /// The shared fixture, replaced first if its target has crashed or no longer answers a plain
    /// chat. That keeps one fault from failing every case after it.
    async fn shared_fixture(&self, protocol: Protocol) -> Result<Arc<Fixture>, Error> {
        let slot = self.shared.iter().find(|(spoken, _)| *spoken == protocol);
        let (_, slot) = slot.expect("a variation has a protocol that the target speaks");
        let mut fixture = slot.lock().await;
        let mut is_unfit = fixture.running.read().await.crash().is_some();
        if !is_unfit && self.at_once == 1 && fixture.needs_probe.swap(false, Ordering::Relaxed) {
            let probe = first_chat::probe(&self.tested, &fixture, Ask::default()).await?;
            is_unfit = probe.failure.is_some();
        }
        if is_unfit && self.tested.target.url.is_none() {
            fixture.running.write().await.stop().await;
            *fixture = Arc::new(Fixture::start(&self.tested, protocol, None).await?);
        }
        Ok(fixture.clone())
    }
}

impl Session for GatewaySession<'_> {
    fn concurrency(&self) -> usize {
        self.at_once
    }

    fn runs_apart(&self, index: usize) -> bool {
        self.is_apart(&self.tested.suite.files[index])
    }

    fn run(&self, index: usize) -> BoxFuture<'_, Result<Verdict, Error>> {
        let case = &self.tested.suite.files[index];
        self.run_variations(case, move |variation| self.run_and_attribute(index, variation)).boxed()
    }

    fn notes(&self) -> Vec<String> {
        let hosts = self.refused_hosts.try_lock().map(|hosts| Vec::from_iter(hosts.clone()));
        Vec::from_iter(first_chat::refusals(&hosts.unwrap_or_default()))
    }
}
