//! The Tabbit client's own retries and caches.

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::{BoxFuture, join_all};
use serde_json::{Value, json};
use tabtape::fake::{Fake, Options, Route};
use tabtape::tabbit::{
    Call, Category, Client, Config, Cookie, Credentials, Error, File, Login, LoginError, Origin,
    Proof, SessionId, SignKeys,
};
use wiremock::matchers::{any, method, path};
use wiremock::{Mock, MockServer, ResponseTemplate};

use super::rig::{Rig, chat, client_config, seen};

fn login(origin: &str, cookie: &str) -> Login {
    Login {
        origin: origin.parse().unwrap(),
        cookie: cookie.parse().unwrap(),
        version: Default::default(),
    }
}

/// A client of a server that answers everything with `reply`.
async fn answering(reply: ResponseTemplate) -> (Client, MockServer) {
    let server = MockServer::builder().start().await;
    Mock::given(any()).respond_with(reply).with_priority(9).mount(&server).await;
    let login = login(&server.uri(), "user_id=an-account; token=tiny; NEXT_LOCALE=en");
    (Client::new(Config::new(Arc::new(login), SignKeys::default())), server)
}

async fn failure(client: &Client, call: &Call) -> String {
    client.send(call).await.err().expect("it fails").to_string()
}

fn session() -> SessionId {
    "s-1".to_owned().try_into().unwrap()
}

#[tokio::test]
async fn the_key_and_the_catalogue_are_fetched_once_in_their_life() {
    let fake = Fake::start(Options::default()).await.unwrap();
    assert_eq!(client_config(&fake).cache_life, Duration::from_secs(600));
    for (cache_life, fetches) in [(Duration::from_secs(600), 1), (Duration::ZERO, 3)] {
        let client = Client::new(Config { cache_life, ..client_config(&fake) });
        assert!(join_all((0..8).map(|_| client.catalogue())).await.iter().all(Result::is_ok));
        assert_eq!(client.model("Unlisted").await, Ok(None));
        assert_eq!(
            [Route::SignKey, Route::Catalogue].map(|route| seen(&fake, route).len()),
            [fetches; 2]
        );
    }
}

#[tokio::test]
async fn callers_share_a_failed_fetch_and_the_next_one_tries_again() {
    let fake = Fake::start(Options::default()).await.unwrap();
    let client = Client::new(client_config(&fake));
    fake.queue(Route::Catalogue, &["error-500"]).unwrap();
    assert!(join_all((0..8).map(|_| client.catalogue())).await.iter().all(Result::is_err));
    assert!(client.catalogue().await.is_ok());
    assert_eq!(seen(&fake, Route::Catalogue).len(), 2);
}

#[tokio::test]
async fn an_expired_key_serves_while_no_new_one_can_be_fetched() {
    let fake = Fake::start(Options::default()).await.unwrap();
    let client = Client::new(Config { cache_life: Duration::ZERO, ..client_config(&fake) });
    client.catalogue().await.unwrap();
    fake.queue(Route::SignKey, &["error-500"]).unwrap();
    client.catalogue().await.unwrap();
    assert!(seen(&fake, Route::Catalogue).iter().all(|seen| seen.status == 200));
}

#[tokio::test]
async fn a_stale_key_is_fetched_again_once_for_all_who_used_it() {
    let fake = Fake::start(Options::default()).await.unwrap();
    let (client, call) = (
        Client::new(client_config(&fake)),
        Call::get("/proxy/v1/model_config/models?a=0&scene=chat", Proof::Signature),
    );
    client.json::<Value>(&call).await.unwrap();
    fake.rotate_sign_key();
    assert!(join_all((0..8).map(|_| client.json::<Value>(&call))).await.iter().all(Result::is_ok));
    assert_eq!(seen(&fake, Route::SignKey).len(), 2);
}

#[tokio::test]
async fn a_401_renews_the_login_once() {
    struct Renewing(Login, Login);
    impl Credentials for Renewing {
        fn login(&self) -> BoxFuture<'_, Result<Login, LoginError>> {
            self.0.login()
        }
        fn renew<'a>(&'a self, _: &'a Login) -> BoxFuture<'a, Result<Login, LoginError>> {
            self.1.login()
        }
    }
    let fake = Fake::start(Options::default()).await.unwrap();
    for (renewed, succeeds) in [(fake.cookie(), true), ("token=also-old".into(), false)] {
        let credentials = Renewing(login(fake.url(), "token=old"), login(fake.url(), &renewed));
        assert_eq!(
            Client::new(Config::new(Arc::new(credentials), SignKeys::default()))
                .create_session()
                .await
                .is_ok(),
            succeeds
        );
    }
    assert_eq!(seen(&fake, Route::PanelSession).len(), 4);
}

#[tokio::test]
async fn a_refusal_keeps_its_wait_and_loses_any_cookie() {
    let reply = ResponseTemplate::new(429)
        .insert_header("retry-after", "7")
        .set_body_json(json!({"message": "tiny an-account when"}));
    let Err(Error::Refused(refusal)) = answering(reply).await.0.create_session().await else {
        panic!()
    };
    assert_eq!(
        (refusal.message.as_str(), refusal.retry_after),
        ("… … when", Some(Duration::from_secs(7)))
    );
}

