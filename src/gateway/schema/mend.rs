//! Mends a value that does not fit its schema, where it can mean only one thing.
//!
//! | Written | The schema wants | Mended |
//! |---|---|---|
//! | `"20"`, `"true"`, `"[1]"` | a number, a boolean, a list | `20`, `true`, `[1]` |
//! | `20`, `true` | a string | `"20"`, `"true"` |
//! | `"High"` | one of `low` and `high` | `"high"` |
//! | `{"limit":null}` | an optional number | `{}` |

use serde_json::Value;

use super::Schema;
use super::budget::{Budget, Fault, text_weight, weight};
use super::values::{has_type, list, read, types};

/// The most subschemas that are considered for one value.
const MAX_ALTERNATIVES: usize = 256;
/// A list in a string may hold another, so the parser's own limit on depth does not bound this.
const MAX_DEPTH: usize = 64;

impl Schema {
    /// The result must be checked again.
    pub fn mend(&self, value: &mut Value, budget: &mut Budget) -> Result<(), Fault> {
        self.mend_within(&[&self.root], value, MAX_DEPTH, budget)
    }

    /// `value` is meant to fit one of `schemas`. It is changed only if its type fits none.
    fn mend_within(
        &self,
        schemas: &[&Value],
        value: &mut Value,
        depth: usize,
        budget: &mut Budget,
    ) -> Result<(), Fault> {
        let Some(depth) = depth.checked_sub(1) else { return Ok(()) };
        let schemas = self.spread(schemas, budget)?;
        budget.spend(value.as_str().map_or(0, text_weight))?;
        if let Some(mended) = retyped(&schemas, value).or_else(|| recased(&schemas, value)) {
            budget.spend(weight(&mended))?;
            *value = mended;
        }
        if let Value::Array(items) = value {
            let inner = Vec::from_iter(schemas.iter().filter_map(|schema| schema.get("items")));
            for item in items {
                self.mend_within(&inner, item, depth, budget)?;
            }
        }
        let Value::Object(object) = value else { return Ok(()) };
        let mut absent = std::collections::HashSet::new();
        for (key, field) in object.iter_mut() {
            budget.spend(schemas.len() * (1 + text_weight(key)))?;
            let inner = Vec::from_iter(schemas.iter().filter_map(|schema| {
                schema["properties"].get(key).or(schema.get("additionalProperties"))
            }));
            self.mend_within(&inner, field, depth, budget)?;
            if field.is_null() && !admits(&self.spread(&inner, budget)?, field) {
                absent.insert(key.clone());
            }
        }
        object.retain(|key, _| !absent.contains(key));
        Ok(())
    }

    fn spread<'a>(
        &'a self,
        schemas: &[&'a Value],
        budget: &mut Budget,
    ) -> Result<Vec<&'a Value>, Fault> {
        let mut spread = Vec::new();
        budget.spend(1)?;
        for schema in schemas {
            for alternative in self.alternatives(schema, MAX_ALTERNATIVES) {
                budget.spend(8 + weight(&alternative["enum"]) + weight(&alternative["$ref"]))?;
                spread.push(alternative);
            }
        }
        Ok(spread)
    }
}

/// Whether one of `schemas` allows the type of `value`, or none names a type.
fn admits(schemas: &[&Value], value: &Value) -> bool {
    let mut named = schemas.iter().flat_map(|schema| types(&schema["type"])).peekable();
    let is_listed = |schema: &&Value| list(&schema["enum"]).contains(value);
    named.peek().is_none()
        || named.any(|name| has_type(value, name))
        || schemas.iter().any(is_listed)
        || value.is_null() && schemas.iter().any(|schema| schema["nullable"] == true)
}

fn retyped(schemas: &[&Value], value: &Value) -> Option<Value> {
    if admits(schemas, value) {
        return None;
    }
    let retyped = match value {
        Value::String(text) => match text.trim() {
            "True" => Value::Bool(true),
            "False" => Value::Bool(false),
            text => read(text).ok()?,
        },
        // A fraction is left alone: 1.10 has become 1.1 by now.
        Value::Number(number) if !number.is_f64() => Value::String(number.to_string()),
        Value::Bool(flag) => Value::String(flag.to_string()),
        _ => return None,
    };
    admits(schemas, &retyped).then_some(retyped)
}

fn recased(schemas: &[&Value], value: &Value) -> Option<Value> {
    let text = value.as_str()?;
    let is_open = |schema: &&Value| {
        schema.get("enum").is_none() && types(&schema["type"]).any(|name| name == "string")
    };
    let options = schemas.iter().flat_map(|schema| list(&schema["enum"]));
    let mut alike = options
        .filter(|option| option.as_str().is_some_and(|option| option.eq_ignore_ascii_case(text)));
    let only = alike.next().filter(|_| alike.next().is_none() && !schemas.iter().any(is_open))?;
    Some(only.clone())
}
