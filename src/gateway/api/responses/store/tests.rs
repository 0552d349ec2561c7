//! What the store charges for, and what it drops to stay within its limits.

use std::sync::Arc;

use super::{History, Store, Stored};
use crate::gateway::conversation::{Form, Message, Part, Role, Tool, ToolName};

const CAPACITY: usize = 64 << 20;

/// A response with a body of `bytes` and no messages.
fn bare(id: &str, bytes: usize) -> Stored {
    let body = vec![0; bytes].into();
    Stored { id: id.into(), body, input: History::default(), output: Vec::new() }
}

fn question() -> Arc<Message> {
    Message::new(Role::User, vec![Part::Text("Why?".into())])
}

fn asking(id: &str, question: &Arc<Message>) -> Stored {
    let input = History { messages: vec![question.clone()], tools: Vec::new() };
    Stored { input, ..bare(id, 100) }
}

fn ids(store: &Store) -> Vec<String> {
    store.lock().order.iter().map(|stored| stored.id.clone()).collect()
}

/// Checks that exactly `used` bytes are taken: the rest can be filled, and no byte more.
#[track_caller]
fn assert_uses(store: &Store, used: usize) {
    let oldest = ids(store).remove(0);
    store.insert(bare("filler", CAPACITY - used));
    assert!(store.body(&oldest).is_ok(), "more than {used} bytes are charged");
    store.insert(bare("one more", 1));
    assert!(store.body(&oldest).is_err(), "fewer than {used} bytes are charged");
}

#[test]
fn a_response_is_charged_for_its_body_its_messages_and_its_tools() {
    let tool = Tool {
        name: ToolName::bare("found".into()),
        description: "A search found it.".into(),
        parameters: None,
        form: Form::Function,
    };
    let used = 100 + size_of::<Arc<Message>>() + question().size() + tool.size();
    let mut response = asking("first", &question());
    response.input.tools.push(tool);
    let store = Store::default();
    store.insert(response);
    assert_uses(&store, used);
}

#[test]
fn a_shared_message_is_charged_for_until_its_last_response_is_deleted() {
    let question = question();
    let second_response = 100 + size_of::<Arc<Message>>() + question.size();
    for (deleted, used) in [(&["first"][..], second_response), (&["first", "second"], 0)] {
        let store = Store::default();
        store.insert(bare("oldest", 0));
        store.insert(asking("first", &question));
        store.insert(asking("second", &question));
        for id in deleted {
            store.delete(id).unwrap();
        }
        assert_uses(&store, used);
    }
}

#[test]
fn the_newest_response_is_kept_however_large_it_is() {
    let store = Store::default();
    store.insert(bare("small", 1));
    store.insert(bare("huge", CAPACITY + 1));
    assert_eq!(ids(&store), ["huge"]);
}

#[test]
fn the_latest_4096_responses_are_kept() {
    let store = Store::default();
    for number in 0..=4096 {
        store.insert(bare(&number.to_string(), 1));
    }
    assert_eq!(ids(&store), Vec::from_iter((1..=4096).map(|number| number.to_string())));
}
