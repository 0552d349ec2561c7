//! HAR import and export.

mod entries;
mod export;
mod filters;
#[path = "../properties/har.rs"]
mod property;

use std::fs;

use proptest::prelude::*;
use serde_json::{Value, json};
use tabtape::cassette::import::{Archive, Filter, Imported};
use tabtape::cassette::{Cassette, Ending, Exchange, Provenance, Redactor, Rules};
use tabtape::replay::Player;

use super::{reply, request, run, text};
use crate::support::{reference_data, replay_seeds, repository, seeded};

const BROWSER: &str = include_str!("../../fixtures/browser.har");

fn import(har: &[u8], filter: &Filter) -> Imported {
    Archive::from_har(har).unwrap().import(filter, &mut Redactor::default())
}

/// Imports one entry, which is a plain GET unless it says otherwise.
fn entry(mut entry: Value) -> Result<Exchange, &'static str> {
    entry["request"]["url"] = "https://a.example/".into();
    if entry["request"]["method"].is_null() {
        entry["request"]["method"] = "GET".into();
    }
    let imported =
        import(json!({"log": {"entries": [entry]}}).to_string().as_bytes(), &Filter::default());
    imported.cassette.exchanges.first().cloned().ok_or_else(|| imported.skipped[0].reason)
}

proptest! {
    #![proptest_config(seeded(100))]
    #[test]
    fn a_damaged_har_is_read_or_refused(at in 0..BROWSER.len(), byte in any::<u8>()) {
        let mut har = BROWSER.as_bytes().to_vec();
        har[at] = byte;
        if let Ok(har) = Archive::from_har(&har) {
            let imported = har.import(&Filter::default(), &mut Redactor::default());
            property::comes_back(&imported.cassette);
        }
    }
}

#[test]
fn fuzz_seeds_pass() {
    replay_seeds("har", property::holds);
}

#[test]
fn a_har_with_tabbit_traffic_keeps_only_that_and_its_uploads() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(
        folder.path().join("我的 页面.HAR"),
        format!("\u{feff}{}", BROWSER.replace('\n', "\r\n")),
    )
    .unwrap();
    let command = ["cassette", "import", "我的 页面.HAR", "--out", "new/tape.yaml"];
    let (code, output) = run(folder.path(), &command);
    assert_eq!(code, 0, "{output}");
    insta::assert_snapshot!(
        output + &fs::read_to_string(folder.path().join("new/tape.yaml")).unwrap()
    );

    let (code, output) = run(folder.path(), &command);
    assert!(code == 2 && output.contains("--force"), "{output}");
    let (code, output) =
        run(folder.path(), &[&command[..3], &["--out=none.yaml", "--path=/logo"]].concat());
    assert!(code == 2 && output.contains("no usable entry"), "{output}");
    assert!(!folder.path().join("none.yaml").exists());
}

#[test]
fn filters_choose_by_host_and_path() {
    let kept = |hosts: &[&str], paths: &[&str], all| {
        let owned = |texts: &[&str]| texts.iter().map(|text| text.to_string()).collect();
        let imported = import(
            BROWSER.as_bytes(),
            &Filter {
                hosts: owned(hosts),
                paths: owned(paths),
                service: None,
                all,
                ..Filter::default()
            },
        );
        Vec::from_iter(
            imported.cassette.exchanges.iter().map(|it| it.request.url.path().to_owned()),
        )
        .join(" ")
    };
    assert_eq!(kept(&[], &[], true), "/f1 /api/v1/chat/completion /pixel");
    assert_eq!(kept(&["ADS.example", "myqcloud.com"], &[], false), "/f1 /pixel");
    assert_eq!(kept(&["s.example"], &[], false), "");
    assert_eq!(kept(&[], &["/api/"], false), "/api/v1/chat/completion");
}

