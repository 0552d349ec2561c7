//! `POST /v1/responses`: reading the request.

mod encode;
mod store;

use std::collections::HashSet;
use std::sync::Arc;

use super::json::{Json, Object, Request};
use super::{Decoded, fields};
use crate::gateway::conversation::{Call, Conversation, Form, Message, Part, Role, Tool, ToolName};
use crate::gateway::error::{Error, Kind};
use crate::model::Category;

use store::History;
pub use store::{MAX_STORED_BYTES, Store};

/// The name under which the model sees the client's search for tools, which has none of its own.
const SEARCH: &str = "tool_search";

/// What the request's `input` adds up to.
struct Input<'a> {
    store: &'a Store,
    history: Vec<Arc<Message>>,
    tools: Vec<Tool>,
    /// The size of what references have brought in.
    referenced: usize,
}

pub fn decode(body: &[u8], store: &Arc<Store>) -> Result<Decoded, Error> {
    let request = Request::new(body)?;
    let request = request.object()?;
    let refused = ["background", "conversation", "prompt"]
        .map(|key| request.get(key).filter(|value| value.text() != "false"));
    if let Some(field) = refused.into_iter().flatten().next() {
        return Err(field.invalid("this gateway does not support it"));
    }
    let earlier = match request.optional::<String>("previous_response_id")? {
        Some(id) => store.history(&id).map_err(|error| error.at("previous_response_id"))?,
        None => History::default(),
    };
    let mut input = Input { store, history: earlier.messages, tools: Vec::new(), referenced: 0 };
    input.add_tools(&request, None)?;
    let declared = input.tools.len();
    input.tools.extend(earlier.tools);
    match request.get("input") {
        Some(text) if text.is_string() => {
            input.history.push(Message::new(Role::User, vec![Part::Text(text.read()?)]))
        }
        _ => request.list("input")?.into_iter().try_for_each(|item| input.add_item(item))?,
    }
    let Input { history, mut tools, .. } = input;
    let brought = tools[declared..].to_vec();
    // Two searches may find the same tool.
    let mut names = HashSet::new();
    tools.retain(|tool| names.insert(tool.name.qualified().into_owned()));
    if history.is_empty() {
        return Err(request.need("input")?.invalid("it holds no message"));
    }
    let instructions = request
        .optional("instructions")?
        .map(|text| Message::new(Role::System, vec![Part::Text(text)]));
    let conversation = Conversation {
        messages: instructions.into_iter().chain(history.iter().cloned()).collect(),
        tools: fields::openai_tools(&request, tools)?,
        format: fields::format(request.object("text")?.and_then(|text| text.get("format")))?,
        max_tokens: fields::max_tokens(request.get("max_output_tokens"))?,
        ..fields::conversation(&request)?
    };
    let keep = (request.optional("store")? != Some(false))
        .then(|| (store.clone(), History { messages: history, tools: brought }));
    let encoder = Box::new(encode::Events::new(&request, conversation.model.clone(), keep));
    Ok(Decoded { conversation, encoder })
}

