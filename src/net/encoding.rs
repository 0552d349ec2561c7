//! Undoes a `Content-Encoding` as the bytes arrive.

use std::pin::Pin;

use async_compression::tokio::bufread::{BrotliDecoder, GzipDecoder, ZlibDecoder, ZstdDecoder};
use http::{HeaderMap, header};
use tokio::io::{AsyncBufRead, AsyncRead};

/// The body's encoding in lower case, if it has one.
pub fn of(headers: &HeaderMap) -> Option<String> {
    let coding = String::from_utf8_lossy(headers.get(header::CONTENT_ENCODING)?.as_bytes());
    Some(coding.to_ascii_lowercase()).filter(|coding| !["", "identity"].contains(&coding.as_str()))
}

/// Reads what `encoded` decodes to, or is none if `coding` is unknown.
pub fn decoder<'a>(
    coding: &str,
    encoded: impl AsyncBufRead + Send + 'a,
) -> Option<Pin<Box<dyn AsyncRead + Send + 'a>>> {
    // With several members allowed, a decoder reads on to the end of the body.
    macro_rules! decoder {
        ($decoder:ident) => {{
            let mut decoder = $decoder::new(encoded);
            decoder.multiple_members(true);
            Some(Box::pin(decoder))
        }};
    }
    match coding {
        "gzip" | "x-gzip" => decoder!(GzipDecoder),
        "deflate" => decoder!(ZlibDecoder),
        "br" => decoder!(BrotliDecoder),
        "zstd" => decoder!(ZstdDecoder),
        _ => None,
    }
}
