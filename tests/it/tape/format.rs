//! The cassette file: what it keeps, how it reads when people have handled it, and its schema.

mod compression;
mod folders;
#[path = "../properties/cassette.rs"]
mod property;
mod timeline;

use std::fs;

use proptest::prelude::*;
use proptest::sample::select;
use serde_json::Value;
use tabtape::cassette::{Cassette, Ending, Redactor};

use super::{cassette, reply, request, run, stream, text, written};
use crate::support::{replay_seeds, repository, seeded};
use crate::validator::Validator;

const FIXTURE: &str = include_str!("../../fixtures/formats/cassette-1.yaml");

const LONG: &str = r#"{"model":"small","n":1.50,"tools":[],"messages":[{"role":"user","content":"Mail ada@example.org: \"a, b\"\n\u96e8"}]}"#;

const AWKWARD: &[&[u8]] = &[
    b"\n",
    b"\r\n",
    b"\r",
    b" ",
    b"\t",
    b"\0",
    b"\xff",
    b"\"",
    b"'",
    b"#",
    b": ",
    b"- ",
    b"|",
    b"\\",
    b"no",
    b"0755",
    b"~",
    b"---",
    b"data",
    b"# (saved)",
    b"\x1b[2J",
    b"\xc2\x85",
    b"\xe2\x80\xa8",
    b"\xef\xbb\xbf",
    b"\xe9\x9b\xa8",
    // The property ends a chunk inside each of these two.
    b"\xe3\x80\x81",
    b"\xe6\x96\x87",
    b"\xf0\x9f\x98\x80",
];

proptest! {
    #![proptest_config(seeded(300))]
    #[test]
    fn any_bytes_read_back(pieces in prop::collection::vec(select(AWKWARD), 0..12)) {
        property::holds(&pieces.concat());
    }
}

#[test]
fn fuzz_seeds_pass() {
    replay_seeds("cassette", property::holds);
}

#[test]
fn format_1_still_opens() {
    let read = Cassette::from_yaml(FIXTURE.as_bytes()).unwrap();
    let [chat, upload] = &read.exchanges[..] else { panic!("{read:?}") };
    let chunks = chat.response.chunks.iter().map(|chunk| (chunk.gap.as_millis(), &chunk.bytes[..]));
    let expected: [(u128, &[u8]); 4] = [
        (0, b"data: \xe9"),
        (50, b"\x9b\xa8\r\n\r\n"),
        (350, b"event: done\ndata: {}\n\n"),
        (0, b"\xff\0\x80"),
    ];
    assert_eq!(chunks.collect::<Vec<_>>(), expected);
    assert_eq!(chat.response.end, Ending::Cut);
    assert_eq!(chat.response.headers["x-latin"].as_bytes(), b"\xe9");
    assert_eq!(chat.response.headers.get_all("x-list").iter().collect::<Vec<_>>(), ["a", "b"]);
    assert_eq!(Vec::from_iter(chat.hidden.iter().map(|hidden| &hidden.place)), ["query.user_id"]);
    assert_eq!(read.matching.ignore, ["body.nonce"]);
    assert_eq!(
        (&upload.request.body[..], text(upload.response.body())),
        (expected[3].1, "stored\n".into())
    );
}

