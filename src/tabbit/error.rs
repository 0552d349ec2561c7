//! The ways in which a call to Tabbit fails. No variant holds a secret.

use std::fmt;
use std::time::Duration;

use http::{HeaderMap, StatusCode};
use serde_json::{Value, json};

use super::{Cookie, LoginError};
use crate::sse;
use crate::text::quoted;

/// The most characters of Tabbit's own words that an error repeats.
const MAX_QUOTED_CHARS: usize = 300;
/// An unbroken run of this many token characters is taken for a secret.
const SECRET_RUN: usize = 32;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// There is no login, or Tabbit rejected it and it could not be renewed.
    #[error(transparent)]
    Login(#[from] LoginError),
    #[error(transparent)]
    Refused(#[from] Refusal),
    /// No connection was made, so Tabbit has not seen the request.
    #[error("cannot reach Tabbit: {0}")]
    Unreachable(String),
    #[error("the connection to Tabbit broke: {0}")]
    Transport(String),
    #[error("Tabbit sent nothing for {0:?}")]
    Silence(Duration),
    /// The stream was kept alive, with nothing of the answer in it.
    #[error("Tabbit kept the turn open for {0:?} without adding to the answer")]
    Stalled(Duration),
    /// The stream ended without the event that proves the answer whole.
    #[error("Tabbit's reply was cut short: the stream ended before `{expected}`{}", unknown_note(.unknown))]
    Cut { expected: &'static str, unknown: Option<String> },
    /// Tabbit answered in a way that this client does not understand.
    #[error("unexpected reply from Tabbit: {0}")]
    Protocol(String),
}

fn unknown_note(event: &Option<String>) -> String {
    event.iter().map(|name| format!(" (the last unknown event was {})", quoted(name))).collect()
}

impl Error {
    /// Why Tabbit refused, if it did.
    pub fn reason(&self) -> Option<Reason> {
        match self {
            Self::Refused(refusal) => Some(refusal.reason),
            _ => None,
        }
    }

    /// Removes any of `cookie`'s values that Tabbit echoed.
    pub(super) fn without(mut self, cookie: &Cookie) -> Self {
        if let Self::Refused(refusal) = &mut self {
            for (_, value) in
                cookie.pairs().filter(|(name, value)| *name == "token" || value.len() >= 8)
            {
                refusal.message = refusal.message.replace(value, "…");
            }
        }
        self
    }

    /// A JSON error gives its position only: its text may quote the value.
    pub(super) fn malformed(what: &str, error: &serde_json::Error) -> Self {
        let text = error.to_string();
        Self::Protocol(match text.starts_with("missing field") {
            true => format!("{what}: {text}"),
            false => format!(
                "{what} is not the expected JSON, at line {} column {}",
                error.line(),
                error.column()
            ),
        })
    }
}

impl From<sse::TooLong> for Error {
    fn from(error: sse::TooLong) -> Self {
        Self::Protocol(error.to_string())
    }
}

/// Tabbit said no, by an HTTP status or by an event in a stream.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub struct Refusal {
    pub reason: Reason,
    /// The code in the body, else the HTTP status. An event may have none.
    pub code: Option<u16>,
    /// Tabbit's own words, shortened, with anything like a token removed.
    pub message: String,
    pub retry_after: Option<Duration>,
}

/// What a refusal means, whichever way it was carried.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reason {
    /// 401: no login, an expired one, or one from the other region.
    SignedOut,
    /// 403: the edge refuses this network. It says nothing about the login.
    Blocked,
    /// 404: an unknown session or route.
    NotFound,
    /// 409: the session is still running a turn.
    Busy,
    /// 413.
    TooLarge,
    /// 429 with no other code.
    RateLimited,
    /// 492 with the welcome text: too long, too many turns or no quota, all alike.
    Welcome,
    /// 492 for a model that the account may not use.
    Premium,
    /// 493.
    Outdated,
    /// 499.
    StaleKey,
    /// Moderation stopped the turn.
    Moderated,
    /// The turn failed or was cancelled, or the code is none of the above.
    Other,
}

