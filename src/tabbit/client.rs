//! Makes a call to Tabbit, with the retries that a stale login or key deserves.

use std::collections::{HashMap, HashSet};
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use http::{Method, StatusCode, header};
use secrecy::{ExposeSecret, SecretString};
use serde::de::DeserializeOwned;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;
use url::Url;

use super::cached::Cached;
use super::files::StoredFiles;
use super::transport::Transport;
use super::{
    Call, Credentials, Error, ExtraHeaders, Login, LoginError, MAX_CONTENT_UNITS, Model, Proof,
    Reason, Refusal, Response, SessionId, SignKeys, Tap,
};

const CACHE_LIFE: Duration = Duration::from_secs(600);
/// How long a call that does not wait for a model may stay silent.
const BRIEF_SILENCE: Duration = Duration::from_secs(60);
/// How long [`Client::close`] waits for stops and cancels to be delivered.
const CLOSE_GRACE: Duration = Duration::from_secs(3);
const MAX_REDIRECTS: usize = 3;

/// What a [`Client`] is made from.
#[derive(Clone)]
pub struct Config {
    pub credentials: Arc<dyn Credentials>,
    pub sign_keys: SignKeys,
    pub headers: ExtraHeaders,
    /// The most UTF-16 units that Tabbit takes in a message. Keeping to it is the caller's concern.
    pub length_limit: usize,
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
            headers: ExtraHeaders::default(),
            length_limit: MAX_CONTENT_UNITS,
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
    pub files: StoredFiles,
    /// Work that outlives its caller: stops, cancels, and the tails of finished streams.
    pub background: TaskTracker,
    /// The sessions with a stop on its way. The token is cancelled once it has arrived.
    pub stopping: Mutex<HashMap<SessionId, CancellationToken>>,
    /// The unknown events that the log has named.
    pub logged_events: Mutex<HashSet<String>>,
    /// Whether the last session came from the rooms route, because the panel route was gone.
    pub prefers_rooms: AtomicBool,
    /// The key endpoint's reply, which may be empty.
    key: Cached<SecretString>,
}

impl Client {
    pub fn new(config: Config) -> Self {
        Self(Arc::new(Shared {
            transport: Transport::new(config.tap.clone()),
            config,
            catalogue: Cached::default(),
            files: StoredFiles::default(),
            background: TaskTracker::new(),
            stopping: Mutex::default(),
            logged_events: Mutex::default(),
            prefers_rooms: AtomicBool::new(false),
            key: Cached::default(),
        }))
    }

    pub fn length_limit(&self) -> usize {
        self.0.config.length_limit
    }

    /// The login that the next call will use.
    pub async fn login(&self) -> Result<Login, Error> {
        Ok(self.0.config.credentials.login().await?)
    }

    /// Makes a call and reads its JSON reply.
    pub async fn json<T: DeserializeOwned>(&self, call: &Call) -> Result<T, Error> {
        self.send(call).await?.json().await
    }

    /// Makes a call. A 401 renews the login once, and a 499 fetches the key again once.
    /// Any other refusal is the error.
    pub async fn send(&self, call: &Call) -> Result<Response, Error> {
        let mut login = self.login().await?;
        let mut may_renew = true;
        let mut may_refetch = self.0.config.sign_keys.fixed.is_none();
        loop {
            let key = match call.proof {
                Proof::Signature => self.sign_key(&login).await?,
                Proof::Cookie | Proof::Fingerprint => None,
            };
            let error = match self.attempt(call, &login, key.as_ref()).await {
                Ok(response) => return Ok(response),
                Err(error) => error,
            };
            match error.reason() {
                Some(Reason::SignedOut) if may_renew => {
                    may_renew = false;
                    let renewal = self.0.config.credentials.renew(&login).await;
                    login = renewal.map_err(|advice| LoginError(format!("{error}: {advice}")))?;
                }
                Some(Reason::StaleKey) if may_refetch => {
                    may_refetch = false;
                    let rejected = key.as_ref().map(ExposeSecret::expose_secret);
                    let is_newer = |kept: &SecretString, _| {
                        let kept = kept.expose_secret();
                        !kept.is_empty() && rejected.is_some_and(|rejected| kept != rejected)
                    };
                    self.served_key(&login, is_newer).await?;
                }
                _ => return Err(error),
            }
        }
    }

    /// Renews the key and the catalogue in the background once they are half-way through their
    /// life. While this is called now and then, no call waits for either.
    pub fn refresh(&self, login: &Login) {
        let half_life = self.0.config.cache_life / 2;
        if !self.0.key.is_due(&login.origin, half_life)
            && !self.0.catalogue.is_due(&login.origin, half_life)
        {
            return;
        }
        let client = self.clone();
        let login = login.clone();
        // Whoever needs them once they have expired will see any failure.
        tokio::spawn(async move {
            if client.0.config.sign_keys.fixed.is_none() {
                let _ = client.served_key(&login, |_, age| age < half_life).await;
            }
            let _ = client.catalogue_if(|_, age| age < half_life).await;
        });
    }

