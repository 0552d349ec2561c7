//! Both HTTPS carriers over a network that loses requests and replies, repeats them and drops polls.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use futures_util::future::try_join_all;
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use tabtape::conformance::webproxy::client::{Answer, Ask, Endpoint};
use tabtape::webproxy::Mode;
use tabtape::webproxy::budget::Usage;
use tabtape::webproxy::relay::PublicSite;
use tokio::io::{AsyncWriteExt, copy, sink};

use super::middlebox::{self, Meddler};
use super::{HOST, connect, echo, relay, tcp_server};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Mishap {
    LostRequest,
    LostReply,
    Repeated,
    /// The relay gets the request, and at once the end of the connection.
    Dropped,
}

struct Network {
    relay: Endpoint,
    dice: Mutex<StdRng>,
    /// How many requests each endpoint has had, and which mishaps.
    history: Mutex<BTreeMap<String, Vec<Option<Mishap>>>>,
}

const MISHAPS: [Mishap; 4] =
    [Mishap::LostRequest, Mishap::LostReply, Mishap::Repeated, Mishap::Dropped];

impl Network {
    /// Each endpoint starts with every mishap in turn. After that, two requests in five have one.
    fn choose(&self, ask: &Ask) -> Option<Mishap> {
        let mut history = self.history.lock().unwrap();
        let past = history.entry(ask.target.clone()).or_default();
        let roll = self.dice.lock().unwrap().random_range(0..10);
        let mishap = MISHAPS.get(past.len()).or(MISHAPS.get(roll)).copied();
        past.push(mishap);
        mishap
    }
}

impl Meddler for Network {
    async fn answer(&self, ask: Ask) -> Option<Answer> {
        let is_carrier = ["/api/v1/up", "/api/v1/down"].contains(&&*ask.target);
        let forward = async || self.relay.exchange(&ask).await.ok();
        match is_carrier.then(|| self.choose(&ask)).flatten() {
            None => forward().await,
            Some(Mishap::LostRequest) => None,
            Some(Mishap::LostReply) => forward().await.and(None),
            Some(Mishap::Repeated) => forward().await.and(forward().await),
            Some(Mishap::Dropped) => {
                let mut connection = self.relay.dial().await.ok()?;
                connection.write_all(&ask.to_bytes()).await.ok()?;
                connection.shutdown().await.ok()?;
                // A stale request that surfaced later would rightly end the session.
                copy(&mut connection, &mut sink()).await.ok().and(None)
            }
        }
    }
}

async fn a_hundred_streams_survive(mode: Mode) {
    tabtape::platform::files::raise_open_file_limit();
    let (relay, endpoint) = relay(mode, tcp_server(echo), PublicSite::Empty, &[]);
    let dice = Mutex::new(StdRng::seed_from_u64(7));
    let network = Arc::new(Network { relay: endpoint, dice, history: Mutex::default() });
    let mut client = connect(Endpoint::new(middlebox::start(network.clone()), HOST), mode).await;
    client.retries = 100;

    try_join_all((1..=100).map(|id| client.transfer(id, 140_000))).await.unwrap();

    for (endpoint, past) in &*network.history.lock().unwrap() {
        assert!(past.iter().flatten().count() >= MISHAPS.len(), "{endpoint}: {past:?}");
    }
    assert_eq!(relay.usage().streams, 100);
    client.endpoint.exchange(&client.endpoint.delete(&client.token)).await.unwrap();
    assert_eq!(relay.usage(), Usage::default());
}

#[tokio::test]
async fn https_delivers_every_byte_once_and_in_order() {
    a_hundred_streams_survive(Mode::Https).await;
}

#[tokio::test]
async fn https_lanes_deliver_every_byte_once_and_in_order() {
    a_hundred_streams_survive(Mode::HttpsLanes).await;
}