#[test]
fn format_2_opens_and_replays() {
    let read = Cassette::load(repository("tests/fixtures/formats/cassette-2.yaml")).unwrap();
    assert_eq!(read.exchanges[0].request.body, r#"{"to": "xxx@xxxxxx1.xxx", "at": 1}"#);
    let player = tabtape::replay::Player::new([(String::new(), read)], Default::default());
    let sent = request("POST /mail?key=other", &[], r#"{"to":"ada@example.org","at":2}"#);
    let answer = player.reply(&sent).unwrap().body();
    assert_eq!(answer, r#"{"sent":"ada%40example.org","form":"xxx@xxxxxx1.xxx"}"#);
}

#[test]
fn a_written_cassette_is_readable() {
    let events: [&[u8]; 2] = [b"event: a\ndata: {\"x\": 1}\n\ndata: \xe9", b"\x9b\xa8\n\n"];
    let mut traffic = cassette([
        (request("POST /a", &[], r#"{"z":1,"a":"it's"}"#), stream(&events, Ending::Open)),
        (request("GET /b", &[], ""), reply(&[], &[b"\xff\0\x80"])),
        (request("POST /c", &[("authorization", "Bearer t0ken")], LONG), reply(&[], &[LONG])),
    ]);
    traffic.provenance = Cassette::from_yaml(FIXTURE.as_bytes()).unwrap().provenance;
    let mut yaml = Vec::new();
    Redactor::default().cassette(traffic).write_yaml(&mut yaml).unwrap();
    insta::assert_snapshot!(text(yaml));
}

#[test]
fn long_json_is_written_by_field_and_read_back_exactly() {
    let compact = LONG.replace("ada@example.org", "Ada");
    let spaced = compact.replace("\":", "\": ").replace(",\"", ", \"");
    let deep = format!("{}{}", "[".repeat(5000), "]".repeat(5000));
    for (body, is_laid_out) in [
        (compact.clone(), true),
        (format!("{compact}\n"), true),
        (spaced, true),
        (deep, true),
        (compact.replacen(',', " ,", 1), false),
        (compact.replace("small", "\u{2028}"), false),
    ] {
        let mut slow = reply(&[], &[&body]);
        slow.chunks[0].gap = std::time::Duration::from_secs(2);
        let redacted =
            Redactor::default().cassette(cassette([(request("POST /", &[], &body), slow)]));
        let mut yaml = Vec::new();
        redacted.write_yaml(&mut yaml).unwrap();
        assert_eq!(Cassette::from_yaml(&yaml).unwrap(), *redacted);
        assert_eq!(text(&yaml).matches(" json: |").count(), 2 * usize::from(is_laid_out), "{body}");
        assert!(yaml.len() < 200 * body.len());
    }
}

#[test]
fn json_is_written_by_field_from_100_bytes_on() {
    for (length, is_laid_out) in [(99, false), (100, true)] {
        let body = format!(r#"["{}"]"#, "a".repeat(length - 4));
        let traffic = cassette([(request("POST /", &[], body), reply(&[], &["ok"]))]);
        let mut yaml = Vec::new();
        Redactor::default().cassette(traffic).write_yaml(&mut yaml).unwrap();
        assert_eq!(text(yaml).contains(" json: |"), is_laid_out, "{length} bytes");
    }
}

#[test]
fn json_that_an_edit_has_broken_is_still_sent_on_one_line() {
    let read = written(
        r#"
- request: {method: GET, url: /}
  response: {status: 200, json: '{ "sky": 雨 }', end: finished}
"#,
    );
    assert_eq!(read.exchanges[0].response.body(), r#"{"sky":雨}"#);
}

#[test]
fn a_file_as_people_save_it_reads_the_same() {
    let folder = tempfile::tempdir().unwrap();
    let inner = folder.path().join("my tapes/录制");
    fs::create_dir_all(&inner).unwrap();
    let saved = [
        ("bom.yaml", format!("\u{feff}{FIXTURE}")),
        ("crlf.yml", FIXTURE.replace('\n', "\r\n")),
        ("LOUD.YAML", FIXTURE.replace("POST", "post").replace("x-version:", "X-Version:")),
        ("blank lines.yaml", format!("\n\n{}\n\n", FIXTURE.replace("- request:", "\n- request:"))),
        ("trimmed.yaml", FIXTURE.trim_end().replace("\"2\"", "2")),
    ];
    saved.iter().for_each(|(name, text)| fs::write(inner.join(name), text).unwrap());
    fs::write(inner.join(".bom.yaml.swp.yaml"), "not a cassette").unwrap();

    let loaded = Cassette::load_all(folder.path()).unwrap();
    assert_eq!(loaded.len(), saved.len());
    for (path, read) in loaded {
        assert_eq!(read, Cassette::from_yaml(FIXTURE.as_bytes()).unwrap(), "{}", path.display());
    }
}

#[test]
fn a_mistake_gets_its_file_line_and_cause_but_no_secret() {
    let secret = "sk-0123456789abcdefghijklmn";
    let cases = [
        ("tabtape: 1", "tabtape: 3\nnew: 1".into(), "format 3 is newer than 2"),
        ("tabtape: 1", "tabtape: 2".into(), "list placeholders under `hidden` at line 13"),
        ("status: 201", "status: 20".into(), "status is not from 200 to 999 at line 42"),
        ("end: cut", format!("end: {secret}"), "at line 36"),
        ("end: cut", format!("{secret}: 1"), "unknown field"),
        ("url: /chat", format!("url: /{secret} "), "hold no space at line 13"),
        ("\"2\"", format!("\"{secret}\\n\""), "x-version holds a control character at line 13"),
        ("\"2\"", "1.10".into(), "in quotes, or a list of them at line 16"),
        ("body_base64: /wCA", format!("body_base64: {secret}"), "invalid base64 at line 38"),
        ("[body.nonce]", "[nonce]".into(), "starts with path, query or body"),
        ("carry: 2", "carry: 9".into(), "carry"),
        ("carry: 2", "carry: 4".into(), "a carry is more than a character's end"),
        ("\"2\"", "{hex: 6869}".into(), "in quotes, or a list of them at line 16"),
        ("[a, b]", format!("{}a{}", "[".repeat(99), "]".repeat(99)), "limit of 64 levels"),
    ];
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("bad.yaml");
    for (good, bad, cause) in cases {
        fs::write(&path, FIXTURE.replacen(good, &bad, 1)).unwrap();
        let error = Cassette::load(&path).unwrap_err().to_string();
        assert!(error.contains("bad.yaml: ") && error.contains(cause), "{error}");
        assert!(!error.contains(&secret[3..]), "{error}");
    }
    let error = Cassette::load(repository("tests/fixtures/browser.har")).unwrap_err().to_string();
    assert!(error.contains("`tabtape cassette import`"), "{error}");
}

#[test]
fn a_file_past_the_limit_is_refused_unread() {
    let folder = tempfile::tempdir().unwrap();
    let huge = fs::File::create(folder.path().join("huge")).unwrap();
    huge.set_len(tabtape::cassette::MAX_FILE_BYTES + 1).unwrap();
    for command in [&["replay", "huge"][..], &["cassette", "import", "huge", "--out", "a.yaml"]] {
        let (code, output) = run(folder.path(), command);
        assert!(code == 2 && output.contains("over the limit of 536870912 bytes"), "{output}");
    }
}

#[test]
fn the_schema_is_fresh_and_accepts_every_cassette() {
    let committed = fs::read(repository("schema/cassette.schema.json")).unwrap();
    let committed: Value = serde_json::from_slice(&committed).unwrap();
    assert!(
        committed == Cassette::schema(),
        "run: tabtape cassette schema > schema/cassette.schema.json"
    );

    let validator = Validator::new(committed);
    let parse = |text: &[u8]| tabtape::yaml::from_slice::<Value>(text).unwrap();
    let paths = fs::read_dir(repository("cassettes")).unwrap().map(|entry| entry.unwrap().path());
    for path in paths.filter(|path| path.extension().is_some_and(|kind| kind == "yaml")) {
        let outcome = validator.validate(&parse(&fs::read(&path).unwrap()));
        assert_eq!(outcome, Ok(()), "{}", path.display());
    }
    assert!(validator.is_valid(&parse(FIXTURE.as_bytes())));
    for (good, bad) in
        [("end: cut", "end: torn"), ("after_ms", "after"), ("status: 201", "status: 20")]
    {
        assert!(!validator.is_valid(&parse(FIXTURE.replace(good, bad).as_bytes())), "{bad}");
    }
}

#[test]
fn show_prints_a_timeline() {
    let (code, output) =
        run(&repository("tests/fixtures/formats"), &["cassette", "show", "cassette-1.yaml"]);
    assert_eq!(code, 0);
    insta::assert_snapshot!(output);
}
