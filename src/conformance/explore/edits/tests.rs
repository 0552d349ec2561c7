//! Which edits are proposed, and what they do.

use std::ops::Range;

use serde_json::json;

use super::{Edit, coarse, fine, rearrangements, repeats, stretches, with_landmarks};
use crate::conformance::explore::tests::{ROUTE, scenario, yaml};

/// Sets the whole document to `value`, which is given in YAML.
fn set(value: &str) -> Edit {
    Edit::Set(String::new(), yaml(value))
}

fn remove(stretch: Range<usize>) -> Edit {
    Edit::Remove(String::new(), stretch)
}

#[test]
fn a_field_can_be_removed_and_a_key_is_replaced_along_with_its_equals() {
    let calling = |arguments: &str| {
        scenario(&format!("turn: {{ say: [{{ name: f, arguments: {{ {arguments} }} }}] }}"))
    };
    let document = calling("a: b, b: c").document();
    let removal = Edit::Remove("/0/turn/say/0/arguments".to_owned(), 0..1);
    assert_eq!(removal.apply(ROUTE, &document), Some(calling("b: c")));
    let replacement = Edit::Replace("b".into(), "okapi".into());
    assert_eq!(replacement.apply(ROUTE, &document), Some(calling("a: okapi, okapi: c")));
}

#[test]
fn each_awkward_text_of_a_prompt_gets_an_unused_word_as_its_landmark() {
    let plain =
        scenario("{ request: { system: '', user: [okapi, '$&', '%'] }, turn: { say: [a] } }");
    let marked = scenario(
        "{ request: { system: '', user: [okapi, 'quokka$&', 'wombat%'] }, turn: { say: [a] } }",
    );
    assert_eq!(with_landmarks(&plain), Some(marked));
}

#[test]
fn each_repeated_text_or_list_and_each_key_is_replaced_once_unless_it_is_a_word() {
    let document = yaml("[[a], [a], a, 1, 1, [], [], b, gecko, gecko, { k: c, ibex: d }]");
    let expected = ["[a]", "a", "k"].map(|old| Edit::Replace(yaml(old), "okapi".into()));
    assert_eq!(repeats(&document, "okapi"), expected);
}

#[test]
fn a_value_is_emptied_or_made_a_word_or_loses_a_part_or_gives_way_to_one() {
    let edits = |value| coarse("", &yaml(value), "okapi");
    assert_eq!(edits("a"), [set("okapi")]);
    assert_eq!(edits("gecko"), []);
    assert_eq!(edits("null"), []);
    assert_eq!(edits("[7]"), [set("[]"), set("[1]"), set("7")]);
    assert_eq!(edits("[a]"), [set("[]"), set("a")]);
    assert_eq!(edits("{ k: a, l: b }"), [remove(0..1), remove(1..2), set("a"), set("b")]);
    assert_eq!(
        edits("[a, b]"),
        [set("[]"), set("[okapi]"), set("[ab]"), remove(0..1), remove(1..2), set("a"), set("b")]
    );
}

#[test]
fn a_number_up_to_a_mebibyte_is_lowered_by_half_and_then_by_ever_less() {
    assert_eq!(fine("", &json!(8)), [set("4"), set("6"), set("7")]);
    assert_eq!(fine("", &json!(1_048_576))[0], set("524288"));
    assert_eq!(fine("", &json!(1_048_577)), []);
}

#[test]
fn a_short_text_is_cut_everywhere_and_a_long_one_at_its_ends_and_in_its_middle() {
    assert_eq!(Vec::from_iter(stretches(4)), [0..2, 2..4, 0..1, 1..2, 2..3, 3..4]);
    let single = |length| Vec::from_iter(stretches(length).filter(|stretch| stretch.len() == 1));
    assert_eq!(single(24).len(), 24);
    assert_eq!(single(25), [0..1, 12..13, 24..25]);
}

#[test]
fn each_text_of_a_request_is_tried_as_its_only_message() {
    let asking = |text| Edit::Set("/0/request".to_owned(), json!({ "user": text }));
    let two_texts = scenario("request: { system: a, history: [assistant: b] }");
    assert_eq!(rearrangements(&two_texts), [asking("a"), asking("b")]);
}

#[test]
fn a_wide_text_that_may_not_fit_a_packet_is_tried_as_one_split_character() {
    let split = yaml("{ user: é, split_body: inside_characters }");
    let split = Edit::Set("/0/request".to_owned(), split);
    for (text, is_tried) in
        [("é".repeat(700), false), ("é".repeat(700) + "x", true), ("x".repeat(1_401), false)]
    {
        let edits = rearrangements(&scenario(&format!("request: {{ user: {text} }}")));
        assert_eq!(edits.contains(&split), is_tried, "{} bytes", text.len());
    }
}
