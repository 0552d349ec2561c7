//! What Tabbit demands of a request, and how it refuses one that falls short.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::route::Route;

/// The most characters that a prompt may have, unless [`Options`](super::Options) says otherwise.
pub const LENGTH_LIMIT: usize = 20_500;

/// What the fake does about a broken rule.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Strictness {
    /// Refuses whatever any source says that Tabbit refuses.
    #[default]
    Strict,
    /// Accepts whatever any source says that Tabbit accepts.
    Lenient,
    /// Notes the rule in the journal and serves on, so that one fault hides no other.
    Observe,
}

/// One demand on a request.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Rule {
    /// The `token` cookie is the account's.
    Cookie,
    /// `x-nonce` is the HMAC of the timestamp, `x-signature` and the body's hash.
    Signature,
    /// `x-req-ctx` is a browser version in base64.
    RequestContext,
    /// `unique-uuid` is 32 hex digits.
    UniqueUuid,
    /// A v3 submit has a `trace-id`.
    TraceId,
    /// The session is one that Tabbit created.
    KnownSession,
    /// The model is a display name from the catalogue. Like Tabbit, the fake refuses no name.
    KnownModel,
    /// v3 takes the model in an array.
    ModelArray,
    /// The prompt is within the length limit.
    Length,
    /// A session runs one turn at a time.
    Busy,
    /// An upload is presigned, sent and completed, in that order, before it is referenced.
    UploadOrder,
    /// The login goes to no other origin.
    ForeignCookie,
    /// Nor does the signature or the fingerprint.
    ForeignHeader,
    /// The request has the fields that its route needs.
    Request,
    /// The route exists.
    KnownRoute,
    /// The marker names a cassette that can answer. This one is the fake's own.
    KnownCassette,
}

/// A rule that a request broke.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Broken {
    /// The rule.
    pub rule: Rule,
    /// What was wrong, without any secret.
    pub message: String,
}

impl Strictness {
    /// The cassette that refuses a request on `route` for breaking `rule`, if these rules do.
    pub(super) fn refusal(self, rule: Rule, route: Route) -> Option<&'static str> {
        let waived_by_some = match rule {
            Rule::Signature | Rule::UniqueUuid | Rule::TraceId | Rule::ModelArray => true,
            Rule::RequestContext => route != Route::Completion,
            Rule::ForeignCookie | Rule::ForeignHeader => true,
            _ => false,
        };
        if self == Self::Observe || (self == Self::Lenient && waived_by_some) {
            return None;
        }
        let on_v1 = route == Route::Completion;
        Some(match rule {
            Rule::Cookie => "error-401",
            Rule::Signature => "error-499",
            Rule::RequestContext if on_v1 => "v1-error-493-event",
            Rule::RequestContext => "error-493",
            Rule::UniqueUuid | Rule::Length if on_v1 => "v1-error-492-event",
            Rule::UniqueUuid | Rule::Length | Rule::TraceId | Rule::ModelArray => "error-492",
            Rule::KnownSession => "error-404",
            Rule::KnownRoute => Route::Unknown.cassette(),
            Rule::Busy => "error-409",
            Rule::UploadOrder | Rule::Request => "error-422",
            Rule::ForeignCookie | Rule::ForeignHeader => "error-403",
            Rule::KnownModel | Rule::KnownCassette => return None,
        })
    }
}

impl fmt::Display for Rule {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(out)
    }
}
