//! Matching, misses, playback and injected faults.

mod corpus;
mod faults;
mod fields;
mod hidden;
mod hosts;
mod misses;
mod placeholders;
mod serving;

use std::fs;
use std::time::Duration;

use http_body_util::BodyExt;
use tabtape::cassette::{Cassette, Ending, Matching, Redactor, Request, Response};
use tabtape::replay::{Fault, PlayOptions, Playback, Player, Timing, prepare};

use super::{cassette, chunks_of, compress, reply, request, run, stream, text};
use crate::support::{Server, client, tabtape};

const EVENTS: [&str; 3] = ["data: 1\n\n", "data: 2\n\n", "data: 3\n\n"];

/// A player of `cassette`, as its file has it.
pub(super) fn player(cassette: Cassette) -> Player {
    let mut yaml = Vec::new();
    Redactor::default().cassette(cassette).write_yaml(&mut yaml).unwrap();
    let read = Cassette::from_yaml(&yaml).unwrap();
    Player::new([("tape.yaml".into(), read)], PlayOptions::default())
}

/// A player of `cassette` just as it is, with nothing redacted.
fn unredacted_player(cassette: Cassette) -> Player {
    Player::new([("tape.yaml".into(), cassette)], PlayOptions::default())
}

/// The reply's body, or the explanation of the miss.
pub(super) fn ask(player: &Player, request: &Request) -> String {
    player.reply(request).map_or_else(|miss| miss.to_string(), |reply| text(reply.body()))
}

fn matches(matching: &Matching, recorded: &Request, sent: &Request) -> bool {
    let recording = cassette([(recorded.clone(), reply(&[], &["hit"]))]);
    ask(&player(Cassette { matching: matching.clone(), ..recording }), sent) == "hit"
}

