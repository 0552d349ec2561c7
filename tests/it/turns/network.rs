//! Proxies, certificates, and connections that die without a word.

use std::io;
use std::sync::{Arc, Mutex};

use tokio::io::{AsyncReadExt, AsyncWriteExt, copy_bidirectional};
use tokio::net::{TcpListener, TcpStream};
use tokio_rustls::TlsAcceptor;
use tokio_util::io::InspectReader;
use tokio_util::sync::CancellationToken;

use super::first_word::spare_is_ready;
use super::rig::Gateway;
use crate::mock::{Mock, Options};

/// A name that no resolver knows, so that only the proxy can lead to it.
const HOST: &str = "tabbit.invalid";

/// Serves each connection with `handle`, and returns the address.
async fn listen<Handling: Future<Output = io::Result<()>> + Send + 'static>(
    handle: impl Fn(TcpStream) -> Handling + Send + 'static,
) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let address = listener.local_addr().unwrap().to_string();
    tokio::spawn(async move {
        while let Ok((stream, _)) = listener.accept().await {
            tokio::spawn(handle(stream));
        }
    });
    address
}

/// One SOCKS5 connection (RFC 1928) to [`HOST`], which is the mock behind TLS.
async fn socks(mut client: TcpStream, tls: TlsAcceptor, mock: String) -> io::Result<()> {
    let mut greeting = [0; 2];
    client.read_exact(&mut greeting).await?;
    client.read_exact(&mut vec![0; greeting[1].into()]).await?;
    client.write_all(&[5, 0]).await?;

    let expected =
        [&[5, 1, 0, 3, HOST.len() as u8], HOST.as_bytes(), &443_u16.to_be_bytes()].concat();
    let mut request = vec![0; expected.len()];
    client.read_exact(&mut request).await?;
    assert_eq!(request, expected);
    client.write_all(&[5, 0, 0, 1, 0, 0, 0, 0, 0, 0]).await?;

    let mut mock = TcpStream::connect(mock).await?;
    copy_bidirectional(&mut tls.accept(client).await?, &mut mock).await.map(drop)
}

/// Only on Linux do the system's certificates come from a file that a test can name.
#[cfg(target_os = "linux")]
#[tokio::test]
async fn a_socks_proxy_works_and_unreadable_certificates_are_tried_again() {
    let mock = Mock::start(Options::default()).await;
    let own = rcgen::generate_simple_self_signed([HOST.to_owned()]).unwrap();
    let key = own.signing_key.serialize_der().try_into().unwrap();
    let tls = rustls::ServerConfig::builder_with_provider(
        rustls::crypto::aws_lc_rs::default_provider().into(),
    );
    let tls = tls.with_safe_default_protocol_versions().unwrap().with_no_client_auth();
    let tls = tls.with_single_cert(vec![own.cert.der().clone()], key).unwrap();
    let tls = TlsAcceptor::from(Arc::new(tls));
    let behind = mock.url.replace("http://", "");
    let proxy = listen(move |client| socks(client, tls.clone(), behind.clone())).await;

    let gateway = Gateway::start_with(&format!("https://{HOST}"), &[], |serve| {
        for name in ["HTTPS_PROXY", "NO_PROXY", "ALL_PROXY", "SSL_CERT_DIR"] {
            serve.env_remove(name).env_remove(name.to_lowercase());
        }
        serve.env("ALL_PROXY", format!("socks5h://{proxy}")).env("SSL_CERT_FILE", "roots.pem");
    });
    gateway.ask("Hi").await.assert_error("upstream_error", &["certificates"]);
    std::fs::write(gateway.folder.path().join("roots.pem"), own.cert.pem()).unwrap();
    assert!(gateway.ask("Hi").await.text().ends_with("30."));
}

#[tokio::test]
async fn a_spare_whose_connection_died_unseen_is_joined_again() {
    let mock = Mock::start(Options::default()).await;
    let behind = mock.url.replace("http://", "");
    // Cancelling it makes the connection that carried the latest join go quiet, and stay open.
    let latest_join = Arc::new(Mutex::new(CancellationToken::new()));
    let noted = latest_join.clone();
    let relay = listen(move |client| {
        let noted = noted.clone();
        let behind = behind.clone();
        async move {
            let dead = CancellationToken::new();
            let mut client = InspectReader::new(client, |bytes: &[u8]| {
                if String::from_utf8_lossy(bytes).contains("/join ") {
                    *noted.lock().unwrap() = dead.clone();
                }
            });
            let mut mock = TcpStream::connect(behind).await?;
            if let Some(ended) =
                dead.run_until_cancelled(copy_bidirectional(&mut client, &mut mock)).await
            {
                return ended.map(drop);
            }
            std::future::pending().await
        }
    })
    .await;

    let gateway = Gateway::start(&format!("http://{relay}"), &[]);
    let whole = gateway.ask("Hi").await.text().to_owned();
    spare_is_ready(&mock, "join").await;
    // A route that asks nothing of Tabbit gives the join's snapshot time to arrive.
    for _ in 0..20 {
        gateway.post(serde_json::json!({})).await;
    }
    latest_join.lock().unwrap().cancel();
    assert_eq!(gateway.ask("Hi").await.text(), whole);
    assert_eq!(mock.chats().len(), 2);
}
