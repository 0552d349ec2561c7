//! The functions that the vectors test, each from a JSON input to a JSON output.

use serde::Deserialize;
use serde_json::{Value, json};

use crate::net::BoxError;
use crate::sse::Decoder;
use crate::tabbit::{Version, sign};
use crate::webproxy::capability::Secret;
use crate::webproxy::frame;
use crate::webproxy::token::{Kind, TokenKey};

/// Computes a vector's output from its input.
pub type Function = fn(&Value) -> Result<Value, BoxError>;

/// The vectors for each function are in `conformance/vectors/<name>.yaml`.
pub const FUNCTIONS: &[(&str, Function)] = &[
    ("signing", signing),
    ("unique-uuid", unique_uuid),
    ("request-context", request_context),
    ("sse", events),
    ("webproxy-capability", webproxy_capability),
    ("webproxy-token", webproxy_token),
    ("webproxy-frame", webproxy_frame),
];

fn signing(input: &Value) -> Result<Value, BoxError> {
    let [key, timestamp, signature, body] =
        ["key", "x-timestamp", "x-signature", "body"].map(|key| text(input, key));
    Ok(sign::nonce(key?, timestamp?, signature?, body?.as_bytes()).into())
}

fn unique_uuid(input: &Value) -> Result<Value, BoxError> {
    let filler = u128::from_str_radix(text(input, "filler")?, 16)?;
    Ok(sign::unique_uuid(u32::deserialize(&input["seconds"])?, filler).into())
}

fn request_context(input: &Value) -> Result<Value, BoxError> {
    Ok(text(input, "version")?.parse::<Version>()?.request_context().into())
}

/// Decodes the stream whole, byte by byte and split at every offset, and requires one result.
fn events(input: &Value) -> Result<Value, BoxError> {
    let stream = match input.as_str() {
        Some(stream) => stream.as_bytes().to_vec(),
        None => hex::decode(text(input, "hex")?.replace(' ', ""))?,
    };
    let whole = decode([&stream[..]])?;
    if decode(stream.chunks(1))? != whole {
        return Err("reading a byte at a time changes the events".into());
    }
    for offset in 1..stream.len() {
        if decode(<[_; 2]>::from(stream.split_at(offset)))? != whole {
            return Err(format!("a split at byte {offset} changes the events").into());
        }
    }
    Ok(whole)
}

/// The events, with fields at their defaults left out, and then the retry time if one was set.
fn decode<'a>(reads: impl IntoIterator<Item = &'a [u8]>) -> Result<Value, BoxError> {
    let mut decoder = Decoder::default();
    let mut events = Vec::new();
    for read in reads {
        decoder.feed(read, |event| {
            let fields = [
                ("event", event.name, Some("message")),
                ("data", event.data, None),
                ("id", event.id, Some("")),
            ];
            let set = fields.into_iter().filter(|&(_, value, default)| Some(value) != default);
            events.push(Value::from_iter(set.map(|(name, value, _)| (name, value))));
        })?;
    }
    events.extend(decoder.retry_ms().map(|ms| json!({ "retry": ms })));
    Ok(events.into())
}

fn webproxy_capability(input: &Value) -> Result<Value, BoxError> {
    let secret: Secret = text(input, "secret")?.parse()?;
    let base_path = input["base_path"].as_str().unwrap_or_default().parse()?;
    Ok(secret.capability(&text(input, "host")?.parse()?, &base_path).expose().into())
}

fn webproxy_token(input: &Value) -> Result<Value, BoxError> {
    let mut key = [0; 32];
    let mut nonce = [0; 16];
    hex::decode_to_slice(text(input, "key")?, &mut key)?;
    hex::decode_to_slice(text(input, "nonce")?, &mut nonce)?;
    Ok(TokenKey::new(&key).sign(Kind::deserialize(&input["kind"])?, nonce).expose().into())
}

/// Names the frame, and requires that it encodes to the same bytes again.
fn webproxy_frame(input: &Value) -> Result<Value, BoxError> {
    let bytes = hex::decode(text(input, "hex")?.replace(' ', ""))?;
    match frame::decode(&bytes)?[..] {
        [frame] if frame.to_vec() == bytes => Ok(format!("{frame:?}").into()),
        _ => Err("the frame does not encode to the bytes that it came from".into()),
    }
}

/// The text at `key` in a vector's input.
fn text<'a>(input: &'a Value, key: &str) -> Result<&'a str, BoxError> {
    Ok(input[key].as_str().ok_or_else(|| format!("the input needs the text `{key}`"))?)
}
