//! When Tabbit changes, a client gets the whole answer or an error that says what changed.

use serde_json::{Value, json};
use wiremock::ResponseTemplate;

use super::rig::{Answered, Gateway, image, user};
use super::scripted::{PROTOCOLS, Script, Scripted, chunk, reply};
use crate::mock::{Mock, Options};

async fn answer_to(script: &Script, protocol: &str, request: Value) -> Answered {
    let tabbit = Scripted::start(script.clone()).await;
    Gateway::start(&tabbit.url(), &["--protocol", protocol]).post(request).await
}

/// What a client is told when `route` always answers with `reply`.
async fn refused_at(route: &str, reply: ResponseTemplate) -> Answered {
    let tabbit = Scripted::start(Script::default()).await;
    tabbit.replace(route, reply).await;
    Gateway::start(&tabbit.url(), &[]).ask(vec![image("dot")]).await
}

#[tokio::test]
async fn text_in_an_event_that_is_not_read_fails_the_answer() {
    for protocol in PROTOCOLS {
        for (hidden, name) in [
            (("text_piece", json!({"content": "2 "})), "text_piece"),
            (("message_chunk", json!({"words": "2 "})), "without"),
        ] {
            let events = vec![chunk("1 "), hidden, chunk("3 "), chunk("4")];
            let script = Script { events, kept: "1 2 3 4", ..Script::default() };
            // A stop string would otherwise end the turn before anything could be confirmed.
            for stop in [json!(null), json!("3")] {
                let request = json!({"messages": [user("Count.")], "stop": stop});
                let answered = answer_to(&script, protocol, request).await;
                answered.assert_error("upstream_error", &[name, "history does not confirm"]);
            }
        }
    }
}

#[tokio::test]
async fn a_harmless_new_event_is_logged_once_and_the_history_confirms_the_answer() {
    for protocol in PROTOCOLS {
        let events = vec![chunk("Hel"), ("mood", json!({"is": "fine"})), chunk("lo\n")];
        let tabbit = Scripted::start(Script { events, ..Script::default() }).await;
        let gateway = Gateway::start(&tabbit.url(), &["--protocol", protocol]);
        for _ in 0..2 {
            assert_eq!(gateway.ask("Hi").await.text(), "Hello\n");
        }
        gateway.post(json!({})).await;
        let log = gateway.server.log_with("invalid_request");
        assert_eq!(log.matches("unknown event \"mood\"").count(), 1, "{log}");
    }
}

#[tokio::test]
async fn an_answer_fails_if_the_history_that_it_needs_cannot_be_read() {
    let events = vec![chunk("Hello"), ("mood", json!({"is": "fine"}))];
    let tabbit = Scripted::start(Script { events, ..Script::default() }).await;
    tabbit.replace("/data", ResponseTemplate::new(404)).await;
    let gateway = Gateway::start(&tabbit.url(), &["--protocol", "v1"]);
    gateway.ask("Hi").await.assert_error("upstream_error", &["mood"]);
}

#[tokio::test]
async fn compressed_replies_are_decoded() {
    for protocol in PROTOCOLS {
        let script = Script { gzip: true, ..Script::default() };
        let request = json!({"messages": [user(vec![image("dot")])]});
        assert_eq!(answer_to(&script, protocol, request).await.text(), "Hello");
    }
    for (coding, fault) in [("gzip", "not valid gzip"), ("lz4", "unknown encoding \"lz4\"")] {
        let mislabelled =
            reply(200, json!({"models": []})).insert_header("content-encoding", coding);
        let answered = refused_at("/models", mislabelled).await;
        answered.assert_error("upstream_error", &["GET /proxy/v1/model_config/models", fault]);
    }
}

#[tokio::test]
async fn a_failed_validation_names_its_field() {
    for body in [
        json!({"message": "Validation failed", "details": [{"field": "body.input.engine"}]}),
        json!({"detail": [{"loc": ["body", "input", "engine"], "msg": "Field required"}]}),
    ] {
        let phrases = ["POST /api/v3/chat/rooms/{id}/runs with 422", "body.input.engine"];
        refused_at("/runs", reply(422, body)).await.assert_error("upstream_error", &phrases);
    }
}

