//! Refuses a schema that could not be checked in full.

use serde_json::Value;

use super::values::{fields, list, types};
use super::walk::{APPLICATORS, walk};
use super::{Schema, patterns};

impl Schema {
    /// Names the first keyword that is malformed or unsupported.
    pub fn vet(&self) -> Result<(), String> {
        if !is_schema(&self.root) {
            return Err("it must be an object".into());
        }
        let mut first = Ok(());
        walk(&self.root, &mut String::new(), &mut |schema, pointer| {
            for (keyword, rule) in fields(schema) {
                if first.is_ok() && !self.is_checkable(keyword, rule, schema, pointer) {
                    first =
                        Err(format!("`{pointer:.100}/{keyword}` is not valid or not supported"));
                }
            }
        });
        first
    }

    fn is_checkable(&self, keyword: &str, rule: &Value, schema: &Value, pointer: &str) -> bool {
        match keyword {
            "$dynamicRef" | "$recursiveRef" => false,
            // Another meta-schema could give the keywords other meanings.
            "$schema" => rule.as_str().is_some_and(|url| url.contains("json-schema.org/")),
            // References within a nested `$id` start from it, and ours all start from the root.
            "$id" => pointer.is_empty() || !has_local_reference(schema),
            "$ref" => rule.as_str().and_then(|reference| self.resolve(reference)).is_some(),
            "type" => types(rule).count() == list(rule).len().max(1),
            "enum" => rule.is_array(),
            "required" => is_list_of_names(rule),
            "dependentRequired" => is_map_of(rule, is_list_of_names),
            "dependencies" => is_map_of(rule, |value| is_list_of_names(value) || is_schema(value)),
            "minimum" | "maximum" => rule.is_number(),
            "exclusiveMinimum" | "exclusiveMaximum" => rule.is_number() || rule.is_boolean(),
            "multipleOf" => rule.as_f64().is_some_and(|divisor| divisor > 0.0),
            "minLength" | "maxLength" | "minItems" | "maxItems" | "minProperties"
            | "maxProperties" | "minContains" | "maxContains" => rule.is_u64(),
            "uniqueItems" => rule.is_boolean(),
            "pattern" => rule.as_str().is_some_and(patterns::is_valid),
            "patternProperties" => {
                is_map_of(rule, is_schema) && fields(rule).all(|(key, _)| patterns::is_valid(key))
            }
            "properties" | "dependentSchemas" => is_map_of(rule, is_schema),
            "allOf" | "anyOf" | "oneOf" | "prefixItems" => is_list_of_schemas(rule),
            "items" => is_schema(rule) || is_list_of_schemas(rule),
            _ => !APPLICATORS.contains(&keyword) || is_schema(rule),
        }
    }
}

fn is_schema(value: &Value) -> bool {
    value.is_object() || value.is_boolean()
}

fn is_list_of_schemas(value: &Value) -> bool {
    value.is_array() && list(value).iter().all(is_schema)
}

fn is_list_of_names(value: &Value) -> bool {
    value.is_array() && list(value).iter().all(Value::is_string)
}

fn is_map_of(value: &Value, suits: fn(&Value) -> bool) -> bool {
    value.is_object() && fields(value).all(|(_, field)| suits(field))
}

fn has_local_reference(schema: &Value) -> bool {
    let mut found = false;
    walk(schema, &mut String::new(), &mut |inner, _| {
        found |= inner.get("$anchor").is_some();
        found |= inner["$ref"].as_str().is_some_and(|reference| reference.starts_with('#'));
    });
    found
}
