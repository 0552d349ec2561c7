//! What the redactor hides, what it leaves, and what `cassette scan` says.

#[path = "../properties/redactor.rs"]
mod property;

mod assignments;
mod envelope;
mod layers;
mod listing;
mod marked;
mod mentions;
mod patterns;
mod placed;
mod promises;
mod rules;

use std::fs;

use proptest::prelude::*;
use tabtape::cassette::{Ending, Exchange, MAX_BODY_BYTES, Redactor, Rules};

use super::{cassette, compress, reply, request, run, stream, text};
use crate::support::{replay_seeds, repository, seeded, tabtape};

#[test]
fn every_site_place_and_encoding_is_covered() {
    // Each pair of the three occurs; the property below and the fuzzer mix them further.
    for site in 0..property::SITES {
        for place in 0..property::PLACES {
            property::holds(&[site, place, site + place, 7 * site + place]);
        }
    }
    for place in 0..property::PLACES {
        (0..property::ENCODINGS).for_each(|encoding| property::holds(&[14, place, encoding, 30]));
    }
}

proptest! {
    #![proptest_config(seeded(100))]
    #[test]
    fn no_planted_secret_survives(input in prop::collection::vec(any::<u8>(), 4..60)) {
        property::holds(&input);
    }
}

#[test]
fn fuzz_seeds_pass() {
    replay_seeds("redactor", property::holds);
}

#[track_caller]
fn check(raw: &str, expected: &str) {
    assert_eq!(Redactor::default().text(raw), expected);
    assert_eq!(Redactor::default().findings_in_text(expected.as_bytes()), [""; 0], "{expected}");
}

#[test]
fn an_upload_urls_key_id_is_hidden_whatever_its_look() {
    let upload = request("PUT /f?q-ak=AKIDcommonname", &[], "");
    let redacted = Redactor::default().exchange(Exchange::new(upload, reply(&[], &[""])));
    assert_eq!(redacted.request.url, "/f?q-ak=xxxxxxxxxxxxx1");
}

