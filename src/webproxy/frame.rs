//! Frames and batches: a type byte, a 24-bit stream id, a 32-bit length, then the payload (WP-64).

use std::num::NonZeroU32;

use bytes::BufMut;

/// The size of a frame's header.
pub const HEADER: usize = 8;
/// The largest payload (WP-75).
pub const MAX_PAYLOAD: usize = 1 << 20;
/// The most frames in a batch (WP-77).
pub const MAX_FRAMES: usize = 4096;
/// The highest stream id.
pub const MAX_STREAM: StreamId = (1 << 24) - 1;

/// Names a stream. Zero is the session itself.
pub type StreamId = u32;

/// A well-formed frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Frame<'a> {
    /// The client starts a stream.
    Open(StreamId),
    /// At least one byte of a stream.
    Data(StreamId, &'a [u8]),
    /// Either end aborts a stream, in both directions.
    Close(StreamId),
    /// The peer may send this many more bytes.
    Window(StreamId, NonZeroU32),
    /// The relay asks for this token back.
    Ping(&'a [u8]),
    /// The client returns it.
    Pong(&'a [u8]),
    /// The client asks for a session of version 1.
    Hello,
    /// The relay grants it.
    Welcome,
    /// The relay ends it, perhaps with a reason.
    Bye(&'a [u8]),
}

/// Why bytes are no batch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Malformed {
    /// There is no frame at all.
    #[error("the batch is empty")]
    Empty,
    /// The last frame is not whole.
    #[error("the batch ends inside a frame")]
    Truncated,
    /// See [`MAX_PAYLOAD`].
    #[error("a payload is over the limit of {MAX_PAYLOAD} bytes")]
    PayloadTooLong,
    /// See [`MAX_FRAMES`].
    #[error("the batch is over the limit of {MAX_FRAMES} frames")]
    TooManyFrames,
    /// The type is unknown, or the stream id or payload does not fit it.
    #[error("a frame of type {0:#04x} is not one that v1 defines")]
    Undefined(u8),
}

/// Splits a batch into its frames, unless any part of it is malformed.
pub fn decode(mut batch: &[u8]) -> Result<Vec<Frame<'_>>, Malformed> {
    let mut frames = Vec::new();
    while !batch.is_empty() {
        if frames.len() == MAX_FRAMES {
            return Err(Malformed::TooManyFrames);
        }
        let (header, rest) = batch.split_first_chunk().ok_or(Malformed::Truncated)?;
        let header = u64::from_be_bytes(*header);
        let kind = (header >> 56) as u8;
        let stream = (header >> 32) as u32 & MAX_STREAM;
        let length = header as u32 as usize;
        if length > MAX_PAYLOAD {
            return Err(Malformed::PayloadTooLong);
        }
        let (payload, rest) = rest.split_at_checked(length).ok_or(Malformed::Truncated)?;
        frames.push(Frame::new(kind, stream, payload).ok_or(Malformed::Undefined(kind))?);
        batch = rest;
    }
    if frames.is_empty() { Err(Malformed::Empty) } else { Ok(frames) }
}

impl<'a> Frame<'a> {
    fn new(kind: u8, stream: StreamId, payload: &'a [u8]) -> Option<Self> {
        Some(match (kind, stream, payload) {
            (0x01, 1.., []) => Self::Open(stream),
            (0x02, 1.., [_, ..]) => Self::Data(stream, payload),
            (0x03, 1.., []) => Self::Close(stream),
            (0x04, 1.., &[a, b, c, d]) => {
                Self::Window(stream, NonZeroU32::new(u32::from_be_bytes([a, b, c, d]))?)
            }
            (0x05, 0, _) => Self::Ping(payload),
            (0x06, 0, _) => Self::Pong(payload),
            (0x10, 0, [1]) => Self::Hello,
            (0x11, 0, []) => Self::Welcome,
            (0x1f, 0, _) => Self::Bye(payload),
            _ => return None,
        })
    }

    /// The stream that it belongs to.
    pub fn stream(&self) -> StreamId {
        match *self {
            Self::Open(id) | Self::Data(id, _) | Self::Close(id) | Self::Window(id, _) => id,
            _ => 0,
        }
    }

    /// Appends the frame to a batch.
    pub fn encode(&self, batch: &mut Vec<u8>) {
        let (kind, payload): (u8, &[u8]) = match *self {
            Self::Open(_) => (0x01, &[]),
            Self::Data(_, bytes) => (0x02, bytes),
            Self::Close(_) => (0x03, &[]),
            Self::Window(_, credit) => (0x04, &credit.get().to_be_bytes()),
            Self::Ping(token) => (0x05, token),
            Self::Pong(token) => (0x06, token),
            Self::Hello => (0x10, &[1]),
            Self::Welcome => (0x11, &[]),
            Self::Bye(reason) => (0x1f, reason),
        };
        batch.put_u8(kind);
        batch.put_uint(self.stream().into(), 3);
        batch.put_u32(payload.len() as u32);
        batch.extend_from_slice(payload);
    }

    /// A batch of this frame alone.
    pub fn to_vec(&self) -> Vec<u8> {
        let mut batch = Vec::new();
        self.encode(&mut batch);
        batch
    }
}
