//! A stand-in for Tabbit's backend: cassette bytes, with Tabbit's rules and state around them.
//!
//! A prompt that holds `tape:NAME` is answered from that cassette, and any other from `plain`.
//! With `tape:NAME/NONCE`, a test can script the answer and read back its own traffic.
//!
//! ```
//! # tokio::runtime::Runtime::new().unwrap().block_on(async {
//! use tabtape::fake::{Fake, Options, Plan, Turn};
//!
//! let fake = Fake::start(Options::default()).await?;
//! fake.plan("greeting", Plan { turns: vec![Turn::say(["Hel", "lo"])], ..Plan::default() })?;
//! // Point a gateway at `fake.url()` with `fake.cookie()`, and ask it "tape:plain/greeting".
//! assert!(fake.traffic("greeting").is_empty());
//! # Ok::<(), tabtape::fake::Error>(()) }).unwrap();
//! ```
//!
//! Nothing here uses the Tabbit client, so one mistake cannot pass on both sides.

mod account;
mod cassettes;
mod chat;
mod check;
mod context;
mod dialect;
mod edit;
mod engine;
mod error;
mod export;
mod frame;
mod framing;
mod front;
mod headers;
mod history;
mod hosts;
mod ids;
mod journal;
mod marker;
mod memory;
mod object_store;
mod options;
mod plan;
mod pointer;
mod recipe;
mod recorded;
mod reply;
mod role;
mod route;
mod rules;
mod run;
mod services;
mod session;
mod uploads;
mod wire;

use std::io;
use std::net::SocketAddr;
use std::pin::Pin;
use std::sync::{Arc, Mutex};

use hyper::body::Incoming;
use tokio::sync::watch;
use tokio_util::sync::{CancellationToken, DropGuard};

pub use cassettes::{Cassettes, FlowEvidence, is_cassette};
pub use dialect::{Dialect, DialectTemplate, Piece};
pub use error::Error;
pub use framing::{Chunking, Framing};
pub use journal::{LoggedRequest, Prompt, Upload};
pub use options::{Front, Injected, Options, USER_ID, token};
pub use plan::{ExtraEvent, Hold, Interruption, Plan, Point, Rejoin, Turn};
pub use role::{MissingRole, Part, Role};
pub use route::{Protocol, Route};
pub use rules::{Broken, LENGTH_LIMIT, Rule, Strictness};
pub use wire::Wire;

use self::context::{Arrival, Origin};
use self::engine::Engine;
use self::front::{FakeBody, Shared};
use self::hosts::{ELSEWHERE_HOST, STORE_HOST, TABBIT_HOSTS};
use self::marker::Marker;
use self::plan::Script;
use crate::net::server::listen;

/// A running fake, which stops when it is dropped.
pub struct Fake {
    engine: Shared,
    address: SocketAddr,
    url: String,
    _hyper: DropGuard,
    _wiremock: Vec<wiremock::MockServer>,
}

type PendingReply = Pin<Box<dyn Future<Output = io::Result<http::Response<FakeBody>>> + Send>>;

impl Fake {
    /// Starts a fake on the current Tokio runtime.
    pub async fn start(options: Options) -> Result<Self, Error> {
        options.cassettes.check()?;
        let tabbit = listen(options.listen)?;
        let elsewhere = listen(SocketAddr::new(options.listen.ip(), 0))?;
        let address = tabbit.local_addr()?;
        let front = options.front;
        let engine = Engine::new(options, elsewhere.local_addr()?.port());
        let engine = Shared(Arc::new(Mutex::new(engine)));
        let stop = CancellationToken::new();
        let mut mocks = Vec::new();
        for (origin, listener) in [(Origin::Tabbit, tabbit), (Origin::Elsewhere, elsewhere)] {
            match front {
                Front::Hyper => front::on_hyper(engine.clone(), origin, listener, stop.clone()),
                Front::Wiremock => {
                    mocks.push(front::on_wiremock(engine.clone(), origin, listener).await?)
                }
            }
        }
        let url = format!("http://{address}");
        Ok(Self { engine, address, url, _hyper: stop.drop_guard(), _wiremock: mocks })
    }

    /// Whether [`Self::handler`] answers for `host`.
    #[doc(hidden)]
    pub fn serves(host: &str) -> bool {
        let mut hosts = TABBIT_HOSTS.iter().chain(&[STORE_HOST, ELSEWHERE_HOST]);
        hosts.any(|known| known.eq_ignore_ascii_case(host))
    }

