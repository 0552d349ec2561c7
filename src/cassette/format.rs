//! The cassette file. Its types are private, so that a change to the model cannot change it.

use std::io::{self, Write};
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use bytes::Bytes;
use memchr::memmem;
use serde::{Deserialize, Serialize};
use serde_saphyr::{FlowMap, LitStr, Spanned};

use super::headers::Headers;
use super::pretty::{self, Spacing};
use super::{
    Cassette, Chunk, Ending, Exchange, Failure, Matching, Placeholder, Provenance, Redacted,
    Redactor, Request, Response, version1,
};
use crate::yaml;

/// The format that this build writes, and the newest that it reads.
pub const FORMAT_VERSION: u32 = 2;

/// Why a text is not a cassette.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum FormatError {
    /// It is not YAML of the right shape.
    #[error("{0}")]
    Yaml(String),
    /// A later release wrote it.
    #[error("cassette format {0} is newer than {FORMAT_VERSION}; upgrade tabtape")]
    Newer(u32),
    /// A value is not what HTTP allows.
    #[error("{cause} at line {line}")]
    Value {
        /// Where the request or response starts.
        line: u64,
        /// What is wrong with it.
        cause: String,
    },
}

#[doc(hidden)]
impl From<yaml::Error> for FormatError {
    /// The message may name an unknown key, which in the wrong file may be a secret.
    fn from(error: yaml::Error) -> Self {
        Self::Yaml(Redactor::default().text(&error.to_string()))
    }
}

/// Follows each exchange of a recording in progress, so that a torn append can be told apart.
const SAVED_MARK: &str = "# (saved)";

impl Cassette {
    /// Reads a cassette file's bytes.
    pub fn from_yaml(text: &[u8]) -> Result<Self, FormatError> {
        #[derive(Deserialize)]
        struct Versioned {
            tabtape: u32,
        }
        let text = without_torn_tail(text);
        let file = yaml::from_slice::<File>(text);
        // A later format may have keys that this one refuses, and its version is the real cause.
        let version = match &file {
            Ok(file) => file.tabtape,
            Err(_) => yaml::from_slice(text).map_or(0, |file: Versioned| file.tabtape),
        };
        if version > FORMAT_VERSION {
            return Err(FormatError::Newer(version));
        }
        let File { title, provenance, failure, matching, unfinished, exchanges, .. } = file?;
        let exchanges = exchanges.unwrap_or_default().into_iter().map(|read| {
            let mut exchange = read.exchange?;
            if version == 1 {
                version1::upgrade(&mut exchange, &read.redacted, &matching);
            } else if !read.redacted.is_empty() {
                let cause = "`redacted` is format 1's; list placeholders under `hidden`".into();
                return Err(FormatError::Value { line: read.line, cause });
            }
            Ok(exchange)
        });
        let exchanges = exchanges.collect::<Result<_, _>>()?;
        Ok(Self { title, provenance, failure, matching, unfinished, exchanges })
    }

    /// The JSON Schema of the file.
    #[cfg(feature = "schema")]
    pub fn schema() -> serde_json::Value {
        schemars::schema_for!(File).to_value()
    }
}

fn without_torn_tail(text: &[u8]) -> &[u8] {
    let head = &text[..memmem::find(text, b"\nexchanges:").unwrap_or(0)];
    if memmem::find(head, b"\nunfinished: true").is_none() {
        return text;
    }
    memmem::rfind(text, format!("\n{SAVED_MARK}").as_bytes()).map_or(text, |end| &text[..=end])
}

impl Redacted<Cassette> {
    /// Writes the cassette file. Only redacted traffic has this method.
    pub fn write_yaml(&self, mut out: impl Write) -> io::Result<()> {
        let head = File {
            tabtape: FORMAT_VERSION,
            title: self.title.clone(),
            provenance: self.provenance.clone(),
            failure: self.failure.clone(),
            matching: self.matching.clone(),
            unfinished: self.unfinished,
            exchanges: None,
        };
        writeln!(out, "{}exchanges:", yaml::to_string(&head).map_err(io::Error::other)?)?;
        for exchange in &self.exchanges {
            out.write_all(list_item(exchange)?.as_bytes())?;
        }
        if self.unfinished {
            writeln!(out, "{SAVED_MARK}")?;
        }
        out.flush()
    }
}

