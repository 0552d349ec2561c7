//! v3 rooms: joining early and late, resuming, cancelling, and the same on wiremock.

use std::collections::HashSet;

use http::Method;
use serde_json::json;
use tabtape::cassette::Cassette;
use tabtape::fake::{Cassettes, Front, Hold, Options, Route, Turn};

use super::caller::{COUNT, Caller, Stream, body, runs, v3};

#[tokio::test]
async fn a_join_gets_its_snapshot_and_then_waits_for_the_run() {
    let caller = Caller::strict().await;
    let room = caller.session().await;
    let stream = caller.join(&room, None).await.until(|stream| stream.has("snapshot_end")).await;
    assert_eq!(stream.events.len(), 4);
    let run = body(caller.submit(&room, "hi").await).await["run_id"].clone();
    let stream = stream.all().await;
    assert_eq!(stream.text(), COUNT);
    assert_eq!(stream.values("run_completed", "/payload/run_id"), [run]);
    assert_eq!(stream.values("run_completed", "/room_id"), [&*room]);
    assert_eq!(stream.values("room_reset_required", "/event_id"), [stream.cursor().unwrap()]);
}

#[tokio::test]
async fn a_reused_room_keeps_its_history_and_repeats_no_id() {
    let caller = Caller::strict().await;
    let (room, first) = caller.run("first question").await;
    let first = first.all().await;
    let second = caller.join(&room, None).await;
    caller.submit(&room, "second question").await;
    let second = second.all().await;
    let rows = &second.values("message_history", "/payload/messages")[0];
    assert_eq!([&rows[0]["content"], &rows[1]["content"]], ["first question", COUNT]);
    assert_eq!(second.values("active_runs_snapshot", "/payload/runs"), [json!([])]);
    let ids: HashSet<_> = first.events.iter().chain(&second.events).map(|e| &e.id).collect();
    assert_eq!(ids.len(), first.events.len() + second.events.len());
}

#[tokio::test]
async fn a_history_gives_a_question_the_id_that_its_stream_did() {
    let caller = Caller::strict().await;
    let (room, stream) = caller.run("hi").await;
    let streamed = stream.all().await.values("user_message_created", "/payload/message_id");
    let stream = caller.join(&room, None).await.until(|stream| stream.has("snapshot_end")).await;
    assert_eq!(stream.values("message_history", "/payload/messages/0/message_id"), streamed);
}

#[tokio::test]
async fn a_history_holds_the_start_of_the_last_eight_prompts() {
    let caller = Caller::strict().await;
    let room = caller.session().await;
    for turn in 1..=9 {
        let stream = caller.join(&room, None).await;
        caller.submit(&room, &format!("{turn} {}", "字".repeat(100))).await;
        stream.all().await;
    }
    let stream = caller.join(&room, None).await.until(|stream| stream.has("snapshot_end")).await;
    let rows = &stream.values("message_history", "/payload/messages")[0];
    assert_eq!(rows.as_array().unwrap().len(), 16);
    assert_eq!(rows[0]["content"], format!("2 {}", "字".repeat(84)));
}

#[tokio::test]
async fn a_join_just_after_the_submit_misses_nothing() {
    let caller = Caller::strict().await;
    let room = caller.session().await;
    caller.submit(&room, "hi").await;
    let stream = caller.join(&room, None).await.all().await;
    assert_eq!(stream.values("message_history", "/payload/messages"), [json!([])]);
    assert_eq!(stream.text(), COUNT);
}

#[tokio::test]
async fn a_join_with_the_last_cursor_of_a_whole_answer_waits_for_the_next() {
    let caller = Caller::strict().await;
    let (room, first) = caller.run("hi").await;
    let second = caller.join(&room, first.all().await.cursor()).await;
    caller.submit(&room, "again").await;
    assert_eq!(second.all().await.text(), COUNT);
}

#[tokio::test]
async fn both_histories_hold_text_that_came_in_an_unknown_event() {
    let caller = Caller::strict().await;
    let (room, stream) = caller.run("tape:hidden-text").await;
    assert!(!stream.all().await.text().contains("15"));
    let stream = caller.join(&room, None).await.until(|stream| stream.has("snapshot_end")).await;
    let rows = stream.values("message_history", "/payload/messages").remove(0);
    assert_eq!([&rows[1]["role"], &rows[1]["content"]], ["assistant", COUNT]);
    assert_eq!(body(caller.get(&format!("/panel/{room}/data")).await).await["messages"], rows);
}

