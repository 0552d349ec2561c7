//! One recorded turn, ready to be played again: the reply to its submit, and its events.

use std::collections::{HashMap, VecDeque};
use std::ops::Range;

use memchr::memmem;

use super::frame::{Field, Frame};
use super::ids::{handed_out, literals};
use super::route::{Protocol, Route};
use super::rules::presented_token;
use super::vocabulary::{Vocabulary, counting_field};
use crate::cassette::{Cassette, Ending, Exchange, Response};

#[derive(Clone, Debug, Default)]
pub(super) struct Take {
    /// The session in which the turn was recorded.
    pub session: String,
    /// The token with which it was recorded, which a refusal may repeat.
    pub token: Option<String>,
    /// The reply to the submit. Its body is `receipt`, or on v1 `frames`.
    pub head: Response,
    pub receipt: Vec<Frame>,
    /// The v3 run that the receipt names.
    pub run: Option<String>,
    /// The first join's status and headers, and the snapshot that it started with.
    pub join: Response,
    pub snapshot: Vec<Frame>,
    pub frames: Vec<Frame>,
    /// The connections over which `frames` arrived. A refusal has none.
    pub legs: Vec<Leg>,
    pub text: Field,
    pub reasoning: Field,
}

/// The part of a turn that one connection carried.
#[derive(Clone, Debug)]
pub(super) struct Leg {
    pub frames: Range<usize>,
    pub end: Ending,
    /// How many of them, at its start, are a snapshot of what was missed.
    pub snapshot: usize,
}

impl Leg {
    /// The positions of its snapshot's frames.
    pub fn snapshot(&self) -> Range<usize> {
        self.frames.start..self.frames.start + self.snapshot
    }
}

impl Take {
    /// The turns that `cassette` holds for `protocol`. An HTTP refusal serves either protocol.
    pub fn all(cassette: &Cassette, protocol: Protocol, names: &Vocabulary) -> Vec<Self> {
        let on = |route| cassette.exchanges.iter().filter(move |e| Route::of(&e.request) == route);
        let mut submits: Vec<_> = on(protocol.submit()).collect();
        if submits.is_empty() && cassette.exchanges.iter().all(|e| !e.response.status.is_success())
        {
            submits.extend(&cassette.exchanges);
        }
        let joins = on(Route::Join).filter(|join| join.response.status.is_success());
        let mut joins = VecDeque::from_iter(joins);
        let take = |submit: &Exchange| {
            let mut take = Self::new(submit, protocol, names);
            if !submit.response.status.is_success() {
                return take;
            }
            if protocol == Protocol::V1 {
                let frames = std::mem::take(&mut take.receipt);
                take.add_leg(frames, submit.response.end, names);
            } else {
                take.add_joins(&mut joins, names);
            }
            // A stream that idles after its closing event is a finished turn, not a stall.
            let closed = take.frames.iter().any(|f| Some(&f.name) == names.closing.as_ref());
            if let Some(leg) = take.legs.last_mut().filter(|leg| closed && leg.end == Ending::Open)
            {
                leg.end = Ending::Finished;
            }
            take.text = counting_field(&take.frames).or(names.text.clone()).unwrap_or_default();
            take
        };
        submits.into_iter().map(take).collect()
    }

    fn new(submit: &Exchange, protocol: Protocol, names: &Vocabulary) -> Self {
        let in_body = || {
            let key = names.session.as_ref()?.rsplit('/').next()?;
            let mut both =
                [&submit.request.body, &submit.response.body()].map(|body| literals(body)).concat();
            both.retain(|literal| literal.key == key);
            Some(both.into_iter().next()?.value)
        };
        let in_path = Route::with_id(&submit.request).1.map(String::from);
        let session = in_path.or_else(in_body).unwrap_or_default();
        let run = (protocol == Protocol::V3)
            .then(|| handed_out(&submit.response.body()).into_iter().find(|id| *id != session));
        Self {
            token: presented_token(&submit.request).map(String::from),
            head: head(&submit.response),
            receipt: Frame::split(&submit.response),
            run: run.flatten(),
            reasoning: names.reasoning.clone().unwrap_or_default(),
            session,
            ..Self::default()
        }
    }

    /// Takes this run's joins from the front of `joins`.
    fn add_joins(&mut self, joins: &mut VecDeque<&Exchange>, names: &Vocabulary) {
        let run = format!("\"{}\"", self.run.as_deref().unwrap_or_default());
        let carries_run =
            |join: &&Exchange| memmem::find(&join.response.body(), run.as_bytes()).is_some();
        // Those before it listened to a submit that was refused.
        let idle = self.run.as_ref().and_then(|_| joins.iter().position(carries_run));
        joins.drain(..idle.unwrap_or_default());
        let Some(first) = joins.pop_front() else { return };
        self.add_first_join(&first.response, names);
        while let Some(join) = joins.pop_front_if(|join| self.resumed_by(join).is_some()) {
            self.add_later_join(join, names);
        }
    }

