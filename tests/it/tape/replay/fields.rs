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
