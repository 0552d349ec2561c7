//! Takes the steps of one variation of a case, and judges each.

use std::sync::atomic::Ordering;
use std::time::Duration;

use http::{HeaderMap, HeaderName};
use serde_json::Value;

use super::api::Api;
use super::call::{Call, Request};
use super::case::{Split, Step, Variation};
use super::judge::{expectation, failure, findings};
use super::rig::Rig;
use super::timeline::timeline;
use super::view::{Asked, View};
use super::{Subject, template};
use crate::conformance::Failure;
use crate::fake::{Dialect, Piece, Plan, Seen, Turn};
use crate::net::BoxError;

/// A PNG of one pixel, and the least that can be taken for a PDF.
const PNG: &str =
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAIAAACQd1PeAAAADElEQVR4nGP4z8AAAAMBAQDJ/pLvAAAAAElFTkSuQmCC";
const PDF: &str = "JVBERi0xLjQKJeLjz9MKJSVFT0YK";

pub struct Run<'a> {
    subject: &'a Subject<'a>,
    rig: &'a Rig,
    variation: Variation,
    /// All of the fake's traffic is this run's.
    isolated: bool,
    /// Unique, so that runs can share a target.
    id: String,
    sent: Vec<Sent<'a>>,
}

/// A request that a step has sent.
struct Sent<'a> {
    step: &'a Step,
    nonce: String,
    asked: Asked,
    call: Call,
}

impl<'a> Run<'a> {
    pub fn new(
        subject: &'a Subject<'a>,
        rig: &'a Rig,
        variation: Variation,
        isolated: bool,
    ) -> Self {
        let id = format!("{:08x}", rand::random::<u32>());
        Self { subject, rig, variation, isolated, id, sent: Vec::new() }
    }

    /// Takes `steps` until one fails. A broken rule counts if it is one of those `cited`.
    pub async fn take(&mut self, steps: &'a [Step], cited: &[String]) -> Result<(), Failure> {
        for (number, step) in (1..).zip(steps) {
            if let Err(mut failure) = self.step(step, cited).await {
                self.rig.suspect.store(true, Ordering::Relaxed);
                failure.run = self.variation.to_string();
                if steps.len() > 1 {
                    failure.run += &format!(", step {number} of {}", steps.len());
                }
                return Err(self.with_evidence(failure).await);
            }
        }
        Ok(())
    }

    /// Both sides of the latest request.
    pub fn last(&self) -> Option<View> {
        self.sent.last().map(|sent| self.view(sent))
    }

    async fn step(&mut self, step: &'a Step, cited: &[String]) -> Result<(), Failure> {
        let unusable = |error: BoxError| Failure::new(format!("the step cannot be taken: {error}"));
        for index in self.act(step).await.map_err(unusable)? {
            let sent = &self.sent[index];
            let pattern = |pattern: &Value| self.filled(pattern.clone(), sent.step, &sent.nonce);
            let waited = match &step.until {
                Some(until) => self.wait(sent, &pattern(until).map_err(unusable)?, true).await,
                None => self.wait_for_end(sent, step).await,
            };
            sent.call.overflow().map_or(waited, Err)?;
            let view = self.view(sent);
            if !view.is_answer() {
                self.rig.suspect.store(true, Ordering::Relaxed);
            }
            let counts = |rule: &str| {
                let is = |id: &String| id == rule;
                (self.subject.offer.pedantic || cited.iter().any(is))
                    && !step.tolerate.iter().any(is)
            };
            let found = findings(&pattern(&expectation(step)).map_err(unusable)?, &view);
            failure(&view, found, counts, &self.rig.secrets()).map_or(Ok(()), Err)?;
            if let Some(eventually) = &step.eventually {
                self.wait(sent, &pattern(eventually).map_err(unusable)?, false).await?;
            }
        }
        Ok(())
    }

