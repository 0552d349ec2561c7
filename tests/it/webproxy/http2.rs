//! What the relay offers a browser in HTTP/2 (RFC 9113).

use std::collections::HashMap;
use std::fs;
use std::sync::Arc;

use bytes::{Buf, Bytes};
use rustls::crypto::aws_lc_rs;
use rustls::{ClientConfig, RootCertStore};
use tabtape::webproxy::Mode;
use tabtape::webproxy::relay::{Config, PublicSite, files};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio_rustls::TlsConnector;
use tokio_rustls::client::TlsStream;

use super::{HOST, config, echo, serve, tcp_server};

/// A client's first bytes: the preface, and a `SETTINGS` frame with nothing in it.
const GREETING: &[u8] = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n\0\0\0\x04\0\0\0\0\0";

const SETTINGS: u8 = 4;
const WINDOW_UPDATE: u8 = 8;
const MAX_CONCURRENT_STREAMS: u16 = 3;
const INITIAL_WINDOW_SIZE: u16 = 4;
const MAX_HEADER_LIST_SIZE: u16 = 6;
/// The window that every connection starts with.
const FIRST_WINDOW: u32 = 65_535;

/// A connection to a new relay that has agreed on HTTP/2.
async fn dial(limits: &[&str]) -> TlsStream<TcpStream> {
    let folder = tempfile::tempdir().unwrap();
    let identity = rcgen::generate_simple_self_signed([HOST.to_owned()]).unwrap();
    let pem = folder.path().join("identity.pem");
    fs::write(&pem, identity.cert.pem() + &identity.signing_key.serialize_pem()).unwrap();
    let plain = config(Mode::HttpsLanes, tcp_server(echo), PublicSite::Empty, limits);
    let (_, endpoint) = serve(Config { tls: Some(files::tls(&pem, &pem).unwrap()), ..plain });

    let mut roots = RootCertStore::empty();
    roots.add(identity.cert.der().clone()).unwrap();
    let mut browser = ClientConfig::builder_with_provider(aws_lc_rs::default_provider().into())
        .with_safe_default_protocol_versions()
        .unwrap()
        .with_root_certificates(roots)
        .with_no_client_auth();
    browser.alpn_protocols = vec![b"h2".to_vec()];
    let tcp = TcpStream::connect(endpoint.address).await.unwrap();
    TlsConnector::from(Arc::new(browser)).connect(HOST.try_into().unwrap(), tcp).await.unwrap()
}

/// The payload of the next frame of this type.
async fn next_frame(connection: &mut TlsStream<TcpStream>, kind: u8) -> Bytes {
    loop {
        let mut header = [0; 9];
        connection.read_exact(&mut header).await.unwrap();
        let mut payload = vec![0; (&header[..]).get_uint(3) as usize];
        connection.read_exact(&mut payload).await.unwrap();
        if header[3] == kind {
            return payload.into();
        }
    }
}

#[tokio::test]
async fn there_is_room_for_a_poll_and_an_upload_on_every_lane_and_for_whole_bodies() {
    let mut connection = dial(&["session_streams=10", "header_deadline=1m"]).await;
    connection.write_all(GREETING).await.unwrap();

    let payload = next_frame(&mut connection, SETTINGS).await;
    let settings: HashMap<_, _> =
        payload.chunks(6).map(|mut setting| (setting.get_u16(), setting.get_u32())).collect();
    assert_eq!(settings[&MAX_CONCURRENT_STREAMS], 2 * 10 + 16);
    assert_eq!(settings[&INITIAL_WINDOW_SIZE], 2 << 20);
    assert_eq!(settings[&MAX_HEADER_LIST_SIZE], 16 << 10);

    let added = next_frame(&mut connection, WINDOW_UPDATE).await.get_u32();
    assert_eq!(FIRST_WINDOW + added, 4 << 20);
}
