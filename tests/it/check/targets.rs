//! Outside targets. Our own gateway, set up well or badly, stands in for someone else's.

use std::net::TcpListener;

use serde_json::json;
use tabtape::fake::Options;

use super::Folder;
use crate::support::{Server, tabtape};

pub const PROGRAM: &str = env!("CARGO_BIN_EXE_tabtape");
pub const ENV: &str =
    r#"TABBIT_COOKIE: "{cookie}", TABBIT_API_KEY: "{api_key}", TABTAPE_HOME: "{scratch}""#;

/// A target file for our gateway, with more variables and more keys.
pub fn gateway(name: &str, env: &str, keys: &str) -> String {
    let command = json!([
        PROGRAM,
        "serve",
        "--listen",
        "127.0.0.1:0",
        "--upstream",
        "{upstream}",
        "--protocol",
        "v1"
    ]);
    format!(
        "name: {name}\ncommand: {command}\nenv: {{ {ENV}, {env} }}\ntimeout_seconds: 60\n{keys}"
    )
}

#[test]
fn what_a_target_lacks_is_skipped_with_the_reason() {
    let folder = Folder::new();
    // As Notepad saves it.
    folder.write(
        "my gateway.YML",
        &format!("\u{feff}{}\n\n", gateway("plain", "", "")).replace('\n', "\r\n"),
    );
    let mut command = tabtape(folder.0.path());
    let ran = command
        .args(["check", "--target", "my gateway.YML", "--filter", "CC-25"])
        .output()
        .unwrap();
    let errors = String::from_utf8(ran.stderr).unwrap();
    assert!(errors.contains("no case ran: the target has no `tool_dialect`"), "{errors}");
    assert_eq!(ran.status.code(), Some(2), "a run that skips everything proves nothing");
}

#[test]
fn a_wrong_signature_fails_only_its_own_case_and_only_a_strict_run() {
    let folder = Folder::new();
    folder.write("t.yaml", &gateway("missigned", "TABBIT_SIGN_KEY: wrong", ""));
    let (code, outcomes) = folder.outcomes("--target t.yaml --filter wire/*i*n");
    assert_eq!(code, 0);
    assert!(outcomes.contains(&"gateway/wire/fingerprint pass".to_owned()));
    let failed = Vec::from_iter(outcomes.iter().filter(|line| line.ends_with(" fail")));
    assert_eq!(failed, ["gateway/wire/signature fail"]);

    let run = "--target t.yaml --filter gateway/wire/signature";
    folder.check(run).assert(0, &["\nPASS at MUST: 0 passed, 1 failed below MUST. ", "--strict"]);
    folder.check(&format!("{run} --strict")).assert(1, &["TB-2: ", "FAIL: 0 passed, 1 failed.\n"]);
}

#[test]
fn several_targets_give_a_matrix() {
    let folder = Folder::new();
    folder.write("a.yaml", &gateway("right", "", ""));
    folder.write("b.yaml", &gateway("wrong", "TABBIT_SIGN_KEY: wrong", ""));
    folder
        .check("--target a.yaml --target b.yaml --filter gateway/wire/signature --report m.md")
        .assert(0, &[]);
    let report = folder.read("m.md");
    assert!(
        report.contains("| right | wrong |") && report.contains("| pass | **fail** |"),
        "{report}"
    );
}

#[test]
fn a_running_gateway_is_checked_through_a_fixed_port() {
    let folder = Folder::new();
    // No other test uses this address, so the port stays free. Elsewhere only the first is there.
    let host = if cfg!(target_os = "linux") { "127.0.0.88" } else { "127.0.0.1" };
    let fake = TcpListener::bind((host, 0)).unwrap().local_addr().unwrap();
    let mut command = tabtape(folder.0.path());
    command.args(["serve", "--upstream", &format!("http://{fake}")]).env("TABBIT_API_KEY", "mine");
    let server =
        Server::start(command.env("TABBIT_COOKIE", format!("token={}", Options::default().token)));
    folder.write(
        "t.yaml",
        &format!(
            "name: t\nurl: {}/v1\napi_key: mine\nfake_listen: {fake}\ntimeout_seconds: 60",
            server.url
        ),
    );
    let outcomes = folder.outcomes("--target t.yaml --filter wire/stale-key*").1;
    assert_eq!(outcomes, ["gateway/wire/stale-key skip", "gateway/wire/stale-key-once pass"]);
}

