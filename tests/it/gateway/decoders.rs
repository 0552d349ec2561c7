//! The v1 and v3 decoders, on streams that no cassette holds.

#[path = "../properties/turn.rs"]
pub mod property;

use property::{Decoded, decode_v1, decode_v3, event, lend};
use proptest::prelude::*;
use proptest::sample::select;
use serde_json::{Value, json};
use tabtape::sse::Event;
use tabtape::tabbit::{Error, Reason, TurnEvent, v3};

use crate::support::{replay_seeds, seeded};

pub fn frame(name: &str, id: &str, payload: Value) -> Event {
    event(name, &json!({"event_id": id, "event_type": name, "payload": payload}).to_string())
}

/// A v3 stream from words: `id:text` is a delta, `[text]` a snapshot, `|` a new join, `+id` a new
/// message and `.` the end.
fn script(words: &str) -> Vec<Event> {
    let mut message = "m";
    let events = words.split(' ').flat_map(|word| match (word.split_at(1), word.split_once(':')) {
        (_, Some((id, text))) => {
            vec![frame("assistant_message_delta", id, json!({"run_id": "r", "delta": text}))]
        }
        (("+", id), _) => {
            message = id;
            vec![frame("assistant_message_started", word, json!({"run_id": "r", "message_id": id}))]
        }
        (("[", text), _) => snapshot(message, text.trim_end_matches(']'), "r"),
        (("|", _), _) => vec![frame("channel_refresh_required", "", json!({}))],
        _ => vec![frame("run_completed", "end", json!({"run_id": "r"}))],
    });
    events.collect()
}

pub fn snapshot(message: &str, text: &str, run: &str) -> Vec<Event> {
    let messages =
        json!([{"message_id": "old", "content": "OLD"}, {"message_id": message, "content": text}]);
    vec![
        frame("snapshot_begin", "s", json!({})),
        frame("message_history", "s", json!({"messages": messages})),
        frame(
            "active_runs_snapshot",
            "s",
            json!({"runs": [{"run_id": run, "assistant_message_id": message}]}),
        ),
        frame("snapshot_end", "s", json!({})),
    ]
}

#[track_caller]
fn check(words: &str, text: &str) {
    assert_eq!(
        decode_v3(&script(words)),
        Decoded { text: text.into(), complete: true, ..Decoded::default() }
    );
}

fn feed(decoder: &mut v3::Decoder, events: &[Event]) -> String {
    let mut decoded = Decoded::default();
    events
        .iter()
        .for_each(|event| decoder.handle(lend(event), &mut |event| decoded.add(event)).unwrap());
    decoded.text
}

#[test]
fn a_repeated_id_is_dropped_and_a_repeated_text_is_not() {
    check("1:a 2:b 2:b | 1:a 3:b . 4:late", "abb");
    check(":a :a .", "aa");
}

#[test]
fn a_snapshot_fills_the_gap_whether_or_not_its_deltas_are_replayed() {
    check("[ab] 1:c .", "abc");
    check("[ab] 1:ab .", "abab");
    check("+m 1:a | [abc] 4:d .", "abcd");
    check("+m 1:a | [abc] 2:b 3:c 4:b . [abcb]", "abcb");
    check("+m 1:a | [abc] 4:b 5:x .", "abcbx");
    check("+m 1:a | [abc] 4:b .", "abcb");
    check("+m 1:a | [a] 2:a .", "aa");
}

#[test]
fn deltas_that_were_taken_for_repeats_must_be_confirmed_by_the_history() {
    // The model wrote 1000: the snapshot brought one zero, and the delta after it was a new one.
    for words in ["+m 1:10 | [100] 3:0 .", "+m 1:10 | [100] 3:0 +n 4:x ."] {
        let waiting = decode_v3(&script(words));
        assert_eq!((waiting.complete, waiting.error), (false, None));
        for history in [snapshot("m", "1000", "r"), snapshot("other", "100", "r")] {
            let error = decode_v3(&[script(words), history].concat()).error.unwrap();
            assert!(error.to_string().contains("does not confirm the answer"), "{error}");
        }
        assert!(decode_v3(&[script(words), snapshot("m", "100", "r")].concat()).complete);
    }
}

