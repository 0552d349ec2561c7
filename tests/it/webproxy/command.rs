//! `tabtape webproxy`, and `tabtape check` aimed at a relay, as their users run them.

use std::collections::HashMap;
use std::fs;
use std::process::Command;

use serde_json::Value;
use tabtape::conformance::webproxy::client::Client;
use tabtape::webproxy::Mode;
use tabtape::webproxy::relay::files;
use tabtape::webproxy::token::Kind;
use tempfile::tempdir;

use super::site::mirror;
use super::{HOST, SECRET, connect, echo, endpoint_of, listen, relay_command, tcp_server};
use crate::support::{Server, repository, tabtape};

const PLAIN: &str = "MHLEY5PmW1GWqJkSrlmJpvJUiLhBH_QKy6yKg8a0JPk";
const PADDED: &str = "IpJrt3e7sKtzPyoXy6w-Zj6GGEvsvclN66JzQEfPYLA";

fn profiles() -> String {
    fs::read_to_string(repository("tests/fixtures/formats/webproxy-profiles-v1.yaml")).unwrap()
}

/// The exit code, and all that was printed.
fn run(command: &mut Command) -> (i32, String) {
    let output = command.output().unwrap();
    (
        output.status.code().unwrap(),
        String::from_utf8([output.stdout, output.stderr].concat()).unwrap(),
    )
}

#[test]
fn url_prints_the_bridge_url_of_each_secret() {
    let folder = tempdir().unwrap();
    let url = |extra: &[&str]| {
        let mut command = tabtape(folder.path());
        command.env("TABTAPE_WEBPROXY_SECRET", SECRET).args(["webproxy", "url", "--host", HOST]);
        run(command.args(extra))
    };
    let start = format!("https://{HOST}/?bridge=");
    assert_eq!(url(&[]), (0, format!("{start}{PLAIN}\n")));
    let as_typed = profiles().replace("websocket-lanes", "WebSocket-Lanes");
    let as_windows_saves_it = format!("\u{feff}\n{as_typed}\n").replace('\n', "\r\n");
    fs::write(folder.path().join("配 置.YAML"), as_windows_saves_it).unwrap();
    let both = format!("family\t{start}{PLAIN}\nfriends\t{start}{PADDED}\n");
    assert_eq!(url(&["--profiles", "配 置.YAML"]), (0, both));
}

#[test]
fn url_prints_the_link_that_apps_take() {
    // The protocol's own example of a marked secret.
    let secret = "8561944064fc730cbfa4473562d8ec59";
    let folder = tempdir().unwrap();
    for (flags, query) in [
        ("", format!("server={HOST}&secret={secret}")),
        ("--base-path a/B", format!("server={HOST}%2Fa%2FB&secret=cIVhlEBk_HMMv6RHNWLY7Fk")),
    ] {
        let mut command = tabtape(folder.path());
        command.env("TABTAPE_WEBPROXY_SECRET", secret).args(["webproxy", "url", "--link"]);
        command.args(["--host", HOST]).args(flags.split_whitespace());
        assert_eq!(run(&mut command), (0, format!("tg://webproxy?{query}\n")));
    }
}

#[test]
fn a_mistake_in_the_profiles_is_named_and_no_secret_is_quoted() {
    let folder = tempdir().unwrap();
    let path = folder.path().join("profiles.yaml");
    let many = "profiles:".to_owned()
        + &"\n  - { name: a, secret: AAECAwQFBgcICQoLDA0ODw, backend: 127.0.0.1:1 }".repeat(31);
    for (from, to, cause) in [
        ("profiles:", &*many, "1 to 32 profiles"),
        ("profiles:", &"#".repeat(1 << 20), "limit of 1048576 bytes"),
        ("secret: dd", "secret: ee", "17 starting with dd"),
        ("secret: dd", "secret: ", "family and friends share a name or a secret"),
        ("secret: dd", "mode: dd", "line 7"),
        ("127.0.0.1", "192.0.2.1", "numeric loopback"),
        ("streams", "steams", "steams"),
        ("version: 1", "version: 2\nnew: key", "format version 2 is newer than 1"),
    ] {
        fs::write(&path, profiles().replace(from, to)).unwrap();
        let error = files::profiles(&path).unwrap_err().to_string();
        assert!(error.contains("profiles.yaml") && error.contains(cause), "{error}");
        assert!(!error.contains(SECRET), "{error}");
    }
}

