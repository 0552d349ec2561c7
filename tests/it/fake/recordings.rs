//! A user's own recordings: how their turns are read, and what stands in where they stop short.

use bytes::Bytes;
use serde_json::{Value, json};
use tabtape::cassette::{Cassette, Ending, Provenance};
use tabtape::fake::{Cassettes, Options, Protocol};

use super::caller::{COMPLETION, COUNT, Caller, Stream, body, v1};

const CHECK_IN: &str = "/api/commerce/activity/v1/sign-in";

/// A built-in flow as a recording of it would be: bytes alone, with no recipe.
fn recording(name: &str) -> Cassette {
    Cassettes::builtin().get(name).unwrap().clone()
}

async fn serve(recordings: impl IntoIterator<Item = (&str, Cassette)>) -> Caller {
    let named = recordings.into_iter().map(|(name, cassette)| (name.into(), cassette));
    Caller::with(Options { cassettes: Cassettes::builtin().with(named), ..Options::default() })
        .await
}

fn set_cursor(cassette: &mut Cassette, exchange: usize, cursor: &str) {
    let join = json!({ "surface": "session", "last_event_id": cursor });
    cassette.exchanges[exchange].request.body = join.to_string().into();
}

#[tokio::test]
async fn a_stream_that_was_left_open_is_over_only_if_it_had_closed_its_turn() {
    let mut idle = recording("v1-plain");
    idle.exchanges[0].response.end = Ending::Open;
    let caller = serve([("idle", idle), ("stalled", recording("v1-stall"))]).await;
    let _idle = caller.ask("tape:idle").await;
    assert_eq!(caller.fake.active_turns(), 0);
    let _stalled = caller.ask("tape:stalled").await;
    assert_eq!(caller.fake.active_turns(), 1);
}

#[tokio::test]
async fn a_stream_is_cut_where_its_client_stopped_reading_unless_it_had_ended_cleanly() {
    let mut left_early = recording("v3-resume");
    set_cursor(&mut left_early, 2, "e-0009");
    let caller = serve([("left", left_early), ("ended", recording("v3-early-reset"))]).await;

    let stream = caller.run("tape:left").await.1.all().await;
    assert_eq!((&*stream.text(), stream.cut), ("1 2 3 4 5 6", true));
    let stream = caller.run("tape:ended").await.1.all().await;
    assert_eq!((stream.has("room_reset_required"), stream.cut), (true, false));
}

#[tokio::test]
async fn a_join_whose_cursor_names_no_event_of_a_turn_begins_the_next_turn() {
    let mut two_turns = recording("v3-tool-call");
    set_cursor(&mut two_turns, 2, "elsewhere");
    let caller = serve([("two", two_turns)]).await;
    caller.run("tape:two").await.1.all().await;
    assert_eq!(caller.run("tape:two").await.1.all().await.text(), "It is sunny in Paris.");
}

#[tokio::test]
async fn a_join_by_snapshot_is_not_sent_the_repeats_that_were_recorded() {
    let caller = serve([("repeats", recording("v3-resume-repeat"))]).await;
    let (room, first) = caller.run("tape:repeats").await;
    let first = first.all().await;
    let second = caller.join(&room, None).await.all().await;
    assert_eq!(first.text() + &second.text(), COUNT);
}

#[tokio::test]
async fn codewords_are_not_added_to_what_a_real_model_made_of_its_prompt() {
    let provenance = Provenance::Recorded { origin: "a test".into(), date: "2026-10-01".into() };
    let recorded = Cassette { provenance, ..recording("v1-plain") };
    let caller = serve([("v1-plain", recorded.clone()), ("v1-real", recorded)]).await;
    for (name, added) in [("plain", " ant"), ("crlf", " ant"), ("real", "")] {
        let stream = caller.ask(&format!("tape:{name} CODEWORD: ant")).await.all().await;
        assert_eq!(stream.text(), format!("{COUNT}{added}"), "{name}");
    }
}

#[tokio::test]
async fn a_recording_of_the_status_alone_leaves_the_claims_to_the_built_in_flow() {
    let mut status_only = recording("check-in");
    status_only.exchanges.truncate(1);
    let caller = serve([("check-in", status_only)]).await;
    for expected in ["success", "already_signed"] {
        let claim = json!({ "request_no": "k", "scene_codes": ["desktop_pet"] });
        let reply = body(caller.post(CHECK_IN, claim).await).await;
        assert_eq!(reply["results"][0]["sign_in_result"], expected);
    }
}

#[tokio::test]
async fn each_scene_is_answered_from_its_own_recorded_row() {
    let rows = json!([
        { "scene_code": "desktop_pet", "signed_days": 1 },
        { "scene_code": "daily_sign_in", "signed_days": 9 },
    ]);
    let mut two_scenes = recording("check-in");
    let status = Bytes::from(json!({ "results": rows }).to_string());
    two_scenes.exchanges[0].response.chunks = vec![status.into()];
    let caller = serve([("check-in", two_scenes)]).await;
    let path = format!("{CHECK_IN}/status?scene_codes=desktop_pet&scene_codes=daily_sign_in");
    assert_eq!(body(caller.get(&path).await).await["results"], rows);
}

#[tokio::test]
async fn a_recorded_refusal_of_the_history_is_not_given_one() {
    let mut failing = recording("panel-session");
    failing.exchanges[1].response = recording("error-493").exchanges.remove(0).response;
    let refusal: Value = serde_json::from_slice(&failing.exchanges[1].response.body()).unwrap();
    let caller = serve([("panel-session", failing)]).await;
    let session = caller.session().await;
    Stream::of(caller.post(COMPLETION, v1(&session, "hi")).await).all().await;
    assert_eq!(body(caller.get(&format!("/panel/{session}/data")).await).await, refusal);
}

#[test]
fn a_cassette_of_another_route_answers_a_prompt_only_if_it_is_a_refusal() {
    let builtin = Cassettes::builtin();
    assert_eq!(builtin.resolve("user", Protocol::V1), None);
    assert_eq!(builtin.resolve("unknown-route", Protocol::V1), Some("unknown-route"));
}

#[test]
fn only_an_added_flow_can_be_taken_out_again() {
    let added = ["gone", "kept"].map(|name| (name.to_owned(), recording("user")));
    let cassettes = Cassettes::builtin().with(added).without(&["gone", "user"]);
    let has = |name| cassettes.get(name).is_some();
    assert_eq!(["gone", "kept", "user"].map(has), [false, true, true]);
}

#[test]
fn a_set_is_shown_by_its_names_and_not_its_bytes() {
    let builtin = Cassettes::builtin();
    assert_eq!(format!("{builtin:?}"), format!("{:?}", Vec::from_iter(builtin.names())));
}
