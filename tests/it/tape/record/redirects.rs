//! The recorder and other hosts than its upstream.

use std::future::ready;
use std::sync::{Arc, Mutex};

use http::StatusCode;
use tabtape::cassette::{Request, Response};
use tabtape::replay::play;

use super::super::{reply, upstream};
use super::{record, stop};
use crate::support::{Server, client, tabtape};

fn moved(to: &str) -> Response {
    Response { status: StatusCode::FOUND, ..reply(&[("location", to)], &[""; 0]) }
}

/// A service, and the requests that it has had.
fn watched(
    answer: impl Fn(&Request) -> Response + Send + Sync + 'static,
) -> (String, Arc<Mutex<Vec<Request>>>) {
    let seen = Arc::new(Mutex::new(Vec::new()));
    let log = seen.clone();
    let url = upstream(move |request| {
        let response = answer(&request);
        log.lock().unwrap().push(request);
        ready(play(response))
    });
    (url, seen)
}

#[tokio::test]
async fn every_hop_of_a_redirect_is_recorded_and_replayed() {
    let (other, seen_by_other) = watched(|request| match request.url.path() {
        "/file" => moved("/moved"),
        _ => reply(&[], &["the file"]),
    });
    let (service, seen) = watched(move |request| match request.url.path() {
        "/v1/start" => {
            moved(&format!("http://{}/v1/next", request.headers["host"].to_str().unwrap()))
        }
        _ => moved(&format!("{other}/file")),
    });
    let folder = tempfile::tempdir().unwrap();
    let follow = async |url: &str| {
        let client = reqwest::Client::builder().no_proxy().build().unwrap();
        let get =
            client.get(format!("{url}/start")).bearer_auth("t0ken").header("x-api-key", "k3y");
        get.send().await.unwrap().text().await.unwrap()
    };
    let recorder = record(folder.path(), &format!("{service}/v1"));
    assert_eq!(follow(&recorder.url).await, "the file");
    assert_eq!(stop(recorder, folder.path()).exchanges.len(), 4);

    let replay = Server::start(tabtape(folder.path()).args(["replay", "tape.yaml"]));
    assert_eq!(follow(&replay.url).await, "the file");
    let keys = |seen: &Mutex<Vec<Request>>| {
        let has = |request: &Request| {
            ["authorization", "x-api-key"].map(|name| request.headers.contains_key(name))
        };
        Vec::from_iter(seen.lock().unwrap().iter().map(has))
    };
    assert_eq!(keys(&seen), [[true; 2]; 2]);
    assert_eq!(keys(&seen_by_other), [[false; 2]; 2]);
}

#[tokio::test]
async fn a_request_for_another_host_goes_nowhere() {
    let (service, seen) = watched(|_| reply(&[], &["own"]));
    let (other, seen_by_other) = watched(|_| reply(&[], &["other"]));
    let folder = tempfile::tempdir().unwrap();
    let recorder = record(folder.path(), &service);
    let proxy = reqwest::Proxy::http(&recorder.url).unwrap();
    let proxied = reqwest::Client::builder().proxy(proxy).build().unwrap();
    let unasked = format!("{}/.tabtape/{}/", recorder.url, other.replace("://", "/"));
    for get in [proxied.get(&other), client().get(unasked)] {
        assert_eq!(get.send().await.unwrap().status(), 421);
    }
    assert_eq!(proxied.get(&service).send().await.unwrap().text().await.unwrap(), "own");
    assert_eq!([seen, seen_by_other].map(|seen| seen.lock().unwrap().len()), [1, 0]);
}

#[tokio::test]
async fn a_reply_with_very_many_cookies_is_recorded() {
    let cookies = Vec::from_iter((0..120).map(|number| format!("c{number}=v{number}")));
    let headers = Vec::from_iter(cookies.iter().map(|cookie| ("set-cookie", cookie.as_str())));
    let answer = reply(&headers, &["ok"]);
    let folder = tempfile::tempdir().unwrap();
    let recorder = record(folder.path(), &upstream(move |_| ready(play(answer.clone()))));
    let client = reqwest::Client::builder().no_proxy().http1_max_headers(200).build().unwrap();
    assert_eq!(client.get(&recorder.url).send().await.unwrap().status(), 200);
    let response = stop(recorder, folder.path()).exchanges.remove(0).response;
    let values = response.headers.get_all("set-cookie").iter();
    let values = values.map(|cookie| cookie.to_str().unwrap().split_once('=').unwrap().1);
    assert_eq!(std::collections::HashSet::<_>::from_iter(values).len(), 120);
}
