//! What the webproxy suite cannot show: the relay's insides, its command, and the suite's own worth.

mod batches;
mod client;
mod command;
mod faults;
mod http2;
mod launching;
mod limits;
mod lossy;
mod middlebox;
mod notation;
mod properties;
mod protocol;
mod requests;
mod retries;
mod rig;
mod site;
mod sockets;
mod stalled;

use std::net::SocketAddr;
use std::path::Path;
use std::process::Command;
use std::sync::Arc;

use tabtape::conformance::webproxy::client::{Client, Endpoint};
use tabtape::net::server;
use tabtape::webproxy::Mode;
use tabtape::webproxy::limits::Limits;
use tabtape::webproxy::registry::Profile;
use tabtape::webproxy::relay::{Config, PublicSite, Relay};
use tabtape::webproxy::token::TokenKey;
use tokio::net::{TcpListener, TcpStream};
use tokio_util::sync::CancellationToken;

use crate::support::{Server, tabtape};

const HOST: &str = "proxy.example.com";
const SECRET: &str = "000102030405060708090a0b0c0d0e0f";

fn listen() -> (TcpListener, SocketAddr) {
    let listener = server::listen(([127, 0, 0, 1], 0).into()).unwrap();
    let address = listener.local_addr().unwrap();
    (listener, address)
}

/// A TCP server that lasts as long as the test's runtime.
fn tcp_server<Task: Future<Output = ()> + Send + 'static>(
    serve: impl Fn(TcpStream) -> Task + Send + 'static,
) -> SocketAddr {
    let (listener, address) = listen();
    tokio::spawn(async move {
        server::accept(listener, usize::MAX, &CancellationToken::new(), move |tcp, _| serve(tcp))
            .await;
    });
    address
}

async fn echo(mut tcp: TcpStream) {
    let (reader, mut writer) = tcp.split();
    let mut reader = tokio::io::BufReader::with_capacity(64 << 10, reader);
    let _ = tokio::io::copy_buf(&mut reader, &mut writer).await;
}

/// A relay in this process.
fn relay(
    mode: Mode,
    backend: SocketAddr,
    site: PublicSite,
    limits: &[&str],
) -> (Arc<Relay>, Endpoint) {
    serve(config(mode, backend, site, limits))
}

fn config(mode: Mode, backend: SocketAddr, site: PublicSite, limits: &[&str]) -> Config {
    let profile =
        Profile::only(SECRET.parse().unwrap(), backend.to_string().parse().unwrap(), mode);
    Config {
        host: HOST.parse().unwrap(),
        base_path: Default::default(),
        profiles: vec![profile],
        key: TokenKey::new(&[7; 32]),
        site,
        tls: None,
        limits: Limits::with(limits).unwrap(),
    }
}

fn serve(config: Config) -> (Arc<Relay>, Endpoint) {
    let relay = Relay::new(config);
    let (listener, address) = listen();
    tokio::spawn(relay.clone().serve(listener, CancellationToken::new()));
    (relay, Endpoint::new(address, HOST))
}

/// `tabtape webproxy relay`, with its secret.
fn relay_command(folder: &Path, mode: Mode, backend: SocketAddr) -> Command {
    let mut command = tabtape(folder);
    command.env("TABTAPE_WEBPROXY_SECRET", SECRET).args(["webproxy", "relay", "--host", HOST]);
    command.args(["--backend", &backend.to_string(), "--mode", &mode.to_string()]);
    command
}

fn endpoint_of(server: &Server) -> Endpoint {
    Endpoint::new(server.url.split_once("://").unwrap().1.parse().unwrap(), HOST)
}

async fn connect(endpoint: Endpoint, mode: Mode) -> Client {
    let bootstrap = endpoint.load(&endpoint.capability(&hex::decode(SECRET).unwrap())).await;
    let client = Client::create(Arc::new(endpoint), mode, &bootstrap.unwrap()).await.unwrap();
    if !mode.has_lanes() {
        client.attach(&client.lane(0)).await.unwrap();
    }
    client
}
