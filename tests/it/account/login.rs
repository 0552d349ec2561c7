//! `login`: what it stores, and where a cookie may and may not go.

use std::fs;
use std::process::Stdio;

use serde_json::{Value, json};
use tabtape::fake::{Fake, Options};

use super::{LATER, Ran, User, cookie, seen, tabbit};
use crate::support::{Server, client};

#[tokio::test]
async fn a_checked_login_is_stored_for_its_owner_alone_and_never_printed() {
    let (user, tabbit, cookie) = (User::new(), tabbit().await, cookie("ann", LATER));
    let ran = user.login(&tabbit.uri(), &format!("Cookie: a=b; {cookie}\n"));
    assert!(!format!("{ran:?}").contains(&cookie[6..]));
    assert!(ran.ok().contains("It expires at 2100-01-01 00:00:00 UTC"));

    assert_eq!(seen(&tabbit, "cookie").await, [format!("a=b; {cookie}")]);
    let expected =
        format!("version: 1\nupstream: {}\naccount: ann\ncookie: a=b; {cookie}\n", tabbit.uri());
    assert_eq!(user.stored(), expected);
    #[cfg(unix)]
    for (path, mode) in [(user.login_file(), 0o600), (user.path("home/profiles/default"), 0o700)] {
        assert_eq!(std::os::unix::fs::MetadataExt::mode(&path.metadata().unwrap()) & 0o777, mode);
    }
}

#[tokio::test]
async fn a_refused_login_leaves_the_old_one() {
    let (user, tabbit) = (User::new(), tabbit().await);
    user.login(&tabbit.uri(), &cookie("ann", LATER)).ok();
    let (before, expired) = (user.stored(), cookie("ann", 1));
    let error = user.login(&tabbit.uri(), &expired).refused("so it was not stored");
    assert!(error.contains("401") && !error.contains(&expired[6..]), "{error}");
    assert_eq!(user.stored(), before);
}

#[tokio::test]
async fn a_curl_file_gives_the_version_and_the_environment_overrides_it() {
    let (user, tabbit) = (User::new(), tabbit().await);
    let (url, cookie) = (tabbit.uri(), cookie("ann", LATER));
    let command = format!("curl '{url}/x' -b '{cookie}' -H 'x-req-ctx: MS45LjIyKDEwMTA5MDIyKQ=='");
    fs::write(user.path("请求.TXT"), command).unwrap();
    user.run(&format!("login --file 请求.TXT --upstream {url}")).ok();
    // The next login needs no flag, and forgets nothing that it cannot learn again.
    Ran::from(&mut user.pasting("login", &cookie)).ok();

    user.run("account usage").ok();
    Ran::from(user.command("account usage").env("TABBIT_VERSION", "2.0.1")).ok();
    assert_eq!(
        seen(&tabbit, "x-req-ctx").await,
        ["MS45LjIyKDEwMTA5MDIyKQ==", "Mi4wLjEoMTAyMDAwMDEp"]
    );
}

#[tokio::test]
async fn a_cookie_goes_nowhere_that_the_user_did_not_name() {
    let (user, tabbit, other) = (User::new(), tabbit().await, tabbit().await);
    let cookie = cookie("ann", LATER);
    let curl = |origin: &str| format!("curl '{origin}/' -b '{cookie}';\n");
    // Were a guard to fail, this proxy would stop the request on loopback, and record it.
    let paste = |flags: &str, text: &str| {
        let mut command = user.pasting(&format!("login {flags}"), text);
        Ran::from(command.env("HTTPS_PROXY", other.uri()).env("NO_PROXY", ""))
    };
    let upstream = format!("--upstream {}", tabbit.uri());

    paste("", &cookie).refused("never guessed");
    paste("--browser", "").refused("never guessed");
    paste("", &curl(&other.uri())).refused("not Tabbit");
    paste("--region intl", &curl(&other.uri())).refused("not for https://web.tabbit.ai");
    paste(&upstream, &curl(&other.uri())).refused("not for http://127.0.0.1");
    paste("--region CN", &curl("https://web.tabbit.ai")).refused("not for https://web.tabbit.com");
    let both = curl("https://web.tabbit.ai") + &curl("https://web.tabbit.com");
    paste("", &both).refused("choose one with --region");
    assert!(seen(&tabbit, "host").await.is_empty() && !user.login_file().exists());

    paste(&upstream, &(curl("https://web.tabbit.ai") + &curl(&other.uri()))).ok();
    user.run(&format!("account usage --upstream {}", other.uri())).refused("goes nowhere else");
    assert!(seen(&other, "host").await.is_empty());
}

