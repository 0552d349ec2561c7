//! What single flows and live cases make of an upstream that is out of the ordinary.

use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::{Value, json};
use tabtape::cassette::Cassette;

use super::middlebox::{Layer, Reply, reply};
use super::upstream::{Mind, SOUND_MIND, Upstream};
use super::user::User;
use super::wire::{CATALOGUE, COMPLETION, PRESIGN};

/// Answers the first call on `route` with `answer`, and lets later ones through.
fn answering_once(route: &'static str, answer: Reply) -> Layer {
    let is_first = AtomicBool::new(true);
    Layer::default().request(move |call| {
        (call.is(route) && is_first.swap(false, Ordering::Relaxed)).then(|| answer.clone())
    })
}

/// A user of the fake, which plays the cassette `instead` where a flow names the `usual` one.
async fn on_the_fake(usual: &'static str, instead: &'static str) -> User {
    User::of(Upstream::fake().await).through(Layer::default().request(move |call| {
        call.replace(usual, instead);
        None
    }))
}

#[tokio::test]
async fn a_busy_session_is_waited_for_and_its_refusal_is_not_saved() {
    let busy = answering_once(COMPLETION, reply(409, "text/plain", "Busy"));
    let user = User::of_mock(SOUND_MIND).await.through(busy);
    user.expect("capture v1 --out new --yes @", 0, &[]).await;
    let saved = Cassette::load(user.path("new/v1-plain.yaml")).unwrap().exchanges;
    assert_eq!(Vec::from_iter(saved.iter().map(|exchange| exchange.response.status)), [200]);
}

#[tokio::test]
async fn a_passing_fault_on_the_longest_prompt_is_not_taken_for_a_lower_limit() {
    let fault = answering_once(COMPLETION, reply(500, "text/plain", "Try later"));
    let user = User::of_mock(SOUND_MIND).await.through(fault);
    user.expect("capture length --out new --yes @", 1, &["with 500: Try later"]).await;
    assert_eq!(user.sent().chats, 0);
}

#[tokio::test]
async fn a_call_counts_when_it_comes_as_one_of_tabbit_s_own_events() {
    let user = on_the_fake("tape:tool-call", "tape:native-call").await;
    user.expect("capture tool-call --out new --yes @", 0, &[]).await;
}

#[tokio::test]
async fn a_stop_proves_nothing_unless_the_answer_had_begun() {
    let user = on_the_fake("tape:stall", "tape:cut-before-text").await;
    let said = [
        "FAILED  stop       Tabbit's reply was cut short",
        "FAILED  cancel     Tabbit's reply was cut short",
    ];
    user.expect("capture stop cancel --out new --yes @", 1, &said).await;
}

#[tokio::test]
async fn the_free_model_that_is_chosen_is_listed_and_sees_images() {
    let more_models = Layer::default().json(|call, body| {
        if call.is(CATALOGUE) {
            let usual = body["models"][0].clone();
            let like_usual = |name: &str, field: &str, value: bool| {
                let mut model = usual.clone();
                model["display_name"] = name.into();
                model[field] = value.into();
                model
            };
            let hidden = like_usual("Hidden", "hidden", true);
            let blind = like_usual("Blind", "supports_images", false);
            body["models"] = json!([hidden, blind, usual]);
        }
    });
    let user = User::of_mock(SOUND_MIND).await.through(more_models);
    user.expect("capture v1 --out new --yes @", 0, &[]).await;
    let saved = Cassette::load(user.path("new/v1-plain.yaml")).unwrap().exchanges;
    let sent: Value = serde_json::from_slice(&saved[0].request.body).unwrap();
    assert_eq!(sent["selected_model"], "Default");
}

#[tokio::test]
async fn a_check_in_status_must_have_its_results() {
    let line = "capture check-in-status --out new --yes --force @";
    let user = User::of_mock(SOUND_MIND).await;
    user.expect(line, 0, &[]).await;
    let user = user.through(Layer::default().json(|_, body| *body = json!({})));
    user.expect(line, 1, &["missing field `results`"]).await;
}

#[tokio::test]
async fn a_file_that_is_refused_as_too_large_counts_as_unread() {
    let too_large = Layer::answering(PRESIGN, reply(413, "text/plain", "Too large"));
    let user = User::of_mock(SOUND_MIND).await.through(too_large);
    let said = ["v3-attachments: the model reads no attachment whole, not even 12 KB"];
    user.expect("capture attachments --out new --yes @", 0, &said).await;
}

#[tokio::test]
async fn a_block_ends_a_live_check_even_in_a_case_that_expects_a_refusal() {
    let blocked = Layer::default()
        .request(|call| call.path.ends_with("/usage").then(|| reply(403, "text/html", "<html>")));
    let user = User::of_mock(SOUND_MIND).await.through(blocked);
    let said = ["the run stopped at upstream/account/usage-needs-user"];
    user.expect("check --live --yes --filter upstream/account/ @", 1, &said).await;
}

#[tokio::test]
async fn the_codeword_of_a_gateway_s_document_is_attached_and_within_a_modest_model_s_reach() {
    for (reads_bytes, code) in [(0, 1), (20_000, 0)] {
        let user = User::of_mock(Mind { reads_bytes, ..SOUND_MIND }).await;
        user.expect("check --live --yes --filter upstream/gateway/document-v3 @", code, &[]).await;
    }
}
