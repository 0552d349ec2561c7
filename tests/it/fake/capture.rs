//! `capture`, `check --live`, and the guide for the day that Tabbit changes.

use std::fs;
use std::path::Path;

use tabtape::cassette::{Cassette, Provenance};
use tabtape::fake::{Fake, Options, Route};
use tempfile::TempDir;

use super::wire::edited;
use crate::support::tabtape;

/// A person with an account on some upstream, in a folder of their own.
struct User {
    upstream: Fake,
    folder: TempDir,
}

impl User {
    async fn of(edits: &[(&str, &str)], faults: &[&str]) -> Self {
        let cassettes = edited(edits);
        let faults = faults.iter().map(|fault| fault.parse().unwrap()).collect();
        let upstream = Fake::start(Options { cassettes, faults, ..Options::default() });
        Self { upstream: upstream.await.unwrap(), folder: tempfile::tempdir().unwrap() }
    }

    /// Runs a command line, in which `@` aims at the upstream. Gives the exit code and all output.
    async fn run(&self, line: &str) -> (i32, String) {
        let mut command = tabtape(self.folder.path());
        let line = line.replace('@', &format!("--upstream {}", self.upstream.url()));
        command.args(line.split(' ')).env("TABBIT_COOKIE", self.upstream.cookie());
        let output = tokio::process::Command::from(command).output().await.unwrap();
        let text = String::from_utf8([output.stderr, output.stdout].concat()).unwrap();
        (output.status.code().unwrap(), text)
    }

    async fn expect(&self, line: &str, code: i32, phrases: &[&str]) -> String {
        let (actual, text) = self.run(line).await;
        assert_eq!(actual, code, "{line}\n{text}");
        for phrase in phrases {
            assert!(text.contains(phrase), "{line} did not say {phrase:?}:\n{text}");
        }
        text
    }

    fn file(&self, path: impl AsRef<Path>) -> Option<String> {
        fs::read_to_string(self.folder.path().join(path)).ok()
    }

    fn chats(&self) -> usize {
        self.upstream.all_traffic().iter().filter(|seen| seen.prompt.is_some()).count()
    }
}

/// Other ids, words, models and key than the built-in cassettes have.
const FOREIGN: &[(&str, &str)] = &[
    ("11111111-1111-4111-8111-111111111111", "ses_Zk3q"),
    ("dddddddd-0000-4000-8000-00000000000", "R"),
    ("bbbbbbbb-0000-4000-8000-00000000000", "msg_"),
    (": e-0", ": 1790812800000-"),
    ("\"e-0", "\"1790812800000-"),
    ("f1f1f1f1f1f1f1f1f1f1f1f1f1f1f1f1", "0a1b2c3d4e5f60718293a4b5c6d7e8f9"),
    ("\"1 2 3 4 5 6", "\"Sure!\\n1, 2, 3, 4, 5, 6,"),
    ("Download it to keep chatting.", "Get the app."),
    ("Default", "默认"),
    ("Example", "Sample"),
    ("xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx1", "k3Y-of-the-day-9f8e7d6c5b4a"),
    ("q-signature=xxxxxxxx1", "q-signature=5ecre75ecre7"),
    ("\"display_name\":\"\"", "\"display_name\":\"Wang Xiaoming\""),
];

#[tokio::test]
async fn a_capture_of_a_different_upstream_passes_check_unedited() {
    let user = User::of(FOREIGN, &["chunk:97"]).await;
    let said = ["This spends 13 chats", "14 flows ran, 0 failed", "stay reconstructed: ", "v1-cut"];
    user.expect("capture --out new --yes @", 0, &said).await;
    assert_eq!(user.chats(), 13);

    let saved = Cassette::load_all(user.folder.path().join("new")).unwrap();
    assert_eq!(saved.len(), 17);
    let token = user.upstream.token();
    for (path, cassette) in saved {
        assert!(matches!(cassette.provenance, Provenance::Recorded { .. }));
        let text = user.file(&path).unwrap();
        for secret in [&token, tabtape::fake::USER_ID, "k3Y-of-the-day", "5ecre7", "Xiaoming"] {
            assert!(!text.contains(secret), "{} holds {secret}", path.display());
        }
    }
    assert!(user.file("new/v3-plain.yaml").unwrap().contains("默认"));
    user.expect("cassette scan new", 0, &[]).await;
    user.expect("diff builtin new", 0, &["17 flows"]).await;
    user.expect("check --cassettes new --suite upstream", 0, &[]).await;
}

#[tokio::test]
async fn id_lines_are_a_guess_that_neither_diff_nor_the_client_rests_on() {
    let user = User::of(&[(" id: e-", " : e-")], &[]).await;
    user.expect("capture v3 resume --out new --yes @", 0, &[]).await;
    user.expect("diff builtin new", 0, &["Different from a guess", "id line"]).await;
    user.expect("check --cassettes new --filter upstream/v3/", 0, &[]).await;
}

