//! How many round trips lie between a request and its first word.

use std::sync::Arc;
use std::time::Duration;

use serde_json::{Value, json};
use tabtape::tabbit::{Call, Client, Config, Login, Proof, SignKeys};
use wiremock::ResponseTemplate;

use super::rig::{Gateway, image, until, user};
use super::scripted::{Script, Scripted};
use crate::mock::{Mock, Options, cookie};

/// The last word of each path that the mock has been asked for, or `store` for a file.
pub fn steps(mock: &Mock) -> Vec<String> {
    let step = |path: &str| {
        if path.starts_with("/store/") { "store" } else { path.rsplit('/').next().unwrap() }
            .to_owned()
    };
    mock.received().iter().map(|request| step(&request.path)).collect()
}

/// Waits for the calls that follow a submit and ready the next session.
pub async fn spare_is_ready(mock: &Mock, last_step: &str) {
    until("the spare is ready", async || {
        let steps = steps(mock);
        let count =
            |wanted: &[&str]| steps.iter().filter(|step| wanted.contains(&&***step)).count();
        count(&[last_step]) > count(&["runs", "completion"])
    })
    .await;
}

#[tokio::test]
async fn a_chat_takes_one_round_trip_and_one_with_an_attachment_four() {
    for (protocol, ready, submit) in [("v3", "join", "runs"), ("v1", "session", "completion")] {
        let mock = Mock::start(Options::default()).await;
        let gateway = Gateway::start(&mock.url, &["--protocol", protocol]);
        gateway.ask("Hi").await.text();
        let upload = ["presigned-upload-url", "store", "complete-upload"];
        for (content, before) in [
            (Value::from("Hi"), &[][..]),
            ("word ".repeat(5000).into(), &upload),
            (vec![image("dot")].into(), &upload),
        ] {
            spare_is_ready(&mock, ready).await;
            let earlier = steps(&mock).len();
            gateway.ask(content).await.text();
            spare_is_ready(&mock, ready).await;
            // After the submit comes only what readies the next request's session.
            let mut after = vec!["session", ready];
            after.dedup();
            assert_eq!(steps(&mock)[earlier..], [before, &[submit], &after].concat(), "{protocol}");
        }
        assert_eq!(Vec::from_iter(mock.chats().iter().map(Vec::len)), [1; 4]);
    }
}

#[tokio::test]
async fn requests_that_come_together_never_share_a_spare() {
    let mock = Mock::start(Options::default()).await;
    let gateway = Gateway::start(&mock.url, &[]);
    for answered in futures_util::future::join_all((0..24).map(|_| gateway.ask("Hi"))).await {
        answered.text();
    }
    assert_eq!(Vec::from_iter(mock.chats().iter().map(Vec::len)), [1; 24]);
    assert!(steps(&mock).iter().filter(|step| *step == "session").count() <= 25);
}

#[tokio::test]
async fn a_spare_lapses_and_is_not_renewed_while_the_gateway_is_idle() {
    let mock = Mock::start(Options::default()).await;
    let gateway = Gateway::start(&mock.url, &["--protocol", "v1", "--spare-ms", "500"]);
    gateway.ask("Hi").await.text();
    spare_is_ready(&mock, "session").await;
    tokio::time::sleep(Duration::from_millis(600)).await;
    let earlier = steps(&mock).len();
    assert_eq!(steps(&mock)[earlier - 2..], ["completion", "session"]);
    gateway.ask("Hi").await.text();
    assert_eq!(steps(&mock)[earlier], "session");
}

#[tokio::test]
async fn a_spare_that_tabbit_has_forgotten_is_replaced_unnoticed() {
    let tabbit = Scripted::start(Script::default()).await;
    let gateway = Gateway::start(&tabbit.url(), &[]);
    gateway.ask("Hi").await.text();
    tabbit.replace_next(1, "/runs", ResponseTemplate::new(404)).await;
    assert_eq!(gateway.ask("Hi").await.text(), "Hello");
    let submits = tabbit.received("/runs").await;
    assert_ne!(submits[1].url, submits[2].url);
}

