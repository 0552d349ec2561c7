//! A session that is ready for a turn, and one that is kept ready ahead of its turn.

use std::time::{Duration, SystemTime};

use tokio::time::{Instant, sleep};
use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;

use super::{Client, Protocol, Response, SessionId, v3};

/// A stream that stayed up this long was not a failed attempt, even if it was quiet.
pub(super) const HEALTHY_STREAM: Duration = Duration::from_secs(5);
/// The most that a stream may bring before its turn. The snapshot of the history is most of it.
const MAX_BACKLOG: usize = 16 << 20;

/// A session in which a turn can be submitted.
pub struct Room {
    pub(super) session: SessionId,
    /// The stream that will carry the run, if the room was joined ahead of its turn.
    pub(super) stream: Option<Response>,
    /// What that stream has brought so far.
    pub(super) backlog: Vec<u8>,
}

/// A [`Room`] that a background task makes ready and keeps so. Dropping it ends the task.
pub struct Standby {
    task: AbortOnDropHandle<Option<Room>>,
    wanted: CancellationToken,
    /// By the wall clock, which goes on while the machine sleeps and its connections die.
    lapses: SystemTime,
}

impl Room {
    pub fn session(&self) -> &SessionId {
        &self.session
    }

    /// Reads the stream until it ends, and lets go of it.
    async fn listen(&mut self) {
        while let Some(stream) = &mut self.stream
            && stream.read(&mut self.backlog).await == Ok(true)
            && self.backlog.len() < MAX_BACKLOG
        {}
        self.leave();
    }

    fn leave(&mut self) {
        self.stream = None;
        self.backlog = Vec::new();
    }
}

impl From<SessionId> for Room {
    fn from(session: SessionId) -> Self {
        Self { session, stream: None, backlog: Vec::new() }
    }
}

impl Client {
    /// Readies `session`, or else a new one, for a turn that may come within `life`.
    pub fn standby(
        &self,
        protocol: Protocol,
        session: Option<SessionId>,
        life: Duration,
    ) -> Standby {
        let wanted = CancellationToken::new();
        let client = self.clone();
        let is_wanted = wanted.clone();
        let task = tokio::spawn(async move {
            let mut room = Room::from(match session {
                Some(session) => session,
                None => Box::pin(client.open_session()).await.ok()?,
            });
            if protocol == Protocol::V3 {
                tokio::select! {
                    () = client.keep_joined(&mut room, &is_wanted) => {}
                    () = sleep(life) => room.leave(),
                }
            }
            Some(room)
        });
        Standby { task: AbortOnDropHandle::new(task), wanted, lapses: SystemTime::now() + life }
    }

    /// Stays in `room` until it is `wanted`. If that fails, its turn will join it, and say why not.
    async fn keep_joined(&self, room: &mut Room, wanted: &CancellationToken) {
        loop {
            room.stream = Box::pin(self.send(&v3::join(&room.session, None))).await.ok();
            let joined = Instant::now();
            tokio::select! {
                biased;
                () = room.listen() => {}
                () = wanted.cancelled() => return,
            }
            if joined.elapsed() < HEALTHY_STREAM || wanted.is_cancelled() {
                return;
            }
        }
    }
}

impl Standby {
    pub fn has_lapsed(&self) -> bool {
        SystemTime::now() > self.lapses
    }

    /// The room, once it is ready. `None` if it has lapsed or could not be made: that failure may
    /// have passed, so the caller tries for itself.
    pub async fn take(self) -> Option<Room> {
        if self.has_lapsed() {
            return None;
        }
        self.wanted.cancel();
        self.task.await.ok()?
    }
}

#[cfg(test)]
mod tests {
    use futures_util::{FutureExt, StreamExt, stream};

    use super::*;

    #[tokio::test]
    async fn a_room_lets_go_of_a_stream_that_fills_its_backlog() {
        for (sent, kept) in [(MAX_BACKLOG - 1, MAX_BACKLOG - 1), (MAX_BACKLOG, 0)] {
            let mut room = Room::from(SessionId::try_from("s".to_owned()).unwrap());
            let chunks = stream::iter([vec![0; sent]]).chain(stream::pending());
            room.stream = Some(Response::streaming(chunks));
            room.listen().now_or_never();
            assert_eq!((room.backlog.len(), room.stream.is_some()), (kept, kept > 0));
        }
    }
}
