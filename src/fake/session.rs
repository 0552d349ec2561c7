//! One chat session: its history, the turn that it is running, and the client that listens.

use std::collections::VecDeque;
use std::mem;
use std::sync::Arc;

use tokio::sync::mpsc::{UnboundedSender, unbounded_channel};

use super::frame::{Chunking, Fill, Frame, render};
use super::ids::Stamp;
use super::journal::Journal;
use super::route::Protocol;
use super::take::Take;
use super::visit::{Marker, Reply};
use crate::cassette::{Ending, Response};
use crate::replay::{Fault, Timing, prepare};

/// How many earlier turns a session shows in its history.
const HISTORY_TURNS: usize = 8;
/// How many bytes of each prompt it shows there.
const HISTORY_PROMPT: usize = 256;

#[derive(Default)]
pub(super) struct Session {
    /// The marker of its latest prompt.
    pub marker: Option<Marker>,
    /// Its turns, oldest first. Only the last can be running.
    pub runs: VecDeque<Run>,
    /// The ids of the latest snapshot, and how many of the last run's frames it covered.
    pub snapshot: Option<(Stamp, usize)>,
    listener: Option<Listener>,
}

/// A turn being played. It holds no bytes, so a session that is only remembered is small.
pub(super) struct Run {
    pub protocol: Protocol,
    pub take: Arc<Take>,
    pub stamp: Stamp,
    pub prompt: String,
    pub chunking: Chunking,
    pub timing: Timing,
    /// For the first connection only, so that a client can recover.
    pub faults: Vec<Fault>,
    /// How many frames may be sent until the run is released.
    pub gate: Option<usize>,
    pub progress: Progress,
}

#[derive(Default)]
pub(super) struct Progress {
    /// The leg that the next connection gets.
    pub leg: usize,
    /// How many frames have been sent or put in a snapshot.
    pub sent: usize,
    /// A connection has carried part of it.
    pub started: bool,
    pub stopped: bool,
}

struct Listener {
    sender: UnboundedSender<Response>,
    /// Its request's position in the journal.
    position: usize,
}

impl Session {
    /// The turn under way. A v3 run outlives its listener; a v1 turn ends with its connection.
    pub fn active(&self) -> Option<&Run> {
        let run = self.runs.back()?;
        let stalls = run.take.legs.last().is_some_and(|leg| leg.end == Ending::Open);
        let unfinished = run.progress.sent < run.take.frames.len() || run.gate.is_some() || stalls;
        let attended = run.protocol == Protocol::V3 || self.is_heard();
        (unfinished && attended && !run.progress.stopped).then_some(run)
    }

    fn is_heard(&self) -> bool {
        self.listener.as_ref().is_some_and(|listener| !listener.sender.is_closed())
    }

    pub fn start(&mut self, mut run: Run) {
        run.prompt = run.prompt[..run.prompt.floor_char_boundary(HISTORY_PROMPT)].into();
        if self.runs.len() == HISTORY_TURNS {
            self.runs.pop_front();
        }
        self.runs.reserve_exact(1);
        self.runs.push_back(run);
        if let Some((_, covered)) = &mut self.snapshot {
            *covered = 0;
        }
    }

    /// Ends the turn under way, and its stream.
    pub fn stop(&mut self) {
        if let Some(run) = self.runs.back_mut() {
            run.progress.stopped = true;
        }
        self.listener = None;
    }

    /// Makes a reply of `response`. If it is left open, its client becomes the listener.
    pub fn attach(&mut self, response: Response, position: usize) -> Reply {
        self.listener = None;
        let rest = (response.end == Ending::Open).then(|| {
            let (sender, receiver) = unbounded_channel();
            self.listener = Some(Listener { sender, position });
            receiver
        });
        Reply { response, rest }
    }

    /// Sends the listener, if there is one, what is due to it.
    pub fn push(&mut self, id: &str, journal: Option<&mut Journal>) {
        let listener = self.listener.take().filter(|listener| !listener.sender.is_closed());
        let (Some(listener), Some(run)) = (listener, self.runs.back_mut()) else { return };
        let part = run.advance(id, run.progress.sent, Response::default());
        if let Some(journal) = journal {
            journal.extend_reply(listener.position, &part.chunks);
        }
        let stays = part.end == Ending::Open;
        if listener.sender.send(part).is_ok() && stays {
            self.listener = Some(listener);
        }
    }
}

impl Run {
    /// How many frames come up to and include the one that `cursor` names.
    pub fn after(&self, cursor: &str) -> Option<usize> {
        let is_cursor =
            |frame: &Frame| frame.id.as_ref().is_some_and(|id| self.stamp.fresh(id) == cursor);
        let in_run = self.take.frames.iter().position(is_cursor).map(|at| at + 1);
        in_run.or_else(|| self.take.snapshot.iter().any(is_cursor).then_some(0))
    }

    /// The furthest frame that the current connection may reach.
    pub fn limit(&self) -> usize {
        self.take.legs[self.progress.leg].frames.end.min(self.gate.unwrap_or(usize::MAX))
    }

    /// Adds to `response` the frames from `from` to the end of the current leg, or to the gate.
    pub fn advance(&mut self, session: &str, from: usize, mut response: Response) -> Response {
        let leg = &self.take.legs[self.progress.leg];
        let to = if self.progress.stopped { self.progress.sent } else { self.limit() };
        let fill = Fill { session, stamp: self.stamp };
        let frames = &self.take.frames[from.min(to)..to];
        response.chunks.extend(render(frames, &self.take.session, fill, self.chunking));
        (self.progress.sent, self.progress.started) = (self.progress.sent.max(to), true);
        response.end = if self.progress.stopped {
            Ending::Finished
        } else if self.gate.is_some_and(|gate| gate <= leg.frames.end) {
            Ending::Open
        } else {
            self.progress.leg = (self.progress.leg + 1).min(self.take.legs.len() - 1);
            leg.end
        };
        prepare(response, self.timing, &mem::take(&mut self.faults))
    }
}