impl Redacted<Exchange> {
    /// The text that adds this exchange to the end of a cassette.
    pub(crate) fn to_yaml(&self) -> io::Result<String> {
        list_item(self)
    }

    /// The text that adds this exchange to the end of an unfinished cassette.
    pub(crate) fn to_journal_entry(&self) -> io::Result<String> {
        Ok(format!("{}{SAVED_MARK}\n", list_item(self)?))
    }
}

fn list_item(exchange: &Exchange) -> io::Result<String> {
    let item = FileExchange {
        request: FileRequest::new(&exchange.request),
        ignore: exchange.ignore.clone(),
        hidden: exchange.hidden.clone(),
        response: FileResponse::new(&exchange.response),
    };
    yaml::to_string(&[item].as_slice()).map_err(io::Error::other)
}

/// Recorded HTTP traffic, with the chunks and timing of each reply.
#[derive(Deserialize, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
#[cfg_attr(feature = "schema", schemars(title = "tabtape cassette"))]
struct File {
    /// The version of this format.
    #[cfg_attr(feature = "schema", schemars(range(min = 1, max = FORMAT_VERSION)))]
    tabtape: u32,
    /// What the flow shows, for a reader.
    #[serde(skip_serializing_if = "Option::is_none")]
    title: Option<String>,
    provenance: Provenance,
    #[serde(skip_serializing_if = "Option::is_none")]
    failure: Option<Failure>,
    #[serde(default, rename = "match", skip_serializing_if = "is_default")]
    #[serde(deserialize_with = "checked")]
    matching: Matching,
    /// The recorder died before it could sort the file and redact it a second time.
    #[serde(default, skip_serializing_if = "is_default")]
    unfinished: bool,
    /// The requests and their replies, in order.
    #[serde(skip_serializing, deserialize_with = "Option::deserialize")]
    #[cfg_attr(feature = "schema", schemars(
        !skip_serializing, required,
        with = "Option<Vec<FileExchange<FileRequest, FileResponse>>>"
    ))]
    exchanges: Option<Vec<ReadExchange>>,
}

fn checked<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<Matching, D::Error> {
    let matching = Matching::deserialize(deserializer)?;
    matching.check().map(|()| matching).map_err(serde::de::Error::custom)
}

/// A request and the reply to it.
#[derive(Deserialize, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
#[cfg_attr(feature = "schema", schemars(rename = "Exchange"))]
struct FileExchange<Sent, Answered> {
    request: Sent,
    /// Fields of this request that may differ, besides those under `match.ignore`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    ignore: Vec<String>,
    /// Where the placeholders are, and what each stands for.
    #[serde(default, skip_serializing_if = "Vec::is_empty", serialize_with = "one_to_a_line")]
    hidden: Vec<Placeholder>,
    response: Answered,
}

fn one_to_a_line<S: serde::Serializer>(hidden: &[Placeholder], out: S) -> Result<S::Ok, S::Error> {
    out.collect_seq(hidden.iter().map(FlowMap))
}

/// Converted as soon as it is read, so that a large file is never in memory in both forms.
#[derive(Deserialize)]
#[serde(from = "FileExchange<Spanned<FileRequest>, Spanned<FileResponse>>")]
struct ReadExchange {
    exchange: Result<Exchange, FormatError>,
    redacted: Vec<String>,
    /// Where its request starts.
    line: u64,
}

impl From<FileExchange<Spanned<FileRequest>, Spanned<FileResponse>>> for ReadExchange {
    fn from(file: FileExchange<Spanned<FileRequest>, Spanned<FileResponse>>) -> Self {
        let FileExchange { mut request, ignore, hidden, response } = file;
        let at = |line| move |cause| FormatError::Value { line, cause };
        let line = request.referenced.line();
        let redacted = std::mem::take(&mut request.value.redacted);
        let convert = || {
            let own = Matching { ignore, ..Matching::default() };
            own.check().map_err(String::from).map_err(at(line))?;
            Ok(Exchange {
                request: request.value.into_model().map_err(at(line))?,
                response: response.value.into_model().map_err(at(response.referenced.line()))?,
                hidden,
                ignore: own.ignore,
            })
        };
        Self { exchange: convert(), redacted, line }
    }
}

