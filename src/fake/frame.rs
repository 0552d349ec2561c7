//! One recorded event, kept as bytes, with the places that change from one reply to the next.

use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use serde_json::Value;

use super::ids::{LiveIds, RecordedIds};
use super::pointer;
use super::wire::{Chat, EventRole};
use crate::cassette::{Response, json};
use crate::sse;

/// Where a chunk starts, and the gap before it.
pub(super) type ChunkStart = (usize, Duration);

/// A piece of a stream up to a blank line, decoded.
#[derive(Clone, Debug)]
pub(super) struct Decoded {
    bytes: Bytes,
    starts: Vec<ChunkStart>,
    /// Empty if the piece is no event, but a comment, say.
    pub name: String,
    /// Null if it is not JSON.
    pub data: Value,
    /// The value of its `id:` line; empty without one.
    id_line: String,
}

impl Decoded {
    /// Cuts a recorded body into pieces, which remember its chunks.
    pub fn split(response: &Response) -> Vec<Self> {
        let body = response.body();
        let mut chunks = response.chunks.iter().peekable();
        let mut chunk_start = 0;
        let mut piece_start = 0;
        let mut pieces = Vec::new();
        for bytes in sse::frames(&body) {
            let mut starts = Vec::new();
            while let Some(chunk) = chunks.next_if(|_| chunk_start < piece_start + bytes.len()) {
                starts.push((chunk_start - piece_start, chunk.gap));
                chunk_start += chunk.bytes.len();
            }
            piece_start += bytes.len();
            pieces.push(Self::new(body.slice_ref(bytes), starts));
        }
        pieces
    }

    fn new(bytes: Bytes, starts: Vec<ChunkStart>) -> Self {
        let mut decoded =
            Self { bytes, starts, name: String::new(), data: Value::Null, id_line: String::new() };
        if let Some(event) = sse::decode(&decoded.bytes).unwrap_or_default().pop() {
            decoded.name = event.name;
            decoded.data = serde_json::from_str(&event.data).unwrap_or_default();
            decoded.id_line = event.id;
        }
        decoded
    }

    /// The event's own id, which a cursor can name.
    pub fn id(&self, chat: &Chat) -> Option<&str> {
        let in_data =
            chat.envelope.as_ref().and_then(|around| pointer::text(&self.data, &around.id));
        in_data.or(Some(&*self.id_line)).filter(|id| !id.is_empty())
    }

    /// The run that the event names.
    pub fn run(&self, chat: &Chat) -> Option<&str> {
        pointer::text(&self.data, &chat.envelope.as_ref()?.run)
    }

    /// The ids of the event and of its messages.
    pub fn ids(&self, chat: &Chat) -> impl Iterator<Item = String> {
        let ids = [self.id(chat), chat.question.text(&self.data), chat.answer.text(&self.data)];
        ids.into_iter().flatten().filter(|id| !id.is_empty()).map(String::from)
    }

    /// This event, written afresh with its present `data` under `name`. `suffix` extends its id.
    pub fn reissue(mut self, chat: &Chat, name: &str, suffix: &str) -> Self {
        if let Some(envelope) = &chat.envelope {
            if let Some(Value::String(id)) = self.data.pointer_mut(&envelope.id) {
                id.push_str(suffix);
            }
            if let Some(repeated) = self.data.pointer_mut(&envelope.name) {
                *repeated = name.into();
            }
        }
        let mut bytes = Vec::new();
        if !self.id_line.is_empty() {
            self.id_line.push_str(suffix);
            bytes.extend(format!("id: {}\n", self.id_line).bytes());
        }
        sse::encode(&mut bytes, Some(name), |out| out.extend(self.data.to_string().bytes()));
        let starts = vec![(0, total_gap(&self.starts))];
        Self { bytes: bytes.into(), starts, name: name.into(), ..self }
    }

