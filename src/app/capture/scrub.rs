//! Makes captured traffic fit to publish, by keeping only what is on a list.
//!
//! No list of private fields could foresee what Tabbit adds. The prompts are ours, though, so it is
//! known what the answers must hold, and everything else can go.

use std::collections::BTreeMap;

use bytes::Bytes;
use http::header::{ACCEPT, CONTENT_TYPE};
use http::{HeaderMap, HeaderValue, Method, Uri};
use percent_encoding::percent_decode_str;
use serde_json::Value;

use super::keep::{KEEP, Treatment};
use super::stand_ins::StandIns;
use crate::cassette::{Chunk, Exchange, Request, Response};
use crate::conformance::upstream::FlowError;
use crate::fake::Route;
use crate::{sse, tabbit};

/// Headers that describe the bytes or the connection as they were, and would now be wrong.
const DROPPED_HEADERS: [&str; 6] =
    ["connection", "content-encoding", "content-length", "date", "keep-alive", "transfer-encoding"];

/// Scrubs the exchanges of one capture, which share their filler.
#[derive(Default)]
pub struct Scrubber {
    stand_ins: StandIns,
}

/// What decides how a message's fields are treated.
struct Context<'a> {
    /// As the list names them: this side of this route, and of any.
    places: [String; 2],
    is_refusal: bool,
    /// What the model wrote in this step.
    answers: &'a [String],
}

/// A string that is to be masked.
struct Sentence<'a> {
    field: String,
    /// It is a row of a list, and so no piece of a longer text.
    stands_alone: bool,
    text: &'a mut String,
}

/// One frame of an event stream.
struct Frame {
    /// Where it ends in the stream as it was received.
    end: usize,
    /// Its lines before the data, scrubbed.
    head: String,
    name: String,
    /// A frame of comments has none. Data that is not JSON is held as a string.
    data: Option<Value>,
    has_crlf: bool,
}

impl Scrubber {
    /// Exchanges must come in their order, since a path's ids are known from earlier replies.
    pub fn exchange(&mut self, exchange: &Exchange, answers: &[String]) -> Exchange {
        let Exchange { request, response, .. } = exchange;
        let route = Route::of(request);
        let context = |side: &str, is_refusal| Context {
            places: [format!("{route}.{side}"), format!("any.{side}")],
            is_refusal,
            answers,
        };
        let scrubbed_request = self.request(request, &context("request", false));
        let context = context("reply", !response.status.is_success());
        let chunks = if is_stream(request, response) {
            self.stream(response, &context)
        } else {
            let bytes = self.body(&response.body(), &context);
            Vec::from_iter((!bytes.is_empty()).then(|| Chunk { gap: response.duration(), bytes }))
        };
        let headers = self.headers(&response.headers, "reply");
        let scrubbed_response =
            Response { status: response.status, headers, chunks, end: response.end };
        Exchange::new(scrubbed_request, scrubbed_response)
    }

    /// `error` in words. Tabbit's own are kept, less any value that was replaced in the traffic.
    pub(super) fn reason(&self, error: &FlowError) -> String {
        let mut error = error.clone();
        if let FlowError::Tabbit(tabbit::Error::Refused(refusal)) = &mut error {
            refusal.message = self.stand_ins.remove_from(&refusal.message);
        }
        error.to_string()
    }

    fn request(&mut self, request: &Request, context: &Context) -> Request {
        let method = request.method.clone();
        let headers = self.headers(&request.headers, "request");
        if method == Method::PUT {
            // The URL came from Tabbit, and the body is the digest of a file of ours.
            let url = self.stand_ins.text(&request.url.to_string()).parse().unwrap_or_default();
            return Request { method, url, headers, body: request.body.clone() };
        }
        Request { method, url: self.url(request), headers, body: self.body(&request.body, context) }
    }

