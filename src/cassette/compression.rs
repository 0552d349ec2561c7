//! Undoes `Content-Encoding`, so that a body can be read, redacted and compared.

use std::io;

#[cfg(feature = "compression")]
use async_compression::codecs::{BrotliDecoder, ZstdDecoder};
use async_compression::codecs::{DecodeV2, DeflateDecoder, GzipDecoder, ZlibDecoder};
use async_compression::core::util::{PartialBuffer, WriteBuffer};
use bytes::Bytes;
use http::HeaderMap;
use http::header::{CONTENT_ENCODING, CONTENT_LENGTH};

use super::{Chunk, Ending, MAX_BODY_BYTES, Request, Response, checksums};

impl Request {
    /// Decodes a compressed body. After an error the body holds what could be decoded.
    pub(crate) fn decompress(&mut self) -> io::Result<()> {
        if !self.headers.contains_key(CONTENT_ENCODING) {
            return Ok(());
        }
        let mut chunks = vec![std::mem::take(&mut self.body).into()];
        let outcome = decompress(&mut self.headers, &mut chunks, Ending::Finished);
        self.body = chunks.pop().unwrap_or_default().bytes;
        outcome
    }
}

impl Response {
    /// Decodes a compressed body chunk by chunk. After an error the reply is cut at that point.
    pub(crate) fn decompress(&mut self) -> io::Result<()> {
        decompress(&mut self.headers, &mut self.chunks, self.end)
            .inspect_err(|_| self.end = Ending::Cut)
    }
}

fn decompress(headers: &mut HeaderMap, chunks: &mut Vec<Chunk>, end: Ending) -> io::Result<()> {
    if !headers.contains_key(CONTENT_ENCODING) || chunks.iter().all(|chunk| chunk.bytes.is_empty())
    {
        return Ok(());
    }
    let codings: Vec<String> = (headers.get_all(CONTENT_ENCODING).iter())
        .flat_map(|value| value.as_bytes().split(|&byte| byte == b','))
        .map(|coding| String::from_utf8_lossy(coding.trim_ascii()).to_ascii_lowercase())
        .filter(|coding| !["", "identity"].contains(&coding.as_str()))
        .collect();
    let original = Response { chunks: chunks.clone(), ..Response::default() };
    let mut outcome = Ok(());
    for coding in codings.iter().rev().take(MAX_CODINGS) {
        outcome = outcome.and(decode(coding, chunks, end));
    }
    if codings.len() > MAX_CODINGS {
        chunks.clear();
        outcome = Err(io::Error::other(format!("over the limit of {MAX_CODINGS} encodings")));
    }
    if outcome.is_err() && chunks.is_empty() && str::from_utf8(&original.body()).is_ok() {
        // The label is wrong and the body is readable. That fault is worth replaying as it is.
        *chunks = original.chunks;
        return Ok(());
    }
    headers.remove(CONTENT_ENCODING);
    let decoded = Response { chunks: chunks.clone(), ..Response::default() }.body();
    if let Some(length) = headers.get_mut(CONTENT_LENGTH) {
        *length = decoded.len().into();
    }
    checksums::update(headers, &original.body(), &decoded);
    outcome
}

const MAX_CODINGS: usize = 4;

/// Replaces each chunk with what it decodes to. One that yields nothing passes its gap on.
fn decode(coding: &str, chunks: &mut Vec<Chunk>, end: Ending) -> io::Result<()> {
    let encoded = std::mem::take(chunks);
    let first_byte = encoded.iter().find_map(|chunk| chunk.bytes.first());
    let mut decompressor = Decompressor {
        decoder: match coding {
            "gzip" | "x-gzip" => Box::new(GzipDecoder::new()),
            // The standard means zlib, whose first byte names its method; some servers omit it.
            "deflate" if first_byte.is_some_and(|byte| byte & 0x0f == 8) => {
                Box::new(ZlibDecoder::new())
            }
            "deflate" => Box::new(DeflateDecoder::new()),
            #[cfg(feature = "compression")]
            "br" => Box::new(BrotliDecoder::new()),
            #[cfg(feature = "compression")]
            "zstd" => Box::new(ZstdDecoder::new()),
            #[cfg(not(feature = "compression"))]
            "br" | "zstd" => {
                return Err(io::Error::other("that needs tabtape's `compression` feature"));
            }
            _ => return Err(io::Error::other("the encoding is not gzip, deflate, br or zstd")),
        },
        scratch: vec![0; 1 << 15],
        room: MAX_BODY_BYTES,
        complete: false,
    };
    let mut gap = std::time::Duration::ZERO;
    for chunk in encoded {
        gap = gap.saturating_add(chunk.gap);
        let mut bytes = Vec::new();
        let outcome = decompressor.feed(&chunk.bytes, &mut bytes);
        if !bytes.is_empty() {
            chunks.push(Chunk { gap: std::mem::take(&mut gap), bytes: Bytes::from(bytes) });
        }
        outcome?;
    }
    if end == Ending::Finished && !decompressor.complete {
        return Err(io::Error::other(format!("the {coding} data ends early")));
    }
    Ok(())
}

struct Decompressor {
    decoder: Box<dyn DecodeV2>,
    scratch: Vec<u8>,
    room: usize,
    /// Whether the last member has ended. Another may follow it.
    complete: bool,
}

impl Decompressor {
    fn feed(&mut self, input: &[u8], decoded: &mut Vec<u8>) -> io::Result<()> {
        let mut input = PartialBuffer::new(input);
        let mut scratch_filled = false;
        while !input.unwritten().is_empty() || (scratch_filled && !self.complete) {
            if self.complete {
                self.decoder.reinit()?;
            }
            let mut output = WriteBuffer::new_initialized(&mut self.scratch);
            let consumed = input.written_len();
            let outcome = self.decoder.decode(&mut input, &mut output);
            self.room = self.room.checked_sub(output.written_len()).ok_or_else(|| {
                io::Error::other(format!("it decodes to over the limit of {MAX_BODY_BYTES} bytes"))
            })?;
            decoded.extend_from_slice(output.written());
            let stuck = input.written_len() == consumed && output.written_len() == 0;
            if stuck && input.unwritten().is_empty() {
                // Nothing was pending after all, which some decoders report as an error.
                self.complete = outcome.unwrap_or(false);
                break;
            }
            self.complete = outcome?;
            if stuck {
                return Err(io::Error::other("the compressed data is invalid"));
            }
            scratch_filled = output.has_no_spare_space();
        }
        Ok(())
    }
}
