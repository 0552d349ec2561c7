//! The cassettes of Python's vcrpy and Ruby's VCR, in YAML or JSON.
//!
//! Betamax and go-vcr write close relatives of these, which read too.

mod error;
mod tree;

use bytes::Bytes;
use chrono::{DateTime, FixedOffset};
use http::header::{CONTENT_ENCODING, CONTENT_LENGTH, DATE, TRANSFER_ENCODING};
use http::{HeaderMap, HeaderName, HeaderValue, Method, StatusCode, Uri};
use percent_encoding::utf8_percent_encode;

pub use self::error::VcrError;
use self::tree::Node;
use super::{Exchange, MAX_BODY_BYTES, Request, Response, UNESCAPED, decode_base64};
use crate::sse;

const NOT_BYTES: &str = "a body is stored as an object, not as the bytes that were sent";

/// One interaction of a cassette. Nothing in it is redacted yet.
#[derive(Debug)]
#[non_exhaustive]
pub struct Entry {
    /// Its position in the file, from 1.
    pub number: usize,
    /// The method, and the URL up to its query.
    pub label: String,
    /// When it was recorded, if the file or the reply says.
    pub recorded_at: Option<DateTime<FixedOffset>>,
    /// The traffic, with an absolute URL and decoded bodies; or why it cannot be replayed.
    pub exchange: Result<Exchange, &'static str>,
}

/// Reads a file's bytes. An odd interaction never refuses the file.
pub fn read(file: &[u8]) -> Result<Vec<Entry>, VcrError> {
    let text = str::from_utf8(file).map_err(|_| VcrError::NotText)?;
    let root = Node::parse(text.trim_start_matches('\u{feff}'))?;
    if root.items().first().is_some_and(|first| first.get("request").is_some()) {
        return Err(VcrError::Outdated);
    }
    let Some(Node::List(interactions)) = root.get("interactions").or(root.get("http_interactions"))
    else {
        return Err(VcrError::NoInteractions);
    };
    Ok((1..).zip(interactions.iter()).map(|(number, node)| entry(number, node)).collect())
}

fn entry(number: usize, interaction: &Node) -> Entry {
    let sent = interaction.get("request").unwrap_or(&Node::Null);
    let answered = interaction.get("response").unwrap_or(&Node::Null);
    let method = sent.get("method").and_then(Node::text).unwrap_or_default().to_ascii_uppercase();
    let url = sent.get("uri").or(sent.get("url")).and_then(Node::text).unwrap_or_default();

    let exchange = request(&method, url, sent).and_then(|request| {
        let response = response(&request.method, answered)?;
        Ok(Exchange::new(request, response))
    });
    let reply_date = || exchange.as_ref().ok()?.response.headers.get(DATE)?.to_str().ok();
    let date = interaction.get("recorded_at").and_then(Node::text).or_else(reply_date);
    Entry {
        number,
        label: format!("{method} {}", url.split(['?', '#']).next().unwrap_or_default()),
        recorded_at: date.and_then(|date| DateTime::parse_from_rfc2822(date).ok()),
        exchange,
    }
}

fn request(method: &str, url: &str, sent: &Node) -> Result<Request, &'static str> {
    let method = method.parse().map_err(|_| "not an HTTP request")?;
    let url = utf8_percent_encode(url, UNESCAPED).to_string().parse::<Uri>().ok();
    let url = url
        .filter(|url| matches!(url.scheme_str(), Some("http" | "https")))
        .ok_or("its URL is not HTTP, or a placeholder stands for its host")?;
    let mut headers = header_map(sent);
    let body = body(sent)?;
    fit_headers(&mut headers, &body);
    Ok(Request { method, url, headers, body })
}

fn response(method: &Method, answered: &Node) -> Result<Response, &'static str> {
    let nested_code = answered.get("status").and_then(|status| status.get("code"));
    let code = nested_code.or(answered.get("status_code")).or(answered.get("code"));
    let status = code.and_then(|code| code.text()?.parse::<StatusCode>().ok());
    let status = status.ok_or("the request failed or got no reply")?;
    if status.is_informational() {
        return Err("a WebSocket");
    }
    let mut response = Response { status, headers: header_map(answered), ..Response::default() };
    if method == Method::HEAD || status == StatusCode::NOT_MODIFIED {
        return Ok(response);
    }

    let body = body(answered)?;
    fit_headers(&mut response.headers, &body);
    if !body.is_empty() {
        response.chunks = vec![body.into()];
    }
    response.decompress().map_err(|_| "the reply's body cannot be decompressed")?;
    if response.is_event_stream() {
        // The file has neither chunks nor times, and servers send an event at a time.
        let body = response.body();
        response.chunks = sse::frames(&body).map(|frame| body.slice_ref(frame).into()).collect();
    }
    Ok(response)
}

