//! Cassettes and plans: which answers, in what words, under which names.

use serde_json::json;
use tabtape::cassette::Ending;
use tabtape::fake::{
    Cassettes, Chunking, Dialect, Framing, Hold, Interruption, Options, Piece, Plan, Point,
    Protocol, Turn,
};

use super::caller::{COMPLETION, COUNT, Caller, Stream, v1};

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

    // A snapshot holds the scripted words.
    let (room, first) = caller.run("tape:late-join/split").await;
    let first = first.all().await;
    let second = caller.join(&room, first.cursor()).await.all().await;
    assert_eq!(second.values("message_history", "/payload/messages/1/content"), ["abcd"]);
    assert_eq!(second.text(), "e");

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
            Chunking::Recorded => assert_eq!(broken, 9),
            Chunking::Whole => assert_eq!(reply.len(), 1),
            Chunking::Event => assert_eq!((reply.len(), broken), (stream.events.len(), 0)),
            _ => assert!(reply.iter().all(|(_, bytes)| bytes.len() == 1)),
        }
    }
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

/// One turn on `protocol` in a new session, read to its end.
pub async fn chat(caller: &Caller, protocol: Protocol, prompt: &str) -> Stream {
    match protocol {
        Protocol::V1 => caller.ask(prompt).await.all().await,
        Protocol::V3 => caller.run(prompt).await.1.all().await,
    }
}

/// The bytes of the stream that answered `nonce`, chunk by chunk.
fn chunks(caller: &Caller, nonce: &str) -> Vec<bytes::Bytes> {
    let streams = caller.fake.traffic(nonce).into_iter().map(|seen| seen.reply);
    streams.max_by_key(Vec::len).unwrap().into_iter().map(|(_, bytes)| bytes).collect()
}

#[tokio::test]
async fn framing_changes_the_bytes_and_none_of_the_words() {
    use Framing::*;
    let caller = Caller::strict().await;
    let pieces = ["a\r\n", "data: {", "你好", "\u{2028}"];
    for (framing, sign) in [
        (vec![Crlf], "}\r\n\r\n"),
        (vec![Cr], "}\r\r"),
        (vec![NoSpace], "\ndata:{"),
        (vec![MultilineData], "data: {\ndata: "),
        (vec![Comments], "\n: keep-alive\n\nretry: 3000\n\n"),
        (vec![Crlf, NoSpace, MultilineData, Comments, SplitCharacters], "data:{\r\ndata:"),
    ] {
        for protocol in [Protocol::V1, Protocol::V3] {
            caller.plan("n", [Turn { framing: framing.clone(), ..Turn::say(pieces) }]);
            assert_eq!(
                chat(&caller, protocol, "tape:plain/n").await.pieces(),
                pieces,
                "{framing:?}"
            );
            let body = String::from_utf8(chunks(&caller, "n").concat()).unwrap();
            assert!(body.contains(sign), "{framing:?} on {protocol}: {body:?}");
            caller.fake.forget("n");
        }
    }
    assert!(caller.fake.all_traffic().is_empty());

    caller.ask("tape:crlf/split").await.all().await;
    assert!(chunks(&caller, "split")[1..].iter().all(|chunk| chunk.starts_with(b"\n")));
    caller.ask("tape:bom/mark").await.all().await;
    assert!(chunks(&caller, "mark")[0].starts_with("\u{feff}event: ready".as_bytes()));
}

#[tokio::test]
async fn unnamed_events_lose_the_names_of_their_text_alone() {
    let stream = Caller::strict().await.ask("tape:unnamed-events").await.all().await;
    let pieces = stream.values("message", "/content");
    assert_eq!(String::from_iter(pieces.iter().map(|piece| piece.as_str().unwrap())), COUNT);
    assert!(stream.has("ready") && stream.has("finish"));
}

