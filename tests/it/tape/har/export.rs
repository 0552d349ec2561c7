//! What an export shows to other tools, and what it keeps for tabtape.

use serde_json::Value;
use tabtape::cassette::import::Filter;
use tabtape::cassette::{Cassette, Failure, Redactor};

use super::super::{text, written};
use super::import;

fn traffic() -> Cassette {
    written(
        "
- request: {method: GET, url: /old}
  ignore: [query.time]
  response:
    status: 302
    headers: {content-type: text/plain, location: /new}
    chunks: [{after_ms: 200, text: Mo}, {after_ms: 50, text: ved}]
    end: finished
- request: {method: GET, url: /new}
  response: {status: 200, body: here, end: finished}
",
    )
}

fn export(cassette: Cassette) -> String {
    let mut har = Vec::new();
    Redactor::default().cassette(cassette).write_har(&mut har).unwrap();
    text(har)
}

#[test]
fn an_entry_gives_its_type_and_target_and_begins_after_the_one_before() {
    let har: Value = serde_json::from_str(&export(traffic())).unwrap();
    let entries = &har["log"]["entries"];
    assert_eq!(entries[0]["response"]["content"]["mimeType"], "text/plain");
    assert_eq!(entries[0]["response"]["redirectURL"], "/new");
    assert_eq!(entries[0]["startedDateTime"], "1970-01-01T00:00:00.000Z");
    assert_eq!(entries[0]["time"], 250);
    assert_eq!(entries[1]["startedDateTime"], "1970-01-01T00:00:00.251Z");
}

#[test]
fn a_failure_and_the_fields_to_ignore_come_back() {
    let mut failed = traffic();
    failed.failure = Some(Failure { reason: "no answer".into(), changed: true });
    failed.matching.ignore.push("body.nonce".into());
    let imported = import(export(failed.clone()).as_bytes(), &Filter::default());
    assert_eq!(*imported.cassette, failed);
}

#[test]
fn a_url_that_was_edited_in_the_export_is_the_one_imported() {
    let edited = export(traffic()).replace("http://localhost/old", "http://localhost/older");
    let imported = import(edited.as_bytes(), &Filter::default());
    assert_eq!(imported.cassette.exchanges[0].request.url, "http://localhost/older");
}
