//! Any text is a cassette or a clear error, and any traffic that is written reads back the same.

use std::time::Duration;

use tabtape::cassette::drift::{Drift, Flow, Flows, Hints};
use tabtape::cassette::{
    Cassette, Chunk, Detail, Ending, Exchange, Provenance, Redactor, Request, Response,
};
use tabtape::replay::{PlayOptions, Player};

pub fn holds(input: &[u8]) {
    if let Ok(cassette) = Cassette::from_yaml(input) {
        survives(cassette);
    }
    survives(carrying(input));
}

/// A cassette with `bytes` as a request's body, a header, and a reply that they cut into chunks.
pub fn carrying(bytes: &[u8]) -> Cassette {
    let mut request = Request { body: bytes.to_vec().into(), ..Request::default() };
    if let Ok(value) = bytes.try_into() {
        request.headers.insert("x-sample", value);
    }
    let chunk = |bytes: &[u8]| Chunk {
        gap: Duration::from_millis(u64::from(bytes[0] % 3)),
        bytes: bytes.to_vec().into(),
    };
    let chunks = bytes.split_inclusive(|byte| byte % 7 == 3).map(chunk).collect();
    let end = [Ending::Finished, Ending::Cut, Ending::Open][bytes.len() % 3];
    let exchange = Exchange::new(request, Response { chunks, end, ..Response::default() });
    let provenance = Provenance::Reconstructed { source: "a test".into(), guessed: Vec::new() };
    let title = String::from_utf8(bytes.into()).ok();
    Cassette { title, ..Cassette::new(provenance, vec![exchange]) }
}

fn survives(cassette: Cassette) {
    let redacted = Redactor::default().cassette(cassette);
    let mut yaml = Vec::new();
    redacted.write_yaml(&mut yaml).unwrap();
    let shown = String::from_utf8_lossy(&yaml);
    let read = Cassette::from_yaml(&yaml).unwrap_or_else(|error| panic!("{error} in:\n{shown}"));
    assert_eq!(read, *redacted, "in:\n{shown}");

    let mut timeline = Vec::new();
    redacted.write_timeline(Detail::Full, &mut timeline).unwrap();
    assert!(!timeline.contains(&0x1b), "an escape character reached the terminal");

    let hints = Hints::default();
    let flows = || Flows::from([("flow".into(), Flow::of(&read, &hints))]);
    let drift = Drift::between(&flows(), &flows(), &hints, &|_| Vec::new());
    let failures = usize::from(read.failure.is_some());
    assert_eq!(drift.changes.len(), failures, "a cassette differs from itself: {drift}");

    let player = Player::new([("flow".into(), read.clone())], PlayOptions::default());
    for exchange in &read.exchanges {
        player.reply(&exchange.request).unwrap();
    }
}
