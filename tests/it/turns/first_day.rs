//! What other clients have met on real accounts.

use serde_json::{Value, json};
use tabtape::model::TurnEvent;
use tabtape::tabbit::{Client, Config, Login, Prompt, Protocol, SignKeys};
use wiremock::ResponseTemplate;

use super::rig::{Answered, Gateway, KEY, image, user};
use super::scripted::{PROTOCOLS, Script, Scripted, chunk, reply};

/// The events other than text that a turn of `model` brings.
async fn notices(script: &Script, protocol: Protocol, model: &str) -> Vec<String> {
    let tabbit = Scripted::start(script.clone()).await;
    let login = Login {
        origin: tabbit.url().parse().unwrap(),
        cookie: "token=t".parse().unwrap(),
        version: Default::default(),
    };
    let client = Client::new(Config::new(std::sync::Arc::new(login), SignKeys::default()));
    client.catalogue().await.unwrap();
    let session = client.create_session().await.unwrap();
    let prompt = Prompt { model: model.into(), ..Prompt::default() };
    let mut turn = client.turn(protocol, &session, &prompt).await.unwrap();
    let mut notices = Vec::new();
    let mut sink = |event: TurnEvent| match event {
        TurnEvent::ToolCall { name, arguments } => notices.push(format!("{name} {arguments}")),
        TurnEvent::OtherModel(name) => notices.push(name.into()),
        _ => {}
    };
    while turn.read(&mut sink).await.unwrap() {}
    notices
}

