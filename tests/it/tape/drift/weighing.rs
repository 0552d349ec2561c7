//! How much a difference matters, given how the flow ended, the evidence and the other flows.

use http::StatusCode;
use tabtape::cassette::{Cassette, Ending, Provenance, Response};

use super::super::{cassette, reply, request, stream};
use super::{changes, check, drift, events, flow, json};

const NO_CHANGE: [&str; 0] = [];

fn reconstructed(guesses: &[&str], traffic: Cassette) -> Cassette {
    let guessed = guesses.iter().map(|guess| guess.to_string()).collect();
    Cassette { provenance: Provenance::Reconstructed { source: String::new(), guessed }, ..traffic }
}

/// A flow of these request lines and their replies.
fn calls<const N: usize>(calls: [(&str, Response); N]) -> Cassette {
    cassette(calls.map(|(line, response)| (request(line, &[], ""), response)))
}

fn ended(end: Ending, names: &[&str]) -> Response {
    Response { end, ..events(names) }
}

#[test]
fn a_stream_that_ends_early_shows_only_what_it_skipped() {
    let whole = || events(&["a", "b", "c"]);
    check(whole(), ended(Ending::Open, &["a", "c"]), &["Breaking: event b is gone"]);
    check(whole(), ended(Ending::Cut, &["a"]), &["Breaking: body is now cut short"]);
    check(ended(Ending::Open, &["a", "b"]), ended(Ending::Open, &["a"]), &[]);
}

#[test]
fn what_is_occasional_may_be_new_or_unseen() {
    check(events(&["a {}"]), events(&[r#"a {"thought":1}"#]), &[]);
    check(events(&["a", "thought"]), ended(Ending::Open, &["a"]), &[]);
}

#[test]
fn an_unordered_event_may_come_at_any_point() {
    check(events(&["usage", "a", "b"]), events(&["a", "b", "usage"]), &[]);
}

#[test]
fn a_status_that_an_old_flow_lacked_too_is_optional() {
    let busy = || Response { status: StatusCode::CONFLICT, ..json("{}") };
    let retried = || calls([("GET /a", busy()), ("GET /a", json("{}"))]);
    let at_once = || flow(json("{}"));
    let new = [at_once(), retried()];
    assert_eq!(changes(&[retried(), at_once()], &new), ["Optional: status 409 is gone"]);
    assert_eq!(changes(&[retried(), retried()], &new), ["Breaking: status 409 is gone"]);
}

#[test]
fn a_flow_that_is_not_compared_makes_no_event_optional() {
    let titled = || flow(events(&["title", "done"]));
    let plain = || flow(events(&["done"]));
    assert_eq!(
        changes(&[titled(), titled(), plain()], &[plain(), titled()]),
        ["Breaking: event title is gone"]
    );
}

#[test]
fn a_route_after_a_refusal_or_a_cut_was_not_reached() {
    let old = [calls([("GET /a", json("{}")), ("GET /b", json("{}"))])];
    let refusal = Response { status: StatusCode::BAD_REQUEST, ..json("") };
    let cut = Response { end: Ending::Cut, ..json("{") };
    for (first, cause) in
        [(refusal, "Breaking: status 200 is now 400"), (cut, "Breaking: body is now cut short")]
    {
        assert_eq!(changes(&old, &[flow(first)]), [cause, "Inconclusive: route was not reached"]);
    }
}

#[test]
fn a_route_is_not_gone_while_another_recording_uses_it() {
    let both = || calls([("GET /a", json("{}")), ("GET /b", json("{}"))]);
    let old = [both(), both()];
    assert_eq!(changes(&old, &[flow(json("{}")), both()]), NO_CHANGE);
    assert_eq!(
        changes(&old, &[reconstructed(&[], flow(json("{}"))), both()]),
        ["Breaking: route is gone"]
    );
}

#[test]
fn the_requests_of_a_reconstruction_are_only_examples() {
    let old = cassette([(request("GET /a", &[("x-own", "1")], ""), json("{}"))]);
    assert_eq!(
        changes(&[reconstructed(&[], old)], &[flow(json("{}"))]),
        ["Guessed: request header x-own is gone"]
    );
}

#[test]
fn id_lines_are_guessed_alone_with_their_event_or_with_their_route() {
    let with_id = || flow(stream(&["id: 1\nevent: done\ndata: {}\n\n"], Ending::Finished));
    for (guess, kind) in
        [("id:", "Guessed"), ("done", "Guessed"), ("GET /a", "Guessed"), ("other", "Breaking")]
    {
        assert_eq!(
            changes(&[reconstructed(&[guess], with_id())], &[flow(events(&["done"]))]),
            [format!("{kind}: id line of event done is gone")]
        );
    }
}

#[test]
fn a_header_is_guessed_alone_or_with_its_route() {
    for (guess, kind) in [("x-left", "Guessed"), ("GET /a", "Guessed"), ("other", "Breaking")] {
        let old = reconstructed(&[guess], flow(reply(&[("x-left", "1")], &["ok"])));
        assert_eq!(
            changes(&[old], &[flow(reply(&[], &["ok"]))]),
            [format!("{kind}: header x-left is gone")]
        );
    }
}

#[test]
fn a_field_that_no_recording_has_any_more_is_stale_on_every_route() {
    let with_room = |line| calls([(line, json(r#"{"room":1}"#))]);
    let old = [with_room("GET /a"), with_room("GET /b"), reconstructed(&[], with_room("GET /c"))];
    let stale = |new: &[Cassette]| drift(&old, new).changes.remove(0).reconstructed;
    let renamed = || flow(json(r#"{"hall":1}"#));
    assert_eq!(stale(&[renamed()]), ["2"]);
    assert_eq!(stale(&[renamed(), with_room("GET /b")]), [""; 0]);
}
