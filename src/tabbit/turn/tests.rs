//! A turn's limits and clocks, set to where a real turn would take long to bring them.

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::{BoxFuture, ready};
use futures_util::{FutureExt, StreamExt, stream};
use tokio::time::Instant;

use super::{Batch, Turn};
use crate::sse;
use crate::tabbit::decoder::Decoder;
use crate::tabbit::{
    Client, Config, Credentials, Error, Login, LoginError, Response, SignKeys, v1, v3,
};

/// Makes every call fail before it reaches the network.
struct SignedOut;

impl Credentials for SignedOut {
    fn login(&self) -> BoxFuture<'_, Result<Login, LoginError>> {
        ready(Err(LoginError("signed out".into()))).boxed()
    }

    fn renew<'a>(&'a self, _: &'a Login) -> BoxFuture<'a, Result<Login, LoginError>> {
        self.login()
    }
}

/// A turn that has just been submitted, and whose stream brings `sent` and then stays open.
fn turn(decoder: Decoder, sent: &[&str]) -> Turn {
    let chunks = Vec::from_iter(sent.iter().map(|chunk| chunk.as_bytes().to_vec()));
    let config = Config::new(Arc::new(SignedOut), SignKeys::default());
    Turn {
        client: Client::new(Config { silence: Duration::from_secs(60), ..config }),
        session: "s".to_owned().try_into().unwrap(),
        login: Login {
            origin: "https://tabbit.invalid".parse().unwrap(),
            cookie: "token=t".parse().unwrap(),
            version: Default::default(),
        },
        model: "Default".into(),
        route: "POST /".into(),
        stream: Some(Response::streaming(stream::iter(chunks).chain(stream::pending()))),
        backlog: Vec::new(),
        joined_ahead: false,
        events: sse::Decoder::default(),
        decoder,
        broken: None,
        lost_submit: None,
        received: 0,
        running: false,
        joined: Instant::now(),
        progressed: Instant::now(),
        idle_joins: 0,
    }
}

fn on_v1() -> Decoder {
    Decoder::V1(v1::Decoder::default())
}

fn following(run: Option<&str>) -> Decoder {
    Decoder::V3(Box::new(v3::Decoder::new(run.map(String::from))))
}

/// Decodes `events`, after which the stream goes on.
fn decode(turn: &mut Turn, events: &str) -> Result<bool, Error> {
    turn.decode(Batch { bytes: events.into(), more: Ok(true) }, |_| {})
}

fn ago(seconds: u64) -> Instant {
    Instant::now() - Duration::from_secs(seconds)
}

#[tokio::test]
async fn a_turn_may_bring_256_mib() {
    let over = Error::Protocol("a turn is over the limit of 268435456 bytes".into());
    for (last_chunk, expected) in [("12", None), ("123", Some(over))] {
        let mut turn = turn(on_v1(), &[last_chunk]);
        turn.received = (256 << 20) - 2;
        assert_eq!(turn.receive().await.err(), expected);
    }
}

#[test]
fn only_a_run_that_may_never_have_begun_is_given_ten_seconds_to_show() {
    assert_eq!(turn(following(None), &[]).wait_for_run(), Some(Duration::from_secs(10)));
    assert_eq!(turn(following(Some("r")), &[]).wait_for_run(), None);
}

#[tokio::test]
async fn bytes_that_arrive_as_the_wait_runs_out_are_kept() {
    let mut turn = turn(following(None), &["late"]);
    turn.joined = ago(11);
    let Batch { bytes, more } = turn.receive().await.unwrap();
    assert_eq!((&bytes[..], more), (&b"late"[..], Ok(true)));
}

#[test]
fn a_stream_that_asks_for_a_new_join_is_left_although_it_is_open() {
    for (event, is_left) in [("run_started", false), ("channel_refresh_required", true)] {
        let mut turn = turn(following(Some("r")), &[]);
        assert_eq!(decode(&mut turn, &format!("event: {event}\ndata: {{}}\n\n")), Ok(true));
        assert_eq!(turn.broken.is_some(), is_left, "{event}");
    }
}

#[tokio::test]
async fn a_stream_that_stayed_up_earns_more_joins_while_the_answer_has_grown_lately() {
    let cut = || Error::Transport("reset".into());
    let tried_again = Error::Login(LoginError("signed out".into()));
    for (quiet_seconds, expected) in [(6, tried_again), (61, cut())] {
        let mut turn = turn(following(Some("r")), &[]);
        turn.idle_joins = super::REJOIN_PAUSES.len();
        turn.joined = ago(6);
        turn.progressed = ago(quiet_seconds);
        assert_eq!(turn.resume(cut()).await, Err(expected));
    }
}

#[tokio::test]
async fn what_follows_a_refusal_or_an_unconfirmed_end_is_read_so_the_connection_can_be_reused() {
    for events in
        ["event: error\ndata: no\n\n", "event: new\ndata: text\n\nevent: finish\ndata: {}\n\n"]
    {
        let (sender, was_read) = tokio::sync::oneshot::channel();
        let tail = stream::once(async move {
            sender.send(()).unwrap();
            b"event: close\n\n".to_vec()
        });
        let mut turn = turn(on_v1(), &[]);
        turn.stream = Some(Response::streaming(tail));
        _ = decode(&mut turn, events);
        drop(turn);
        assert_eq!(was_read.await, Ok(()), "{events}");
    }
}

#[test]
fn the_log_names_at_most_64_unknown_events() {
    let mut turn = turn(on_v1(), &[]);
    for number in 0..70 {
        decode(&mut turn, &format!("event: new_{number}\ndata: {{}}\n\n")).unwrap();
    }
    assert_eq!(turn.client.0.logged_events.lock().unwrap().len(), 64);
}
