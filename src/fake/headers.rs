//! The rules about a request's headers: the login, the signature and the fingerprint.

use base64::prelude::{BASE64_STANDARD, Engine};
use hmac::{Hmac, KeyInit, Mac};
use http::header::COOKIE;
use sha2::{Digest, Sha256};

use super::context::RequestContext;
use super::route::Route;
use super::rules::Rule;
use crate::cassette::Request;

/// Notes each rule that the request's headers break.
pub(super) fn check(context: &mut RequestContext, token: &str, key: &str) {
    let RequestContext { request, route, from_app, .. } = *context;
    let mut check = |rule, applies: bool, fault: &dyn Fn() -> Option<String>| {
        if let Some(message) = applies.then(fault).flatten() {
            context.broke(rule, message);
        }
    };
    if matches!(route, Route::Put | Route::Elsewhere) {
        let own = ["x-nonce", "x-signature", "x-timestamp", "x-req-ctx", "unique-uuid"];
        check(Rule::ForeignCookie, true, &|| leak(request, &["cookie", "authorization"]));
        check(Rule::ForeignHeader, true, &|| leak(request, &own));
        return;
    }
    if from_app {
        let bearer =
            header(request, "authorization").and_then(|value| value.strip_prefix("Bearer "));
        check(Rule::Cookie, bearer != Some(token), &|| {
            cookie_fault(request, token).map(|fault| format!("{fault}, nor is it the Bearer token"))
        });
        return;
    }
    let public = matches!(route, Route::SignKey | Route::Catalogue | Route::Unknown);
    let signed = matches!(route, Route::Catalogue | Route::Completion | Route::Join);
    let has_signature = request.headers.contains_key("x-nonce")
        && !matches!(route, Route::SignKey | Route::Unknown);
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

fn leak(request: &Request, names: &[&str]) -> Option<String> {
    let leaked = names.iter().find(|name| request.headers.contains_key(**name))?;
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
