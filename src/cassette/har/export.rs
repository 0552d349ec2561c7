//! Writes a cassette as HAR 1.2, with extra fields for its chunks and endings.

use std::io::{self, Write};

use base64::prelude::{BASE64_STANDARD, Engine};
use chrono::{NaiveDate, SecondsFormat, TimeDelta};
use http::HeaderMap;
use http::header::{CONTENT_TYPE, HeaderName, LOCATION};
use serde_json::{Value, json};

use super::wire::{CassetteHead, Exact};
use crate::cassette::{Cassette, Exchange, Provenance, Redacted};

impl Redacted<Cassette> {
    /// Writes a HAR file that imports to the same traffic.
    pub fn write_har(&self, mut out: impl Write) -> io::Result<()> {
        let (origin, date) = match &self.provenance {
            Provenance::Recorded { origin, date } => (origin.as_str(), date.as_str()),
            Provenance::Reconstructed { .. } => ("", ""),
        };
        let is_url = |origin: &&str| {
            let is_http = |url: http::Uri| matches!(url.scheme_str(), Some("http" | "https"));
            origin.parse().is_ok_and(is_http) && !origin.contains(['?', '#'])
        };
        let origin =
            Some(origin).filter(is_url).unwrap_or("http://localhost").trim_end_matches('/');
        // A cassette keeps the day alone, so the entries follow each other from midnight.
        let mut clock = date.parse::<NaiveDate>().unwrap_or_default().and_time(Default::default());
        let head = CassetteHead {
            title: self.title.clone(),
            provenance: self.provenance.clone(),
            failure: self.failure.clone(),
            matching: self.matching.clone(),
        };
        let creator = json!({ "name": "tabtape", "version": env!("CARGO_PKG_VERSION") });
        let head = json!(head);
        write!(
            out,
            r#"{{"log":{{"version":"1.2","creator":{creator},"_tabtape":{head},"entries":["#
        )?;
        for (index, exchange) in self.exchanges.iter().enumerate() {
            let began = clock.and_utc().to_rfc3339_opts(SecondsFormat::Millis, true);
            out.write_all(if index == 0 { b"\n" } else { b",\n" })?;
            serde_json::to_writer(&mut out, &entry(exchange, origin, &began))?;
            let took = TimeDelta::milliseconds(i64::from(milliseconds(exchange)) + 1);
            clock = clock.checked_add_signed(took).unwrap_or(clock);
        }
        out.write_all(b"\n]}}\n")?;
        out.flush()
    }
}

fn entry(exchange: &Exchange, origin: &str, began: &str) -> Value {
    let Exchange { request, response, hidden, ignore } = exchange;
    let origin = if request.url.scheme().is_some() { "" } else { origin };
    let query = form_urlencoded::parse(request.url.query().unwrap_or_default().as_bytes());
    let query = Vec::from_iter(query.map(|(name, value)| json!({ "name": name, "value": value })));
    let exact = Exact {
        url: request.url.to_string(),
        chunks: response.chunks.iter().map(|chunk| (chunk.bytes.len(), chunk.gap_ms())).collect(),
        end: response.end,
        hidden: hidden.clone(),
        ignore: ignore.clone(),
        redacted: Vec::new(),
    };
    let mut entry = json!({
        "startedDateTime": began,
        "time": milliseconds(exchange),
        "request": {
            "method": request.method.as_str(),
            "url": format!("{origin}{}", request.url),
            "httpVersion": "HTTP/1.1",
            "cookies": [],
            "headers": header_list(&request.headers),
            "queryString": query,
            "headersSize": -1,
            "bodySize": request.body.len(),
        },
        "response": {
            "status": response.status.as_u16(),
            "statusText": response.status.canonical_reason().unwrap_or_default(),
            "httpVersion": "HTTP/1.1",
            "cookies": [],
            "headers": header_list(&response.headers),
            "content": content(&response.headers, &response.body(), "encoding"),
            "redirectURL": text_of(&response.headers, LOCATION),
            "headersSize": -1,
            "bodySize": response.body_len(),
        },
        "cache": {},
        "timings": { "send": 0, "wait": 0, "receive": milliseconds(exchange) },
        "_tabtape": exact,
    });
    entry["response"]["content"]["size"] = response.body_len().into();
    if !request.body.is_empty() {
        entry["request"]["postData"] = content(&request.headers, &request.body, "_encoding");
    }
    entry
}

fn content(headers: &HeaderMap, body: &[u8], encoding_key: &str) -> Value {
    let label = text_of(headers, CONTENT_TYPE);
    match str::from_utf8(body) {
        Ok(text) => json!({ "mimeType": label, "text": text }),
        Err(_) => {
            let text = BASE64_STANDARD.encode(body);
            json!({ "mimeType": label, "text": text, encoding_key: "base64" })
        }
    }
}

fn header_list(headers: &HeaderMap) -> Vec<Value> {
    let pair = |(name, value): (&HeaderName, &http::HeaderValue)| {
        let text = String::from_utf8_lossy(value.as_bytes());
        let mut pair = json!({ "name": name.as_str(), "value": text });
        if text.as_bytes() != value.as_bytes() {
            pair["_base64"] = BASE64_STANDARD.encode(value).into();
        }
        pair
    };
    headers.iter().map(pair).collect()
}

fn text_of(headers: &HeaderMap, name: HeaderName) -> &str {
    headers.get(name).and_then(|value| value.to_str().ok()).unwrap_or_default()
}

fn milliseconds(exchange: &Exchange) -> u32 {
    exchange.response.duration().as_millis().try_into().unwrap_or(u32::MAX)
}
