//! Finds the calls in an answer's text.

use std::collections::HashMap;

use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::tabbit::uuid;
use super::{DataFault, Failure, Gateway};

pub const OPEN: &str = "<dsh_function_call>";
pub const CLOSE: &str = "</dsh_function_call>";

/// Takes from `held` the text that cannot be part of a call.
pub fn take_plain_text(held: &mut String) -> String {
    let may_open = |start: &usize| {
        let rest = &held[*start..];
        rest.starts_with(OPEN) || OPEN.starts_with(rest)
    };
    let end = held.match_indices('<').map(|(start, _)| start).find(may_open);
    held.drain(..end.unwrap_or(held.len())).collect()
}

impl Gateway {
    /// Splits the end of an answer into its text and its calls.
    pub(super) fn take_calls(
        &self,
        mut rest: &str,
        tools: &[Value],
    ) -> Result<(String, Vec<Value>), Failure> {
        let mut text = String::new();
        let mut calls = Vec::new();
        while let Some((before, call)) = rest.split_once(OPEN) {
            text += before;
            let (object, after) = call.split_at(self.object_length(call).ok_or_else(broken)?);
            calls.push(self.call(object, tools)?);
            rest = after.trim_start().strip_prefix(CLOSE).ok_or_else(broken)?;
        }
        if !(self.has_data(DataFault::HeldTextLost) && calls.is_empty()) {
            text += rest;
        }
        Ok((text, calls))
    }

    fn object_length(&self, text: &str) -> Option<usize> {
        if self.has_data(DataFault::BracesInStrings) {
            let mut depth = 0;
            let is_end = |character| {
                depth += i32::from(character == '{') - i32::from(character == '}');
                character == '}' && depth == 0
            };
            return text.find(is_end).map(|end| end + 1);
        }
        let mut values = serde_json::Deserializer::from_str(text).into_iter::<&RawValue>();
        values.next()?.ok()?;
        Some(values.byte_offset())
    }

    fn call(&self, object: &str, tools: &[Value]) -> Result<Value, Failure> {
        let fields: HashMap<String, &RawValue> =
            serde_json::from_str(object).map_err(|_| broken())?;
        let name = fields.get("name").and_then(|name| serde_json::from_str(name.get()).ok());
        let name: String = name.ok_or_else(broken)?;
        let arguments = fields.get("arguments").map_or("{}", |arguments| arguments.get());
        let is_offered = tools.iter().any(|tool| tool["name"] == name);
        let has_strays = fields.keys().any(|key| key != "name" && key != "arguments");
        if !is_offered || has_strays || !arguments.starts_with('{') {
            return Err(broken());
        }
        Ok(json!({
            "id": format!("call_{}", uuid().replace('-', "")),
            "type": "function",
            "function": { "name": name, "arguments": self.spoil_arguments(arguments) },
        }))
    }
}

fn broken() -> Failure {
    Failure::upstream("the model wrote a tool call that cannot be used")
}
