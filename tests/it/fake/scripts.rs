//! Cassettes and plans: which answers, in what words, under which names.

use std::fs;

use serde_json::json;
use tabtape::cassette::{Cassette, Provenance};
use tabtape::fake::{Cassettes, Chunking, Dialect, Hold, Options, Piece, Plan, Protocol, Turn};

use super::caller::{COMPLETION, COUNT, Caller, Stream, body, v1};
use crate::support::repository;

#[test]
fn every_built_in_cassette_reads_and_every_chat_plays() {
    let cassettes = Cassettes::builtin();
    assert_eq!(
        cassettes.names().count(),
        Cassette::load_all(repository("cassettes")).unwrap().len()
    );
    for name in cassettes.names() {
        let cassette = cassettes.get(name).unwrap();
        assert!(cassette.title.is_some(), "{name} needs a title, for `tabtape fake --list`");
        if let Provenance::Reconstructed { source, .. } = &cassette.provenance {
            assert!(source.contains('/'), "the source of {name} is not an address");
        }
        for protocol in [Protocol::V1, Protocol::V3] {
            if let Some(flow) = name.strip_prefix(&format!("{protocol}-")) {
                assert_eq!(cassettes.resolve(flow, protocol), Some(name));
            }
        }
    }
}

#[tokio::test]
async fn every_framing_variant_counts_to_thirty() {
    let caller = Caller::strict().await;
    for name in
        ["plain", "thinking", "crlf", "no-space", "multiline-data", "comments", "vendor-tool"]
    {
        let prompt = format!("tape:{name}");
        assert_eq!(caller.ask(&prompt).await.all().await.text(), COUNT, "v1-{name}");
        assert_eq!(caller.run(&prompt).await.1.all().await.text(), COUNT, "v3-{name}");
    }
}

#[tokio::test]
async fn the_last_marker_wins_and_then_stays_with_its_session() {
    let caller = Caller::strict().await;
    let session = caller.session().await;
    let ask = async |prompt| {
        Stream::of(caller.post(COMPLETION, v1(&session, prompt)).await).all().await.text()
    };
    assert!(
        ask("tape:empty, or rather tape:tool-call/a, says tabtape:x").await.contains("get_weather")
    );
    assert_eq!(ask("no marker").await, "It is sunny in Paris.");
    assert_eq!(ask("the last turn repeats").await, "It is sunny in Paris.");
    assert!(ask("tape:tool-call/b").await.contains("get_weather"));
    caller.fake.set_current(Some("plain/c"));
    assert_eq!(ask("no marker").await, COUNT);
    assert_eq!(["a", "b", "c"].map(|nonce| caller.fake.traffic(nonce).len()), [4, 1, 1]);
}

