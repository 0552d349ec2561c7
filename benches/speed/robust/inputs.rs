//! Requests, answers and files of any size.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};
use tabtape::conformance::Api;
use tabtape::fake::{Piece, Turn};

use super::caller::Form;

pub const CHAT: Form = Form { api: Api::Chat, stream: true };
pub const RESPONSES: Form = Form { api: Api::Responses, stream: true };
pub const MESSAGES: Form = Form { api: Api::Messages, stream: true };
pub const MIB: usize = 1 << 20;

/// A request and the model's answer to it.
pub struct Work {
    pub form: Form,
    pub body: Value,
    pub turn: Turn,
}

impl Work {
    /// A plain question, with `fields` added or replaced.
    pub fn asking(form: Form, fields: Value) -> Self {
        let mut body = form.body("Go on.");
        for (key, value) in fields.as_object().into_iter().flatten() {
            body[key] = value.clone();
        }
        Self { form, body, turn: Turn::default() }
    }

    /// One Chat message.
    pub fn saying(content: Value) -> Self {
        Self::asking(CHAT, json!({"messages": [{"role": "user", "content": content}]}))
    }

    /// The model answers with `text`, in deltas of `delta` bytes.
    pub fn answered(self, text: &str, delta: usize) -> Self {
        let deltas = text.as_bytes().chunks(delta).map(String::from_utf8_lossy);
        let say = deltas.map(|text| Piece::Text(text.into())).collect();
        Self { turn: Turn { say, ..Turn::default() }, ..self }
    }

    pub fn answer(form: Form, text: &str, delta: usize) -> Self {
        Self::asking(form, Value::Null).answered(text, delta)
    }
}

pub fn list(count: usize, item: impl Fn(usize) -> Value) -> Value {
    (0..count).map(item).collect()
}

pub fn prose(bytes: usize) -> String {
    String::from_iter("The quick brown fox jumps over the lazy dog.\n".chars().cycle().take(bytes))
}

pub fn call(city: &str) -> String {
    let call = json!({"name": "get_weather", "arguments": {"city": city}});
    format!("<dsh_function_call>{call}</dsh_function_call>")
}

pub fn image(bytes: usize) -> Value {
    let url = format!("data:image/png;base64,{}", BASE64_STANDARD.encode(vec![7; bytes]));
    json!({"type": "image_url", "image_url": {"url": url}})
}

pub fn function(index: usize) -> Value {
    json!({"type": "function", "function": {"name": format!("tool_{index}")}})
}

pub fn json_schema(schema: Value) -> Value {
    json!({"response_format": {"type": "json_schema", "json_schema": {"schema": schema}}})
}

/// A HAR file of `count` exchanges, each answered with `content` under `headers`.
pub fn har(count: usize, headers: Value, content: impl Fn(usize) -> Value) -> String {
    let entry = |index| {
        let cookie = json!({"name": "cookie", "value": format!("session=made-up-{index:016}")});
        let url = format!("https://api.example.com/items/{index}");
        json!({
            "request": {"method": "GET", "url": url, "headers": [cookie]},
            "response": {"status": 200, "headers": headers, "content": content(index)},
        })
    };
    json!({"log": {"entries": list(count, entry)}}).to_string()
}
