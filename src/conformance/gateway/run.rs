//! Runs the steps of one variation of a case, and judges each.

use std::ops::Range;
use std::sync::atomic::Ordering;
use std::time::Duration;

use http::{HeaderMap, HeaderName, HeaderValue};
use serde_json::Value;

use super::api::Api;
use super::call::{Call, Request};
use super::case::{Split, Step, Variation};
use super::fixture::{Fixture, TargetUnderTest};
use super::holes::{self, Reference, Unfilled};
use super::judge::{expectation, failure, findings};
use super::stop::Stop;
use super::timeline::timeline;
use super::view::{Asked, View};
use crate::conformance::{Error, Failure, Verdict};
use crate::fake::{LoggedRequest, Piece, Plan, Turn};
use crate::text::Mask;

/// A PNG of one pixel, and the least that can be taken for a PDF.
const PNG: &str =
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAIAAACQd1PeAAAADElEQVR4nGP4z8AAAAMBAQDJ/pLvAAAAAElFTkSuQmCC";
const PDF: &str = "JVBERi0xLjQKJeLjz9MKJSVFT0YK";

pub struct Run<'a> {
    tested: &'a TargetUnderTest<'a>,
    fixture: &'a Fixture,
    variation: Variation,
    /// All of the fake's traffic is this run's.
    isolated: bool,
    /// Unique, so that runs can share a target.
    id: String,
    mask: Mask,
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
        tested: &'a TargetUnderTest<'a>,
        fixture: &'a Fixture,
        variation: Variation,
        isolated: bool,
    ) -> Self {
        let id = format!("{:012x}", rand::random::<u64>() >> 16);
        let mask = Mask::new(fixture.secrets());
        Self { tested, fixture, variation, isolated, id, mask, sent: Vec::new() }
    }

    /// Runs `steps` until one fails. A broken rule counts if it is one of those `cited`.
    pub async fn run_steps(
        &mut self,
        steps: &'a [Step],
        cited: &[String],
    ) -> Result<Verdict, Error> {
        for (number, step) in (1..).zip(steps) {
            let Err(stop) = self.step(step, cited).await else { continue };
            self.fixture.needs_probe.store(true, Ordering::Relaxed);
            let mut failure = match stop {
                Stop::Failed(failure) => failure,
                Stop::Undecided(reason) => return Ok(Verdict::Skip(reason)),
                Stop::Harness(error) => return Err(error),
            };
            failure.run = self.variation.to_string();
            if steps.len() > 1 {
                failure.run += &format!(", step {number} of {}", steps.len());
            }
            self.add_evidence(&mut failure).await;
            return Ok(Verdict::Fail(failure));
        }
        Ok(Verdict::Pass { runs: 1 })
    }

    /// Both sides of the latest request.
    pub fn last(&self) -> Option<View> {
        self.sent.last().map(|sent| self.view(sent))
    }

    /// Has the fake drop this run's plans and traffic, which would add up over many cases.
    pub fn forget(mut self) {
        for sent in self.sent.drain(..) {
            self.fixture.fake.release(&sent.nonce);
            self.fixture.fake.forget(&sent.nonce);
        }
    }

    async fn step(&mut self, step: &'a Step, cited: &[String]) -> Result<(), Stop> {
        let capabilities = &self.tested.capabilities;
        for index in self.act(step).await? {
            let sent = &self.sent[index];
            let filled = |pattern: &Value| self.filled(pattern.clone(), sent.step, &sent.nonce);
            let waited = match &step.until {
                Some(until) => self.wait(sent, step, &filled(until)?, Wait::Until).await,
                None => self.wait_for_end(sent, step).await,
            };
            if let Some(overflow) = sent.call.check()? {
                return Err(overflow.into());
            }
            waited?;
            let view = self.view(sent);
            if !view.is_answer() {
                self.fixture.needs_probe.store(true, Ordering::Relaxed);
            }
            let counts = |rule: &str| {
                let is = |id: &String| id == rule;
                (capabilities.pedantic || cited.iter().any(is)) && !step.tolerate.iter().any(is)
            };
            let found = findings(&filled(&expectation(step))?, &view);
            if let Some(failure) = failure(&view, found, counts, &self.mask) {
                return Err(failure.into());
            }
            if let Some(eventually) = &step.eventually {
                self.wait(sent, step, &filled(eventually)?, Wait::Eventually).await?;
            }
        }
        Ok(())
    }

    /// Does what the step says, and returns which requests it is about.
    async fn act(&mut self, step: &'a Step) -> Result<Range<usize>, Stop> {
        if step.wait_seconds > 0 {
            tokio::time::sleep(Duration::from_secs(step.wait_seconds)).await;
        }
        if step.restart {
            self.fixture.restart().await?;
        }
        if step.rotate_sign_key {
            self.fixture.fake.rotate_sign_key();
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
        let index = index.ok_or_else(|| Error::invalid(name, "no earlier step has this name"))?;
        match step.release {
            Some(_) => self.fixture.fake.release(&self.sent[index].nonce),
            None => self.sent[index].call.leave(),
        }
        Ok(index..index + 1)
    }

    async fn send(&self, step: &'a Step) -> Result<Sent<'a>, Stop> {
        let nonce = format!("{}n{}", self.id, self.sent.len());
        self.fixture.fake.plan(&nonce, self.plan(step, &nonce)?).map_err(Error::harness)?;
        let marker = marker(step, &nonce);
        if !self.tested.capabilities.parallel {
            // Then even a target that loses the marker is answered from the right cassette.
            self.fixture.fake.set_current(Some(&marker));
        }
        let stream = step.ask.stream.unwrap_or(self.variation.stream);
        let request = self.request(step, &nonce, stream).await?;
        let asked = Asked {
            api: self.variation.api,
            is_turn: step.ask.route.is_none(),
            stream,
            usage: step.ask.usage,
            marker,
            api_key: self.fixture.api_key.clone(),
        };
        Ok(Sent { step, nonce, asked, call: Call::send(&self.fixture.client, request) })
    }

    async fn request(&self, step: &Step, nonce: &str, stream: bool) -> Result<Request, Stop> {
        let ask = &step.ask;
        let api = self.variation.api;
        let text = |text: &str| holes::filled(text, &|name| self.lookup(name, step, nonce));
        let route = ask.route.as_deref().and_then(|route| route.split_once(' '));
        let (method, path) = route.unwrap_or(("POST", api.path()));
        let body = match &ask.raw {
            Some(raw) => text(raw)?,
            None if method != "POST" => String::new(),
            None => {
                let body = api.request(ask, &self.tested.suite.tools(ask)?, stream);
                self.filled(body, step, nonce)?.to_string()
            }
        };
        let mut headers = HeaderMap::new();
        let own = [
            ("content-type", Some("application/json")),
            ("authorization", Some("Bearer ${api_key}")),
            ("anthropic-version", (api == Api::Messages).then_some("2023-06-01")),
        ];
        let given = ask.headers.iter().map(|(name, value)| (name.as_str(), value.as_deref()));
        for (name, value) in own.into_iter().chain(given) {
            let header = HeaderName::try_from(name).map_err(|error| Error::invalid(name, error))?;
            match value {
                Some(value) => {
                    let value = HeaderValue::try_from(text(value)?);
                    headers.insert(header, value.map_err(|error| Error::invalid(name, error))?)
                }
                None => headers.remove(header),
            };
        }
        let base = self.fixture.running.read().await.url.to_string();
        let base = base.trim_end_matches('/').trim_end_matches("/v1");
        let url = format!("{base}{}{}", text(path)?, ask.query);
        Ok(Request {
            method: method.parse().map_err(|error| Error::invalid(method, error))?,
            url: url.parse().map_err(|error| Error::invalid(path, error))?,
            headers,
            breaks: ask.split_body.as_ref().map(|split| split.offsets(&body)).unwrap_or_default(),
            body: body.into(),
        })
    }

    fn plan(&self, step: &Step, nonce: &str) -> Result<Plan, Unfilled> {
        let lookup = |name: &str| self.lookup(name, step, nonce);
        let mut turns = step.script.clone();
        if !step.say.is_empty() {
            turns.push(Turn { say: step.say.clone(), ..Turn::default() });
        }
        for turn in &mut turns {
            turn.per_char |= self.variation.split == Some(Split::Character);
            for thought in &mut turn.thinking {
                *thought = holes::filled(thought, &lookup)?;
            }
            for piece in &mut turn.say {
                match piece {
                    Piece::Text(text) => *text = holes::filled(text, &lookup)?,
                    Piece::Call { arguments, .. } => holes::fill(arguments, &lookup)?,
                }
            }
        }
        let dialect = self.tested.capabilities.tool_dialect.clone().unwrap_or_default();
        Ok(Plan { turns, chunking: self.variation.chunking(), dialect, ..Plan::default() })
    }

    fn filled(&self, mut value: Value, step: &Step, nonce: &str) -> Result<Value, Unfilled> {
        holes::fill(&mut value, &|name| self.lookup(name, step, nonce))?;
        Ok(value)
    }

    /// The value of `${name}` in the request that `step` sends with `nonce`.
    fn lookup(&self, name: &str, step: &Step, nonce: &str) -> Option<Value> {
        Some(match name {
            "tape" => format!("tape:{}", marker(step, nonce)).into(),
            "nonce" => nonce.into(),
            "run" => self.id.as_str().into(),
            "model" => self.tested.model.as_str().into(),
            "api_key" => self.fixture.api_key.as_str().into(),
            "api_key_start" => {
                let key = &self.fixture.api_key;
                key[..key.floor_char_boundary(key.len().saturating_sub(1))].into()
            }
            "token" => self.fixture.fake.token().into(),
            "upstream" => self.fixture.fake.url().into(),
            "open" => self.tested.capabilities.call_tags()?.0.into(),
            "close" => self.tested.capabilities.call_tags()?.1.into(),
            "png" => PNG.into(),
            "pdf" => PDF.into(),
            _ => {
                let Reference { step, field, pointer } = Reference::parse(name)?;
                let sent = self.sent.iter().find(|sent| sent.step.name == step)?;
                let field = self.view(sent).field(field)?;
                field.pointer(&pointer).filter(|value| !value.is_null())?.clone()
            }
        })
    }

    async fn wait_for_end(&self, sent: &Sent<'_>, step: &Step) -> Result<(), Stop> {
        let time_limit = self.time_limit(step);
        if tokio::time::timeout(time_limit, sent.call.end()).await.is_ok() {
            return Ok(());
        }
        let since_sent = |logged: &LoggedRequest| logged.at.duration_since(sent.call.sent);
        let requests = Vec::from_iter(self.traffic(sent).iter().map(since_sent));
        Err(Stop::overdue(time_limit, &requests, &self.tested.capabilities))
    }

    /// Waits, on either side's next event, for `pattern` to hold.
    async fn wait(
        &self,
        sent: &Sent<'_>,
        step: &Step,
        pattern: &Value,
        kind: Wait,
    ) -> Result<(), Stop> {
        let mut reply = sent.call.reply.clone();
        let mut upstream = self.fixture.fake.changes();
        let (time_limit, key) = match kind {
            Wait::Until => (self.time_limit(step), "timeout_seconds"),
            Wait::Eventually => (self.tested.capabilities.grace(), "grace_seconds"),
        };
        let mut deadline = std::pin::pin!(tokio::time::sleep(time_limit));
        let mut timed_out = false;
        loop {
            let is_too_late = kind == Wait::Until && sent.call.has_ended();
            let view = self.view(sent);
            let Some(mut failure) = failure(&view, findings(pattern, &view), |_| false, &self.mask)
            else {
                return Ok(());
            };
            if timed_out {
                let seconds = time_limit.as_secs();
                failure.message = format!("after {seconds} s (`{key}`), {}", failure.message);
            }
            if is_too_late || timed_out {
                return Err(failure.into());
            }
            tokio::select! {
                Ok(()) = reply.changed() => {}
                Ok(()) = upstream.changed() => {}
                () = &mut deadline => timed_out = true,
            }
        }
    }

    fn time_limit(&self, step: &Step) -> Duration {
        self.tested.target.timeout().max(Duration::from_secs(step.within_seconds))
    }

    fn view(&self, sent: &Sent<'_>) -> View {
        View::new(sent.asked.clone(), &sent.call, self.traffic(sent))
    }

    /// An isolated case also sees all that came before the request, but only its own turns.
    fn traffic(&self, sent: &Sent<'_>) -> Vec<LoggedRequest> {
        let mut traffic = self.fixture.fake.traffic(&sent.nonce);
        if self.isolated {
            traffic.retain(|logged| logged.prompt.is_some());
            traffic.extend(
                self.fixture
                    .fake
                    .all_traffic()
                    .into_iter()
                    .filter(|logged| logged.prompt.is_none()),
            );
        }
        traffic
    }

    async fn add_evidence(&self, failure: &mut Failure) {
        let upstream = self.sent.iter().flat_map(|sent| self.traffic(sent));
        failure.traffic = timeline(self.sent.iter().map(|sent| &sent.call), upstream);
        let running = self.fixture.running.read().await;
        if let Some(crash) = running.crashed(self.tested.target.timeout()).await {
            failure.message = format!("{crash}\n{}", failure.message);
            failure.symptoms.push("crash".to_owned());
            failure.log = running.log();
        }
        failure.mask(&self.fixture.secrets());
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Wait {
    /// For something that has to happen before the reply ends.
    Until,
    /// For something that the target may do afterwards.
    Eventually,
}

impl Drop for Run<'_> {
    /// A reply left on hold would keep its session busy, or one of the target's turns.
    fn drop(&mut self) {
        for sent in &self.sent {
            self.fixture.fake.release(&sent.nonce);
        }
    }
}

fn marker(step: &Step, nonce: &str) -> String {
    format!("{}/{nonce}", step.tape.as_deref().unwrap_or("plain"))
}
