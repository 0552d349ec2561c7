//! One recorded event, kept as bytes, with the places that change from one reply to the next.

use std::ops::Range;
use std::time::Duration;

use bytes::Bytes;

use super::ids::{Literal, Stamp, literals};
use crate::cassette::{Chunk, Response};
use crate::sse;

/// A field of an event, such as the `content` of `message_chunk`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Field {
    pub event: String,
    /// Every key under which the event carries the same value.
    pub keys: Vec<String>,
}

/// The ids of one reply.
#[derive(Clone, Copy)]
pub(super) struct Fill<'a> {
    pub session: &'a str,
    pub stamp: Stamp,
}

#[derive(Clone, Debug)]
pub(super) struct Frame {
    bytes: Bytes,
    /// The event's name; empty for a comment.
    pub name: String,
    pub data: String,
    pub literals: Vec<Literal>,
    /// The event's own id, which a cursor can name.
    pub id: Option<String>,
    /// Where ids may be written, in order, and whether each is sure to be one.
    id_spans: Vec<(Range<usize>, bool)>,
    /// Where a recorded chunk starts, and the gap before it.
    starts: Vec<(usize, Duration)>,
}

impl Frame {
    /// Cuts a recorded body into frames, which remember its chunks.
    pub fn split(response: &Response) -> Vec<Self> {
        let body = response.body();
        let starts = response.chunks.iter().scan(0, |offset, chunk| {
            Some((std::mem::replace(offset, *offset + chunk.bytes.len()), chunk.gap))
        });
        let (mut starts, mut offset) = (starts.peekable(), 0);
        let frame = |bytes: &[u8]| {
            let end = offset + bytes.len();
            let own = std::iter::from_fn(|| starts.next_if(|(start, _)| *start < end));
            let own = own.map(|(start, gap)| (start - offset, gap)).collect();
            offset = end;
            Self::new(body.slice_ref(bytes), own)
        };
        sse::frames(&body).map(frame).collect()
    }

    fn new(bytes: Bytes, starts: Vec<(usize, Duration)>) -> Self {
        let event = sse::decode(&bytes).unwrap_or_default().pop();
        let (name, data, line_id) = event.map(|e| (e.name, e.data, e.id)).unwrap_or_default();
        let literals = literals(&bytes);
        let ids = || literals.iter().filter(|literal| literal.may_be_id());
        let mut id_spans: Vec<_> = ids().map(|id| (id.span.clone(), id.is_id())).collect();
        let id = if line_id.is_empty() {
            ids().find(|id| id.key.starts_with("event")).map(|id| id.value.clone())
        } else {
            let ends_line =
                |at: &usize| matches!(bytes.get(at + line_id.len()), Some(b'\r' | b'\n'));
            let start = memchr::memmem::find_iter(&bytes, &line_id).find(ends_line);
            id_spans.extend(start.map(|start| (start..start + line_id.len(), true)));
            id_spans.sort_by_key(|(span, _)| span.start);
            Some(line_id)
        };
        Self { bytes, name, data, literals, id, id_spans, starts }
    }

    /// The value of `field`, if this frame is its event.
    pub fn value(&self, field: &Field) -> Option<&str> {
        let mut literals = self.literals.iter().filter(|_| self.name == field.event);
        literals.find(|literal| field.keys.contains(&literal.key)).map(|literal| &*literal.value)
    }

    pub fn mentions(&self, id: &str) -> bool {
        self.literals.iter().any(|literal| literal.value == id)
    }

    /// The `copy`th new event like this one, in a chunk of its own, with `text` in `field`.
    pub fn saying(&self, field: &Field, text: &str, copy: usize) -> Self {
        let quoted = serde_json::Value::from(text).to_string();
        let new_id = format!("{}.{copy}", self.id.as_deref().unwrap_or_default());
        let texts = self.literals.iter().filter(|literal| field.keys.contains(&literal.key));
        let own_ids = self.id_spans.iter().map(|(span, _)| span).filter(|span| {
            self.id.as_ref().is_some_and(|id| id.as_bytes() == &self.bytes[(*span).clone()])
        });
        let mut edits: Vec<_> = (texts.map(|text| (&text.span, &quoted[1..quoted.len() - 1])))
            .chain(own_ids.map(|span| (span, &*new_id)))
            .collect();
        edits.sort_by_key(|(span, _)| span.start);

        let (mut bytes, mut at) = (Vec::new(), 0);
        for (span, new) in edits {
            bytes.extend_from_slice(&self.bytes[at..span.start]);
            bytes.extend_from_slice(new.as_bytes());
            at = span.end;
        }
        bytes.extend_from_slice(&self.bytes[at..]);
        Self::new(bytes.into(), vec![(0, self.gap())])
    }

    fn gap(&self) -> Duration {
        self.starts.iter().map(|(_, gap)| *gap).sum()
    }
}

/// How a stream is cut into chunks.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize,
)]
#[serde(rename_all = "kebab-case")]
pub enum Chunking {
    /// As in the cassette.
    #[default]
    Recorded,
    /// All that is due, in one chunk.
    Whole,
    /// One chunk for each event.
    Event,
    /// One chunk for each byte.
    Byte,
}

/// Writes `frames`, which were recorded in the session `recorded`, with the ids of `fill`.
pub(super) fn render(
    frames: &[Frame],
    recorded: &str,
    fill: Fill,
    chunking: Chunking,
) -> Vec<Chunk> {
    let mut out = Vec::with_capacity(frames.iter().map(|frame| frame.bytes.len() + 32).sum());
    let mut starts = vec![(0, Duration::ZERO)];
    for frame in frames {
        if chunking == Chunking::Event {
            starts.push((out.len(), frame.gap()));
        }
        let own = if chunking == Chunking::Recorded { &frame.starts[..] } else { &[] };
        let (mut own, mut at) = (own.iter().peekable(), 0);
        let end = (frame.bytes.len()..frame.bytes.len(), false);
        for (span, is_id) in frame.id_spans.iter().chain([&end]) {
            // A chunk that started inside an id now starts just after it.
            while let Some((start, gap)) = own.next_if(|(start, _)| *start <= span.start) {
                starts.push((out.len() + start.saturating_sub(at), *gap));
            }
            out.extend_from_slice(&frame.bytes[at..span.start]);
            match &frame.bytes[span.clone()] {
                [] => {}
                id if id == recorded.as_bytes() => out.extend_from_slice(fill.session.as_bytes()),
                id if *is_id => fill.stamp.write(id, &mut out),
                text => out.extend_from_slice(text),
            }
            at = span.end;
        }
    }
    if chunking == Chunking::Byte {
        starts = (0..out.len()).map(|start| (start, Duration::ZERO)).collect();
    }
    let out = Bytes::from(out);
    let ends = starts.iter().skip(1).map(|(start, _)| *start).chain([out.len()]);
    (starts.iter().zip(ends))
        .filter(|((start, _), end)| start < end)
        .map(|(&(start, gap), end)| Chunk { gap, bytes: out.slice(start..end) })
        .collect()
}
