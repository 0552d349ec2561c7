//! `variants.yaml`: short recipes that derive a flow from a cassette, so that one capture renews all.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::sync::Arc;

use http::{HeaderName, HeaderValue};
use serde::Deserialize;
use serde_json::{Map, Value};

use super::dialect::Dialect;
use super::ids::Salt;
use super::plan::Turn;
use super::recorded::RecordedTurn;
use super::route::{Protocol, Route};
use super::run::{Run, State};
use super::session::{Join, Session};
use super::wire::{EventRole, Wire};
use super::{pointer, reply};
use crate::cassette::{Cassette, Ending, Exchange, Provenance, Request, Response};
use crate::replay::Timing;

pub(super) const BUILTIN: &str = include_str!("../../conformance/fake/variants.yaml");

/// A file of recipes.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Recipes {
    /// By the name in the marker, or for one protocol alone, by `v1-NAME` or `v3-NAME`.
    pub chats: BTreeMap<String, Arc<ChatRecipe>>,
    pub replies: BTreeMap<String, Arc<ReplyRecipe>>,
}

/// A conversation, made from a protocol's `plain` cassette.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct ChatRecipe {
    title: Option<String>,
    /// The public evidence for what the recipe adds.
    source: Option<String>,
    /// What it adds with no evidence.
    guessed: Vec<String>,
    /// With none, there is one, which says what `plain` says.
    turns: Vec<Turn>,
    /// By event, the fields to set in it.
    set: BTreeMap<String, Map<String, Value>>,
    text_in: Option<TextIn>,
    upload: Option<UploadSteps>,
    /// The connection breaks before the reply to the submit has a body.
    lose_reply: bool,
}

/// Another event for the text. What it leaves out is as in the text's own role.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct TextIn {
    event: String,
    #[serde(default)]
    with: Vec<String>,
    at: Option<Vec<String>>,
    /// Only each nth piece.
    every: Option<NonZeroUsize>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct UploadSteps {
    from: String,
    /// Which of its exchanges, counting from 1.
    exchanges: Vec<NonZeroUsize>,
    /// The entry for the prompt's references.
    reference: Value,
}

/// One exchange of a cassette, with small changes.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct ReplyRecipe {
    title: Option<String>,
    source: Option<String>,
    #[serde(default)]
    guessed: Vec<String>,
    from: String,
    /// The route whose first exchange it is, where the cassette has several.
    route: Option<Route>,
    url: Option<String>,
    #[serde(default)]
    headers: BTreeMap<String, String>,
    body: Option<String>,
    /// The fields to set in the reply.
    #[serde(default)]
    set: Map<String, Value>,
}

/// What a recipe starts from: the cassettes that are files, by name.
pub(super) trait Files {
    fn wire(&self) -> &Wire;
    fn file(&self, name: &str) -> Result<&Cassette, String>;
    fn first_turn(&self, name: &str, protocol: Protocol) -> Result<&RecordedTurn, String>;
}

impl ChatRecipe {
    pub fn turns(
        &self,
        protocol: Protocol,
        files: &impl Files,
    ) -> Result<Vec<RecordedTurn>, String> {
        let as_plain = [Turn::default()];
        let scripts = if self.turns.is_empty() { &as_plain[..] } else { &self.turns[..] };
        scripts.iter().map(|script| self.turn(script, protocol, files)).collect()
    }

    fn turn(
        &self,
        script: &Turn,
        protocol: Protocol,
        files: &impl Files,
    ) -> Result<RecordedTurn, String> {
        if script.hold.is_some() || !script.faults.is_empty() {
            return Err("a recipe takes no `hold` or `faults`; see `interrupt`".into());
        }
        let wire = files.wire();
        let chat = wire.chat(protocol);
        let mut turn =
            files.first_turn(script.tape.as_deref().unwrap_or("plain"), protocol)?.clone();
        if script.tape.is_none() && script.thinking.is_empty() {
            // Whether a recorded model reasoned is chance.
            turn.drop_reasoning();
        }
        let payload = chat.envelope.as_ref().map_or("", |envelope| &envelope.payload);
        for (event, fields) in &self.set {
            let fields = fields.iter().map(|(at, value)| (format!("{payload}{at}"), value.clone()));
            turn.set_fields(wire.resolve(event, Some(protocol))?, &Vec::from_iter(fields), chat);
        }
        turn.edit(script, &Dialect::default(), "", wire)?;
        if let Some(TextIn { event, with, at, every }) = &self.text_in {
            let at = at.as_ref().unwrap_or(&chat.text.at).clone();
            let role = EventRole { event: event.clone(), with: with.clone(), at };
            turn.carry_text_in(&role, every.map_or(1, NonZeroUsize::get), chat);
        }
        if self.lose_reply {
            turn.submit_body.clear();
            turn.submit_head.end = Ending::Cut;
        }
        Ok(turn)
    }

