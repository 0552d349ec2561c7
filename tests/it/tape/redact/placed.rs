//! Made-up secrets that were placed without sight of the rules.

use serde::Deserialize;
use tabtape::cassette::{Exchange, Redactor};

use super::super::{cassette, reply, request, text};

#[derive(Deserialize)]
struct Placed {
    place: String,
    #[serde(default)]
    content_type: String,
    text: String,
    secret: [String; 3],
}

impl Placed {
    fn exchange(&self) -> Exchange {
        let mut text = self.text.replace("<SECRET>", &self.secret.concat());
        for (number, part) in self.secret.iter().enumerate() {
            text = text.replace(&format!("<PART{number}>"), part);
        }
        let label = [("content-type", self.content_type.as_str())];
        let mut exchange = Exchange::new(request("POST /", &[], ""), reply(&[], &[""; 0]));
        let Exchange { request: sent, response, .. } = &mut exchange;
        let add_header = |headers: &mut http::HeaderMap| {
            let (name, value) = text.split_once(": ").unwrap();
            headers.append(name.parse::<http::HeaderName>().unwrap(), value.parse().unwrap());
        };
        match self.place.as_str() {
            "request-header" => add_header(&mut sent.headers),
            "response-header" => add_header(&mut response.headers),
            "url" => sent.url = text.parse().unwrap(),
            "request-body" => *sent = request("POST /", &label, &text),
            "response-body" => *response = reply(&label, &[&text]),
            other => panic!("{other} is no place"),
        }
        exchange
    }
}

#[test]
fn every_placed_secret_is_hidden_and_its_request_still_matches() {
    let lines = include_str!("../../../fixtures/secrets/placed.jsonl").lines();
    let mut left = Vec::new();
    for (number, line) in (1..).zip(lines) {
        let placed: Placed = serde_json::from_str(line).unwrap();
        let mut traffic = cassette([]);
        traffic.exchanges.push(placed.exchange());
        let mut yaml = Vec::new();
        Redactor::default().cassette(traffic.clone()).write_yaml(&mut yaml).unwrap();
        if placed.secret[1..].iter().any(|part| text(&yaml).contains(part)) {
            left.push(format!("line {number}, {}: {}", placed.place, placed.text));
        }
        assert!(super::super::replay::player(traffic).holds(&placed.exchange().request), "{line}");
    }
    assert!(left.is_empty(), "{} are left:\n{}", left.len(), left.join("\n"));
}