#[test]
fn matching_ignores_what_does_not_matter_and_nothing_else() {
    let post = |url: &str, body: &str| request(&format!("POST {url}"), &[("x-any", url)], body);
    let recorded = post("https://a.example/p?a=1&b=2&b=3", r#"{"z":1,"a":[{"n":"x"},2]}"#);
    let check = |url, body| matches(&Matching::default(), &recorded, &post(url, body));
    assert!(check("/p?b=2&a=%31&b=3", r#" { "a": [{"n": "\u0078"}, 2], "z": 1 }"#));
    for (url, body) in [
        ("/q?a=1&b=2&b=3", r#"{"z":1,"a":[{"n":"x"},2]}"#),
        ("/p?a=1&b=3&b=2", r#"{"z":1,"a":[{"n":"x"},2]}"#),
        ("/p?a=1&b=2&b=3", r#"{"z":"1","a":[{"n":"x"},2]}"#),
        ("/p?a=1&b=2&b=3", r#"{"z":1,"a":[2,{"n":"x"}]}"#),
        ("/p?a=1&b=2&b=3", r#"{"z":1,"a":[{"n":"y"},2]}"#),
        ("/p?a=1&b=2&b=3", r#"{"z":1,"a":[{"n":"x"},2],"more":{}}"#),
    ] {
        assert!(!check(url, body), "{url} {body}");
    }
    assert!(!matches(
        &Matching::default(),
        &recorded,
        &Request { method: http::Method::PUT, ..recorded.clone() }
    ));
}

#[test]
fn a_cassette_lists_fields_to_ignore_and_headers_to_match() {
    let matching = Matching {
        headers: vec!["X-Version".into(), "authorization".into()],
        ignore: vec!["query.t".into(), "body.items[*].id".into()],
        ..Matching::default()
    };
    let sent = |version, token, t: u8, id: u8, name: &str| {
        let body = format!(r#"{{"items":[{{"id":{{"n":{id}}},"idle":"{name}"}}]}}"#);
        request(&format!("POST /?t={t}"), &[("x-version", version), ("authorization", token)], body)
    };
    let recorded = sent("1", "Bearer s3cret", 1, 1, "a");
    assert!(matches(&matching, &recorded, &sent("1", "Bearer another-0ne", 2, 2, "a")));
    assert!(!matches(&matching, &recorded, &sent("2", "Bearer s3cret", 1, 1, "a")));
    assert!(!matches(&matching, &recorded, &sent("1", "Bearer s3cret", 1, 1, "b")));
}

#[test]
fn an_upload_matches_by_its_content() {
    let multipart = |boundary: &str, content: &[u8]| {
        let head = format!(
            "--{boundary}\r\nContent-Disposition: form-data; name=\"f\"; filename=\"a\"\r\n\r\n"
        );
        let body =
            [head.as_bytes(), content, format!("\r\n--{boundary}--\r\n").as_bytes()].concat();
        request(
            "POST /",
            &[("content-type", &format!("multipart/form-data; boundary={boundary}"))],
            body,
        )
    };
    let put = |signature: &str, file: &str| request(&format!("PUT /f?sig={signature}"), &[], file);
    let usual = Matching::default();
    assert!(matches(&usual, &multipart("one", b"\xff1"), &multipart("other", b"\xff1")));
    assert!(!matches(&usual, &multipart("one", b"\xff1"), &multipart("one", b"\xff2")));
    assert!(matches(&usual, &put("a1b2", "{\"a\":1}"), &put("c3d4e5", "{\"a\":1}")));
    assert!(!matches(&usual, &put("a1b2", "{\"a\":1}"), &put("a1b2", "{\"a\":2}")));
}

#[test]
fn repeats_play_in_order_and_the_last_one_repeats() {
    let (get, post) = (request("GET /items", &[], ""), request("POST /items", &[], "{}"));
    let answers = [(&get, "0 items"), (&post, "added"), (&get, "1 item")];
    let tape = player(cassette(answers.map(|(sent, body)| (sent.clone(), reply(&[], &[body])))));
    assert_eq!(
        [&get, &post, &get, &get].map(|it| ask(&tape, it)),
        ["0 items", "added", "1 item", "1 item"]
    );
}

#[tokio::test]
async fn a_miss_names_the_nearest_recording_and_the_field() {
    let chat = |model: &str, prompt: &str| {
        format!(r#"{{"model":"{model}","prompt":"{prompt}","token":"s3cret-1"}}"#)
    };
    let bodies = [chat("tiny", "Bye"), chat("small", "Hi")];
    let tape =
        player(cassette(bodies.map(|body| (request("POST /chat", &[], body), reply(&[], &[""])))));
    let expected = "no recording matches POST /chat\n  \
        nearest: tape.yaml, exchange 2: POST /chat\n  \
        body.model: recorded \"small\", sent \"large\"\n\
        help: record this request, or list a field that varies under match.ignore";
    assert_eq!(ask(&tape, &request("POST /chat", &[], chat("large", "Hi"))), expected);
    let zipped = compress("gzip", &[chat("large", "Hi").as_bytes()]).await.concat();
    assert_eq!(
        ask(&tape, &request("POST /chat", &[("content-encoding", "gzip")], zipped)),
        expected
    );

    let leaky = request(
        "POST /chat?api_key=hunter2",
        &[("cookie", "sid=t0ken-b")],
        chat("small", "t0ken-b"),
    );
    let miss = ask(&tape, &leaky);
    assert!(
        miss.contains("query.api_key") && !miss.contains("hunter2") && !miss.contains("t0ken"),
        "{miss}"
    );
    let miss = ask(&tape, &request("POST /chat", &[], vec![0xff; 10 << 20]));
    assert!(miss.len() < 500 && miss.contains("10485760 bytes"), "{miss}");
}

#[tokio::test]
async fn recorded_timing_waits_out_each_gap() {
    let mut recorded = stream(&EVENTS, Ending::Finished);
    for (chunk, ms) in recorded.chunks.iter_mut().zip([0, 5, 35]) {
        chunk.gap = Duration::from_millis(ms);
    }
    assert_eq!(prepare(recorded.clone(), Timing::None, &[]).duration(), Duration::ZERO);
    let began = std::time::Instant::now();
    let mut body = Playback::new(prepare(recorded, Timing::Recorded, &[]));
    for (event, due) in EVENTS.into_iter().zip([0, 5, 40]) {
        assert_eq!(body.frame().await.unwrap().unwrap().into_data().unwrap(), event);
        assert!(began.elapsed() >= Duration::from_millis(due));
    }
    assert!(body.frame().await.is_none());
}

#[tokio::test]
async fn a_cut_delivers_every_byte_before_it_and_then_an_error() {
    // The longest is more than the sockets hold, so its cut has to wait for the reader.
    for (length, end, fault) in [
        (0, Ending::Cut, None),
        (18, Ending::Cut, None),
        (2 << 20, Ending::Cut, None),
        (2 << 20, Ending::Finished, Some(Fault::Cut(usize::MAX))),
    ] {
        let body = vec![b'a'; length];
        let chunks = Vec::from_iter(body.chunks(1 << 14));
        let response = Response { end, ..reply(&[("content-length", "18")], &chunks) };
        let tape = cassette([(request("GET /", &[], ""), response)]);
        let options = PlayOptions { faults: Vec::from_iter(fault), ..PlayOptions::default() };
        let socket = tokio::net::TcpSocket::new_v4().unwrap();
        socket.set_send_buffer_size(1 << 16).unwrap();
        socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
        let listener = socket.listen(1).unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let player = Player::new([(String::new(), tape)], options);
        tokio::spawn(player.serve(listener, Default::default()));
        let (chunks, is_clean) = chunks_of(client().get(url).send().await.unwrap()).await;
        assert_eq!((chunks.iter().map(|it| it.len()).sum::<usize>(), is_clean), (length, false));
    }
}

#[test]
fn each_fault_does_what_it_says() {
    let spoil = |fault: &str| {
        let parsed: Fault = fault.parse().unwrap();
        assert_eq!(parsed.to_string(), fault);
        prepare(stream(&EVENTS, Ending::Finished), Timing::None, &[parsed])
    };
    assert_eq!(spoil("cut:11"), stream(&[EVENTS[0], "da"], Ending::Cut));
    assert_eq!(spoil("cut:99"), stream(&EVENTS, Ending::Cut));
    assert_eq!(spoil("end:9"), stream(&EVENTS[..1], Ending::Finished));
    assert_eq!(spoil("stall:0"), stream(&[""; 0], Ending::Open));
    assert_eq!(
        spoil("chunk:20"),
        stream(&["data: 1\n\ndata: 2\n\nda", "ta: 3\n\n"], Ending::Finished)
    );
    assert_eq!(text(spoil("repeat:2").body()), "data: 1\n\ndata: 2\n\ndata: 2\n\ndata: 3\n\n");
    assert_eq!(spoil("bad-utf8:6").body()[..8], *b"data: \xff1");
    assert_eq!(spoil("bad-gzip").headers["content-encoding"], "gzip");
    assert_eq!(spoil("status:503").status, 503);
    assert_eq!(spoil("pause:9:70").chunks[1].gap, Duration::from_millis(70));
    for wrong in ["cut", "cut:-1", "chunk:0", "status:100", "status:5000", "melt:1"] {
        assert!(wrong.parse::<Fault>().is_err(), "{wrong}");
    }
}

#[tokio::test]
async fn the_command_serves_a_tree_of_cassettes_byte_for_byte() {
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir_all(folder.path().join("a/b")).unwrap();
    let (code, output) = run(folder.path(), &["replay", "."]);
    assert!(code == 2 && output.contains("holds no .yaml"), "{output}");

    let split: [&[u8]; 3] = [b"data: caf\xc3", b"\xa9\r\n\r", b"\ndata: 2\r\n\r\n"];
    let stale = [("content-length", "999")];
    let traffic = [
        ("a/b/stream.yaml", "GET /stream", stream(&split, Ending::Finished)),
        ("a/json.yml", "GET /json", reply(&stale, &[r#"{"z":1,"a":2}"#])),
        ("a/head.yaml", "HEAD /json", reply(&stale, &[""; 0])),
        ("binary.yaml", "GET /binary", reply(&[], &[b"\xff\0\x80"])),
    ];
    for (file, line, response) in traffic {
        let recording = cassette([(request(line, &[], ""), response)]);
        Redactor::default().cassette(recording).save(folder.path().join(file)).unwrap();
    }
    let server = Server::start(tabtape(folder.path()).args(["replay", "."]));
    let get = async |url: &str, path| client().get(format!("{url}{path}")).send().await.unwrap();
    assert_eq!(
        chunks_of(get(&server.url, "/stream").await).await,
        (split.map(Into::into).into(), true)
    );
    let json = get(&server.url, "/json").await;
    assert_eq!(
        (json.content_length(), json.text().await.unwrap()),
        (Some(13), r#"{"z":1,"a":2}"#.into())
    );
    assert_eq!(get(&server.url, "/binary").await.bytes().await.unwrap(), b"\xff\0\x80"[..]);
    let head = client().head(format!("{}/json", server.url)).send().await.unwrap();
    assert_eq!(head.headers()["content-length"], "999");

    let miss = get(&server.url, "/jsno?token=hunter2").await;
    assert_eq!(
        (miss.status().as_u16(), &miss.headers()["x-tabtape"]),
        (404, &"miss".parse().unwrap())
    );
    for told in [miss.text().await.unwrap(), server.log_with("exchange 1")] {
        assert!(
            told.contains("json.yml, exchange 1: GET /json") && !told.contains("hunter2"),
            "{told}"
        );
    }

    let faulty = Server::start(tabtape(folder.path()).args([
        "replay",
        ".",
        "--fault=chunk:2",
        "--fault=cut:3",
    ]));
    assert_eq!(
        chunks_of(get(&faulty.url, "/json").await).await,
        (vec!["{\"".into(), "z".into()], false)
    );
}