#[test]
fn a_placeholder_has_its_secrets_shape() {
    check(r#"{"a":[{"password":"p"}]}"#, r#"{"a":[{"password":"x"}]}"#);
    check(
        r#"{"apiKey":"Abc123xyz","api_key":"Xyz789ghi"}"#,
        r#"{"apiKey":"xxxxxxxx1","api_key":"xxxxxxxx2"}"#,
    );
    check(
        r#"{"user_id":31415926,"phone":"+86 138 0013 8000"}"#,
        r#"{"user_id":99999991,"phone":"+99 999 9999 9991"}"#,
    );
    check(
        r#"{"user_id":"3f2b8c1e-5a4d-4e6f-9b7a-1c2d3e4f5a6b"}"#,
        r#"{"user_id":"00000000-0000-4000-8000-000000000001"}"#,
    );
    check(r#"{"nickname":"欧阳娜"} 你好欧阳娜"#, r#"{"nickname":"某某１"} 你好某某１"#);
    check("call 13800138000 or ada@example.org", "call 99999999991 or xxx@xxxxxx1.xxx");
}

#[test]
fn an_encoded_secret_is_replaced_in_its_encoding() {
    check(r#"{"secret":"a/b!cd"} ?q=a%2Fb%21cd"#, r#"{"secret":"x/xxx1"} ?q=x%2Fx%78x1"#);
    check("/go?next=%2Fu%3Fwho%3Dada%2540example.org", "/go?next=%2Fu%3Fwho%3Dxxx%2540xxxxxx1.xxx");
    check(r#"["to:\nada@example.org"]"#, r#"["to:\nxxx@xxxxxx1.xxx"]"#);
    check(
        r#"{"user_name":"Ann O'Neil"} Ann+O%27Neil Ann O&#39;Neil"#,
        r#"{"user_name":"xxx x'xxx1"} xxx+x%27xxx1 xxx x&#39;xxx1"#,
    );
    check("/u/YWRhQGV4YW1wbGUub3Jn", "/u/eHh4QHh4eHh4eDEueHh4");
    check("(see /in?password=hunter2), then", "(see /in?password=xxxxxx1), then");
    check("https://ada:hunter2@example.org/", "https://ada:xxxxxx1@example.org/");
}

#[test]
fn a_secret_split_over_events_is_replaced() {
    let events = |a, b| format!("data: {{\"t\":\"{a}\"}}\n\n: ping\n\ndata: {{\"t\":\"{b}\"}}\n\n");
    let mut redactor = Redactor::new(Rules::default().with_secret("tok_123456"));
    assert_eq!(redactor.text(&events("tok_12", "3456")), events("xxx_xx", "xxx1"));
    check(&events("ada@exa", "mple.org"), &events("xxx@xxx", "xxx1.xxx"));
    check(
        &events(r#"{\"password\":\"hun"#, r#"ter2\"}"#),
        &events(r#"{\"password\":\"xxx"#, r#"xxx1\"}"#),
    );
}

#[test]
fn an_address_has_one_placeholder_wherever_a_delta_ends() {
    use base64::prelude::{BASE64_URL_SAFE_NO_PAD as BASE64, Engine};
    let events = |text: &str, cut| {
        let event = |delta| format!("data: {}\n\n", serde_json::json!({"t": delta}));
        event(&text[..cut]) + &event(&text[cut..])
    };
    let in_base64 = BASE64.encode("to%20a%2Eb%2Bcd%40example.org");
    for text in [
        "to%20%61da%40example.org",
        "to%2520ada%2540example.org",
        r"to\n\u0061da@example.org",
        r"to\u0020ada@example.org",
        &in_base64,
    ] {
        let hidden = Redactor::default().text(text);
        assert_ne!(hidden, text);
        (1..text.len()).for_each(|cut| check(&events(text, cut), &events(&hidden, cut)));
    }
}

#[test]
fn events_that_only_seem_to_continue_each_other_keep_no_secret() {
    for (first, second, expected) in [
        ("50%", "Bearer Zq8Xk2Lp9V", "Bearer xxxxxxxxx1"),
        ("50%", "ab@example.org", "xx@xxxxxx1.xxx"),
        ("ada@example.org", "bob@example.net", "xxx@xxxxxx2.xxx"),
    ] {
        let events = format!("data: {first}\n\ndata: {second}\n\n");
        let hidden = Redactor::default().text(&events);
        assert!(hidden.ends_with(&format!("data: {expected}\n\n")), "{hidden}");
    }
}

#[test]
fn a_secret_is_found_in_python_xml_html_and_hex() {
    check("got {'ok': True, 'password': 'hunter2'}", "got {'ok': True, 'password': 'xxxxxx1'}");
    check(
        "<a><SessionToken>Zq8Xk2Lp9V</SessionToken></a>",
        "<a><SessionToken>xxxxxxxxx1</SessionToken></a>",
    );
    check(
        r#"<input name="csrf_token" value="Zq8Xk2Lp9V">"#,
        r#"<input name="csrf_token" value="xxxxxxxxx1">"#,
    );
    check("?password=hunter22&dump=68756E7465723232", "?password=xxxxxxx1&dump=7878787878787831");
}

#[test]
fn a_private_tools_results_are_found_by_the_id_of_its_call() {
    let stream = |memory| {
        let call = r#"{"tool_calls":[{"id":"c1","function":{"name":"memory_search"}}]}"#;
        let finish =
            |id, text| format!("data: {{\"tool_call_id\":\"{id}\",\"results\":[\"{text}\"]}}\n\n");
        format!("data: {call}\n\n{}{}", finish("c1", memory), finish("c2", "weather"))
    };
    check(&stream("my street"), &stream("xx xxxxx1"));
}

#[test]
fn what_only_looks_secret_stays() {
    for harmless in [
        r#"{"models":[{"display_name":"Default"}],"max_tokens":4096,"entity":{"key":"d41d8cd98f00b204"}}"#,
        r#"{"properties":{"password":{"type":"string","description":"The user's own"}}}"#,
        r#"{"logprobs":{"content":[{"token":"Hello"}]},"user":{"id":7},"e":[0.13456789012]}"#,
        "set token=read_token() at /list?key=name&code=US, logo@2x.png, Bearer authentication",
    ] {
        check(harmless, harmless);
    }
    check(r#"{"password":"password"}"#, r#"{"password":"xxxxxxx1"}"#);
}

#[test]
fn a_cookie_has_one_placeholder_in_both_directions() {
    let set = reply(&[("set-cookie", "sid=abc; Path=/; HttpOnly")], &["dark"]);
    let sent = request(
        "GET /",
        &[("cookie", "sid=abc; theme=dark"), ("authorization", "Basic YWRhOmh1bnRlcjI=")],
        "",
    );
    let traffic = cassette([(request("GET /", &[], ""), set), (sent, reply(&[], &["hunter2?"]))]);
    let redacted = Redactor::default().cassette(traffic);
    let [first, second] = &redacted.exchanges[..] else { panic!() };
    assert_eq!(first.response.headers["set-cookie"], "sid=xx1; Path=/; HttpOnly");
    assert_eq!(second.request.headers["cookie"], "sid=xx1; theme=xxx1");
    assert_eq!(second.request.headers["authorization"], "Basic xxxxxxxxxxxxxx1=");
    assert_eq!([first, second].map(|it| text(it.response.body())), ["dark", "xxxxxx1?"]);
}

#[test]
fn a_jwt_stays_one_that_a_client_can_read() {
    use base64::prelude::{BASE64_URL_SAFE_NO_PAD as BASE64, Engine};
    let jwt = |claims: &str, signature| {
        format!("eyJhbGciOiJub25lIn0.{}.{signature}", BASE64.encode(claims))
    };
    check(
        &jwt(r#"{"sub":"u-4711","name":"Ada","exp":1800000000}"#, "c2lnbmVk"),
        &jwt(r#"{"sub":"x-xxx1","name":"xx1","exp":1800000000}"#, "xxxxxxx1"),
    );
}

#[test]
fn an_upload_becomes_its_size_and_hash() {
    let put = request("PUT https://b.example/f?q-sign-time=17;18&q-signature=5ign", &[], "abc");
    let redacted = Redactor::default().exchange(Exchange::new(put, reply(&[], &[""; 0])));
    assert_eq!(redacted.request.url, "https://b.example/f?q-sign-time=17;18&q-signature=xxx1");
    assert_eq!(redacted.ignore, ["query.q-sign-time"]);
    let hash = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";
    assert_eq!(text(&redacted.request.body), format!("<file: 3 bytes, sha256 {hash}>"));
}

#[test]
fn binary_data_changes_only_where_a_secret_is() {
    let mut state = 1u32;
    let noise: Vec<u8> = std::iter::repeat_with(|| {
        state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        (state >> 24) as u8
    })
    .take(20_000)
    .collect();
    let form = |password: &str| {
        let field = format!(
            "\r\n--b\r\nContent-Disposition: form-data; name=\"password\"\r\n\r\n{password}\r\n--b--"
        );
        [b"--b\r\nContent-Disposition: form-data; name=\"f\"\r\n\r\n", &noise[..], field.as_bytes()]
            .concat()
    };
    let sent =
        request("POST /", &[("content-type", "multipart/form-data; boundary=b")], form("hunter"));
    let redacted = Redactor::default().exchange(Exchange::new(sent, reply(&[], &[&noise])));
    assert!(redacted.request.body == form("xxxxx1") && redacted.response.body() == noise);
}

#[tokio::test]
async fn a_compressed_stream_is_stored_readable_chunk_by_chunk() {
    for coding in ["gzip", "deflate", "br", "zstd"] {
        let long = format!("data: {}\n\n", "z".repeat(70_000));
        let events = [b"data: {\"token\":\"hunter2\"}\n\n", long.as_bytes(), b"data: end\n\n"];
        let chunks = compress(coding, &events).await;
        let response = reply(&[("content-encoding", coding), ("content-length", "1")], &chunks);
        let redacted =
            Redactor::default().exchange(Exchange::new(request("GET /", &[], ""), response));
        let expected = ["data: {\"token\":\"xxxxxx1\"}\n\n", &long, "data: end\n\n"];
        let length = expected.concat().len().to_string();
        assert!(redacted.response == reply(&[("content-length", &length)], &expected), "{coding}");
    }
}

#[tokio::test]
async fn a_body_that_cannot_be_decoded_is_never_stored_as_complete() {
    let stored = |coding, chunks: &[Vec<u8>]| {
        let response = reply(&[("content-encoding", coding)], chunks);
        let exchange =
            Redactor::default().exchange(Exchange::new(request("GET /", &[], ""), response));
        (exchange.response.body_len(), exchange.response.end)
    };
    let gzip = compress("gzip", &[b"first", b"second"]).await;
    assert_eq!(stored("gzip", &gzip[..1]), (5, Ending::Cut));
    assert_eq!(stored("compress", &gzip), (0, Ending::Cut));
    assert_eq!(stored("gzip", &[gzip.concat(), gzip.concat()]), (22, Ending::Finished));

    let mebibyte = compress("zstd", &[&vec![0xff; 1 << 20]]).await.concat();
    let mut bomb = Exchange::new(
        request("POST /", &[("content-encoding", "zstd")], mebibyte.repeat(5000)),
        reply(&[], &[""]),
    );
    bomb.request.url = "/bomb".parse().unwrap();
    let player = tabtape::replay::Player::new([], Default::default());
    let miss = player.reply(&bomb.request).unwrap_err().to_string();
    assert!(miss.contains(&format!("over the limit of {MAX_BODY_BYTES} bytes")), "{miss}");
}

#[test]
fn users_add_rules_of_their_own() {
    let rules = "credentials: [x-badge]\nprivate: [diary]\npatterns: {ticket: 'TKT-(\\d+)'}";
    let mut redactor = Redactor::new(Rules::from_yaml(rules.as_bytes()).unwrap());
    assert_eq!(
        redactor.text(r#"{"X_Badge":"open","diary":[{"day":"wet"}],"secret":"a"} TKT-4711"#),
        r#"{"X_Badge":"xxx1","diary":[{"day":"xx1"}],"secret":"x"} TKT-9991"#
    );
    let error = Rules::from_yaml(b"patterns: {mine: 'hunter2('}").unwrap_err().to_string();
    assert_eq!(error, "the pattern `mine` is not a regular expression: unclosed group");
}

#[test]
fn scan_finds_a_secret_and_does_not_print_it() {
    let folder = tempfile::tempdir().unwrap();
    let clean = include_str!("../../fixtures/formats/cassette-1.yaml");
    let leaky = clean
        .replace("/chat?", "/chat?next=%2Fu%3Fwho%3Dada%2540example.org&")
        .replace("x-version: \"2\"", "cookie: token=hunter2")
        .replace("stored", "stored moonlight")
        .replace("end: finished", "end: finished # ask ada@example.net");
    fs::write(folder.path().join("leaky.yaml"), leaky).unwrap();
    fs::write(folder.path().join("rules"), "env: [MINE]").unwrap();
    let mut scan = tabtape(folder.path());
    scan.args(["cassette", "scan", "."]).env("TABTAPE_RULES", "rules").env("MINE", "moonlight");
    let output = scan.output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert_eq!(
        text(output.stdout).replace('\\', "/"),
        "./leaky.yaml:12: exchange 1, URL: an e-mail address\n\
         ./leaky.yaml:12: exchange 1, request header cookie: the cookie token\n\
         ./leaky.yaml:37: exchange 2, response body: MINE\n\
         ./leaky.yaml:45: an e-mail address\n\
         4 secrets in 1 file\n"
    );

    let (code, output) = run(&repository("tests/fixtures"), &["cassette", "scan", "browser.har"]);
    assert!(
        code == 1
            && output.contains("entry 1, request header cookie")
            && !output.contains("c00kie"),
        "{output}"
    );
    fs::write(folder.path().join("leaky.yaml"), clean).unwrap();
    assert_eq!(run(folder.path(), &["cassette", "scan", "."]), (0, "0 secrets in 1 file\n".into()));
    // Other YAML is text, but a damaged cassette is an error.
    for (text, code) in [("owner: ada@example.org", 1), (&clean.replace("tabtape: 1", ""), 2)] {
        fs::write(folder.path().join("leaky.yaml"), text).unwrap();
        assert_eq!(run(folder.path(), &["cassette", "scan", "."]).0, code);
    }
    fs::remove_file(folder.path().join("leaky.yaml")).unwrap();
    assert_eq!(run(folder.path(), &["cassette", "scan", "."]).0, 2);
}

#[test]
fn a_cut_stream_is_redacted_up_to_its_last_byte() {
    let cut = stream(&["data: {\"password\":\"hunt"], Ending::Cut);
    let redacted = Redactor::default().exchange(Exchange::new(request("GET /", &[], ""), cut));
    assert_eq!(text(redacted.response.body()), "data: {\"password\":\"xxx1");
}
