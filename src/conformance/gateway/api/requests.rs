//! Writes a case's request in each API's own form.

use serde_json::{Value, json};

use super::Api::{self, Chat, Messages, Responses};
use crate::conformance::gateway::case::{Ask, Content, Message, Part, Tool};

/// The request of a case that gives none. Unscripted cassettes answer it.
const COUNT: &str = "Count from one to thirty, in digits.";

/// Messages requires a limit. This one is far above any scripted answer.
const ROOMY_LIMIT: u64 = 64_000;

impl Api {
    /// The body for `ask`, with its `${…}` holes still open.
    pub fn request(self, ask: &Ask, tools: &[Tool], stream: bool) -> Value {
        let user = match ask.user.clone().unwrap_or(Content::Text(COUNT.to_owned())) {
            Content::Text(text) => Content::Text(text + " ${tape}"),
            Content::Parts(parts) => {
                Content::Parts([parts, vec![Part::Text(" ${tape}".to_owned())]].concat())
            }
        };
        let user = Message::User(user);
        let messages = ask.history.iter().chain([&user]).chain(&ask.then);
        let messages = Vec::from_iter(messages.flat_map(|message| self.message(message)));
        let tools =
            (!tools.is_empty()).then(|| Value::from_iter(tools.iter().map(|tool| self.tool(tool))));
        let stop = Some(&ask.stop).filter(|stop| !stop.is_empty());
        let system = ask.system.as_ref().map(|text| said("system", json!(text)));
        let format = ask.json_schema.as_ref().map(|schema| self.output_format(schema));
        let mut body = match self {
            Chat => json!({
                "messages": Value::from_iter(system.into_iter().chain(messages)),
                "parallel_tool_calls": ask.parallel_calls,
                "max_tokens": ask.max_tokens,
                "stop": stop,
                "response_format": format,
                "stream_options": (ask.usage && stream).then(|| json!({ "include_usage": true })),
            }),
            Responses => json!({
                "instructions": ask.system,
                "input": messages,
                "parallel_tool_calls": ask.parallel_calls,
                "max_output_tokens": ask.max_tokens,
                "text": format,
                "reasoning": ask.reasoning.then(|| json!({ "summary": "auto" })),
            }),
            Messages => json!({
                "system": ask.system,
                "messages": messages,
                "max_tokens": ask.max_tokens.unwrap_or(ROOMY_LIMIT),
                "stop_sequences": stop,
                "output_config": format,
                "thinking": ask.reasoning.then(|| json!({ "type": "adaptive" })),
            }),
        };
        body["model"] = ask.model.as_deref().unwrap_or("${model}").into();
        body["tools"] = tools.into();
        body["tool_choice"] = self.tool_choice(ask);
        body["stream"] = stream.into();
        if let Value::Object(fields) = &mut body {
            fields.retain(|key, value| !value.is_null() && !ask.without.contains(key));
            fields.extend(ask.with.clone());
        }
        body
    }

    fn output_format(self, schema: &Value) -> Value {
        let named = json!({ "name": "answer", "schema": schema });
        match self {
            Chat => json!({ "type": "json_schema", "json_schema": named }),
            Responses => json!({ "format": typed("json_schema", named) }),
            Messages => json!({ "format": { "type": "json_schema", "schema": schema } }),
        }
    }

