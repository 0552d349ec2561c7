//! Compressed request bodies, and the origins that a browser may call from.

use async_compression::tokio::bufread::{BrotliEncoder, GzipEncoder, ZlibEncoder, ZstdEncoder};
use serde_json::json;
use tabtape::gateway::AllowedOrigin;
use tokio::io::{AsyncRead, AsyncReadExt};

use super::rig::{KEY, Rig, answer, chat};
use crate::support::client;

async fn all(mut encoder: impl AsyncRead + Unpin) -> Vec<u8> {
    let mut bytes = Vec::new();
    encoder.read_to_end(&mut bytes).await.unwrap();
    bytes
}

#[tokio::test]
async fn a_compressed_body_is_read_within_the_limit() {
    let rig = Rig::start(|_| {}).await;
    let post = async |coding: &str, body: Vec<u8>| {
        let request = client().post(format!("{}/v1/chat/completions", rig.url)).bearer_auth(KEY);
        let (status, body) = answer(request.header("content-encoding", coding).body(body)).await;
        (status, body["error"]["message"].as_str().unwrap_or_default().to_owned())
    };
    let plain = chat("Hi", json!({})).to_string().into_bytes();
    for (coding, body) in [
        ("GZIP", all(GzipEncoder::new(&plain[..])).await),
        ("deflate", all(ZlibEncoder::new(&plain[..])).await),
        ("br", all(BrotliEncoder::new(&plain[..])).await),
        ("zstd", all(ZstdEncoder::new(&plain[..])).await),
        ("identity", plain.clone()),
    ] {
        assert_eq!(post(coding, body).await, (200, String::new()), "{coding}");
    }
    let (status, why) = post("gzip", plain).await;
    assert!(status == 400 && why.starts_with("the body is not valid gzip"), "{why}");
    let blanks = vec![b' '; (64 << 20) + 1];
    assert_eq!(post("zstd", all(ZstdEncoder::new(&blanks[..])).await).await.0, 413);
}

#[tokio::test]
async fn local_and_listed_origins_are_let_in() {
    let listed = "HTTPS://Chat.Example.com:443/".parse().unwrap();
    let rig = Rig::start(|config| config.allowed_origins = vec![listed]).await;
    let preflight = async |origin: &str| {
        let request = client().request(http::Method::OPTIONS, format!("{}/v1/models", rig.url));
        let reply = request.header("origin", origin).send().await.unwrap();
        (reply.status().as_u16(), reply.headers().contains_key("access-control-allow-origin"))
    };
    for origin in [
        "https://chat.example.com",
        "http://127.0.0.1:3000",
        "http://[::1]",
        "http://tauri.localhost",
        "chrome-extension://abcdef",
    ] {
        assert_eq!(preflight(origin).await, (204, true), "{origin}");
    }
    for origin in ["http://chat.example.com", "http://127.0.0.1.example.com", "null", "ws://a"] {
        assert_eq!(preflight(origin).await, (403, false), "{origin}");
    }
    assert!("chat.example.com".parse::<AllowedOrigin>().is_err());
}

#[test]
fn a_url_with_no_origin_of_its_own_does_not_let_in_every_null_origin() {
    for url in ["file:///home/page.html", "localhost:3000"] {
        assert!(url.parse::<AllowedOrigin>().is_err(), "{url}");
    }
}