#[test]
fn a_missing_body_is_never_an_empty_success() {
    let with = |status: u16, content: Value| {
        entry(json!({"response": {"status": status, "content": content}}))
    };
    for missing in [
        json!({}),
        json!({"size": 9}),
        json!({"size": 9, "text": ""}),
        json!({"size": 0, "text": "?", "encoding": "base64"}),
    ] {
        assert_eq!(with(200, missing), Err("the HAR omits the reply's body"));
    }
    let stream = json!({"size": 0, "text": "", "mimeType": "text/event-stream"});
    assert_eq!(with(200, stream), Err("the HAR holds none of the event stream"));
    assert_eq!(with(0, json!({})), Err("the request failed or got no reply"));
    assert_eq!(with(200, json!({"size": 0, "text": ""})).unwrap().response.chunks, []);
    assert_eq!(with(304, json!({"text": "from the cache"})).unwrap().response.chunks, []);
    assert_eq!(
        text(with(200, json!({"size": 0, "text": "here"})).unwrap().response.body()),
        "here"
    );
}

#[test]
fn a_stream_without_its_text_is_rebuilt_from_its_events() {
    let with =
        |messages| entry(json!({"response": {"status": 200}, "_eventSourceMessages": messages}));
    let rebuilt = with(json!([
        {"time": 1.0, "eventName": "message", "eventId": "", "data": "a\nb"},
        {"time": 1.25, "eventName": "done", "eventId": "7", "data": "c"},
    ]));
    let response = rebuilt.unwrap().response;
    let chunks =
        Vec::from_iter(response.chunks.iter().map(|it| (it.gap.as_millis(), text(&it.bytes))));
    assert_eq!(
        chunks,
        [(0, "data: a\ndata: b\n\n".into()), (250, "id: 7\nevent: done\ndata: c\n\n".into())]
    );
    assert_eq!(response.end, Ending::Open);
    assert!(
        with(json!([{"time": 1.0, "eventName": "message"}]))
            .unwrap_err()
            .contains("with sensitive data")
    );
}

#[test]
fn text_that_chromium_misread_gets_its_bytes_back() {
    let body = |text: &str, size: usize| {
        let response = json!({"status": 200, "content": {"text": text, "size": size}});
        entry(json!({"response": response})).unwrap().response.body()
    };
    assert_eq!(body("é›¨ðŸ˜€", 7), "雨😀");
    assert_eq!(body("é›¨", 7), "é›¨");
    assert_eq!(body("café", 4), "café");
}

#[test]
fn every_dialect_of_a_form_gives_one_request() {
    let form = |mut data: Value| {
        data["mimeType"] = "application/x-www-form-urlencoded".into();
        entry(json!({"request": {"method": "POST", "postData": data}, "response": {"status": 204}}))
            .unwrap()
            .request
    };
    let params = |value| json!([{"name": "q", "value": value}, {"name": "n", "value": "1"}]);
    let expected = form(json!({"text": "q=a%2Fb+c&n=1"}));
    assert_eq!(text(&expected.body), "q=a%2Fb+c&n=1");
    assert_eq!(form(json!({"params": params("a/b c")})), expected);
    assert_eq!(form(json!({"params": params("a%2Fb+c")})), expected);
    assert_eq!(form(json!({"params": params("a/b c"), "text": "q=a%2Fb+c&n=1"})), expected);
}

