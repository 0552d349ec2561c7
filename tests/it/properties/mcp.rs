//! Brain reads its host's lines alike for any split, and no request loses the id that its answer
//! needs.

use std::io::BufReader;

use serde::Deserialize;
use serde_json::{Value, json};
use tabtape::brain::lines::{self, Line};

/// Small, so that short inputs exceed it.
const LIMIT: usize = 200;
const PING: &[u8] = br#"{"jsonrpc":"2.0","method":"ping","id":7}"#;

/// What a host waits for an answer to.
#[derive(Deserialize)]
struct Request {
    id: i64,
    #[serde(rename = "method")]
    _method: String,
}

pub fn holds(input: &[u8]) {
    let input = [input, b"\n", PING].concat();
    let found = answered_ids(&input, input.len());
    assert_eq!(found, answered_ids(&input, 1));
    assert_eq!(found.last(), Some(&json!(7)));

    for line in input.split(|byte| *byte == b'\n').filter(|line| line.starts_with(b"{")) {
        if let Ok(Request { id, .. }) = serde_json::from_slice(line) {
            assert_eq!(answered_ids(line, 64), [json!(id)], "{}", line.escape_ascii());
        }
    }
}

/// For each line, the id that gets an answer, or null.
fn answered_ids(input: &[u8], read_size: usize) -> Vec<Value> {
    let mut reader = BufReader::with_capacity(read_size, input);
    let lines = std::iter::from_fn(|| lines::next(&mut reader, LIMIT).unwrap());
    let id = |line| match line {
        Line::Message(message) => {
            let message = json!(message);
            if message["method"].is_string() { message["id"].clone() } else { Value::Null }
        }
        Line::Unusable { id, .. } => json!(id),
    };
    lines.map(id).collect()
}
