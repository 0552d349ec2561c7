//! Both sides' traffic in order of time, for the report of a failure.

use std::collections::BTreeSet;
use std::time::Instant;

use http::HeaderMap;

use super::call::Call;
use crate::conformance::{Hop, Wire};
use crate::fake::LoggedRequest;
use crate::sse;

/// Headers whose values are hidden even when the target has made up a secret of its own.
const SECRET_HEADERS: [&str; 5] =
    ["authorization", "cookie", "set-cookie", "x-api-key", "x-chrome-id-consistency-request"];

pub fn timeline<'a>(
    calls: impl Iterator<Item = &'a Call>,
    upstream: impl Iterator<Item = LoggedRequest>,
) -> Vec<Wire> {
    let mut wires = Vec::new();
    for call in calls {
        let request = &call.request;
        let reply = call.reply.borrow();
        let line = format!("{} {}", request.method, &request.url[url::Position::BeforePath..]);
        wires.push((call.sent, Hop::FromClient, line, detail(&request.headers, &request.body)));
        let broke = reply.end.clone().and_then(Result::err);
        // A reply stands where its last byte came, after the upstream traffic that caused it.
        if let (Some(at), Some((status, headers))) = (reply.latest, &reply.head) {
            wires.push((
                at,
                Hop::ToClient,
                summary(status.as_u16(), &reply.body),
                detail(headers, &reply.body),
            ));
        }
        wires.extend(broke.map(|error| {
            (Instant::now(), Hop::ToClient, "the connection broke".to_owned(), error)
        }));
    }
    // The steps of one conversation share a session, and so some of their traffic.
    let mut shown = BTreeSet::new();
    for logged in upstream.filter(|logged| shown.insert((logged.at, logged.target.clone()))) {
        let broken = String::from_iter(
            logged.broken.iter().map(|broken| format!("broken rule: {}\n", broken.message)),
        );
        let line =
            format!("{} {}", logged.method, logged.target.split('?').next().unwrap_or_default());
        wires.push((
            logged.at,
            Hop::ToUpstream,
            line,
            broken + &detail(&logged.headers, &logged.body),
        ));
        let body = logged.reply.iter().map(|(_, bytes)| &bytes[..]).collect::<Vec<_>>().concat();
        let at = logged.reply.last().map_or(logged.at, |(at, _)| *at);
        wires.push((
            at,
            Hop::FromUpstream,
            summary(logged.status, &body),
            detail(&HeaderMap::new(), &body),
        ));
    }
    wires.sort_by_key(|(at, ..)| *at);
    let Some(&(start, ..)) = wires.first() else { return Vec::new() };
    wires
        .into_iter()
        .map(|(at, hop, summary, detail)| Wire::new(at - start, hop, summary, detail))
        .collect()
}

/// The status and, for a stream, its events: `200 ready, message_chunk ×3, finish`.
fn summary(status: u16, body: &[u8]) -> String {
    let events = sse::decode(body).unwrap_or_default();
    let runs = events.chunk_by(|a, b| a.name == b.name).map(|run| {
        match (run[0].name.as_str(), run.len()) {
            ("message", count) => format!("data ×{count}"),
            (name, 1) => name.to_owned(),
            (name, count) => format!("{name} ×{count}"),
        }
    });
    format!("{status} {}", Vec::from_iter(runs).join(", ")).trim_end().to_owned()
}

fn detail(headers: &HeaderMap, body: &[u8]) -> String {
    (header_lines(headers) + "\n" + &String::from_utf8_lossy(body)).trim_start().to_owned()
}

/// A line for each header, without the values of those that carry credentials.
fn header_lines(headers: &HeaderMap) -> String {
    let mut lines = String::new();
    for (name, value) in headers {
        if SECRET_HEADERS.contains(&name.as_str()) {
            lines += &format!("{name}: <masked>\n");
        } else {
            lines += &format!("{name}: {}\n", String::from_utf8_lossy(value.as_bytes()));
        }
    }
    lines
}