#[tokio::test]
async fn a_relay_that_cannot_be_safe_does_not_start() {
    let (folder, (_held, backend)) = (tempdir().unwrap(), listen());
    fs::write(folder.path().join("junk"), "key: short").unwrap();
    fs::write(folder.path().join("huge"), "#".repeat((1 << 20) + 1)).unwrap();
    let too_large = "huge: the file is over the limit of 1048576 bytes";
    for (secret, flags, cause) in [
        ("", "", "set TABTAPE_WEBPROXY_SECRET"),
        ("0123456789", "", "a secret is 16 bytes"),
        (SECRET, "--listen 0.0.0.0:0", "without TLS"),
        (SECRET, "--site absent", "a folder that exists"),
        (SECRET, &format!("--site {backend} --listen {backend}"), "the relay's own address"),
        (SECRET, "--token-key huge", too_large),
        (SECRET, "--tls-cert huge --tls-key junk", too_large),
        (SECRET, "--token-key junk", "junk: `key` must be 64 hex digits"),
        (SECRET, "--tls-cert junk --tls-key junk", "junk: this is not a PEM certificate"),
    ] {
        let mut command = relay_command(folder.path(), Mode::Https, backend);
        let (code, text) =
            run(command.env("TABTAPE_WEBPROXY_SECRET", secret).args(flags.split_whitespace()));
        assert!(code == 2 && text.contains(cause) && !text.contains("0123456789"), "{text}");
    }
}

#[test]
fn the_token_key_is_made_once_and_its_format_is_kept() {
    let key = files::token_key(&repository("tests/fixtures/formats/webproxy-token-key-v1.yaml"));
    let token = key.unwrap().sign(Kind::Session, std::array::from_fn(|index| 0xa0 + index as u8));
    assert_eq!(token.expose(), "oKGio6SlpqeoqaqrrK2uryteDZjNvb1kbZfcn-EJNa0");

    let folder = tempdir().unwrap();
    let path = folder.path().join("new/key.yaml");
    let sign = || files::token_key(&path).unwrap().sign(Kind::Session, [0; 16]);
    let tokens = std::thread::scope(|scope| {
        [(); 4].map(|()| scope.spawn(sign)).map(|it| it.join().unwrap())
    });
    assert_eq!(tokens, [sign(); 4]);
    #[cfg(unix)]
    assert_eq!(std::os::unix::fs::MetadataExt::mode(&fs::metadata(path).unwrap()) & 0o777, 0o600);
}

#[tokio::test(flavor = "multi_thread")]
async fn each_profile_has_its_own_mode_backend_and_limits() {
    let folder = tempdir().unwrap();
    let text = (profiles().replace("127.0.0.1:2398", &tcp_server(async |_| {}).to_string()))
        .replace("[::1]:2399", &tcp_server(echo).to_string())
        .replace("streams: 64", "streams: 1");
    fs::write(folder.path().join("profiles.yaml"), text).unwrap();
    let flags = ["webproxy", "relay", "--host", HOST, "--profiles", "profiles.yaml"];
    let server = Server::start(tabtape(folder.path()).args(flags));

    let endpoint = std::sync::Arc::new(endpoint_of(&server));
    let bootstrap = endpoint.load(PADDED).await.unwrap();
    let friend = Client::create(endpoint.clone(), Mode::WebsocketLanes, &bootstrap).await.unwrap();
    friend.transfer(1, 10).await.unwrap();
    assert!(friend.transfer(2, 10).await.is_err());
    let second = endpoint.create(&endpoint.load(PADDED).await.unwrap());
    assert_eq!(endpoint.exchange(&second).await.unwrap().status, 503);

    let family = connect(endpoint_of(&server), Mode::Https).await;
    assert_eq!(family.transfer(1, 10).await.unwrap_err().to_string(), "stream 1 was closed");
}

