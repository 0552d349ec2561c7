//! A change to a text that keeps its length.

use std::ops::Range;

use crate::cassette::SecretKind;

/// Bytes to write over a secret, or over a part of it.
#[derive(Clone)]
pub struct Edit {
    pub at: usize,
    pub bytes: Vec<u8>,
    /// The secret's number in the table.
    pub secret: usize,
    /// The secret's length. Where edits overlap, the longer secret wins.
    pub weight: usize,
    pub kind: SecretKind,
}

impl Edit {
    pub fn span(&self) -> Range<usize> {
        self.at..self.at + self.bytes.len()
    }

    pub fn moved(self, by: usize) -> Self {
        Self { at: self.at + by, ..self }
    }
}

pub fn apply(edits: &mut [Edit], text: &mut [u8]) {
    edits.sort_by_key(|edit| edit.weight);
    for edit in edits {
        text[edit.at..][..edit.bytes.len()].copy_from_slice(&edit.bytes);
    }
}
