//! The suite's reader for each API: a sound reply breaks no rule, and one edit breaks its own.

mod chat;
mod errors;
mod messages;
mod responses;

use serde_json::Value;
use tabtape::conformance::{Api, Reading};

/// A JSON pointer, the JSON to put there, and the faults that this makes.
type Edit<'a> = (&'a str, &'a str, &'a [&'a str]);

fn json(text: &str) -> Value {
    text.parse().unwrap()
}

fn read_body(api: Api, body: &Value) -> Reading {
    let mut reading = Reading::default();
    api.read_body(body, &mut reading);
    reading
}

/// Reads a stream that has ended.
fn read_text(api: Api, stream: &str) -> Reading {
    let mut reading = Reading::default();
    api.read_stream(stream.as_bytes(), true, false, &mut reading);
    reading
}

/// A frame for each event in the list, with its type as the event line.
fn named_frames(events: &Value) -> String {
    let frame =
        |event: &Value| format!("event: {}\ndata: {event}\n\n", event["type"].as_str().unwrap());
    events.as_array().unwrap().iter().map(frame).collect()
}

/// Each broken rule, and how.
fn faults(reading: &Reading) -> Vec<String> {
    reading.violations.iter().map(|(rule, fault)| format!("{rule}: {fault}")).collect()
}

/// `read` finds nothing in `sound`, and after each edit exactly that edit's faults.
#[track_caller]
fn assert_faults(sound: &Value, read: fn(&Value) -> Reading, edits: &[Edit]) {
    assert_eq!(faults(&read(sound)), [""; 0]);
    for (pointer, replacement, expected) in edits {
        let mut edited = sound.clone();
        *edited.pointer_mut(pointer).expect(pointer) = json(replacement);
        assert_eq!(faults(&read(&edited)), *expected, "with {replacement} at {pointer}");
    }
}
