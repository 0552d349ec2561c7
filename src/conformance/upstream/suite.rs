//! Loads the upstream suite, runs each case's action and judges its traffic.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::{BoxFuture, FutureExt};
use tokio::sync::Mutex;

use super::case::{Action, CaseFile};
use super::{Account, Driver, Flow, FlowError, NAME, StepRun};
use crate::cassette::{Exchange, Redactor};
use crate::conformance::{
    Case, Catalogue, Error, Failure, Hop, Session, Setup, Suite, Target, Verdict, Wire, data,
};
use crate::fake::{Fake, Options};
use crate::tabbit::{Config, Login, SignKeys};

/// The fake answers at once, so a stream that stays quiet this long is waiting for nothing.
const FAKE_SILENCE: Duration = Duration::from_secs(10);

pub struct Upstream {
    catalogue: Catalogue,
    files: Vec<CaseFile>,
    setup: Setup,
    account: Option<Account>,
}

impl Upstream {
    /// The suite, to be run on the fake.
    pub fn load(setup: &Setup) -> Result<Self, Error> {
        let mut cases = Vec::new();
        let mut files = Vec::new();
        for source in data::files("upstream/cases") {
            let file: CaseFile = source.parse()?;
            cases.push(Case::in_file(&source, file.title.clone(), file.requirements.clone()));
            files.push(file);
        }
        let catalogue = Catalogue::new(NAME, cases)?;
        Ok(Self { catalogue, files, setup: setup.clone(), account: None })
    }

    /// The suite, to be run on Tabbit itself.
    pub fn live(self, account: Account) -> Self {
        Self { account: Some(account), ..self }
    }

    /// The most prompts that the cases at `indexes` submit.
    pub fn chats(&self, indexes: &[usize]) -> usize {
        let mut flows = BTreeSet::new();
        let chats = |index: &usize| match &self.files[*index].run {
            Action::Flow(flow) if flows.insert(*flow) => flow.chats(),
            Action::Flow(_) | Action::Get(_) => 0,
            Action::Gateway(chat) => chat.chats(),
        };
        indexes.iter().map(chats).sum()
    }

    async fn offline(&self) -> Result<(Account, Option<Fake>), crate::net::BoxError> {
        let cassettes = self.setup.cassettes.clone();
        let fake = Fake::start(Options { cassettes, ..Options::default() }).await?;
        let login = Login {
            origin: fake.url().parse()?,
            cookie: fake.cookie().parse()?,
            version: Default::default(),
        };
        let config =
            Config { silence: FAKE_SILENCE, ..Config::new(Arc::new(login), SignKeys::default()) };
        Ok((Account::on_fake(config), Some(fake)))
    }
}

impl Suite for Upstream {
    fn catalogue(&self) -> &Catalogue {
        &self.catalogue
    }

    fn open<'a>(
        &'a self,
        target: Option<&'a Target>,
    ) -> BoxFuture<'a, Result<Box<dyn Session + 'a>, Error>> {
        async move {
            if let Some(target) = target {
                return Err(target.invalid("the upstream suite checks Tabbit, and takes no target"));
            }
            let (account, fake) = match self.account.clone() {
                Some(account) => (account, None),
                None => self.offline().await.map_err(Error::harness)?,
            };
            let state =
                State { driver: Driver::new(account), flows: BTreeMap::new(), stopped_at: None };
            Ok(Box::new(Run { suite: self, state: Mutex::new(state), fake }) as Box<dyn Session>)
        }
        .boxed()
    }
}

/// One run of the suite.
struct Run<'a> {
    suite: &'a Upstream,
    state: Mutex<State>,
    /// What it runs on, unless that is Tabbit.
    fake: Option<Fake>,
}

struct State {
    driver: Driver,
    flows: BTreeMap<Flow, Vec<StepRun>>,
    /// The case that met a refusal, after which nothing more is sent.
    stopped_at: Option<usize>,
}

