//! What a turn sends, what counts as an answer, and the settings that shape both.

use std::fs;

use serde_json::{Value, json};
use tabtape::brain::gateway::Gateway;

use super::{Host, MODEL, World, column, completion};
use crate::support::eventually;

#[test]
fn a_turn_sends_text_only_and_returns_a_receipt() {
    let world = World::new();
    let mut host = world.brain();
    host.begin(
        "",
        json!({ "description": "Review", "prompt": "Why?", "run_in_background": false }),
    );
    let mut asked = world.asked();
    asked.answer("Because.");
    let receipt = host.result()["structuredContent"].take();

    let system = &asked.body["messages"][0]["content"];
    assert!(system.as_str().unwrap().starts_with("You are a thinking partner"));
    let messages =
        json!([{ "role": "system", "content": system }, { "role": "user", "content": "Why?" }]);
    assert_eq!(asked.body, json!({ "model": MODEL, "messages": messages, "stream": false }));
    let key = fs::read_to_string(world.path("home/profiles/default/key")).unwrap();
    assert_eq!(asked.header("authorization"), format!("Bearer {}", key.trim()));
    let expected = json!({
        "kind": "foreground",
        "jobId": asked.header("x-request-id"),
        "conversation": "default",
        "conversationId": asked.header("x-brain-conversation-id"),
        "requestId": asked.header("x-request-id"),
        "model": MODEL,
        "endpoint": format!("{}/v1/chat/completions", world.url()),
        "content": "Because.",
        "droppedPairs": 0,
    });
    assert_eq!(receipt, expected);
}

#[test]
fn only_a_whole_answer_from_the_asked_model_enters_history() {
    let world = World::new();
    let mut host = Host::start(world.command().env("TABBIT_API_KEY", "SECRET"));
    let model = " 示例/极速 ";
    for (status, body, why) in [
        (200, completion(MODEL, "Hi", "stop"), "from the model \"DeepSeek-V4.1-Flash\""),
        (200, completion(model, "Ha", "length"), "ended with \"length\""),
        (200, completion(model, " ", "stop"), "no text"),
        (200, json!({ "error": { "message": "cut short" } }), "cut short"),
        (200, json!("<html>"), "no text"),
        (401, json!({ "error": { "message": "bad key SECRET" } }), "401: bad key …"),
        (429, json!({ "error": { "message": "later", "code": "rate_limit" } }), "429: later"),
        (307, Value::Null, "307: Temporary Redirect"),
    ] {
        let job = host.ask_with(json!({ "description": "d", "prompt": "lost", "model": model }));
        let mut asked = world.asked();
        assert_eq!(asked.body["model"], model);
        asked.reply(status, &body.to_string());
        let status = host.ended(&job, "failed");
        assert!(status["error"].as_str().unwrap().contains(why), "{status}");
    }
    assert_eq!(world.turn(&mut host, "default", "kept", "yes").0, ["kept"]);
    assert_eq!(host.history("default"), ["kept", "yes"]);
}

#[test]
fn the_budget_drops_old_whole_pairs_and_never_trims_the_task() {
    let world = World::new();
    world.configure("prompt: 系统\ncontext_budget: 12");
    let mut host = world.brain();
    world.turn(&mut host, "a", "一", "1");
    world.turn(&mut host, "a", "二二二", "2");

    for (prompt, sent, dropped) in [
        ("三三三三", &["一", "1", "二二二", "2", "三三三三"][..], 0),
        // "2" would fit, but not with its question; the first pair would, but it is older.
        ("四四", &["三三三三", "x", "四四"], 2),
        ("十十十十十十十十十十", &["十十十十十十十十十十"], 4),
    ] {
        let (texts, receipt) = world.turn(&mut host, "a", prompt, "x");
        assert_eq!(texts, sent);
        assert_eq!(receipt["droppedPairs"], dropped);
    }
    let ask = |prompt: &str| json!({ "description": "d", "conversation": "b", "prompt": prompt });
    host.refused(
        "",
        ask(&"十".repeat(11)),
        "11 characters, and the context budget of 12 leaves room for 10",
    );
    host.refused("", ask(" \n"), "`prompt` is empty");
    host.refused("", json!({ "prompt": "p" }), "description");
    host.refused("", json!({ "description": "d", "prompt": "p", "tools": [] }), "unknown field");
    assert_eq!(column(&host.call("_list", json!({}))["conversations"], "conversation"), ["a"]);
}

