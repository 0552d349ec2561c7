//! The `upstream` suite: our assumptions about Tabbit, checked on the fake or on Tabbit itself.
//!
//! Its cases judge the traffic of the standard flows, which `capture` also records.

mod case;
mod driver;
mod flow;
mod gateway;
mod tap;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::{BoxFuture, FutureExt};
use secrecy::{ExposeSecret, SecretString};
use tokio::sync::Mutex;

pub use driver::{Driver, FlowError, Ran};
pub use flow::Flow;

use self::case::{Action, CaseFile};
use self::gateway::{Chat, Endpoint};
use super::{
    Case, Catalogue, Error, Failure, Hop, Session, Setup, Suite, Target, Verdict, Wire, data,
};
use crate::cassette::{Exchange, Redactor, Rules};
use crate::fake::{Fake, Options};
use crate::tabbit::{Call, Config, Login, Proof, SignKeys};

const NAME: &str = "upstream";
/// The fake answers at once, so a stream that stays quiet this long is waiting for nothing.
const FAKE_SILENCE: Duration = Duration::from_secs(10);

/// A real account to run flows with.
#[derive(Clone)]
pub struct Account {
    pub config: Config,
    /// The user's choice, in place of a `free_unlimited` model.
    pub model: Option<String>,
    /// What a report or a cassette must not show.
    pub rules: Rules,
}

pub struct Upstream {
    catalogue: Catalogue,
    files: Vec<CaseFile>,
    setup: Setup,
    account: Option<Account>,
}

impl Upstream {
    /// The suite, aimed at the fake.
    pub fn load(setup: &Setup) -> Result<Self, Error> {
        let (mut cases, mut files) = (Vec::new(), Vec::new());
        for source in data::files("upstream/cases") {
            let file: CaseFile = source.parse()?;
            cases.push(Case::in_file(&source, file.title.clone(), file.requirements.clone()));
            files.push(file);
        }
        let catalogue = Catalogue::new(NAME, cases)?;
        Ok(Self { catalogue, files, setup: setup.clone(), account: None })
    }

    /// The suite, aimed at Tabbit itself.
    pub fn live(self, account: Account) -> Self {
        Self { account: Some(account), ..self }
    }

    /// How many prompts the cases at `indexes` submit.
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
        let (origin, cookie) = (fake.url().parse()?, fake.cookie().parse()?);
        let login = Login { origin, cookie, version: Default::default() };
        let config =
            Config { silence: FAKE_SILENCE, ..Config::new(Arc::new(login), SignKeys::default()) };
        Ok((Account { config, model: None, rules: Rules::default() }, Some(fake)))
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
            let driver = Driver::new(account.config.clone(), account.model.clone());
            let state = Mutex::default();
            Ok(Box::new(Visit { suite: self, account, driver, state, fake }) as Box<dyn Session>)
        }
        .boxed()
    }
}

/// One run of the suite.
struct Visit<'a> {
    suite: &'a Upstream,
    account: Account,
    driver: Driver,
    state: Mutex<State>,
    /// What it runs on, unless that is Tabbit.
    fake: Option<Fake>,
}

#[derive(Default)]
struct State {
    flows: BTreeMap<Flow, Ran>,
    /// The case that met a refusal, after which nothing more is sent.
    stopped_at: Option<usize>,
}

impl Session for Visit<'_> {
    fn concurrency(&self) -> usize {
        1
    }

    fn run(&self, index: usize) -> BoxFuture<'_, Result<Verdict, Error>> {
        async move {
            let (file, mut state) = (&self.suite.files[index], self.state.lock().await);
            if let Some(refused) = state.stopped_at {
                // Tabbit's own words stay in that case's failure, where they are redacted.
                let id = &self.suite.catalogue.cases()[refused].id;
                return Ok(Verdict::Skip(format!("the run stopped at {id}")));
            }
            let ran = match &file.run {
                Action::Flow(flow) if state.flows.contains_key(flow) => state.flows[flow].clone(),
                Action::Flow(flow) => {
                    let ran = self.driver.run(*flow).await;
                    state.flows.entry(*flow).or_insert(ran).clone()
                }
                Action::Get(path) => self.driver.probe(&Call::get(path, Proof::Fingerprint)).await,
                Action::Gateway(chat) => self.driver.record(self.through_gateway(chat)).await,
            };
            if self.fake.is_none() && ran.outcome.as_ref().is_err_and(FlowError::is_fatal) {
                state.stopped_at = Some(index);
            }
            Ok(self.judge(file, ran))
        }
        .boxed()
    }
}

impl Visit<'_> {
    async fn through_gateway(&self, chat: &Chat) -> Result<(), FlowError> {
        let (model, login) = (self.driver.model().await?, self.driver.client.login().await?);
        let SignKeys { fixed, default } = &self.account.config.sign_keys;
        let key = |key: &Option<SecretString>| {
            key.as_ref().map_or("", |key| key.expose_secret()).to_owned()
        };
        let api_key = hex::encode(rand::random::<[u8; 16]>());
        let values = [
            ("upstream", login.origin.as_str()),
            ("cookie", &String::from_utf8_lossy(login.cookie.header().as_bytes())),
            ("version", &login.version.to_string()),
            ("sign_key", &key(fixed)),
            ("default_sign_key", &key(default)),
            ("api_key", &api_key),
            ("silence_ms", &self.account.config.silence.as_millis().to_string()),
            ("protocol", &chat.protocol.to_string()),
        ];
        let launch = async { Target::own(NAME, &self.suite.setup.program)?.launch(&values).await };
        let gateway = launch.await.map_err(|error| FlowError::Unprovoked(error.to_string()))?;
        chat.run(&Endpoint { gateway: &gateway, api_key: &api_key, model: &model }).await
    }

    fn judge(&self, file: &CaseFile, Ran { traffic, outcome }: Ran) -> Verdict {
        let shapes = file.expect.iter().try_for_each(|shape| shape.check(&traffic));
        let mut failure = match (shapes, outcome) {
            (Ok(()), Ok(())) => return Verdict::Pass { runs: 1 },
            (Err(failure), Ok(())) => *failure,
            (Ok(()), Err(error)) => Failure::new(error.to_string()),
            (Err(failure), Err(error)) => {
                Failure { message: format!("{}\n{error}", failure.message), ..*failure }
            }
        };
        let mut redactor = Redactor::new(self.account.rules.clone());
        traffic.iter().for_each(|exchange| redactor.learn(exchange));
        failure.message = redactor.text(&failure.message);
        failure.traffic =
            traffic.into_iter().flat_map(|raw| wires(&redactor.exchange(raw))).collect();
        Verdict::Fail(failure.into())
    }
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