    fn url(&mut self, request: &Request) -> Uri {
        let route = Route::of(request);
        let mut segments = Vec::from_iter(request.url.path().split('/').map(String::from));
        let with_path = |path: &str| {
            let origin = request.url.scheme().zip(request.url.authority());
            let origin = origin.map(|(scheme, host)| format!("{scheme}://{host}"));
            format!("{}{path}", origin.unwrap_or_default()).parse().unwrap_or_default()
        };
        for index in 0..segments.len() {
            let segment = percent_decode_str(&segments[index]).decode_utf8_lossy().into_owned();
            if !self.stand_ins.has_replaced(&segment) {
                continue;
            }
            // Some reply may hold a word of the path by chance. The route needs that word.
            let mut changed = segments.clone();
            changed[index] = self.stand_ins.text(&segment);
            let url = with_path(&changed.join("/"));
            if Route::of(&Request { url, ..request.clone() }) == route {
                segments = changed;
            }
        }
        let mut path = segments.join("/");
        if let Some(query) = request.url.query() {
            let mut scrubbed = url::form_urlencoded::Serializer::new(String::new());
            for (name, value) in url::form_urlencoded::parse(query.as_bytes()) {
                let is_kept = KEEP.parameters.contains(&*name);
                let value = if is_kept { value.into() } else { self.stand_ins.text(&value) };
                scrubbed.append_pair(&name, &value);
            }
            path = format!("{path}?{}", scrubbed.finish());
        }
        with_path(&path)
    }

    fn headers(&mut self, headers: &HeaderMap, side: &str) -> HeaderMap {
        let mut scrubbed = HeaderMap::new();
        for (name, value) in headers {
            let text = String::from_utf8_lossy(value.as_bytes());
            let text = match name.as_str() {
                name if DROPPED_HEADERS.contains(&name) => continue,
                name if KEEP.has_header(side, name) && !value.is_sensitive() => text.into(),
                "content-type" => text.split(';').next().unwrap_or_default().into(),
                _ => self.stand_ins.text(&text),
            };
            scrubbed.extend(HeaderValue::try_from(text).map(|value| (name.clone(), value)));
        }
        scrubbed
    }

    fn body(&mut self, body: &[u8], context: &Context) -> Bytes {
        let mut value = parsed(&String::from_utf8_lossy(body));
        let mut sentences = Vec::new();
        self.value(&mut value, "", false, context, &mut sentences);
        for Sentence { text, .. } in sentences {
            *text = KEEP.mask(text, context.answers);
        }
        written(&value).into()
    }

    /// Writes the stream again, each frame in the chunk in which it ended.
    fn stream(&mut self, response: &Response, context: &Context) -> Vec<Chunk> {
        let mut frames = self.frames(&response.body());
        // A word or a number may be split between events, so a field's pieces are masked as one.
        let mut texts = BTreeMap::<_, Vec<&mut String>>::new();
        for Frame { name, data, .. } in &mut frames {
            let Some(data) = data else { continue };
            let mut sentences = Vec::new();
            self.value(data, "", false, context, &mut sentences);
            for Sentence { field, stands_alone, text } in sentences {
                if stands_alone {
                    *text = KEEP.mask(text, context.answers);
                } else {
                    texts.entry((name.clone(), field)).or_default().push(text);
                }
            }
        }
        for pieces in texts.into_values() {
            let whole = String::from_iter(pieces.iter().map(|piece| piece.as_str()));
            let masked = KEEP.mask(&whole, context.answers);
            let mut masked = masked.chars();
            for piece in pieces {
                *piece = masked.by_ref().take(piece.chars().count()).collect();
            }
        }

        let mut frames = frames.into_iter().peekable();
        let mut chunks = Vec::new();
        let mut received = 0;
        let mut gap = std::time::Duration::ZERO;
        for chunk in &response.chunks {
            received += chunk.bytes.len();
            gap += chunk.gap;
            let ended = std::iter::from_fn(|| frames.next_if(|frame| frame.end <= received));
            let text = String::from_iter(ended.map(Frame::into_text));
            if !text.is_empty() {
                chunks.push(Chunk { gap: std::mem::take(&mut gap), bytes: text.into() });
            }
        }
        chunks
    }

