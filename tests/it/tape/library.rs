//! `Tape`, in each record mode and on both servers.

use std::future::ready;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use tabtape::cassette::Cassette;
use tabtape::replay::{Mode, Tape, TapeError, play};
use wiremock::{Mock, MockServer, ResponseTemplate};

use super::{reply, upstream};
use crate::support::{client, repository};

async fn get(url: &str, path: &str) -> String {
    let reply = client().get(format!("{url}{path}")).send().await.unwrap();
    if reply.status() == 404 { "miss".into() } else { reply.text().await.unwrap() }
}

#[tokio::test]
async fn each_mode_reaches_the_service_when_it_should() {
    for on_wiremock in [false, true] {
        let calls = Arc::new(AtomicUsize::new(1));
        let service = upstream(move |_| {
            ready(play(reply(&[], &[calls.fetch_add(1, Ordering::Relaxed).to_string()])))
        });
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("new/tape.yaml");
        let session = async |mode, paths: &[&str]| {
            let (tape, server) =
                (Tape::new(&path).upstream(&service).mode(mode), MockServer::start().await);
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
        assert!(!Cassette::load(&path).unwrap().unfinished);
    }
}

#[tokio::test]
async fn a_tests_own_mocks_come_before_the_cassette() {
    let server = MockServer::start().await;
    let _tape =
        Tape::new(repository("cassettes/stop.yaml")).mode(Mode::None).mount(&server).await.unwrap();
    let own = ResponseTemplate::new(200).set_body_string("own");
    Mock::given(wiremock::matchers::path("/own")).respond_with(own).mount(&server).await;
    assert_eq!(get(&server.uri(), "/own").await, "own");
}

/// The environment belongs to the whole process, so each setting is tried in a copy of this one.
#[test]
fn under_ci_nothing_is_recorded_by_default() {
    if let Ok(expected) = std::env::var("EXPECTED_MODE") {
        return assert_eq!(format!("{:?}", Mode::from_env()), expected);
    }
    for (ci, named, expected) in [
        ("", "", "Ok(Once)"),
        ("true", "", "Ok(None)"),
        ("1", "new-episodes", "Ok(NewEpisodes)"),
        ("", "yes", "Err(Mode)"),
    ] {
        let mut copy = std::process::Command::new(std::env::current_exe().unwrap());
        copy.arg("under_ci_nothing_is_recorded_by_default");
        let output = copy
            .envs([("CI", ci), ("TABTAPE_RECORD", named), ("EXPECTED_MODE", expected)])
            .output()
            .unwrap();
        assert!(super::text(output.stdout).contains("ok. 1 passed"), "{expected}");
    }
}
