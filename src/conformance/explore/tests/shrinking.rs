//! Where shrinking ends.

use serde_json::{Value, json};

use super::{ROUTE, exchange, yaml};
use crate::conformance::Api;
use crate::conformance::explore::scenario::{Exchange, Route, Scenario};
use crate::conformance::explore::shrink::Shrinker;
use crate::fake::Protocol;

/// The one exchange that is left of `start` when `fails` is the fault.
fn shrunk(start: Value, fails: impl Fn(&Exchange) -> bool) -> Exchange {
    let route = Route { api: Api::Messages, protocol: Protocol::V3, stream: true };
    let mut shrinker = Shrinker::new(Scenario { route, exchanges: vec![exchange(start)] }, ROUTE);
    while let Some(candidate) = shrinker.propose() {
        if fails(&candidate.exchanges[0]) {
            shrinker.keep(candidate);
        }
    }
    let mut best = shrinker.into_best();
    assert_eq!(best.route, ROUTE);
    best.exchanges.remove(0)
}

#[test]
fn shrinking_ends_at_the_plainest_character_and_the_exact_size() {
    let noisy = |say: Value| {
        let request = json!({ "system": "<b>", "history": [{ "assistant": "%s" }] });
        json!({ "request": request, "turn": { "say": say, "framing": ["crlf"] } })
    };
    let says = |say: Value| exchange(json!({ "turn": { "say": say } }));
    let answer = |exchange: &Exchange| exchange.prose().concat();

    let is_wide = |exchange: &Exchange| !answer(exchange).is_ascii();
    assert_eq!(shrunk(noisy(json!(["a", "b𠮷&"])), is_wide), says(json!(["é"])));

    let is_long = |exchange: &Exchange| answer(exchange).len() > 1_024;
    let long = noisy(json!(["x".repeat(4_000)]));
    assert_eq!(shrunk(long, is_long), says(json!(["x".repeat(1_025)])));

    let repeats = |exchange: &Exchange| exchange.turn.say.windows(2).any(|two| two[0] == two[1]);
    assert_eq!(shrunk(noisy(json!(["a", "$&", "$&"])), repeats), says(json!(["okapi", "okapi"])));
}

#[test]
fn an_edit_that_did_not_help_is_tried_again_after_one_that_did() {
    let start = yaml("{ request: { usage: true }, turn: { say: ['a&b'] } }");
    let needs_usage_until_short = |exchange: &Exchange| {
        let answer = exchange.prose().concat();
        answer == "&" || answer.contains('&') && exchange.request.usage
    };
    assert_eq!(shrunk(start, needs_usage_until_short), exchange(yaml("turn: { say: ['&'] }")));
}
