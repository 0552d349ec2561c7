//! Steps that make one request, and how its answer is judged.

use bytes::Bytes;
use futures_util::future::try_join_all;
use regex::bytes::RegexBuilder;

use super::Stage;
use crate::conformance::webproxy::client::wire::{self, Id};
use crate::conformance::webproxy::client::{Answer, Ask, Client};
use crate::conformance::webproxy::script::{self, Expect, Kind, Request};
use crate::conformance::webproxy::{Stop, fault, require, site};

impl Stage<'_> {
    pub async fn load(&mut self) -> Result<(), Stop> {
        let bootstrap = self.endpoint.load(&self.values["capability"]).await?;
        self.values.insert("bootstrap", bootstrap);
        Ok(())
    }

    pub async fn session(&mut self) -> Result<(), Stop> {
        self.load().await?;
        let client = Client::create(self.endpoint.clone(), self.mode, &self.values["bootstrap"]);
        self.begin(client.await?);
        Ok(())
    }

    pub async fn connect(&mut self) -> Result<(), Stop> {
        self.session().await?;
        if self.mode.has_lanes() { Ok(()) } else { self.client.attach(&self.client.lane(0)).await }
    }

    fn begin(&mut self, client: Client) {
        self.values.insert("session", client.token.clone());
        self.sessions.push(client.token.clone());
        self.client = client;
    }

    pub async fn page(&mut self, request: &Request) -> Result<(), Stop> {
        let ask = self.endpoint.page(&self.token(request, "{capability}"));
        self.perform(ask, request).await.map(drop)
    }

    pub async fn create(&mut self, request: &Request) -> Result<(), Stop> {
        let ask = self.endpoint.create(&self.token(request, "{bootstrap}"));
        let answer = self.perform(ask, request).await?;
        let token = answer.as_ref().and_then(|answer| answer.header("x-session-token"));
        if let Some(token) = token.filter(|token| *token != self.client.token) {
            self.begin(Client::new(self.endpoint.clone(), self.mode, token));
        }
        Ok(())
    }

    pub async fn delete(&mut self, request: &Request) -> Result<(), Stop> {
        let ask = self.endpoint.delete(&self.token(request, "{session}"));
        self.perform(ask, request).await.map(drop)
    }

    /// The next upload of the lane. If it is acknowledged, the client goes on from there.
    pub async fn up(&mut self, request: &Request) -> Result<(), Stop> {
        let lane = self.client.lane(lane_of(request));
        let mut uplink = lane.uplink.lock().await;
        let (token, next) = (self.token(request, "{session}"), uplink.acknowledged + 1);
        let ask = self.endpoint.up(&token, lane.id, next, self.batch("DATA 1 stray")?);
        let answer = self.perform(ask, request).await?;
        if answer.is_some_and(|answer| answer.header("x-up-ack") == Some(&next.to_string())) {
            uplink.acknowledged = next;
            self.client.count(&self.batch(request.frames.as_deref().unwrap_or("DATA 1 stray"))?)?;
        }
        Ok(())
    }

    /// A poll with the client's cursor, which it does not move.
    pub async fn down(&mut self, request: &Request) -> Result<(), Stop> {
        let lane = self.client.lane(lane_of(request));
        let cursor = lane.downlink.lock().await.cursor;
        let ask = self.endpoint.down(&self.token(request, "{session}"), lane.id, cursor);
        self.perform(ask, request).await.map(drop)
    }

    pub async fn upgrade(&mut self, request: &Request) -> Result<(), Stop> {
        let lane = self.client.lane(lane_of(request));
        let ask = self.endpoint.upgrade(&self.token(request, "{session}"), lane.id);
        if let Some(socket) = self.perform(ask, request).await?.and_then(|answer| answer.socket) {
            lane.adopt(socket).await;
        }
        Ok(())
    }

    pub async fn race_creation(&mut self, count: usize) -> Result<(), Stop> {
        let ask = self.endpoint.create(&self.values["bootstrap"]);
        let answers = try_join_all((0..count).map(|_| self.endpoint.exchange(&ask))).await?;
        let mut tokens =
            Vec::from_iter(answers.iter().filter_map(|it| it.header("x-session-token")));
        tokens.sort_unstable();
        tokens.dedup();
        self.sessions.extend(tokens.iter().map(|token| (*token).to_owned()));
        require!(tokens.len() == 1, "{count} requests at once made {} sessions", tokens.len());
        Ok(())
    }

    fn token(&self, request: &Request, right: &str) -> String {
        self.fill(request.token.as_deref().unwrap_or(right))
    }

    /// Changes `ask` as the case says, sends it and judges the answer, if one is needed.
    async fn perform(&mut self, mut ask: Ask, request: &Request) -> Result<Option<Answer>, Stop> {
        ask.method = request.method.as_ref().map_or(ask.method, |method| self.fill(method));
        ask.target = request.target.as_ref().map_or(ask.target, |target| self.fill(target));
        ask.body = request.frames.as_ref().map_or(Ok(ask.body), |frames| self.batch(frames))?;
        for line in request.headers.iter().map(|line| self.fill(line)) {
            let (name, value) = line.split_once(": ").unwrap_or((&line, ""));
            ask = match name.split_at(1) {
                ("-", name) => ask.without(name),
                ("+", name) => ask.with(name, value),
                _ => ask.without(name).with(name, value),
            };
        }
        self.site.requests.send_modify(Vec::clear);
        let answer = match (self.endpoint.exchange(&ask).await, &request.expect) {
            // A relay may hang up on a body that it will not read.
            (Err(Stop::Network(_)), Expect::Kind(Kind::Refused)) => return Ok(None),
            (answer, _) => answer?,
        };
        if matches!(request.expect, Expect::Kind(Kind::Public)) {
            self.judge_public(&ask, &answer)?;
        } else {
            self.judge(&answer, &request.expect)?;
        }
        Ok(Some(answer))
    }

    fn judge_public(&self, ask: &Ask, answer: &Answer) -> Result<(), Stop> {
        let requests = self.site.requests.borrow();
        let [seen] = &requests[..] else {
            return Err(fault!("the public site got {} requests; it should get 1", requests.len()));
        };
        let line = format!("{} {}", seen.method(), seen.uri());
        require!(line == format!("{} {}", ask.method, ask.target), "the site was asked for {line}");
        require!(*seen.body() == ask.body, "the site got another body");
        for name in ["authorization", "sec-websocket-protocol", "cookie"] {
            let value = seen.headers().get(name).and_then(|value| value.to_str().ok());
            require!(value == ask.header(name), "the site got another {name} header");
        }
        require!(
            answer.status == 200 && answer.body == site::MARK,
            "the site's answer was changed"
        );
        Ok(())
    }

    pub fn judge(&mut self, answer: &Answer, expect: &Expect) -> Result<(), Stop> {
        let status = answer.status;
        let is_private = self.site.requests.borrow().is_empty();
        if matches!(expect, Expect::Kind(Kind::Unserved)) && answer.body == site::MARK {
            return Ok(());
        }
        require!(is_private, "a request with an authentic secret reached the public site");
        match expect {
            Expect::Answer(expected) => return self.judge_exactly(answer, expected),
            Expect::Kind(Kind::Refused | Kind::Unserved) => {
                require!(status.as_u16() >= 400, "it got {status}, and should be refused");
            }
            Expect::Kind(Kind::SuccessOr404) if status.is_success() => {}
            Expect::Kind(Kind::Local404 | Kind::SuccessOr404) => {
                require!(status == 404, "it got {status}, and should get a local 404");
                let caching = answer.header("cache-control").unwrap_or_default();
                require!(caching.contains("no-store"), "the 404 lacks Cache-Control: no-store");
            }
            Expect::Kind(Kind::Success | Kind::Public) => {
                require!(status.is_success() || status == 101, "it got {status}");
            }
        }
        Ok(())
    }

    fn judge_exactly(&mut self, answer: &Answer, expected: &script::Answer) -> Result<(), Stop> {
        require!(
            answer.status == expected.status,
            "it got {}, not {}",
            answer.status,
            expected.status
        );
        for (name, value) in self.page_values(answer) {
            let is_stale = self.values.insert(name, value.clone()) == Some(value);
            require!(
                !is_stale || !expected.fresh.iter().any(|it| it == name),
                "the {name} is reused"
            );
        }
        for line in expected.headers.iter().map(|line| self.fill(line)) {
            let (name, wanted) = line.split_once(": ").unzip();
            let name = name.unwrap_or(line.trim_start_matches('-'));
            let actual = answer.header(name);
            let is_right = match (wanted.and_then(|wanted| wanted.strip_prefix('~')), actual) {
                (Some(pattern), Some(actual)) => matches(pattern, actual.as_bytes())?,
                _ => actual == wanted,
            };
            let [actual, wanted] = [actual, wanted].map(|value| value.unwrap_or("absent"));
            require!(is_right, "{name} is {actual}, and should be {wanted}");
        }
        if let Some(frames) = &expected.frames {
            let (wanted, actual): (Bytes, _) = (self.batch(frames)?, wire::describe(&answer.body));
            require!(answer.body == wanted, "the body is `{actual}`, and should be `{frames}`");
        }
        if let Some(pattern) = &expected.body {
            require!(matches(&self.fill(pattern), &answer.body)?, "the body lacks `{pattern}`");
        }
        Ok(())
    }

    /// The bootstrap token and the script nonce, if this is a bridge page.
    fn page_values(&self, answer: &Answer) -> Vec<(&'static str, String)> {
        if !answer.header("content-type").is_some_and(|kind| kind.starts_with("text/html")) {
            return Vec::new();
        }
        let html = String::from_utf8_lossy(&answer.body);
        let bootstrap = self.endpoint.bootstrap_in(&html, &self.values["capability"]);
        let policy = answer.header("content-security-policy").unwrap_or_default();
        let nonce = policy.split('\'').find_map(|word| word.strip_prefix("nonce-"));
        let found = [("bootstrap", bootstrap), ("nonce", nonce.map(str::to_owned))];
        found.into_iter().filter_map(|(name, value)| Some((name, value?))).collect()
    }
}

fn lane_of(request: &Request) -> Id {
    request.lane.unwrap_or(1)
}

fn matches(pattern: &str, text: &[u8]) -> Result<bool, Stop> {
    let pattern = RegexBuilder::new(pattern).unicode(false).build();
    Ok(pattern.map_err(|error| fault!("the case is wrong: {error}"))?.is_match(text))
}
