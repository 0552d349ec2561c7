//! What `run` says at the end. The command only waits, while the test makes its requests for it.

use std::io;
use std::process::Stdio;

use bytes::Bytes;
use http_body_util::Full;
use tabtape::net::server;
use tempfile::TempDir;
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio_util::sync::CancellationToken;

use crate::support::{client, tabtape};

const NO_REQUEST: &str = "warning: no request came to the base URL in TABTAPE_URL";
const NOTHING_RECORDED: &str = "tabtape: nothing was recorded, so tape.yaml is as it was";
const ONE_RECORDED: &str = "tabtape: 1 exchange recorded to tape.yaml";

/// A scratch folder, and a service that answers every path but `/hang-up`.
struct Project {
    folder: TempDir,
    service: String,
}

impl Project {
    fn new() -> Self {
        let listener = server::listen(([127, 0, 0, 1], 0).into()).unwrap();
        let service = format!("http://{}", listener.local_addr().unwrap());
        tokio::spawn(server::serve(listener, CancellationToken::new(), |request| async move {
            match request.uri().path() {
                "/hang-up" => Err(io::Error::other("as asked")),
                _ => Ok(http::Response::new(Full::<Bytes>::default())),
            }
        }));
        Self { folder: TempDir::new().unwrap(), service }
    }

    /// The warnings, counts and advice of a run in which `paths` are asked for.
    async fn summary(&self, flags: &str, paths: &[&str]) -> Vec<String> {
        let mut command = tokio::process::Command::from(tabtape(self.folder.path()));
        command.args(["run", "tape.yaml", "--upstream", &self.service]).args(flags.split(' '));
        command.args(["--", "sh", "-c", "echo $TABTAPE_URL; cat"]);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut run = command.spawn().unwrap();

        let mut url = String::new();
        BufReader::new(run.stdout.as_mut().unwrap()).read_line(&mut url).await.unwrap();
        for path in paths {
            let reply = client().get(format!("{}{path}", url.trim())).send().await.unwrap();
            reply.bytes().await.unwrap();
        }
        let said = String::from_utf8(run.wait_with_output().await.unwrap().stderr).unwrap();
        let is_wanted = |line: &&str| {
            ["warning: ", "tabtape: ", "help: --mode"].iter().any(|start| line.starts_with(start))
        };
        said.lines().filter(is_wanted).map(String::from).collect()
    }
}

#[tokio::test]
async fn a_first_recording_says_what_it_saved_and_nothing_of_a_replay() {
    let project = Project::new();
    assert_eq!(project.summary("--mode once", &[]).await, [NO_REQUEST, NOTHING_RECORDED]);

    let lost = "warning: 1 request could not be recorded, and will miss in a replay";
    assert_eq!(project.summary("--mode once", &["/hang-up"]).await, [lost, NOTHING_RECORDED]);
    assert_eq!(project.summary("--mode once", &["/a"]).await, [ONE_RECORDED]);
}

#[tokio::test]
async fn a_replay_gives_its_counts_and_advice_only_on_a_miss_that_fails_it() {
    let project = Project::new();
    project.summary("--mode once", &["/a"]).await;

    let hit = "tabtape: 1 request replayed, 0 missed, 0 recordings unused";
    assert_eq!(project.summary("--mode none", &["/a"]).await, [hit]);

    let miss = "tabtape: 0 requests replayed, 1 missed, 1 recording unused";
    let advice = "help: --mode new-episodes records what is missing, and --mode all everything";
    assert_eq!(project.summary("--mode none", &["/b"]).await, [miss, advice]);
    assert_eq!(project.summary("--mode none --allow-misses", &["/b"]).await, [miss]);
}

#[tokio::test]
async fn a_run_that_may_add_episodes_tells_of_both_the_replay_and_the_recording() {
    let project = Project::new();
    project.summary("--mode once", &["/a"]).await;

    let hit = "tabtape: 1 request replayed, 0 missed, 0 recordings unused";
    assert_eq!(project.summary("--mode new-episodes", &["/a"]).await, [hit, NOTHING_RECORDED]);

    let unused = "tabtape: 0 requests replayed, 0 missed, 1 recording unused";
    assert_eq!(project.summary("--mode new-episodes", &["/b"]).await, [unused, ONE_RECORDED]);
}
