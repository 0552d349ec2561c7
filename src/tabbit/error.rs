//! The ways in which a call to Tabbit fails. No variant holds a secret.

use std::time::Duration;

use super::{Cookie, LoginError, Reason, Refusal};
use crate::sse;
use crate::text::{Mask, quoted};

/// A cookie with a shorter value is taken for a setting, such as `lang=en`.
const SHORTEST_SECRET: usize = 8;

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

    /// Names the route on which it happened, such as `POST /panel/session`.
    pub(super) fn on(self, route: &str) -> Self {
        match self {
            Self::Refused(refusal) => Refusal { route: Some(route.into()), ..refusal }.into(),
            Self::Unreachable(cause) => Self::Unreachable(format!("{route}: {cause}")),
            Self::Transport(cause) => Self::Transport(format!("{route}: {cause}")),
            Self::Protocol(fault) => Self::Protocol(format!("{route}: {fault}")),
            other => other,
        }
    }

    /// Removes any of `cookie`'s values that Tabbit echoed.
    pub(super) fn without(mut self, cookie: &Cookie) -> Self {
        if let Self::Refused(refusal) = &mut self {
            let secrets = cookie.pairs().filter_map(|(name, value)| {
                (name == "token" || value.len() >= SHORTEST_SECRET).then_some(value)
            });
            refusal.message = Mask::unnamed(secrets).apply(&refusal.message);
        }
        self
    }

    /// `what` could not be read. Any value that the parser quotes is left out: it may be private.
    pub(super) fn malformed(what: &str, error: &serde_json::Error) -> Self {
        let mut cause = error.to_string();
        if let Some((first, last)) = cause.find('"').zip(cause.rfind('"')) {
            cause.replace_range(first..=last, "\"…\"");
        }
        Self::Protocol(format!("{what} is not the expected JSON: {cause:.200}"))
    }
}

impl From<sse::TooLong> for Error {
    fn from(error: sse::TooLong) -> Self {
        Self::Protocol(error.to_string())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_echoed_cookie_is_removed_whole_though_it_holds_another() {
        let cookie = "user=12345678; token=12345678.private; lang=en".parse().unwrap();
        let saying = |message: &str| {
            Error::Refused(Refusal { message: message.into(), ..Refusal::default() })
        };
        assert_eq!(saying("en: 12345678.private").without(&cookie), saying("en: …"));
    }
}
