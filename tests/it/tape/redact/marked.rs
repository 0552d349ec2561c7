//! Checks texts in which each secret is marked, as in `password: «hunter2»`.
//!
//! Every character between the marks must change, but for separators, and no other may. So a
//! secret here has no character that its placeholder has in the same place, such as an `x`.

use tabtape::cassette::{Exchange, Redactor};

use super::super::{Pairs, reply, request, text};

/// What a placeholder keeps of its secret.
const SEPARATORS: &str = " \t\n-_.@:/+=%&?,;\"'\\<>{}[]";

/// Checks what `redact` makes of each text, and shows each changed character as `█`.
#[track_caller]
pub fn check(texts: &[impl AsRef<str>], redact: impl Fn(&str) -> String) {
    let mut faults = Vec::new();
    for marked in texts.iter().map(AsRef::as_ref) {
        let raw = marked.replace(['«', '»'], "");
        let redacted = redact(&raw);
        assert_eq!(redacted.len(), raw.len(), "{marked}");
        let show = |(old, new)| if old == new { old } else { '█' };
        let actual = String::from_iter(raw.chars().zip(redacted.chars()).map(show));
        let expected = blacked_out(marked);
        if actual != expected {
            faults.push(format!("expected {expected:?}\n   found {actual:?}"));
        }
    }
    assert!(faults.is_empty(), "\n{}", faults.join("\n"));
}

fn blacked_out(marked: &str) -> String {
    let mut shown = String::new();
    let mut is_secret = false;
    for character in marked.chars() {
        match character {
            '«' | '»' => is_secret = character == '«',
            _ if is_secret && !SEPARATORS.contains(character) => shown.push('█'),
            _ => shown.push(character),
        }
    }
    shown
}

#[track_caller]
pub fn in_text(texts: &[impl AsRef<str>]) {
    check(texts, |raw| Redactor::default().text(raw));
}

#[track_caller]
pub fn in_request(headers: Pairs, bodies: &[&str]) {
    check(bodies, |raw| {
        let exchange = Exchange::new(request("POST /", headers, raw), reply(&[], &[""]));
        text(&Redactor::default().exchange(exchange).request.body)
    });
}

#[track_caller]
pub fn in_reply(path: &str, headers: Pairs, bodies: &[&str]) {
    check(bodies, |raw| {
        let exchange =
            Exchange::new(request(&format!("GET {path}"), &[], ""), reply(headers, &[raw]));
        text(Redactor::default().exchange(exchange).response.body())
    });
}
