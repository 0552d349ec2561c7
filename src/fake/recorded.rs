//! One recorded turn, ready to be played again: the reply to its submit, and its events.

use std::collections::{HashSet, VecDeque};

use serde_json::Value;

use super::frame::{Decoded, Frame, Kind};
use super::framing::Style;
use super::headers::presented_token;
use super::ids::RecordedIds;
use super::plan::Rejoin;
use super::pointer;
use super::route::{Protocol, Route};
use super::wire::Wire;
use crate::cassette::{Cassette, Ending, Exchange, Response};

#[derive(Clone, Debug)]
pub(super) struct RecordedTurn {
    pub protocol: Protocol,
    pub ids: RecordedIds,
    /// The token with which it was recorded, which a refusal may repeat.
    pub token: Option<String>,
    /// The reply to the submit, whose body is `submit_body`. On v1 that is `steps` instead.
    pub submit_head: Response,
    pub submit_body: Vec<Frame>,
    /// The first join's status and headers, and the snapshot that it started with.
    pub join_head: Response,
    pub snapshot: Vec<Frame>,
    /// The last is a [`Step::Disconnect`]. A refusal has none.
    pub steps: Vec<Step>,
    pub style: Style,
    /// The run does not wait for a join that comes after its submit.
    pub races_join: bool,
}

#[derive(Clone, Debug)]
pub(super) enum Step {
    Event(Frame),
    /// How the connection ends, and how the next one resumes.
    Disconnect(Ending, Rejoin),
}

impl Step {
    pub fn frame(&self) -> Option<&Frame> {
        match self {
            Self::Event(frame) => Some(frame),
            Self::Disconnect(..) => None,
        }
    }

    pub fn kind(&self) -> Option<&Kind> {
        self.frame().map(|frame| &frame.kind)
    }
}

impl RecordedTurn {
    /// The turns that `cassette` holds for `protocol`. An HTTP refusal serves either protocol.
    pub fn all(cassette: &Cassette, protocol: Protocol, wire: &Wire) -> Vec<Self> {
        let on = |route| {
            let is_on =
                move |exchange: &&Exchange| wire.routes.of(&exchange.request).route == route;
            cassette.exchanges.iter().filter(is_on)
        };
        let succeeded = |exchange: &&Exchange| exchange.response.status.is_success();
        let mut submits = Vec::from_iter(on(protocol.submit()));
        if submits.is_empty() && !cassette.exchanges.iter().any(|exchange| succeeded(&exchange)) {
            submits.extend(&cassette.exchanges);
        }
        let mut joins =
            on(Route::Join).filter(succeeded).map(|join| Stream::of(join, wire)).collect();
        submits.into_iter().map(|submit| Self::new(submit, &mut joins, protocol, wire)).collect()
    }

    /// Reads one turn, and takes its streams from the front of `joins`.
    fn new(
        submit: &Exchange,
        joins: &mut VecDeque<Stream>,
        protocol: Protocol,
        wire: &Wire,
    ) -> Self {
        let chat = wire.chat(protocol);
        let reply = Stream::of(submit, wire);
        let reply_json: Value = serde_json::from_slice(&submit.response.body()).unwrap_or_default();
        let request_json = serde_json::from_slice(&submit.request.body).unwrap_or_default();
        // A cassette may leave out its request's body, and the reply repeats the session.
        let events = reply.events.iter().map(|event| &event.data);
        let bodies = Vec::from_iter([&request_json, &reply_json].into_iter().chain(events));
        let in_path = wire.routes.of(&submit.request).session;
        let session =
            in_path.or_else(|| bodies.iter().find_map(|body| pointer::text(body, &chat.session)));
        let mut turn = Self {
            protocol,
            ids: RecordedIds {
                session: session.unwrap_or_default().into(),
                ..RecordedIds::default()
            },
            token: presented_token(&submit.request).map(String::from),
            submit_head: reply.head.clone(),
            submit_body: Vec::new(),
            join_head: Response::default(),
            snapshot: Vec::new(),
            steps: Vec::new(),
            style: Style::default(),
            races_join: false,
        };
        let succeeded = submit.response.status.is_success();
        if succeeded && protocol == Protocol::V1 {
            turn.add_streams(vec![reply], wire);
            return turn;
        }
        if succeeded {
            let run = pointer::text(&reply_json, &wire.rooms.submitted_run);
            let streams = streams_of_run(run, joins, wire);
            // If the reply to the submit was lost, only the events name the run.
            let mut events = streams.iter().flat_map(|stream| &stream.events);
            turn.ids.run =
                run.or_else(|| events.find_map(|event| event.run(chat))).map(String::from);
            turn.ids.renewed.extend(turn.ids.run.clone());
            turn.add_streams(streams, wire);
        }
        turn.submit_body =
            reply.events.into_iter().map(|piece| Frame::new(piece, chat, &turn.ids)).collect();
        turn
    }

