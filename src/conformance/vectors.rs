//! The `vectors` suite: fixed inputs, and outputs that were worked out by other means.

use futures_util::future::{BoxFuture, FutureExt, ready};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Case, Catalogue, Error, Failure, Session, Suite, Target, Verdict, data, webproxy};
use crate::net::BoxError;
use crate::sse::Decoder;
use crate::tabbit::{Version, sign};

/// Computes a vector's output from its input.
pub type Function = fn(&Value) -> Result<Value, BoxError>;

/// The vectors for each function are in `conformance/vectors/<name>.yaml`.
const FUNCTIONS: &[(&str, Function)] = &[
    ("signing", signing),
    ("unique-uuid", unique_uuid),
    ("request-context", request_context),
    ("sse", events),
    ("webproxy-capability", webproxy::vectors::capability),
    ("webproxy-token", webproxy::vectors::token),
    ("webproxy-frame", webproxy::vectors::frame),
];

pub struct Vectors {
    catalogue: Catalogue,
    vectors: Vec<(Function, Vector)>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Vector {
    name: String,
    title: String,
    requirement: String,
    input: Value,
    output: Value,
}

impl Vectors {
    pub fn load() -> Result<Self, Error> {
        let (mut cases, mut vectors) = (Vec::new(), Vec::new());
        for &(group, function) in FUNCTIONS {
            for vector in data::file(&format!("vectors/{group}.yaml"))?.parse::<Vec<Vector>>()? {
                cases.push(Case {
                    id: format!("vectors/{group}/{}", vector.name),
                    title: vector.title.clone(),
                    requirements: vec![vector.requirement.clone()],
                    ..Case::default()
                });
                vectors.push((function, vector));
            }
        }
        Ok(Self { catalogue: Catalogue::new("vectors", cases)?, vectors })
    }
}

impl Suite for Vectors {
    fn catalogue(&self) -> &Catalogue {
        &self.catalogue
    }

    fn open<'a>(
        &'a self,
        target: Option<&'a Target>,
    ) -> BoxFuture<'a, Result<Box<dyn Session + 'a>, Error>> {
        ready(match target {
            Some(target) => Err(target.invalid("the vectors suite takes no target")),
            None => Ok(Box::new(self) as Box<dyn Session>),
        })
        .boxed()
    }
}

impl Session for &Vectors {
    fn concurrency(&self) -> usize {
        1
    }

    fn run(&self, index: usize) -> BoxFuture<'_, Result<Verdict, Error>> {
        let (function, Vector { input, output, .. }) = &self.vectors[index];
        let result = match function(input) {
            Ok(actual) if actual == *output => Ok(()),
            Ok(actual) => Err(Failure::mismatch(
                format!("wrong output for {input}"),
                format!("{output:#}"),
                format!("{actual:#}"),
            )),
            Err(error) => Err(Failure::new(format!("no output for {input}: {error}"))),
        };
        ready(Ok(result.into())).boxed()
    }
}

/// The text at `key` in a vector's input.
pub fn text<'a>(input: &'a Value, key: &str) -> Result<&'a str, BoxError> {
    Ok(input[key].as_str().ok_or_else(|| format!("the input needs the text `{key}`"))?)
}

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
    let (mut decoder, mut events) = (Decoder::default(), Vec::new());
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
