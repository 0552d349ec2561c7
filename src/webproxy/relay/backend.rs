//! One task for each stream, which owns its TCP connection to the backend.

use std::future::poll_fn;
use std::io::{self, ErrorKind, IoSlice};
use std::sync::Arc;
use std::time::Duration;

use tokio::io::AsyncWriteExt;
use tokio::net::TcpStream;
use tokio::net::tcp::{ReadHalf, WriteHalf};
use tokio::time::timeout;
use tracing::instrument::WithSubscriber;

use crate::webproxy::frame::StreamId;
use crate::webproxy::limits::Limits;
use crate::webproxy::registry::Shared;

/// Starts the tasks of streams that have just been opened.
pub fn connect(session: &Arc<Shared>, opened: Vec<StreamId>, limits: &Limits) {
    for id in opened {
        let session = session.clone();
        let deadline = limits.dial_deadline;
        let task = async move {
            tokio::select! {
                biased;
                () = poll_fn(|cx| session.lock().poll_ended(id, cx)) => {}
                () = carry(&session, id, deadline) => session.lock().handle_disconnected(id),
            }
        };
        tokio::spawn(task.with_current_subscriber());
    }
}

async fn carry(session: &Shared, id: StreamId, deadline: Duration) {
    let address = session.backend.address();
    let dialled = timeout(deadline, TcpStream::connect(address)).await;
    let mut tcp = match dialled.unwrap_or_else(|elapsed| Err(elapsed.into())) {
        Ok(tcp) => tcp,
        Err(error) => return tracing::warn!("cannot reach the backend at {address}: {error}"),
    };
    let _ = tcp.set_nodelay(true);
    session.lock().handle_connected(id);
    let (reader, writer) = tcp.split();
    tokio::select! {
        biased;
        _ = write(session, id, writer) => {}
        _ = read(session, id, reader) => {}
    }
}

async fn write(session: &Shared, id: StreamId, mut tcp: WriteHalf<'_>) -> io::Result<()> {
    while let Some(pieces) = poll_fn(|cx| session.lock().poll_write(id, cx)).await {
        let slices: Vec<_> = pieces.iter().map(|piece| IoSlice::new(piece)).collect();
        let count = tcp.write_vectored(&slices).await?;
        session.lock().handle_written(id, count);
    }
    Ok(())
}

/// Room is claimed only once there is something to read, so an idle stream holds no buffer.
async fn read(session: &Shared, id: StreamId, tcp: ReadHalf<'_>) -> io::Result<()> {
    loop {
        tcp.readable().await?;
        let Some(allowed) = poll_fn(|cx| session.lock().poll_read(id, cx)).await else {
            return Ok(());
        };
        let mut chunk = Vec::with_capacity(allowed);
        let result = tcp.try_read_buf(&mut bytes::BufMut::limit(&mut chunk, allowed));
        session.lock().handle_read(id, chunk.into_boxed_slice().into());
        match result {
            Ok(0) => return Ok(()),
            Err(error) if error.kind() != ErrorKind::WouldBlock => return Err(error),
            _ => tokio::task::coop::consume_budget().await,
        }
    }
}