#[tokio::test]
async fn a_call_in_tabbits_own_events_is_reported_unless_it_is_the_vendors_or_empty() {
    let call = |name, arguments: Value| json!({"function": {"name": name, "arguments": arguments}});
    let calls = [
        call("Write", json!("")),
        call("Write", json!(r#"{"a": 1}"#)),
        call("parallel_web_search", json!("{}")),
        call("Read", json!({"b": 2})),
    ];
    let events = vec![("message_tool_calls", json!({"tool_calls": calls}))];
    let script = Script { events, ..Script::default() };
    for protocol in [Protocol::V1, Protocol::V3] {
        let expected = [r#"Write {"a": 1}"#, r#"Read {"b":2}"#];
        assert_eq!(notices(&script, protocol, "Large").await, expected);
    }
}

#[tokio::test]
async fn another_model_is_reported_only_when_tabbit_plainly_names_one() {
    for (data, expected) in [
        (json!({"model_name": "Small"}), &["Small"][..]),
        (json!({"model_name": "Large"}), &[]),
        (json!({}), &["unknown"]),
    ] {
        let script = Script { events: vec![("switch_model", data)], ..Script::default() };
        for protocol in [Protocol::V1, Protocol::V3] {
            assert_eq!(notices(&script, protocol, "Large").await, expected);
        }
    }
    for (selected, author, expected) in [
        ("Large", "Small", &["Small"][..]),
        ("Large", "Large", &[]),
        ("Large", "large-0813", &[]),
        ("Default", "Small", &[]),
    ] {
        let script = Script { author: Some(author), ..Script::default() };
        assert_eq!(notices(&script, Protocol::V3, selected).await, expected, "{author}");
    }
}

#[tokio::test]
async fn the_client_and_the_log_are_told_of_another_model() {
    let events = vec![("switch_model", json!({"model_name": "Small"})), chunk("Hello")];
    let tabbit = Scripted::start(Script { events, ..Script::default() }).await;
    let gateway = Gateway::start(&tabbit.url(), &[]);
    let answered = gateway.post(json!({"model": "Large", "messages": [user("Hi")]})).await;
    assert_eq!(answered.body["model"], "Small");
    gateway.server.log_with("another model answers: \"Small\"");
}

#[tokio::test]
async fn the_default_model_is_found_under_any_name() {
    let free = |name| json!({"display_name": name, "model_access_type": "free_unlimited"});
    let paid = json!({"display_name": "Large", "model_access_type": "premium_only"});
    for (models, selected) in
        [([free("Lite"), free("默认")], "默认"), ([paid, free("Standard")], "Standard")]
    {
        let tabbit = Scripted::start(Script::default()).await;
        tabbit.replace("/models", reply(200, json!({"models": models}))).await;
        assert_eq!(Gateway::start(&tabbit.url(), &[]).ask("Hi").await.text(), "Hello");
        let submit: Value = tabbit.received("/runs").await[0].body_json().unwrap();
        assert_eq!(submit["input_payload"]["selected_model"], json!([selected]));
    }
}

#[tokio::test]
async fn a_chunk_with_no_text_is_skipped_without_asking_the_history() {
    let empty = [json!({}), json!(null), json!({"content": null, "type": "text"})];
    let mut events = Vec::from_iter(empty.map(|data| ("message_chunk", data)));
    events.push(chunk("Hello"));
    let script = Script { events, kept: "something else", ..Script::default() };
    for protocol in PROTOCOLS {
        let tabbit = Scripted::start(script.clone()).await;
        let gateway = Gateway::start(&tabbit.url(), &["--protocol", protocol]);
        assert_eq!(gateway.ask("Hi").await.text(), "Hello");
    }
}

#[tokio::test]
async fn an_answer_that_begins_again_is_an_error_on_both_protocols() {
    let events = vec![chunk("Hel"), ("trigger_retry", json!({})), chunk("Hello")];
    for protocol in PROTOCOLS {
        let tabbit = Scripted::start(Script { events: events.clone(), ..Script::default() }).await;
        let gateway = Gateway::start(&tabbit.url(), &["--protocol", protocol]);
        gateway.ask("Hi").await.assert_error("upstream_error", &["trigger_retry"]);
    }
}

#[tokio::test]
async fn a_refusal_is_read_by_its_status_action_and_words() {
    let welcome = "Welcome to Tabbit Browser!";
    for (status, body, code, advice) in [
        (200, json!({"status": 429}), "rate_limit_exceeded", "rate limited"),
        (403, json!({"code": 492, "message": welcome}), "rate_limit_exceeded", welcome),
        (403, json!({"message": "欢迎使用 Tabbit"}), "rate_limit_exceeded", "欢迎使用"),
        (403, json!({"code": 492}), "model_not_permitted", "default browser"),
        (493, json!({"action": "set_default_browser"}), "model_not_permitted", "default browser"),
        (493, json!({"action": "update_version"}), "browser_outdated", "TABBIT_VERSION"),
        (403, json!("Forbidden"), "upstream_blocked", "HTTPS_PROXY"),
    ] {
        let tabbit = Scripted::start(Script::default()).await;
        tabbit.replace("/runs", reply(status, body)).await;
        Gateway::start(&tabbit.url(), &[]).ask("Hi").await.assert_error(code, &[advice]);
    }
}

#[tokio::test]
async fn a_chat_goes_unsigned_while_the_key_cannot_be_fetched() {
    let tabbit = Scripted::start(Script::default()).await;
    tabbit.replace_next(2, "/sign-key", ResponseTemplate::new(500)).await;
    let gateway = Gateway::start(&tabbit.url(), &["--protocol", "v1"]);
    for _ in 0..2 {
        assert_eq!(gateway.ask("Hi").await.text(), "Hello");
    }
    let chats = tabbit.received("/completion").await;
    let signed = Vec::from_iter(chats.iter().map(|chat| chat.headers.contains_key("x-nonce")));
    assert_eq!(signed, [false, true]);
    gateway.server.log_with("going on unsigned");
}

#[tokio::test]
async fn a_put_is_tried_again_when_the_store_fails() {
    let tabbit = Scripted::start(Script::default()).await;
    tabbit.replace_next(2, "/store", ResponseTemplate::new(503)).await;
    assert_eq!(Gateway::start(&tabbit.url(), &[]).ask(vec![image("dot")]).await.text(), "Hello");
    assert_eq!(tabbit.received("/store").await.len(), 3);
}

#[tokio::test]
async fn a_file_is_stored_once_and_again_only_if_tabbit_has_lost_it() {
    let tabbit = Scripted::start(Script::default()).await;
    let gateway = Gateway::start(&tabbit.url(), &[]);
    for (bytes, is_lost, puts) in
        [("a", false, 1), ("a", false, 1), ("b", false, 2), ("a", true, 3)]
    {
        if is_lost {
            tabbit.replace_next(1, "/complete-upload", ResponseTemplate::new(422)).await;
        }
        assert_eq!(gateway.ask(vec![image(bytes)]).await.text(), "Hello");
        assert_eq!(tabbit.received("/store").await.len(), puts);
    }
}

#[tokio::test]
async fn only_the_latest_images_are_sent_again_but_every_new_one_is() {
    let images =
        |numbers: std::ops::Range<u8>| user(Vec::from_iter(numbers.map(|n| image(&n.to_string()))));
    let seen = json!({"role": "assistant", "content": "I see."});
    for (first_new, sent) in [(10, 4..12), (2, 2..12)] {
        let tabbit = Scripted::start(Script::default()).await;
        let messages = [images(0..first_new), seen.clone(), images(first_new..12)];
        Gateway::start(&tabbit.url(), &[]).post(json!({"messages": messages})).await.text();
        let puts = tabbit.received("/store").await;
        let mut stored = Vec::from_iter(puts.iter().map(|put| put.body_json::<u8>().unwrap()));
        stored.sort();
        assert_eq!(stored, Vec::from_iter(sent));
        let submit = String::from_utf8(tabbit.received("/runs").await.remove(0).body).unwrap();
        assert!(submit.contains("only the latest 8 images"), "{submit}");
    }
}

#[tokio::test]
async fn a_session_that_is_busy_for_some_seconds_is_waited_for() {
    let tabbit = Scripted::start(Script::default()).await;
    tabbit.replace_next(4, "/runs", ResponseTemplate::new(409)).await;
    let gateway = Gateway::start(&tabbit.url(), &[]);
    let request = gateway.request(json!({"messages": [user("Hi")]}));
    assert_eq!(Answered::to(request.header("x-brain-conversation-id", "a")).await.text(), "Hello");
}

#[tokio::test]
async fn models_carry_their_multipliers_and_an_unknown_name_is_told_of_real_ones() {
    let tabbit = Scripted::start(Script::default()).await;
    let gateway = Gateway::start(&tabbit.url(), &["--alias", "big=Large"]);
    let list = crate::support::client().get(format!("{}/v1/models", gateway.server.url));
    let list = Answered::to(list.bearer_auth(KEY)).await.body;
    let rows = list["data"].as_array().unwrap().iter();
    assert_eq!(
        Value::from_iter(rows.map(|row| json!([row["id"], row["multiplier"]]))),
        json!([["Default", 0.0], ["Large", 1.5], ["Small", null], ["big", 1.5]])
    );
    let answered = gateway.post(json!({"model": "gpt", "messages": [user("Hi")]})).await;
    answered.assert_error("model_not_found", &[r#""Default", "Large", "Small""#]);
}
