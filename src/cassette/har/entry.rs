//! Turns one HAR entry into an exchange, and says what is missing from it.

use std::path::Path;
use std::time::Duration;

use bytes::Bytes;
use http::header::{CONTENT_ENCODING, CONTENT_LENGTH, COOKIE, TRANSFER_ENCODING};
use http::{HeaderMap, HeaderName, HeaderValue, Method, StatusCode, Uri};
use percent_encoding::utf8_percent_encode;
use serde_json::Value;

use super::wire::{self, Exact, Message, Pair};
use crate::cassette::archive::Entry;
use crate::cassette::{
    Chunk, Ending, Exchange, MAX_BODY_BYTES, Matching, Request, Response, UNESCAPED, decode_base64,
    version1,
};
use crate::sse;

/// Reads the entry with this `number` from its JSON.
pub(super) fn read(number: usize, json: &[u8], folder: Option<&Path>) -> Entry {
    let Ok(entry) = serde_json::from_slice::<wire::Entry>(json) else {
        let unusable = Some("it is not in the form of a HAR entry");
        return Entry { number, label: "unreadable".into(), unusable, ..Entry::default() };
    };
    let sent = entry.request.unwrap_or_default();
    let answered = entry.response.unwrap_or_default();
    let address = sent.url.split(['?', '#', ',']).next().unwrap_or_default();
    let mut this = Entry {
        number,
        label: format!("{} {address}", sent.method),
        began: entry.started_date_time.parse().ok(),
        ..Entry::default()
    };
    let stated_size = sent.body_size;
    let Some(request) = request(sent, folder) else {
        return Entry { unusable: Some("not an HTTP request"), ..this };
    };
    this.url = request.url.clone();
    let mut exchange = Exchange::new(request, Response::default());
    this.unusable = match entry.exact {
        Some(exact) => restore(&mut exchange, answered, exact).err(),
        None => {
            let Request { headers, body, .. } = &exchange.request;
            if body.is_empty() && (stated_size > 0.0 || stated_length(headers) > Some(0)) {
                exchange.ignore.push("body".into());
                this.lacks = Some("the HAR omits the request's body, so any body will match");
            }
            respond(&mut exchange, answered, &entry.messages, folder, &mut this.lacks).err()
        }
    };
    if exchange.request.body.len().max(exchange.response.body_len()) > MAX_BODY_BYTES {
        this.unusable = Some("a body is over the limit of 64 MiB");
    }
    Entry { exchange: Some(exchange), ..this }
}

fn request(sent: wire::Request, folder: Option<&Path>) -> Option<Request> {
    let url: Uri = utf8_percent_encode(&sent.url, UNESCAPED).to_string().parse().ok()?;
    if !matches!(url.scheme_str(), Some("http" | "https")) {
        return None;
    }
    let mut headers = header_map(&sent.headers);
    let cookies = sent.cookies.iter().map(|cookie| format!("{}={}", cookie.name, cookie.text()));
    let cookies = cookies.collect::<Vec<_>>().join("; ");
    if !cookies.is_empty()
        && let Ok(cookie) = HeaderValue::from_bytes(cookies.as_bytes())
    {
        headers.entry(COOKIE).or_insert(cookie);
    }
    let mut content = sent.post_data.unwrap_or_default();
    let body = match content.bytes(folder).filter(|text| !text.is_empty()) {
        Some(text) => text,
        None => content.form(&headers),
    };
    if !body.is_empty() {
        content.label(&mut headers);
        fit_headers(&mut headers, &body);
    }
    let method = sent.method.to_ascii_uppercase().parse().ok()?;
    Some(Request { method, url, headers, body })
}

/// Fills in the response, or says why the entry has none that can be trusted.
fn respond(
    exchange: &mut Exchange,
    answered: wire::Response,
    messages: &[Message],
    folder: Option<&Path>,
    lacks: &mut Option<&'static str>,
) -> Result<(), &'static str> {
    let response = &mut exchange.response;
    response.headers = header_map(&answered.headers);
    response.headers.remove(TRANSFER_ENCODING);
    response.status = status(answered.status)?;
    if exchange.request.method == Method::HEAD
        || matches!(response.status.as_u16(), 204 | 205 | 304)
    {
        // Whatever body is listed came from the browser's cache.
        return Ok(());
    }
    let mut content = answered.content.unwrap_or_default();
    let text = content.compressed_chunks(&response.headers).or_else(|| content.bytes(folder));
    if text.is_none() && content.file.is_some() {
        return Err("the file that holds the reply's body is not in the HAR's folder");
    }
    let had_text = text.is_some();
    let body = text.unwrap_or_default();
    response.end = match &answered.error {
        Value::Null | Value::Bool(false) => Ending::Finished,
        Value::String(error) if error.is_empty() => Ending::Finished,
        Value::Object(error) if error.is_empty() => Ending::Finished,
        // The page hung up, not the server.
        Value::String(error) if error == "net::ERR_ABORTED" => Ending::Open,
        _ => Ending::Cut,
    };
    if !body.is_empty() || !messages.is_empty() {
        content.label(&mut response.headers);
    }
    let is_stream = response.is_event_stream()
        || content.mime_type.as_ref().is_some_and(|label| label.starts_with("text/event-stream"));

    if !body.is_empty() {
        fit_headers(&mut response.headers, &body);
        response.chunks = if is_stream { timed_events(&body, messages) } else { vec![body.into()] };
    } else if !messages.is_empty() {
        let body = rebuild(messages).ok_or(
            "a sanitised export omits a stream's data; use \"Export HAR (with sensitive data)\"",
        )?;
        fit_headers(&mut response.headers, &body);
        response.chunks = timed_events(&body, messages);
        if response.end == Ending::Finished {
            response.end = Ending::Open;
        }
        *lacks = Some("the stream is rebuilt from its events, without its comments or its end");
    } else {
        let length = stated_length(&response.headers);
        let says_empty = had_text && !is_stream && length.is_none() && content.size == Some(0.0);
        if !(length == Some(0) || says_empty || response.status.is_redirection()) {
            return Err(if is_stream {
                "the HAR holds none of the event stream"
            } else {
                "the HAR omits the reply's body"
            });
        }
        fit_headers(&mut response.headers, b"");
    }
    Ok(())
}

