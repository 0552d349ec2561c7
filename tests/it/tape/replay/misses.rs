//! Which recording a miss names, and how it shows the differences.

use tabtape::cassette::Request;

use super::super::{cassette, reply, request, written};
use super::{ask, unredacted_player};

fn get(url: &str) -> Request {
    request(&format!("GET {url}"), &[], "")
}

/// The position, from 1, of the recording that is named as the nearest.
fn nearest(recorded: [&str; 2], sent: &str) -> usize {
    let tape = unredacted_player(cassette(recorded.map(|url| (get(url), reply(&[], &[""])))));
    let miss = ask(&tape, &get(sent));
    let (_, rest) = miss.split_once("nearest: tape.yaml, exchange ").unwrap();
    rest[..1].parse().unwrap()
}

/// The lines of a miss between the nearest recording and the advice.
fn lines_of(miss: &str) -> Vec<String> {
    let lines = miss.lines().skip(2).map_while(|line| line.strip_prefix("  "));
    lines.map(String::from).collect()
}

fn differences(recorded: Request, sent: Request) -> Vec<String> {
    let tape = unredacted_player(cassette([(recorded, reply(&[], &[""]))]));
    lines_of(&ask(&tape, &sent))
}

#[test]
fn the_nearest_path_shares_the_most_of_its_start_and_end() {
    assert_eq!(nearest(["/help/faq", "/orders/shut"], "/orders/open"), 2);
    assert_eq!(nearest(["/help/faq", "/carts/open"], "/orders/open"), 2);
    assert_eq!(nearest(["/user/all", "/uses"], "/user"), 2);
}

#[test]
fn on_one_path_the_nearest_is_on_the_same_host_and_then_has_the_fewest_changes() {
    let on_two_hosts = ["https://a.example/?q=1", "https://b.example/?q=2"];
    assert_eq!(nearest(on_two_hosts, "https://b.example/?q=1"), 2);
    assert_eq!(nearest(["/?a=1", "/?a=1&b=1&c=1&d=1"], "/?a=1&b=1&c=1"), 2);
}

#[test]
fn of_equally_near_recordings_the_first_that_is_not_yet_played_is_named() {
    let urls = ["/?q=hello", "/?q=morning", "/?q=bye"];
    let tape = unredacted_player(cassette(urls.map(|url| (get(url), reply(&[], &[""])))));
    ask(&tape, &get(urls[0]));
    assert_eq!(
        lines_of(&ask(&tape, &get("/?q=evening"))),
        ["query.q: recorded morning, sent evening"]
    );
}

#[test]
fn a_path_that_fits_a_placeholder_is_the_same_path() {
    let tape = unredacted_player(written(
        "
- request: {method: GET, url: /bot/others}
  response: {status: 200, end: finished}
- request: {method: GET, url: '/bot/xxxxxx1?page=1'}
  hidden: [{in: path, text: xxxxxx1, kind: credential}]
  response: {status: 200, end: finished}
",
    ));
    let miss = ask(&tape, &get("/bot/other?page=2"));
    assert_eq!(lines_of(&miss), ["query.page: recorded 1, sent 2"]);
}

#[test]
fn three_fields_are_shown_from_the_path_to_the_body_and_the_rest_are_counted() {
    let recorded = || request("POST /old?page=1", &[], r#"{"a":1}"#);
    let mut expected = vec![
        "path: recorded /old, sent /new",
        "query.page: recorded 1, sent nothing",
        "body.a: recorded 1, sent \"1\"",
    ];
    assert_eq!(differences(recorded(), request("POST /new", &[], r#"{"a":"1"}"#)), expected);
    expected.push("and 2 more");
    let longer = request("POST /new", &[], r#"{"a":"1","b":1,"c":1}"#);
    assert_eq!(differences(recorded(), longer), expected);
}

#[test]
fn long_values_are_shown_from_a_little_before_they_differ() {
    let shown = |same: usize, rest: &str| {
        let post = |word| request("POST /", &[], format!("{}{word}{rest}", ".".repeat(same)));
        differences(post("old"), post("new")).concat()
    };
    let line =
        |start: &str, end: &str| format!("body: recorded {start}old{end}, sent {start}new{end}");
    let dots = |count| ".".repeat(count);

    assert_eq!(shown(40, ""), line(&dots(40), ""));
    assert_eq!(shown(41, ""), line(&format!("…{}", dots(20)), ""));
    assert_eq!(shown(0, &dots(57)), line("", &dots(57)));
    assert_eq!(shown(0, &dots(58)), line("", &format!("{}…", dots(57))));
}

#[test]
fn what_was_sent_for_a_hidden_value_is_not_shown() {
    let tape = unredacted_player(written(
        "
- request: {method: GET, url: '/?pet=xxxx1'}
  hidden: [{in: query.pet, text: xxxx1, kind: personal}]
  response: {status: 200, end: finished}
",
    ));
    let miss = ask(&tape, &get("/?pet=Rex"));
    assert_eq!(lines_of(&miss), ["query.pet: recorded xxxx1, sent another value"]);
}

#[test]
fn the_fields_beside_a_binary_file_are_shown() {
    let upload = |size: &str| {
        let part = |name| format!("--B\r\nContent-Disposition: form-data; name={name}\r\n\r\n");
        let start = format!("{}{size}\r\n{}", part("size"), part("file"));
        let body = [start.as_bytes(), b"\xff\r\n--B--\r\n"].concat();
        request("POST /", &[("content-type", "multipart/form-data; boundary=B")], body)
    };
    assert_eq!(
        differences(upload("small"), upload("large")),
        ["body.size: recorded small, sent large"]
    );
}
