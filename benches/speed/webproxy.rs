//! Echo throughput through the WEB proxy relay, against a plain TCP forwarder in the same run.
//!
//! Both get the same backend, the same 64 KiB writes and a client that checks every byte. The two
//! take turns, so that a change in the machine's load falls on both.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Instant;

use anyhow::ensure;
use futures_util::future::try_join_all;
use tabtape::conformance::webproxy::client::{Client, Endpoint, PIECE, pattern};
use tabtape::net::server;
use tabtape::webproxy::Mode;
use tokio::io::{AsyncReadExt, AsyncWriteExt, BufReader, copy_bidirectional_with_sizes, copy_buf};
use tokio::net::TcpStream;
use tokio::runtime::Runtime;
use tokio_util::sync::CancellationToken;

use crate::measure::{quantile, row};
use crate::support::{Server, tabtape};

const HOST: &str = "proxy.example.com";
const SECRET: [u8; 16] = [7; 16];
/// Echoed in each round, over all streams.
const BYTES: usize = 256 << 20;
const ROUNDS: usize = 7;

pub async fn run() -> anyhow::Result<()> {
    // The forwarder has a runtime of its own, of the kind that the relay's process has.
    let [echoing, forwarding] = [Runtime::new()?, Runtime::new()?];
    let backend = serve(&echoing, async |mut tcp| {
        let (reader, mut writer) = tcp.split();
        let _ = copy_buf(&mut BufReader::with_capacity(PIECE, reader), &mut writer).await;
    })?;
    let forwarder = serve(&forwarding, move |mut near| async move {
        if let Ok(mut far) = dial(backend).await {
            let _ = copy_bidirectional_with_sizes(&mut near, &mut far, PIECE, PIECE).await;
        }
    })?;

    let folder = tempfile::tempdir()?;
    for mode in [Mode::Websocket, Mode::WebsocketLanes, Mode::Https, Mode::HttpsLanes] {
        let mut command = tabtape(folder.path());
        command.args(["webproxy", "relay", "--host", HOST, "--mode", &mode.to_string()]);
        command.args(["--backend", &backend.to_string()]);
        let relay = Server::start(command.env("TABTAPE_WEBPROXY_SECRET", hex::encode(SECRET)));
        let address = relay.url.trim_start_matches("http://").parse()?;
        for streams in [1, 8] {
            let mut ours = Vec::new();
            let mut plain = Vec::new();
            for _ in 0..ROUNDS {
                let client = connect(address, mode).await?;
                let size = BYTES / streams as usize;
                ours.push(rate((1..=streams).map(|id| client.transfer(id, size))).await?);
                plain.push(rate((1..=streams).map(|id| transfer(forwarder, id, size))).await?);
            }
            let plain = [("TCP forwarder", quantile(plain, 0.5))];
            row(&format!("{mode}, streams: {streams}"), "MB/s", quantile(ours, 0.5), &plain);
        }
    }
    [echoing, forwarding].into_iter().for_each(Runtime::shutdown_background);
    Ok(())
}

async fn rate<E>(transfers: impl Iterator<Item: Future<Output = Result<(), E>>>) -> Result<f64, E> {
    let started = Instant::now();
    try_join_all(transfers).await?;
    Ok(BYTES as f64 / 1e6 / started.elapsed().as_secs_f64())
}

async fn connect(address: SocketAddr, mode: Mode) -> anyhow::Result<Client> {
    let endpoint = Arc::new(Endpoint::new(address, HOST));
    let bootstrap = endpoint.load(&endpoint.capability(&SECRET)).await?;
    let client = Client::create(endpoint, mode, &bootstrap).await?;
    client.attach(&client.lane(1)).await?;
    Ok(client)
}

/// What [`Client::transfer`] does, on a bare connection.
async fn transfer(address: SocketAddr, id: u32, size: usize) -> anyhow::Result<()> {
    let (mut reader, mut writer) = dial(address).await?.into_split();
    let writing = async {
        for sent in (0..size).step_by(PIECE) {
            writer.write_all(pattern(id, sent, size - sent)).await?;
        }
        Ok(())
    };
    let reading = async {
        let mut piece = vec![0; PIECE];
        let mut received = 0;
        while received < size {
            let count = reader.read(&mut piece).await?;
            ensure!(count > 0 && piece[..count] == *pattern(id, received, count), "a bad echo");
            received += count;
        }
        Ok(())
    };
    tokio::try_join!(writing, reading).map(drop)
}

async fn dial(address: SocketAddr) -> std::io::Result<TcpStream> {
    let tcp = TcpStream::connect(address).await?;
    tcp.set_nodelay(true)?;
    Ok(tcp)
}

fn serve<Task: Future<Output = ()> + Send + 'static>(
    runtime: &Runtime,
    task: impl Fn(TcpStream) -> Task + Send + 'static,
) -> std::io::Result<SocketAddr> {
    let _inside = runtime.enter();
    let listener = server::listen(([127, 0, 0, 1], 0).into())?;
    let address = listener.local_addr()?;
    runtime.spawn(async move {
        let never = CancellationToken::new();
        server::accept(listener, usize::MAX, &never, move |tcp, _| task(tcp)).await;
    });
    Ok(address)
}
