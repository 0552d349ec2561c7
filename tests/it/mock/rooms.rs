//! What v1 and v3 share: rooms, their history, and the start and end of a turn.

use serde_json::{Value, json};

use super::http::{self, Answered, Frames, Refusal, Reply, Request};
use super::{Answer, Prompt, Question, State, Tabbit, Turn, new_id};

#[derive(Default)]
pub struct Room {
    pub turns: Vec<Turn>,
    /// The run that is writing the last turn's answer.
    pub active_run: Option<String>,
    /// The v3 events so far.
    pub events: Vec<Value>,
    /// The v3 streams that are open.
    pub listeners: Vec<Frames>,
}

/// A turn that has been accepted.
pub struct Run {
    pub id: String,
    pub room: String,
    pub prompt_id: String,
    pub answer_id: String,
    pub answer: Answer,
}

impl Room {
    pub fn rows(&self) -> Vec<Value> {
        let row = |id: &str, role: &str, content: &str, reasoning: &str| json!({ "role": role, "message_id": id, "content": content, "reasoning_content": reasoning });
        let mut rows = Vec::new();
        for turn in &self.turns {
            rows.push(row(&turn.prompt_id, "user", &turn.prompt.content, ""));
            rows.push(row(&turn.answer_id, "assistant", &turn.answer, &turn.reasoning));
        }
        rows
    }

    /// The turn that `run` is writing, unless the run was stopped.
    pub fn turn_of(&mut self, run: &Run) -> Option<&mut Turn> {
        let is_active = self.active_run.as_ref() == Some(&run.id);
        self.turns.last_mut().filter(|_| is_active)
    }
}

impl State {
    pub fn room(&mut self, id: &str) -> Result<&mut Room, Refusal> {
        self.rooms.get_mut(id).ok_or_else(Refusal::no_such_room)
    }

    pub fn new_room(&mut self) -> String {
        let id = new_id();
        self.rooms.insert(id.clone(), Room::default());
        id
    }
}

impl Tabbit {
    pub fn create_room(&self, field: &str) -> Reply {
        http::json(json!({ field: self.state().new_room() }))
    }

    pub fn history(&self, room: &str) -> Answered {
        let messages = self.state().room(room)?.rows();
        Ok(http::json(json!({ "messages": messages, "id": room })))
    }

    /// Reads the prompt whose fields stand under `parent` in the request's body.
    pub fn prompt(&self, request: &Request, parent: &str, model: &str) -> Result<Prompt, Refusal> {
        let content = request.text(&format!("{parent}/content"))?;
        let references = request.field(&format!("{parent}/references"), Value::as_array)?;
        let attachments = references.iter().map(|reference| self.attachment(reference));
        let attachments = attachments.collect::<Result<_, _>>()?;
        Ok(Prompt { model: model.into(), content: content.into(), attachments })
    }

    pub fn start_run(&self, room_id: &str, prompt: Prompt) -> Result<Run, Refusal> {
        let mut state = self.state();
        let room = state.room(room_id)?;
        if room.active_run.is_some() {
            return Err(Refusal::busy());
        }
        if prompt.content.encode_utf16().count() > self.options.length_limit {
            return Err(Refusal::welcome());
        }
        let answer = (self.options.model)(&Question { prompt: &prompt, earlier: &room.turns });
        let run = Run {
            id: new_id(),
            room: room_id.into(),
            prompt_id: new_id(),
            answer_id: new_id(),
            answer,
        };
        room.active_run = Some(run.id.clone());
        room.turns.push(Turn {
            prompt,
            answer: String::new(),
            reasoning: String::new(),
            prompt_id: run.prompt_id.clone(),
            answer_id: run.answer_id.clone(),
        });
        Ok(run)
    }

    pub fn with_room<T>(&self, run: &Run, change: impl FnOnce(&mut Room) -> T) -> T {
        change(self.state().rooms.get_mut(&run.room).expect("no room is ever removed"))
    }
}
