//! Strategies for whole scenarios, within what a target declares.
//!
//! Each part is left out more often than not. A case then holds few of them, so that one fault does
//! not hide the others.

use std::num::NonZeroUsize;
use std::time::Duration;

use proptest::bool::weighted as chance;
use proptest::collection::vec;
use proptest::option::weighted;
use proptest::prelude::*;
use proptest::sample::{Index, select, subsequence};
use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};

use super::data::{arguments, deltas, list, name, sample, short_text, text, word};
use super::scenario::{
    BodySplit, Content, Exchange, Message, REFUSALS, Request, Route, Scenario, Spelling, Tool,
    is_tool_name,
};
use crate::cassette::Ending;
use crate::conformance::gateway::{Capabilities, Feature};
use crate::fake::{Framing, Interruption, Piece, Point, Protocol, Rejoin, Turn};
use crate::replay::Fault;

/// About the most bytes in the stream of a short answer.
const STREAM_BYTES: usize = 4_000;
/// Long enough for requests that are sent together to be under way together.
const OVERLAP: Duration = Duration::from_millis(15);
/// A longer answer is not sent by the character, or in chunks of a few bytes.
const FINELY_CUT_BYTES: usize = 600;
const FINELY_CUT_DELTAS: usize = 20;

/// An endless list of scenarios, each of which follows from the seed and its number alone.
pub struct Generator {
    strategy: BoxedStrategy<Scenario>,
    seed: u64,
}

impl Generator {
    pub fn new(capabilities: &Capabilities, protocols: Vec<Protocol>, seed: u64) -> Self {
        let route = (select(capabilities.apis.clone()), select(protocols), chance(0.6));
        let route = route.prop_map(|(api, protocol, stream)| Route { api, protocol, stream });
        let strategy = (route, exchanges(capabilities));
        let strategy = strategy.prop_map(|(route, exchanges)| Scenario { route, exchanges });
        Self { strategy: strategy.prop_filter("unsound", Scenario::is_sound).boxed(), seed }
    }

    pub fn scenario(&self, number: u64) -> Scenario {
        let seed = [self.seed, number, 0, 0].map(u64::to_le_bytes);
        let rng = TestRng::from_seed(RngAlgorithm::ChaCha, seed.as_flattened());
        let mut runner = TestRunner::new_with_rng(Config::default(), rng);
        self.strategy.new_tree(&mut runner).expect("most scenarios are sound").current()
    }
}

/// One exchange; or two, which may start alike as conversations often do.
fn exchanges(capabilities: &Capabilities) -> impl Strategy<Value = Vec<Exchange>> + use<> {
    let exchange = exchange(capabilities);
    let exchange = match capabilities.call_tags() {
        Some((open, _)) => {
            let false_start = false_start(exchange.clone(), open.to_owned());
            prop_oneof![24 => exchange, 1 => false_start].boxed()
        }
        None => exchange,
    };
    let pair = (exchange.clone(), exchange.clone(), chance(0.4));
    let pair = pair.prop_map(|(first, mut second, start_alike)| {
        if start_alike {
            second.request.system = first.request.system.clone();
            second.request.history = first.request.history.clone();
        }
        vec![first, second]
    });
    prop_oneof![9 => exchange.prop_map(|exchange| vec![exchange]), 1 => pair]
}

/// An exchange that offers a tool, and whose first delta ends with the start of a call's `open`
/// tag. A gateway has to hold that text back, and release it later.
fn false_start(exchange: BoxedStrategy<Exchange>, open: String) -> impl Strategy<Value = Exchange> {
    let parts = (exchange, word(), any::<Index>(), weighted(0.4, word()));
    parts.prop_map(move |(mut exchange, first, length, rest)| {
        let length = 1 + length.index(open.chars().count().div_ceil(2));
        let start = String::from_iter(open.chars().take(length));
        let deltas =
            [first.clone() + &start].into_iter().chain(rest.map(|word| format!(" {word}")));
        exchange.turn.say = deltas.map(Piece::Text).collect();
        exchange.spelling = None;
        // The text must not hold the tool's name, or the oracle would excuse it as a cut call.
        exchange.request.tools = vec![Tool { name: "search".to_owned(), description: first }];
        exchange
    })
}

