//! What a step sends, scripts and waits for.

use tabtape::conformance::Verdict;

use super::stub::{Stub, completion, relay};
use super::{assert_passed, failure, run};
use crate::check::case_file;

#[tokio::test]
async fn holes_are_filled_from_the_run_and_the_target() {
    let stub = Stub::start(relay);
    let session = stub.open("api_key: key-1").await;
    let raw = "${run} ${nonce} ${api_key_start} ${upstream} ${pdf}";
    let steps = format!("[{{ ask: {{ route: POST /any, raw: '{raw}' }}, copies: 1 }}]");
    assert_passed(run(&session, &steps).await);

    let heard = stub.take_heard();
    let [first, second] = [0, 1].map(|index| Vec::from_iter(heard[index].body.split(' ')));
    assert_eq!(first[0], second[0], "a run has one name");
    assert_ne!(first[1], second[1], "each request has its own");
    assert_eq!(first[2], "key-");
    assert_eq!(first[3], heard[0].upstream);
    assert!(first[4].starts_with("JVBERi0"), "this is not `%PDF-` in base64: {}", first[4]);
}

#[tokio::test]
async fn a_hole_that_the_target_left_empty_is_its_fault_but_one_that_it_never_offered_is_not() {
    let stub = Stub::start(relay);
    let session = stub.open("").await;
    let steps = "[{ name: first }, { ask: { user: '${first.calls.0.id}' } }]";
    let failure = failure(run(&session, steps).await);
    assert_eq!(failure.message, "the target gave nothing for ${first.calls.0.id}");
    assert_eq!(failure.symptoms, ["calls"]);

    assert!(matches!(run(&session, "[{ say: ['${open}'] }]").await, Verdict::Skip(_)));
}

#[tokio::test]
async fn a_get_has_no_body() {
    let stub = Stub::start(relay);
    let session = stub.open("").await;
    assert_passed(run(&session, "[{ ask: { route: GET /health } }]").await);
    let heard = &stub.take_heard()[0];
    assert_eq!([&heard.route, &heard.body], ["GET /health", ""]);
}

#[tokio::test]
async fn a_call_is_written_in_the_targets_dialect() {
    let stub = Stub::start(relay);
    let session = stub.open("tool_dialect: tagged-json").await;
    let steps = r#"
      - say: [{ name: f, arguments: {} }]
        expect: { text: '<tool_call>{"name":"f","arguments":{}}</tool_call>' }"#;
    assert_passed(run(&session, steps).await);
}

#[tokio::test]
async fn the_character_split_sends_an_event_for_each_character() {
    let stub = Stub::start(|heard| async move {
        let pieces = heard.ask_upstream().await;
        completion(&pieces.join("|"), "stop")
    });
    let session = stub.open("model: m").await;
    let case = case_file("splits: [character]\nsteps: [{ say: [ab, c], expect: { text: ab|c } }]");
    let failure = failure(session.run_case(&case).await.unwrap());
    assert_eq!(failure.message, r#"text: expected "ab|c", got "a|b|c""#);
    assert_eq!(failure.run, "chat, v1, not streamed, an event for each character");
    assert_eq!(failure.runs_before, 1);
}

#[tokio::test]
async fn a_step_that_releases_a_held_reply_judges_it() {
    let stub = Stub::start(relay);
    let session = stub.open("").await;
    let steps = "
      - { name: held, script: [{ say: [Late], hold: after-text }], until: { submits: 1 } }
      - { release: held, expect: { text: Early } }";
    let failure = failure(run(&session, steps).await);
    assert_eq!(failure.message, r#"text: expected "Early", got "Late""#);
    assert_eq!(failure.run, "chat, v1, not streamed, a chunk for each event, step 2 of 2");
}

#[tokio::test]
async fn a_step_that_releases_a_held_reply_has_its_own_time_limit() {
    let stub = Stub::start(|heard| async move {
        if heard.question() != "held" {
            return relay(heard).await;
        }
        heard.ask_upstream().await;
        std::future::pending().await
    });
    let session = stub.open("timeout_seconds: 3").await;
    let steps = "
      - name: held
        ask: { user: held }
        script: [{ say: [Late], hold: after-text }]
        within_seconds: 60
        until: { submits: 1 }
      - { release: held, until: { stops: 1 } }";
    let failure = failure(run(&session, steps).await);
    assert_eq!(failure.message, "after 3 s (`timeout_seconds`), stops: expected 1, got 0");
}

#[tokio::test]
async fn a_run_that_is_given_up_leaves_no_reply_on_hold() {
    let (progress, mut told) = tokio::sync::mpsc::unbounded_channel();
    let stub = Stub::start(move |heard| {
        let progress = progress.clone();
        async move {
            if heard.question() == "held" {
                progress.send(heard).unwrap();
                return std::future::pending().await;
            }
            relay(heard).await
        }
    });
    let session = stub.open("").await;
    let steps = "[{ ask: { user: held }, script: [{ say: [Late], hold: before-text }] }]";
    let heard = tokio::select! {
        heard = told.recv() => heard.unwrap(),
        verdict = run(&session, steps) => panic!("the run ended: {verdict:?}"),
    };
    assert_eq!(heard.ask_upstream().await, ["Late"]);
}

#[tokio::test]
async fn until_gives_up_when_the_reply_ends_and_eventually_when_the_grace_does() {
    let stub = Stub::start(relay);
    let session = stub.open("grace_seconds: 0").await;
    for (steps, message) in [
        ("[{ until: { stops: 1 } }]", "stops: expected 1, got 0"),
        ("[{ eventually: { stops: 1 } }]", "after 0 s (`grace_seconds`), stops: expected 1, got 0"),
    ] {
        assert_eq!(failure(run(&session, steps).await).message, message);
    }
}

#[tokio::test]
async fn the_fake_keeps_no_script_after_its_run() {
    let stub = Stub::start(relay);
    let session = stub.open("").await;
    assert_passed(run(&session, "[{ say: [Scripted], expect: { text: Scripted } }]").await);
    let again = stub.take_heard()[0].ask_upstream().await.concat();
    assert!(again.starts_with("1 2 3 "), "{again}");
}
