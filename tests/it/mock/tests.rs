//! The gateway and the mock, which have never met, agree on both protocols.

use std::sync::Arc;

use serde_json::{Value, json};

use super::{Answer, Mock, Options, Question, cookie};
use crate::support::{Server, client, tabtape};

/// Says how often "needle" stands in the prompt's attachments.
fn needle_counter(question: &Question) -> Answer {
    let attachments = question.prompt.attachments.iter();
    let needles: usize = attachments
        .map(|attachment| String::from_utf8_lossy(&attachment.bytes).matches("needle").count())
        .sum();
    Answer::saying(&format!("我找到 {needles} needles."))
}

#[tokio::test]
async fn the_gateway_chats_and_uploads_through_the_mock() {
    for protocol in ["v1", "v3"] {
        let options = Options { model: Arc::new(needle_counter), ..Options::default() };
        let mock = Mock::start(options).await;
        let folder = tempfile::tempdir().unwrap();
        let mut serve = tabtape(folder.path());
        serve.args(["serve", "--upstream", &mock.url, "--protocol", protocol]);
        serve.env("TABBIT_COOKIE", cookie()).env("TABBIT_API_KEY", "test-key");
        let gateway = Server::start(&mut serve);

        for (prompt, expected) in
            [("Hi".into(), "我找到 0 needles."), ("needle ".repeat(5000), "我找到 5000 needles.")]
        {
            let message = json!({ "role": "user", "content": prompt });
            let request = client()
                .post(format!("{}/v1/chat/completions", gateway.url))
                .bearer_auth("test-key")
                .json(&json!({ "model": "Default", "messages": [message] }));
            let reply: Value = request.send().await.unwrap().json().await.unwrap();
            assert_eq!(reply["choices"][0]["message"]["content"], expected, "{protocol}: {reply}");
        }
        assert_eq!(mock.chats().len(), 2);
    }
}
