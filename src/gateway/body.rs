//! A request's body: read within its limits, decompressed, and decoded off the serving thread.

use std::time::Duration;

use bytes::Bytes;
use futures_util::FutureExt;
use http::HeaderMap;
use hyper::body::Incoming;
use tokio::io::AsyncReadExt;

use super::api::{self, Object};
use super::error::{Error, Kind};
use super::memory::Reservation;
use super::offload;
use crate::net::{self, BodyError};
use crate::text::quoted;

/// The largest body, as it is sent and once it is decompressed.
const MAX_BYTES: usize = 64 << 20;

/// A body that has not been read yet.
pub struct UnreadBody<'a> {
    pub body: Incoming,
    pub headers: &'a HeaderMap,
    pub reservation: &'a mut Reservation,
    /// How long the client may take to send it.
    pub patience: Duration,
}

impl UnreadBody<'_> {
    pub async fn decode<T: Send + 'static>(
        self,
        decode: impl FnOnce(&Object) -> Result<T, Error> + Send + 'static,
    ) -> Result<T, Error> {
        let coding = net::encoding::of(self.headers);
        let bytes = self.read().await?;
        match coding {
            Some(coding) => {
                offload::run(move || api::read(&decompress(&coding, &bytes)?, decode)).await
            }
            None => offload::sized(bytes.len(), move || api::read(&bytes, decode)).await,
        }
    }

    async fn read(self) -> Result<Bytes, Error> {
        let Self { body, reservation, patience, .. } = self;
        let reading = net::read_body(reservation.charge(body), MAX_BYTES);
        let slow = |_| {
            let why = format!("sending the body took over the limit of {patience:?}");
            Kind::SlowRequest.because(why)
        };
        tokio::time::timeout(patience, reading).await.map_err(slow)?.map_err(|error| match error {
            BodyError::Cut(cause) => match cause.downcast::<Error>() {
                Ok(no_room) => *no_room,
                Err(cause) => Kind::InvalidRequest.because(BodyError::Cut(cause)),
            },
            too_large => Error::too_long(Kind::BodyTooLarge, too_large),
        })
    }
}

fn decompress(coding: &str, encoded: &[u8]) -> Result<Vec<u8>, Error> {
    let decoder = net::encoding::decoder(coding, encoded).ok_or_else(|| {
        let known = "gzip, deflate, br or zstd";
        Kind::UnsupportedEncoding.because(format!("the encoding {} is not {known}", quoted(coding)))
    })?;
    let mut body = Vec::new();
    let read = decoder.take(MAX_BYTES as u64 + 1).read_to_end(&mut body).now_or_never();
    match read.expect("bytes in memory are always ready") {
        Ok(length) if length <= MAX_BYTES => Ok(body),
        Ok(_) => Err(Error::too_long(Kind::BodyTooLarge, BodyError::TooLarge(MAX_BYTES))),
        Err(error) => {
            Err(Kind::InvalidRequest.because(format!("the body is not valid {coding}: {error}")))
        }
    }
}
