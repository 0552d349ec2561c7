use super::{
    is_distinctive, is_generated, is_key_material, is_password, is_stand_in, is_strong_password,
    is_template,
};

#[track_caller]
fn check(test: fn(&[u8]) -> bool, passing: &[&str], failing: &[&str]) {
    let all = passing.iter().chain(failing).copied();
    assert_eq!(Vec::from_iter(all.filter(|text| test(text.as_bytes()))), passing);
}

#[test]
fn words_and_code_do_not_look_generated() {
    for text in [
        "getUserAuthenticationToken",
        "YOUR_API_KEY_HERE",
        "os.environ.get",
        "gpt-4o-mini-2024-07-18",
        "cl100k_base",
        "2027-01-02T10:00:00Z",
        "XMLHttpRequest",
        "sk-learn-pipeline-example",
        "a sentence with Zq8Xk2Lp9Vw4Rt7Y in it",
    ] {
        assert!(!is_generated(text.as_bytes()), "{text}");
    }
}

#[test]
fn nearly_all_random_text_looks_generated() {
    let mut state = 7u64;
    let mut random = |alphabet: &[u8]| {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        alphabet[(state >> 33) as usize % alphabet.len()]
    };
    let all = b"0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
    for (alphabet, length) in
        [(&all[..], 16), (&all[..36], 20), (&all[10..], 24), (&all[10..36], 32)]
    {
        let texts = (0..1000).map(|_| Vec::from_iter((0..length).map(|_| random(alphabet))));
        let missed = texts.filter(|text| !is_generated(text)).count();
        assert!(missed <= 15, "{missed} of 1000, with {} characters", alphabet.len());
    }
}

#[test]
fn a_shorter_text_needs_a_greater_share_of_odd_neighbours_to_look_generated() {
    check(is_generated, &["Zq8Xk2Lp"], &["Zq8Xk2L"]);
    check(is_generated, &["su2m4mer"], &["sum2mer4"]);
    check(is_generated, &["inter2nat4io5"], &["inter2nat4ion"]);
}

#[test]
fn sixteen_hex_digits_look_generated_even_if_they_spell_words() {
    check(is_generated, &["decadefacadebead"], &["decadefacadebed"]);
}

#[test]
fn one_random_part_of_twelve_characters_is_enough_unless_it_is_a_number() {
    check(
        is_generated,
        &["internationalisation-configuration-Zq8Xk2Lp9Vw4"],
        &["internationalisation-configuration-Zq8Xk2Lp9Vw", "order-1234567890123456"],
    );
}

#[test]
fn key_material_is_32_random_characters_of_base64_in_both_cases() {
    check(
        is_key_material,
        &["Zq8Xk2Lp9Vw4Rt7Ym3Nb6Hc1Jd5Fg0Ks", "Zq8Xk2Lp9Vw4Rt7Ym3Nb6Hc1Jd5+/-_="],
        &[
            "Zq8Xk2Lp9Vw4Rt7Ym3Nb6Hc1Jd5Fg0K",
            "Zq8Xk2Lp9Vw4Rt7Ym3Nb6Hc1Jd5Fg0K!",
            "zq8xk2lp9vw4rt7ym3nb6hc1jd5fg0ks",
            "ZQ8XK2LP9VW4RT7YM3NB6HC1JD5FG0KS",
            "InternationalisationConfiguration",
        ],
    );
}

#[test]
fn a_password_has_six_characters_and_more_than_letters() {
    check(
        is_password,
        &["abc123", "sesame!", "123456"],
        &["abc12", "12345", "sesame", "my-sesame", "room 101", "${DB_PASS1}", "your_pass1"],
    );
}

#[test]
fn three_longer_words_are_a_password_unless_they_read_as_prose() {
    check(
        is_password,
        &["correct horse battery", "Correct-horse-battery", "red-hen-ran"],
        &[
            "Correct horse battery",
            "correct-horse",
            "correct-ox-battery",
            "open the door",
            "correct horse batt3ry",
        ],
    );
}

#[test]
fn a_strong_password_has_eight_characters_of_three_kinds() {
    check(
        is_strong_password,
        &["Summer27", "summer27!", "Summertime!"],
        &["Summer2", "summer2027", "summer-2027", "summer(2027)", "Your-Pass1"],
    );
}

#[test]
fn a_stand_in_is_a_template_or_has_a_telling_word_and_nothing_random() {
    check(
        is_stand_in,
        &["<key>", "YOUR_KEY", "incorrect!"],
        &["sesame", "yourself", "null-Zq8Xk2Lp9Vw4Rt7Y"],
    );
}

#[test]
fn variables_and_masked_values_are_templates() {
    check(
        is_template,
        &["${KEY}", "$(cat key)", "#{key}", "%(key)s", "{{ key }}-1", "$KEY", "$Zq8Xk_2Lp9V"],
        &["$Zq8Xk2Lp9V", "#1 fan", "100%"],
    );
    check(is_template, &["sk-***4Rt7", "sk-...4Rt7"], &["sk-**4Rt7", "sk-..4Rt7"]);
}

#[test]
fn a_value_is_distinctive_by_its_mix_of_characters_or_by_its_length() {
    check(
        is_distinctive,
        &["hunter2", "sesame!", "123456", "ZqXkLpVwRt"],
        &["abc12", "12345", "moonlight", "my-sesame", "${HOME_1}"],
    );
    check(is_distinctive, &["internationalise"], &["internationally"]);
    check(is_distinctive, &["open-my-door"], &["open-a-door"]);
}
