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

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(class: Class, sought: &[&str], ordinary: &[&str]) {
        let all = sought.iter().chain(ordinary).copied();
        assert_eq!(Vec::from_iter(all.filter(|text| class.is_sought(text.as_bytes()))), sought);
    }

    #[test]
    fn a_cookies_value_is_sought_if_it_is_long_and_generated() {
        let link = "https://acme.org/Zq8Xk2Lp9Vw4Rt7Y";
        check(
            Class::Opaque,
            &["Zq8Xk2Lp9Vw4Rt7Y"],
            &["Zq8Xk2Lp9Vw4Rt7", "internationalisation", link],
        );
    }

    #[test]
    fn a_private_text_is_sought_if_it_is_long_and_no_single_word_or_link() {
        check(
            Class::Private,
            &["my trip to Paris", "我的海边旅行", "Zq8Xk2Lp9Vw4Rt7Y"],
            &["my trip to Rome", "internationalisation", "https://acme.org/my trip"],
        );
    }

    #[test]
    fn a_signature_is_sought_from_twelve_characters_unless_it_is_a_number() {
        check(Class::Signature, &["abcdefghijkl"], &["abcdefghijk", "123456789012"]);
    }

    #[test]
    fn an_identity_is_sought_if_it_is_a_full_name_or_more_than_words() {
        check(
            Class::Identity,
            &["Ada King", "欧阳娜", "ada1815", "ZqXkLpVwRt"],
            &["Ada Kin", "lovelace", "ada.lovelace-king", "a1"],
        );
    }
}