/// What a client sent.
#[derive(Deserialize, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
#[cfg_attr(feature = "schema", schemars(rename = "Request"))]
struct FileRequest {
    method: String,
    /// Absolute, or from the path on.
    url: String,
    #[serde(default, skip_serializing_if = "is_default")]
    headers: Headers,
    /// The body, if it is UTF-8.
    #[serde(skip_serializing_if = "Option::is_none", serialize_with = "readable")]
    body: Option<String>,
    /// The body, if it is not UTF-8.
    #[serde(skip_serializing_if = "Option::is_none")]
    body_base64: Option<String>,
    /// A body that is JSON, laid out for a reader. It is sent on one line.
    #[serde(skip_serializing_if = "Option::is_none", serialize_with = "block")]
    json: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    spacing: Spacing,
    /// In format 1, the fields that hold placeholders.
    #[serde(default, skip_serializing_if = "is_default")]
    redacted: Vec<String>,
}

impl FileRequest {
    fn new(request: &Request) -> Self {
        let EncodedBytes { text: body, base64: body_base64, json, spacing } =
            EncodedBytes::new(&request.body);
        Self {
            method: request.method.to_string(),
            url: request.url.to_string(),
            headers: Headers::from(&request.headers),
            body,
            body_base64,
            json,
            spacing,
            redacted: Vec::new(),
        }
    }

    fn into_model(self) -> Result<Request, String> {
        let Self { body: text, body_base64: base64, json, spacing, .. } = self;
        let method = self.method.to_ascii_uppercase();
        let url = self.url.parse().ok().filter(|url: &http::Uri| url.path_and_query().is_some());
        Ok(Request {
            method: method.parse().map_err(|_| "the request's method is not an HTTP method")?,
            url: url.ok_or("the request's url must start with / or a scheme, and hold no space")?,
            headers: self.headers.try_into()?,
            body: EncodedBytes { text, base64, json, spacing }.into_bytes()?,
        })
    }
}

/// What a server answered: a body in one piece, or chunks.
#[derive(Deserialize, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
#[cfg_attr(feature = "schema", schemars(rename = "Response"))]
struct FileResponse {
    #[cfg_attr(feature = "schema", schemars(range(min = 200, max = 999)))]
    status: u16,
    #[serde(default, skip_serializing_if = "is_default")]
    headers: Headers,
    /// The body, if it is UTF-8.
    #[serde(skip_serializing_if = "Option::is_none", serialize_with = "readable")]
    body: Option<String>,
    /// The body, if it is not UTF-8.
    #[serde(skip_serializing_if = "Option::is_none")]
    body_base64: Option<String>,
    /// A body that is JSON, laid out for a reader. It is sent on one line.
    #[serde(skip_serializing_if = "Option::is_none", serialize_with = "block")]
    json: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    spacing: Spacing,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    chunks: Vec<FileChunk>,
    // Last, because an editor that trims the file's end would change a text that ended it.
    end: Ending,
}

/// Bytes that arrived together.
#[derive(Deserialize, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
#[cfg_attr(feature = "schema", schemars(rename = "Chunk"))]
struct FileChunk {
    /// Milliseconds since the previous chunk, or since the request.
    #[serde(default, skip_serializing_if = "is_default")]
    after_ms: u64,
    #[serde(skip_serializing_if = "Option::is_none", serialize_with = "readable")]
    text: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    base64: Option<String>,
    /// A chunk that is JSON, laid out for a reader. It is sent on one line.
    #[serde(skip_serializing_if = "Option::is_none", serialize_with = "block")]
    json: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    spacing: Spacing,
    /// This many bytes at the end arrive with the next chunk: the boundary is inside a character.
    #[serde(default, skip_serializing_if = "is_default")]
    carry: usize,
}

impl FileResponse {
    fn new(response: &Response) -> Self {
        let (whole, chunks) = match &response.chunks[..] {
            [only] if only.gap.is_zero() && !only.bytes.is_empty() && response.is_whole() => {
                (EncodedBytes::new(&only.bytes), Vec::new())
            }
            _ => (EncodedBytes::default(), file_chunks(response)),
        };
        Self {
            status: response.status.as_u16(),
            headers: Headers::from(&response.headers),
            body: whole.text,
            body_base64: whole.base64,
            json: whole.json,
            spacing: whole.spacing,
            chunks,
            end: response.end,
        }
    }

