//! Wakes the task that waits on a lane or a stream.

use std::task::Waker;

pub(super) fn wake(waker: &mut Option<Waker>) {
    if let Some(waker) = waker.take() {
        waker.wake();
    }
}
