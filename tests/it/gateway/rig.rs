//! A gateway and a fake, both in this process.

use std::sync::Arc;

use serde_json::{Value, json};
use tabtape::fake::{Fake, LoggedRequest, Options, Route};
use tabtape::gateway::{self, Config};
use tabtape::net::server;
use tabtape::tabbit::{self, Client, Login, SignKeys};
use tempfile::TempDir;
use tokio_util::sync::{CancellationToken, DropGuard};

pub const KEY: &str = "sk-test";

pub struct Rig {
    pub fake: Fake,
    pub url: String,
    pub home: TempDir,
    _running: DropGuard,
}

impl Rig {
    pub async fn start(adjust: impl FnOnce(&mut Config)) -> Self {
        Self::in_front_of(Fake::start(Options::default()).await.unwrap(), adjust)
    }

    pub fn in_front_of(fake: Fake, adjust: impl FnOnce(&mut Config)) -> Self {
        let home = TempDir::new().unwrap();
        let mut config = Config::new(KEY.into(), home.path().into());
        config.first_hold = std::time::Duration::ZERO;
        adjust(&mut config);
        let (listener, shutdown) =
            (server::listen(([127, 0, 0, 1], 0).into()).unwrap(), CancellationToken::new());
        let url = format!("http://{}", listener.local_addr().unwrap());
        tokio::spawn(gateway::serve(
            listener,
            Client::new(client_config(&fake)),
            config,
            shutdown.clone(),
        ));
        Self { fake, url, home, _running: shutdown.drop_guard() }
    }

    pub async fn post(&self, route: &str, body: &Value) -> (u16, Value) {
        answer(request(&self.url, route, body)).await
    }
}

pub fn request(gateway: &str, route: &str, body: &Value) -> reqwest::RequestBuilder {
    crate::support::client().post(format!("{gateway}/v1/{route}")).bearer_auth(KEY).json(body)
}

pub async fn answer(request: reqwest::RequestBuilder) -> (u16, Value) {
    let response = request.send().await.unwrap();
    (response.status().as_u16(), response.json().await.unwrap())
}

pub fn client_config(fake: &Fake) -> tabbit::Config {
    let login = Login {
        origin: fake.url().parse().unwrap(),
        cookie: fake.cookie().parse().unwrap(),
        version: Default::default(),
    };
    tabbit::Config::new(Arc::new(login), SignKeys::default())
}

/// The real binary, pointed at `fake`.
pub fn tabtape(folder: &TempDir, fake: &Fake, arguments: &[&str]) -> std::process::Command {
    let mut command = crate::support::tabtape(folder.path());
    command.args(arguments).args(["--upstream", fake.url()]);
    command.env("TABBIT_COOKIE", fake.cookie()).env("TABBIT_API_KEY", KEY);
    command
}

/// A Chat Completions request with one user message and any `extra` fields.
pub fn chat(content: impl Into<Value>, extra: Value) -> Value {
    let mut request =
        json!({"model": "Default", "messages": [{"role": "user", "content": content.into()}]});
    request.as_object_mut().unwrap().extend(extra.as_object().cloned().unwrap_or_default());
    request
}

pub fn seen(fake: &Fake, route: Route) -> Vec<LoggedRequest> {
    fake.all_traffic().into_iter().filter(|seen| seen.route == route).collect()
}
