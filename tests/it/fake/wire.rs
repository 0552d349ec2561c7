//! `wire.yaml`: cassettes that do not fit it, and cassettes with one of their own.

use std::fs;

use serde_json::json;
use tabtape::cassette::Cassette;
use tabtape::fake::{Cassettes, Error, Fake, Options, Protocol, Turn};
use tempfile::TempDir;

use super::caller::{COMPLETION, COUNT, Caller, Stream, body, runs, v1, v3};
use super::scripts::chat;
use crate::support::repository;

/// A copy of the repository's `files`, with each `old` replaced by its `new`.
fn copy(files: impl Iterator<Item = std::path::PathBuf>, edits: &[(&str, &str)]) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    for path in files {
        let text = fs::read_to_string(&path).unwrap();
        let text = edits.iter().fold(text, |text, (old, new)| text.replace(old, new));
        fs::write(folder.path().join(path.file_name().unwrap()), text).unwrap();
    }
    folder
}

fn cassette_files() -> impl Iterator<Item = std::path::PathBuf> {
    fs::read_dir(repository("cassettes")).unwrap().map(|file| file.unwrap().path())
}

/// The built-in set, with each `old` replaced by its `new` in every cassette and in the roles.
pub fn edited(edits: &[(&str, &str)]) -> Cassettes {
    let files = cassette_files().chain([repository("conformance/fake/wire.yaml")]);
    load(&copy(files, edits)).unwrap()
}

fn load(folder: &TempDir) -> Result<Cassettes, Error> {
    Cassettes::builtin().overlay(folder.path())
}

async fn serve(cassettes: Cassettes) -> Caller {
    Caller::with(Options { cassettes, ..Options::default() }).await
}

#[test]
fn a_role_that_the_cassettes_lack_is_named_with_the_line_that_mends_it() {
    for (old, new, cassette, line) in [
        ("selected_model", "selected_engine", "v1-plain", "v1.model: /selected_engine"),
        ("selected_model", "engine", "v3-plain", "v3.model: /input_payload/engine/0"),
        ("last_event_id", "after", "v3-plain", "v3.cursor: /after"),
        ("references", "files", "v3-plain", "v3.references: /input_payload/files"),
        ("run_completed", "run_finished", "v3-plain", "v3.closing: run_finished"),
        (
            "\"delta\"",
            "\"piece\"",
            "v3-plain",
            "v3.text.at: [/payload/piece, /payload/chunk_payload/content]",
        ),
        ("chat_session_id", "thread", "panel-session", "panel-session.session: /thread"),
        ("/chat/sign-key", "/chat/key", "sign-key", "route.sign-key: GET /chat/key"),
        ("original_filename", "name", "uploads", "presign.filename: /name"),
        ("display_name", "label", "catalogue", "catalogue.name: /label"),
        ("usage?user_id", "usage?uid", "usage", "usage.user: uid"),
    ] {
        let folder = copy(cassette_files(), &[(old, new)]);
        let error = load(&folder).unwrap_err();
        let text = error.to_string();
        let Error::Wire { missing, .. } = error else { panic!("{text}") };
        assert!(
            missing.iter().any(|role| role.cassette == cassette && role.line == line),
            "{text}"
        );
        assert!(
            text.contains("wire.yaml") && text.contains(line) && text.contains(cassette),
            "{text}"
        );

        let lines = Vec::from_iter(missing.iter().map(|role| &*role.line));
        // As Windows saves it.
        fs::write(folder.path().join("Wire.yml"), format!("\u{feff}{}", lines.join("\r\n")))
            .unwrap();
        load(&folder).unwrap_or_else(|error| panic!("{line}: {error}"));
    }
}

#[tokio::test]
async fn a_request_with_a_field_s_old_name_is_refused() {
    let caller = serve(edited(&[
        ("references", "files"),
        (".files:", ".references:"),
        ("last_event_id", "after"),
    ]))
    .await;
    let room = caller.session().await;
    let mut submit = v3("hi");
    submit["input_payload"]["references"] = json!([]);
    assert_eq!(caller.post(&runs(&room), submit).await.status(), 422);
    assert!(
        caller
            .broken()
            .contains("`/input_payload/references`, which is now `/input_payload/files`")
    );
    let join = format!("/api/v3/chat/rooms/{room}/join");
    assert_eq!(caller.post(&join, json!({ "last_event_id": null })).await.status(), 422);
}

