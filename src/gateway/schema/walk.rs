//! Visits every subschema of a schema.

use std::fmt::Write;

use serde_json::Value;

use super::values::{fields, list};

/// The keywords whose value is a schema or a list of them, and those that map names to schemas.
pub(super) const APPLICATORS: [&str; 15] = [
    "additionalItems",
    "additionalProperties",
    "allOf",
    "anyOf",
    "contains",
    "else",
    "if",
    "items",
    "not",
    "oneOf",
    "prefixItems",
    "propertyNames",
    "then",
    "unevaluatedItems",
    "unevaluatedProperties",
];

const MAPS: [&str; 6] =
    ["$defs", "definitions", "dependencies", "dependentSchemas", "patternProperties", "properties"];

/// Visits `schema` and each subschema, with its JSON pointer.
pub(super) fn walk(schema: &Value, pointer: &mut String, visit: &mut dyn FnMut(&Value, &str)) {
    visit(schema, pointer);
    let length = pointer.len();
    for (keyword, rule) in fields(schema) {
        let mut descend = |step: Option<String>, inner: &Value| {
            let _ = write!(pointer, "/{keyword}");
            if let Some(step) = step {
                let _ = write!(pointer, "/{}", step.replace('~', "~0").replace('/', "~1"));
            }
            walk(inner, pointer, visit);
            pointer.truncate(length);
        };
        if MAPS.contains(&keyword.as_str()) {
            fields(rule).for_each(|(name, inner)| descend(Some(name.clone()), inner));
        } else if APPLICATORS.contains(&keyword.as_str()) {
            descend(None, rule);
            for (index, inner) in list(rule).iter().enumerate() {
                descend(Some(index.to_string()), inner);
            }
        }
    }
}
