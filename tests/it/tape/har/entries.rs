//! What an import makes of one entry's bodies, type and ending.

use serde_json::{Value, json};
use tabtape::cassette::import::Filter;
use tabtape::cassette::{Ending, Exchange};

use super::super::text;
use super::{entry, import};

fn parsed(json: &str) -> Value {
    serde_json::from_str(json).unwrap()
}

/// Imports a POST that has these `members`, and an empty reply.
fn post(members: &str) -> Exchange {
    let request = format!(r#"{{"method": "POST", {members}}}"#);
    entry(parsed(&format!(r#"{{"request": {request}, "response": {{"status": 204}}}}"#))).unwrap()
}

#[test]
fn any_body_matches_only_where_one_was_sent_and_not_saved() {
    for (members, is_omitted) in [
        (r#""bodySize": 0"#, false),
        (r#""bodySize": 1"#, true),
        (r#""bodySize": 1, "postData": {"text": "a"}"#, false),
        (r#""headers": {"content-length": "0"}"#, false),
        (r#""headers": {"content-length": "1"}"#, true),
    ] {
        assert_eq!(post(members).ignore, Vec::from_iter(is_omitted.then_some("body")), "{members}");
    }
}

#[test]
fn a_forms_value_is_taken_as_escaped_only_if_it_has_escapes_and_needs_no_more() {
    for (listed, sent) in
        [("a%2Fb", "a%2Fb"), ("1+1", "1%2B1"), ("a %2F", "a+%252F"), ("5%", "5%25")]
    {
        let members = format!(r#""postData": {{"params": {{"q": "{listed}"}}}}"#);
        assert_eq!(text(post(&members).request.body), format!("q={sent}"));
    }
}

#[test]
fn a_multipart_body_is_rebuilt_from_its_parameters() {
    let body = |params: &str| {
        let label = "multipart/form-data; boundary=B";
        let members = format!(r#""postData": {{"mimeType": "{label}", "params": {params}}}"#);
        text(post(&members).request.body)
    };
    assert_eq!(body("[]"), "");
    assert_eq!(
        body(r#"[{"name": "f", "value": "hi", "fileName": "a.txt", "contentType": "text/plain"}]"#),
        "--B\r\n\
         Content-Disposition: form-data; name=\"f\"; filename=\"a.txt\"\r\n\
         Content-Type: text/plain\r\n\
         \r\n\
         hi\r\n\
         --B--\r\n"
    );
}

#[test]
fn the_browsers_error_says_how_a_reply_ended() {
    for (error, end) in [
        ("null", Ending::Finished),
        ("false", Ending::Finished),
        (r#""""#, Ending::Finished),
        ("{}", Ending::Finished),
        (r#""net::ERR_ABORTED""#, Ending::Open),
        (r#""net::ERR_CONNECTION_RESET""#, Ending::Cut),
    ] {
        let response = json!({"status": 200, "content": {"text": "a"}, "_error": parsed(error)});
        assert_eq!(entry(json!({"response": response})).unwrap().response.end, end, "{error}");
    }
}

#[test]
fn a_reply_gets_its_contents_type_unless_it_is_empty() {
    for (body, events, is_labelled) in
        [("a", "[]", true), ("", r#"[{"data": "a"}]"#, true), ("", "[]", false)]
    {
        let content = json!({"mimeType": "text/plain", "size": body.len(), "text": body});
        let response = json!({"status": 200, "content": content});
        let read = entry(json!({"response": response, "_eventSourceMessages": parsed(events)}));
        let headers = read.unwrap().response.headers;
        assert_eq!(headers.contains_key("content-type"), is_labelled, "{body:?} {events}");
    }
}

#[test]
fn a_list_under_a_wrong_encoding_is_pollys_chunks_only_if_it_is_marked() {
    for (content, body) in [
        (r#"{"text": "[\"aGk=\"]", "encoding": "base64"}"#, "hi"),
        (r#"{"text": "[\"6869\"]", "_isBinary": true}"#, "hi"),
        (r#"{"text": "[\"6869\"]"}"#, r#"["6869"]"#),
    ] {
        let headers = json!({"content-encoding": "gzip"});
        let response = json!({"status": 200, "headers": headers, "content": parsed(content)});
        assert_eq!(entry(json!({"response": response})).unwrap().response.body(), body);
    }
}

#[test]
fn a_skipped_entry_is_named_with_its_reason() {
    let har = r#"{"log": {"entries": [
        7,
        {"request": {"method": "GET", "url": "https://a.example/ws?v=1"}, "response": {"status": 101}}
    ]}}"#;
    let skipped = import(har.as_bytes(), &Filter::default()).skipped;
    assert_eq!(
        Vec::from_iter(skipped.iter().map(|remark| (remark.request.as_str(), remark.reason))),
        [
            ("unreadable", "it is not in the form of a HAR entry"),
            ("GET https://a.example/ws", "a WebSocket")
        ]
    );
}
