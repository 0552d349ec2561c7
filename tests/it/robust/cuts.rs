//! Every chat cassette, cut at every byte.

use std::time::Duration;

use anyhow::ensure;
use futures_util::{StreamExt, stream};
use serde_json::json;
use tabtape::cassette::{Cassette, Response};
use tabtape::fake::{Cassettes, Options, Plan, Protocol, Turn};
use tabtape::replay::Fault;
use tabtape::sse;
use tabtape::tabbit::{TurnEvent, v1, v3};

use super::caller::Form;
use super::rig::{Answer, PROTOCOLS, Rig, Tally, stride_asked};

/// Each byte has this many cases: every form, with a broken connection and with a clean end.
const CASES_PER_BYTE: usize = 2 * Form::COUNT;
/// A prime, so that a sample meets every form.
const SAMPLE_STRIDE: usize = 9973;
/// The fake's journal only grows, so a long sweep takes a new fake after this many cases.
const CASES_PER_FAKE: usize = 2048;
const AT_ONCE: usize = 128;
const REASONING: &str = "The user wants a count. I will list the numbers in order.";

/// What the first turn of `tape:NAME` says, or nothing if it fails.
fn right_answer(name: &str) -> Option<Answer> {
    match name {
        "cancelled" | "cut" | "cut-before-text" | "empty" | "failed" | "paused" | "reset"
        | "risky" | "stall" | "vendor-tool-only" | "hidden-text" => None,
        "error-499-once" => Some(Answer::count()),
        _ if name.starts_with("error-") => None,
        "thinking" => Some(Answer { reasoning: REASONING.into(), ..Answer::count() }),
        "tool-call" | "native-call" => Some(Answer {
            calls: vec![json!(["get_weather", {"city": "Paris"}])],
            ..Answer::default()
        }),
        "unicode" => Some(Answer { text: "你好,世界 🐇 é".into(), ..Answer::default() }),
        "widget" => Some(Answer { widgets: 1, ..Answer::count() }),
        _ => Some(Answer::count()),
    }
}

/// The chat cassettes of `protocol`, each with the name in its marker.
fn chats(cassettes: &Cassettes, protocol: Protocol) -> impl Iterator<Item = (&str, &Cassette)> {
    cassettes.names().filter_map(move |file| {
        Some((file.strip_prefix(&format!("{protocol}-"))?, cassettes.get(file)?))
    })
}

fn streams(cassette: &Cassette) -> impl Iterator<Item = &Response> {
    let replies = cassette.exchanges.iter().map(|exchange| &exchange.response);
    replies.filter(|reply| reply.is_event_stream())
}

/// The gateway reports success only if its decoder is complete. So feeding a stream one byte at a
/// time tries every cut at once: at none may the decoder be complete while text is still to come.
#[test]
fn no_cut_leaves_a_decoder_complete_with_part_of_the_answer() {
    let (cassettes, mut bytes) = (Cassettes::builtin(), 0);
    for protocol in PROTOCOLS {
        for (name, cassette) in chats(&cassettes, protocol) {
            let mut decoders = (v1::Decoder::default(), v3::Decoder::new(run_of(cassette)));
            let (mut text, mut failed) = (String::new(), false);
            let mut handle = |event: sse::Event<&str>| {
                let sink = &mut |event: TurnEvent| {
                    if let TurnEvent::Text(more) = event {
                        text.push_str(more);
                    }
                };
                failed |= match protocol {
                    Protocol::V1 => decoders.0.handle(event, sink).is_err(),
                    Protocol::V3 => decoders.1.handle(event, sink).is_err(),
                };
                let complete = decoders.0.is_complete() || decoders.1.is_complete();
                (complete && !failed).then(|| text.clone())
            };
            let mut answer = None;
            for stream in streams(cassette) {
                let mut events = sse::Decoder::default();
                for byte in stream.body() {
                    events.feed(&[byte], |event| answer = answer.take().or(handle(event))).unwrap();
                    bytes += 1;
                }
            }
            let right = match name {
                // The gateway never sees these turns: a refusal comes first.
                "error-409-once" => Some(Answer::count().text),
                "empty" | "vendor-tool-only" => Some(String::new()),
                "tool-call" => Some(TOOL_CALL.into()),
                _ => right_answer(name).map(|answer| answer.text),
            };
            assert_eq!(answer, right, "{protocol}-{name}");
        }
    }
    println!("{bytes} bytes");
}

