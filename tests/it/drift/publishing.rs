//! A capture holds nothing of its user, whatever Tabbit calls it and wherever it puts it.

#[path = "../properties/scrub.rs"]
mod property;

use proptest::prelude::*;
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use serde_json::{Value, json};
use tabtape::cassette::Cassette;

use super::harmless::greeting;
use super::middlebox::{Layer, reply};
use super::upstream::{Mind, SOUND_MIND, Upstream, files};
use super::user::User;
use super::wire::SUBMIT;
use crate::support::{replay_seeds, seeded};

const FIELDS: usize = 150;
const HEADERS: usize = 50;
const MEMORY: &str = "I recall that Zhuravleva lives at 8127 Quillfeather Lane, in 攀枝花.";
const STRAY_WORDS: [&str; 4] = ["Zhuravleva", "8127", "Quillfeather", "攀枝花"];

/// A made-up personal fact under a random name.
#[derive(Clone)]
struct Planted {
    name: String,
    value: Value,
    /// The part of the value that would give the user away.
    secret: String,
}

fn plant(count: usize, random: &mut StdRng) -> Vec<Planted> {
    let one = |index: usize| {
        let mut letters =
            |count| String::from_iter((0..count).map(|_| random.random_range('a'..='z')));
        let name = format!("{}-{}", letters(3), letters(6));
        let word = letters(10);
        let digits: u64 = random.random_range(4_000_000_000..5_000_000_000);
        let address = format!("203.0.{}.{}", index, digits % 250);
        let (secret, value) = match index % 10 {
            0 => (word.clone(), json!(word)),
            1 => (address.clone(), json!(address)),
            2 => (digits.to_string(), json!(digits)),
            3 => (digits.to_string(), json!(format!("card {digits}"))),
            4 => (word.clone(), json!(format!("https://{word}.example/{word}?u={word}"))),
            5 => (word.clone(), json!([{ "title": format!("My chat about {word}") }])),
            // Names that the list keeps in other places.
            6 => (word.clone(), json!({ "status": word, "code": word, "content": word })),
            7 => (word.clone(), json!({ format!("{word}@example.org"): true })),
            8 => (word.clone(), json!(json!({ "device": word }).to_string())),
            _ => (digits.to_string(), json!(digits as f64 + 0.5)),
        };
        Planted { name, value, secret }
    };
    (0..count).map(one).collect()
}

/// Puts each field in every reply, and a different few in each event, at the root and one down.
fn planting(fields: Vec<Planted>, headers: Vec<Planted>) -> Layer {
    fn add<'a>(data: &mut Value, fields: impl Iterator<Item = &'a Planted>) {
        for (index, Planted { name, value, .. }) in fields.enumerate() {
            let place = ["", "/payload", "/user_info", "/models/0"][index % 4];
            let place = if data.pointer(place).is_some() { place } else { "" };
            data.pointer_mut(place).unwrap()[name] = value.clone();
        }
    }
    let in_events = fields.clone();
    Layer::default()
        .json(move |_, body| add(body, fields.iter()))
        .event(move |_, mut event, earlier| {
            add(&mut event.data, in_events.iter().cycle().skip(earlier.len() * 7).take(7));
            vec![event]
        })
        .headers(move |_, sent| {
            for Planted { name, secret, .. } in &headers {
                sent.insert(name.parse::<http::HeaderName>().unwrap(), secret.parse().unwrap());
            }
        })
        .frame(|frame| vec![format!(": {MEMORY}\n\n{frame}").into()])
}

