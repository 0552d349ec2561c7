//! Pieces of a request that more than one API shares.

use std::collections::BTreeSet;

use base64::Engine;
use base64::engine::general_purpose::STANDARD_PAD_INDIFFERENT;
use percent_encoding::percent_decode_str;

use super::json::{Json, Object};
use crate::gateway::conversation::{
    Choice, Conversation, Form, Media, Part, Role, Source, Tool, ToolName, Tools,
};
use crate::gateway::error::Error;
use crate::gateway::json_output::JsonFormat;
use crate::model::Category;
use crate::text::quoted;

/// The most stop strings, and the most bytes in one.
const MAX_STOPS: usize = 64;
const MAX_STOP_BYTES: usize = 1024;
/// The largest schema for JSON output.
const MAX_SCHEMA_BYTES: usize = 1 << 20;

/// Turns one of an API's content parts into one of ours, or into nothing.
type ReadPart = fn(&Object) -> Result<Option<Part>, Error>;

/// The fields that every API spells alike.
pub fn conversation(request: &Object) -> Result<Conversation, Error> {
    Ok(Conversation {
        model: request.name("model")?,
        stream: request.optional("stream")?.unwrap_or(false),
        agent_mode: request.optional("agent_mode")?.unwrap_or(false),
        task_name: request.get("task_name").map(Json::name).transpose()?,
        ..Conversation::default()
    })
}

pub fn role(message: &Object) -> Result<Role, Error> {
    let role = message.need("role")?;
    match role.read::<String>()?.as_str() {
        "system" | "developer" => Ok(Role::System),
        "user" => Ok(Role::User),
        "assistant" => Ok(Role::Assistant),
        other => Err(role.invalid(format_args!("{} is not a role", quoted(other)))),
    }
}

/// Content that is a string or a list of parts.
pub fn content(content: Option<Json>, role: &Role, read: ReadPart) -> Result<Vec<Part>, Error> {
    let Some(content) = content else { return Ok(Vec::new()) };
    let parts = if content.is_string() { vec![content] } else { content.list()? };
    parts.into_iter().filter_map(|json| part(json, role, read).transpose()).collect()
}

/// Agents send past results and answers again with every request, so refusing one would block
/// all later turns. There, a part that cannot be read leaves a visible note.
pub fn part(json: Json, role: &Role, read: ReadPart) -> Result<Option<Part>, Error> {
    if json.is_string() {
        return json.read().map(|text| Some(Part::Text(text)));
    }
    if matches!(role, Role::System | Role::User) {
        return read(&json.object()?);
    }
    let part = json.detached().object()?;
    read(&part).or_else(|error| {
        Ok(Some(Part::Text(format!("[This {:.40} part was omitted: {error}]", part.kind()?))))
    })
}

pub fn unsupported(part: &Object, kind: &str) -> Error {
    part.invalid(format_args!("a part of type {} cannot be sent to Tabbit", quoted(kind)))
}

/// An image or document given by URL, which may be a data URL.
pub fn linked(category: Category, name: Option<String>, url: Json) -> Result<Part, Error> {
    let text: String = url.read()?;
    let source = match text
        .split_at_checked(5)
        .filter(|(scheme, _)| scheme.eq_ignore_ascii_case("data:"))
    {
        None => Source::Url(text.parse().map_err(|error| url.invalid(error))?),
        Some((_, rest)) => {
            let (header, data) =
                rest.split_once(',').ok_or_else(|| url.invalid("a data URL needs a comma"))?;
            let header = header.to_ascii_lowercase();
            let content_type =
                header.split(';').next().filter(|kind| !kind.is_empty()).unwrap_or("text/plain");
            let bytes = if header.ends_with(";base64") {
                base64(data, url)?
            } else {
                percent_decode_str(data).collect()
            };
            Source::Inline { content_type: content_type.into(), bytes: bytes.into() }
        }
    };
    Ok(Part::Media(Media { category, name, source }))
}

pub fn inline(
    category: Category,
    name: Option<String>,
    content_type: String,
    bytes: Vec<u8>,
) -> Part {
    Part::Media(Media {
        category,
        name,
        source: Source::Inline { content_type, bytes: bytes.into() },
    })
}

pub fn base64(text: &str, place: Json) -> Result<Vec<u8>, Error> {
    let unwrapped = String::from_iter(text.split_ascii_whitespace());
    STANDARD_PAD_INDIFFERENT.decode(unwrapped).map_err(|_| place.invalid("it is not valid base64"))
}

/// OpenAI's file part: `file_data` as a data URL or bare base64, or `file_url`.
pub fn openai_file(file: &Object) -> Result<Part, Error> {
    let name: Option<String> = file.optional("filename")?;
    match (file.get("file_data"), file.get("file_url")) {
        (Some(data), _) if !data.text().starts_with("\"data:") => {
            let content_type =
                mime_guess::from_path(name.as_deref().unwrap_or_default()).first_or_octet_stream();
            Ok(inline(
                Category::Document,
                name,
                content_type.to_string(),
                base64(&data.read::<String>()?, data)?,
            ))
        }
        (Some(url), _) | (None, Some(url)) => linked(Category::Document, name, url),
        (None, None) => {
            Err(file
                .invalid("this gateway stores no files; send `file_data` in place of `file_id`"))
        }
    }
}

/// A tool whose schema is under `schema_key`.
pub fn tool(definition: &Object, schema_key: &str) -> Result<Tool, Error> {
    named_tool(definition.name("name")?, definition, schema_key)
}

