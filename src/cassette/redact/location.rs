//! The places in an exchange that are searched and edited one by one.

use std::fmt;

use bytes::Bytes;
use http::HeaderName;

use super::locate::Replacement;

/// A part of an exchange. A header has its name, and which of that name's values it is.
#[derive(Clone)]
pub(super) enum Location {
    Url,
    RequestHeader(HeaderName, usize),
    RequestBody,
    ReplyHeader(HeaderName, usize),
    ReplyBody,
}

impl fmt::Display for Location {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Url => out.write_str("URL"),
            Self::RequestHeader(name, _) => write!(out, "request header {name}"),
            Self::RequestBody => out.write_str("request body"),
            Self::ReplyHeader(name, _) => write!(out, "response header {name}"),
            Self::ReplyBody => out.write_str("response body"),
        }
    }
}

/// A part that holds secrets, and the same part without them.
pub(super) struct Edited {
    pub location: Location,
    pub before: Bytes,
    pub after: Bytes,
    pub replacements: Vec<Replacement>,
}
