//! Renewal, with a stand-in for a browser that is open on a debugging port.

use std::process::Stdio;
use std::sync::{Arc, Mutex};

use futures_util::{SinkExt, StreamExt};
use serde_json::{Value, json};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use wiremock::MockServer;

use super::{LATER, User, cookie, seen, tabbit};

#[derive(Default)]
struct Browser {
    cookie: String,
    visits: usize,
}

async fn answer(mut stream: TcpStream, browser: Arc<Mutex<Browser>>) {
    let mut start = [0; 4096];
    stream.peek(&mut start).await.unwrap();
    if start.starts_with(b"GET /json/version") {
        let reply = "HTTP/1.0 200 OK\r\n\r\n{\"webSocketDebuggerUrl\":\"ws://127.0.0.1/browser\"}";
        assert_ne!(stream.read(&mut start).await.unwrap(), 0);
        return stream.write_all(reply.as_bytes()).await.unwrap();
    }
    let mut socket = tokio_tungstenite::accept_async(stream).await.unwrap();
    while let Some(Ok(message)) = socket.next().await {
        let command: Value = serde_json::from_slice(&message.into_data()).unwrap();
        let result = match (command["method"].as_str().unwrap(), &mut *browser.lock().unwrap()) {
            ("Page.navigate", browser) => {
                browser.visits += 1;
                json!({})
            }
            ("Network.getCookies", Browser { cookie, .. }) => {
                json!({ "cookies": [{ "name": "token", "value": cookie["token=".len()..] }] })
            }
            ("Runtime.evaluate", _) => json!({ "result": { "value": "1.9.22(10109022)" } }),
            ("Browser.close", _) => panic!("the user's own browser was told to close"),
            _ => json!({}),
        };
        socket
            .send(json!({ "id": command["id"], "result": result }).to_string().into())
            .await
            .unwrap();
    }
}

/// A user whose profile came from the browser, and now holds a token of `expiry`.
async fn logged_in(expiry: i64) -> (User, MockServer, Arc<Mutex<Browser>>) {
    let browser = Arc::new(Mutex::new(Browser { cookie: cookie("ann", LATER), visits: 0 }));
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let (port, shared) = (listener.local_addr().unwrap().port(), browser.clone());
    tokio::spawn(async move {
        while let Ok((stream, _)) = listener.accept().await {
            tokio::spawn(answer(stream, shared.clone()));
        }
    });
    let (user, tabbit) = (User::new(), tabbit().await);
    user.run(&format!("login --browser --cdp-port {port} --upstream {}", tabbit.uri())).ok();
    user.store(user.stored().replace(&cookie("ann", LATER), &cookie("ann", expiry)));
    (user, tabbit, browser)
}

#[tokio::test(flavor = "multi_thread")]
async fn an_expired_login_is_renewed_once_before_any_process_uses_it() {
    let (user, tabbit, browser) = logged_in(1).await;
    assert!(user.stored().contains("browser_version: 1.9.22(10109022)"));
    let start = |_| {
        user.command("account usage").stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap()
    };
    for mut process in Vec::from_iter((0..4).map(start)) {
        assert!(process.wait().unwrap().success());
    }
    assert_eq!(browser.lock().unwrap().visits, 2, "one for the login, one for the renewal");
    assert!(!seen(&tabbit, "cookie").await.contains(&cookie("ann", 1)));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_refused_login_is_renewed_and_the_call_repeated() {
    let (user, tabbit, _browser) = logged_in(LATER - 1).await;
    user.run("account usage").ok();
    let (old, new) = (cookie("ann", LATER - 1), cookie("ann", LATER));
    assert_eq!(seen(&tabbit, "cookie").await[1..], [old, new.clone(), new.clone()]);
    assert!(user.stored().contains(&new));
}

#[tokio::test(flavor = "multi_thread")]
async fn another_account_is_refused_and_the_browser_is_not_asked_again() {
    let (user, _tabbit, browser) = logged_in(1).await;
    let before = user.stored();
    browser.lock().unwrap().cookie = cookie("bob", LATER);
    user.run("account usage").refused("signed in to a different account");
    assert_eq!(user.stored(), before);
    assert_eq!(browser.lock().unwrap().visits, 2);
}

#[cfg(unix)]
#[tokio::test]
async fn a_browser_that_cannot_be_read_keeps_the_old_cookie_and_says_what_to_do() {
    let (user, tabbit) = (User::new(), tabbit().await);
    let old = cookie("ann", 1);
    let profile = format!(
        "version: 1\nupstream: {}\naccount: ann\ncookie: {old}\nbrowser: {{}}",
        tabbit.uri()
    );
    user.store(&profile);
    let with = |program: &str, folder: &str| {
        let paths = [("TABBIT_EXE", program), ("TABBIT_USER_DATA_DIR", folder)];
        super::Ran::from(user.command("account usage").envs(paths))
    };

    with("/usr/bin/false", "missing").refused("set TABBIT_USER_DATA_DIR");
    with("missing", ".").refused("set TABBIT_EXE");
    with("/usr/bin/false", ".").refused("the browser ended as it started");
    std::os::unix::fs::symlink(format!("host-{}", std::process::id()), user.path("SingletonLock"))
        .unwrap();
    with("/usr/bin/false", ".")
        .refused("quit it and try again, or start it with --remote-debugging-port=0");
    assert_eq!(user.stored(), profile);
}