#[tokio::test(flavor = "multi_thread")]
async fn tls_offers_http2_and_even_a_full_log_holds_no_token() {
    let folder = tempdir().unwrap();
    let identity = rcgen::generate_simple_self_signed([HOST.to_owned()]).unwrap();
    let certificate = folder.path().join("cert.pem");
    fs::write(&certificate, identity.cert.pem()).unwrap();
    fs::write(folder.path().join("key.pem"), identity.signing_key.serialize_pem()).unwrap();
    let mut command = relay_command(folder.path(), Mode::Websocket, tcp_server(echo));
    command.args([
        "--tls-cert",
        "cert.pem",
        "--tls-key",
        "key.pem",
        "--site",
        &mirror().to_string(),
    ]);
    let server = Server::start(command.env("TABTAPE_LOG", "trace"));
    assert!(server.url.starts_with("https://"));

    let mut endpoint = endpoint_of(&server);
    endpoint.trust(&certificate).unwrap();
    let browser = (reqwest::Client::builder().no_proxy().resolve(HOST, endpoint.address))
        .tls_certs_only([reqwest::Certificate::from_der(identity.cert.der()).unwrap()]);
    let browser = browser.build().unwrap();
    let page = browser.get(format!("https://{HOST}/?bridge={PLAIN}")).send().await.unwrap();
    assert_eq!(page.version(), http::Version::HTTP_2);
    assert!(page.text().await.unwrap().contains("carrierMode=\"websocket\""));
    let public =
        browser.get(format!("https://{HOST}/a?b")).header("cookie", "a=1").header("cookie", "b=2");
    let seen = public.send().await.unwrap().text().await.unwrap();
    for line in ["GET /a?b HTTP/1.1\r\n", "host: proxy.example.com\r\n", "cookie: a=1; b=2\r\n"] {
        assert!(seen.contains(line), "{seen}");
    }

    let client = connect(endpoint, Mode::Websocket).await;
    client.transfer(1, 100).await.unwrap();
    client.endpoint.exchange(&client.endpoint.create(&client.token)).await.unwrap();
    let log = server.log_with("refused a request");
    assert!(log.contains("a session began"));
    assert!(![SECRET, PLAIN, &client.token].iter().any(|secret| log.contains(secret)));
    #[cfg(unix)]
    assert!({ server }.terminate().success());
}

/// Each case's id and outcome, after a run of `check` on `target`.
fn check(
    folder: &std::path::Path,
    target: &str,
    filter: &str,
    exit_code: i32,
) -> Vec<(String, String)> {
    fs::write(folder.join("target.yaml"), target).unwrap();
    let mut command = tabtape(folder);
    command.args(["check", "--target", "target.yaml", "--json", "out.json", "--filter", filter]);
    let (code, text) = run(command.env("TABTAPE_WEBPROXY_SECRET", SECRET));
    assert_eq!(code, exit_code, "{text}");
    let report: Value =
        serde_json::from_slice(&fs::read(folder.join("out.json")).unwrap()).unwrap();
    let text =
        |case: &Value, key| case[key].as_str().unwrap().rsplit('/').next().unwrap().to_owned();
    let cases = report["cases"].as_array().unwrap().iter();
    cases.map(|case| (text(case, "id"), text(case, "outcome"))).collect()
}

#[test]
fn check_starts_a_target_and_reports_a_reference_difference_without_failing() {
    let folder = tempdir().unwrap();
    // This relay keeps its key in no fixed place, which the protocol allows.
    let target = format!(
        "name: forgetful\nsuite: webproxy\nmodes: [websocket]\ntimeout_seconds: 120\n\
         env: {{ TABTAPE_WEBPROXY_SECRET: '{{secret}}' }}\n\
         command: ['{}', webproxy, relay, --host, '{{host}}', --mode, '{{mode}}', --backend, \
         '{{backend}}', --site, '{{site}}', --listen, '127.0.0.1:{{port}}', --token-key, 'key{{port}}']",
        env!("CARGO_BIN_EXE_tabtape")
    );
    let expected = [("restart", "pass"), ("restart-keeps-the-key", "fail")];
    let outcomes = check(folder.path(), &target, "session/restart", 0);
    assert_eq!(outcomes, expected.map(|(id, outcome)| (id.into(), outcome.into())));
}

