//! The flows, their steps, and the cassette that each step's traffic becomes.

use std::fmt;

use clap::ValueEnum;
use serde::{Deserialize, Serialize};

use crate::cassette::Exchange;
use crate::fake::Route;
use crate::tabbit::Protocol;

/// An empty key would leave the fake with none, so it is saved beside the real one.
const EMPTY_KEY: &str = "sign-key-empty";
const FAILED: &str = "failed-";

/// Something that can be made to happen on Tabbit, with any account.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum Flow {
    /// Who the cookie belongs to
    User,
    /// The signing key
    SignKey,
    /// The models
    Catalogue,
    /// How much quota is used
    Quota,
    /// A new session, and the proof that it is empty
    Panel,
    /// A plain v1 turn
    V1,
    /// A plain v3 run
    V3,
    /// A v3 stream that is dropped and joined again by cursor
    Resume,
    /// Stopping a v1 turn
    Stop,
    /// Cancelling a v3 run
    Cancel,
    /// An uploaded image, whose colour the model must name, on v1 and v3
    Image,
    /// An uploaded document, whose codeword the model must return, on v1 and v3
    Document,
    /// A tool call in the gateway's wording, and the answer to its result
    ToolCall,
    /// The longest prompt that the gateway sends, on v1 and v3
    Length,
    /// The refusal of an over-long prompt, on v1 and v3
    TooLong,
    /// Only if named: a new session by the route that `serve` falls back to
    Room,
    /// Only if named: the status of the daily check-in, which it does not claim
    CheckInStatus,
    /// Only if named: how much of a long attachment the model reads
    Attachments,
    /// Only if named: what a later turn recalls of earlier ones
    Recall,
}

/// A part of a flow, with traffic and an outcome of its own.
#[derive(Clone, Copy, Debug)]
pub struct Step {
    /// The protocol of its chats, if it has any.
    pub(super) protocol: Protocol,
    pub cassette: Option<&'static str>,
    /// The routes that belong in that cassette. Calls on others only prepare the step.
    routes: &'static [Route],
}

impl Flow {
    /// The flows that a capture runs unless it is given names, in order.
    pub fn standard() -> impl Iterator<Item = Self> {
        Self::value_variants().iter().copied().filter(|flow| *flow <= Self::TooLong)
    }

    /// The flow that may write a cassette of this name.
    pub fn writing(name: &str) -> Option<Self> {
        Self::value_variants().iter().copied().find(|flow| flow.names().any(|own| own == name))
    }

    /// The most prompts that it submits.
    pub fn chats(self) -> usize {
        match self {
            Self::User | Self::SignKey | Self::Catalogue | Self::Quota => 0,
            Self::Panel | Self::Room | Self::CheckInStatus => 0,
            Self::V1 | Self::V3 | Self::Resume | Self::Stop | Self::Cancel => 1,
            Self::Image | Self::Document | Self::ToolCall | Self::TooLong => 2,
            Self::Length | Self::Attachments => 3,
            Self::Recall => 4,
        }
    }

    pub fn steps(self) -> Vec<Step> {
        use Route::*;
        const RUN: &[Route] = &[Join, Submit];
        const V1_UPLOAD: &[Route] = &[Presign, Put, CompleteUpload, Completion];
        const V3_UPLOAD: &[Route] = &[Presign, Put, CompleteUpload, Join, Submit];
        let v1 = |name, routes| Step { protocol: Protocol::V1, cassette: Some(name), routes };
        let step = |name, routes| Step { protocol: Protocol::V3, cassette: Some(name), routes };
        let unsaved = |protocol| Step { protocol, cassette: None, routes: &[] };
        match self {
            Self::User => vec![step("user", &[User])],
            Self::SignKey => vec![step("sign-key", &[SignKey])],
            Self::Catalogue => vec![step("catalogue", &[Catalogue])],
            Self::Quota => vec![step("usage", &[Usage])],
            Self::Panel => vec![step("panel-session", &[PanelSession, PanelData])],
            Self::V1 => vec![v1("v1-plain", &[Completion])],
            Self::V3 => vec![step("v3-plain", RUN)],
            Self::Resume => vec![step("v3-resume", RUN)],
            Self::Stop => vec![v1("stop", &[Stop])],
            Self::Cancel => vec![step("cancel", &[Cancel])],
            Self::Image => vec![v1("v1-image", V1_UPLOAD), step("v3-image", V3_UPLOAD)],
            Self::Document => vec![v1("v1-document", V1_UPLOAD), step("v3-document", V3_UPLOAD)],
            Self::ToolCall => vec![step("v3-tool-call", RUN)],
            Self::Length => vec![unsaved(Protocol::V1), unsaved(Protocol::V3)],
            Self::TooLong => {
                vec![v1("v1-error-492-event", &[Completion]), step("error-492", &[Submit])]
            }
            Self::Room => vec![step("create-room", &[CreateRoom])],
            Self::CheckInStatus => vec![step("check-in-status", &[CheckInStatus])],
            Self::Attachments => vec![step("v3-attachments", V3_UPLOAD)],
            Self::Recall => vec![step("v3-recall", V3_UPLOAD)],
        }
    }

    /// The name of every cassette that it may write.
    pub fn names(self) -> impl Iterator<Item = String> {
        let usual = self.steps().into_iter().flat_map(Step::names);
        usual.map(String::from).chain([self.failed_name()])
    }

    /// The name for its traffic when that must not replace a built-in cassette.
    pub fn failed_name(self) -> String {
        format!("{FAILED}{self}")
    }

    /// Whether `name` is the [`failed_name`](Self::failed_name) of some flow.
    pub fn is_failed_name(name: &str) -> bool {
        name.strip_prefix(FAILED).is_some_and(|flow| Self::from_str(flow, false).is_ok())
    }
}

impl Step {
    /// The names that its cassette may have, the usual one first.
    pub fn names(self) -> impl Iterator<Item = &'static str> {
        let when_empty = self.routes.contains(&Route::SignKey).then_some(EMPTY_KEY);
        self.cassette.into_iter().chain(when_empty)
    }

    /// The name and exchanges of its cassette, if `traffic` got as far as any of them.
    pub fn cassette_from(self, traffic: &[Exchange]) -> Option<(&'static str, Vec<Exchange>)> {
        // A stale key, a busy session or a redirect that the client got past is no part of a flow.
        let is_own = |exchange: &&Exchange| {
            let status = exchange.response.status;
            let was_retried = status.is_redirection() || matches!(status.as_u16(), 409 | 499);
            self.routes.contains(&Route::of(&exchange.request)) && !was_retried
        };
        let own = Vec::from_iter(traffic.iter().filter(is_own).cloned());
        let is_empty = own.first()?.response.body().trim_ascii().is_empty();
        let name = if is_empty { self.names().last() } else { self.cassette };
        Some((name?, own))
    }
}

impl fmt::Display for Flow {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = self.to_possible_value().expect("no flow is hidden");
        out.pad(name.get_name())
    }
}