    fn into_model(self) -> Result<Response, String> {
        let Self { body: text, body_base64: base64, json, spacing, .. } = self;
        let body = EncodedBytes { text, base64, json, spacing }.into_bytes()?;
        let mut chunks = Vec::with_capacity(self.chunks.len() + usize::from(!body.is_empty()));
        if !body.is_empty() {
            chunks.push(body.into());
        }
        let mut carried = Bytes::new();
        for chunk in self.chunks {
            let FileChunk { text, base64, json, spacing, .. } = chunk;
            let mut bytes = EncodedBytes { text, base64, json, spacing }.into_bytes()?;
            if !carried.is_empty() {
                bytes = [std::mem::take(&mut carried), bytes].concat().into();
            }
            let kept = bytes.len().checked_sub(chunk.carry).filter(|_| chunk.carry < 4);
            carried = bytes.split_off(kept.ok_or("a carry is more than a character's end")?);
            chunks.push(Chunk { gap: Duration::from_millis(chunk.after_ms), bytes });
        }
        if !carried.is_empty() {
            return Err("the last chunk has a carry, and no chunk to take it".into());
        }
        let status = self.status.try_into().ok().filter(|_| self.status >= 200);
        Ok(Response {
            status: status.ok_or("the response's status is not from 200 to 999")?,
            headers: self.headers.try_into()?,
            chunks,
            end: self.end,
        })
    }
}

/// A chunk that ends inside a character is written with all of it, so that it stays readable.
fn file_chunks(response: &Response) -> Vec<FileChunk> {
    let body = response.body();
    let text = str::from_utf8(&body).ok();
    let mut written = 0;
    let mut end = 0;
    let chunks = response.chunks.iter().map(|chunk| {
        end += chunk.bytes.len();
        let whole = text.map_or(end, |text| text.ceil_char_boundary(end));
        let EncodedBytes { text, base64, json, spacing } = EncodedBytes::new(&body[written..whole]);
        written = whole;
        FileChunk { after_ms: chunk.gap_ms(), text, base64, json, spacing, carry: whole - end }
    });
    chunks.collect()
}

/// Bytes, in one of the three ways in which a file gives them.
#[derive(Default)]
struct EncodedBytes {
    text: Option<String>,
    base64: Option<String>,
    json: Option<String>,
    spacing: Spacing,
}

impl EncodedBytes {
    fn new(bytes: &[u8]) -> Self {
        let Ok(text) = str::from_utf8(bytes) else {
            return Self { base64: Some(BASE64_STANDARD.encode(bytes)), ..Self::default() };
        };
        let fits_a_block = !text.trim_end_matches('\n').contains(needs_escape);
        match fits_a_block.then(|| pretty::lay_out(text)).flatten() {
            Some((json, spacing)) => Self { json: Some(json), spacing, ..Self::default() },
            None => Self { text: (!text.is_empty()).then(|| text.into()), ..Self::default() },
        }
    }

    fn into_bytes(self) -> Result<Bytes, &'static str> {
        let bytes = match (self.text, self.base64, self.json) {
            (text, None, None) => text.unwrap_or_default().into_bytes(),
            (None, Some(base64), None) => super::decode_base64(&base64).ok_or("invalid base64")?,
            (None, None, Some(json)) => pretty::join(&json, self.spacing).into_bytes(),
            _ => return Err("give bytes as text, as base64 or as json, and only as one of them"),
        };
        Ok(bytes.into_boxed_slice().into())
    }
}

fn block<S: serde::Serializer>(text: &Option<String>, out: S) -> Result<S::Ok, S::Error> {
    text.as_deref().map(LitStr).serialize(out)
}

/// One line of JSON goes in single quotes, where its own quotes need no escapes.
fn readable<S: serde::Serializer>(text: &Option<String>, out: S) -> Result<S::Ok, S::Error> {
    match text {
        Some(text) if text.contains('"') && !text.contains(needs_escape) => {
            serde_saphyr::SingleQuoted(text.as_str()).serialize(out)
        }
        _ => text.serialize(out),
    }
}

/// Whether YAML can only hold `character` in double quotes.
fn needs_escape(character: char) -> bool {
    character.is_control() || "\u{2028}\u{2029}\u{feff}\u{fffe}\u{ffff}".contains(character)
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