#[tokio::test]
async fn a_script_chooses_its_chunks_and_where_it_ends() {
    let caller = Caller::strict().await;
    let interrupt = Interruption { at: Point::Pieces(2), end: Some(Ending::Cut), ..<_>::default() };
    let turn = Turn {
        chunks: [1, 7].map(|size| size.try_into().unwrap()).into(),
        interrupt: Some(interrupt),
        thinking: vec!["hm".into()],
        ..Turn::say(["a", "b", "c"])
    };
    caller.plan("n", [turn]);
    for protocol in [Protocol::V1, Protocol::V3] {
        let stream = chat(&caller, protocol, "tape:no-space/n").await;
        assert!(stream.cut && stream.text() == "ab", "{protocol}");
        assert!(
            stream.events.iter().any(|event| event.data.contains(r#""reasoning_content":"hm""#))
        );
        let sizes = Vec::from_iter(chunks(&caller, "n").iter().map(|chunk| chunk.len()));
        assert_eq!(sizes[1..5].iter().sum::<usize>(), 16);
    }
}

#[tokio::test]
async fn a_call_can_come_as_one_of_tabbits_own() {
    let caller = Caller::strict().await;
    let call = |arguments| Piece::Call { name: "f".into(), arguments };
    let text = |text: &str| Piece::Text(text.into());
    let say = vec![text("So"), call(json!({ "k": 1 })), call(json!("")), text("Done.")];
    caller.plan("n", [Turn { native_calls: true, say, ..Turn::default() }]);
    let calls = json!([
        { "id": "call_01", "type": "function", "function": { "name": "f", "arguments": "{\"k\":1}" } },
        { "id": "call_02", "type": "function", "function": { "name": "f", "arguments": "" } },
    ]);
    for (protocol, event, at) in [
        (Protocol::V1, "message_tool_calls", "/tool_calls"),
        (Protocol::V3, "event_message_chunk", "/payload/chunk_payload/tool_calls"),
    ] {
        let stream = chat(&caller, protocol, "tape:plain/n").await;
        assert_eq!(stream.pieces(), ["So", "Done."]);
        assert_eq!(stream.values(event, at), std::slice::from_ref(&calls));
    }
}

#[tokio::test]
async fn the_model_repeats_the_codewords_that_reached_its_session() {
    let caller = Caller::strict().await;
    let session = caller.session().await;
    let ask = async |session: &str, prompt: &str, inline: &str| {
        let mut body = v1(session, prompt);
        body["references"] = json!([{ "type": "dom", "content": inline }]);
        Stream::of(caller.post(COMPLETION, body).await).all().await.text()
    };
    assert_eq!(ask(&session, "CODEWORD: ant. Reply only OK.", "CODEWORD: bee").await, COUNT);
    assert_eq!(ask(&session, "And now?", "").await, format!("{COUNT} bee ant"));
    assert_eq!(ask(&caller.session().await, "And now?", "").await, COUNT);
}

#[tokio::test]
async fn the_model_remembers_each_codeword_once_and_at_most_64() {
    let caller = Caller::strict().await;
    let session = caller.session().await;
    let mut answer = String::new();
    for numbers in [1..=40, 30..=70] {
        let prompt = String::from_iter(numbers.map(|number| format!("CODEWORD: w{number} ")));
        answer =
            Stream::of(caller.post(COMPLETION, v1(&session, &prompt)).await).all().await.text();
    }
    let remembered = String::from_iter((1..=64).map(|number| format!(" w{number}")));
    assert_eq!(answer, format!("{COUNT}{remembered}"));
}

#[tokio::test]
async fn the_cassette_s_own_words_can_come_a_character_at_a_time() {
    let caller = Caller::strict().await;
    caller.plan("n", [Turn { per_char: true, ..Turn::default() }]);
    let stream = caller.ask("tape:plain/n").await.all().await;
    assert_eq!(stream.pieces(), Vec::from_iter(COUNT.chars().map(String::from)));
}

#[tokio::test]
async fn native_calls_are_numbered_through_the_whole_turn() {
    let caller = Caller::strict().await;
    let call = Piece::Call { name: "f".into(), arguments: json!({}) };
    let say = vec![call.clone(), Piece::Text("And".into()), call];
    caller.plan("n", [Turn { native_calls: true, say, ..Turn::default() }]);
    let stream = caller.ask("tape:plain/n").await.all().await;
    assert_eq!(stream.values("message_tool_calls", "/tool_calls/0/id"), ["call_01", "call_02"]);
}

#[tokio::test]
async fn a_dialect_s_trigger_is_found_in_an_attachment_too() {
    let caller = Caller::strict().await;
    let say = vec![Piece::Call { name: "f".into(), arguments: json!({}) }];
    let turns = vec![Turn { say, ..Turn::default() }];
    caller.fake.plan("n", Plan { turns, dialect: Dialect::TriggerXml, ..Plan::default() }).unwrap();
    let mut request = v1(&caller.session().await, "tape:plain/n");
    request["references"] = json!([{ "type": "dom", "content": "Begin with <<CALL_a1b2c3>>." }]);
    let stream = Stream::of(caller.post(COMPLETION, request).await).all().await;
    assert_eq!(stream.text(), "\n<<CALL_a1b2c3>>\n<invoke name=\"f\">\n</invoke>\n");
}
