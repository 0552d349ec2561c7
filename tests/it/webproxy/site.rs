//! The public site: a folder, and a server that is reached as if the relay were not there.

use std::fs;
use std::net::SocketAddr;

use tabtape::conformance::webproxy::client::{Answer, Ask, Endpoint};
use tabtape::webproxy::Mode;
use tabtape::webproxy::relay::PublicSite;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};

use super::{SECRET, echo, relay, tcp_server};

pub fn front(site: PublicSite, limits: &[&str]) -> Endpoint {
    relay(Mode::Https, tcp_server(echo), site, limits).1
}

async fn get(endpoint: &Endpoint, method: &str, target: &str) -> Answer {
    let ask = Ask { method: method.into(), target: target.into(), ..endpoint.page("") };
    endpoint.exchange(&ask).await.unwrap()
}

#[tokio::test]
async fn a_folder_is_served_and_nothing_beside_it() {
    let folder = tempfile::tempdir().unwrap();
    let files =
        ["site/index.html", "site/文 档/index.html", "site/.well-known/a.txt", "site/.env", "key"];
    for file in files {
        let path = folder.path().join(file);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, file).unwrap();
    }
    let endpoint = front(folder.path().join("site").to_str().unwrap().parse().unwrap(), &[]);

    let home = get(&endpoint, "GET", "/?bridge=wrong").await;
    assert_eq!(
        (home.header("content-type"), &*home.body),
        (Some("text/html"), files[0].as_bytes())
    );
    assert_eq!(get(&endpoint, "HEAD", "/").await.header("content-length"), Some("15"));
    let nested = "/%E6%96%87%20%E6%A1%A3";
    assert_eq!(
        get(&endpoint, "GET", nested).await.header("location"),
        Some(&*format!(".{nested}/"))
    );
    assert_eq!(get(&endpoint, "GET", &format!("{nested}/")).await.body, files[1]);
    assert_eq!(get(&endpoint, "GET", "/.well-known/a.txt").await.body, files[2]);
    assert_eq!(get(&endpoint, "POST", "/").await.status, 405);

    let absolute = format!("/{}", folder.path().join("key").display()).replace('\\', "/");
    for target in ["/.env", "/../key", "/%2e%2e/key", "/..%2fkey", "/%00", "/absent", &absolute] {
        assert_eq!(get(&endpoint, "GET", target).await.status, 404, "{target}");
    }
}

/// Upgrades every request, sends back its head, and then echoes.
pub fn mirror() -> SocketAddr {
    tcp_server(async |mut tcp| {
        let (mut reader, mut head) = (BufReader::new(&mut tcp), String::new());
        while !head.ends_with("\r\n\r\n") && reader.read_line(&mut head).await.unwrap() > 0 {}
        let status = match head.contains("Upgrade") {
            true => "101 Switching Protocols\r\nConnection: upgrade\r\nUpgrade: mirror".to_owned(),
            false => format!("200 OK\r\nContent-Length: {}", head.len()),
        };
        tcp.write_all(format!("HTTP/1.1 {status}\r\n\r\n{head}").as_bytes()).await.unwrap();
        echo(tcp).await;
    })
}

#[tokio::test]
async fn a_server_gets_the_very_bytes_and_may_upgrade() {
    let endpoint = front(format!("http://{}/", mirror()).parse().unwrap(), &[]);
    let head = "GET /a/../b?%zz HTTP/1.1\r\nHost: x\r\nX-oDD: 1\r\nConnection: upgrade\r\nUpgrade: mirror\r\n\r\n";
    let mut connection = BufReader::new(endpoint.dial().await.unwrap());
    connection.write_all(head.as_bytes()).await.unwrap();
    let mut answer = String::new();
    while answer.matches("\r\n\r\n").count() < 2 {
        assert!(connection.read_line(&mut answer).await.unwrap() > 0, "{answer}");
    }
    assert!(answer.starts_with("HTTP/1.1 101") && answer.ends_with(head), "{answer}");
    connection.write_u8(7).await.unwrap();
    assert_eq!(connection.read_u8().await.unwrap(), 7);
}

#[tokio::test]
async fn a_server_that_fails_is_a_502() {
    let endpoint = front(tcp_server(async |_| {}).to_string().parse().unwrap(), &[]);
    assert_eq!(get(&endpoint, "GET", "/").await.status, 502);
}

#[tokio::test]
async fn a_long_head_is_searched_for_secrets_like_a_short_one() {
    let endpoint = front(mirror().to_string().parse().unwrap(), &[]);
    let capability = endpoint.capability(&hex::decode(SECRET).unwrap());
    let filler = "A".repeat(4000);
    for (middle, status) in [("", 200), (&capability, 404)] {
        let cookie = format!("{filler}{middle}{filler}");
        let answer =
            endpoint.exchange(&endpoint.page("none").with("Cookie", cookie)).await.unwrap();
        assert_eq!(answer.status, status);
    }
}