#[test]
fn a_request_whose_body_was_not_saved_matches_any_body() {
    let exchange =
        entry(json!({"request": {"method": "POST", "bodySize": 9}, "response": {"status": 204}}));
    let tape = Cassette { exchanges: vec![exchange.unwrap()], ..super::cassette([]) };
    let player = Player::new([(String::new(), tape)], Default::default());
    assert_eq!(player.reply(&request("POST /", &[], r#"{"a":1}"#)).unwrap().status, 204);
}

#[tokio::test]
async fn pollys_compressed_chunks_are_decoded_and_redacted() {
    use base64::prelude::{BASE64_STANDARD, Engine};
    for coding in ["gzip", "br"] {
        let chunks =
            super::compress(coding, &[br#"{"access_token":"#, br#""Zq8Xk2Lp9Vw4"}"#]).await;
        let hex = json!(Vec::from_iter(chunks.iter().map(hex::encode))).to_string();
        let base64 =
            json!(Vec::from_iter(chunks.iter().map(|chunk| BASE64_STANDARD.encode(chunk))));
        for content in [
            json!({"text": hex}),
            json!({"text": r#"{"access_token":"Zq8Xk2Lp9Vw4"}"#, "encoding": "base64"}),
            json!({"text": hex, "_isBinary": true}),
            json!({"text": base64.to_string(), "encoding": "base64"}),
        ] {
            let headers = json!([{"name": "content-encoding", "value": coding}]);
            let response = json!({"status": 200, "headers": headers, "content": content});
            let response = entry(json!({"response": response})).unwrap().response;
            assert_eq!(text(response.body()), r#"{"access_token":"xxxxxxxxxxx1"}"#);
            assert!(response.headers.is_empty());
        }
    }
    let image = json!({"status": 200, "content": {"text": "ff0080", "_isBinary": true}});
    assert_eq!(entry(json!({"response": image})).unwrap().response.body(), b"\xff\0\x80"[..]);
}

#[test]
fn playwrights_attachments_are_read_from_the_hars_folder_alone() {
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir(folder.path().join("har")).unwrap();
    for (file, text) in [("har/a1.json", "sent"), ("har/b2.txt", "answered"), ("outside", "no")] {
        fs::write(folder.path().join(file), text).unwrap();
    }
    let entry = |file: &str| {
        json!({
            "request": {"method": "POST", "url": "https://a.example/", "postData": {"_file": "a1.json"}},
            "response": {"status": 200, "content": {"_file": file}},
        })
    };
    let outside = folder.path().join("outside");
    let entries = ["b2.txt", "../outside", outside.to_str().unwrap(), "gone"].map(entry);
    fs::write(folder.path().join("har/a.har"), json!({"log": {"entries": entries}}).to_string())
        .unwrap();
    for (from, har) in [("", "har/a.har"), ("har", "a.har")] {
        let from = folder.path().join(from);
        let (code, output) = run(&from, &["cassette", "import", har, "--out", "a.yaml"]);
        assert!(code == 0 && output.matches("is not in the HAR's folder").count() == 3, "{output}");
        let exchange = Cassette::load(from.join("a.yaml")).unwrap().exchanges.remove(0);
        assert_eq!([exchange.response.body(), exchange.request.body], ["answered", "sent"]);
    }
}

#[test]
fn the_command_imports_a_vcrpy_cassette_too() {
    let folder = tempfile::tempdir().unwrap();
    let vcr = "interactions:\n\
        - request: {method: GET, uri: 'https://a.example/?api_key=hunter2', body: null, headers: {}}\n  \
          response: {status: {code: 200}, headers: {}, body: {string: ok}}\n";
    fs::write(folder.path().join("old.yaml"), vcr).unwrap();
    let (code, output) = run(folder.path(), &["cassette", "import", "old.yaml", "--out", "a.yaml"]);
    assert!(code == 0 && output.contains("1 credential in URL: the field api_key"), "{output}");
    let exchange = Cassette::load(folder.path().join("a.yaml")).unwrap().exchanges.remove(0);
    assert_eq!(exchange.request.url, "https://a.example/?api_key=xxxxxx1");
    assert_eq!(exchange.response.body(), "ok");
}

#[test]
fn an_odd_entry_costs_at_most_itself() {
    let odd = json!({
        "startedDateTime": 7,
        "request": {"method": "GET", "url": "https://a.example/a b", "cookies": {"sid": "c00kie"}, "bodySize": "0"},
        "response": {
            "status": "200",
            "headers": [{"name": "x-list", "value": ["a", "b"]}, {"name": "x-number", "value": 7}, 7],
            "content": {"text": "start", "size": null, "mimeType": 7},
            "_error": {"message": "reset"},
        },
    });
    let har = json!({"log": {"entries": [{"request": 7}, "text", null, odd]}});
    let imported = import(har.to_string().as_bytes(), &Filter::default());
    assert_eq!(Vec::from_iter(imported.skipped.iter().map(|remark| remark.entry)), [1, 2, 3]);
    let Exchange { request, response, .. } = &imported.cassette.exchanges[0];
    assert_eq!(request.url, "https://a.example/a%20b");
    assert_eq!(request.headers["cookie"], "sid=xxxxx1");
    assert_eq!(Vec::from_iter(response.headers.get_all("x-list")), ["a", "b"]);
    assert_eq!(response.headers["x-number"], "7");
    assert_eq!(response.end, Ending::Cut);
}

#[test]
fn an_error_says_where_and_quotes_nothing() {
    let error = |har: &str| Archive::from_har(har.as_bytes()).err().unwrap().to_string();
    assert_eq!(error("{\"log\":\n\"hunter2\"}"), "not a HAR file: it has no list of `log.entries`");
    assert!(error("PK\x03\x04").contains("unpack it"));
    assert!(error(&BROWSER[..300]).contains("EOF"));
}

#[test]
fn an_export_imports_as_the_same_cassette() {
    let (folder, fixture) =
        (tempfile::tempdir().unwrap(), repository("tests/fixtures/formats/cassette-1.yaml"));
    assert_eq!(
        run(folder.path(), &["cassette", "export", fixture.to_str().unwrap(), "--out", "a.har"]).0,
        0
    );
    assert_eq!(run(folder.path(), &["cassette", "import", "a.har", "--out", "a.yaml"]).0, 0);
    assert_eq!(
        Cassette::load(folder.path().join("a.yaml")).unwrap(),
        Cassette::load(fixture).unwrap()
    );
    let har: Value =
        serde_json::from_slice(&fs::read(folder.path().join("a.har")).unwrap()).unwrap();
    assert_eq!(har["log"]["entries"][1]["response"]["content"]["text"], "stored\n");
}

#[test]
fn an_export_holds_http_urls_whatever_the_origin_or_the_secrets() {
    let link = "https://files.example/private/f1";
    let listing = reply(&[], &[json!({"avatar": link}).to_string()]);
    let traffic = super::cassette([
        (request("GET /me", &[], ""), listing),
        (request(&format!("GET {link}"), &[], ""), reply(&[], &["picture"])),
    ]);
    for origin in ["httpbin.org", "https://a.example/#top"] {
        let provenance = Provenance::recorded_today(origin);
        let mut redactor = Redactor::new(Rules::default().with_secret(link));
        let redacted = redactor.cassette(Cassette { provenance, ..traffic.clone() });
        assert_eq!(redacted.exchanges[1].request.url, "https://xxxxx.xxxxxxx/xxxxxxx/x1");
        property::comes_back(&redacted);
    }
}

#[test]
#[ignore = "needs other people's HAR files in TABTAPE_REFERENCE_DATA"]
fn other_tools_files_import() {
    let folder = reference_data("har");
    // Each file, its usable entries, and the rest.
    let expected = [
        ("charles", 1, 0),
        ("chrome-h2-trimmed", 1, 0),
        ("chrome-no-mimetype", 1, 0),
        ("chrome51-failed", 0, 4),
        ("fiddler-bom-trimmed", 6, 0),
        ("firefox-head-trimmed", 1, 0),
        ("firefox111-trimmed", 1, 5),
        ("firefox47-failed", 1, 2),
        ("insomnia", 1, 0),
        ("mitmproxy-errors", 1, 1),
        ("mitmproxy-sse-trimmed", 0, 2),
        ("safari-trimmed", 6, 0),
    ];
    for (name, kept, skipped) in expected {
        let har = fs::read(folder.join(name).with_extension("har")).unwrap();
        let imported = import(&har, &Filter::default());
        assert_eq!(
            (imported.cassette.exchanges.len(), imported.skipped.len()),
            (kept, skipped),
            "{name}"
        );
        property::comes_back(&imported.cassette);
        for Exchange { request, response, .. } in &imported.cassette.exchanges {
            let stated = response
                .headers
                .get("content-length")
                .map(|it| it.to_str().unwrap().parse().unwrap());
            let length = if request.method == "HEAD" { 78_258 } else { response.body_len() };
            assert!(stated.is_none_or(|stated: usize| stated == length), "{name}");
            assert!(!response.headers.contains_key("content-encoding"), "{name}");
        }
    }
}