    /// The cassette that a client would record if it played `turns`, each in a new session.
    pub fn cassette(
        &self,
        turns: &[Arc<RecordedTurn>],
        protocol: Protocol,
        files: &impl Files,
    ) -> Result<Cassette, String> {
        let wire = files.wire();
        let plain = files.file(&format!("{protocol}-plain"))?;
        let request_on = |route| {
            let mut requests = plain.exchanges.iter().map(|exchange| &exchange.request);
            let request = requests.find(|request| wire.routes.of(request).route == route);
            request.cloned().ok_or_else(|| format!("{protocol}-plain has no request on {route}"))
        };
        let mut submit = request_on(protocol.submit())?;
        let mut bases = vec![plain];
        let mut exchanges = Vec::new();
        if let Some(UploadSteps { from, exchanges: numbers, reference }) = &self.upload {
            let steps = files.file(from)?;
            bases.push(steps);
            for number in numbers {
                let step = steps.exchanges.get(number.get() - 1);
                exchanges
                    .push(step.ok_or_else(|| format!("{from} has no exchange {number}"))?.clone());
            }
            submit = with_field(&submit, &wire.chat(protocol).references, vec![reference.clone()]);
        }
        let listening = request_on(protocol.stream())?;
        let plain_turn = files.first_turn("plain", protocol)?;
        for (number, turn) in (0..).zip(turns) {
            // The built-in ids count from 1 in their last digits, which this leaves alone.
            let run = Run::new(turn.clone(), Salt(number << 16), Timing::Recorded);
            exchanges.extend(play(run, &submit, &listening, plain_turn, wire));
        }
        let provenance = provenance(self.source.as_deref(), &self.guessed, &bases);
        Ok(Cassette { title: self.title.clone(), ..Cassette::new(provenance, exchanges) })
    }
}

/// The exchanges of a client that joins, submits `run`, and joins again until it is over.
fn play(
    mut run: Run,
    submit: &Request,
    listening: &Request,
    plain: &RecordedTurn,
    wire: &Wire,
) -> Vec<Exchange> {
    let mut session = Session::new(&plain.ids.session);
    let mut reply = run.submit_reply(&session.id);
    let body = serde_json::from_slice(&submit.body).unwrap_or_default();
    run.prompt = pointer::text(&body, &wire.chat(plain.protocol).prompt).unwrap_or_default().into();
    let salt = run.salt;
    if run.turn.steps.is_empty() {
        return vec![Exchange::new(submit.clone(), reply)];
    }
    if plain.protocol == Protocol::V1 {
        session.start(run);
        reply = session.advance(reply);
        return vec![Exchange::new(submit.clone(), reply)];
    }
    let join = |session: &mut Session, cursor: Option<&str>, salt| -> Response {
        session.join(&Join { cursor, plain, wire, salt, timing: Timing::Recorded })
    };
    let snapshot = join(&mut session, None, salt);
    session.start(run);
    let mut exchanges = vec![
        Exchange::new(listening.clone(), session.advance(snapshot)),
        Exchange::new(submit.clone(), reply),
    ];
    while let Some(run) = session.active().filter(|run| matches!(run.state, State::Interrupted(_)))
    {
        let last = run.sent_frames().rev().find_map(|frame| frame.id.as_ref());
        let cursor = last.map(|id| salt.fresh(id));
        let stream = join(&mut session, cursor.as_deref(), Salt(salt.0 + exchanges.len() as u64));
        exchanges.push(Exchange::new(with_field(listening, &wire.rooms.cursor, cursor), stream));
    }
    exchanges
}

/// `request`, with `value` at the pointer `at` in its body.
fn with_field(request: &Request, at: &str, value: impl Into<Value>) -> Request {
    let mut body = serde_json::from_slice(&request.body).unwrap_or_default();
    pointer::put(&mut body, at, value);
    Request { body: body.to_string().into(), ..request.clone() }
}

impl ReplyRecipe {
    pub fn cassette(&self, files: &impl Files) -> Result<Cassette, String> {
        let wire = files.wire();
        let base = files.file(&self.from)?;
        let is_wanted =
            |exchange: &&Exchange| Some(wire.routes.of(&exchange.request).route) == self.route;
        // A folder may have put a refusal, which fits any route, in the cassette's place.
        let exchange = base.exchanges.iter().find(is_wanted).or(base.exchanges.first());
        let Exchange { request, response, .. } =
            exchange.ok_or_else(|| format!("{} is empty", self.from))?;
        let mut request = request.clone();
        let mut response = response.clone();
        if let Some(url) = &self.url {
            request.url = url.parse().map_err(|error| format!("`url`: {error}"))?;
        }
        for (name, value) in &self.headers {
            let header = HeaderName::try_from(name).ok().zip(HeaderValue::try_from(value).ok());
            let (name, value) =
                header.ok_or_else(|| format!("the header `{name}` is not valid"))?;
            response.headers.insert(name, value);
        }
        if let Some(body) = &self.body {
            reply::set_body(&mut response, body.clone());
        }
        for (at, value) in &self.set {
            let at = wire.resolve(at, None)?;
            reply::edit_json(&mut response, |body| pointer::put(body, at, value.clone()));
        }
        let provenance = provenance(self.source.as_deref(), &self.guessed, &[base]);
        let exchanges = vec![Exchange::new(request, response)];
        Ok(Cassette { title: self.title.clone(), ..Cassette::new(provenance, exchanges) })
    }
}

/// A derived flow was never seen on the wire, and has the guesses of its `bases` besides its own.
fn provenance(source: Option<&str>, guessed: &[String], bases: &[&Cassette]) -> Provenance {
    let mut guessed = guessed.to_vec();
    for base in bases {
        if let Provenance::Reconstructed { guessed: inherited, .. } = &base.provenance {
            guessed.extend(inherited.iter().cloned());
        }
    }
    let source = source.unwrap_or(bases[0].provenance.source()).into();
    Provenance::Reconstructed { source, guessed }
}