#[test]
fn a_snapshot_that_lags_repeats_nothing() {
    check("+m 1:a 2:bc [a] 3:b 4:c 5:d . [abcd]", "abcd");
    check("+m 1:ha | [] 2:ha .", "haha");
}

#[test]
fn a_snapshot_that_lags_is_an_error_if_there_is_no_cursor_to_replay_from() {
    let (mut decoder, mut sink) = (v3::Decoder::new(Some("r".into())), |_: TurnEvent| {});
    feed(&mut decoder, &script("[ab]")[..3]);
    feed(&mut decoder, &[frame("snapshot_end", "", json!({}))]);
    assert_eq!(decoder.rejoin(), None);
    assert!(script("[a]").iter().any(|event| decoder.handle(lend(event), &mut sink).is_err()));
}

#[test]
fn messages_written_while_nobody_listened_arrive_once() {
    let row = |id, role| json!({"message_id": id, "role": role, "content": id});
    let rows = [("a", "assistant"), ("t", "tool"), ("b", "assistant"), ("c", "assistant")];
    let mut missed = snapshot("c", "", "r");
    missed[1] =
        frame("message_history", "s", json!({"messages": rows.map(|(id, role)| row(id, role))}));
    let delta =
        |id| vec![frame("assistant_message_delta", id, json!({"message_id": id, "delta": id}))];
    let replayed = [delta("a"), script("+b"), delta("b"), script("+c"), delta("c")].concat();
    for replay in [replayed, Vec::new()] {
        let events = [script("+a |"), missed.clone(), replay, script("9:d .")].concat();
        assert_eq!(decode_v3(&events).text, "abcd");
    }
}

#[test]
fn a_cursor_that_only_brings_a_reset_is_given_up() {
    let mut decoder = v3::Decoder::new(Some("r".into()));
    let cursors = [script("1:a"), script("2:b"), Vec::new()].map(|events| {
        feed(&mut decoder, &events);
        feed(&mut decoder, &[frame("room_reset_required", "", json!({}))]);
        decoder.rejoin()
    });
    assert_eq!(cursors, [Some(json!("1")), Some(json!("2")), None]);
}

#[test]
fn a_snapshot_with_no_list_of_runs_says_nothing_of_ours() {
    let mut decoder = v3::Decoder::new(Some("r".into()));
    feed(&mut decoder, &script("1:a"));
    decoder.rejoin();
    feed(&mut decoder, &["snapshot_begin", "snapshot_end"].map(|name| frame(name, "", json!({}))));
    assert!(!decoder.may_be_inactive());
}

#[test]
fn a_chunk_of_another_type_is_passed_over_unless_it_reports_a_failure() {
    let error = |kind: &str, chunk: Value| {
        let chunk =
            frame("event_message_chunk", "2", json!({"chunk_type": kind, "chunk_payload": chunk}));
        decode_v3(&[script("1:a"), vec![chunk], script(".")].concat())
            .error
            .map(|error| error.reason())
    };
    assert_eq!(error("rag_finish", json!({"content": [1]})), None);
    assert_eq!(error("error", json!({"code": 492})), Some(Some(Reason::Welcome)));
    assert_eq!(error("risky", json!("")), Some(Some(Reason::Moderated)));
}

