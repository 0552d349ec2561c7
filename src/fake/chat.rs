//! The routes that take a prompt and stream its answer.

use std::sync::Arc;

use http::StatusCode;
use serde_json::Value;

use super::Front;
use super::engine::Engine;
use super::frame::{Chunking, Fill, render};
use super::ids::Stamp;
use super::journal::Prompt;
use super::plan::{Plan, Turn};
use super::route::Protocol;
use super::rules::Rule;
use super::services::echo_token;
use super::session::{Progress, Run, Session};
use super::snapshot;
use super::visit::{Marker, Reply, Visit};
use crate::cassette::{Ending, Response};
use crate::replay::{Fault, prepare};
use crate::text::quoted;

/// A plan, and how far it has got.
#[derive(Default)]
pub(super) struct Script {
    pub plan: Plan,
    pub submits: usize,
    pub released: bool,
    /// The sessions whose runs wait to be released.
    pub held: Vec<String>,
}

impl Engine {
    pub(super) fn inspect_prompt(&mut self, visit: &mut Visit) {
        let Some(protocol) = visit.route.protocol() else { return };
        let (cassettes, json) = (self.options.cassettes.clone(), visit.json);
        let names = cassettes.vocabulary(protocol);
        let mut required = |pointer: &Option<String>| {
            let pointer = pointer.as_deref().unwrap_or_default();
            let text = json.pointer(pointer).and_then(Value::as_str);
            if text.is_none() {
                visit.broke(Rule::Request, format!("the body has no text at `{pointer}`"));
            }
            text
        };
        let content = required(&names.prompt).unwrap_or_default();
        let session = match protocol {
            Protocol::V1 => required(&names.session),
            Protocol::V3 => Some(visit.path_id),
        };
        self.inspect_session(visit, session);
        if session.and_then(|id| self.sessions.get(id)).is_some_and(|s| s.active().is_some()) {
            visit.broke(Rule::Busy, "the session's previous turn is still running");
        }
        let (length, limit) = (content.chars().count(), self.options.length_limit);
        if length > limit {
            visit.broke(Rule::Length, format!("the prompt has {length} characters, over {limit}"));
        }
        let model = self.inspect_model(visit, names.model.as_deref().unwrap_or_default());
        let (uploads, attached) = self.inspect_references(visit);
        visit.marker = (Marker::last_in(content.as_bytes()).or(attached))
            .or_else(|| self.current.clone())
            .or(visit.marker.take());
        visit.prompt = Some(Prompt { protocol, content: content.into(), model, uploads });
    }

    fn inspect_model(&self, visit: &mut Visit, pointer: &str) -> Option<String> {
        let text = |pointer| visit.json.pointer(pointer).and_then(Value::as_str);
        let bare = pointer.strip_suffix("/0").and_then(text);
        let model = text(pointer).or(bare);
        if bare.is_some() {
            visit.broke(Rule::ModelArray, "the model is a string, where v3 takes an array");
        }
        if !model.is_some_and(|model| self.models.contains(model)) {
            let model = quoted(model.unwrap_or_default());
            let message = format!("{model} is not in the catalogue, so another model would answer");
            visit.broke(Rule::KnownModel, message);
        }
        model.map(String::from)
    }

    pub(super) fn submit(&mut self, visit: &mut Visit) -> Reply {
        let id = visit.session.clone().unwrap_or_default();
        let run = match self.next_run(visit, &id) {
            Ok(run) => run,
            Err(message) => {
                tracing::warn!("{message}");
                let chunks = vec![bytes::Bytes::from(format!("tabtape fake: {message}\n")).into()];
                visit.broke(Rule::KnownCassette, message);
                return Response { status: StatusCode::BAD_REQUEST, chunks, ..<_>::default() }
                    .into();
            }
        };
        let (take, protocol) = (run.take.clone(), run.protocol);
        let mut response = take.head.clone();
        let fill = Fill { session: &id, stamp: run.stamp };
        response.chunks = render(&take.receipt, &take.session, fill, Chunking::Recorded);
        let session = self.sessions.get_or_default(&id);
        session.marker.clone_from(&visit.marker);

        let status = run.faults.iter().any(|fault| matches!(fault, Fault::Status(_)));
        if take.legs.is_empty() || status {
            echo_token(&mut response, take.token.as_deref(), visit.request);
            return prepare(response, run.timing, &run.faults).into();
        }
        session.start(run);
        if protocol == Protocol::V3 {
            session.push(&id, self.options.journal.then_some(&mut self.journal));
            return response.into();
        }
        let run = session.runs.back_mut().expect("it has just started");
        let response = run.advance(&id, 0, response);
        session.attach(response, self.journal.next())
    }

