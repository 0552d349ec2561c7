//! One call to Tabbit: its headers, and the retries that a stale login or key deserves.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::{Duration, SystemTime};

use bytes::Bytes;
use http::header::{self, HeaderMap, HeaderValue};
use http::{Method, StatusCode};
use secrecy::{ExposeSecret, SecretString};
use serde::Serialize;
use serde::de::DeserializeOwned;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;
use url::Url;

use super::cached::Cached;
use super::transport::Transport;
use super::{
    Credentials, Error, Login, LoginError, Model, Reason, Refusal, Reply, SessionId, SignKeys, Tap,
    sign,
};

const CACHE_LIFE: Duration = Duration::from_secs(600);
/// How long a call that does not wait for a model may stay silent.
const BRIEF_SILENCE: Duration = Duration::from_secs(60);
/// How long [`Client::close`] waits for stops and cancels to be delivered.
const CLOSE_GRACE: Duration = Duration::from_secs(3);
const MAX_REDIRECTS: usize = 3;
const USER_AGENT: &str = "Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 \
    (KHTML, like Gecko) Chrome/146.0.0.0 Safari/537.36";

/// What a [`Client`] is made from.
#[derive(Clone)]
pub struct Config {
    pub credentials: Arc<dyn Credentials>,
    pub sign_keys: SignKeys,
    /// How long a turn may go without a byte.
    pub silence: Duration,
    /// How long the signing key and the catalogue are kept.
    pub cache_life: Duration,
    pub tap: Option<Arc<dyn Tap>>,
}

impl Config {
    pub const DEFAULT_SILENCE: Duration = Duration::from_secs(300);

    pub fn new(credentials: Arc<dyn Credentials>, sign_keys: SignKeys) -> Self {
        Self {
            credentials,
            sign_keys,
            silence: Self::DEFAULT_SILENCE,
            cache_life: CACHE_LIFE,
            tap: None,
        }
    }
}

/// A client of Tabbit. Clones share connections and caches.
#[derive(Clone)]
pub struct Client(pub(super) Arc<Shared>);

pub(super) struct Shared {
    pub config: Config,
    pub transport: Transport,
    pub catalogue: Cached<Arc<[Model]>>,
    /// Work that outlives its caller: stops, cancels, and the tails of finished streams.
    pub background: TaskTracker,
    /// The sessions with a stop on its way. The token is cancelled once it has arrived.
    pub stopping: Mutex<HashMap<SessionId, CancellationToken>>,
    key: Cached<SecretString>,
}

/// A request to one of Tabbit's routes.
#[derive(Clone, Debug)]
pub struct Call {
    pub method: Method,
    /// The path and query.
    pub path: String,
    /// A JSON body, or nothing. These very bytes are signed.
    pub body: Bytes,
    pub proof: Proof,
    /// Whether the reply is an event stream.
    pub streamed: bool,
}

/// What a route wants besides the cookie and a `trace-id`. Each includes the one before.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Proof {
    Cookie,
    /// `x-req-ctx` and `unique-uuid`.
    Fingerprint,
    /// `x-timestamp`, `x-signature` and `x-nonce`.
    Signature,
}

impl Call {
    pub fn new(method: Method, path: impl Into<String>, proof: Proof) -> Self {
        Self { method, path: path.into(), body: Bytes::new(), proof, streamed: false }
    }

    pub fn get(path: impl Into<String>, proof: Proof) -> Self {
        Self::new(Method::GET, path, proof)
    }

    pub fn post(path: impl Into<String>, proof: Proof, body: &impl Serialize) -> Self {
        let body = serde_json::to_vec(body).expect("request bodies have string keys");
        Self { body: body.into(), ..Self::new(Method::POST, path, proof) }
    }

    pub fn streamed(self) -> Self {
        Self { streamed: true, ..self }
    }
}

impl Client {
    pub fn new(config: Config) -> Self {
        Self(Arc::new(Shared {
            transport: Transport::new(config.tap.clone()),
            config,
            catalogue: Cached::default(),
            background: TaskTracker::new(),
            stopping: Mutex::default(),
            key: Cached::default(),
        }))
    }

    /// The login that the next call will use.
    pub async fn login(&self) -> Result<Login, Error> {
        Ok(self.0.config.credentials.login().await?)
    }

    /// Makes a call and reads its JSON reply.
    pub async fn json<T: DeserializeOwned>(&self, call: &Call) -> Result<T, Error> {
        let route = call.path.split('?').next().unwrap_or_default();
        self.send(call).await?.json(route).await
    }

    /// Makes a call. A 401 renews the login once, and a 499 fetches the key again once.
    /// Any other refusal is the error.
    pub async fn send(&self, call: &Call) -> Result<Reply, Error> {
        let mut login = self.login().await?;
        let (mut renewed, mut refetched) = (false, self.0.config.sign_keys.fixed.is_some());
        loop {
            let mut key = None;
            let attempt = async {
                if call.proof == Proof::Signature {
                    key = Some(self.sign_key(&login, |_| true).await?);
                }
                self.attempt(call, &login, key.as_ref()).await
            };
            let error = match attempt.await {
                Ok(reply) => return Ok(reply),
                Err(error) => error,
            };
            match error.reason() {
                Some(Reason::SignedOut) if !renewed => {
                    renewed = true;
                    let renewal = self.0.config.credentials.renew(&login).await;
                    login = renewal.map_err(|advice| LoginError(format!("{error}: {advice}")))?;
                }
                Some(Reason::StaleKey) if !refetched => {
                    refetched = true;
                    let rejected = key.as_ref().map(ExposeSecret::expose_secret);
                    self.sign_key(&login, |kept| rejected.is_some_and(|rejected| kept != rejected))
                        .await?;
                }
                _ => return Err(error),
            }
        }
    }

