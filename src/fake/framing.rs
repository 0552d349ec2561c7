//! The legal ways to write the same events, and to cut them into chunks.

use std::num::NonZeroUsize;
use std::time::Duration;

use bytes::Bytes;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::frame::{ChunkStart, Frame, Kind};
use super::ids::LiveIds;
use crate::cassette::Chunk;

/// How a stream is cut into chunks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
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

/// A way to write an event stream that changes none of its events.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Framing {
    /// Lines end in CRLF, and chunks end between the CR and the LF.
    Crlf,
    /// Lines end in CR.
    Cr,
    /// No space follows the colon of a field.
    NoSpace,
    /// The data of each event spans two lines.
    MultilineData,
    /// A comment and a `retry` field come before each event.
    Comments,
    /// A v1 stream starts with a byte order mark.
    Bom,
    /// v1's text has no `event` line, which the web client reads as text.
    UnnamedText,
    /// A chunk ends inside each character of several bytes.
    SplitCharacters,
}

/// How one turn's events are written.
#[derive(Clone, Debug, Default)]
pub(super) struct Style {
    pub framing: Vec<Framing>,
    /// The sizes of the chunks, over and over. They take the place of any [`Chunking`].
    pub sizes: Vec<NonZeroUsize>,
}

impl Style {
    /// Writes `frames` with `ids`.
    pub fn render<'a>(
        &self,
        frames: impl IntoIterator<Item = &'a Frame>,
        ids: LiveIds,
        chunking: Chunking,
    ) -> Vec<Chunk> {
        let mut out = Vec::new();
        let mut starts = vec![(0, Duration::ZERO)];
        for frame in frames {
            let start = out.len();
            let earlier = starts.len();
            frame.write(ids, &mut out, &mut starts);
            if !self.framing.is_empty() {
                let written = out.split_off(start);
                self.reframe(&written, frame, &mut out);
            }
            if !self.framing.is_empty() || chunking == Chunking::Event {
                starts.truncate(earlier);
                starts.push((start, frame.gap()));
            }
        }
        let starts = self.chunk_starts(&out, starts, chunking);
        let out = Bytes::from(out);
        let ends = starts.iter().skip(1).map(|(start, _)| *start).chain([out.len()]);
        (starts.iter().zip(ends))
            .filter(|((start, _), end)| start < end)
            .map(|(&(start, gap), end)| Chunk { gap, bytes: out.slice(start..end) })
            .collect()
    }

    fn has(&self, framing: Framing) -> bool {
        self.framing.contains(&framing)
    }

    /// Appends the lines of `frame`, which are `written`, in this style.
    fn reframe(&self, written: &[u8], frame: &Frame, out: &mut Vec<u8>) {
        let line_end = if self.has(Framing::Crlf) {
            "\r\n"
        } else if self.has(Framing::Cr) {
            "\r"
        } else {
            "\n"
        };
        let colon = if self.has(Framing::NoSpace) { ":" } else { ": " };
        let field = |name: &str, value: &str| format!("{name}{colon}{value}{line_end}");
        let mut text = String::new();
        if self.has(Framing::Bom) && out.is_empty() && matches!(frame.kind, Kind::Question(_)) {
            text.push('\u{feff}');
        } else if self.has(Framing::Comments) {
            text += &[
                field("", "keep-alive"),
                line_end.into(),
                field("retry", "3000"),
                line_end.into(),
            ]
            .concat();
        }
        let written = String::from_utf8_lossy(written);
        for line in written.split(['\r', '\n']).filter(|line| !line.is_empty()) {
            let (name, value) = line.split_once(':').unwrap_or((line, ""));
            let value = value.strip_prefix(' ').unwrap_or(value);
            match (name, value.strip_prefix('{')) {
                ("event", _) if self.has(Framing::UnnamedText) && frame.text().is_some() => {}
                ("data", Some(rest)) if self.has(Framing::MultilineData) => {
                    text += &(field(name, "{") + &field(name, rest));
                }
                _ => text += &field(name, value),
            }
        }
        out.extend((text + line_end).bytes());
    }

    fn chunk_starts(
        &self,
        out: &[u8],
        mut starts: Vec<ChunkStart>,
        chunking: Chunking,
    ) -> Vec<ChunkStart> {
        let at_once = |start| (start, Duration::ZERO);
        if !self.sizes.is_empty() {
            let later = self.sizes.iter().cycle().scan(0usize, |start, size| {
                *start = start.saturating_add(size.get());
                Some(*start)
            });
            return [0]
                .into_iter()
                .chain(later.take_while(|start| *start < out.len()))
                .map(at_once)
                .collect();
        }
        match chunking {
            Chunking::Byte => return (0..out.len()).map(at_once).collect(),
            Chunking::Whole => return vec![at_once(0)],
            Chunking::Event => return starts,
            Chunking::Recorded => {}
        }
        if self.has(Framing::Crlf) {
            starts.iter_mut().for_each(|(start, _)| *start = start.saturating_sub(1));
        }
        if self.has(Framing::SplitCharacters) {
            // The gap keeps the halves of a character in separate reads, under recorded timing.
            let gap = starts.last().map_or(Duration::ZERO, |(_, gap)| *gap);
            let leads = (0..out.len()).filter(|&at| out[at].leading_ones() > 1);
            starts.extend(leads.map(|at| (at + 1, gap)));
            starts.sort_by_key(|(start, _)| *start);
        }
        starts
    }
}
