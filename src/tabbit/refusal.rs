//! Reads Tabbit's ways of saying no: a status, a redirect, or an event in a stream.

use std::fmt;
use std::time::Duration;

use http::{HeaderMap, StatusCode};
use serde_json::{Value, json};
use url::Url;

/// The most characters of Tabbit's own words that an error repeats.
const MAX_QUOTED_CHARS: usize = 300;
/// An unbroken run of this many token characters is taken for a secret.
const SECRET_RUN: usize = 32;
/// The objects in a body that may hold the code and the message, the most specific first.
const PLACES: [&str; 6] =
    ["/detail/details", "/detail", "/payload/error", "/payload", "/error", ""];
/// A sign-in page has one of these as a whole part of its host or path.
const SIGN_IN_WORDS: [&str; 7] = ["login", "signin", "sign-in", "sign_in", "auth", "oauth", "sso"];

/// Tabbit said no.
#[derive(Clone, Debug, Default, PartialEq, Eq, thiserror::Error)]
pub struct Refusal {
    pub reason: Reason,
    /// The method and path, with `{id}` for an id.
    pub route: Option<String>,
    /// The HTTP status. An event has none.
    pub status: Option<u16>,
    /// The code in the body, else the HTTP status. An event may have none.
    pub code: Option<u16>,
    /// Tabbit's own words, shortened, with anything like a token removed.
    pub message: String,
    /// The fields of the request that Tabbit found at fault, with commas between them.
    pub field: Option<Box<str>>,
    /// Where a redirect leads, without its query.
    pub location: Option<Box<str>>,
    pub retry_after: Option<Duration>,
}

/// What a refusal means, whichever way it was carried.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Reason {
    /// 401, or a redirect to a sign-in page: no login, an expired one, or the other region's.
    SignedOut,
    /// 403: the edge refuses this network. It says nothing about the login.
    Blocked,
    /// 404: an unknown session or route.
    NotFound,
    /// A redirect that is not safe to follow.
    Moved,
    /// 409: the session is still running a turn.
    Busy,
    /// 413.
    TooLarge,
    /// 429 with no other code.
    RateLimited,
    /// The welcome text, usually as 492: too long, too many turns or no quota, all alike.
    Welcome,
    /// 492 for a model that the account may not use, or 493 that wants a default browser.
    Premium,
    /// Any other 493.
    Outdated,
    /// 499.
    StaleKey,
    /// Moderation stopped the turn.
    Moderated,
    /// The object store refused a file. It never sees the login.
    Storage,
    /// The turn failed or was cancelled, or the code is none of the above.
    #[default]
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

    /// A redirect from `from` that was not followed.
    pub(super) fn from_redirect(status: StatusCode, from: &Url, to: Option<&Url>) -> Self {
        let location = to.map(|to| {
            let path = Vec::from_iter(to.path().split('/').map(quote)).join("/");
            if to.origin() == from.origin() {
                format!("{path:.200}")
            } else {
                format!("{:.100}{path:.200}", to.origin().ascii_serialization())
            }
        });
        let lowercase = location.as_deref().unwrap_or_default().to_lowercase();
        let is_sign_in = lowercase.split(['/', '.']).any(|part| SIGN_IN_WORDS.contains(&part));
        Self {
            reason: if is_sign_in { Reason::SignedOut } else { Reason::Moved },
            status: Some(status.as_u16()),
            code: Some(status.as_u16()),
            location: location.map(Into::into),
            ..Self::default()
        }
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
        let values = |names: &'static [&str]| {
            let objects = PLACES.into_iter().filter_map(|place| body.pointer(place));
            objects.flat_map(move |object| names.iter().filter_map(|name| object.get(name)))
        };
        let code = values(&["code", "error_code"])
            .chain(values(&["status"]))
            .filter_map(|code| code.as_u64().or_else(|| code.as_str()?.parse().ok()))
            .find_map(|code| (400..600).contains(&code).then_some(code as u16))
            .or(status);
        let message =
            values(&["message", "msg", "error_message", "error", "reason", "detail", "errorCode"])
                .find_map(|text| text.as_str().filter(|text| !text.is_empty()))
                .unwrap_or_default();
        let faults = values(&["details", "detail"]).filter_map(Value::as_array).flatten();
        let fields = Vec::from_iter(faults.filter_map(field_at_fault).take(8));

        // Only Tabbit's words tell apart the refusals that share a code.
        let lowercase = message.to_lowercase();
        let says = |phrases: [&str; 2]| phrases.iter().any(|phrase| lowercase.contains(phrase));
        let wants_default = values(&["action"]).any(|action| action == "set_default_browser");
        let reason = match code {
            Some(401) => Reason::SignedOut,
            Some(492) if says(["premium", "会员"]) => Reason::Premium,
            Some(403 | 492) if says(["welcome to tabbit", "欢迎使用"]) => Reason::Welcome,
            Some(492) if status == Some(403) => Reason::Premium,
            Some(492) => Reason::Welcome,
            Some(403) => Reason::Blocked,
            Some(404) => Reason::NotFound,
            Some(409) => Reason::Busy,
            Some(413) => Reason::TooLarge,
            Some(429) => Reason::RateLimited,
            Some(493) if wants_default => Reason::Premium,
            Some(493) => Reason::Outdated,
            Some(499) => Reason::StaleKey,
            _ => Reason::Other,
        };
        // These two are known to repeat the credential that they reject.
        let quotable = !matches!(reason, Reason::SignedOut | Reason::StaleKey);
        Self {
            reason,
            status,
            code,
            message: if quotable { quote(message) } else { String::new() },
            field: (!fields.is_empty()).then(|| fields.join(", ").into()),
            ..Self::default()
        }
    }
}