#[tokio::test]
async fn the_android_app_submits_with_no_room_and_a_bearer_token() {
    let caller = Caller::strict().await;
    let post = |path: &str, token: &str, body| {
        caller
            .http
            .post(format!("{}{path}", caller.fake.url()))
            .bearer_auth(token)
            .json(&body)
            .send()
    };
    assert_eq!(post("/api/v3/chat/runs", "other", v3("hi")).await.unwrap().status(), 401);
    let token = caller.fake.token();
    let reply = body(post("/api/v3/chat/runs", &token, v3("hi")).await.unwrap()).await;
    let join = format!("/api/v3/chat/rooms/{}/join", reply["room_id"].as_str().unwrap());
    let stream = Stream::of(post(&join, &token, json!({})).await.unwrap()).all().await;
    assert_eq!(stream.text(), COUNT);
    assert_eq!(stream.values("run_completed", "/payload/run_id"), [reply["run_id"].clone()]);
}

#[tokio::test]
async fn a_join_that_loses_the_race_finds_the_first_text_in_the_snapshot_alone() {
    let caller = Caller::strict().await;
    caller.plan("n", [Turn { races_join: true, ..Turn::default() }]);
    let room = caller.session().await;
    let run = body(caller.submit(&room, "tape:thinking/n").await).await["run_id"].clone();
    assert_eq!(caller.submit(&room, "again").await.status(), 409);

    let stream = caller.join(&room, None).await.all().await;
    let active = &stream.values("active_runs_snapshot", "/payload/runs/0")[0];
    let row = &stream.values("message_history", "/payload/messages/1")[0];
    assert_eq!(active["run_id"], run);
    assert_eq!(active["assistant_message_id"], row["message_id"]);
    assert_eq!(
        stream.values("assistant_message_delta", "/payload/message_id")[0],
        row["message_id"]
    );
    assert_eq!(row["content"], "1 2 3 4 5 6");
    assert!(row["reasoning_content"].as_str().unwrap().starts_with("The user wants"));
    assert_eq!(format!("1 2 3 4 5 6{}", stream.text()), COUNT);
    assert!(!stream.has("run_started"));
}

#[tokio::test]
async fn a_broken_stream_goes_on_from_its_cursor() {
    let caller = Caller::strict().await;
    let rest = &COUNT[COUNT.find(" 13").unwrap()..];
    let repeated = COUNT;
    for (name, cut, second_text) in [
        ("resume", true, rest),
        ("resume-repeat", true, repeated),
        ("early-reset", false, rest),
        ("channel-refresh", false, rest),
        ("late-join", true, " 25 26 27 28 29 30"),
    ] {
        let (room, first) = caller.run(&format!("tape:{name}")).await;
        let first = first.all().await;
        assert_eq!((first.cut, &*first.text()), (cut, "1 2 3 4 5 6 7 8 9 10 11 12"), "{name}");
        let second = caller.join(&room, first.cursor()).await.all().await;
        assert_eq!(second.text(), second_text, "{name}");
        assert!(second.has("run_completed"), "{name}");
        assert_eq!(second.has("snapshot_end"), name == "late-join");
        let repeats = second.events.iter().filter(|event| first.events.contains(event)).count();
        assert_eq!(repeats, if name == "resume-repeat" { 2 } else { 0 }, "{name}");
    }
    assert_eq!(caller.fake.active_turns(), 0);
}

#[tokio::test]
async fn a_recorded_rejoin_starts_with_its_own_snapshot_whatever_the_cursor() {
    let builtin = Cassettes::builtin();
    let recording = Cassette::clone(builtin.get("v3-late-join").unwrap());
    let cassettes = builtin.with([("v3-rejoined".into(), recording)]);
    let caller = Caller::with(Options { cassettes, ..Options::default() }).await;
    for has_cursor in [true, false] {
        let (room, first) = caller.run("tape:rejoined").await;
        let first = first.all().await;
        let second = caller.join(&room, first.cursor().filter(|_| has_cursor)).await.all().await;
        assert_eq!(second.events[0].name, "snapshot_begin");
        assert_eq!(second.values("snapshot_end", "").len(), 1);
        assert_eq!(second.text(), " 25 26 27 28 29 30");
    }
}

