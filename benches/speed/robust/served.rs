//! The real gateway, under a cap on memory and processor time, with a fake in this process.

use std::fs;
use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use anyhow::Context;
use serde_json::Value;
use tabtape::conformance::Reading;
use tabtape::fake::{Fake, Options, Plan, Turn};
use tabtape::net::client;
use tabtape::net::server::HEADER_TIMEOUT;
use tempfile::TempDir;

use super::caller::{API_KEY, Form, until};
use super::crowd::Crowd;
use crate::measure;
use crate::support::{self, Server};

pub struct Served {
    fake: Fake,
    server: Server,
    client: reqwest::Client,
    idle_files: usize,
    _home: TempDir,
}

impl Served {
    pub async fn start(protocol: &str, flags: &[&str]) -> anyhow::Result<Self> {
        let fake = Fake::start(Options { journal: false, ..Options::default() }).await?;
        let home = TempDir::new()?;
        let mut command = support::tabtape(home.path());
        command.args(["serve", "--upstream", fake.url(), "--protocol", protocol]).args(flags);
        command.env("TABBIT_COOKIE", fake.cookie()).env("TABBIT_API_KEY", API_KEY);
        let server = Server::start(&mut command);
        cap(&server.process)?;
        let idle_files = open_files(server.process.id());
        // A request on a connection that the gateway is just closing as idle would be lost.
        let client = client::builder(&server.url.parse()?).pool_idle_timeout(HEADER_TIMEOUT / 2);
        Ok(Self { fake, server, client: client.build()?, idle_files, _home: home })
    }

    pub fn crowd(&self) -> Crowd<'_> {
        Crowd { fake: &self.fake, url: &self.server.url, client: &self.client }
    }

    /// Sends `body`, which the fake answers with `turn`, and reads the reply.
    pub async fn ask(&self, form: Form, body: &Value, turn: Turn) -> anyhow::Result<Reading> {
        self.fake.plan("any", Plan { turns: vec![turn], ..Plan::default() })?;
        self.fake.set_current(Some("plain/any"));
        let reply = form.post(&self.client, &self.server.url, body).send().await;
        let reply = reply.with_context(|| self.server.log())?;
        form.read(reply.status().as_u16(), &reply.bytes().await?)
    }

    pub fn cpu(&self) -> Duration {
        measure::cpu(self.server.process.id())
    }

    pub fn memory(&self, line: &str) -> f64 {
        measure::memory(self.server.process.id(), line)
    }

    pub fn open_files(&self) -> usize {
        open_files(self.server.process.id())
    }

    /// Closes the idle connections on both sides, after which the gateway may hold no socket.
    pub async fn check_nothing_is_left(self) -> anyhow::Result<()> {
        let Self { fake, server, client, idle_files, .. } = self;
        drop((fake, client));
        until("every socket closed", || open_files(server.process.id()) <= idle_files).await
    }
}

/// What one run of a command cost and said.
pub struct Finished {
    pub code: Option<i32>,
    pub errors: String,
    pub cpu: Duration,
    pub peak: f64,
}

/// Runs the binary in `folder`, under the cap. Its peak memory is sampled every millisecond.
pub fn run(folder: &Path, arguments: &[&str]) -> anyhow::Result<Finished> {
    let log = folder.join("errors.log");
    let mut command = support::tabtape(folder);
    command.args(arguments).stdout(Stdio::null()).stderr(fs::File::create(&log)?);
    let mut process = command.spawn()?;
    cap(&process)?;
    let mut peak = 0.0;
    // A process that has ended has no memory, but keeps its processor time until it is waited for.
    while let Some(so_far) = measure::try_memory(process.id(), "VmHWM") {
        peak = so_far;
        std::thread::sleep(Duration::from_millis(1));
    }
    let cpu = measure::cpu(process.id());
    Ok(Finished { code: process.wait()?.code(), errors: fs::read_to_string(log)?, cpu, peak })
}

/// Has the kernel end `process` if it takes over 2 GiB of address space or 100 s of processor time.
fn cap(process: &std::process::Child) -> std::io::Result<()> {
    #[cfg(target_os = "linux")]
    {
        use rustix::process::{Pid, Resource, Rlimit, prlimit};
        for (resource, most) in [(Resource::As, Some(2 << 30)), (Resource::Cpu, Some(100))] {
            let limit = Rlimit { current: most, maximum: most };
            prlimit(Some(Pid::from_child(process)), resource, limit)?;
        }
    }
    _ = process;
    Ok(())
}

fn open_files(pid: u32) -> usize {
    fs::read_dir(format!("/proc/{pid}/fd")).map_or(0, Iterator::count)
}
