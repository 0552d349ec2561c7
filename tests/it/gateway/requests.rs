//! The three request decoders: what they refuse, and how they say so.

#[path = "../properties/request.rs"]
mod property;

use proptest::prelude::*;
use proptest::sample::{Index, select};
use serde_json::{Value, json};
use tabtape::gateway::api;
use tabtape::gateway::conversation::{Finish, Output, StopReason};

use super::rig::{KEY, Rig, answer, chat};
use crate::support::{client, replay_seeds, repository, seeded};

type Property = fn(&[u8]);
const PROPERTIES: [(&str, Property); 3] = [
    ("chat", property::chat),
    ("responses", property::responses),
    ("messages", property::messages),
];

#[test]
fn a_refusal_names_its_field() {
    let part = |part: Value| chat(json!([{"type": "text", "text": "Hi"}, part]), json!({}));
    let image = |url: &str| part(json!({"type": "image_url", "image_url": url}));
    let schema =
        |schema: Value| json!({"response_format": {"type": "json_schema", "schema": schema}});
    let faults = [
        part(json!({"type": "input_audio"})),
        part(json!({"type": "text"})),
        part(json!({"type": "file", "file": {"file_id": "f"}})),
        image("data:image/png;base64,%"),
        image("data:image/png"),
        image("a.png"),
        chat(7, json!({})),
    ];
    let fields = [
        json!({"messages": []}),
        json!({"messages": [{"role": "critic"}]}),
        json!({"messages": ["Hi"]}),
        json!({"messages": vec![0; 500_001]}),
        json!({"model": "a".repeat(257)}),
        json!({"model": null}),
        json!({"n": 2}),
        json!({"functions": []}),
        json!({"max_tokens": -1}),
        json!({"stop": vec!["a"; 65]}),
        json!({"stop": "a".repeat(1025)}),
        json!({"tools": [{"type": "computer"}]}),
        json!({"tools": [{"type": "web_search"}], "tool_choice": {"type": "web_search"}}),
        json!({"messages": [{"role": "assistant", "function_call": {}}]}),
        json!({"tool_choice": "required"}),
        json!({"tool_choice": "always"}),
        json!({"tool_choice": {"type": "function", "function": {"name": "f"}}}),
        json!({"response_format": {"type": "xml"}}),
        schema(json!({"minimum": "one"})),
        schema(json!("a".repeat(1 << 20))),
    ];
    let bodies = faults
        .into_iter()
        .chain(fields.map(|extra| chat("Hi", extra)))
        .map(|request| request.to_string());
    let refusals = bodies.chain(["[]".into(), "{\"a\":".into()]).map(|body| {
        let error = api::read(body.as_bytes(), api::chat::decode).err().expect("it is refused");
        format!("{:?}\n    {error}\n", error.param)
    });
    insta::assert_snapshot!(String::from_iter(refusals));
}

#[test]
fn a_body_at_the_limits_or_with_a_byte_order_mark_is_read() {
    let request = chat(
        "Hi",
        json!({
            "stop": vec!["a".repeat(1024); 64],
            "max_tokens": 0,
            "n": 1,
            "model": "a".repeat(256),
        }),
    );
    let conversation =
        api::read(format!("\u{feff}\r\n{request}\r\n").as_bytes(), api::chat::decode)
            .unwrap()
            .conversation;
    assert_eq!((conversation.stop.len(), conversation.max_tokens), (64, Some(0)));
}

#[test]
fn the_store_drops_its_oldest_responses_and_says_so() {
    let store = Default::default();
    let respond = |request: Value| {
        let mut encoder = api::read(request.to_string().as_bytes(), |request| {
            api::responses::decode(request, &store)
        })?
        .encoder;
        let body = encoder.whole(
            &[Output::Text("Hi".into())],
            &Finish { reason: StopReason::End, usage: Default::default() },
        );
        Ok::<Value, tabtape::gateway::Error>(serde_json::from_slice(&body).unwrap())
    };
    let follow = |previous: &Value| {
        respond(json!({"model": "m", "input": "More", "previous_response_id": previous["id"]}))
    };
    let start = |bytes: usize| respond(json!({"model": "m", "input": "a".repeat(bytes)})).unwrap();
    let is_kept = |response: &Value| store.body(response["id"].as_str().unwrap()).is_ok();
    // A chain is charged once for the messages that its responses share.
    let mut chain = vec![start(1), start(30 << 20)];
    for _ in 0..16 {
        chain.push(follow(chain.last().unwrap()).unwrap());
    }
    assert!(chain.iter().all(is_kept));
    let newest = start(40 << 20);
    assert!(!chain.iter().any(is_kept) && is_kept(&newest));
    let lost = follow(&chain[0]).unwrap_err();
    assert_eq!(lost.kind.code(), "previous_response_not_found");
    assert_eq!(lost.param.as_deref(), Some("previous_response_id"));
    let refer = |response: &Value| {
        respond(
            json!({"model": "m", "store": false, "input": [{"id": response["output"][0]["id"]}]}),
        )
    };
    assert_eq!(refer(&chain[0]).unwrap_err().kind, tabtape::gateway::Kind::NotFound);
    assert!(refer(&newest).is_ok());
    assert!(store.body(newest["output"][0]["id"].as_str().unwrap()).is_err());
}

