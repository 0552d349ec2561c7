//! Profiles as people save them, and the gateway's key.

use std::fs;
use std::process::Stdio;

use tabtape::app::account::profile::Name;

use super::{LATER, Ran, User, cookie, seen, tabbit};
use crate::support::{Server, repository};

#[test]
fn the_first_format_still_opens() {
    let user = User::new();
    user.store(fs::read(repository("tests/fixtures/formats/login-1.yaml")).unwrap());
    let report = user.run("doctor").ok();
    for fact in ["for https://web.tabbit.ai", "1.9.22(10109022)", "read on port 9222"] {
        assert!(report.contains(fact), "no {fact:?} in {report}");
    }
}

#[tokio::test]
async fn a_profile_saved_by_an_editor_reads_like_a_clean_one() {
    let (user, tabbit, cookie) = (User::new(), tabbit().await, cookie("007", LATER));
    user.login(&tabbit.uri(), &cookie).ok();
    user.store(format!("\u{feff}# mine\r\n\r\n{}", user.stored().replace('\n', "  \r\n\r\n")));
    user.run("account usage").ok();
    assert_eq!(seen(&tabbit, "cookie").await, [cookie.as_str(); 2]);

    user.store("version: 1\nregion: CN\naccount: 7\ncookie: token=t\nbrowser_version: 1.9.22");
    assert!(user.run("doctor").ok().contains("for https://web.tabbit.com"));
}

#[tokio::test]
async fn a_mistake_gets_its_file_and_line_and_login_mends_it() {
    let (user, tabbit) = (User::new(), tabbit().await);
    let head = format!("version: 1\nupstream: {}\naccount: ann\n", tabbit.uri());
    let token = "eyJhbGciOiJub25lIn0.SECRET.c2lnbmF0dXJl";
    for (text, why) in [
        (format!("{head}cookie: session=SECRET"), "line 4"),
        (format!("{head}cookie: \"token=SECRET"), "line 4"),
        (format!("{head}cookie: token=t\ntoken=SECRET: x"), "line 5"),
        (format!("{head}cookie: token=t\n{token}: x"), "line 5"),
        (format!("{head}cookie: token=t\ncookie: token=SECRET"), "line 5"),
        (format!("{head}cookie: token=t\nbrowser:\n  cdp_port: token=SECRET"), "line 6"),
        (format!("{head}cookie: token=SECRET\nregion: mars"), "`cn` or `intl`"),
        (format!("{head}cookie: token=SECRET\nregion: cn"), "not both"),
        (format!("{head}coookie: token=SECRET"), "coookie"),
        (format!("token={token}"), "line 1"),
        ("#".repeat(2 << 20), "limit of 1048576 bytes"),
    ] {
        user.store(&text);
        let error = user.run("account usage").refused(why);
        assert!(error.contains("login.yaml") && !error.contains("SECRET"), "{error}");
    }
    user.login(&tabbit.uri(), &cookie("ann", LATER)).ok();
    user.run("account usage").ok();
}

#[tokio::test]
async fn a_newer_profile_is_refused_by_name_and_kept() {
    let (user, tabbit, newer) = (User::new(), tabbit().await, "version: 2\nvault: {}\n");
    user.store(newer);
    user.run("account usage").refused("format version 2 is newer than 1");
    user.login(&tabbit.uri(), &cookie("ann", LATER)).refused("format version 2 is newer than 1");
    assert_eq!(user.stored(), newer);
}

#[test]
fn a_name_is_up_to_64_letters_digits_and_dashes_in_any_case() {
    let read = |text: &str| text.parse::<Name>().map(|name| name.to_string()).ok();
    assert_eq!(read("My-2nd_工作").unwrap(), "my-2nd_工作");
    assert_eq!(read(&"名".repeat(64)).unwrap(), "名".repeat(64));
    for refused in ["", "-work", "my work", "a/b", &"名".repeat(65)] {
        assert_eq!(read(refused), None, "{refused}");
    }
}

#[test]
fn processes_that_start_together_get_one_key() {
    let user = User::new();
    let start = |_| user.command("key").stdout(Stdio::piped()).spawn().unwrap();
    let processes: Vec<_> = (0..8).map(start).collect();
    let keys = processes.into_iter().map(|process| process.wait_with_output().unwrap().stdout);
    let keys: Vec<_> = keys.map(|key| String::from_utf8(key).unwrap()).collect();

    let key = user.run("key").ok();
    assert!(key.starts_with("sk-tabtape-") && key.len() == 60, "{key}");
    assert_eq!(keys, [key.as_str(); 8]);
    assert_ne!(user.run("key --profile work").ok(), key);
}

#[test]
fn the_key_comes_from_the_environment_first_and_is_never_empty() {
    let user = User::new();
    let with = |value: &str| Ran::from(user.command("key").env("TABBIT_API_KEY", value));
    assert_eq!(with("mine\r").ok(), "mine\n");
    assert!(!user.path("home").exists());
    assert!(!with("two SECRET").refused("TABBIT_API_KEY").contains("SECRET"));
    assert!(with("").ok().starts_with("sk-tabtape-"));

    let file = user.path("home/profiles/default/key");
    fs::write(&file, "\u{feff}edited\r\n\r\n").unwrap();
    assert_eq!(user.run("key").ok(), "edited\n");
    fs::write(&file, "\n").unwrap();
    user.run("key").refused("delete it to get a new key");
    fs::write(&file, "k".repeat((1 << 20) + 1)).unwrap();
    user.run("key").refused("limit of 1048576 bytes");
}

#[test]
fn a_gateway_on_the_fake_reads_no_login() {
    let user = User::new();
    user.store("version: 99");
    user.run("serve --listen 127.0.0.1:0").refused("format version 99");
    Server::start(user.command("serve --fake").env("TABBIT_COOKIE", "not a cookie"));
}
