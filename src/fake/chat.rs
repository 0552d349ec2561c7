//! The routes that take a prompt and stream its answer.

use std::sync::Arc;

use http::StatusCode;
use serde_json::Value;

use super::context::{Answer, RequestContext};
use super::engine::Engine;
use super::ids::Salt;
use super::journal::Prompt;
use super::marker::{self, CODEWORD_LIMIT, Marker};
use super::plan::{Script, Turn};
use super::route::Protocol;
use super::rules::Rule;
use super::run::Run;
use super::session::{Join, Session};
use super::wire::Chat;
use super::{memory, pointer, reply};
use crate::replay::{Fault, prepare};
use crate::text::quoted;

impl Engine {
    pub(super) fn inspect_prompt(&mut self, context: &mut RequestContext) {
        let Some(protocol) = context.route.protocol() else { return };
        let chat = context.wire.chat(protocol);
        let content = context.required_text(&chat.prompt).unwrap_or_default();
        self.inspect_prompt_session(context, chat);
        let length = content.chars().count();
        let limit = self.options.length_limit;
        if length > limit {
            context
                .broke(Rule::Length, format!("the prompt has {length} characters, over {limit}"));
        }
        let model = self.inspect_model(context, &chat.model);
        let mut prompt = Prompt {
            protocol,
            content: content.into(),
            model,
            uploads: Vec::new(),
            inline: Vec::new(),
        };
        let attached = self.inspect_references(context, &chat.references, &mut prompt);
        context.marker = (Marker::last_in(content.as_bytes()).or(attached))
            .or_else(|| self.current.clone())
            .or(context.marker.take());
        context.codewords.extend(marker::codewords(content.as_bytes()));
        context.prompt = Some(prompt);
    }

    fn inspect_prompt_session(&mut self, context: &mut RequestContext, chat: &Chat) {
        let id = match (context.path.session, context.json.pointer(&chat.session)) {
            (Some(id), _) => Some(id),
            // These ask Tabbit to make a session.
            (None, Some(Value::Null)) => return,
            (None, None) if context.from_app => return,
            (None, _) => context.required_text(&chat.session),
        };
        self.inspect_session(context, id);
        if id.and_then(|id| self.sessions.peek(id)).and_then(Session::active).is_some() {
            context.broke(Rule::Busy, "the session's previous turn is still running");
        }
    }

    fn inspect_model(&self, context: &mut RequestContext, pointer: &str) -> Option<String> {
        let bare = pointer.strip_suffix("/0").and_then(|list| context.text(list));
        let model = context.text(pointer).or(bare);
        if bare.is_some() && !context.from_app {
            context.broke(Rule::ModelArray, "the model is a string, where v3 takes an array");
        }
        let fault = match model {
            None => format!("the body has no model at `{pointer}`"),
            Some(model) if self.models.contains(model) => return Some(model.into()),
            Some(model) => format!("{} is not in the catalogue", quoted(model)),
        };
        context.broke(Rule::KnownModel, format!("{fault}, so another model would answer"));
        model.map(String::from)
    }

    pub(super) fn submit(&mut self, context: &mut RequestContext) -> Answer {
        let protocol = context.route.protocol().expect("the route takes a prompt");
        let plain = self.options.cassettes.plain(protocol);
        let id =
            context.session.get_or_insert_with(|| Salt::random().fresh(&plain.ids.session)).clone();
        let session = memory::get_or_insert(&mut self.sessions, &id, || Session::new(&id));
        session.marker.clone_from(&context.marker);
        session.from_app |= context.from_app;
        for word in context.codewords.drain(..) {
            if session.codewords.len() < CODEWORD_LIMIT && !session.codewords.contains(&word) {
                session.codewords.push(word);
            }
        }
        let codewords = session.codewords.clone();
        match self.next_run(context, &id, &codewords) {
            Ok(run) => self.start(context, &id, run),
            Err(message) => {
                tracing::warn!("{message}");
                let response = reply::complaint(StatusCode::BAD_REQUEST, &message);
                context.broke(Rule::KnownCassette, message);
                response.into()
            }
        }
    }

