//! The standard flows, and the cassettes that each one's traffic becomes.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::cassette::Exchange;
use crate::fake::Route;

/// An empty key would leave the fake with none, so it is saved beside the real one.
const EMPTY_KEY: &str = "sign-key-empty";

/// Something that can be made to happen on Tabbit, with any account.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, clap::ValueEnum,
)]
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
    /// An uploaded image, on v1 and v3
    Image,
    /// An uploaded document, on v1 and v3
    Document,
    /// A tool call in the dsh-json dialect, and the answer to its result
    ToolCall,
    /// The refusal of an over-long prompt, on v1 and v3
    TooLong,
}

impl Flow {
    /// How many prompts it submits.
    pub fn chats(self) -> usize {
        match self {
            Self::User | Self::SignKey | Self::Catalogue | Self::Panel | Self::Quota => 0,
            Self::V1 | Self::V3 | Self::Resume | Self::Stop | Self::Cancel => 1,
            Self::Image | Self::Document | Self::ToolCall | Self::TooLong => 2,
        }
    }

    /// The name of every cassette that it may write.
    pub fn names(self) -> impl Iterator<Item = String> {
        let empty = (self == Self::SignKey).then_some(EMPTY_KEY);
        let names = self.cassettes().iter().map(|(name, _)| *name).chain(empty);
        names.map(String::from).chain([self.failed_name()])
    }

    /// The name for its traffic when that must not replace a built-in cassette.
    pub fn failed_name(self) -> String {
        format!("failed-{self}")
    }

    /// Its usual cassettes, each with the routes that belong in it.
    fn cassettes(self) -> &'static [(&'static str, &'static [Route])] {
        use Route::*;
        const V1_UPLOAD: &[Route] = &[Presign, Put, CompleteUpload, Completion];
        const V3_UPLOAD: &[Route] = &[Presign, Put, CompleteUpload, Join, Submit];
        match self {
            Self::User => &[("user", &[User])],
            Self::SignKey => &[("sign-key", &[SignKey])],
            Self::Catalogue => &[("catalogue", &[Catalogue])],
            Self::Panel => &[("panel-session", &[PanelSession, PanelData])],
            Self::Quota => &[("usage", &[Usage])],
            Self::V1 => &[("v1-plain", &[Completion])],
            Self::V3 => &[("v3-plain", &[Join, Submit])],
            Self::Resume => &[("v3-resume", &[Join, Submit])],
            Self::Stop => &[("stop", &[Stop])],
            Self::Cancel => &[("cancel", &[Cancel])],
            Self::Image => &[("v1-image", V1_UPLOAD), ("v3-image", V3_UPLOAD)],
            Self::Document => &[("v1-document", V1_UPLOAD), ("v3-document", V3_UPLOAD)],
            Self::ToolCall => &[("v3-tool-call", &[Join, Submit])],
            Self::TooLong => &[("v1-error-492-event", &[Completion]), ("error-492", &[Submit])],
        }
    }

    /// Sorts `traffic` into this flow's cassettes, leaving out the calls that only prepared it.
    pub fn split(self, traffic: &[Exchange]) -> Vec<(&'static str, Vec<Exchange>)> {
        let cassettes = self.cassettes();
        // A flow on both protocols starts the second with a session of its own.
        let opens = |exchange: &Exchange| Route::of(&exchange.request) == Route::PanelSession;
        let second = traffic.iter().enumerate().filter(|(_, exchange)| opens(exchange)).nth(1);
        let second = second.filter(|_| cassettes.len() > 1).map_or(traffic.len(), |(at, _)| at);
        let parts = [&traffic[..second], &traffic[second..]];
        let fill = |(&(name, routes), part): (&(&'static str, &[Route]), &[Exchange])| {
            // A 499 that a new key mended is no part of the flow either.
            let own = |exchange: &&Exchange| {
                routes.contains(&Route::of(&exchange.request)) && exchange.response.status != 499
            };
            let own = Vec::from_iter(part.iter().filter(own).cloned());
            let name = match name {
                "sign-key" if own.first()?.response.body().trim_ascii().is_empty() => EMPTY_KEY,
                name => name,
            };
            (!own.is_empty()).then_some((name, own))
        };
        cassettes.iter().zip(parts).filter_map(fill).collect()
    }
}

impl fmt::Display for Flow {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = clap::ValueEnum::to_possible_value(self).expect("no flow is hidden");
        out.pad(name.get_name())
    }
}
