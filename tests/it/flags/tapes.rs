//! The flags of `record`, `replay` and `cassette import`.

use std::fs;

use serde_json::json;
use tabtape::cassette::Cassette;

use super::{Folder, printed};
use crate::support::client;

const RULES: &str = r"patterns: {a badge: 'BDG-(\w+)'}";
const SERVICE: &str = "\
tabtape: 1
provenance: {reconstructed: {source: made up}}
exchanges:
  - request: {method: GET, url: /badge}
    response: {status: 200, body: Yours is BDG-quill, end: finished}
";

#[tokio::test]
async fn a_recording_has_its_title_its_matching_and_the_user_s_rules() {
    let folder = Folder::new();
    folder.write("rules.yaml", RULES);
    folder.write("service.yaml", SERVICE);
    let service = folder.start("replay service.yaml");
    let flags = "--title Badges --rules rules.yaml --ignore query.page --match-header accept";
    let mut recorder =
        folder.start(&format!("record --upstream {} --out tape.yaml {flags}", service.url));
    let reply = client().get(format!("{}/badge", recorder.url)).send().await.unwrap();
    assert_eq!(reply.text().await.unwrap(), "Yours is BDG-quill");
    assert!(recorder.terminate().success());

    let cassette = Cassette::load(folder.path("tape.yaml")).unwrap();
    assert_eq!(cassette.title.as_deref(), Some("Badges"));
    assert_eq!(cassette.matching.ignore, ["query.page"]);
    assert_eq!(cassette.matching.headers, ["accept"]);
    assert!(!fs::read_to_string(folder.path("tape.yaml")).unwrap().contains("quill"));
}

#[tokio::test]
async fn a_miss_is_reported_without_what_the_user_s_rules_hide() {
    let folder = Folder::new();
    folder.write("rules.yaml", RULES);
    folder.write("service.yaml", SERVICE);
    let mut replay = folder.start("replay service.yaml --rules rules.yaml");
    client().get(format!("{}/BDG-feather", replay.url)).send().await.unwrap();
    replay.terminate();
    let log = replay.log();
    assert!(log.contains("no recording matches GET /BDG-") && !log.contains("feather"), "{log}");
}

#[test]
fn an_import_keeps_tabbit_s_traffic_or_the_hosts_that_are_asked_for() {
    let folder = Folder::new();
    let entry = |host| {
        let request = json!({ "method": "GET", "url": format!("https://{host}/") });
        json!({ "request": request, "response": { "status": 204 } })
    };
    let entries = ["web.tabbit.ai", "a.test", "b.test"].map(entry);
    folder.write("all.har", &json!({ "log": { "entries": entries } }).to_string());

    for (flags, expected) in [
        ("", "web.tabbit.ai"),
        ("--host a.test", "a.test"),
        ("--all", "web.tabbit.ai a.test b.test"),
    ] {
        printed(
            &mut folder
                .command(&format!("cassette import all.har --out tape.yaml --force {flags}")),
        );
        let exchanges = Cassette::load(folder.path("tape.yaml")).unwrap().exchanges;
        let hosts = exchanges.iter().map(|exchange| exchange.request.url.host().unwrap());
        assert_eq!(Vec::from_iter(hosts).join(" "), expected, "{flags}");
    }
}
