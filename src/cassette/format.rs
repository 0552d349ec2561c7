//! The cassette file. Its types are private, so that a change to the model cannot change it.

use std::collections::BTreeMap;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use bytes::Bytes;
use http::{HeaderMap, HeaderName};
use serde::Deserialize;

use super::{Cassette, Chunk, Ending, Exchange, Matching, Provenance, Request, Response};
use crate::yaml;

/// The newest format that this build reads.
pub const FORMAT_VERSION: u32 = 1;

/// Why a text is not a cassette.
#[derive(Debug, thiserror::Error)]
pub enum FormatError {
    /// It is not YAML of the right shape.
    #[error(transparent)]
    Yaml(#[from] yaml::Error),
    /// A later release wrote it.
    #[error("cassette format {0} is newer than {FORMAT_VERSION}; upgrade tabtape")]
    Newer(u32),
    /// A value is not what HTTP allows.
    #[error("exchange {0}: {1}")]
    Exchange(usize, crate::net::BoxError),
}

impl Cassette {
    /// Reads a cassette file's bytes.
    pub fn from_yaml(text: &[u8]) -> Result<Self, FormatError> {
        let file: File = yaml::from_slice(text)?;
        if file.tabtape > FORMAT_VERSION {
            return Err(FormatError::Newer(file.tabtape));
        }
        let exchanges = (1..).zip(file.exchanges).map(|(number, exchange)| {
            exchange.into_model().map_err(|cause| FormatError::Exchange(number, cause))
        });
        Ok(Self {
            title: file.title,
            provenance: file.provenance,
            matching: file.matching,
            unfinished: file.unfinished,
            exchanges: exchanges.collect::<Result<_, _>>()?,
        })
    }
}

type Converted<T> = Result<T, crate::net::BoxError>;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    tabtape: u32,
    title: Option<String>,
    provenance: Provenance,
    #[serde(default, rename = "match")]
    matching: Matching,
    #[serde(default)]
    unfinished: bool,
    exchanges: Vec<FileExchange>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct FileExchange {
    request: FileRequest,
    response: FileResponse,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct FileRequest {
    method: String,
    url: String,
    #[serde(default)]
    headers: BTreeMap<String, Values>,
    body: Option<String>,
    body_base64: Option<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct FileResponse {
    status: u16,
    #[serde(default)]
    headers: BTreeMap<String, Values>,
    body: Option<String>,
    body_base64: Option<String>,
    #[serde(default)]
    chunks: Vec<FileChunk>,
    end: Ending,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct FileChunk {
    #[serde(default)]
    after_ms: u64,
    text: Option<String>,
    base64: Option<String>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Values {
    One(String),
    Many(Vec<String>),
}

impl FileExchange {
    fn into_model(self) -> Converted<Exchange> {
        let Self { request, response } = self;
        let body = bytes(response.body, response.body_base64)?;
        let mut chunks = Vec::from_iter(
            (!body.is_empty()).then_some(Chunk { gap: Duration::ZERO, bytes: body }),
        );
        for chunk in response.chunks {
            chunks.push(Chunk {
                gap: Duration::from_millis(chunk.after_ms),
                bytes: bytes(chunk.text, chunk.base64)?,
            });
        }
        Ok(Exchange {
            redacted: Vec::new(),
            request: Request {
                method: request.method.parse()?,
                url: request.url.parse()?,
                headers: headers(request.headers)?,
                body: bytes(request.body, request.body_base64)?,
            },
            response: Response {
                status: response.status.try_into()?,
                headers: headers(response.headers)?,
                chunks,
                end: response.end,
            },
        })
    }
}

fn bytes(text: Option<String>, base64: Option<String>) -> Converted<Bytes> {
    match (text, base64) {
        (Some(_), Some(_)) => Err("give bytes as text or as base64, not both".into()),
        (None, Some(base64)) => Ok(BASE64_STANDARD.decode(base64)?.into()),
        (text, None) => Ok(text.unwrap_or_default().into()),
    }
}

fn headers(written: BTreeMap<String, Values>) -> Converted<HeaderMap> {
    let mut headers = HeaderMap::new();
    for (name, values) in written {
        let name: HeaderName = name.parse()?;
        let values = match values {
            Values::One(value) => vec![value],
            Values::Many(values) => values,
        };
        for value in values {
            headers.append(&name, value.try_into()?);
        }
    }
    Ok(headers)
}