async fn holds_nothing_planted(upstream: Upstream) {
    let mut random = StdRng::seed_from_u64(0x7ab7a9e);
    let fields = plant(FIELDS, &mut random);
    let headers = plant(HEADERS, &mut random);
    let planted = [fields.clone(), headers.clone()].concat();
    let sign_key = upstream.sign_key.clone();
    let user = User::of(upstream.through(greeting(MEMORY)).through(planting(fields, headers)));
    user.expect("capture --out new --yes @", 0, &["15 flows ran, 0 failed"]).await;

    let files = files(&user.path("new"));
    let all = String::from_iter(files.iter().map(|(_, text)| text.as_str()));
    for Planted { name, .. } in &planted {
        assert!(all.contains(name), "{name} was never planted, or its name was lost");
    }
    let secrets = planted.iter().map(|planted| planted.secret.as_str()).chain(STRAY_WORDS);
    let login = [user.cookie().rsplit('.').next().unwrap(), &sign_key];
    let ids = [crate::mock::USER, tabtape::fake::USER_ID];
    for secret in secrets.chain(login).chain(ids) {
        for (name, text) in &files {
            assert!(!text.contains(secret), "{name} holds {secret}");
        }
    }
    user.expect("cassette scan new", 0, &[]).await;
    user.expect("check --cassettes new --suite upstream --suite gateway", 0, &[]).await;
}

#[tokio::test]
async fn nothing_planted_in_the_mock_is_captured() {
    let mind = Mind { reasoning: MEMORY, ..SOUND_MIND };
    holds_nothing_planted(Upstream::mock(mind.options()).await).await;
}

#[tokio::test]
async fn nothing_planted_in_the_fake_is_captured() {
    holds_nothing_planted(Upstream::fake().await).await;
}

#[tokio::test]
async fn a_refusal_keeps_its_words_less_what_other_replies_showed() {
    let user = User::of_mock(SOUND_MIND).await.through(Layer::default().json(|_, body| {
        body["owner"] = "Zhuravleva".into();
    }));
    let refusal = json!({ "message": "Sorry Zhuravleva, runs are off", "city": "Quillfeather" });
    let user = user.through(Layer::answering(SUBMIT, reply(400, "application/json", refusal)));
    user.expect("capture v3 --out new --yes @", 1, &["read it before you publish"]).await;
    let saved = user.file("new/failed-v3.yaml").unwrap();
    assert!(saved.contains("Sorry …, runs are off"), "{saved}");
    assert!(!STRAY_WORDS.iter().any(|word| saved.contains(word)), "{saved}");
}

#[tokio::test]
async fn a_refusal_keeps_its_words_although_another_reply_had_them_all() {
    let user = User::of_mock(SOUND_MIND).await.through(Layer::default().json(|_, body| {
        body["notice"] = "Runs are off today".into();
    }));
    let refusal = json!({ "message": "Runs are off today" });
    let user = user.through(Layer::answering(SUBMIT, reply(400, "application/json", refusal)));
    user.expect("capture v3 --out new --yes @", 1, &[]).await;
    let saved = Cassette::load(user.path("new/failed-v3.yaml")).unwrap();
    let reason = saved.failure.unwrap().reason;
    assert!(reason.contains("Runs are off today"), "{reason}");
}

#[tokio::test]
async fn the_numbers_in_filler_are_of_one_length_so_that_none_holds_another() {
    let user = User::of_mock(SOUND_MIND).await;
    user.expect("capture v3 --out new --yes @", 0, &[]).await;
    let saved = user.file("new/v3-plain.yaml").unwrap();
    let filler = regex::Regex::new(r"(?:filler-|f111e400-0000-4000-8000-0*)(\d+)").unwrap();
    let mut lengths = Vec::from_iter(filler.captures_iter(&saved).map(|found| found[1].len()));
    lengths.dedup();
    assert_eq!(lengths, [6], "{saved}");
}

/// What replies are made of, with `@` for a private word.
const PIECES: &[&str] = &[
    "@",
    "\"@\"",
    "\"@\":",
    "{",
    "}",
    "[",
    "]",
    ",",
    "1",
    "\"content\":",
    "\"code\":",
    "{\"content\":\"a @\"}",
    "data: ",
    "event: ",
    "id: ",
    ": ",
    "\n",
    "\n\n",
    "\r",
    "\r\n\r\n",
    "\u{feff}",
];

proptest! {
    #![proptest_config(seeded(300))]
    #[test]
    fn no_reply_keeps_a_private_word(pieces in prop::collection::vec(prop::sample::select(PIECES), 0..24)) {
        property::holds(pieces.concat().as_bytes());
    }
}

#[test]
fn fuzz_seeds_pass() {
    replay_seeds("scrub", property::holds);
}