fn exchange(capabilities: &Capabilities) -> BoxedStrategy<Exchange> {
    let side_by_side = weighted(0.04, (1..4usize, 0..STREAM_BYTES));
    let spelling = if_declared(capabilities, Feature::TaggedCalls, 0.5, spelling());
    let stop = if_declared(capabilities, Feature::Stop, 0.12, vec(stop(), 1..4));
    let parts = (request(capabilities), turn(capabilities), side_by_side, spelling, stop);
    let join = |(request, turn, side_by_side, spelling, stop): (_, _, _, _, Option<Vec<Stop>>)| {
        let mut exchange = Exchange { request, turn, ..Exchange::default() };
        if let Some((copies, pause_at)) = side_by_side {
            exchange.copies = copies;
            exchange.turn.faults.push(Fault::Pause(pause_at, OVERLAP));
        }
        if exchange.calls().next().is_some() {
            exchange.spelling = spelling;
        } else if exchange.copies == 0 {
            let answer = exchange.prose().concat();
            let strings = stop.into_iter().flatten().map(|stop| stop.string(&answer));
            exchange.request.stop = strings.filter(|stop| !stop.trim().is_empty()).collect();
        }
        exchange
    };
    parts.prop_map(join).prop_map(coarse_if_long).boxed()
}

/// `exchange`, without the fine cuts that would make a long answer slow to send.
fn coarse_if_long(mut exchange: Exchange) -> Exchange {
    let deltas = exchange.turn.say.len() + exchange.turn.thinking.len();
    if exchange.output_bytes() > FINELY_CUT_BYTES || deltas > FINELY_CUT_DELTAS {
        exchange.turn.per_char = false;
        exchange.turn.chunks.retain(|size| size.get() > FINELY_CUT_BYTES);
    }
    exchange
}

fn request(capabilities: &Capabilities) -> impl Strategy<Value = Request> + use<> {
    let content = prop_oneof![
        4 => text().prop_map(Content::Text),
        1 => list(text(), 1, 3).prop_map(Content::Parts),
    ];
    let user = content.clone().prop_map(Message::User).boxed();
    let used = (tool_name(), arguments(), content.clone());
    let used = used.prop_map(|(name, arguments, result)| Message::Used { name, arguments, result });
    let used =
        if capabilities.features.contains(&Feature::Tools) { used.boxed() } else { user.clone() };
    let message =
        prop_oneof![3 => user.clone(), 3 => text().prop_map(Message::Assistant), 1 => used.clone()];
    let history = prop_oneof![15 => list(message, 1, 4), 1 => long_history()];
    let then = list(prop_oneof![1 => user, 4 => used], 1, 2);
    let messages = (weighted(0.3, text()), weighted(0.3, history), content, weighted(0.12, then));

    let tool = (tool_name(), short_text());
    let tool = tool.prop_map(|(name, description)| Tool { name, description });
    let tools = prop_oneof![30 => vec(tool, 1..4), 1 => many_tools()];
    let split = prop_oneof![
        2 => Just(BodySplit::InsideCharacters),
        1 => vec(1..300usize, 1..3).prop_map(BodySplit::At),
    ];
    let options = (
        if_declared(capabilities, Feature::Tools, 0.2, tools),
        if_declared(capabilities, Feature::Usage, 0.15, Just(())),
        weighted(0.05, split),
    );
    (messages, options).prop_map(|((system, history, user, then), (tools, usage, split_body))| {
        Request {
            system,
            history: history.unwrap_or_default(),
            user: Some(user),
            then: then.unwrap_or_default(),
            tools: tools.unwrap_or_default(),
            stop: Vec::new(),
            usage: usage.is_some(),
            split_body,
        }
    })
}

fn long_history() -> impl Strategy<Value = Vec<Message>> {
    let round = (word(), word());
    let round = round.prop_map(|(question, answer)| {
        [Message::User(Content::Text(question)), Message::Assistant(answer)]
    });
    vec(round, 5..70).prop_map(|rounds| rounds.concat())
}

fn many_tools() -> impl Strategy<Value = Vec<Tool>> {
    let numbered = |(number, description)| Tool { name: format!("tool_{number}"), description };
    vec(word(), 10..128)
        .prop_map(move |words| words.into_iter().enumerate().map(numbered).collect())
}

fn tool_name() -> impl Strategy<Value = String> {
    let usual = ["read_file", "read", "Read", "get-weather", "mcp__files__read", "f", "search"];
    prop_oneof![
        6 => word(),
        3 => select(usual.to_vec()).prop_map(str::to_owned),
        2 => name().prop_filter("not a tool's name", |name| is_tool_name(name)),
        1 => Just("x".repeat(64)),
    ]
}

