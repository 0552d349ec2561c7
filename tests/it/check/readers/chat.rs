//! Chat Completions.

use serde_json::Value;
use tabtape::conformance::{Api, Reading};

use super::{assert_faults, faults, json, read_body, read_text};

const COMPLETION: &str = r#"{
    "id": "c1", "object": "chat.completion", "created": 1700000000, "model": "m",
    "choices": [{
        "index": 0, "logprobs": null, "finish_reason": "stop",
        "message": {"role": "assistant", "content": "Hi", "refusal": null}
    }]
}"#;

/// The choice of each chunk of an answer that makes a call.
const CHOICES: &str = r#"[
    {"index": 0, "finish_reason": null, "delta": {"role": "assistant"}},
    {"index": 0, "finish_reason": null, "delta": {}},
    {"index": 0, "finish_reason": null, "delta": {"tool_calls": [
        {"index": 0, "id": "k1", "type": "function", "function": {"name": "f", "arguments": "{"}}
    ]}},
    {"index": 0, "finish_reason": null, "delta": {"tool_calls": [
        {"index": 0, "id": null, "function": {"name": null, "arguments": "}"}}
    ]}},
    {"index": 0, "finish_reason": "tool_calls", "delta": {}}
]"#;

fn read_choices(choices: &Value) -> Reading {
    let head = r#""id": "c1", "object": "chat.completion.chunk", "created": 1, "model": "m""#;
    let chunk = |choice| format!("data: {{{head}, \"choices\": [{choice}]}}\n\n");
    let chunks = String::from_iter(choices.as_array().unwrap().iter().map(chunk));
    read_text(Api::Chat, &(chunks + "data: [DONE]\n\n"))
}

#[test]
fn a_completion_has_a_name_and_was_created_at_a_time_in_seconds() {
    assert_faults(
        &json(COMPLETION),
        |body| read_body(Api::Chat, body),
        &[
            ("/id", r#""""#, &[r#"CC-33: `id` in the completion is "", not a name"#]),
            ("/id", "7", &["CC-33: `id` in the completion is 7, not a name"]),
            ("/created", "99999999999", &[]),
            ("/created", "100000000000", &["CC-33: `created` is not in seconds"]),
        ],
    );
}

#[test]
fn a_message_without_a_finish_reason_is_still_an_answer_but_no_message_is_none() {
    let mut body = json(COMPLETION);
    body["choices"][0]["finish_reason"] = Value::Null;
    let reading = read_body(Api::Chat, &body);
    assert_eq!(faults(&reading), ["CC-33: `finish_reason` in the choice is null, not a name"]);
    assert_eq!(reading.finish.as_deref(), Some("stop"));

    body["choices"][0]["message"] = Value::Null;
    assert_eq!(read_body(Api::Chat, &body).finish, None);
}

#[test]
fn deltas_are_joined_and_an_empty_one_is_a_keep_alive() {
    let reading = read_choices(&json(CHOICES));
    assert_eq!(reading.calls, [json(r#"{"id": "k1", "name": "f", "arguments": {}}"#)]);
    assert_eq!(reading.keepalives, 1);
}

#[test]
fn a_later_delta_of_a_call_repeats_neither_its_id_nor_its_name() {
    let repeats = &["CC-36: a later delta repeats the call's id or name"];
    assert_faults(
        &json(CHOICES),
        read_choices,
        &[
            ("/3/delta/tool_calls/0/id", r#""k1""#, repeats),
            ("/3/delta/tool_calls/0/function/name", r#""f""#, repeats),
            ("/3/delta/tool_calls/0/function/name", r#""""#, &[]),
        ],
    );
}

#[test]
fn no_choice_follows_the_finish_reason() {
    for (copied, fault) in [
        (4, "CC-35: a second finish reason is sent"),
        (1, "CC-35: a delta follows the finish reason"),
    ] {
        let mut choices = json(CHOICES);
        let late = choices[copied].clone();
        choices.as_array_mut().unwrap().push(late);
        assert_eq!(faults(&read_choices(&choices)), [fault]);
    }
}
