//! A secret that a rule finds once is gone from every place, in every encoding.
//!
//! The input chooses the secret, where it is named, and where and how it is echoed. The rest of
//! it is traffic of no known shape, which must keep its length and still match its recording.

use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD, Engine};
use bytes::Bytes;
use percent_encoding::{NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use serde_json::{Value, json};
use tabtape::cassette::{Cassette, Detail, Exchange, Provenance, Redactor, Request, Response};
use tabtape::replay::{PlayOptions, Player};

pub const SITES: u8 = 16;
pub const PLACES: u8 = 9;
pub const ENCODINGS: u8 = 8;

pub fn holds(input: &[u8]) {
    let Some(([site, place, encoding, cut], noise)) = input.split_first_chunk() else { return };
    let (secret, naming) = plant(site % SITES, noise);
    let (place, encoding) = (place % PLACES, encoding % ENCODINGS);
    // A URL or a header cannot hold every character as it is.
    let encoding = if place < 4 && [0, 3].contains(&encoding) { 1 } else { encoding };
    let encoded = encode(&secret, encoding);
    // The echo comes first, so that only the second pass can find it.
    let raw = vec![echo(&encoded, place, usize::from(*cut)), naming];
    let cassette = Cassette::new(Provenance::recorded_today("https://example.com"), raw.clone());
    let redacted = Redactor::default().cassette(cassette);

    let stand_in = decode(&read_echo(&redacted.exchanges[0], place), encoding);
    assert_eq!(stand_in.chars().count(), secret.chars().count());
    assert!(!stand_in.contains(core(&secret)), "{secret} became {stand_in}");
    let plain =
        Cassette::new(redacted.provenance.clone(), vec![echo(&secret, 4, 0), raw[1].clone()]);
    let plain = Redactor::default().cassette(plain);
    assert_eq!(read_echo(&plain.exchanges[0], 4), stand_in, "one secret has one placeholder");

    let player = Player::new([("tape".into(), Cassette::clone(&redacted))], PlayOptions::default());
    let mut outputs = Vec::new();
    redacted.write_yaml(&mut outputs).unwrap();
    redacted.write_har(&mut outputs).unwrap();
    redacted.write_timeline(Detail::Full, &mut outputs).unwrap();
    for (raw, redacted) in raw.iter().zip(&redacted.exchanges) {
        player.reply(&raw.request).unwrap();
        assert_eq!(Redactor::default().findings(redacted), []);
        let lengths =
            |it: &Exchange| Vec::from_iter(it.response.chunks.iter().map(|it| it.bytes.len()));
        assert_eq!(lengths(raw), lengths(redacted));
    }
    let findings = Redactor::default().findings(&raw[1]);
    assert_ne!(findings, [], "a scan would have passed {secret}");
    let stray = Request { method: "TRACE".parse().unwrap(), ..raw[1].request.clone() };
    outputs.extend(format!("{findings:?} {}", player.reply(&stray).unwrap_err()).bytes());
    let outputs = String::from_utf8(outputs).unwrap();
    assert!(
        !outputs.contains(core(&secret)) && !outputs.contains(&encoded),
        "{secret} in {outputs}"
    );

    for label in
        ["text/plain", "application/x-www-form-urlencoded", "multipart/form-data; boundary=b"]
    {
        let label = [("content-type", label)];
        let raw = exchange("/", &label, noise, &label, &[noise]);
        let unknown = Redactor::default().exchange(raw.clone()).into_inner();
        assert_eq!([unknown.request.body.len(), unknown.response.body_len()], [noise.len(); 2]);
        let tape = Cassette::new(redacted.provenance.clone(), vec![unknown]);
        Player::new([("tape".into(), tape)], PlayOptions::default()).reply(&raw.request).unwrap();
    }
}

/// The part of a planted secret that no other text has.
fn core(secret: &str) -> &str {
    &secret[secret.find("Qz").unwrap()..][..10]
}

/// Letters and digits take turns, since some rules hide only what looks generated.
fn generated_token(noise: &[u8]) -> String {
    const ALPHABETS: [&[u8]; 2] = [b"abcdefghkmnpqrstuvwABCDEFGHKMNPQRSTUVW", b"3456789"];
    let choices = noise.iter().chain(&[7; 17]).take(17).zip(ALPHABETS.iter().cycle());
    let rest = choices.map(|(byte, alphabet)| alphabet[usize::from(*byte) % alphabet.len()]);
    "Qz8".chars().chain(rest.map(char::from)).collect()
}

/// A secret, and an exchange in which a rule finds it.
fn plant(site: u8, noise: &[u8]) -> (String, Exchange) {
    let token = generated_token(noise);
    let awkward = format!("{token}/!é 雨+\"😀");
    let (email, name) = (format!("{token}@mail.example.org"), format!("张三 {token}"));
    let claims = BASE64_URL_SAFE_NO_PAD.encode(json!({"sub": "u", "name": name}).to_string());
    let jwt = format!("eyJhbGciOiJSUzI1NiJ9.{claims}.{token}");

    let header = |name, value: String| exchange("/", &[(name, &value)], b"", &[], &[]);
    let reply = |path, body: String| exchange(path, &[], b"", &[], &[body.as_bytes()]);
    let tool = json!({"results": [{"text": token}], "tool_call_name": "memory_search"});
    match site {
        0 => (token.clone(), header("cookie", format!("theme=dark; any={token}"))),
        1 => (token.clone(), header("authorization", format!("Bearer {token}"))),
        2 => (token.clone(), header("x-nonce", token)),
        3 => (
            token.clone(),
            header("x-chrome-id-consistency-request", format!("v=12,device_id={token}")),
        ),
        4 => (
            token.clone(),
            exchange("/", &[], b"", &[("set-cookie", &format!("s={token}; Path=/"))], &[]),
        ),
        5 => (name, header("cookie", format!("token={jwt}"))),
        6 => (jwt.clone(), reply("/", format!("invalid bearer {jwt}"))),
        7 => (token.clone(), reply("/chat/sign-key", format!("{token}\n"))),
        8 => (
            token.clone(),
            reply(
                "/",
                json!({"url": format!("https://b.example/f?q-ak={token}&q-signature=1")})
                    .to_string(),
            ),
        ),
        9 => (token.clone(), exchange(&format!("/usage?user_id={token}"), &[], b"", &[], &[])),
        10 => (name.clone(), reply("/", json!({"user_info": {"display_name": name}}).to_string())),
        11 => (email.clone(), reply("/", format!("mail {email} now"))),
        12 => (token.clone(), reply("/", format!("event: tool_finish\ndata: {tool}\n\n"))),
        13 => (
            token.clone(),
            reply("/newtab", format!("0:{{\"a\":\"$@1\"}}\n1:{}\n", json!([{"title": token}]))),
        ),
        14 => (
            awkward.clone(),
            exchange(
                "/",
                &[],
                json!({"a": [{"b": {"password": awkward}}]}).to_string().as_bytes(),
                &[],
                &[],
            ),
        ),
        _ => (
            token.clone(),
            exchange(&format!("https://me:{token}@example.com/"), &[], b"", &[], &[]),
        ),
    }
}

fn encode(secret: &str, encoding: u8) -> String {
    let percent = |text: &str| utf8_percent_encode(text, NON_ALPHANUMERIC).to_string();
    match encoding {
        0 => secret.into(),
        1 => percent(secret),
        2 => percent(&percent(secret)),
        3 => secret.encode_utf16().map(|unit| format!("\\u{unit:04X}")).collect(),
        4 => percent(&BASE64_STANDARD.encode(secret)),
        5 => percent(&BASE64_STANDARD.encode(format!("a {secret} z"))),
        6 => BASE64_URL_SAFE_NO_PAD.encode(format!("abc {} z", percent(secret))),
        _ => secret.bytes().map(|byte| format!("%{byte:02x}")).collect(),
    }
}

fn decode(text: &str, encoding: u8) -> String {
    let percent = |text: &str| percent_decode_str(text).decode_utf8().unwrap().into_owned();
    let base64 = |text: &str| {
        let url_safe = text.trim_end_matches('=').replace('+', "-").replace('/', "_");
        String::from_utf8(BASE64_URL_SAFE_NO_PAD.decode(url_safe).unwrap()).unwrap()
    };
    let inside = |text: String, start| text[start..text.len() - 2].to_owned();
    match encoding {
        0 => text.into(),
        2 => percent(&percent(text)),
        3 => serde_json::from_str(&format!("\"{text}\"")).unwrap(),
        4 => base64(&percent(text)),
        5 => inside(base64(&percent(text)), 2),
        6 => percent(&inside(base64(text), 4)),
        _ => percent(text),
    }
}

/// An exchange that holds `text` between two `~`, where no rule marks it.
fn echo(text: &str, place: u8, cut: usize) -> Exchange {
    let text = format!("~,{text},~");
    let nested = json!({"a": [{"note": text}]}).to_string();
    let (head, tail) = text.split_at(text.floor_char_boundary(1 + cut % (text.len() - 1)));
    let stream = |event: fn(&str) -> String| {
        let events = ["", head, tail].map(event);
        exchange(
            "/echo",
            &[],
            b"",
            &[("content-type", "text/event-stream")],
            &events.each_ref().map(String::as_bytes),
        )
    };
    match place {
        0 => exchange(&format!("/echo/{text}"), &[], b"", &[], &[]),
        1 => exchange(&format!("/echo?note={text}"), &[], b"", &[], &[]),
        2 => exchange("/echo", &[("x-note", &text)], b"", &[], &[]),
        3 => exchange("/echo", &[], b"", &[("x-note", &text)], &[]),
        4 => exchange("/echo", &[], nested.as_bytes(), &[], &[]),
        5 => exchange(
            "/echo",
            &[],
            b"",
            &[],
            &text.as_bytes().chunks(1 + cut % 9).collect::<Vec<_>>(),
        ),
        6 => {
            exchange("/echo", &[], b"", &[], &[json!({"arguments": nested}).to_string().as_bytes()])
        }
        7 => stream(|delta| {
            format!("event: delta\ndata: {}\n\n", json!({"payload": {"delta": delta}}))
        }),
        _ => stream(|delta| format!("data: {delta}\r\n\r\n")),
    }
}

/// Reads an echo back as a client would.
fn read_echo(exchange: &Exchange, place: u8) -> String {
    let Exchange { request, response, .. } = exchange;
    let field = |json: &[u8], pointer| {
        let json: Value = serde_json::from_slice(json).unwrap();
        json.pointer(pointer).unwrap().as_str().unwrap().to_owned()
    };
    let events = || tabtape::sse::decode(&response.body()).unwrap().into_iter();
    let text: String = match place {
        0 | 1 => request.url.to_string(),
        2 => request.headers["x-note"].to_str().unwrap().into(),
        3 => response.headers["x-note"].to_str().unwrap().into(),
        4 => field(&request.body, "/a/0/note"),
        5 => String::from_utf8(response.body().into()).unwrap(),
        6 => field(field(&response.body(), "/arguments").as_bytes(), "/a/0/note"),
        7 => events().map(|event| field(event.data.as_bytes(), "/payload/delta")).collect(),
        _ => events().map(|event| event.data).collect(),
    };
    text.split_once("~,").unwrap().1.strip_suffix(",~").unwrap().into()
}

type Headers<'a> = &'a [(&'static str, &'a str)];

fn exchange(
    url: &str,
    sent: Headers,
    body: &[u8],
    answered: Headers,
    chunks: &[&[u8]],
) -> Exchange {
    let mut request =
        Request { url: url.parse().unwrap(), body: body.to_vec().into(), ..Request::default() };
    let chunks = chunks.iter().map(|bytes| Bytes::copy_from_slice(bytes).into()).collect();
    let mut response = Response { chunks, ..Response::default() };
    for (headers, pairs) in [(&mut request.headers, sent), (&mut response.headers, answered)] {
        for (name, value) in pairs {
            headers.append(*name, value.parse().unwrap());
        }
    }
    Exchange::new(request, response)
}
