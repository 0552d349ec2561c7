//! Server-sent events: bytes to events and back, by the rules of
//! <https://html.spec.whatwg.org/multipage/server-sent-events.html#event-stream-interpretation>.
//!
//! This module never sees JSON, a socket or a clock.

use std::borrow::Cow;
use std::mem;
use std::ops::Range;

use memchr::{memchr2, memrchr2};

/// The longest line, and the most data in one event, that a default decoder accepts.
pub const DEFAULT_LIMIT: usize = 16 << 20;

/// One dispatched event. A [`Decoder`] lends `Event<&str>`; [`decode`] returns owned ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Event<Text = String> {
    /// The `event` field, or `message` without one.
    pub name: Text,
    /// The `data` lines, joined by line feeds.
    pub data: Text,
    /// The last `id` field seen on the stream, in this event or an earlier one.
    pub id: Text,
}

impl From<Event<&str>> for Event {
    fn from(event: Event<&str>) -> Self {
        Self { name: event.name.into(), data: event.data.into(), id: event.id.into() }
    }
}

/// A line or an event outgrew the decoder's limit. The stream cannot be read further.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("an event stream's line or event is over the limit of {limit} bytes")]
pub struct TooLong {
    /// The limit, in bytes.
    pub limit: usize,
}

/// Decodes a whole stream. An event that no blank line ends is dropped, as the standard says.
pub fn decode(stream: &[u8]) -> Result<Vec<Event>, TooLong> {
    let mut events = Vec::new();
    Decoder::default().feed(stream, |event| events.push(event.into()))?;
    Ok(events)
}

/// Cuts a stream after each blank line, keeping every byte. The last piece may be unfinished.
pub fn frames(mut stream: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || {
        let mut length = 0;
        loop {
            match line_end(&stream[length..]) {
                Some((0, next)) => break length += next,
                Some((_, next)) => length += next,
                None => break length = stream.len(),
            }
        }
        stream.split_off(..length).filter(|frame| !frame.is_empty())
    })
}

/// Where the value of each `data` line lies in a stream, that of an unfinished last line included.
pub fn data_spans(stream: &[u8]) -> impl Iterator<Item = Range<usize>> {
    let mut at = if stream.starts_with("\u{feff}".as_bytes()) { 3 } else { 0 };
    std::iter::from_fn(move || {
        while at < stream.len() {
            let rest = &stream[at..];
            let (length, next) = line_end(rest).unwrap_or((rest.len(), rest.len()));
            let end = at + length;
            at += next;
            let value = match rest[..length].strip_prefix(b"data") {
                Some([b':', b' ', value @ ..] | [b':', value @ ..] | value @ []) => value,
                _ => continue,
            };
            return Some(end - value.len()..end);
        }
        None
    })
}

/// Appends one event. `data` writes its payload, which must hold no line break.
pub fn encode(out: &mut Vec<u8>, name: Option<&str>, data: impl FnOnce(&mut Vec<u8>)) {
    if let Some(name) = name {
        out.extend_from_slice(b"event: ");
        out.extend_from_slice(name.as_bytes());
        out.push(b'\n');
    }
    out.extend_from_slice(b"data: ");
    data(out);
    out.extend_from_slice(b"\n\n");
}

/// An incremental decoder whose result does not depend on where reads end.
///
/// Each byte is searched once, and an event that arrives within one read is lent, not copied.
#[derive(Debug)]
pub struct Decoder {
    limit: usize,
    /// The start of a line whose end has not arrived.
    partial_line: Vec<u8>,
    /// The last read ended in CR, so a leading LF belongs to that line end.
    after_cr: bool,
    past_first_line: bool,
    name: String,
    /// Data lines, each followed by a line feed.
    data: String,
    id: String,
    retry_ms: Option<u64>,
}

impl Decoder {
    /// A decoder that refuses a line, or an event's data, of more than `limit` bytes.
    pub fn with_limit(limit: usize) -> Self {
        Self {
            limit,
            partial_line: Vec::new(),
            after_cr: false,
            past_first_line: false,
            name: String::new(),
            data: String::new(),
            id: String::new(),
            retry_ms: None,
        }
    }