impl Input<'_> {
    fn add_item(&mut self, json: Json) -> Result<(), Error> {
        let item = json.object()?;
        let message = match item.kind()?.as_str() {
            "item_reference" => return self.add_reference(&item),
            "" if item.get("role").is_none() && item.get("id").is_some() => {
                return self.add_reference(&item);
            }
            "additional_tools" => return self.add_tools(&item, None),
            "" | "message" => {
                let role = fields::role(&item)?;
                Message { parts: fields::content(item.get("content"), &role, part)?, role }
            }
            "function_call" => {
                call(&item, name(&item)?, fields::arguments(item.get("arguments"))?)?
            }
            "custom_tool_call" => {
                call(&item, name(&item)?, Call::freeform_arguments(&item.string("input")?))?
            }
            "tool_search_call" if is_run_by_client(&item)? => call(
                &item,
                ToolName::bare(SEARCH.into()),
                fields::arguments(item.get("arguments"))?,
            )?,
            "tool_search_output" if is_run_by_client(&item)? => self.add_found_tools(&item)?,
            "function_call_output" | "custom_tool_call_output" => {
                let role = Role::Tool { call_id: item.string("call_id")?, is_error: false };
                Message { parts: fields::content(item.get("output"), &role, part)?, role }
            }
            // Past reasoning, and the doings of hosted tools.
            _ => return Ok(()),
        };
        self.history.push(message.into());
        Ok(())
    }

    fn add_reference(&mut self, item: &Object) -> Result<(), Error> {
        let id = item.need("id")?;
        let message = self
            .store
            .item(&id.read::<String>()?)
            .map_err(|error| Error { kind: error.kind, ..id.invalid(&error) })?;
        // A few bytes of reference can stand for a whole answer, many times over.
        self.referenced += message.as_deref().map_or(0, Message::size);
        if self.referenced > MAX_STORED_BYTES {
            return Err(Error::too_long(
                Kind::PromptTooLong,
                format!("its references are over the limit of {MAX_STORED_BYTES} bytes"),
            ));
        }
        self.history.extend(message);
        Ok(())
    }

    /// Offers the tools that a search found, and returns the search's result.
    fn add_found_tools(&mut self, item: &Object) -> Result<Message, Error> {
        let known = self.tools.len();
        self.add_tools(item, None)?;
        let found =
            self.tools[known..].iter().map(|tool| fields::found_tool(&tool.name.qualified()));
        let mut parts = Vec::from_iter(found.map(Part::Text));
        if parts.is_empty() {
            parts.push(Part::Text("No tool was found.".into()));
        }
        Ok(Message {
            role: Role::Tool { call_id: item.string("call_id")?, is_error: false },
            parts,
        })
    }

    fn add_tools(&mut self, holder: &Object, namespace: Option<&str>) -> Result<(), Error> {
        for json in holder.list("tools")? {
            let (kind, definition) = fields::unnest(json)?;
            let mut tool = match kind.as_str() {
                "function" => fields::tool(&definition, "parameters")?,
                "custom" => freeform(&definition)?,
                SEARCH if is_run_by_client(&definition)? => Tool {
                    form: Form::Search,
                    ..fields::named_tool(SEARCH.into(), &definition, "parameters")?
                },
                "namespace" if namespace.is_none() => {
                    self.add_tools(&definition, Some(&definition.name("name")?))?;
                    continue;
                }
                // Hosted tools, which some clients offer unasked.
                _ => continue,
            };
            tool.name.namespace = namespace.map(str::to_owned);
            self.tools.push(tool);
        }
        Ok(())
    }
}

fn freeform(definition: &Object) -> Result<Tool, Error> {
    let mut tool = fields::tool(definition, "parameters")?;
    tool.description += "\nPass its raw text as the string `input`.";
    if let Some(grammar) = definition
        .object("format")?
        .map_or(Ok(None), |format| format.optional::<String>("definition"))?
    {
        tool.description += &format!(" The text follows this grammar:\n{grammar}");
    }
    Ok(Tool { parameters: Some(Call::FREEFORM_SCHEMA.into()), form: Form::Freeform, ..tool })
}

/// Any other search is a hosted tool.
fn is_run_by_client(search: &Object) -> Result<bool, Error> {
    Ok(search.optional::<String>("execution")?.is_some_and(|place| place == "client"))
}

fn name(call: &Object) -> Result<ToolName, Error> {
    let namespace = call.get("namespace").map(Json::name).transpose()?;
    Ok(ToolName { namespace, bare: call.name("name")? })
}

fn call(item: &Object, name: ToolName, arguments: String) -> Result<Message, Error> {
    let call = Call { id: item.string("call_id")?, name, arguments, form: Form::Function };
    Ok(Message { role: Role::Assistant, parts: vec![Part::Call(call)] })
}

fn part(part: &Object) -> Result<Option<Part>, Error> {
    Ok(Some(match part.kind()?.as_str() {
        "input_text" | "output_text" | "text" => Part::Text(part.string("text")?),
        "refusal" => Part::Text(part.string("refusal")?),
        "input_image" => fields::linked(Category::Image, None, part.need("image_url")?)?,
        "input_file" => fields::openai_file(part)?,
        other => return Err(fields::unsupported(part, other)),
    }))
}