/// The same, for a definition that holds no name.
pub fn named_tool(name: String, definition: &Object, schema_key: &str) -> Result<Tool, Error> {
    Ok(Tool {
        name: ToolName::bare(name),
        description: definition.optional("description")?.unwrap_or_default(),
        parameters: definition.get(schema_key).map(|schema| schema.text().into()),
        form: Form::Function,
    })
}

/// How the result of a tool search tells the model of one tool.
pub fn found_tool(name: &str) -> String {
    format!("The tool {name} can now be called.")
}

/// Applies a tool choice that is limited to `names`, if there are any.
pub fn choose(
    tools: &mut Tools,
    choice: Choice,
    names: &[String],
    place: Json,
) -> Result<(), Error> {
    if !names.is_empty() {
        let both = |tool: &Tool| [tool.name.bare.clone(), tool.name.qualified().into_owned()];
        let (wanted, offered) =
            (BTreeSet::from_iter(names), BTreeSet::from_iter(tools.offered.iter().flat_map(both)));
        if let Some(name) = names.iter().find(|name| !offered.contains(*name)) {
            return Err(place.invalid(format_args!("the tool {} is not offered", quoted(name))));
        }
        tools.offered.retain(|tool| both(tool).iter().any(|name| wanted.contains(name)));
    }
    tools.choice = choice;
    if choice == Choice::Required && tools.offered.is_empty() {
        return Err(place.invalid("a call is required, but no tool is offered"));
    }
    Ok(())
}

/// OpenAI's `tool_choice` and `parallel_tool_calls`. Chat nests an object's fields under its
/// type, and Responses does not.
pub fn openai_tools(request: &Object, offered: Vec<Tool>) -> Result<Tools, Error> {
    let mut tools = Tools {
        offered,
        choice: Choice::Auto,
        one_at_a_time: request.optional("parallel_tool_calls")? == Some(false),
    };
    let Some(place) = request.get("tool_choice") else { return Ok(tools) };
    let mode = |mode: Json| match mode.read::<String>()?.as_str() {
        "auto" => Ok(Choice::Auto),
        "none" => Ok(Choice::None),
        "required" => Ok(Choice::Required),
        _ => Err(mode.invalid("it must be `auto`, `none`, `required` or a tool")),
    };
    let (choice, names) = match place.is_string() {
        true => (mode(place)?, Vec::new()),
        false => match unnest(place)? {
            (kind, allowed) if kind == "allowed_tools" => {
                let names = allowed
                    .need("tools")?
                    .list()?
                    .into_iter()
                    .map(|tool| unnest(tool)?.1.name("name"));
                let names: Vec<_> = names.collect::<Result<_, _>>()?;
                (if names.is_empty() { Choice::None } else { mode(allowed.need("mode")?)? }, names)
            }
            (_, named) => (Choice::Required, vec![named.name("name")?]),
        },
    };
    choose(&mut tools, choice, &names, place)?;
    Ok(tools)
}

/// A `json_object` or `json_schema` format, or none for `text`.
pub fn format(format: Option<Json>) -> Result<Option<JsonFormat>, Error> {
    let Some(place) = format else { return Ok(None) };
    let (kind, details) = unnest(place)?;
    match (kind.as_str(), details.get("schema")) {
        ("text", _) => Ok(None),
        ("json_object", _) | ("json_schema", None) => Ok(Some(JsonFormat::OBJECT)),
        ("json_schema", Some(schema)) if schema.text().len() > MAX_SCHEMA_BYTES => {
            Err(schema.invalid(format_args!("it is over the limit of {MAX_SCHEMA_BYTES} bytes")))
        }
        ("json_schema", Some(schema)) => {
            JsonFormat::with_schema(schema.read()?).map(Some).map_err(|why| schema.invalid(why))
        }
        _ => Err(place.invalid("its type must be `text`, `json_object` or `json_schema`")),
    }
}

/// One stop string or a list. An empty one could never be meant, and is skipped.
pub fn stops(stops: Option<Json>) -> Result<Vec<String>, Error> {
    let Some(place) = stops else { return Ok(Vec::new()) };
    let stops = if place.is_string() { vec![place] } else { place.list()? };
    let stops: Vec<String> = stops.into_iter().map(Json::read).collect::<Result<_, _>>()?;
    if stops.len() > MAX_STOPS || stops.iter().any(|stop| stop.len() > MAX_STOP_BYTES) {
        return Err(place
            .invalid(format_args!("the limit is {MAX_STOPS} strings of {MAX_STOP_BYTES} bytes")));
    }
    Ok(stops.into_iter().filter(|stop| !stop.is_empty()).collect())
}

/// An output limit. A huge one is clamped, even if it is written as a float.
pub fn max_tokens(limit: Option<Json>) -> Result<Option<u64>, Error> {
    let Some(place) = limit else { return Ok(None) };
    match place.read::<f64>()? {
        tokens if tokens >= 0.0 => Ok(Some(tokens as u64)),
        _ => Err(place.invalid("it must not be negative")),
    }
}

/// The arguments of a past call, which should be a string but are sometimes the object itself.
pub fn arguments(arguments: Option<Json>) -> Result<String, Error> {
    match arguments {
        Some(arguments) if arguments.is_string() => arguments.read(),
        other => Ok(other.map_or("{}", Json::text).into()),
    }
}

/// An object's type, and its fields: those under a key named like the type, or else its own.
pub fn unnest(json: Json) -> Result<(String, Object), Error> {
    let outer = json.object()?;
    let kind = outer.kind()?;
    let inner = outer.object(&kind)?;
    Ok((kind, inner.unwrap_or(outer)))
}
