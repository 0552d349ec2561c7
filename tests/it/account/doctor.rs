//! `doctor` finds each fault with its fix, and changes nothing.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use serde_json::Value;
use wiremock::matchers::any;
use wiremock::{Mock, MockServer, ResponseTemplate};

use super::{LATER, Ran, User, at_mock, cookie, seen, tabbit};
use crate::mock::{Answer, Options};
use crate::support::Server;

/// What is not well, as `LEVEL SUBJECT: TEXT -> FIX`.
#[track_caller]
fn faults(command: &mut Command) -> Vec<String> {
    let ran = Ran::from(command.arg("--json"));
    let report: Value = serde_json::from_str(&ran.out).unwrap();
    let findings = report["findings"].as_array().unwrap().iter().filter(|it| it["level"] != "ok");
    let faults = findings.map(|finding| {
        let [level, subject, text, fix] =
            ["level", "subject", "text", "fix"].map(|field| finding[field].as_str().unwrap());
        assert!(!fix.is_empty(), "{finding}");
        format!("{level} {subject}: {text} -> {fix}")
    });
    let faults: Vec<_> = faults.collect();
    assert_eq!(ran.code, i32::from(faults.iter().any(|it| it.starts_with("problem"))), "{ran:?}");
    faults
}

#[track_caller]
fn finds(command: &mut Command, start: &str, part: &str) {
    let faults = faults(command);
    assert!(
        matches!(&faults[..], [it] if it.starts_with(start) && it.contains(part)),
        "{faults:#?}"
    );
}

/// Every file under `folder`, with its bytes unless a lock keeps them from being read.
fn files(folder: &Path) -> BTreeMap<PathBuf, Option<Vec<u8>>> {
    let entries = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let contents = |path: PathBuf| match path.is_dir() {
        true => files(&path),
        false => [(path.clone(), fs::read(path).ok())].into(),
    };
    entries.flat_map(contents).collect()
}

#[test]
fn a_new_user_is_told_to_log_in_and_nothing_is_created() {
    let user = User::new();
    finds(&mut user.command("doctor"), "problem login", "-> run `tabtape login`");
    assert!(user.run("doctor").out.contains("\n                      fix: run `tabtape login`\n"));
    assert!(!user.path("home").exists());
}

#[tokio::test]
async fn each_fault_is_found_offline() {
    let (user, tabbit) = (User::new(), tabbit().await);
    user.login(&tabbit.uri(), &cookie("ann", LATER)).ok();
    let doctor = || user.command("doctor");
    assert_eq!(faults(&mut doctor()), [""; 0]);

    for (variable, value, start, part) in [
        ("TABBIT_REGION", "mars", "problem region", "`cn` or `intl`"),
        ("TABBIT_REGION", "cn", "problem login", "cannot be used for https://web.tabbit.com"),
        ("TABBIT_VERSION", "new", "problem version", "TABBIT_VERSION"),
        ("TABBIT_COOKIE", "token=t", "problem login", "set TABBIT_REGION"),
        ("TABBIT_API_KEY", "a b", "problem key", "TABBIT_API_KEY"),
        ("TABBIT_GATEWAY_URL", "ftp://127.0.0.1", "problem brain", "TABBIT_GATEWAY_URL"),
    ] {
        finds(doctor().env(variable, value), start, part);
    }
    for (file, text, start, part) in [
        ("brain.yaml", "\nmodle: x", "problem brain", "line 2"),
        ("brain.yaml", "context_budget: 10", "problem brain", "no room for a task"),
        ("brain.yaml", "api_key_env: TABBIT_UNSET", "warning brain", "`api_key_env`"),
        ("brain.yaml", "gateway: {warm_up: true}", "warning brain", "turn `auto_start` on"),
        ("brain.yaml", "diagnostics: no/such.jsonl", "warning brain", "create the folder"),
        ("brain/history.sqlite", "junk", "problem brain", "not an SQLite database"),
    ] {
        let path = user.path("home").join(file);
        fs::create_dir_all(path.parent().unwrap()).and_then(|()| fs::write(&path, text)).unwrap();
        finds(&mut doctor(), start, part);
        fs::remove_file(path).unwrap();
    }

    let good = user.stored();
    let soon = chrono::Utc::now().timestamp() + 3 * 3600;
    for (expiry, start) in [(1, "problem token: expired"), (soon, "warning token: expires")] {
        user.store(good.replace(&cookie("ann", LATER), &cookie("ann", expiry)));
        finds(&mut doctor(), start, "run `tabtape login`");
    }
    user.store(good + "browser: {}");
    finds(doctor().env("TABBIT_EXE", "missing"), "warning browser", "-> set TABBIT_EXE");
    assert_eq!(seen(&tabbit, "host").await.len(), 1, "only `login` has called");
}

#[cfg(unix)]
#[test]
fn a_login_that_others_can_read_is_a_problem() {
    let user = User::new();
    user.store("version: 1\nregion: cn\naccount: ann\ncookie: token=t");
    let readable = std::os::unix::fs::PermissionsExt::from_mode(0o644);
    fs::set_permissions(user.login_file(), readable).unwrap();
    finds(&mut user.command("doctor"), "problem permissions", "chmod 600");
}