    fn message(self, message: &Message) -> Vec<Value> {
        vec![match (self, message) {
            (_, Message::User(content)) => said("user", self.content(content)),
            (_, Message::Assistant(text)) => said("assistant", json!(text)),

            (Chat, Message::Reasoned { reasoning, text }) => {
                json!({ "role": "assistant", "reasoning_content": reasoning, "content": text })
            }
            (Responses, Message::Reasoned { reasoning, text }) => {
                let summary = json!([{ "type": "summary_text", "text": reasoning }]);
                return vec![
                    json!({ "type": "reasoning", "id": "rs_past", "summary": summary }),
                    said("assistant", json!(text)),
                ];
            }
            (Messages, Message::Reasoned { reasoning, text }) => {
                let thinking =
                    json!({ "type": "thinking", "thinking": reasoning, "signature": "past" });
                said("assistant", json!([thinking, { "type": "text", "text": text }]))
            }

            (Chat, Message::Call { id, name, arguments }) => {
                let function = json!({ "name": name, "arguments": arguments.to_string() });
                let call = json!({ "id": id, "type": "function", "function": function });
                json!({ "role": "assistant", "content": null, "tool_calls": [call] })
            }
            (Responses, Message::Call { id, name, arguments }) => {
                let text = arguments.to_string();
                json!({ "type": "function_call", "call_id": id, "name": name, "arguments": text })
            }
            (Messages, Message::Call { id, name, arguments }) => said(
                "assistant",
                json!([{ "type": "tool_use", "id": id, "name": name, "input": arguments }]),
            ),

            (Chat, Message::Result { id, content }) => {
                json!({ "role": "tool", "tool_call_id": id, "content": self.content(content) })
            }
            (Responses, Message::Result { id, content }) => {
                let output = self.content(content);
                json!({ "type": "function_call_output", "call_id": id, "output": output })
            }
            (Messages, Message::Result { id, content }) => {
                let result = json!({ "tool_use_id": id, "content": self.content(content) });
                said("user", json!([typed("tool_result", result)]))
            }
        }]
    }

    fn content(self, content: &Content) -> Value {
        match content {
            Content::Text(text) => json!(text),
            Content::Parts(parts) => parts.iter().map(|part| self.part(part)).collect(),
        }
    }

    fn part(self, part: &Part) -> Value {
        let pdf = |data| {
            let url = format!("data:application/pdf;base64,{data}");
            json!({ "filename": "notes.pdf", "file_data": url })
        };
        let source = |kind, data| json!({ "type": "base64", "media_type": kind, "data": data });
        match (self, part) {
            (Chat | Messages, Part::Text(text)) => json!({ "type": "text", "text": text }),
            (Responses, Part::Text(text)) => json!({ "type": "input_text", "text": text }),

            (Chat | Responses, Part::Image(data)) => {
                self.part(&Part::ImageUrl(format!("data:image/png;base64,{data}")))
            }
            (Messages, Part::Image(data)) => {
                json!({ "type": "image", "source": source("image/png", data) })
            }

            (Chat, Part::ImageUrl(url)) => {
                json!({ "type": "image_url", "image_url": { "url": url } })
            }
            (Responses, Part::ImageUrl(url)) => json!({ "type": "input_image", "image_url": url }),
            (Messages, Part::ImageUrl(url)) => {
                json!({ "type": "image", "source": { "type": "url", "url": url } })
            }

            (Chat, Part::Document(data)) => json!({ "type": "file", "file": pdf(data) }),
            (Responses, Part::Document(data)) => typed("input_file", pdf(data)),
            (Messages, Part::Document(data)) => {
                json!({ "type": "document", "source": source("application/pdf", data) })
            }
        }
    }

    fn tool(self, Tool { name, description, parameters }: &Tool) -> Value {
        let key = if self == Messages { "input_schema" } else { "parameters" };
        let function = json!({ "name": name, "description": description, key: parameters });
        match self {
            Chat => json!({ "type": "function", "function": function }),
            Responses => typed("function", function),
            Messages => function,
        }
    }

    fn tool_choice(self, ask: &Ask) -> Value {
        let mut choice = match (self, ask.tool_choice.as_deref()) {
            (Messages, None) if ask.parallel_calls.is_some() => json!({ "type": "auto" }),
            (_, None) => Value::Null,
            (Chat | Responses, Some(mode @ ("none" | "auto" | "required"))) => json!(mode),
            (Messages, Some("required")) => json!({ "type": "any" }),
            (Messages, Some(mode @ ("none" | "auto"))) => json!({ "type": mode }),
            (Chat, Some(name)) => json!({ "type": "function", "function": { "name": name } }),
            (Responses, Some(name)) => json!({ "type": "function", "name": name }),
            (Messages, Some(name)) => json!({ "type": "tool", "name": name }),
        };
        if let (Messages, Some(parallel)) = (self, ask.parallel_calls) {
            choice["disable_parallel_tool_use"] = (!parallel).into();
        }
        choice
    }
}

fn said(role: &str, content: Value) -> Value {
    json!({ "role": role, "content": content })
}

fn typed(kind: &str, mut object: Value) -> Value {
    object["type"] = kind.into();
    object
}
