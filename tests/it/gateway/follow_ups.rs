//! How a session's later turns are tied to the answer before them.

use std::time::Duration;

use serde_json::{Value, json};
use tabtape::fake::{Fake, LoggedRequest, Options, Plan, Route, Turn};
use tabtape::tabbit::Measured;

use super::rig::{Rig, chat, seen};

/// A gateway that continues the sessions of the default model.
async fn continuing() -> Rig {
    let fake = Fake::start(Options::default()).await.unwrap();
    let origin = fake.url().parse().unwrap();
    let measured =
        Measured { recalls_turns: Some(true), session_bytes: Some(100_000), ..Measured::default() };
    let models = [("Default".into(), measured)].into();
    Rig::in_front_of(fake, |config| config.measurements = Some((origin, models)))
}

/// Checks that there were two turns, and that the second named the first one's answer as its parent.
#[track_caller]
fn assert_chained(fake: &Fake) {
    let submits = seen(fake, Route::Submit);
    let mut joins = seen(fake, Route::Join).into_iter();
    let first_join = joins.find(|join| join.session == submits[0].session).unwrap();
    let stream = Vec::from_iter(first_join.reply.into_iter().flat_map(|(_, bytes)| bytes));
    let mut events = tabtape::sse::decode(&stream).unwrap().into_iter();
    let start = events.find(|event| event.name == "assistant_message_started").unwrap();
    let answer = start.data.parse::<Value>().unwrap()["payload"]["message_id"].take();

    let parent =
        |submit: &LoggedRequest| submit.json()["input_payload"]["parent_message_id"].take();
    assert_eq!(Vec::from_iter(submits.iter().map(parent)), [Value::Null, answer]);
}

#[tokio::test]
async fn a_repair_names_the_answer_that_it_repairs() {
    let rig = Rig::start(|_| {}).await;
    let turns = vec![Turn::say(["No JSON."]), Turn::say(["{}"])];
    rig.fake.plan("n", Plan { turns, ..Plan::default() }).unwrap();
    let request = chat("tape:plain/n", json!({"response_format": {"type": "json_object"}}));
    assert_eq!(rig.post("chat/completions", &request).await.0, 200);
    assert_chained(&rig.fake);
}

#[tokio::test]
async fn a_continued_conversation_names_its_last_answer() {
    let rig = continuing().await;
    let mut request = chat("Hi", json!({}));
    let (_, mut answer) = rig.post("chat/completions", &request).await;
    let later =
        [answer["choices"][0]["message"].take(), json!({"role": "user", "content": "More"})];
    request["messages"].as_array_mut().unwrap().extend(later);
    assert_eq!(rig.post("chat/completions", &request).await.0, 200);
    assert_chained(&rig.fake);
}

#[tokio::test]
async fn a_session_that_may_be_continued_is_joined_ahead_of_its_next_request() {
    let rig = continuing().await;
    assert_eq!(rig.post("chat/completions", &chat("tape:plain/n", json!({}))).await.0, 200);
    let has_history = |join: &LoggedRequest| {
        let holds_prompt = |bytes: &[u8]| String::from_utf8_lossy(bytes).contains("tape:plain/n");
        join.route == Route::Join && join.reply.iter().any(|(_, bytes)| holds_prompt(bytes))
    };
    let rejoined = rig.fake.wait_for("n", has_history);
    let rejoined = tokio::time::timeout(Duration::from_secs(60), rejoined).await.unwrap();
    assert_eq!(rejoined.session, seen(&rig.fake, Route::Submit)[0].session);
}