fn turn(capabilities: &Capabilities) -> impl Strategy<Value = Turn> + use<> {
    let prose = deltas().prop_map(|deltas| Vec::from_iter(deltas.into_iter().map(Piece::Text)));
    let calls = if_declared(capabilities, Feature::Tools, 0.3, calls(capabilities));
    let output = (prose, calls, weighted(0.2, deltas()), chance(0.08));

    let framings = vec![
        Framing::Crlf,
        Framing::Cr,
        Framing::NoSpace,
        Framing::MultilineData,
        Framing::Comments,
        Framing::Bom,
    ];
    let size =
        prop_oneof![2 => 1..8usize, 3 => 8..300usize, 2 => select(vec![1_024, 4_096, 65_536])];
    let size = size.prop_map(|size| NonZeroUsize::new(size).expect("sizes start at 1"));
    let delivery = (
        weighted(0.15, subsequence(framings, 1..3)),
        chance(0.08),
        weighted(0.15, vec(size, 1..4)),
    );
    let failure = weighted(0.08, failure(capabilities));
    (output, delivery, failure).prop_map(|(output, delivery, failure)| {
        let (prose, calls, thinking, per_char) = output;
        let (framing, splits_characters, chunks) = delivery;
        let mut framing = framing.unwrap_or_default();
        framing.extend(splits_characters.then_some(Framing::SplitCharacters));
        Turn {
            thinking: thinking.unwrap_or_default(),
            say: calls.unwrap_or(prose),
            per_char,
            framing,
            chunks: chunks.unwrap_or_default(),
            ..failure.unwrap_or_default()
        }
    })
}

/// Calls, perhaps with prose around them.
fn calls(capabilities: &Capabilities) -> impl Strategy<Value = Vec<Piece>> + use<> {
    let call = (tool_name(), arguments());
    let call = call.prop_map(|(name, arguments)| Piece::Call { name, arguments }).boxed();
    let numbered = |number| Piece::Call {
        name: "f".to_owned(),
        arguments: serde_json::json!({ "number": number }),
    };
    let many = (5..20usize).prop_map(move |count| (1..=count).map(numbered).collect());
    let calls = prop_oneof![20 => list(call.clone(), 1, 1), 9 => list(call, 2, 3), 1 => many];
    let before = (short_text(), select(vec!["\n", "\n\n", " ", ""]));
    let before = before.prop_map(|(text, gap)| Piece::Text(text + gap));
    let before = if_declared(capabilities, Feature::TextWithCalls, 0.35, before);
    let after = short_text().prop_map(Piece::Text);
    let after = if_declared(capabilities, Feature::TextWithCalls, 0.1, after);
    (before, calls, after)
        .prop_map(|(before, calls, after)| before.into_iter().chain(calls).chain(after).collect())
}

fn spelling() -> impl Strategy<Value = Spelling> {
    (chance(0.3), chance(0.3), chance(0.15), vec(1..40usize, 0..6)).prop_map(
        |(indented, ascii, name_last, deltas)| Spelling { indented, ascii, name_last, deltas },
    )
}

/// A turn that is refused or cut, and has no words yet.
fn failure(capabilities: &Capabilities) -> BoxedStrategy<Turn> {
    let refusal = select(REFUSALS).prop_map(Turn::tape);
    if !capabilities.features.contains(&Feature::StreamingFake) {
        return refusal.boxed();
    }
    let rejoin = select(vec![Rejoin::Rest, Rejoin::Repeat, Rejoin::Snapshot]);
    let rejoin = if_declared(capabilities, Feature::Resume, 0.7, rejoin);
    let between_events = (0..5usize, select(vec![Ending::Cut, Ending::Finished]), rejoin);
    let between_events = between_events.prop_map(|(pieces, end, rejoin)| {
        let at = Point::Pieces(pieces);
        let interrupt = Interruption { at, end: Some(end), rejoin, ..Interruption::default() };
        Turn { interrupt: Some(interrupt), ..Turn::default() }
    });
    let byte = prop_oneof![0..STREAM_BYTES / 4, 0..STREAM_BYTES];
    let at_byte = prop_oneof![byte.clone().prop_map(Fault::Cut), byte.prop_map(Fault::End)];
    let at_byte = at_byte.prop_map(|fault| Turn { faults: vec![fault], ..Turn::default() });
    prop_oneof![1 => refusal, 2 => between_events, 2 => at_byte].boxed()
}

/// A stop string: a stretch of the answer, and then perhaps something that makes it a near miss.
#[derive(Debug, Clone)]
struct Stop {
    start: Index,
    length: usize,
    rest: Option<String>,
}

impl Stop {
    fn string(self, answer: &str) -> String {
        let start = self.start.index(answer.chars().count().max(1));
        let stretch = String::from_iter(answer.chars().skip(start).take(self.length));
        stretch + &self.rest.unwrap_or_default()
    }
}

fn stop() -> impl Strategy<Value = Stop> {
    (any::<Index>(), 0..8usize, weighted(0.4, sample())).prop_map(|(start, length, rest)| Stop {
        start,
        length,
        rest,
    })
}

/// A value with this `probability`, and never for a target without `feature`.
fn if_declared<S: Strategy<Value: Clone> + 'static>(
    capabilities: &Capabilities,
    feature: Feature,
    probability: f64,
    strategy: S,
) -> BoxedStrategy<Option<S::Value>> {
    if capabilities.features.contains(&feature) {
        weighted(probability, strategy).boxed()
    } else {
        Just(None).boxed()
    }
}

#[cfg(test)]
mod tests;
