//! What seeded scenarios hold, and what they never do.

use std::collections::BTreeSet;

use proptest::strategy::{Just, Strategy};
use serde_json::{Value, json};

use super::{Generator, coarse_if_long, exchange, failure, false_start, turn};
use crate::conformance::explore::scenario::Exchange;
use crate::conformance::explore::tests::{self, capabilities, drawn, yaml};
use crate::fake::{Interruption, Piece, Point, Protocol, Rejoin};
use crate::replay::Fault;

#[test]
fn nothing_is_asked_that_the_target_does_not_declare() {
    let generator = Generator::new(&capabilities(json!({})), vec![Protocol::V1], 1);
    for exchange in (1..=300).flat_map(|number| generator.scenario(number).exchanges) {
        assert!(!exchange.offers_tools() && !exchange.is_cut(), "{exchange:?}");
        assert!(exchange.request.stop.is_empty() && !exchange.request.usage, "{exchange:?}");
    }
}

#[test]
fn turns_vary_in_their_output_and_their_delivery() {
    let turns = drawn(&turn(&capabilities(json!({}))), 100);
    assert!(turns.iter().any(|turn| !turn.thinking.is_empty()));
    assert!(turns.iter().any(|turn| turn.per_char));
    assert!(turns.iter().any(|turn| !turn.framing.is_empty()));
    assert!(turns.iter().any(|turn| !turn.chunks.is_empty()));
}

#[test]
fn a_mishap_is_a_refusal_or_a_cut_which_may_be_resumed_in_each_way() {
    let resumes = capabilities(yaml("features: [streaming_fake, resume]"));
    let mut rejoins = Vec::new();
    for turn in drawn(&failure(&resumes), 100) {
        if let Some(Interruption { at, end, rejoin, .. }) = turn.interrupt {
            assert!(matches!((at, end), (Point::Pieces(_), Some(_))), "{at:?} {end:?}");
            rejoins.push(rejoin);
        } else {
            let is_cut = matches!(turn.faults[..], [Fault::Cut(_) | Fault::End(_)]);
            assert!(is_cut || turn.tape.is_some(), "{turn:?}");
        }
    }
    for rejoin in [None, Some(Rejoin::Rest), Some(Rejoin::Repeat), Some(Rejoin::Snapshot)] {
        assert!(rejoins.contains(&rejoin), "{rejoin:?}");
    }
}

#[test]
fn some_stop_strings_match_the_answer_and_some_do_not() {
    let mut matches = BTreeSet::new();
    for exchange in drawn(&exchange(&capabilities(yaml("features: [stop]"))), 100) {
        let answer = exchange.prose().concat();
        matches.extend(exchange.request.stop.iter().map(|stop| answer.contains(stop)));
    }
    assert_eq!(matches, [false, true].into());
}

#[test]
fn a_false_start_ends_its_first_delta_with_up_to_half_of_the_tag() {
    let strategy = false_start(Just(Exchange::default()).boxed(), "<call>".to_owned());
    let after_the_word = |exchange: Exchange| {
        let Piece::Text(first) = &exchange.turn.say[0] else { panic!("{exchange:?}") };
        first.trim_start_matches(char::is_alphabetic).to_owned()
    };
    let starts = BTreeSet::from_iter(drawn(&strategy, 30).into_iter().map(after_the_word));
    assert_eq!(Vec::from_iter(starts), ["<", "<c", "<ca"]);
}

#[test]
fn an_answer_of_over_600_bytes_or_20_deltas_is_not_finely_cut() {
    let delivery = |say: Vec<String>| -> Value {
        let turn = json!({ "thinking": [""], "say": say, "per_char": true, "chunks": [600, 601] });
        let turn = coarse_if_long(tests::exchange(json!({ "turn": turn }))).turn;
        json!([turn.per_char, turn.chunks])
    };
    let fine = json!([true, [600, 601]]);
    let coarse = json!([false, [601]]);
    assert_eq!(delivery(vec!["x".repeat(600)]), fine);
    assert_eq!(delivery(vec!["x".repeat(601)]), coarse);
    assert_eq!(delivery(vec!["x".to_owned(); 19]), fine);
    assert_eq!(delivery(vec!["x".to_owned(); 20]), coarse);
}
