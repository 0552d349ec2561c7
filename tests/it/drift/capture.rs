//! What `capture` and `check --live` spend, save and stop at.

use std::sync::Arc;

use serde_json::json;
use tabtape::cassette::{Cassette, Provenance};

use super::middlebox::{Layer, Reply, reply};
use super::upstream::{Mind, SOUND_MIND, Upstream};
use super::user::User;
use super::wire::{CATALOGUE, COMPLETION, PRESIGN, SUBMIT};
use crate::mock::{self, Answer, Question};
use crate::support::repository;

const JSON: &str = "application/json";

fn welcome() -> Reply {
    reply(429, JSON, json!({ "code": 492, "message": "Welcome to Tabbit, wang@example.org" }))
}

#[tokio::test]
async fn a_capture_of_either_upstream_matches_the_built_in_cassettes() {
    for upstream in [Upstream::fake().await, Upstream::mock(SOUND_MIND.options()).await] {
        let user = User::of(upstream);
        let said = ["This spends 16 chats at most", "15 flows ran, 0 failed", "stay reconstructed"];
        user.expect("capture --out new --yes @", 0, &said).await;
        assert_eq!(user.sent().chats, 15);
        let saved = Cassette::load_all(user.path("new")).unwrap();
        assert_eq!(saved.len(), 17);
        for (_, cassette) in saved {
            assert!(matches!(cassette.provenance, Provenance::Recorded { .. }));
        }
        user.expect("cassette scan new", 0, &[]).await;
        user.expect("diff builtin new", 0, &["No drift in 17 flows"]).await;
        user.expect("check --cassettes new --suite upstream", 0, &[]).await;
    }
}

/// Has the mock's model send each answer in pieces of `length` characters, after `reasoning`.
async fn capture_passes_check(length: usize, reasoning: &'static str) {
    let options = Mind { reasoning, ..SOUND_MIND }.options();
    let model = options.model.clone();
    let rechunked = move |question: &Question| {
        let answer = model(question);
        let characters = Vec::from_iter(answer.text.concat().chars());
        Answer { text: characters.chunks(length).map(String::from_iter).collect(), ..answer }
    };
    let options = mock::Options { model: Arc::new(rechunked), default_model: "默认", ..options };
    let user = User::of(Upstream::mock(options).await);
    user.expect("capture --out new --yes @", 0, &[]).await;
    user.expect("check --cassettes new --suite upstream --suite gateway", 0, &[]).await;
}

#[tokio::test]
async fn a_capture_passes_check_when_the_model_reasons_at_length_and_answers_at_once() {
    capture_passes_check(1000, "Let me think: 1, then 2, and so on. ".repeat(20).leak()).await;
}

#[tokio::test]
async fn a_capture_passes_check_when_each_character_comes_alone() {
    capture_passes_check(1, "").await;
}

#[tokio::test]
async fn id_lines_are_a_guess_that_neither_diff_nor_the_client_rests_on() {
    let user =
        User::of_mock(SOUND_MIND).await.through(Layer::default().event(|_, mut event, _| {
            event.id = None;
            vec![event]
        }));
    user.expect("capture v3 resume --out new --yes @", 0, &[]).await;
    user.expect("diff builtin new", 0, &["Different from a guess", "id line"]).await;
    user.expect("check --cassettes new --filter upstream/v3/", 0, &[]).await;
}

#[tokio::test]
async fn nothing_is_sent_or_replaced_without_consent() {
    let user = User::of_mock(SOUND_MIND).await;
    user.expect("capture v1 --out new @", 2, &["This spends 1 chat ", "pass --yes"]).await;
    user.expect("check --live @", 2, &["This spends 30 chats", "pass --yes"]).await;
    user.expect("account probe @", 2, &["This spends 8 chats", "pass --yes"]).await;
    user.expect("check --live --yes --target x.yaml @", 2, &["cannot be used with"]).await;
    user.expect("check --yes @", 2, &["--live"]).await;
    assert_eq!(user.sent().requests, 0);

    user.expect("capture v1 --out new --yes @", 0, &["ok      v1"]).await;
    user.expect("capture v1 --out new --yes @", 2, &["v1-plain.yaml", "--force"]).await;
    let said = ["no model", "1 flow ran", "Left from an earlier capture: v1-plain\n"];
    user.expect("capture v1 --out new --yes --force --model Nothing @", 1, &said).await;
    assert_eq!(user.sent().chats, 1);
    // The earlier file does not vouch for today.
    user.expect("diff builtin new", 2, &["no model", "failed-v1"]).await;
}

#[tokio::test]
async fn a_web_page_is_neither_an_account_nor_a_key() {
    let page = Layer::default().request(|_| Some(reply(200, "text/html", "<html>")));
    let user = User::of_mock(SOUND_MIND).await.through(page);
    let said = ["FAILED  user ", "FAILED  sign-key ", "not a key"];
    user.expect("capture user sign-key --out new --yes @", 1, &said).await;
}

