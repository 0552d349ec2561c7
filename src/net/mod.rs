//! HTTP plumbing that every server and client here shares.

#[cfg(feature = "record")]
pub mod client;
#[cfg(feature = "cli")]
pub mod encoding;
#[cfg(feature = "cli")]
pub mod intercept;
pub mod server;

use std::pin::pin;

use bytes::{Buf, BufMut, Bytes};
use http_body_util::{BodyExt, LengthLimitError, Limited};
use hyper::body::Body;

/// A large body is copied in steps, so that it does not hold up the other clients of its thread.
const BYTES_BETWEEN_YIELDS: usize = 256 << 10;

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
    let mut body = pin!(Limited::new(body, limit));
    let mut bytes = Vec::new();
    let mut last_yield = 0;
    while let Some(frame) = body.frame().await {
        let frame = frame.map_err(|error| {
            if error.is::<LengthLimitError>() {
                BodyError::TooLarge(limit)
            } else {
                BodyError::Cut(error)
            }
        })?;
        let Ok(mut data) = frame.into_data() else { continue };
        if bytes.is_empty() && body.is_end_stream() {
            return Ok(data.copy_to_bytes(data.remaining()));
        }
        bytes.put(data);
        if bytes.len() - last_yield >= BYTES_BETWEEN_YIELDS {
            last_yield = bytes.len();
            tokio::task::yield_now().await;
        }
    }
    bytes.shrink_to_fit();
    Ok(bytes.into())
}
