//! What a request is charged for, and both sides of the limits on its size and its answer's.

use std::sync::Arc;

use serde_json::json;
use tabtape::fake::{ExtraEvent, Interruption, Plan, Turn};
use tabtape::gateway::api;
use tabtape::gateway::conversation::{
    Finish, Form, Media, MediaSource, Message, Output, Part, Role, StopReason, Tool, ToolName,
};
use tabtape::model::Category;
use tabtape::tabbit::Protocol;

use super::rig::{Rig, chat};

#[test]
fn a_result_is_charged_for_its_call_its_tool_and_its_files() {
    let name = Some(ToolName::bare("n".repeat(20)));
    let role = Role::Tool { call_id: Some("c".repeat(3)), name, is_error: false };
    let source = MediaSource::Inline { content_type: "t".repeat(100), bytes: vec![0; 4000].into() };
    let file = Media { category: Category::Image, name: Some("f".repeat(50_000)), source };
    let message = Message::new(role, vec![Part::Media(file)]);
    assert_eq!(message.size(), size_of::<Message>() + size_of::<Part>() + 54_123);
}

#[test]
fn a_tool_is_charged_for_its_name_its_description_and_its_schema() {
    let tool = Tool {
        name: ToolName::bare("n".repeat(3)),
        description: "d".repeat(20),
        parameters: Some("p".repeat(100)),
        form: Form::Function,
    };
    assert_eq!(tool.size(), size_of::<Tool>() + 123);
}

#[tokio::test]
async fn a_body_is_charged_as_it_arrives_although_most_of_it_is_then_ignored() {
    let rig = Rig::start(|config| config.max_held_bytes = 1000).await;
    for (bytes, status) in [(500, 200), (1000, 503)] {
        let request = chat("Hi", json!({"unknown": "a".repeat(bytes)}));
        assert_eq!(rig.post("chat/completions", &request).await.0, status);
    }
}

#[test]
fn a_request_may_have_500_000_entries_and_each_counts_once() {
    // Besides the padding's items, it has four fields, a message of two, and a part of two.
    let padding = vec!["0"; 500_000 - 10].join(",");
    let body = format!(
        r#"{{"model": "m", "max_tokens": 9, "padding": [{padding}],
            "messages": [{{"role": "user", "content": [{{"type": "text", "text": "Hi"}}]}}]}}"#
    );
    let one_more = api::read(body.as_bytes(), |request| {
        request.list("padding")?;
        api::messages::decode(request)?;
        Ok(request.list("messages").err())
    });
    assert_eq!(
        one_more.unwrap().unwrap().message,
        "`messages`: the request has over the limit of 500000 entries"
    );
}

#[test]
fn references_may_bring_in_64_mib() {
    let store = Arc::default();
    let decode = |input| {
        let body = json!({"model": "m", "input": input}).to_string();
        api::read(body.as_bytes(), |request| api::responses::decode(request, &store))
    };
    // The stored answer takes 64 KiB.
    let text = "a".repeat((64 << 10) - size_of::<Message>() - size_of::<Part>());
    let finish = Finish { reason: StopReason::End, usage: Default::default() };
    let body = decode(json!("Hi")).unwrap().encoder.whole(&[Output::Text(text)], &finish);
    let response: serde_json::Value = serde_json::from_slice(&body).unwrap();

    let reference = json!({"id": response["output"][0]["id"]});
    let refusal = |count| decode(vec![reference.clone(); count].into()).err();
    assert_eq!(refusal(1024), None);
    assert_eq!(
        refusal(1025).unwrap().message,
        "prompt is too long: its references are over the limit of 67108864 bytes"
    );
}

#[test]
fn json_of_up_to_8_mib_is_checked_against_its_schema() {
    let format = json!({"response_format": {"type": "json_schema", "schema": {"type": "array"}}});
    let request = chat("Hi", format).to_string();
    let conversation = api::read(request.as_bytes(), api::chat::decode).unwrap().conversation;
    let format = conversation.format.unwrap();
    let verdict = |bytes: usize| {
        let answer = format!("```[\"{}\"]```", "a".repeat(bytes - r#"[""]"#.len()));
        format!("{:?}", format.extract(&answer, &mut Default::default()).map(str::len))
    };
    assert_eq!(verdict(8 << 20), "Ok(8388608)");
    assert_eq!(
        verdict((8 << 20) + 1),
        r#"Err(Unchecked("it is over the limit of 8388608 bytes"))"#
    );
}

#[tokio::test]
async fn the_first_32_widgets_of_a_turn_are_saved() {
    let rig = Rig::start(|config| config.protocol = Protocol::V1).await;
    let results = Vec::from_iter((0..33).map(|number| json!({"widget_code": number.to_string()})));
    let data = json!({"tool_call_name": "show_widget", "results": results});
    let event: ExtraEvent =
        serde_json::from_value(json!({"event": "tool_finish", "data": data})).unwrap();
    let interrupt = Some(Interruption { events: vec![event], ..Interruption::default() });
    let turns = vec![Turn { interrupt, ..Turn::default() }];
    rig.fake.plan("n", Plan { turns, ..Plan::default() }).unwrap();

    assert_eq!(rig.post("chat/completions", &chat("tape:plain/n", json!({}))).await.0, 200);
    assert_eq!(std::fs::read_dir(rig.home.path().join("widgets")).unwrap().count(), 32);
}