    fn kind(&self, chat: &Chat, ids: &RecordedIds) -> Kind {
        if self.run(chat).is_some_and(|run| ids.run.as_ref().is_some_and(|own| own != run)) {
            return Kind::Other;
        }
        let is = |role: &EventRole| role.matches(&self.name, &self.data);
        let carried =
            |role: &EventRole| role.text(&self.data).filter(|_| is(role)).map(String::from);
        (carried(&chat.text).map(Kind::Text))
            .or_else(|| carried(&chat.reasoning).map(Kind::Reasoning))
            .or_else(|| carried(&chat.question).map(Kind::Question))
            .or_else(|| carried(&chat.answer).map(Kind::Answer))
            .or_else(|| is(&chat.reasoning_end).then_some(Kind::ReasoningEnd))
            .or_else(|| (self.name == chat.closing).then_some(Kind::Closing))
            .unwrap_or(Kind::Other)
    }
}

/// What an event means for its turn.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    /// The user's message has this id.
    Question(String),
    /// A message of the model's begins, with this id.
    Answer(String),
    Reasoning(String),
    ReasoningEnd,
    Text(String),
    Closing,
    /// Part of the snapshot with which a later join was recorded.
    Snapshot,
    /// A later join's copy of an earlier event.
    Repeat,
    /// Meant for one connection, such as a request to join again, and never sent twice.
    Notice,
    Other,
}

/// An event, ready to be written with other ids or words.
#[derive(Clone, Debug)]
pub(super) struct Frame {
    source: Arc<RecordedEvent>,
    pub id: Option<String>,
    pub kind: Kind,
    /// Its words are those of `kind`, and no longer the recorded ones.
    reworded: bool,
}

#[derive(Debug)]
struct RecordedEvent {
    bytes: Bytes,
    name: String,
    starts: Vec<ChunkStart>,
    /// In the order in which they are written.
    slots: Vec<(Range<usize>, Slot)>,
}

#[derive(Clone, Copy, Debug)]
enum Slot {
    Session,
    OwnId,
    OtherId,
    Words,
}

impl Frame {
    pub fn new(event: Decoded, chat: &Chat, ids: &RecordedIds) -> Self {
        let kind = event.kind(chat, ids);
        let words = match kind {
            Kind::Text(_) => &chat.text.at[..],
            Kind::Reasoning(_) => &chat.reasoning.at[..],
            _ => &[],
        };
        Self::of_kind(event, chat, ids, kind, words)
    }

    /// A frame that carries the words of `kind` at the pointers `words`, whatever the roles say.
    pub fn of_kind(
        event: Decoded,
        chat: &Chat,
        ids: &RecordedIds,
        kind: Kind,
        words: &[String],
    ) -> Self {
        let id = event.id(chat).map(String::from);
        let Decoded { bytes, starts, name, id_line, .. } = event;
        let nodes = json::nodes(&bytes);
        let words = Vec::from_iter(words.iter().filter_map(|at| pointer::find(&nodes, &bytes, at)));
        let mut slots = Vec::new();
        for (index, node) in
            nodes.iter().enumerate().filter(|(_, node)| node.kind == json::Kind::String)
        {
            let slot = match &*node.string(&bytes) {
                _ if words.contains(&index) => Slot::Words,
                "" => continue,
                text if text == ids.session => Slot::Session,
                text if Some(text) == id.as_deref() => Slot::OwnId,
                text if ids.renewed.contains(text) => Slot::OtherId,
                _ => continue,
            };
            slots.push((node.value(), slot));
        }
        if let Some(span) = id_line_span(&bytes, &id_line) {
            slots.push((
                span,
                if Some(&id_line) == id.as_ref() { Slot::OwnId } else { Slot::OtherId },
            ));
            slots.sort_by_key(|(span, _)| span.start);
        }
        Self {
            source: Arc::new(RecordedEvent { bytes, name, starts, slots }),
            id,
            kind,
            reworded: false,
        }
    }

    pub fn name(&self) -> &str {
        &self.source.name
    }

    pub fn text(&self) -> Option<&str> {
        if let Kind::Text(text) = &self.kind { Some(text) } else { None }
    }

    pub fn gap(&self) -> Duration {
        total_gap(&self.source.starts)
    }

    /// The event as it was recorded.
    pub fn decode(&self) -> Decoded {
        Decoded::new(self.source.bytes.clone(), self.source.starts.clone())
    }

