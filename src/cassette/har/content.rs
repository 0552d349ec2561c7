//! The bodies in a HAR file, in each of the ways that its writers store them.

use std::path::Path;

use bytes::Bytes;
use http::header::{CONTENT_ENCODING, CONTENT_TYPE};
use http::{HeaderMap, HeaderValue};

use super::wire::{Content, Pair};
use crate::cassette::fields::is_json;
use crate::cassette::multipart::parameter;
use crate::cassette::{MAX_BODY_BYTES, Response, decode_base64};
use crate::platform::files;

impl Content {
    /// The body, if it is there. Playwright keeps it in a file of the HAR's `folder`.
    pub fn bytes(&mut self, folder: Option<&Path>) -> Option<Bytes> {
        if let Some(file) = &self.file {
            // A HAR is someone else's file, and must not bring any other into a cassette.
            let folder = folder?.join(".").canonicalize().ok()?;
            let path = folder.join(file).canonicalize().ok();
            let path = path.filter(|path| path.starts_with(&folder) && path.is_file())?;
            return files::read(&path, MAX_BODY_BYTES as u64).ok().map(Bytes::from);
        }
        let text = self.text.take()?.0;
        // A hook that scrubs Polly's recordings may leave a body decoded under its old label.
        let is_decoded = || is_json(&text) && serde_json::from_slice::<Vec<&str>>(&text).is_err();
        if (self.is_base64() || self.is_hex) && !is_decoded() {
            return self.decode(str::from_utf8(&text).ok()?).map(Bytes::from);
        }
        Some(as_sent(&text, self.size).unwrap_or(text).into())
    }

    /// Polly.js keeps a compressed reply as it arrived: a JSON list of its chunks, in hex up to
    /// version 5 and in base64 from version 6. This returns it decoded.
    pub fn compressed_chunks(&self, headers: &HeaderMap) -> Option<Bytes> {
        let text = self.text.as_ref().filter(|_| headers.contains_key(CONTENT_ENCODING))?;
        let chunks: Vec<&str> = serde_json::from_slice(&text.0).ok()?;
        let chunks = chunks.into_iter().map(|chunk| Some(Bytes::from(self.decode(chunk)?).into()));
        let chunks = chunks.collect::<Option<_>>()?;
        let mut response = Response { headers: headers.clone(), chunks, ..Response::default() };
        response.decompress().ok()?;
        // Before version 5 nothing marks such a list, and the reply may really be one.
        let is_decoded = !response.headers.contains_key(CONTENT_ENCODING);
        (is_decoded || self.is_base64() || self.is_hex).then(|| response.body())
    }

    fn is_base64(&self) -> bool {
        self.encoding.as_ref().is_some_and(|encoding| encoding.eq_ignore_ascii_case("base64"))
    }

    fn decode(&self, text: &str) -> Option<Vec<u8>> {
        if self.is_base64() { decode_base64(text) } else { hex::decode(text).ok() }
    }

    /// Gives the body its type, if the headers do not.
    pub fn label(&self, headers: &mut HeaderMap) {
        let label = self.mime_type.as_ref().filter(|label| label.contains('/'));
        if let Some(label) = label.and_then(|label| HeaderValue::from_str(label).ok()) {
            let _ = headers.try_entry(CONTENT_TYPE).map(|entry| entry.or_try_insert(label));
        }
    }

    /// The body of a form that is listed only as parameters.
    pub fn form(&mut self, headers: &HeaderMap) -> Bytes {
        let label = headers.get(CONTENT_TYPE).and_then(|label| label.to_str().ok());
        let label = label.or(self.mime_type.as_deref());
        let boundary = label.and_then(|label| parameter(label, "boundary"));
        let params = std::mem::take(&mut self.params);
        let Some(boundary) = boundary.filter(|_| !params.is_empty()) else {
            let pair = |pair: &Pair| format!("{}={}", escaped(&pair.name), escaped(&pair.text()));
            return params.iter().map(pair).collect::<Vec<_>>().join("&").into();
        };
        let mut body = String::new();
        for pair in &params {
            body +=
                &format!("--{boundary}\r\nContent-Disposition: form-data; name=\"{}\"", pair.name);
            body.extend(pair.file_name.iter().map(|file| format!("; filename=\"{file}\"")));
            body.extend(pair.content_type.iter().map(|label| format!("\r\nContent-Type: {label}")));
            body += &format!("\r\n\r\n{}\r\n", pair.text());
        }
        (body + &format!("--{boundary}--\r\n")).into()
    }
}

/// Chromium reads text that names no charset, as most event streams do, as Windows-1252, and so
/// exports `雨` as `é›¨`. The stated size gives that away: it is one byte for each character.
fn as_sent(text: &[u8], size: Option<f64>) -> Option<Vec<u8>> {
    let text = str::from_utf8(text).ok().filter(|text| !text.is_ascii())?;
    let (sent, _, is_lossy) = encoding_rs::WINDOWS_1252.encode(text);
    (!is_lossy && size == Some(sent.len() as f64) && str::from_utf8(&sent).is_ok())
        .then(|| sent.into())
}

/// Chrome lists a form's values as they were sent, and Firefox decodes them first.
fn escaped(value: &str) -> String {
    let starts_an_escape =
        |rest: &str| rest.get(..2).is_some_and(|digits| hex::decode(digits).is_ok());
    let is_escaped =
        value.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"%+*-._~".contains(&byte))
            && value.contains('%')
            && value.split('%').skip(1).all(starts_an_escape);
    if is_escaped {
        value.into()
    } else {
        form_urlencoded::byte_serialize(value.as_bytes()).collect()
    }
}
