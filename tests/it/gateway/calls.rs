//! Single calls to Tabbit: the key that signs them, what they send, and how a refusal reads.

use std::time::Duration;

use serde_json::{Value, json};
use tabtape::fake::{Fake, Options, Route};
use tabtape::tabbit::{Call, Category, Client, Config, Error, File, Proof, Reason, SignKeys};
use wiremock::{MockServer, ResponseTemplate};

use super::rig::{client_config, seen};
use super::turns::{config, on};

fn file(category: Category) -> File {
    File { category, name: "a".into(), content_type: "a/b".parse().unwrap(), bytes: "a".into() }
}

#[tokio::test]
async fn an_empty_key_is_not_kept_if_there_is_no_default_to_sign_with() {
    let fake = Fake::start(Options::default()).await.unwrap();
    fake.queue(Route::SignKey, &["sign-key-empty"]).unwrap();
    let client = Client::new(client_config(&fake));
    let fault = "/chat/sign-key is empty, and TABBIT_DEFAULT_SIGN_KEY is not set";
    assert_eq!(client.catalogue().await, Err(Error::Protocol(fault.into())));
    assert!(client.catalogue().await.is_ok());
}

#[tokio::test]
async fn a_default_key_that_is_rejected_gives_way_to_a_fetched_one() {
    let fake = Fake::start(Options::default()).await.unwrap();
    fake.queue(Route::SignKey, &["sign-key-empty"]).unwrap();
    let sign_keys = SignKeys { fixed: None, default: Some("outdated".into()) };
    Client::new(Config { sign_keys, ..client_config(&fake) }).catalogue().await.unwrap();
    let statuses = Vec::from_iter(seen(&fake, Route::Catalogue).iter().map(|seen| seen.status));
    assert_eq!(statuses, [499, 200]);
}

#[tokio::test]
async fn an_old_catalogue_is_renewed_in_the_background_although_the_key_is_fixed() {
    let fake = Fake::start(Options::default()).await.unwrap();
    let sign_keys = SignKeys { fixed: Some(fake.sign_key().into()), default: None };
    let client =
        Client::new(Config { sign_keys, cache_life: Duration::ZERO, ..client_config(&fake) });
    client.catalogue().await.unwrap();
    let login = client.login().await.unwrap();

    let mut traffic = fake.changes();
    client.refresh(&login);
    tokio::time::timeout(Duration::from_secs(60), traffic.changed()).await.unwrap().unwrap();
    assert_eq!(seen(&fake, Route::Catalogue).len(), 2);
}

#[tokio::test]
async fn a_post_with_no_body_says_so_and_a_get_does_not() {
    let fake = Fake::start(Options::default()).await.unwrap();
    let client = Client::new(client_config(&fake));
    client.verify_empty(&client.create_session().await.unwrap()).await.unwrap();
    assert_eq!(seen(&fake, Route::PanelSession)[0].headers["content-length"], "0");
    assert_eq!(seen(&fake, Route::PanelData)[0].headers.get("content-length"), None);
}

#[tokio::test]
async fn only_an_image_asks_for_a_download_url() {
    let fake = Fake::start(Options::default()).await.unwrap();
    let client = Client::new(client_config(&fake));
    for category in [Category::Image, Category::Document] {
        client.stage(file(category)).await.unwrap();
    }
    let presigns = seen(&fake, Route::Presign);
    let asked = presigns.iter().map(|presign| presign.json()["need_download_url"].take());
    assert_eq!(Vec::from_iter(asked), [Value::Bool(true), Value::Null]);
}

#[tokio::test]
async fn the_object_store_s_refusal_is_about_size_or_storage_and_never_the_login() {
    for (status, reason) in [(413, Reason::TooLarge), (401, Reason::Storage)] {
        let server = MockServer::builder().start().await;
        let ticket = json!({"url": format!("{}/store", server.uri()), "file_id": "f"});
        on(&server, "presigned", ResponseTemplate::new(200).set_body_json(ticket)).await;
        on(&server, "store", ResponseTemplate::new(status)).await;
        let staged = Client::new(config(&server.uri())).stage(file(Category::Document)).await;
        assert_eq!(staged.err().and_then(|error| error.reason()), Some(reason));
    }
}

#[tokio::test]
async fn a_redirect_that_is_not_followed_keeps_its_status_and_its_target() {
    let server = MockServer::builder().start().await;
    on(&server, "old", ResponseTemplate::new(301).insert_header("location", "/new?secret")).await;
    let reply = Client::new(config(&server.uri())).send(&Call::get("/old", Proof::Cookie)).await;
    let Err(Error::Refused(refusal)) = reply else { panic!("it was not refused") };
    assert_eq!(
        (refusal.reason, refusal.status, refusal.location.as_deref()),
        (Reason::Moved, Some(301), Some("/new"))
    );
}
