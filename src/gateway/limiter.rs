//! Stop strings and the output limit, for a backend that has neither.

use std::mem;

use super::conversation::{BYTES_PER_TOKEN, Output, StopReason};

/// The longest answer, whatever a client allows.
pub const MAX_OUTPUT_BYTES: usize = 64 << 20;
/// The longest delta. Some clients fail on very long lines.
const MAX_DELTA_BYTES: usize = 16 << 10;

/// Collects an answer's output until a stop string or the limit ends it.
#[derive(Debug)]
pub struct Limiter {
    stop: Vec<String>,
    limit: usize,
    /// The end of the text, while it could be the start of a stop string.
    held: String,
    pub outputs: Vec<Output>,
    pub spent: usize,
    pub spent_on_reasoning: usize,
    /// Set once, after which all input is ignored.
    pub ended: Option<StopReason>,
}

impl Limiter {
    pub fn new(stop: Vec<String>, max_tokens: Option<u64>) -> Self {
        let tokens =
            max_tokens.unwrap_or(u64::MAX).min((MAX_OUTPUT_BYTES / BYTES_PER_TOKEN) as u64);
        let limit = tokens as usize * BYTES_PER_TOKEN;
        Self {
            stop,
            limit,
            held: String::new(),
            outputs: Vec::new(),
            spent: 0,
            spent_on_reasoning: 0,
            ended: None,
        }
    }

    pub fn remaining(&self) -> usize {
        self.limit - self.spent
    }

    pub fn handle_reasoning(&mut self, text: &str) {
        self.spent_on_reasoning += self.emit(text, Output::Reasoning);
    }

    pub fn handle_text(&mut self, text: &str) {
        if self.stop.is_empty() {
            self.emit(text, Output::Text);
            return;
        }
        let mut held = mem::take(&mut self.held) + text;
        // The match that ends first is the same wherever the chunks break.
        let matches = self.stop.iter().filter_map(|stop| Some((held.find(stop.as_str())?, stop)));
        let first_to_end = matches.min_by_key(|(start, stop)| (start + stop.len(), *start));
        if let Some((start, stop)) = first_to_end {
            let reason = StopReason::StopString(stop.clone());
            self.emit(&held[..start], Output::Text);
            self.ended.get_or_insert(reason);
            return;
        }
        let longest = self.stop.iter().map(String::len).max().unwrap_or_default();
        let could_start = |at: &usize| {
            held.get(*at..).is_some_and(|end| self.stop.iter().any(|stop| stop.starts_with(end)))
        };
        let safe = (held.len().saturating_sub(longest)..held.len())
            .find(could_start)
            .unwrap_or(held.len());
        self.emit(&held[..safe], Output::Text);
        held.drain(..safe);
        self.held = held;
    }

    /// Releases held text, when no more will follow.
    pub fn flush(&mut self) {
        let held = mem::take(&mut self.held);
        self.emit(&held, Output::Text);
    }

    /// Charges for something that is sent whole or not at all, and says whether it fits.
    pub fn admit(&mut self, bytes: usize) -> bool {
        if self.ended.is_some() {
            return false;
        }
        if bytes > self.remaining() {
            self.flush();
            self.spent = self.limit;
            self.ended = Some(StopReason::Length);
            return false;
        }
        self.spent += bytes;
        true
    }

    /// Passes on as much of `text` as fits, and returns its length.
    fn emit(&mut self, text: &str, output: fn(String) -> Output) -> usize {
        if self.ended.is_some() {
            return 0;
        }
        let fits = text.floor_char_boundary(self.remaining());
        self.outputs.extend(deltas(&text[..fits]).map(|delta| output(delta.into())));
        self.spent += fits;
        if fits < text.len() {
            self.ended = Some(StopReason::Length);
        }
        fits
    }
}

/// Cuts `text` into pieces that are small enough to stream.
pub fn deltas(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let (delta, rest) = text.split_at(text.floor_char_boundary(MAX_DELTA_BYTES));
        text = rest;
        (!delta.is_empty()).then_some(delta)
    })
}
