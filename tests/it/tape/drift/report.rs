//! A comparison as text.

use http::StatusCode;
use tabtape::cassette::drift::{Drift, Flow, Hints};
use tabtape::cassette::{Cassette, Response};

use super::super::{cassette, request};
use super::{events, flow, json};

fn shape(cassette: Cassette) -> Flow {
    Flow::of(&cassette, &Hints::default())
}

fn unchanged() -> Flow {
    shape(flow(json("{}")))
}

fn report<const OLD: usize, const NEW: usize>(
    old: [(&str, Flow); OLD],
    new: [(&str, Flow); NEW],
) -> String {
    let named = |(name, flow): (&str, Flow)| (name.to_owned(), flow);
    let old = old.map(named).into();
    let new = new.map(named).into();
    Drift::between(&old, &new, &Hints::default(), &|_| Vec::new()).to_string()
}

#[test]
fn changes_are_grouped_by_kind_and_then_by_route() {
    let chat = |stream: &[&str], status, refusal| {
        shape(cassette([
            (request("GET /chat", &[], ""), events(stream)),
            (request("GET /me", &[], ""), Response { status, ..json("") }),
            (request("GET /none", &[], ""), Response { status: StatusCode::GONE, ..json(refusal) }),
        ]))
    };
    let old = chat(&[r#"a {"room":1}"#, r#"b {"room":1}"#], StatusCode::CREATED, r#"{"why":""}"#);
    let new = chat(&[r#"a {"hall":1}"#, r#"b {"hall":1}"#, "c"], StatusCode::ACCEPTED, "{}");
    let text = report(
        [("chat", old), ("lost", unchanged()), ("retired", unchanged())],
        [("chat", new), ("lost", Flow::missing("it was not captured")), ("young", unchanged())],
    );
    insta::assert_snapshot!(text, @r"
    Breaking
      GET /chat
        field room of 2 events is renamed to hall
          events: a, b
          seen in: chat
      GET /me
        status 201 is now 202
          seen in: chat
      GET /none
        field why is gone (status 410)
          seen in: chat

    Additive
      GET /chat
        event c is new
          seen in: chat

    Inconclusive (a change, or only this once)
        flow has no traffic: it was not captured
          seen in: lost

    Not compared
      only in the new set: young
      only in the old set: retired

    Drift in 1 flow compared: 3 breaking, 1 additive, 1 inconclusive.
    ");
}

#[test]
fn one_old_flow_is_compared_only_with_its_namesake_among_several() {
    let grown = || shape(flow(json(r#"{"more":1}"#)));
    let text = report([("one", unchanged())], [("one", grown()), ("other", grown())]);
    insta::assert_snapshot!(text, @r"
    Additive
      GET /a
        field more is new
          seen in: one

    Not compared
      only in the new set: other

    Drift in 1 flow compared: 0 breaking, 1 additive.
    ");
}

#[test]
fn a_list_of_names_wraps_after_100_columns() {
    let listed = |first: &str, second: &str| {
        let old = [first, second, "c", "kept"].map(|name| (name, unchanged()));
        let text = report(old, [("kept", unchanged())]);
        Vec::from_iter(text.lines().skip(1).take(2).map(String::from))
    };
    let [a, b] = ["a", "b"].map(|letter| letter.repeat(37));
    let full = format!("  only in the old set: {a}, {b},");
    assert_eq!(full.len(), 100);
    assert_eq!(listed(&a, &b), [full, "    c".into()]);
    assert_eq!(
        listed(&a, &format!("{b}b")),
        [format!("  only in the old set: {a},"), format!("    {b}b, c")]
    );
}

#[test]
fn a_long_reason_is_shortened_in_the_text_and_kept_in_the_flow() {
    let reason = "long ".repeat(200);
    let missing = Flow::missing(&reason);
    assert_eq!(missing.failure().unwrap().reason, reason);

    let text = report([("lost", unchanged())], [("lost", missing)]);
    let statement = format!("flow has no traffic: {reason}");
    assert_eq!(text.lines().nth(1).unwrap(), format!("    {}…", &statement[..600]));
}
