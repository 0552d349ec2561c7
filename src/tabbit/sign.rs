//! The headers that sign a request and make it look like the browser's.

use hmac::{Hmac, KeyInit, Mac};
use secrecy::SecretString;
use sha2::{Digest, Sha256};

/// Where the signing key comes from.
#[derive(Clone, Debug, Default)]
pub struct SignKeys {
    /// A key to use instead of fetching one.
    pub fixed: Option<SecretString>,
    /// The key to use when the key endpoint answers 200 with an empty body.
    pub default: Option<SecretString>,
}

/// The value of `x-nonce`, which, despite the names, is the signature; `x-signature` is the nonce.
pub fn nonce(key: &str, timestamp: &str, signature: &str, body: &[u8]) -> String {
    let mut mac = Hmac::<Sha256>::new_from_slice(key.as_bytes()).expect("HMAC takes any key");
    for part in [timestamp, ".", signature, ".", &hex::encode(Sha256::digest(body))] {
        mac.update(part.as_bytes());
    }
    hex::encode(mac.finalize().into_bytes())
}

/// The value of `unique-uuid`: the time in seconds, scattered over the digits of `filler`.
pub fn unique_uuid(unix_seconds: u32, filler: u128) -> String {
    const TIME_DIGITS: [u32; 8] = [2, 7, 11, 14, 18, 21, 25, 28];
    /// Some values of this digit claim an entitlement. Zero claims nothing.
    const MARKER_DIGIT: u32 = 5;

    let set = |id: u128, index: u32, digit: u32| {
        let shift = 4 * (31 - index);
        id & !(0xf << shift) | u128::from(digit & 0xf) << shift
    };
    let digits = TIME_DIGITS.into_iter().zip((0..8).rev().map(|place| unix_seconds >> (4 * place)));
    let id = digits.fold(set(filler, MARKER_DIGIT, 0), |id, (index, digit)| set(id, index, digit));
    uuid::Uuid::from_u128(id).to_string()
}

/// A random version-4 UUID.
pub fn random_uuid() -> String {
    uuid::Builder::from_random_bytes(rand::random()).into_uuid().to_string()
}
