//! What a name is enough to hide: in headers, URLs, forms and the fields of a JSON body.

use tabtape::cassette::{Exchange, Redactor};

use super::super::{reply, request, text};
use super::marked::{check, in_reply, in_request};

#[test]
fn a_urls_user_and_password_are_hidden_whatever_their_look() {
    check(&["https://«ada»:«sesame»@acme.org/", "/go/https://ada:sesame@relay"], |url| {
        let exchange = Exchange::new(request(&format!("GET {url}"), &[], ""), reply(&[], &[""]));
        Redactor::default().exchange(exchange).request.url.to_string()
    });
}

#[test]
fn a_signature_header_is_hidden_only_in_a_request() {
    let signed = [("x-signature", "Zq8Xk2Lp9V")];
    let exchange = Exchange::new(request("GET /", &signed, ""), reply(&signed, &[""]));
    let redacted = Redactor::default().exchange(exchange);
    assert_eq!(redacted.request.headers["x-signature"], "xxxxxxxxx1");
    assert_eq!(redacted.response.headers["x-signature"], "Zq8Xk2Lp9V");
}

#[test]
fn an_authorization_keeps_its_scheme() {
    check(&["Bearer «sesame»", "AWS4-HMAC «sesame»", "«open! sesame»"], |value| {
        let sent = request("GET /", &[("authorization", value)], "");
        let redacted = Redactor::default().exchange(Exchange::new(sent, reply(&[], &[""])));
        text(&redacted.request.headers["authorization"])
    });
}

