//! A small crowd, and a client that stops reading. `cargo bench -- load soak` runs large ones.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use bytes::Bytes;
use tabtape::fake::{Hold, Options, Protocol, Route, Turn};
use tabtape::tabbit::{Tap, Tapped};

use super::caller::{Form, HANG, until};
use super::rig::{PROTOCOLS, Rig};

#[tokio::test]
async fn a_crowd_gets_its_own_words_and_leaves_nothing_behind() {
    for protocol in PROTOCOLS {
        let rig = Rig::start(protocol, Options::default(), |_, _| {}).await;
        rig.crowd().rush(48, || assert!(alive_tasks() > 48)).await.unwrap();
        only_the_gateway_remains(rig).await;
    }
}

#[tokio::test]
async fn a_stalled_client_stalls_its_upstream_read_and_is_let_go() {
    const ANSWER: [usize; 2] = [128, 16 << 10];
    let read = Counter::default();
    let rig = Rig::start(Protocol::V1, Options::default(), |gateway, upstream| {
        gateway.patience = Duration::from_millis(200);
        upstream.tap = Some(Arc::new(read.clone()));
    });
    let rig = rig.await;
    let turn = Turn { hold: Some(Hold::AfterText), ..Turn::default() };
    let _open = rig.crowd().member(0, Form::nth(0), ANSWER, turn).stall().await.unwrap();

    let stopped = rig.fake.wait_for("c0", |seen| seen.route == Route::Stop);
    tokio::time::timeout(HANG, stopped).await.expect("the turn is stopped");
    let read = read.0.load(Ordering::Relaxed);
    assert!(read < ANSWER[0] * ANSWER[1] / 2, "{read} bytes were read for a client that took none");
    only_the_gateway_remains(rig).await;
}

/// With its clients' pool and the fake gone, the gateway's accept loop must be the only task.
async fn only_the_gateway_remains(rig: Rig) {
    let Rig { fake, client, running: _running, .. } = rig;
    drop((fake, client));
    // The gateway's own pool may keep a timer.
    until("every task ended", || alive_tasks() <= 2).await.unwrap();
}

fn alive_tasks() -> usize {
    tokio::runtime::Handle::current().metrics().num_alive_tasks()
}

/// Counts the bytes that the gateway reads from upstream.
#[derive(Clone, Default)]
struct Counter(Arc<AtomicUsize>);

impl Tap for Counter {
    fn request(&self, _: &reqwest::Request) -> Box<dyn Tapped> {
        Box::new(self.clone())
    }
}

impl Tapped for Counter {
    fn head(&mut self, _: http::StatusCode, _: &http::HeaderMap) {}

    fn chunk(&mut self, bytes: &Bytes) {
        self.0.fetch_add(bytes.len(), Ordering::Relaxed);
    }

    fn finished(self: Box<Self>) {}

    fn cut(self: Box<Self>) {}
}