#[tokio::test]
async fn a_session_that_is_lost_after_the_submit_costs_no_second_turn() {
    let tabbit = Scripted::start(Script::default()).await;
    let ends_at_once = ResponseTemplate::new(200).set_body_raw("", "text/event-stream");
    tabbit.replace_next(1, "/join", ends_at_once).await;
    tabbit.replace_next(1, "/join", ResponseTemplate::new(404)).await;
    let gateway = Gateway::start(&tabbit.url(), &["--spare-ms", "0"]);
    gateway.ask("Hi").await.assert_error("upstream_error", &["/join with 404"]);
    // The run's cancellation has `/runs` in its path too.
    let requests = tabbit.received("/runs").await;
    assert_eq!(requests.iter().filter(|request| request.url.path().ends_with("/runs")).count(), 1);
}

#[tokio::test]
async fn a_failure_to_make_the_spare_is_not_kept_for_the_next_request() {
    let tabbit = Scripted::start(Script::default()).await;
    let gateway = Gateway::start(&tabbit.url(), &[]);
    tabbit.replace_next(1, "/panel/session", ResponseTemplate::new(500)).await;
    // This request makes a spare, and fails before it would use it.
    let unknown = json!({"model": "none", "messages": [user("Hi")]});
    assert_eq!(gateway.post(unknown).await.status, 404);
    until("the spare was asked for", async || !tabbit.received("/panel").await.is_empty()).await;
    assert_eq!(gateway.ask("Hi").await.text(), "Hello");
}

const CACHE_LIFE: Duration = Duration::from_millis(400);

/// A client of `mock` whose key and catalogue expire after `CACHE_LIFE`, and its login.
fn forgetful_client(mock: &Mock) -> (Client, Login) {
    let login = Login {
        origin: mock.url.parse().unwrap(),
        cookie: cookie().parse().unwrap(),
        version: Default::default(),
    };
    let config = Config::new(Arc::new(login.clone()), SignKeys::default());
    (Client::new(Config { cache_life: CACHE_LIFE, ..config }), login)
}

#[tokio::test]
async fn the_key_and_the_catalogue_are_renewed_in_the_background_before_they_expire() {
    let mock = Mock::start(Options::default()).await;
    let (client, login) = forgetful_client(&mock);
    client.catalogue().await.unwrap();
    tokio::time::sleep(CACHE_LIFE * 3 / 4).await;
    client.refresh(&login);
    until("both were fetched again", async || steps(&mock).len() >= 4).await;
    assert_eq!(steps(&mock)[..4], ["sign-key", "models", "sign-key", "models"]);
}

#[tokio::test]
async fn the_key_is_renewed_although_no_catalogue_is_due() {
    let mock = Mock::start(Options::default()).await;
    let (client, login) = forgetful_client(&mock);
    let signed = Call::get("/proxy/v1/model_config/models?a=0&scene=chat", Proof::Signature);
    client.send(&signed).await.unwrap();
    tokio::time::sleep(CACHE_LIFE * 3 / 4).await;
    client.refresh(&login);
    until("the key was fetched again", async || steps(&mock).len() >= 3).await;
    assert_eq!(steps(&mock)[..3], ["sign-key", "models", "sign-key"]);
}

#[tokio::test]
async fn files_are_stored_side_by_side_while_the_session_is_made() {
    let tabbit = Scripted::start(Script::default()).await;
    let never = ResponseTemplate::new(200).set_delay(Duration::from_secs(3600));
    tabbit.replace("/panel/session|/store", never).await;
    let gateway = Gateway::start(&tabbit.url(), &[]);
    let images = ["a", "b", "c"].map(image);
    let _asking = tokio::spawn(gateway.request(json!({"messages": [user(images)]})).send());
    until("all three are on their way", async || tabbit.received("/store").await.len() == 3).await;
}
