//! What the Responses API brings back from its store.

use std::sync::Arc;

use serde_json::{Value, json};

use super::rig::{Answered, Gateway, KEY};
use crate::mock::{Answer, Mock, Options, Question};
use crate::support::client;

#[tokio::test]
async fn references_to_one_answer_add_up_to_a_limit() {
    let model = Arc::new(|_: &Question| Answer::saying(&"a".repeat(100_000)));
    let mock = Mock::start(Options { model, ..Options::default() }).await;
    let gateway = Gateway::start(&mock.url, &[]);
    let respond = async |input: Value| {
        let request = client().post(format!("{}/v1/responses", gateway.server.url));
        let body = json!({"model": "Default", "input": input});
        Answered::to(request.bearer_auth(KEY).json(&body)).await
    };
    let first = respond(json!("Hi")).await;
    let reference = json!({"type": "item_reference", "id": first.body["output"][0]["id"]});
    let refusal = respond(vec![reference; 700].into()).await;
    refusal.assert_error("context_length_exceeded", &["its references are over the limit"]);
}