    /// Waits briefly for stops and cancels that are still on their way.
    pub async fn close(&self) {
        self.0.background.close();
        let _ = tokio::time::timeout(CLOSE_GRACE, self.0.background.wait()).await;
    }

    async fn sign_key(
        &self,
        login: &Login,
        good: impl FnOnce(&str) -> bool,
    ) -> Result<SecretString, Error> {
        let SignKeys { fixed, default } = &self.0.config.sign_keys;
        if let Some(key) = fixed {
            return Ok(key.clone());
        }
        let fetch = async {
            let call = Call::get("/chat/sign-key", Proof::Fingerprint);
            let body = Box::pin(self.attempt(&call, login, None)).await?.bytes().await?;
            let unusable = |why: &str| Error::Protocol(format!("/chat/sign-key {why}"));
            match String::from_utf8_lossy(&body).trim() {
                "" => default
                    .clone()
                    .ok_or_else(|| unusable("is empty, and TABBIT_DEFAULT_SIGN_KEY is not set")),
                page if page.starts_with('<') => Err(unusable("is a web page, not a key")),
                key => Ok(key.into()),
            }
        };
        self.0
            .key
            .get(
                &login.origin,
                |key, age| age < self.0.config.cache_life && good(key.expose_secret()),
                fetch,
            )
            .await
    }

    async fn attempt(
        &self,
        call: &Call,
        login: &Login,
        key: Option<&SecretString>,
    ) -> Result<Reply, Error> {
        let silence = self.0.config.silence;
        let silence = if call.streamed { silence } else { BRIEF_SILENCE };
        let url = format!("{}{}", login.origin, call.path);
        let mut url = Url::parse(&url)
            .map_err(|error| Error::Protocol(format!("a route is no URL: {error}")))?;
        for _ in 0..=MAX_REDIRECTS {
            let mut request = reqwest::Request::new(call.method.clone(), url.clone());
            *request.headers_mut() = headers(call, login, key);
            *request.body_mut() = (!call.body.is_empty()).then(|| call.body.clone().into());
            let mut reply = self.0.transport.send(request, silence).await?;
            let is_json = || {
                reply
                    .headers
                    .get(header::CONTENT_TYPE)
                    .is_some_and(|kind| kind.as_bytes().starts_with(b"application/json"))
            };
            if reply.status.is_success() && !(call.streamed && is_json()) {
                return Ok(reply);
            }
            let body = reply.bytes().await.unwrap_or_default();
            if !reply.status.is_redirection() {
                return Err(Error::from(Refusal::from_reply(reply.status, &reply.headers, &body))
                    .without(&login.cookie));
            }
            url = redirect(call, &url, &reply).ok_or_else(|| {
                let (route, status) = (url.path(), reply.status.as_u16());
                Error::Protocol(format!(
                    "{route} answered {status} with a redirect that is not safe to follow"
                ))
            })?;
        }
        Err(Error::Protocol(format!("{} redirected more than {MAX_REDIRECTS} times", url.path())))
    }
}

/// Where to go next, if only the query or a final slash changes: the origin and the session,
/// which is part of the path or the body, then stay the same. The panel routes decide which
/// session a conversation gets, so they are never followed.
fn redirect(call: &Call, from: &Url, reply: &Reply) -> Option<Url> {
    let keeps_method = call.method == Method::GET
        || matches!(reply.status, StatusCode::TEMPORARY_REDIRECT | StatusCode::PERMANENT_REDIRECT);
    let to = from.join(reply.headers.get(header::LOCATION)?.to_str().ok()?).ok()?;
    let same_route = to.origin() == from.origin()
        && to.path().trim_end_matches('/') == from.path().trim_end_matches('/');
    (keeps_method && same_route && !call.path.starts_with("/panel/")).then_some(to)
}

fn headers(call: &Call, login: &Login, key: Option<&SecretString>) -> HeaderMap {
    let value = |text: String| {
        HeaderValue::try_from(text).expect("URLs, numbers, hex and base64 are ASCII")
    };
    let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
    let mut headers = HeaderMap::with_capacity(16);
    headers.insert(header::COOKIE, login.cookie.header().clone());
    headers.insert(header::ORIGIN, value(login.origin.as_str().into()));
    headers.insert(header::REFERER, value(format!("{}/newtab", login.origin)));
    headers.insert(header::USER_AGENT, HeaderValue::from_static(USER_AGENT));
    headers.insert(
        header::ACCEPT,
        HeaderValue::from_static(if call.streamed { "text/event-stream" } else { "*/*" }),
    );
    headers.insert("trace-id", value(sign::random_uuid()));
    if !call.body.is_empty() {
        headers.insert(header::CONTENT_TYPE, HeaderValue::from_static("application/json"));
    } else if call.method == Method::POST {
        headers.insert(header::CONTENT_LENGTH, HeaderValue::from_static("0"));
    }
    if call.proof >= Proof::Fingerprint {
        headers.insert("x-req-ctx", value(login.version.request_context()));
        headers
            .insert("unique-uuid", value(sign::unique_uuid(now.as_secs() as u32, rand::random())));
    }
    if let Some(key) = key {
        let (timestamp, signature) = (now.as_millis().to_string(), sign::random_uuid());
        headers.insert(
            "x-nonce",
            value(sign::nonce(key.expose_secret(), &timestamp, &signature, &call.body)),
        );
        headers.insert("x-timestamp", value(timestamp));
        headers.insert("x-signature", value(signature));
    }
    headers
}
