//! The request's settings, as a response repeats them. Open Responses requires each one.

use serde_json::json;

use crate::gateway::api::fields;
use crate::gateway::api::json::{Json, Object};
use crate::gateway::error::Error;

/// The fields that are repeated as they came, with their defaults.
const REPEATED: [(&str, &str); 15] = [
    ("instructions", "null"),
    ("parallel_tool_calls", "true"),
    ("metadata", "{}"),
    ("temperature", "1"),
    ("top_p", "1"),
    ("presence_penalty", "0"),
    ("frequency_penalty", "0"),
    ("top_logprobs", "0"),
    ("max_output_tokens", "null"),
    ("max_tool_calls", "null"),
    ("previous_response_id", "null"),
    ("store", "true"),
    ("safety_identifier", "null"),
    ("prompt_cache_key", "null"),
    ("background", "false"),
];
/// What holds whatever the request asked for.
const FIXED: &str = r#""truncation":"disabled","service_tier":"default","#;
const EFFORTS: [&str; 5] = ["none", "low", "medium", "high", "xhigh"];

/// The settings as JSON fields on one line, each with a comma after it.
pub(super) fn settings(request: &Object) -> Result<String, Error> {
    let tools: Result<Vec<_>, _> = request.list("tools")?.into_iter().map(tool).collect();
    let shaped = [
        ("tools", format!("[{}]", tools?.join(","))),
        ("tool_choice", tool_choice(request.get("tool_choice"))?),
        ("text", text(request)?),
        ("reasoning", reasoning(request)),
    ];
    let shaped = shaped.iter().map(|(key, json)| (*key, json.as_str()));
    let repeated = REPEATED.map(|(key, default)| (key, or(request, key, default)));
    let mut settings = FIXED.to_owned();
    for (key, json) in shaped.chain(repeated) {
        settings.extend(["\"", key, "\":"]);
        // An event is one line, and a raw line break in JSON is only ever white space.
        settings.extend(json.split(['\n', '\r']).chain([","]));
    }
    Ok(settings)
}

fn or<'a>(object: &Object<'a>, key: &str, default: &'a str) -> &'a str {
    object.get(key).map_or(default, Json::text)
}

fn tool(json: Json) -> Result<String, Error> {
    let (kind, tool) = fields::unnest(json)?;
    if kind != "function" {
        return Ok(json.text().to_owned());
    }
    Ok(format!(
        r#"{{"type":"function","name":{},"description":{},"parameters":{},"strict":{}}}"#,
        or(&tool, "name", "null"),
        or(&tool, "description", "null"),
        or(&tool, "parameters", "null"),
        or(&tool, "strict", "true"),
    ))
}

fn tool_choice(choice: Option<Json>) -> Result<String, Error> {
    let Some(choice) = choice else { return Ok(r#""auto""#.into()) };
    if choice.is_string() {
        return Ok(choice.text().to_owned());
    }
    let (kind, details) = fields::unnest(choice)?;
    Ok(match kind.as_str() {
        "function" => format!(r#"{{"type":"function","name":{}}}"#, or(&details, "name", "null")),
        "allowed_tools" => format!(
            r#"{{"type":"allowed_tools","mode":{},"tools":{}}}"#,
            or(&details, "mode", r#""auto""#),
            or(&details, "tools", "[]"),
        ),
        _ => choice.text().to_owned(),
    })
}

fn text(request: &Object) -> Result<String, Error> {
    let Some(format) = request.object("text")?.and_then(|text| text.get("format")) else {
        return Ok(r#"{"format":{"type":"text"}}"#.into());
    };
    let (kind, details) = fields::unnest(format)?;
    if kind != "json_schema" {
        return Ok(json!({"format": {"type": kind}}).to_string());
    }
    // Open Responses allows only null for the schema here.
    Ok(format!(
        r#"{{"format":{{"type":"json_schema","name":{},"description":{},"schema":null,"strict":true}}}}"#,
        or(&details, "name", r#""""#),
        or(&details, "description", "null"),
    ))
}

fn reasoning(request: &Object) -> String {
    let settings = request.get("reasoning").and_then(|settings| settings.object().ok());
    let effort = settings.and_then(|settings| settings.string("effort").ok());
    let effort = effort.filter(|effort| EFFORTS.contains(&effort.as_str()));
    json!({"effort": effort, "summary": null}).to_string()
}
