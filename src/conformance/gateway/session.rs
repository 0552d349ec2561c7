//! Keeps a target fit for the next case, and runs each case's variations on it.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use futures_util::future::{BoxFuture, FutureExt};
use futures_util::{StreamExt, stream};
use tokio::sync::{Mutex, Semaphore};

use super::Subject;
use super::case::{Ask, CaseFile, Step, Variation};
use super::offer::spelled;
use super::rig::Rig;
use super::run::Run;
use super::view::View;
use crate::conformance::{Error, Failure, Session, Verdict};
use crate::fake::{Protocol, Seen};

/// Runs at once on a `parallel` target: enough to hide its pauses before retries, and few enough
/// for a limit of 256 open files.
const PARALLEL_RUNS: usize = 24;

/// The catalogue's first model, which cases use if the target lists it.
const USUAL_MODEL: &str = "Default";

const UNPOINTED: &str = "nothing tells the target where the fake is, so it was sent no chat, which \
    could have reached the real service. Pass it {upstream} in `command` or `env`";

/// The suite's session: a target for each protocol, kept between cases.
pub struct Bench<'a> {
    subject: Subject<'a>,
    /// For each protocol, the rig that all but the isolated cases share.
    shared: Vec<(Protocol, Mutex<Arc<Rig>>)>,
    at_once: usize,
    permits: Semaphore,
}

impl<'a> Bench<'a> {
    /// Starts the target, and makes sure that it is the fake that it talks to.
    pub async fn open(mut subject: Subject<'a>) -> Result<Self, Error> {
        let declared = subject.offer.protocols.clone();
        if declared.len() > 1 && !subject.target.takes("{protocol}") {
            let cause = "several `protocols` need a command that takes {protocol}";
            return Err(subject.target.invalid(cause));
        }
        let mut shared = Vec::new();
        for index in 0..declared.len().max(1) {
            let rig =
                subject.start(declared.get(index).copied().unwrap_or(Protocol::V3), None).await?;
            if subject.target.url.is_none() && !subject.target.takes("{upstream}") {
                return Err(subject.target.invalid(UNPOINTED));
            }
            if subject.model.is_empty() {
                subject.model = subject.listed_model(&rig).await;
            }
            let (view, failure) = subject.probe(&rig, Ask::default()).await;
            let traffic = rig.fake.all_traffic();
            let spoken = traffic.iter().find_map(|seen| Some(seen.prompt.as_ref()?.protocol));
            // A target may stumble at the fake before its prompt, on a changed cassette say. But
            // an answer to a prompt that the fake never saw came from somewhere else.
            let stumbled = !traffic.is_empty() && !view.as_ref().is_some_and(View::is_answer);
            let protocol = match (spoken, declared.get(index).copied()) {
                (Some(spoken), Some(wanted)) if spoken != wanted => {
                    let (spoken, wanted) = (spelled(spoken), spelled(wanted));
                    let cause = format!("`protocols` has {wanted}, but the target spoke {spoken}");
                    return Err(subject.target.invalid(cause));
                }
                (Some(spoken), _) => spoken,
                (None, Some(wanted)) if stumbled => wanted,
                (None, _) => return Err(subject.astray(&rig, view, failure).await),
            };
            shared.push((protocol, Mutex::new(Arc::new(rig))));
        }
        let at_once = if subject.offer.parallel { PARALLEL_RUNS } else { 1 };
        Ok(Self { subject, shared, at_once, permits: Semaphore::new(at_once) })
    }

    async fn run_case(&self, case: &CaseFile) -> Result<Verdict, Error> {
        if case.is_isolated() && self.subject.target.url.is_some() {
            return Ok(Verdict::Skip(
                "needs a process of its own, and the target has no `command`".to_owned(),
            ));
        }
        let spoken = Vec::from_iter(self.shared.iter().map(|(protocol, _)| *protocol));
        let variations = match case.variations(&self.subject.offer, &spoken) {
            Ok(variations) => variations,
            Err(lack) => return Ok(Verdict::Skip(lack)),
        };
        let count = variations.len();
        let runs = Vec::from_iter(
            variations.into_iter().map(|variation| self.run_variation(case, variation)),
        );
        let mut runs = stream::iter(runs).buffered(self.concurrency());
        while let Some(run) = runs.next().await {
            if let Err(failure) = run? {
                return Ok(Verdict::Fail(Box::new(failure)));
            }
        }
        Ok(Verdict::Pass { runs: count })
    }

