//! Any stream in place of a plain one is refused, or gives every variant without losing a word.

use serde_json::Value;
use tabtape::fake::Cassettes;
use tabtape::sse;

pub fn holds(stream: &[u8]) {
    let builtin = Cassettes::builtin();
    for (protocol, text_at) in [("v1", "/content"), ("v3", "/payload/delta")] {
        let name = format!("{protocol}-plain");
        let mut plain = builtin.get(&name).unwrap().clone();
        let chunks = stream.chunks(97).map(|chunk| bytes::Bytes::copy_from_slice(chunk).into());
        plain.exchanges[0].response.chunks = chunks.collect();
        let cassettes = builtin.with([(name, plain)]);
        if cassettes.check().is_err() {
            continue;
        }
        assert!(cassettes.names().all(|name| cassettes.get(name).is_some()));
        let pieces = |variant: &str| {
            let flow = cassettes.get(&format!("{protocol}-{variant}")).unwrap();
            let mut bodies = flow.exchanges.iter().map(|exchange| exchange.response.body());
            let events = sse::decode(&bodies.next().unwrap()).unwrap();
            let data =
                events.iter().filter_map(|event| serde_json::from_str::<Value>(&event.data).ok());
            Vec::from_iter(data.filter_map(|data| data.pointer(text_at).cloned()))
        };
        for framing in ["no-space", "multiline-data"] {
            assert_eq!(pieces(framing), pieces("crlf"), "{protocol}-{framing}");
        }
    }
}