    /// Chooses the turn that answers `visit`, and counts it.
    fn next_run(&mut self, visit: &Visit, session: &str) -> Result<Run, String> {
        let prompt = visit.prompt.as_ref().expect("a submit has been inspected");
        let marker = visit.marker.clone().unwrap_or_else(|| Marker::new("plain"));
        let (mut faults, mut unscripted, plain) =
            (self.faults(None), Script::default(), Turn::default());
        let script = self.scripts.get_mut(&marker.nonce).unwrap_or(&mut unscripted);
        let turns = &script.plan.turns;
        let turn = turns.get(script.submits).or(turns.last()).unwrap_or(&plain);
        script.submits += 1;

        let (name, protocol) = (turn.cassette(&marker.name), prompt.protocol);
        let (file, takes) = self.options.cassettes.takes(name, protocol).ok_or_else(|| {
            format!(
                "no cassette answers tape:{name} on {protocol}; `tabtape fake --list` names them"
            )
        })?;
        let mut take = takes[0].clone();
        if takes.len() > 1 {
            let submits = self.submits.get_or_default(&format!("{file}/{}", marker.nonce));
            take = takes[(*submits).min(takes.len() - 1)].clone();
            *submits += 1;
        }
        if take.legs.is_empty() && take.head.status.is_success() {
            return Err(format!("the cassette {file} has a submit with no join to carry its run"));
        }
        // A dialect's trigger is in the attachment when the prompt was too long.
        let attached = prompt.uploads.iter().map(|upload| String::from_utf8_lossy(&upload.bytes));
        let shown = attached.fold(prompt.content.clone(), |shown, text| shown + &text);
        let take = turn.rewrite(&take, script.plan.dialect, &shown).map_or(take, Arc::new);

        let gate = turn.hold.filter(|_| !script.released).map(|hold| hold.position(&take));
        script.held.extend(gate.map(|_| session.into()));
        faults.extend(&turn.faults);
        Ok(Run {
            protocol,
            take,
            stamp: Stamp::random(),
            prompt: shown,
            chunking: script.plan.chunking,
            timing: self.options.timing,
            faults,
            gate,
            progress: Progress::default(),
        })
    }

    /// Lets the runs of `nonce` go on from where they wait.
    pub(super) fn release(&mut self, nonce: &str) {
        let Some(script) = self.scripts.get_mut(nonce) else { return };
        script.released = true;
        for id in script.held.drain(..) {
            let Some(session) = self.sessions.get(&id) else { continue };
            if session.runs.back_mut().and_then(|run| run.gate.take()).is_some() {
                session.push(&id, self.options.journal.then_some(&mut self.journal));
            }
        }
    }

    pub(super) fn join(&mut self, visit: &mut Visit) -> Reply {
        let (id, cassettes) = (visit.path_id, &self.options.cassettes);
        let session = self.sessions.get_or_default(id);
        let fields = visit.json.as_object().into_iter().flatten();
        let mut cursors =
            fields.filter(|(key, _)| key.contains("event")).flat_map(|(_, v)| v.as_str());
        let resumed = cursors.find_map(|cursor| {
            session.runs.back()?.after(cursor).or_else(|| {
                let (stamp, covered) = session.snapshot?;
                snapshot::holds(cassettes, stamp, cursor).then_some(covered)
            })
        });
        let active = session.active().is_some();
        let head = || cassettes.first_take("plain", Protocol::V3).join.clone();

        let response = match (session.runs.back_mut(), resumed) {
            (Some(run), _) if active && run.take.legs[run.progress.leg].snapshot > 0 => {
                run.advance(id, run.take.legs[run.progress.leg].frames.start, head())
            }
            (Some(run), Some(from)) => run.advance(id, from, head()),
            // wiremock cannot wait for a run, so there a late join misses nothing.
            (Some(run), None) if !run.progress.started && self.options.front == Front::Wiremock => {
                let (take, fill) = (&run.take, Fill { session: id, stamp: run.stamp });
                let chunks = render(&take.snapshot, &take.session, fill, run.chunking);
                run.advance(id, 0, Response { chunks, ..head() })
            }
            _ => from_snapshot(session, id, &self.options),
        };
        session.attach(response, self.journal.next())
    }
}

/// Starts a join with the room's snapshot, and goes on with the run under way or waits for one.
fn from_snapshot(session: &mut Session, id: &str, options: &super::Options) -> Response {
    let active = session.active().is_some();
    if let Some(run) = session.runs.back_mut().filter(|run| active && !run.progress.started) {
        // The run did not wait for its listener: the first of its text is in the snapshot alone.
        let missed = run.take.carrying(&run.take.text).first().map_or(0, |first| first + 1);
        run.progress.sent = missed.min(run.limit());
    }
    let stamp = Stamp::random();
    session.snapshot = Some((stamp, session.runs.back().map_or(0, |run| run.progress.sent)));
    let mut response = snapshot::snapshot(&options.cassettes, session, Fill { session: id, stamp });
    response.end = Ending::Open;
    match session.runs.back_mut().filter(|_| active) {
        Some(run) => run.advance(id, run.progress.sent, response),
        None => prepare(response, options.timing, &[]),
    }
}
