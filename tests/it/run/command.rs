//! `tabtape run` around a shell. Every URL is on loopback, or is given to curl with the proxy.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::process::{Child, Command, Output, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use rustix::process::{Pid, Signal, kill_process};
use tabtape::cassette::Cassette;
use tempfile::TempDir;

use crate::support::tabtape;

/// A scratch folder, and a service that answers each request with its number and its path.
struct Project {
    folder: TempDir,
    /// As `127.0.0.1:PORT`.
    address: String,
    calls: Arc<AtomicUsize>,
}

struct Ran {
    code: i32,
    stdout: String,
    stderr: String,
}

impl Project {
    fn new() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = listener.local_addr().unwrap().to_string();
        let calls = Arc::new(AtomicUsize::new(0));
        let counter = calls.clone();
        std::thread::spawn(move || {
            for stream in listener.incoming() {
                let stream = stream.unwrap();
                let lines = BufReader::new(&stream).lines().map(Result::unwrap);
                let head = Vec::from_iter(lines.take_while(|line| !line.is_empty()));
                let path = head[0].split(' ').nth(1).unwrap();
                let number = counter.fetch_add(1, Ordering::SeqCst) + 1;
                write!(&stream, "HTTP/1.1 200 OK\r\nconnection: close\r\n\r\n{number}{path} ")
                    .unwrap();
            }
        });
        Self { folder: tempfile::tempdir().unwrap(), address, calls }
    }

    /// In `script`, `get PATH` asks the service, whose URL is `$SERVICE`.
    fn command(&self, flags: &[&str], script: &str) -> Command {
        let script = format!(r#"get() {{ curl -qs "$SERVICE$1"; }}; {script}"#);
        let mut command = tabtape(self.folder.path());
        command.env_remove("CI").env("SERVICE", format!("http://{}", self.address));
        command.args(["run", "tape.yaml"]).args(flags).args(["--", "sh", "-c", &script]);
        command
    }

    fn run(&self, flags: &[&str], script: &str) -> Ran {
        self.command(flags, script).output().unwrap().into()
    }

    fn record(&self, mode: &str, script: &str) -> Ran {
        self.run(&["--loopback", &self.address, "--mode", mode], script)
    }

    /// Starts `script`, and waits for it to print a line.
    fn start(&self, mode: &str, script: &str) -> Child {
        let mut command = self.command(&["--loopback", &self.address, "--mode", mode], script);
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        BufReader::new(child.stdout.as_mut().unwrap()).read_line(&mut String::new()).unwrap();
        child
    }

    fn read(&self, name: &str) -> Option<String> {
        fs::read_to_string(self.folder.path().join(name)).ok()
    }
}

impl From<Output> for Ran {
    fn from(output: Output) -> Self {
        Self {
            code: output.status.code().unwrap(),
            stdout: String::from_utf8(output.stdout).unwrap(),
            stderr: String::from_utf8(output.stderr).unwrap(),
        }
    }
}

impl Ran {
    #[track_caller]
    fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, code, "{}", self.stderr);
        self
    }

    #[track_caller]
    fn prints(self, stdout: &str) -> Self {
        assert_eq!(self.stdout.trim_end(), stdout, "{}", self.stderr);
        self
    }

    #[track_caller]
    fn says(self, text: &str) -> Self {
        assert!(self.stderr.contains(text), "{}", self.stderr);
        self
    }
}

fn signal(child: Child, signal: Signal) -> Ran {
    kill_process(Pid::from_child(&child), signal).unwrap();
    child.wait_with_output().unwrap().into()
}

const WAIT: &str = "echo; while :; do sleep 0.05; done";

#[test]
fn the_first_run_records_and_the_next_replays() {
    let project = Project::new();
    let script = "get /a; get /b";
    project.record("once", script).exits(0).prints("1/a 2/b").says("2 exchanges recorded");
    // The cassette names the loopback server now.
    project.run(&[], script).exits(0).prints("1/a 2/b").says("2 requests replayed, 0 missed");
    assert_eq!(project.calls.load(Ordering::SeqCst), 2);

    project.record("new-episodes", "get /a; get /a").exits(0).prints("1/a 3/a");
    project.run(&[], "get /a; get /b; get /a").exits(0).prints("1/a 2/b 3/a");
    project.record("all", "get /b").exits(0).prints("4/b");
    project.run(&["--fail-unused"], "get /b").exits(0).prints("4/b");
}

#[test]
fn an_upstream_is_given_as_a_base_url() {
    let project = Project::new();
    let upstream = format!("http://{}/v1", project.address);
    for _ in 0..2 {
        let script = r#"curl -qs --noproxy '*' "$TABTAPE_URL/a""#;
        project.run(&["--upstream", &upstream], script).exits(0).prints("1/v1/a");
    }
    project.run(&["--upstream", &upstream], "true").says("no request came to the base URL");
    project.run(&["--upstream", "api.test"], "true").exits(2).says("must start with http");
}

#[test]
fn under_ci_a_missing_cassette_stops_the_run_before_the_command() {
    let project = Project::new();
    let mut command = project.command(&[], "echo ran");
    Ran::from(command.env("CI", "true").output().unwrap())
        .exits(2)
        .prints("")
        .says("no such cassette");
    Ran::from(command.env("TABTAPE_RECORD", "all").output().unwrap()).exits(0).prints("ran");
}