    /// Takes the next read and passes each event that it completes to `sink`.
    pub fn feed(&mut self, read: &[u8], mut sink: impl FnMut(Event<&str>)) -> Result<(), TooLong> {
        let Some(&last) = read.last() else { return Ok(()) };
        let mut read = read;
        if mem::replace(&mut self.after_cr, last == b'\r') {
            read = read.strip_prefix(b"\n").unwrap_or(read);
        }
        if !self.partial_line.is_empty() {
            let Some((_, next)) = line_end(read) else { return self.hold(read) };
            let mut line = mem::take(&mut self.partial_line);
            line.extend_from_slice(&read[..next]);
            self.handle_lines(&line, &mut sink)?;
            line.clear();
            self.partial_line = line;
            read = &read[next..];
        }
        if last == b'\n' {
            return self.handle_lines(read, &mut sink);
        }
        let (lines, rest) = read.split_at(memrchr2(b'\n', b'\r', read).map_or(0, |end| end + 1));
        self.handle_lines(lines, &mut sink)?;
        self.hold(rest)
    }

    /// Whether ending the stream here would drop part of an event.
    pub fn is_mid_event(&self) -> bool {
        !(self.partial_line.is_empty() && self.data.is_empty() && self.name.is_empty())
    }

    /// The reconnection time that the stream last set, in milliseconds.
    pub fn retry_ms(&self) -> Option<u64> {
        self.retry_ms
    }

    fn hold(&mut self, bytes: &[u8]) -> Result<(), TooLong> {
        self.admit(self.partial_line.len() + bytes.len())?;
        self.partial_line.extend_from_slice(bytes);
        Ok(())
    }

    /// Interprets whole lines. `name` and `data` borrow from them until a copy is unavoidable.
    fn handle_lines(
        &mut self,
        lines: &[u8],
        sink: &mut impl FnMut(Event<&str>),
    ) -> Result<(), TooLong> {
        // `from_utf8` is several times faster than the lossy decoder on valid text.
        let text = str::from_utf8(lines).map_or_else(|_| String::from_utf8_lossy(lines), Cow::from);
        let mut rest = &*text;
        let mut name = None;
        let mut data = None;
        while let Some((end, next)) = line_end(rest.as_bytes()) {
            self.admit(end)?;
            let mut line = &rest[..end];
            rest = &rest[next..];
            if !mem::replace(&mut self.past_first_line, true) {
                line = line.strip_prefix('\u{feff}').unwrap_or(line);
            }
            if line.is_empty() {
                let name = name.take().unwrap_or(self.name.as_str());
                if let Some(data) = data.take().or_else(|| self.data.strip_suffix('\n')) {
                    sink(Event {
                        name: if name.is_empty() { "message" } else { name },
                        data,
                        id: &self.id,
                    });
                }
                self.name.clear();
                self.data.clear();
            } else if let Some(value) = field(line, "data") {
                if data.is_none() && self.data.is_empty() {
                    data = Some(value);
                } else {
                    data.take()
                        .into_iter()
                        .chain([value])
                        .try_for_each(|line| self.keep_data(line))?;
                }
            } else if let Some(value) = field(line, "event") {
                name = Some(value);
            } else if let Some(value) = field(line, "id").filter(|id| !id.contains('\0')) {
                value.clone_into(&mut self.id);
            } else if let Some(value) = field(line, "retry").filter(|ms| !ms.starts_with('+')) {
                self.retry_ms = value.parse().ok().or(self.retry_ms);
            }
        }
        if let Some(name) = name {
            name.clone_into(&mut self.name);
        }
        data.map_or(Ok(()), |line| self.keep_data(line))
    }

    fn keep_data(&mut self, line: &str) -> Result<(), TooLong> {
        self.admit(self.data.len() + line.len())?;
        self.data.push_str(line);
        self.data.push('\n');
        Ok(())
    }

    #[inline]
    fn admit(&self, length: usize) -> Result<(), TooLong> {
        if length > self.limit { Err(TooLong { limit: self.limit }) } else { Ok(()) }
    }
}

impl Default for Decoder {
    fn default() -> Self {
        Self::with_limit(DEFAULT_LIMIT)
    }
}

/// Where the first line ends, and where the next one starts.
#[inline]
fn line_end(bytes: &[u8]) -> Option<(usize, usize)> {
    // Every other line of a typical stream is blank, and not worth starting a search for.
    if *bytes.first()? == b'\n' {
        return Some((0, 1));
    }
    let end = memchr2(b'\n', b'\r', bytes)?;
    Some((end, end + if bytes[end..].starts_with(b"\r\n") { 2 } else { 1 }))
}

/// The value of `line`, if its field is `name`.
#[inline]
fn field<'a>(line: &'a str, name: &str) -> Option<&'a str> {
    let rest = line.strip_prefix(name)?;
    let value = if rest.is_empty() { rest } else { rest.strip_prefix(':')? };
    Some(value.strip_prefix(' ').unwrap_or(value))
}
