//! Strategies for texts, lists and JSON values.

use proptest::collection::vec;
use proptest::option::weighted;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::strategy::Union;
use serde_json::{Value, json};

use super::samples::{FAMILIES, Family, WORDS, samples_of};

/// The sizes of common buffers and limits, Tabbit's own among them.
const EDGES: &[usize] = &[
    64, 100, 128, 256, 500, 512, 1_000, 1_024, 2_000, 2_048, 4_000, 4_096, 8_000, 8_192, 10_000,
    16_384, 20_000, 20_500, 32_768, 65_536, 100_000, 131_072,
];
/// What a long text is made of: characters of each width, and some that grow when escaped.
const FILLERS: &[&str] = &["x", "x", "x", "é", "雨", "🐇", "x🐇", "x\n", "x ", "\"", "\\", "&"];

pub fn word() -> impl Strategy<Value = String> + Clone {
    select(WORDS).prop_map(str::to_owned)
}

/// A sample of any family. A large family comes up more often, though each of its samples less.
pub fn sample() -> BoxedStrategy<String> {
    let strategies = FAMILIES.iter().flat_map(|Family { class, samples, .. }| {
        let listed = (8 + samples.len() as u32, select(&samples[..]).boxed());
        let characters = class.as_deref().map(|class| (5, class.boxed()));
        [listed].into_iter().chain(characters)
    });
    Union::new_weighted(strategies.collect()).boxed()
}

/// A few words and samples, with a sample at either end as often as not.
pub fn short_text() -> BoxedStrategy<String> {
    let sample = sample();
    let piece = prop_oneof![1 => word(), 2 => sample.clone()];
    let samples = prop_oneof![
        4 => vec(sample.clone(), 1..4),
        1 => (sample.clone(), word()).prop_map(|(sample, word)| vec![sample.clone(), word, sample]),
        1 => (sample.clone(), 2..5usize).prop_map(|(sample, times)| vec![sample; times]),
    ];
    let between_words = (word(), samples, word());
    prop_oneof![
        3 => word(),
        4 => sample,
        5 => vec(piece, 2..5).prop_map(|pieces| pieces.concat()),
        5 => between_words.prop_map(|(first, samples, last)| first + &samples.concat() + &last),
    ]
    .boxed()
}

/// Mostly a short text, and now and then an empty or a long one.
pub fn text() -> BoxedStrategy<String> {
    prop_oneof![46 => short_text(), 2 => Just(String::new()), 2 => long_text()].boxed()
}

/// A text that ends near an edge, or has something awkward lying across one.
fn long_text() -> impl Strategy<Value = String> {
    let end = prop_oneof![Just(String::new()), word(), short_text()];
    let size = (select(EDGES), -3..=3isize).prop_map(|(edge, off)| edge.saturating_add_signed(off));
    (weighted(0.3, word()), select(FILLERS), size, any::<bool>(), end).prop_map(
        |(start, filler, size, in_bytes, end)| {
            let start = start.unwrap_or_default();
            let unit = if in_bytes { filler.len() } else { filler.encode_utf16().count() };
            let filling = filler.repeat((size - start.len()) / unit);
            start + &filling + &end
        },
    )
}

/// Text in deltas, which may be repeated, very many, or cut in the middle of a sample.
pub fn deltas() -> BoxedStrategy<Vec<String>> {
    let recut = (vec(short_text(), 1..4), vec(1..8usize, 1..8));
    let small = prop_oneof![4 => word(), 1 => sample()];
    let very_many = (vec(small, 2..8), select(&EDGES[..8]));
    prop_oneof![
        70 => list(text(), 1, 4),
        29 => recut.prop_map(|(texts, lengths)| cut(&texts.concat(), &lengths)),
        1 => very_many.prop_map(|(few, edge)| few.into_iter().cycle().take(edge + 1).collect()),
    ]
    .boxed()
}

/// `text` in pieces of these `lengths` in characters, and then the rest.
pub fn cut(mut text: &str, lengths: &[usize]) -> Vec<String> {
    let mut pieces = Vec::new();
    for &length in lengths {
        let Some((end, _)) = text.char_indices().nth(length) else { break };
        pieces.push(text[..end].to_owned());
        text = &text[end..];
    }
    pieces.push(text.to_owned());
    pieces
}

/// From `least` to `most` items, one of which may then be repeated.
pub fn list<S>(item: S, least: usize, most: usize) -> BoxedStrategy<Vec<S::Value>>
where
    S: Strategy<Value: Clone> + 'static,
{
    let repeat = weighted(0.2, (any::<Index>(), any::<Index>()));
    let with_repeat = |(mut items, repeat): (Vec<S::Value>, Option<(Index, Index)>)| {
        if let Some((from, to)) = repeat.filter(|_| !items.is_empty()) {
            items.insert(to.index(items.len()), from.get(&items).clone());
        }
        items
    };
    (vec(item, least..=most), repeat).prop_map(with_repeat).boxed()
}

/// The arguments of a call.
pub fn arguments() -> BoxedStrategy<Value> {
    let key = prop_oneof![12 => word(), 3 => name(), 1 => sample(), 1 => Just(String::new())];
    let key = key.prop_filter("a case would take it for a hole", |key| !key.contains("${")).boxed();
    let scalar = prop_oneof![
        12 => text().prop_map(Value::from),
        4 => select(numbers()),
        3 => select(vec![json!(null), json!(true), json!(false), json!([]), json!({})]),
    ];
    let scalar = scalar.boxed();
    let object = move |value| vec((key.clone(), value), 0..4).prop_map(Value::from_iter).boxed();
    let within = |value: BoxedStrategy<Value>| {
        let items = list(value.clone(), 1, 3).prop_map(Value::from);
        prop_oneof![6 => scalar.clone(), 1 => items, 1 => object(value)].boxed()
    };
    let deep = (scalar.clone(), 3..24usize).prop_map(|(value, depth)| {
        let wrap =
            |value, level| if level % 3 == 0 { json!([value]) } else { json!({ "a": value }) };
        (0..depth).fold(value, wrap)
    });
    object(prop_oneof![30 => within(within(scalar.clone())), 1 => deep].boxed())
}

/// A name that means something to JavaScript, to Python or to the APIs.
pub fn name() -> impl Strategy<Value = String> {
    prop_oneof![5 => select(samples_of("names that programs use")), 1 => "[0-9]{1,2}"]
}

/// No whole number is written as a float that an integer could hold, since 1.0 may arrive as 1.
fn numbers() -> Vec<Value> {
    let integers = [0, 1, -1, 255, 1 << 31, -(1 << 31) - 1, 1 << 32, 1_700_000_000_000];
    let past_floats =
        [(1 << 53) + 1, -(1 << 53) - 1, 1_234_567_890_123_456_789, i64::MAX, i64::MIN];
    let floats =
        [0.1, -2.5, 0.000_001, 1e-7, 0.123_456_789_012, 123_456.789_012, 1e21, 1e300, 1e-300];
    let integers = integers.into_iter().chain(past_floats).map(Value::from);
    integers.chain([u64::MAX.into()]).chain(floats.map(Value::from)).collect()
}

#[cfg(test)]
mod tests;
