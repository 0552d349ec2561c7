//! What a reply says in terms that the APIs share, and the rules that it breaks.

use std::fmt::Display;

use serde_json::{Value, json};

/// A stream can break a rule anew in every event. More than this many ways tell nothing more.
pub(super) const FAULTS_PER_RULE: usize = 16;

/// One reply, as far as it has been read.
#[derive(Debug, Default)]
pub struct Reading {
    pub id: Value,
    pub model: Value,
    pub text: String,
    pub reasoning: String,
    /// Each has `id`, `name`, and `arguments` or `input`.
    pub calls: Vec<Value>,
    /// `stop`, `length` or `tool_calls`. A reply without one never came to a proper end.
    pub finish: Option<String>,
    /// `input` and `output`.
    pub usage: Value,
    pub error: Option<Value>,
    /// The ids of items, which are neither the reply's nor a call's.
    pub item_ids: Vec<Value>,
    pub keepalives: usize,
    pub events: Vec<Value>,
    /// A requirement's id, and how it was broken.
    pub violations: Vec<(&'static str, String)>,
}

/// What a field has to be.
#[derive(Debug, Clone, Copy)]
pub(super) enum Shape {
    Is(&'static str),
    Text,
    /// Text that is not empty.
    Name,
    TextOrNull,
    Count,
    Flag,
    List,
    EmptyList,
    Object,
    /// There, though it may be null.
    Present,
}

impl Reading {
    /// Notes `fault` against `rule`, unless the rule `holds`.
    pub(crate) fn require(&mut self, rule: &'static str, holds: bool, fault: impl Display) {
        if !holds {
            self.breaks(rule, fault);
        }
    }

    /// Notes `fault` against `rule`, once.
    pub(super) fn breaks(&mut self, rule: &'static str, fault: impl Display) {
        let noted = self.violations.iter().filter(|(noted, _)| *noted == rule).count();
        let violation = (rule, fault.to_string());
        if noted < FAULTS_PER_RULE && !self.violations.contains(&violation) {
            self.violations.push(violation);
        }
    }

    /// Requires each dotted path in `value` to have its shape.
    pub(super) fn require_fields(
        &mut self,
        rule: &'static str,
        what: &str,
        value: &Value,
        fields: &[(&str, Shape)],
    ) {
        for &(path, shape) in fields {
            let Some(field) = path.split('.').try_fold(value, |value, key| value.get(key)) else {
                self.breaks(rule, format_args!("{what} has no `{path}`"));
                continue;
            };
            let (holds, wanted) = match shape {
                Shape::Is("") => (field == "", "empty text"),
                Shape::Is(text) => (field == text, text),
                Shape::Text => (field.is_string(), "text"),
                Shape::Name => (field.is_string() && field != "", "a name"),
                Shape::TextOrNull => (field.is_string() || field.is_null(), "text or null"),
                Shape::Count => (field.is_u64(), "a whole number"),
                Shape::Flag => (field.is_boolean(), "true or false"),
                Shape::List => (field.is_array(), "a list"),
                Shape::EmptyList => (field.as_array().is_some_and(Vec::is_empty), "an empty list"),
                Shape::Object => (field.is_object(), "an object"),
                Shape::Present => continue,
            };
            self.require(rule, holds, format_args!("`{path}` in {what} is {field}, not {wanted}"));
        }
    }

    /// Requires `body` to be an error, with the fields that all APIs share and this API's own.
    pub(super) fn require_error(&mut self, body: &Value, own_fields: &[(&str, Shape)]) {
        self.require_fields("CC-9", "the error", body, &[("error.message", Shape::Text)]);
        self.require_fields("CC-9.1", "the error", body, &[("error.type", Shape::Name)]);
        self.require_fields("CC-9.1", "the error", body, own_fields);
    }

    /// Takes the id and the model from `head`.
    pub(super) fn identify(&mut self, head: &Value) {
        self.id = head["id"].clone();
        self.model = head["model"].clone();
    }

    /// Adds a call whose arguments came as JSON text, and returns it.
    pub(super) fn add_call(&mut self, id: &Value, name: &Value, arguments: &str) -> &mut Value {
        let parsed = serde_json::from_str(arguments).ok().filter(Value::is_object);
        self.require(
            "CC-23",
            parsed.is_some(),
            format_args!("the arguments of {name} are not one JSON object: {arguments:?}"),
        );
        self.calls.push_mut(
            json!({ "id": id, "name": name, "arguments": parsed.unwrap_or(arguments.into()) }),
        )
    }

    /// Takes the counts at `keys`: input, output and, where the API has one, their total.
    pub(super) fn count(&mut self, rule: &'static str, usage: &Value, keys: &[&str]) {
        let fields = Vec::from_iter(keys.iter().map(|&key| (key, Shape::Count)));
        self.require_fields(rule, "usage", usage, &fields);
        if let [Some(input), Some(output), Some(total)] =
            keys.iter().map(|&key| usage[key].as_u64()).collect::<Vec<_>>()[..]
        {
            self.require(
                "CC-17",
                input.checked_add(output) == Some(total),
                "the total usage is not input plus output",
            );
        }
        self.usage = json!({ "input": usage[keys[0]], "output": usage[keys[1]] });
    }

    /// The finish reason of an answer that was not cut short.
    pub(super) fn natural_finish(&self) -> &'static str {
        if self.calls.is_empty() { "stop" } else { "tool_calls" }
    }

    /// Ends the answer for `reason`, which has to agree with the calls that were sent.
    pub(super) fn conclude(&mut self, rule: &'static str, reason: &str) {
        let fits = [self.natural_finish(), "length", "content_filter"].contains(&reason);
        let calls = self.calls.len();
        self.require(rule, fits, format_args!("the finish reason is {reason} after {calls} calls"));
        self.finish = Some(reason.to_owned());
    }
}

/// The text in `value`, or none.
pub(super) fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// The items in `value`, or none.
pub(super) fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}
