//! The suite can fail: each fault here, added around a correct relay, fails the case named for it.

use std::net::SocketAddr;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use bytes::Bytes;
use futures_util::future::{BoxFuture, FutureExt};
use http::StatusCode;
use tabtape::conformance::webproxy::Webproxy;
use tabtape::conformance::webproxy::client::{Answer, Ask, Endpoint, wire};
use tabtape::conformance::webproxy::launch::{Capabilities, Launched, Launcher, Own, Plan};
use tabtape::conformance::{Error, Level, Suite, Verdict};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio::sync::{Semaphore, mpsc};
use tokio_tungstenite::tungstenite::Message;

use super::middlebox::{self, Meddler};
use super::tcp_server;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Fault {
    RefusesFalseTokensItself,
    ShowsSecretsToTheSite,
    LetsItsErrorsBeCached,
    HidesTheBearerFromTheSite,
    ToleratesCookies,
    MakesASessionEachTime,
    TakesAnyCreationBody,
    OmitsRetryAfter,
    IgnoresUploadNumbers,
    AcceptsGaps,
    NeverReplays,
    RefusesASecondPoll,
    IgnoresTheClientsCredit,
    CreditsOnReceipt,
    ChangesAByte,
    ReadsTextAsBinary,
    NamesAnotherSubprotocol,
    EndsTheSessionWithALane,
    PingsOnAStream,
    RefusesTheRetryAfterA503,
}

use Fault::*;

/// Each fault, a MUST case that catches it, and what that case then says.
const FAULTS: [(Fault, &str, &str); 21] = [
    (RefusesFalseTokensItself, "disguise/false-token", "the site's answer was changed"),
    (ShowsSecretsToTheSite, "disguise/capability-in-another-query", "reached the public site"),
    (LetsItsErrorsBeCached, "disguise/wrong-method", "lacks Cache-Control: no-store"),
    (HidesTheBearerFromTheSite, "disguise/false-token", "another authorization header"),
    (ToleratesCookies, "session/cookies", "should get a local 404"),
    (MakesASessionEachTime, "session/race", "made 6 sessions"),
    (TakesAnyCreationBody, "session/only-hello", "should be refused"),
    (OmitsRetryAfter, "session/no-capacity", "Retry-After is nothing"),
    (IgnoresUploadNumbers, "https/repeated-upload", "onceonce|credited more than it sent"),
    (IgnoresUploadNumbers, "https/overlapping-retry", "onceonce|credited more than it sent"),
    (AcceptsGaps, "https/wrong-number", "should be refused"),
    (NeverReplays, "https/poll", "X-Down-Cursor is \"2\""),
    (RefusesASecondPoll, "https/newer-poll-wins", "the displaced poll got 409"),
    (IgnoresTheClientsCredit, "streams/downlink-credit", "more than its credit"),
    (CreditsOnReceipt, "streams/uplink-credit", "the backend has read none"),
    (ChangesAByte, "streams/concurrent", "came back changed"),
    (ReadsTextAsBinary, "websocket/text", "still carries data"),
    (NamesAnotherSubprotocol, "websocket/handshake", "Sec-WebSocket-Protocol is \"tproxy-v1\","),
    (EndsTheSessionWithALane, "websocket-lanes/socket-lost", "step 6 (Echo)"),
    (PingsOnAStream, "streams/downlink-credit", "a frame that it must not"),
    (RefusesTheRetryAfterA503, "https/full-queue", "409"),
];

#[tokio::test]
async fn every_seeded_fault_is_caught_and_the_middlebox_alone_is_not() {
    let suite = Webproxy::load().unwrap();
    let catalogue = suite.catalogue();
    let token = regex::Regex::new("[A-Za-z0-9_-]{43}").unwrap();
    for (fault, case, message) in FAULTS {
        let id = format!("webproxy/{case}");
        let index = catalogue.cases().iter().position(|case| case.id == id).unwrap();
        assert_eq!(catalogue.grade(&catalogue.cases()[index]).0, Level::Must);
        let clean = suite.against(Seeded(None)).run(index).await.unwrap();
        assert!(matches!(clean, Verdict::Pass { .. }), "{case}: {clean:?}");
        let Verdict::Fail(failure) = suite.against(Seeded(Some(fault))).run(index).await.unwrap()
        else {
            panic!("{fault:?} passed {case}");
        };
        let is_named = message.split('|').any(|words| failure.message.contains(words));
        assert!(is_named, "{fault:?}: {}", failure.message);
        assert_eq!(token.find(&format!("{failure:?}")), None, "a report shows a token");
    }
}

/// Our relay between two middleboxes, one on each side.
struct Seeded(Option<Fault>);

impl Launcher for Seeded {
    fn capabilities(&self) -> &Capabilities {
        Own.capabilities()
    }

    fn launch<'a>(&'a self, plan: &'a Plan) -> BoxFuture<'a, Result<Launched, Error>> {
        async move {
            let (fault, host, mut backend) = (self.0, &self.capabilities().host, plan.backend);
            if let Some(fault @ (CreditsOnReceipt | ChangesAByte)) = fault {
                backend = tcp_server(move |tcp| hoard(tcp, backend, fault).map(drop));
            }
            let mut inner = Plan::new(plan.mode, plan.secret.clone(), backend, plan.site);
            inner.settings.clone_from(&plan.settings);
            let Launched { endpoint: relay, process, tasks } = Own.launch(&inner).await?;
            let front = Front {
                capability: relay.capability(&hex::decode(&plan.secret).unwrap()),
                site: Endpoint::new(plan.site, host),
                count: AtomicU64::new(0),
                polls: Semaphore::new(1),
                fault,
                relay,
            };
            let endpoint = Endpoint::new(middlebox::start(Arc::new(front)), host);
            Ok(Launched { endpoint, process, tasks })
        }
        .boxed()
    }
}

