//! Renewal, with a stand-in for a browser that is open on a debugging port.

use std::process::Stdio;
use std::sync::{Arc, Mutex};

use wiremock::MockServer;

use super::browser::Browser;
use super::{LATER, User, cookie, seen, tabbit};

/// A user whose profile came from the browser, and now holds a token of `expiry`.
async fn logged_in(expiry: i64) -> (User, MockServer, Arc<Mutex<Browser>>) {
    let (port, browser) = Browser::signed_in_as("ann").listen().await;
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

#[tokio::test(flavor = "multi_thread")]
async fn a_login_in_its_last_minute_is_renewed_before_it_is_used() {
    let soon = chrono::Utc::now().timestamp() + 45;
    let (user, tabbit, _browser) = logged_in(soon).await;
    user.run("account usage").ok();
    assert!(!seen(&tabbit, "cookie").await.contains(&cookie("ann", soon)));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_renewal_takes_the_browser_s_new_version_or_else_keeps_the_old_one() {
    for (told, stored) in [("2.0.1(10200001)", "2.0.1(10200001)"), ("", "1.9.22(10109022)")] {
        let (user, _tabbit, browser) = logged_in(1).await;
        browser.lock().unwrap().version = told;
        user.run("account usage").ok();
        assert!(user.stored().contains(&format!("browser_version: {stored}\n")), "{told}");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_cookie_that_the_page_sets_late_is_waited_for() {
    let (user, _tabbit, browser) = logged_in(1).await;
    browser.lock().unwrap().is_late = true;
    let stale = user.stored();
    user.run("login --browser").ok();
    assert_eq!(user.stored(), stale.replace(&cookie("ann", 1), &cookie("ann", LATER)));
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
