//! The parts of `explore` that need no target, on scenarios that are written out or seeded.

mod aspects;
mod causes;
mod oracle;
mod reports;
mod scenarios;
mod shrinking;
mod writing;

use proptest::strategy::{Strategy, ValueTree};
use proptest::test_runner::TestRunner;
use serde_json::{Value, json};

use super::scenario::{Exchange, Route, Scenario};
use crate::conformance::Api;
use crate::conformance::gateway::Capabilities;
use crate::fake::Protocol;

pub const ROUTE: Route = Route { api: Api::Chat, protocol: Protocol::V1, stream: false };

pub fn yaml(text: &str) -> Value {
    crate::yaml::from_slice(text.as_bytes()).unwrap()
}

pub fn capabilities(keys: Value) -> Capabilities {
    serde_json::from_value(keys).unwrap()
}

pub fn with_tools() -> Capabilities {
    let features = ["tools", "tagged_calls", "text_with_calls", "streaming_fake", "stop"];
    capabilities(json!({ "tool_dialect": "dsh-json", "features": features }))
}

pub fn exchange(fields: Value) -> Exchange {
    serde_json::from_value(fields).unwrap()
}

/// One exchange, which is given in YAML, on the simplest route.
pub fn scenario(fields: &str) -> Scenario {
    Scenario { route: ROUTE, exchanges: vec![exchange(yaml(fields))] }
}

/// So many values of `strategy`, the same on every run.
pub fn drawn<S: Strategy>(strategy: &S, count: usize) -> Vec<S::Value> {
    let mut runner = TestRunner::deterministic();
    (0..count).map(|_| strategy.new_tree(&mut runner).unwrap().current()).collect()
}