    /// Does what the step says, and returns which requests it is about.
    async fn act(&mut self, step: &'a Step) -> Result<std::ops::Range<usize>, BoxError> {
        if step.wait_seconds > 0 {
            tokio::time::sleep(Duration::from_secs(step.wait_seconds)).await;
        }
        if step.restart {
            self.rig.restart().await?;
        }
        if step.rotate_sign_key {
            self.rig.fake.rotate_sign_key();
        }
        let Some(name) = step.release.as_ref().or(step.leave.as_ref()) else {
            let first = self.sent.len();
            for _ in 0..=step.copies {
                let sent = self.send(step).await?;
                self.sent.push(sent);
            }
            return Ok(first..self.sent.len());
        };
        let index = self.sent.iter().position(|sent| sent.step.name == *name);
        let index = index.ok_or_else(|| format!("no earlier step is called {name}"))?;
        match step.release {
            Some(_) => self.rig.fake.release(&self.sent[index].nonce),
            None => self.sent[index].call.leave(),
        }
        Ok(index..index + 1)
    }

    async fn send(&self, step: &'a Step) -> Result<Sent<'a>, BoxError> {
        let (ask, api) = (&step.ask, self.variation.api);
        let nonce = format!("{}n{}", self.id, self.sent.len());
        self.rig.fake.plan(&nonce, self.plan(step, &nonce)?)?;
        if !self.subject.offer.parallel {
            // Then even a target that loses the marker is answered from the right cassette.
            self.rig.fake.set_current(Some(&marker(step, &nonce)));
        }
        let stream = ask.stream.unwrap_or(self.variation.stream);
        let request = self.request(step, &nonce, stream).await?;
        let asked = Asked { api, is_turn: ask.route.is_none(), stream, usage: ask.usage };
        Ok(Sent { step, nonce, asked, call: Call::send(&self.rig.client, request) })
    }

    async fn request(&self, step: &Step, nonce: &str, stream: bool) -> Result<Request, BoxError> {
        let (ask, api) = (&step.ask, self.variation.api);
        let text = |text: &str| template::filled(text, &|name| self.lookup(name, step, nonce));
        let route = ask.route.as_deref().and_then(|route| route.split_once(' '));
        let (method, path) = route.unwrap_or(("POST", api.path()));
        let body = match &ask.raw {
            Some(raw) => text(raw)?,
            None if method != "POST" => String::new(),
            None => {
                let body = api.request(ask, &self.subject.suite.tools(ask)?, stream);
                self.filled(body, step, nonce)?.to_string()
            }
        };
        let mut headers = HeaderMap::new();
        let own = [
            ("content-type", Some("application/json")),
            ("authorization", Some("Bearer ${api_key}")),
        ];
        let version = ("anthropic-version", (api == Api::Messages).then_some("2023-06-01"));
        let given = ask.headers.iter().map(|(name, value)| (name.as_str(), value.as_deref()));
        for (name, value) in own.into_iter().chain([version]).chain(given) {
            match value {
                Some(value) => {
                    headers.insert(HeaderName::try_from(name)?, text(value)?.try_into()?)
                }
                None => headers.remove(name),
            };
        }
        let base = self.rig.running.read().await.url.to_string();
        let base = base.trim_end_matches('/').trim_end_matches("/v1");
        let url = format!("{base}{}{}", text(path)?, ask.query);
        Ok(Request { method: method.parse()?, url: url.parse()?, headers, body: body.into() })
    }

    fn plan(&self, step: &Step, nonce: &str) -> Result<Plan, BoxError> {
        let lookup = |name: &str| self.lookup(name, step, nonce);
        let mut turns = step.script.clone();
        if !step.say.is_empty() {
            turns.push(Turn { say: step.say.clone(), ..Turn::default() });
        }
        for turn in &mut turns {
            turn.per_char |= self.variation.split == Some(Split::Character);
            for thought in &mut turn.thinking {
                *thought = template::filled(thought, &lookup)?;
            }
            for piece in &mut turn.say {
                match piece {
                    Piece::Text(text) => *text = template::filled(text, &lookup)?,
                    Piece::Call { arguments, .. } => template::fill(arguments, &lookup)?,
                }
            }
        }
        let dialect = self.subject.offer.tool_dialect.unwrap_or(Dialect::DshJson);
        Ok(Plan { turns, chunking: self.variation.chunking(), dialect })
    }

    fn filled(&self, mut value: Value, step: &Step, nonce: &str) -> Result<Value, BoxError> {
        template::fill(&mut value, &|name| self.lookup(name, step, nonce))?;
        Ok(value)
    }

    /// The value of `${name}` in the request that `step` sends with `nonce`.
    fn lookup(&self, name: &str, step: &Step, nonce: &str) -> Option<Value> {
        Some(match name {
            "tape" => format!("tape:{}", marker(step, nonce)).into(),
            "nonce" => nonce.into(),
            "run" => self.id.as_str().into(),
            "model" => self.subject.model.as_str().into(),
            "api_key" => self.rig.api_key.as_str().into(),
            "token" => self.rig.fake.token().into(),
            "upstream" => self.rig.fake.url().into(),
            "open" => self.subject.offer.call_tags()?.0.into(),
            "close" => self.subject.offer.call_tags()?.1.into(),
            "png" => PNG.into(),
            "pdf" => PDF.into(),
            _ => {
                let (earlier, path) = name.split_once('.')?;
                let (field, rest) = path.split_at(path.find('.').unwrap_or(path.len()));
                let sent = self.sent.iter().find(|sent| sent.step.name == earlier)?;
                self.view(sent)
                    .field(field)?
                    .pointer(&rest.replace('.', "/"))
                    .filter(|value| !value.is_null())?
                    .clone()
            }
        })
    }

    async fn wait_for_end(&self, sent: &Sent<'_>, step: &Step) -> Result<(), Failure> {
        let patience = self.patience(step);
        tokio::time::timeout(patience, sent.call.end()).await.map_err(|_| {
            Failure::new(format!("the reply did not end within {} s", patience.as_secs()))
        })
    }

    /// Waits, on either side's next event, for `pattern` to hold. With `while_open`, it has to
    /// hold before the reply ends.
    async fn wait(
        &self,
        sent: &Sent<'_>,
        pattern: &Value,
        while_open: bool,
    ) -> Result<(), Failure> {
        let (mut reply, mut upstream) = (sent.call.reply.clone(), self.rig.fake.changes());
        let patience = self.patience(sent.step);
        let mut deadline = std::pin::pin!(tokio::time::sleep(patience));
        let mut timed_out = false;
        loop {
            let ended = while_open && sent.call.has_ended();
            let view = self.view(sent);
            let Some(mut failure) =
                failure(&view, findings(pattern, &view), |_| false, &self.rig.secrets())
            else {
                return Ok(());
            };
            if timed_out {
                failure.message = format!("after {} s, {}", patience.as_secs(), failure.message);
            }
            if ended || timed_out {
                return Err(failure);
            }
            tokio::select! {
                Ok(()) = reply.changed() => {}
                Ok(()) = upstream.changed() => {}
                () = &mut deadline => timed_out = true,
            }
        }
    }

    fn patience(&self, step: &Step) -> Duration {
        self.subject.target.timeout().max(Duration::from_secs(step.within_seconds))
    }

    fn view(&self, sent: &Sent<'_>) -> View {
        View::new(sent.asked, &sent.call, self.traffic(sent))
    }

    /// An isolated case also sees all that came before the request, but only its own turns.
    fn traffic(&self, sent: &Sent<'_>) -> Vec<Seen> {
        let mut traffic = self.rig.fake.traffic(&sent.nonce);
        if self.isolated {
            traffic.retain(|seen| seen.prompt.is_some());
            traffic.extend(
                self.rig.fake.all_traffic().into_iter().filter(|seen| seen.prompt.is_none()),
            );
        }
        traffic
    }

    async fn with_evidence(&self, mut failure: Failure) -> Failure {
        let upstream = self.sent.iter().flat_map(|sent| self.traffic(sent));
        failure.traffic = timeline(self.sent.iter().map(|sent| &sent.call), upstream);
        let running = self.rig.running.read().await;
        if let Some(crash) = running.crashed(self.subject.target.timeout()).await {
            failure.message = format!("{crash}\n{}", failure.message);
            failure.log = running.log();
        }
        failure.mask(&self.rig.secrets());
        failure
    }
}

impl Drop for Run<'_> {
    /// A reply left on hold would keep its session busy, or one of the target's turns.
    fn drop(&mut self) {
        self.sent.iter().for_each(|sent| self.rig.fake.release(&sent.nonce));
    }
}

fn marker(step: &Step, nonce: &str) -> String {
    format!("{}/{nonce}", step.tape.as_deref().unwrap_or("plain"))
}
