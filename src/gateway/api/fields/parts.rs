//! The content of messages. Clients mix the three APIs' parts, so one reader takes all.

use std::mem;
use std::sync::Arc;

use base64::Engine;
use base64::engine::general_purpose::STANDARD_PAD_INDIFFERENT;
use percent_encoding::percent_decode_str;

use super::{arguments, tools};
use crate::gateway::api::json::{Json, Object};
use crate::gateway::conversation::{Call, Form, Media, MediaSource, Message, Part, Role, ToolName};
use crate::gateway::error::Error;
use crate::model::Category;
use crate::text::quoted;

/// The prefix of every text that OpenAI's servers have really encrypted.
const CIPHERTEXT: &str = "gAAAAA";

/// The messages of one turn. Each tool result among its parts is a message of its own, in its
/// place.
pub fn turn(content: Option<Json>, role: Role) -> Result<Vec<Arc<Message>>, Error> {
    let mut messages = Vec::new();
    let mut parts = Vec::new();
    for json in items(content)? {
        let object = (!json.is_string()).then(|| json.object()).transpose()?;
        match object {
            Some(result) if result.kind()? == "tool_result" => {
                if !parts.is_empty() {
                    messages.push(Message::new(role.clone(), mem::take(&mut parts)));
                }
                messages.push(tool_result(&result)?);
            }
            Some(object) if is_refusable(&role) => parts.extend(read(&object)?),
            _ => parts.extend(part(json, &role)?),
        }
    }
    if !parts.is_empty() || messages.is_empty() {
        messages.push(Message::new(role, parts));
    }
    Ok(messages)
}

/// Instructions that stand beside the messages, as a string or as parts.
pub fn instructions(json: Option<Json>) -> Result<Option<Arc<Message>>, Error> {
    let parts = content(json, &Role::System)?;
    Ok((!parts.is_empty()).then(|| Message::new(Role::System, parts)))
}

fn tool_result(result: &Object) -> Result<Arc<Message>, Error> {
    let has_failed = result.optional::<String>("status")?.is_some_and(|status| status == "failed");
    let is_error = has_failed || result.optional("is_error")? == Some(true);
    let role = Role::Tool { call_id: Some(result.string("tool_use_id")?), name: None, is_error };
    let parts = content(result.get("content"), &role)?;
    Ok(Message::new(role, parts))
}

/// Content that is a string or a list of parts.
pub fn content(content: Option<Json>, role: &Role) -> Result<Vec<Part>, Error> {
    let mut parts = Vec::new();
    for json in items(content)? {
        parts.extend(part(json, role)?);
    }
    Ok(parts)
}

fn items(content: Option<Json>) -> Result<Vec<Json>, Error> {
    match content {
        Some(list) if !list.is_string() => list.list(),
        text => Ok(Vec::from_iter(text)),
    }
}

/// Agents send past results and answers again with every request, so refusing one would block
/// all later turns. There, a part that cannot be read leaves a visible note.
fn is_refusable(role: &Role) -> bool {
    matches!(role, Role::System | Role::User)
}

fn part(json: Json, role: &Role) -> Result<Vec<Part>, Error> {
    if json.is_string() {
        return Ok(vec![Part::Text(json.read()?)]);
    }
    if is_refusable(role) {
        return read(&json.object()?);
    }
    let part = json.detached().object()?;
    read(&part).or_else(|error| {
        Ok(vec![Part::Text(format!("[This {:.40} part was omitted: {error}]", part.kind()?))])
    })
}

fn read(part: &Object) -> Result<Vec<Part>, Error> {
    match part.kind()?.as_str() {
        "thinking" | "redacted_thinking" | "reasoning" => Ok(Vec::new()),
        "search_result" => {
            let heading = format!("{} ({})", part.string("title")?, part.string("source")?);
            with_heading(Some(format!("Search result: {heading}")), part.need("content")?)
        }
        "document" => {
            let source = part.need("source")?.object()?;
            let title: Option<String> = part.optional("title")?;
            let mut parts = match source.kind()?.as_str() {
                "content" => {
                    let heading = title.map(|title| format!("Document: {title}"));
                    with_heading(heading, source.need("content")?)?
                }
                _ => vec![media_from_source(Category::Document, title, &source)?],
            };
            parts.extend(part.optional("context")?.map(Part::Text));
            Ok(parts)
        }
        kind => Ok(vec![simple_part(kind, part)?]),
    }
}

/// The parts within a part, which hold no further ones.
fn with_heading(heading: Option<String>, content: Json) -> Result<Vec<Part>, Error> {
    let inner = items(Some(content))?.into_iter().map(|json| {
        if json.is_string() {
            return json.read().map(Part::Text);
        }
        let part = json.object()?;
        simple_part(&part.kind()?, &part)
    });
    heading.map(|heading| Ok(Part::Text(heading))).into_iter().chain(inner).collect()
}

