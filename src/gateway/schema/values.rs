//! JSON values as JSON Schema sees them.

use serde_json::{Map, Value};

/// Reads a value to be checked.
pub fn read(json: &str) -> serde_json::Result<Value> {
    let mut value = serde_json::from_str(json)?;
    normalise(&mut value);
    Ok(value)
}

/// Makes `1.0` equal to `1`, as JSON Schema has it.
pub(super) fn normalise(value: &mut Value) {
    const EXACT_BELOW: f64 = (1u64 << f64::MANTISSA_DIGITS) as f64;
    match value {
        Value::Array(items) => items.iter_mut().for_each(normalise),
        Value::Object(fields) => fields.values_mut().for_each(normalise),
        Value::Number(number) => {
            let whole =
                number.as_f64().filter(|float| float.fract() == 0.0 && float.abs() <= EXACT_BELOW);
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

pub(super) fn has_type(value: &Value, name: &str) -> bool {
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