#[tokio::test]
async fn nothing_is_sent_or_replaced_without_leave() {
    let user = User::of(&[], &[]).await;
    user.expect("capture v1 --out new @", 2, &["This spends 1 chat ", "pass --yes"]).await;
    user.expect("check --live @", 2, &["This spends 20 chats", "pass --yes"]).await;
    user.expect("check --live --yes --target x.yaml @", 2, &["cannot be used with"]).await;
    user.expect("check --yes @", 2, &["--live"]).await;
    assert!(user.upstream.all_traffic().is_empty());

    user.expect("capture v1 --out new --yes @", 0, &["ok      v1"]).await;
    user.expect("capture v1 --out new --yes @", 2, &["v1-plain.yaml", "--force"]).await;
    let said = ["no model", "1 flow ran", "Left from an earlier capture", "there: v1-plain\n"];
    user.expect("capture v1 --out new --yes --force --model Nothing @", 1, &said).await;
    assert_eq!(user.chats(), 1);
}

#[tokio::test]
async fn a_web_page_is_neither_an_account_nor_a_key() {
    let key = "x".repeat(31);
    let user = User::of(&[(key.as_str(), "<html>")], &[]).await;
    user.upstream.queue(Route::User, &["sign-key"]).unwrap();
    let said = ["FAILED  user ", "FAILED  sign-key ", "not a key"];
    user.expect("capture user sign-key --out new --yes @", 1, &said).await;
}

#[tokio::test]
async fn only_a_named_model_may_cost_quota() {
    let user = User::of(&[("free_unlimited", "free_metered")], &[]).await;
    user.expect("capture v3 --out new --yes @", 1, &["no free_unlimited model"]).await;
    assert_eq!(user.chats(), 0);
    user.expect("capture v3 --out new --yes --force --model Default @", 0, &[]).await;
    assert_eq!(user.file("new/failed-v3.yaml"), None);
}

#[tokio::test]
async fn a_bad_moment_replaces_no_cassette_and_a_refusal_ends_the_run() {
    let user = User::of(&[], &[]).await;
    user.upstream.queue(Route::Completion, &["error-500"]).unwrap();
    user.upstream.queue(Route::Submit, &["error-492"]).unwrap();
    let said = ["FAILED  v1 ", "saved as failed-v1", "492", "Not run: resume stop"];
    user.expect("capture panel v1 v3 resume stop --out new --yes @", 1, &said).await;
    assert_eq!(user.chats(), 2);
    assert!(user.file("new/panel-session.yaml").is_some());
    assert!(user.file("new/failed-v1.yaml").unwrap().contains("status: 500"));
    assert_eq!(user.file("new/v1-plain.yaml"), None);
}

#[tokio::test]
async fn a_live_check_spends_what_it_says_and_stops_at_a_refusal() {
    let user = User::of(&[], &[]).await;
    user.expect("check --live --yes --filter upload @", 0, &["This spends 4 chats"]).await;
    assert_eq!(user.chats(), 4);
    assert_eq!(user.file("REPORT.md"), None);

    user.upstream.queue(Route::Presign, &["error-401-echo"]).unwrap();
    let said = ["upstream/upload/document", "401", "--live --upstream"];
    let text = user.expect("check --live --yes --filter upload @", 1, &said).await;
    assert!(!text.contains(&user.upstream.token()));
    assert_eq!(user.chats(), 4);
}

#[tokio::test]
async fn a_live_refusal_is_redacted_in_the_cases_that_it_stops_too() {
    let user = User::of(&[("Welcome to Tabbit", "Welcome to Tabbit, wang@example.org")], &[]).await;
    user.upstream.queue(Route::Presign, &["error-492"]).unwrap();
    let said = ["skip upstream/upload/image (the run stopped at upstream/upload/document)"];
    let text = user.expect("check --live --yes --filter upload --report r.md @", 1, &said).await;
    assert!(!(text + &user.file("r.md").unwrap()).contains("wang@example.org"));
}

#[tokio::test]
async fn the_guide_finds_a_renamed_field() {
    let user = User::of(&[("chat_session_id", "new_name")], &[]).await;
    let said = ["FAILED  panel", "missing field `chat_session_id`", "ok      quota", "Not run: v1"];
    user.expect("capture --out new --yes @", 1, &said).await;
    let said = ["chat_session_id is renamed to new_name", "v1-cut", "1 breaking"];
    user.expect("diff builtin new", 1, &said).await;
    user.expect("check --cassettes new", 2, &["panel-session.session: /new_name"]).await;
    let wire = user.folder.path().join("new/wire.yaml");
    fs::write(wire, "panel-session.session: /new_name").unwrap();
    let said = ["has no string at `/chat_session_id`", "new_name: string"];
    user.expect("check --cassettes new --filter upstream/session/new", 1, &said).await;
}

#[tokio::test]
async fn the_guide_finds_a_renamed_event() {
    let user = User::of(&[("run_completed", "new_name")], &[]).await;
    let said = ["ok      v1", "FAILED  v3", "before `run_completed`", "new_name"];
    user.expect("capture v1 v3 --out new --yes @", 1, &said).await;
    let said = ["run_completed is renamed to new_name", "v3-thinking", "1 breaking"];
    user.expect("diff builtin new", 1, &said).await;
    user.expect("check --cassettes new", 2, &["v3.closing: new_name"]).await;
    fs::write(user.folder.path().join("new/wire.yaml"), "v3.closing: new_name").unwrap();
    let said = ["the stream has no `run_completed`", "new_name"];
    user.expect("check --cassettes new --filter upstream/v3/plain", 1, &said).await;
}
