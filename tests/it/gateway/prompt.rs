//! What the model is sent.

use std::collections::HashMap;

use proptest::prelude::*;
use serde_json::{Value, json};
use tabtape::gateway::api;
use tabtape::gateway::prompt::{Flattened, FollowUp};

use super::rig::chat;
use crate::support::{repository, seeded};

fn flatten(request: &Value) -> (String, Option<String>) {
    let conversation = api::chat::decode(request.to_string().as_bytes()).unwrap().conversation;
    Flattened::new(&conversation, &HashMap::new()).into_content()
}

/// A history from one letter for each role, with `text` giving each message's content.
fn history(roles: &str, text: impl Fn(usize) -> String) -> Value {
    let message = |(index, role)| {
        let role =
            ["system", "user", "assistant", "tool"].into_iter().find(|name| name.starts_with(role));
        json!({"role": role, "content": text(index), "tool_call_id": "c"})
    };
    json!({"model": "Default", "messages": Vec::from_iter(roles.chars().enumerate().map(message))})
}

fn units(text: &str) -> usize {
    text.encode_utf16().count()
}

#[test]
fn each_api_s_prompt_and_each_follow_up() {
    let seed =
        |api: &str| std::fs::read(repository("fuzz/seeds").join(api).join("everything")).unwrap();
    let decoded = [
        api::chat::decode(&seed("chat")),
        api::responses::decode(&seed("responses"), &Default::default()),
        api::messages::decode(&seed("messages")),
    ];
    let prompts = decoded.map(|decoded| {
        let conversation = decoded.unwrap().conversation;
        let flattened = Flattened::new(&conversation, &HashMap::from([(2, "why not".into())]));
        format!("{} tokens\n{}", flattened.tokens(), flattened.into_content().0)
    });
    let why = || "WHY".to_owned();
    let follow_ups = [
        FollowUp::BrokenCall(why()),
        FollowUp::MissingCall,
        FollowUp::UnwantedCall,
        FollowUp::BadJson(why()),
        FollowUp::Continue,
    ];
    insta::assert_snapshot!(
        [&prompts[..], &follow_ups.map(|follow_up| follow_up.prompt())]
            .concat()
            .join("\n\n=====\n")
    );
}

#[test]
fn the_limit_counts_utf16_units() {
    for (character, fitting) in [("a", 20_000), ("é", 20_000), ("雨", 20_000), ("🐇", 10_000)] {
        let text = character.repeat(fitting);
        assert_eq!(flatten(&chat(&*text, json!({}))), (text.clone(), None));
        assert_eq!(flatten(&chat(format!("{text}."), json!({}))).1, Some(format!("{text}.")));
    }
}

#[test]
fn a_digest_keeps_the_current_request_and_the_latest_results() {
    let long = "x".repeat(30_000);
    let shown =
        |roles: &str| {
            let (content, _) = flatten(&history(roles, |index| {
                if index == 0 { long.clone() } else { format!("<{index}>") }
            }));
            Vec::from_iter((1..roles.len()).filter(|index| content.contains(&format!("<{index}>"))))
        };
    assert_eq!(shown("usuauuatatt"), [1, 4, 5, 8, 9, 10]);
    assert_eq!(shown("uatatu"), [3, 4, 5]);
    assert_eq!(shown("uatau"), [3, 4]);
}

#[test]
fn the_request_has_the_room_before_the_instructions_do() {
    let (question, system) = ("雨".repeat(19_000), format!("START{}END", "s".repeat(50_000)));
    let (content, _) = flatten(&history("su", |index| [&system, &question][index].clone()));
    assert!(content.contains(&question) && content.contains("START") && content.contains("END"));
    assert!((19_990..=20_000).contains(&units(&content)));
}

#[test]
fn long_messages_share_the_room_and_keep_both_ends() {
    let (content, _) = flatten(&history("uatt", |index| {
        format!("<{index}{}{index}>", "🐇".repeat([9, 9, 9000, 90_000][index]))
    }));
    let lengths = Vec::from_iter(content.split("[Result of").skip(1).map(units));
    assert!(["<0", "0>", "<2", "2>", "<3", "3>"].iter().all(|end| content.contains(end)));
    assert!(lengths.iter().all(|length| (9700..10_000).contains(length)), "{lengths:?}");
}

proptest! {
    #![proptest_config(seeded(24))]
    #[test]
    fn content_always_fits(
        roles in "[suat]{1,300}",
        size in 0..400usize,
        tools in 0..900usize,
        schema in 0..9000usize,
    ) {
        let mut request = history(&roles, |index| "a🐇雨".repeat(size * (index % 3)));
        request["tools"] = (0..tools).map(|index| json!({
            "function": {"name": format!("a_tool_with_a_long_name_{index}")},
        })).collect();
        request["response_format"] = json!({
            "type": "json_schema",
            "schema": {"title": "🐇".repeat(schema)},
        });
        prop_assert!(units(&flatten(&request).0) <= 20_000);
    }
}

/// Finding a part's place in the request for every note would take quadratic time.
#[test]
fn a_note_on_an_omitted_part_does_not_say_where_the_part_was() {
    let mut request = history("t", |_| String::new());
    request["messages"][0]["content"] =
        json!([{"type": "image_url", "image_url": "data:;base64,%"}]);
    assert!(
        flatten(&request)
            .0
            .contains("[This image_url part was omitted: `image_url`: it is not valid base64]")
    );
}

#[test]
fn of_very_many_results_the_latest_are_shown_whole() {
    let result = |index| format!("<{index:0100}>");
    let (content, _) = flatten(&history(&format!("ua{}", "t".repeat(2000)), result));
    assert!(content.contains(&result(0)) && content.contains(&result(2001)));
    assert!(!content.contains(&result(2)) && units(&content) <= 20_000);
}
