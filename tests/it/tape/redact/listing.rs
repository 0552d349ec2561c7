//! What a redacted exchange lists under `hidden`, and what the summary says.

use tabtape::cassette::{Exchange, Redactor, Request, SecretKind};

use super::super::{cassette, reply, request, text};

/// The text and the kind of each placeholder in a request.
fn listed(sent: Request) -> Vec<(String, SecretKind)> {
    let redacted = Redactor::default().exchange(Exchange::new(sent, reply(&[], &[""])));
    redacted.hidden.iter().map(|hidden| (hidden.text.clone(), hidden.kind)).collect()
}

#[test]
fn a_header_that_lists_a_nonce_or_a_signature_is_made_anew_each_time() {
    for (value, placeholder, kind) in [
        ("Digest qop=auth, nonce=abc", "xxx=xxxx, xxxxx=xx1", SecretKind::Signature),
        ("Digest qop=auth, realm=abc", "xxx=xxxx, xxxxx=xx1", SecretKind::Credential),
        ("Digest nonce=abc", "xxxxx=xx1", SecretKind::Credential),
    ] {
        let sent = request("GET /", &[("authorization", value)], "");
        assert_eq!(listed(sent), [(placeholder.into(), kind)], "{value}");
    }
}

#[test]
fn a_fields_value_is_one_secret_with_its_spaces_and_commas() {
    for (body, placeholder, kind) in [
        (r#"{"password":" sesame "}"#, " xxxxx1 ", SecretKind::Credential),
        (r#"{"password":"a,nonce=b"}"#, "x,xxxxx=1", SecretKind::Credential),
        (r#"{"user_info":{"motto":"Onward"}}"#, "xxxxx1", SecretKind::Personal),
    ] {
        assert_eq!(listed(request("POST /", &[], body)), [(placeholder.into(), kind)], "{body}");
    }
}

#[test]
fn a_replys_placeholder_is_listed_if_the_client_sent_its_value() {
    let body = r#"{"password":"sesame"}"#;
    for (sent, places) in [("", &[][..]), (body, &["body.password", "reply.body"][..])] {
        let exchange = Exchange::new(request("POST /", &[], sent), reply(&[], &[body]));
        let redacted = Redactor::default().exchange(exchange);
        assert_eq!(Vec::from_iter(redacted.hidden.iter().map(|it| it.place.as_str())), places);
    }
}

#[test]
fn a_placeholder_that_does_not_look_like_one_is_listed_and_so_known_again() {
    let answer = reply(&[], &[r#"{"password":"ab","secret":"cd"}"#]);
    let redacted = Redactor::default().exchange(Exchange::new(request("GET /", &[], ""), answer));
    assert_eq!(text(redacted.response.body()), r#"{"password":"xx","secret":"xy"}"#);
    assert_eq!(Vec::from_iter(redacted.hidden.iter().map(|it| it.text.as_str())), ["xy"]);
    assert_eq!(Redactor::default().findings(&redacted), []);
}

/// Whether the first placeholder of each request has a check, once all are in one cassette.
fn have_checks(requests: impl IntoIterator<Item = Request>) -> Vec<bool> {
    let traffic = cassette(requests.into_iter().map(|sent| (sent, reply(&[], &[""]))));
    let redacted = Redactor::default().cassette(traffic);
    redacted.exchanges.iter().map(|exchange| exchange.hidden[0].check.is_some()).collect()
}

#[test]
fn credentials_of_one_length_get_checks_only_where_they_share_a_route() {
    let sent = |(line, key): (&str, &str)| request(line, &[("x-api-key", key)], "");
    assert_eq!(have_checks([("GET /a", "left"), ("GET /b", "west")].map(sent)), [false; 2]);

    let pairs = ["GET /a", "GET /b", "GET /c"].map(|line| [(line, "left"), (line, "west")]);
    assert_eq!(have_checks(pairs.concat().into_iter().map(sent)), [true; 6]);
}

#[test]
fn credentials_that_are_a_part_of_their_paths_get_checks() {
    let lines = ["GET /sk-Zq8Xk2Lp9Vw4Rt7Ym3Nb", "GET /sk-m3NbZq8Xk2Lp9Vw4Rt7Y"];
    assert_eq!(have_checks(lines.map(|line| request(line, &[], ""))), [true; 2]);
}

#[test]
fn the_summary_offers_to_keep_a_route_up_to_its_first_secret() {
    for (lines, route) in [
        (&["GET /users/list"][..], "/users/list"),
        (&["GET /v1/users/ada@acme.org/calls"][..], "/v1/users/*"),
        (&["GET /users/list", "GET /teams/list"][..], "/*"),
    ] {
        let answer = reply(&[], &["Ring +44 20 7846 0358"]);
        let mut redactor = Redactor::default();
        redactor
            .cassette(cassette(lines.iter().map(|line| (request(line, &[], ""), answer.clone()))));
        let rows = redactor.summary().0.into_iter().filter(|row| row.what == "a phone number");
        assert_eq!(Vec::from_iter(rows.filter_map(|row| row.keep)), [route]);
    }
}