#[test]
fn a_v1_answer_that_begins_again_is_an_error() {
    let (retry, text) =
        (event("trigger_retry", "{}"), event("message_chunk", r#"{"content":"a"}"#));
    assert_eq!(decode_v1(&[retry.clone(), text.clone()]).error, None);
    assert!(decode_v1(&[text, retry]).error.is_some());
}

#[test]
fn an_error_with_no_message_field_still_says_why() {
    for (data, why) in
        [("overloaded", "overloaded"), (r#"{"details":[{"field":"body.x"}]}"#, "body.x")]
    {
        assert!(decode_v1(&[event("error", data)]).error.unwrap().to_string().contains(why));
    }
}

#[test]
fn each_message_of_a_run_has_its_own_snapshot() {
    check("+m 1:a +n 2:b | [bc] .", "abc");
    check("+m 1:a | [abc] 2:b +n 3:x .", "abcbx");
}

#[test]
fn a_snapshot_that_contradicts_the_text_is_an_error() {
    assert!(matches!(decode_v3(&script("+m 1:a | [xb] .")).error, Some(Error::Protocol(_))));
}

#[test]
fn the_cursor_is_the_last_event_that_the_text_includes() {
    let mut decoder = v3::Decoder::new(Some("r".into()));
    feed(&mut decoder, &script("[]"));
    assert_eq!(decoder.rejoin(), Some(json!("s")));
    feed(&mut decoder, &script("1:a [a]"));
    assert_eq!(decoder.rejoin(), Some(json!("1")));
    feed(&mut decoder, &script("[ab]"));
    assert_eq!(decoder.rejoin(), Some(json!("s")));
    for (text, cursor) in [("", json!("s")), ("abc", json!(7))] {
        let mut events = snapshot("m", text, "r");
        events[0] = frame("snapshot_begin", "s", json!({"last_event_id": 7}));
        feed(&mut decoder, &events);
        assert_eq!(decoder.rejoin(), Some(cursor));
    }
    feed(&mut decoder, &[frame("channel_refresh_required", "x", json!({"last_event_id": "9"}))]);
    assert!(decoder.wants_rejoin());
    assert_eq!(
        (decoder.rejoin(), decoder.wants_rejoin(), decoder.message_id()),
        (Some(json!("9")), false, Some("m"))
    );
}

#[test]
fn a_run_that_a_later_snapshot_does_not_list_may_be_inactive_until_it_speaks() {
    let (mut decoder, others) = (v3::Decoder::new(Some("r".into())), snapshot("m", "", "q"));
    let inactive = [others.clone(), others, script("1:a"), script("[a]")].map(|events| {
        feed(&mut decoder, &events);
        decoder.rejoin();
        decoder.may_be_inactive()
    });
    assert_eq!(inactive, [false, true, false, false]);
    assert!(v3::Decoder::new(None).may_be_inactive());
}

#[test]
fn after_a_lost_submit_only_a_new_run_is_adopted() {
    let earlier = [
        snapshot("before", "THEIRS", "q"),
        vec![frame("assistant_message_delta", "0", json!({"run_id": "q", "delta": "X"}))],
    ]
    .concat();
    let mut decoder = v3::Decoder::new(None);
    assert_eq!((feed(&mut decoder, &earlier), decoder.run()), (String::new(), None));
    decoder.rejoin();
    assert_eq!((feed(&mut decoder, &script("[a] 1:b")), decoder.run()), ("ab".into(), Some("r")));
}

#[test]
fn a_v3_frame_may_be_named_by_its_data_alone_and_carry_unknown_shapes() {
    let tool = frame(
        "event_message_chunk",
        "2",
        json!({"chunk_type": "tool_finish", "chunk_payload": {"content": [1]}}),
    );
    let both = frame(
        "assistant_message_delta",
        "3",
        json!({"delta": "", "chunk_payload": {"content": "b"}}),
    );
    let events =
        [script("1:a 9:"), vec![tool, both, event("run_completed", "")], script(".")].concat();
    let unnamed = Vec::from_iter(events.iter().map(|named| event("message", &named.data)));
    for events in [events, unnamed] {
        assert_eq!(
            decode_v3(&events),
            Decoded { text: "ab".into(), complete: true, ..Decoded::default() }
        );
    }
}

#[test]
fn a_frame_that_cannot_be_read_is_an_error_and_never_a_gap() {
    let failure = |decoded: Decoded| decoded.error.unwrap().to_string();
    assert!(!failure(decode_v1(&[event("message_chunk", r#""secret""#)])).contains("secret"));
    assert!(
        failure(decode_v3(&[frame("assistant_message_delta", "1", json!({"delta": 1}))]))
            .contains("not the expected")
    );
    assert!(failure(decode_v3(&[event("run_completed", "{")])).contains("not the expected"));
    assert!(
        failure(decode_v3(&[frame("run_completed", "1", json!({"status": "FAILED"}))]))
            .contains("run_completed")
    );
    assert_eq!(
        decode_v1(&[event("message_chunk", ""), event("finish", ""), event("error", "{}")]),
        Decoded { complete: true, ..Decoded::default() }
    );
}

#[test]
fn an_error_event_is_classified_wherever_its_code_is_and_quotes_no_token() {
    let refusal = |data: Value| match decode_v1(&[event("error", &data.to_string())]).error {
        Some(Error::Refused(refusal)) => refusal,
        other => panic!("{other:?}"),
    };
    for (data, reason) in [
        (json!({"code": "429"}), Reason::RateLimited),
        (json!({"code": 413}), Reason::TooLarge),
        (json!({"code": 404}), Reason::NotFound),
        (json!({"code": 10409, "detail": {"code": 403}}), Reason::Blocked),
        (json!({"payload": {"code": 492, "message": "仅限会员"}}), Reason::Premium),
        (json!({"detail": {"details": {"code": 492}}}), Reason::Welcome),
        (json!({"code": 66028}), Reason::Other),
    ] {
        assert_eq!(refusal(data).reason, reason);
    }
    let (short, long) = ("a".repeat(31), "a.b-".repeat(8));
    assert_eq!(
        refusal(json!({"message": format!("bad\n{short} ({long})")})).message,
        format!("bad {short} (…)")
    );
    assert_eq!(refusal(json!({"message": "雨".repeat(400)})).message.chars().count(), 300);
    assert_eq!(
        refusal(json!({"code": 401, "message": "bearer x"})).message,
        "the turn ended with `error`"
    );
}

fn wire(events: &[Event]) -> Vec<u8> {
    String::from_iter(
        events.iter().map(|event| format!("event: {}\ndata: {}\n\n", event.name, event.data)),
    )
    .into()
}

proptest! {
    #![proptest_config(seeded(200))]
    #[test]
    fn any_v3_stream(words in prop::collection::vec(
        select(&["1:a", "2:雨", "3:a", "+m", "+n", "[a]", "[a雨a]", "|", "."][..]),
        1..10,
    )) {
        property::v3(&wire(&script(&words.join(" "))));
    }

    #[test]
    fn any_v1_stream(events in prop::collection::vec((
        select(&["message_chunk", "thinking", "message_finish", "tool_finish", "finish", "error"][..]),
        select(&[r#"{"content":"a","reasoning_content":"b"}"#, "{}", "[", ""][..]),
    ), 0..10)) {
        property::v1(&wire(&Vec::from_iter(events.into_iter().map(|(name, data)| event(name, data)))));
    }
}

#[test]
fn fuzz_seeds_pass() {
    replay_seeds("v1", property::v1);
    replay_seeds("v3", property::v3);
}

#[test]
fn a_cut_names_the_last_unknown_event_in_case_the_end_was_renamed() {
    let mut decoder = v3::Decoder::new(Some("r".into()));
    feed(
        &mut decoder,
        &[frame("run_done", "1", json!({})), frame("session_title_updated", "2", json!({}))],
    );
    assert!(decoder.cut().to_string().ends_with(r#"(the last unknown event was "run_done")"#));
}

#[test]
fn a_run_is_gone_once_a_reset_says_so_and_a_fresh_snapshot_agrees() {
    for (status, listed, gone) in
        [("COMPLETED", "q", true), ("RUNNING", "q", false), ("COMPLETED", "r", false)]
    {
        let mut decoder = v3::Decoder::new(Some("r".into()));
        feed(&mut decoder, &[frame("room_reset_required", "", json!({"status": status}))]);
        assert_eq!((decoder.rejoin(), decoder.is_gone()), (None, false));
        feed(&mut decoder, &snapshot("m", "", listed));
        assert_eq!(decoder.is_gone(), gone, "{status} {listed}");
    }
}
