//! The ways in which gateways ask a model to write a tool call, since Tabbit has no `tools` field.

use std::fmt::Write;
use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::plan::Piece;

/// A convention for writing tool calls in the answer's text.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Dialect {
    /// A line `<<CALL_a1b2c3>>`, taken from the prompt, then `<invoke>` elements.
    TriggerXml,
    /// The same after `__CALL_a1b2c3d4__`.
    UnderscoreTrigger,
    /// `<tool_call>{"name":"f","arguments":{}}</tool_call>`
    TaggedJson,
    /// `<dsh_function_call>{"name":"f","arguments":{}}</dsh_function_call>`
    #[default]
    DshJson,
    /// `<dsh_function_call name="f">`, with each string argument in a CDATA section.
    DshRaw,
    /// The whole reply is one JSON object with a `stop_reason` and `content` blocks.
    WholeReply,
}

impl Dialect {
    /// What a model that was given `prompt` writes for `pieces`, piece by piece.
    pub fn write(self, pieces: &[Piece], prompt: &str) -> Vec<String> {
        if self == Self::WholeReply {
            return vec![whole_reply(pieces)];
        }
        let mut trigger = self.trigger(prompt);
        let write = |piece: &Piece| {
            let (name, arguments) = match piece {
                Piece::Text(text) => return text.clone(),
                Piece::Call { name, arguments } => (name, arguments),
            };
            let call = json!({ "name": name, "arguments": arguments });
            match self {
                Self::TaggedJson => format!("<tool_call>{call}</tool_call>"),
                Self::DshJson => format!("<dsh_function_call>{call}</dsh_function_call>"),
                Self::DshRaw => raw_strings(name, arguments),
                _ => {
                    let line = trigger.take().map(|trigger| format!("\n{trigger}\n"));
                    line.unwrap_or_default() + &invoke(name, arguments, prompt)
                }
            }
        };
        pieces.iter().map(write).collect()
    }

    /// The trigger that the prompt chose. With none, a model could only leave it out.
    fn trigger(self, prompt: &str) -> Option<&str> {
        static TRIGGER: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new("<<CALL_[0-9a-f]{6}>>|__CALL_[0-9a-f]{8}__").expect("the pattern is valid")
        });
        let first = match self {
            Self::TriggerXml => '<',
            Self::UnderscoreTrigger => '_',
            _ => return None,
        };
        TRIGGER.find_iter(prompt).map(|found| found.as_str()).find(|text| text.starts_with(first))
    }
}

fn invoke(name: &str, arguments: &Value, prompt: &str) -> String {
    // One gateway lists tools with a prefix, to keep them apart from Tabbit's own.
    let prefix = if prompt.contains(&format!("cc_{name}")) { "cc_" } else { "" };
    let mut text = format!("<invoke name=\"{prefix}{name}\">\n");
    for (key, value) in arguments.as_object().into_iter().flatten() {
        let value = value.as_str().map_or_else(|| value.to_string(), String::from);
        let _ = writeln!(text, "<parameter name=\"{key}\">{value}</parameter>");
    }
    text + "</invoke>\n"
}

fn raw_strings(name: &str, arguments: &Value) -> String {
    let (mut others, mut strings) = (Map::new(), String::new());
    for (key, value) in arguments.as_object().into_iter().flatten() {
        match value.as_str() {
            // Nothing can escape the end of a CDATA section, so such a string stays in the JSON.
            Some(text) if !text.contains("]]>") => {
                let _ =
                    write!(strings, "<dsh_string name=\"{key}\"><![CDATA[{text}]]></dsh_string>");
            }
            _ => _ = others.insert(key.clone(), value.clone()),
        }
    }
    let others = Value::Object(others);
    format!(
        "<dsh_function_call name=\"{name}\"><dsh_arguments>{others}</dsh_arguments>\
         {strings}</dsh_function_call>"
    )
}

fn whole_reply(pieces: &[Piece]) -> String {
    let block = |(n, piece): (usize, &Piece)| match piece {
        Piece::Text(text) => json!({ "type": "text", "text": text }),
        Piece::Call { name, arguments } => {
            let id = format!("toolu_{n}");
            json!({ "type": "tool_use", "id": id, "name": name, "input": arguments })
        }
    };
    let calls = pieces.iter().any(|piece| matches!(piece, Piece::Call { .. }));
    let content: Vec<_> = (1..).zip(pieces).map(block).collect();
    json!({ "stop_reason": if calls { "tool_use" } else { "end_turn" }, "content": content })
        .to_string()
}
