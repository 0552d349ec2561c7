//! The user's own settings hold in `capture` and `check --live`.

use std::fs;

use super::middlebox::{Layer, reply};
use super::upstream::{Mind, SOUND_MIND, Upstream};
use super::user::User;
use super::wire::COMPLETION;
use crate::mock;

#[tokio::test]
async fn extra_headers_reach_the_gateway_that_a_live_check_starts() {
    let demands_header = Layer::default().request(|call| {
        (!call.headers.contains_key("x-device")).then(|| reply(400, "text/plain", "No device"))
    });
    let user = User::of_mock(SOUND_MIND).await.through(demands_header);
    let user = user.setting("TABBIT_HEADERS", "X-Device: laptop");
    user.expect("check --live --yes --filter upstream/gateway/v1 @", 0, &[]).await;
}

#[tokio::test]
async fn the_user_s_rules_hide_their_secrets_in_a_failure() {
    let refusal = Layer::answering(COMPLETION, reply(400, "text/plain", "Badge BDG-quill is out"));
    let user = User::of_mock(SOUND_MIND).await.through(refusal);
    let user = user.setting("TABTAPE_RULES", "rules.yaml");
    fs::write(user.path("rules.yaml"), r"patterns: {a badge: 'BDG-(\w+)'}").unwrap();
    let said = user.expect("capture v1 --out new --yes @", 1, &["Badge BDG-"]).await;
    assert!(!said.contains("quill"), "{said}");
}

#[tokio::test]
async fn an_over_long_prompt_is_a_tenth_over_a_raised_limit() {
    let options = mock::Options { length_limit: 50_000, ..SOUND_MIND.options() };
    let user = User::of(Upstream::mock(options).await).setting("TABBIT_LENGTH_LIMIT", "30000");
    let said = ["a prompt of 33000 characters was answered"];
    user.expect("capture too-long --out new --yes @", 1, &said).await;
}

#[tokio::test]
async fn a_model_that_reads_less_than_the_profile_says_fails_its_flow() {
    let user = User::of_mock(Mind { reads_bytes: 0, ..SOUND_MIND }).await;
    let measured = "{Default: {attachment_read_bytes: 50000}}";
    let probe = format!("version: 1\norigins: {{'{}': {measured}}}", user.origin());
    fs::create_dir_all(user.path("home/profiles/default")).unwrap();
    fs::write(user.path("home/profiles/default/probe.yaml"), probe).unwrap();
    let said = ["the model now reads an attachment of 0 bytes, and `serve` relies on 50000"];
    user.expect("capture attachments --out new --yes @", 1, &said).await;
}
