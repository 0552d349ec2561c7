//! Faults that a user can inject into any reply, and their one syntax.

use std::fmt;
use std::num::NonZeroUsize;
use std::str::FromStr;
use std::time::Duration;

use bytes::Bytes;
use http::header::{CONTENT_ENCODING, CONTENT_LENGTH, CONTENT_TYPE};
use http::{HeaderValue, StatusCode};

use crate::cassette::{Chunk, Ending, Response};
use crate::sse;

/// One way to spoil a reply. Byte offsets count the body alone.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Deserialize, serde::Serialize)]
#[serde(try_from = "String", into = "String")]
#[non_exhaustive]
pub enum Fault {
    /// `cut:N`: break the connection after N bytes, or after the last of a shorter body.
    Cut(usize),
    /// `end:N`: end the body cleanly after N bytes.
    End(usize),
    /// `stall:N`: send N bytes, then nothing more, and hold the connection open.
    Stall(usize),
    /// `pause:N:MS`: wait for MS milliseconds after N bytes, then go on.
    Pause(usize, Duration),
    /// `chunk:N`: send the same bytes in chunks of N.
    Rechunk(NonZeroUsize),
    /// `repeat:N`: send an event stream's Nth event twice, counting from 1.
    Repeat(NonZeroUsize),
    /// `status:CODE`: answer with this status and a line of text instead.
    Status(StatusCode),
    /// `bad-utf8:N`: put a byte that is never valid UTF-8 after N bytes.
    BadUtf8(usize),
    /// `bad-gzip`: claim that the body is gzip, which it is not.
    BadGzip,
}

/// A text that is not a fault.
#[derive(Debug, thiserror::Error)]
#[error(
    "a fault is cut:N, end:N, stall:N, pause:N:MS, chunk:N (from 1), repeat:N (from 1), \
     status:CODE (200 to 999), bad-utf8:N or bad-gzip"
)]
pub struct FaultError;

impl Fault {
    /// The syntax, for the long help of a `--fault` flag.
    pub const HELP: &str = "\
Spoil replies; may be repeated, and faults apply in order

  cut:N        break the connection after N bytes of the body
  end:N        end the body cleanly after N bytes
  stall:N      send N bytes, then hold the connection open
  pause:N:MS   wait MS milliseconds after N bytes
  chunk:N      send the body in chunks of N bytes
  repeat:N     send an event stream's Nth event twice
  status:CODE  answer with this status instead
  bad-utf8:N   insert an invalid byte after N bytes
  bad-gzip     label the body as gzip, which it is not";

    /// Spoils `response`.
    pub fn apply(self, response: &mut Response) {
        match self {
            Self::Cut(at) => truncate(response, at, Ending::Cut),
            Self::End(at) => truncate(response, at, Ending::Finished),
            Self::Stall(at) => truncate(response, at, Ending::Open),
            Self::Pause(at, pause) => {
                let index = split(&mut response.chunks, at);
                if let Some(chunk) = response.chunks.get_mut(index) {
                    chunk.gap = chunk.gap.saturating_add(pause);
                }
            }
            Self::Rechunk(size) => rechunk(response, size.get()),
            Self::Repeat(number) if response.is_event_stream() => {
                let body = response.body();
                let mut frames = sse::frames(&body);
                let start: usize = frames.by_ref().take(number.get() - 1).map(<[u8]>::len).sum();
                if let Some(event) = frames.next() {
                    insert(response, start + event.len(), body.slice_ref(event));
                }
            }
            Self::Repeat(_) => {}
            Self::Status(status) => {
                let text = Bytes::from(format!("injected fault: status {}\n", status.as_u16()));
                *response = Response { status, chunks: vec![text.into()], ..Response::default() };
                response.headers.insert(CONTENT_TYPE, HeaderValue::from_static("text/plain"));
            }
            Self::BadUtf8(at) => insert(response, at, Bytes::from_static(b"\xff")),
            Self::BadGzip => {
                response.headers.insert(CONTENT_ENCODING, HeaderValue::from_static("gzip"));
            }
        }
    }
}

fn truncate(response: &mut Response, at: usize, end: Ending) {
    let index = split(&mut response.chunks, at);
    response.chunks.truncate(index);
    response.end = end;
}

fn insert(response: &mut Response, at: usize, bytes: Bytes) {
    let index = split(&mut response.chunks, at);
    response.chunks.insert(index, bytes.into());
}

/// Makes byte `at` the start of a chunk, and returns that chunk's index.
fn split(chunks: &mut Vec<Chunk>, mut at: usize) -> usize {
    for (index, chunk) in chunks.iter_mut().enumerate() {
        if at == 0 {
            return index;
        }
        if at < chunk.bytes.len() {
            let tail = chunk.bytes.split_off(at);
            chunks.insert(index + 1, tail.into());
            return index + 1;
        }
        at -= chunk.bytes.len();
    }
    chunks.len()
}

/// Each gap moves to the new chunk that holds the byte which it came before.
fn rechunk(response: &mut Response, size: usize) {
    let body = response.body();
    let mut chunks: Vec<Chunk> =
        body.chunks(size).map(|bytes| body.slice_ref(bytes).into()).collect();
    let mut offset = 0;
    for old in &response.chunks {
        if let Some(new) = chunks.get_mut(offset / size) {
            new.gap = new.gap.saturating_add(old.gap);
        }
        offset += old.bytes.len();
    }
    response.chunks = chunks;
    // Only chunked framing carries boundaries to the client.
    response.headers.remove(CONTENT_LENGTH);
}

impl FromStr for Fault {
    type Err = FaultError;

    fn from_str(text: &str) -> Result<Self, FaultError> {
        fn number<T: FromStr>(text: &str) -> Result<T, FaultError> {
            text.parse().map_err(|_| FaultError)
        }
        Ok(match text.split(':').collect::<Vec<_>>()[..] {
            ["cut", at] => Self::Cut(number(at)?),
            ["end", at] => Self::End(number(at)?),
            ["stall", at] => Self::Stall(number(at)?),
            ["pause", at, ms] => Self::Pause(number(at)?, Duration::from_millis(number(ms)?)),
            ["chunk", size] => Self::Rechunk(number(size)?),
            ["repeat", event] => Self::Repeat(number(event)?),
            ["status", code] if !code.starts_with('1') => Self::Status(number(code)?),
            ["bad-utf8", at] => Self::BadUtf8(number(at)?),
            ["bad-gzip"] => Self::BadGzip,
            _ => return Err(FaultError),
        })
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Cut(at) => write!(out, "cut:{at}"),
            Self::End(at) => write!(out, "end:{at}"),
            Self::Stall(at) => write!(out, "stall:{at}"),
            Self::Pause(at, pause) => write!(out, "pause:{at}:{}", pause.as_millis()),
            Self::Rechunk(size) => write!(out, "chunk:{size}"),
            Self::Repeat(event) => write!(out, "repeat:{event}"),
            Self::Status(status) => write!(out, "status:{}", status.as_u16()),
            Self::BadUtf8(at) => write!(out, "bad-utf8:{at}"),
            Self::BadGzip => out.write_str("bad-gzip"),
        }
    }
}

impl TryFrom<String> for Fault {
    type Error = FaultError;

    fn try_from(text: String) -> Result<Self, FaultError> {
        text.parse()
    }
}

impl From<Fault> for String {
    fn from(fault: Fault) -> Self {
        fault.to_string()
    }
}
