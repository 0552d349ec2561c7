//! `Tape`, in each record mode and on both servers.

mod ending;
mod options;

use std::fs;
use std::future::ready;
use std::io::{ErrorKind, Read, Write};
use std::net::TcpStream;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use tabtape::cassette::{Cassette, Redactor};
use tabtape::replay::{Mode, RunningTape, Tape, TapeError, play};
use wiremock::{Mock, MockServer, ResponseTemplate};

use super::{cassette, reply, request, upstream};
use crate::support::client;

async fn get(url: &str, path: &str) -> String {
    let reply = client().get(format!("{url}{path}")).send().await.unwrap();
    if reply.status() == 404 { "miss".into() } else { reply.text().await.unwrap() }
}

/// The body of the reply, fetched without a runtime.
fn get_blocking(tape: &RunningTape, path: &str) -> String {
    let mut stream = TcpStream::connect(&tape.uri()["http://".len()..]).unwrap();
    stream.set_read_timeout(Some(std::time::Duration::from_secs(60))).unwrap();
    write!(stream, "GET {path} HTTP/1.0\r\n\r\n").unwrap();
    let mut answer = String::new();
    stream.read_to_string(&mut answer).unwrap();
    answer.split_once("\r\n\r\n").unwrap().1.into()
}

/// A service that answers 1, 2, 3 and so on.
fn counting_service() -> String {
    let calls = Arc::new(AtomicUsize::new(1));
    upstream(move |_| ready(play(reply(&[], &[calls.fetch_add(1, Ordering::Relaxed).to_string()]))))
}

/// Writes a cassette that answers each of `paths` with the path itself.
fn saved(folder: &Path, name: &str, paths: &[&str]) -> PathBuf {
    let exchange = |path: &&str| (request(&format!("GET {path}"), &[], ""), reply(&[], &[path]));
    let file = folder.join(name);
    Redactor::default().cassette(cassette(paths.iter().map(exchange))).save(&file).unwrap();
    file
}

/// Runs this one test again in a process of its own, since the environment is shared.
fn passes_with(test: &str, variables: &[(&str, &str)]) -> bool {
    let mut copy = std::process::Command::new(std::env::current_exe().unwrap());
    let output = copy.arg(test).envs(variables.iter().copied()).output().unwrap();
    super::text(output.stdout).contains("ok. 1 passed")
}

#[tokio::test]
async fn each_mode_reaches_the_service_when_it_should() {
    for on_wiremock in [false, true] {
        let service = counting_service();
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("new/tape.yaml");
        let session = async |mode, paths: &[&str]| {
            let server = MockServer::start().await;
            let tape = Tape::new(&path).upstream(&service).mode(mode).allow_misses();
            let tape = if on_wiremock { tape.mount(&server).await } else { tape.start().await }?;
            let mut answers = Vec::new();
            for path in paths {
                answers.push(get(tape.uri(), path).await);
            }
            Ok::<_, TapeError>(answers.join(" "))
        };
        assert!(matches!(session(Mode::None, &[]).await, Err(TapeError::Missing(_))));
        assert_eq!(session(Mode::Once, &["/a"]).await.unwrap(), "1");
        assert_eq!(session(Mode::Once, &["/a", "/b"]).await.unwrap(), "1 miss");
        assert_eq!(session(Mode::NewEpisodes, &["/a", "/b"]).await.unwrap(), "1 2");
        assert_eq!(session(Mode::None, &["/b", "/a"]).await.unwrap(), "2 1");
        assert_eq!(session(Mode::All, &["/b"]).await.unwrap(), "3");
        assert_eq!(session(Mode::None, &["/a", "/b"]).await.unwrap(), "miss 3");
        // A poll goes on where its recordings end.
        assert_eq!(session(Mode::NewEpisodes, &["/b", "/b", "/b"]).await.unwrap(), "3 4 5");
        assert_eq!(session(Mode::None, &["/b", "/b", "/b", "/b"]).await.unwrap(), "3 4 5 5");
        assert!(!Cassette::load(&path).unwrap().unfinished);
        assert_eq!(fs::read_dir(path.parent().unwrap()).unwrap().count(), 1);
    }
}

