//! The exact bytes that clients receive. They are escaped, since insta hides line ends.

use std::collections::HashMap;

use regex::{Captures, Regex};
use serde_json::{Value, json};
use tabtape::fake::{Plan, Route, Turn};
use tabtape::tabbit::{Protocol, Version, sign};

use super::rig::{Rig, chat, request};

const APIS: [&str; 3] = ["chat/completions", "responses", "messages"];

/// The reply to a request that all three APIs take, with its ids numbered and its time fixed.
async fn transcript(rig: &Rig, route: &str, marker: &str, extra: Value) -> String {
    let mut body = chat(format!("tape:{marker}"), extra);
    (body["input"], body["max_tokens"], body["thinking"]) =
        (body["messages"].clone(), json!(999), json!({"type": "adaptive"}));
    let response = request(&rig.url, route, &body).send().await.unwrap();
    let headers = ["content-type", "x-should-retry", "retry-after"]
        .map(|name| Some(format!("{name}: {:?}\n", response.headers().get(name)?)));
    let head = format!(
        "== {route} {marker}\n{}\n{}",
        response.status(),
        String::from_iter(headers.into_iter().flatten())
    );
    let (text, mut ids) = (response.text().await.unwrap(), HashMap::new());
    let text = Regex::new(r#"[0-9a-f]{24}|((created|created_at|completed_at)":)\d{10}"#)
        .unwrap()
        .replace_all(&text, |found: &Captures| match found.get(1) {
            Some(key) => format!("{}0", key.as_str()),
            None => {
                let next = ids.len() + 1;
                ids.entry(found[0].to_owned()).or_insert(next).to_string()
            }
        });
    format!("{head}{}\n", text.replace('\r', "␍").replace('\n', "␊\n"))
}

#[test]
fn signing() {
    let (timestamp, signature) = ("1800000000000", "00000000-0000-4000-8000-000000000001");
    let nonce = |body: &str| {
        format!(
            "{body:?} {}\n",
            sign::nonce("tabtape-test-key", timestamp, signature, body.as_bytes())
        )
    };
    let context = |version: &str| match version.parse::<Version>() {
        Ok(parsed) => format!("{version} {parsed} {}\n", parsed.request_context()),
        Err(error) => format!("{version} {error}\n"),
    };
    let lines = [
        &["", r#"{"content":"hi"}"#, "{\r\n\"雨\": 1}"].map(nonce)[..],
        &["1.15.17", "1.1.39.0", "1.6.20(7)", "1.6", "1.6.20(x)"].map(context),
        &[u128::MAX / 3 * 2, u128::MAX]
            .map(|filler| sign::unique_uuid(1_800_000_000, filler) + "\n"),
    ];
    insta::assert_snapshot!(lines.concat().concat());
}

#[tokio::test]
async fn both_protocols_translate_to_the_same_bytes() {
    let (v1, v3) =
        (Rig::start(|config| config.protocol = Protocol::V1).await, Rig::start(|_| {}).await);
    for route in APIS {
        let mut whole = String::new();
        for extra in [json!({"stream": true, "stream_options": {"include_usage": true}}), json!({})]
        {
            let turn = || Turn { thinking: vec!["Hm".into()], ..Turn::say(["Hel", "lo\r\n雨"]) };
            let mut replies = Vec::new();
            for (name, rig) in [("v1", &v1), ("v3", &v3)] {
                let nonce = format!("{name}{}{}", &route[..4], whole.len().min(1));
                rig.fake.plan(&nonce, Plan { turns: vec![turn()], ..Plan::default() }).unwrap();
                replies.push(
                    transcript(rig, route, &format!("thinking/{nonce}"), extra.clone())
                        .await
                        .replace(&nonce, "n"),
                );
            }
            assert_eq!(replies[0], replies[1]);
            whole += &replies[0];
        }
        for rig in [&v1, &v3] {
            let cut = transcript(rig, route, "cut", json!({"stream": true})).await;
            whole += &format!("== the end of a cut stream\n{}", &cut[cut.find("error").unwrap()..]);
        }
        insta::assert_snapshot!(format!("translation_{}", &route[..4]), whole);
    }
}

#[tokio::test]
async fn a_492_by_every_carrier_and_cause() {
    let mut whole = String::new();
    for (protocol, tapes) in [
        (Protocol::V3, ["error-492", "error-premium"]),
        (Protocol::V1, ["error-492-event", "error-premium-event"]),
    ] {
        let rig = Rig::start(|config| config.protocol = protocol).await;
        for tape in tapes {
            whole += &transcript(&rig, APIS[0], tape, json!({"stream": true})).await;
        }
        for route in APIS {
            rig.fake.queue(Route::Usage, &["usage-spent"]).unwrap();
            whole += &transcript(&rig, route, tapes[0], json!({})).await;
        }
    }
    insta::assert_snapshot!(whole);
}

#[tokio::test]
async fn tool_calls_in_each_api() {
    let rig = Rig::start(|_| {}).await;
    let call = |name: &str, arguments: &str| {
        format!(
            r#"<dsh_function_call>{{"name":"{name}","arguments":{arguments}}}</dsh_function_call>"#
        )
    };
    let two = [call("f", "{\"a\": \"x\r\ny\",}"), call("f", "{}")].join("\n");
    let codex = json!([
        {"type": "custom", "name": "patch"},
        {"type": "namespace", "name": "fs", "tools": [{"type": "function", "name": "f"}]},
    ]);
    let cases = [
        (APIS[0], json!([{"type": "function", "function": {"name": "f"}}]), two.clone()),
        (APIS[1], codex, [call("patch", r#""+ \"x\"""#), call("fs.f", "{}")].concat()),
        (APIS[2], json!([{"name": "f"}]), two),
    ];
    for (route, tools, calls) in cases {
        let nonce = &route[..4];
        rig.fake
            .plan(nonce, Plan { turns: vec![Turn::say(["So.", &calls])], ..Plan::default() })
            .unwrap();
        let mut whole = String::new();
        for stream in [true, false] {
            whole += &transcript(
                &rig,
                route,
                &format!("plain/{nonce}"),
                json!({"tools": tools, "stream": stream}),
            )
            .await;
        }
        insta::assert_snapshot!(format!("tool_calls_{nonce}"), whole);
    }
}
