//! What the scanner passes on at once, what it holds, and how much it will hold.

use tabtape::gateway::bridge::{Attempt, CallTooLarge, MAX_CALL_BYTES, Piece, Scanner, Toolbox};

use super::property::CONVERSATION;
use super::spell;

fn toolbox() -> Toolbox {
    Toolbox::new(&CONVERSATION.tools.offered)
}

/// What is passed on before the message ends. `∎` is another role's turn, and `…` says that the
/// rest of the message will be held.
fn streamed(toolbox: &Toolbox, chunks: &[&str]) -> String {
    let mut scanner = Scanner::new(false);
    let mut passed = String::new();
    let mut sink = |piece: Piece| match piece {
        Piece::Text(text) => passed += text,
        Piece::OtherTurn => passed += "∎",
        Piece::Attempt(attempt) => panic!("{attempt:?} did not wait for the end"),
    };
    for chunk in chunks {
        scanner.feed(&spell(chunk), toolbox, &mut sink).unwrap();
    }
    if scanner.is_holding() { passed + "…" } else { passed }
}

/// The length of each call in a whole message.
fn call_lengths(message: &str) -> Result<Vec<usize>, CallTooLarge> {
    let mut scanner = Scanner::new(false);
    let mut lengths = Vec::new();
    let mut sink = |piece: Piece| {
        if let Piece::Attempt(attempt) = piece {
            lengths.push(attempt.length());
        }
    };
    scanner.feed(message, &toolbox(), &mut sink)?;
    scanner.finish(&toolbox(), &mut sink)?;
    Ok(lengths)
}

/// `start`, and then spaces up to `bytes` in all.
fn padded(start: &str, bytes: usize) -> String {
    let start = spell(start);
    let padding = " ".repeat(bytes - start.len());
    start + &padding
}

#[test]
fn text_waits_only_while_it_could_be_the_start_of_a_call() {
    let passed = |chunks: &[&str]| streamed(&toolbox(), chunks);
    assert_eq!(passed(&["Hello"]), "Hello");
    assert_eq!(passed(&["rea"]), "");
    assert_eq!(passed(&["rea", "dy"]), "ready");
    assert_eq!(passed(&["a <"]), "a ");
    assert_eq!(passed(&["a <", "b> c"]), "a <b> c");
    assert_eq!(passed(&["a «§»", " and more"]), "a …");
}

#[test]
fn a_label_is_acted_on_at_once() {
    assert_eq!(streamed(&toolbox(), &["[Assistant]\nHi."]), "Hi.");
    assert_eq!(streamed(&toolbox(), &["Hi.\n[User]\n", "Go on."]), "Hi.\n∎");
}

#[test]
fn with_no_tools_neither_a_call_nor_a_result_is_held() {
    for text in ["«§»", "[Result of a vote]\nYes."] {
        assert_eq!(streamed(&Toolbox::default(), &[text]), spell(text));
        assert_eq!(streamed(&toolbox(), &[text]), "…");
    }
}

#[test]
fn after_512_bytes_of_doubt_the_rest_of_the_message_is_held() {
    let passed = |bytes| streamed(&toolbox(), &["```sh\n", &padded("«", bytes)]);
    assert_eq!(passed(512), "```sh\n");
    assert_eq!(passed(513), "```sh\n…");
}

#[test]
fn at_most_twice_the_longest_call_is_held() {
    let mut scanner = Scanner::new(false);
    let mut feed = |text: &str| scanner.feed(text, &toolbox(), &mut |_| {});
    assert_eq!(feed(&padded("«", 2 * MAX_CALL_BYTES)), Ok(()));
    assert_eq!(feed(" "), Err(CallTooLarge));
}

#[test]
fn a_broken_call_is_held_to_the_limit_too() {
    assert_eq!(call_lengths(&padded("«{?", MAX_CALL_BYTES)), Ok(vec![MAX_CALL_BYTES]));
    assert_eq!(call_lengths(&padded("«{?", MAX_CALL_BYTES + 1)), Err(CallTooLarge));
}

#[test]
fn a_broken_call_s_length_leaves_out_the_calls_before_it() {
    let lengths = call_lengths(&spell("«§»«{?}»")).unwrap();
    assert_eq!(lengths[1..], [spell("«{?}»").len()]);
}

#[test]
fn a_tool_event_repeats_a_call_only_with_the_same_name_and_arguments() {
    let call = Attempt::from_parts("read", r#"{"path":"a"}"#);
    for (name, arguments, is_same) in [
        ("read", r#"{ "path": "a" }"#, true),
        ("read", r#"{"path":"b"}"#, false),
        ("list", r#"{"path":"a"}"#, false),
    ] {
        let event = Attempt::from_parts(name, arguments);
        assert_eq!(call.is_same_call(&event), is_same, "{name} {arguments}");
    }
}
