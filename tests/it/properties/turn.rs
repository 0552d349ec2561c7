//! The v1 and v3 decoders: a cut stream gives a prefix and is never whole, and noise changes nothing.

use tabtape::sse::{self, Event};
use tabtape::tabbit::{self, Error, TurnEvent};

#[derive(Debug, Default, PartialEq)]
pub struct Decoded {
    pub text: String,
    pub reasoning: String,
    pub complete: bool,
    pub error: Option<Error>,
}

pub fn v1(stream: &[u8]) {
    holds(stream, decode_v1, "finish", &event("title", r#"{"title":"x"}"#));
}

pub fn v3(stream: &[u8]) {
    let foreign = r#"{"payload":{"run_id":"\u0000 another run","delta":"INTRUDER"}}"#;
    holds(stream, decode_v3, "run_completed", &event("assistant_message_delta", foreign));
}

fn holds(stream: &[u8], decode: fn(&[Event]) -> Decoded, proof: &str, noise: &Event) {
    let events = sse::decode(stream).unwrap();
    let whole = decode(&events);
    let proven = events.iter().any(|event| event.name == proof || event.name == "message");
    assert!(proven || !whole.complete, "complete without `{proof}`");
    assert!(!(whole.complete && whole.error.is_some()));

    let half = decode(&events[..events.len() / 2]);
    assert!(whole.text.starts_with(&half.text) && whole.reasoning.starts_with(&half.reasoning));
    let noisy = Vec::from_iter(events.iter().flat_map(|event| [noise.clone(), event.clone()]));
    assert_eq!(decode(&noisy), whole);
}

pub fn event(name: &str, data: &str) -> Event {
    Event { name: name.into(), data: data.into(), id: String::new() }
}

pub fn decode_v1(events: &[Event]) -> Decoded {
    let (mut decoder, mut decoded) = (tabbit::v1::Decoder::default(), Decoded::default());
    let outcome = events
        .iter()
        .try_for_each(|event| decoder.handle(lend(event), &mut |event| decoded.add(event)));
    Decoded { complete: decoder.is_complete(), error: outcome.err(), ..decoded }
}

/// Follows the run `r`, joining again wherever the room asks for that.
pub fn decode_v3(events: &[Event]) -> Decoded {
    let (mut decoder, mut decoded) =
        (tabbit::v3::Decoder::new(Some("r".into())), Decoded::default());
    let outcome = events.iter().try_for_each(|event| {
        if decoder.wants_rejoin() {
            decoder.rejoin();
        }
        decoder.handle(lend(event), &mut |event| decoded.add(event))
    });
    Decoded { complete: decoder.is_complete(), error: outcome.err(), ..decoded }
}

pub fn lend(event: &Event) -> Event<&str> {
    Event { name: &event.name, data: &event.data, id: &event.id }
}

impl Decoded {
    pub fn add(&mut self, event: TurnEvent) {
        match event {
            TurnEvent::Text(text) => self.text += text,
            TurnEvent::Reasoning(text) => self.reasoning += text,
            _ => {}
        }
    }
}
