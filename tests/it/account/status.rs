//! The status page's routes, and the totals that `account stats` prints. The page itself is driven
//! in Chromium from tests/clients.
#![cfg(unix)]

use std::fs;

use reqwest::Method;
use serde_json::{Value, json};

use super::{User, at_mock};
use crate::mock::{self, Options};
use crate::support::{Server, client};

const KEY: &str = "the-gateways-key";
const TOTALS: &str = "home/profiles/default/totals.yaml";

fn serve(user: &User, flags: &str) -> Server {
    Server::start(user.command(&format!("serve {flags}")).env("TABBIT_API_KEY", KEY))
}

async fn chat(gateway: &Server, key: &str, model: &str) -> Value {
    let body = json!({ "model": model, "messages": [{ "role": "user", "content": "Count." }] });
    let request = client().post(format!("{}/v1/chat/completions", gateway.url));
    request.bearer_auth(key).json(&body).send().await.unwrap().json().await.unwrap()
}

async fn read(gateway: &Server, path: &str) -> Value {
    let request = client().get(format!("{}{path}", gateway.url)).bearer_auth(KEY);
    let text = request.send().await.unwrap().text().await.unwrap();
    assert!(!text.contains(KEY) && !text.contains(&mock::cookie()["token=".len()..]), "{text}");
    serde_json::from_str(&text).unwrap()
}

fn stats(user: &User) -> Value {
    serde_json::from_str(&user.run("account stats --json").ok()).unwrap()
}

#[tokio::test(flavor = "multi_thread")]
async fn only_the_pages_own_files_are_served_without_the_key() {
    let (user, tabbit) = at_mock(Options::default()).await;
    let gateway = serve(&user, "");
    let calls = tabbit.received().len();
    for (method, path, status) in [
        (Method::GET, "/", 200),
        (Method::GET, "/status/page.js", 200),
        (Method::GET, "/status", 401),
        (Method::GET, "/status/account", 401),
        (Method::POST, "/status/check-in", 401),
    ] {
        let reply = client().request(method, format!("{}{path}", gateway.url)).send().await;
        assert_eq!(reply.unwrap().status(), status, "{path}");
    }
    assert_eq!(read(&gateway, "/status/check-in").await["error"]["code"], "method_not_allowed");
    assert_eq!(read(&gateway, "/status").await["errors"], json!([]));
    assert_eq!(tabbit.received().len(), calls, "none of these calls Tabbit");
}

#[tokio::test(flavor = "multi_thread")]
async fn the_account_is_shown_and_a_missing_login_is_explained() {
    let (user, tabbit) = at_mock(Options::default()).await;
    let gateway = serve(&user, "");
    let account = read(&gateway, "/status/account").await;
    assert_eq!(account["login"]["value"]["origin"], tabbit.url);
    assert_eq!(account["login"]["value"]["expires_at"], "2096-10-02T07:06:40Z");
    assert_eq!(account["quota"]["value"]["used_percent"], 37.25);
    assert_eq!(account["models"]["value"][1]["multiplier"], 0.5);

    fs::remove_file(user.login_file()).unwrap();
    let error = &read(&gateway, "/status/account").await["login"]["error"];
    assert_eq!(error["code"], "upstream_signed_out");
    assert_eq!(error["message"], "no login yet; run `tabtape login`");
}

#[tokio::test(flavor = "multi_thread")]
async fn the_polls_of_an_open_page_stay_out_of_the_log() {
    let (user, _mock) = at_mock(Options::default()).await;
    let gateway = serve(&user, "");
    read(&gateway, "/status").await;
    read(&gateway, "/v1/models").await;
    let log = gateway.log_with("GET /v1/models ok");
    assert!(!log.contains("GET /status"), "{log}");
}

#[tokio::test(flavor = "multi_thread")]
async fn totals_add_up_over_restarts_and_over_gateways_side_by_side() {
    let (user, _tabbit) = at_mock(Options::default()).await;
    assert_eq!(stats(&user)["requests"], 0);
    let mut gateways = [serve(&user, ""), serve(&user, ""), serve(&user, "--fake")];
    let mut output_tokens = Vec::new();
    for gateway in &gateways {
        let reply = chat(gateway, KEY, "Default").await;
        output_tokens.push(reply["usage"]["completion_tokens"].as_u64().unwrap());
    }
    chat(&gateways[0], KEY, "No such model").await;
    for _ in 0..2 {
        chat(&gateways[0], "wrong", "Default").await;
    }
    let status = read(&gateways[0], "/status").await;
    let errors = status["errors"].as_array().unwrap().iter();
    let errors: Vec<_> = errors.map(|error| json!([error["code"], error["times"]])).collect();
    assert_eq!(errors, [json!(["invalid_api_key", 2]), json!(["model_not_found", 1])]);
    for gateway in &mut gateways {
        gateway.terminate();
    }

    let totals = stats(&user);
    assert_eq!([&totals["requests"], &totals["succeeded"], &totals["failed"]], [3, 2, 1]);
    assert_eq!(totals["success_percent"], 66.6);
    assert_eq!(totals["estimated_output_tokens"], output_tokens[0] + output_tokens[1]);
    assert_eq!(read(&serve(&user, ""), "/status").await["totals"]["value"], totals);
    assert!(user.run("account stats").ok().contains("  3         1       66.6%    ~"));
}

#[tokio::test(flavor = "multi_thread")]
async fn totals_that_cannot_be_read_are_left_as_they_are_and_stop_no_chat() {
    let (user, _tabbit) = at_mock(Options::default()).await;
    fs::write(user.path(TOTALS), "not totals").unwrap();
    let mut gateway = serve(&user, "");
    assert_eq!(chat(&gateway, KEY, "Default").await["choices"][0]["finish_reason"], "stop");
    assert_eq!(read(&gateway, "/status").await["totals"]["error"]["code"], "storage_error");
    gateway.terminate();
    assert_eq!(fs::read_to_string(user.path(TOTALS)).unwrap(), "not totals");
    user.run("account stats").refused("delete it to count afresh");
}

#[test]
fn the_page_has_a_fix_for_every_error_code() {
    let words = include_str!("../../../src/gateway/status/words.js");
    for kind in tabtape::gateway::Kind::ALL {
        assert!(words.contains(&format!("\n  {}: [", kind.code())), "{kind:?}");
    }
}
