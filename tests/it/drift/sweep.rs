//! No change to the wire is called clear, nearly all are named, and no harmless one is an alarm.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::time::Duration;

use futures_util::{StreamExt, stream};
use tabtape::app::capture::Flow;
use tabtape::app::diff::diff;
use tabtape::cassette::drift::{Drift, Verdict};

use super::harmless;
use super::middlebox::Layer;
use super::mutations::{self, Mutation};
use super::upstream::{Mind, PATIENT, SOUND_MIND, Upstream};

/// How long a client waits for an event that a mutation has taken away.
const SILENCE: Duration = Duration::from_secs(3);
/// Enough for those waits to overlap.
const AT_ONCE: usize = 12;

/// The fake, with its reasoning in each plain chat.
async fn reasoning_fake() -> Upstream {
    Upstream::fake().await.through(naming_its_model().request(|call| {
        call.replace("tape:plain", "tape:thinking");
        None
    }))
}

async fn reasoning_mock() -> Upstream {
    let mind = Mind { reasoning: "A simple request.", ..SOUND_MIND };
    Upstream::mock(mind.options()).await.through(naming_its_model())
}

/// A field that has only ever been null has no type to change.
fn naming_its_model() -> Layer {
    Layer::all_data(|data| {
        data.pointer_mut("/payload/model_name")
            .into_iter()
            .for_each(|name| *name = "Default".into());
    })
}

#[tokio::test]
async fn no_change_to_the_fake_is_called_clear() {
    sweep(&reasoning_fake().await).await;
}

#[tokio::test]
async fn no_change_to_the_mock_is_called_clear() {
    sweep(&reasoning_mock().await).await;
}

#[tokio::test]
async fn no_harmless_change_to_the_fake_is_an_alarm() {
    sweep_harmless(&reasoning_fake().await).await;
}

#[tokio::test]
async fn no_harmless_change_to_the_mock_is_an_alarm() {
    sweep_harmless(&reasoning_mock().await).await;
}

async fn sweep(upstream: &Upstream) {
    let mutations = mutations::all();
    let mut baselines = BTreeMap::new();
    for flow in BTreeSet::from_iter(mutations.iter().map(|mutation| mutation.flow)) {
        let baseline = upstream.capture(Layer::default(), &[flow], PATIENT).await;
        let again = upstream.capture(Layer::default(), &[flow], PATIENT).await;
        assert_clear(&flow.to_string(), baseline.path(), again.path());
        baselines.insert(flow, baseline);
    }
    let judge = async |mutation: &Mutation| {
        let changed = upstream.capture(mutation.layer.clone(), &[mutation.flow], SILENCE).await;
        diff(baselines[&mutation.flow].path(), changed.path()).unwrap()
    };
    let judged = stream::iter(&mutations).map(async |mutation| (mutation, judge(mutation).await));
    let reports: Vec<(&Mutation, Drift)> = judged.buffer_unordered(AT_ONCE).collect().await;

    let mut called_clear = Vec::new();
    let mut named = 0;
    for (mutation, drift) in &reports {
        if drift.verdict == Verdict::Clear {
            called_clear.push(&mutation.title);
        } else if is_named(drift, &mutation.phrases) {
            named += 1;
        } else {
            println!("{}: not named by {:?} in\n{drift}", mutation.title, mutation.phrases);
        }
    }
    println!("{named} of {} changes were named exactly", reports.len());
    assert!(called_clear.is_empty(), "these were called clear: {called_clear:#?}");
    assert!(named * 100 >= reports.len() * 95);
}

pub fn is_named(drift: &Drift, phrases: &[String]) -> bool {
    drift.changes.iter().any(|change| {
        let statement = format!("{} {} {}", change.route, change.subject, change.description);
        phrases.iter().all(|phrase| statement.contains(phrase))
    })
}

async fn sweep_harmless(upstream: &Upstream) {
    use Flow::*;
    let flows = [Catalogue, Quota, Panel, V1, V3, Resume, Cancel, Document, TooLong];
    let baseline = upstream.capture(Layer::default(), &flows, PATIENT).await;
    for (title, layer) in harmless::all() {
        assert_clear(title, baseline.path(), upstream.capture(layer, &flows, PATIENT).await.path());
    }
}

fn assert_clear(title: &str, old: &Path, new: &Path) {
    let drift = diff(old, new).unwrap();
    assert_eq!(drift.verdict, Verdict::Clear, "{title}\n{drift}");
}