#[tokio::test]
async fn only_a_named_model_may_cost_quota() {
    let metered = Layer::default().json(|call, body| {
        if call.is(CATALOGUE) {
            body["models"][0]["model_access_type"] = "free_metered".into();
        }
    });
    let user = User::of_mock(SOUND_MIND).await.through(metered);
    user.expect("capture v3 --out new --yes @", 1, &["no free_unlimited model"]).await;
    assert_eq!(user.sent().chats, 0);
    user.expect("capture v3 --out new --yes --force --model Default @", 0, &[]).await;
    assert_eq!(user.file("new/failed-v3.yaml"), None);
}

#[tokio::test]
async fn a_refusal_replaces_no_cassette_and_a_492_ends_the_run() {
    let user = User::of_mock(SOUND_MIND).await;
    let user = user.through(Layer::answering(COMPLETION, reply(500, "text/plain", "Try later")));
    let user = user.through(Layer::answering(SUBMIT, welcome()));
    let said = ["FAILED  v1 ", "saved as failed-v1", "492", "Not run: resume stop"];
    user.expect("capture panel v1 v3 resume stop --out new --yes @", 1, &said).await;
    assert!(user.file("new/panel-session.yaml").is_some());
    assert!(user.file("new/failed-v1.yaml").unwrap().contains("status: 500"));
    assert!(!user.file("new/failed-v3.yaml").unwrap().contains("wang"));
    assert_eq!(user.file("new/v1-plain.yaml"), None);
}

#[tokio::test]
async fn a_live_check_passes_on_a_sound_upstream_and_spends_no_more_than_it_says() {
    let user = User::of_mock(SOUND_MIND).await;
    let said = ["This spends 30 chats at most", "reads 200 KB whole", "recalls earlier turns"];
    user.expect("check --live --yes @", 0, &said).await;
    assert_eq!(user.sent().chats, 28);
    assert_eq!(user.file("REPORT.md"), None);
}

#[tokio::test]
async fn a_live_check_stops_at_a_refusal_and_shows_no_secret() {
    let user = User::of_mock(SOUND_MIND).await;
    let token = user.cookie().trim_start_matches("token=").to_owned();
    let echo = reply(401, JSON, json!({ "message": format!("{token} is not valid") }));
    let user = user.through(Layer::answering(PRESIGN, echo));
    let said = ["upstream/upload/document", "401", "--live --upstream"];
    let text = user.expect("check --live --yes --filter upload @", 1, &said).await;
    assert!(!text.contains(&token));

    let user = user.through(Layer::answering(PRESIGN, welcome()));
    let said = ["skip upstream/upload/image (the run stopped at upstream/upload/document)"];
    let text = user.expect("check --live --yes --filter upload --report r.md @", 1, &said).await;
    assert!(!(text + &user.file("r.md").unwrap()).contains("wang@example.org"));
    assert_eq!(user.sent().chats, 0);
}

#[tokio::test]
async fn a_live_check_goes_by_the_kind_of_the_gateway_s_error() {
    let store_refuses = Layer::answering("PUT /store", reply(403, "text/xml", "<Error/>"));
    let store_refuses = store_refuses.json(|call, body| {
        if call.is(PRESIGN) {
            body["url"] = format!("http://{}/store", call.headers["host"].to_str().unwrap()).into();
        }
    });
    let user = User::of_mock(SOUND_MIND).await.through(store_refuses);
    let line = "check --live --yes --filter upstream/gateway/ @";
    let text = user.expect(line, 1, &["object store", "403"]).await;
    assert!(!text.contains("the run stopped"), "{text}");

    let user = user.through(Layer::answering(PRESIGN, reply(403, "text/html", "<html>")));
    user.expect(line, 1, &["the run stopped at upstream/gateway/document-v1"]).await;
}

#[tokio::test]
async fn the_report_says_what_each_flow_saved_and_what_stays_reconstructed() {
    let user = User::of_mock(SOUND_MIND).await;
    let report = user.expect("capture user length --out new --yes @", 0, &[]).await;

    let mut others = Vec::new();
    for (path, cassette) in Cassette::load_all(repository("cassettes")).unwrap() {
        let name = path.file_stem().unwrap().to_str().unwrap();
        if name == "user" {
            assert_eq!(Cassette::load(user.path("new/user.yaml")).unwrap().title, cassette.title);
        } else if matches!(cassette.provenance, Provenance::Reconstructed { .. }) {
            others.push(name.to_owned());
        }
    }
    others.sort();
    let expected = format!(
        "\
This spends 3 chats at most on {}, with a free_unlimited model.
ok      user       user
ok      length

2 flows ran, 0 failed; 1 cassette written to new.

{} cassettes stay reconstructed: {}

The files keep only what the protocol needs; every other value is filler.
Next: tabtape diff builtin new
      tabtape check --cassettes new
",
        user.origin(),
        others.len(),
        others.join(" "),
    );
    assert_eq!(report, expected);
}

#[tokio::test]
async fn a_capture_that_spends_no_chat_needs_no_consent() {
    let user = User::of_mock(SOUND_MIND).await;
    user.expect("capture user --out new @", 0, &["This spends 0 chats"]).await;
}