#[tokio::test]
async fn a_reply_of_the_wrong_kind_is_an_error() {
    let json = |body: Value| answering(ResponseTemplate::new(200).set_body_json(body));
    let (client, _server) = json(
        json!({"code": 492, "models": [], "chat_session_id": "../x", "id": "s-2", "messages": []}),
    )
    .await;
    assert!(
        failure(&client, &Call::get("/stream", Proof::Cookie).streamed()).await.contains("492")
    );
    assert!(client.catalogue().await.unwrap_err().to_string().contains("no models"));
    assert!(client.create_session().await.is_err());
    assert!(
        client
            .verify_empty(&session())
            .await
            .unwrap_err()
            .to_string()
            .contains("another session's")
    );
    let (client, server) = answering(ResponseTemplate::new(200).set_body_string("<html>")).await;
    client.send(&Call::get("/", Proof::Signature)).await.unwrap();
    let sent = server.received_requests().await.unwrap().pop().unwrap();
    assert!(!sent.headers.contains_key("x-nonce"), "a web page was taken for the key");
    let (client, _server) =
        answering(ResponseTemplate::new(200).set_body_bytes(vec![b' '; (16 << 20) + 1])).await;
    assert!(client.create_session().await.unwrap_err().to_string().contains("16777216 bytes"));
}

#[tokio::test]
async fn a_redirect_is_followed_only_to_the_same_route() {
    let post = |route| Call::post(route, Proof::Cookie, &json!({}));
    let get = |route| Call::get(route, Proof::Cookie);
    for (call, status, location, requests) in [
        (post("/a"), 307, "/a/?x", 4),
        (get("/a"), 302, "/a?x", 4),
        (post("/a"), 302, "/a?x", 1),
        (get("/a"), 307, "/b", 1),
        (get("/panel/a"), 307, "/panel/a?x", 1),
    ] {
        let (client, server) =
            answering(ResponseTemplate::new(status).insert_header("location", location)).await;
        assert!(failure(&client, &call).await.contains("redirect"));
        assert_eq!(server.received_requests().await.unwrap().len(), requests, "{call:?} {status}");
    }
}

#[tokio::test]
async fn an_upload_fails_if_any_step_does() {
    for (category, scheme, put, completed, why) in [
        (Category::Image, "http", 200, true, "download_url"),
        (Category::Document, "ftp", 200, true, "neither HTTPS"),
        (Category::Document, "http", 403, true, "object store"),
        (Category::Document, "http", 413, true, "store with 413"),
        (Category::Document, "http", 200, false, "could not be completed"),
    ] {
        let (client, server) =
            answering(ResponseTemplate::new(200).set_body_json(json!({"success": completed})))
                .await;
        let presigned = json!({"url": server.uri().replace("http", scheme), "file_id": "f"});
        Mock::given(path("/proxy/v0/cos/presigned-upload-url"))
            .respond_with(ResponseTemplate::new(200).set_body_json(presigned))
            .mount(&server)
            .await;
        Mock::given(method("PUT")).respond_with(ResponseTemplate::new(put)).mount(&server).await;
        let file = File {
            category,
            name: "a".into(),
            content_type: "text/plain".parse().unwrap(),
            bytes: "a".into(),
        };
        assert!(
            client.upload(&session(), file).await.unwrap_err().to_string().contains(why),
            "{why}"
        );
    }
}

#[test]
fn an_origin_is_confidential_and_bare_and_a_cookie_has_a_token() {
    let origin = |text: &str| text.parse::<Origin>().map(|origin| origin.to_string()).ok();
    assert_eq!(origin(" HTTPS://Example.com:443/ ").as_deref(), Some("https://example.com"));
    assert_eq!(origin("http://[::1]:9").as_deref(), Some("http://[::1]:9"));
    for bad in
        ["http://example.com", "https://example.com/v1", "https://a:b@example.com", "example.com"]
    {
        assert_eq!(origin(bad), None, "{bad}");
    }
    assert!(["a=b", "token=", "token=a\nb"].iter().all(|bad| bad.parse::<Cookie>().is_err()));
    let cookie: Cookie = format!("a=b; token={}", tabtape::fake::token("user", 9)).parse().unwrap();
    assert_eq!((cookie.claims().sub.as_deref(), cookie.claims().exp), (Some("user"), Some(9)));
    assert!(!format!("{cookie:?}").contains("token"));
}

#[tokio::test]
async fn the_events_after_a_turn_are_read_so_that_its_recording_is_whole() {
    use tabtape::cassette::Ending;
    use tabtape::replay::{Recorder, Timing};
    use tabtape::tabbit::{Prompt, Protocol};

    let fake =
        Fake::start(Options { timing: Timing::Recorded, ..Options::default() }).await.unwrap();
    let recorder = Recorder::in_memory();
    let client =
        Client::new(Config { tap: Some(Arc::new(recorder.clone())), ..client_config(&fake) });
    let prompt = Prompt { model: "Default".into(), content: "Hi".into(), ..Prompt::default() };
    let session = client.create_session().await.unwrap();
    let mut turn = client.turn(Protocol::V1, &session, &prompt).await.unwrap();
    while turn.read(|_| {}).await.unwrap() {}
    client.close().await;
    let reply = recorder.finish().unwrap().exchanges.pop().unwrap().response;
    assert_eq!(reply.end, Ending::Finished);
    assert!(reply.body().ends_with(b"event: close\ndata: {}\n\n"));
}

#[tokio::test]
async fn a_client_of_the_fake_is_told_which_marker_has_no_cassette() {
    let rig = Rig::start(|_| {}).await;
    let request = chat("tape:nothing", json!({}));
    let (status, body) = rig.post("chat/completions", &request).await;
    assert_eq!(status, 502);
    let message = body["error"]["message"].as_str().unwrap();
    assert!(message.contains("no cassette answers tape:nothing"), "{message}");
}