#[tokio::test]
async fn online_tries_the_login_the_gateway_and_the_models_and_writes_nothing() {
    let (user, tabbit) = (User::new(), tabbit().await);
    user.login(&tabbit.uri(), &cookie("ann", LATER)).ok();
    let gateway = Server::start(&mut user.command("serve --fake"));
    user.run("brain").ok();
    let online = |flags: &str| {
        let mut command = user.command(&format!("doctor --online {flags}"));
        command.env("TABBIT_GATEWAY_URL", &gateway.url);
        command
    };
    let before = files(&user.path("home"));

    assert_eq!(faults(&mut online("--model Default")), [""; 0]);
    finds(&mut online("--model default"), "problem model", "\"default\" is not offered");
    finds(online("").env("TABBIT_API_KEY", "wrong"), "problem gateway", "401");
    assert_eq!(files(&user.path("home")), before);

    user.store(user.stored().replace(&cookie("ann", LATER), &cookie("ann", LATER - 1)));
    finds(&mut online(""), "problem tabbit", "-> run `tabtape login`");
}

/// `doctor --online` with these flags, beside a gateway that is well.
fn online(user: &User, flags: &str) -> (Command, Server) {
    let gateway = Server::start(&mut user.command("serve --fake"));
    let mut doctor = user.command(&format!("doctor --online {flags}"));
    doctor.env("TABBIT_GATEWAY_URL", &gateway.url);
    (doctor, gateway)
}

#[tokio::test(flavor = "multi_thread")]
async fn a_spent_quota_is_a_problem_and_no_chat_is_spent_unasked() {
    for (used_percent, start) in [(100.0, "problem quota: it is spent"), (97.5, "warning quota")] {
        let (user, tabbit) = at_mock(Options { used_percent, ..Options::default() }).await;
        let (mut doctor, _gateway) = online(&user, "");
        finds(&mut doctor, start, "resets in 86.75 h");
        assert_eq!(tabbit.chats().len(), 0);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn the_chat_flag_tries_one_chat_on_the_default_model() {
    let model = Arc::new(|_: &crate::mock::Question| Answer::saying("ready"));
    let (user, tabbit) =
        at_mock(Options { model, default_model: "默认", ..Options::default() }).await;
    let (mut doctor, _gateway) = online(&user, "--chat");
    let report = Ran::from(&mut doctor).ok();
    assert!(report.contains(r#"ok       chat         "默认" answered "ready""#), "{report}");
    assert_eq!(tabbit.chats().len(), 1);

    let (user, _tabbit) = at_mock(Options { length_limit: 1, ..Options::default() }).await;
    let (mut doctor, _gateway) = online(&user, "--chat");
    finds(&mut doctor, "problem chat", "492");
}

#[test]
fn only_a_gateway_on_plain_loopback_can_be_started() {
    let user = User::new();
    user.store("version: 1\nregion: cn\naccount: ann\ncookie: token=t");
    let doctor = |auto_start: bool, url: &str| {
        let settings = format!("gateway: {{auto_start: {auto_start}}}");
        fs::write(user.path("home/brain.yaml"), settings).unwrap();
        let mut doctor = user.command("doctor");
        doctor.env("TABBIT_GATEWAY_URL", url);
        doctor
    };
    assert_eq!(faults(&mut doctor(true, "http://localhost")), [""; 0]);
    assert_eq!(faults(&mut doctor(false, "https://localhost")), [""; 0]);
    finds(&mut doctor(true, "https://localhost"), "problem brain", "cannot be started");
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn a_missing_gateway_is_a_problem_only_if_a_model_is_asked_of_it() {
    let user = User::new();
    let tabbit = tabbit().await;
    user.login(&tabbit.uri(), &cookie("ann", LATER)).ok();
    let (_port, url) = crate::support::reserved_port();
    for (flags, start) in [("", "warning gateway"), ("--model Default", "problem gateway")] {
        let mut doctor = user.command(&format!("doctor --online {flags}"));
        finds(doctor.env("TABBIT_GATEWAY_URL", &url), start, "-> run `tabtape serve`");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn five_percent_of_the_quota_is_not_yet_low() {
    let (user, _tabbit) = at_mock(Options { used_percent: 95.0, ..Options::default() }).await;
    let (mut doctor, _gateway) = online(&user, "");
    assert_eq!(faults(&mut doctor), [""; 0]);
}

/// A stored login for `upstream`, whose token does not say when it expires.
fn login_at(upstream: &str) -> String {
    format!("version: 1\nupstream: {upstream}\naccount: ann\ncookie: token=t\n")
}

#[tokio::test]
async fn each_refusal_has_its_own_fix() {
    let user = User::new();
    let tabbit = MockServer::builder().start().await;
    user.store(login_at(&tabbit.uri()));
    let gateway = Server::start(&mut user.command("serve --fake"));
    for (status, fix) in [
        (403, "-> use another network, or set HTTPS_PROXY"),
        (429, "-> wait some minutes"),
        (492, "-> wait some minutes"),
        (493, "-> set TABBIT_VERSION to your browser's version"),
        (418, "-> try again; if it lasts, "),
    ] {
        let refusal = Mock::given(any()).respond_with(ResponseTemplate::new(status));
        let _refusing = refusal.mount_as_scoped(&tabbit).await;
        let mut doctor = user.command("doctor --online");
        finds(doctor.env("TABBIT_GATEWAY_URL", &gateway.url), "problem tabbit", fix);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_tabbit_that_cannot_be_reached_is_named() {
    let user = User::new();
    let (_port, url) = crate::support::reserved_port();
    user.store(login_at(&url));
    let (mut doctor, _gateway) = online(&user, "");
    finds(&mut doctor, "problem tabbit", &format!("-> check that {url} opens from this machine"));
}

#[tokio::test]
async fn a_refused_login_that_a_browser_renews_is_only_a_warning() {
    let user = User::new();
    let tabbit = tabbit().await;
    // `doctor` never asks the browser, so any port will do.
    user.store(
        login_at(&tabbit.uri()) + &format!("browser: {{cdp_port: {}}}", tabbit.address().port()),
    );
    let (mut doctor, _gateway) = online(&user, "");
    finds(&mut doctor, "warning tabbit", "the next call renews it");
}