    fn add_first_join(&mut self, join: &Response, names: &Vocabulary) {
        self.join = head(join);
        self.snapshot = Frame::split(join);
        let last = names.snapshot.last();
        let end = self.snapshot.iter().position(|frame| Some(&frame.name) == last);
        let frames = self.snapshot.split_off(end.map_or(0, |end| end + 1));
        self.add_leg(frames, join.end, names);
    }

    /// How many frames came up to the cursor from which `join` resumed, if it names one.
    fn resumed_by(&self, join: &Exchange) -> Option<usize> {
        let sent = literals(&join.request.body);
        let is_cursor = |f: &Frame| sent.iter().any(|sent| Some(&sent.value) == f.id.as_ref());
        let in_run = self.frames.iter().position(is_cursor).map(|at| at + 1);
        in_run.or(self.snapshot.iter().any(is_cursor).then_some(0))
    }

    fn add_later_join(&mut self, join: &Exchange, names: &Vocabulary) {
        let cursor = self.resumed_by(join).unwrap_or_default();
        // A client that hung up had stopped reading at its cursor, however much more had arrived.
        // Replayed, that is a cut.
        let closed = self.frames[cursor..].iter().any(|f| Some(&f.name) == names.closing.as_ref());
        if let Some(leg) = self.legs.last_mut().filter(|leg| closed || leg.end != Ending::Finished)
        {
            (leg.frames.end, leg.end) = (cursor.max(leg.frames.start), Ending::Cut);
            self.frames.truncate(leg.frames.end);
        }
        self.add_leg(Frame::split(&join.response), join.response.end, names);
    }

    fn add_leg(&mut self, frames: Vec<Frame>, end: Ending, names: &Vocabulary) {
        let snapshot =
            frames.iter().take_while(|frame| names.snapshot.contains(&frame.name)).count();
        let start = self.frames.len();
        self.frames.extend(frames);
        self.legs.push(Leg { frames: start..self.frames.len(), end, snapshot });
    }

    /// The positions of this run's frames that carry `field`.
    pub fn carrying(&self, field: &Field) -> Vec<usize> {
        let mut found: Vec<_> =
            (0..self.frames.len()).filter(|&at| self.frames[at].value(field).is_some()).collect();
        let is_own = |at: &usize| self.run.as_ref().is_some_and(|id| self.frames[*at].mentions(id));
        if found.iter().any(is_own) {
            found.retain(is_own);
        }
        found
    }

    /// All that the first `sent` frames say in `field`.
    pub fn said(&self, field: &Field, sent: usize) -> String {
        let firsts = self.ranks(field).into_iter().filter(|rank| rank.at < sent && !rank.repeat);
        firsts.filter_map(|rank| self.frames[rank.at].value(field)).collect()
    }

    /// Puts `pieces` in place of what `field` says, spread evenly over its recorded frames so
    /// that a cut or a resume still falls in the middle. A later leg loses its snapshot, which
    /// holds the recorded words.
    pub fn rewrite(&mut self, field: &Field, pieces: &[String]) {
        let ranks = self.ranks(field);
        let distinct = ranks.iter().filter(|rank| !rank.repeat).count();
        let mut ranks = ranks.into_iter().peekable();
        let (mut frames, mut moved) = (Vec::new(), vec![0]);
        for (at, frame) in self.frames.drain(..).enumerate() {
            match ranks.next_if(|rank| rank.at == at) {
                Some(Rank { rank, .. }) => {
                    let edge = |rank: usize| (rank * pieces.len()).div_ceil(distinct);
                    let share = edge(rank)..edge(rank + 1);
                    frames.extend(share.map(|n| frame.saying(field, &pieces[n], n)));
                }
                None if self.legs.iter().any(|leg| leg.snapshot().contains(&at)) => {}
                None => frames.push(frame),
            }
            moved.push(frames.len());
        }
        self.frames = frames;
        for Leg { frames, snapshot, .. } in &mut self.legs {
            (*frames, *snapshot) = (moved[frames.start]..moved[frames.end], 0);
        }
    }

    fn ranks(&self, field: &Field) -> Vec<Rank> {
        let mut firsts = HashMap::new();
        let rank = |at: usize| {
            let known = firsts.len();
            let rank = *firsts.entry(self.frames[at].id.as_deref().ok_or(at)).or_insert(known);
            Rank { at, rank, repeat: rank < known }
        };
        self.carrying(field).into_iter().map(rank).collect()
    }
}

/// A frame's place among the distinct frames that carry a field.
struct Rank {
    at: usize,
    rank: usize,
    /// An earlier frame has the same id.
    repeat: bool,
}

/// The status, headers and ending, for a body whose length is about to change.
fn head(response: &Response) -> Response {
    let mut headers = response.headers.clone();
    headers.remove(http::header::CONTENT_LENGTH);
    Response { status: response.status, headers, chunks: Vec::new(), end: response.end }
}