#[test]
fn settings_are_read_once_for_each_request() {
    let world = World::new();
    world.configure("# nothing yet\n");
    let mut host = Host::start(world.command().env("OTHER_KEY", "other"));
    let (_first, _second) = (host.ask("a", "1"), host.ask("a", "2"));
    world.configure(
        "\u{feff}model: New\r\n\r\nprompt: |\r\n  Be brief.\r\napi_key_env: OTHER_KEY\r\n",
    );
    host.ask("a", "3");

    for model in [MODEL, MODEL] {
        let mut asked = world.asked();
        assert_eq!(asked.body["model"], model);
        asked.answer("ok");
    }
    let asked = world.asked();
    assert_eq!(
        [&asked.body["model"], &asked.body["messages"][0]["content"]],
        ["New", "Be brief.\n"]
    );
    assert_eq!(asked.header("authorization"), "Bearer other");

    for (yaml, why) in [
        ("\ntimeout_seconds: 0", "line 2"),
        ("api_key_env: sk-x", "not the key itself"),
        ("model: ' '", "cannot be empty"),
        ("prompt: ''", "cannot be empty"),
    ] {
        world.configure(yaml);
        host.refused("", json!({ "description": "d", "prompt": "p" }), why);
    }
    assert_eq!(world.command().output().unwrap().status.code(), Some(2));
}

#[test]
fn diagnostics_tell_how_each_turn_ended_and_hold_no_text() {
    let world = World::new();
    let mut host = Host::start(world.command().env("TABBIT_API_KEY", "SECRET"));
    world.configure("diagnostics: turns.jsonl");
    world.turn(&mut host, "SECRET", "SECRET", "SECRET");
    let refused = host.ask("SECRET", "SECRET");
    world.asked().reply(400, r#"{"error":{"message":"you said SECRET"}}"#);
    host.ended(&refused, "failed");

    world.configure("diagnostics: turns.jsonl\ntimeout_seconds: 1");
    let slow = host.ask("SECRET", "SECRET");
    let _held = world.asked();
    world.health("server: other");
    assert!(host.ended(&slow, "failed")["error"].to_string().contains("no answer within 1 s"));

    let read = || fs::read_to_string(world.path("home/turns.jsonl")).unwrap_or_default();
    eventually("each turn has its line", || read().lines().count() == 3);
    let text = read();
    assert!(!text.contains("SECRET"), "{text}");
    let lines = text.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    let mut outcomes = Vec::from_iter(lines.map(|line| json!([line["state"], line["failure"]])));
    outcomes.sort_by_key(Value::to_string);
    assert_eq!(
        json!(outcomes),
        json!([["completed", null], ["failed", "http-400"], ["failed", "timeout"]])
    );
}

#[test]
fn the_delegation_style_sets_the_instructions() {
    let world = World::new();
    let instructions = |yaml| {
        world.configure(yaml);
        world.brain().hello["instructions"].as_str().map(String::from)
    };
    for (yaml, when) in
        [("", "Do routine work yourself"), ("delegation: aggressive", "early and often")]
    {
        let text = instructions(yaml).unwrap();
        assert!(
            [when, "reads no files or skills", "Verify it"].iter().all(|it| text.contains(it)),
            "{text}"
        );
    }
    assert_eq!(instructions("delegation: off"), None);
}

#[test]
fn an_address_may_end_in_v1_and_must_keep_the_key_safe() {
    for url in ["http://localhost:1/gw", "http://localhost:1/gw/v1/"] {
        assert_eq!(
            url.parse::<Gateway>().unwrap().endpoint(),
            "http://localhost:1/gw/v1/chat/completions"
        );
    }
    for url in
        ["http://example.com", "http://a:SECRET@localhost", "http://localhost?key=SECRET", "8787"]
    {
        assert!(!url.parse::<Gateway>().unwrap_err().to_string().contains("SECRET"));
    }
}
