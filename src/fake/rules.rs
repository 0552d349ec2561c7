//! What Tabbit demands of a request, and how it refuses one that falls short.

use std::fmt;

use base64::prelude::{BASE64_STANDARD, Engine};
use hmac::{Hmac, KeyInit, Mac};
use http::header::{AUTHORIZATION, COOKIE};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::route::Route;
use super::visit::Visit;
use crate::cassette::Request;

/// The most characters that a prompt may have, unless [`Options`](super::Options) says otherwise.
pub const LENGTH_LIMIT: usize = 20_500;

/// What the fake does about a broken rule.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Rules {
    /// Refuses whatever any source says that Tabbit refuses.
    #[default]
    Strict,
    /// Accepts whatever any source says that Tabbit accepts.
    Lenient,
    /// Notes the rule in the journal and serves on, so that one fault hides no other.
    Observe,
}

/// One demand on a request.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Rule {
    /// The `token` cookie is the account's.
    Cookie,
    /// `x-nonce` is the HMAC of the timestamp, `x-signature` and the body's hash.
    Signature,
    /// `x-req-ctx` is a browser version in base64.
    RequestContext,
    /// `unique-uuid` is 32 hex digits.
    UniqueUuid,
    /// A v3 submit has a `trace-id`.
    TraceId,
    /// The session is one that Tabbit created.
    KnownSession,
    /// The model is a display name from the catalogue. Like Tabbit, the fake refuses no name.
    KnownModel,
    /// v3 takes the model in an array.
    ModelArray,
    /// The prompt is within the length limit.
    Length,
    /// A session runs one turn at a time.
    Busy,
    /// An upload is presigned, sent and completed, in that order, before it is referenced.
    UploadOrder,
    /// Neither the cookie nor a Tabbit header goes to another origin.
    ForeignCookie,
    /// The request has the fields that its route needs.
    Request,
    /// The route exists.
    KnownRoute,
    /// The marker names a cassette that can answer. This one is the fake's own.
    KnownCassette,
}

/// A rule that a request broke.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Broken {
    /// The rule.
    pub rule: Rule,
    /// What was wrong, without any secret.
    pub message: String,
}

impl Rules {
    /// The cassette that refuses a request on `route` for breaking `rule`, if these rules do.
    pub(super) fn refusal(self, rule: Rule, route: Route) -> Option<&'static str> {
        let waived_by_some = match rule {
            Rule::Signature | Rule::UniqueUuid | Rule::TraceId | Rule::ModelArray => true,
            Rule::RequestContext => route != Route::Completion,
            Rule::ForeignCookie => true,
            _ => false,
        };
        if self == Self::Observe || (self == Self::Lenient && waived_by_some) {
            return None;
        }
        let on_v1 = route == Route::Completion;
        Some(match rule {
            Rule::Cookie => "error-401",
            Rule::Signature => "error-499",
            Rule::RequestContext if on_v1 => "v1-error-493-event",
            Rule::RequestContext => "error-493",
            Rule::UniqueUuid | Rule::Length if on_v1 => "v1-error-492-event",
            Rule::UniqueUuid | Rule::Length | Rule::TraceId | Rule::ModelArray => "error-492",
            Rule::KnownSession | Rule::KnownRoute => "error-404",
            Rule::Busy => "error-409",
            Rule::UploadOrder | Rule::Request => "error-422",
            Rule::ForeignCookie => "error-403",
            Rule::KnownModel | Rule::KnownCassette => return None,
        })
    }
}

impl fmt::Display for Rule {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(out)
    }
}

