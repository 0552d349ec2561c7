//! What holds for every kind of file: odd saving, a full disk, and processes that share it and die.

use std::fs;
use std::path::Path;
use std::process::{Command, Output};

use futures_util::{StreamExt, stream};
use serde_json::Value;
use tabtape::fake::{Fake, Options};
use tempfile::TempDir;

use super::caller::{API_KEY, Form};
use crate::support::{self, Server, repository};

const TARGET: &str = "name: mine\nurl: http://127.0.0.1:1\ntool_dialect: dsh-json\n";
const RULES: &str = "credentials:\n  - content\n";
const SESSION_MAP: &str = r#"{
  "version": 1,
  "mappings": {"评审": {"remoteSessionId": "s-1", "provenance": "created"}}
}
"#;

fn tabtape(folder: &Path, arguments: &[&str]) -> Command {
    let mut command = support::tabtape(folder);
    command.args(arguments).env("TABBIT_COOKIE", "token=made-up").env("TABBIT_REGION", "intl");
    command
}

#[track_caller]
fn succeed(command: &mut Command) -> String {
    let Output { status, stdout, stderr } = command.output().unwrap();
    assert!(status.success(), "{command:?}: {}", String::from_utf8_lossy(&stderr));
    String::from_utf8(stdout).unwrap()
}

/// A folder with one file of each kind that users write.
fn samples() -> TempDir {
    let folder = TempDir::new().unwrap();
    fs::copy(repository("cassettes/v1-plain.yaml"), folder.path().join("tape.yaml")).unwrap();
    for (name, text) in [("target.yaml", TARGET), ("rules.yaml", RULES), ("map.json", SESSION_MAP)]
    {
        fs::write(folder.path().join(name), text).unwrap();
    }
    succeed(&mut tabtape(folder.path(), &["cassette", "export", "tape.yaml", "--out", "a.har"]));
    folder
}

#[test]
fn a_file_saved_on_windows_under_any_name_reads_like_a_clean_one() {
    let folder = samples();
    let (folder, odd) = (folder.path(), "我的 文件");
    fs::create_dir(folder.join(odd)).unwrap();
    // `FILE` is the file under test, and `out` is where a command writes, if it does.
    for (file, command, shows) in [
        ("tape.yaml", "cassette export FILE --out out --force", "message_chunk\\ndata"),
        ("a.har", "cassette import FILE --out out --force", "message_chunk"),
        ("rules.yaml", "cassette export tape.yaml --rules FILE --out out --force", "xxxx"),
        ("target.yaml", "check --target FILE --list --filter tools/call", "tools/call"),
        ("map.json", "bindings import FILE", "Imported 1"),
    ] {
        let saved = format!("{odd}/副本 (2) {}", file.to_uppercase());
        let text = fs::read_to_string(folder.join(file)).unwrap().replace('\n', "\r\n");
        fs::write(folder.join(&saved), format!("\u{feff}\r\n{text}\r\n\r\n")).unwrap();
        let [clean, saved] = [file, &saved].map(|path| {
            let arguments =
                Vec::from_iter(command.split(' ').map(|word| word.replace("FILE", path)));
            let printed = succeed(tabtape(folder, &[]).args(arguments));
            if command.contains("--out") {
                fs::read_to_string(folder.join("out")).unwrap()
            } else {
                printed
            }
        });
        assert!(clean.contains(shows), "{command} gave {clean}");
        assert_eq!(saved, clean, "{command}");
    }
}

/// A limit of no bytes on the size of files fails every write, as a full disk does.
#[cfg(unix)]
#[test]
fn a_write_that_fails_leaves_the_old_file_and_no_other() {
    let folder = samples();
    let folder = folder.path();
    let check = "check --suite vectors --filter signing --json results.json";
    succeed(tabtape(folder, &[]).args(check.split(' ')));
    let contents = || {
        let files = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
        std::collections::BTreeSet::from_iter(files.map(|path| (fs::read(&path).ok(), path)))
    };
    let before = contents();
    for (command, file) in [
        ("cassette export tape.yaml --out a.har --force", "a.har"),
        ("cassette import a.har --out tape.yaml --force", "tape.yaml"),
        (check, "results.json"),
    ] {
        let mut shell = Command::new("sh");
        shell.args(["-c", &format!("trap '' XFSZ; ulimit -f 0; exec \"$0\" {command}")]);
        let output =
            shell.arg(env!("CARGO_BIN_EXE_tabtape")).env_clear().current_dir(folder).output();
        let Output { status, stderr, .. } = output.unwrap();
        let stderr = String::from_utf8_lossy(&stderr);
        assert_eq!(status.code(), Some(2), "{command}: {stderr}");
        assert!(stderr.contains(&format!("{file}: File too large")), "{stderr}");
        assert_eq!(contents(), before, "{command}");
    }
}

/// Two gateways race to bind the same conversations, and one is killed as they do.
#[tokio::test(flavor = "multi_thread")]
async fn every_answered_conversation_keeps_its_one_session() {
    let (fake, folder) = (Fake::start(Options::default()).await.unwrap(), TempDir::new().unwrap());
    let command = |arguments: &[&str]| {
        let mut command = support::tabtape(folder.path());
        command.args(arguments).args(["--upstream", fake.url()]);
        command.env("TABBIT_COOKIE", fake.cookie()).env("TABBIT_API_KEY", API_KEY);
        command
    };
    let mut gateways =
        [(); 2].map(|()| Server::start(&mut command(&["serve", "--protocol", "v1"])));
    let (urls, client) =
        (gateways.each_ref().map(|gateway| gateway.url.clone()), support::client());
    let ask = |index: usize| {
        let (form, id) = (Form::nth(index), format!("c{}", index / 2));
        let request = form.post(&client, &urls[index % 2], &form.body(&format!("tape:plain/{id}")));
        request.header("x-brain-conversation-id", id).send()
    };
    let mut replies = stream::iter(0..40).map(ask).buffer_unordered(8).enumerate();
    while let Some((done, _)) = replies.next().await {
        if done == 20 {
            gateways[0].process.kill().unwrap();
        }
    }
    drop(gateways);

    let listed: Vec<Value> =
        serde_json::from_str(&succeed(&mut command(&["bindings", "list", "--json"]))).unwrap();
    assert_eq!(listed.len(), 20);
    for binding in listed {
        let traffic = fake.traffic(binding["conversation"].as_str().unwrap());
        let turns = Vec::from_iter(traffic.into_iter().filter(|seen| seen.prompt.is_some()));
        assert!(!turns.is_empty(), "{binding}");
        assert!(turns.iter().all(|turn| turn.session.as_deref() == binding["session"].as_str()));
    }
}
