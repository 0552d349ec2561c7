//! A conversation, flattened into one text.

use serde_json::{Value, json};

use super::designs::Labels;
use super::tools::{CLOSE, OPEN};
use super::{DataFault, Failure, Fault, Gateway};

impl Gateway {
    pub(super) fn flatten(&self, request: &Value, tools: &[Value]) -> Result<String, Failure> {
        let messages = request["messages"].as_array().filter(|messages| !messages.is_empty());
        let mut messages =
            messages.ok_or_else(|| Failure::request("messages is required"))?.clone();
        if self.has_data(DataFault::RepeatedMessage) {
            let mut seen = std::collections::HashSet::new();
            messages.retain(|message| seen.insert(message.to_string()));
        }
        let mut sections = Vec::new();
        if !tools.is_empty() {
            sections.push(self.section("system", &instructions(request, tools))?);
        }
        for message in &messages {
            let role = message["role"].as_str().unwrap_or_default();
            if !(self.has(Fault::NoSystem) && role == "system") {
                sections.push(self.section(role, &self.message_text(message)?)?);
            }
        }
        Ok(sections.join("\n\n"))
    }

    fn section(&self, role: &str, text: &str) -> Result<String, Failure> {
        let (english, chinese) = match role {
            "system" | "developer" => ("System", "系统"),
            "user" => ("User", "用户"),
            "assistant" => ("Assistant", "助手"),
            "tool" => ("Tool", "工具"),
            _ => return Err(Failure::request(format!("the role {role:?} is unknown"))),
        };
        Ok(match self.design.labels {
            _ if self.has(Fault::NoRoles) => text.into(),
            Labels::Colons => format!("{english}: {text}"),
            Labels::Tags => format!("<{role}>\n{text}\n</{role}>"),
            Labels::Chinese => format!("【{chinese}】\n{text}"),
        })
    }

    fn message_text(&self, message: &Value) -> Result<String, Failure> {
        let mut lines = Vec::new();
        if let Some(id) = message["tool_call_id"].as_str() {
            lines.push(format!("(the result of {id})"));
        }
        match &message["content"] {
            Value::Null => {}
            Value::String(text) => lines.push(self.spoil_message(text.clone())),
            Value::Array(parts) => {
                let count = if self.has_data(DataFault::FirstPartOnly) { 1 } else { parts.len() };
                for part in parts.iter().take(count) {
                    let refusal =
                        || Failure::request(format!("cannot send a {} part", part["type"]));
                    lines.push(
                        self.spoil_message(part["text"].as_str().ok_or_else(refusal)?.into()),
                    );
                }
            }
            _ => return Err(Failure::request("content is a text or a list of parts")),
        }
        for call in message["tool_calls"].as_array().into_iter().flatten() {
            let name = &call["function"]["name"];
            let arguments = call["function"]["arguments"].as_str().unwrap_or("{}");
            let id = call["id"].as_str().unwrap_or_default();
            lines.push(format!(r#"{OPEN}{{"name":{name},"arguments":{arguments}}}{CLOSE} ({id})"#));
        }
        Ok(lines.join("\n"))
    }
}

/// The functions that the model may call.
pub fn offered_tools(request: &Value) -> Result<Vec<Value>, Failure> {
    let mut tools = Vec::new();
    for tool in request["tools"].as_array().into_iter().flatten() {
        if !tool["function"]["name"].is_string() {
            return Err(Failure::request("a tool is a function with a name"));
        }
        tools.push(tool["function"].clone());
    }
    let choice = &request["tool_choice"];
    if let Some(name) = choice["function"]["name"].as_str() {
        tools.retain(|tool| tool["name"] == name);
    }
    if let Some(allowed) = choice["allowed_tools"]["tools"].as_array() {
        tools.retain(|tool| allowed.iter().any(|entry| entry["function"]["name"] == tool["name"]));
    }
    if choice == "none" {
        tools.clear();
    }
    if tools.is_empty() && demands_a_call(request) {
        return Err(Failure::request("tool_choice names no tool on offer"));
    }
    Ok(tools)
}

pub fn demands_a_call(request: &Value) -> bool {
    let choice = &request["tool_choice"];
    choice == "required"
        || choice["function"].is_object()
        || choice["allowed_tools"]["mode"] == "required"
}

fn instructions(request: &Value, tools: &[Value]) -> String {
    let example = json!({ "name": "NAME", "arguments": {} });
    let mut text = format!("To use a tool, write {OPEN}{example}{CLOSE}. The tools:");
    for tool in tools {
        text += &format!("\n{tool}");
    }
    if demands_a_call(request) {
        text += "\nYou must call a tool now.";
    }
    text
}
