//! A cassette as `show` prints it.

use tabtape::cassette::{Cassette, Detail, Redactor};

use super::super::{cassette, reply, request, text, written};

fn timeline(cassette: Cassette, detail: Detail) -> String {
    let mut out = Vec::new();
    Redactor::default().cassette(cassette).write_timeline(detail, &mut out).unwrap();
    text(out)
}

#[test]
fn a_full_timeline_has_the_headers_and_each_chunk_that_is_no_event() {
    let traffic = written(
        r#"
- request: {method: GET, url: /events, headers: {accept: "*/*"}}
  response:
    status: 200
    headers: {content-type: text/event-stream}
    chunks: [{after_ms: 5, text: ": ping\n\n"}, {after_ms: 10, text: "data: hi\n\n"}]
    end: open
- request: {method: DELETE, url: /events}
  response: {status: 204, end: finished}
- request: {method: GET, url: /lines}
  response: {status: 200, chunks: [{text: one}, {after_ms: 20, text: two}], end: finished}
"#,
    );
    insta::assert_snapshot!(timeline(traffic, Detail::Full), @r"
    reconstructed from a test

    1. GET /events
       > accept: */*
       < 200 text/event-stream
       < content-type: text/event-stream
            5 ms  : ping\n\n
           15 ms  message  hi
           15 ms  -- left OPEN after 18 bytes in 2 chunks

    2. DELETE /events
       < 204

    3. GET /lines
       < 200
            0 ms  one
           20 ms  two
           20 ms  -- finished after 6 bytes in 2 chunks
    ");
}

#[test]
fn only_a_brief_timeline_shortens_a_body() {
    let body = "a".repeat(101);
    let last_line = |detail| {
        let traffic = cassette([(request("GET /", &[], ""), reply(&[], &[&body]))]);
        timeline(traffic, detail).lines().last().unwrap().to_owned()
    };
    assert_eq!(last_line(Detail::Brief), format!("   < {}…", &body[..100]));
    assert_eq!(last_line(Detail::Full), format!("   < {body}"));
}
