//! However the binary ends, it leaves nothing behind; and nobody has to read its log.

use std::fs;
use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process};

use crate::support::{client, eventually, tabtape};

/// A relay that never listens. It has a child, a grandchild in a session of its own, and an orphan.
const FAMILY: &str = r#"
echo $$ >> pids
sleep 600 & echo $! >> pids
sh -c 'setsid sleep 600 & echo $! >> pids; wait' &
sh -c 'sleep 600 & echo $! >> pids'
wait
"#;

/// Killed when dropped, so that a failing test leaves nothing either.
struct Running(Child);

impl Running {
    fn send(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.0), signal).unwrap();
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

fn is_alive(pid: &str) -> bool {
    let status = fs::read_to_string(format!("/proc/{pid}/status"));
    status.is_ok_and(|status| !status.contains("zombie"))
}

#[test]
fn no_process_or_scratch_folder_outlives_a_check() {
    for signal in [Signal::HUP, Signal::TERM, Signal::KILL] {
        let folder = tempfile::tempdir().unwrap();
        let temporary = folder.path().join("it's $temporary");
        fs::create_dir(&temporary).unwrap();
        fs::write(folder.path().join("family.sh"), FAMILY).unwrap();
        let target = "name: family\nsuite: webproxy\ntimeout_seconds: 600\n\
                      command: [sh, family.sh, '{port}', '{mode}', '{host}', '{secret}', '{backend}']";
        fs::write(folder.path().join("target.yaml"), target).unwrap();
        let mut check = tabtape(folder.path());
        check.args(["check", "--target", "target.yaml", "--filter", "https/overlapping-retry"]);
        check.env("TMPDIR", &temporary).stdout(Stdio::null());
        let check = Running(check.stderr(Stdio::null()).spawn().unwrap());

        let pids = || fs::read_to_string(folder.path().join("pids")).unwrap_or_default();
        let folders = || fs::read_dir(&temporary).unwrap().count();
        eventually("the target has started", || pids().lines().count() == 4);
        assert!(pids().lines().all(is_alive));
        assert!(folders() > 0);

        check.send(signal);
        eventually("every process has ended", || !pids().lines().any(is_alive));
        eventually("every scratch folder is gone", || folders() == 0);
    }
}

#[tokio::test]
async fn a_server_whose_log_nobody_reads_serves_on_and_stops_when_asked() {
    let folder = tempfile::tempdir().unwrap();
    let mut serve = tabtape(folder.path());
    serve.args(["fake", "--listen", "127.0.0.1:0"]);
    let mut server = Running(serve.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap());
    let mut lines = BufReader::new(server.0.stdout.take().unwrap()).lines();
    let url = lines.next().unwrap().unwrap().replace("listening on ", "");

    // Each refusal is logged, and a pipe holds 64 KiB.
    let client = client();
    for _ in 0..2000 {
        let request = client.post(format!("{url}/api/v1/chat/completion"));
        request.timeout(Duration::from_secs(60)).send().await.unwrap();
    }
    server.send(Signal::TERM);
    assert!(server.0.wait().unwrap().success());
    let log = std::io::read_to_string(server.0.stderr.take().unwrap()).unwrap();
    assert!(log.len() > 30_000 && log.lines().count() < 2000, "the pipe did not fill: {log}");
}