#[tokio::test]
async fn a_fault_spoils_one_connection_and_any_cursor_recovers() {
    let faults = vec!["cut:10".parse().unwrap()];
    let caller = Caller::with(Options { faults, ..Options::default() }).await;
    let (room, first) = caller.run("hi").await;
    let first = first.all().await;
    assert!(first.cut && first.events.len() == 4);
    let second = caller.join(&room, first.cursor()).await.all().await;
    assert_eq!((&*second.events[0].name, &*second.text()), ("run_queued", COUNT));
    let again = caller.join(&room, Some(&second.events[4].id)).await.all().await;
    assert_eq!(again.events, second.events[5..]);
}

#[tokio::test]
async fn a_run_starts_although_the_reply_to_its_submit_is_lost() {
    let caller = Caller::strict().await;
    let room = caller.session().await;
    let stream = caller.join(&room, None).await;
    let body = v3("tape:lost-submit").to_string();
    let reply =
        async { caller.send(Method::POST, &runs(&room), body, |_| {}).await?.bytes().await };
    assert!(reply.await.is_err());
    assert_eq!(stream.all().await.text(), COUNT);
}

#[tokio::test]
async fn a_run_outlives_its_listener_until_it_is_cancelled() {
    let caller = Caller::strict().await;
    let (room, stream) = caller.run("tape:stall/n").await;
    let stream = stream.until(|stream| stream.pieces().len() == 2).await;
    let run = stream.values("run_started", "/payload/run_id")[0].as_str().unwrap().to_owned();
    let rejoined = caller.join(&room, stream.cursor()).await;
    drop(stream);

    let cancel = async |run: &str| {
        let path = format!("{}/{run}/commands", runs(&room));
        caller.post(&path, json!({ "command_type": "cancel" })).await.status()
    };
    assert_eq!((cancel("another").await.as_u16(), caller.fake.active_turns()), (422, 1));
    let waiting =
        caller.fake.wait_for("n", |seen| seen.route == Route::Cancel && seen.status == 200);
    assert_eq!(tokio::join!(waiting, cancel(&run)).1, 200);
    assert_eq!((rejoined.all().await.events.len(), caller.fake.active_turns()), (0, 0));
}

#[tokio::test]
async fn a_held_run_waits_until_it_is_released() {
    let caller = Caller::strict().await;
    caller.plan("n", [Turn { hold: Some(Hold::AfterText), ..Turn::say(["a", "b"]) }]);
    let (_, stream) = caller.run("tape:plain/n").await;
    let stream = stream.until(|stream| stream.text() == "ab").await;
    let sent = || {
        let join = caller.fake.traffic("n").into_iter().find(|seen| seen.route == Route::Join);
        join.unwrap()
            .reply
            .iter()
            .any(|(_, bytes)| str::from_utf8(bytes).unwrap().contains("run_completed"))
    };
    assert_eq!((sent(), caller.fake.active_turns()), (false, 1));
    caller.fake.release("n");
    assert!(stream.all().await.has("run_completed") && sent());
}

#[tokio::test]
async fn wiremock_serves_the_same_engine() {
    let caller = Caller::with(Options { front: Front::Wiremock, ..Options::default() }).await;
    assert_eq!(caller.ask("hi").await.all().await.text(), COUNT);
    assert_eq!(caller.submit("invented", "hi").await.status(), 404);

    let room = caller.session().await;
    caller.submit(&room, "hi").await;
    let whole = caller.join(&room, None).await.all().await;
    assert_eq!((&*whole.events[0].name, &*whole.text()), ("snapshot_begin", COUNT));
    assert!(whole.has("run_queued") && whole.has("run_completed"));

    // A join cannot wait there, so it ends after its snapshot and the next one gets the run.
    let (room, early) = caller.run("hi").await;
    let early = early.all().await;
    assert_eq!(early.events.len(), 4);
    assert_eq!(caller.join(&room, early.cursor()).await.all().await.text(), COUNT);
}

#[tokio::test]
async fn a_join_with_a_cursor_that_the_room_never_gave_starts_from_its_snapshot() {
    let caller = Caller::strict().await;
    let (room, first) = caller.run("tape:resume").await;
    first.all().await;
    let second = caller.join(&room, Some("invented")).await.all().await;
    for event in ["snapshot_begin", "message_history", "active_runs_snapshot", "snapshot_end"] {
        assert_eq!(second.values(event, "/room_id"), [&*room], "{event}");
    }
}
