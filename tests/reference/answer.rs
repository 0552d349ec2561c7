//! A chat completion, whole or as a stream.

use std::sync::Arc;
use std::time::{SystemTime, UNIX_EPOCH};

use bytes::Bytes;
use futures_util::{StreamExt, stream};
use http::Response;
use http_body_util::{BodyExt, StreamBody};
use hyper::body::Frame;
use serde_json::{Value, json};
use tokio::sync::mpsc;

use super::designs::Delivery;
use super::server::{Reply, whole};
use super::{Failure, Fault, Gateway, prompt, tabbit, tools};

enum Output {
    Accepted,
    Text(String),
    /// The answer is whole, and makes these calls.
    Finished(Vec<Value>),
    Failed(Failure),
}

type Outputs = mpsc::UnboundedSender<Output>;

impl Gateway {
    pub(super) async fn complete(self: &Arc<Self>, request: Value) -> Result<Reply, Failure> {
        let is_stream = request["stream"] == true;
        let mut head = json!({
            "id": format!("chatcmpl-{}", tabbit::uuid()),
            "object": if is_stream { "chat.completion.chunk" } else { "chat.completion" },
            "model": request["model"],
        });
        if !self.has(Fault::NoCreated) {
            head["created"] =
                SystemTime::now().duration_since(UNIX_EPOCH).unwrap().as_secs().into();
        }
        let (outputs, mut receiver) = mpsc::unbounded_channel();
        let gateway = self.clone();
        tokio::spawn(async move {
            tokio::select! {
                result = gateway.produce(&request, &outputs) => {
                    _ = outputs.send(result.map_or_else(Output::Failed, Output::Finished));
                }
                () = outputs.closed() => {}
            }
        });

        let delivery = if is_stream { self.design.delivery } else { Delivery::Buffered };
        let mut early = Vec::new();
        while let Some(output) = receiver.recv().await {
            let is_time = match output {
                Output::Failed(failure) => return Err(failure),
                Output::Accepted => delivery == Delivery::OnAcceptance,
                Output::Text(_) => delivery != Delivery::Buffered,
                Output::Finished(_) => true,
            };
            early.push(output);
            if is_time {
                break;
            }
        }
        if !is_stream {
            return Ok(whole(200, &completion(head, early)));
        }
        let gateway = self.clone();
        let later = stream::poll_fn(move |context| receiver.poll_recv(context));
        let frames = stream::iter(early).chain(later).map(move |output| {
            Ok(Frame::data(Bytes::from(gateway.spoil_encoding(gateway.frames(&head, output)))))
        });
        let reply = Response::builder()
            .header("content-type", "text/event-stream")
            .header("cache-control", "no-cache");
        Ok(reply.body(StreamBody::new(frames).boxed_unsync()).unwrap())
    }

    /// Sends the answer's text to `outputs`, and returns its calls.
    async fn produce(&self, request: &Value, outputs: &Outputs) -> Result<Vec<Value>, Failure> {
        let tools = prompt::offered_tools(request)?;
        let prompt = self.flatten(request, &tools)?;
        let model = self.check_request(request).await?;
        let mut turn = self.start_turn(model, prompt).await?;
        _ = outputs.send(Output::Accepted);
        let say = |text: String| {
            if !text.is_empty() {
                _ = outputs.send(Output::Text(text));
            }
        };
        let mut held = String::new();
        while let Some(text) = turn.next().await? {
            if tools.is_empty() {
                say(text);
            } else {
                held += &text;
                say(tools::take_plain_text(&mut held));
            }
        }
        let (text, mut calls) = self.take_calls(&held, &tools)?;
        if calls.is_empty() && prompt::demands_a_call(request) {
            return Err(Failure::upstream("the model made no call"));
        }
        if calls.len() > 1 && request["parallel_tool_calls"] == false {
            if self.design.refuses_extra_calls {
                return Err(Failure::upstream("the model made more than one call"));
            }
            calls.truncate(1);
        }
        say(text);
        Ok(calls)
    }

    /// The model to ask, if the request is one that this gateway can keep to.
    async fn check_request<'a>(&self, request: &'a Value) -> Result<&'a str, Failure> {
        if self.memory().is_disabled {
            return Err(Failure::new(503, "no_account", "the account is disabled"));
        }
        if request["n"].as_u64().is_some_and(|choices| choices != 1) {
            return Err(Failure::request("n can only be 1"));
        }
        let model = request["model"].as_str().ok_or(Failure::request("model is required"))?;
        if !self.models().await?.iter().any(|name| name == model) && !self.has(Fault::AnyModel) {
            return Err(Failure::new(404, "model_not_found", format!("there is no model {model}")));
        }
        Ok(model)
    }

    fn frames(&self, head: &Value, output: Output) -> String {
        let chunk = |delta: Value, finish_reason: Option<&str>| {
            let mut chunk = head.clone();
            chunk["choices"] =
                json!([{ "index": 0, "delta": delta, "finish_reason": finish_reason }]);
            format!("data: {chunk}\n\n")
        };
        match output {
            Output::Accepted => chunk(json!({ "role": "assistant", "content": "" }), None),
            Output::Text(text) => chunk(json!({ "content": text }), None),
            Output::Failed(failure) => format!("data: {}\n\n", self.error(&failure)),
            Output::Finished(calls) => {
                let mut frames = String::new();
                for (index, mut call) in calls.iter().cloned().enumerate() {
                    call["index"] = index.into();
                    frames += &chunk(json!({ "tool_calls": [call] }), None);
                }
                frames += &chunk(json!({}), Some(finish_reason(&calls)));
                if !self.has(Fault::NoDone) {
                    frames += "data: [DONE]\n\n";
                }
                frames
            }
        }
    }
}

fn completion(mut head: Value, outputs: Vec<Output>) -> Value {
    let mut text: Option<String> = None;
    let mut calls = Vec::new();
    for output in outputs {
        match output {
            Output::Text(piece) => text.get_or_insert_default().push_str(&piece),
            Output::Finished(made) => calls = made,
            Output::Accepted | Output::Failed(_) => {}
        }
    }
    let finish_reason = finish_reason(&calls);
    let mut message = json!({ "role": "assistant", "content": text, "refusal": null });
    if !calls.is_empty() {
        message["tool_calls"] = calls.into();
    }
    head["choices"] = json!([{
        "index": 0,
        "message": message,
        "finish_reason": finish_reason,
        "logprobs": null,
    }]);
    head
}

fn finish_reason(calls: &[Value]) -> &'static str {
    if calls.is_empty() { "stop" } else { "tool_calls" }
}