#[test]
fn a_target_that_talks_to_another_upstream_stops_the_run() {
    let folder = Folder::new();
    let command = json!([PROGRAM, "serve", "--listen", "127.0.0.1:0", "--fake"]);
    let target = format!("name: astray\ncommand: {command}\ntimeout_seconds: 60\nenv: {{ {ENV}");
    folder.write("t.yaml", &format!("{target} }}"));
    folder.check("--target t.yaml").assert(2, &["it was sent no chat", "Pass it {upstream}"]);
    folder.write("t.yaml", &format!("{target}, UNREAD: '{{upstream}}' }}"));
    folder.check("--target t.yaml").assert(2, &["never reached the fake", "no `.env` file"]);
}

#[test]
fn a_target_that_refuses_the_key_is_told_how_to_share_it() {
    let folder = Folder::new();
    folder.write("t.yaml", &gateway("t", "", "").replace("{api_key}", "a-key-of-its-own"));
    folder.check("--target t.yaml").assert(2, &["status 401", "pass it {api_key}"]);
}

#[test]
fn a_target_that_stops_at_the_fake_is_told_where() {
    let folder = Folder::new();
    folder.write("t.yaml", &gateway("t", "", "model: no-such-model"));
    let ran = folder.check("--target t.yaml");
    ran.assert(2, &["stopped before it submitted", "  GET /proxy/v1/model_config/models", "404"]);
    assert!(!ran.output.contains("real service"), "{}", ran.output);
}

#[test]
fn a_listing_tells_what_a_target_would_skip() {
    let folder = Folder::new();
    folder.write("t.yaml", &gateway("t", "", "skip: { gateway/stream/cu*: Not yet. }"));
    let listed =
        folder.check("--target t.yaml --list --filter stream/cut --filter tools/call --json l");
    listed.assert(0, &["[skip on t: Not yet.]", "[skip on t: the target has no `tool_dialect`]"]);
    let listing: serde_json::Value = serde_json::from_str(&folder.read("l")).unwrap();
    assert_eq!(listing["cases"][0]["skip"], "Not yet.");
    let rerun = "tabtape check --target t.yaml --filter gateway/stream/cut";
    folder.check("--target t.yaml --explain gateway/stream/cut").assert(0, &[rerun]);
}

#[test]
fn a_declared_protocol_has_to_be_spoken() {
    let folder = Folder::new();
    folder.write("t.yaml", &gateway("t", "", "protocols: [v3]"));
    let ran = folder.check("--target t.yaml --filter gateway/chat/body");
    ran.assert(2, &["`protocols` has v3, but the target spoke v1"]);
}

#[test]
fn no_report_replaces_a_file_that_the_run_reads() {
    let (folder, target) = (Folder::new(), gateway("t", "", ""));
    folder.write("t.yaml", &target);
    folder.write("t.known-failures.yaml", "{}");
    for report in ["--json ./t.yaml", "--html t.known-failures.yaml"] {
        let ran = folder.check(&format!("--target t.yaml --filter gateway/chat/body {report}"));
        ran.assert(2, &["is read by this run"]);
    }
    assert_eq!([folder.read("t.yaml"), folder.read("t.known-failures.yaml")], [&target, "{}"]);
}

