//! A gateway and its fake in this process, and what must hold of any request through them.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::sync::Arc;

use anyhow::{Context, ensure};
use serde_json::{Value, json};
use tabtape::conformance::Reading;
use tabtape::fake::{self, Fake, Protocol};
use tabtape::{gateway, tabbit};
use tempfile::TempDir;
use tokio::net::TcpSocket;
use tokio_util::sync::{CancellationToken, DropGuard};

use super::caller::{API_KEY, Form, HANG};
use super::crowd::Crowd;
use crate::support;

pub const PROTOCOLS: [Protocol; 2] = [Protocol::V1, Protocol::V3];

pub struct Rig {
    pub fake: Fake,
    pub url: String,
    pub client: reqwest::Client,
    pub running: (DropGuard, TempDir),
}

impl Rig {
    /// `adjust` changes the settings, which are otherwise the defaults with room for a crowd.
    pub async fn start(
        protocol: Protocol,
        options: fake::Options,
        adjust: impl FnOnce(&mut gateway::Config, &mut tabbit::Config),
    ) -> Self {
        tabtape::platform::files::raise_open_file_limit();
        let (fake, home) = (Fake::start(options).await.unwrap(), TempDir::new().unwrap());
        let login = tabbit::Login {
            origin: fake.url().parse().unwrap(),
            cookie: fake.cookie().parse().unwrap(),
            version: Default::default(),
        };
        let mut upstream = tabbit::Config::new(Arc::new(login), Default::default());
        let mut config = gateway::Config::new(API_KEY.into(), home.path().into());
        config.max_turns = 1000;
        config.first_hold = std::time::Duration::ZERO;
        config.protocol = match protocol {
            Protocol::V1 => tabbit::Protocol::V1,
            Protocol::V3 => tabbit::Protocol::V3,
        };
        adjust(&mut config, &mut upstream);

        // With little room in the kernel, what a stalled client holds up is the gateway's doing.
        let socket = TcpSocket::new_v4().unwrap();
        socket.set_send_buffer_size(32 << 10).unwrap();
        socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
        let listener = socket.listen(1024).unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let stop = CancellationToken::new();
        tokio::spawn(gateway::serve(listener, tabbit::Client::new(upstream), config, stop.clone()));
        Self { fake, url, client: support::client(), running: (stop.drop_guard(), home) }
    }

    pub fn crowd(&self) -> Crowd<'_> {
        Crowd { fake: &self.fake, url: &self.url, client: &self.client }
    }

    pub fn post(&self, form: Form, body: &Value) -> reqwest::RequestBuilder {
        form.post(&self.client, &self.url, body)
    }

    /// Sends a request whose prompt holds `nonce`. Whatever happens upstream, the reply must end,
    /// keep every secret, cost one turn at most, and be an error or else `right` and whole.
    pub async fn judge(
        &self,
        form: Form,
        request: reqwest::RequestBuilder,
        nonce: &str,
        right: Option<&Answer>,
    ) -> anyhow::Result<Reading> {
        let exchange = async {
            let reply = request.send().await?;
            anyhow::Ok((reply.status(), format!("{:?}", reply.headers()), reply.text().await?))
        };
        let (status, headers, body) =
            tokio::time::timeout(HANG, exchange).await.context("a hang")??;
        let token = self.fake.token();
        for secret in token.split('.').chain([&*self.fake.sign_key(), API_KEY]) {
            ensure!(!body.contains(secret) && !headers.contains(secret), "a secret is in {body}");
        }
        ensure!(self.turns(nonce) <= 1, "a doubled turn");

        let reading = form.read(status.as_u16(), body.as_bytes())?;
        let got = Answer::in_reading(&reading);
        match right {
            _ if reading.error.is_some() => ensure!(got.calls.is_empty(), "a call, then an error"),
            Some(right) => ensure!(got == *right, "a wrong answer: {got:?}"),
            None => anyhow::bail!("a failed turn became the answer {got:?}"),
        }
        Ok(reading)
    }

    /// How many prompts with `nonce` the fake has accepted.
    pub fn turns(&self, nonce: &str) -> usize {
        let traffic = self.fake.traffic(nonce).into_iter();
        traffic.filter(|seen| seen.prompt.is_some() && seen.status == 200).count()
    }
}

/// What a client makes of a reply.
#[derive(Debug, Default, PartialEq)]
pub struct Answer {
    pub text: String,
    pub reasoning: String,
    /// The name and arguments of each.
    pub calls: Vec<Value>,
    pub widgets: usize,
}

impl Answer {
    /// What most cassettes say.
    pub fn count() -> Self {
        let text = Vec::from_iter((1..=30).map(|number| number.to_string())).join(" ");
        Self { text, ..Self::default() }
    }

    fn in_reading(reading: &Reading) -> Self {
        let mut paragraphs = reading.text.split("\n\nThe widget is saved at ");
        let call = |call: &Value| json!([call["name"], call["arguments"]]);
        Self {
            text: paragraphs.next().unwrap_or_default().into(),
            reasoning: reading.reasoning.clone(),
            calls: reading.calls.iter().map(call).collect(),
            widgets: paragraphs.count(),
        }
    }
}

/// The outcomes of a sweep. One fault breaks many cases, so each is shown once, with its count.
#[derive(Default)]
pub struct Tally {
    pub answers: usize,
    pub errors: usize,
    faults: BTreeMap<String, (usize, String)>,
}

impl Tally {
    pub fn add(&mut self, group: &str, case: impl Display, outcome: anyhow::Result<Reading>) {
        match outcome {
            Ok(Reading { error: None, .. }) => self.answers += 1,
            Ok(_) => self.errors += 1,
            Err(fault) => {
                let fault = self.faults.entry(format!("{group}: {fault:#}"));
                fault.or_insert_with(|| (0, case.to_string())).0 += 1;
            }
        }
    }

    #[track_caller]
    pub fn conclude(self) {
        let Self { answers, errors, faults } = self;
        println!("{answers} right answers, {errors} errors");
        for (fault, (count, first)) in &faults {
            println!("{fault} ({count} times, first with {first})");
        }
        assert!(faults.is_empty(), "{} kinds of fault", faults.len());
        assert!(answers > 0 && errors > 0, "the sweep is one-sided");
    }
}

/// `TABTAPE_SWEEP=N` asks for every Nth cut, and every fault of every step, in place of a sample.
pub fn stride_asked() -> Option<usize> {
    std::env::var("TABTAPE_SWEEP").ok().map(|stride| stride.parse().expect("a number from 1"))
}