#[test]
fn a_running_tape_shows_its_address_when_debugged() {
    let folder = tempfile::tempdir().unwrap();
    let tape = Tape::new(saved(folder.path(), "tape.yaml", &["/one"])).mode(Mode::None);
    let tape = tape.start_blocking().unwrap();
    assert_eq!(format!("{tape:?}"), format!("RunningTape {{ uri: {:?}, .. }}", tape.uri()));
}

#[test]
fn a_miss_fails_the_test_unless_it_is_allowed() {
    let folder = tempfile::tempdir().unwrap();
    let tape = Tape::new(saved(folder.path(), "tape.yaml", &["/one", "/other"])).mode(Mode::None);
    let missed = |tape: Tape| {
        let tape = tape.start_blocking().unwrap();
        assert_eq!(get_blocking(&tape, "/one"), "/one");
        assert!(get_blocking(&tape, "/others").contains("no recording matches"));
        tape
    };

    let error = missed(tape.clone()).finish().unwrap_err().to_string();
    assert!(error.contains("no recording matches GET /others"), "{error}");
    assert!(error.contains("exchange 2: GET /other\n"), "{error}");
    let running = missed(tape.clone());
    assert!(catch_unwind(AssertUnwindSafe(|| drop(running))).is_err());

    let allowed = missed(tape.allow_misses());
    let urls = Vec::from_iter(allowed.requests().into_iter().map(|request| request.url));
    assert_eq!(urls, ["/one", "/others"]);
    assert_eq!(allowed.misses().len(), 1);
    assert_eq!(Vec::from_iter(allowed.unused().iter().map(|unused| unused.number)), [2]);
    allowed.finish().unwrap();
}

#[test]
fn an_unused_recording_fails_only_a_test_that_asks() {
    let folder = tempfile::tempdir().unwrap();
    let tape = Tape::new(saved(folder.path(), "tape.yaml", &["/one"])).mode(Mode::None);
    tape.clone().start_blocking().unwrap().finish().unwrap();
    let error = tape.deny_unused().start_blocking().unwrap().finish().unwrap_err();
    assert!(error.to_string().contains("exchange 1: GET /one"), "{error}");
}

#[tokio::test]
async fn a_blocking_client_is_answered_inside_a_runtime_of_one_thread() {
    let folder = tempfile::tempdir().unwrap();
    let tape = Tape::new(saved(folder.path(), "tape.yaml", &["/one"])).mode(Mode::None);
    assert_eq!(get_blocking(&tape.start().await.unwrap(), "/one"), "/one");
}

#[tokio::test]
async fn a_dropped_mount_no_longer_reaches_the_service() {
    let folder = tempfile::tempdir().unwrap();
    let tape = Tape::new(folder.path().join("tape.yaml")).upstream(counting_service());
    let server = MockServer::start().await;
    let recording = tape.clone().mode(Mode::All).mount(&server).await.unwrap();
    assert_eq!(get(&server.uri(), "/a").await, "1");
    drop(recording);
    assert_eq!(get(&server.uri(), "/a").await, "miss");

    let replaying = tape.mode(Mode::None).mount(&server).await.unwrap();
    assert_eq!(get(&server.uri(), "/a").await, "1");
    assert_eq!(get(&server.uri(), "/b").await, "miss");
    server.reset().await;
    assert!(replaying.finish().is_err());
}

