//! The items of a request's `input`. Each is used, or is safe to skip, or is refused by name.

use std::sync::Arc;

use super::store::{MAX_STORED_BYTES, Store};
use super::summary;
use crate::gateway::api::fields::tools::{self, OfferedTools};
use crate::gateway::api::fields::{self, Api, parts};
use crate::gateway::api::json::{Json, Object};
use crate::gateway::conversation::{Call, Form, Message, Part, Role, ToolName};
use crate::gateway::error::{Error, Kind};
use crate::text::quoted;

/// Past reasoning, and the doings of hosted tools, whose outcome is in the message that follows.
const SKIPPED: [&str; 10] = [
    "reasoning",
    "reasoning_deadline",
    "web_search_call",
    "file_search_call",
    "code_interpreter_call",
    "image_generation_call",
    "mcp_list_tools",
    "clock_call",
    "tool_search_call",
    "tool_search_output",
];

/// What the items add up to.
pub(super) struct Input<'a> {
    store: &'a Store,
    pub messages: Vec<Arc<Message>>,
    pub offered: OfferedTools,
    pub is_compaction: bool,
    pub requests: Vec<Arc<Message>>,
    /// The size of what references have brought in.
    referenced: usize,
}

impl<'a> Input<'a> {
    pub fn new(store: &'a Store, api: Api, messages: Vec<Arc<Message>>) -> Self {
        let offered = OfferedTools::new(api);
        Self { store, messages, offered, is_compaction: false, requests: Vec::new(), referenced: 0 }
    }

    pub fn add_all(&mut self, request: &Object) -> Result<(), Error> {
        match request.get("input") {
            Some(text) if text.is_string() => self.add_turn(Some(text), Role::User),
            _ => request.list("input")?.into_iter().try_for_each(|item| self.add(item)),
        }
    }

    fn add(&mut self, json: Json) -> Result<(), Error> {
        let item = json.object()?;
        let kind = item.kind()?;
        let message = match kind.as_str() {
            "item_reference" => return self.add_reference(&item),
            "" if item.get("role").is_none() && item.get("id").is_some() => {
                return self.add_reference(&item);
            }
            "" | "message" => return self.add_turn(item.get("content"), fields::role(&item)?),
            "additional_tools" => return self.offered.add(&item, None),
            "compaction_trigger" => {
                self.is_compaction = true;
                return Ok(());
            }
            "compaction" | "compaction_summary" | "context_compaction" => summary::read(&item)?,
            "agent_message" => agent_message(&item)?,

            "function_call" => {
                call(&item, name(&item)?, fields::arguments(item.get("arguments"))?)?
            }
            "custom_tool_call" => {
                call(&item, name(&item)?, Call::freeform_arguments(&item.string("input")?))?
            }
            "shell_call" => builtin_call(&item, "shell", "action")?,
            "local_shell_call" => builtin_call(&item, "local_shell", "action")?,
            "apply_patch_call" => builtin_call(&item, "apply_patch", "operation")?,
            "tool_search_call" if tools::is_run_by_client(&item)? => {
                builtin_call(&item, tools::SEARCH, "arguments")?
            }

            "function_call_output"
            | "custom_tool_call_output"
            | "local_shell_call_output"
            | "apply_patch_call_output"
            | "clock_call_output"
            | "mcp_call" => {
                let role = result_role(&item)?;
                let parts = parts::content(item.get("output"), &role)?;
                Message::new(role, parts)
            }
            "shell_call_output" => shell_output(&item)?,
            "tool_search_output" if tools::is_run_by_client(&item)? => {
                self.add_found_tools(&item)?
            }

            "current_time_reminder" => {
                let time = format!("It is now {}.", item.string("current_time")?);
                Message::new(Role::System, vec![Part::Text(time)])
            }
            // The effort of reasoning cannot be set, here or in the request.
            "configuration_update" if item.get("text").or(item.get("tools")).is_none() => {
                return Ok(());
            }
            _ if SKIPPED.contains(&kind.as_str()) => return Ok(()),
            _ => {
                let why = format_args!("an item of type {} is not supported", quoted(&kind));
                return Err(item.invalid(why));
            }
        };
        self.messages.push(message);
        Ok(())
    }