impl Refusal {
    pub(super) fn from_reply(status: StatusCode, headers: &HeaderMap, body: &[u8]) -> Self {
        let header = |name| headers.get(name).and_then(|value| value.to_str().ok());
        let seconds = header("retry-after").and_then(|seconds| seconds.parse().ok());
        let is_text = header("content-type").is_some_and(|kind| kind.starts_with("text/plain"));
        let body = serde_json::from_slice(body).unwrap_or_else(
            |_| json!({"message": is_text.then(|| String::from_utf8_lossy(body.trim_ascii()))}),
        );
        let refusal = Self::new(Some(status.as_u16()), &body);
        Self { retry_after: seconds.map(Duration::from_secs), ..refusal }
    }

    /// Reads an event that ends a turn without an answer.
    pub(super) fn from_event(name: &str, data: &str) -> Self {
        let body = serde_json::from_str(data).unwrap_or_else(|_| json!({"message": data}));
        let mut refusal = Self::new(None, &body);
        if refusal.message.is_empty() {
            refusal.message = format!("the turn ended with `{name}`");
        }
        if name == "risky" {
            refusal.reason = Reason::Moderated;
        }
        refusal
    }

    fn new(status: Option<u16>, body: &Value) -> Self {
        let places = ["/detail/details", "/detail", "/payload/error", "/payload", "/error", ""];
        let fields = |names: &'static [&str]| {
            let objects = places.into_iter().filter_map(|place| body.pointer(place));
            objects.flat_map(move |object| names.iter().filter_map(|name| object.get(name)))
        };
        let code = fields(&["code", "error_code"])
            .filter_map(|code| code.as_u64().or_else(|| code.as_str()?.parse().ok()))
            .find_map(|code| (400..600).contains(&code).then_some(code as u16))
            .or(status);
        let message =
            fields(&["message", "error_message", "error", "reason", "detail", "errorCode"])
                .find_map(|text| text.as_str().filter(|text| !text.is_empty()))
                // A failed validation may name only the field at fault.
                .or_else(|| body.pointer("/details/0/field")?.as_str())
                .unwrap_or_default();
        let premium = || {
            status == Some(403)
                || ["premium", "会员"].iter().any(|word| message.to_lowercase().contains(word))
        };
        let reason = match code {
            Some(401) => Reason::SignedOut,
            Some(403) => Reason::Blocked,
            Some(404) => Reason::NotFound,
            Some(409) => Reason::Busy,
            Some(413) => Reason::TooLarge,
            Some(429) => Reason::RateLimited,
            Some(492) if premium() => Reason::Premium,
            Some(492) => Reason::Welcome,
            Some(493) => Reason::Outdated,
            Some(499) => Reason::StaleKey,
            _ => Reason::Other,
        };
        // These two are known to repeat the credential that they reject.
        let quotable = !matches!(reason, Reason::SignedOut | Reason::StaleKey);
        Self {
            reason,
            code,
            message: if quotable { quote(message) } else { String::new() },
            retry_after: None,
        }
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.code {
            Some(code) => write!(f, "Tabbit refused with {code}")?,
            None => f.write_str("Tabbit did not finish the turn")?,
        }
        f.write_str(match self.reason {
            Reason::SignedOut => " (the login has expired, or belongs to the other region)",
            Reason::Blocked => " (this network or region is blocked; the login may be fine)",
            Reason::Busy => " (the session is busy)",
            Reason::RateLimited => " (rate limited)",
            Reason::Premium => " (this account may not use that model)",
            Reason::Outdated => " (set TABBIT_VERSION to your browser's current version)",
            Reason::StaleKey => {
                " (the signing key was rejected; check TABBIT_SIGN_KEY if it is set)"
            }
            Reason::Moderated => " (blocked by moderation)",
            Reason::NotFound | Reason::TooLarge | Reason::Welcome | Reason::Other => "",
        })?;
        if self.message.is_empty() { Ok(()) } else { write!(f, ": {}", self.message) }
    }
}

/// Shortens `text` to one line, without anything that looks like a token.
fn quote(text: &str) -> String {
    let is_token_char = |c: char| c.is_ascii_alphanumeric() || "_-.+/=%".contains(c);
    let words = text.split_inclusive(|c| !is_token_char(c)).flat_map(|word| {
        let (run, separator) = word.split_at(word.trim_end_matches(|c| !is_token_char(c)).len());
        [if run.len() < SECRET_RUN { run } else { "…" }, separator]
    });
    words
        .flat_map(str::chars)
        .map(|c| if c.is_control() { ' ' } else { c })
        .take(MAX_QUOTED_CHARS)
        .collect()
}
