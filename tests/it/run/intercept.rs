//! The proxy alone. Every client here is handed the proxy, so no name is ever resolved.

use bytes::Bytes;
use http_body_util::Full;
use tabtape::net::intercept::{Interceptor, LoopbackHost, Traffic};
use tabtape::net::server::{self, Writes};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio_util::sync::CancellationToken;

/// A proxy that answers each request with its URL, and refuses `other.test`.
struct Echo {
    url: String,
    certificate: String,
    traffic: Traffic,
}

impl Echo {
    fn start(proxy: Interceptor) -> Self {
        let echo = Self {
            url: proxy.url().into(),
            certificate: proxy.certificate(),
            traffic: proxy.traffic(),
        };
        tokio::spawn(proxy.serve(
            CancellationToken::new(),
            Writes::default(),
            |host| host != "other.test",
            |request| async move { Ok(reply(request.uri().to_string())) },
        ));
        echo
    }

    fn client(&self, trusted: &str) -> reqwest::Client {
        reqwest::Client::builder()
            .proxy(reqwest::Proxy::all(&self.url).unwrap())
            .tls_certs_only([reqwest::Certificate::from_pem(trusted.as_bytes()).unwrap()])
            .build()
            .unwrap()
    }

    async fn get(&self, url: &str) -> reqwest::Result<String> {
        self.client(&self.certificate).get(url).send().await?.text().await
    }

    /// Sends a plain request through a tunnel, as Node's fetch does.
    async fn get_in_tunnel(&self, authority: &str) -> String {
        let mut stream = TcpStream::connect(&self.url["http://".len()..]).await.unwrap();
        stream.write_all(format!("CONNECT {authority} HTTP/1.1\r\n\r\n").as_bytes()).await.unwrap();
        let mut head = Vec::new();
        while !head.ends_with(b"\r\n\r\n") {
            head.push(stream.read_u8().await.unwrap());
        }
        assert!(head.starts_with(b"HTTP/1.1 200"));
        stream.write_all(b"GET /a HTTP/1.1\r\nconnection: close\r\n\r\n").await.unwrap();
        let mut answer = String::new();
        stream.read_to_string(&mut answer).await.unwrap();
        answer.split_once("\r\n\r\n").unwrap().1.into()
    }
}

fn reply(text: String) -> http::Response<Full<Bytes>> {
    http::Response::new(text.into())
}

#[tokio::test]
async fn the_handler_is_given_each_request_with_its_origin() {
    let echo = Echo::start(Interceptor::bind().unwrap());
    assert!(echo.traffic.is_silent());
    for url in [
        "https://api.test/a?b=c",
        "https://api.test:8443/",
        "https://second.test:80/",
        "http://api.test/a?b=c",
        "http://api.test:443/",
        "https://192.0.2.1/",
        "http://[2001:db8::1]:8443/",
    ] {
        assert_eq!(echo.get(url).await.unwrap(), url);
    }
    assert_eq!(echo.get_in_tunnel("API.test:80").await, "http://api.test/a");
    assert_eq!(echo.traffic.requests(), 8);
    assert!(echo.traffic.refused().is_empty() && echo.traffic.distrusted().is_empty());
}

#[tokio::test]
async fn a_refused_host_is_named() {
    let echo = Echo::start(Interceptor::bind().unwrap());
    assert!(echo.get("https://other.test/").await.is_err());
    assert_eq!(echo.traffic.refused(), ["other.test"]);
    assert!(echo.get("http://other.test/").await.unwrap().contains("does not serve other.test"));
    assert_eq!(echo.traffic.requests(), 0);
    assert!(!echo.traffic.is_silent());
}

#[tokio::test]
async fn the_ca_of_another_run_is_of_no_use_and_the_proxy_can_tell() {
    let echo = Echo::start(Interceptor::bind().unwrap());
    let stranger = echo.client(&Interceptor::bind().unwrap().certificate());
    assert!(stranger.get("https://api.test/").send().await.is_err());
    assert_eq!(echo.traffic.distrusted(), ["api.test"]);
}

#[tokio::test]
async fn loopback_traffic_passes_by_unless_it_is_named() {
    let listener = server::listen(([127, 0, 0, 1], 0).into()).unwrap();
    let address = listener.local_addr().unwrap().to_string();
    tokio::spawn(server::serve(listener, CancellationToken::new(), |request| async move {
        Ok(reply(format!("the server got {}", request.uri())))
    }));
    let bypassed = |proxy: &Interceptor| {
        proxy.environment().into_iter().find(|(name, _)| *name == "no_proxy").unwrap().1
    };

    let proxy = Interceptor::bind().unwrap();
    assert_eq!(bypassed(&proxy), "localhost,127.0.0.1,::1");
    let echo = Echo::start(proxy);
    assert_eq!(echo.get(&format!("http://{address}/a")).await.unwrap(), "the server got /a");
    assert_eq!(echo.get_in_tunnel(&address).await, "the server got /a");
    assert!(echo.traffic.is_silent());

    let mut proxy = Interceptor::bind().unwrap();
    proxy.intercept_loopback([address.parse().unwrap()]);
    assert_eq!(bypassed(&proxy), "localhost,::1");
    let url = format!("http://{address}/a");
    assert_eq!(Echo::start(proxy).get(&url).await.unwrap(), url);

    for other in ["127.0.0.1:1", "127.0.0.2"] {
        let mut proxy = Interceptor::bind().unwrap();
        proxy.intercept_loopback([other.parse().unwrap()]);
        assert_eq!(Echo::start(proxy).get(&url).await.unwrap(), "the server got /a", "{other}");
    }
}

#[test]
fn a_loopback_host_is_read_with_or_without_its_port() {
    let read = |text: &str| text.parse::<LoopbackHost>().map(|host| host.to_string()).ok();
    assert_eq!(read("LocalHost").unwrap(), "localhost");
    assert_eq!(read("[::1]:8080").unwrap(), "[::1]:8080");
    assert_eq!(read("https://127.0.0.2/v1").unwrap(), "127.0.0.2:443");
    assert_eq!(read("localhost:99999"), None);
    assert_eq!(read("api.test"), None);
}

#[tokio::test]
async fn the_certificates_file_goes_with_the_proxy_and_holds_no_key() {
    let proxy = Interceptor::bind().unwrap();
    let file = proxy.certificate_file().to_owned();
    assert!(!std::fs::read_to_string(&file).unwrap().contains("PRIVATE"));
    drop(proxy);
    assert!(!file.parent().unwrap().exists());
}
