//! The flags of `serve`, and what `bindings import` says.

use std::fs;
use std::process::Command;
use std::time::Duration;

use reqwest::RequestBuilder;
use serde_json::{Value, json};
use tabtape::cassette::Cassette;
use tabtape::fake::{Fake, Options};

use super::{Folder, printed};
use crate::support::{Server, client};

const KEY: &str = "the-gateways-key";
/// Far less than any default that would end a wait, and far more than a loaded machine needs.
const PATIENCE: Duration = Duration::from_secs(100);

fn on_the_fake(folder: &Folder, flags: &str) -> Server {
    Server::start(folder.command(&format!("serve --fake {flags}")).env("TABBIT_API_KEY", KEY))
}

/// A command for the account at `upstream`.
fn at(upstream: &Fake, folder: &Folder, arguments: &str) -> Command {
    let mut command = folder.command(&format!("{arguments} --upstream {}", upstream.url()));
    command.env("TABBIT_COOKIE", upstream.cookie()).env("TABBIT_API_KEY", KEY);
    command
}

fn get(gateway: &Server, path: &str) -> RequestBuilder {
    client().get(format!("{}{path}", gateway.url)).bearer_auth(KEY)
}

fn ask(gateway: &Server, prompt: &str, is_streamed: bool) -> RequestBuilder {
    let messages = json!([{ "role": "user", "content": prompt }]);
    let body = json!({ "model": "Default", "max_tokens": 99, "stream": is_streamed, "messages": messages });
    let request = client().post(format!("{}/v1/messages", gateway.url));
    request.bearer_auth(KEY).json(&body).timeout(PATIENCE)
}

async fn status_of(request: RequestBuilder) -> u16 {
    request.send().await.unwrap().status().as_u16()
}

async fn own_status(gateway: &Server) -> Value {
    get(gateway, "/status").send().await.unwrap().json().await.unwrap()
}

#[tokio::test]
async fn the_status_names_the_profile() {
    let folder = Folder::new();
    assert_eq!(own_status(&on_the_fake(&folder, "--profile work")).await["profile"], "work");
}

#[tokio::test]
async fn aliases_and_a_folder_s_catalogue_add_models() {
    let folder = Folder::new();
    folder.write_edited("catalogue.yaml", "Example Lite", "Heron");
    let gateway = on_the_fake(&folder, "--alias mine=Default --cassettes mine");
    for (model, status) in [("mine", 200), ("Heron", 200), ("other", 404)] {
        assert_eq!(
            status_of(get(&gateway, &format!("/v1/models/{model}"))).await,
            status,
            "{model}"
        );
    }
}

#[tokio::test]
async fn only_pages_at_an_allowed_origin_may_read_a_reply() {
    let folder = Folder::new();
    let gateway = on_the_fake(&folder, "--allow-origin https://mine.test");
    for (origin, is_allowed) in [("https://mine.test", true), ("https://other.test", false)] {
        let reply = get(&gateway, "/v1/models").header("origin", origin).send().await.unwrap();
        assert_eq!(
            reply.headers().contains_key("access-control-allow-origin"),
            is_allowed,
            "{origin}"
        );
    }
}

#[tokio::test]
async fn a_prompt_of_too_many_tokens_is_refused() {
    let folder = Folder::new();
    let gateway = on_the_fake(&folder, "--max-prompt-tokens 500");
    assert_eq!(status_of(ask(&gateway, "Hi", false)).await, 200);
    assert_eq!(status_of(ask(&gateway, &"word".repeat(501), false)).await, 400);
}

#[tokio::test]
async fn a_request_that_can_neither_run_nor_wait_is_refused() {
    let folder = Folder::new();
    let gateway = on_the_fake(&folder, "--max-turns 1 --max-waiting 0");
    let _running = ask(&gateway, "tape:stall", true).send().await.unwrap();
    assert_eq!(status_of(ask(&gateway, "Hi", false)).await, 503);
}

