//! Checks a call that the model wrote against the tools on offer.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;

use crate::gateway::conversation::{Call, Form, Tool, new_id};

/// The call in `json`, or what is wrong with it, in words for the model.
///
/// Values are passed on as they were written. Whether they fit is for the tool to say.
pub fn resolve(json: &str, tools: &[Tool]) -> Result<Call, String> {
    #[derive(Default, Deserialize)]
    struct Schema {
        required: Vec<String>,
    }
    let mut written: BTreeMap<String, Option<&RawValue>> =
        serde_json::from_str(json).map_err(|error| format!("it is not valid JSON ({error})"))?;
    let mut take = |key| written.remove(key).flatten().map(RawValue::get);
    let name: String =
        take("name").and_then(|name| serde_json::from_str(name).ok()).ok_or("it has no `name`")?;
    let tool = find(&name, tools)
        .ok_or_else(|| format!("`{name:.80}` is not one of the tools on offer"))?;

    let arguments = take("arguments").or_else(|| take("parameters")).or_else(|| take("input"));
    let arguments = match arguments {
        Some(arguments) => unquote(arguments, tool),
        None if written.keys().all(|key| key == "id" || key == "type") => "{}".into(),
        None => return Err("its arguments are not inside `arguments`".into()),
    };
    let given: BTreeMap<String, IgnoredAny> =
        serde_json::from_str(&arguments).map_err(|_| "its `arguments` is not a JSON object")?;
    let schema: Schema = tool
        .parameters
        .as_ref()
        .and_then(|schema| serde_json::from_str(schema).ok())
        .unwrap_or_default();
    if let Some(missing) = schema.required.iter().find(|key| !given.contains_key(*key)) {
        return Err(format!("`{name:.80}` needs the argument `{missing:.80}`"));
    }
    let call = Call { id: new_id("call_"), name: tool.name.clone(), arguments, form: tool.form };
    if call.form == Form::Freeform && call.input().is_none() {
        return Err(format!("the `input` of `{name:.80}` must be a string"));
    }
    Ok(call)
}

/// The tool with this name. A namespace may be left out where that is unambiguous.
fn find<'a>(name: &str, tools: &'a [Tool]) -> Option<&'a Tool> {
    let mut by_bare_name = tools.iter().filter(|tool| tool.name.bare == name);
    let only_one = by_bare_name.next().filter(|_| by_bare_name.next().is_none());
    tools.iter().find(|tool| tool.name.qualified() == name).or(only_one)
}

/// Models that learned OpenAI's format put the object in a string.
fn unquote(arguments: &str, tool: &Tool) -> String {
    match serde_json::from_str::<String>(arguments) {
        Ok(text) if tool.form == Form::Freeform && !text.starts_with("{\"input\"") => {
            Call::freeform_arguments(&text)
        }
        Ok(text) => text,
        Err(_) => arguments.into(),
    }
}
