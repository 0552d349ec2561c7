//! Starting and stopping a target's command.

use rustix::process::{Pid, test_kill_process};
use serde_json::json;
use tabtape::conformance::{Error, Running};

use super::Folder;
use super::targets::PROGRAM;

/// Announces an address that nothing is sent to, and stays.
const STAY: &str = "echo listening on http://127.0.0.1:1; exec sleep 9999";

/// Runs `script` as a target that has `seconds` to start. `$0` is tabtape.
async fn launch(folder: &Folder, script: &str, seconds: u32) -> Result<Running, Error> {
    let command = json!(["sh", "-c", script, PROGRAM]);
    let text = format!("name: t\ncommand: {command}\ntimeout_seconds: {seconds}");
    folder.target(&text)?.launch(&[("token", "a-made-up-token")]).await
}

#[tokio::test]
async fn a_target_that_takes_a_port_need_not_announce_it() {
    let folder = Folder::new();
    let script = "echo {port} >port; exec \"$0\" fake --listen 127.0.0.1:{port} >/dev/null 2>&1";
    let running = launch(&folder, script, 60).await.unwrap();
    assert_eq!(running.url.as_str(), format!("http://127.0.0.1:{}/", folder.read("port").trim()));
}

#[tokio::test]
async fn a_target_that_is_not_ready_in_time_is_told_what_was_waited_for() {
    let folder = Folder::new();
    let error = launch(&folder, "exec sleep 9999", 0).await.unwrap_err();
    assert_eq!(
        error.to_string(),
        "the target t did not start: it takes no {port}, and did not print \
         `listening on http://HOST:PORT` within 0 s"
    );
    let error = launch(&folder, "exec sleep 9999 # {port}", 0).await.unwrap_err().to_string();
    assert!(error.contains("did not start: nothing listened on http://127.0.0.1:"), "{error}");
}

#[tokio::test]
async fn a_target_gets_a_scratch_folder_if_its_suite_has_none_to_give() {
    let folder = Folder::new();
    let running = launch(&folder, &format!("test -d '{{scratch}}' || exit 3; {STAY}"), 60).await;
    assert_eq!(running.unwrap().crash(), None);
}

#[tokio::test]
async fn a_stopped_target_is_gone() {
    let folder = Folder::new();
    let mut running = launch(&folder, &format!("echo $$ >pid; {STAY}"), 60).await.unwrap();
    let pid: u32 = folder.read("pid").trim().parse().unwrap();
    assert_eq!(running.pid(), Some(pid));

    running.stop().await;
    assert_eq!(running.pid(), None);
    assert!(test_kill_process(Pid::from_raw(pid.cast_signed()).unwrap()).is_err());
}
