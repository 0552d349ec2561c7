//! What a suite says of one case: the verdict and, for a failure, the evidence.

use std::time::Duration;

use serde::Serialize;
use similar::TextDiff;

use crate::text::{Mask, both_ends, printable};

/// A piece of traffic is shown up to this many characters, half from each end.
const MAX_SHOWN_CHARS: usize = 4_000;

/// The result of running a case on a target.
#[derive(Debug, Clone)]
pub enum Verdict {
    /// Met in each of `runs` variations.
    Pass {
        runs: usize,
    },
    /// The case cannot be judged on this target, as the text says.
    Skip(String),
    Fail(Box<Failure>),
}

impl From<Result<(), Failure>> for Verdict {
    fn from(result: Result<(), Failure>) -> Self {
        match result {
            Ok(()) => Self::Pass { runs: 1 },
            Err(failure) => Self::Fail(Box::new(failure)),
        }
    }
}

/// Everything that a person needs to understand a failed case.
#[derive(Debug, Clone, Default, Serialize)]
pub struct Failure {
    /// What went wrong, one fault a line.
    pub message: String,
    /// The variation that failed, such as `chat, v3, streamed`.
    pub run: String,
    /// How many variations passed before that one.
    #[serde(skip)]
    pub runs_before: usize,
    /// What kind of failure it is, in words that stay the same from run to run: the ids of broken
    /// rules, the fields that are wrong, or how the request ended, as in `outcome=error`.
    pub symptoms: Vec<String>,
    /// A more basic case that fails in the same way, so that this one proves nothing of its own.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub blocked_by: Option<String>,
    pub expected: String,
    pub actual: String,
    /// Where an expected text and the actual one first part.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub difference: Option<String>,
    /// The HTTP status that the client got.
    #[serde(skip)]
    pub status: Option<u16>,
    /// Both sides' traffic, in order of time.
    pub traffic: Vec<Wire>,
    /// The end of the target's output, if it crashed.
    pub log: String,
}

impl Failure {
    pub fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), ..Self::default() }
    }

    /// A failure that reports show as a diff.
    pub fn mismatch(
        message: impl Into<String>,
        expected: impl Into<String>,
        actual: impl Into<String>,
    ) -> Self {
        Self { expected: expected.into(), actual: actual.into(), ..Self::new(message) }
    }

    /// Replaces each `(name, secret)` by `<name>` everywhere. A suite does this before it returns.
    pub fn mask(&mut self, secrets: &[(&str, &str)]) {
        let mask = Mask::new(secrets.iter().copied());
        for text in self.texts() {
            *text = mask.apply(text);
        }
    }

    /// Lines of `expected` marked `-`, of `actual` marked `+`, and of both marked with a space.
    pub fn diff(&self) -> Vec<(char, String)> {
        let [expected, actual] =
            [&self.expected, &self.actual].map(|text| Vec::from_iter(text.lines()));
        let diff = TextDiff::from_slices(&expected, &actual);
        let line = |change: similar::Change<&str>| match change.tag() {
            similar::ChangeTag::Delete => ('-', change.value().to_owned()),
            similar::ChangeTag::Insert => ('+', change.value().to_owned()),
            similar::ChangeTag::Equal => (' ', change.value().to_owned()),
        };
        diff.iter_all_changes().map(line).collect()
    }

    /// Shortens every text and spells out its control characters, so that no report has to.
    /// It comes after masking, since a secret cut in two would no longer be found.
    pub(super) fn make_printable(&mut self) {
        for text in self.texts() {
            *text = printable(&both_ends(text, MAX_SHOWN_CHARS));
        }
    }

    fn texts(&mut self) -> impl Iterator<Item = &mut String> {
        let traffic =
            self.traffic.iter_mut().flat_map(|wire| [&mut wire.summary, &mut wire.detail]);
        [&mut self.message, &mut self.expected, &mut self.actual, &mut self.log]
            .into_iter()
            .chain(&mut self.difference)
            .chain(traffic)
    }
}

/// One message between the target and the harness.
#[derive(Debug, Clone, Serialize)]
pub struct Wire {
    /// Since the run began. A recording keeps the order of its exchanges, but not their times.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub at_ms: Option<f64>,
    pub hop: Hop,
    /// One line, such as `POST /v1/chat/completions` or `200 OK`.
    pub summary: String,
    /// Headers and body.
    pub detail: String,
}

impl Wire {
    pub fn new(
        at: Duration,
        hop: Hop,
        summary: impl Into<String>,
        detail: impl Into<String>,
    ) -> Self {
        Self {
            at_ms: Some(at.as_micros() as f64 / 1000.0),
            hop,
            summary: summary.into(),
            detail: detail.into(),
        }
    }
}

/// Which way a message went. The harness plays both the client and the upstream.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Hop {
    FromClient,
    ToClient,
    ToUpstream,
    FromUpstream,
}

impl Hop {
    pub fn label(self) -> &'static str {
        match self {
            Self::FromClient => "client -> target",
            Self::ToClient => "client <- target",
            Self::ToUpstream => "target -> upstream",
            Self::FromUpstream => "target <- upstream",
        }
    }

    pub fn is_request(self) -> bool {
        matches!(self, Self::FromClient | Self::ToUpstream)
    }

    pub fn is_upstream(self) -> bool {
        matches!(self, Self::ToUpstream | Self::FromUpstream)
    }
}
