//! When a name that is gone and one that is new are told as one change.

use super::{changes, check, events, flow, json};

#[test]
fn each_field_that_is_the_only_one_of_its_shape_is_renamed() {
    check(
        json(r#"{"a":1,"b":"text"}"#),
        json(r#"{"c":1,"d":"text"}"#),
        &["Breaking: field a is renamed to c", "Breaking: field b is renamed to d"],
    );
}

#[test]
fn two_fields_of_one_shape_leave_a_rename_in_doubt() {
    check(
        json(r#"{"a":1,"b":1}"#),
        json(r#"{"c":1}"#),
        &["Breaking: field a is gone", "Breaking: field b is gone", "Additive: field c is new"],
    );
}

#[test]
fn a_lone_change_is_a_rename_if_the_type_and_the_members_names_stay() {
    let old = || json(r#"{"a":{"n":1}}"#);
    check(old(), json(r#"{"b":{"n":"text"}}"#), &["Breaking: field a is renamed to b"]);

    let unrelated = ["Breaking: field a is gone", "Additive: field b is new"];
    check(old(), json(r#"{"b":{"m":1}}"#), &unrelated);
    check(json(r#"{"a":1}"#), json(r#"{"b":"text"}"#), &unrelated);
}

#[test]
fn beside_another_change_a_rename_needs_the_very_same_shape() {
    check(
        json(r#"{"a":{"n":1}}"#),
        json(r#"{"b":{"n":"text"},"c":true}"#),
        &["Breaking: field a is gone", "Additive: field b is new", "Additive: field c is new"],
    );
}

#[test]
fn a_namesake_of_another_type_is_no_move() {
    check(
        json(r#"{"id":"a"}"#),
        json(r#"{"data":{"id":1}}"#),
        &["Breaking: field id is gone", "Additive: field data is new"],
    );
}

#[test]
fn no_event_is_renamed_to_an_occasional_one() {
    check(
        events(&["start", "done"]),
        events(&["start", "thought"]),
        &["Breaking: event done is gone"],
    );
}

#[test]
fn among_more_than_32_new_names_none_is_a_rename() {
    let renames = |count: usize| {
        let [old, new] = ["old", "new"].map(|name| {
            let all = Vec::from_iter((0..count).map(|n| format!(r#"{name}{n} {{"key{n}":1}}"#)));
            flow(events(&Vec::from_iter(all.iter().map(String::as_str))))
        });
        changes(&[old], &[new]).iter().filter(|change| change.contains("is renamed")).count()
    };
    assert_eq!(renames(32), 32);
    assert_eq!(renames(33), 0);
}
