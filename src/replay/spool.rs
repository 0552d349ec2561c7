//! Holds a recording's raw traffic until it ends, outside memory.
//!
//! A secret may be named long after it first appeared, so the recorder needs the traffic again. It
//! goes to a file that has no name and vanishes with the process. In case its blocks outlast that,
//! it is encrypted with a key that only the process has.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::Path;
use std::sync::Mutex;
use std::time::Duration;

use bytes::{Buf, BufMut, Bytes};
use http::{HeaderMap, HeaderName, HeaderValue, StatusCode};
use rand::rngs::StdRng;
use rand::{Rng, SeedableRng};

use super::lock;
use crate::cassette::{Chunk, Ending, Exchange, Request, Response};

const ENDINGS: [Ending; 3] = [Ending::Finished, Ending::Cut, Ending::Open];

pub(super) struct Spool {
    file: Mutex<File>,
    key: [u8; 32],
}

/// Where an exchange waits.
pub(super) enum Stored {
    Spooled { offset: u64, length: usize },
    InMemory(Box<Exchange>),
}

impl Spool {
    /// A spool on the disk that `folder` is on. The system's own temporary folder may be memory.
    pub fn new(folder: &Path) -> io::Result<Self> {
        Ok(Self { file: Mutex::new(tempfile::tempfile_in(folder)?), key: rand::random() })
    }

    /// Stores `exchange`. On a full disk it stays in memory.
    pub fn store(&self, exchange: Exchange) -> Stored {
        let mut bytes = encode(&exchange);
        let mut write = || {
            let mut file = lock(&self.file);
            let offset = file.seek(SeekFrom::End(0))?;
            self.crypt(offset, &mut bytes);
            file.write_all(&bytes).map(|()| Stored::Spooled { offset, length: bytes.len() })
        };
        write().unwrap_or_else(|_| Stored::InMemory(exchange.into()))
    }

    pub fn load(&self, stored: &Stored) -> io::Result<Exchange> {
        let (offset, mut bytes) = match stored {
            Stored::Spooled { offset, length } => (*offset, vec![0; *length]),
            Stored::InMemory(exchange) => return Ok(Exchange::clone(exchange)),
        };
        let mut file = lock(&self.file);
        file.seek(SeekFrom::Start(offset))?;
        file.read_exact(&mut bytes)?;
        drop(file);
        self.crypt(offset, &mut bytes);
        decode(&mut bytes.into()).ok_or_else(|| io::Error::other("the recorder's spool is damaged"))
    }

    /// Adds or removes a ChaCha key stream. Each offset has its own.
    fn crypt(&self, offset: u64, bytes: &mut [u8]) {
        let mut seed = self.key;
        seed[..8].copy_from_slice(&offset.to_le_bytes());
        let mut generator = StdRng::from_seed(seed);
        let mut stream = [0; 4096];
        for block in bytes.chunks_mut(stream.len()) {
            generator.fill_bytes(&mut stream);
            block.iter_mut().zip(&stream).for_each(|(byte, key)| *byte ^= key);
        }
    }
}

fn encode(Exchange { request, response, .. }: &Exchange) -> Vec<u8> {
    fn put(out: &mut Vec<u8>, bytes: &[u8]) {
        out.put_u64(bytes.len() as u64);
        out.put_slice(bytes);
    }
    let mut out = Vec::with_capacity(request.body.len() + response.body_len() + 4096);
    for headers in [&request.headers, &response.headers] {
        out.put_u64(headers.len() as u64);
        for (name, value) in headers {
            put(&mut out, name.as_ref());
            put(&mut out, value.as_ref());
            out.put_u8(value.is_sensitive().into());
        }
    }
    put(&mut out, request.method.as_str().as_bytes());
    put(&mut out, request.url.to_string().as_bytes());
    put(&mut out, &request.body);
    out.put_u16(response.status.as_u16());
    out.put_u8(ENDINGS.iter().take_while(|ending| **ending != response.end).count() as u8);
    for chunk in &response.chunks {
        out.put_u64(chunk.gap_ms());
        put(&mut out, &chunk.bytes);
    }
    out
}

fn decode(input: &mut Bytes) -> Option<Exchange> {
    fn take(input: &mut Bytes) -> Option<Bytes> {
        let length = input.try_get_u64().ok()? as usize;
        (length <= input.len()).then(|| input.split_to(length))
    }
    fn headers(input: &mut Bytes) -> Option<HeaderMap> {
        let mut headers = HeaderMap::new();
        for _ in 0..input.try_get_u64().ok()? {
            let name = HeaderName::from_bytes(&take(input)?).ok()?;
            let mut value = HeaderValue::from_bytes(&take(input)?).ok()?;
            value.set_sensitive(input.try_get_u8().ok()? == 1);
            headers.append(name, value);
        }
        Some(headers)
    }
    let request_headers = headers(input)?;
    let mut response = Response { headers: headers(input)?, ..Response::default() };
    let request = Request {
        headers: request_headers,
        method: take(input)?[..].try_into().ok()?,
        url: take(input)?[..].try_into().ok()?,
        body: take(input)?,
    };
    response.status = StatusCode::from_u16(input.try_get_u16().ok()?).ok()?;
    response.end = *ENDINGS.get(usize::from(input.try_get_u8().ok()?))?;
    while !input.is_empty() {
        let gap = Duration::from_millis(input.try_get_u64().ok()?);
        response.chunks.push(Chunk { gap, bytes: take(input)? });
    }
    Some(Exchange::new(request, response))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_waits_on_disk_is_unreadable_and_differs_each_time() {
        let folder = tempfile::tempdir().unwrap();
        let spool = Spool::new(folder.path()).unwrap();
        let request = Request { body: "the password is hunter2".into(), ..Request::default() };
        let exchange = Exchange::new(request, Response::default());
        for stored in [spool.store(exchange.clone()), spool.store(exchange.clone())] {
            assert_eq!(spool.load(&stored).unwrap(), exchange);
        }

        let mut file = lock(&spool.file);
        let mut on_disk = Vec::new();
        file.rewind().unwrap();
        file.read_to_end(&mut on_disk).unwrap();
        assert_eq!(memchr::memmem::find(&on_disk, b"hunter2"), None);
        let (first, second) = on_disk.split_at(on_disk.len() / 2);
        assert_ne!(first, second);
    }
}
