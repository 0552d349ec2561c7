//! Cuts a reply at an exact byte.

use std::io;
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use bytes::Bytes;
use tokio::sync::oneshot;

/// Breaks a connection after the bytes already sent, and not before them.
///
/// hyper discards what it has buffered when a body fails, so the error has to wait for the socket.
#[derive(Debug, Default)]
pub(super) struct PendingCut {
    /// Closes once hyper has let go of the last chunk.
    written: Option<oneshot::Receiver<()>>,
    flush_offered: bool,
}

impl PendingCut {
    /// Marks `bytes` as the last that a cut must wait for.
    pub fn watch(&mut self, bytes: Bytes) -> Bytes {
        let (on_drop, written) = oneshot::channel();
        self.written = Some(written);
        Bytes::from_owner(Watched { bytes, _on_drop: on_drop })
    }

    pub fn poll_cut(&mut self, context: &mut Context<'_>) -> Poll<io::Error> {
        if let Some(written) = &mut self.written {
            let _ = ready!(Pin::new(written).poll(context));
            self.written = None;
        }
        if !self.flush_offered {
            self.flush_offered = true;
            context.waker().wake_by_ref();
            return Poll::Pending;
        }
        Poll::Ready(io::Error::new(io::ErrorKind::ConnectionAborted, "the reply was cut"))
    }
}

/// Bytes that say when their last user has dropped them.
struct Watched {
    bytes: Bytes,
    _on_drop: oneshot::Sender<()>,
}

impl AsRef<[u8]> for Watched {
    fn as_ref(&self) -> &[u8] {
        &self.bytes
    }
}
