//! The reasons for which a value is secret, and how widely each is searched for.

use super::heuristics::{is_distinctive, is_generated, is_number};
use crate::cassette::SecretKind;

/// Why a value is secret. Where a value has two of these, the greater decides how its other
/// mentions are matched: an address that someone logs in with is still an address in a prompt.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Class {
    /// A cookie or a JWT's claim, which may be anything from a setting to a login.
    Opaque,
    /// It is the account holder's own, but may be an ordinary word.
    Private,
    Signature,
    Credential,
    /// It says who someone is.
    Identity,
}

impl Class {
    pub fn is_personal(self) -> bool {
        matches!(self, Self::Private | Self::Identity)
    }

    /// The kind of a placeholder where the rule found it.
    pub fn kind(self) -> SecretKind {
        match self {
            Self::Opaque | Self::Credential => SecretKind::Credential,
            Self::Signature => SecretKind::Signature,
            Self::Private | Self::Identity => SecretKind::Personal,
        }
    }

    /// Whether any other mention of `value` is the same secret.
    pub fn is_sought(self, value: &[u8]) -> bool {
        let is_link = || value.starts_with(b"http");
        match self {
            Self::Opaque => value.len() >= 16 && is_generated(value) && !is_link(),
            Self::Private => {
                let is_own = value.contains(&b' ') || !value.is_ascii() || is_generated(value);
                (16..=256).contains(&value.len()) && is_own && !is_link()
            }
            Self::Signature => value.len() >= 12 && !is_number(value),
            Self::Credential => is_distinctive(value),
            Self::Identity => {
                let is_full_name = value.len() >= 8 && (value.contains(&b' ') || !value.is_ascii());
                let is_words = value.iter().all(|b| b.is_ascii_alphabetic() || b"-_.".contains(b));
                is_full_name || is_generated(value) || is_distinctive(value) && !is_words
            }
        }
    }
}
