//! The flags of `fake`.

use std::io::BufRead;
use std::time::{Duration, Instant};

use super::Folder;
use crate::support::{Server, client};

async fn sign_key(fake: &Server) -> (u16, String) {
    let reply = client().get(format!("{}/chat/sign-key", fake.url)).send().await.unwrap();
    (reply.status().as_u16(), reply.text().await.unwrap())
}

/// Starts the fake with `flags`, and returns the report of one chat with it.
fn report_of_a_chat(flags: &str, sign_key: &str) -> String {
    let folder = Folder::new();
    let mut fake = folder.start(&format!("fake {flags}"));
    let cookie = (&mut fake.stdout).lines().next().unwrap().unwrap();
    let mut capture =
        folder.command(&format!("capture v1 --yes --out new --upstream {}", fake.url));
    capture.env("TABBIT_COOKIE", cookie).env("TABBIT_SIGN_KEY", sign_key);
    let report = String::from_utf8(capture.output().unwrap().stdout).unwrap();
    report.lines().next().unwrap().into()
}

const ANSWERED: &str = "ok      v1         v1-plain";
/// An empty setting is no setting, so the key is fetched.
const FETCHED_KEY: &str = "";

#[tokio::test]
async fn a_folder_s_cassettes_replace_the_built_in_ones() {
    let folder = Folder::new();
    folder.write_edited("sign-key.yaml", "xxx1", "xxx7");
    let (_, key) = sign_key(&folder.start("fake --cassettes mine")).await;
    assert_eq!(key, "x".repeat(31) + "7");
}

#[tokio::test]
async fn a_fault_spoils_the_route_that_it_names() {
    let folder = Folder::new();
    assert_eq!(sign_key(&folder.start("fake --fault sign-key=status:503")).await.0, 503);
}

#[cfg(target_os = "linux")]
#[test]
fn it_listens_where_it_is_told_to() {
    let (_port, url) = crate::support::reserved_port();
    let folder = Folder::new();
    let mut command = folder.command(&format!("fake --listen {}", &url["http://".len()..]));
    let mut fake = command.stdout(std::process::Stdio::piped()).spawn().unwrap();
    let greeting = std::io::BufReader::new(fake.stdout.take().unwrap()).lines().next();
    fake.kill().unwrap();
    fake.wait().unwrap();
    assert_eq!(greeting.unwrap().unwrap(), format!("listening on {url}"));
}

#[test]
fn only_a_lenient_fake_takes_a_wrong_signature() {
    assert_eq!(report_of_a_chat("--lenient", "wrong"), ANSWERED);
    let report = report_of_a_chat("", "wrong");
    assert!(report.contains("with 499"), "{report}");
}

#[test]
fn a_prompt_over_the_length_limit_is_refused() {
    let report = report_of_a_chat("--length-limit 10", FETCHED_KEY);
    assert!(report.contains("492"), "{report}");
}

#[tokio::test]
async fn recorded_timing_waits_out_a_gap() {
    let folder = Folder::new();
    let key = format!("'{}1'", "x".repeat(31));
    let late = format!("chunks: [{{after_ms: 300, text: {key}}}]");
    folder.write_edited("sign-key.yaml", &format!("body: {key}"), &late);
    for command in ["fake --cassettes mine", "replay mine"] {
        let server = folder.start(&format!("{command} --timing recorded"));
        let asked = Instant::now();
        assert_eq!(sign_key(&server).await.0, 200);
        // Load can only lengthen the wait.
        assert!(asked.elapsed() >= Duration::from_millis(300), "{command}");
    }
}
