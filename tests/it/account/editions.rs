//! `login --browser` starts the edition of the browser that belongs to the region.
//!
//! The stand-ins end at once and give no cookie, so no command here gets as far as a connection.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use super::{Ran, User, tabbit};

const CHINESE: (&str, &str) = ("tabbit-browser", "Tabbit Browser");
const INTERNATIONAL: (&str, &str) = ("tabbit", "Tabbit");

fn install_program(user: &User, (program, _): (&str, &str)) {
    let path = user.path("bin").join(program);
    fs::create_dir_all(user.path("bin")).unwrap();
    fs::write(&path, "#!/bin/sh\necho \"$0 $*\" > started\n").unwrap();
    fs::set_permissions(path, PermissionsExt::from_mode(0o755)).unwrap();
}

fn install_data(user: &User, (_, folder): (&str, &str)) {
    let folder = user.path("config").join(folder);
    fs::create_dir_all(&folder).unwrap();
    fs::write(folder.join("Local State"), "{}").unwrap();
}

fn with_both_editions() -> User {
    let user = User::new();
    for edition in [CHINESE, INTERNATIONAL] {
        install_program(&user, edition);
        install_data(&user, edition);
    }
    user
}

fn login(user: &User, flags: &str) -> Ran {
    let mut login = user.command(&format!("login --browser {flags}"));
    Ran::from(login.env("PATH", user.path("bin")).env("XDG_CONFIG_HOME", user.path("config")))
}

#[track_caller]
fn assert_starts(user: &User, flags: &str, (program, folder): (&str, &str)) {
    login(user, flags).refused("the browser ended as it started");
    let started = fs::read_to_string(user.path("started")).unwrap();
    assert!(started.contains(&format!("/bin/{program} --")), "{started}");
    assert!(started.ends_with(&format!("/config/{folder}\n")), "{started}");
}

#[test]
fn each_region_gets_its_own_program_and_folder() {
    let user = with_both_editions();
    assert_starts(&user, "--region intl", INTERNATIONAL);
    assert_starts(&user, "--region cn", CHINESE);
}

#[test]
fn one_editions_program_is_never_started_on_the_others_folder() {
    let user = User::new();
    install_program(&user, INTERNATIONAL);
    install_data(&user, CHINESE);
    login(&user, "--region intl").refused("set TABBIT_USER_DATA_DIR");
    login(&user, "--region cn").refused("set TABBIT_EXE");
    assert!(!user.path("started").exists());
}

#[test]
fn the_other_editions_paths_in_a_stored_login_are_not_used_again() {
    let user = with_both_editions();
    let browser = serde_json::json!({
        "executable": user.path("bin/tabbit-browser"),
        "user_data_dir": user.path("config/Tabbit Browser"),
    });
    for stored_region in ["cn", "intl"] {
        user.store(format!(
            "version: 1\nregion: {stored_region}\naccount: ann\ncookie: token=t\nbrowser: {browser}"
        ));
        assert_starts(&user, "--region intl", INTERNATIONAL);
    }
}

#[tokio::test]
async fn with_no_region_an_edition_is_used_only_if_it_is_whole() {
    let user = User::new();
    install_program(&user, CHINESE);
    install_program(&user, INTERNATIONAL);
    install_data(&user, INTERNATIONAL);
    let tabbit = tabbit().await;
    assert_starts(&user, &format!("--upstream {}", tabbit.uri()), INTERNATIONAL);
}
