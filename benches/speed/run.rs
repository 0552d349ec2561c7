//! What `tabtape run` adds to a command, and a Python suite under it beside vcrpy.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::Context;

use crate::measure::{median_seconds, row};
use crate::support::{repository, tabtape};

/// The time that `run` adds to `true`, by each route.
pub fn overhead() -> anyhow::Result<()> {
    const RUNS: usize = 41;
    let folder = tempfile::tempdir()?;
    let bare = median_seconds(RUNS, || succeed(&mut Command::new("true")));
    let cassette = repository("cassettes/sign-key.yaml");
    for (what, cassette, flags) in [
        ("replaying through the proxy", &*cassette, &[][..]),
        ("replaying at a base URL", &*cassette, &["--upstream", "https://api.example.com"]),
        ("recording through the proxy", Path::new("new.yaml"), &["--mode", "all"]),
    ] {
        let mut command = tabtape(folder.path());
        command.arg("run").arg(cassette).args(flags).args(["--", "true"]);
        let added = median_seconds(RUNS, || succeed(&mut command)) - bare;
        row(&format!("added to a command, {what}"), "ms", added * 1e3, &[]);
    }
    Ok(())
}

/// A pytest suite of streamed chats on the `openai` package, recorded once and then replayed.
///
/// It needs the Python packages that `.ci/run` installs. `REQUESTS` makes it smaller.
pub fn beside_vcrpy() -> anyhow::Result<()> {
    const RUNS: usize = 3;
    let requests = std::env::var("REQUESTS").unwrap_or("1000".into());
    let folder = tempfile::tempdir()?;
    let python = repository(".venv/bin/python");
    let certificate = folder.path().join("service.pem");

    let mut service = Command::new(&python)
        .arg(repository("tests/clients/run/https_service.py"))
        .arg(&certificate)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .context("cannot start .venv/bin/python")?;
    let mut line = String::new();
    BufReader::new(service.stdout.take().unwrap()).read_line(&mut line)?;
    let (url, key) = line.trim().split_once(' ').context("the service did not start")?;

    for words in ["10", "100"] {
        let folder = folder.path().join(words);
        std::fs::create_dir(&folder)?;
        let mut ours = tabtape(&folder);
        ours.args(["run", "tape.yaml", "--mode", "once", "--loopback", "localhost", "--"]);
        ours.arg(&python);
        let mut vcrpy = Command::new(&python);
        vcrpy.env("VCRPY_FOLDER", &folder);
        for command in [&mut ours, &mut vcrpy] {
            command
                .args(["-m", "pytest", "-q"])
                .arg(repository("tests/clients/run/thousand_suite.py"))
                .envs([("OPENAI_BASE_URL", url), ("OPENAI_API_KEY", key)])
                .envs([("REQUESTS", requests.as_str()), ("WORDS", words)])
                .env("SSL_CERT_FILE", &certificate);
            // The first run records.
            succeed(command);
        }
        let ours = median_seconds(RUNS, || succeed(&mut ours));
        let vcrpy = median_seconds(RUNS, || succeed(&mut vcrpy));
        let what = format!("pytest, replaying {requests} streams of {words} words");
        row(&what, "s", ours, &[("vcrpy", vcrpy)]);
    }
    // Waiting closes its input, which ends it.
    service.wait()?;
    Ok(())
}

fn succeed(command: &mut Command) {
    let output = command.output().unwrap();
    let printed = [output.stdout, output.stderr].concat();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&printed));
}
