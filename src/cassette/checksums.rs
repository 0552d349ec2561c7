//! Keeps the checksums in a message's headers true when its body changes.

use base64::prelude::{BASE64_STANDARD, Engine};
use crc::Crc;
use http::{HeaderMap, HeaderValue};
use md5::Md5;
use sha1::Sha1;
use sha2::{Digest, Sha256, Sha512};

/// Parts of the names of headers such as `ETag`, `Content-MD5`, `Repr-Digest`, `x-goog-hash` and
/// `x-amz-checksum-crc32c`. Vendors keep adding more, so the value says which checksum it is.
const NAMES: [&str; 7] = ["etag", "md5", "sha", "digest", "checksum", "crc", "hash"];

type Algorithm = fn(&[u8]) -> Vec<u8>;

const ALGORITHMS: [Algorithm; 7] = [
    |body| Md5::digest(body).to_vec(),
    |body| Sha1::digest(body).to_vec(),
    |body| Sha256::digest(body).to_vec(),
    |body| Sha512::digest(body).to_vec(),
    |body| Crc::<u32>::new(&crc::CRC_32_ISO_HDLC).checksum(body).to_be_bytes().into(),
    |body| Crc::<u32>::new(&crc::CRC_32_ISCSI).checksum(body).to_be_bytes().into(),
    |body| Crc::<u64>::new(&crc::CRC_64_NVME).checksum(body).to_be_bytes().into(),
];

/// Replaces each checksum of `old` in `headers` with that of `new`.
pub(crate) fn update(headers: &mut HeaderMap, old: &[u8], new: &[u8]) {
    for (name, value) in headers.iter_mut() {
        let Ok(stated) = value.to_str() else { continue };
        if !NAMES.iter().any(|part| name.as_str().contains(part)) {
            continue;
        }
        // Most replies have an ETag, and the only one that clients verify is S3's, an MD5.
        let algorithms = if name == http::header::ETAG { &ALGORITHMS[..1] } else { &ALGORITHMS };
        let mut text = stated.to_owned();
        for algorithm in algorithms {
            for (index, was) in spellings(&algorithm(old)).iter().enumerate() {
                if text.contains(was) {
                    text = text.replace(was, &spellings(&algorithm(new))[index]);
                }
            }
        }
        if let Ok(followed) = HeaderValue::try_from(text) {
            *value = followed;
        }
    }
}

fn spellings(checksum: &[u8]) -> Vec<String> {
    let mut spellings =
        vec![hex::encode(checksum), hex::encode_upper(checksum), BASE64_STANDARD.encode(checksum)];
    // DynamoDB states a CRC-32 in decimal.
    if let Ok(crc) = checksum.try_into() {
        spellings.push(u32::from_be_bytes(crc).to_string());
    }
    spellings
}
