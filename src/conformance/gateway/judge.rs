//! Holds a request's two sides to what its step expects, and words the failure.

use serde_json::{Map, Value};

use super::case::Step;
use super::pattern::{self, Mismatch};
use super::view::View;
use crate::conformance::Failure;
use crate::conformance::verdict::masked;
use crate::text::both_ends;

/// How much of a value the message quotes. The diff holds more.
const QUOTED_CHARS: usize = 200;

/// The step's `expect`. Unless it says how the request ends, the request has to succeed.
pub fn expectation(step: &Step) -> Value {
    let says_how = ["outcome", "status", "$any"].iter().any(|key| step.expect.contains_key(*key));
    let implied = !says_how && step.until.is_none() && step.leave.is_none();
    let outcome = if step.expect.contains_key("error") { "error" } else { "answer" };
    let outcome = implied.then(|| ("outcome".to_owned(), outcome.into()));
    Value::Object(outcome.into_iter().chain(step.expect.clone()).collect())
}

/// Finds a misspelt field or operator. A misspelt field would match `null` on every target.
pub fn validate(step: &Step) -> Result<(), String> {
    [&expectation(step)].into_iter().chain(&step.until).chain(&step.eventually).try_for_each(
        |pattern| match fields(pattern).into_iter().find(|field| !View::has_field(field)) {
            Some(field) => Err(format!("there is no field `{field}` to expect anything of")),
            None => pattern::validate(pattern),
        },
    )
}

/// Where `view` departs from `pattern`. Only the fields that it names are worked out.
pub fn findings(pattern: &Value, view: &View) -> Vec<Mismatch> {
    let named =
        fields(pattern).into_iter().filter_map(|name| Some((name.to_owned(), view.field(name)?)));
    pattern::mismatches(pattern, &Value::Object(Map::from_iter(named)))
}

fn fields(pattern: &Value) -> Vec<&str> {
    match pattern {
        Value::Array(ways) => ways.iter().flat_map(fields).collect(),
        Value::Object(keys) => {
            let named = keys.iter().map(|(key, operand)| {
                if key.starts_with('$') { fields(operand) } else { vec![key.as_str()] }
            });
            named.flatten().collect()
        }
        _ => Vec::new(),
    }
}

/// The failure, if there is a mismatch or a broken rule that `counts`.
pub fn failure(
    view: &View,
    mismatches: Vec<Mismatch>,
    counts: impl Fn(&str) -> bool,
    secrets: &[(&str, &str)],
) -> Option<Failure> {
    let brief = |text: &str| both_ends(&masked(text, secrets), QUOTED_CHARS);
    let violations = view.violations().filter(|(rule, _)| counts(rule));
    let mut lines = Vec::from_iter(violations.map(|(rule, fault)| format!("{rule}: {fault}")));
    lines.dedup();
    let mut failure = Failure::default();
    for Mismatch { path, expected, actual } in mismatches {
        let got = if path.starts_with("outcome") || path.starts_with("status") {
            view.describe()
        } else {
            actual.clone()
        };
        lines.push(format!("{path}: expected {}, got {}", brief(&expected), brief(&got)));
        failure.expected += &format!("{path}: {expected}\n");
        failure.actual += &format!("{path}: {actual}\n");
    }
    failure.message = lines.join("\n");
    (!lines.is_empty()).then_some(failure)
}