#[tokio::test]
async fn a_quiet_stream_is_kept_alive_as_often_as_asked() {
    let folder = Folder::new();
    let gateway = on_the_fake(&folder, "--keepalive-ms 1");
    let mut stream = ask(&gateway, "tape:stall", true).send().await.unwrap();
    let mut text = String::new();
    while text.matches("event: ping").count() < 20 {
        text += str::from_utf8(&stream.chunk().await.unwrap().unwrap()).unwrap();
    }
    assert!(!text.contains("event: error"), "{text}");
}

#[tokio::test]
async fn a_silent_turn_fails_as_soon_as_asked() {
    let folder = Folder::new();
    let gateway = on_the_fake(&folder, "--protocol v1 --silence-ms 200");
    assert_eq!(status_of(ask(&gateway, "tape:stall", false)).await, 504);
}

#[tokio::test]
async fn refusals_by_the_fake_start_a_hold_only_if_asked() {
    for (flags, status) in [("", 200), ("--hold-ms 600000", 429)] {
        let folder = Folder::new();
        let gateway = on_the_fake(&folder, flags);
        for _ in 0..2 {
            assert_eq!(status_of(ask(&gateway, "tape:error-429", false)).await, 429);
        }
        assert_eq!(status_of(ask(&gateway, "Hi", false)).await, status, "{flags}");
    }
}

#[tokio::test]
async fn the_log_has_the_fake_s_reasons_and_no_warning_about_loopback() {
    let folder = Folder::new();
    let mut serve = folder.command("serve --fake");
    serve.env("TABBIT_API_KEY", KEY).env("TABBIT_LENGTH_LIMIT", "50000");
    let mut gateway = Server::start(&mut serve);
    assert_eq!(status_of(ask(&gateway, &"a".repeat(30_000), false)).await, 429);
    gateway.terminate();
    let log = gateway.log();
    assert!(log.contains("/runs: length: "), "{log}");
    assert!(!log.contains("other machines can connect"), "{log}");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_recording_replaces_the_file_names_its_origin_and_follows_the_user_s_rules() {
    let upstream = Fake::start(Options::default()).await.unwrap();
    let folder = Folder::new();
    folder.write("tape.yaml", "an earlier recording");
    folder.write("rules.yaml", r"patterns: {a badge: 'BDG-(\w+)'}");
    let mut serve = at(&upstream, &folder, "serve --record tape.yaml --force");
    let mut gateway = Server::start(serve.env("TABTAPE_RULES", "rules.yaml"));
    assert_eq!(status_of(ask(&gateway, "My badge is BDG-quill", false)).await, 200);
    assert!(gateway.terminate().success());

    let path = folder.path("tape.yaml");
    assert_eq!(Cassette::load(&path).unwrap().provenance.source(), upstream.url());
    let text = fs::read_to_string(path).unwrap();
    assert!(text.contains("My badge is BDG-") && !text.contains("quill"), "{text}");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_gateway_on_an_account_adds_to_its_totals() {
    let upstream = Fake::start(Options::default()).await.unwrap();
    let folder = Folder::new();
    let mut gateway = Server::start(&mut at(&upstream, &folder, "serve"));
    assert_eq!(status_of(ask(&gateway, "Hi", false)).await, 200);
    gateway.terminate();
    let totals = printed(&mut folder.command("account stats --json"));
    assert_eq!(serde_json::from_str::<Value>(&totals).unwrap()["requests"], 1);
}

#[tokio::test]
async fn an_import_of_usable_bindings_gives_no_warning() {
    let upstream = Fake::start(Options::default()).await.unwrap();
    let folder = Folder::new();
    let mapping = r#"{"remoteSessionId": "s-1", "provenance": "created"}"#;
    folder.write("map.json", &format!(r#"{{"version": 1, "mappings": {{"a": {mapping}}}}}"#));
    assert_eq!(printed(&mut at(&upstream, &folder, "bindings import map.json")), "Imported 1.\n");
}
