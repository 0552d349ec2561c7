//! `POST /v1/chat/completions`: reading the request.

mod encode;

use std::collections::HashSet;
use std::sync::Arc;

use super::fields::tools::OfferedTools;
use super::fields::{self, Api, parts};
use super::json::{Json, Object};
use super::{Decoded, responses};
use crate::gateway::conversation::{Call, Conversation, Form, Message, Part, Role, ToolName};
use crate::gateway::error::Error;

pub fn decode(request: &Object) -> Result<Decoded, Error> {
    if let Some(choices) = request.get("n").filter(|choices| choices.read() != Ok(1.0)) {
        return Err(choices.invalid("only one choice can be generated"));
    }
    if let Some(functions) = request.get("functions") {
        return Err(functions.invalid("use `tools`"));
    }
    // Cursor sends a Responses request to this route, and reads a Chat answer.
    let conversation = match (request.get("messages"), request.get("input")) {
        (None, Some(_)) => responses::conversation_for_chat(request)?,
        _ => conversation(request)?,
    };
    let options = request.object("stream_options")?;
    let include_usage = options.map_or(Ok(None), |options| options.optional("include_usage"))?;
    let encoder =
        Box::new(encode::ChatEncoder::new(&conversation.model, include_usage == Some(true)));
    Ok(Decoded { conversation, encoder })
}

fn conversation(request: &Object) -> Result<Conversation, Error> {
    let listed = request.need("messages")?;
    let turns = listed.list()?;
    let last = turns.last().ok_or_else(|| listed.invalid("it is empty"))?;
    let mut offered = OfferedTools::new(Api::Chat);
    offered.add(request, None)?;
    let raw_tools = offered.tools.iter().filter(|tool| tool.form == Form::FreeformAsFunction);
    let raw_tools = raw_tools.map(|tool| tool.name.bare.as_str()).collect();
    let mut messages = Vec::from_iter(parts::instructions(request.get("system"))?);
    for turn in &turns {
        messages.extend(turn_messages(&turn.object()?, &raw_tools)?);
    }
    let limit = request.get("max_completion_tokens").or(request.get("max_tokens"));
    Ok(Conversation {
        prefilled: is_prefill(&last.object()?, request)?,
        messages,
        tools: offered.choose(request)?,
        format: fields::format(request.get("response_format"))?,
        max_tokens: fields::max_tokens(limit)?,
        stop: fields::stops(request.get("stop"))?,
        hide_reasoning: fields::declines_reasoning(request),
        ..fields::conversation(request)?
    })
}

/// OpenAI has no prefill. vLLM marks one with `continue_final_message`, DeepSeek and Mistral with
/// `prefix`, and Kimi with `partial`.
fn is_prefill(last: &Object, request: &Object) -> Result<bool, Error> {
    let marks = [request.get("continue_final_message"), last.get("prefix"), last.get("partial")];
    let is_marked = marks.into_iter().flatten().any(|mark| mark.text() == "true");
    Ok(is_marked && last.string("role")? == "assistant")
}

/// `raw_tools` names the tools whose calls have raw text for `arguments`.
fn turn_messages(turn: &Object, raw_tools: &HashSet<&str>) -> Result<Vec<Arc<Message>>, Error> {
    if let Some(call) = turn.get("function_call") {
        return Err(call.invalid("use `tool_calls`"));
    }
    let content = turn.get("content").or(turn.get("refusal"));
    if turn.string("role")? == "tool" {
        let call_id = Some(turn.string("tool_call_id")?);
        let role = Role::Tool { call_id, name: None, is_error: false };
        let parts = parts::content(content, &role)?;
        return Ok(vec![Message::new(role, parts)]);
    }
    let role = fields::role(turn)?;
    let speaker = turn.optional::<String>("name")?.map(|name| Part::Text(format!("({name})")));
    let calls = turn.list("tool_calls")?;
    if speaker.is_none() && calls.is_empty() {
        return parts::turn(content, role);
    }
    let mut parts = Vec::from_iter(speaker);
    parts.extend(parts::content(content, &role)?);
    for json in calls {
        parts.push(Part::Call(call(json, raw_tools)?));
    }
    Ok(vec![Message::new(role, parts)])
}

fn call(json: Json, raw_tools: &HashSet<&str>) -> Result<Call, Error> {
    let (kind, details) = fields::unnest(json)?;
    let details = details.object("function")?.unwrap_or(details);
    let name = details.name("name")?;
    let arguments = fields::arguments(details.get("arguments"))?;
    let arguments = match kind.as_str() {
        "custom" => Call::freeform_arguments(&details.string("input")?),
        _ if raw_tools.contains(name.as_str()) => Call::freeform_arguments(&arguments),
        _ => arguments,
    };
    let id = json.object()?.string("id")?;
    Ok(Call { id, name: ToolName::bare(name), arguments, form: Form::Function })
}
