//! The events besides text that both protocols know. v3 carries them as the types of its chunks.

use serde_json::Value;

use super::{Error, Refusal, TurnEvent};

/// Tabbit runs these itself. A call to one is never the client's.
const VENDOR_TOOLS: [&str; 4] =
    ["parallel_web_search", "browser_task_tool", "show_widget", "memory_search"];

/// Events that say nothing about the answer, as far as the vendor's own parser shows.
const PASSED_OVER: [&str; 18] = [
    "ready",
    "message_start",
    "message_finish",
    "thinking_finished",
    "message_tool_call_delta",
    "tool_start",
    "title",
    "close",
    "usage",
    "ttft",
    "rag_start",
    "rag_finish",
    "compress_start",
    "compressing",
    "compress_end",
    "update",
    "task_update",
    "browser_use_start",
];

/// Passes on what the event `name` means, and returns whether it is a known one.
/// `has_text` says whether some of the answer has been passed on.
pub(super) fn handle(
    name: &str,
    data: &Value,
    has_text: bool,
    sink: &mut impl FnMut(TurnEvent),
) -> Result<bool, Error> {
    match name {
        "error" | "cancel" | "risky" => {
            return Err(Refusal::from_event(name, &data.to_string()).into());
        }
        // The answer may begin again, and what was passed on cannot be taken back.
        "trigger_retry" | "trigger_fallback" if has_text => {
            return Err(Error::Protocol(format!("`{name}` came in the middle of the answer")));
        }
        "trigger_retry" | "trigger_fallback" => {}
        // Nobody has published its data.
        "switch_model" => {
            let fields = ["model_name", "display_name", "to_model", "model", "to"];
            let mut names = fields.into_iter().filter_map(|field| data[field].as_str());
            sink(TurnEvent::OtherModel(names.find(|name| !name.is_empty()).unwrap_or("unknown")));
        }
        "message_tool_calls" => {
            let Some(calls) = data["tool_calls"].as_array() else { return Ok(false) };
            calls.iter().for_each(|call| tool_call(&call["function"], sink));
        }
        "tool_finish" if data["tool_call_name"] == "show_widget" => {
            let results = data["results"].as_array().into_iter().flatten();
            let widgets = results.filter_map(|result| result["widget_code"].as_str());
            widgets.map(TurnEvent::Widget).for_each(sink);
        }
        "tool_finish" => {}
        _ => return Ok(PASSED_OVER.contains(&name)),
    }
    Ok(true)
}

pub(super) fn usage(counts: &Value) -> Option<TurnEvent<'static>> {
    Some(TurnEvent::Usage {
        input: counts["input_tokens"].as_u64()?,
        output: counts["output_tokens"].as_u64()?,
    })
}

fn tool_call(function: &Value, sink: &mut impl FnMut(TurnEvent)) {
    let Some(name) = function["name"].as_str() else { return };
    let arguments = match &function["arguments"] {
        Value::String(text) => text.clone(),
        Value::Null => String::new(),
        object => object.to_string(),
    };
    // A call is reported to come with no arguments first, and whole later.
    if !VENDOR_TOOLS.contains(&name) && !arguments.trim().is_empty() {
        sink(TurnEvent::ToolCall { name, arguments: &arguments });
    }
}