/// Notes each rule that the request's headers break.
pub(super) fn check_headers(visit: &mut Visit, token: &str, key: &str) {
    let (request, route) = (visit.request, visit.route);
    let mut check = |rule, applies: bool, fault: &dyn Fn() -> Option<String>| {
        if let Some(message) = applies.then(fault).flatten() {
            visit.broke(rule, message);
        }
    };
    if matches!(route, Route::Put | Route::Elsewhere) {
        return check(Rule::ForeignCookie, true, &|| leak(request));
    }
    let public = matches!(route, Route::SignKey | Route::Catalogue | Route::Unknown);
    let signed = matches!(route, Route::Catalogue | Route::Completion | Route::Join);
    let has_signature = request.headers.contains_key("x-nonce") && route != Route::SignKey;
    let submits = route.protocol().is_some();
    check(Rule::Cookie, !public, &|| cookie_fault(request, token));
    check(Rule::Signature, signed || has_signature, &|| signature_fault(request, key));
    check(Rule::RequestContext, submits, &|| context_fault(request));
    check(Rule::UniqueUuid, submits, &|| match header(request, "unique-uuid") {
        None => Some("unique-uuid is missing".into()),
        Some(id) => {
            uuid::Uuid::try_parse(id).err().map(|_| "unique-uuid is not 32 hex digits".into())
        }
    });
    check(Rule::TraceId, route == Route::Submit, &|| {
        header(request, "trace-id").is_none().then(|| "trace-id is missing".into())
    });
}

pub(super) fn header<'a>(request: &'a Request, name: &str) -> Option<&'a str> {
    request.headers.get(name)?.to_str().ok().filter(|value| !value.is_empty())
}

/// The value of the `token` cookie.
pub(super) fn presented_token(request: &Request) -> Option<&str> {
    let headers = request.headers.get_all(COOKIE).iter();
    let texts = headers.filter_map(|header| str::from_utf8(header.as_bytes()).ok());
    texts.flat_map(|text| text.split(';')).find_map(|pair| pair.trim().strip_prefix("token="))
}

fn cookie_fault(request: &Request, token: &str) -> Option<String> {
    match presented_token(request) {
        None => Some("there is no `token` cookie".into()),
        Some(presented) if presented == token => None,
        Some(_) => Some("the `token` cookie is not the one that this fake accepts".into()),
    }
}

fn leak(request: &Request) -> Option<String> {
    let own = ["x-nonce", "x-signature", "x-timestamp", "x-req-ctx", "unique-uuid"];
    let mut names = [COOKIE.as_str(), AUTHORIZATION.as_str()].into_iter().chain(own);
    let leaked = names.find(|name| request.headers.contains_key(*name))?;
    Some(format!("the {leaked} header was sent to an origin that is not Tabbit's"))
}

fn signature_fault(request: &Request, key: &str) -> Option<String> {
    let names = ["x-timestamp", "x-signature", "x-nonce"];
    let [Some(timestamp), Some(salt), Some(nonce)] = names.map(|name| header(request, name)) else {
        let missing = names.into_iter().filter(|name| header(request, name).is_none());
        return Some(format!(
            "the request is not signed: no {}",
            Vec::from_iter(missing).join(", ")
        ));
    };
    let sign = |salt: &str, body: &[u8]| {
        let mut mac = Hmac::<Sha256>::new_from_slice(key.as_bytes()).expect("any length is a key");
        mac.update(format!("{timestamp}.{salt}.{}", hex::encode(Sha256::digest(body))).as_bytes());
        hex::encode(mac.finalize().into_bytes())
    };
    let expected = sign(salt, &request.body);
    let fault = if nonce == expected {
        let is_millis = timestamp.len() == 13 && timestamp.bytes().all(|b| b.is_ascii_digit());
        (!is_millis).then_some("x-timestamp is not Unix time in milliseconds")?
    } else if salt == sign(nonce, &request.body) {
        "x-nonce and x-signature are swapped: x-signature is the random UUID, x-nonce the HMAC"
    } else if nonce.eq_ignore_ascii_case(&expected) {
        "x-nonce must be in lower case"
    } else if nonce == sign(salt, b"") {
        "x-nonce signs an empty body, not the one that was sent"
    } else {
        "x-nonce is not the HMAC-SHA256 of `{x-timestamp}.{x-signature}.{SHA-256 of the body}` \
         under the current signing key"
    };
    Some(fault.into())
}

fn context_fault(request: &Request) -> Option<String> {
    let Some(context) = header(request, "x-req-ctx") else {
        return Some("x-req-ctx is missing".into());
    };
    let is_version = || {
        let text = String::from_utf8(BASE64_STANDARD.decode(context).ok()?).ok()?;
        let (version, build) = text.strip_suffix(')')?.split_once('(')?;
        version.split('.').chain([build]).all(|part| part.parse::<u64>().is_ok()).then_some(())
    };
    is_version().is_none().then(|| "x-req-ctx is not padded base64 of `version(build)`".into())
}