#[test]
fn a_mistake_in_a_target_file_is_placed_and_never_quotes_a_secret() {
    let folder = Folder::new();
    for (text, cause) in [
        ("name: t\ncommand: [x]\ntool_dialekt: dsh-json", &["tool_dialekt", "line 3"][..]),
        ("name: t\ncommand: [x]\napis: [chat]\nfeatures: [imagse]", &["imagse", "line 4"]),
        ("name: t\ncommand: [x, {port}]", &["needs quotes", "line 2"]),
        ("name: t\nenv: { KEY: \"hunter2\ncommand: [x]", &["line "]),
        ("name: t\ncommand: node server.mjs", &["expected a list", "line 2"]),
        (
            "name: t\ncommand: [x]\nenv: { A: '{upstrem}/api' }",
            &["{upstrem} is not a", "{upstream}"],
        ),
        ("name: t\ncommand: [x, '--port={PORT}']", &["{PORT} is not a placeholder"]),
        ("name: t\ncommand: [x]\nenv:\n  A: b\n  P: {port}", &["needs quotes", "line 5"]),
        ("name: t\ncommand: [x]\napi_key: 24682468", &["`api_key` needs quotes at line 3"]),
        ("name: t\ncommand: [x]\napi_key: hunter2é", &["printable ASCII", "line 3"]),
        (&format!("name: t\n#{}", " ".repeat(1 << 20)), &["over the limit of 1048576 bytes"]),
        ("name: t\nurl: localhost:8787", &["`url` must be like http://"]),
        ("name: t\nurl: http://me:hunter2@127.0.0.1:1", &["with no user"]),
        ("name: t\ncommand: [x]\nenvv: {}", &["command, url, env", "timeout_seconds", "apis"]),
        ("name: t\ncommand: [x]\ntabtape: 99", &["the target asks for 99", "line 3"]),
        ("name: t\ncommand: [x]\nskip: { gateway/gone/*: old }", &["gone/* is not a case"]),
        ("name: t\ncommand: [x]\nfiles:\n  a: b\n  ../c: d", &["../c is not under", "line 5"]),
        ("name: t\ncommand: [x]\nfiles:\n  a: 'key = {apikey}'", &["{apikey} is not a", "line 4"]),
        ("name: t\ncommand: [x]\ncopy: gone", &["gone"]),
        ("name: t\nurl: http://127.0.0.1:1\nintercept: true", &["needs a `command`", "line 3"]),
        ("name: t", &["either `command` or `url`"]),
        (
            "name: t\ncommand: [x]\nknown_failures: { gateway/gone: old }",
            &["gateway/gone is not a case"],
        ),
        ("name: t\ncommand: [x]\nknown_failures: { gateway/stream/cut: '' }", &["needs a reason"]),
    ] {
        folder.write("t.yaml", text);
        let ran = folder.check("--target t.yaml");
        ran.assert(2, &[&["t.yaml: "], cause].concat());
        assert!(!ran.output.contains("hunter2") && !ran.output.contains("24682468"));
    }
}

#[cfg(unix)]
mod processes {
    use std::fs::{self, File};
    use std::io::Read;
    use std::path::PathBuf;
    use std::process::{Command, Stdio};

    use rustix::process::{Pid, Signal, kill_process};

    use super::*;
    use crate::support::eventually;

    impl Folder {
        /// Makes `pipe`, a read of which ends only when every process that holds it has ended.
        fn pipe(&self) -> PathBuf {
            let pipe = self.0.path().join("pipe");
            assert!(Command::new("mkfifo").arg(&pipe).status().unwrap().success());
            pipe
        }
    }

    fn shell(script: &str) -> String {
        format!(
            "name: t\ncommand: {}\nenv: {{ {ENV} }}\ntimeout_seconds: 60",
            json!(["sh", "-c", script, PROGRAM])
        )
    }

    #[test]
    fn a_target_inherits_no_credentials_and_shows_its_log_if_it_does_not_start() {
        let folder = Folder::new();
        let script = r#"printf "cookie=[$TABBIT_COOKIE] {token} \033[2J"; exit 3"#;
        folder.write("t.yaml", &format!("name: t\ncommand: [sh, -c, '{script}']"));
        let said = ["did not start", "exit status: 3", r"cookie=[] <token> \u{1b}[2J"];
        folder.check("--target t.yaml").assert(2, &said);
    }

    #[test]
    fn a_word_that_looks_like_a_number_reaches_the_target_as_it_was_written() {
        let folder = Folder::new();
        let command = "[sh, -c, 'echo $0 $1 $A $B $C $D; exit 3', 3.10, 0x1F]";
        let env = "{ A: 1.10, B: 12e3, C: 007, D: true }";
        folder.write("t.yaml", &format!("name: t\ncommand: {command}\nenv: {env}"));
        folder.check("--target t.yaml").assert(2, &["3.10 0x1F 1.10 12e3 007 true"]);
    }

