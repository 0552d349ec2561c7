//! Turns one HAR entry into an exchange, and says what is missing from it.

use std::time::Duration;

use bytes::Bytes;
use http::header::{CONTENT_ENCODING, CONTENT_LENGTH, CONTENT_TYPE, COOKIE, TRANSFER_ENCODING};
use http::{HeaderMap, HeaderName, HeaderValue, Method, StatusCode, Uri};
use url::form_urlencoded;

use super::wire::{self, Content, Exact, Message, Pair};
use crate::cassette::fields::WHOLE_FIELD;
use crate::cassette::multipart::parameter;
use crate::cassette::{Chunk, Ending, Exchange, MAX_BODY_BYTES, Request, Response, decode_base64};
use crate::sse;

pub(super) type Time = chrono::DateTime<chrono::FixedOffset>;

pub(super) struct Entry {
    pub number: usize,
    /// The method, and the URL up to its query.
    pub label: String,
    pub url: Uri,
    pub began: Option<Time>,
    /// `None` unless the request is HTTP.
    pub exchange: Option<Exchange>,
    /// Why the exchange must not be stored.
    pub unusable: Option<&'static str>,
    /// What the exchange lacks, though it is of use.
    pub lacks: Option<&'static str>,
}

impl Entry {
    pub fn new(number: usize, entry: wire::Entry) -> Self {
        let (sent, answered) =
            (entry.request.unwrap_or_default(), entry.response.unwrap_or_default());
        let address = sent.url.split(['?', '#', ',']).next().unwrap_or_default();
        let mut this = Self {
            number,
            label: format!("{} {address}", sent.method),
            url: Uri::default(),
            began: entry.started_date_time.and_then(|time| time.parse().ok()),
            exchange: None,
            unusable: None,
            lacks: None,
        };
        let stated_size = sent.body_size.unwrap_or_default();
        let Some(request) = request(sent) else {
            return Self { unusable: Some("not an HTTP request"), ..this };
        };
        this.url = request.url.clone();
        let mut exchange = Exchange::new(request, Response::default());
        this.unusable = match entry.exact {
            Some(exact) => restore(&mut exchange, answered, exact).err(),
            None => {
                let Request { headers, body, .. } = &exchange.request;
                if body.is_empty() && (stated_size > 0.0 || stated_length(headers) > Some(0)) {
                    exchange.redacted.push(format!("body{WHOLE_FIELD}"));
                    this.lacks = Some("the HAR omits the request's body, so any body will match");
                }
                let messages = entry.messages.unwrap_or_default();
                respond(&mut exchange, answered, &messages, &mut this.lacks).err()
            }
        };
        if exchange.request.body.len().max(exchange.response.body_len()) > MAX_BODY_BYTES {
            this.unusable = Some("a body is over the limit of 64 MiB");
        }
        Self { exchange: Some(exchange), ..this }
    }
}

fn request(sent: wire::Request) -> Option<Request> {
    // Browsers leave characters in a URL that `Uri` refuses, and `Url` escapes.
    let url: Uri = (sent.url.parse().ok())
        .or_else(|| url::Url::parse(&sent.url).ok()?.as_str().parse().ok())
        .filter(|url: &Uri| matches!(url.scheme_str(), Some("http" | "https")))?;
    let mut headers = header_map(sent.headers);
    let cookies: Vec<Vec<u8>> = (sent.cookies.unwrap_or_default().into_iter())
        .map(|it| [it.name.as_bytes(), b"=", &it.value.unwrap_or_default().0].concat())
        .collect();
    if !cookies.is_empty()
        && let Ok(cookie) = HeaderValue::from_bytes(&cookies.join(&b"; "[..]))
    {
        headers.entry(COOKIE).or_insert(cookie);
    }
    let mut content = sent.post_data.unwrap_or_default();
    let body = match content.bytes().filter(|text| !text.is_empty()) {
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
    lacks: &mut Option<&'static str>,
) -> Result<(), &'static str> {
    let response = &mut exchange.response;
    response.headers = header_map(answered.headers);
    response.headers.remove(TRANSFER_ENCODING);
    response.status = status(answered.status)?;
    if exchange.request.method == Method::HEAD
        || matches!(response.status.as_u16(), 204 | 205 | 304)
    {
        // Whatever body is listed came from the browser's cache.
        return Ok(());
    }
    let mut content = answered.content.unwrap_or_default();
    let text = content.bytes().map(|text| as_sent(&text, content.size).unwrap_or(text));
    let (had_text, body) = (text.is_some(), text.unwrap_or_default());
    response.end = match answered.error.as_deref().unwrap_or_default() {
        "" => Ending::Finished,
        // The page hung up, not the server.
        "net::ERR_ABORTED" => Ending::Open,
        _ => Ending::Cut,
    };
    if !body.is_empty() || !messages.is_empty() {
        content.label(&mut response.headers);
    }
    let is_stream = response.is_event_stream()
        || content.mime_type.as_ref().is_some_and(|it| it.starts_with("text/event-stream"));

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
            return Err(match is_stream {
                true => "the HAR holds none of the event stream",
                false => "the HAR omits the reply's body",
            });
        }
        fit_headers(&mut response.headers, b"");
    }
    Ok(())
}