#[tokio::test]
async fn scripted_words_go_into_the_cassettes_own_frames() {
    let caller = Caller::strict().await;
    let pieces = ["say \"hi\"\n", "", "你好", "\\", "e", "f", "g"];
    let thinking = vec!["hm".to_owned()];
    caller.plan("n", [Turn { thinking, ..Turn::say(pieces) }]);

    let first = caller.ask("tape:plain/n").await.all().await;
    assert_eq!(first.pieces(), pieces);
    assert_eq!(first.values("thinking", "/reasoning_content"), ["hm"]);
    assert!(first.events.iter().any(|event| event.data == r#"{"content": "你好"}"#));

    let second = caller.run("tape:plain/n").await.1.all().await;
    assert_eq!(second.pieces(), pieces);
    assert_eq!(second.values("assistant_message_delta", "/payload/chunk_payload/content"), pieces);
    assert_eq!(
        second.values("event_message_chunk", "/payload/chunk_payload/reasoning_content")[0],
        "hm"
    );
    let ids: std::collections::HashSet<_> = second.events.iter().map(|event| &event.id).collect();
    assert_eq!(ids.len(), second.events.len());

    caller.plan("split", [Turn { per_char: true, ..Turn::say(["abcde"]) }]);
    let (room, first) = caller.run("tape:resume/split").await;
    let first = first.all().await;
    assert_eq!(first.pieces(), ["a", "b"]);
    assert_eq!(caller.join(&room, first.cursor()).await.all().await.pieces(), ["c", "d", "e"]);

    // A recorded snapshot would contradict the script.
    let (room, first) = caller.run("tape:late-join/split").await;
    let first = first.all().await;
    let second = caller.join(&room, first.cursor()).await.all().await;
    assert_eq!(
        (first.text() + &second.text(), second.has("snapshot_end")),
        ("abcde".into(), false)
    );

    caller.plan("guest", [Turn::say(["a", "b"])]);
    assert_eq!(caller.run("tape:other-run/guest").await.1.all().await.text(), "aINTRUDERb");
}

#[tokio::test]
async fn a_plan_picks_a_cassette_for_each_turn() {
    let caller = Caller::strict().await;
    let held = Turn { hold: Some(Hold::BeforeText), ..Turn::say(["late"]) };
    caller.plan("n", [Turn::tape("error-409"), held]);
    assert_eq!(
        caller.post(COMPLETION, v1(&caller.session().await, "tape:plain/n")).await.status(),
        409
    );
    let stream = caller.ask("tape:plain/n").await;
    assert_eq!(caller.fake.traffic("n").pop().unwrap().reply.len(), 2);
    caller.fake.release("n");
    assert_eq!(stream.all().await.text(), "late");
    let unknown = Plan { turns: vec![Turn::tape("nothing")], ..Plan::default() };
    assert_eq!(
        caller.fake.plan("m", unknown).unwrap_err().to_string(),
        "there is no cassette `nothing`"
    );
}

#[tokio::test]
async fn chunks_end_where_the_plan_or_the_cassette_says() {
    let caller = Caller::strict().await;
    for chunking in [Chunking::Recorded, Chunking::Whole, Chunking::Event, Chunking::Byte] {
        caller.fake.plan("n", Plan { chunking, ..Plan::default() }).unwrap();
        let stream = caller.ask("tape:unicode/n").await.all().await;
        assert!(stream.text().ends_with("世界 🐇 é"));
        let reply = caller.fake.traffic("n").pop().unwrap().reply;
        let broken = reply.iter().filter(|(_, bytes)| str::from_utf8(bytes).is_err()).count();
        match chunking {
            Chunking::Recorded => assert_eq!(broken, 4),
            Chunking::Whole => assert_eq!(reply.len(), 1),
            Chunking::Event => assert_eq!((reply.len(), broken), (stream.events.len(), 0)),
            Chunking::Byte => assert!(reply.iter().all(|(_, bytes)| bytes.len() == 1)),
        }
    }
}

#[test]
fn each_dialect_writes_its_own_syntax() {
    let call = Piece::Call { name: "f".into(), arguments: json!({ "k": "v", "n": [1] }) };
    let pieces = [Piece::Text("So:".into()), call];
    let prompt = "Write <<CALL_a1b2c3>> or __CALL_a1b2c3d4__ first.";
    let invoke = "<invoke name=\"f\">\n<parameter name=\"k\">v</parameter>\n\
        <parameter name=\"n\">[1]</parameter>\n</invoke>\n";
    let object = r#"{"name":"f","arguments":{"k":"v","n":[1]}}"#;
    let raw = concat!(
        r#"So:<dsh_function_call name="f"><dsh_arguments>{"n":[1]}</dsh_arguments>"#,
        r#"<dsh_string name="k"><![CDATA[v]]></dsh_string></dsh_function_call>"#,
    );
    let whole = concat!(
        r#"{"stop_reason":"tool_use","content":[{"type":"text","text":"So:"},"#,
        r#"{"type":"tool_use","id":"toolu_2","name":"f","input":{"k":"v","n":[1]}}]}"#,
    );
    for (dialect, expected) in [
        (Dialect::TriggerXml, format!("So:\n<<CALL_a1b2c3>>\n{invoke}")),
        (Dialect::UnderscoreTrigger, format!("So:\n__CALL_a1b2c3d4__\n{invoke}")),
        (Dialect::TaggedJson, format!("So:<tool_call>{object}</tool_call>")),
        (Dialect::DshJson, format!("So:<dsh_function_call>{object}</dsh_function_call>")),
        (Dialect::DshRaw, raw.into()),
        (Dialect::WholeReply, whole.into()),
    ] {
        assert_eq!(dialect.write(&pieces, prompt).concat(), expected);
    }
    assert!(Dialect::TriggerXml.write(&pieces, "<name>cc_f</name>")[1].contains("name=\"cc_f\""));
}

/// The built-in set, with each `old` replaced by its `new` in every file.
pub fn edited(edits: &[(&str, &str)]) -> Cassettes {
    let files = fs::read_dir(repository("cassettes")).unwrap().map(|file| file.unwrap().path());
    Cassettes::builtin().with(files.filter_map(|path| {
        let text = fs::read_to_string(&path).unwrap();
        let new = edits.iter().fold(text.clone(), |text, (old, new)| text.replace(old, new));
        let name = path.file_stem()?.to_str()?.into();
        (new != text).then(|| (name, Cassette::from_yaml(new.as_bytes()).unwrap()))
    }))
}

#[tokio::test]
async fn names_come_from_the_cassettes() {
    // The session's key no longer says that it is an id, which leaves only its value to go by.
    let cassettes = edited(&[
        ("chat_session_id", "thread"),
        ("message_chunk", "words"),
        ("\"content\"", "\"text\""),
        ("run_completed", "run_done"),
        ("snapshot_end", "caught_up"),
    ]);
    let caller = Caller::with(Options { cassettes, ..Options::default() }).await;
    caller.plan("n", [Turn::say(["a", "b"])]);
    let id = body(caller.post("/panel/session", json!({})).await).await["thread"].clone();
    let id = id.as_str().unwrap();

    assert_eq!(caller.post(COMPLETION, v1(id, "hi")).await.status(), 422);
    assert!(caller.broken().contains("no text at `/thread`"));
    let request = json!({ "thread": id, "text": "tape:plain/n", "selected_model": "Default" });
    let stream = Stream::of(caller.post(COMPLETION, request).await).all().await;
    assert_eq!(stream.values("words", "/text"), ["a", "b"]);
    assert_eq!(stream.values("ready", "/thread"), [id]);

    let stream = caller.join(id, None).await.until(|stream| stream.has("caught_up")).await;
    let request =
        json!({ "input_payload": { "text": "tape:plain", "selected_model": ["Default"] } });
    caller.post(&super::caller::runs(id), request).await;
    let stream = stream.all().await;
    assert_eq!(stream.text(), COUNT);
    assert!(stream.has("run_done") && !stream.has("run_completed"));
}

#[tokio::test]
async fn a_recording_may_hold_keep_alives_and_a_refused_submit_with_its_own_join() {
    let builtin = Cassettes::builtin();
    let mut plain = builtin.get("v3-plain").unwrap().clone();
    let waiting = bytes::Bytes::from(": ping\n\nevent: heartbeat\ndata: {}\n\n");
    plain.exchanges[0].response.chunks.insert(1, waiting.into());

    let mut retried = builtin.get("v3-error-409-once").unwrap().clone();
    let mut idle = retried.exchanges[1].clone();
    idle.response.chunks.truncate(1);
    retried.exchanges.insert(0, idle);

    let mut joinless = plain.clone();
    joinless.exchanges.remove(0);

    let named = [("v3-plain", plain), ("v3-retried", retried), ("v3-joinless", joinless)];
    let cassettes = builtin.with(named.map(|(name, cassette)| (name.into(), cassette)));
    let caller = Caller::with(Options { cassettes, ..Options::default() }).await;
    assert_eq!(caller.submit(&caller.session().await, "tape:retried").await.status(), 409);
    let stream = caller.run("tape:retried").await.1.all().await;
    assert_eq!(stream.text(), COUNT);
    assert_eq!(stream.values("snapshot_end", "").len(), 1);

    assert_eq!(caller.submit(&caller.session().await, "tape:joinless").await.status(), 400);
    assert!(caller.broken().contains("v3-joinless has a submit with no join"));
}