    async fn run_variation(
        &self,
        case: &CaseFile,
        variation: Variation,
    ) -> Result<Result<(), Failure>, Error> {
        let _permit = self.permits.acquire().await;
        let rig = match case.is_isolated() {
            false => self.fit_rig(variation.protocol).await?,
            true => match self.subject.start(variation.protocol, Some(case)).await {
                Ok(rig) => Arc::new(rig),
                // It started before, so it is what the case set up that it cannot bear.
                Err(error @ Error::NotStarted { .. }) => {
                    return Ok(Err(Failure::new(error.to_string())));
                }
                Err(error) => return Err(error),
            },
        };
        let mut run = Run::new(&self.subject, &rig, variation, case.is_isolated());
        Ok(run.take(&case.steps, &case.requirements).await)
    }

    /// The shared rig, replaced first if its target has crashed or no longer answers a plain chat.
    /// That keeps one fault from failing every case after it.
    async fn fit_rig(&self, protocol: Protocol) -> Result<Arc<Rig>, Error> {
        let Subject { target, offer, .. } = &self.subject;
        let slot = self.shared.iter().find(|(spoken, _)| *spoken == protocol);
        let mut rig = slot.ok_or_else(|| Error::harness("a protocol has no rig"))?.1.lock().await;
        let mut unfit = rig.running.read().await.crash().is_some();
        if !unfit && !offer.parallel && rig.suspect.swap(false, Ordering::Relaxed) {
            unfit = self.subject.probe(&rig, Ask::default()).await.1.is_some();
        }
        if unfit && target.url.is_none() {
            rig.running.write().await.stop().await;
            *rig = Arc::new(self.subject.start(protocol, None).await?);
        }
        Ok(rig.clone())
    }
}

impl Session for Bench<'_> {
    fn concurrency(&self) -> usize {
        self.at_once
    }

    fn run(&self, index: usize) -> BoxFuture<'_, Result<Verdict, Error>> {
        self.run_case(&self.subject.suite.files[index]).boxed()
    }
}

impl Subject<'_> {
    async fn start(&self, protocol: Protocol, case: Option<&CaseFile>) -> Result<Rig, Error> {
        Rig::start(&self.target, &self.offer, &self.suite.setup.cassettes, protocol, case).await
    }

    /// Sends one request outside any case.
    async fn probe(&self, rig: &Rig, ask: Ask) -> (Option<View>, Option<Failure>) {
        let variation = Variation {
            api: self.offer.apis[0],
            protocol: Protocol::V3,
            stream: false,
            split: None,
        };
        let steps = [Step { ask, ..Step::default() }];
        let mut run = Run::new(self, rig, variation, false);
        let failure = run.take(&steps, &[]).await.err();
        (run.last(), failure)
    }

    /// Some gateways have names of their own for the models.
    async fn listed_model(&self, rig: &Rig) -> String {
        let ask = Ask { route: Some("GET /v1/models".to_owned()), ..Ask::default() };
        let (view, _) = self.probe(rig, ask).await;
        let list = view.and_then(|view| view.field("body")).unwrap_or_default();
        let ids = Vec::from_iter(
            list["data"].as_array().into_iter().flatten().filter_map(|model| model["id"].as_str()),
        );
        ids.first().filter(|_| !ids.contains(&USUAL_MODEL)).unwrap_or(&USUAL_MODEL).to_string()
    }

    /// The error for a target whose first chat did not come to the fake.
    async fn astray(&self, rig: &Rig, view: Option<View>, failure: Option<Failure>) -> Error {
        let line = |seen: Seen| format!("{} {} ({})", seen.method, seen.target, seen.status);
        let reached = Vec::from_iter(rig.fake.all_traffic().into_iter().map(line));
        let status = view.as_ref().and_then(|view| view.field("status")?.as_u64());
        let advice = match (&self.target.url, reached.is_empty()) {
            (_, true) if status == Some(401) => {
                "If it refused the harness's key, pass it {api_key}, or put its own key under \
                 `api_key`."
                    .to_owned()
            }
            (Some(_), true) => format!(
                "Point it at {}, with the cookie that `tabtape fake` prints.",
                rig.fake.url()
            ),
            (None, true) => {
                "It is given {upstream}: see that it reads that setting, and no `.env` file first."
                    .to_owned()
            }
            (_, false) => format!("The fake saw only: {}.", reached.join(", ")),
        };
        let got = failure.map(|failure| failure.message).or(view.map(|view| view.describe()));
        let mut report = Failure::new(format!(
            "the first chat sent to {} never reached the fake, so the run stops: the target may be \
             talking to the real service.\n{advice}\nThe client's side: {}\n\
             The target's output:\n{}",
            self.target.name,
            got.unwrap_or_default(),
            rig.running.read().await.log(),
        ));
        report.mask(&rig.secrets());
        report.make_printable();
        Error::Harness(report.message.trim_end().to_owned())
    }
}