/// Chromium reads text that names no charset, as most event streams do, as Windows-1252, and so
/// exports `雨` as `é›¨`. The stated size gives that away: it is one byte for each character.
fn as_sent(text: &[u8], size: Option<f64>) -> Option<Bytes> {
    const FROM_0X80: &str = "€\u{81}‚ƒ„…†‡ˆ‰Š‹Œ\u{8d}Ž\u{8f}\u{90}‘’“”•–—˜™š›œ\u{9d}žŸ";
    let text = str::from_utf8(text).ok().filter(|text| !text.is_ascii())?;
    let byte = |character: char| {
        let special = || FROM_0X80.chars().position(|it| it == character).map(|at| 0x80 + at as u8);
        u8::try_from(character).ok().or_else(special)
    };
    let sent = String::from_utf8(text.chars().map(byte).collect::<Option<_>>()?).ok()?;
    (size == Some(sent.len() as f64)).then(|| sent.into())
}

/// An entry that `export` wrote is taken as it is.
fn restore(
    exchange: &mut Exchange,
    answered: wire::Response,
    exact: Exact,
) -> Result<(), &'static str> {
    let mut body = answered.content.unwrap_or_default().bytes().unwrap_or_default();
    let response = &mut exchange.response;
    response.headers = header_map(answered.headers);
    (response.status, response.end) = (status(answered.status)?, exact.end);
    let total = exact.chunks.iter().try_fold(0usize, |sum, chunk| sum.checked_add(chunk.0));
    response.chunks = match (total == Some(body.len()), body.is_empty()) {
        (true, _) => Vec::from_iter(exact.chunks.into_iter().map(|(length, ms)| Chunk {
            gap: Duration::from_millis(ms),
            bytes: body.split_to(length),
        })),
        (false, true) => return Err("the HAR omits the reply's body"),
        // Someone has edited the body since.
        (false, false) => vec![body.into()],
    };
    if exact.url.starts_with('/') && exchange.request.url.to_string().ends_with(&exact.url) {
        exchange.request.url = exact.url.parse().map_err(|_| "not an HTTP request")?;
    }
    exchange.redacted = exact.redacted;
    Ok(())
}

fn status(code: Option<i64>) -> Result<StatusCode, &'static str> {
    match code.unwrap_or_default() {
        101 => Err("a WebSocket"),
        code @ 200..=999 => StatusCode::from_u16(code as u16).map_err(|_| "an invalid status"),
        _ => Err("the request failed or got no reply"),
    }
}

