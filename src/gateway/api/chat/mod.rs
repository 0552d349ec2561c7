//! `POST /v1/chat/completions`: reading the request.

mod encode;

use super::json::{Json, Object, Request};
use super::{Decoded, fields};
use crate::gateway::conversation::{Call, Conversation, Form, Message, Part, Role, Tool, ToolName};
use crate::gateway::error::Error;
use crate::model::Category;

pub fn decode(body: &[u8]) -> Result<Decoded, Error> {
    let request = Request::new(body)?;
    let request = request.object()?;
    if let Some(choices) = request.get("n").filter(|choices| choices.read() != Ok(1.0)) {
        return Err(choices.invalid("only one choice can be generated"));
    }
    if let Some(functions) = request.get("functions") {
        return Err(functions.invalid("use `tools`"));
    }
    let messages = request.need("messages")?;
    let tools = request.list("tools")?.into_iter().map(tool).collect::<Result<_, _>>()?;
    let conversation = Conversation {
        messages: messages
            .list()?
            .into_iter()
            .map(|json| message(&json.object()?).map(Into::into))
            .collect::<Result<_, _>>()?,
        tools: fields::openai_tools(&request, tools)?,
        format: fields::format(request.get("response_format"))?,
        max_tokens: fields::max_tokens(
            request.get("max_completion_tokens").or(request.get("max_tokens")),
        )?,
        stop: fields::stops(request.get("stop"))?,
        ..fields::conversation(&request)?
    };
    if conversation.messages.is_empty() {
        return Err(messages.invalid("it is empty"));
    }
    let include_usage = request
        .object("stream_options")?
        .map_or(Ok(None), |options| options.optional("include_usage"))?;
    let encoder = Box::new(encode::Chunks::new(&conversation.model, include_usage == Some(true)));
    Ok(Decoded { conversation, encoder })
}

fn message(message: &Object) -> Result<Message, Error> {
    let role = match message.string("role")?.as_str() {
        "tool" => Role::Tool { call_id: message.string("tool_call_id")?, is_error: false },
        _ => fields::role(message)?,
    };
    let mut parts =
        fields::content(message.get("content").or(message.get("refusal")), &role, part)?;
    if let Some(name) =
        message.optional::<String>("name")?.filter(|_| !matches!(role, Role::Tool { .. }))
    {
        parts.insert(0, Part::Text(format!("({name})")));
    }
    for call in message.list("tool_calls")? {
        let (id, (_, function)) = (call.object()?.string("id")?, fields::unnest(call)?);
        let function = function.object("function")?.unwrap_or(function);
        let name = ToolName::bare(function.name("name")?);
        parts.push(Part::Call(Call {
            id,
            name,
            arguments: fields::arguments(function.get("arguments"))?,
            form: Form::Function,
        }));
    }
    Ok(Message { role, parts })
}

fn part(part: &Object) -> Result<Option<Part>, Error> {
    Ok(Some(match part.kind()?.as_str() {
        "text" => Part::Text(part.string("text")?),
        "refusal" => Part::Text(part.string("refusal")?),
        "image_url" => {
            let image = part.need("image_url")?;
            fields::linked(
                Category::Image,
                None,
                if image.is_string() { image } else { image.object()?.need("url")? },
            )?
        }
        "file" => fields::openai_file(&part.need("file")?.object()?)?,
        "thinking" | "reasoning" => return Ok(None),
        other => return Err(fields::unsupported(part, other)),
    }))
}

fn tool(tool: Json) -> Result<Tool, Error> {
    let definition = tool.object()?.object("function")?;
    fields::tool(
        &definition.ok_or_else(|| tool.invalid("only `function` tools are supported"))?,
        "parameters",
    )
}
