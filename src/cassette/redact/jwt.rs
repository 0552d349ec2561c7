//! The parts of a JWT. Its placeholder stays one that a client can decode, with each claim hidden.

use std::ops::Range;

use super::class::Class;
use super::heuristics::is_number;
use super::views::Base64;
use crate::cassette::json::{self, Kind};

const TIMES: [&[u8]; 3] = [b"exp", b"iat", b"nbf"];
const PUBLIC: [&[u8]; 3] = [b"iss", b"aud", b"scope"];
const IDENTITY_ENDINGS: [&[u8]; 6] = [b"sub", b"id", b"name", b"email", b"phone", b"phone_number"];

pub(super) struct Jwt {
    pub claims: Base64,
    /// Empty if it is not signed.
    pub signature: Range<usize>,
}

impl Jwt {
    pub fn parse(text: &[u8]) -> Option<Self> {
        let mut parts = text.strip_prefix(b"eyJ").map(|_| text.split(|&byte| byte == b'.'))?;
        let start = parts.next()?.len() + 1;
        let end = start + parts.next()?.len();
        let claims = Base64::decode(text, start..end)?.url_safe();
        let is_token =
            claims.bytes.starts_with(b"{") && Base64::decode(text, 0..start - 1).is_some();
        is_token.then_some(Self { claims, signature: text.len().min(end + 1)..text.len() })
    }

    /// Where in the decoded claims each secret one lies.
    pub fn secret_claims(&self) -> Vec<(Range<usize>, Class)> {
        let text = &self.claims.bytes;
        let secret = |claim: json::Node| {
            let key = claim.key(text);
            let is_text = claim.kind == Kind::String || is_number(&text[claim.value()]);
            let is_identity = IDENTITY_ENDINGS.iter().any(|ending| key.ends_with(ending));
            let class = if is_identity { Class::Identity } else { Class::Opaque };
            (is_text && !TIMES.contains(&key) && !PUBLIC.contains(&key))
                .then_some((claim.value(), class))
        };
        json::nodes(text).into_iter().filter_map(secret).collect()
    }
}

/// What a credential and its placeholder have in common: the length, and a JWT's times.
pub(crate) fn outline(credential: &[u8]) -> Vec<u8> {
    let mut outline = credential.len().to_le_bytes().to_vec();
    if let Some(Jwt { claims, .. }) = Jwt::parse(credential) {
        let nodes = json::nodes(&claims.bytes);
        let times = nodes.iter().filter(|node| TIMES.contains(&node.key(&claims.bytes)));
        outline.extend(times.flat_map(|node| &claims.bytes[node.value()]));
    }
    outline
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_jwt_is_a_header_and_an_object_in_base64_and_then_its_signature() {
        for (text, signature) in [
            ("eyJhIjoxfQ.eyJiIjoyfQ.c2ln", Some("c2ln")),
            ("eyJhIjoxfQ.eyJiIjoyfQ.", Some("")),
            ("eyJhIjoxfQ.eyJiIjoyfQ", Some("")),
            ("eyJhIjoxfQ.aGVsbG8.c2ln", None),
            ("eyJh!!oxfQ.eyJiIjoyfQ.c2ln", None),
        ] {
            assert_eq!(
                Jwt::parse(text.as_bytes()).map(|jwt| &text[jwt.signature]),
                signature,
                "{text}"
            );
        }
    }
}