    #[test]
    fn a_target_runs_on_a_copy_with_its_files_written_and_no_hidden_one() {
        let folder = Folder::new();
        folder.write("app/lib/code", "copied");
        folder.write("app/config.json", "the real one");
        folder.write("app/.env", "");
        folder.write(
            "t.yaml",
            "name: t\ncommand: [sh, -c, 'cat lib/code config.json new/a; ls -A; exit 3']\ncopy: app\n\
             files: { config.json: '{\"v\":\"{protocol}\"} {{kept}}', '{scratch}/new/a': ' ${HOME} ' }",
        );
        let said = "copied{\"v\":\"v3\"} {kept} ${HOME} config.json\nlib\nnew";
        folder.check("--target t.yaml").assert(2, &[said]);
        assert_eq!(folder.read("app/config.json"), "the real one");
    }

    #[test]
    fn too_few_open_files_are_not_the_fault_of_any_case() {
        let folder = Folder::new();
        let script = "ulimit -n 256; exec \"$0\" check --suite gateway --filter stream/";
        let mut command = Command::new("sh");
        let ran = command.args(["-c", script, PROGRAM]).current_dir(&folder.0).output().unwrap();
        assert_eq!(ran.status.code(), Some(2));
        assert!(String::from_utf8_lossy(&ran.stderr).contains("the limit is 256"));
    }

    #[test]
    fn only_a_url_announces_a_target() {
        let folder = Folder::new();
        let script =
            "echo listening on stdin; \"$0\" serve --listen 127.0.0.1:0 --upstream {upstream}";
        folder.write("t.yaml", &shell(script));
        folder.check("--target t.yaml --filter gateway/chat/body").assert(0, &[]);
    }

    #[test]
    fn an_interrupted_run_leaves_no_process_and_no_folder() {
        interrupt(Signal::TERM, Some(2));
        interrupt(Signal::HUP, Some(2));
        interrupt(Signal::KILL, None);
    }

    fn interrupt(signal: Signal, exit_code: Option<i32>) {
        let folder = Folder::new();
        let pipe = folder.pipe();
        let temporary = folder.0.path().join("temporary");
        fs::create_dir(&temporary).unwrap();
        folder.write("t.yaml", &shell("touch {scratch}/state; exec sleep 9999 >pipe"));
        let mut command = tabtape(folder.0.path());
        command.args(["check", "--target", "t.yaml"]).env("TMPDIR", &temporary);
        let mut check = command.stderr(Stdio::null()).spawn().unwrap();

        // This waits until the target has opened the other end.
        let mut pipe = File::open(pipe).unwrap();
        assert_eq!(fs::read_dir(&temporary).unwrap().count(), 1);
        kill_process(Pid::from_child(&check), signal).unwrap();
        assert_eq!(check.wait().unwrap().code(), exit_code);
        assert_eq!(pipe.read_to_end(&mut Vec::new()).unwrap(), 0);
        eventually("the folder is removed", || fs::read_dir(&temporary).unwrap().count() == 0);
    }

    #[test]
    fn the_port_is_not_one_that_the_system_could_give_away_meanwhile() {
        let folder = Folder::new();
        folder.write("t.yaml", &shell("[ {port} -lt 32768 ] && echo safe port; exit 3"));
        folder.check("--target t.yaml").assert(2, &["safe port"]);
    }

    #[test]
    fn an_answer_from_elsewhere_stops_the_run_even_if_the_catalogue_came_from_the_fake() {
        let folder = Folder::new();
        let script =
            "\"$0\" account models --upstream {upstream}; \"$0\" serve --listen 127.0.0.1:0 --fake";
        folder.write("t.yaml", &(shell(script) + "\nprotocols: [v3]"));
        let ran = folder.check("--target t.yaml --filter gateway/chat/body");
        ran.assert(2, &["never reached the fake", "The fake saw only:\n  GET "]);
    }

    #[test]
    fn the_whole_process_tree_is_ended() {
        let folder = Folder::new();
        let pipe = folder.pipe();
        let reader = std::thread::spawn(|| File::open(pipe).unwrap().read_to_end(&mut Vec::new()));
        let script =
            "exec 3>pipe; sleep 9999 & \"$0\" serve --listen 127.0.0.1:0 --upstream {upstream}";
        folder.write("t.yaml", &shell(script));
        folder.check("--target t.yaml --filter gateway/chat/body").assert(0, &[]);
        assert_eq!(reader.join().unwrap().unwrap(), 0);
    }
}
