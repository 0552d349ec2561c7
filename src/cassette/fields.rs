//! A request as named values, which is how replay compares two of them.
//!
//! The names are `path`, `query.page`, `body.messages[0].content` for JSON, `body.name` for a
//! form or a multipart part, and `body` for any other body.

use std::borrow::Cow;
use std::collections::HashMap;
use std::fmt::Write;

use http::header::{CONTENT_LENGTH, CONTENT_TYPE};
use serde_json::Value;
use sha2::{Digest, Sha256};

use super::{Request, has_media_type, multipart};

/// Below a longer name JSON is compared whole, since each leaf would repeat the name.
const MAX_NAME_BYTES: usize = 1024;
const DIGEST_PREFIX: &str = "<file: ";

/// Follows a name in an exchange's `redacted` list when all of that field may differ.
pub(crate) const WHOLE_FIELD: &str = "=*";

/// A name and its value. JSON strings keep their quotes, so `"1"` and `1` differ.
pub(crate) type Field = (String, String);

impl Request {
    /// Replaces the body with its size and SHA-256, which is all that replay needs of an upload.
    pub fn digest_body(&mut self) {
        if !self.has_digest_body() {
            self.body = digest(self.body.len() as u64, Sha256::new_with_prefix(&self.body)).into();
            self.headers.remove(CONTENT_LENGTH);
        }
    }

    /// Whether the body is the size and hash of a file.
    pub fn has_digest_body(&self) -> bool {
        let text = str::from_utf8(&self.body).ok().filter(|text| text.len() < 128);
        let hash = text.and_then(|text| text.strip_prefix(DIGEST_PREFIX)?.split_once(", sha256 "));
        hash.is_some_and(|(_, hash)| hash.len() == 65 && hash.ends_with('>'))
    }

    /// The path, query and body, field by field.
    pub(crate) fn fields(&self) -> Vec<Field> {
        let sent = self.url.path();
        // An escaped slash is not a separator, so such a path is compared as it was sent.
        let path = match percent_encoding::percent_decode_str(sent).decode_utf8() {
            Ok(Cow::Owned(path)) if path.matches('/').count() == sent.matches('/').count() => path,
            _ => sent.into(),
        };
        let mut fields = Vec::with_capacity(16);
        fields.push(("path".into(), path));
        if let Some(query) = self.url.query() {
            add_form("query", query.as_bytes(), &mut fields);
        }
        if let Some(json) = self.json_body() {
            add_json(&mut (String::with_capacity(128) + "body"), &json, &mut fields);
        } else if let Some(parts) = self.parts() {
            add_repeated("body", parts.into_iter(), &mut fields);
        } else if self.is_form() {
            add_form("body", &self.body, &mut fields);
        } else if !self.body.is_empty() {
            fields.push(("body".into(), text_or_digest(&self.body).into()));
        }
        fields
    }

    /// The body as JSON, whatever its label: many clients send JSON as `text/plain` or as a form.
    fn json_body(&self) -> Option<Value> {
        let container = matches!(self.body.trim_ascii_start().first(), Some(b'{' | b'['));
        container.then(|| serde_json::from_slice(&self.body).ok())?
    }

    fn is_form(&self) -> bool {
        has_media_type(&self.headers, "application/x-www-form-urlencoded")
            && self.body.is_ascii()
            && !self.has_digest_body()
    }

    /// Each part's name and content, and its file name and type as `NAME.filename` and `NAME.type`.
    fn parts(&self) -> Option<Vec<(Cow<'_, str>, Cow<'_, str>)>> {
        let label = self.headers.get(CONTENT_TYPE)?.to_str().ok()?;
        let mut parts = Vec::new();
        for part in multipart::parts(label, &self.body)? {
            let name = part.name.unwrap_or("part");
            parts.push((name.into(), text_or_digest(&self.body[part.content])));
            for (detail, value) in [("filename", part.filename), ("type", part.content_type)] {
                parts.extend(value.map(|value| (format!("{name}.{detail}").into(), value.into())));
            }
        }
        Some(parts)
    }
}

/// What stands for a file of `size` bytes that `hasher` has read.
pub(crate) fn digest(size: u64, hasher: Sha256) -> String {
    format!("{DIGEST_PREFIX}{size} bytes, sha256 {}>", hex::encode(hasher.finalize()))
}

fn text_or_digest(bytes: &[u8]) -> Cow<'_, str> {
    match str::from_utf8(bytes) {
        Ok(text) => text.into(),
        Err(_) => digest(bytes.len() as u64, Sha256::new_with_prefix(bytes)).into(),
    }
}

fn add_form(place: &str, form: &[u8], fields: &mut Vec<Field>) {
    add_repeated(place, url::form_urlencoded::parse(form), fields);
}

/// A name's second value is `name[1]`, so the order of different names does not matter.
fn add_repeated<'a>(
    place: &str,
    pairs: impl Iterator<Item = (Cow<'a, str>, Cow<'a, str>)>,
    fields: &mut Vec<Field>,
) {
    let mut counts = HashMap::new();
    for (name, value) in pairs {
        let name = match *counts.entry(name.clone()).and_modify(|seen| *seen += 1).or_insert(0) {
            0 => format!("{place}.{name}"),
            index => format!("{place}.{name}[{index}]"),
        };
        fields.push((name, value.into_owned()));
    }
}

fn add_json(name: &mut String, json: &Value, fields: &mut Vec<Field>) {
    let length = name.len();
    match json {
        Value::Object(members) if !members.is_empty() && length < MAX_NAME_BYTES => {
            for (key, member) in members {
                name.push('.');
                for character in key.chars() {
                    name.extend(matches!(character, '.' | '[' | '\\').then_some('\\'));
                    name.push(character);
                }
                add_json(name, member, fields);
                name.truncate(length);
            }
        }
        Value::Array(items) if !items.is_empty() && length < MAX_NAME_BYTES => {
            for (index, item) in items.iter().enumerate() {
                let _ = write!(name, "[{index}]");
                add_json(name, item, fields);
                name.truncate(length);
            }
        }
        Value::String(text) => fields.push((name.clone(), ["\"", text, "\""].concat())),
        other => fields.push((name.clone(), other.to_string())),
    }
}
