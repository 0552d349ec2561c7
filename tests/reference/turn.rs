//! One turn, on v1 or v3, as pieces of text.

use serde_json::{Value, json};

use super::designs::Protocol;
use super::events::{Event, Events};
use super::tabbit::{text, uuid};
use super::{Failure, Fault, Gateway};

pub struct Turn<'a> {
    gateway: &'a Gateway,
    events: Events<'a>,
    /// The run, on v3.
    run: Option<String>,
    /// The rows of v3's snapshot.
    history: Vec<Value>,
    previous_delta: String,
    has_text: bool,
}

enum Step {
    Text(String),
    Nothing,
    Finished,
}

impl Gateway {
    pub(super) async fn start_turn(
        &self,
        model: &str,
        prompt: String,
    ) -> Result<Turn<'_>, Failure> {
        let session = self.session().await?;
        let (content, references) = self.fit(prompt, session.as_deref()).await?;
        let html = content.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
        let mut input = json!({
            "content": content,
            "references": references,
            "metadatas": { "html_content": format!("<p>{html}</p>") },
            "task_name": "chat",
            "agent_mode": false,
        });
        let (stream, run) = if self.design.protocol == Protocol::V1 {
            input["chat_session_id"] = session.into();
            input["selected_model"] = model.into();
            input["message_id"] = Value::Null;
            input["parallel_group_id"] = Value::Null;
            let extras = json!({ "type": "tab", "url": "" });
            input["entity"] =
                json!({ "key": "d41d8cd98f00b204e9800998ecf8427e", "extras": extras });
            (self.post("/api/v1/chat/completion", input).await?, None)
        } else {
            input["selected_model"] = json!([model]);
            input["parent_message_id"] = Value::Null;
            input["page_info_list"] = json!([]);
            input["is_mobile"] = false.into();
            let room = format!("/api/v3/chat/rooms/{}", session.unwrap());
            if self.design.protocol == Protocol::V3JoinFirst {
                (self.join(&room).await?, Some(self.submit(&room, input).await?))
            } else {
                let run = self.submit(&room, input).await?;
                (self.join(&room).await?, Some(run))
            }
        };
        Ok(Turn {
            gateway: self,
            events: Events::new(self, stream),
            run,
            history: Vec::new(),
            previous_delta: String::new(),
            has_text: false,
        })
    }

    async fn join(&self, room: &str) -> Result<reqwest::Response, Failure> {
        let body = json!({
            "page_instance_id": uuid(),
            "device_id_hash": null,
            "surface": "session",
            "last_event_id": null,
        });
        self.post(&format!("{room}/join"), body).await
    }

    async fn submit(&self, room: &str, input: Value) -> Result<String, Failure> {
        let id = format!("tab_{}", uuid());
        let body = json!({ "client_run_id": id, "client_message_id": id, "input_payload": input });
        text(&self.post(&format!("{room}/runs"), body).await?.json().await?, "run_id")
    }
}

impl Turn<'_> {
    /// The next piece of text, or `None` once the answer is whole.
    pub async fn next(&mut self) -> Result<Option<String>, Failure> {
        loop {
            let step = match self.events.next().await {
                None if self.gateway.has(Fault::CutIsSuccess) => Step::Finished,
                None => return Err(Failure::upstream("Tabbit's stream ended early")),
                Some(event) if self.run.is_some() => self.read_v3(event)?,
                Some(event) => self.read_v1(event)?,
            };
            match step {
                Step::Text(delta) if !delta.is_empty() => {
                    let text = self.gateway.spoil_delta(&delta, &self.previous_delta);
                    self.previous_delta = delta;
                    self.has_text = true;
                    return Ok(Some(text));
                }
                Step::Finished if self.has_text => return Ok(None),
                Step::Finished => return Err(Failure::upstream("Tabbit's answer was empty")),
                Step::Text(_) | Step::Nothing => {}
            }
        }
    }

    fn read_v1(&self, event: Event) -> Result<Step, Failure> {
        let data = || event.data.as_ref().ok_or(Failure::upstream("an event is not JSON"));
        match event.name.as_str() {
            "" | "message" | "message_chunk" => Ok(piece(&data()?["content"])),
            "thinking" if self.gateway.has(Fault::ReasoningAsText) => {
                Ok(piece(&data()?["reasoning_content"]))
            }
            "finish" => Ok(Step::Finished),
            "error" => Err(self.gateway.refusal(200, data()?)),
            "trigger_retry" | "trigger_fallback" if !self.has_text => Ok(Step::Nothing),
            "cancel" | "risky" | "trigger_retry" | "trigger_fallback" => {
                Err(Failure::upstream(format!("Tabbit ended the turn with {}", event.name)))
            }
            _ => Ok(Step::Nothing),
        }
    }

    fn read_v3(&mut self, event: Event) -> Result<Step, Failure> {
        let data = event.data.ok_or(Failure::upstream("an event is not JSON"))?;
        let payload = &data["payload"];
        if payload["run_id"].as_str().is_some_and(|run| Some(run) != self.run.as_deref()) {
            return Ok(Step::Nothing);
        }
        let chunk = &payload["chunk_payload"];
        match data["event_type"].as_str().unwrap_or(&event.name) {
            "message_history" => {
                self.history = payload["messages"].as_array().cloned().unwrap_or_default();
                Ok(Step::Nothing)
            }
            "active_runs_snapshot" => Ok(self.text_so_far(payload)),
            "assistant_message_delta" if payload["delta"].is_string() => {
                Ok(piece(&payload["delta"]))
            }
            "assistant_message_delta" => Ok(piece(&chunk["content"])),
            "event_message_chunk" if payload["chunk_type"] == "content" => {
                Ok(piece(&chunk["content"]))
            }
            "event_message_chunk" if self.gateway.has(Fault::ReasoningAsText) => {
                Ok(piece(&chunk["reasoning_content"]))
            }
            "run_completed" => Ok(Step::Finished),
            "error" if data["code"].is_number() => Err(self.gateway.refusal(200, &data)),
            "error" | "run_failed" | "run_cancelled" | "run_paused" | "run_error" => {
                Err(self.gateway.refusal(200, payload))
            }
            _ => Ok(Step::Nothing),
        }
    }

    /// What our run wrote before a late join.
    fn text_so_far(&self, snapshot: &Value) -> Step {
        let mut runs = snapshot["runs"].as_array().into_iter().flatten();
        match runs.find(|run| run["run_id"].as_str() == self.run.as_deref()) {
            Some(run) => {
                let is_ours = |row: &&Value| row["message_id"] == run["assistant_message_id"];
                self.history
                    .iter()
                    .find(is_ours)
                    .map_or(Step::Nothing, |row| piece(&row["content"]))
            }
            None => Step::Nothing,
        }
    }
}

fn piece(text: &Value) -> Step {
    text.as_str().map_or(Step::Nothing, |text| Step::Text(text.into()))
}