#[tokio::test]
async fn check_skips_what_a_running_relay_gives_it_no_hold_on() {
    let (folder, (_held, backend)) = (tempdir().unwrap(), listen());
    let server = Server::start(&mut relay_command(folder.path(), Mode::Https, backend));
    let target =
        format!("name: live\nsuite: webproxy\nurl: {}\nhost: {HOST}\nmodes: [https]", server.url);
    let outcomes =
        HashMap::<_, _>::from_iter(check(folder.path(), &target, "webproxy/session/", 0));
    for (id, outcome) in
        [("repeat", "pass"), ("delete", "skip"), ("no-capacity", "skip"), ("restart", "skip")]
    {
        assert_eq!(outcomes[id], outcome, "{id}");
    }
}

/// A target file for our relay, which starts only if the shell's `condition` holds.
#[cfg(unix)]
fn choosy_target(condition: &str) -> String {
    let script = format!(
        "{condition} && exec '{}' webproxy relay --host {{host}} --mode {{mode}} \
         --backend {{backend}} --site {{site}} --listen 127.0.0.1:{{port}} \
         --limit sessions={{sessions}} --limit bootstraps={{bootstraps}} \
         --limit relay_streams={{relay_streams}} --limit session_streams={{session_streams}}",
        env!("CARGO_BIN_EXE_tabtape")
    );
    serde_json::json!({
        "name": "choosy",
        "suite": "webproxy",
        "modes": ["https"],
        "timeout_seconds": 120,
        "env": { "TABTAPE_WEBPROXY_SECRET": "{secret}" },
        "command": ["sh", "-c", script],
    })
    .to_string()
}

#[cfg(unix)]
#[test]
fn no_limit_of_a_part_is_left_above_the_limit_of_the_whole() {
    let folder = tempdir().unwrap();
    let target = choosy_target(
        "[ {address_sessions} -le {sessions} ] && [ {address_bootstraps} -le {bootstraps} ] && \
         [ {session_streams} -le {relay_streams} ] && [ {dials} -le {relay_streams} ]",
    );
    for case in ["no-capacity", "relay-limit", "bootstrap-limit"] {
        let outcomes = check(folder.path(), &target, case, 0);
        assert_eq!(outcomes[0], (case.into(), "pass".into()));
    }
}

#[cfg(unix)]
#[test]
fn a_relay_that_does_not_start_for_one_case_costs_only_that_case() {
    let folder = tempdir().unwrap();
    let target =
        choosy_target("[ {bootstraps} -gt 1 ] && [ $(printf %s {secret} | wc -c) -eq 32 ]");
    let outcomes = HashMap::<_, _>::from_iter(check(folder.path(), &target, "webproxy/page/", 1));
    assert_eq!(outcomes["bootstrap-limit"], "skip");
    assert_eq!(outcomes["padded-secret"], "fail");
    assert_eq!(outcomes["served"], "pass");
}

#[tokio::test]
async fn check_reaches_a_running_relay_under_its_base_path() {
    let folder = tempdir().unwrap();
    let (_held, backend) = listen();
    let mut relay = relay_command(folder.path(), Mode::Https, backend);
    let server = Server::start(relay.args(["--base-path", "t7k2xw"]));
    let target = format!(
        "name: live\nsuite: webproxy\nurl: {}\nhost: {HOST}\nmodes: [https]\nbase_path: t7k2xw",
        server.url
    );
    let outcomes = check(folder.path(), &target, "webproxy/disguise/", 0);
    let passed = outcomes.iter().filter(|(_, outcome)| outcome == "pass").count();
    assert!(passed >= 8 && !outcomes.iter().any(|(_, outcome)| outcome == "fail"), "{outcomes:?}");
}
