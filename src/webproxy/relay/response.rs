//! The responses that the relay makes itself.

use std::io;

use bytes::Bytes;
use http::StatusCode;
use http::header::CONTENT_TYPE;
use http_body_util::combinators::BoxBody;
use http_body_util::{BodyExt, Full};

pub(super) type Response = http::Response<BoxBody<Bytes, io::Error>>;

pub(super) fn not_found() -> Response {
    let headers = [(CONTENT_TYPE.as_str(), "text/plain; charset=utf-8")];
    reply(StatusCode::NOT_FOUND, &headers, "404 page not found\n")
}

pub(super) fn reply(
    status: StatusCode,
    headers: &[(&str, &str)],
    body: impl Into<Bytes>,
) -> Response {
    let head = http::Response::builder().status(status);
    let head = headers.iter().fold(head, |head, (name, value)| head.header(*name, *value));
    head.body(Full::new(body.into()).map_err(io::Error::other).boxed())
        .expect("every header that the relay makes is visible ASCII")
}
