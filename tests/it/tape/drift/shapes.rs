//! What counts as a flow's shape: types, the keys that are names, and routes without their ids.

use tabtape::cassette::Ending;

use super::super::{cassette, request, stream};
use super::{check, drift, events, json};

#[test]
fn each_type_of_json_is_told_from_a_string() {
    for (value, name) in [
        ("true", "boolean"),
        ("1", "number"),
        ("-1", "number"),
        ("0.5", "number"),
        ("[]", "array"),
        ("{}", "object"),
    ] {
        check(
            json(r#"{"a":"text"}"#),
            json(&format!(r#"{{"a":{value}}}"#)),
            &[&format!("Breaking: field a was string, and is now {name}")],
        );
    }
}

#[test]
fn an_events_data_has_a_type_too() {
    check(
        events(&["done {}"]),
        events(&["done bye"]),
        &["Breaking: data of event done was object, and is now text"],
    );
}

#[test]
fn an_unnamed_event_goes_by_its_type() {
    let typed = |name| stream(&[format!("data: {{\"type\":\"{name}\"}}\n\n")], Ending::Finished);
    check(typed("stop"), typed("end"), &["Breaking: event stop is renamed to end"]);
}

#[test]
fn a_key_that_is_a_number_or_has_four_digits_is_data() {
    let table = |key: &str| json(&format!(r#"{{"{key}":true}}"#));
    for key in ["7", "row4711", "row47110"] {
        check(table("8"), table(key), &[]);
    }
    for key in ["sha256", ""] {
        check(table("a"), table(key), &[&format!("Breaking: field a is renamed to {key}")]);
    }
}

#[test]
fn an_empty_table_says_nothing_about_its_entries() {
    check(json(r#"{"by":{"4711":1}}"#), json(r#"{"by":{}}"#), &[]);
}

#[test]
fn a_route_has_its_ids_left_out_and_its_words_and_versions_kept() {
    for (line, route) in [
        ("GET /a/17/r-1/a3f9c2/xxxx", "GET /a/{id}/{id}/{id}/{id}"),
        ("GET /v3/v1beta2/oauth2", "GET /v3/v1beta2/oauth2"),
        ("GET /v1beta2abcd/v1b234/room123", "GET /{id}/{id}/{id}"),
        ("PUT /file?sig=a", "PUT {presigned URL}"),
        ("PUT /file", "PUT /file"),
        ("GET /file?sig=a", "GET /file"),
    ] {
        let answered = |body| [cassette([(request(line, &[], ""), json(body))])];
        assert_eq!(drift(&answered("{}"), &answered("[]")).changes[0].route, route);
    }
}