    /// Answers the requests of an intercepting proxy, whose URLs name a host that it [`serves`](Self::serves).
    #[doc(hidden)]
    pub fn handler(
        &self,
    ) -> impl Fn(http::Request<Incoming>) -> PendingReply + Clone + Send + Sync + use<> {
        let engine = self.engine.clone();
        move |request| {
            let host = request.uri().host().unwrap_or_default();
            let is_tabbit = TABBIT_HOSTS.iter().any(|known| known.eq_ignore_ascii_case(host));
            let origin = if is_tabbit { Origin::Tabbit } else { Origin::Elsewhere };
            Box::pin(front::respond(engine.clone(), Arrival { origin, intercepted: true }, request))
        }
    }

    /// Its origin, with no slash at the end.
    pub fn url(&self) -> &str {
        &self.url
    }

    /// The address that it listens on.
    pub fn addr(&self) -> SocketAddr {
        self.address
    }

    /// A Cookie header that it accepts.
    pub fn cookie(&self) -> String {
        format!("token={}", self.token())
    }

    /// The token that it accepts.
    pub fn token(&self) -> String {
        self.engine.lock().options.token.clone()
    }

    /// Accepts `token` from now on, and no other.
    pub fn set_token(&self, token: String) {
        self.engine.lock().options.token = token;
    }

    /// The key that it serves and checks signatures with.
    pub fn sign_key(&self) -> String {
        self.engine.lock().key.clone()
    }

    /// Changes the signing key, so that a cached one is stale.
    pub fn rotate_sign_key(&self) {
        let mut engine = self.engine.lock();
        let next = if engine.key_cassette == "sign-key" { "sign-key-rotated" } else { "sign-key" };
        engine.use_key(next);
    }

    /// Answers prompts that hold `tape:NAME/nonce` by `plan`.
    pub fn plan(&self, nonce: &str, plan: Plan) -> Result<(), Error> {
        let mut engine = self.engine.lock();
        for name in plan.turns.iter().filter_map(|turn| turn.tape.as_ref()) {
            let answer = |protocol| engine.options.cassettes.resolve(name, protocol);
            if answer(Protocol::V3).or(answer(Protocol::V1)).is_none() {
                return Err(Error::UnknownCassette(name.clone()));
            }
        }
        engine.scripts.insert(nonce.into(), Script { plan, ..Script::default() });
        Ok(())
    }

    /// Drops the plan and the traffic of `nonce`, so that a long run of tests has flat memory.
    pub fn forget(&self, nonce: &str) {
        let mut engine = self.engine.lock();
        engine.scripts.remove(nonce);
        engine.forget_uploads(nonce);
        engine.journal.forget(nonce);
    }

    /// Lets the turns of `nonce` past their [`Hold`], now and from now on.
    pub fn release(&self, nonce: &str) {
        self.engine.lock().release(nonce);
    }

    /// Treats prompts with no marker as if they held `tape:` and then `marker`.
    pub fn set_current(&self, marker: Option<&str>) {
        self.engine.lock().current = marker.map(Marker::new);
    }

    /// Answers the next requests on `route` from `cassettes`, one each. Any refusal fits any route.
    pub fn queue(&self, route: Route, cassettes: &[impl AsRef<str>]) -> Result<(), Error> {
        let mut engine = self.engine.lock();
        let names = || cassettes.iter().map(|name| name.as_ref().to_owned());
        if let Some(name) = names().find(|name| !engine.options.cassettes.has(name)) {
            return Err(Error::UnknownCassette(name));
        }
        engine.queued.entry(route).or_default().extend(names());
        Ok(())
    }

    /// The traffic of the sessions and uploads whose prompts held `nonce`, in order.
    pub fn traffic(&self, nonce: &str) -> Vec<LoggedRequest> {
        self.engine.lock().journal.of(nonce).cloned().collect()
    }

    /// All traffic, in order.
    pub fn all_traffic(&self) -> Vec<LoggedRequest> {
        self.engine.lock().journal.all().cloned().collect()
    }

    /// Fires whenever there is more traffic.
    pub fn changes(&self) -> watch::Receiver<()> {
        self.engine.lock().journal.changed.subscribe()
    }

    /// The first of the traffic of `nonce` that is `wanted`, however long it takes to arrive.
    pub async fn wait_for(
        &self,
        nonce: &str,
        wanted: impl Fn(&LoggedRequest) -> bool,
    ) -> LoggedRequest {
        let mut changes = self.changes();
        loop {
            if let Some(logged) = self.traffic(nonce).into_iter().find(&wanted) {
                return logged;
            }
            changes.changed().await.expect("the journal lives as long as the fake");
        }
    }

    /// How many turns have neither finished nor been stopped.
    pub fn active_turns(&self) -> usize {
        self.engine.lock().sessions.iter().filter(|(_, session)| session.active().is_some()).count()
    }
}
