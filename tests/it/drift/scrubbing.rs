//! Exactly what a capture keeps of an exchange, by the list in `conformance/upstream/keep.yaml`.

use std::time::Duration;

use bytes::Bytes;
use http::{HeaderMap, HeaderValue, StatusCode};
use tabtape::app::capture::Scrubber;
use tabtape::cassette::{Chunk, Exchange, Request, Response};

use super::wire::COMPLETION;

const USER: &str = "GET /api/v0/user/base-info";

/// A request on `route`, which is answered with 200 and `chunks`, each after a millisecond.
fn exchange(route: &str, chunks: &[&str]) -> Exchange {
    let (method, url) = route.split_once(' ').unwrap();
    let request = Request {
        method: method.parse().unwrap(),
        url: url.parse().unwrap(),
        ..Request::default()
    };
    let chunk =
        |text: &&str| Chunk { gap: Duration::from_millis(1), bytes: Bytes::from(text.to_string()) };
    Exchange::new(
        request,
        Response { chunks: chunks.iter().map(chunk).collect(), ..Response::default() },
    )
}

/// A v1 turn, whose client asks for events.
fn turn(chunks: &[&str]) -> Exchange {
    let mut turn = exchange(COMPLETION, chunks);
    turn.request.headers = headers(&[("accept", "text/event-stream")]);
    turn
}

fn headers(pairs: &[(&str, &str)]) -> HeaderMap {
    pairs.iter().map(|(name, value)| (name.parse().unwrap(), value.parse().unwrap())).collect()
}

fn scrubbed(exchange: &Exchange) -> Exchange {
    Scrubber::default().exchange(exchange, &[])
}

fn count(numbers: std::ops::RangeInclusive<u32>) -> String {
    Vec::from_iter(numbers.map(|number| number.to_string())).join(" ")
}

#[test]
fn a_header_is_kept_only_if_it_is_listed_for_its_side() {
    let sent = headers(&[
        ("origin", "https://web.tabbit.ai"),
        ("retry-after", "7"),
        ("content-type", "text/plain; owner=ann"),
        ("content-length", "12"),
    ]);
    let mut exchange = exchange(USER, &[]);
    exchange.request.headers = sent.clone();
    exchange.response.headers = sent;

    let Exchange { request, response, .. } = scrubbed(&exchange);
    let media_type = ("content-type", "text/plain");
    let origin = ("origin", "https://web.tabbit.ai");
    assert_eq!(request.headers, headers(&[origin, ("retry-after", "100001"), media_type]));
    let origin = ("origin", "https://filler.example/filler-100002");
    assert_eq!(response.headers, headers(&[origin, ("retry-after", "7"), media_type]));
}

#[test]
fn a_listed_header_that_the_user_set_as_a_secret_is_not_kept() {
    let mut secret = HeaderValue::from_static("Ann's laptop");
    secret.set_sensitive(true);
    let mut exchange = exchange(USER, &[]);
    exchange.request.headers.insert("user-agent", secret);
    assert_eq!(scrubbed(&exchange).request.headers["user-agent"], "filler-100001");
}

#[test]
fn a_path_loses_its_ids_but_no_word_of_its_route() {
    let mut scrubber = Scrubber::default();
    scrubber.exchange(&exchange(USER, &[r#"{"id":"s-1","layout":"panel"}"#]), &[]);
    let later = scrubber.exchange(&exchange("GET /panel/s-1/data", &[]), &[]);
    assert_eq!(later.request.url, "/panel/filler-100001/data");
}

#[test]
fn a_code_is_kept_only_if_it_is_a_whole_number_below_1000() {
    for (code, kept) in [
        ("999", "999"),
        (r#""492""#, r#""492""#),
        ("1000", "100001"),
        ("1.5", "100001"),
        (r#""ann""#, r#""filler-100001""#),
    ] {
        let reply = scrubbed(&exchange(USER, &[&format!(r#"{{"code":{code}}}"#)])).response;
        assert_eq!(reply.body(), format!(r#"{{"code":{kept}}}"#));
    }
}

#[test]
fn a_figure_keeps_only_its_form() {
    let usage = r#"{"usage_percentage":"37.25 %","current_cycle_end":"8 Oct 年"}"#;
    let reply = scrubbed(&exchange("GET /api/commerce/quota/v1/usage", &[usage])).response;
    assert_eq!(reply.body(), r#"{"usage_percentage":"00.00 %","current_cycle_end":"0 xxx x"}"#);
}

#[test]
fn every_text_in_a_refusal_is_a_sentence() {
    let mut refusal = exchange(USER, &[r#"{"code":492,"detail":"Welcome to Tabbit, Ann!"}"#]);
    refusal.response.status = StatusCode::TOO_MANY_REQUESTS;
    let kept = r#"{"code":492,"detail":"Welcome to Tabbit, xxx!"}"#;
    assert_eq!(scrubbed(&refusal).response.body(), kept);
}

#[test]
fn a_sentence_keeps_the_digits_of_its_count_and_no_others() {
    let whole = format!("At 8127: {}. Room 42", count(1..=30).replace("9 10", "9 and 10"));
    let answers = [whole.clone()];
    let (start, end) = whole.split_at(whole.find("16").unwrap());
    let kept_start = format!("xx xxxx: {} xxx {} ", count(1..=9), count(10..=15));
    let kept_end = format!("{}. xxxx xx", count(16..=30));

    // A stream that was resumed has only the start or the end of the answer.
    for (text, kept) in
        [(&*whole, kept_start.clone() + &kept_end), (start, kept_start), (end, kept_end)]
    {
        let event = |text: &str| format!("data: {{\"content\":\"{text}\"}}\n\n");
        let reply = Scrubber::default().exchange(&turn(&[&event(text)]), &answers).response;
        assert_eq!(reply.body(), event(&kept));
    }
}

#[test]
fn each_event_stays_in_the_chunk_that_ended_it_with_the_lines_that_it_needs() {
    let stream = turn(&[
        "id: a\nevent: ready\ndata: {}\n\nid: a\nda",
        "ta: {}",
        "\n\n",
        "id: b\nevent: message\ndata: {}\n\n",
    ]);
    let chunk = |milliseconds, text: &'static str| Chunk {
        gap: Duration::from_millis(milliseconds),
        bytes: text.into(),
    };
    let expected = [
        chunk(1, "id: filler-100001\nevent: ready\ndata: {}\n\n"),
        chunk(2, "data: {}\n\n"),
        chunk(1, "id: filler-100002\ndata: {}\n\n"),
    ];
    assert_eq!(scrubbed(&stream).response.chunks, expected);
}

#[test]
fn a_reply_is_a_stream_only_if_the_client_read_it_as_one() {
    let unasked = exchange(COMPLETION, &["{}"]);
    let mut labelled = turn(&["{}"]);
    labelled.response.headers = headers(&[("content-type", "application/json")]);
    let mut refused = turn(&["{}"]);
    refused.response.status = StatusCode::BAD_REQUEST;

    for whole in [unasked, labelled, refused] {
        assert_eq!(scrubbed(&whole).response.body(), "{}");
    }
    assert_eq!(scrubbed(&turn(&["{}"])).response.body(), "", "that is no event");
}
