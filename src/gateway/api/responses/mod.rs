//! `POST /v1/responses`, `/compact` and `/input_tokens`: reading the request.

mod compact;
mod echo;
mod encode;
mod input;
mod item;
mod store;
mod summary;

use std::sync::Arc;

use serde_json::json;

use super::fields::{self, Api, parts};
use super::json::Object;
use super::{Count, Decoded};
use crate::gateway::conversation::{Conversation, Message};
use crate::gateway::error::{Error, Kind};

use input::Input;
use store::History;
pub use store::{MAX_STORED_BYTES, Store};

/// What a request asks for.
struct ParsedRequest {
    conversation: Conversation,
    /// What a later request that names this one's response starts from.
    history: History,
    /// Its input asks for a compaction item in place of an answer.
    is_compaction: bool,
    /// The user's messages in its input.
    requests: Vec<Arc<Message>>,
}

pub fn decode(request: &Object, store: &Arc<Store>) -> Result<Decoded, Error> {
    let ParsedRequest { mut conversation, mut history, is_compaction, .. } =
        read(request, store, Api::Responses)?;
    if is_compaction {
        compact::ask_for_summary(&mut conversation);
        // The summary stands for all the messages.
        history.messages.clear();
    }
    let keep = (request.optional("store")? != Some(false)).then(|| (store.clone(), history));
    let encoder = encode::ResponsesEncoder::new(request, &conversation.model, keep, is_compaction)?;
    Ok(Decoded { conversation, encoder: Box::new(encoder) })
}

/// `POST /v1/responses/compact`, whose answer is never a stream.
pub fn decode_compaction(request: &Object, store: &Store) -> Result<Decoded, Error> {
    let ParsedRequest { mut conversation, requests, .. } = read(request, store, Api::Responses)?;
    compact::ask_for_summary(&mut conversation);
    conversation.stream = false;
    Ok(Decoded { conversation, encoder: Box::new(compact::Compacted { requests }) })
}

pub fn decode_count(request: &Object, store: &Store) -> Result<Count, Error> {
    let ParsedRequest { conversation, .. } = read(request, store, Api::Responses)?;
    Ok(Count { conversation, answer: json!({"object": "response.input_tokens"}) })
}

/// A request in this API's shape that will be answered in Chat's, and so is never stored.
pub(super) fn conversation_for_chat(request: &Object) -> Result<Conversation, Error> {
    let read = read(request, &Store::default(), Api::Chat)?;
    if read.is_compaction {
        return Err(request.need("input")?.invalid("`compaction_trigger` needs /v1/responses"));
    }
    Ok(read.conversation)
}

fn read(request: &Object, store: &Store, api: Api) -> Result<ParsedRequest, Error> {
    let refused = ["background", "conversation", "prompt"]
        .map(|key| request.get(key).filter(|value| value.text() != "false"));
    if let Some(field) = refused.into_iter().flatten().next() {
        return Err(field.invalid("this gateway does not support it"));
    }
    let earlier = match request.optional::<String>("previous_response_id")? {
        Some(id) => store.history(&id).map_err(|error| {
            Kind::PreviousResponseNotFound.because(error).at("previous_response_id")
        })?,
        None => History::default(),
    };
    let mut input = Input::new(store, api, earlier.messages);
    input.offered.add(request, None)?;
    let declared = input.offered.tools.len();
    input.offered.tools.extend(earlier.tools);
    input.add_all(request)?;
    let Input { messages, offered, is_compaction, requests, .. } = input;
    if messages.is_empty() {
        return Err(request.need("input")?.invalid("it holds no message"));
    }
    let instructions = parts::instructions(request.get("instructions"))?;
    let history = History { messages, tools: offered.tools[declared..].to_vec() };
    let conversation = Conversation {
        messages: instructions.into_iter().chain(history.messages.iter().cloned()).collect(),
        tools: offered.choose(request)?,
        format: fields::format(request.object("text")?.and_then(|text| text.get("format")))?,
        max_tokens: fields::max_tokens(request.get("max_output_tokens"))?,
        hide_reasoning: fields::declines_reasoning(request),
        ..fields::conversation(request)?
    };
    Ok(ParsedRequest { conversation, history, is_compaction, requests })
}