#[test]
fn a_miss_fails_the_run_though_the_command_swallowed_it() {
    let project = Project::new();
    project.record("once", "get /chat?page=1; get /models").exits(0);
    let script = "get /chat?page=2 >/dev/null; get /chat?page=2 >/dev/null; get /chat?page=1";
    let ran = project.run(&[], script).exits(1).prints("1/chat?page=1");
    insta::assert_snapshot!(ran.stderr.replace(&project.address, "HOST"));

    project.run(&["--allow-misses"], script).exits(0);
    project.run(&[], &format!("{script}; exit 7")).exits(7);
    project.run(&[], "get /models").exits(0).says("1 recording unused");
    project.run(&["--fail-unused"], "get /models").exits(1);
}

#[test]
fn a_replay_keeps_hosts_apart_and_speaks_tls() {
    let project = Project::new();
    let exchange = |host| {
        format!(
            "- request: {{method: GET, url: 'https://{host}/a'}}\n  response: {{status: 200, body: '{host} ', end: finished}}\n"
        )
    };
    let head = "tabtape: 1\nprovenance: {reconstructed: {source: made up}}\nexchanges:\n";
    let cassette = [head, &exchange("one.test"), &exchange("two.test")].concat();
    fs::write(project.folder.path().join("tape.yaml"), cassette).unwrap();
    let fetch = |hosts| {
        format!(
            r#"for host in {hosts}; do curl -qs --proxy "${{https_proxy:?}}" https://$host/a; done; true"#
        )
    };

    project.run(&[], &fetch("two.test one.test")).exits(0).prints("two.test one.test");
    project.run(&[], &fetch("three.test")).exits(1).says("three.test");
    let blocked = project.run(&["--block", "Three.test"], &fetch("stats.three.test one.test"));
    blocked.exits(0).prints("one.test").says("blocked: stats.three.test");
}

#[test]
fn loopback_passes_by_and_a_silent_proxy_says_why() {
    let project = Project::new();
    let ran = project.run(&[], "get /a").exits(0).prints("1/a");
    ran.says("nothing came through the proxy").says("--loopback");
    assert_eq!(fs::read_dir(project.folder.path()).unwrap().count(), 0);
}

#[test]
fn input_output_and_exit_code_are_the_commands_own() {
    let project = Project::new();
    let mut command = project.command(&[], "cat; echo its own error >&2; exit 42");
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().unwrap();
    child.stdin.take().unwrap().write_all(b"typed").unwrap();
    Ran::from(child.wait_with_output().unwrap()).exits(42).prints("typed").says("its own error");

    project.run(&[], "kill -s KILL $$").exits(128 + 9);
    let mut absent = tabtape(project.folder.path());
    absent.args(["run", "tape.yaml", "--mode", "all", "--", "no-such-program"]);
    Ran::from(absent.output().unwrap()).exits(2).says("cannot run no-such-program");
    assert_eq!(fs::read_dir(project.folder.path()).unwrap().count(), 0);
}

#[test]
fn signals_reach_the_command() {
    let project = Project::new();
    for (name, sent) in [("TERM", Signal::TERM), ("INT", Signal::INT), ("USR1", Signal::USR1)] {
        let child = project.start("once", &format!("trap 'exit 5' {name}; {WAIT}"));
        signal(child, sent).exits(5);
    }
    signal(project.start("once", WAIT), Signal::TERM).exits(128 + 15);
}

#[test]
fn a_command_that_fails_or_is_interrupted_never_replaces_a_cassette() {
    let project = Project::new();
    project.record("once", "get /a; exit 3").exits(3).says("mv tape.yaml.new tape.yaml");
    assert_eq!(project.read("tape.yaml"), None);
    project.record("once", "get /a; get /b").exits(0);
    assert_eq!(project.read("tape.yaml.new"), None);
    let good = project.read("tape.yaml");

    for mode in ["all", "new-episodes"] {
        project.record(mode, "get /c; exit 3").exits(3).says("the command failed");
        assert_eq!(project.read("tape.yaml"), good);
        let draft = Cassette::load(project.folder.path().join("tape.yaml.new")).unwrap();
        assert_eq!(draft.exchanges.last().unwrap().request.url.path(), "/c");

        let child = project.start(mode, &format!("trap 'exit 0' TERM; get /c; {WAIT}"));
        signal(child, Signal::TERM).exits(0).says("the command was interrupted");
        assert_eq!(project.read("tape.yaml"), good);

        let mut child = project.start(mode, &format!("get /c; {WAIT}"));
        child.kill().unwrap();
        // The output closes only once the command is gone too.
        child.wait_with_output().unwrap();
        assert_eq!(project.read("tape.yaml"), good);
    }
}

#[test]
fn a_server_that_is_stopped_gives_its_first_cassette() {
    let project = Project::new();
    let child = project.start("once", &format!("get /a; {WAIT}"));
    signal(child, Signal::TERM).says("1 exchange recorded");
    project.run(&[], "get /a").exits(0).prints("1/a");
}
