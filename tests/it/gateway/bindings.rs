//! Named conversations, through the real binary.

use serde_json::{Value, json};
use tabtape::fake::{self, Fake, Options, Route};
use tabtape::gateway::bindings::{Bindings, Provenance, Scope};
use tabtape::tabbit::Login;
use tempfile::TempDir;

use super::rig::{Rig, answer, chat, request, seen, tabtape};
use crate::support::{Server, repository};

async fn ask(gateway: &str, id: &str) -> (u16, Value) {
    answer(
        request(gateway, "chat/completions", &chat("Hi", json!({})))
            .header("x-brain-conversation-id", id),
    )
    .await
}

fn run(folder: &TempDir, fake: &Fake, arguments: &[&str]) -> (Option<i32>, String) {
    let output = tabtape(folder, fake, &[&["bindings"], arguments].concat()).output().unwrap();
    (output.status.code(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}

#[tokio::test]
async fn a_binding_survives_a_kill_and_belongs_to_one_account() {
    let (fake, folder) = (Fake::start(Options::default()).await.unwrap(), TempDir::new().unwrap());
    for token in [
        fake.token(),
        fake::token(fake::USER_ID, 4_000_000_000),
        fake::token("another", 4_000_000_000),
    ] {
        fake.set_token(token);
        let gateway = Server::start(&mut tabtape(&folder, &fake, &["serve"]));
        assert_eq!(ask(&gateway.url, "review").await.0, 200);
    }
    let sessions = Vec::from_iter(seen(&fake, Route::Submit).into_iter().map(|seen| seen.session));
    assert!(sessions[0] == sessions[1] && sessions[1] != sessions[2], "{sessions:?}");
}

#[tokio::test]
async fn imported_bindings_keep_their_provenance_until_forgotten() {
    let (fake, folder) = (Fake::start(Options::default()).await.unwrap(), TempDir::new().unwrap());
    let mappings = json!({
        "a b": {"remoteSessionId": "s-1", "provenance": "legacy", "useCount": 1},
        "gone": {"remoteSessionId": "s-2", "provenance": "created"},
        "old": {"remoteSessionId": "s-3"},
        "pooled": {"remoteSessionId": "s-4", "provenance": "pool"},
        "twin": {"remoteSessionId": "s-4", "provenance": "pool"},
    });
    let import = |map: Value| {
        std::fs::write(
            folder.path().join("map.json"),
            format!("\u{feff}{map:#}").replace('\n', "\r\n"),
        )
        .unwrap();
        run(&folder, &fake, &["import", "map.json"])
    };
    assert!(import(json!({"version": 2})).1.contains("version 2"));
    assert_eq!(
        import(json!({"version": 1, "scopeKey": "https://example.com", "mappings": mappings})).0,
        Some(2)
    );
    for _ in 0..2 {
        let (code, said) =
            import(json!({"version": 1, "scopeKey": fake.url(), "mappings": mappings}));
        assert!(
            code == Some(0)
                && said.starts_with("Imported 4.\n3 may")
                && said.contains("Left out \"twin\""),
            "{said}"
        );
    }
    let listed: Vec<Value> =
        serde_json::from_str(&run(&folder, &fake, &["list", "--json"]).1).unwrap();
    assert_eq!(
        Vec::from_iter(listed.iter().map(|row| &row["provenance"])),
        ["legacy", "created", "unverified", "pool"]
    );

    let gateway = Server::start(&mut tabtape(&folder, &fake, &["serve"]));
    for (id, advice) in [
        ("a b", "forget ID`"),
        ("gone", "forget gone`"),
        ("old", "forget old`"),
        ("pooled", "forget pooled`"),
    ] {
        let (status, body) = ask(&gateway.url, id).await;
        assert!(
            status == 409 && body["error"]["message"].as_str().unwrap().contains(advice),
            "{body}"
        );
        assert_eq!([(); 2].map(|()| run(&folder, &fake, &["forget", id]).0), [Some(0), Some(2)]);
        assert_eq!(ask(&gateway.url, id).await.0, 200);
    }
    assert_eq!(run(&folder, &fake, &["list"]).1.matches("\ncreated ").count(), 4);
}

#[tokio::test]
async fn an_id_is_1_to_200_bytes() {
    let rig = Rig::start(|_| {}).await;
    for (length, status) in [(0, 400), (200, 200), (201, 400)] {
        assert_eq!(ask(&rig.url, &"x".repeat(length)).await.0, status);
    }
    assert!(rig.home.path().join("bindings.sqlite").exists());
}

#[tokio::test]
async fn format_1_opens_and_a_newer_one_is_refused() {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("bindings.sqlite");
    std::fs::copy(repository("tests/fixtures/formats/bindings-1.sqlite"), &path).unwrap();
    let cookie = format!("token={}", fake::token("user", 0)).parse().unwrap();
    let scope = Scope::of(&Login {
        origin: "https://example.com".parse().unwrap(),
        cookie,
        version: Default::default(),
    });
    let binding = Bindings::new(folder.path()).find(&scope, "review").await.unwrap().unwrap();
    assert_eq!(
        (binding.session.to_string().as_str(), binding.provenance),
        ("s-1", Provenance::Created)
    );

    rusqlite::Connection::open(&path).unwrap().pragma_update(None, "user_version", 2).unwrap();
    assert!(
        Bindings::new(folder.path())
            .list(&scope)
            .await
            .unwrap_err()
            .message
            .contains("version 2 is newer")
    );
}
