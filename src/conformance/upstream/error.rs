//! Why a flow did not go as expected, and what that says about Tabbit.

use crate::tabbit::{self, Reason};

/// The codes which say that a request no longer fits its route.
const MISFITS: [u16; 6] = [400, 404, 405, 410, 415, 422];

#[derive(Clone, Debug, thiserror::Error)]
pub enum FlowError {
    #[error(transparent)]
    Tabbit(#[from] tabbit::Error),
    /// Every reply had the right shape, but Tabbit no longer does what tabtape relies on.
    #[error("{0}")]
    Changed(String),
    /// The model or the account did not do what the flow needs. Another time it may.
    #[error("{0}")]
    Unmet(String),
    /// Our gateway passed on one of the refusals that end a run.
    #[error("{0}")]
    GatewayRefused(String),
}

impl FlowError {
    /// Whether further calls would fail too, or could harm the account: 401, 403, 492 or 493.
    pub fn is_fatal(&self) -> bool {
        use Reason::*;
        match self {
            Self::Tabbit(tabbit::Error::Login(_) | tabbit::Error::Unreachable(_)) => true,
            Self::Tabbit(error) => {
                matches!(error.reason(), Some(SignedOut | Blocked | Welcome | Premium | Outdated))
            }
            Self::GatewayRefused(_) => true,
            Self::Changed(_) | Self::Unmet(_) => false,
        }
    }

    /// Whether it shows that Tabbit changed. If not, it may be a passing fault.
    pub fn is_change(&self) -> bool {
        match self {
            Self::Tabbit(tabbit::Error::Refused(refusal)) => {
                matches!(refusal.reason, Reason::Moved | Reason::Outdated | Reason::StaleKey)
                    || refusal.code.is_some_and(|code| MISFITS.contains(&code))
            }
            Self::Changed(_) => true,
            other => other.is_misread(),
        }
    }

    /// Whether Tabbit answered, and the client could not read the answer. Such traffic shows the
    /// protocol as it now is.
    pub fn is_misread(&self) -> bool {
        matches!(self, Self::Tabbit(tabbit::Error::Protocol(_) | tabbit::Error::Cut { .. }))
    }

    /// Whether it is a refusal for this reason.
    pub(super) fn is_refusal(&self, reason: Reason) -> bool {
        matches!(self, Self::Tabbit(error) if error.reason() == Some(reason))
    }
}
