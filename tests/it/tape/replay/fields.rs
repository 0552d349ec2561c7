//! Which two spellings of a request are the same request.

use tabtape::cassette::Request;

use super::super::{cassette, compress, reply, request};
use super::unredacted_player;

fn are_same(recorded: Request, sent: Request) -> bool {
    unredacted_player(cassette([(recorded, reply(&[], &["hit"]))])).holds(&sent)
}

fn post(body: impl AsRef<[u8]>) -> Request {
    request("POST /", &[], body)
}

#[test]
fn json_is_compared_by_value() {
    for (recorded, sent, is_same) in [
        (r#"{"a":{},"b":[]}"#, r#"{"a":{ },"b":[ ]}"#, true),
        (r#"{"a":{}}"#, r#"{"a":[]}"#, false),
        ("[0.7]", "[0.70]", true),
        ("[0.7]", "[7e-1]", true),
        ("[0.7]", "[0.8]", false),
        ("[-120.0]", "[-1.2E+2]", true),
        ("[12345678901234567.01]", "[12345678901234567.99]", false),
        ("[1e999]", "[2e999]", false),
        ("[0.0]", "[1e-999]", false),
        (r#"["é😀"]"#, r#"["\u00e9\ud83d\ude00"]"#, true),
        (r#"["\n\ud800"]"#, r#"["\u000a\uD800"]"#, true),
        (r#"["\ud800"]"#, r#"["\\ud800"]"#, false),
        (r#"{"\ud800":1}"#, r#"{"\ud801":1}"#, false),
        ("[9007199254740992]", "[9007199254740993]", false),
    ] {
        assert_eq!(are_same(post(recorded), post(sent)), is_same, "{recorded} {sent}");
    }
}

#[test]
fn a_body_that_only_looks_like_json_is_compared_as_it_is() {
    assert!(!are_same(post("{one}"), post("{two}")));
    assert!(!are_same(post("1"), post("2")));
}

#[test]
fn strings_that_are_not_utf_8_are_compared_by_their_bytes() {
    assert!(!are_same(post(b"[\"\xfe\"]"), post(b"[\"\xff\"]")));
    assert!(!are_same(post(b"[\"\\n\xfe\"]"), post(b"[\"\\n\xff\"]")));
    assert!(!are_same(post(b"{\"\xfe\":[1]}"), post(b"{\"\xff\":[1]}")));
}

#[test]
fn the_values_of_a_repeated_key_keep_their_order() {
    for (recorded, sent, is_same) in [
        (r#"{"a":1,"b":0,"a":2}"#, r#"{"b":0,"a":1,"a":2}"#, true),
        (r#"{"a":1,"a":2}"#, r#"{"a":2,"a":1}"#, false),
        (r#"{"a":{"x":1},"a":{"y":2}}"#, r#"{"a":{"x":1,"y":2}}"#, false),
        (r#"{"a":{"x":1},"b":{"x":2}}"#, r#"{"b":{"x":2},"a":{"x":1}}"#, true),
    ] {
        assert_eq!(are_same(post(recorded), post(sent)), is_same, "{recorded} {sent}");
    }
}

#[test]
fn parameters_that_are_shown_under_one_name_still_differ() {
    let get = |url| request(&format!("GET {url}"), &[], "");
    assert!(!are_same(get("/?a=1&a=2"), get("/?a=1&a%5B1%5D=2")));
    assert!(!are_same(get("/?%FE=1"), get("/?%FF=1")));
}

#[test]
fn the_order_of_cookies_counts_only_among_those_of_one_name() {
    let with = |cookies| request("GET /", &[("cookie", cookies)], "");
    let mut recorded = cassette([(with("a=1; b=0; a=2"), reply(&[], &["hit"]))]);
    recorded.matching.headers.push("cookie".into());
    let player = unredacted_player(recorded);
    assert!(player.holds(&with("b=0; a=1; a=2")));
    assert!(!player.holds(&with("a=2; b=0; a=1")));
}

#[test]
fn a_part_is_not_the_file_name_of_another() {
    let form = |parts: &[(&str, &str)]| {
        let part = |(parameters, content): &(&str, &str)| {
            format!("--B\r\nContent-Disposition: form-data; {parameters}\r\n\r\n{content}\r\n")
        };
        let body = String::from_iter(parts.iter().map(part)) + "--B--\r\n";
        request("POST /", &[("content-type", "multipart/form-data; boundary=B")], body)
    };
    let file = form(&[("name=f; filename=a", "hi")]);
    assert!(!are_same(file, form(&[("name=f", "hi"), ("name=f.filename", "a")])));
}

#[test]
fn json_under_a_name_of_1024_bytes_is_compared_as_text() {
    let under = |name_length: usize, value: &str| {
        let key = "k".repeat(name_length - "body.".len());
        post(format!(r#"{{"{key}":{value}}}"#))
    };
    assert!(are_same(under(1023, "[1]"), under(1023, "[ 1]")));
    assert!(!are_same(under(1024, "[1]"), under(1024, "[ 1]")));
    assert!(!are_same(under(1024, r#"{"a":1}"#), under(1024, r#"{"a":2}"#)));
}

#[test]
fn a_plus_is_a_space_in_a_query_and_not_in_a_path() {
    let get = |url| request(&format!("GET {url}"), &[], "");
    assert!(are_same(get("/?q=a+b"), get("/?q=a%20b")));
    assert!(!are_same(get("/?q=a+b"), get("/?q=a%2Bb")));
    assert!(!are_same(get("/a+b"), get("/a%20b")));
}

#[test]
fn the_order_of_fields_is_ignored_only_in_a_body_that_is_labelled_as_a_form() {
    let label = [("content-type", "application/x-www-form-urlencoded")];
    let form = |body| request("POST /", &label, body);
    assert!(are_same(form("a=1&b=2"), form("b=2&a=1")));
    assert!(!are_same(post("a=1&b=2"), post("b=2&a=1")));
}

#[test]
fn a_parts_file_name_and_type_are_compared() {
    let upload = |name: &str, label: &str| {
        let disposition = format!("Content-Disposition: form-data; name=f; filename={name}");
        let body = format!("--B\r\n{disposition}\r\nContent-Type: {label}\r\n\r\nhi\r\n--B--\r\n");
        request("POST /", &[("content-type", "multipart/form-data; boundary=B")], body)
    };
    assert!(!are_same(upload("a.txt", "text/csv"), upload("b.txt", "text/csv")));
    assert!(!are_same(upload("a.txt", "text/csv"), upload("a.txt", "text/xml")));
}

#[tokio::test]
async fn a_compressed_request_is_decoded_first() {
    let zipped = compress("gzip", &[b"hello"]).await.concat();
    let labelled = |body| request("POST /", &[("content-encoding", "gzip")], body);
    assert!(are_same(post("hello"), labelled(&zipped[..])));
    assert!(!are_same(post("hello"), labelled(&zipped[..zipped.len() - 1])));
}

#[test]
fn only_a_size_with_a_whole_hash_stands_for_a_file() {
    let hash = "a".repeat(64);
    for (end, is_digest) in
        [(format!("{hash}>"), true), (format!("{hash}."), false), ("a>".into(), false)]
    {
        assert_eq!(post(format!("<file: 3 bytes, sha256 {end}")).has_digest_body(), is_digest);
    }
}
