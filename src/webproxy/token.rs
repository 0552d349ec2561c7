//! The protocol's 32-byte credentials, and the key that signs those which a relay issues.

use std::fmt;

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use hmac::{Hmac, KeyInit, Mac};
use sha2::Sha256;
use subtle::ConstantTimeEq;

const NONCE_BYTES: usize = 16;

/// A capability, a bootstrap token or a session token. It has no `Display`, so it cannot be logged
/// by accident.
#[derive(Clone, Copy, Eq)]
pub struct Token(pub(super) [u8; 32]);

impl Token {
    /// The length of a token as text.
    pub const TEXT_LEN: usize = 43;

    /// Reads the canonical spelling, and no other.
    pub fn parse(text: &[u8]) -> Option<Self> {
        let mut bytes = [0; 32];
        (text.len() == Self::TEXT_LEN && URL_SAFE_NO_PAD.decode_slice(text, &mut bytes).is_ok())
            .then_some(Self(bytes))
    }

    /// The text that goes on the wire.
    pub fn expose(&self) -> String {
        URL_SAFE_NO_PAD.encode(self.0)
    }
}

impl PartialEq for Token {
    fn eq(&self, other: &Self) -> bool {
        self.0.ct_eq(&other.0).into()
    }
}

impl std::hash::Hash for Token {
    fn hash<H: std::hash::Hasher>(&self, hasher: &mut H) {
        self.0.hash(hasher);
    }
}

impl fmt::Debug for Token {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("Token(..)")
    }
}

/// What an issued token is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    /// Creates one session.
    Bootstrap = 1,
    /// Authenticates a session's carrier.
    Session = 2,
}

/// Signs tokens, so that the relay knows its own long after it has forgotten them, and keeps them
/// from the public site (WP-31, WP-32).
#[derive(Clone)]
pub struct TokenKey(Hmac<Sha256>);

impl TokenKey {
    /// The key made of these bytes.
    pub fn new(key: &[u8; 32]) -> Self {
        Self(keyed(key).chain_update(b"tproxy-server-token-v1\0"))
    }

    /// A new token.
    pub fn issue(&self, kind: Kind) -> Token {
        self.sign(kind, rand::random())
    }

    /// The token with this nonce.
    pub fn sign(&self, kind: Kind, nonce: [u8; NONCE_BYTES]) -> Token {
        let tag = self.0.clone().chain_update([kind as u8]).chain_update(nonce).finalize();
        let mut token = [0; 32];
        token[..NONCE_BYTES].copy_from_slice(&nonce);
        token[NONCE_BYTES..].copy_from_slice(&tag.into_bytes()[..32 - NONCE_BYTES]);
        Token(token)
    }

    /// Whether this key signed `token`. That says nothing of whether it is still usable.
    pub fn signed(&self, token: &Token) -> bool {
        let nonce = std::array::from_fn(|index| token.0[index]);
        [Kind::Session, Kind::Bootstrap].into_iter().any(|kind| self.sign(kind, nonce) == *token)
    }
}

pub(super) fn keyed(key: &[u8]) -> Hmac<Sha256> {
    Hmac::new_from_slice(key).expect("HMAC takes a key of any length")
}
