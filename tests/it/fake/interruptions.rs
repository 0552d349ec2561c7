//! The events that a script adds to a turn, and which of them a later join is sent again.

use tabtape::fake::Turn;

use super::caller::Caller;

/// A fake that plays `interrupt` for `tape:plain/n`.
async fn interrupting(interrupt: &str) -> Caller {
    let caller = Caller::strict().await;
    let interrupt = Some(tabtape::yaml::from_slice(interrupt.as_bytes()).unwrap());
    caller.plan("n", [Turn { interrupt, ..Turn::say(["a", "b"]) }]);
    caller
}

#[tokio::test]
async fn a_later_join_is_sent_added_text_again_and_not_an_added_notice() {
    let interrupt = "{rejoin: rest, events: [{event: $text, text: X}, {event: notice}]}";
    let caller = interrupting(interrupt).await;
    let (room, first) = caller.run("tape:plain/n").await;
    let first = first.all().await;
    assert_eq!((&*first.text(), first.has("notice")), ("aX", true));

    let start = first.events.iter().find(|event| event.name == "run_started").unwrap();
    let second = caller.join(&room, Some(&start.id)).await.all().await;
    assert_eq!((&*second.text(), second.has("notice")), ("aXb", false));
}

#[tokio::test]
async fn a_notice_may_be_the_first_event_of_its_connection() {
    let caller = interrupting("{at: start, rejoin: rest, events: [{event: notice}]}").await;
    let stream = caller.run("tape:plain/n").await.1.all().await;
    assert_eq!(stream.events.last().unwrap().name, "notice");
}

#[tokio::test]
async fn an_added_event_names_the_turn_s_own_message_or_any_other() {
    let events = "events: [{event: mine, message: own}, {event: theirs, message: m-2}]";
    let stream = interrupting(events).await.ask("tape:plain/n").await.all().await;
    let message = |event| stream.values(event, "/message_id").remove(0);
    assert_eq!(message("mine"), message("message_start"));
    // Like every id, it is made fresh by a suffix.
    assert!(message("theirs").as_str().unwrap().starts_with("m-2-"));
}
