//! One chat session: its turns, what a join to it gets, and the client that listens.

use tokio::sync::mpsc::{UnboundedSender, unbounded_channel};

use super::context::Answer;
use super::frame::Kind;
use super::history;
use super::ids::{LiveIds, Salt};
use super::journal::Journal;
use super::marker::Marker;
use super::plan::{Point, Rejoin};
use super::recorded::RecordedTurn;
use super::route::Protocol;
use super::run::{Run, State};
use super::wire::Wire;
use crate::cassette::{Ending, Response};
use crate::replay::{Timing, prepare};

/// How many turns a session shows in its history.
const HISTORY_TURNS: usize = 8;
/// How many bytes of each prompt it shows there.
const HISTORY_PROMPT: usize = 256;

#[derive(Default)]
pub(super) struct Session {
    pub id: String,
    /// The marker of its latest prompt.
    pub marker: Option<Marker>,
    /// Its turns, oldest first. Only the last can be running.
    pub runs: Vec<Run>,
    /// The codewords that its model has been shown.
    pub codewords: Vec<String>,
    /// It was made as the Android app makes one, and its requests follow the app's rules.
    pub from_app: bool,
    /// The salt of the latest snapshot, and how many of the last run's steps that covered.
    snapshot: Option<(Salt, usize)>,
    listener: Option<Listener>,
}

struct Listener {
    sender: UnboundedSender<Response>,
    /// Its request's position in the journal.
    position: usize,
}

/// A v3 join, and what is needed to answer it.
pub(super) struct Join<'a> {
    pub cursor: Option<&'a str>,
    /// The turn whose status, headers and snapshot every join has.
    pub plain: &'a RecordedTurn,
    pub wire: &'a Wire,
    /// For the ids of a snapshot.
    pub salt: Salt,
    pub timing: Timing,
}

impl Session {
    pub fn new(id: &str) -> Self {
        Self { id: id.into(), ..Self::default() }
    }

    /// The turn under way. A v3 run outlives its listener; a v1 turn ends with its connection.
    pub fn active(&self) -> Option<&Run> {
        let run = self.runs.last()?;
        let has_listener =
            self.listener.as_ref().is_some_and(|listener| !listener.sender.is_closed());
        let goes_on = run.turn.protocol == Protocol::V3 || has_listener;
        (goes_on && !matches!(run.state, State::Over | State::Stopped)).then_some(run)
    }

    pub fn start(&mut self, mut run: Run) {
        run.prompt = run.prompt[..run.prompt.floor_char_boundary(HISTORY_PROMPT)].into();
        if self.runs.len() == HISTORY_TURNS {
            self.runs.remove(0);
        }
        self.runs.reserve_exact(1);
        self.runs.push(run);
        if let Some((_, covered)) = &mut self.snapshot {
            *covered = 0;
        }
    }

    /// Ends the turn under way, and its stream.
    pub fn stop(&mut self) {
        if let Some(run) = self.runs.last_mut() {
            run.state = State::Stopped;
        }
        self.listener = None;
    }

    /// Adds to `response` what is due of the latest turn.
    pub fn advance(&mut self, response: Response) -> Response {
        match self.runs.last_mut() {
            Some(run) => run.advance(&self.id, run.sent, response),
            None => response,
        }
    }

    /// The reply to `join`, as far as it is due.
    pub fn join(&mut self, join: &Join) -> Response {
        let resumed = join.cursor.and_then(|cursor| self.after(cursor, join.plain));
        let head = join.plain.join_head.clone();
        let is_active = self.active().is_some();
        let Some(run) = self.runs.last_mut() else { return self.join_by_snapshot(join) };
        let from = match (run.state, resumed) {
            (State::Interrupted(_), _) if run.next_kind() == Some(&Kind::Snapshot) => run.sent,
            (State::Interrupted(Rejoin::Snapshot), _) => {
                run.miss_text(run.text_left().div_ceil(2));
                return self.join_by_snapshot(join);
            }
            (State::Interrupted(Rejoin::Repeat), Some(from)) => {
                from.min(run.turn.position(Point::BeforeText))
            }
            // The client has all of a whole answer, and has come for the next.
            (_, Some(from)) if !is_active && from >= run.sent && run.turn.closes() => {
                return Response { end: Ending::Open, ..head };
            }
            (_, Some(from)) => from,
            (State::Unsent, None) if run.turn.races_join => {
                run.miss_text(1);
                return self.join_by_snapshot(join);
            }
            (_, None) => return self.join_by_snapshot(join),
        };
        run.advance(&self.id, from, head)
    }

    /// How many steps of the latest run a client has, if `cursor` is an id of it or its snapshot.
    fn after(&self, cursor: &str, plain: &RecordedTurn) -> Option<usize> {
        self.runs.last()?.after(cursor).or_else(|| {
            let (salt, covered) = self.snapshot?;
            let mut ids = plain.snapshot.iter().filter_map(|frame| frame.id.as_ref());
            ids.any(|id| salt.fresh(id) == cursor).then_some(covered)
        })
    }

    /// Starts with the room's snapshot, and goes on with the run under way or waits for one.
    fn join_by_snapshot(&mut self, join: &Join) -> Response {
        let active = self.active();
        // A run of which nothing has been sent is left out: its events are all still to come.
        let is_unsent = active.is_some_and(|run| run.sent == 0);
        let runs = &self.runs[..self.runs.len() - usize::from(is_unsent)];
        let ids = LiveIds { session: &self.id, salt: join.salt };
        let response =
            history::snapshot(join.plain, runs, active.filter(|_| !is_unsent), ids, join.wire);
        let is_active = active.is_some();
        self.snapshot = Some((join.salt, self.runs.last().map_or(0, |run| run.sent)));
        let Some(run) = self.runs.last_mut().filter(|_| is_active) else {
            return prepare(Response { end: Ending::Open, ..response }, join.timing, &[]);
        };
        while run.next_kind() == Some(&Kind::Repeat) {
            run.sent += 1;
        }
        self.advance(response)
    }

    /// Makes an answer of `response`. If it is left open, its client becomes the listener.
    pub fn attach(&mut self, response: Response, position: usize) -> Answer {
        self.listener = None;
        let rest = (response.end == Ending::Open).then(|| {
            let (sender, receiver) = unbounded_channel();
            self.listener = Some(Listener { sender, position });
            receiver
        });
        Answer { response, rest }
    }

    /// Sends the listener, if there is one, what is due to it.
    pub fn push(&mut self, journal: &mut Journal) {
        let listener = self.listener.take().filter(|listener| !listener.sender.is_closed());
        let Some(listener) = listener else { return };
        let part = self.advance(Response::default());
        journal.extend_reply(listener.position, &part.chunks);
        let stays = part.end == Ending::Open;
        if listener.sender.send(part).is_ok() && stays {
            self.listener = Some(listener);
        }
    }
}
