//! The five promises of redaction and replay, each over generated traffic.

use std::collections::HashSet;

use proptest::prelude::*;
use proptest::sample::select;
use serde_json::{Value, json};
use tabtape::cassette::{Cassette, Ending, Exchange, Redactor, Request, Rules, SecretKind};

use super::super::replay::player;
use super::super::{cassette, reply, request, stream, text};
use crate::support::seeded;

/// Content, much of which looks like a placeholder, a secret's name or an address.
const WORDS: &[&str] = &[
    "refund",
    "50",
    "75",
    "x",
    "99",
    "000",
    "xxx",
    "test",
    "stop",
    "deleted",
    "password",
    "token",
    "\"username\":\"alice\"",
    "q@k.transpose(",
    "git@github.com",
    "17179869184",
    "a\\b",
    "\n",
    "雨",
    "50%",
    "t.credentials||",
    "postgres:postgres@",
];

fn words() -> impl Strategy<Value = String> {
    prop::collection::vec(select(WORDS), 0..5).prop_map(|words| words.join(" "))
}

fn personal() -> impl Strategy<Value = String> {
    prop_oneof!["[ab]{2}@[cd]{2}\\.example", "\\+44 20 7946 0[01]{3}"]
}

fn credential() -> impl Strategy<Value = String> {
    "Zq8Xk2[A-Za-z0-9]{6}Lp9Vw4Rt7Y"
}

/// `text` in one of the places of a request.
fn carrying(place: u8, text: &str) -> Request {
    let escaped = String::from_iter(form_urlencoded::byte_serialize(text.as_bytes()));
    let escaped = escaped.replace('+', "%20");
    let form = [("content-type", "application/x-www-form-urlencoded")];
    match place % 5 {
        0 => request("POST /chat", &[], json!({"messages": [{"content": text}]}).to_string()),
        1 => {
            request("POST /chat", &[], json!({"arguments": json!([text]).to_string()}).to_string())
        }
        2 => request(&format!("GET /chat?q={escaped}"), &[], ""),
        3 => request("POST /chat", &form, format!("q={escaped}")),
        _ => request("POST /chat", &[], text),
    }
}

/// An answer that says `text`, whole or in deltas of `size` characters.
fn saying(text: &str, size: usize) -> tabtape::cassette::Response {
    let characters = Vec::from_iter(text.chars());
    let event =
        |piece: &[char]| format!("data: {}\n\n", json!({"delta": String::from_iter(piece)}));
    match size {
        0 => reply(&[], &[json!({"content": text}).to_string()]),
        _ => stream(&Vec::from_iter(characters.chunks(size).map(event)), Ending::Finished),
    }
}

fn yaml(cassette: Cassette, redactor: &mut Redactor) -> String {
    let mut yaml = Vec::new();
    redactor.cassette(cassette).write_yaml(&mut yaml).unwrap();
    text(yaml)
}

/// Everything that an answer says, as a client joins it.
fn heard(exchange: &Exchange) -> String {
    let body = exchange.response.body();
    let field = |json: &[u8], name| {
        serde_json::from_slice::<Value>(json).unwrap()[name].as_str().unwrap().to_owned()
    };
    if !exchange.response.is_event_stream() {
        return field(&body, "content");
    }
    let events = tabtape::sse::decode(&body).unwrap();
    events.iter().map(|event| field(event.data.as_bytes(), "delta")).collect()
}

