//! What `serve` makes of a probe's results: continued sessions, and prompts that are too long.

use std::sync::Arc;

use serde_json::{Value, json};
use tabtape::tabbit::Measured;

use super::first_word::steps;
use super::rig::{Gateway, image, user};
use crate::mock::{Answer, Mock, Options, Question, Turn};

const CALL: &str =
    r#"<dsh_function_call>{"name":"run","arguments":{"line":"cd a && ls"}}</dsh_function_call>"#;
/// It is a whole number of tokens long.
const JSON: &str = r#"{"a":10}"#;

/// A model that remembers 100 KB of anything.
fn able() -> Measured {
    Measured {
        recalls_turns: Some(true),
        recalls_attachments: Some(true),
        session_bytes: Some(100_000),
        ..Measured::default()
    }
}

/// Calls a tool, says nothing or turns to JSON when told to, and otherwise agrees.
fn model(question: &Question) -> Answer {
    let owes_json = question.earlier.iter().any(|turn| turn.prompt.content.contains("say JSON"));
    Answer::saying(match &question.prompt.content {
        content if content.contains("say CALL") => CALL,
        content if content.contains("say FAIL") => "",
        _ if owes_json => JSON,
        _ => "Very well.",
    })
}

struct Rig {
    mock: Mock,
    gateway: Gateway,
}

impl Rig {
    async fn start(measured: Measured, flags: &[&str]) -> Self {
        let mock = Mock::start(Options { model: Arc::new(model), ..Options::default() }).await;
        let folder = tempfile::tempdir().unwrap();
        let profile = folder.path().join("home/profiles/default");
        std::fs::create_dir_all(&profile).unwrap();
        let results = json!({"version": 1, "origins": {&mock.url: {"Default": measured}}});
        std::fs::write(profile.join("probe.yaml"), results.to_string()).unwrap();
        let gateway = Gateway::start_in(folder, &mock.url, flags, |_| {});
        Self { mock, gateway }
    }

    /// Adds a user's message to `request`, sends it, and adds the answer.
    async fn say(&self, request: &mut Value, content: impl Into<Value>) {
        self.send(request, user(content)).await;
    }

    async fn send(&self, request: &mut Value, message: Value) {
        request["messages"].as_array_mut().unwrap().push(message);
        let answered = self.gateway.post(request.clone()).await;
        assert_eq!(answered.status, 200, "{answered:?}");
        let answer = answered.body["choices"][0]["message"].clone();
        request["messages"].as_array_mut().unwrap().push(answer);
    }

    /// The number of turns in each chat, the longest first.
    fn lengths(&self) -> Vec<usize> {
        let mut lengths = Vec::from_iter(self.mock.chats().iter().map(Vec::len));
        lengths.sort_by(|a, b| b.cmp(a));
        lengths
    }

    fn longest_chat(&self) -> Vec<Turn> {
        self.mock.chats().into_iter().max_by_key(Vec::len).unwrap()
    }
}

fn conversation() -> Value {
    json!({"messages": [], "tools": [{"type": "function", "function": {"name": "run"}}]})
}

#[tokio::test]
async fn a_request_that_only_extends_a_conversation_sends_what_is_new() {
    let rig = Rig::start(able(), &[]).await;
    let mut request = conversation();
    rig.say(&mut request, vec![json!({"type": "text", "text": "ALPHA"}), image("one")]).await;
    rig.say(&mut request, vec![json!({"type": "text", "text": "BRAVO"}), image("two")]).await;
    rig.say(&mut request, "CHARLIE").await;
    assert_eq!(rig.lengths(), [3]);
    let words = ["ALPHA", "BRAVO", "CHARLIE", "Very well"];
    let files = [&["one"][..], &["two"], &[]];
    for (index, Turn { prompt, .. }) in rig.longest_chat().into_iter().enumerate() {
        let held = Vec::from_iter(words.into_iter().filter(|word| prompt.content.contains(word)));
        assert_eq!(held, [words[index]]);
        let attached = Vec::from_iter(prompt.attachments.into_iter().map(|file| file.bytes));
        assert_eq!(attached, files[index]);
    }
    // The first two turns' rooms, the spare's, and one ahead of each turn after that.
    assert!(steps(&rig.mock).iter().filter(|step| *step == "join").count() <= 5);
}

#[tokio::test]
async fn an_edit_or_other_tools_start_afresh_with_the_whole_conversation() {
    for (pointer, value) in [
        ("/messages/0/content", json!("ALPHA, edited")),
        ("/messages/1/content", json!("Not at all.")),
        ("/tools/0/function/name", json!("walk")),
    ] {
        let rig = Rig::start(able(), &[]).await;
        let mut request = conversation();
        rig.say(&mut request, "ALPHA").await;
        *request.pointer_mut(pointer).unwrap() = value;
        rig.say(&mut request, "BRAVO").await;
        assert_eq!(rig.lengths(), [1, 1], "{pointer}");
        assert!(rig.mock.chats().iter().all(|chat| chat[0].prompt.content.contains("ALPHA")));
    }
}

#[tokio::test]
async fn a_fork_never_sees_the_other_branch() {
    let rig = Rig::start(able(), &[]).await;
    let mut left = conversation();
    rig.say(&mut left, "ALPHA").await;
    let mut right = left.clone();
    for _ in 0..2 {
        tokio::join!(rig.say(&mut left, "LEFT"), rig.say(&mut right, "RIGHT"));
    }
    assert_eq!(rig.lengths(), [3, 2]);
    for chat in rig.mock.chats() {
        let all = String::from_iter(chat.into_iter().map(|turn| turn.prompt.content));
        assert!(all.contains("ALPHA") && all.contains("LEFT") != all.contains("RIGHT"), "{all}");
    }
}

