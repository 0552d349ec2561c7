//! JSON Schema within a budget, for tool arguments and for JSON output.
//!
//! A client chooses the schema and a model the value, so neither may decide the cost. Nothing is
//! compiled ahead, and nothing is kept between checks. The schema is interpreted, and all work and
//! memory are paid for from one [`Budget`] before they are spent. A general validator has no such
//! meter, and cannot be stopped once it has begun.

mod budget;
mod check;
mod mend;
mod patterns;
#[cfg(test)]
mod tests;
mod values;
mod vet;
mod walk;

use std::collections::HashMap;

use percent_encoding::percent_decode_str;
use serde_json::Value;

pub use self::budget::{Budget, Fault};
use self::values::normalise;
pub use self::values::{fields, list, read, types};
use self::walk::walk;

/// The largest schema.
pub const MAX_SCHEMA_BYTES: usize = 1 << 20;

/// The longest path to a subschema that can be referred to by name.
const MAX_POINTER: usize = 256;

/// A schema, with the targets of its references.
#[derive(Debug)]
pub struct Schema {
    root: Value,
    /// The JSON pointer of each `$id`, and of each `$anchor` with a `#` before it.
    named: HashMap<String, String>,
}

impl Schema {
    /// Reads a schema as it is. A keyword that is malformed or unknown will not be checked.
    pub fn new(mut root: Value) -> Self {
        normalise(&mut root);
        let mut named = HashMap::new();
        walk(&root, &mut String::new(), &mut |schema, pointer| {
            let text = |keyword| schema.get(keyword).and_then(Value::as_str);
            let anchor = text("$anchor").map(|anchor| format!("#{anchor}"));
            let id = text("$id").map(|id| id.trim_end_matches('#').to_owned());
            for name in anchor.into_iter().chain(id).filter(|_| pointer.len() <= MAX_POINTER) {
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