#[tokio::test]
async fn flags_override_the_environment_which_overrides_the_profile() {
    let (user, tabbit) = (User::new(), tabbit().await);
    let [ann, bob, eve] = ["ann", "bob", "eve"].map(|name| cookie(name, LATER));
    user.login(&tabbit.uri(), &ann).ok();
    user.login(&format!("{} --profile Work", tabbit.uri()), &bob).ok();
    let with_cookie = |flags: &str| {
        Ran::from(user.command(&format!("account usage {flags}")).env("TABBIT_COOKIE", &eve))
    };

    user.run("account usage").ok();
    with_cookie(&format!("--upstream {}", tabbit.uri())).ok();
    with_cookie("--profile work").ok();
    with_cookie("").refused("set TABBIT_REGION");
    assert_eq!(seen(&tabbit, "cookie").await[2..], [ann, eve, bob]);

    user.run("account usage --profile new").refused("run `tabtape login --profile new`");
    user.run("key --profile ../work").refused("a profile's name");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_running_gateway_names_login_and_then_uses_it() {
    let (user, fake) = (User::new(), Fake::start(Options::default()).await.unwrap());
    let gateway = Server::start(&mut user.command("serve"));
    let key = user.run("key").ok();
    let ask = async || {
        let chat = json!({ "model": "Default", "messages": [{ "role": "user", "content": "Hi" }] });
        let request = client().post(format!("{}/v1/chat/completions", gateway.url));
        request
            .bearer_auth(key.trim())
            .json(&chat)
            .send()
            .await
            .unwrap()
            .json::<Value>()
            .await
            .unwrap()
    };
    let is_answered =
        |reply: Value| reply["choices"][0]["message"]["content"].to_string().contains("1 2 3");
    let names_login =
        |reply: Value| reply["error"]["message"].to_string().contains("`tabtape login`");

    assert!(names_login(ask().await));
    user.login(fake.url(), &fake.cookie()).ok();
    assert!(is_answered(ask().await));

    fake.set_token(tabtape::fake::token(tabtape::fake::USER_ID, (LATER + 1) as _));
    assert!(names_login(ask().await));
    user.login(fake.url(), &fake.cookie()).ok();
    assert!(is_answered(ask().await));
}

#[tokio::test]
async fn logins_that_race_or_are_killed_leave_one_whole_login() {
    let (user, tabbit) = (User::new(), tabbit().await);
    let login = |name: &str| {
        let arguments = format!("login --upstream {}", tabbit.uri());
        user.pasting(&arguments, &cookie(name, LATER)).stdout(Stdio::null()).spawn().unwrap()
    };
    let whole = |name: &str| format!("account: {name}\ncookie: {}\n", cookie(name, LATER));
    assert!(login("ann").wait().unwrap().success());

    for _ in 0..10 {
        let checks = seen(&tabbit, "cookie").await.len();
        let (mut survivor, mut victim) = (login("bob"), login("eve"));
        // One of them has then had its login checked, and its write comes next.
        while seen(&tabbit, "cookie").await.len() == checks {
            tokio::task::yield_now().await;
        }
        victim.kill().and_then(|()| victim.wait()).unwrap();
        let at_the_kill = user.stored();
        assert!(["ann", "bob", "eve"].iter().any(|name| at_the_kill.ends_with(&whole(name))));
        assert!(survivor.wait().unwrap().success());
    }
    user.run("account usage").ok();
}

#[tokio::test]
async fn a_refused_token_gets_the_advice_to_paste_the_whole_header() {
    let tabbit = tabbit().await;
    let token = cookie("ann", 1);
    User::new().login(&tabbit.uri(), &token).refused("paste the whole Cookie header");
    let whole = User::new().login(&tabbit.uri(), &format!("{token}; NEXT_LOCALE=zh"));
    assert!(!whole.refused("check the region").contains("whole Cookie header"));
}

#[tokio::test]
async fn a_login_says_when_it_replaces_another_account_s() {
    let user = User::new();
    let tabbit = tabbit().await;
    let warns = ["ann", "ann", "bob"].map(|account| {
        let said = user.login(&tabbit.uri(), &cookie(account, LATER)).ok();
        said.contains("This replaces the login of a different account.")
    });
    assert_eq!(warns, [false, false, true]);
}
