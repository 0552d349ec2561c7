//! Where else a secret is replaced, once it is known.

use tabtape::cassette::{Exchange, Redactor, Rules};

use super::super::{reply, request, text};
use super::marked::{check, in_text};

#[track_caller]
fn knowing(secret: &str, texts: &[&str]) {
    check(texts, |raw| Redactor::new(Rules::default().with_secret(secret)).text(raw));
}

#[test]
fn a_secret_of_under_twelve_characters_is_found_only_as_a_whole_word() {
    knowing("hunter2027a", &["(«hunter2027a»)", "myhunter2027a", "hunter2027ab"]);
    knowing("hunter2027ab", &["my«hunter2027ab»cd"]);
}

#[test]
fn a_number_is_not_found_inside_another() {
    knowing(
        "31415826",
        &[
            "is «31415826».",
            "No.«31415826»",
            "user«31415826»s",
            "731415826",
            "31415826f",
            "0.31415826",
            "31415826.5",
        ],
    );
}

#[test]
fn a_secret_does_not_start_inside_an_escape() {
    knowing("newton22", &[r"line\newton22", r"line\n«newton22»"]);
    knowing("hunter22", &[r"C:\«hunter22»"]);
}

#[test]
fn a_secret_that_is_named_late_in_an_exchange_is_hidden_early_in_it() {
    let sent = request("POST /", &[], "Is it hunter2?");
    let exchange = Exchange::new(sent, reply(&[], &[r#"{"password":"hunter2"}"#]));
    assert_eq!(text(&Redactor::default().exchange(exchange).request.body), "Is it xxxxxx1?");
}

#[test]
fn what_is_learnt_from_one_exchange_is_hidden_in_later_text() {
    let mut redactor = Redactor::default();
    let sent = request("POST /", &[], r#"{"password":"hunter2"}"#);
    redactor.learn(&Exchange::new(sent, reply(&[], &[""])));
    assert_eq!(redactor.text("Is it hunter2?"), "Is it xxxxxx1?");
}

#[test]
fn of_a_given_cookie_header_the_logins_are_sought_and_the_settings_are_not() {
    let knowing_cookie = |header, text| {
        check(&[text], |raw| Redactor::new(Rules::default().with_cookie(header)).text(raw));
    };
    knowing_cookie("sid=hunter2; theme=dark2027", "«hunter2» dark2027");
    knowing_cookie("Zq8Xk2Lp9V; layout=m3Nb6Hc1Jd", "«Zq8Xk2Lp9V» m3Nb6Hc1Jd");
    knowing_cookie("dark2027; theme=light", "dark2027");
}

#[test]
fn the_escaped_quotes_around_a_cookies_value_are_no_part_of_it() {
    in_text(&[r#"{"cookie":"sid=\"«sesame!»\""} and «sesame!»"#]);
}

#[test]
fn rules_do_not_show_their_secrets_when_debugged() {
    assert_eq!(format!("{:?}", Rules::default().with_secret("hunter2")), "Rules { .. }");
}
