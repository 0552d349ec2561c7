//! What the encoders write around an answer: its model, its settings, its calls and its errors.

use std::time::SystemTime;

use serde_json::Value;
use tabtape::gateway::api::{self, Decoded, Encoder, Family};
use tabtape::gateway::conversation::{Call, Finish, Form, Output, StopReason, ToolName};
use tabtape::gateway::{Error, Kind};
use tabtape::tabbit;

const MESSAGES: &[u8] =
    br#"{"model": "m", "max_tokens": 9, "messages": [{"role": "user", "content": "Hi"}]}"#;

/// A Responses request that also has `field`.
fn responses(field: &str) -> Decoded {
    let tools = r#"[{"type": "function", "name": "f"}]"#;
    let body = format!(r#"{{"model": "m", "input": "Hi", "tools": {tools}, {field}}}"#);
    api::read(body.as_bytes(), |request| api::responses::decode(request, &Default::default()))
        .unwrap()
}

fn responses_encoder() -> Box<dyn Encoder> {
    responses(r#""store": false"#).encoder
}

fn whole(mut encoder: Box<dyn Encoder>, outputs: &[Output]) -> Value {
    let finish = Finish { reason: StopReason::End, usage: Default::default() };
    serde_json::from_slice(&encoder.whole(outputs, &finish)).unwrap()
}

fn json(text: &str) -> Value {
    text.parse().unwrap()
}

#[test]
fn every_api_names_the_model_that_really_answered() {
    let chat = api::read(MESSAGES, api::chat::decode).unwrap().encoder;
    let messages = api::read(MESSAGES, api::messages::decode).unwrap().encoder;
    for mut encoder in [chat, messages, responses_encoder()] {
        encoder.name_model("Other");
        assert_eq!(whole(encoder, &[])["model"], "Other");
    }
}

#[test]
fn an_answer_is_dated_in_unix_seconds() {
    let now = || SystemTime::UNIX_EPOCH.elapsed().unwrap().as_secs();
    let before = now();
    let created = whole(responses_encoder(), &[])["created_at"].as_u64().unwrap();
    assert!((before..=now()).contains(&created), "{created}");
}

#[test]
fn a_response_repeats_its_settings_in_the_form_of_open_responses() {
    for (key, sent, repeated) in [
        (
            "tool_choice",
            r#"{"type": "function", "function": {"name": "f"}}"#,
            r#"{"type": "function", "name": "f"}"#,
        ),
        (
            "tool_choice",
            r#"{"type": "allowed_tools", "tools": []}"#,
            r#"{"type": "allowed_tools", "mode": "auto", "tools": []}"#,
        ),
        (
            "text",
            r#"{"format": {"type": "json_object"}}"#,
            r#"{"format": {"type": "json_object"}}"#,
        ),
        (
            "text",
            r#"{"format": {"type": "json_schema", "name": "n", "schema": {}}}"#,
            r#"{"format": {"type": "json_schema", "name": "n", "description": null,
                "schema": null, "strict": true}}"#,
        ),
    ] {
        let response = whole(responses(&format!(r#""{key}": {sent}"#)).encoder, &[]);
        assert_eq!(response[key], json(repeated));
    }
}

#[test]
fn a_response_has_no_reasoning_if_its_effort_is_none() {
    let hidden = ["none", "low"].map(|effort| {
        responses(&format!(r#""reasoning": {{"effort": "{effort}"}}"#)).conversation.hide_reasoning
    });
    assert_eq!(hidden, [true, false]);
}

#[test]
fn each_of_openai_s_own_tools_is_called_in_its_own_item_with_no_name() {
    for (form, arguments, expected) in [
        (
            Form::Shell,
            r#"{"commands": ["ls"]}"#,
            r#"{"type": "shell_call", "action": {"commands": ["ls"]}}"#,
        ),
        (
            Form::LocalShell,
            r#"{"command": ["ls"]}"#,
            r#"{"type": "local_shell_call", "action": {"type": "exec", "command": ["ls"], "env": {}}}"#,
        ),
        (
            Form::ApplyPatch,
            r#"{"type": "delete_file", "path": "a"}"#,
            r#"{"type": "apply_patch_call", "operation": {"type": "delete_file", "path": "a"}}"#,
        ),
    ] {
        let name = ToolName::bare("tool".into());
        let call = Call { id: "c".into(), name, arguments: arguments.into(), form };
        let item = whole(responses_encoder(), &[Output::Call(call)])["output"][0].take();
        let mut expected = json(expected);
        expected["id"] = item["id"].clone();
        expected["call_id"] = "c".into();
        expected["status"] = "completed".into();
        assert_eq!(item, expected);
    }
}

#[test]
fn an_error_has_the_type_that_each_vendor_gives_its_status() {
    for (kind, openai, anthropic) in [
        (Kind::InvalidRequest, "invalid_request_error", "invalid_request_error"),
        (Kind::WrongKey, "authentication_error", "authentication_error"),
        (Kind::BodyTooLarge, "invalid_request_error", "request_too_large"),
        (Kind::Upstream, "server_error", "api_error"),
        (Kind::Overloaded, "server_error", "overloaded_error"),
    ] {
        let types = [Family::OpenAi, Family::Anthropic]
            .map(|family| api::error_body(&kind.because("why"), family)["error"]["type"].take());
        assert_eq!(types, [openai, anthropic], "{kind:?}");
    }
}

#[test]
fn a_silent_or_stalled_upstream_is_a_timeout() {
    let wait = std::time::Duration::from_secs(1);
    for cause in [tabbit::Error::Silence(wait), tabbit::Error::Stalled(wait)] {
        assert_eq!(Error::from(cause).kind.code(), "upstream_timeout");
    }
}
