//! What a recipe makes of its cassette: the turns, their ids and their timing.

use std::sync::LazyLock;

use tabtape::fake::{Cassettes, Error, Options, Protocol, Route, Turn};
use tabtape::sse::{self, Event};

use super::caller::Caller;

/// The built-in flows and `recipes`, with `v1-mused` as a recording of a model that reasoned.
fn with_recipes(recipes: &str) -> Result<Cassettes, Error> {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("variants.yaml"), recipes).unwrap();
    let builtin = Cassettes::builtin();
    let mused = builtin.get("v1-thinking").unwrap().clone();
    builtin.with([("v1-mused".into(), mused)]).overlay(folder.path())
}

static OWN: LazyLock<Cassettes> = LazyLock::new(|| {
    let recipes = "
        chats:
          v1-busy: {turns: [{tape: error-409}]}
          v1-again: {turns: [{tape: mused}]}
          v1-thinking: {turns: [{thinking: [Hm.], say: [I have thought.]}]}";
    with_recipes(recipes).unwrap()
});

/// The events called `name` in all of a flow's replies.
fn events(cassettes: &Cassettes, flow: &str, name: &str) -> Vec<Event> {
    let exchanges = cassettes.get(flow).unwrap().exchanges.iter();
    let events = exchanges.flat_map(|exchange| sse::decode(&exchange.response.body()).unwrap());
    events.filter(|event| event.name == name).collect()
}

#[test]
fn a_recipe_for_one_protocol_does_not_answer_on_the_other() {
    for flow in ["v1-bom", "v1-busy"] {
        assert_eq!(OWN.resolve(flow, Protocol::V1), Some(flow));
        assert_eq!(OWN.resolve(flow, Protocol::V3), None);
    }
}

#[test]
fn a_recipe_that_names_its_tape_keeps_that_tape_s_reasoning() {
    assert_eq!(events(&OWN, "v1-again", "thinking").len(), 2);
}

#[tokio::test]
async fn a_plain_turn_that_is_scripted_to_reason_is_played_from_the_thinking_flow() {
    let caller = Caller::with(Options { cassettes: OWN.clone(), ..Options::default() }).await;
    caller.plan("n", [Turn { thinking: vec!["So.".into()], ..Turn::default() }]);
    assert_eq!(caller.ask("tape:plain/n").await.all().await.text(), "I have thought.");
}

#[test]
fn a_recipe_cannot_hold_or_spoil_its_stream() {
    for key in ["hold: after-text", "faults: [bad-gzip]"] {
        let error = with_recipes(&format!("chats: {{a: {{turns: [{{{key}}}]}}}}")).unwrap_err();
        assert_eq!(
            error.to_string(),
            "the cassette v1-a: a recipe takes no `hold` or `faults`; see `interrupt`"
        );
    }
}

#[test]
fn new_words_keep_the_recorded_ids_that_a_cursor_may_name() {
    let deltas = events(&Cassettes::builtin(), "v3-unicode", "assistant_message_delta");
    assert_eq!(
        Vec::from_iter(deltas.iter().map(|event| &event.id)),
        ["e-0009", "e-0010", "e-0013"]
    );
}

#[test]
fn each_turn_of_a_derived_flow_has_ids_of_its_own() {
    let ends = events(&Cassettes::builtin(), "v3-tool-call", "run_completed");
    assert!(matches!(&ends[..], [first, second] if first.id != second.id), "{ends:?}");
}

#[test]
fn a_reframed_event_keeps_its_recorded_gap() {
    let builtin = Cassettes::builtin();
    let gaps = |flow| {
        let chunks = &builtin.get(flow).unwrap().exchanges[0].response.chunks;
        Vec::from_iter(chunks.iter().map(|chunk| chunk.gap))
    };
    assert_eq!(gaps("v1-no-space"), gaps("v1-plain"));
}

#[test]
fn a_reply_is_derived_from_the_exchange_on_its_route() {
    let builtin = Cassettes::builtin();
    let derived = &builtin.get("panel-used").unwrap().exchanges[0];
    assert_eq!(Route::of(&derived.request), Route::PanelData);
}
