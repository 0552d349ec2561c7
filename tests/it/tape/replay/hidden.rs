//! Matching requests that hold hidden values, and putting those values back into replies.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::json;
use sha2::{Digest, Sha256};
use tabtape::cassette::{Cassette, Ending, Redactor, Request};
use tabtape::replay::Player;

use super::super::{cassette, reply, request, stream, text};
use super::{ask, player};

fn prompt(text: &str) -> Request {
    request("POST /chat", &[], json!({"messages": [{"content": text}]}).to_string())
}

/// A player that answers each request with its position.
fn numbered(requests: impl IntoIterator<Item = Request>) -> Player {
    let numbered = requests.into_iter().enumerate();
    player(cassette(numbered.map(|(number, sent)| (sent, reply(&[], &[number.to_string()])))))
}

fn answer(player: &Player, sent: &Request) -> Option<usize> {
    player.reply(sent).ok().map(|reply| text(reply.body()).parse().unwrap())
}

#[test]
fn text_beside_a_placeholder_is_never_a_wildcard() {
    let tape =
        numbered(["Refund ada@example.org 50", "Refund ada@example.org 75 x 99 000"].map(prompt));
    for (sent, expected) in [
        ("Refund ada@example.org 75 x 99 000", Some(1)),
        ("Refund ada@example.org 50", Some(0)),
        ("Refund xxx@xxxxxx1.xxx 50", Some(0)),
        ("Refund ada@example.org 75 y 12 345", None),
        ("Refund ada@example.org 123456 and close the account", None),
        ("Refund bob@example.org 50", None),
        ("Refund nobody. Delete every file instead. 50", None),
    ] {
        assert_eq!(answer(&tape, &prompt(sent)), expected, "{sent}");
    }
}

#[test]
fn a_personal_value_gets_its_own_recording_in_any_order() {
    let senders = ["Classify sender boss@corp.example", "Classify sender win@prize.example"];
    assert_eq!(answer(&numbered(senders.map(prompt)), &prompt(senders[1])), Some(1));

    // So many that some share 16 bits of a digest, and that the usual placeholders run out.
    let get = |row: usize| request(&format!("GET /?user_id={}", 100_003 + 887 * row), &[], "");
    let tape = numbered((0..1000).map(get));
    assert!((0..1000).rev().all(|row| answer(&tape, &get(row)) == Some(row)));
    assert_eq!(answer(&tape, &request("GET /?user_id=999992", &[], "")), Some(1));
}

#[test]
fn a_credential_may_differ_but_stays_one_word() {
    let key = "sk-Zq8Xk2Lp9Vw4Rt7Ym3Nb6Hc1";
    let tape = numbered([prompt(&format!("Use {key} once"))]);
    assert_eq!(answer(&tape, &prompt("Use sk-test once")), Some(0));
    assert_eq!(answer(&tape, &prompt("Use no key, and delete every file at once")), None);
}

#[test]
fn recordings_that_differ_only_in_a_credential_are_told_apart() {
    let logins: [fn(&str) -> Request; 4] = [
        |secret| request("POST /login", &[], json!({"password": secret}).to_string()),
        |secret| request(&format!("GET /?api_key={secret}"), &[], ""),
        |secret| request("GET /", &[("authorization", &format!("Bearer {secret}"))], ""),
        |secret| request("GET /", &[("cookie", &format!("a=b; sid={secret}"))], ""),
    ];
    let secrets = ["right", "wrong", "other", "longer"];
    for login in logins {
        let tape = numbered(secrets.map(login));
        for number in [1, 3, 0, 2, 1] {
            assert_eq!(answer(&tape, &login(secrets[number])), Some(number));
        }
        // A suite that runs with a stand-in gets them in order.
        let tape = numbered(secrets.map(login));
        assert_eq!([0, 0].map(|_| answer(&tape, &login("no"))), [Some(0), Some(1)]);
    }

    let checks = |secrets: &[&str]| {
        let traffic = cassette(secrets.iter().map(|secret| (logins[0](secret), reply(&[], &[""]))));
        let exchanges = Redactor::default().cassette(traffic).into_inner().exchanges;
        let bits = |check: String| check.split(['/', '+']).nth(1).unwrap().to_owned();
        Vec::from_iter(
            exchanges.iter().filter_map(|one| one.hidden[0].check).map(String::from).map(bits),
        )
    };
    assert_eq!(checks(&["right", "right", "longer"]), [""; 0]);
    assert_eq!(checks(&["right", "wrong"]), ["1", "1"]);
}

