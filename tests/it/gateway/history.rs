//! What each kind of past message, part and item becomes in the conversation.

use serde_json::{Value, json};
use tabtape::gateway::api::{self, Decoded};
use tabtape::gateway::conversation::{Part, Role};
use tabtape::gateway::{Error, prompt};

/// One line for each message, or the refusal.
fn transcript(decoded: Result<Decoded, Error>) -> String {
    let conversation = match decoded {
        Ok(decoded) => decoded.conversation,
        Err(refusal) => return refusal.message,
    };
    let lines = conversation.messages.iter().map(|message| {
        let speaker = match &message.role {
            Role::Tool { call_id, is_error, .. } => {
                let outcome = if *is_error { "Error" } else { "Result" };
                format!("{outcome} of {}", call_id.as_deref().unwrap_or("no call"))
            }
            role => format!("{role:?}"),
        };
        let parts = message.parts.iter().map(|part| match part {
            Part::Text(text) => text.clone(),
            Part::Call(call) => format!("{} calls {} {}", call.id, call.name.bare, call.arguments),
            Part::Media(media) => format!("{media:?}"),
        });
        format!("{speaker}: {}", Vec::from_iter(parts).join(" | "))
    });
    Vec::from_iter(lines).join("\n")
}

fn responses(input: &str) -> Result<Decoded, Error> {
    let body = format!(r#"{{"model": "m", "input": [{input}]}}"#);
    api::read(body.as_bytes(), |request| api::responses::decode(request, &Default::default()))
}

/// Each row is an item of a Responses request, and its transcript.
#[track_caller]
fn check_items(rows: &[(&str, &str)]) {
    for (item, expected) in rows {
        assert_eq!(transcript(responses(item)), *expected, "{item}");
    }
}

#[test]
fn a_past_call_of_a_vendor_s_tool_is_shown_as_a_function_call() {
    check_items(&[
        (
            r#"{"type": "shell_call", "call_id": "c", "action": {"commands": ["ls"]}}"#,
            r#"Assistant: c calls shell {"commands": ["ls"]}"#,
        ),
        (
            r#"{"type": "local_shell_call", "call_id": "c", "action": {"command": ["ls"]}}"#,
            r#"Assistant: c calls local_shell {"command": ["ls"]}"#,
        ),
        (
            r#"{"type": "apply_patch_call", "call_id": "c", "operation": {"path": "a"}}"#,
            r#"Assistant: c calls apply_patch {"path": "a"}"#,
        ),
    ]);
}

#[test]
fn an_output_names_its_call_and_says_whether_it_failed() {
    check_items(&[
        (
            r#"{"type": "apply_patch_call_output", "call_id": "c", "status": "failed", "output": "No."}"#,
            "Error of c: No.",
        ),
        (
            r#"{"type": "apply_patch_call_output", "call_id": "c", "status": "completed", "output": "Yes."}"#,
            "Result of c: Yes.",
        ),
        (r#"{"type": "local_shell_call_output", "id": "c", "output": "a"}"#, "Result of c: a"),
        (
            r#"{"type": "function_call_output", "id": "item", "output": "a"}"#,
            "Result of no call: a",
        ),
        (
            r#"{"type": "shell_call_output", "call_id": "c", "output": [
                {"stdout": "a", "stderr": "b", "outcome": {"type": "exit", "exit_code": 2}},
                {"stdout": "", "stderr": "", "outcome": {"type": "timeout"}}
            ]}"#,
            "Result of c: a | (Standard error)\nb | (Exit code 2) | (It timed out)",
        ),
    ]);
}

#[test]
fn a_hosted_search_and_a_change_of_effort_are_skipped() {
    for item in [
        r#"{"type": "tool_search_call", "execution": "server", "call_id": "c", "arguments": {}}"#,
        r#"{"type": "tool_search_output", "execution": "server", "call_id": "c", "tools": []}"#,
        r#"{"type": "configuration_update", "reasoning": {"effort": "high"}}"#,
    ] {
        let input = format!(r#"{item}, {{"role": "user", "content": "Hi"}}"#);
        assert_eq!(transcript(responses(&input)), "User: Hi", "{item}");
    }
}

#[test]
fn a_change_of_the_output_format_or_the_tools_is_refused() {
    let refusal = r#"`input[0]`: an item of type "configuration_update" is not supported"#;
    check_items(&[
        (r#"{"type": "configuration_update", "text": {}}"#, refusal),
        (r#"{"type": "configuration_update", "tools": []}"#, refusal),
    ]);
}

#[test]
fn the_time_is_an_instruction_and_a_message_with_an_id_is_no_reference() {
    check_items(&[
        (r#"{"type": "current_time_reminder", "current_time": "noon"}"#, "System: It is now noon."),
        (r#"{"id": "msg_1", "role": "user", "content": "Hi"}"#, "User: Hi"),
    ]);
}

#[test]
fn a_refusal_is_text_and_so_is_what_codex_only_calls_encrypted() {
    check_items(&[
        (
            r#"{"role": "assistant", "content": [{"type": "refusal", "refusal": "I cannot."}]}"#,
            "Assistant: I cannot.",
        ),
        (
            r#"{"role": "user", "content": [{"type": "encrypted_content", "encrypted_content": "Go."}]}"#,
            "User: Go.",
        ),
        (
            r#"{"role": "user", "content": [{"type": "encrypted_content", "encrypted_content": "gAAAAAB"}]}"#,
            "`input[0].content[0]`: it was encrypted by OpenAI, and cannot be read here",
        ),
    ]);
}

#[test]
fn a_part_that_cannot_be_read_is_refused_but_leaves_a_note_in_a_past_answer() {
    check_items(&[
        (
            r#"{"role": "user", "content": [{"type": "audio"}]}"#,
            r#"`input[0].content[0]`: a part of type "audio" is not supported"#,
        ),
        (
            r#"{"role": "assistant", "content": [{"type": "audio"}]}"#,
            r#"Assistant: [This audio part was omitted: a part of type "audio" is not supported]"#,
        ),
    ]);
}

#[test]
fn a_compaction_trigger_asks_for_a_summary_as_the_last_message() {
    let input = r#"{"role": "user", "content": "Hi"}, {"type": "compaction_trigger"}"#;
    assert_eq!(
        transcript(responses(input)),
        format!("User: Hi\nUser: {}", prompt::SUMMARY_REQUEST)
    );
}

#[test]
fn the_raw_text_of_a_past_chat_call_becomes_its_input() {
    for call in [
        r#"{"id": "c", "type": "custom", "custom": {"name": "patch", "input": "+a"}}"#,
        r#"{"id": "c", "type": "function", "function": {"name": "patch", "arguments": "+a"}}"#,
    ] {
        let body = json!({
            "model": "m",
            "tools": [{"type": "custom", "name": "patch"}],
            "messages": [{"role": "assistant", "tool_calls": [call.parse::<Value>().unwrap()]}],
        });
        let decoded = api::read(body.to_string().as_bytes(), api::chat::decode);
        assert_eq!(transcript(decoded), r#"Assistant: c calls patch {"input":"+a"}"#, "{call}");
    }
}
