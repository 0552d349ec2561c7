//! What `login` makes of each kind of text.

use proptest::prelude::*;
use serde_json::json;
use tabtape::app::account::{curl, paste};

use crate::support::{reference_data, replay_seeds, seeded};

#[path = "../properties/curl.rs"]
mod property;

const TOKEN: &str = "eyJhbGciOiJub25lIn0.eyJzdWIiOiJ1In0.c2ln";

/// Each login as `ORIGIN VERSION COOKIE`, which must not depend on how the text was saved.
#[track_caller]
fn read(text: &str) -> Vec<String> {
    let read = |text: &str| {
        let logins = paste::parse(text.as_bytes()).unwrap().into_iter().map(|login| {
            let origin = login.origin.map_or("-".into(), |origin| origin.to_string());
            let version = login.version.map_or("-".into(), |version| version.to_string());
            format!(
                "{origin} {version} {}",
                str::from_utf8(login.cookie.header().as_bytes()).unwrap()
            )
        });
        logins.collect::<std::collections::BTreeSet<_>>()
    };
    let saved = format!("\u{feff}\r\n  {}\r\n\r\n", text.replace('\n', " \r\n\r\n"));
    assert_eq!(read(&saved), read(text), "with a BOM, CRLF, trailing blanks and empty lines");
    read(text).into_iter().collect()
}

#[test]
fn a_header_is_kept_whole_however_it_was_copied() {
    let header = format!("NEXT_LOCALE=zh; token={TOKEN}; next=%2F; name=小明");
    for text in [
        header.clone(),
        format!("Cookie: {header}"),
        format!("COOKIE:{header}"),
        format!("\"{header}\""),
        format!("'cookie: {header}'"),
        format!(
            "GET /?a=b; token=no HTTP/1.1\nReferer: /?a=b; token=no\ncookie: {header}\nAccept: */*"
        ),
        format!("accept\n*/*\ncookie\n{header}\norigin\nhttps://web.tabbit.ai"),
    ] {
        assert_eq!(read(&text), [format!("- - {header}")], "{text}");
    }
}

#[test]
fn a_bare_token_gains_no_other_cookie() {
    for text in [TOKEN.into(), format!("Bearer {TOKEN}"), format!("\"{TOKEN}\"")] {
        assert_eq!(read(&text), [format!("- - token={TOKEN}")]);
    }
}

#[test]
fn curl_commands_of_each_browser_and_shell_agree() {
    let context = "x-req-ctx: MS45LjIyKDEwMTA5MDIyKQ==";
    for command in [
        format!(
            "curl 'https://web.tabbit.com/a?b=1&c' \\\n  -H '{context}' \\\n  -b $'token=t; n=%2F\\u0021'"
        ),
        format!(
            "curl 'https://web.tabbit.com/a' -X POST -H $'Cookie: token=t; n=%2F\\041' -H '{context}'"
        ),
        format!(
            "curl \\\n-X 'POST' \\\n--url 'https://web.tabbit.com/a' \\\n--cookie token=t\\;\\ n=%2F! \\\n--header \"{context}\""
        ),
        format!(
            "curl ^\"https://web.tabbit.com/a?b=1^&c^\" ^\n  -H ^\"{context}^\" ^\n  -b ^\"token=t; n=^%^2F^!^\""
        ),
        format!(
            "curl \"https://web.tabbit.com/a\" ^\n  -H \"{context}\" ^\n  -H \"cookie: token=t; n=^%^2F!\""
        ),
        format!(
            "CURL.EXE \"https://web.tabbit.com/a\" -H \"Cookie: token=t; n=\"%\"2F!\" -H \"{context}\""
        ),
    ] {
        assert_eq!(
            read(&command),
            ["https://web.tabbit.com 1.9.22(10109022) token=t; n=%2F!"],
            "{command}"
        );
    }
}

