//! The login, the signature and the fingerprint.

use base64::Engine;
use base64::engine::general_purpose::{STANDARD, URL_SAFE_NO_PAD};
use hmac::{Hmac, KeyInit, Mac};
use serde_json::json;
use sha2::{Digest, Sha256};

use super::http::{Refusal, Request};

pub const SIGN_KEY: &str = "a-key-that-only-the-mock-has";
pub const USER: &str = "7c0de5a1-52b4-4f0e-9d36-b81e4a6f20c9";

/// The Cookie header that the mock accepts.
pub fn cookie() -> String {
    let header = URL_SAFE_NO_PAD.encode(json!({ "alg": "RS256", "typ": "JWT" }).to_string());
    let claims = json!({ "sub": USER, "id": USER, "exp": 4_000_000_000_u64 });
    let claims = URL_SAFE_NO_PAD.encode(claims.to_string());
    format!("token={header}.{claims}.{}", URL_SAFE_NO_PAD.encode("signed by nobody at all"))
}

pub fn check_login(request: &Request) -> Result<(), Refusal> {
    let token = cookie();
    let mut cookies = request.header("cookie").unwrap_or_default().split(';');
    if cookies.any(|cookie| cookie.trim() == token) {
        return Ok(());
    }
    Err(Refusal::coded(401, "请先登录"))
}

pub fn check_signature(request: &Request) -> Result<(), Refusal> {
    let timestamp = request.header("x-timestamp").unwrap_or_default();
    let uuid = request.header("x-signature").unwrap_or_default();
    let hash = hex::encode(Sha256::digest(&request.body));
    let mut mac = Hmac::<Sha256>::new_from_slice(SIGN_KEY.as_bytes()).unwrap();
    mac.update(format!("{timestamp}.{uuid}.{hash}").as_bytes());
    if request.header("x-nonce") == Some(&hex::encode(mac.finalize().into_bytes())) {
        return Ok(());
    }
    Err(Refusal::coded(499, "Invalid signature"))
}

pub fn check_fingerprint(request: &Request) -> Result<(), Refusal> {
    let version = request.header("x-req-ctx").and_then(|value| STANDARD.decode(value).ok());
    if !version.is_some_and(|version| version.ends_with(b")")) {
        let mut refusal = Refusal::coded(493, "Your browser version is outdated. Please update.");
        refusal.body["action"] = "update_version".into();
        return Err(refusal);
    }
    match request.header("unique-uuid") {
        Some(uuid) if uuid.len() == 36 => Ok(()),
        _ => Err(Refusal::welcome()),
    }
}
