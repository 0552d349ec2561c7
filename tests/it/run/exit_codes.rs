//! An exit code is true whatever happens to the output.

use std::io::pipe;
use std::path::Path;
use std::process::Command;

use crate::support::{Server, client, repository, tabtape};

/// The exit code of `command` when the reader of both its outputs has left.
fn unread(command: &mut Command) -> i32 {
    let (reader, writer) = pipe().unwrap();
    drop(reader);
    command.stdout(writer.try_clone().unwrap()).stderr(writer).status().unwrap().code().unwrap()
}

fn command(folder: &Path, line: &str) -> Command {
    let mut command = tabtape(folder);
    command.args(line.split(' '));
    command
}

#[test]
fn a_reader_that_leaves_changes_no_exit_code() {
    let folder = tempfile::tempdir().unwrap();
    let write = |name, text: &str| std::fs::write(folder.path().join(name), text).unwrap();
    let unusable = r#"{"request": {"method": "GET", "url": "data:,a"}}"#;
    write("unusable.har", &format!(r#"{{"log": {{"entries": [{unusable}]}}}}"#));
    write("leak.txt", "Authorization: Bearer q8Zk2LmV9xT4rB7nC1wY6hJ3");
    for (name, sample) in
        [("good.har", "tests/fixtures/browser.har"), ("key.yaml", "cassettes/sign-key.yaml")]
    {
        std::fs::copy(repository(sample), folder.path().join(name)).unwrap();
    }

    for (line, code) in [
        ("cassette import unusable.har --out unusable.yaml", 2),
        ("cassette import good.har --out good.yaml", 0),
        ("cassette export good.yaml --out again.har", 0),
        ("cassette show good.yaml", 0),
        ("cassette show absent.yaml", 2),
        ("cassette scan leak.txt", 1),
        ("cassette schema", 0),
        ("check --suite vectors", 0),
        ("check --list", 0),
        ("completions bash", 0),
        ("doctor", 1),
        ("--help", 0),
        ("--no-such-flag", 2),
        #[cfg(unix)]
        ("run key.yaml --fail-unused -- true", 1),
    ] {
        assert_eq!(unread(&mut command(folder.path(), line)), code, "{line}");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn output_that_is_lost_to_a_full_disk_is_a_failure() {
    let cassettes = repository("cassettes");
    for line in
        ["cassette show sign-key.yaml", "cassette schema", "check --list", "completions bash"]
    {
        let full = std::fs::File::options().write(true).open("/dev/full").unwrap();
        let output = command(&cassettes, line).stdout(full).output().unwrap();
        assert_eq!(output.status.code(), Some(2), "{line}");
    }
}

#[test]
fn commands_print_only_through_the_writer_that_outlasts_its_reader() {
    for entry in std::fs::read_dir(repository("src/cli")).unwrap() {
        let path = entry.unwrap().path();
        if path.is_file() && !path.ends_with("output.rs") {
            let source = std::fs::read_to_string(&path).unwrap();
            for direct in ["io::stdout()", "anstream::stdout()", "println!(", "print!("] {
                assert!(!source.contains(direct), "{}: {direct}", path.display());
            }
        }
    }
}

#[tokio::test]
#[cfg(unix)]
async fn replay_ends_with_its_summary_and_fails_after_a_miss() {
    let cassettes = repository("cassettes");
    for (flags, path, code, summary) in [
        ("", "/chat/sign-key", 0, "1 request replayed, 0 missed, 0 recordings unused"),
        ("", "/other", 1, "0 requests replayed, 1 missed, 1 recording unused"),
        (" --allow-misses", "/other", 0, "miss: no recording matches GET /other"),
        (" --allow-misses --fail-unused", "/other", 1, "unused: sign-key.yaml, exchange 1"),
    ] {
        let mut server =
            Server::start(&mut command(&cassettes, &format!("replay sign-key.yaml{flags}")));
        client().get(format!("{}{path}", server.url)).send().await.unwrap();
        assert_eq!(server.terminate().code(), Some(code), "{flags} {path}");
        assert!(server.log().contains(summary), "{}", server.log());
    }
}
