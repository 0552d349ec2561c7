//! What each of Tabbit's failures is to a client of the gateway.

use super::error::{Cause, Error, Kind};
use crate::tabbit::{self, Reason};

impl From<tabbit::Error> for Error {
    fn from(error: tabbit::Error) -> Self {
        let (kind, retry_after) = match &error {
            tabbit::Error::Login(_) => (Kind::SignedOut, None),
            tabbit::Error::Silence(_) | tabbit::Error::Stalled(_) => (Kind::Silence, None),
            tabbit::Error::Refused(refusal) => {
                let kind = match refusal.reason {
                    Reason::TooLarge => return Self::too_long(Kind::PromptTooLong, error),
                    Reason::SignedOut => Kind::SignedOut,
                    Reason::Blocked => Kind::Blocked,
                    Reason::Busy => Kind::Busy,
                    // `content` is always within the limit, which leaves too many turns.
                    Reason::RateLimited | Reason::Welcome => Kind::RateLimited,
                    Reason::Premium => Kind::Premium,
                    Reason::Outdated => Kind::Outdated,
                    Reason::Moderated => Kind::Moderated,
                    Reason::NotFound
                    | Reason::Moved
                    | Reason::StaleKey
                    | Reason::Storage
                    | Reason::Other => Kind::Upstream,
                };
                (kind, refusal.retry_after)
            }
            _ => (Kind::Upstream, None),
        };
        let cause = match error.reason() {
            Some(Reason::NotFound) => Some(Cause::UnknownSession),
            Some(Reason::Welcome) => Some(Cause::QuotaOrRate),
            _ => None,
        };
        Self { retry_after, cause, ..kind.because(error) }
    }
}