impl Reason {
    /// What it means, or what to do, where the code does not say.
    fn advice(self) -> Option<&'static str> {
        Some(match self {
            Self::SignedOut => "the login has expired, or belongs to the other region",
            Self::Blocked => {
                "this network or region is blocked, and the login may be fine; \
                 use another network, or set HTTPS_PROXY"
            }
            Self::Moved => "a redirect that is not safe to follow",
            Self::Busy => "the session is busy",
            Self::RateLimited => "rate limited",
            Self::Premium => {
                "this account may not use that model; an offer for making Tabbit the default \
                 browser does not apply, since tabtape never claims that"
            }
            Self::Outdated => "set TABBIT_VERSION to your browser's current version",
            Self::StaleKey => "the signing key was rejected; check TABBIT_SIGN_KEY if it is set",
            Self::Moderated => "blocked by moderation",
            Self::Storage => "the object store never sees the login",
            Self::NotFound | Self::TooLarge | Self::Welcome | Self::Other => return None,
        })
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.code, &self.route) {
            (Some(code), Some(route)) => write!(f, "Tabbit refused {route} with {code}")?,
            (Some(code), None) => write!(f, "Tabbit refused with {code}")?,
            (None, _) => f.write_str("Tabbit did not finish the turn")?,
        }
        if let Some(location) = &self.location {
            write!(f, " to {location}")?;
        }
        if let Some(advice) = self.reason.advice() {
            write!(f, " ({advice})")?;
        }
        if !self.message.is_empty() {
            write!(f, ": {}", self.message)?;
        }
        if let Some(field) = &self.field {
            write!(f, " (at {field})")?;
        }
        Ok(())
    }
}

/// The field that one entry of a failed validation names: as `field`, or as FastAPI's `loc`.
fn field_at_fault(fault: &Value) -> Option<String> {
    let steps: Vec<&str> = match fault["field"].as_str() {
        Some(field) => field.split('.').collect(),
        None => fault["loc"].as_array()?.iter().filter_map(Value::as_str).collect(),
    };
    Some(Vec::from_iter(steps.into_iter().take(8).map(quote)).join("."))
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
