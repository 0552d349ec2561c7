//! The events besides text: what each one means for the turn, on v1 and v3.

use serde_json::json;
use tabtape::sse::Event;
use tabtape::tabbit::{TurnEvent, v1, v3};

use super::decoders::frame;
use super::decoders::property::{decode_v1, decode_v3, event, lend};

/// What a v1 decoder passes on for one event.
fn on_v1(name: &str, data: &str) -> Vec<String> {
    let mut passed = Vec::new();
    let mut sink = |event: TurnEvent| passed.push(format!("{event:?}"));
    v1::Decoder::default().handle(Event { name, data, id: "" }, &mut sink).unwrap();
    passed
}

#[test]
fn a_v1_usage_event_gives_the_token_counts() {
    let counts = r#"{"input_tokens": 11, "output_tokens": 42}"#;
    assert_eq!(on_v1("usage", counts), ["Usage { input: 11, output: 42 }"]);
}

#[test]
fn only_the_widget_tool_draws_a_widget() {
    let finished = |tool: &str| {
        let data = json!({"tool_call_name": tool, "results": [{"widget_code": "<svg/>"}]});
        on_v1("tool_finish", &data.to_string())
    };
    assert_eq!(finished("show_widget"), [r#"Widget("<svg/>")"#]);
    assert!(finished("parallel_web_search").is_empty());
}

#[test]
fn a_retry_before_any_text_leaves_nothing_to_confirm() {
    for name in ["trigger_retry", "trigger_fallback"] {
        let events = [event(name, r#"{"reason": "overloaded"}"#), event("finish", "{}")];
        assert!(decode_v1(&events).complete, "{name}");
    }
}

#[test]
fn only_a_chunk_is_named_by_its_chunk_type() {
    let fails =
        |name| decode_v3(&[frame(name, "1", json!({"chunk_type": "risky"}))]).error.is_some();
    assert_eq!(["event_message_chunk", "title"].map(fails), [true, false]);
}

#[test]
fn an_event_that_says_nothing_of_the_answer_may_be_unreadable() {
    let events = [event("run_started", "{"), frame("run_completed", "1", json!({}))];
    assert!(decode_v3(&events).complete);
}

#[test]
fn a_delta_s_text_is_taken_before_its_chunk_s() {
    let both = json!({"delta": "a", "chunk_payload": {"content": "b"}});
    assert_eq!(decode_v3(&[frame("assistant_message_delta", "1", both)]).text, "a");
}

#[test]
fn a_run_has_begun_with_its_own_first_event() {
    let mut decoder = v3::Decoder::new(Some("own".into()));
    let begun = ["other", "own"].map(|run| {
        let started = frame("run_started", run, json!({"run_id": run}));
        decoder.handle(lend(&started), &mut |_| {}).unwrap();
        decoder.has_begun()
    });
    assert_eq!(begun, [false, true]);
}
