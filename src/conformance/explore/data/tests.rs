//! What the strategies for data come up with.

use std::collections::BTreeSet;

use proptest::strategy::Just;
use serde_json::Value;

use super::{EDGES, arguments, list, long_text, name, numbers};
use crate::conformance::explore::tests::drawn;

/// The JSON reader is not exact for every float, and that must never be blamed on a target.
#[test]
fn each_number_is_read_back_as_itself() {
    for number in numbers() {
        assert_eq!(serde_json::from_str::<Value>(&number.to_string()).unwrap(), number);
    }
}

#[test]
fn numbers_lie_just_past_what_each_narrower_type_can_hold() {
    let numbers = numbers();
    let past_unsigned = [-1, i64::from(u32::MAX) + 1];
    let past_signed = [i64::from(i32::MIN) - 1, i64::from(i32::MAX) + 1];
    let past_floats = [-9_007_199_254_740_993, 9_007_199_254_740_993];
    for integer in [past_unsigned, past_signed, past_floats].concat() {
        assert!(numbers.contains(&integer.into()), "{integer}");
    }
    assert!(numbers.iter().any(|number| number.is_f64() && number.as_f64() < Some(0.0)));
}

/// How far `size` is past the nearest edge.
fn past_an_edge(size: usize) -> isize {
    let distances = EDGES.iter().map(|&edge| size as isize - edge as isize);
    distances.min_by_key(|distance| distance.abs()).unwrap()
}

#[test]
fn a_long_text_ends_close_to_either_side_of_an_edge() {
    let texts = drawn(&long_text(), 400);
    let ending_in = |filler: &str| {
        let run = filler.repeat(20);
        Vec::from_iter(texts.iter().filter(|text| text.ends_with(&run)))
    };
    let narrow = BTreeSet::from_iter(ending_in("x").iter().map(|text| past_an_edge(text.len())));
    assert_eq!((narrow.first(), narrow.last()), (Some(&-3), Some(&3)));

    let wide = ending_in("雨");
    assert!(!wide.is_empty());
    for text in wide {
        // The edge is one of bytes or of characters, and the last character may not fit.
        let distances = [text.len(), text.chars().count()].map(past_an_edge);
        assert!(distances.iter().any(|distance| (-5..=3).contains(distance)), "{distances:?}");
    }
}

#[test]
fn a_list_sometimes_repeats_an_item_if_it_has_one() {
    let lists = |length| BTreeSet::from_iter(drawn(&list(Just('a'), length, length), 50));
    assert_eq!(lists(1), [vec!['a'], vec!['a', 'a']].into());
    assert_eq!(lists(0), [vec![]].into());
}

#[test]
fn some_arguments_nest_lists_and_objects_deep_within_each_other() {
    let is_deep = |value: &Value| value.to_string().contains(&r#"[{"a":{"a":"#.repeat(3));
    assert!(drawn(&arguments(), 150).iter().any(is_deep));
}

#[test]
fn names_include_those_that_mean_something_to_javascript() {
    assert!(drawn(&name(), 200).contains(&"__proto__".to_owned()));
}
