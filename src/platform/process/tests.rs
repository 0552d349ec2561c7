use std::fs;
use std::process::{Command, Stdio};
use std::time::Duration;

use rustix::process::{Pid, Signal, getpgid, kill_process_group};
use tokio::sync::watch;

use super::{ProcessTree, State, collect, detach};

fn shell(script: &str) -> Command {
    let mut command = Command::new("sh");
    command.args(["-c", script]);
    command
}

/// What the system says of a process, until that has ended and been waited for.
fn status_of(id: u32) -> Option<String> {
    fs::read_to_string(format!("/proc/{id}/status")).ok()
}

#[tokio::test]
async fn the_id_is_that_of_the_command_itself() {
    let tree = ProcessTree::spawn(shell("echo $$")).unwrap();
    tree.wait().await;
    assert_eq!(tree.output(), format!("{}\n", tree.id()));
}

#[tokio::test]
async fn a_killed_process_is_gone_when_the_kill_returns() {
    let tree = ProcessTree::spawn(shell("exec sleep 600")).unwrap();
    let id = tree.id();
    tree.kill().await;
    assert_eq!(status_of(id), None);
}

#[tokio::test]
async fn a_crash_is_told_with_its_last_words() {
    // Which of the two is noticed first is left to chance.
    for _ in 0..10 {
        let tree = ProcessTree::spawn(shell("echo out of luck >&2; exit 3")).unwrap();
        // This holds up the runtime until both the exit and the output are there.
        while !status_of(tree.id()).unwrap().contains("zombie") {
            std::thread::sleep(Duration::from_millis(1));
        }
        assert_eq!(tree.wait().await.code(), Some(3));
        assert_eq!(tree.output(), "out of luck\n");
    }
}

#[tokio::test]
async fn an_exit_is_told_though_a_daemon_holds_the_output_open() {
    let command = shell("setsid sh -c 'sleep 100 & echo $$'; exit 3");
    let tree = ProcessTree::spawn(command).unwrap();
    let status = tokio::time::timeout(Duration::from_secs(30), tree.wait()).await;
    let daemon = Pid::from_raw(tree.output().trim().parse().unwrap()).unwrap();
    kill_process_group(daemon, Signal::KILL).unwrap();
    assert_eq!(status.unwrap().code(), Some(3));
}

#[tokio::test]
async fn past_32_kib_of_output_only_the_latest_16_are_kept() {
    const KIB: usize = 1024;
    for (written, kept) in [(32 * KIB, 32 * KIB), (32 * KIB + 1, 16 * KIB)] {
        let output = Vec::from_iter((0..=u8::MAX).cycle().take(written));
        let (sender, state) = watch::channel(State::default());
        collect(Some(&output[..]), &sender).await;
        assert!(state.borrow().output == output[written - kept..], "{written} bytes");
    }
}

#[test]
fn a_detached_process_leads_a_group_of_its_own() {
    let mut command = shell("read line");
    detach(command.stdin(Stdio::piped()));
    let mut child = command.spawn().unwrap();
    let id = Pid::from_child(&child);
    let group = getpgid(Some(id));
    child.wait().unwrap();
    assert_eq!(group, Ok(id));
}