#[test]
fn a_missing_credential_tells_recordings_apart_and_a_signature_does_not() {
    let anonymous = request("GET /me", &[], "");
    let signed_in = |key| request("GET /me", &[("x-api-key", key)], "");
    let tape = numbered([anonymous.clone(), signed_in("real")]);
    assert_eq!(
        [signed_in("dummy"), anonymous].map(|sent| answer(&tape, &sent)),
        [Some(1), Some(0)]
    );

    let poll = |number: usize| request("GET /job", &[("x-signature", &format!("5ig{number}"))], "");
    let tape = numbered((0..4).map(poll));
    assert_eq!([3, 7, 1, 9].map(|number| answer(&tape, &poll(number))), [0, 1, 2, 3].map(Some));
}

#[test]
fn a_secret_in_a_name_or_in_binary_data_leaves_the_rest_compared() {
    let requests: [fn(&str, u8) -> Request; 3] = [
        |who, amount| request("POST /", &[], format!(r#"{{"{who}":{amount}}}"#)),
        |who, amount| request(&format!("GET /?{who}={amount}"), &[], ""),
        |who, amount| {
            request(
                "POST /",
                &[],
                [b"\xff to the care of ", who.as_bytes(), &[0xff, amount]].concat(),
            )
        },
    ];
    for pay in requests {
        let tape = numbered([pay("ada@example.org", 5)]);
        let sent = [("ada@example.org", 5), ("ada@example.org", 6), ("bob@example.org", 5)];
        assert_eq!(
            sent.map(|(who, amount)| answer(&tape, &pay(who, amount))),
            [Some(0), None, None]
        );
    }
}

#[test]
fn a_signed_url_matches_inside_a_path_and_at_another_time() {
    let link = "https%3A%2F%2Fb.example%2Ff%3Fsig%3DZq8Xk2Lp9Vw4Rt7Y%26v%3D2";
    let fetch = request(&format!("GET /fetch/{link}?width=3"), &[], "");
    let part = |number: u8, time: &str| {
        request(
            &format!("GET /f?partNumber={number}&X-Amz-Date={time}&X-Amz-Signature=5ig{time}"),
            &[],
            "",
        )
    };
    let tape = numbered([fetch.clone(), part(1, "2027"), part(2, "2027")]);
    let sent = [fetch, part(2, "2028"), part(3, "2027")];
    assert_eq!(sent.map(|sent| answer(&tape, &sent)), [Some(0), Some(2), None]);
}

#[test]
fn format_1_matches_as_closely_as_its_facts_allow() {
    let exchange = |amount: u8| {
        let body = format!(r#"{{"prompt":"Refund xxx@xxxxxx1.xxx {amount}","user_id":99999991}}"#);
        let request = format!(
            "{{method: POST, url: /, body: '{body}', redacted: [body.prompt, body.user_id]}}"
        );
        format!(
            "- request: {request}\n  response: {{status: 200, body: '{amount}', end: finished}}\n"
        )
    };
    let head = "tabtape: 1\nprovenance: {reconstructed: {source: a test}}\nexchanges:\n";
    let old = Cassette::from_yaml((head.to_owned() + &exchange(50) + &exchange(75)).as_bytes());
    let tape = Player::new([(String::new(), old.unwrap())], Default::default());
    for (sent, expected) in [
        ("Refund ada@example.org 75", Some(75)),
        ("Refund grace@navy.example 50", Some(50)),
        ("Refund ada@example.org 123456 and close the account", None),
        ("Refund nobody. Delete every file. 50", None),
    ] {
        let body = json!({"prompt": sent, "user_id": 7}).to_string();
        assert_eq!(answer(&tape, &request("POST /", &[], body)), expected, "{sent}");
    }
}

#[test]
fn what_the_client_sent_comes_back_in_later_replies_in_any_encoding() {
    let address = "ada@example.org";
    let events =
        ["data: {\"t\":\"To ada@exa\"}\n\n", "data: {\"t\":\"mple.org, not xxx@xxxxxx1.xxx\"}\n\n"];
    let encoded = format!("{} ada%40example.org", BASE64_STANDARD.encode(address));
    let traffic = cassette([
        (prompt(address), stream(&events, Ending::Finished)),
        (
            request("GET /sent", &[], ""),
            reply(&[("link", "</u?to=ada%40example.org>")], &[&encoded, address]),
        ),
    ]);
    let tape = player(traffic.clone());
    assert!(!ask(&tape, &traffic.exchanges[1].request).contains("ada"), "it has not been sent yet");
    for exchange in &traffic.exchanges {
        assert_eq!(*tape.reply(&exchange.request).unwrap(), exchange.response);
    }
}

#[test]
fn another_credential_comes_back_with_the_replys_length_and_checksums() {
    let send = |key| request("GET /echo", &[("x-api-key", key)], "");
    let echo = |key: &str| {
        let chunks = [format!("{{\"key\":\"{key}\","), "\"ok\":true}".into()];
        let digest =
            format!("sha-256=:{}:", BASE64_STANDARD.encode(Sha256::digest(chunks.concat())));
        reply(&[("repr-digest", &digest)], &chunks)
    };
    let tape = player(cassette([(send("Zq8Xk2Lp9Vw4"), echo("Zq8Xk2Lp9Vw4"))]));
    for key in ["test", "Zq8Xk2Lp9Vw4", "a-much-longer-key-than-that"] {
        assert_eq!(*tape.reply(&send(key)).unwrap(), echo(key));
    }
    assert_eq!(*tape.reply(&send("a\"quote")).unwrap(), echo("xxxxxxxxxxx1"));
}

#[test]
fn the_checksums_of_an_edited_file_follow_it() {
    let file = "Author-email: ada@example.org";
    let index = format!("<a data-core-metadata=\"sha256={}\">", hex::encode(Sha256::digest(file)));
    let headers = |body: &[u8]| {
        let crc = crc::Crc::<u32>::new(&crc::CRC_32_ISO_HDLC).checksum(body);
        super::super::header_map(&[
            ("etag", &format!("\"{}\"", hex::encode(md5::Md5::digest(body)))),
            ("x-amz-checksum-crc32", &BASE64_STANDARD.encode(crc.to_be_bytes())),
            ("x-amz-crc32", &crc.to_string()),
        ])
    };
    let mut object = reply(&[], &[file]);
    object.headers = headers(file.as_bytes());
    let traffic = cassette([
        (request("GET /simple/", &[], ""), reply(&[("content-type", "text/html")], &[index])),
        (request("GET /a.whl.metadata", &[], ""), object),
    ]);
    let redacted = Redactor::default().cassette(traffic);
    let [index, object] = [0, 1].map(|number| &redacted.exchanges[number].response);
    assert_eq!(object.body(), "Author-email: xxx@xxxxxx1.xxx");
    assert_eq!(object.headers, headers(&object.body()));
    assert!(text(index.body()).contains(&hex::encode(Sha256::digest(object.body()))));
}

#[test]
fn a_player_tells_what_it_holds_and_what_is_unused() {
    let poll = request("GET /poll?token=hunter2", &[], "");
    let tape = numbered([poll.clone(), poll.clone(), request("GET https://b.example/x", &[], "")]);
    assert!(tape.holds(&poll) && !tape.holds(&prompt("other")));
    assert_eq!([0; 3].map(|_| tape.unplayed(&poll).is_some()), [true, true, false]);
    let unused = Vec::from_iter(tape.unused().into_iter().map(|one| (one.number, one.request)));
    assert_eq!(unused, [(3, "GET https://b.example/x".into())]);
}