    fn start(&mut self, context: &RequestContext, id: &str, run: Run) -> Answer {
        let mut response = run.submit_reply(id);
        let refused = run.faults.iter().any(|fault| matches!(fault, Fault::Status(_)));
        if run.turn.steps.is_empty() || refused {
            reply::echo_token(&mut response, run.turn.token.as_deref(), context.request);
            return prepare(response, run.timing, &run.faults).into();
        }
        let chat = context.wire.chat(run.turn.protocol);
        let session = memory::get_or_insert(&mut self.sessions, id, || Session::new(id));
        session.start(run);
        if chat.protocol == Protocol::V1 {
            let response = session.advance(response);
            return session.attach(response, self.journal.next());
        }
        session.push(&mut self.journal);
        if context.path.session.is_none() {
            reply::edit_json(&mut response, |body| pointer::put(body, &chat.session, id));
        }
        response.into()
    }

    /// Chooses the turn that answers the request, and counts it.
    fn next_run(
        &mut self,
        context: &RequestContext,
        session: &str,
        codewords: &[String],
    ) -> Result<Run, String> {
        let prompt = context.prompt.as_ref().expect("a submit has been inspected");
        let marker = context.marker.clone().unwrap_or_else(|| Marker::new("plain"));
        let cassettes = self.options.cassettes.clone();
        let mut faults = self.faults(None);

        let is_planned = self.scripts.contains_key(&marker.nonce);
        let mut unplanned = Script::default();
        let script = self.scripts.get_mut(&marker.nonce).unwrap_or(&mut unplanned);
        let unscripted = Turn::default();
        let turns = &script.plan.turns;
        let scripted = turns.get(script.submits).or(turns.last()).unwrap_or(&unscripted);
        script.submits += 1;

        let name = scripted.cassette(&marker.name);
        let protocol = prompt.protocol;
        let (cassette, turns) = cassettes.turns(name, protocol).ok_or_else(|| {
            format!(
                "no cassette answers tape:{name} on {protocol}; `tabtape fake --list` names them"
            )
        })?;
        let mut turn = turns[0].clone();
        if turns.len() > 1 {
            let key = format!("{cassette}/{}", marker.nonce);
            let submits = memory::get_or_insert(&mut self.submits, &key, || 0);
            turn = turns[(*submits).min(turns.len() - 1)].clone();
            *submits += 1;
        }
        if turn.steps.is_empty() && turn.submit_head.status.is_success() {
            return Err(format!(
                "the cassette {cassette} has a submit with no join to carry its run"
            ));
        }

        if is_planned && cassettes.reasons_by_chance(cassette, &turn) {
            Arc::make_mut(&mut turn).drop_reasoning();
        }
        let repeats_codewords = !codewords.is_empty() && !prompt.content.contains(marker::HUSH);
        if repeats_codewords && scripted.say.is_empty() && !cassettes.has_own_answer(cassette) {
            Arc::make_mut(&mut turn).append(format!(" {}", codewords.join(" ")));
        }
        if scripted.edits() {
            let turn = Arc::make_mut(&mut turn);
            turn.edit(scripted, &script.plan.dialect, &all_text(prompt), context.wire)?;
        }

        let mut run = Run::new(turn, Salt::random(), self.options.timing);
        if let Some(hold) = scripted.hold.filter(|_| !script.released) {
            run.gate = Some(run.turn.position(hold.into()));
            script.held.push(session.into());
        }
        faults.extend(&scripted.faults);
        run.faults = faults;
        run.chunking = script.plan.chunking;
        run.prompt.clone_from(&prompt.content);
        Ok(run)
    }

    /// Lets the runs of `nonce` go on from where they wait.
    pub(super) fn release(&mut self, nonce: &str) {
        let Some(script) = self.scripts.get_mut(nonce) else { return };
        script.released = true;
        for id in script.held.drain(..) {
            let Some(session) = self.sessions.get_mut(&id) else { continue };
            if session.runs.last_mut().and_then(|run| run.gate.take()).is_some() {
                session.push(&mut self.journal);
            }
        }
    }

    pub(super) fn join(&mut self, context: &mut RequestContext) -> Answer {
        let id = context.path.session.unwrap_or_default();
        let session = memory::get_or_insert(&mut self.sessions, id, || Session::new(id));
        let response = session.join(&Join {
            cursor: context.text(&context.wire.rooms.cursor),
            plain: self.options.cassettes.plain(Protocol::V3),
            wire: context.wire,
            salt: Salt::random(),
            timing: self.options.timing,
        });
        session.attach(response, self.journal.next())
    }
}

/// A prompt with its attachments, since a dialect's trigger is there when the prompt was too long.
fn all_text(prompt: &Prompt) -> String {
    let uploaded = prompt.uploads.iter().map(|upload| String::from_utf8_lossy(&upload.bytes));
    uploaded.fold(prompt.content.clone() + &prompt.inline.concat(), |all, text| all + &text)
}
