//! `intercept`: the fake as Tabbit's own hosts, behind a proxy.
//!
//! No test here gives a real host to a program without also handing it the proxy explicitly.

use serde_json::json;

use super::Folder;
use super::targets::{ENV, PROGRAM};

/// A target that first runs `script`, and is then a gateway with the plain `{upstream}`.
#[cfg(unix)]
fn after(script: &str) -> String {
    let script =
        format!("{script}; exec \"$0\" serve --listen 127.0.0.1:0 --upstream {{upstream}}");
    let command = json!(["sh", "-c", script, PROGRAM]);
    format!("name: t\nintercept: true\ncommand: {command}\nenv: {{ {ENV} }}\ntimeout_seconds: 60")
}

#[cfg(unix)]
#[test]
fn both_regions_answer_and_any_other_host_is_refused_and_named() {
    let folder = Folder::new();
    let get = |url: &str, file: &str| {
        format!("curl -s --noproxy '' --proxy {{proxy}} --cacert {{ca_file}} -o {file} {url}")
    };
    let requests = [
        get("https://web.tabbit.com/chat/sign-key", "cn"),
        get("https://web.tabbit.ai/chat/sign-key", "intl"),
        get("https://telemetry.invalid/", "other"),
        "echo {sign_key} >key".to_owned(),
    ];
    folder.write("t.yaml", &after(&requests.join("; ")));
    let ran = folder.check("--target t.yaml --filter gateway/chat/body");
    ran.assert(0, &["t: The proxy refused to connect to telemetry.invalid."]);
    for region in ["cn", "intl"] {
        assert_eq!(folder.read(region).trim(), folder.read("key").trim());
    }
}

#[test]
fn a_target_that_ignores_the_proxy_stops_the_run_and_is_told_what_to_set() {
    let folder = Folder::new();
    let command = json!([PROGRAM, "serve", "--listen", "127.0.0.1:0", "--fake"]);
    let keys = "intercept: true\ntimeout_seconds: 60";
    folder.write("t.yaml", &format!("name: t\ncommand: {command}\nenv: {{ {ENV} }}\n{keys}"));
    folder
        .check("--target t.yaml")
        .assert(2, &["never reached the fake", "HTTPS_PROXY", "{proxy}"]);
}