/// Headers are a map, or for Tornado a list of pairs. Each has one value or a list of them.
fn header_map(message: &Node) -> HeaderMap {
    let stored = message.get("headers").unwrap_or(&Node::Null);
    let listed = stored.items().iter().filter_map(|pair| match pair.items() {
        [name, values] => Some((name, values)),
        _ => None,
    });
    let mut headers = HeaderMap::new();
    for (name, values) in stored.pairs().chain(listed) {
        let Some(name) = name.text().and_then(|name| name.parse::<HeaderName>().ok()) else {
            continue;
        };
        for value in values.items().iter().chain([values]) {
            if let Node::Scalar(value) = value
                && let Ok(value) = HeaderValue::from_bytes(value.trim_ascii())
            {
                let _ = headers.try_append(&name, value);
            }
        }
    }
    headers.remove(TRANSFER_ENCODING);
    headers
}

fn body(message: &Node) -> Result<Bytes, &'static str> {
    // `content` is where vcrpy kept httpx's replies until version 6.
    let stored = message.get("body").or(message.get("content"));
    let bytes = bytes(stored.ok_or("a body is missing, or a custom serializer has moved it")?)?;
    if bytes.len() > MAX_BODY_BYTES {
        return Err("a body is over the limit of 64 MiB");
    }
    Ok(bytes)
}

fn bytes(stored: &Node) -> Result<Bytes, &'static str> {
    match stored {
        Node::Null => Ok(Bytes::new()),
        Node::Scalar(bytes) => Ok(bytes.clone()),
        Node::List(pieces) => {
            let pieces: Vec<Bytes> = pieces.iter().map(bytes).collect::<Result<_, _>>()?;
            Ok(pieces.concat().into())
        }
        Node::Map(_) => wrapped_bytes(stored),
    }
}

fn wrapped_bytes(wrapper: &Node) -> Result<Bytes, &'static str> {
    if let Some(base64) = wrapper.get("base64_string").and_then(Node::text) {
        return decode_base64(base64).map(Bytes::from).ok_or("a body is not valid base64");
    }
    if let Some(string) = wrapper.get("string") {
        let string = bytes(string)?;
        let encoding = wrapper.get("encoding").and_then(Node::text).unwrap_or("UTF-8");
        let is_as_sent = ["UTF-8", "US-ASCII", "ASCII-8BIT", "BINARY"]
            .iter()
            .any(|known| encoding.eq_ignore_ascii_case(known));
        if !is_as_sent && !string.is_ascii() {
            return Err("a body was transcoded from its own charset, so its bytes are lost");
        }
        return Ok(string);
    }
    // Python pickles a file as a `state` and an iterator as `args`. Each starts with the content.
    let pickled = wrapper.get("args").or(wrapper.get("state"));
    bytes(pickled.and_then(|arguments| arguments.items().first()).ok_or(NOT_BYTES)?)
}

/// Some clients hand these tools a decoded body, under the headers that it had on the wire.
fn fit_headers(headers: &mut HeaderMap, body: &[u8]) {
    let claims_gzip = headers.get(CONTENT_ENCODING).is_some_and(|coding| coding == "gzip");
    if str::from_utf8(body).is_ok() || (claims_gzip && !body.starts_with(b"\x1f\x8b")) {
        headers.remove(CONTENT_ENCODING);
    }
    if let Some(length) = headers.get_mut(CONTENT_LENGTH) {
        *length = body.len().into();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_body_may_have_64_mib_and_no_more() {
        let read = |length| {
            let members = [Node::Scalar("body".into()), Node::Scalar(vec![0; length].into())];
            body(&Node::Map(members.into())).map(|bytes| bytes.len())
        };
        assert_eq!(read(64 << 20), Ok(64 << 20));
        assert_eq!(read((64 << 20) + 1), Err("a body is over the limit of 64 MiB"));
    }
}