struct Front {
    fault: Option<Fault>,
    relay: Endpoint,
    site: Endpoint,
    capability: String,
    count: AtomicU64,
    polls: Semaphore,
}

impl Meddler for Front {
    async fn answer(&self, original: Ask) -> Option<Answer> {
        let Some(fault) = self.fault else { return self.relay.exchange(&original).await.ok() };
        let path = original.target.trim_start_matches("/api/v1/");
        let is_creation = path == "session" && original.method == "POST";
        let set = |name, value: String| original.clone().without(name).with(name, value);
        let next = || self.count.fetch_add(1, Ordering::Relaxed);
        let turn = self.polls.try_acquire();
        let ask = match (fault, path) {
            (HidesTheBearerFromTheSite, _) if is_creation && next() > 0 => {
                original.clone().without("authorization")
            }
            (ToleratesCookies, _) => original.clone().without("cookie"),
            (MakesASessionEachTime, _) if is_creation => {
                self.relay.create(&self.relay.load(&self.capability).await.ok()?)
            }
            (TakesAnyCreationBody, _) if is_creation => {
                Ask { body: wire::frame(wire::HELLO, 0, &[1]).into(), ..original.clone() }
            }
            (IgnoresUploadNumbers, "up") => set("x-up-seq", (next() + 1).to_string()),
            (AcceptsGaps, "up") => {
                let asked: u64 = original.header("x-up-seq")?.parse().ok()?;
                set("x-up-seq", asked.min(next() + 1).to_string())
            }
            (NeverReplays, "down") => set("x-down-cursor", next().to_string()),
            (RefusesASecondPoll, "down") if turn.is_err() => {
                return Some(bare(StatusCode::CONFLICT));
            }
            (RefusesTheRetryAfterA503, "up") if self.count.load(Ordering::Relaxed) > 0 => {
                return Some(bare(StatusCode::CONFLICT));
            }
            (IgnoresTheClientsCredit, "up") if original.body == wire::assemble("OPEN 1")? => {
                Ask { body: wire::assemble("OPEN 1, WINDOW 1 1000")?.into(), ..original.clone() }
            }
            _ => original.clone(),
        };

        let mut answer = self.relay.exchange(&ask).await.ok()?;
        match fault {
            RefusesFalseTokensItself if !answer.headers.contains_key("cache-control") => {
                answer = bare(StatusCode::NOT_FOUND);
            }
            ShowsSecretsToTheSite if answer.status == 404 => drop(self.site.exchange(&ask).await),
            LetsItsErrorsBeCached => drop(answer.headers.remove("cache-control")),
            OmitsRetryAfter => drop(answer.headers.remove("retry-after")),
            IgnoresUploadNumbers if path == "up" => {
                answer.headers.insert("x-up-ack", original.header("x-up-seq")?.parse().ok()?);
            }
            RefusesTheRetryAfterA503 if answer.status == 503 => {
                self.count.store(1, Ordering::Relaxed)
            }
            PingsOnAStream if path == "down" && answer.status == 200 => {
                answer.headers.remove("content-length");
                answer.body = [&answer.body[..], &wire::frame(wire::PING, 1, &[])].concat().into();
            }
            NamesAnotherSubprotocol if answer.socket.is_some() => {
                answer.headers.insert("sec-websocket-protocol", "tproxy-v1".parse().ok()?);
            }
            _ => {}
        }
        Some(answer)
    }

    fn message(&self, message: Message) -> Message {
        match message {
            Message::Text(text) if self.fault == Some(ReadsTextAsBinary) => Message::binary(text),
            other => other,
        }
    }

    async fn socket_ended(&self, upgrade: &Ask) {
        if self.fault == Some(EndsTheSessionWithALane) {
            let token = upgrade.header("sec-websocket-protocol").unwrap().split('.').nth(1);
            let _ = self.relay.exchange(&self.relay.delete(token.unwrap())).await;
        }
    }
}

fn bare(status: StatusCode) -> Answer {
    Answer { status, headers: Default::default(), body: Bytes::new(), socket: None }
}

/// Takes all that the relay writes, whether or not the backend reads.
async fn hoard(mut near: TcpStream, backend: SocketAddr, fault: Fault) -> std::io::Result<()> {
    let mut far = TcpStream::connect(backend).await?;
    far.set_nodelay(true)?;
    let ((mut from_relay, mut to_relay), (mut from_backend, mut to_backend)) =
        (near.split(), far.split());
    let (hoard, mut hoarded) = mpsc::unbounded_channel::<Vec<u8>>();
    let taking = async {
        let mut total = 0;
        loop {
            let mut chunk = Vec::with_capacity(256 << 10);
            if from_relay.read_buf(&mut chunk).await? == 0 {
                return Ok(());
            }
            let victim = 70_000usize.checked_sub(total).and_then(|index| chunk.get_mut(index));
            victim.into_iter().filter(|_| fault == ChangesAByte).for_each(|byte| *byte ^= 1);
            total += chunk.len();
            let _ = hoard.send(chunk);
        }
    };
    let giving = async {
        while let Some(chunk) = hoarded.recv().await {
            to_backend.write_all(&chunk).await?;
        }
        Ok(())
    };
    tokio::select! {
        ended = taking => ended,
        ended = giving => ended,
        ended = tokio::io::copy(&mut from_backend, &mut to_relay) => ended.map(drop),
    }
}
