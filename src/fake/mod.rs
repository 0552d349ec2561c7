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
mod ids;
mod journal;
mod marker;
mod memory;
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
use std::net::{Ipv4Addr, SocketAddr};
use std::pin::Pin;
use std::str::FromStr;
use std::sync::{Arc, Mutex};

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine as _};
use hyper::body::Incoming;
use serde_json::json;
use tokio::sync::watch;
use tokio_util::sync::{CancellationToken, DropGuard};

pub use cassettes::{Cassettes, FlowEvidence, is_cassette};
pub use dialect::{Dialect, DialectTemplate, Piece};
pub use error::Error;
pub use framing::{Chunking, Framing};
pub use front::Front;
pub use journal::{LoggedRequest, Prompt, Upload};
pub use plan::{ExtraEvent, Hold, Interruption, Plan, Point, Rejoin, Turn};
pub use role::{MissingRole, Part, Role};
pub use route::{Protocol, Route};
pub use rules::{Broken, LENGTH_LIMIT, Rule, Strictness};
pub use wire::Wire;

use self::chat::Script;
use self::context::{Arrival, Origin};
use self::engine::Engine;
use self::front::{FakeBody, Shared};
use self::marker::Marker;
use crate::net::server::listen;
use crate::replay::{Fault, Timing};

/// The hosts of both regions, and the older ones that some gateways still name.
const TABBIT_HOSTS: [&str; 4] =
    ["web.tabbit.com", "web.tabbit.ai", "web.tabbit-ai.com", "web.tabbitbrowser.com"];
/// Behind an intercepting proxy: a made-up bucket, in the form of the real store's names.
const STORE_HOST: &str = "tabtape-0000000000.cos.ap-singapore.myqcloud.com";
/// Behind an intercepting proxy: where a redirect to another origin leads.
const ELSEWHERE_HOST: &str = "elsewhere.example";

/// The made-up account behind the default token.
pub const USER_ID: &str = "7ab7a9e0-5eed-4000-8000-00000000a11c";

/// A made-up JWT for the account `user_id`, which expires at `exp` in Unix seconds.
pub fn token(user_id: &str, exp: i64) -> String {
    let claims = json!({
        "sub": user_id, "id": user_id, "iss": "https://fake.tabtape.invalid", "scope": "tab",
        "iat": exp.saturating_sub(7 * 24 * 60 * 60).min(1_767_225_600), "exp": exp,
    });
    let parts = [r#"{"alg":"RS256","typ":"JWT"}"#, &claims.to_string(), "not a signature"];
    parts.map(|part| BASE64_URL_SAFE_NO_PAD.encode(part)).join(".")
}

/// How to run a fake.
#[derive(Clone, Debug)]
pub struct Options {
    /// What it answers from.
    pub cassettes: Cassettes,
    /// What it does about a broken rule.
    pub rules: Strictness,
    /// The server that carries it.
    pub front: Front,
    /// Where it listens. Its object store takes a free port at the same address.
    pub listen: SocketAddr,
    /// Keeps all traffic for [`Fake::traffic`]. Without it, memory stays flat and broken rules
    /// go to the log.
    pub journal: bool,
    /// The value of the `token` cookie that it accepts.
    pub token: String,
    /// Whether it waits out the recorded gaps between chunks.
    pub timing: Timing,
    /// The most characters that a prompt may have.
    pub length_limit: usize,
    /// Faults for every client.
    pub faults: Vec<Injected>,
    /// Makes a literal end in `..Default::default()`, so that fields can be added.
    #[doc(hidden)]
    pub _non_exhaustive: (),
}

impl Default for Options {
    fn default() -> Self {
        Self {
            cassettes: Cassettes::builtin(),
            rules: Strictness::Strict,
            front: Front::Hyper,
            listen: (Ipv4Addr::LOCALHOST, 0).into(),
            journal: true,
            // The last second of 2099.
            token: token(USER_ID, 4_102_444_799),
            timing: Timing::None,
            length_limit: LENGTH_LIMIT,
            faults: Vec::new(),
            _non_exhaustive: (),
        }
    }
}

/// A fault and what it spoils, written `FAULT` or `ROUTE=FAULT`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Injected {
    /// Every reply on this route. With none, the first connection that carries each answer.
    pub route: Option<Route>,
    /// What goes wrong.
    pub fault: Fault,
}

impl FromStr for Injected {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let (route, fault) =
            text.split_once('=').map_or((None, text), |(route, fault)| (Some(route), fault));
        let route = route.map(Route::from_str).transpose();
        Ok(Self {
            route: route.map_err(|error| Error::Fault(error.to_string()))?,
            fault: Fault::from_str(fault).map_err(|error| Error::Fault(error.to_string()))?,
        })
    }
}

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
            if let Some(seen) = self.traffic(nonce).into_iter().find(&wanted) {
                return seen;
            }
            changes.changed().await.expect("the journal lives as long as the fake");
        }
    }

    /// How many turns have neither finished nor been stopped.
    pub fn active_turns(&self) -> usize {
        self.engine.lock().sessions.iter().filter(|(_, session)| session.active().is_some()).count()
    }
}
