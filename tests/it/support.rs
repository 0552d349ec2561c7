//! Runs the real binary, in a scratch folder and with none of the user's settings.

use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command, Stdio};

use proptest::test_runner::{Config, RngSeed};
use tempfile::NamedTempFile;

/// The binary, run in `folder`, with its state in `folder/home`.
pub fn tabtape(folder: &Path) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_tabtape"));
    for (name, _) in std::env::vars()
        .filter(|(name, _)| name.starts_with("TABBIT_") || name.starts_with("TABTAPE_"))
    {
        command.env_remove(name);
    }
    command.current_dir(folder).env("TABTAPE_HOME", folder.join("home")).stdin(Stdio::null());
    command
}

/// A server process, killed when dropped.
pub struct Server {
    pub url: String,
    pub process: Child,
    /// What it prints after its first line.
    pub stdout: BufReader<ChildStdout>,
    log: NamedTempFile,
}

impl Server {
    /// Starts `command` on a free port and waits until it listens.
    pub fn start(command: &mut Command) -> Self {
        let log = NamedTempFile::new().unwrap();
        command
            .args(["--listen", "127.0.0.1:0"])
            .stdout(Stdio::piped())
            .stderr(File::create(&log).unwrap());
        let mut process = command.spawn().unwrap();
        let stdout = BufReader::new(process.stdout.take().unwrap());
        let mut server = Self { url: String::new(), process, stdout, log };
        server.stdout.read_line(&mut server.url).unwrap();
        let url = server.url.trim().strip_prefix("listening on ");
        server.url =
            url.unwrap_or_else(|| panic!("the server did not start: {}", server.log())).into();
        server
    }

    /// Its standard error so far.
    pub fn log(&self) -> String {
        fs::read_to_string(&self.log).unwrap()
    }

    /// Its standard error, once that holds `text`. A line is written a moment after its event.
    #[track_caller]
    pub fn log_with(&self, text: &str) -> String {
        eventually(&format!("the log holds {text:?}"), || self.log().contains(text));
        self.log()
    }

    /// Sends SIGTERM and waits for the exit.
    #[cfg(unix)]
    pub fn terminate(&mut self) -> std::process::ExitStatus {
        use rustix::process::{Pid, Signal, kill_process};
        kill_process(Pid::from_child(&self.process), Signal::TERM).unwrap();
        self.process.wait().unwrap()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

/// Waits until `is_true`, for what gives no event. It fails after a minute.
#[track_caller]
pub fn eventually(what: &str, mut is_true: impl FnMut() -> bool) {
    for _ in 0..6000 {
        if is_true() {
            return;
        }
        std::thread::sleep(std::time::Duration::from_millis(10));
    }
    panic!("it never came true that {what}");
}

/// A client for loopback servers.
pub fn client() -> reqwest::Client {
    tabtape::net::client::builder(&"http://127.0.0.1".parse().unwrap()).build().unwrap()
}

/// A port that refuses connections, and that no other test is given while the socket lives.
/// A server that also sets `SO_REUSEADDR` can still listen on it.
#[cfg(target_os = "linux")]
pub fn reserved_port() -> (tokio::net::TcpSocket, String) {
    let socket = tokio::net::TcpSocket::new_v4().unwrap();
    socket.set_reuseaddr(true).and_then(|()| socket.bind("127.0.0.1:0".parse().unwrap())).unwrap();
    let url = format!("http://{}", socket.local_addr().unwrap());
    (socket, url)
}

/// A path in the repository.
pub fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// A file of other people's test data. A test that needs one is marked as ignored.
pub fn reference_data(path: &str) -> PathBuf {
    let folder = std::env::var_os("TABTAPE_REFERENCE_DATA").expect("TABTAPE_REFERENCE_DATA is set");
    Path::new(&folder).join(path)
}

/// Settings for a property test that tries the same `cases` inputs on every run.
pub fn seeded(cases: u32) -> Config {
    Config {
        cases,
        rng_seed: RngSeed::Fixed(0x7ab7a9e),
        failure_persistence: None,
        ..Config::default()
    }
}

/// Runs `property` on every seed and past finding of the fuzz target `target`.
pub fn replay_seeds(target: &str, property: fn(&[u8])) {
    let seeds: Vec<_> = fs::read_dir(repository("fuzz/seeds").join(target)).unwrap().collect();
    assert!(!seeds.is_empty(), "{target} has no seeds");
    for seed in seeds {
        let path = seed.unwrap().path();
        println!("{}", path.display());
        property(&fs::read(path).unwrap());
    }
}