proptest! {
    #![proptest_config(seeded(60))]

    #[test]
    fn a_request_gets_its_own_recording_or_a_miss(
        prompts in prop::collection::hash_set((select(&WORDS[..6]), personal(), words()), 2..12),
        place: u8,
    ) {
        let mut prompts = Vec::from_iter(prompts.iter().map(|(a, who, b)| format!("{a} {who} , {b}")));
        prompts.sort();
        let (recorded, unrecorded) = prompts.split_at(prompts.len() / 2);
        let answers = (0..).zip(recorded).map(|(number, prompt): (u8, _)| {
            (carrying(place, prompt), reply(&[], &[[number]]))
        });
        let tape = player(cassette(answers));
        for (number, prompt) in recorded.iter().enumerate().rev() {
            let answer = tape.reply(&carrying(place, prompt)).map(|reply| reply.body()[0]);
            prop_assert_eq!(answer, Ok(number as u8));
        }
        for prompt in unrecorded {
            prop_assert!(!tape.holds(&carrying(place, prompt)), "{prompt}");
        }
    }

    #[test]
    fn the_client_sees_what_it_saw_live(
        who in personal(), key in credential(), around in words(), place: u8, size in 0..9usize,
    ) {
        let said = format!("to {who} , with api_key={key} , {around}");
        let live = saying(&format!("{around} , {said}"), size);
        let traffic = cassette([(carrying(place, &said), live.clone())]);
        let stored = Redactor::default().cassette(traffic.clone());
        prop_assert!(!heard(&stored.exchanges[0]).contains(&who));
        prop_assert_eq!(&*player(traffic).reply(&carrying(place, &said)).unwrap(), &live);
    }

    #[test]
    fn content_is_left_alone(
        before in words(), after in words(), who in personal(), key in select(&WORDS[..12]),
        place: u8, size in 0..9usize,
    ) {
        let traffic = |who: &str| {
            let content = format!("{before} , {who} , {after}");
            let mut sent = carrying(place, &content);
            sent.headers.insert("x-api-key", key.parse().unwrap());
            Exchange::new(sent, saying(&content, size))
        };
        let redacted = Redactor::default().exchange(traffic(&who));
        let personal = redacted.hidden.iter().rfind(|hidden| hidden.kind == SecretKind::Personal);
        let expected = traffic(&personal.unwrap().text);
        prop_assert_eq!(&redacted.response, &expected.response);
        prop_assert_eq!(&redacted.request.url, &expected.request.url);
        prop_assert_eq!(&redacted.request.body, &expected.request.body);
    }

    #[test]
    fn no_credential_stays(
        key in credential(), around in words(), place: u8, size in 0..9usize,
        name in select(&["API_TOKEN", "db.password", "clientSecret", "x-api-key"][..]),
        form in select(&["N=V", "N = \"V\"", "N: V", "'N' => 'V'", "--N V", "<N>V</N>"][..]),
        keep in select(&["", "'*'", "/chat"][..]),
    ) {
        let named = format!("{around}\n{}\n", form.replace('N', name).replacen('V', &key, 1));
        // The first exchange only mentions it.
        let traffic = cassette([
            (carrying(place, &key), saying(&format!("{around} {key}"), size)),
            (carrying(place, &named), saying("Done", size)),
        ]);
        let rules = Rules::from_yaml(format!("keep: [{keep}]").as_bytes()).unwrap();
        let file = yaml(traffic, &mut Redactor::new(rules));
        let read = Cassette::from_yaml(file.as_bytes()).unwrap();
        prop_assert!(!file.contains(&key) && !heard(&read.exchanges[0]).contains(&key), "{file}");
    }

    #[test]
    fn nothing_is_replaced_in_silence(
        people in prop::collection::hash_set(personal(), 1..6), key in credential(), size in 0..9usize,
    ) {
        let said = Vec::from_iter(people.iter().cloned().collect::<std::collections::BTreeSet<_>>()).join(" , ");
        let mut sent = carrying(0, "Who?");
        sent.headers.insert("x-api-key", key.parse().unwrap());
        let traffic = cassette([(sent, saying(&said, size))]);
        let mut redactor = Redactor::default();
        redactor.cassette(traffic.clone());
        let summary = redactor.summary();
        let count = |place: &str| {
            summary.0.iter().filter(|row| row.place == place).map(|row| row.count).sum::<usize>()
        };
        prop_assert_eq!(count("response body"), people.len());
        prop_assert_eq!(count("request header x-api-key"), 1);
        let shown = summary.to_string();
        prop_assert!(!people.iter().chain([&key]).any(|value| shown.contains(value)), "{shown}");

        let keep: HashSet<_> = summary.0.iter().flat_map(|row| &row.keep).collect();
        let rules = Rules::from_yaml(json!({"keep": keep}).to_string().as_bytes()).unwrap();
        prop_assert_eq!(heard(&Redactor::new(rules).cassette(traffic).exchanges[0]), said);
    }
}
