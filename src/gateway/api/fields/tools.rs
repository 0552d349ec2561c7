//! Tools and the choice among them. Clients mix the three APIs' shapes, so one reader takes all.

use std::collections::{BTreeSet, HashSet};
use std::sync::LazyLock;

use serde::Deserialize;
use serde_json::Value;

use super::{Api, schema, unnest};
use crate::gateway::api::json::{Json, Object};
use crate::gateway::conversation::{Call, Choice, Form, Tool, ToolName, Tools};
use crate::gateway::error::Error;
use crate::text::quoted;

/// The name under which the model sees the client's search for tools, which has none of its own.
pub const SEARCH: &str = "tool_search";

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Builtins {
    defined: Vec<Builtin>,
    hosted: Vec<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Builtin {
    kind: String,
    name: Option<String>,
    #[serde(default)]
    form: Form,
    description: String,
    parameters: Value,
}

static BUILTINS: LazyLock<Builtins> = LazyLock::new(|| {
    crate::yaml::from_slice(include_bytes!("builtin.yaml")).expect("the table is valid")
});

/// The tools that a request has offered so far.
pub struct OfferedTools {
    api: Api,
    pub tools: Vec<Tool>,
    /// The types and names of the hosted tools, which are skipped.
    hosted: HashSet<String>,
}

impl OfferedTools {
    pub fn new(api: Api) -> Self {
        Self { api, tools: Vec::new(), hosted: HashSet::new() }
    }

    /// Adds the `tools` of a request, an item or a namespace.
    pub fn add(&mut self, holder: &Object, namespace: Option<&str>) -> Result<(), Error> {
        for json in holder.list("tools")? {
            let (kind, definition) = unnest(json)?;
            let is_flat = json.object()?.get(&kind).is_none();
            let has_schema = self.api == Api::Messages || definition.get("input_schema").is_some();
            let mut tool = match kind.as_str() {
                "" | "function" => function(&definition.object("function")?.unwrap_or(definition))?,
                "custom" if has_schema => function(&definition)?,
                // Cursor offers this to Chat in the Responses form, and reads only function calls.
                "custom" if is_flat && self.api == Api::Chat => {
                    freeform(&definition, Form::FreeformAsFunction)?
                }
                "custom" => freeform(&definition, Form::Freeform)?,
                SEARCH if is_run_by_client(&definition)? => {
                    Tool { form: Form::Search, ..described(SEARCH.into(), &definition)? }
                }
                "namespace" if namespace.is_none() => {
                    self.add(&definition, Some(&definition.name("name")?))?;
                    continue;
                }
                _ if is_hosted(&kind, &definition)? => {
                    self.hosted.extend(definition.optional("name")?);
                    self.hosted.insert(kind);
                    continue;
                }
                _ => builtin(&kind, &definition)?,
            };
            tool.name.namespace = namespace.map(str::to_owned);
            self.tools.push(tool);
        }
        Ok(())
    }

    /// Applies the request's `tool_choice` and `parallel_tool_calls`.
    pub fn choose(self, request: &Object) -> Result<Tools, Error> {
        let mut tools = Tools {
            offered: self.tools,
            choice: Choice::Auto,
            one_at_a_time: request.optional("parallel_tool_calls")? == Some(false),
        };
        // Two searches may find the same tool.
        let mut seen = HashSet::new();
        tools.offered.retain(|tool| seen.insert(tool.name.qualified().into_owned()));
        let Some(place) = request.get("tool_choice") else { return Ok(tools) };
        if !place.is_string() {
            tools.one_at_a_time |=
                place.object()?.optional("disable_parallel_tool_use")? == Some(true);
        }
        let (choice, names) = choice(place)?;
        tools.choice = choice;

        let spellings = |tool: &Tool| [tool.name.bare.clone(), tool.name.qualified().into_owned()];
        let offered = BTreeSet::from_iter(tools.offered.iter().flat_map(spellings));
        let is_unknown = |name: &&String| !offered.contains(*name) && !self.hosted.contains(*name);
        if let Some(name) = names.iter().find(is_unknown) {
            return Err(place.invalid(format_args!("the tool {} is not offered", quoted(name))));
        }
        if !names.is_empty() {
            tools.offered.retain(|tool| spellings(tool).iter().any(|name| names.contains(name)));
        }
        if choice != Choice::Required || !tools.offered.is_empty() {
            return Ok(tools);
        }
        Err(match names.first().or(self.hosted.iter().min()) {
            Some(name) => place.invalid(format_args!(
                "the tool {} runs on its vendor's servers, and this gateway cannot run it",
                quoted(name)
            )),
            None => place.invalid("a call is required, but no tool is offered"),
        })
    }
}

/// A `tool_choice`, with the names that it is limited to, if any.
fn choice(place: Json) -> Result<(Choice, BTreeSet<String>), Error> {
    let mode = |mode: &str| match mode {
        "auto" => Some(Choice::Auto),
        "none" => Some(Choice::None),
        "required" | "any" => Some(Choice::Required),
        _ => None,
    };
    let read_mode = |json: Json| {
        let unknown = || json.invalid("it must be `auto`, `none`, `required` or a tool");
        mode(&json.read::<String>()?).ok_or_else(unknown)
    };
    if place.is_string() {
        return Ok((read_mode(place)?, BTreeSet::new()));
    }
    let (kind, details) = unnest(place)?;
    if let Some(mode) = mode(&kind) {
        return Ok((mode, BTreeSet::new()));
    }
    if kind != "allowed_tools" {
        return Ok((Choice::Required, BTreeSet::from([chosen_name(place)?])));
    }
    let names = details.need("tools")?.list()?.into_iter().map(chosen_name);
    let names = names.collect::<Result<BTreeSet<_>, _>>()?;
    let mode = details.get("mode").map_or(Ok(Choice::Auto), read_mode)?;
    Ok((if names.is_empty() { Choice::None } else { mode }, names))
}

/// A tool that the vendor defines has only its type for a name.
fn chosen_name(json: Json) -> Result<String, Error> {
    let (kind, details) = unnest(json)?;
    let is_named = matches!(kind.as_str(), "" | "function" | "custom" | "tool");
    if is_named { details.name("name") } else { Ok(kind) }
}

fn function(definition: &Object) -> Result<Tool, Error> {
    described(definition.name("name")?, definition)
}

fn described(name: String, definition: &Object) -> Result<Tool, Error> {
    let parameters = definition.get("parameters").or(definition.get("input_schema"));
    Ok(Tool {
        name: ToolName::bare(name),
        description: definition.optional("description")?.unwrap_or_default(),
        parameters: parameters.map(schema).transpose()?.map(|schema| schema.text().into()),
        form: Form::Function,
    })
}

fn freeform(definition: &Object, form: Form) -> Result<Tool, Error> {
    let mut tool = function(definition)?;
    tool.description += "\nPass its raw text as the string `input`.";
    if let Some(format) = definition.get("format")
        && let Some(grammar) = unnest(format)?.1.optional::<String>("definition")?
    {
        tool.description += &format!(" The text follows this grammar:\n{grammar}");
    }
    Ok(Tool { parameters: Some(Call::FREEFORM_SCHEMA.into()), form, ..tool })
}

fn builtin(kind: &str, definition: &Object) -> Result<Tool, Error> {
    let builtin = BUILTINS.defined.iter().find(|builtin| builtin.kind == undated(kind));
    // Anthropic's types have a date and a name. OpenAI's `computer` has neither, and is another
    // tool.
    let Some(builtin) = builtin.filter(|builtin| builtin.name.is_some() || undated(kind) != kind)
    else {
        let why = format_args!("a tool of type {} is not supported", quoted(kind));
        return Err(definition.invalid(why));
    };
    let mut description = builtin.description.clone();
    let width = definition.optional::<u32>("display_width_px")?;
    if let Some((width, height)) = width.zip(definition.optional::<u32>("display_height_px")?) {
        description += &format!(" The screen is {width} by {height}.");
    }
    let name = builtin.name.clone().map_or_else(|| definition.name("name"), Ok)?;
    Ok(Tool {
        name: ToolName::bare(name),
        description,
        parameters: Some(builtin.parameters.to_string()),
        form: builtin.form,
    })
}

fn is_hosted(kind: &str, definition: &Object) -> Result<bool, Error> {
    let place = definition.object("environment")?.map(|place| place.kind()).transpose()?;
    let is_in_container = place.is_some_and(|place| place != "local");
    let is_listed = BUILTINS.hosted.iter().any(|hosted| hosted == undated(kind));
    Ok(is_listed || kind == SEARCH || kind == "shell" && is_in_container)
}

/// `bash` for `bash_20250124`, and `web_search` for `web_search_2025_08_26`.
fn undated(kind: &str) -> &str {
    kind.split_once("_20").map_or(kind, |(stem, _)| stem)
}

/// Any other search for tools is a hosted one.
pub fn is_run_by_client(search: &Object) -> Result<bool, Error> {
    Ok(search.optional::<String>("execution")?.is_some_and(|place| place == "client"))
}

/// How the result of a search tells the model of one tool.
pub fn found(name: &str) -> String {
    format!("The tool {name} can now be called.")
}