    fn add_turn(&mut self, content: Option<Json>, role: Role) -> Result<(), Error> {
        let messages = parts::turn(content, role)?;
        self.requests.extend(messages.iter().filter(|message| message.role == Role::User).cloned());
        self.messages.extend(messages);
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
        self.messages.extend(message);
        Ok(())
    }

    /// Offers the tools that a search found, and returns the search's result.
    fn add_found_tools(&mut self, item: &Object) -> Result<Arc<Message>, Error> {
        let known = self.offered.tools.len();
        self.offered.add(item, None)?;
        let found =
            self.offered.tools[known..].iter().map(|tool| tools::found(&tool.name.qualified()));
        let mut parts = Vec::from_iter(found.map(Part::Text));
        if parts.is_empty() {
            parts.push(Part::Text("No tool was found.".into()));
        }
        Ok(Message::new(result_role(item)?, parts))
    }
}

/// What one of Codex's agents tells another: a task, or its result.
fn agent_message(item: &Object) -> Result<Arc<Message>, Error> {
    let author =
        item.optional::<String>("author")?.map(|author| format!("(From the agent {author})"));
    let mut parts = Vec::from_iter(author.map(Part::Text));
    parts.extend(parts::content(item.get("content"), &Role::User)?);
    parts.extend(item.optional("encrypted_content")?.map(Part::Text));
    Ok(Message::new(Role::User, parts))
}

fn name(call: &Object) -> Result<ToolName, Error> {
    let namespace = call.get("namespace").map(Json::name).transpose()?;
    Ok(ToolName { namespace, bare: call.name("name")? })
}

fn call(item: &Object, name: ToolName, arguments: String) -> Result<Arc<Message>, Error> {
    let call = Call { id: item.string("call_id")?, name, arguments, form: Form::Function };
    Ok(Message::new(Role::Assistant, vec![Part::Call(call)]))
}

/// A call of a tool that has no name of its own, with its arguments under `key`.
fn builtin_call(item: &Object, name: &str, key: &str) -> Result<Arc<Message>, Error> {
    call(item, ToolName::bare(name.into()), fields::arguments(item.get(key))?)
}

/// Codex sends the output of a tool that it ran unasked with a name, and with no `call_id`.
fn result_role(item: &Object) -> Result<Role, Error> {
    let name = item.get("name").map(|_| name(item)).transpose()?;
    let is_error = item.optional::<String>("status")?.is_some_and(|status| status == "failed");
    // The output of `local_shell` names its call in `id`.
    let key = if item.kind()? == "local_shell_call_output" { "id" } else { "call_id" };
    let call_id = item.get("call_id").or(item.get(key)).map(Json::read).transpose()?;
    Ok(Role::Tool { call_id, name, is_error })
}

fn shell_output(item: &Object) -> Result<Arc<Message>, Error> {
    let mut parts = Vec::new();
    for output in item.need("output")?.list()? {
        let output = output.object()?;
        let stdout: String = output.optional("stdout")?.unwrap_or_default();
        let stderr: String = output.optional("stderr")?.unwrap_or_default();
        let outcome = match output.need("outcome")?.object()?.optional::<i64>("exit_code")? {
            Some(code) => format!("(Exit code {code})"),
            None => "(It timed out)".into(),
        };
        let stderr = if stderr.is_empty() { stderr } else { format!("(Standard error)\n{stderr}") };
        let texts = [stdout, stderr, outcome].into_iter().filter(|text| !text.is_empty());
        parts.extend(texts.map(Part::Text));
    }
    Ok(Message::new(result_role(item)?, parts))
}
