//! What a session shows of its turns: the rows of its history, and the snapshot that opens a join.

use serde_json::Value;

use super::frame::{Frame, Kind};
use super::framing::{Chunking, Style};
use super::ids::{LiveIds, RecordedIds};
use super::pointer;
use super::recorded::RecordedTurn;
use super::route::Protocol;
use super::run::Run;
use super::wire::{EventRole, Rooms, Wire};
use crate::cassette::Response;

/// One message, as far as it has been sent.
#[derive(Default)]
struct Message {
    /// As recorded.
    id: String,
    text: String,
    reasoning: String,
}

/// The user's message in `run`, and then each of the model's.
fn messages(run: &Run) -> (Message, Vec<Message>) {
    let mut question = Message { text: run.prompt.clone(), ..Message::default() };
    let mut answers = Vec::<Message>::new();
    for frame in run.sent_frames() {
        match (&frame.kind, answers.last_mut()) {
            (Kind::Question(id), _) => question.id.clone_from(id),
            (Kind::Answer(id), _) => answers.push(Message { id: id.clone(), ..Message::default() }),
            (Kind::Text(text), Some(answer)) => answer.text += text,
            (Kind::Reasoning(text), Some(answer)) => answer.reasoning += text,
            _ => {}
        }
    }
    (question, answers)
}

/// A row for each message of `runs`.
pub(super) fn rows(runs: &[Run], wire: &Wire) -> Vec<Value> {
    let names = &wire.history;
    let mut rows = Vec::new();
    for run in runs {
        let (question, answers) = messages(run);
        let answers = answers.into_iter().map(|answer| ("assistant", answer));
        for (role, message) in [("user", question)].into_iter().chain(answers) {
            let mut row = Value::Null;
            pointer::put(&mut row, &names.message_id, run.salt.fresh(&message.id));
            pointer::put(&mut row, &names.role, role);
            pointer::put(&mut row, &names.text, message.text);
            pointer::put(&mut row, &names.reasoning, message.reasoning);
            rows.push(row);
        }
    }
    rows
}

fn active_row(run: &Run, wire: &Wire) -> Value {
    let names = &wire.history;
    let answer = messages(run).1.pop().map(|answer| run.salt.fresh(&answer.id));
    let mut row = Value::Null;
    pointer::put(&mut row, &names.run_id, run.id());
    pointer::put(&mut row, &names.run_status, "RUNNING");
    pointer::put(&mut row, &names.run_answer, answer);
    row
}

/// The start of a join: the snapshot of the `plain` turn, with the rows of `runs` and `active`.
pub(super) fn snapshot(
    plain: &RecordedTurn,
    runs: &[Run],
    active: Option<&Run>,
    ids: LiveIds,
    wire: &Wire,
) -> Response {
    let chat = wire.chat(Protocol::V3);
    let with_rows = |frame: &Frame, role: &EventRole, rows: Vec<Value>| {
        let mut event = frame.decode();
        role.fill(&mut event.data, &rows.into());
        // The rows have live ids already, and a prompt that equals a recorded id is still a prompt.
        let session = RecordedIds { session: plain.ids.session.clone(), ..<_>::default() };
        Frame::new(event.reissue(chat, &role.event, ""), chat, &session)
    };
    let Rooms { history, active_runs, .. } = &wire.rooms;
    let fill = |frame: &Frame| match frame.name() {
        _ if runs.is_empty() => frame.clone(),
        name if name == history.event => with_rows(frame, history, rows(runs, wire)),
        name if name == active_runs.event => {
            with_rows(frame, active_runs, Vec::from_iter(active.map(|run| active_row(run, wire))))
        }
        _ => frame.clone(),
    };
    let frames = Vec::from_iter(plain.snapshot.iter().map(fill));
    let chunks = Style::default().render(&frames, ids, Chunking::Recorded);
    Response { chunks, ..plain.join_head.clone() }
}
