//! Anthropic Messages.

use serde_json::Value;
use tabtape::conformance::{Api, Reading};

use super::{assert_faults, faults, json, named_frames, read_text};

const EVENTS: &str = r#"[
    {"type": "message_start", "message": {
        "id": "m1", "type": "message", "role": "assistant", "model": "m", "content": [],
        "usage": {"input_tokens": 1, "output_tokens": 0}
    }},
    {"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": ""}},
    {"type": "content_block_delta", "index": 0, "delta": {"type": "text_delta", "text": "Hi"}},
    {"type": "content_block_stop", "index": 0},
    {"type": "content_block_start", "index": 1, "content_block": {
        "type": "tool_use", "id": "k1", "name": "f", "input": {}
    }},
    {"type": "content_block_stop", "index": 1},
    {"type": "message_delta", "usage": {"output_tokens": 2}, "delta": {
        "stop_reason": "tool_use", "stop_sequence": null
    }},
    {"type": "message_stop"}
]"#;

fn read_events(events: &Value) -> Reading {
    read_text(Api::Messages, &named_frames(events))
}

#[test]
fn a_block_starts_empty() {
    assert_faults(
        &json(EVENTS),
        read_events,
        &[
            (
                "/1/content_block/text",
                r#""Hi""#,
                &[r#"CC-59: `text` in a new text block is "Hi", not empty text"#],
            ),
            (
                "/4/content_block/input",
                r#"{"a": 1}"#,
                &["CC-60: a tool_use block starts with its input filled"],
            ),
            (
                "/4/content_block/input",
                r#""""#,
                &[r#"CC-60: `input` in a new tool_use block is "", not an object"#],
            ),
        ],
    );
}

#[test]
fn a_stream_ends_with_message_stop() {
    let mut events = json(EVENTS);
    events.as_array_mut().unwrap().pop();
    assert_eq!(faults(&read_events(&events)), ["CC-58: the stream ends without message_stop"]);
}
