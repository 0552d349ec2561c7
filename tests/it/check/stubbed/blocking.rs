//! One fault, one failure: which basic case a failing case is put down to.

use tabtape::conformance::gateway::Gateway;
use tabtape::conformance::{Session, Setup, Suite, data};
use tabtape::fake::Cassettes;

use super::failure;
use super::stub::{Stub, completion, relay, reply};

/// A case that fails, and the id of the one that blocks it. The case is given by its built-in id,
/// or else by its keys.
type Blocked<'a> = (&'a str, Option<&'a str>);

async fn assert_blockers(stub: &Stub, target_keys: &str, expected: &[Blocked<'_>]) {
    let is_built_in = |case: &str| case.starts_with("gateway/");
    let mut setup = Setup::new("tabtape", Cassettes::builtin());
    for (number, (keys, _)) in expected.iter().enumerate() {
        if !is_built_in(keys) {
            let bytes = format!("title: A\nprotocols: [v1]\n{keys}").into_bytes().into();
            let file = data::File { path: format!("{number}.yaml"), bytes };
            setup.local.cases.push((number.to_string(), file));
        }
    }
    let suite = Gateway::load(&setup).unwrap();
    let session = suite.start(Some(&stub.target(target_keys))).await.unwrap();
    for (number, &(case, blocker)) in expected.iter().enumerate() {
        let id = if is_built_in(case) { case.into() } else { format!("gateway/local/{number}") };
        let index = suite.catalogue().cases().iter().position(|case| case.id == id).unwrap();
        let failure = failure(session.run(index).await.unwrap());
        assert_eq!(failure.blocked_by.as_deref(), blocker, "{case}");
    }
}

#[tokio::test]
async fn a_lost_history_blocks_the_cases_that_send_one_and_fail_only_in_the_prompt() {
    let history = Some("gateway/prompt/history");
    let expected = [
        ("gateway/prompt/history", None),
        ("steps: [{ ask: { system: A }, expect: { prompt: A } }]", history),
        ("steps: [{ ask: { history: [{ user: A }] }, expect: { prompt: A } }]", history),
        ("steps: [{ ask: { then: [{ user: B }] }, expect: { prompt: A } }]", history),
        (
            "steps: [{ ask: { with: { messages: [{ content: '${tape}' }] } }, expect: { prompt: A } }]",
            history,
        ),
        ("stream: true\nsteps: [{ ask: { system: A }, expect: { prompt: A } }]", history),
        // It sends one message.
        ("steps: [{ expect: { prompt: A } }]", None),
        // It shows a second fault.
        ("steps: [{ ask: { system: A }, expect: { prompt: A, text: A } }]", None),
        // It is about the same rule.
        ("requirements: [TB-16]\nsteps: [{ ask: { system: A }, expect: { prompt: A } }]", None),
    ];
    assert_blockers(&Stub::start(relay), "", &expected).await;
}

#[tokio::test]
async fn a_basic_case_about_a_tape_or_a_call_blocks_only_the_cases_that_use_one() {
    let cut = Some("gateway/stream/cut");
    let expected = [
        ("steps: [{ tape: cut-before-text, expect: { outcome: error } }]", cut),
        ("steps: [{ script: [{ tape: cut }], expect: { outcome: error } }]", cut),
        ("steps: [{ expect: { outcome: error } }]", None),
        (
            "steps: [{ say: [{ name: f, arguments: {} }], expect: { calls: [{}] } }]",
            Some("gateway/tools/call"),
        ),
        ("steps: [{ say: [Hi], expect: { calls: [{}] } }]", None),
    ];
    assert_blockers(&Stub::start(relay), "tool_dialect: tagged-json", &expected).await;
}

#[tokio::test]
async fn of_basic_cases_that_fail_alike_the_most_basic_is_reported() {
    let stub = Stub::start(|heard| async move {
        heard.ask_upstream().await;
        reply(500, "Oops.")
    });
    let plain = Some("gateway/stream/plain");
    let expected = [("gateway/stream/plain", None), ("gateway/chat/body", plain)];
    assert_blockers(&stub, "model: m\nparallel: true", &expected).await;
}

#[tokio::test]
async fn a_broken_grammar_rule_blocks_even_a_more_basic_case_but_none_that_cites_it() {
    let stub = Stub::start(|heard| async move {
        let pieces = heard.ask_upstream().await;
        completion(&pieces.concat(), "tool_calls")
    });
    let expected = [
        ("gateway/stream/plain", Some("gateway/chat/body")),
        ("requirements: [CC-37]\nsteps: [{}]", None),
    ];
    assert_blockers(&stub, "model: m", &expected).await;
}