#[tokio::test]
async fn routes_methods_and_aliases() {
    let aliases = ["fast = 示例/极速", "claude-*=Default", "gone=Missing", "Default=Default"];
    let rig =
        Rig::start(|config| config.aliases.0 = aliases.map(|alias| alias.parse().unwrap()).into())
            .await;
    let get = async |route: &str| {
        answer(client().get(format!("{}{route}", rig.url)).header("x-api-key", KEY)).await
    };
    let (_, list) = get("/v1/models/").await;
    let ids = Vec::from_iter(
        list["data"].as_array().unwrap().iter().map(|model| model["id"].as_str().unwrap()),
    );
    assert_eq!(
        ids,
        ["Default", "DeepSeek-V4.1-Flash", "Example-2.5 Pro", "Example Lite", "示例/极速", "fast"]
    );
    assert_eq!(get("/v1/models/claude-x").await.1["display_name"], "Default");
    assert_eq!(
        [get("/v1/models/faster").await.0, get("/v1/messages").await.0, get("/models").await.0],
        [404, 405, 404]
    );
    for bad in ["a", "=b", "a=", "*a=b"] {
        assert!(bad.parse::<tabtape::gateway::Alias>().is_err(), "{bad}");
    }
}

/// Every value in `json`, as a JSON pointer.
fn pointers(json: &Value, at: String) -> Vec<String> {
    let children: Vec<(String, &Value)> = match json {
        Value::Object(fields) => fields.iter().map(|(key, value)| (key.clone(), value)).collect(),
        Value::Array(items) => {
            items.iter().enumerate().map(|(index, item)| (index.to_string(), item)).collect()
        }
        _ => Vec::new(),
    };
    children
        .into_iter()
        .flat_map(|(key, child)| pointers(child, format!("{at}/{key}")))
        .chain([at.clone()])
        .collect()
}

proptest! {
    #![proptest_config(seeded(200))]
    #[test]
    fn any_value_in_any_place(
        (api, property) in select(&PROPERTIES[..]),
        place: Index,
        value in select(vec![json!(null), json!(-1), json!("雨\n"), json!("x".repeat(20_001)), json!([
        ]), json!([[]]), json!({})]),
    ) {
        let seed = std::fs::read(repository("fuzz/seeds").join(api).join("everything")).unwrap();
        let mut request: Value = serde_json::from_slice(&seed).unwrap();
        let pointer = place.get(&pointers(&request, String::new())).clone();
        *request.pointer_mut(&pointer).unwrap() = value;
        property(&serde_json::to_vec_pretty(&request).unwrap());
    }
}

#[test]
fn fuzz_seeds_pass() {
    for (api, property) in PROPERTIES {
        replay_seeds(api, property);
    }
}

#[tokio::test]
async fn each_run_has_its_own_id_and_the_task_name_that_was_asked_for() {
    let rig = Rig::start(|_| {}).await;
    for extra in [json!({"task_name": "research"}), json!({"agent_mode": true}), json!({})] {
        assert_eq!(rig.post("chat/completions", &chat("Hi", extra)).await.0, 200);
    }
    let submits = super::rig::seen(&rig.fake, tabtape::fake::Route::Submit);
    let field = |path| {
        Vec::from_iter(submits.iter().map(|seen| seen.json().pointer(path).unwrap().clone()))
    };
    assert_eq!(field("/input_payload/task_name"), ["research", "task", "chat"]);
    let ids = field("/client_run_id");
    assert!(ids[0] != ids[1] && ids[0].as_str().unwrap().starts_with("tab_"), "{ids:?}");
}

#[tokio::test]
async fn messages_sends_thinking_only_when_asked() {
    let rig = Rig::start(|_| {}).await;
    for (thinking, first) in [
        (json!(null), "text"),
        (json!({"type": "disabled"}), "text"),
        (json!({"type": "enabled"}), "thinking"),
    ] {
        let request = chat("tape:thinking", json!({"max_tokens": 999, "thinking": thinking}));
        assert_eq!(rig.post("messages", &request).await.1["content"][0]["type"], first);
    }
}

#[test]
fn entries_are_counted_over_the_whole_request() {
    let half = format!(r#"[{}""]"#, r#""","#.repeat(250_000));
    let body =
        format!(r#"{{"model":"m","messages":[{{"role":"user","content":{half}}}],"stop":{half}}}"#);
    let error = api::read(body.as_bytes(), api::chat::decode).err().expect("it is refused");
    assert_eq!(error.message, "`stop`: the request has over the limit of 500000 entries");
}

/// Codex retries any code that it does not know, so a lasting fault needs one that it does.
#[test]
fn a_failed_response_has_a_code_that_codex_acts_on() {
    use tabtape::gateway::Kind;

    for (kind, code) in [
        (Kind::BadOutput, "invalid_prompt"),
        (Kind::Silence, "server_error"),
        (Kind::QuotaSpent, "insufficient_quota"),
    ] {
        let decoded = api::read(br#"{"model":"m","input":"Hi"}"#, |request| {
            api::responses::decode(request, &Default::default())
        });
        let mut stream = Vec::new();
        decoded.unwrap().encoder.fail(&kind.because("why"), &mut stream);
        let failed: Value =
            serde_json::from_str(&tabtape::sse::decode(&stream).unwrap()[1].data).unwrap();
        assert_eq!(failed["response"]["error"]["code"], code);
    }
}

#[test]
fn a_stored_message_is_charged_for_each_of_its_bytes_once() {
    let size = |[id, name, arguments]: [usize; 3]| {
        let function = json!({"name": "n".repeat(name), "arguments": "a".repeat(arguments)});
        let message = json!({
            "role": "assistant",
            "tool_calls": [{"id": "i".repeat(id), "function": function}],
        });
        let request = chat("", json!({"messages": [message]})).to_string();
        api::read(request.as_bytes(), api::chat::decode).unwrap().conversation.messages[0].size()
    };
    assert_eq!(size([3, 50, 700]) - size([0; 3]), 753);
}
