//! The ways in which gateways ask a model to write a tool call, since Tabbit has no `tools` field.

use std::fmt::Write;
use std::sync::LazyLock;

use regex::Regex;
use schemars::JsonSchema;
use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::{Map, Value, json};

use crate::text::template::{self, Syntax};

/// A part of an answer.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "text, or a tool call with `name` and `arguments`")]
#[non_exhaustive]
pub enum Piece {
    /// Text, sent as it is.
    Text(String),
    /// A tool call, written in the plan's dialect.
    Call {
        /// The tool.
        name: String,
        /// Its arguments, an object.
        arguments: Value,
    },
}

/// A convention for writing tool calls in the answer's text: a known one, or a template.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Dialect {
    /// A line `<<CALL_a1b2c3>>`, taken from the prompt, then `<invoke>` elements.
    TriggerXml,
    /// The same after `__CALL_a1b2c3d4__`.
    UnderscoreTrigger,
    /// `<tool_call>{"name":"f","arguments":{}}</tool_call>`
    TaggedJson,
    /// `<dsh_function_call>{"name":"f","arguments":{}}</dsh_function_call>`
    #[default]
    DshJson,
    /// `<dsh_function_call name="f">`, with each string argument in a CDATA section.
    DshRaw,
    /// The whole reply is one JSON object with a `stop_reason` and `content` blocks.
    WholeReply,
    /// Any other.
    #[serde(untagged)]
    Template(Box<DialectTemplate>),
}

/// How a gateway's prompt asks for tool calls, as texts with `${placeholders}`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct DialectTemplate {
    /// One call, from `${name}`, `${number}`, `${arguments}` (JSON), `${arguments_string}` (that
    /// JSON as a JSON string) and `${parameters}`.
    call: String,
    /// Each argument within `${parameters}`, from `${key}`, `${value}` (a string as it is, anything
    /// else as JSON) and `${value_json}`.
    #[serde(default)]
    parameter: String,
    /// What comes before the first call. It may hold `${trigger}`.
    #[serde(default)]
    before: String,
    /// What comes between two calls.
    #[serde(default)]
    between: String,
    /// What comes after the last call.
    #[serde(default)]
    after: String,
    /// A regular expression that finds `${trigger}` in the prompt.
    #[serde(default)]
    trigger: Option<String>,
    /// The whole of a reply that makes calls, from `${calls}`, `${text}` and `${text_json}`.
    #[serde(default)]
    reply: Option<String>,
}

const JSON_CALL: &str = r#"{"name":"${name}","arguments":${arguments}}"#;

impl Dialect {
    /// What a model that was given `prompt` writes for `pieces`, piece by piece.
    pub fn write(&self, pieces: &[Piece], prompt: &str) -> Vec<String> {
        let each = |call: fn(&str, &Value) -> String| {
            let write = |piece: &Piece| match piece {
                Piece::Text(text) => text.clone(),
                Piece::Call { name, arguments } => call(name, arguments),
            };
            pieces.iter().map(write).collect()
        };
        match self.template() {
            Some(template) => template.write(pieces, prompt),
            None if *self == Self::WholeReply => vec![whole_reply(pieces)],
            None => each(raw_strings),
        }
    }

    /// The tags around a call, if it is a JSON object of `name` and `arguments` between two.
    pub fn call_tags(&self) -> Option<(&str, &str)> {
        let template = self.template()?;
        let is_bare =
            *template == DialectTemplate { call: template.call.clone(), ..<_>::default() };
        let (open, close) = template.call.split_once(JSON_CALL).filter(|_| is_bare)?;
        let is_tag = |tag: &str| !tag.is_empty() && placeholders(tag).next().is_none();
        (is_tag(open) && is_tag(close)).then_some((open, close))
    }

    /// Whether a reply that makes a call can hold prose too.
    pub fn keeps_prose(&self) -> bool {
        let reply = self.template().and_then(|template| template.reply.as_ref());
        reply.is_none_or(|reply| reply.contains("${text"))
    }

    /// The template, for all but the two dialects that no template can express.
    fn template(&self) -> Option<&DialectTemplate> {
        fn tagged(tag: &str) -> DialectTemplate {
            DialectTemplate { call: format!("<{tag}>{JSON_CALL}</{tag}>"), ..<_>::default() }
        }
        fn invoke(trigger: &str) -> DialectTemplate {
            DialectTemplate {
                trigger: Some(trigger.into()),
                before: "\n${trigger}\n".into(),
                call: "<invoke name=\"${name}\">\n${parameters}</invoke>\n".into(),
                parameter: "<parameter name=\"${key}\">${value}</parameter>\n".into(),
                ..<_>::default()
            }
        }
        type Known = LazyLock<DialectTemplate>;
        static TRIGGER_XML: Known = Known::new(|| invoke("<<CALL_[0-9a-f]{6}>>"));
        static UNDERSCORE: Known = Known::new(|| invoke("__CALL_[0-9a-f]{8}__"));
        static TAGGED_JSON: Known = Known::new(|| tagged("tool_call"));
        static DSH_JSON: Known = Known::new(|| tagged("dsh_function_call"));
        match self {
            Self::TriggerXml => Some(&TRIGGER_XML),
            Self::UnderscoreTrigger => Some(&UNDERSCORE),
            Self::TaggedJson => Some(&TAGGED_JSON),
            Self::DshJson => Some(&DSH_JSON),
            Self::Template(template) => Some(template),
            Self::DshRaw | Self::WholeReply => None,
        }
    }
}

