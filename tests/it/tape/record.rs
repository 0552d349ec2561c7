//! `record`: traffic passes live, and what has ended is on disk whatever happens next.
#![cfg(unix)]

mod proxy;
mod recorder;
mod redirects;
mod stable;
mod unfinished;

use std::convert::Infallible;
use std::fs;
use std::future::ready;
use std::path::Path;
use std::process::Command;
use std::sync::Mutex;

use bytes::Bytes;
use http_body_util::StreamBody;
use hyper::body::Frame;
use tabtape::cassette::{Cassette, Ending, MAX_BODY_BYTES, Redactor};
use tabtape::replay::{RecordOptions, Recorder, play};
use tokio::sync::mpsc;

use super::{cassette, chunks_of, compress, reply, request, run, stream, text, upstream};
use crate::support::{Server, client, tabtape};

fn record(folder: &Path, upstream: &str) -> Server {
    Server::start(tabtape(folder).args(["record", "--upstream", upstream, "--out", "tape.yaml"]))
}

fn saved(folder: &Path) -> Cassette {
    Cassette::load(folder.join("tape.yaml")).unwrap()
}

fn stop(mut recorder: Server, folder: &Path) -> Cassette {
    assert!(recorder.terminate().success(), "{}", recorder.log());
    saved(folder)
}

/// A service that answers with the request's own body.
fn echo() -> String {
    upstream(|request| ready(play(reply(&[], &[request.body]))))
}

async fn post(url: &str, body: &str) -> String {
    client().post(url).body(body.to_owned()).send().await.unwrap().text().await.unwrap()
}

/// A service with one event stream, which the test feeds and ends.
fn fed_stream() -> (String, mpsc::UnboundedSender<&'static str>) {
    let (feed, events) = mpsc::unbounded_channel::<&'static str>();
    let events = Mutex::new(Some(events));
    let url = upstream(move |_| {
        let mut events = events.lock().unwrap().take().unwrap();
        let frame = |event| Ok::<_, Infallible>(Frame::data(Bytes::from(event)));
        let frames = futures_util::stream::poll_fn(move |context| {
            events.poll_recv(context).map(|it| it.map(frame))
        });
        let head = http::Response::builder().header("content-type", "text/event-stream");
        ready(head.body(StreamBody::new(frames)).unwrap())
    });
    (url, feed)
}

#[tokio::test]
async fn each_event_is_relayed_before_the_next_exists_and_an_endless_stream_is_marked() {
    let (folder, (url, feed)) = (tempfile::tempdir().unwrap(), fed_stream());
    let recorder = record(folder.path(), &url);
    let mut live = client().get(&recorder.url).send().await.unwrap();
    let events = ["data: 1\r\n\r\n", "data: 2\r\n\r\n", "data: 3\r\n\r\n"];
    for event in events {
        tokio::time::sleep(std::time::Duration::from_millis(3)).await;
        feed.send(event).unwrap();
        assert_eq!(live.chunk().await.unwrap().unwrap(), event);
    }
    let response = stop(recorder, folder.path()).exchanges.remove(0).response;
    assert_eq!(Vec::from_iter(response.chunks.iter().map(|chunk| text(&chunk.bytes))), events);
    assert!(response.chunks.iter().all(|chunk| chunk.gap.as_millis() >= 2), "{response:?}");
    assert_eq!(response.end, Ending::Open);
    assert!(live.chunk().await.is_err(), "the client must not take the stream for finished");
}

#[tokio::test]
async fn a_client_that_hangs_up_at_the_last_event_is_still_recorded() {
    let (folder, (url, feed)) = (tempfile::tempdir().unwrap(), fed_stream());
    let recorder = record(folder.path(), &url);
    feed.send("data: [DONE]\n\n").unwrap();
    let mut live = client().get(&recorder.url).send().await.unwrap();
    live.chunk().await.unwrap();
    drop((live, feed));
    let exchanges = stop(recorder, folder.path()).exchanges;
    assert_eq!(text(exchanges[0].response.body()), "data: [DONE]\n\n");
}

