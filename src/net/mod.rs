//! HTTP plumbing that every server and client here shares.

#[cfg(feature = "record")]
pub mod client;
#[cfg(feature = "cli")]
pub mod encoding;
#[cfg(feature = "cli")]
pub mod intercept;
pub mod server;

use bytes::Bytes;
use http_body_util::{BodyExt, LengthLimitError, Limited};
use hyper::body::Body;

/// Any error that a body can raise.
pub type BoxError = Box<dyn std::error::Error + Send + Sync>;

/// Why a body could not be read whole.
#[derive(Debug, thiserror::Error)]
pub enum BodyError {
    /// It is longer than the given number of bytes.
    #[error("the body is over the limit of {0} bytes")]
    TooLarge(usize),
    /// The connection failed first.
    #[error("the body was cut short")]
    Cut(#[source] BoxError),
}

/// Reads a whole body. One that declares more than `limit` bytes is refused before it is read.
pub async fn read_body(
    body: impl Body<Error: Into<BoxError>>,
    limit: usize,
) -> Result<Bytes, BodyError> {
    if body.size_hint().lower() > limit as u64 {
        return Err(BodyError::TooLarge(limit));
    }
    match Limited::new(body, limit).collect().await {
        Ok(collected) => Ok(collected.to_bytes()),
        Err(error) if error.is::<LengthLimitError>() => Err(BodyError::TooLarge(limit)),
        Err(error) => Err(BodyError::Cut(error)),
    }
}
