//! Credentials that code, configuration and prose name, and the code that only looks so.

use super::marked::in_text;

#[test]
fn a_quoted_cookie_header_loses_its_logins_and_generated_values() {
    in_text(&[
        "Cookie: sid=«hunter2»; theme=dark2027; auth=yes",
        "Cookie: visitor=«Zq8Xk2Lp9Vw4Rt7Y»",
    ]);
}

#[test]
fn only_key_is_read_together_with_the_word_before_it() {
    in_text(&[
        "The API key is «Zq8Xk2Lp9Vw4Rt7Y».",
        "The cache key is Zq8Xk2Lp9Vw4Rt7Y.",
        "In Cursor TOKEN=«Zq8Xk2Lp9Vw4Rt7Y»",
    ]);
}

#[test]
fn any_key_counts_if_it_is_a_setting_or_as_long_as_key_material() {
    in_text(&[
        "export MAPS_KEY=«Zq8Xk2Lp9Vw4Rt7Y»",
        "key = '«Zq8Xk2Lp9Vw4Rt7Y»'",
        "maps_key: «Zq8Xk2Lp9Vw4Rt7Y»",
        "google:\n  maps_key: «Zq8Xk2Lp9Vw4Rt7Y»",
        "key: Zq8Xk2Lp9Vw4Rt7Y",
        "see maps_key: Zq8Xk2Lp9Vw4Rt7Y",
        "see maps_key: «Zq8Xk2Lp9Vw4Rt7Ym3Nb6Hc1Jd5Fg0Ks»",
    ]);
}

#[test]
fn a_url_makes_more_names_and_values_count() {
    in_text(&[
        "open /back?code=«Zq8Xk2Lp9Vw4Rt7Y»",
        "exit code=Zq8Xk2Lp9Vw4Rt7Y",
        "see #code: Zq8Xk2Lp9Vw4Rt7Y",
        "open /maps?api_key=«hunter22»",
        "api_key=hunter22",
    ]);
}

#[test]
fn a_strong_password_counts_beside_a_credentials_name_but_not_a_suspects() {
    in_text(&["api_key = «Summer2027!»", "token = Summer2027!"]);
}

#[test]
fn a_name_may_be_the_end_of_a_path_in_an_attribute() {
    in_text(&["name: /production/shop/db_password\nvalue: «hunter2»"]);
}

#[test]
fn an_address_a_template_or_a_cursor_is_no_credential() {
    in_text(&[
        "token = 'https://acme.org/Zq8Xk2Lp9Vw4Rt7Y'",
        "token = './Zq8Xk2Lp9Vw4Rt7Y'",
        "token = '${Zq8Xk2Lp9Vw4Rt7Y}'",
        "token = 'next:Zq8Xk2Lp9Vw4Rt7Y'",
    ]);
}

#[test]
fn a_quoted_value_runs_to_its_closing_quote() {
    in_text(&[r#"setPassword("«Sum,mer2027»")"#, r#"password = "«+Summer2027»""#]);
}

#[test]
fn code_between_two_strings_is_no_value() {
    in_text(&[r#"join("?password=",typed2,"&a")"#, r#"line = "password="+typed2+";""#]);
}

#[test]
fn a_password_without_quotes_may_hold_marks_and_brackets() {
    in_text(&[
        "password=«hunter&22»",
        "password=«hunter.2027»",
        "password=«ab.Zq8Xk2Lp9Vw4Rt7Y»",
        "password=«Zq8(Xk2Lp9Vw4)Rt»",
        "password=«ZqXkLpVwRtYmNb(8Hc1Jd)»",
    ]);
}

#[test]
fn a_password_that_starts_a_form_ends_at_the_next_parameter() {
    in_text(&[
        "curl -d 'password=«hunter2»&user=ada' sends «hunter2»",
        "password=«Zq8&bk=2Lp9Vw4»",
        "password=«hunter2&Co=5»",
    ]);
}

#[test]
fn pwd_is_a_password_unless_it_is_the_shells_folder() {
    in_text(&["PWD=«hunter2»", "PWD=/home/u2/app", "password=«/hunter2»"]);
}

#[test]
fn a_call_or_a_variable_is_no_password() {
    in_text(&[
        "password=load(Zq8Xk2Lp9Vw4Rt7Y)",
        "password=readConfiguration(Zq8Xk2Lp9Vw4Rt7Y)",
        "password=settings.database_pw2",
        "token = Zq8Xk2Lp9Vw4Rt7Y(user)",
    ]);
}

#[test]
fn a_full_stop_or_bold_type_is_no_part_of_a_value() {
    in_text(&[
        "The password is «hunter2». Keep «hunter2» safe",
        "The password is **«hunter2»**. Keep «hunter2» safe",
        "**The password is «hunter2».** Keep «hunter2» safe",
        "The API key is **`«Zq8Xk2Lp9Vw4Rt7Y»`**",
        "Password: **Mandatory**",
        "Password: ****4Rt7Y2",
    ]);
}

#[test]
fn an_error_about_a_password_is_no_password() {
    in_text(&["Your password is incorrect!", "The password was wrong!", "Password: expired!"]);
}

#[test]
fn a_value_starts_within_256_bytes_of_its_name() {
    let spaces = " ".repeat(255);
    in_text(&[format!("password:{spaces}«hunter2»"), format!("password:{spaces} hunter2")]);
}
