//! How far the search looks into binary data, base64, hex, escapes and deltas.

use base64::prelude::{BASE64_STANDARD_NO_PAD as BASE64, Engine};
use tabtape::cassette::{Exchange, Redactor, Rules};

use super::super::{reply, request};
use super::marked::in_text;

const ADDRESS: &str = "ada.king@acme.org";
const PLACEHOLDER: &str = "xxx.xxxx@xxx1.xxx";

/// Checks that a reply which `wrap` makes of `raw` is stored as the one it makes of `expected`.
#[track_caller]
fn check(wrap: impl Fn(&str) -> Vec<u8>, raw: &str, expected: &str) {
    let exchange = Exchange::new(request("GET /", &[], ""), reply(&[], &[wrap(raw)]));
    assert_eq!(Redactor::default().exchange(exchange).response.body(), wrap(expected));
}

fn binary(text: &str) -> Vec<u8> {
    [b"\xff\xfeab\x00cd\xff", text.as_bytes(), b"\xff"].concat()
}

fn escaped(text: &str, layers: usize) -> String {
    text.replace('@', &format!("%{}40", "25".repeat(layers - 1)))
}

#[test]
fn binary_data_is_searched_where_it_has_sixteen_bytes_of_text() {
    check(binary, "adaking@acme.org", "xxxxxxx@xxx1.xxx");
    check(binary, "adakin@acme.org", "adakin@acme.org");
    check(binary, "password:\thunter2", "password:\txxxxxx1");
}

#[test]
fn twelve_bytes_of_text_are_enough_in_under_64_bytes_of_base64() {
    let padded_to = |length| {
        move |text: &str| {
            let mut bytes = binary(text);
            bytes.resize(length, 0xff);
            BASE64.encode(bytes).into_bytes()
        }
    };
    check(padded_to(63), "ada@acme.org", "xxx@xxx1.xxx");
    check(padded_to(63), "al@acme.org", "al@acme.org");
    check(padded_to(64), "ada@acme.org", "ada@acme.org");
}

#[test]
fn a_png_file_keeps_its_personal_data_but_no_credential() {
    let png = |text: &str| [b"\x89PNG\xff", text.as_bytes()].concat();
    check(png, "by ada@acme.org, password: hunter2", "by ada@acme.org, password: xxxxxx1");
}

#[test]
fn six_layers_of_escapes_are_looked_through() {
    check(|text| escaped(text, 6).into_bytes(), ADDRESS, PLACEHOLDER);
    check(|text| escaped(text, 7).into_bytes(), ADDRESS, ADDRESS);
}

#[test]
fn binary_data_around_a_text_counts_as_a_layer() {
    check(|text| binary(&escaped(text, 5)), ADDRESS, PLACEHOLDER);
    check(|text| binary(&escaped(text, 6)), ADDRESS, ADDRESS);
}

#[test]
fn six_layers_of_base64_are_looked_through() {
    let encoded = |text: &str, layers| {
        (0..layers).fold(text.to_owned(), |inner, _| BASE64.encode(inner)).into_bytes()
    };
    check(|text| encoded(text, 6), ADDRESS, PLACEHOLDER);
    check(|text| encoded(text, 7), ADDRESS, ADDRESS);
}

#[test]
fn a_known_secret_is_found_at_any_offset_in_hex() {
    let mut redactor = Redactor::new(Rules::default().with_secret("hunter22"));
    for (before, after) in [("", ""), ("f", ""), ("2020", "f"), ("f2020", "20")] {
        let dump = |value| format!("dump {before}{}{after}", hex::encode(value));
        assert_eq!(redactor.text(&dump("hunter22")), dump("xxxxxxx1"));
    }
}

#[test]
fn deltas_that_are_bare_json_strings_are_joined_without_their_quotes() {
    in_text(&["data: \"to «ada@ac»\"\n\ndata: \"«me.org»\"\n\n"]);
}
