//! The SSE decoder beside sse-core, in memory.

use std::hint::black_box;

use tabtape::sse::{self, Decoder};

use crate::measure::{median_seconds, row};

pub fn run() -> anyhow::Result<()> {
    let english = "event: message_chunk\ndata: {\"content\": \"some more words\"}\n\n";
    let chinese = "event: message_chunk\ndata: {\"content\": \"再写几个字\"}\n\n";
    let data_only = "data: {\"choices\":[{\"index\":0,\"delta\":{\"content\":\"word\"}}]}\n\n";
    let long = format!("id: e-0009\nevent: assistant_message_delta\ndata: {}\n\n", "x".repeat(330));
    for (name, event) in
        [("v1", english), ("v1, Chinese", chinese), ("data only", data_only), ("v3", &long)]
    {
        let count = 10_000_000 / event.len();
        let stream = event.repeat(count).into_bytes();
        let feedings = [
            ("16 KB reads", stream.chunks(16 << 10).collect()),
            ("an event a read", Vec::from_iter(sse::frames(&stream))),
        ];
        for (feeding, reads) in feedings {
            let time = |decode: fn(&[&[u8]]) -> usize| {
                1e9 * median_seconds(21, || assert_eq!(decode(&reads), count)) / count as f64
            };
            row(
                &format!("{name} events of {} bytes, {feeding}", event.len()),
                "ns",
                time(ours),
                &[("sse-core", time(theirs))],
            );
        }
    }
    Ok(())
}

fn ours(reads: &[&[u8]]) -> usize {
    let mut decoder = Decoder::default();
    let mut count = 0;
    for read in reads {
        let sink = |event: sse::Event<&str>| {
            black_box(&event);
            count += 1;
        };
        decoder.feed(read, sink).unwrap();
    }
    count
}

fn theirs(reads: &[&[u8]]) -> usize {
    let mut decoder = sse_core::SseDecoder::new();
    let mut count = 0;
    for mut read in reads.iter().copied() {
        while let Some(event) = decoder.next(&mut read) {
            black_box(&event.unwrap());
            count += 1;
        }
    }
    count
}
