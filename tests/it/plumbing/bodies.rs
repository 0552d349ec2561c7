//! Reading a whole body.

use std::convert::Infallible;
use std::pin::pin;
use std::task::{Context, Waker};

use bytes::Bytes;
use http_body_util::StreamBody;
use hyper::body::Frame;
use tabtape::net::read_body;

/// How often a body that is all there, in frames of 64 KiB, lets other tasks run as it is read.
fn pauses_in(frames: usize) -> usize {
    let frame = |_| Ok::<_, Infallible>(Frame::data(Bytes::from(vec![0; 64 << 10])));
    let body = StreamBody::new(futures_util::stream::iter((0..frames).map(frame)));
    let mut reading = pin!(read_body(body, usize::MAX));
    let mut context = Context::from_waker(Waker::noop());
    (0..).take_while(|_| reading.as_mut().poll(&mut context).is_pending()).count()
}

#[test]
fn other_clients_get_a_turn_after_each_256_kib() {
    assert_eq!([3, 4, 7, 8].map(pauses_in), [0, 1, 1, 2]);
}
