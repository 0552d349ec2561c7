//! `diff`: shape counts, and wording, ids and chunking do not.

mod renames;
mod report;
mod shapes;
mod weighing;

use std::fs;

use serde_json::Value;
use tabtape::cassette::drift::{Drift, Flow, Flows, Hints, Verdict};
use tabtape::cassette::{Cassette, Ending, Failure, Provenance, Response};

use super::{cassette, reply, request, run, stream};
use crate::support::repository;

fn json(body: &str) -> Response {
    reply(&[("content-type", "application/json")], &[body])
}

/// A finished stream of `name data` events.
fn events(events: &[&str]) -> Response {
    let frame = |event: &&str| {
        let (name, data) = event.split_once(' ').unwrap_or((event, "{}"));
        format!("event: {name}\ndata: {data}\n\n")
    };
    stream(&Vec::from_iter(events.iter().map(frame)), Ending::Finished)
}

fn flow(response: Response) -> Cassette {
    cassette([(request("GET /a", &[], ""), response)])
}

fn drift(old: &[Cassette], new: &[Cassette]) -> Drift {
    let hints = Hints {
        naming_fields: ["chunk_type", "code"].map(String::from).into(),
        occasional: [("GET /a".into(), ["thought", "usage"].map(String::from).into())].into(),
        unordered: [("*".into(), ["usage".into()].into())].into(),
        ..Hints::default()
    };
    let flows = |set: &[Cassette]| -> Flows {
        let named = |(name, cassette)| (format!("{name}"), Flow::of(cassette, &hints));
        (0..).zip(set).map(named).collect()
    };
    Drift::between(&flows(old), &flows(new), &hints, &|_| Vec::new())
}

fn changes(old: &[Cassette], new: &[Cassette]) -> Vec<String> {
    let changes = drift(old, new).changes.into_iter();
    changes
        .map(|change| format!("{:?}: {} {}", change.kind, change.subject, change.description))
        .collect()
}

#[track_caller]
fn check(old: Response, new: Response, expected: &[&str]) {
    assert_eq!(changes(&[flow(old)], &[flow(new)]), expected);
}