impl Session for Run<'_> {
    fn concurrency(&self) -> usize {
        1
    }

    fn run(&self, index: usize) -> BoxFuture<'_, Result<Verdict, Error>> {
        async move {
            let file = &self.suite.files[index];
            let mut state = self.state.lock().await;
            if let Some(refused) = state.stopped_at {
                // Tabbit's own words stay in that case's failure, where they are redacted.
                let id = &self.suite.catalogue.cases()[refused].id;
                return Ok(Verdict::Skip(format!("the run stopped at {id}")));
            }
            let steps = self.perform(&file.run, &mut state).await;
            let mut errors = steps.iter().filter_map(|step| step.outcome.as_ref().err());
            if self.fake.is_none() && errors.any(FlowError::is_fatal) {
                state.stopped_at = Some(index);
            }
            Ok(judge(file, steps, &state.driver.account))
        }
        .boxed()
    }
}

impl Run<'_> {
    async fn perform(&self, action: &Action, state: &mut State) -> Vec<StepRun> {
        let State { driver, flows, .. } = state;
        match action {
            Action::Flow(flow) if flows.contains_key(flow) => flows[flow].clone(),
            Action::Flow(flow) => {
                let steps = driver.run(*flow).await;
                if self.fake.is_none() {
                    driver.finding(*flow).inspect(|finding| tracing::info!("{flow}: {finding}"));
                }
                flows.entry(*flow).or_insert(steps).clone()
            }
            Action::Get(path) => vec![driver.get(path).await],
            Action::Gateway(chat) => {
                let outcome = chat.run(driver, &self.suite.setup.program).await;
                vec![driver.settle(outcome).await]
            }
        }
    }
}

fn judge(file: &CaseFile, steps: Vec<StepRun>, account: &Account) -> Verdict {
    let errors = steps.iter().filter_map(|step| step.outcome.as_ref().err());
    let mut faults = Vec::from_iter(errors.map(FlowError::to_string));
    let traffic = Vec::from_iter(steps.into_iter().flat_map(|step| step.traffic));
    let mut failure = match file.expect.iter().try_for_each(|shape| shape.check(&traffic)) {
        Ok(()) if faults.is_empty() => return Verdict::Pass { runs: 1 },
        Ok(()) => Failure::default(),
        Err(mismatch) => {
            faults.insert(0, mismatch.message.clone());
            *mismatch
        }
    };
    let mut redactor = Redactor::new(account.rules.clone());
    traffic.iter().for_each(|exchange| redactor.learn(exchange));
    failure.message = redactor.text(&faults.join("\n"));
    failure.actual = redactor.text(&failure.actual);
    failure.traffic = traffic.into_iter().flat_map(|raw| wires(&redactor.exchange(raw))).collect();
    Verdict::Fail(failure.into())
}

fn wires(Exchange { request, response, .. }: &Exchange) -> [Wire; 2] {
    let wire = |hop, summary, body: &[u8]| Wire {
        at_ms: None,
        hop,
        summary,
        detail: String::from_utf8_lossy(body).into_owned(),
    };
    [
        wire(Hop::ToUpstream, format!("{} {}", request.method, request.url.path()), &request.body),
        wire(Hop::FromUpstream, response.status.as_str().into(), &response.body()),
    ]
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fake::{Cassettes, Route};

    #[tokio::test]
    async fn cases_that_name_one_flow_share_its_chat() {
        let suite = Upstream::load(&Setup::new("tabtape", Cassettes::builtin())).unwrap();
        let (account, fake) = suite.offline().await.unwrap();
        let suite = suite.live(account);
        let cases = suite.catalogue.cases();
        let plain = cases.iter().position(|case| case.id == "upstream/v1/plain").unwrap();
        assert_eq!(suite.chats(&[plain, plain]), 1);

        let session = suite.open(None).await.unwrap();
        for _ in 0..2 {
            let verdict = session.run(plain).await.unwrap();
            assert!(matches!(verdict, Verdict::Pass { .. }), "{verdict:?}");
        }
        let traffic = fake.unwrap().all_traffic();
        assert_eq!(traffic.iter().filter(|seen| seen.route == Route::Completion).count(), 1);
    }
}
