//! Reading the cassettes of vcrpy and VCR.

#[path = "properties/vcr.rs"]
mod property;

use proptest::prelude::*;
use tabtape::cassette::vcr::{self, Entry, VcrError};
use tabtape::cassette::{Exchange, Response};

use crate::support::{replay_seeds, repository, seeded};

fn sample(name: &str) -> Vec<u8> {
    std::fs::read(repository("fuzz/seeds/vcr").join(name)).unwrap()
}

fn exchange(entry: &Entry) -> &Exchange {
    entry.exchange.as_ref().unwrap()
}

#[test]
fn a_vcrpy_cassette_reads_in_each_of_its_forms() {
    let entries = vcr::read(&sample("vcrpy.yaml")).unwrap();

    let Exchange { request, response, .. } = exchange(&entries[0]);
    assert_eq!(request.url, "https://api.example.com/chat?q=%E9%9B%A8%20b");
    assert_eq!(Vec::from_iter(request.headers.get_all("x-trace")), ["12e45", "abc"]);
    let chunks = Vec::from_iter(response.chunks.iter().map(|chunk| chunk.bytes.clone()));
    assert_eq!(chunks, ["data: one\n\n", "data: two\n\n"]);
    assert!(!response.headers.contains_key("transfer-encoding"));
    assert_eq!(entries[0].recorded_at.unwrap().date_naive().to_string(), "2024-10-15");

    let Exchange { request, response, .. } = exchange(&entries[1]);
    assert_eq!(request.body, b"\xff\0"[..]);
    assert_eq!(request.headers["content-type"], "application/json");
    assert_eq!(response.body(), "ok");

    let response = &exchange(&entries[2]).response;
    assert_eq!(response.body(), "decoded");
    assert_eq!(response.headers["content-length"], "7");
    assert!(!response.headers.contains_key("content-encoding"));

    assert_eq!(entries[3].label, "POST https://api.example.com/form");
    assert!(entries[3].exchange.as_ref().unwrap_err().contains("stored as an object"));
}

#[test]
fn a_ruby_cassette_reads_as_yaml_and_as_json() {
    let entries = vcr::read(&sample("ruby.yml")).unwrap();
    let Exchange { request, response, .. } = exchange(&entries[0]);
    assert_eq!(request.method, "GET");
    assert_eq!(response.body(), "雨");
    assert_eq!(response.headers.get_all("set-cookie").iter().count(), 2);
    assert!(entries[1].exchange.as_ref().unwrap_err().contains("placeholder"));

    let entries = vcr::read(&sample("ruby.json")).unwrap();
    assert_eq!(exchange(&entries[0]).request.body, "🌧");
    assert_eq!(exchange(&entries[0]).response.body(), "雨");
}

#[test]
fn a_file_saved_on_windows_reads_the_same() {
    let clean = String::from_utf8(sample("vcrpy.yaml")).unwrap();
    let saved = format!("\u{feff}{}", clean.replace('\n', "\r\n"));
    let exchanges = |text: &str| {
        Vec::from_iter(vcr::read(text.as_bytes()).unwrap().into_iter().map(|entry| entry.exchange))
    };
    assert_eq!(exchanges(&saved), exchanges(&clean));
}

#[test]
fn another_file_is_refused_with_the_cause() {
    let error = |text: &str| vcr::read(text.as_bytes()).unwrap_err();
    assert_eq!(error(""), VcrError::NoInteractions);
    assert_eq!(error("log: {}"), VcrError::NoInteractions);
    assert_eq!(error("- request: {}"), VcrError::Outdated);
    assert_eq!(error("a: 1\nb: !!binary '*'"), VcrError::Syntax(2));
    assert_eq!(error(&("[".repeat(70) + &"]".repeat(70))), VcrError::Depth(1));

    let doubled = (1..40).map(|level| format!("- &a{level} [*a{0}, *a{0}]\n", level - 1));
    let doubled = format!("- &a0 []\n{}", String::from_iter(doubled));
    assert!(matches!(error(&doubled), VcrError::Aliases(_)));
}

/// The reply of a file's only interaction. `response` is its YAML.
fn reply_to(method: &str, response: &str) -> Result<Response, &'static str> {
    let request = format!("{{method: {method}, uri: 'https://a.example/', body: null}}");
    let file = format!("interactions:\n- request: {request}\n  response: {response}");
    vcr::read(file.as_bytes()).unwrap().remove(0).exchange.map(|exchange| exchange.response)
}

#[test]
fn a_reply_keeps_its_status_and_has_a_body_only_where_http_allows_one() {
    for (method, code, body) in [("GET", 404, "text"), ("HEAD", 200, ""), ("GET", 304, "")] {
        let response = reply_to(method, &format!("{{status: {{code: {code}}}, body: text}}"));
        let response = response.unwrap();
        assert_eq!((response.status.as_u16(), response.body()), (code, body.into()));
    }
}

#[test]
fn a_body_is_read_only_if_its_bytes_are_known() {
    let transcoded = "a body was transcoded from its own charset, so its bytes are lost";
    for (stored, expected) in [
        ("null", Ok("")),
        ("'null'", Ok("null")),
        ("!!str null", Ok("null")),
        ("{encoding: UTF-8, string: café}", Ok("café")),
        ("{encoding: ISO-8859-1, string: cafe}", Ok("cafe")),
        ("{encoding: ISO-8859-1, string: café}", Err(transcoded)),
    ] {
        let response = reply_to("GET", &format!("{{code: 200, body: {stored}}}"));
        assert_eq!(response.map(|it| it.body()), expected.map(Into::into), "{stored}");
    }
}

#[test]
fn binary_data_that_the_client_had_unzipped_loses_its_label() {
    let stored = "{code: 200, headers: {Content-Encoding: gzip}, body: !!binary /wCA}";
    let response = reply_to("GET", stored).unwrap();
    assert_eq!(response.body(), b"\xff\0\x80"[..]);
    assert!(response.headers.is_empty());
}

#[test]
fn aliases_may_add_8_mib_to_the_files_own_length() {
    // A value counts as 16 bytes more than its text, so this one is 64 KiB, as is the file.
    let value = "a".repeat((64 << 10) - 16);
    let read = |aliases| {
        let file = format!("interactions: []\nmore: [&a {value}{}]", ", *a".repeat(aliases));
        vcr::read(file.as_bytes()).map(drop)
    };
    assert_eq!(read(129), Ok(()));
    assert_eq!(read(130), Err(VcrError::Aliases(2)));
}

#[test]
fn the_fuzzers_seeds_hold() {
    replay_seeds("vcr", property::holds);
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn a_damaged_file_is_read_or_refused(
        place in any::<prop::sample::Index>(),
        damage in prop::collection::vec(any::<u8>(), 0..4),
    ) {
        let mut file = sample("vcrpy.yaml");
        let place = place.index(file.len());
        file.splice(place..=place, damage);
        property::holds(&file);
    }
}
