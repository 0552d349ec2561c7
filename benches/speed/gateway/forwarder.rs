//! A TCP forwarder on a thread of its own. It is the least that any proxy can cost.

use std::io;
use std::net::SocketAddr;
use std::thread::{self, JoinHandle};
use std::time::Duration;

use tabtape::net::server;
use tokio::io::copy_bidirectional_with_sizes;
use tokio::net::TcpStream;
use tokio_util::io::InspectReader;
use tokio_util::sync::{CancellationToken, DropGuard};
use url::Url;

use crate::measure::{block_on, thread_cpu};

const BUFFER: usize = 64 << 10;

pub struct Forwarder {
    pub url: Url,
    running: DropGuard,
    thread: JoinHandle<io::Result<Duration>>,
}

impl Forwarder {
    /// `inspect` sees each piece of a reply just before it is passed on.
    pub fn start(
        to: SocketAddr,
        inspect: impl Fn(&[u8]) + Clone + Send + Unpin + 'static,
    ) -> anyhow::Result<Self> {
        let listener = server::listen(([127, 0, 0, 1], 0).into())?.into_std()?;
        let stop = CancellationToken::new();
        let url = format!("http://{}", listener.local_addr()?).parse()?;
        let running = stop.clone().drop_guard();
        let forward = async move {
            let connection = move |near, _| {
                let copy = copy(near, to, inspect.clone());
                async { _ = copy.await }
            };
            let listener = listener.try_into()?;
            let never = CancellationToken::new();
            let accept = server::accept(listener, usize::MAX, &never, connection);
            stop.run_until_cancelled(accept).await;
            Ok(thread_cpu())
        };
        Ok(Self { url, running, thread: thread::spawn(|| block_on(forward)) })
    }

    /// Ends it, and gives the processor time that it took.
    pub fn stop(self) -> io::Result<Duration> {
        drop(self.running);
        self.thread.join().expect("the forwarder does not panic")
    }
}

async fn copy(
    mut near: TcpStream,
    to: SocketAddr,
    inspect: impl Fn(&[u8]) + Unpin,
) -> io::Result<()> {
    let far = TcpStream::connect(to).await?;
    far.set_nodelay(true)?;
    let mut far = InspectReader::new(far, inspect);
    copy_bidirectional_with_sizes(&mut near, &mut far, BUFFER, BUFFER).await.map(drop)
}
