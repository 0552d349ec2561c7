//! `tabtape fake`, as a person runs it.

use std::fs;
use std::io::BufRead;

use serde_json::Value;

use super::caller::v1;
use crate::support::{Server, client, repository, tabtape};

#[tokio::test]
async fn it_prints_a_cookie_that_works_and_logs_why_it_refuses() {
    let folder = tempfile::tempdir().unwrap();
    let mut server = Server::start(tabtape(folder.path()).arg("fake"));
    let lines: Vec<_> = (&mut server.stdout).lines().take(2).map(Result::unwrap).collect();
    let cookie = lines[0].strip_prefix("cookie: ").unwrap();
    let key = client().get(format!("{}/chat/sign-key", server.url)).send().await.unwrap();
    assert_eq!(lines[1], format!("sign key: {}", key.text().await.unwrap()));

    let post = |path| client().post(format!("{}{path}", server.url)).header("cookie", cookie);
    let session: Value = post("/panel/session").send().await.unwrap().json().await.unwrap();
    let chat = v1(session["chat_session_id"].as_str().unwrap(), "hi");
    assert_eq!(post("/api/v1/chat/completion").json(&chat).send().await.unwrap().status(), 499);
    let log = server
        .log_with("refused POST /api/v1/chat/completion: signature: the request is not signed");
    assert!(!log.contains(&cookie["token=".len()..]));
}

#[test]
fn an_overlay_reads_files_as_people_save_them_and_names_a_bad_one() {
    let folder = tempfile::tempdir().unwrap();
    let overlay = folder.path().join("我的 tapes");
    fs::create_dir(&overlay).unwrap();
    let list = || {
        let output = tabtape(folder.path())
            .args(["fake", "--list", "--cassettes"])
            .arg(&overlay)
            .output()
            .unwrap();
        (output.status.code(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
    };
    let refusal = |cause| {
        let (code, text) = list();
        assert!(code == Some(2) && text.contains(cause), "{text}");
    };
    refusal("holds no .yaml or .yml file");

    let text = fs::read_to_string(repository("cassettes/v1-plain.yaml")).unwrap();
    fs::write(overlay.join("Mine.YML"), format!("\u{feff}{}", text.replace('\n', "\r\n"))).unwrap();
    fs::write(overlay.join("._Mine.yaml"), [0, 5, 22, 7]).unwrap();
    let (code, text) = list();
    assert!(code == Some(0) && text.lines().any(|line| line.starts_with("mine ")), "{text}");

    fs::write(overlay.join("broken.yaml"), "tabtape: 1\nexchanges: 7\n").unwrap();
    refusal("broken.yaml");
    refusal("line 2");
}

#[test]
fn an_export_is_a_folder_in_which_one_rename_renames_the_fake() {
    let folder = tempfile::tempdir().unwrap();
    let run = |line: &str| {
        let output = tabtape(folder.path()).args(line.split(' ')).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    };
    let evidence = |list: String| {
        let line = list.lines().find(|line| line.starts_with("v3-crlf ")).unwrap();
        line.split_whitespace().nth(1).unwrap().to_owned()
    };
    assert_eq!(evidence(run("fake --list")), "derived");
    run("fake --export flows");
    for file in fs::read_dir(folder.path().join("flows")).unwrap() {
        let path = file.unwrap().path();
        let text = fs::read_to_string(&path).unwrap();
        fs::write(path, text.replace("run_completed", "run_finished")).unwrap();
    }
    assert_eq!(evidence(run("fake --list --cassettes flows")), "reconstructed");
}

/// The log's warnings, without their times.
fn warnings(log: &str) -> Vec<&str> {
    log.lines().filter_map(|line| Some(line.split_once("WARN ")?.1)).collect()
}

#[test]
fn it_warns_of_a_cassette_that_holds_only_part_of_its_flow() {
    let folder = tempfile::tempdir().unwrap();
    let check_in = fs::read_to_string(repository("cassettes/check-in.yaml")).unwrap();
    let (second_exchange, _) = check_in.match_indices("  - request:").nth(1).unwrap();
    fs::write(folder.path().join("check-in.yaml"), &check_in[..second_exchange]).unwrap();
    // A refusal stands in for a whole flow.
    fs::copy(repository("cassettes/error-401.yaml"), folder.path().join("user.yaml")).unwrap();

    let output = tabtape(folder.path()).args(["fake", "--list", "--cassettes", "."]).output();
    assert_eq!(
        warnings(&String::from_utf8(output.unwrap().stderr).unwrap()),
        ["check-in has no request on check-in, so the built-in reply is used"]
    );
}

#[tokio::test]
async fn a_lenient_fake_logs_only_what_it_refuses() {
    let folder = tempfile::tempdir().unwrap();
    let server = Server::start(tabtape(folder.path()).args(["fake", "--lenient"]));
    for (path, status) in [("/proxy/v1/model_config/models", 200), ("/nowhere", 404)] {
        let unsigned = client().get(format!("{}{path}", server.url));
        assert_eq!(unsigned.send().await.unwrap().status(), status);
    }
    let refusal = "refused GET /nowhere: known-route: GET /nowhere is no route of Tabbit's";
    assert_eq!(warnings(&server.log_with(refusal)), [refusal]);
}