// By hand, since an untagged variant would lose what is wrong with a name or a template.
impl<'de> Deserialize<'de> for Dialect {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        use Dialect::*;
        let value = Value::deserialize(deserializer)?;
        if value.is_object() {
            let template = DialectTemplate::deserialize(value).map_err(D::Error::custom)?;
            template.check().map_err(D::Error::custom)?;
            return Ok(Template(template.into()));
        }
        let known = [TriggerXml, UnderscoreTrigger, TaggedJson, DshJson, DshRaw, WholeReply];
        let names = known.each_ref().map(|dialect| json!(dialect).to_string()).join(", ");
        known.into_iter().find(|dialect| json!(dialect) == value).ok_or_else(|| {
            D::Error::custom(format!("{value} is not a template, nor one of the dialects {names}"))
        })
    }
}

impl DialectTemplate {
    fn check(&self) -> Result<(), String> {
        let trigger: &[&str] = if self.trigger.is_some() { &["trigger"] } else { &[] };
        let texts: [(&str, &str, &[&str]); 6] = [
            (
                "call",
                &self.call,
                &["name", "number", "arguments", "arguments_string", "parameters"],
            ),
            ("parameter", &self.parameter, &["key", "value", "value_json"]),
            ("before", &self.before, trigger),
            ("between", &self.between, &[]),
            ("after", &self.after, &[]),
            ("reply", self.reply.as_deref().unwrap_or_default(), &["calls", "text", "text_json"]),
        ];
        for (key, text, allowed) in texts {
            if let Some(unknown) = placeholders(text).find(|name| !allowed.contains(name)) {
                return Err(format!("`{key}` cannot hold ${{{unknown}}}; it takes {allowed:?}"));
            }
        }
        if self.call.contains("${parameters}") && self.parameter.is_empty() {
            return Err("`call` holds ${parameters}, which needs `parameter`".into());
        }
        match self.trigger.as_deref().map(Regex::new) {
            Some(Err(error)) => Err(format!("`trigger` is not a regular expression: {error}")),
            _ => Ok(()),
        }
    }

    fn write(&self, pieces: &[Piece], prompt: &str) -> Vec<String> {
        let total = pieces.iter().filter(|piece| matches!(piece, Piece::Call { .. })).count();
        let mut number = 0;
        let mut written = Vec::new();
        let mut prose = String::new();
        for piece in pieces {
            match piece {
                Piece::Text(text) if self.reply.is_some() && total > 0 => prose += text,
                Piece::Text(text) => written.push(text.clone()),
                Piece::Call { name, arguments } => {
                    number += 1;
                    let before =
                        if number == 1 { self.before(prompt) } else { self.between.clone() };
                    let after = if number == total { &self.after } else { "" };
                    written.push(before + &self.call(name, arguments, number) + after);
                }
            }
        }
        let Some(reply) = self.reply.as_ref().filter(|_| total > 0) else { return written };
        vec![fill(reply, |placeholder| match placeholder {
            "calls" => written.concat(),
            "text" => prose.clone(),
            _ => json!(prose).to_string(),
        })]
    }

    fn before(&self, prompt: &str) -> String {
        let Some(pattern) = &self.trigger else { return self.before.clone() };
        let trigger = Regex::new(pattern).ok().and_then(|pattern| pattern.find(prompt));
        // A model that was shown no trigger could only leave it out.
        trigger.map_or(String::new(), |trigger| fill(&self.before, |_| trigger.as_str().into()))
    }

    fn call(&self, name: &str, arguments: &Value, number: usize) -> String {
        let parameter = |(key, value): (&String, &Value)| {
            fill(&self.parameter, |placeholder| match (placeholder, value) {
                ("key", _) => key.clone(),
                ("value", Value::String(text)) => text.clone(),
                _ => value.to_string(),
            })
        };
        fill(&self.call, |placeholder| match placeholder {
            "name" => name.into(),
            "number" => number.to_string(),
            "arguments" => arguments.to_string(),
            "arguments_string" => json!(arguments.to_string()).to_string(),
            _ => arguments.as_object().into_iter().flatten().map(parameter).collect(),
        })
    }
}

/// `text`, with the `value` of each placeholder in its place.
fn fill(text: &str, value: impl Fn(&str) -> String) -> String {
    template::fill(text, Syntax::DollarWord, |name| Some(value(name)))
}

fn placeholders(text: &str) -> impl Iterator<Item = &str> {
    template::names(text, Syntax::DollarWord)
}

fn raw_strings(name: &str, arguments: &Value) -> String {
    let mut others = Map::new();
    let mut strings = String::new();
    for (key, value) in arguments.as_object().into_iter().flatten() {
        match value.as_str() {
            // Nothing can escape the end of a CDATA section, so such a string stays in the JSON.
            Some(text) if !text.contains("]]>") => {
                let _ =
                    write!(strings, "<dsh_string name=\"{key}\"><![CDATA[{text}]]></dsh_string>");
            }
            _ => _ = others.insert(key.clone(), value.clone()),
        }
    }
    let others = Value::Object(others);
    format!(
        "<dsh_function_call name=\"{name}\"><dsh_arguments>{others}</dsh_arguments>\
         {strings}</dsh_function_call>"
    )
}

fn whole_reply(pieces: &[Piece]) -> String {
    let block = |(number, piece): (usize, &Piece)| match piece {
        Piece::Text(text) => json!({ "type": "text", "text": text }),
        Piece::Call { name, arguments } => {
            let id = format!("toolu_{number}");
            json!({ "type": "tool_use", "id": id, "name": name, "input": arguments })
        }
    };
    let calls = pieces.iter().any(|piece| matches!(piece, Piece::Call { .. }));
    let content: Vec<_> = (1..).zip(pieces).map(block).collect();
    json!({ "stop_reason": if calls { "tool_use" } else { "end_turn" }, "content": content })
        .to_string()
}