fn simple_part(kind: &str, part: &Object) -> Result<Part, Error> {
    Ok(match kind {
        "text" | "input_text" | "output_text" => Part::Text(part.string("text")?),
        "refusal" => Part::Text(part.string("refusal")?),
        // Codex leaves the encrypting to the server, so through any other this is plain text.
        "encrypted_content" => match part.string("encrypted_content")? {
            text if text.starts_with(CIPHERTEXT) => {
                return Err(part.invalid("it was encrypted by OpenAI, and cannot be read here"));
            }
            text => Part::Text(text),
        },
        "image_url" | "input_image" => {
            let image = part.need("image_url")?;
            let url = if image.is_string() { image } else { image.object()?.need("url")? };
            media_from_url(Category::Image, None, url)?
        }
        "image" => media_from_source(Category::Image, None, &part.need("source")?.object()?)?,
        "file" => openai_file(&part.need("file")?.object()?)?,
        "input_file" => openai_file(part)?,
        "tool_use" => Part::Call(Call {
            id: part.string("id")?,
            name: ToolName::bare(part.name("name")?),
            arguments: arguments(part.get("input"))?,
            form: Form::Function,
        }),
        // The result of a client's search. The tool itself is among the request's `tools`.
        "tool_reference" => Part::Text(tools::found(&part.name("tool_name")?)),
        _ => {
            let why = format_args!("a part of type {} is not supported", quoted(kind));
            return Err(part.invalid(why));
        }
    })
}

/// An image or document with one of Anthropic's sources.
fn media_from_source(
    category: Category,
    name: Option<String>,
    source: &Object,
) -> Result<Part, Error> {
    match source.kind()?.as_str() {
        "base64" => {
            let data = source.need("data")?;
            let bytes = base64(&data.read::<String>()?, data)?;
            Ok(inline(category, name, source.string("media_type")?, bytes))
        }
        "text" => Ok(inline(category, name, "text/plain".into(), source.string("data")?.into())),
        "url" => media_from_url(category, name, source.need("url")?),
        other => Err(source.invalid(format_args!(
            "a source of type {} is not supported; use `base64`, `text` or `url`",
            quoted(other)
        ))),
    }
}

/// An image or document given by URL, which may be a data URL.
fn media_from_url(category: Category, name: Option<String>, url: Json) -> Result<Part, Error> {
    let text: String = url.read()?;
    let source = match text.split_at_checked("data:".len()) {
        Some((scheme, rest)) if scheme.eq_ignore_ascii_case("data:") => data_url(rest, url)?,
        _ => MediaSource::Url(text.parse().map_err(|error| url.invalid(error))?),
    };
    Ok(Part::Media(Media { category, name, source }))
}

/// Reads what follows `data:`. An error names `place`.
fn data_url(text: &str, place: Json) -> Result<MediaSource, Error> {
    let (header, data) =
        text.split_once(',').ok_or_else(|| place.invalid("a data URL needs a comma"))?;
    let header = header.to_ascii_lowercase();
    let content_type =
        header.split(';').next().filter(|kind| !kind.is_empty()).unwrap_or("text/plain");
    let bytes = if header.ends_with(";base64") {
        base64(data, place)?
    } else {
        percent_decode_str(data).collect()
    };
    Ok(MediaSource::Inline { content_type: content_type.into(), bytes: bytes.into() })
}

fn inline(category: Category, name: Option<String>, content_type: String, bytes: Vec<u8>) -> Part {
    Part::Media(Media {
        category,
        name,
        source: MediaSource::Inline { content_type, bytes: bytes.into() },
    })
}

fn base64(text: &str, place: Json) -> Result<Vec<u8>, Error> {
    let unwrapped = String::from_iter(text.split_ascii_whitespace());
    STANDARD_PAD_INDIFFERENT.decode(unwrapped).map_err(|_| place.invalid("it is not valid base64"))
}

/// OpenAI's file part: `file_data` as a data URL or bare base64, or `file_url`.
fn openai_file(file: &Object) -> Result<Part, Error> {
    let name: Option<String> = file.optional("filename")?;
    match (file.get("file_data"), file.get("file_url")) {
        (Some(data), _) if !data.text().starts_with("\"data:") => {
            let content_type =
                mime_guess::from_path(name.as_deref().unwrap_or_default()).first_or_octet_stream();
            let bytes = base64(&data.read::<String>()?, data)?;
            Ok(inline(Category::Document, name, content_type.to_string(), bytes))
        }
        (Some(url), _) | (None, Some(url)) => media_from_url(Category::Document, name, url),
        (None, None) => {
            Err(file
                .invalid("this gateway stores no files; send `file_data` in place of `file_id`"))
        }
    }
}
