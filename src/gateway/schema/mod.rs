//! JSON Schema within a budget, for tool arguments and for JSON output.
//!
//! A client chooses the schema and a model the value, so neither may decide the cost. Nothing is
//! compiled ahead, and nothing is kept between checks. The schema is interpreted, and all work and
//! memory are paid for from one [`Budget`] before they are spent. A general validator has no such
//! meter, and cannot be stopped once it has begun.

mod check;
mod mend;
mod patterns;
mod vet;

use std::collections::HashMap;

use percent_encoding::percent_decode_str;
use serde_json::{Map, Value};

/// The largest schema.
pub const MAX_SCHEMA_BYTES: usize = 1 << 20;
/// What one answer may spend on schemas. A step is about the work of reading one keyword.
const MAX_STEPS: usize = 20_000_000;

/// A schema, with the targets of its references.
#[derive(Debug)]
pub struct Schema {
    root: Value,
    /// The JSON pointer of each `$id`, and of each `$anchor` with a `#` before it.
    named: HashMap<String, String>,
}

/// Why a value was not found to fit.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Fault {
    #[error("`{place:.200}` {why:.300}")]
    Misfit { place: String, why: String },
    #[error("the schema's pattern `{0:.100}` is not valid, or is over the limit of size")]
    Pattern(String),
    #[error("checking it against its schema is over the limit of {MAX_STEPS} steps")]
    TooCostly,
}

/// The steps that are left.
#[derive(Debug)]
pub struct Budget(usize);

impl Default for Budget {
    fn default() -> Self {
        Self(MAX_STEPS)
    }
}

impl Budget {
    fn spend(&mut self, steps: usize) -> Result<(), Fault> {
        self.0 = self.0.checked_sub(steps).ok_or(Fault::TooCostly)?;
        Ok(())
    }
}

impl Schema {
    /// Reads a schema as it is. A keyword that is malformed or unknown will not be checked.
    pub fn new(mut root: Value) -> Self {
        normalise(&mut root);
        let mut named = HashMap::new();
        vet::walk(&root, &mut String::new(), &mut |schema, pointer| {
            let text = |keyword| schema.get(keyword).and_then(Value::as_str);
            let anchor = text("$anchor").map(|anchor| format!("#{anchor}"));
            let id = text("$id").map(|id| id.trim_end_matches('#').to_owned());
            for name in anchor.into_iter().chain(id).filter(|_| pointer.len() <= vet::MAX_POINTER) {
                named.insert(name, pointer.to_owned());
            }
        });
        Self { root, named }
    }

    /// The same from text. What is not JSON, or is nested too deeply to read, allows any value.
    pub fn read(json: &str, budget: &mut Budget) -> Result<Self, Fault> {
        budget.spend(json.len())?;
        Ok(Self::new(serde_json::from_str(json).unwrap_or_default()))
    }

    pub fn root(&self) -> &Value {
        &self.root
    }

    /// The subschema that a `$ref` names. Nothing is ever fetched.
    pub fn resolve(&self, reference: &str) -> Option<&Value> {
        let reference = percent_decode_str(reference).decode_utf8().ok()?;
        let (document, fragment) = reference.split_once('#').unwrap_or((&reference, ""));
        let by_name = |name: &str| self.root.pointer(self.named.get(name)?);
        if !fragment.is_empty() && !fragment.starts_with('/') {
            return by_name(&reference);
        }
        let document = if document.is_empty() { &self.root } else { by_name(document)? };
        document.pointer(fragment)
    }

    /// The schemas that `schema` is made of: itself, and all that it refers to or combines.
    /// At most `most` are returned.
    pub fn alternatives<'a>(&'a self, schema: &'a Value, most: usize) -> Vec<&'a Value> {
        let mut found = vec![schema];
        let mut next = 0;
        while let Some(schema) = found.get(next).copied() {
            let target = schema["$ref"].as_str().and_then(|reference| self.resolve(reference));
            let combined = ["allOf", "anyOf", "oneOf"].iter().flat_map(|key| list(&schema[key]));
            let room = most.saturating_sub(found.len());
            found.extend(target.into_iter().chain(combined).take(room));
            next += 1;
        }
        found
    }
}

/// Reads a value to be checked.
pub fn read(json: &str) -> serde_json::Result<Value> {
    let mut value = serde_json::from_str(json)?;
    normalise(&mut value);
    Ok(value)
}

/// Makes `1.0` equal to `1`, as JSON Schema has it.
fn normalise(value: &mut Value) {
    const EXACT_BELOW: f64 = (1u64 << f64::MANTISSA_DIGITS) as f64;
    match value {
        Value::Array(items) => items.iter_mut().for_each(normalise),
        Value::Object(fields) => fields.values_mut().for_each(normalise),
        Value::Number(number) => {
            let whole = number.as_f64().filter(|n| n.fract() == 0.0 && n.abs() <= EXACT_BELOW);
            if let Some(whole) = whole.filter(|_| number.is_f64()) {
                *value = Value::from(whole as i64);
            }
        }
        _ => {}
    }
}

/// The items of a list, and none of anything else.
pub fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// The fields of an object, and none of anything else.
pub fn fields(value: &Value) -> impl Iterator<Item = (&String, &Value)> {
    value.as_object().into_iter().flat_map(Map::iter)
}

const TYPES: [&str; 7] = ["null", "boolean", "integer", "number", "string", "array", "object"];

/// The types that a `type` keyword names.
pub fn types(rule: &Value) -> impl Iterator<Item = &str> {
    let names = list(rule).iter().take(TYPES.len()).chain([rule]).filter_map(Value::as_str);
    names.filter(|name| TYPES.contains(name))
}

fn has_type(value: &Value, name: &str) -> bool {
    match name {
        "null" => value.is_null(),
        "boolean" => value.is_boolean(),
        "integer" => value.as_f64().is_some_and(|number| number.fract() == 0.0),
        "number" => value.is_number(),
        "string" => value.is_string(),
        "array" => value.is_array(),
        _ => value.is_object(),
    }
}

/// The steps that it takes to read all of `value`.
fn weight(value: &Value) -> usize {
    1 + match value {
        Value::String(text) => text_weight(text),
        Value::Array(items) => items.iter().map(weight).sum(),
        Value::Object(fields) => {
            fields.iter().map(|(key, value)| text_weight(key) + weight(value)).sum()
        }
        _ => 0,
    }
}

fn text_weight(text: &str) -> usize {
    text.len() / 32
}