const TOOL_CALL: &str =
    r#"<dsh_function_call>{"name":"get_weather","arguments":{"city":"Paris"}}</dsh_function_call>"#;

/// The id of the first run that a v3 cassette starts.
fn run_of(cassette: &Cassette) -> Option<String> {
    cassette.exchanges.iter().find_map(|exchange| {
        let reply: serde_json::Value = serde_json::from_slice(&exchange.response.body()).ok()?;
        reply["run_id"].as_str().map(String::from)
    })
}

#[tokio::test]
async fn a_cut_v1_stream_gives_the_whole_answer_or_an_error() {
    sweep(Protocol::V1).await;
}

#[tokio::test]
async fn a_cut_v3_stream_is_resumed_to_the_whole_answer() {
    sweep(Protocol::V3).await;
}

/// Cuts the first connection that carries each cassette's answer, over real sockets.
async fn sweep(protocol: Protocol) {
    let (cassettes, mut tally) = (Cassettes::builtin(), Tally::default());
    let stride = stride_asked().unwrap_or(SAMPLE_STRIDE);
    let batches = chats(&cassettes, protocol).zip(0..).flat_map(|((name, cassette), offset)| {
        let length = streams(cassette).next().map_or(0, Response::body_len);
        let cases = (0..(length + 1) * CASES_PER_BYTE).skip(offset * 769 % stride).step_by(stride);
        // The uncut stream is the control.
        let cases = cases.map(Some).chain([None]).collect::<Vec<_>>();
        Vec::from_iter(cases.chunks(CASES_PER_FAKE).map(|cases| (name, cases.to_vec())))
    });
    let mut batches = stream::iter(batches)
        .map(|(name, cases)| async move {
            let rig = Rig::start(protocol, Options::default(), |_, upstream| {
                if name == "stall" {
                    upstream.silence = Duration::from_millis(100);
                }
            });
            let rig = &rig.await;
            let outcomes = stream::iter(cases).map(|case| cut(rig, protocol, name, case));
            (name, outcomes.buffer_unordered(AT_ONCE).collect::<Vec<_>>().await)
        })
        .buffer_unordered(8);
    while let Some((name, outcomes)) = batches.next().await {
        for (case, outcome) in outcomes {
            tally.add(&format!("{protocol}-{name}"), case, outcome);
        }
    }
    tally.conclude();
}

async fn cut(
    rig: &Rig,
    protocol: Protocol,
    name: &str,
    case: Option<usize>,
) -> (String, anyhow::Result<tabtape::conformance::Reading>) {
    let form = Form::nth(case.unwrap_or(name.len()));
    let fault = case.map(|case| match case % CASES_PER_BYTE < Form::COUNT {
        true => Fault::Cut(case / CASES_PER_BYTE),
        false => Fault::End(case / CASES_PER_BYTE),
    });
    let nonce = case.map_or("uncut".into(), |case| format!("n{case}"));
    let turns = vec![Turn { faults: fault.into_iter().collect(), ..Turn::default() }];
    rig.fake.plan(&nonce, Plan { turns, ..Plan::default() }).unwrap();

    let (request, right) =
        (rig.post(form, &form.body(&format!("tape:{name}/{nonce}"))), right_answer(name));
    let outcome = rig.judge(form, request, &nonce, right.as_ref()).await.and_then(|reading| {
        let may_fail = right.is_none() || protocol == Protocol::V1 && fault.is_some();
        ensure!(may_fail || reading.error.is_none(), "a needless error: {:?}", reading.error);
        Ok(reading)
    });
    (format!("{fault:?} and {form:?}"), outcome)
}
