//! Pieces of a request that more than one API shares.

pub mod parts;
pub mod tools;

use super::json::{Json, Object};
use crate::gateway::conversation::{Conversation, Role};
use crate::gateway::error::Error;
use crate::gateway::json_output::JsonFormat;
use crate::gateway::schema::MAX_SCHEMA_BYTES;
use crate::text::quoted;

/// The most stop strings, and the most bytes in one.
const MAX_STOPS: usize = 64;
const MAX_STOP_BYTES: usize = 1024;

/// The API in which a request will be answered.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Api {
    Chat,
    Responses,
    Messages,
}

/// The fields that every API spells alike.
pub fn conversation(request: &Object) -> Result<Conversation, Error> {
    Ok(Conversation {
        model: request.name("model")?,
        stream: request.optional("stream")?.unwrap_or(false),
        ..Conversation::default()
    })
}

pub fn role(message: &Object) -> Result<Role, Error> {
    let role = message.need("role")?;
    match role.read::<String>()?.as_str() {
        "system" | "developer" => Ok(Role::System),
        "user" => Ok(Role::User),
        "assistant" => Ok(Role::Assistant),
        other => Err(role.invalid(format_args!("{} is not a role", quoted(other)))),
    }
}

/// A `json_object` or `json_schema` format, or none for `text`.
pub fn format(format: Option<Json>) -> Result<Option<JsonFormat>, Error> {
    let Some(place) = format else { return Ok(None) };
    let (kind, details) = unnest(place)?;
    match (kind.as_str(), details.get("schema")) {
        ("text", _) => Ok(None),
        ("json_object", _) | ("json_schema", None) => Ok(Some(JsonFormat::OBJECT)),
        ("json_schema", Some(json)) => JsonFormat::with_schema(schema(json)?.tree()?)
            .map(Some)
            .map_err(|why| json.invalid(why)),
        _ => Err(place.invalid("its type must be `text`, `json_object` or `json_schema`")),
    }
}

/// `json`, if it is within the limit for a schema.
fn schema(json: Json) -> Result<Json, Error> {
    if json.text().len() > MAX_SCHEMA_BYTES {
        return Err(json.invalid(format_args!("it is over the limit of {MAX_SCHEMA_BYTES} bytes")));
    }
    Ok(json)
}

/// Whether OpenAI's `reasoning_effort`, or its `reasoning.effort`, asks for none. The model may
/// think all the same, and that must not use up a small output limit.
pub fn declines_reasoning(request: &Object) -> bool {
    let settings = request.get("reasoning").and_then(|settings| settings.object().ok());
    let nested = settings.and_then(|settings| settings.get("effort"));
    request.get("reasoning_effort").or(nested).is_some_and(|effort| effort.text() == "\"none\"")
}

/// One stop string or a list. An empty one could never be meant, and is skipped.
pub fn stops(stops: Option<Json>) -> Result<Vec<String>, Error> {
    let Some(place) = stops else { return Ok(Vec::new()) };
    let stops = if place.is_string() { vec![place] } else { place.list()? };
    let stops: Vec<String> = stops.into_iter().map(Json::read).collect::<Result<_, _>>()?;
    if stops.len() > MAX_STOPS || stops.iter().any(|stop| stop.len() > MAX_STOP_BYTES) {
        return Err(place
            .invalid(format_args!("the limit is {MAX_STOPS} strings of {MAX_STOP_BYTES} bytes")));
    }
    Ok(stops.into_iter().filter(|stop| !stop.is_empty()).collect())
}

/// An output limit. A huge one is clamped, even if it is written as a float.
pub fn max_tokens(limit: Option<Json>) -> Result<Option<u64>, Error> {
    let Some(place) = limit else { return Ok(None) };
    match place.read::<f64>()? {
        tokens if tokens >= 0.0 => Ok(Some(tokens as u64)),
        _ => Err(place.invalid("it must not be negative")),
    }
}

/// The arguments of a past call, which should be a string but are sometimes the object itself.
pub fn arguments(arguments: Option<Json>) -> Result<String, Error> {
    match arguments {
        Some(arguments) if arguments.is_string() => arguments.read(),
        other => Ok(other.map_or("{}", Json::text).into()),
    }
}

/// An object's type, and its fields: those under a key named like the type, or else its own.
pub fn unnest(json: Json) -> Result<(String, Object), Error> {
    let outer = json.object()?;
    let kind = outer.kind()?;
    let inner = outer.object(&kind)?;
    Ok((kind, inner.unwrap_or(outer)))
}
