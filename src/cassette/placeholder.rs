//! What a cassette stores about a hidden value: where its placeholder is, and what may take its
//! place in a request.

use std::fmt;
use std::str::FromStr;

use memchr::memmem;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

/// Starts the name of each place in a reply.
pub(crate) const REPLY: &str = "reply.";

/// A text that stands in for a hidden value, in one field of an exchange.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Placeholder {
    /// A field of the request, such as `body.prompt`, `header.authorization` or `cookie.sid`; or
    /// `reply.body`, or `reply.header.NAME`.
    #[serde(rename = "in")]
    pub place: String,
    /// The placeholder itself.
    pub text: String,
    /// What it stands for.
    pub kind: SecretKind,
    /// A few bits of the hidden value's digest.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "schema", schemars(with = "Option<String>"))]
    pub check: Option<Check>,
    /// Its offsets in the field, in bytes. With none, it is wherever the field holds `text`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub at: Vec<usize>,
}

impl Placeholder {
    /// Where it starts in the field whose value is `field`.
    pub(crate) fn offsets(&self, field: &[u8]) -> Vec<usize> {
        if self.at.is_empty() && !self.text.is_empty() {
            memmem::find_iter(field, &self.text).collect()
        } else {
            self.at.clone()
        }
    }

    pub(crate) fn is_in_reply(&self) -> bool {
        self.place.starts_with(REPLY)
    }
}

/// What a hidden value is, which decides what replay accepts in its place.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum SecretKind {
    /// It grants access. Any other may take its place.
    Credential,
    /// A credential that is made anew for each request, and so never tells recordings apart.
    Signature,
    /// It is someone's own. Only the same value, or the placeholder, may take its place.
    Personal,
    /// Format 1 did not say. Any other may take its place.
    Unknown,
}

/// The first bits of the SHA-256 of a salt byte and a value. It is written `DIGEST/BITS` in hex
/// and decimal, with `+SALT` after it unless the salt is 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Check {
    pub(crate) digest: u16,
    pub(crate) bits: u8,
    pub(crate) salt: u8,
}

impl Check {
    pub(crate) const MAX_BITS: u8 = 16;

    /// The check of `value`, with 1 to 16 `bits`.
    pub(crate) fn of(value: &[u8], bits: u8, salt: u8) -> Self {
        let hash = Sha256::new_with_prefix([salt]).chain_update(value).finalize();
        let digest = u16::from_be_bytes([hash[0], hash[1]]) >> (Self::MAX_BITS - bits);
        Self { digest, bits, salt }
    }

    /// Whether `value` may be the one that was hidden.
    pub(crate) fn accepts(self, value: &[u8]) -> bool {
        Self::of(value, self.bits, self.salt) == self
    }
}

impl fmt::Display for Check {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{:x}/{}", self.digest, self.bits)?;
        if self.salt == 0 { Ok(()) } else { write!(out, "+{}", self.salt) }
    }
}

impl FromStr for Check {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parse = || {
            let (digest, rest) = text.split_once('/')?;
            let (bits, salt) = rest.split_once('+').unwrap_or((rest, "0"));
            Some(Self {
                digest: u16::from_str_radix(digest, 16).ok()?,
                bits: bits.parse().ok().filter(|bits| (1..=Self::MAX_BITS).contains(bits))?,
                salt: salt.parse().ok()?,
            })
        };
        parse().ok_or("a check is a digest in hex and its 1 to 16 bits, as in 3fa2/16")
    }
}

impl TryFrom<String> for Check {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse()
    }
}

impl From<Check> for String {
    fn from(check: Check) -> Self {
        check.to_string()
    }
}
