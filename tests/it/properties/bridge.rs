//! The tool bridge loses no text and leaks no markup, wherever the chunks break.

use std::sync::{Arc, LazyLock};

use serde_json::{Value, json};
use tabtape::gateway::api;
use tabtape::gateway::bridge::TAG;
use tabtape::gateway::conversation::{Conversation, Output};
use tabtape::gateway::prompt::FollowUp;
use tabtape::gateway::reply::{Next, Reply};
use tabtape::model::TurnEvent;

/// What a client gets from one turn, and what the gateway does next.
#[derive(Debug, Default, PartialEq)]
pub struct Outcome {
    pub text: String,
    pub reasoning: String,
    /// Each call's name and arguments.
    pub calls: Vec<(String, String)>,
    pub follow_up: Option<FollowUp>,
    pub error: Option<String>,
}

pub static CONVERSATION: LazyLock<Arc<Conversation>> = LazyLock::new(|| {
    let text = json!({"type": "string"});
    let edit = json!({"type": "object", "properties": {"line": {"type": "integer"}}});
    offering(&json!([
        tool("read", json!({"path": text, "limit": {"type": "integer"}}), &["path"]),
        tool("write", json!({"path": text, "content": text}), &["path", "content"]),
        tool("run_shell", json!({"command": text, "quiet": {"type": "boolean"}}), &["command"]),
        tool("list", json!({"path": text, "order": {"enum": ["name", "size"]}}), &[]),
        tool("edit", json!({"edits": {"type": "array", "items": edit}, "id": text}), &[]),
    ]))
});

fn tool(name: &str, properties: Value, required: &[&str]) -> Value {
    let parameters = json!({"type": "object", "properties": properties, "required": required});
    json!({"type": "function", "function": {"name": name, "parameters": parameters}})
}

/// A conversation with these tools, which are in Chat's form.
pub fn offering(tools: &Value) -> Arc<Conversation> {
    let messages = json!([{"role": "user", "content": "Hi"}]);
    let request = json!({"model": "m", "messages": messages, "tools": tools}).to_string();
    api::read(request.as_bytes(), api::chat::decode).unwrap().conversation.into()
}

pub fn holds(input: &[u8]) {
    let text = String::from_utf8_lossy(input);
    let outcome = play_any_split(&CONVERSATION, &text);
    let mut written = text.chars();
    let is_in_order = outcome.text.chars().all(|next| written.any(|other| other == next));
    assert!(is_in_order, "text was invented or reordered: {outcome:?}");
    if !text.contains(['<', '{', '[', '(', '◁']) && !text.trim().is_empty() {
        assert_eq!(outcome.text, text);
    }

    // Any text at all is safe inside a string, and prose around a call stays prose. Written with
    // `\u` escapes, it cannot be taken for a Windows path.
    let content = serde_json::to_string(&text).unwrap().replace(":\\", r"\u003a\");
    let call = format!(r#"{{"name":"write","arguments":{{"path":"a","content":{content}}}}}"#);
    let prose = format!("a{}z.\n", text.replace(['`', '~', '<', '{', '[', '('], " "));
    let outcome = play_any_split(&CONVERSATION, &format!("{prose}<{TAG}>{call}</{TAG}>{prose}"));
    assert_eq!(outcome.text, prose.repeat(2));
    let [(_, arguments)] = &outcome.calls[..] else { panic!("{outcome:?}") };
    assert_eq!(serde_json::from_str::<Value>(arguments).unwrap()["content"], *text);
}

/// The outcome of one turn, which must be the same for every size of chunk.
pub fn play_any_split(conversation: &Arc<Conversation>, text: &str) -> Outcome {
    let characters = Vec::from_iter(text.chars());
    let whole = play(conversation, [text.to_owned()]);
    for size in [1, 2, 5, 19, characters.len() / 2 + 1] {
        let split = play(conversation, characters.chunks(size).map(String::from_iter));
        assert_eq!(split, whole, "{text:?} in chunks of {size}");
    }
    whole
}

pub fn play(conversation: &Arc<Conversation>, chunks: impl IntoIterator<Item = String>) -> Outcome {
    let mut reply = Reply::new(conversation.clone(), 1);
    chunks.into_iter().for_each(|chunk| reply.handle(TurnEvent::Text(&chunk)));
    let mut outcome = Outcome::default();
    match reply.end_turn(&[]) {
        Ok(Next::Finish(_)) => {}
        Ok(Next::FollowUp(follow_up)) => outcome.follow_up = Some(follow_up),
        Err(error) => outcome.error = Some(error.message),
    }
    for output in reply.outputs() {
        match output {
            Output::Text(text) => outcome.text += &text,
            Output::Reasoning(text) => outcome.reasoning += &text,
            Output::Call(call) => outcome.calls.push((call.name.bare, call.arguments)),
        }
    }
    outcome
}
