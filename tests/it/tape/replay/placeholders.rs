//! What each entry under `hidden` lets a request have, in cassettes that are written by hand.

use sha2::{Digest, Sha256};
use tabtape::cassette::{Cassette, Request};
use tabtape::replay::Player;

use super::super::{request, text, written};
use super::unredacted_player;

fn get(url: &str) -> Request {
    request(&format!("GET {url}"), &[], "")
}

fn answer(tape: &Player, sent: &Request) -> String {
    tape.recorded(sent).map_or("miss".into(), |reply| text(reply.body()))
}

#[test]
fn a_slash_ends_a_credential_in_a_path_and_nowhere_else() {
    let tape = unredacted_player(written(
        "
- request: {method: GET, url: '/bot/xxxxxx1?q=use+xxxxxx2'}
  hidden:
  - {in: path, text: xxxxxx1, kind: credential}
  - {in: query.q, text: xxxxxx2, kind: credential}
  response: {status: 200, body: hit, end: finished}
",
    ));
    assert_eq!(answer(&tape, &get("/bot/key?q=use+a/b")), "hit");
    assert_eq!(answer(&tape, &get("/bot/key/delete?q=use+a")), "miss");
}

#[test]
fn a_credential_that_is_a_whole_string_may_be_any_string_but_no_number() {
    let tape = unredacted_player(written(
        r#"
- request: {method: POST, url: /, body: '{"pin":"xxx1"}'}
  hidden: [{in: body.pin, text: xxx1, kind: credential}]
  response: {status: 200, body: hit, end: finished}
"#,
    ));
    assert_eq!(answer(&tape, &request("POST /", &[], r#"{"pin":"12 34"}"#)), "hit");
    assert_eq!(answer(&tape, &request("POST /", &[], r#"{"pin":1234}"#)), "miss");
}

#[test]
fn a_cookie_is_a_field_of_its_own() {
    let mut recorded = written(
        "
- request: {method: GET, url: /, headers: {cookie: theme=dark; sid=xxxxxx1}}
  hidden: [{in: cookie.sid, text: xxxxxx1, kind: credential}]
  response: {status: 200, body: hit, end: finished}
",
    );
    recorded.matching.headers.push("cookie".into());
    let tape = unredacted_player(recorded);
    let with = |cookie| answer(&tape, &request("GET /", &[("cookie", cookie)], ""));
    assert_eq!(with(r#"sid="two words"; theme=dark"#), "hit");
    assert_eq!(with("sid=other; theme=light"), "miss");
}

#[test]
fn a_check_is_the_first_bits_of_the_salted_digest() {
    let first_byte = Sha256::digest(b"\x07Rexie")[0];
    let tape = unredacted_player(written(&format!(
        "
- request: {{method: GET, url: '/?pet=xxxx1'}}
  hidden: [{{in: query.pet, text: xxxx1, kind: personal, check: {first_byte:x}/8+7}}]
  response: {{status: 200, body: hit, end: finished}}
"
    )));
    assert_eq!(answer(&tape, &get("/?pet=Rexie")), "hit");
    assert_eq!(answer(&tape, &get("/?pet=Roxie")), "miss");
}

#[test]
fn two_values_in_one_field_come_back_side_by_side_in_a_later_reply() {
    let tape = unredacted_player(written(
        "
- request: {method: GET, url: '/login?as=xxxx1-xxxx2'}
  hidden:
  - {in: query.as, text: xxxx1, kind: credential}
  - {in: query.as, text: xxxx2, kind: credential}
  response: {status: 200, body: in, end: finished}
- request: {method: GET, url: /swapped}
  hidden:
  - {in: reply.body, text: xxxx1, kind: credential}
  - {in: reply.body, text: xxxx2, kind: credential}
  response: {status: 200, body: xxxx2xxxx1, end: finished}
",
    ));
    // The first value has the recorded length if it can, and otherwise ends at the first dash.
    for (sent, swapped) in [("ab-cd-EF", "EFab-cd"), ("ab-CDEFGH", "CDEFGHab")] {
        assert_eq!(answer(&tape, &get(&format!("/login?as={sent}"))), "in");
        assert_eq!(answer(&tape, &get("/swapped")), swapped);
    }
}

#[test]
fn a_placeholder_or_the_lack_of_a_credential_chooses_its_own_recording() {
    let tape = unredacted_player(written(
        "
- request: {method: GET, url: /, headers: {x-api-key: xxxx1}}
  hidden: [{in: header.x-api-key, text: xxxx1, kind: credential}]
  response: {status: 200, body: first, end: finished}
- request: {method: GET, url: /, headers: {x-api-key: xxxx2}}
  hidden: [{in: header.x-api-key, text: xxxx2, kind: credential}]
  response: {status: 200, body: second, end: finished}
- request: {method: GET, url: /}
  response: {status: 200, body: anonymous, end: finished}
",
    ));
    assert_eq!(answer(&tape, &get("/")), "anonymous");
    assert_eq!(answer(&tape, &request("GET /", &[("x-api-key", "xxxx2")], "")), "second");
}

#[test]
fn a_credential_in_an_ignored_field_tells_no_recordings_apart() {
    let mut recorded = written(
        "
- request: {method: GET, url: '/?key=xxxx1'}
  hidden: [{in: query.key, text: xxxx1, kind: credential}]
  response: {status: 200, body: first, end: finished}
- request: {method: GET, url: '/?key=xxxxxx2'}
  hidden: [{in: query.key, text: xxxxxx2, kind: credential}]
  response: {status: 200, body: second, end: finished}
",
    );
    recorded.matching.ignore.push("query.key".into());
    let tape = unredacted_player(recorded);
    assert_eq!([0; 2].map(|_| answer(&tape, &get("/?key=hunter2"))), ["first", "second"]);
}

#[test]
fn in_format_1_a_listed_field_with_no_visible_placeholder_may_be_anything() {
    let old = "
tabtape: 1
provenance: {reconstructed: {source: a test}}
exchanges:
- request: {method: GET, url: '/?state=eHh4eA&page=1', redacted: [query.state]}
  response: {status: 200, body: hit, end: finished}
";
    let tape = unredacted_player(Cassette::from_yaml(old.as_bytes()).unwrap());
    assert_eq!(answer(&tape, &get("/?state=other&page=1")), "hit");
    assert_eq!(answer(&tape, &get("/?state=other&page=2")), "miss");
}