/// One chunk for the events that arrived together, or for each event if the HAR has no times.
fn timed_events(body: &Bytes, messages: &[Message]) -> Vec<Chunk> {
    let first = messages.first().map_or(0.0, |message| message.time);
    let mut times = messages.iter().map(|message| ((message.time - first) * 1000.0).round() as u64);
    let (mut ends, mut end, mut now) = (Vec::<(usize, u64)>::new(), 0, 0);
    for frame in sse::frames(body) {
        end += frame.len();
        let is_event = frame.split(|byte| b"\r\n".contains(byte)).any(|it| it.starts_with(b"data"));
        let gap = is_event.then(|| times.next()).flatten().map(|time| time.saturating_sub(now));
        now += gap.unwrap_or_default();
        match ends.last_mut() {
            Some(last) if gap == Some(0) => last.0 = end,
            _ => ends.push((end, gap.unwrap_or_default())),
        }
    }
    let mut start = 0;
    Vec::from_iter(ends.into_iter().map(|(end, ms)| Chunk {
        gap: Duration::from_millis(ms),
        bytes: body.slice(std::mem::replace(&mut start, end)..end),
    }))
}

fn rebuild(messages: &[Message]) -> Option<Bytes> {
    let (mut stream, mut last_id) = (String::new(), "");
    for message in messages {
        if std::mem::replace(&mut last_id, &message.event_id) != message.event_id {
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
fn header_map(pairs: Option<Vec<Pair>>) -> HeaderMap {
    let mut headers = HeaderMap::new();
    for pair in pairs.unwrap_or_default() {
        let Ok(name) = pair.name.parse::<HeaderName>() else { continue };
        let exact = pair.base64.and_then(|base64| decode_base64(&base64));
        let values = exact.unwrap_or_else(|| pair.value.unwrap_or_default().0);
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

impl Content {
    fn bytes(&mut self) -> Option<Bytes> {
        let text = self.text.take()?.0;
        match self.encoding.as_ref().is_some_and(|it| it.eq_ignore_ascii_case("base64")) {
            true => decode_base64(str::from_utf8(&text).ok()?).map(Bytes::from),
            false => Some(text.into()),
        }
    }

    /// Gives the body its type, if the headers do not.
    fn label(&self, headers: &mut HeaderMap) {
        let label = self.mime_type.as_ref().filter(|it| it.contains('/'));
        if let Some(label) = label.and_then(|label| HeaderValue::from_str(label).ok()) {
            let _ = headers.try_entry(CONTENT_TYPE).map(|entry| entry.or_try_insert(label));
        }
    }

    /// The body of a form that is listed only as parameters.
    fn form(&mut self, headers: &HeaderMap) -> Bytes {
        let label = headers.get(CONTENT_TYPE).and_then(|label| label.to_str().ok());
        let boundary = label.or(self.mime_type.as_deref()).and_then(|it| parameter(it, "boundary"));
        let params = self.params.take().unwrap_or_default().into_iter();
        let Some(boundary) = boundary.filter(|_| params.len() > 0) else {
            let pairs = params.map(|it| {
                [escaped(it.name.as_bytes()), escaped(&it.value.unwrap_or_default().0)].join("=")
            });
            return pairs.collect::<Vec<_>>().join("&").into();
        };
        let mut body = Vec::new();
        for Pair { name, value, file_name, content_type, .. } in params {
            let mut head =
                format!("--{boundary}\r\nContent-Disposition: form-data; name=\"{name}\"");
            head.extend(file_name.map(|file| format!("; filename=\"{file}\"")));
            head.extend(content_type.map(|label| format!("\r\nContent-Type: {label}")));
            body.extend(
                [head.as_bytes(), b"\r\n\r\n", &value.unwrap_or_default().0, b"\r\n"].concat(),
            );
        }
        body.extend(format!("--{boundary}--\r\n").bytes());
        body.into()
    }
}

/// Chrome lists a form's values as they were sent, and Firefox decodes them first.
fn escaped(value: &[u8]) -> String {
    let is_escaped = value.iter().all(|it| it.is_ascii_alphanumeric() || b"%+*-._~".contains(it))
        && value.contains(&b'%')
        && value.split(|&it| it == b'%').skip(1).all(|rest| {
            rest.get(..2).is_some_and(|digits| digits.iter().all(u8::is_ascii_hexdigit))
        });
    match is_escaped {
        true => String::from_utf8_lossy(value).into(),
        false => form_urlencoded::byte_serialize(value).collect(),
    }
}
