//! v1: one request, whose reply is the stream.

use std::sync::Arc;

use serde_json::{Value, json};

use super::http::{self, Answered, Frames, Request};
use super::rooms::Run;
use super::{Tabbit, pause, rules};

impl Tabbit {
    pub fn chat(self: &Arc<Self>, request: &Request) -> Answered {
        rules::check_signature(request)?;
        rules::check_fingerprint(request)?;
        let prompt = self.prompt(request, "", request.text("/selected_model")?)?;
        let room = match request.field("/chat_session_id", Some)? {
            Value::Null => self.state().new_room(),
            _ => request.text("/chat_session_id")?.into(),
        };
        let (frames, reply) = http::event_stream();
        match self.start_run(&room, prompt) {
            Ok(run) => _ = tokio::spawn(self.clone().stream_turn(run, frames)),
            Err(refusal) if refusal.body["code"] == 492 => {
                _ = frames.send(http::frame("error", &refusal.body));
            }
            Err(refusal) => return Err(refusal),
        }
        Ok(reply)
    }

    pub fn stop(&self, request: &Request) -> Answered {
        let room = request.text("/chat_session_id").or_else(|_| request.text("/room_id"))?;
        self.state().room(room)?.active_run = None;
        Ok(http::json(json!({})))
    }

    async fn stream_turn(self: Arc<Self>, run: Run, frames: Frames) {
        let send = |event: &str, data: Value| _ = frames.send(http::frame(event, &data));
        let ready = json!({
            "request_message_id": run.prompt_id,
            "chat_session_id": run.room,
            "parent_id": "",
        });
        send("ready", ready);
        send("message_start", json!({ "parent_id": run.prompt_id, "message_id": run.answer_id }));
        for piece in &run.answer.reasoning {
            self.with_room(&run, |room| room.turn_of(&run).map(|turn| turn.reasoning += piece));
            send("thinking", json!({ "reasoning_content": piece }));
        }
        if !run.answer.reasoning.is_empty() {
            send("thinking_finished", json!({}));
        }
        for piece in &run.answer.text {
            pause(self.options.pace).await;
            let written =
                self.with_room(&run, |room| room.turn_of(&run).map(|turn| turn.answer += piece));
            if written.is_none() {
                return send("cancel", json!({}));
            }
            send("message_chunk", json!({ "content": piece }));
        }
        self.with_room(&run, |room| room.active_run.take_if(|active| *active == run.id));
        send("message_finish", json!({ "message_id": run.answer_id }));
        send("title", json!({ "title": "Some numbers" }));
        send("finish", json!({}));
        send("close", json!({}));
    }
}