    fn add_streams(&mut self, streams: Vec<Stream>, wire: &Wire) {
        let chat = wire.chat(self.protocol);
        let events = streams.iter().flat_map(|stream| &stream.events);
        self.ids.renewed.extend(events.flat_map(|event| event.ids(chat)));
        for Stream { head, cursor, events } in streams {
            let snapshot_end =
                events.iter().position(|event| event.name == wire.rooms.snapshot_end);
            let mut snapshot =
                Vec::from_iter(events.into_iter().map(|event| Frame::new(event, chat, &self.ids)));
            let mut frames = snapshot.split_off(snapshot_end.map_or(0, |end| end + 1));
            let end = head.end;
            if self.steps.is_empty() {
                self.join_head = head;
                self.snapshot = snapshot;
            } else {
                self.hang_up_at(cursor.as_deref().unwrap_or_default());
                let sent: HashSet<_> =
                    self.frames().filter_map(|frame| frame.id.as_ref()).collect();
                let is_repeat =
                    |frame: &&mut Frame| frame.id.as_ref().is_some_and(|id| sent.contains(id));
                frames.iter_mut().filter(is_repeat).for_each(|frame| frame.kind = Kind::Repeat);
                snapshot.iter_mut().for_each(|frame| frame.kind = Kind::Snapshot);
                frames.splice(..0, snapshot);
            }
            self.steps.extend(frames.into_iter().map(Step::Event));
            // A stream that idles after its closing event is a finished turn, not a stall.
            let end = if end == Ending::Open && self.closes() { Ending::Finished } else { end };
            self.steps.push(Step::Disconnect(end, Rejoin::Rest));
        }
    }

    /// Ends the latest connection for a client that went on to join again from `cursor`.
    fn hang_up_at(&mut self, cursor: &str) {
        let read = self.after(cursor).unwrap_or_default();
        let ended_cleanly =
            matches!(self.steps.last(), Some(Step::Disconnect(Ending::Finished, _)));
        if ended_cleanly && !self.closes() {
            for step in &mut self.steps[read..] {
                if let Step::Event(frame @ Frame { kind: Kind::Other, .. }) = step {
                    frame.kind = Kind::Notice;
                }
            }
        } else {
            // The client had stopped reading at its cursor, however much more had arrived.
            // Replayed, that is a cut.
            self.steps.truncate(read);
            self.steps.push(Step::Disconnect(Ending::Cut, Rejoin::Rest));
        }
    }

    pub fn frames(&self) -> impl Iterator<Item = &Frame> {
        self.steps.iter().filter_map(Step::frame)
    }

    /// Whether it has the event that proves a whole answer.
    pub fn closes(&self) -> bool {
        self.frames().any(|frame| frame.kind == Kind::Closing)
    }

    /// How many steps come up to and include the event with the recorded id `id`.
    fn after(&self, id: &str) -> Option<usize> {
        let is_named =
            |step: &Step| step.frame().is_some_and(|frame| frame.id.as_deref() == Some(id));
        self.steps.iter().position(is_named).map(|at| at + 1)
    }

    /// The positions of the steps that carry text.
    pub fn text_steps(&self) -> Vec<usize> {
        (0..self.steps.len())
            .filter(|&at| matches!(self.steps[at].kind(), Some(Kind::Text(_))))
            .collect()
    }

    /// All its text.
    pub fn text(&self) -> String {
        self.frames().filter_map(Frame::text).collect()
    }
}

/// One recorded reply, decoded.
struct Stream {
    /// The status, headers and ending, for a body whose length is about to change.
    head: Response,
    /// The event after which a join asked to start.
    cursor: Option<String>,
    events: Vec<Decoded>,
}

impl Stream {
    fn of(Exchange { request, response, .. }: &Exchange, wire: &Wire) -> Self {
        let mut headers = response.headers.clone();
        headers.remove(http::header::CONTENT_LENGTH);
        let body = serde_json::from_slice(&request.body).unwrap_or_default();
        Self {
            head: Response {
                status: response.status,
                headers,
                chunks: Vec::new(),
                end: response.end,
            },
            cursor: pointer::text(&body, &wire.rooms.cursor).map(String::from),
            events: Decoded::split(response),
        }
    }
}

/// Takes from the front of `joins` the first that carries `run`, and those that resume it.
fn streams_of_run(run: Option<&str>, joins: &mut VecDeque<Stream>, wire: &Wire) -> Vec<Stream> {
    let chat = wire.chat(Protocol::V3);
    let carries_run =
        |join: &Stream| run.is_some() && join.events.iter().any(|event| event.run(chat) == run);
    // Those before it listened to a submit that was refused.
    let idle = joins.iter().position(carries_run).unwrap_or_default();
    joins.drain(..idle);
    let mut streams = Vec::from_iter(joins.pop_front());
    loop {
        let resumes = |join: &mut Stream| {
            let mut events = streams.iter().flat_map(|stream| &stream.events);
            join.cursor.is_some() && events.any(|event| event.id(chat) == join.cursor.as_deref())
        };
        let Some(join) = joins.pop_front_if(resumes) else { return streams };
        streams.push(join);
    }
}
