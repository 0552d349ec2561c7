//! What is kept of an answer when one of its calls has to be asked for again.

use std::sync::Arc;

use serde_json::json;

use super::rig::{Gateway, user};
use crate::mock::{Answer, Mock, Options, Question};

#[tokio::test]
async fn unreadable_json_does_not_cost_the_call_before_it() {
    let model = Arc::new(|question: &Question| {
        let calls = if question.earlier.is_empty() {
            r#"{"name":"read","arguments":{"path":"a"}} {"name":"read","arguments":{"path":}}"#
        } else {
            r#"{"name":"read","arguments":{"path":"b"}}"#
        };
        Answer::saying(&format!("<dsh_function_call>{calls}</dsh_function_call>"))
    });
    let mock = Mock::start(Options { model, ..Options::default() }).await;
    let gateway = Gateway::start(&mock.url, &[]);
    let tool = json!({"type": "function", "function": {"name": "read"}});
    let answer = gateway.post(json!({"messages": [user("Read both.")], "tools": [tool]})).await;
    let calls = answer.body["choices"][0]["message"]["tool_calls"].as_array().unwrap();
    let arguments = Vec::from_iter(calls.iter().map(|call| &call["function"]["arguments"]));
    assert_eq!(arguments, [r#"{"path":"a"}"#, r#"{"path":"b"}"#]);
}