#[tokio::test]
async fn traffic_passes_unchanged_and_is_stored_redacted_and_readable() {
    let zipped = compress("gzip", &[br#"{"hello":"s3cret-t0ken"}"#]).await.concat();
    let answer = reply(&[("content-encoding", "gzip"), ("set-cookie", "sid=abc")], &[&zipped]);
    let url = upstream(move |sent| {
        assert_eq!(sent.url, "/v1/a%2Fb?q=%41");
        assert_eq!(
            (&sent.headers["authorization"], &sent.body[..]),
            (&"Bearer s3cret-t0ken".parse().unwrap(), &b"\xff\0\x80"[..])
        );
        ready(play(answer.clone()))
    });
    let folder = tempfile::tempdir().unwrap();
    let recorder = record(folder.path(), &format!("{url}/v1/"));
    let send = async |url: &str| {
        let post = client().post(format!("{url}/a%2Fb?q=%41")).bearer_auth("s3cret-t0ken");
        post.body(&b"\xff\0\x80"[..]).send().await.unwrap()
    };
    let live = send(&recorder.url).await;
    assert_eq!(live.headers()["set-cookie"], "sid=abc");
    assert_eq!(live.bytes().await.unwrap(), zipped);
    recorder.log_with("prompts and answers stay in the file");
    assert_eq!(stop(recorder, folder.path()).provenance.source(), format!("{url}/v1"));

    let files: Vec<_> = fs::read_dir(folder.path()).unwrap().map(|it| it.unwrap().path()).collect();
    let [file] = &files[..] else { panic!("{files:?}") };
    let file = fs::read_to_string(file).unwrap();
    assert!(file.contains(r#"{"hello":"xxxxxx-xxxx1"}"#) && !file.contains("s3cret"), "{file}");
    let replay = Server::start(tabtape(folder.path()).args(["replay", "tape.yaml"]));
    assert_eq!(send(&replay.url).await.text().await.unwrap(), r#"{"hello":"s3cret-t0ken"}"#);
}

#[tokio::test]
async fn a_cut_reaches_the_client_and_the_cassette_as_a_cut() {
    let events = ["data: 1\n\n", "data: 2\n\n"];
    let url = upstream(move |_| ready(play(stream(&events, Ending::Cut))));
    let folder = tempfile::tempdir().unwrap();
    let recorder = record(folder.path(), &url);
    let seen = chunks_of(client().get(&recorder.url).send().await.unwrap()).await;
    assert_eq!(seen, (events.map(Into::into).into(), false));
    let response = stop(recorder, folder.path()).exchanges.remove(0).response;
    assert_eq!((text(response.body()), response.end), (events.concat(), Ending::Cut));
}

#[tokio::test]
async fn a_kill_loses_no_finished_exchange_and_leaves_no_name_that_was_learnt() {
    let folder = tempfile::tempdir().unwrap();
    let recorder = record(folder.path(), &echo());
    for body in ["Hello, Ada Lovelace", r#"{"user_info":{"display_name":"Ada Lovelace"}}"#, "last"]
    {
        assert_eq!(post(&recorder.url, body).await, body);
    }
    drop(recorder);
    let left = saved(folder.path());
    assert!(left.unfinished);
    let bodies = Vec::from_iter(left.exchanges.iter().map(|it| text(it.response.body())));
    assert_eq!(
        bodies,
        ["Hello, xxx xxxxxxx1", r#"{"user_info":{"display_name":"xxx xxxxxxx1"}}"#, "last"]
    );

    // The kill may also land inside a write.
    let file = fs::read_to_string(folder.path().join("tape.yaml")).unwrap();
    for end in file.rfind("- request:").unwrap()..file.rfind(")\n").unwrap() {
        let torn = Cassette::from_yaml(&file.as_bytes()[..end]).unwrap();
        assert_eq!(torn.exchanges, left.exchanges[..2], "torn at {end}");
    }
}

#[tokio::test]
async fn a_full_disk_loses_neither_traffic_nor_earlier_exchanges() {
    let folder = tempfile::tempdir().unwrap();
    // Files may not pass 8 blocks, and a write that would is an error and not a signal.
    let mut limited = Command::new("sh");
    limited.args([
        "-c",
        r#"trap "" XFSZ; ulimit -f 8; exec "$@""#,
        "sh",
        env!("CARGO_BIN_EXE_tabtape"),
    ]);
    limited
        .args(["record", "--upstream", &echo(), "--out", "tape.yaml"])
        .current_dir(folder.path());
    let mut recorder = Server::start(&mut limited);
    for body in ["before", &"big ".repeat(5000), "after"] {
        assert_eq!(post(&recorder.url, body).await, body);
    }
    assert_eq!(recorder.terminate().code(), Some(2));
    assert!(recorder.log().contains("error: tape.yaml: "), "{}", recorder.log());
    let left = saved(folder.path());
    assert_eq!(
        Vec::from_iter(left.exchanges.iter().map(|it| text(&it.request.body))),
        ["before", "after"]
    );
    assert!(left.unfinished);
}

#[tokio::test]
async fn a_cassette_is_never_overwritten_unasked() {
    let (folder, url) = (tempfile::tempdir().unwrap(), echo());
    let mut arguments =
        vec!["record", "--upstream", &url, "--out", "tape.yaml", "--listen=127.0.0.1:0"];
    let first = record(folder.path(), &url);
    post(&first.url, "first").await;
    arguments.push("--force");
    let (code, output) = run(folder.path(), &arguments);
    assert!(code == 2 && output.contains("another recorder is writing"), "{output}");
    let old = stop(first, folder.path());

    let (code, output) = run(folder.path(), &arguments[..6]);
    assert!(code == 2 && output.contains("--force replaces it"), "{output}");
    let forced = || Server::start(tabtape(folder.path()).args(&arguments[..5]).arg("--force"));
    assert_eq!(stop(forced(), folder.path()), old, "nothing was recorded");
    let second = forced();
    post(&second.url, "second").await;
    assert_eq!(
        Vec::from_iter(
            stop(second, folder.path()).exchanges.iter().map(|it| text(&it.request.body))
        ),
        ["second"]
    );
}

#[tokio::test]
async fn an_upstream_that_gives_no_reply_is_an_error_and_no_recording() {
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    tokio::spawn(async move { drop(listener.accept().await) });
    let folder = tempfile::tempdir().unwrap();
    let mut recorder = record(folder.path(), &url);
    let refused = client().get(format!("{}/?token=hunter2", recorder.url)).send().await.unwrap();
    assert_eq!(refused.status(), 502);
    recorder.terminate();
    let told = refused.text().await.unwrap() + &recorder.log();
    assert!(
        told.contains("1 request could not be recorded") && !told.contains("hunter2"),
        "{told}"
    );
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 0);
}

#[test]
fn an_upstream_that_is_no_service_is_refused_unquoted() {
    let folder = tempfile::tempdir().unwrap();
    for upstream in ["me:hunter2@127.0.0.1", "127.0.0.1/hunter2", "http://127.0.0.1/?key=hunter2"] {
        let (code, output) = run(folder.path(), &["record", "--upstream", upstream, "--out=a"]);
        assert!(code == 2 && output.contains("http:// or https://"), "{output}");
        assert!(!output.contains("hunter2"), "{output}");
    }
}

/// Elsewhere the trusted roots are the system's, and no variable adds one.
#[cfg(target_os = "linux")]
#[tokio::test]
async fn an_https_upstream_is_verified_and_recorded() {
    let issued = rcgen::generate_simple_self_signed(["127.0.0.1".into()]).unwrap();
    let key = rustls::pki_types::PrivatePkcs8KeyDer::from(issued.signing_key.serialize_der());
    let provider = rustls::crypto::aws_lc_rs::default_provider();
    let config = rustls::ServerConfig::builder_with_provider(provider.into());
    let config = config.with_safe_default_protocol_versions().unwrap().with_no_client_auth();
    let config = config.with_single_cert(vec![issued.cert.der().clone()], key.into()).unwrap();
    let acceptor = tokio_rustls::TlsAcceptor::from(std::sync::Arc::new(config));
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let (url, plain) = (format!("https://{}", listener.local_addr().unwrap()), echo());
    tokio::spawn(async move {
        while let Ok((socket, _)) = listener.accept().await {
            let Ok(mut outer) = acceptor.accept(socket).await else { continue };
            let mut inner =
                tokio::net::TcpStream::connect(&plain["http://".len()..]).await.unwrap();
            let _ = tokio::io::copy_bidirectional(&mut outer, &mut inner).await;
        }
    });

    let folder = tempfile::tempdir().unwrap();
    let stranger = rcgen::generate_simple_self_signed(["other.example".into()]).unwrap();
    for (root, answer) in [(&stranger, "invalid peer certificate"), (&issued, "hello")] {
        fs::write(folder.path().join("root.pem"), root.cert.pem()).unwrap();
        let mut command = tabtape(folder.path());
        command.args(["record", "--upstream", &url, "--out", "tape.yaml"]);
        let mut recorder = Server::start(command.env("SSL_CERT_FILE", "root.pem"));
        let got = post(&recorder.url, "hello").await;
        assert!(got.contains(answer), "{got}");
        recorder.terminate();
    }
    assert_eq!(saved(folder.path()).exchanges[0].response.body(), "hello");
}

#[test]
fn parallel_calls_give_one_file_in_whichever_order_they_run() {
    let folder = tempfile::tempdir().unwrap();
    let file = |order: [&str; 2]| {
        let path = folder.path().join(order.concat());
        let recorder = Recorder::create(&path, RecordOptions::default()).unwrap();
        let begin = |name: &str| {
            let mut recording =
                recorder.begin(request(&format!("GET /{name}?token=t0ken-{name}"), &[], ""));
            recording.head(http::StatusCode::OK, &super::header_map(&[("date", order[0])]));
            recording
        };
        begin("z").end(Ending::Finished);
        order.map(begin).into_iter().for_each(|recording| recording.end(Ending::Finished));
        begin("a").end(Ending::Finished);
        recorder.finish().unwrap();
        fs::read_to_string(path).unwrap()
    };
    let (one, other) = (file(["b", "c"]), file(["c", "b"]));
    assert_eq!(one, other);
    let read = Cassette::from_yaml(one.as_bytes()).unwrap();
    assert_eq!(
        Vec::from_iter(read.exchanges.iter().map(|it| it.request.url.path())),
        ["/z", "/b", "/c", "/a"]
    );
}

#[test]
fn a_reply_past_the_limit_is_stored_as_cut() {
    let recorder = Recorder::in_memory();
    let mut recording = recorder.begin(request("GET /", &[], ""));
    recording.head(http::StatusCode::OK, &Default::default());
    recording.chunk(b"start");
    recording.chunk(&vec![0; MAX_BODY_BYTES]);
    recording.chunk(b"end");
    recording.end(Ending::Finished);
    let response = recorder.finish().unwrap().exchanges.remove(0).response;
    assert_eq!((text(response.body()), response.end), ("start".into(), Ending::Cut));
}

#[test]
fn new_secrets_never_take_a_placeholder_that_is_in_use() {
    let get = |token: &str| (request(&format!("GET /?token={token}"), &[], ""), reply(&[], &[""]));
    let redacted = Redactor::default().cassette(cassette([get("xxxxxx1"), get("hunter2")]));
    assert_eq!(redacted.exchanges[1].request.url, "/?token=xxxxxx2");
}
