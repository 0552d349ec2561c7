//! `POST /v1/messages` and `count_tokens`: reading the request.

mod encode;

use std::collections::HashMap;
use std::sync::Arc;

use serde_json::json;

use super::json::{Json, Object, Request};
use super::{Decoded, fields};
use crate::gateway::conversation::{
    Call, Choice, Conversation, Form, Message, Part, Role, ToolName, Tools,
};
use crate::gateway::error::Error;
use crate::gateway::prompt::Flattened;
use crate::model::Category;
use crate::text::quoted;

pub fn decode(body: &[u8]) -> Result<Decoded, Error> {
    let request = Request::new(body)?;
    let request = request.object()?;
    let max_tokens = fields::max_tokens(Some(request.need("max_tokens")?))?;
    let conversation = Conversation { max_tokens, ..conversation(&request)? };
    let encoder = Box::new(encode::Blocks::new(&conversation.model));
    Ok(Decoded { conversation, encoder })
}

/// Counts as an answer's usage does, without calling Tabbit.
pub fn count_tokens(body: &[u8]) -> Result<String, Error> {
    let conversation = conversation(&Request::new(body)?.object()?)?;
    Ok(json!({"input_tokens": Flattened::new(&conversation, &HashMap::new()).tokens()}).to_string())
}

fn conversation(request: &Object) -> Result<Conversation, Error> {
    let system = fields::content(request.get("system"), &Role::System, block)?;
    let mut messages =
        Vec::from_iter((!system.is_empty()).then(|| Message::new(Role::System, system)));
    let turns = request.need("messages")?;
    let listed = turns.list()?;
    if listed.is_empty() {
        return Err(turns.invalid("it is empty"));
    }
    for turn in listed {
        add_turn(&turn.object()?, &mut messages)?;
    }
    let thinking = request.object("thinking")?.map(|thinking| thinking.kind()).transpose()?;
    let format = request.object("output_config")?.and_then(|config| config.get("format"));
    Ok(Conversation {
        prefilled: messages.last().is_some_and(|last| last.role == Role::Assistant),
        messages,
        tools: tools(request)?,
        format: fields::format(format.or(request.get("output_format")))?,
        stop: fields::stops(request.get("stop_sequences"))?,
        // Programs that did not ask for thinking expect the first block to be the text.
        hide_reasoning: thinking.is_none_or(|kind| kind == "disabled"),
        ..fields::conversation(request)?
    })
}

/// Adds one turn. Each tool result in it becomes a message of its own, in its place.
fn add_turn(turn: &Object, messages: &mut Vec<Arc<Message>>) -> Result<(), Error> {
    let (role, content) = (fields::role(turn)?, turn.need("content")?);
    if content.is_string() {
        messages.push(Message::new(role, vec![Part::Text(content.read()?)]));
        return Ok(());
    }
    let mut parts = Vec::new();
    for json in content.list()? {
        let object = json.object()?;
        if object.kind()? != "tool_result" {
            parts.extend(fields::part(json, &role, block)?);
            continue;
        }
        if !parts.is_empty() {
            messages.push(Message::new(role.clone(), std::mem::take(&mut parts)));
        }
        let tool = Role::Tool {
            call_id: object.string("tool_use_id")?,
            is_error: object.optional("is_error")? == Some(true),
        };
        let result = fields::content(object.get("content"), &tool, block)?;
        messages.push(Message::new(tool, result));
    }
    messages.extend((!parts.is_empty()).then(|| Message::new(role, parts)));
    Ok(())
}

fn block(block: &Object) -> Result<Option<Part>, Error> {
    Ok(Some(match block.kind()?.as_str() {
        "text" => Part::Text(block.string("text")?),
        "image" => media(Category::Image, block)?,
        "document" => media(Category::Document, block)?,
        "tool_use" => Part::Call(Call {
            id: block.string("id")?,
            name: ToolName::bare(block.name("name")?),
            arguments: block.get("input").map_or("{}", Json::text).into(),
            form: Form::Function,
        }),
        // The result of a client's search. The tool itself is among the request's `tools`.
        "tool_reference" => Part::Text(fields::found_tool(&block.name("tool_name")?)),
        "thinking" | "redacted_thinking" => return Ok(None),
        other => return Err(fields::unsupported(block, other)),
    }))
}

fn media(category: Category, block: &Object) -> Result<Part, Error> {
    let (name, source) = (block.optional("title")?, block.need("source")?.object()?);
    match source.kind()?.as_str() {
        "base64" => {
            let data = source.need("data")?;
            Ok(fields::inline(
                category,
                name,
                source.string("media_type")?,
                fields::base64(&data.read::<String>()?, data)?,
            ))
        }
        "text" => {
            Ok(fields::inline(category, name, "text/plain".into(), source.string("data")?.into()))
        }
        "url" => fields::linked(category, name, source.need("url")?),
        other => Err(source.invalid(format_args!(
            "a source of type {} is not supported; use `base64`, `text` or `url`",
            quoted(other)
        ))),
    }
}

fn tools(request: &Object) -> Result<Tools, Error> {
    let mut tools = Tools::default();
    for tool in request.list("tools")? {
        let tool = tool.object()?;
        // Any other type is a tool that Anthropic's servers would run or define.
        if matches!(tool.kind()?.as_str(), "" | "custom") {
            tools.offered.push(fields::tool(&tool, "input_schema")?);
        }
    }
    let Some(place) = request.get("tool_choice") else { return Ok(tools) };
    let choice = place.object()?;
    tools.one_at_a_time = choice.optional("disable_parallel_tool_use")? == Some(true);
    let (mode, name) = match choice.kind()?.as_str() {
        "auto" => (Choice::Auto, None),
        "none" => (Choice::None, None),
        "any" => (Choice::Required, None),
        "tool" => (Choice::Required, Some(choice.name("name")?)),
        _ => return Err(place.invalid("its type must be `auto`, `any`, `tool` or `none`")),
    };
    fields::choose(&mut tools, mode, name.as_slice(), place)?;
    Ok(tools)
}
