//! v3: a room's event stream, and the runs that write to it.

use std::sync::Arc;

use serde_json::{Value, json};

use super::http::{self, Answered, Refusal, Request};
use super::rooms::{Room, Run};
use super::{Tabbit, pause, rules};

const LAST_EVENT: &str = "room_reset_required";

impl Tabbit {
    pub fn join(&self, room_id: &str, request: &Request) -> Answered {
        rules::check_signature(request)?;
        rules::check_fingerprint(request)?;
        let cursor = request.field("/last_event_id", Some)?.as_str();
        let mut state = self.state();
        let room = state.room(room_id)?;
        let events = match cursor {
            None => room.snapshot(room_id),
            Some(cursor) => room.events_after(cursor)?,
        };
        let (frames, reply) = http::event_stream();
        for event in &events {
            _ = frames.send(frame(event));
            if event["event_type"] == LAST_EVENT {
                return Ok(reply);
            }
        }
        room.listeners.push(frames);
        Ok(reply)
    }

    pub fn submit(self: &Arc<Self>, room: &str, request: &Request) -> Answered {
        rules::check_fingerprint(request)?;
        request.header("trace-id").ok_or_else(Refusal::welcome)?;
        request.text("/client_run_id")?;
        request.text("/client_message_id")?;
        let model = request.text("/input_payload/selected_model/0")?;
        let run = self.start_run(room, self.prompt(request, "/input_payload", model)?)?;
        let queued = json!({ "status": "QUEUED", "run_id": run.id });
        self.with_room(&run, |room| room.publish(&run.room, "run_queued", queued.clone()));
        tokio::spawn(self.clone().write_run(run));
        Ok(http::json(queued))
    }

    pub fn cancel(&self, room_id: &str, run: &str, request: &Request) -> Answered {
        request.text("/client_command_id")?;
        if request.text("/command_type")? != "cancel" {
            return Err(Refusal::invalid("body.command_type"));
        }
        let mut state = self.state();
        let room = state.room(room_id)?;
        if room.active_run.take_if(|active| active == run).is_some() {
            room.end_run(room_id, run, "run_cancelled", "CANCELLED");
        }
        Ok(http::json(json!({})))
    }

    async fn write_run(self: Arc<Self>, run: Run) {
        let chunk = |kind: &str, payload: Value| {
            json!({
                "chunk_type": kind,
                "chunk_payload": payload,
                "message_id": run.answer_id,
                "run_id": run.id,
            })
        };
        let mut events = vec![
            ("run_started", json!({ "status": "RUNNING", "run_id": run.id })),
            ("user_message_created", json!({ "message_id": run.prompt_id })),
            ("assistant_message_started", json!({ "message_id": run.answer_id, "run_id": run.id })),
        ];
        for piece in &run.answer.reasoning {
            let payload = chunk("thinking", json!({ "reasoning_content": piece }));
            events.push(("event_message_chunk", payload));
        }
        if !run.answer.reasoning.is_empty() {
            events.push(("event_message_chunk", chunk("thinking_finished", json!({}))));
        }
        for piece in &run.answer.text {
            let mut payload = chunk("message_chunk", json!({ "content": piece }));
            payload["delta"] = piece.as_str().into();
            events.push(("assistant_message_delta", payload));
        }
        events.push(("session_title_updated", json!({ "title": "Some numbers" })));
        let finished = json!({ "model_name": null, "message_id": run.answer_id });
        events.push(("assistant_message_finished", finished));

        for (kind, payload) in events {
            pause(self.options.pace).await;
            self.with_room(&run, |room| {
                let Some(turn) = room.turn_of(&run) else { return };
                let piece = &payload["chunk_payload"];
                turn.answer += piece["content"].as_str().unwrap_or_default();
                turn.reasoning += piece["reasoning_content"].as_str().unwrap_or_default();
                room.publish(&run.room, kind, payload);
            });
        }
        self.with_room(&run, |room| {
            if room.active_run.take_if(|active| *active == run.id).is_some() {
                room.end_run(&run.room, &run.id, "run_completed", "COMPLETED");
            }
        });
    }
}

impl Room {
    /// Its events go into the room's log, unseen by other listeners, so each can be a cursor.
    fn snapshot(&mut self, id: &str) -> Vec<Value> {
        let runs = self.active_run.iter().zip(self.turns.last()).map(|(run, turn)| {
            json!({ "status": "RUNNING", "run_id": run, "assistant_message_id": turn.answer_id })
        });
        let events = vec![
            envelope(id, "snapshot_begin", json!({})),
            envelope(id, "message_history", json!({ "messages": self.rows() })),
            envelope(id, "active_runs_snapshot", json!({ "runs": runs.collect::<Vec<_>>() })),
            envelope(id, "snapshot_end", json!({})),
        ];
        self.events.extend(events.iter().map(|event| json!({ "event_id": event["event_id"] })));
        events
    }

    fn events_after(&self, cursor: &str) -> Result<Vec<Value>, Refusal> {
        let position = self.events.iter().position(|event| event["event_id"] == cursor);
        let position = position.ok_or_else(|| Refusal::invalid("body.last_event_id"))?;
        let later = self.events[position + 1..].iter();
        Ok(later.filter(|event| event["event_type"].is_string()).cloned().collect())
    }

    fn publish(&mut self, id: &str, kind: &str, payload: Value) {
        let event = envelope(id, kind, payload);
        self.listeners.retain(|listener| listener.send(frame(&event)).is_ok());
        self.events.push(event);
    }

    fn end_run(&mut self, id: &str, run: &str, kind: &str, status: &str) {
        self.publish(id, kind, json!({ "status": status, "run_id": run }));
        let reset = json!({ "status": status, "reason": "terminal_snapshot_available" });
        self.publish(id, LAST_EVENT, reset);
        self.listeners.clear();
    }
}

fn envelope(room: &str, kind: &str, payload: Value) -> Value {
    json!({
        "event_type": kind,
        "payload": payload,
        "event_id": format!("ev{:012x}", rand::random::<u64>() >> 16),
        "created_at": "2026-12-24T09:15:00Z",
        "room_id": room,
    })
}

fn frame(event: &Value) -> String {
    let id = event["event_id"].as_str().unwrap();
    format!("id: {id}\n{}", http::frame(event["event_type"].as_str().unwrap(), event))
}
