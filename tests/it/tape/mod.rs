//! Cassettes: the format, redaction, recording, replay, HAR, drift and the library.

mod drift;
mod format;
mod har;
mod library;
mod record;
mod redact;
mod replay;

use std::path::Path;
use std::sync::Arc;

use bytes::Bytes;
use tabtape::cassette::{Cassette, Ending, Exchange, Provenance, Request, Response};
use tabtape::net;
use tokio_util::sync::CancellationToken;

use crate::support::tabtape;

type Pairs<'a> = &'a [(&'static str, &'a str)];

/// `line` is a method and a URL.
fn request(line: &str, headers: Pairs, body: impl AsRef<[u8]>) -> Request {
    let (method, url) = line.split_once(' ').unwrap();
    let (method, url) = (method.parse().unwrap(), url.parse().unwrap());
    Request { method, url, headers: header_map(headers), body: body.as_ref().to_vec().into() }
}

fn reply(headers: Pairs, chunks: &[impl AsRef<[u8]>]) -> Response {
    let chunks = chunks.iter().map(|bytes| Bytes::copy_from_slice(bytes.as_ref()).into()).collect();
    Response { headers: header_map(headers), chunks, ..Response::default() }
}

fn stream(chunks: &[impl AsRef<[u8]>], end: Ending) -> Response {
    Response { end, ..reply(&[("content-type", "text/event-stream")], chunks) }
}

fn header_map(pairs: Pairs) -> http::HeaderMap {
    pairs.iter().map(|(name, value)| (name.parse().unwrap(), value.parse().unwrap())).collect()
}

fn cassette(exchanges: impl IntoIterator<Item = (Request, Response)>) -> Cassette {
    let exchanges = exchanges.into_iter().map(|(request, reply)| Exchange::new(request, reply));
    Cassette::new(Provenance::recorded_today("https://api.example.com"), exchanges.collect())
}

/// A cassette that is written by hand. `exchanges` is the YAML list of them.
fn written(exchanges: &str) -> Cassette {
    let head = "tabtape: 2\nprovenance: {reconstructed: {source: a test}}\nexchanges:";
    Cassette::from_yaml(format!("{head}{exchanges}").as_bytes()).unwrap()
}

fn text(bytes: impl AsRef<[u8]>) -> String {
    String::from_utf8(bytes.as_ref().into()).unwrap()
}

/// Runs the binary to its end: its exit code, and its standard output followed by its errors.
fn run(folder: &Path, arguments: &[&str]) -> (i32, String) {
    let output = tabtape(folder).args(arguments).output().unwrap();
    (output.status.code().unwrap(), text([output.stdout, output.stderr].concat()))
}

/// Starts a service that lasts as long as the test, and returns its URL.
fn upstream<Reply, Body>(answer: impl Fn(Request) -> Reply + Send + Sync + 'static) -> String
where
    Reply: Future<Output = http::Response<Body>> + Send,
    Body: hyper::body::Body<Data = Bytes, Error: Into<net::BoxError>> + Send + 'static,
{
    let listener = net::server::listen(([127, 0, 0, 1], 0).into()).unwrap();
    let (url, answer) = (format!("http://{}", listener.local_addr().unwrap()), Arc::new(answer));
    tokio::spawn(net::server::serve(listener, CancellationToken::new(), move |request| {
        let (answer, (head, body)) = (answer.clone(), request.into_parts());
        async move {
            let body = net::read_body(body, usize::MAX).await.unwrap();
            let request =
                Request { method: head.method, url: head.uri, headers: head.headers, body };
            Ok(answer(request).await)
        }
    }));
    url
}

/// The chunks of a reply as a client sees them, and whether it ended without an error.
async fn chunks_of(mut reply: reqwest::Response) -> (Vec<Bytes>, bool) {
    let mut chunks = Vec::new();
    loop {
        match reply.chunk().await {
            Ok(Some(chunk)) => chunks.push(chunk),
            end => return (chunks, end.is_ok()),
        }
    }
}

async fn compress(coding: &str, pieces: &[&[u8]]) -> Vec<Vec<u8>> {
    use async_compression::tokio::write as codec;
    use tokio::io::{AsyncReadExt, AsyncWrite, AsyncWriteExt};

    let (sink, mut source) = tokio::io::duplex(1 << 20);
    let mut encoder: Box<dyn AsyncWrite + Unpin + Send> = match coding {
        "gzip" => Box::new(codec::GzipEncoder::new(sink)),
        "deflate" => Box::new(codec::ZlibEncoder::new(sink)),
        "br" => Box::new(codec::BrotliEncoder::new(sink)),
        _ => Box::new(codec::ZstdEncoder::new(sink)),
    };
    let mut chunks = Vec::new();
    for (number, piece) in (1..).zip(pieces) {
        encoder.write_all(piece).await.unwrap();
        if number < pieces.len() { encoder.flush().await } else { encoder.shutdown().await }
            .unwrap();
        let mut chunk = Vec::with_capacity(1 << 20);
        source.read_buf(&mut chunk).await.unwrap();
        chunks.push(chunk);
    }
    chunks
}
