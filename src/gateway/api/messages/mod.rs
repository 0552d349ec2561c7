//! `POST /v1/messages` and `count_tokens`: reading the request.

mod encode;

use serde_json::json;

use super::fields::tools::OfferedTools;
use super::fields::{self, Api, parts};
use super::json::Object;
use super::{Count, Decoded};
use crate::gateway::conversation::{Conversation, Role};
use crate::gateway::error::Error;

pub fn decode(request: &Object) -> Result<Decoded, Error> {
    let max_tokens = fields::max_tokens(Some(request.need("max_tokens")?))?;
    let conversation = Conversation { max_tokens, ..conversation(request)? };
    let display = request.object("thinking")?.and_then(|thinking| thinking.get("display"));
    let omits_thinking = display.is_some_and(|display| display.text() == "\"omitted\"");
    let encoder = Box::new(encode::MessagesEncoder::new(&conversation.model, omits_thinking));
    Ok(Decoded { conversation, encoder })
}

pub fn decode_count(request: &Object) -> Result<Count, Error> {
    Ok(Count { conversation: conversation(request)?, answer: json!({}) })
}

fn conversation(request: &Object) -> Result<Conversation, Error> {
    let mut messages = Vec::from_iter(parts::instructions(request.get("system"))?);
    let listed = request.need("messages")?;
    let turns = listed.list()?;
    if turns.is_empty() {
        return Err(listed.invalid("it is empty"));
    }
    for turn in turns {
        let turn = turn.object()?;
        let role = fields::role(&turn)?;
        messages.extend(parts::turn(Some(turn.need("content")?), role)?);
    }
    let mut offered = OfferedTools::new(Api::Messages);
    offered.add(request, None)?;
    let thinking = request.object("thinking")?.map(|thinking| thinking.kind()).transpose()?;
    let format = request.object("output_config")?.and_then(|config| config.get("format"));
    Ok(Conversation {
        prefilled: messages.last().is_some_and(|last| last.role == Role::Assistant),
        messages,
        tools: offered.choose(request)?,
        format: fields::format(format.or(request.get("output_format")))?,
        stop: fields::stops(request.get("stop_sequences"))?,
        // Programs that did not ask for thinking expect the first block to be the text.
        hide_reasoning: thinking.is_none_or(|kind| kind == "disabled"),
        ..fields::conversation(request)?
    })
}