#[tokio::test]
async fn a_session_is_given_up_after_a_failure_or_an_answer_that_was_cut() {
    let rig = Rig::start(able(), &[]).await;
    let mut request = conversation();
    rig.say(&mut request, "ALPHA").await;
    let mut failing = request.clone();
    failing["messages"].as_array_mut().unwrap().push(user("say FAIL"));
    assert_eq!(rig.gateway.post(failing).await.status, 502);
    request["stop"] = json!("well");
    rig.say(&mut request, "BRAVO").await;
    rig.say(&mut request, "CHARLIE").await;
    assert_eq!(rig.lengths(), [2, 1, 1]);
}

#[tokio::test]
async fn a_call_that_the_agent_tidied_is_shown_as_it_was_run() {
    for (arguments, is_shown) in
        [(json!({"line": "cd a && ls", "default": 1}), false), (json!({"line": "TIDIED"}), true)]
    {
        let rig = Rig::start(able(), &[]).await;
        let mut request = conversation();
        rig.say(&mut request, "say CALL").await;
        let call = &mut request["messages"][1]["tool_calls"][0];
        call["function"]["arguments"] = arguments.to_string().into();
        let result = json!({"role": "tool", "tool_call_id": call["id"], "content": "RESULT"});
        rig.send(&mut request, result).await;
        let second = rig.longest_chat().remove(1).prompt.content;
        assert!(second.contains("RESULT") && !second.contains("cd a"), "{second}");
        assert_eq!(second.contains("TIDIED"), is_shown);
    }
}

#[tokio::test]
async fn nothing_is_continued_that_the_probe_did_not_show() {
    let long = "word ".repeat(8000);
    let forgets_files = Measured { recalls_attachments: Some(false), ..able() };
    for (measured, flags, content, lengths) in [
        (Measured::default(), &[][..], "Hi", &[1, 1, 1][..]),
        (Measured { recalls_turns: Some(false), ..able() }, &[], "Hi", &[1, 1, 1]),
        (able(), &["--ignore-probe"], "Hi", &[1, 1, 1]),
        (able(), &["--protocol", "v1"], "Hi", &[1, 1, 1]),
        (forgets_files.clone(), &[], "Hi", &[3]),
        (forgets_files, &[], &long, &[1, 1, 1]),
        (Measured { session_bytes: Some(130_000), ..able() }, &[], &long, &[2, 1]),
    ] {
        let rig = Rig::start(measured.clone(), flags).await;
        let mut request = conversation();
        for _ in 0..3 {
            rig.say(&mut request, content).await;
        }
        assert_eq!(rig.lengths(), lengths, "{measured:?} {flags:?}");
    }
}

#[tokio::test]
async fn usage_counts_the_whole_conversation_however_little_is_sent() {
    let rig = Rig::start(able(), &[]).await;
    let mut request = conversation();
    rig.say(&mut request, "word ".repeat(3000)).await;
    request["messages"].as_array_mut().unwrap().push(user("Go on."));
    let usage = &rig.gateway.post(request).await.body["usage"];
    assert_eq!(rig.lengths(), [2]);
    assert!(usage["prompt_tokens"].as_u64() > Some(3750), "{usage}");
}

#[tokio::test]
async fn a_prompt_past_what_the_model_reads_is_too_long() {
    let measured = Measured {
        attachment_read_bytes: Some(32_000),
        attachment_cut_bytes: Some(50_000),
        ..Measured::default()
    };
    let rig = Rig::start(measured, &[]).await;
    assert_eq!(rig.gateway.ask("a".repeat(32_000)).await.status, 200);
    let phrases = ["prompt is too long: 8001 tokens > 8000 maximum", "32000 bytes"];
    rig.gateway.ask("a".repeat(32_001)).await.assert_error("context_length_exceeded", &phrases);
    assert_eq!(rig.lengths(), [1]);
}

#[tokio::test]
async fn a_call_with_another_id_is_not_the_session_s_answer() {
    let rig = Rig::start(able(), &[]).await;
    let mut request = conversation();
    rig.say(&mut request, "say CALL").await;
    request["messages"][1]["tool_calls"][0]["id"] = json!("other");
    rig.send(&mut request, json!({"role": "tool", "tool_call_id": "other", "content": "a"})).await;
    assert_eq!(rig.lengths(), [1, 1]);
}

#[tokio::test]
async fn a_session_that_answered_a_prefill_is_not_continued() {
    let rig = Rig::start(able(), &[]).await;
    let mut request = json!({"messages": [user("ALPHA")]});
    rig.send(&mut request, json!({"role": "assistant", "content": "Well,", "prefix": true})).await;
    rig.say(&mut request, "BRAVO").await;
    assert_eq!(rig.lengths(), [1, 1]);
}

#[tokio::test]
async fn a_session_s_size_counts_its_answers_and_repairs() {
    let two_requests = async |session_bytes| {
        let rig = Rig::start(Measured { session_bytes: Some(session_bytes), ..able() }, &[]).await;
        let mut request = json!({"messages": [], "response_format": {"type": "json_object"}});
        rig.say(&mut request, "say JSON when told again").await;
        rig.say(&mut request, "BRAVO").await;
        rig
    };
    let turns = two_requests(100_000).await.longest_chat();
    let prompts: usize = turns.iter().map(|turn| turn.prompt.content.len()).sum();
    let size = prompts + JSON.len();
    assert_eq!(two_requests(size).await.lengths(), [3]);
    assert_eq!(two_requests(size - 1).await.lengths(), [2, 2]);
}