    /// Waits briefly for stops and cancels that are still on their way.
    pub async fn close(&self) {
        self.0.background.close();
        let _ = tokio::time::timeout(CLOSE_GRACE, self.0.background.wait()).await;
    }

    /// The key to sign with. If none can be fetched, the last one serves, or else the call goes
    /// unsigned: Tabbit is reported not to check signatures on its chat routes.
    async fn sign_key(&self, login: &Login) -> Result<Option<SecretString>, Error> {
        let SignKeys { fixed, default } = &self.0.config.sign_keys;
        if fixed.is_some() {
            return Ok(fixed.clone());
        }
        let served = match self.served_key(login, |_, age| age < self.0.config.cache_life).await {
            Ok(key) => key,
            Err(error @ Error::Unreachable(_)) => return Err(error),
            Err(error) => {
                let last = self.0.key.kept(&login.origin).map(|(key, _)| key);
                let how = if last.is_some() { "with the last key" } else { "unsigned" };
                tracing::warn!("going on {how}: {error}");
                let Some(last) = last else { return Ok(None) };
                last
            }
        };
        if !served.expose_secret().is_empty() {
            return Ok(Some(served));
        }
        if default.is_none() {
            self.0.key.forget();
            let fault = "/chat/sign-key is empty, and TABBIT_DEFAULT_SIGN_KEY is not set";
            return Err(Error::Protocol(fault.into()));
        }
        Ok(default.clone())
    }

    /// What the key endpoint serves. Its last reply is taken if `usable` accepts it at its age.
    async fn served_key(
        &self,
        login: &Login,
        usable: impl FnOnce(&SecretString, Duration) -> bool,
    ) -> Result<SecretString, Error> {
        let fetch = async {
            let call = Call::get("/chat/sign-key", Proof::Fingerprint);
            let body = Box::pin(self.attempt(&call, login, None)).await?.bytes().await?;
            let key = String::from_utf8_lossy(body.trim_ascii());
            if key.starts_with(['<', '{']) {
                let fault = "the reply is a web page or JSON, not a key";
                return Err(Error::Protocol(fault.into()).on(&call.route));
            }
            Ok(SecretString::from(&*key))
        };
        self.0.key.get(&login.origin, usable, fetch).await
    }

    async fn attempt(
        &self,
        call: &Call,
        login: &Login,
        key: Option<&SecretString>,
    ) -> Result<Response, Error> {
        let silence = if call.streamed { self.0.config.silence } else { BRIEF_SILENCE };
        let mut url = Url::parse(&format!("{}{}", login.origin, call.path))
            .map_err(|error| Error::Protocol(format!("a route is no URL: {error}")))?;
        let mut redirects = 0;
        let refusal = loop {
            let mut request = reqwest::Request::new(call.method.clone(), url.clone());
            *request.headers_mut() = call.headers(login, key, &self.0.config.headers);
            *request.body_mut() = (!call.body.is_empty()).then(|| call.body.clone().into());
            let mut response = self.0.transport.send(request, &call.route, silence).await?;
            let is_json = response
                .headers
                .get(header::CONTENT_TYPE)
                .is_some_and(|kind| kind.as_bytes().starts_with(b"application/json"));
            if response.status.is_success() && !(call.streamed && is_json) {
                return Ok(response);
            }
            let body = response.bytes().await.unwrap_or_default();
            if !response.status.is_redirection() {
                break Refusal::from_reply(response.status, &response.headers, &body);
            }
            let location = response.headers.get(header::LOCATION);
            match location.and_then(|location| url.join(location.to_str().ok()?).ok()) {
                Some(to)
                    if redirects < MAX_REDIRECTS && is_safe(call, response.status, &url, &to) =>
                {
                    redirects += 1;
                    url = to;
                }
                to => break Refusal::from_redirect(response.status, &url, to.as_ref()),
            }
        };
        Err(Error::from(refusal).on(&call.route).without(&login.cookie))
    }
}

/// Whether a redirect changes only the query or a final slash: the origin and the session, which
/// is part of the path or the body, then stay the same. The panel routes decide which session a
/// conversation gets, so they are never followed.
fn is_safe(call: &Call, status: StatusCode, from: &Url, to: &Url) -> bool {
    let keeps_method = call.method == Method::GET
        || matches!(status, StatusCode::TEMPORARY_REDIRECT | StatusCode::PERMANENT_REDIRECT);
    let same_route = to.origin() == from.origin()
        && to.path().trim_end_matches('/') == from.path().trim_end_matches('/');
    keeps_method && same_route && !call.path.starts_with("/panel/")
}
