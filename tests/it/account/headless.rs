//! `login --browser`, when the browser is known only by its program and its folder.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use super::browser::Browser;
use super::{LATER, Ran, User, cookie, tabbit};

const PORT_FILE: &str = "DevToolsActivePort";

/// Logs in from the program `browser`, whose user data is in the user's own folder.
async fn log_in(user: &User) {
    let tabbit = tabbit().await;
    let mut login = user.command(&format!("login --browser --upstream {}", tabbit.uri()));
    Ran::from(login.env("TABBIT_EXE", "browser").env("TABBIT_USER_DATA_DIR", ".")).ok();
    assert!(user.stored().contains(&cookie("ann", LATER)));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_closed_browser_is_started_read_and_asked_to_leave() {
    let user = User::new();
    let browser =
        Browser { closed_file: Some(user.path("closed")), ..Browser::signed_in_as("ann") };
    let (port, _) = browser.listen().await;
    let script = format!(
        r"#!/bin/sh
        printf '{port}\n/browser' > {PORT_FILE}
        until [ -e closed ]; do sleep 0.05; done
        : > cookies-saved"
    );
    fs::write(user.path("browser"), script).unwrap();
    fs::set_permissions(user.path("browser"), PermissionsExt::from_mode(0o755)).unwrap();

    log_in(&user).await;
    assert!(user.path("cookies-saved").exists());
    assert!(!user.path(PORT_FILE).exists());
}

#[tokio::test(flavor = "multi_thread")]
async fn an_open_browser_is_read_on_the_port_that_it_wrote_down() {
    let user = User::new();
    let (port, _) = Browser::signed_in_as("ann").listen().await;
    fs::write(user.path(PORT_FILE), format!("{port}\n/browser")).unwrap();
    symlink(format!("host-{}", std::process::id()), user.path("SingletonLock")).unwrap();

    log_in(&user).await;
    assert!(user.path(PORT_FILE).exists());
}