#[tokio::test]
async fn a_redirect_names_its_target_and_a_sign_in_page_means_signed_out() {
    for (location, code, shown) in [
        ("/login?ticket=PRIVATE", "upstream_signed_out", "302 to /login ("),
        ("https://id.example/signin", "upstream_signed_out", "to https://id.example/signin"),
        ("/v4/processor?ticket=PRIVATE", "upstream_error", "302 to /v4/processor ("),
    ] {
        let redirect = ResponseTemplate::new(302).insert_header("location", location);
        refused_at("/runs", redirect).await.assert_error(code, &["/runs", shown]);
    }
}

#[tokio::test]
async fn a_route_that_is_gone_or_changed_is_named() {
    let answered = refused_at("/complete-upload", ResponseTemplate::new(404)).await;
    answered.assert_error("upstream_error", &["POST /api/v0/cos/complete-upload with 404"]);
    let answered = refused_at("/presigned", reply(200, json!({"data": {}}))).await;
    answered.assert_error("upstream_error", &["/presigned-upload-url", "`url`"]);
}

#[tokio::test]
async fn a_refusal_by_the_object_store_is_not_blamed_on_the_login() {
    for status in [401, 403] {
        let answered = refused_at("/store", ResponseTemplate::new(status)).await;
        answered.assert_error("upstream_error", &["object store", &status.to_string()]);
    }
}

#[tokio::test]
async fn extra_headers_go_to_tabbit_alone_and_replace_ours() {
    let tabbit = Scripted::start(Script::default()).await;
    let gateway = Gateway::start_with(&tabbit.url(), &[], |serve| {
        serve.env("TABBIT_HEADERS", "X-New: a: b\r\n\r\nUser-Agent: mine\r\n");
    });
    assert_eq!(gateway.ask(vec![image("dot")]).await.text(), "Hello");
    for request in tabbit.received("/").await {
        let values = |name| Vec::from_iter(request.headers.get_all(name));
        if request.url.path().starts_with("/store") {
            assert!(values("x-new").is_empty());
        } else {
            assert_eq!([values("x-new"), values("user-agent")], [["a: b"], ["mine"]]);
        }
    }
    for (bad, fault) in [("A: b\nPRIVATE", "line 2 is not"), ("Cookie: PRIVATE", "`cookie` cannot")]
    {
        let error = bad.parse::<tabtape::tabbit::ExtraHeaders>().unwrap_err();
        assert!(error.contains(fault) && !error.contains("PRIVATE"), "{error}");
    }
}

#[tokio::test]
async fn a_lower_length_limit_is_mended_by_a_setting() {
    let mock = Mock::start(Options { length_limit: 8000, ..Options::default() }).await;
    let prompt = "word ".repeat(2000);
    assert_eq!(Gateway::start(&mock.url, &[]).ask(&*prompt).await.status, 429);
    let mended = Gateway::start_with(&mock.url, &[], |serve| {
        serve.env("TABBIT_LENGTH_LIMIT", "8000");
    });
    assert_eq!(mended.ask(prompt).await.status, 200);
}

#[tokio::test]
async fn sessions_come_from_the_other_route_once_the_first_is_gone() {
    let tabbit = Scripted::start(Script::default()).await;
    tabbit.replace_next(1, "/panel/session", ResponseTemplate::new(503)).await;
    tabbit.replace("/panel/session", ResponseTemplate::new(404)).await;
    let gateway = Gateway::start(&tabbit.url(), &["--spare-ms", "0"]);
    gateway.ask("Hi").await.assert_error("upstream_error", &["POST /panel/session with 503"]);
    for _ in 0..2 {
        assert_eq!(gateway.ask("Hi").await.text(), "Hello");
    }
    assert_eq!(tabbit.received("/panel/session").await.len(), 2);
    gateway.server.log_with("the other known route");
}

#[test]
fn cassettes_are_refused_without_the_fake_that_would_play_them() {
    let folder = tempfile::tempdir().unwrap();
    let mut serve = crate::support::tabtape(folder.path());
    // Were the flags accepted, this file's missing folder would be the error.
    serve.args([
        "serve",
        "--upstream",
        "http://127.0.0.1:9",
        "--cassettes",
        ".",
        "--record",
        "a/b",
    ]);
    let error = String::from_utf8(serve.output().unwrap().stderr).unwrap();
    assert!(error.contains("--cassettes"), "{error}");
}