#[test]
fn wording_ids_and_chunk_counts_are_not_drift() {
    let chat = |room: &str, run: &str, deltas: &[&str]| {
        let created =
            (request("POST /v3/rooms", &[], ""), json(&format!(r#"{{"room_id":"{room}"}}"#)));
        cassette([
            created,
            (request(&format!("GET /v3/rooms/{room}/runs/{run}"), &[], ""), events(deltas)),
        ])
    };
    let old =
        chat("11111111-1111-4111-8111-111111111111", "r-1", &[r#"delta {"t":"a","n":1}"#, "done"]);
    let new =
        chat("kitchen", "90210", &[r#"delta {"n":2.5,"t":"b"}"#, r#"delta {"t":"c"}"#, "done"]);
    assert_eq!(changes(&[old], &[new]), [""; 0]);
    check(
        json(r#"{"rows":[{"a":1}],"next":null,"by":{"4711":1}}"#),
        json(r#"{"rows":[],"next":{"a":1},"by":{"4712":2}}"#),
        &[],
    );
    check(reply(&[("date", "a")], &["one key"]), reply(&[("cf-ray", "b")], &["12345"]), &[]);
    let list = |word| stream(&[format!("data: [\"{word}\"]\n\n")], Ending::Finished);
    check(list("rain"), list("sun"), &[]);
}

#[test]
fn fields_are_compared_by_path_and_type() {
    let old = || json(r#"{"rows":[{"id":"a","size":1}],"ok":true}"#);
    check(
        old(),
        json(r#"{"rows":[{"key":"a","size":1}],"ok":true}"#),
        &["Breaking: field rows[].id is renamed to key"],
    );
    check(
        old(),
        json(r#"{"rows":[{"id":"a","size":"1"}],"ok":true}"#),
        &["Breaking: field rows[].size was number, and is now string"],
    );
    check(
        old(),
        json(r#"{"ok":null,"more":1}"#),
        &[
            "Breaking: field ok was boolean, and is now null",
            "Breaking: field rows is gone",
            "Additive: field more is new",
        ],
    );
    check(old(), json("<html>"), &["Breaking: body was object, and is now text"]);
}

#[test]
fn a_move_or_an_envelope_is_no_rename() {
    let old = || json(r#"{"id":"a","page":{"size":1,"rows":[{"n":1}]}}"#);
    check(
        old(),
        json(r#"{"msg":"ok","data":{"id":"a","page":{"size":1,"rows":[{"n":"1"}]}}}"#),
        &[
            "Breaking: field id is moved to data.id",
            "Breaking: field page is moved to data.page",
            "Breaking: field page.rows[].n was number, and is now string",
            "Additive: field msg is new",
        ],
    );
    check(
        old(),
        json(r#"{"key":"a","page":{"id":"a","size":1,"rows":[{"n":1}]}}"#),
        &["Breaking: field id is moved to page.id", "Additive: field key is new"],
    );
    check(
        old(),
        json(r#"{"id":"a","rows":[{"n":1}]}"#),
        &["Breaking: field page.rows is moved to rows", "Breaking: field page.size is gone"],
    );
    check(
        old(),
        json(r#"{"id":"a","sheet":{"size":1,"rows":[{"n":1}]}}"#),
        &["Breaking: field page is renamed to sheet"],
    );
}

#[test]
fn a_flow_that_fails_is_never_clear_whatever_its_shape() {
    let failing = |changed, response| Cassette {
        failure: Some(Failure { reason: "no answer".into(), changed }),
        ..flow(response)
    };
    let old = [flow(events(&["start", "done"]))];
    let same_shape = [failing(true, events(&["start", "done"]))];
    assert_eq!(changes(&old, &same_shape), ["Breaking: flow now fails: no answer"]);
    assert_eq!(drift(&same_shape, &same_shape).verdict, Verdict::Drift);
    // What a bad moment leaves out is told, and is no accusation.
    assert_eq!(
        changes(&old, &[failing(false, events(&["start"]))]),
        ["Inconclusive: flow now fails: no answer", "Inconclusive: event done is gone"]
    );
}

#[test]
fn a_route_that_ends_in_a_refusal_has_changed_although_others_know_that_refusal() {
    let refusal = || Response { status: http::StatusCode::CONFLICT, ..json(r#"{"why":"busy"}"#) };
    let twice =
        |first, second| cassette([first, second].map(|reply| (request("GET /a", &[], ""), reply)));
    let old = [twice(json("{}"), json("{}")), flow(refusal())];
    assert_eq!(changes(&old, &[twice(refusal(), json("{}")), flow(refusal())]), [""; 0]);
    assert_eq!(
        changes(&old, &[twice(json("{}"), refusal()), flow(refusal())]),
        [r#"Breaking: status 200 is now 409: {"why":"busy"}"#]
    );
}

#[test]
fn thousands_of_changes_are_each_told() {
    let name = |number: usize| {
        String::from_iter(number.to_string().bytes().map(|digit| char::from(digit - b'0' + b'a')))
    };
    let object = |prefix: &str| {
        let members = (0..5000).map(|number| (format!("{prefix}{}", name(number)), Value::Null));
        flow(json(&Value::from_iter(members).to_string()))
    };
    assert_eq!(drift(&[object("x")], &[object("y")]).changes.len(), 10_000);
    let names = Vec::from_iter((0..5000).map(name));
    let mut names = Vec::from_iter(names.iter().map(String::as_str));
    let old = flow(events(&names));
    names.reverse();
    assert_eq!(drift(&[old], &[flow(events(&names))]).changes.len(), 4999);
}

#[test]
fn an_occasional_event_may_come_but_not_move_or_vanish_unremarked() {
    check(events(&["a", "b"]), events(&["thought", "a", "b"]), &[]);
    check(
        events(&["thought", "a", "b"]),
        events(&["a", "b", "thought"]),
        &["Inconclusive: event thought now comes after b"],
    );
    check(events(&["thought", "a"]), events(&["a"]), &["Inconclusive: event thought is gone"]);
    check(
        events(&["thought", "a"]),
        events(&["idea", "a"]),
        &["Breaking: event thought is renamed to idea"],
    );
}

#[test]
fn events_are_compared_by_name_and_order() {
    let old = || events(&["start", r#"delta {"t":"a"}"#, r#"done {"ok":true}"#]);
    check(
        old(),
        events(&["start", r#"delta {"t":"a"}"#, r#"end {"ok":true}"#]),
        &["Breaking: event done is renamed to end"],
    );
    check(
        old(),
        events(&["start", "ping", r#"delta {"t":"a"}"#, r#"done {"ok":true}"#]),
        &["Additive: event ping is new"],
    );
    check(old(), events(&["start", r#"delta {"t":"a"}"#]), &["Breaking: event done is gone"]);
    check(
        old(),
        Response { end: Ending::Open, ..events(&["start", r#"delta {"t":"a"}"#]) },
        &["Inconclusive: event done was not seen, as the reply was left before its end"],
    );
    check(
        old(),
        events(&[r#"delta {"t":"a"}"#, r#"done {"ok":true}"#, "start"]),
        &["Breaking: event start now comes after done"],
    );
    check(old(), Response { end: Ending::Cut, ..old() }, &["Breaking: body is now cut short"]);
}

#[test]
fn id_lines_are_compared_by_their_presence() {
    let with = |ids: [&str; 2]| {
        let frame = |(id, name)| format!("{id}event: {name}\ndata: {{}}\n\n");
        stream(&Vec::from_iter(ids.into_iter().zip(["a", "b"]).map(frame)), Ending::Finished)
    };
    let (both, none) = (|| with(["id: 1\n", "id: 2\n"]), || with(["", ""]));
    check(both(), with(["id: x\n", "id: y\n"]), &[]);
    check(both(), none(), &["Breaking: id line of 2 events is gone"]);
    check(both(), with(["id: 1\n", ""]), &["Breaking: id line of event b is gone"]);
    check(none(), both(), &["Additive: id line of 2 events is new"]);
}

#[test]
fn values_that_act_as_names_are_compared_and_an_envelope_is_told_once() {
    check(
        json(r#"{"code":492}"#),
        json(r#"{"code":494}"#),
        &["Breaking: field code = 492 is renamed to 494"],
    );
    check(
        events(&[r#"a {"room":1,"chunk_type":"thinking"}"#, r#"b {"room":1}"#]),
        events(&[r#"a {"hall":1,"chunk_type":"musing"}"#, r#"b {"hall":1}"#]),
        &[
            "Breaking: field chunk_type = thinking of event a is renamed to musing",
            "Breaking: field room of 2 events is renamed to hall",
        ],
    );
}

#[test]
fn routes_statuses_and_headers_are_compared() {
    check(
        json("{}"),
        Response { status: http::StatusCode::NOT_FOUND, ..json("{}") },
        &["Breaking: status 200 is now 404: {}"],
    );
    check(
        reply(&[("x-left", "1")], &[""]),
        reply(&[("x-used", "1")], &[""]),
        &["Breaking: header x-left is gone", "Additive: header x-used is new"],
    );
    check(
        json("{}"),
        events(&["a"]),
        &["Breaking: header content-type was application/json, and is now text/event-stream"],
    );
    let at = |line| [cassette([(request(line, &[], ""), json("{}"))])];
    assert_eq!(
        changes(&at("GET /v1/a"), &at("GET /v2/a")),
        ["Breaking: route is gone", "Additive: route is new"]
    );
    assert_eq!(changes(&at("GET /a?x=1"), &at("GET /a")), ["Breaking: query parameter x is gone"]);
}

#[test]
fn guesses_and_optional_events_are_set_apart() {
    let guessed = ["finish", "title?"].map(String::from).into();
    let old = Cassette {
        provenance: Provenance::Reconstructed { source: String::new(), guessed },
        ..flow(events(&["title", r#"finish {"a":1}"#]))
    };
    let old = std::slice::from_ref(&old);
    assert_eq!(
        changes(old, &[flow(events(&["finish"]))]),
        ["Guessed: event title is gone", "Guessed: field a of event finish is gone"]
    );
    assert_eq!(changes(old, &[flow(events(&["title"]))]), ["Breaking: event finish is gone"]);

    let (titled, plain) = (|| flow(events(&["title", "done"])), || flow(events(&["done"])));
    assert_eq!(
        changes(&[titled(), plain()], &[plain(), titled()]),
        ["Optional: event title is gone"]
    );
    assert_eq!(
        changes(&[titled(), titled()], &[plain(), titled()]),
        ["Breaking: event title is gone"]
    );
}

#[test]
fn the_command_names_requirements_stale_cassettes_and_what_it_left_out() {
    let folder = tempfile::tempdir().unwrap();
    let original = fs::read_to_string(repository("cassettes/v3-plain.yaml")).unwrap();
    fs::create_dir(folder.path().join("new")).unwrap();
    fs::write(
        folder.path().join("new/v3-plain.yaml"),
        original.replace("run_completed", "run_done"),
    )
    .unwrap();
    fs::write(folder.path().join("new/mine.yaml"), &original).unwrap();

    let (code, output) = run(folder.path(), &["diff", "builtin", "new", "--json"]);
    let drift: Value = serde_json::from_str(&output).unwrap();
    let [change] = &drift["changes"].as_array().unwrap()[..] else { panic!("{output}") };
    assert_eq!(
        (code, &change["kind"], &change["route"]),
        (1, &"breaking".into(), &"POST /api/v3/chat/rooms/{id}/join".into())
    );
    assert!(change["requirements"].to_string().contains("run_completed"), "{change}");
    let stale = change["reconstructed"].as_array().unwrap();
    assert_eq!(stale, &["mine"], "a derived flow has no file to edit");
    assert!(
        drift["not_compared"]
            .to_string()
            .contains(r#"{"flow":"mine","reason":"only in the new set"}"#)
    );

    // A lone file of another name meets the closest flow on each of its routes.
    fs::rename(folder.path().join("new/v3-plain.yaml"), folder.path().join("har.yaml")).unwrap();
    let (code, output) = run(folder.path(), &["diff", "builtin", "har.yaml"]);
    assert!(
        code == 1 && output.contains("    event run_completed is renamed to run_done\n"),
        "{output}"
    );
    assert_eq!(
        run(folder.path(), &["diff", "new/mine.yaml", "new"]),
        (0, "No drift in 1 flow compared.\n".into())
    );
    fs::rename(folder.path().join("har.yaml"), folder.path().join("new/other.yaml")).unwrap();
    assert_eq!(run(folder.path(), &["diff", "builtin", "new"]).0, 2);
}
