//! Holds a request's two sides to what its step expects, and words the failure.

use serde_json::{Map, Value};

use super::case::Step;
use super::view::View;
use crate::conformance::Failure;
use crate::conformance::pattern::{self, Mismatch};
use crate::text::{Mask, both_ends};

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
    mask: &Mask,
) -> Option<Failure> {
    let brief = |text: &str| both_ends(&mask.apply(text), QUOTED_CHARS);
    let status = view.field("status").and_then(|status| status.as_u64()?.try_into().ok());
    let mut failure = Failure { status, ..Failure::default() };
    let mut lines = Vec::new();
    for (rule, fault) in view.violations().filter(|(rule, _)| counts(rule)) {
        lines.push(format!("{rule}: {fault}"));
        failure.symptoms.push(rule.to_owned());
    }
    lines.dedup();
    let is_about_ending = |mismatch: &Mismatch| ["outcome", "status"].contains(&mismatch.field());
    if mismatches.iter().any(is_about_ending) {
        // Whatever else is wrong follows from that.
        failure.symptoms.push(format!("outcome={}", view.outcome()));
    } else {
        failure.symptoms.extend(mismatches.iter().map(|mismatch| mismatch.field().to_owned()));
        failure.difference = mismatches.iter().find_map(|mismatch| mismatch.difference.clone());
    }
    for mismatch in &mismatches {
        let Mismatch { path, expected, actual, .. } = mismatch;
        let got = if is_about_ending(mismatch) { &view.describe() } else { actual };
        lines.push(format!("{path}: expected {}, got {}", brief(expected), brief(got)));
        failure.expected += &format!("{path}: {expected}\n");
        failure.actual += &format!("{path}: {actual}\n");
    }
    failure.symptoms.sort();
    failure.symptoms.dedup();
    failure.message = lines.join("\n");
    (!lines.is_empty()).then_some(failure)
}
