//! Secrets that show by their form alone, and their lookalikes.

use super::marked::in_text;

#[test]
fn a_vendors_key_is_a_word_of_its_own() {
    in_text(&[
        "see «sk-Zq8Xk2Lp9Vw4Rt7Ym3Nb»",
        "see task-Zq8Xk2Lp9Vw4Rt7Ym3Nb",
        "see job_sk-Zq8Xk2Lp9Vw4Rt7Ym3Nb",
        "see «AKIAZQ8XK2LP9VW4RT7Y»",
        "see AKIAZQ8XK2LP9VW4RT7YM",
    ]);
}

#[test]
fn a_keys_prefix_after_forty_characters_of_base64_is_a_coincidence() {
    in_text(&[
        "Jd5Fg0KsZq8Xk2Lp9Vw4Rt7Ym3Nb6Hc1Jd5Fg0K/hf_Zq8Xk2Lp9Vw4Rt7Ym3Nb",
        "d5Fg0KsZq8Xk2Lp9Vw4Rt7Ym3Nb6Hc1Jd5Fg0K/«hf_Zq8Xk2Lp9Vw4Rt7Ym3Nb»",
        "/home/someone/projects/assistant/settings/«hf_Zq8Xk2Lp9Vw4Rt7Ym3Nb»",
    ]);
}

fn private_key(lines: &str) -> String {
    let first = "Zq8Xk2Lp9Vw4Rt7Ym3Nb6Hc1Jd5Fg0KsZq8Xk2Lp";
    format!("-----BEGIN PRIVATE KEY-----\n«{first}»{lines}\n-----END PRIVATE KEY-----")
}

#[test]
fn a_short_line_inside_a_private_key_is_hidden_if_it_is_long_enough_to_look_generated() {
    in_text(&[
        private_key("\n«m3Nb6Hc1Jd5Fg0Ks»\n«Qm9keTE=»"),
        private_key("\nm3Nb6Hc1Jd5Fg0K\n«Qm9keTE=»"),
        private_key("\nComment: internationalisation\n«Qm9keTE=»"),
    ]);
}

#[test]
fn a_private_key_ends_at_a_gap_of_over_160_bytes() {
    let gap = " ".repeat(160);
    in_text(&[private_key(&format!("{gap}«Qm9keTE=»")), private_key(&format!("{gap} Qm9keTE="))]);
}

#[test]
fn a_urls_password_is_neither_its_user_nor_a_port() {
    in_text(&[
        "amqp://guest2:«hunter2»@broker",
        "amqp://guest2:guest2@broker",
        "amqp://ada:«2027hunter»@broker",
        "amqp://ada:«#hunter2»@broker",
        "http://relay:8080?to=ada@broker",
    ]);
}

#[test]
fn an_international_number_has_the_digits_that_its_country_needs() {
    in_text(&[
        "on «+1 202 555 0143»",
        "on +1 202 555 014",
        "on +1 202 555 01434",
        "on «+44207846035»",
        "on +4420784603",
        "on «+45 3212 3456»",
        "on «+44 (20) 7846 0358»",
        "on +44 20) 7846 0358",
    ]);
}

#[test]
fn a_sum_a_decimal_or_a_date_is_no_phone_number() {
    in_text(&["n+44207846035", "f(n)+44207846035", "by +44207846035.5", "+2027-01-02 103 rows"]);
}

#[test]
fn an_at_sign_counts_only_inside_the_authority_of_its_own_url() {
    in_text(&[
        "see ssh://build or ask «ada@acme.org»",
        "ssh://build,«ada@acme.org»",
        "ssh://ada@acme.org/repository@main",
        "ssh://ada@acme.org or @ada",
    ]);
}
