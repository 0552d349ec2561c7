//! Responses.

use serde_json::Value;
use tabtape::conformance::{Api, Reading};

use super::{assert_faults, faults, json, named_frames, read_body, read_text};

const RESPONSE: &str = r#"{
    "id": "r1", "object": "response", "created_at": 1, "status": "completed", "model": "m",
    "output": [], "error": null, "incomplete_details": null, "instructions": null, "tools": [],
    "tool_choice": "auto", "parallel_tool_calls": true, "metadata": {}, "temperature": 1, "top_p": 1,
    "usage": {
        "input_tokens": 1, "output_tokens": 2, "total_tokens": 3,
        "input_tokens_details": {"cached_tokens": 0, "cache_write_tokens": 0},
        "output_tokens_details": {"reasoning_tokens": 0}
    }
}"#;

// The events of one item of each kind. In a stream, the first of them is at `/2`.

const MESSAGE: &str = r#"[
    {"type": "response.output_item.added", "item": {"type": "message", "id": "i1", "content": []}},
    {"type": "response.content_part.added"},
    {"type": "response.output_text.delta", "content_index": 0, "logprobs": [], "delta": "Hi"},
    {"type": "response.output_text.done", "content_index": 0, "logprobs": [], "text": "Hi"},
    {"type": "response.content_part.done"},
    {"type": "response.output_item.done", "item": {
        "type": "message", "id": "i1", "role": "assistant", "status": "completed",
        "content": [{"type": "output_text", "text": "Hi", "annotations": [], "logprobs": []}]
    }}
]"#;

const CALL: &str = r#"[
    {"type": "response.output_item.added", "item": {
        "type": "function_call", "id": "i1", "call_id": "k1", "name": "f", "arguments": ""
    }},
    {"type": "response.function_call_arguments.delta", "delta": "{}"},
    {"type": "response.function_call_arguments.done", "arguments": "{}"},
    {"type": "response.output_item.done", "item": {
        "type": "function_call", "id": "i1", "call_id": "k1", "name": "f", "arguments": "{}",
        "status": "completed"
    }}
]"#;

const CUSTOM_CALL: &str = r#"[
    {"type": "response.output_item.added", "item": {
        "type": "custom_tool_call", "id": "i1", "call_id": "k1", "name": "f", "input": ""
    }},
    {"type": "response.custom_tool_call_input.delta", "delta": "ls"},
    {"type": "response.custom_tool_call_input.done", "input": "ls"},
    {"type": "response.output_item.done", "item": {
        "type": "custom_tool_call", "id": "i1", "call_id": "k1", "name": "f", "input": "ls"
    }}
]"#;

/// The whole of a sound stream whose one item has `item_events`.
fn stream_of(item_events: &str) -> Value {
    let about = |kind| json(&format!(r#"{{"type": "response.{kind}", "response": {RESPONSE}}}"#));
    let mut events = vec![about("created"), about("in_progress")];
    for mut event in serde_json::from_str::<Vec<Value>>(item_events).unwrap() {
        event["item_id"] = "i1".into();
        event["output_index"] = 0.into();
        events.push(event);
    }
    let mut completed = about("completed");
    completed["response"]["output"] = vec![events.last().unwrap()["item"].clone()].into();
    events.push(completed);
    for (number, event) in events.iter_mut().enumerate() {
        event["sequence_number"] = number.into();
    }
    events.into()
}

fn read_events(events: &Value) -> Reading {
    read_text(Api::Responses, &named_frames(events))
}

#[test]
fn a_finished_message_has_a_role_and_whole_parts() {
    assert_faults(
        &stream_of(MESSAGE)[8]["response"],
        |body| read_body(Api::Responses, body),
        &[
            (
                "/output/0/role",
                r#""user""#,
                &[r#"CC-44: `role` in a message item is "user", not assistant"#],
            ),
            (
                "/output/0/content/0/logprobs",
                "null",
                &["CC-44.1: `logprobs` in a text part is null, not a list"],
            ),
        ],
    );
}

#[test]
fn a_failed_response_is_an_error_and_no_answer() {
    let mut body = json(RESPONSE);
    body["status"] = "failed".into();
    body["error"] = json(r#"{"message": "No."}"#);
    let reading = read_body(Api::Responses, &body);
    assert_eq!(faults(&reading), ["CC-51: a failed response has no `error.code`"]);
    assert_eq!(reading.error.as_ref(), Some(&body["error"]));
    assert_eq!(reading.finish, None);
}

#[test]
fn a_message_starts_empty_and_its_deltas_add_up() {
    let unequal = &["CC-45: output_text.done does not hold what the deltas add up to"];
    let filled = &["CC-45: `content` in a new message is [1], not an empty list"];
    let edits = [("/2/item/content", "[1]", &filled[..]), ("/5/text", r#""Ho""#, unequal)];
    assert_faults(&stream_of(MESSAGE), read_events, &edits);
}

#[test]
fn a_call_starts_empty_and_its_deltas_add_up() {
    for (events, field, done) in [
        (CALL, "arguments", "function_call_arguments.done"),
        (CUSTOM_CALL, "input", "custom_tool_call_input.done"),
    ] {
        let filled = format!(r#"CC-47: `{field}` in a new call is "x", not empty text"#);
        let unequal = format!("CC-47: {done} does not hold what the deltas add up to");
        assert_faults(
            &stream_of(events),
            read_events,
            &[
                (&format!("/2/item/{field}"), r#""x""#, &[&filled]),
                (&format!("/4/{field}"), r#""x""#, &[&unequal]),
            ],
        );
    }
}

#[test]
fn events_are_numbered_in_order_and_name_their_items_place() {
    let jumps = &["CC-46.1: `sequence_number` does not rise by one"];
    assert_faults(
        &stream_of(MESSAGE),
        read_events,
        &[
            ("/0/sequence_number", "null", jumps),
            ("/8/sequence_number", "9", jumps),
            ("/4/output_index", "1", &["CC-46: item 0 is given the output_index 1"]),
        ],
    );
}

#[test]
fn the_last_event_repeats_each_item_exactly() {
    assert_faults(
        &stream_of(MESSAGE),
        read_events,
        &[
            (
                "/8/response/output/0/status",
                r#""in_progress""#,
                &["CC-46.1: an item has other fields in the final output"],
            ),
            (
                "/8/response/output",
                "[]",
                &["CC-49: the final output is not the items that were done"],
            ),
        ],
    );
}

#[test]
fn a_stream_ends_with_a_terminal_event() {
    let mut events = stream_of(MESSAGE);
    events.as_array_mut().unwrap().pop();
    assert_eq!(faults(&read_events(&events)), ["CC-49: the stream ends without a terminal event"]);
}
