//! The SSE decoder gives one result for every split, and agrees with an independent decoder.

use tabtape::sse::{self, Decoder, Event, TooLong};

pub fn holds(stream: &[u8]) {
    for limit in [sse::DEFAULT_LIMIT, 24] {
        let whole = decode([stream], limit);
        for size in [1, 2, 3, 7, stream.len() / 2 + 1] {
            assert_eq!(decode(stream.chunks(size), limit), whole, "in reads of {size} bytes");
        }
        assert_eq!(decode(sse::frames(stream), limit), whole, "frame by frame");
    }
    assert_eq!(sse::frames(stream).collect::<Vec<_>>().concat(), stream);
    assert_eq!(sse::decode(stream).unwrap(), oracle(stream));
}

fn decode<'a>(
    reads: impl IntoIterator<Item = &'a [u8]>,
    limit: usize,
) -> (Vec<Event>, Result<bool, TooLong>, Option<u64>) {
    let (mut decoder, mut events) = (Decoder::with_limit(limit), Vec::new());
    let fed = reads
        .into_iter()
        .try_for_each(|read| decoder.feed(read, |event| events.push(event.into())));
    (events, fed.map(|()| decoder.is_mid_event()), decoder.retry_ms())
}

fn oracle(mut stream: &[u8]) -> Vec<Event> {
    let mut decoder = sse_core::SseDecoder::new();
    let messages =
        std::iter::from_fn(|| decoder.next(&mut stream)).filter_map(|event| match event.unwrap() {
            sse_core::SseEvent::Message(message) => Some(message),
            sse_core::SseEvent::Retry(_) => None,
        });
    let convert = |message: sse_core::MessageEvent| Event {
        name: message.event.to_string(),
        data: message.data,
        id: message.last_event_id.as_deref().unwrap_or_default().into(),
    };
    messages.map(convert).collect()
}
