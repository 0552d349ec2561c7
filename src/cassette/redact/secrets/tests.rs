use super::{Class, Reason, SecretKind, Secrets};

fn named() -> Reason {
    Reason::field(b"name")
}

/// Whether `step` says that earlier traffic has to be redacted again.
fn revises<T>(secrets: &mut Secrets, step: impl FnOnce(&mut Secrets) -> T) -> bool {
    let before = secrets.revision;
    step(secrets);
    assert!(secrets.revision >= before);
    secrets.revision > before
}

/// The mentions of known secrets in `text`, each with its kind.
fn mentions<'a>(secrets: &mut Secrets, text: &'a str) -> Vec<(&'a str, SecretKind)> {
    let mut edits = Vec::new();
    secrets.find(text.as_bytes(), 0, &mut edits);
    edits.iter().map(|edit| (&text[edit.span()], edit.kind)).collect()
}

#[test]
fn only_news_about_a_value_revises_earlier_traffic() {
    let mut secrets = Secrets::default();
    for (class, reason, is_news) in [
        (Class::Opaque, named(), true),
        (Class::Opaque, named(), false),
        (Class::Credential, named(), true),
        (Class::Opaque, named(), false),
        // A plain word is sought only once it is given.
        (Class::Credential, Reason::Given("KEY".into()), true),
        (Class::Credential, Reason::Given("KEY".into()), false),
    ] {
        let learn = |secrets: &mut Secrets| secrets.learn(b"moonlight", class, &reason);
        assert_eq!(revises(&mut secrets, learn), is_news, "{class:?} by {reason}");
    }
}

#[test]
fn keeping_a_value_revises_earlier_traffic_once() {
    let mut secrets = Secrets::default();
    let number = secrets.learn(b"Ada", Class::Identity, &named()).unwrap();
    assert!(revises(&mut secrets, |secrets| secrets.keep(number)));
    assert!(!revises(&mut secrets, |secrets| secrets.keep(number)));
}

#[test]
fn a_substitute_revises_earlier_traffic_whenever_it_changes() {
    let mut secrets = Secrets::default();
    for (replacement, is_news) in [(b"bbbbbb", true), (b"bbbbbb", false), (b"cccccc", true)] {
        let substitute =
            |secrets: &mut Secrets| secrets.substitute(b"aaaaaa", replacement, &named());
        assert_eq!(revises(&mut secrets, substitute), is_news);
    }
}

#[test]
fn a_signature_or_a_patterns_match_is_no_discovery() {
    for (class, reason, discoveries) in [
        (Class::Credential, named(), 1),
        (Class::Signature, named(), 0),
        (Class::Credential, Reason::Pattern("an API key".into()), 0),
        (Class::Identity, Reason::Address, 0),
    ] {
        let mut secrets = Secrets::default();
        secrets.learn(b"Zq8Xk2Lp9Vw4Rt7Y", class, &reason);
        assert_eq!(secrets.discoveries, discoveries, "{class:?} by {reason}");
    }
}

#[test]
fn only_a_named_identity_is_sought_in_other_letter_cases() {
    for (class, reason, count) in [
        (Class::Identity, named(), 3),
        (Class::Identity, Reason::Pattern("a ticket".into()), 1),
        (Class::Credential, named(), 1),
    ] {
        let mut secrets = Secrets::default();
        secrets.learn(b"Ada1815", class, &reason);
        let found = mentions(&mut secrets, "Ada1815 ada1815 ADA1815");
        assert_eq!(found.len(), count, "{class:?} by {reason}");
    }
}

#[test]
fn a_cookies_value_is_personal_where_else_it_is_mentioned() {
    let value = "Zq8Xk2Lp9Vw4Rt7Y";
    for (class, kind) in
        [(Class::Opaque, SecretKind::Personal), (Class::Credential, SecretKind::Credential)]
    {
        let mut secrets = Secrets::default();
        secrets.learn(value.as_bytes(), class, &named());
        assert_eq!(mentions(&mut secrets, value), [(value, kind)]);
    }
}

#[test]
fn a_secret_inside_a_longer_one_is_no_mention_of_its_own() {
    let mut secrets = Secrets::default();
    secrets.learn(b"hunter2", Class::Credential, &named());
    secrets.learn(b"old-hunter2", Class::Credential, &named());
    assert_eq!(
        mentions(&mut secrets, "old-hunter2 hunter2"),
        [("old-hunter2", SecretKind::Credential), ("hunter2", SecretKind::Credential)]
    );
}

#[test]
fn a_secret_of_over_16_kib_is_not_sought() {
    for (length, count) in [(16_384, 1), (16_385, 0)] {
        let value = format!("{:a<length$}", "hunter2");
        let mut secrets = Secrets::default();
        secrets.learn(value.as_bytes(), Class::Credential, &named());
        assert_eq!(mentions(&mut secrets, &value).len(), count);
    }
}

#[test]
fn a_shape_with_no_serial_number_left_gives_plain_filler() {
    let mut secrets = Secrets::default();
    let placeholders = ('а'..='ѐ').map(|letter| {
        let number = secrets.learn(letter.to_string().as_bytes(), Class::Private, &named());
        String::from_utf8(secrets.placeholder(number.unwrap()).to_vec()).unwrap()
    });
    assert_eq!(String::from_iter(placeholders), String::from_iter(('×'..='ö').chain(['×'])));
}