    /// An event like this one, with the words of `kind`. `suffix` extends its id.
    pub fn saying(&self, kind: Kind, suffix: &str) -> Self {
        let id = self.id.as_ref().map(|id| format!("{id}{suffix}"));
        Self { source: self.source.clone(), id, kind, reworded: true }
    }

    /// Appends the event to `out`, and the starts of its chunks to `starts`.
    pub fn write(&self, ids: LiveIds, out: &mut Vec<u8>, starts: &mut Vec<ChunkStart>) {
        let RecordedEvent { bytes, slots, .. } = &*self.source;
        let own_chunk = [(0, self.gap())];
        let recorded = if self.reworded { &own_chunk[..] } else { &self.source.starts[..] };
        let mut recorded = recorded.iter().peekable();
        let mut written = 0;
        let mut copy = |range: Range<usize>, out: &mut Vec<u8>| {
            // A chunk that started inside a slot now starts just after it.
            while let Some((start, gap)) = recorded.next_if(|(start, _)| *start <= range.end) {
                starts.push((out.len() + start.saturating_sub(range.start), *gap));
            }
            out.extend_from_slice(&bytes[range]);
        };
        for (span, slot) in slots {
            if matches!(slot, Slot::Words) && !self.reworded {
                continue;
            }
            copy(written..span.start, out);
            written = span.end;
            match (slot, &self.kind) {
                (Slot::Session, _) => write_escaped(ids.session, out),
                (Slot::OwnId, _) => {
                    ids.salt.write(self.id.as_deref().unwrap_or_default().as_bytes(), out)
                }
                (Slot::OtherId, _) => ids.salt.write(&bytes[span.clone()], out),
                (Slot::Words, Kind::Text(words) | Kind::Reasoning(words)) => {
                    write_escaped(words, out)
                }
                (Slot::Words, _) => {}
            }
        }
        copy(written..bytes.len(), out);
    }
}

fn total_gap(starts: &[ChunkStart]) -> Duration {
    starts.iter().fold(Duration::ZERO, |sum, (_, gap)| sum.saturating_add(*gap))
}

/// Where `id` is written at the end of a line.
fn id_line_span(bytes: &[u8], id: &str) -> Option<Range<usize>> {
    if id.is_empty() {
        return None;
    }
    let mut spans = memchr::memmem::find_iter(bytes, id).map(|start| start..start + id.len());
    spans.find(|span| matches!(bytes.get(span.end), Some(b'\r' | b'\n')))
}

/// Appends `text` as it stands between a JSON string's quotes.
fn write_escaped(text: &str, out: &mut Vec<u8>) {
    let quoted = serde_json::to_vec(text).expect("any string is JSON");
    out.extend_from_slice(&quoted[1..quoted.len() - 1]);
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fake::ids::Salt;
    use crate::fake::route::Protocol;
    use crate::fake::wire::Wire;

    #[test]
    fn a_reissued_event_is_one_chunk_after_all_the_gaps_of_the_old_one() {
        let starts = vec![(0, Duration::from_millis(20)), (9, Duration::from_millis(5))];
        let old = Decoded::new("event: old\ndata: {}\n\n".into(), starts);
        let new = old.reissue(Wire::builtin().chat(Protocol::V1), "new", "");
        assert_eq!(new.name, "new");
        assert_eq!(new.bytes, "event: new\ndata: {}\n\n");
        assert_eq!(new.starts, [(0, Duration::from_millis(25))]);
    }

    #[test]
    fn an_empty_string_is_not_taken_for_a_session_that_the_cassette_left_out() {
        let recorded = "event: ready\ndata: {\"parent_id\": \"\"}\n\n";
        let event = Decoded::new(recorded.into(), Vec::new());
        let frame = Frame::new(event, Wire::builtin().chat(Protocol::V1), &RecordedIds::default());
        let mut written = Vec::new();
        frame.write(LiveIds { session: "live", salt: Salt(1) }, &mut written, &mut Vec::new());
        assert_eq!(written, recorded.as_bytes());
    }
}