#[tokio::test]
async fn one_capture_renews_every_variant() {
    let renamed = [("run_completed", "run_finished"), ("\"1 2", "\"Well: 1 2")];
    let folder = copy([repository("cassettes/v3-plain.yaml")].into_iter(), &renamed);
    fs::write(folder.path().join("wire.yaml"), "v3.closing: run_finished").unwrap();
    let cassettes = load(&folder).unwrap();
    for name in cassettes.names() {
        let bodies =
            cassettes.get(name).unwrap().exchanges.iter().map(|exchange| exchange.response.body());
        let text = String::from_utf8(Vec::from_iter(bodies).concat()).unwrap();
        assert!(!text.contains("run_completed"), "{name}");
    }
    let stream = chat(&serve(cassettes).await, Protocol::V3, "tape:crlf").await;
    assert!(stream.has("run_finished") && stream.text() == format!("Well: {COUNT}"));

    // A file from before the change would bring the old protocol back.
    fs::copy(repository("cassettes/v3-plain.yaml"), folder.path().join("v3-crlf.yaml")).unwrap();
    let error = load(&folder).unwrap_err().to_string();
    assert!(
        error.contains("v3.closing: the cassette v3-crlf has no event `run_finished`"),
        "{error}"
    );
}

#[test]
fn a_mistake_in_the_roles_or_recipes_is_named() {
    for (file, text, cause) in [
        ("wire.yaml", "v3.closng: x", "no role `v3.closng`"),
        ("wire.yaml", "v3.cursor: after", "a JSON pointer, such as `/after`"),
        ("wire.yaml", "v3.closing: [a, b]", "`v3.closing` takes one value"),
        ("wire.yaml", "route.join: /join", "METHOD /PATH"),
        ("wire.yaml", "\nv3.closing: {a: b}", "line 2"),
        ("wire.yaml", "v3.closing: done", "the cassette v3-plain has no event `done`"),
        ("variants.yaml", "chats:\n  a: {turn: []}", "line 2"),
        ("variants.yaml", "chats: {a: {turns: [{tape: a}]}}", "there is no v1-a.yaml"),
        ("variants.yaml", "chats: {a: {set: {$end: {}}}}", "no role `v1.end`"),
        ("variants.yaml", "chats: {plain: {turns: [{tape: error-500}]}}", "v1-plain"),
        ("variants.yaml", "replies: {a: {from: nothing}}", "there is no nothing.yaml"),
    ] {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join(file), text).unwrap();
        let error = load(&folder).unwrap_err().to_string();
        assert!(error.contains(cause), "{text}: {error}");
    }
}

#[tokio::test]
async fn a_fake_does_not_start_on_a_plain_turn_that_failed() {
    let builtin = Cassettes::builtin();
    let refusal: Cassette = builtin.get("error-499").unwrap().clone();
    let cassettes = builtin.with([("v1-plain".into(), refusal)]);
    let error = Fake::start(Options { cassettes, ..Options::default() }).await.err().unwrap();
    assert!(
        error.to_string().contains("no successful request to `POST /api/v1/chat/completion`"),
        "{error}"
    );
}

#[tokio::test]
async fn a_rename_in_the_cassettes_and_their_roles_renames_the_fake() {
    let cassettes = edited(&[
        ("chat_session_id", "thread"),
        ("message_chunk", "words"),
        ("\"content\"", "\"text\""),
        ("/content\n", "/text\n"),
        ("/content]", "/text]"),
        ("run_completed", "run_done"),
        ("snapshot_end", "caught_up"),
    ]);
    let caller = Caller::with(Options { cassettes, ..Options::default() }).await;
    caller.plan("n", [Turn::say(["a", "b"])]);
    let id = body(caller.post("/panel/session", json!({})).await).await["thread"].clone();
    let id = id.as_str().unwrap();

    assert_eq!(caller.post(COMPLETION, v1(id, "hi")).await.status(), 422);
    assert!(caller.broken().contains("no text at `/thread`"));
    let request = json!({ "thread": id, "text": "tape:plain/n", "selected_model": "Default" });
    let stream = Stream::of(caller.post(COMPLETION, request).await).all().await;
    assert_eq!(stream.values("words", "/text"), ["a", "b"]);
    assert_eq!(stream.values("ready", "/thread"), [id]);

    let stream = caller.join(id, None).await.until(|stream| stream.has("caught_up")).await;
    let request =
        json!({ "input_payload": { "text": "tape:plain", "selected_model": ["Default"] } });
    caller.post(&runs(id), request).await;
    let stream = stream.all().await;
    assert_eq!(stream.text(), COUNT);
    assert!(stream.has("run_done") && !stream.has("run_completed"));
}

#[test]
fn a_moved_route_is_not_suggested_with_a_recorded_id_in_its_path() {
    let builtin = Cassettes::builtin();
    let mut moved = builtin.get("v3-plain").unwrap().clone();
    moved.exchanges[0].request.url = "/api/v4/rooms/1234/join".parse().unwrap();
    let error = builtin.with([("v3-plain".into(), moved)]).check().unwrap_err();
    let Error::Wire { missing, .. } = error else { panic!("{error}") };
    assert_eq!(
        missing[0].to_string(),
        "role route.join: the cassette v3-plain has no successful request to \
         `POST /api/v3/chat/rooms/{session}/join`, and is new in having \
         `POST /api/v4/rooms/1234/join`\n    route.join: NEW"
    );
}
