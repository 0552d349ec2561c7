//! `account probe` says what a model lacks, and the profile keeps it.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::{Value, json};

use super::middlebox::{Layer, reply};
use super::upstream::{Mind, SOUND_MIND, Upstream};
use super::user::User;
use super::wire::PRESIGN;
use crate::mock::{self, Answer, Question};

const PROBE: &str = "account probe --yes @";

/// The results as JSON, with no more than eight chats spent on them.
async fn results(user: &User) -> Value {
    let text = user.expect("account probe --yes --json @", 0, &[]).await;
    assert!(user.sent().chats <= 8);
    serde_json::from_str(&text[text.find('{').unwrap()..]).unwrap()
}

#[tokio::test]
async fn a_sound_model_is_measured_whole() {
    let user = User::of_mock(SOUND_MIND).await;
    let mut results = results(&user).await;
    results["date"].take();
    let expected = json!({
        "model": "Default",
        "date": null,
        "calls_tools": true,
        "attachment_read_bytes": 200_000,
        "attachment_cut_bytes": null,
        "recalls_turns": true,
        "recalls_attachments": true,
        "session_bytes": 436_200,
        "failures": [],
    });
    assert_eq!(results, expected);
}

#[tokio::test]
async fn each_lack_is_said() {
    let rows = [
        (Mind { recalls_turns: 0, ..SOUND_MIND }, "forgets earlier turns"),
        (Mind { recalls_turns: 1, ..SOUND_MIND }, "in a session of up to 0 KB"),
        (Mind { recalls_turns: 2, ..SOUND_MIND }, "in a session of up to 218 KB"),
        (
            Mind { recalls_attachments: false, ..SOUND_MIND },
            "but forgets their attachments, in a session of up to 36 KB",
        ),
        (Mind { reads_bytes: 40_000, ..SOUND_MIND }, "reads 37 KB whole, but not 50 KB"),
        (Mind { reads_bytes: 160_000, ..SOUND_MIND }, "reads 150 KB whole, but not 200 KB"),
        (Mind { reads_bytes: 60_000, ..SOUND_MIND }, "reads 50 KB whole, but not 200 KB"),
        (Mind { reads_bytes: 0, ..SOUND_MIND }, "reads no attachment whole, not even 12 KB"),
        (Mind { calls_tools: false, ..SOUND_MIND }, "does not call a tool"),
    ];
    for (mind, said) in rows {
        let user = User::of_mock(mind).await;
        user.expect(PROBE, 0, &[said]).await;
        assert!(user.sent().chats <= 8, "{said}");
    }
}

#[tokio::test]
async fn words_that_an_answer_repeated_prove_no_recall_of_their_attachment() {
    let repeats_everything = |Question { prompt, earlier }: &Question| {
        let files = prompt.attachments.iter().map(|file| String::from_utf8_lossy(&file.bytes));
        let mut seen = String::from_iter(files) + &prompt.content;
        seen.extend(earlier.iter().map(|turn| turn.answer.as_str()));
        let words = seen.lines().filter(|line| line.contains("CODEWORD"));
        Answer::saying(&format!("Seen:\n{}\n", Vec::from_iter(words).join("\n")))
    };
    let options = mock::Options { model: Arc::new(repeats_everything), ..Default::default() };
    let results = results(&User::of(Upstream::mock(options).await)).await;
    assert_eq!(results["recalls_turns"], true);
    assert_eq!(results["recalls_attachments"], Value::Null);
    assert_eq!(results["session_bytes"], 36_200);
}

#[tokio::test]
async fn results_are_kept_apart_by_origin() {
    let user = User::of_mock(Mind { reads_bytes: 40_000, ..SOUND_MIND }).await;
    user.expect(PROBE, 0, &[]).await;
    user.expect("account probe --yes --model Nothing @", 2, &["no model"]).await;
    let user = user.through(Layer::answering(PRESIGN, reply(500, "text/plain", "Try later")));
    let said = ["FAILED attachments: ", "Try later", "attachments  not measured"];
    user.expect(PROBE, 1, &said).await;

    let stored = user.file("home/profiles/default/probe.yaml").unwrap();
    assert_eq!(stored.matches("Default:").count(), 2, "one for each origin:\n{stored}");
    assert!(stored.contains("attachment_read_bytes: 37500"), "{stored}");
}

#[tokio::test]
async fn a_live_check_fails_once_the_model_does_less_than_the_profile_says() {
    let user = User::of_mock(Mind { reads_bytes: 40_000, ..SOUND_MIND }).await;
    user.expect(PROBE, 0, &[]).await;
    let line = "check --live --yes --filter upstream/model/ @";
    user.expect(line, 0, &["reads 37 KB whole"]).await;

    let path = "home/profiles/default/probe.yaml";
    let stored = user.file(path).unwrap().replace("read_bytes: 37500", "read_bytes: 50000");
    std::fs::write(user.path(path), stored).unwrap();
    let said = ["`serve` relies on 50000", "account probe"];
    user.expect(line, 1, &said).await;
    user.expect("capture attachments --out new --yes @", 1, &said).await;
}

#[tokio::test]
async fn another_model_s_answers_are_not_measured() {
    let stands_in = Layer::all_data(|data| {
        data.pointer_mut("/payload/model_name")
            .into_iter()
            .for_each(|name| *name = "Default".into());
    });
    let renamed = Layer::all_data(|data| {
        data.pointer_mut("/models/1/display_name")
            .into_iter()
            .for_each(|name| *name = "Heron".into());
    });
    let user = User::of_mock(SOUND_MIND).await.through(stands_in).through(renamed);
    user.expect("account probe --yes --model Heron @", 1, &["another model answered"]).await;
    assert_eq!(user.file("home/profiles/default/probe.yaml"), None);
}

#[tokio::test]
async fn a_probe_that_fails_keeps_the_earlier_result() {
    let is_down = Arc::new(AtomicBool::new(false));
    let seen = is_down.clone();
    let outage = Layer::default().request(move |call| {
        let refuses = call.is(PRESIGN) && seen.load(Ordering::Relaxed);
        refuses.then(|| reply(500, "text/plain", "Try later"))
    });
    let user = User::of_mock(Mind { reads_bytes: 40_000, ..SOUND_MIND }).await.through(outage);
    user.expect(PROBE, 0, &[]).await;
    is_down.store(true, Ordering::Relaxed);
    user.expect(PROBE, 1, &["FAILED attachments: ", "reads 37 KB whole"]).await;
    let stored = user.file("home/profiles/default/probe.yaml").unwrap();
    assert!(stored.contains("attachment_cut_bytes: 50000"), "{stored}");
}
