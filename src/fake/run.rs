//! One turn being played: how far it has got, and what its next connection gets.

use std::mem;
use std::sync::Arc;

use super::frame::{Frame, Kind};
use super::framing::{Chunking, Style};
use super::ids::{LiveIds, Salt};
use super::plan::Rejoin;
use super::recorded::{RecordedTurn, Step};
use crate::cassette::{Ending, Response};
use crate::replay::{Fault, Timing, prepare};

/// It holds no bytes of its own, so a session that is only remembered is small.
pub(super) struct Run {
    pub turn: Arc<RecordedTurn>,
    pub salt: Salt,
    pub prompt: String,
    pub chunking: Chunking,
    pub timing: Timing,
    /// For the first connection only, so that a client can recover.
    pub faults: Vec<Fault>,
    /// How many steps may pass until the run is released.
    pub gate: Option<usize>,
    /// How many steps have been sent or put in a snapshot.
    pub sent: usize,
    pub state: State,
    /// The step with which the current connection starts.
    connection: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum State {
    /// No connection has carried any of it.
    Unsent,
    Running,
    /// A connection has ended, and the next one goes on in this way.
    Interrupted(Rejoin),
    /// All its steps have been sent.
    Over,
    /// A client stopped it.
    Stopped,
}

impl Run {
    pub fn new(turn: Arc<RecordedTurn>, salt: Salt, timing: Timing) -> Self {
        Self {
            turn,
            salt,
            prompt: String::new(),
            chunking: Chunking::Recorded,
            timing,
            faults: Vec::new(),
            gate: None,
            sent: 0,
            state: State::Unsent,
            connection: 0,
        }
    }

    /// The id by which clients know a v3 run.
    pub fn id(&self) -> Option<String> {
        self.turn.ids.run.as_ref().map(|recorded| self.salt.fresh(recorded))
    }

    /// The reply to its submit, without any events of the answer.
    pub fn submit_reply(&self, session: &str) -> Response {
        let ids = LiveIds { session, salt: self.salt };
        let chunks = Style::default().render(&self.turn.submit_body, ids, Chunking::Recorded);
        Response { chunks, ..self.turn.submit_head.clone() }
    }

    /// The events that have been sent or put in a snapshot.
    pub fn sent_frames(&self) -> impl DoubleEndedIterator<Item = &Frame> {
        self.turn.steps[..self.sent].iter().filter_map(Step::frame)
    }

    /// How many steps come up to and include the event that `cursor` names.
    pub fn after(&self, cursor: &str) -> Option<usize> {
        let is_cursor = |step: &Step| {
            let id = step.frame().and_then(|frame| frame.id.as_ref());
            id.is_some_and(|id| self.salt.fresh(id) == cursor)
        };
        self.turn.steps.iter().position(is_cursor).map(|at| at + 1)
    }

    /// Lets the run go on with no listener, past `pieces` more of its text.
    pub fn miss_text(&mut self, pieces: usize) {
        let coming = self.turn.text_steps().into_iter().filter(|at| *at >= self.sent);
        let after = coming.take(pieces).last().map_or(self.sent, |last| last + 1);
        self.sent = after.min(self.limit()).max(self.sent);
    }

    /// How many pieces of text are still to come.
    pub fn text_left(&self) -> usize {
        self.turn.text_steps().into_iter().filter(|at| *at >= self.sent).count()
    }

    /// The kind of the event that is to be sent next.
    pub fn next_kind(&self) -> Option<&Kind> {
        self.turn.steps.get(self.sent)?.kind()
    }

    /// The position of the step that ends the current connection, and what it says.
    fn disconnect(&self) -> (usize, Ending, Rejoin) {
        let mut steps = self.turn.steps.iter().enumerate().skip(self.connection);
        let found = steps.find_map(|(at, step)| match step {
            Step::Disconnect(end, rejoin) => Some((at, *end, *rejoin)),
            Step::Event(_) => None,
        });
        found.expect("a turn's last step is a disconnect")
    }

    /// How many steps the current connection may reach.
    fn limit(&self) -> usize {
        self.disconnect().0.min(self.gate.unwrap_or(usize::MAX))
    }

    /// Adds to `response` the events from step `from` to the end of the connection, or the gate.
    pub fn advance(&mut self, session: &str, from: usize, mut response: Response) -> Response {
        let to = if self.state == State::Stopped { self.sent } else { self.limit() };
        let is_stale =
            |at: usize, frame: &Frame| frame.kind == Kind::Notice && at < self.connection;
        let frames = (from..to)
            .filter_map(|at| self.turn.steps[at].frame().filter(|frame| !is_stale(at, frame)));
        let ids = LiveIds { session, salt: self.salt };
        response.chunks.extend(self.turn.style.render(frames, ids, self.chunking));
        self.sent = self.sent.max(to);
        response.end = self.end_connection();
        prepare(response, self.timing, &mem::take(&mut self.faults))
    }

    /// Moves on once all that is due has been sent, and says what becomes of the connection.
    fn end_connection(&mut self) -> Ending {
        let (at, end, rejoin) = self.disconnect();
        if self.state == State::Stopped {
            return Ending::Finished;
        }
        if self.gate.is_some_and(|gate| gate <= at) {
            self.state = State::Running;
            return Ending::Open;
        }
        if at + 1 < self.turn.steps.len() {
            self.connection = at + 1;
            self.sent = at + 1;
            self.state = State::Interrupted(rejoin);
        } else if end == Ending::Open {
            self.state = State::Running;
        } else {
            self.state = State::Over;
        }
        end
    }
}
