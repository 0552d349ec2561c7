//! A cassette as a person reads it: each request, then its reply event by event.

use std::io::{self, Write};
use std::time::Duration;

use http::HeaderMap;

use super::{Cassette, Ending, Exchange, Provenance, Redacted, Response};
use crate::sse;
use crate::text::{count, excerpt};

/// How much of each exchange a timeline shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Detail {
    /// One line for each body and event.
    Brief,
    /// Headers too, and nothing shortened.
    Full,
}

impl Redacted<Cassette> {
    /// Writes the timeline. Control characters are escaped, so traffic cannot steer a terminal.
    pub fn write_timeline(&self, detail: Detail, out: impl Write) -> io::Result<()> {
        let width = if detail == Detail::Full { usize::MAX } else { 100 };
        let mut timeline = Timeline { out, detail, width };
        let out = &mut timeline.out;
        if let Some(title) = &self.title {
            writeln!(out, "{}", excerpt(title, usize::MAX))?;
        }
        let provenance = match &self.provenance {
            Provenance::Recorded { origin, date } => format!("recorded from {origin} on {date}"),
            Provenance::Reconstructed { source, .. } => format!("reconstructed from {source}"),
        };
        writeln!(out, "{}", excerpt(&provenance, usize::MAX))?;
        if self.unfinished {
            writeln!(out, "unfinished: the recorder did not end cleanly")?;
        }
        for (number, exchange) in (1..).zip(&self.exchanges) {
            timeline.exchange(number, exchange)?;
        }
        timeline.out.flush()
    }
}

struct Timeline<Out> {
    out: Out,
    detail: Detail,
    width: usize,
}

impl<Out: Write> Timeline<Out> {
    fn exchange(&mut self, number: usize, exchange: &Exchange) -> io::Result<()> {
        let Exchange { request, response, .. } = exchange;
        let url = excerpt(&request.url.to_string(), self.width.saturating_add(40));
        writeln!(self.out, "\n{number}. {} {url}", request.method)?;
        self.headers('>', &request.headers)?;
        if !request.body.is_empty() {
            writeln!(self.out, "   > {}", self.shown(&request.body))?;
        }
        let label = response
            .headers
            .get(http::header::CONTENT_TYPE)
            .map(|label| self.shown(label.as_ref()));
        let status = format!("{} {}", response.status.as_u16(), label.unwrap_or_default());
        writeln!(self.out, "   < {}", status.trim_end())?;
        self.headers('<', &response.headers)?;
        if response.is_whole() {
            return match response.body() {
                body if body.is_empty() => Ok(()),
                body => writeln!(self.out, "   < {}", self.shown(&body)),
            };
        }
        self.stream(response)?;
        let ending = match response.end {
            Ending::Finished => "finished",
            Ending::Cut => "CUT",
            Ending::Open => "left OPEN",
        };
        let bytes = response.body_len();
        let chunks = count(response.chunks.len(), "chunk");
        self.at(response.duration(), &format!("-- {ending} after {bytes} bytes in {chunks}"))
    }

    fn stream(&mut self, response: &Response) -> io::Result<()> {
        let mut decoder = sse::Decoder::default();
        let mut now = Duration::ZERO;
        let mut is_events = response.is_event_stream();
        for chunk in &response.chunks {
            now = now.saturating_add(chunk.gap);
            let mut lines = Vec::new();
            if is_events {
                let fed = decoder.feed(&chunk.bytes, |event| {
                    let name = excerpt(event.name, self.width);
                    let data = excerpt(event.data, self.width);
                    lines.push(format!("{name}  {data}"));
                });
                is_events = fed.is_ok();
            }
            // A chunk that completes no event is a comment, or a part of one that may never end.
            if !is_events || lines.is_empty() && !decoder.is_mid_event() {
                lines.push(self.shown(&chunk.bytes));
            }
            lines.iter().try_for_each(|line| self.at(now, line))?;
        }
        if is_events && decoder.is_mid_event() {
            self.at(now, "-- an event is unfinished")?;
        }
        Ok(())
    }

    fn headers(&mut self, side: char, headers: &HeaderMap) -> io::Result<()> {
        for (name, value) in headers.iter().filter(|_| self.detail == Detail::Full) {
            writeln!(self.out, "   {side} {name}: {}", self.shown(value.as_ref()))?;
        }
        Ok(())
    }

    fn at(&mut self, time: Duration, text: &str) -> io::Result<()> {
        writeln!(self.out, "   {:>6} ms  {text}", time.as_millis())
    }

    fn shown(&self, bytes: &[u8]) -> String {
        match str::from_utf8(bytes) {
            Ok(text) => excerpt(text, self.width),
            Err(_) => format!("({} bytes that are not text)", bytes.len()),
        }
    }
}