#[test]
fn the_address_of_a_curl_command_is_never_another_option_s_value() {
    for (arguments, url) in [
        ("-s https://a.test https://b.test", "https://a.test"),
        ("--url a.test/page", "a.test/page"),
        ("-e https://b.test --proxy http://c.test https://a.test", "https://a.test"),
        ("-d https://b.test --data-raw https://c.test https://a.test", "https://a.test"),
        ("--compressed", ""),
    ] {
        assert_eq!(curl::parse(&format!("curl {arguments}")).unwrap()[0].url, url, "{arguments}");
    }
}

#[test]
fn a_har_gives_the_last_cookie_of_each_origin_and_an_earlier_version() {
    let entry = |url: &str, headers: &[(&str, &str)], cookies: &[(&str, &str)]| {
        let list = |pairs: &[(&str, &str)]| {
            Vec::from_iter(
                pairs.iter().map(|(name, value)| json!({ "name": name, "value": value })),
            )
        };
        let (headers, cookies) = (list(headers), list(cookies));
        let request =
            json!({ "method": "GET", "url": url, "headers": headers, "cookies": cookies });
        json!({ "request": request, "response": { "status": 200 } })
    };
    let context = ("X-Req-Ctx", "MS45LjIyKDEwMTA5MDIyKQ==");
    let har = json!({ "log": { "entries": [
        entry("https://web.tabbit.ai/1", &[("Cookie", "token=old"), context], &[]),
        entry("https://web.tabbit.ai/2", &[("cookie", "a=b"), ("cookie", "token=new")], &[]),
        entry("https://web.tabbit.ai/3", &[], &[]),
        entry("https://web.tabbit.com/", &[], &[("token", "cn"), ("c", "d")]),
        entry("data:text/plain,", &[], &[]),
    ] } });
    assert_eq!(
        read(&serde_json::to_string_pretty(&har).unwrap()),
        [
            "https://web.tabbit.ai 1.9.22(10109022) a=b; token=new",
            "https://web.tabbit.com - token=cn; c=d"
        ]
    );
}

#[test]
fn a_text_with_no_login_is_explained_and_never_quoted() {
    for (text, why) in [
        (&b" \r\n"[..], "empty"),
        (b"SECRET.pass.word", "no `token` cookie"),
        (b"session=SECRET; csrf_token=SECRET", "no `token` cookie"),
        (b"curl 'https://web.tabbit.ai' -b 'token=SECRET", "cut short"),
        (b"curl 'https://web.tabbit.ai' -b 'token=SECRET' \\\n", "cut short"),
        (b"curl 'https://web.tabbit.ai' -b 'a=SECRET'", "made while signed in"),
        (br#"{"log":{"entries":[]},"comment":"SECRET"}"#, "with sensitive data"),
        (br#"{"log":{"entries":"token=SECRET"}}"#, "no list of `log.entries`"),
        (b"\xff\xfeS\0E\0C\0R\0E\0T\0", "save it as UTF-8"),
        (&vec![b'a'; paste::MAX_TEXT + 1], "limit of 33554432 bytes"),
    ] {
        let error = format!("{:#}", paste::parse(text).unwrap_err());
        assert!(error.contains(why) && !error.contains("SECRET"), "{why}: {error}");
    }
}

#[test]
#[ignore = "needs other people's HAR files in TABTAPE_REFERENCE_DATA"]
fn real_har_files_are_read_and_hold_no_tabbit_login() {
    let files = std::fs::read_dir(reference_data("har")).unwrap();
    let mut paths = Vec::from_iter(files.map(|entry| entry.unwrap().path()));
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "har"));
    assert!(!paths.is_empty());
    for path in paths {
        let error = paste::parse(&std::fs::read(&path).unwrap()).unwrap_err();
        assert!(error.to_string().starts_with("no request in"), "{}: {error:#}", path.display());
    }
}

#[test]
fn curl_seeds_hold() {
    replay_seeds("curl", property::holds);
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn curl_quoting_reads_back(text in r#"(curl|-H|-b|token=|\\u00|[ \n\r\t\\'"^%$!&;:a1你\u{a0}\x00]){0,24}"#) {
        property::holds(text.as_bytes());
    }
}