/// An entry that `export` wrote is taken as it is.
fn restore(
    exchange: &mut Exchange,
    answered: wire::Response,
    exact: Exact,
) -> Result<(), &'static str> {
    let mut body = answered.content.unwrap_or_default().bytes(None).unwrap_or_default();
    let response = &mut exchange.response;
    response.headers = header_map(&answered.headers);
    response.status = status(answered.status)?;
    response.end = exact.end;
    let total = exact.chunks.iter().try_fold(0usize, |sum, chunk| sum.checked_add(chunk.0));
    response.chunks = if total == Some(body.len()) {
        let chunk =
            |(length, ms)| Chunk { gap: Duration::from_millis(ms), bytes: body.split_to(length) };
        exact.chunks.into_iter().map(chunk).collect()
    } else if body.is_empty() {
        return Err("the HAR omits the reply's body");
    } else {
        // Someone has edited the body since.
        vec![body.into()]
    };
    if exact.url.starts_with('/') && exchange.request.url.to_string().ends_with(&exact.url) {
        exchange.request.url = exact.url.parse().map_err(|_| "not an HTTP request")?;
    }
    let own = Matching { ignore: exact.ignore, ..Matching::default() };
    own.check()?;
    exchange.ignore = own.ignore;
    exchange.hidden = exact.hidden;
    version1::upgrade(exchange, &exact.redacted, &Matching::default());
    Ok(())
}

fn status(code: i64) -> Result<StatusCode, &'static str> {
    match code {
        101 => Err("a WebSocket"),
        code @ 200..=999 => StatusCode::from_u16(code as u16).map_err(|_| "an invalid status"),
        _ => Err("the request failed or got no reply"),
    }
}

/// One chunk for the events that arrived together, or for each event if the HAR has no times.
fn timed_events(body: &Bytes, messages: &[Message]) -> Vec<Chunk> {
    let first = messages.first().map_or(0.0, |message| message.time);
    let mut times = messages.iter().map(|message| ((message.time - first) * 1000.0).round() as u64);
    // Each chunk's end, and the milliseconds before it.
    let mut ends = Vec::<(usize, u64)>::new();
    let mut end = 0;
    let mut now = 0;
    for frame in sse::frames(body) {
        end += frame.len();
        let is_event = sse::data_spans(frame).next().is_some();
        let gap = is_event.then(|| times.next()).flatten().map(|time| time.saturating_sub(now));
        now += gap.unwrap_or_default();
        match ends.last_mut() {
            Some((last_end, _)) if gap == Some(0) => *last_end = end,
            _ => ends.push((end, gap.unwrap_or_default())),
        }
    }
    let mut chunks = Vec::with_capacity(ends.len());
    let mut start = 0;
    for (end, gap_ms) in ends {
        chunks.push(Chunk { gap: Duration::from_millis(gap_ms), bytes: body.slice(start..end) });
        start = end;
    }
    chunks
}

fn rebuild(messages: &[Message]) -> Option<Bytes> {
    let mut stream = String::new();
    let mut last_id = "";
    for message in messages {
        if message.event_id != last_id {
            last_id = &message.event_id;
            stream += &format!("id: {}\n", message.event_id);
        }
        if !["", "message"].contains(&message.event_name.as_str()) {
            stream += &format!("event: {}\n", message.event_name);
        }
        stream.extend(message.data.as_ref()?.split('\n').flat_map(|line| ["data: ", line, "\n"]));
        stream.push('\n');
    }
    Some(stream.into())
}

/// HTTP/2's pseudo-headers fail as names, and are left out. Firefox joins repeats with line feeds.
fn header_map(pairs: &[Pair]) -> HeaderMap {
    let mut headers = HeaderMap::new();
    for pair in pairs {
        let Ok(name) = pair.name.parse::<HeaderName>() else { continue };
        let exact = pair.base64.as_deref().and_then(decode_base64);
        let values = exact.unwrap_or_else(|| pair.text().into());
        for value in values.split(|&byte| byte == b'\n').flat_map(HeaderValue::from_bytes) {
            let _ = headers.try_append(&name, value);
        }
    }
    headers
}

/// A HAR holds a body decoded, under the headers that it had on the wire.
fn fit_headers(headers: &mut HeaderMap, body: &[u8]) {
    if !body.starts_with(b"\x1f\x8b") {
        headers.remove(CONTENT_ENCODING);
    }
    if let Some(length) = headers.get_mut(CONTENT_LENGTH) {
        *length = body.len().into();
    }
}

fn stated_length(headers: &HeaderMap) -> Option<u64> {
    headers.get(CONTENT_LENGTH)?.to_str().ok()?.trim().parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_body_of_just_the_limit_is_usable() {
        let folder = tempfile::tempdir().unwrap();
        let file = std::fs::File::create(folder.path().join("body")).unwrap();
        file.set_len(MAX_BODY_BYTES as u64).unwrap();
        let json = r#"{
            "request": {"method": "GET", "url": "https://a.example/"},
            "response": {"status": 200, "content": {"_file": "body"}}
        }"#;
        assert_eq!(read(1, json.as_bytes(), Some(folder.path())).unusable, None);
    }
}
