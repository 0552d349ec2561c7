//! The client's own reading of the frame layout, and the notation that cases write batches in.

use bytes::{Buf, Bytes};

use crate::conformance::webproxy::stop::{Stop, require};

/// A stream, or a lane.
pub type Id = u32;

pub const OPEN: u8 = 0x01;
pub const DATA: u8 = 0x02;
pub const CLOSE: u8 = 0x03;
pub const WINDOW: u8 = 0x04;
pub const PING: u8 = 0x05;
pub const PONG: u8 = 0x06;
pub const HELLO: u8 = 0x10;
pub const WELCOME: u8 = 0x11;
pub const BYE: u8 = 0x1f;

const NAMES: [(u8, &str); 9] = [
    (OPEN, "OPEN"),
    (DATA, "DATA"),
    (CLOSE, "CLOSE"),
    (WINDOW, "WINDOW"),
    (PING, "PING"),
    (PONG, "PONG"),
    (HELLO, "HELLO"),
    (WELCOME, "WELCOME"),
    (BYE, "BYE"),
];

/// A frame of any type and shape.
#[derive(Debug)]
pub struct Frame {
    pub kind: u8,
    pub stream: Id,
    pub payload: Bytes,
}

/// The bytes of one frame.
pub fn frame(kind: u8, stream: Id, payload: &[u8]) -> Vec<u8> {
    let length = (payload.len() as u32).to_be_bytes();
    [&[kind], &stream.to_be_bytes()[1..], &length, payload].concat()
}

/// Cuts a batch at its frame ends.
pub fn split(mut batch: Bytes) -> Result<Vec<Frame>, Stop> {
    let mut frames = Vec::new();
    while batch.has_remaining() {
        require!(batch.len() >= 8, "a batch ends inside a frame's header (WP-76)");
        let kind = batch.get_u8();
        let stream = batch.get_uint(3);
        let length = batch.get_u32() as usize;
        require!(length <= batch.len(), "a batch ends inside a frame's payload (WP-76)");
        frames.push(Frame { kind, stream: stream as Id, payload: batch.split_to(length) });
    }
    Ok(frames)
}

/// The bytes of a batch such as `OPEN 1, DATA 1 hello, WINDOW 1 100`.
///
/// A frame is its type, its stream and then its payload: text, `*N` for N bytes, or for `WINDOW` a
/// number. `3 x FRAME` repeats a frame, and `hex 7e 000001 00000000` is those very bytes.
pub fn assemble(notation: &str) -> Option<Vec<u8>> {
    let mut batch = Vec::new();
    for item in notation.split(", ").filter(|item| !item.is_empty()) {
        let (times, item) = item.split_once(" x ").unwrap_or(("1", item));
        let (name, rest) = item.split_once(' ')?;
        let bytes = if name == "hex" {
            hex::decode(rest.replace(' ', "")).ok()?
        } else {
            let (kind, _) = NAMES.into_iter().find(|(_, known)| *known == name)?;
            let (stream, payload) = rest.split_once(' ').unwrap_or((rest, ""));
            let payload = match kind {
                WINDOW => payload.parse::<u32>().ok()?.to_be_bytes().into(),
                HELLO => vec![1],
                _ => expand(payload),
            };
            frame(kind, stream.parse().ok()?, &payload)
        };
        batch.extend_from_slice(&bytes.repeat(times.parse().ok()?));
    }
    Some(batch)
}

/// N bytes for `*N`, and any other text as it is.
pub fn expand(text: &str) -> Vec<u8> {
    let length = text.strip_prefix('*').and_then(|length| length.parse().ok());
    length.map_or_else(|| text.into(), |length| vec![b'*'; length])
}

/// The start of a batch in the cases' notation, or of any other body as text.
pub fn describe(body: &Bytes) -> String {
    let Ok(frames) = split(body.clone()) else {
        return body[..body.len().min(200)].escape_ascii().to_string();
    };
    let mut items = Vec::from_iter(frames.iter().take(8).map(|Frame { kind, stream, payload }| {
        let name = NAMES.into_iter().find(|(known, _)| known == kind);
        let name = name.map_or_else(|| format!("{kind:#04x}"), |(_, name)| name.into());
        let payload = match payload.len() {
            4 if *kind == WINDOW => payload.clone().get_u32().to_string(),
            1 if *kind == HELLO && payload[0] == 1 => String::new(),
            0..=40 => payload.escape_ascii().to_string(),
            length => format!("*{length}"),
        };
        format!("{name} {stream} {payload}").trim_end().to_owned()
    }));
    items.extend((frames.len() > 8).then(|| format!("and {} more", frames.len() - 8)));
    items.join(", ")
}
