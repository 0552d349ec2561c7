//! The suite's backend: it echoes, keeps what it gets, and takes orders for each connection.

use std::collections::VecDeque;
use std::io;
use std::net::SocketAddr;

use bytes::{Buf, Bytes};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio::sync::{mpsc, watch};
use tokio::task::JoinHandle;
use tokio_util::sync::CancellationToken;

use crate::net::server;

/// How much of each connection's input is kept as it came.
const KEPT: usize = 4096;

pub struct Backend {
    pub address: SocketAddr,
    /// In the order in which they were accepted.
    pub connections: watch::Sender<Vec<Connection>>,
    pub task: JoinHandle<()>,
}

pub struct Connection {
    /// The start of its input.
    pub head: Vec<u8>,
    pub received: usize,
    pub last_byte: Option<u8>,
    pub is_closed: bool,
    pub orders: mpsc::UnboundedSender<Order>,
}

impl Connection {
    fn new(orders: mpsc::UnboundedSender<Order>) -> Self {
        Self { head: Vec::new(), received: 0, last_byte: None, is_closed: false, orders }
    }

    fn note(&mut self, input: &[u8]) {
        self.head.extend(input.iter().take(KEPT - self.head.len()));
        self.received += input.len();
        self.last_byte = input.last().copied();
    }
}

pub enum Order {
    Push(Bytes),
    HangUp,
    /// Stop reading, and never echo again.
    Deafen,
    Listen,
}

impl Backend {
    pub fn start(address: SocketAddr, stop: CancellationToken) -> io::Result<Self> {
        let listener = server::listen(address)?;
        let address = listener.local_addr()?;
        let connections = watch::Sender::new(Vec::new());
        let all = connections.clone();
        let task = tokio::spawn(async move {
            server::accept(listener, usize::MAX, &stop, |tcp, _| {
                let (orders, inbox) = mpsc::unbounded_channel();
                let index = all.borrow().len();
                let all = all.clone();
                let stop = stop.clone();
                all.send_modify(|all| all.push(Connection::new(orders)));
                async move {
                    stop.run_until_cancelled(serve(tcp, inbox, &all, index)).await;
                    all.send_modify(|all| all[index].is_closed = true);
                }
            })
            .await;
        });
        Ok(Self { address, connections, task })
    }

    /// Holds the address without listening, so that connections are refused.
    ///
    /// What holds it is a connection that has outlived its listener. A socket that is merely bound
    /// would make connections wait on macOS.
    pub fn absent(address: SocketAddr, stop: CancellationToken) -> io::Result<Self> {
        let listener = server::listen(address)?.into_std()?;
        listener.set_nonblocking(false)?;
        let address = listener.local_addr()?;
        let near = std::net::TcpStream::connect(address)?;
        let far = listener.accept()?;
        let task = tokio::spawn(async move {
            stop.cancelled().await;
            drop((near, far));
        });
        Ok(Self { address, connections: watch::Sender::default(), task })
    }

    /// Waits until `holds`, which may be at once.
    pub async fn until(&self, holds: impl Fn(&[Connection]) -> bool) {
        // `self` is a sender, so the channel cannot close.
        let _ = self.connections.subscribe().wait_for(|all| holds(all)).await;
    }
}

async fn serve(
    mut tcp: TcpStream,
    mut orders: mpsc::UnboundedReceiver<Order>,
    all: &watch::Sender<Vec<Connection>>,
    index: usize,
) -> io::Result<()> {
    let (mut reader, mut writer) = tcp.split();
    let mut input = Vec::with_capacity(64 << 10);
    let mut output = VecDeque::new();
    let mut is_reading = true;
    let mut is_echoing = true;
    let mut is_ending = false;
    while !is_ending || !output.is_empty() {
        let unsent: Bytes = output.front().cloned().unwrap_or_default();
        tokio::select! {
            biased;
            written = writer.write(&unsent), if !unsent.is_empty() => {
                output[0].advance(written?);
                output.pop_front_if(|piece| piece.is_empty());
            }
            Some(order) = orders.recv() => match order {
                Order::Push(bytes) => output.push_back(bytes),
                Order::HangUp => is_ending = true,
                Order::Deafen => {
                    is_reading = false;
                    is_echoing = false;
                }
                Order::Listen => is_reading = true,
            },
            read = reader.read_buf(&mut input), if is_reading => {
                if read? == 0 {
                    return Ok(());
                }
                all.send_modify(|all| all[index].note(&input));
                if is_echoing {
                    output.push_back(Bytes::copy_from_slice(&input));
                }
                input.clear();
            }
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::{Connection, KEPT, mpsc};

    #[test]
    fn all_input_is_counted_and_only_its_start_is_kept() {
        let mut connection = Connection::new(mpsc::unbounded_channel().0);
        connection.note(&[b'a'; KEPT - 1]);
        connection.note(b"bcd");
        assert_eq!(&connection.head[KEPT - 2..], b"ab");
        assert_eq!((connection.received, connection.last_byte), (KEPT + 2, Some(b'd')));
    }
}