    /// The events and keep-alives of `stream`. Whatever a client would not read is left out.
    fn frames(&mut self, stream: &[u8]) -> Vec<Frame> {
        let mut decoder = sse::Decoder::default();
        let mut frames = Vec::new();
        let mut last_id = String::new();
        let mut end = 0;
        for bytes in sse::frames(stream) {
            end += bytes.len();
            let mut event: Option<sse::Event> = None;
            if decoder.feed(bytes, |decoded| event = Some(decoded.into())).is_err() {
                break;
            }
            let has_crlf = bytes.ends_with(b"\r\n");
            let Some(sse::Event { name, data, id }) = event else {
                let keep_alive =
                    || Frame { end, head: ":\n".into(), name: String::new(), data: None, has_crlf };
                frames.extend(bytes.starts_with(b":").then(keep_alive));
                continue;
            };
            let mut head = String::new();
            if id != last_id {
                head += &format!("id: {}\n", self.stand_ins.text(&id));
                last_id = id;
            }
            if name != "message" {
                head += &format!("event: {}\n", self.name(&name));
            }
            frames.push(Frame { end, head, name, data: Some(parsed(&data)), has_crlf });
        }
        frames
    }

    /// Scrubs `value`, which is at `field`, but only lists its sentences.
    fn value<'a>(
        &mut self,
        value: &'a mut Value,
        field: &str,
        is_in_list: bool,
        context: &Context,
        sentences: &mut Vec<Sentence<'a>>,
    ) {
        match value {
            Value::Array(items) => {
                for item in items {
                    self.value(item, field, true, context, sentences);
                }
            }
            Value::Object(members) => {
                let named = |(key, member): (String, Value)| (self.name(&key), member);
                *members = std::mem::take(members).into_iter().map(named).collect();
                for (key, member) in members {
                    let field =
                        if field.is_empty() { key.clone() } else { format!("{field}.{key}") };
                    self.value(member, &field, is_in_list, context, sentences);
                }
            }
            scalar => match (context.treatment(field), scalar) {
                (Treatment::Value, _) => {}
                (Treatment::Code, code) if is_code(code) => {}
                (Treatment::Figure, Value::String(text)) => *text = zeroed(text),
                (Treatment::Figure, number @ Value::Number(_)) => *number = 0.into(),
                (Treatment::Sentence, Value::String(text)) => {
                    sentences.push(Sentence {
                        field: field.into(),
                        stands_alone: is_in_list,
                        text,
                    });
                }
                (_, other) => *other = self.stand_ins.scalar(other),
            },
        }
    }

    /// The name of a field or an event. An object may be a table, whose keys are data.
    fn name(&mut self, name: &str) -> String {
        let is_word =
            name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte));
        let digits = name.bytes().filter(u8::is_ascii_digit).count();
        if is_word && digits <= 3 && name.len() <= 64 {
            name.into()
        } else {
            self.stand_ins.text(name)
        }
    }
}

impl Context<'_> {
    fn treatment(&self, field: &str) -> Treatment {
        match KEEP.treatment(&self.places, field) {
            Treatment::Code => Treatment::Code,
            _ if self.is_refusal => Treatment::Sentence,
            treatment => treatment,
        }
    }
}

impl Frame {
    fn into_text(self) -> String {
        let data = self.data.map(|data| format!("data: {}\n", written(&data)));
        let text = format!("{}{}\n", self.head, data.unwrap_or_default());
        if self.has_crlf { text.replace('\n', "\r\n") } else { text }
    }
}

/// Whether the client read the reply as events, which it does unless the reply says that it is JSON.
fn is_stream(request: &Request, response: &Response) -> bool {
    let starts = |headers: &HeaderMap, name, start: &str| {
        headers.get(name).is_some_and(|value| value.as_bytes().starts_with(start.as_bytes()))
    };
    response.status.is_success()
        && starts(&request.headers, ACCEPT, "text/event-stream")
        && !starts(&response.headers, CONTENT_TYPE, "application/json")
}

/// An object or a list, or else `text` itself as a string.
fn parsed(text: &str) -> Value {
    match serde_json::from_str(text) {
        Ok(value @ (Value::Object(_) | Value::Array(_))) => value,
        _ => text.trim().into(),
    }
}

/// The reverse of [`parsed`].
fn written(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), String::from)
}

fn is_code(value: &Value) -> bool {
    let number = value.as_u64().or_else(|| value.as_str()?.parse().ok());
    number.is_some_and(|number| number < 1000)
}

/// `00.00%` for `37.25%`.
fn zeroed(figure: &str) -> String {
    let zero = |character: char| match character {
        '0'..='9' => '0',
        _ if character.is_ascii_punctuation() || character == ' ' => character,
        _ => 'x',
    };
    figure.chars().map(zero).collect()
}
