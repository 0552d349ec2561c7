//! The relay's own arithmetic, for the `vectors` suite.

use serde::Deserialize;
use serde_json::Value;

use crate::conformance::vectors::text;
use crate::net::BoxError;
use crate::webproxy::capability::Secret;
use crate::webproxy::frame;
use crate::webproxy::token::{Kind, TokenKey};

pub fn capability(input: &Value) -> Result<Value, BoxError> {
    let secret: Secret = text(input, "secret")?.parse()?;
    let base_path = input["base_path"].as_str().unwrap_or_default().parse()?;
    Ok(secret.capability(&text(input, "host")?.parse()?, &base_path).expose().into())
}

pub fn token(input: &Value) -> Result<Value, BoxError> {
    let mut key = [0; 32];
    let mut nonce = [0; 16];
    hex::decode_to_slice(text(input, "key")?, &mut key)?;
    hex::decode_to_slice(text(input, "nonce")?, &mut nonce)?;
    Ok(TokenKey::new(&key).sign(Kind::deserialize(&input["kind"])?, nonce).expose().into())
}

/// Names the frame, and requires that it encodes to the same bytes again.
pub fn frame(input: &Value) -> Result<Value, BoxError> {
    let bytes = hex::decode(text(input, "hex")?.replace(' ', ""))?;
    match frame::decode(&bytes)?[..] {
        [frame] if frame.to_vec() == bytes => Ok(format!("{frame:?}").into()),
        _ => Err("the frame does not encode to the bytes that it came from".into()),
    }
}
