//! What is learnt of a target before any case, and the advice if it does not reach the fake.

use tabtape::fake::Protocol;
use tabtape::net::intercept::IGNORED_HELP;

use super::stub::{SUITE, Stub, relay, reply};
use crate::check::Folder;
use crate::support::client;

const NEVER_REACHED: &str = "the first chat sent to t never reached the fake, so the run stops: \
                             the target may be talking to the real service.";

#[tokio::test]
async fn cases_ask_for_the_default_model_if_it_is_listed_and_else_for_the_first() {
    for (listed, asked) in [
        (r#"{"data": [{"id": "a"}, {"id": "default"}]}"#, "default"),
        (r#"{"data": [{"id": "a"}, {"id": "b"}]}"#, "a"),
        ("{}", "Default"),
    ] {
        let stub = Stub::start(move |heard| async move {
            if heard.route == "GET /v1/models" { reply(200, listed) } else { relay(heard).await }
        });
        stub.try_open("").await.unwrap();
        assert_eq!(stub.take_heard().last().unwrap().json()["model"], asked);
    }
}

#[tokio::test]
async fn a_target_that_stops_at_the_fake_is_checked_on_its_declared_protocol() {
    let stub = Stub::start(|heard| async move {
        client().get(format!("{}/chat/sign-key", heard.upstream)).send().await.unwrap();
        reply(502, "Bad Gateway")
    });
    assert_eq!(stub.open("protocols: [v1]").await.protocols(), [Protocol::V1]);
}

#[tokio::test]
async fn a_refusal_behind_the_proxy_may_be_about_the_key_or_the_proxy() {
    let stub = Stub::start(|_| async { reply(401, "Who?") });
    let error = stub.try_open("intercept: true").await.err().unwrap().to_string();
    let (advice, output) = error.split_once("\nThe target's output:\n").expect(&error);
    assert_eq!(
        Vec::from_iter(advice.lines()),
        [
            NEVER_REACHED,
            "If it refused the harness's key, pass it {api_key}, or put its own key under `api_key`.",
            IGNORED_HELP,
            "The client got an error (status 401): Who?",
        ]
    );
    assert!(output.starts_with("listening on "), "{output}");
}

#[tokio::test]
async fn a_running_target_is_told_where_the_fake_is() {
    let stub = Stub::start(|_| async { reply(502, "Bad Gateway") });
    let keys = "fake_listen: 127.0.0.1:0\ntimeout_seconds: 60";
    let target = Folder::new().target(&format!("name: t\nurl: http://{}\n{keys}", stub.address));
    let error = SUITE.start(Some(&target.unwrap())).await.err().unwrap().to_string();
    let lines = Vec::from_iter(error.lines());
    assert_eq!(lines[0], NEVER_REACHED);
    assert!(lines[1].starts_with("Point it at http://127.0.0.1:"), "{error}");
    assert_eq!(lines[2..], ["The client got an error (status 502): Bad Gateway"]);
}
