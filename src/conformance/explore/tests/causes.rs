//! How a finding is named, and told from the others.

use crate::conformance::Failure;
use crate::conformance::explore::Finding;
use crate::conformance::explore::aspects::{Aspect, Aspects};
use crate::conformance::explore::finding::{Cause, first_to_shrink};
use crate::conformance::gateway::Place;

/// The aspects that are listed in `names`, where data is written as `kind@place`.
fn aspects(names: &'static str) -> Aspects {
    let aspect = |name: &'static str| match name.split_once('@') {
        Some((kind, "prompt")) => Aspect::Data(Place::Prompt, kind),
        Some((kind, "answer")) => Aspect::Data(Place::Answer, kind),
        Some((kind, _)) => Aspect::Data(Place::Arguments, kind),
        None if name == "streaming" => Aspect::Route(name.to_owned()),
        None => Aspect::Shape(name.to_owned()),
    };
    names.split_whitespace().map(aspect).collect()
}

fn failure(symptoms: &str) -> Failure {
    Failure { symptoms: symptoms.split(' ').map(str::to_owned).collect(), ..Failure::default() }
}

fn cause(symptoms: &str, needed: &'static str) -> Cause {
    Cause::new(aspects(needed), &failure(symptoms))
}

#[test]
fn a_file_is_named_by_its_gravest_symptom_and_the_hash_of_its_text() {
    // The SHA-256 of "abc" starts with ba7816.
    for (symptoms, expected) in [
        ("text", "text-ba7816"),
        ("CC-5 calls outcome=open", "hang-ba7816"),
        ("CC-5", "cc-5-ba7816"),
    ] {
        let finding = Finding {
            number: 1,
            title: String::new(),
            case: "abc".to_owned(),
            failure: failure(symptoms),
            is_refusal: false,
        };
        assert_eq!(finding.name(), expected);
    }
}

#[test]
fn a_title_gives_the_broken_promise_and_at_most_six_aspects() {
    for (symptoms, needed, expected) in [
        ("text crash", "", "The process lives"),
        ("CC-5", "streaming", "CC-5 holds, with streaming"),
        ("text", "tools HTML@answer", "The answer arrives exactly, with HTML in the answer; tools"),
        ("outcome=open", "a b c d e f g", "The reply ends, with a; b; c; d; e; f"),
    ] {
        assert_eq!(cause(symptoms, needed).title(), expected);
    }
}

#[test]
fn a_cause_explains_only_its_own_symptom_in_a_case_that_holds_all_of_it() {
    let known = cause("text", "HTML@answer tools");
    assert!(known.explains("text", &aspects("HTML@answer tools streaming")));
    assert!(!known.explains("text", &aspects("HTML@answer")));
    assert!(!known.explains("calls", &aspects("HTML@answer tools")));
}

#[test]
fn only_a_case_that_would_crash_or_hang_again_is_left_out() {
    for (symptom, held, is_left_out) in [
        ("crash", "tools usage", true),
        ("outcome=open", "tools", true),
        ("crash", "usage", false),
        ("text", "tools", false),
    ] {
        assert_eq!(cause(symptom, "tools").would_stall(&aspects(held)), is_left_out, "{symptom}");
    }
}

#[test]
fn causes_with_one_symptom_are_alike_if_one_holds_the_other() {
    for (first, second, are_alike) in [
        ("", "HTML@answer", true),
        ("tools", "tools usage", true),
        ("tools", "usage", false),
        ("HTML@answer", "Markdown@answer", false),
    ] {
        let (first, second) = (cause("text", first), cause("text", second));
        assert_eq!(first.is_like(&second), are_alike, "{first:?} {second:?}");
        assert_eq!(second.is_like(&first), are_alike, "{second:?} {first:?}");
    }
}

#[test]
fn causes_with_two_symptoms_are_alike_by_their_data_on_one_side_or_else_by_their_shapes() {
    for (first, second, are_alike) in [
        ("HTML@answer", "HTML@arguments tools", true),
        ("HTML@answer", "HTML@arguments numbers@arguments", true),
        ("HTML@answer", "HTML@prompt", false),
        ("HTML@answer", "Markdown@arguments", false),
        ("tools", "tools streaming", true),
        ("tools", "tools usage", false),
        ("tools", "tools HTML@answer", false),
        ("streaming", "streaming", false),
    ] {
        let (first, second) = (cause("text", first), cause("calls", second));
        assert_eq!(first.is_like(&second), are_alike, "{first:?} {second:?}");
        assert_eq!(second.is_like(&first), are_alike, "{second:?} {first:?}");
    }
}

#[test]
fn an_error_is_a_refusal_if_it_declines_something_or_is_for_the_answers_text_alone() {
    for (symptoms, status, needed, is_refusal) in [
        ("outcome=error", 400, "tools", true),
        ("outcome=error", 499, "HTML@prompt", true),
        ("outcome=error", 502, "HTML@answer streaming", true),
        ("outcome=error", 500, "HTML@prompt", false),
        ("outcome=error", 502, "HTML@answer tools", false),
        ("outcome=error", 400, "streaming", false),
        ("CC-5 outcome=error", 400, "tools", false),
    ] {
        let failure = Failure { status: Some(status), ..failure(symptoms) };
        assert_eq!(Cause::new(aspects(needed), &failure).is_refusal, is_refusal, "{needed}");
    }
}

#[test]
fn a_refusal_does_not_stand_for_a_fault() {
    let refusal = cause("outcome=error", "HTML@answer");
    let fault = cause("text", "HTML@answer");
    assert!(!refusal.is_like(&fault));
    assert!(refusal.is_like(&refusal));
    assert!(fault.is_like(&refusal));
}

#[test]
fn a_broken_rule_is_shrunk_first_and_then_the_gravest_symptom() {
    assert_eq!(first_to_shrink(&failure("crash CC-5").symptoms), Some("CC-5"));
    assert_eq!(first_to_shrink(&failure("text prompt").symptoms), Some("prompt"));
    assert_eq!(first_to_shrink(&[]), None);
}
