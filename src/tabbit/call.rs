//! A request to one of Tabbit's routes, and the headers that go with it.

use std::str::FromStr;
use std::time::SystemTime;

use bytes::Bytes;
use http::Method;
use http::header::{self, HeaderMap, HeaderName, HeaderValue};
use secrecy::{ExposeSecret, SecretString};
use serde::Serialize;

use super::{Login, sign};

const USER_AGENT: &str = "Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 \
    (KHTML, like Gecko) Chrome/146.0.0.0 Safari/537.36";
/// Headers that a setting cannot replace: the login, and those that frame the request.
const RESERVED: [HeaderName; 4] =
    [header::COOKIE, header::HOST, header::CONTENT_LENGTH, header::TRANSFER_ENCODING];

/// A request to one of Tabbit's routes.
#[derive(Clone, Debug)]
pub struct Call {
    pub method: Method,
    /// The path and query.
    pub path: String,
    /// How an error names it: the method and the path, with `{id}` for an id.
    pub route: String,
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

/// Headers that the user adds to every call, each in place of any of ours with that name.
#[derive(Clone, Debug, Default)]
pub struct ExtraHeaders(HeaderMap);

impl Call {
    pub fn new(method: Method, path: impl Into<String>, proof: Proof) -> Self {
        let path = path.into();
        let route = format!("{method} {}", path.split('?').next().unwrap_or_default());
        Self { method, path, route, body: Bytes::new(), proof, streamed: false }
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

    /// Puts `id` in place of the next `{id}` in the path.
    pub(super) fn with_id(self, id: &impl ToString) -> Self {
        Self { path: self.path.replacen("{id}", &id.to_string(), 1), ..self }
    }

    /// Its headers. Without a `key` it goes unsigned.
    pub(super) fn headers(
        &self,
        login: &Login,
        key: Option<&SecretString>,
        extra: &ExtraHeaders,
    ) -> HeaderMap {
        let value = |text: String| {
            HeaderValue::try_from(text).expect("URLs, numbers, hex and base64 are ASCII")
        };
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
        let accept = if self.streamed { "text/event-stream" } else { "*/*" };
        let mut headers = HeaderMap::with_capacity(16);
        headers.insert(header::COOKIE, login.cookie.header().clone());
        headers.insert(header::ORIGIN, value(login.origin.as_str().into()));
        headers.insert(header::REFERER, value(format!("{}/newtab", login.origin)));
        headers.insert(header::USER_AGENT, HeaderValue::from_static(USER_AGENT));
        headers.insert(header::ACCEPT, HeaderValue::from_static(accept));
        headers.insert("trace-id", value(sign::random_uuid()));
        if !self.body.is_empty() {
            headers.insert(header::CONTENT_TYPE, HeaderValue::from_static("application/json"));
        } else if self.method == Method::POST {
            headers.insert(header::CONTENT_LENGTH, HeaderValue::from_static("0"));
        }
        if self.proof >= Proof::Fingerprint {
            let unique = sign::unique_uuid(now.as_secs() as u32, rand::random());
            headers.insert("x-req-ctx", value(login.version.request_context()));
            headers.insert("unique-uuid", value(unique));
        }
        if let Some(key) = key {
            let timestamp = now.as_millis().to_string();
            let signature = sign::random_uuid();
            let nonce = sign::nonce(key.expose_secret(), &timestamp, &signature, &self.body);
            headers.insert("x-nonce", value(nonce));
            headers.insert("x-timestamp", value(timestamp));
            headers.insert("x-signature", value(signature));
        }
        headers.extend(extra.0.clone());
        headers
    }
}

/// Reads `Name: value`, one to a line. An error quotes no value, since that may be a secret.
impl FromStr for ExtraHeaders {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let lines = text.trim_start_matches('\u{feff}').lines().zip(1..);
        let mut headers = HeaderMap::new();
        for (line, number) in lines.filter(|(line, _)| !line.trim().is_empty()) {
            let malformed = || format!("line {number} is not a header, as in `Name: value`");
            let (name, value) = line.split_once(':').ok_or_else(malformed)?;
            let name = HeaderName::try_from(name.trim()).map_err(|_| malformed())?;
            let mut value = HeaderValue::try_from(value.trim()).map_err(|_| malformed())?;
            if RESERVED.contains(&name) {
                return Err(format!("`{name}` cannot be set this way"));
            }
            value.set_sensitive(true);
            headers.try_append(name, value).map_err(|error| error.to_string())?;
        }
        Ok(Self(headers))
    }
}