#[test]
fn a_body_that_is_labelled_a_form_is_read_as_one_unless_it_is_json() {
    in_request(
        &[("content-type", "application/x-www-form-urlencoded")],
        &["password=«sesame»&theme=dark", "token=«Hello»&q=a", r#"{"password":"«sesame»"}"#],
    );
}

#[test]
fn a_body_that_is_labelled_data_may_start_with_anything() {
    let guarded = r#"while(1);{"password":"«sesame»"}"#;
    in_reply("/", &[("content-type", "application/json")], &[guarded]);
    let padded = format!(":{}\n\ndata: {{\"password\":\"«sesame»\"}}\n\n", " ".repeat(300));
    in_reply("/", &[("content-type", "text/event-stream")], &[&padded]);
    in_reply("/", &[], &[r#"while(1);{"password":"sesame"}"#]);
}

#[test]
fn a_request_sends_a_credential_where_a_reply_may_have_a_label_or_a_link() {
    in_request(&[], &[r#"{"password":"«Too short»"}"#, r#"{"token":"«Hello»"}"#]);
    in_reply(
        "/",
        &[],
        &[
            r#"{"password":"Too short"}"#,
            r#"{"password":"required"}"#,
            r#"{"secret":"https://acme.org/vault"}"#,
            r#"{"token":"Hello"}"#,
            r#"{"password":"«correct horse battery»"}"#,
            r#"{"authorization":"Bearer «sesame»"}"#,
            r#"{"cookie":"a=«one»; b=«three»"}"#,
        ],
    );
}

#[test]
fn a_reply_that_repeats_a_sent_credential_loses_it_however_plain() {
    check(&[r#"{"password":"«Too short»","token":"«Hello»","secret":"Ada Kin"}"#], |body| {
        let sent = r#"{"password":"Too short","token":"Hello","nickname":"Ada Kin"}"#;
        let exchange = Exchange::new(request("POST /", &[], sent), reply(&[], &[body]));
        text(Redactor::default().exchange(exchange).response.body())
    });
}

#[test]
fn of_the_suspects_only_token_may_hold_a_chosen_password() {
    in_reply("/", &[], &[r#"{"token":"«hunter2»"}"#, r#"{"stop_token":"hunter2"}"#]);
}

#[test]
fn a_number_is_a_credential_if_it_is_whole_and_has_four_digits() {
    in_request(
        &[],
        &[
            r#"{"password":«1234»}"#,
            r#"{"password":123}"#,
            r#"{"password":12.5}"#,
            r#"{"token":1234}"#,
        ],
    );
}

#[test]
fn words_under_signature_are_a_letters_ending() {
    in_request(
        &[],
        &[
            r#"{"signature":"«5ig»"}"#,
            r#"{"signature":"Best wishes"}"#,
            r#"{"signature":"Best,\nAda"}"#,
        ],
    );
}

#[test]
fn a_phone_field_holds_seven_digits_and_no_word() {
    in_request(
        &[],
        &[r#"{"phone":"«555 0143»"}"#, r#"{"phone":"555 014"}"#, r#"{"phone":"model 5550143"}"#],
    );
}

#[test]
fn a_name_counts_for_nothing_anywhere_inside_content() {
    in_request(
        &[],
        &[
            r#"{"messages":[{"form":{"password":"sesame"}}]}"#,
            r#"{"input":[{"password":"sesame"}]}"#,
            r#"{"output":[{"password":"sesame"}]}"#,
            r#"{"input":{"password":"«sesame»"}}"#,
            r#"{"logins":[{"password":"«sesame»"}]}"#,
        ],
    );
}

#[test]
fn a_profile_is_the_holders_only_in_the_top_two_levels() {
    in_request(&[], &[r#"{"a":{"nickname":"«Ada»"}}"#, r#"{"a":{"b":{"nickname":"Ada"}}}"#]);
}

#[test]
fn an_object_that_is_named_a_credential_holds_it_under_value_or_key() {
    in_request(
        &[],
        &[
            r#"{"secret":{"value":"«Zq8Xk2Lp9V»"}}"#,
            r#"{"secret":{"key":"«Zq8Xk2Lp9V»"}}"#,
            r#"{"secret":{"key":"database"}}"#,
            r#"{"secret":{"label":"Zq8Xk2Lp9V"}}"#,
            r#"{"entity":{"key":"Zq8Xk2Lp9V"}}"#,
        ],
    );
}

#[test]
fn every_text_in_a_private_field_is_hidden_whatever_its_own_name() {
    in_reply(
        "/",
        &[],
        &[
            r#"{"user_info":{"motto":"«Onward»","visits":4711},"plan":"free"}"#,
            r#"{"user_info":{"invite_token":"«friend»"}}"#,
            r#"{"user_info":{"uid":"«u_8f3a»"}}"#,
            r#"{"user_info":{"nickname":"«Sample Guy»"}}"#,
            r#"{"user_info":{"secret":"«Afraid of moths»"}}"#,
            r#"{"user_info":{"phone":{"note":"«Ask Bob»"}}}"#,
            r#"{"user_info":{"phone":4711}}"#,
            r#"{"user_info":{"team":{"user_id":«31415826»}}}"#,
        ],
    );
}

#[test]
fn a_private_tools_result_is_tied_to_its_call_by_an_id_alone() {
    let call = r#"{"type":"tool","id":"c1","name":"memory_search"}"#;
    in_request(
        &[],
        &[
            &format!(r#"[{call},{{"type":"tool","call_id":"c1","output":"«My street»"}}]"#),
            &format!(r#"[{call},{{"type":"tool","call_id":"c2","output":"Sunny"}}]"#),
        ],
    );
}

#[test]
fn a_secret_reply_in_json_keeps_its_names() {
    in_reply("/chat/sign-key", &[], &["«sesame»", r#"{"data":"«sesame»"}"#]);
}

#[test]
fn a_private_reply_keeps_the_references_of_reacts_flight_format() {
    in_reply(
        "/newtab",
        &[],
        &[
            r#"0:["$","$@1","$undefined","«My trip»"]"#,
            r#"0:["$abcdefghijklmn","«$abcdefghijklmno»"]"#,
            r#"0:["«$$5 lunch»","«$$500»","«$5 lunch»"]"#,
        ],
    );
}

#[test]
fn a_private_replys_text_rows_are_hidden_unless_they_are_tiny_or_a_new_sessions_id() {
    in_reply(
        "/newtab",
        &[],
        &[
            "1:\"«My trip»\"\n2:ab\n3:«abc»\n«More of it»",
            "1:\"3f2b8c1e-5a4d-4e6f-9b7a-1c2d3e4f5a6b\"",
        ],
    );
}
