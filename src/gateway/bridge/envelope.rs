//! A call as the model wrote it, and the JSON objects that spell one.

use serde_json::value::RawValue;

use super::json_repair;
use super::tables::{List, SYNTAXES};

/// An object's keys with their values as JSON, in order.
pub(super) type Fields = Vec<(String, String)>;

/// Something that was meant as a call.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Attempt {
    Call(Written),
    /// It has no one reading. `why` is in words for the model.
    Broken {
        why: &'static str,
        length: usize,
    },
}

/// A call that has been read, and not yet checked against its tool.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Written {
    pub name: String,
    pub arguments: Fields,
    /// What stood beside the name and the arguments.
    pub extra_fields: Fields,
    /// Whether the arguments were marked as such.
    pub(super) has_arguments: bool,
}

impl Attempt {
    /// A call whose name and arguments came separately, as in a tool event.
    pub fn from_parts(name: &str, arguments: &str) -> Self {
        match whole_object(arguments) {
            Ok(arguments) => Self::Call(Written { arguments, ..Written::named(name) }),
            Err(why) => Self::Broken { why, length: arguments.len() },
        }
    }

    pub fn is_same_call(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Call(one), Self::Call(other)) => {
                one.name == other.name && one.arguments == other.arguments
            }
            _ => false,
        }
    }

    /// About its length in the syntax that the prompt teaches.
    pub fn length(&self) -> usize {
        match self {
            Self::Broken { length, .. } => *length,
            Self::Call(Written { name, arguments, extra_fields, .. }) => {
                let field =
                    |(key, value): &(String, String)| r#""":,"#.len() + key.len() + value.len();
                let fields: usize = arguments.iter().chain(extra_fields).map(field).sum();
                r#"{"name":"","arguments":{}}"#.len() + name.len() + fields
            }
        }
    }
}

impl Written {
    pub(super) fn named(name: &str) -> Self {
        Self { name: name.trim().to_owned(), ..Self::default() }
    }
}

/// The calls that `json` spells: one object, or a wrapper or list of them.
pub(super) fn calls(json: &str) -> Result<Vec<Written>, &'static str> {
    let keys = &SYNTAXES.keys;
    if let Ok(items) = serde_json::from_str::<Vec<&RawValue>>(json) {
        let lists: Result<Vec<_>, _> = items.iter().map(|item| calls(item.get())).collect();
        return Ok(lists?.concat());
    }
    let mut fields = fields(json).ok_or("it is not a JSON object")?;
    let Some(name) = take(&mut fields, &keys.name, |value| value.starts_with('"')) else {
        let inner = take(&mut fields, &keys.wrapper, |value| value.starts_with(['{', '[']));
        let mut calls = calls(&inner.ok_or("it has no `name`")?)?;
        fields.retain(|(key, _)| !keys.ignored.has(key));
        calls.first_mut().ok_or("it has no `name`")?.extra_fields.extend(fields);
        return Ok(calls);
    };
    let mut call = Written::named(&text(&name).unwrap_or_default());
    if let Some(arguments) = take(&mut fields, &keys.arguments, |_| true) {
        call.has_arguments = true;
        match arguments.as_str() {
            "null" | "[]" | "\"\"" => {}
            // Whether text is an object in a string, or a tool's raw input, depends on the tool.
            _ if arguments.starts_with('"') => call.arguments.push(("arguments".into(), arguments)),
            _ => call.arguments = self::fields(&arguments).ok_or(NOT_AN_OBJECT)?,
        }
    }
    call.extra_fields = fields;
    Ok(vec![call])
}

pub(super) const NOT_AN_OBJECT: &str = "its `arguments` is not a JSON object";

/// Removes the field with the earliest of `keys` whose value suits, and returns that value.
fn take(fields: &mut Fields, keys: &List, suits: fn(&str) -> bool) -> Option<String> {
    let place = keys
        .iter()
        .find_map(|wanted| fields.iter().position(|(key, value)| key == wanted && suits(value)))?;
    Some(fields.remove(place).1)
}

/// The fields of the object that is all of `text`, as a model wrote it.
pub(super) fn whole_object(text: &str) -> Result<Fields, &'static str> {
    let text = text.trim();
    let mended = json_repair::read(text).map_err(|unreadable| unreadable.why)?;
    fields(&mended.json).filter(|_| mended.length == text.len()).ok_or(NOT_AN_OBJECT)
}

/// The text of a JSON string.
pub(super) fn text(json: &str) -> Option<String> {
    serde_json::from_str(json).ok()
}

/// The fields of a valid JSON object.
pub(super) fn fields(json: &str) -> Option<Fields> {
    struct InOrder;
    impl<'a> serde::de::Visitor<'a> for InOrder {
        type Value = Fields;

        fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
            f.write_str("an object")
        }

        fn visit_map<A: serde::de::MapAccess<'a>>(self, mut map: A) -> Result<Fields, A::Error> {
            let mut fields = Fields::new();
            while let Some((key, value)) = map.next_entry::<String, &RawValue>()? {
                fields.push((key, value.get().to_owned()));
            }
            Ok(fields)
        }
    }
    serde::Deserializer::deserialize_map(&mut serde_json::Deserializer::from_str(json), InOrder)
        .ok()
}
