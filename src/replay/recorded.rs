//! What a recorder reports when it has finished.

use std::fmt;

use crate::cassette::{Exchange, Summary};
use crate::text::count;

/// What a finished recorder did. As text, it says that and what was hidden.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Recorded {
    /// The exchanges of an [`in_memory`](super::Recorder::in_memory) recorder, in a stable order.
    /// They are **not** redacted.
    pub exchanges: Vec<Exchange>,
    /// How many exchanges were recorded.
    pub saved: usize,
    /// How many requests are left out, because no reply came or the cassette was full.
    pub lost: usize,
    /// What is replaced in the file.
    pub hidden: Summary,
}

impl fmt::Display for Recorded {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.saved {
            0 => out.write_str("nothing was recorded, so the file is as it was")?,
            saved => write!(out, "saved {}", count(saved, "exchange"))?,
        }
        if self.lost > 0 {
            write!(out, "; {} could not be recorded", count(self.lost, "request"))?;
        }
        if self.saved > 0 { write!(out, "; {}", self.hidden) } else { Ok(()) }
    }
}