#[tokio::test]
async fn tapes_share_a_server_with_each_other_and_with_a_tests_own_mocks() {
    let folder = tempfile::tempdir().unwrap();
    let server = MockServer::start().await;
    let replay = async |name, paths| {
        Tape::new(saved(folder.path(), name, paths)).mode(Mode::None).mount(&server).await.unwrap()
    };
    let service = counting_service();
    let record = |name| Tape::new(folder.path().join(name)).upstream(&service).mode(Mode::Once);

    let first = replay("first.yaml", &["/first", "/own"]).await;
    let recording = record("new.yaml").mount(&server).await.unwrap();
    let second = replay("second.yaml", &["/second"]).await;
    let own = ResponseTemplate::new(200).set_body_string("own");
    let own = Mock::given(wiremock::matchers::path("/own")).respond_with(own);
    // The last three priorities are the tapes'.
    own.with_priority(u8::MAX - 3).mount(&server).await;
    for (path, answer) in
        [("/second", "/second"), ("/first", "/first"), ("/own", "own"), ("/new", "1")]
    {
        assert_eq!(get(&server.uri(), path).await, answer);
    }
    for tape in [&first, &second, &recording] {
        assert_eq!(tape.requests().len(), 1);
    }

    let refused = record("newer.yaml").mount(&server).await;
    assert!(matches!(refused, Err(TapeError::SecondRecorder)), "{refused:?}");
    drop(recording);
    record("newer.yaml").mount(&server).await.unwrap().finish().unwrap();
}

#[tokio::test]
async fn a_panic_keeps_the_old_cassette() {
    let folder = tempfile::tempdir().unwrap();
    let path = saved(folder.path(), "tape.yaml", &["/a", "/b", "/c"]);
    let before = fs::read(&path).unwrap();
    let tape = Tape::new(&path).upstream(counting_service()).mode(Mode::All);
    let test = tokio::task::spawn_blocking(move || {
        let tape = tape.start_blocking().unwrap();
        assert_eq!(get_blocking(&tape, "/a"), "/a");
    });
    assert!(test.await.unwrap_err().is_panic());
    assert_eq!(fs::read(&path).unwrap(), before);
    assert_eq!(Cassette::load(folder.path().join("tape.yaml.new")).unwrap().exchanges.len(), 1);
}

#[tokio::test]
async fn a_second_tape_never_replays_a_cassette_that_is_half_written() {
    let folder = tempfile::tempdir().unwrap();
    let tape = Tape::new(folder.path().join("tape.yaml"));
    let tape = tape.upstream(counting_service()).mode(Mode::Once);
    let first = tape.clone().start().await.unwrap();
    assert_eq!(get(first.uri(), "/a").await, "1");
    match tape.clone().start().await {
        Err(TapeError::Io(error)) => assert_eq!(error.kind(), ErrorKind::ResourceBusy),
        other => panic!("{other:?}"),
    }
    assert_eq!(get(first.uri(), "/b").await, "2");
    drop(first);
    assert_eq!(get(tape.start().await.unwrap().uri(), "/b").await, "2");
}

#[test]
fn under_ci_nothing_is_recorded_by_default() {
    if let Ok(expected) = std::env::var("EXPECTED_MODE") {
        return assert_eq!(format!("{:?}", Mode::from_env()), expected);
    }
    for (ci, named, expected) in [
        ("", "", "Ok(Once)"),
        ("true", "", "Ok(None)"),
        ("1", "new-episodes", "Ok(NewEpisodes)"),
        ("", "none", "Ok(None)"),
        ("", "yes", "Err(Mode)"),
    ] {
        let variables = [("CI", ci), ("TABTAPE_RECORD", named), ("EXPECTED_MODE", expected)];
        assert!(passes_with("under_ci_nothing_is_recorded_by_default", &variables), "{expected}");
    }
}

#[tokio::test]
async fn a_tape_follows_the_rules_that_the_environment_names() {
    let folder = tempfile::tempdir().unwrap();
    if std::env::var_os("IS_COPY").is_none() {
        let rules = folder.path().join("rules.yaml");
        fs::write(&rules, "patterns: {a ticket: 'ticket-[0-9]+'}").unwrap();
        let variables = [("TABTAPE_RULES", rules.to_str().unwrap()), ("IS_COPY", "1")];
        return assert!(passes_with("a_tape_follows_the_rules_that_the_environment", &variables));
    }
    let path = folder.path().join("tape.yaml");
    let tape = Tape::new(&path).upstream(counting_service()).mode(Mode::All).start().await.unwrap();
    assert_eq!(get(tape.uri(), "/ticket-4471").await, "1");
    drop(tape);
    assert!(!fs::read_to_string(path).unwrap().contains("ticket-4471"));
}
