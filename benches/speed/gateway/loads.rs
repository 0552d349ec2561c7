//! What the gateways are asked, and what the fake answers.

use std::time::Duration;

use bytes::Bytes;
use serde_json::{Value, json};
use tabtape::cassette::{Cassette, Chunk};

pub const CONNECTIONS: usize = 16;

/// A reply of so many deltas, so far apart, and the requests that make one round.
pub struct Load {
    pub name: &'static str,
    pub tape: &'static str,
    pub chunks: usize,
    pub gap: Duration,
    pub requests: usize,
    pub connections: usize,
}

pub const SHORT: Load = Load {
    name: "5 chunks",
    tape: "short",
    chunks: 5,
    gap: Duration::ZERO,
    requests: 2000,
    connections: CONNECTIONS,
};
pub const BURST: Load = Load {
    name: "200 chunks in a burst",
    tape: "burst",
    chunks: 200,
    gap: Duration::ZERO,
    requests: 1000,
    connections: CONNECTIONS,
};
pub const PACED: Load = Load {
    name: "200 chunks 5 ms apart",
    tape: "paced",
    chunks: 200,
    gap: Duration::from_millis(5),
    requests: 16,
    connections: CONNECTIONS,
};

pub fn word(index: usize) -> String {
    format!(" word{index:03}")
}

/// The plain cassette, with its deltas replaced by the load's.
pub fn stretched(plain: &Cassette, load: &Load) -> Cassette {
    let mut cassette = plain.clone();
    for exchange in &mut cassette.exchanges {
        let chunks = std::mem::take(&mut exchange.response.chunks).into_iter().flat_map(|chunk| {
            let frame = String::from_utf8_lossy(&chunk.bytes).into_owned();
            let delta = |index| {
                frame
                    .replace("1 2 3 4 5 6", &word(index))
                    .replace("e-0009", &format!("d-{index:04}"))
            };
            if !frame.contains("message_chunk") {
                vec![Chunk { gap: Duration::ZERO, ..chunk }]
            } else if frame.contains("1 2 3") {
                (0..load.chunks)
                    .map(|index| Chunk { gap: load.gap, bytes: delta(index).into() })
                    .collect()
            } else {
                Vec::new()
            }
        });
        exchange.response.chunks = chunks.collect();
    }
    cassette
}

/// A streamed request that all three APIs take.
pub fn question(load: &Load) -> Bytes {
    let messages =
        json!([{"role": "user", "content": format!("Say some words. tape:{}", load.tape)}]);
    json!({
        "model": "Default",
        "stream": true,
        "max_tokens": 4096,
        "messages": messages,
        "input": messages,
    })
    .to_string()
    .into()
}

/// What a coding agent sends late in a task, `scale` times over.
pub fn agent_request(scale: usize) -> Bytes {
    let tool = |index| {
        let property = json!({
            "type": "string",
            "description": "Where to work, relative to the project's root.",
        });
        let parameters = json!({
            "type": "object",
            "properties": {"path": property, "pattern": property},
            "required": ["path"],
        });
        let description =
            "Does one thing to the files of the project, and reports what it did. ".repeat(4);
        json!({
            "type": "function",
            "function": {
                "name": format!("tool_{index}"),
                "description": description,
                "parameters": parameters,
            },
        })
    };
    let file = String::from_iter(
        "fn main() {\n    println!(\"a < b && 读取 is done\"); // a comment\n}\n"
            .chars()
            .cycle()
            .take(3000),
    );
    let step = |index| {
        let id = format!("call_{index}");
        let function = json!({"name": "tool_1", "arguments": r#"{"path":"src/main.rs"}"#});
        [
            json!({
                "role": "assistant",
                "content": null,
                "tool_calls": [{"id": id, "type": "function", "function": function}],
            }),
            json!({"role": "tool", "tool_call_id": id, "content": file}),
        ]
    };
    let task = json!({"role": "user", "content": "Tidy the project. tape:short"});
    let messages: Vec<Value> = [task].into_iter().chain((0..100 * scale).flat_map(step)).collect();
    json!({
        "model": "Default",
        "stream": true,
        "messages": messages,
        "tools": Vec::from_iter((0..95 * scale).map(tool)),
    })
    .to_string()
    .into()
}
