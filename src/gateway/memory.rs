//! A bound on the memory of all requests together. Each has a limit, but a thousand may wait.

use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, ready};

use bytes::Bytes;
use hyper::body::{Body, Frame, Incoming, SizeHint};
use tokio::sync::Semaphore;

use super::error::Error;
use crate::net::BoxError;

#[derive(Clone)]
pub struct Memory {
    limit: usize,
    /// One permit for each byte.
    free: Arc<Semaphore>,
}

/// The bytes that one request holds, until this is dropped.
pub struct Reservation {
    memory: Memory,
    bytes: usize,
}

/// A body that adds to a [`Reservation`] as it arrives, and fails with an [`Error`] if there is no
/// room.
struct Charged<'a> {
    body: Incoming,
    reservation: &'a mut Reservation,
}

impl Memory {
    pub fn new(limit: usize) -> Self {
        Self { limit, free: Arc::new(Semaphore::new(limit)) }
    }

    pub fn reservation(&self) -> Reservation {
        Reservation { memory: self.clone(), bytes: 0 }
    }
}

impl Reservation {
    pub fn charge(&mut self, body: Incoming) -> impl Body<Data = Bytes, Error = BoxError> {
        Charged { body, reservation: self }
    }

    pub fn grow_by(&mut self, bytes: usize) -> Result<(), Error> {
        self.grow_to(self.bytes + bytes)
    }

    pub fn grow_to(&mut self, bytes: usize) -> Result<(), Error> {
        let Memory { limit, free } = &self.memory;
        let more = u32::try_from(bytes.saturating_sub(self.bytes)).ok();
        let permits = more.and_then(|more| free.try_acquire_many(more).ok());
        let full = || format!("the requests under way are at their limit of {limit} bytes");
        permits.ok_or_else(|| Error::full(full()))?.forget();
        self.bytes = self.bytes.max(bytes);
        Ok(())
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        self.memory.free.add_permits(self.bytes);
    }
}

impl Body for Charged<'_> {
    type Data = Bytes;
    type Error = BoxError;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, BoxError>>> {
        let frame = ready!(Pin::new(&mut self.body).poll_frame(context)?);
        let bytes =
            self.reservation.bytes + frame.as_ref().and_then(Frame::data_ref).map_or(0, Bytes::len);
        self.reservation.grow_to(bytes)?;
        Poll::Ready(frame.map(Ok))
    }

    fn size_hint(&self) -> SizeHint {
        self.body.size_hint()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_a_request_takes_on_later_counts_against_the_limit() {
        let mut reservation = Memory::new(10).reservation();
        assert_eq!([4, 6, 1].map(|bytes| reservation.grow_by(bytes).is_ok()), [true, true, false]);
    }
}
