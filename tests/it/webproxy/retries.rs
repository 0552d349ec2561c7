//! An upload whose connection stalls, as a phone's does when it changes networks.

use tabtape::conformance::webproxy::client::wire;
use tabtape::webproxy::Mode;
use tabtape::webproxy::relay::PublicSite;
use tokio::io::{AsyncReadExt, AsyncWriteExt};

use super::{connect, echo, relay, tcp_server};

#[tokio::test]
async fn a_retry_gets_past_a_stalled_first_try_whose_late_end_harms_nothing() {
    for mode in [Mode::Https, Mode::HttpsLanes] {
        let (_relay, endpoint) =
            relay(mode, tcp_server(echo), PublicSite::Empty, &["body_deadline=9m"]);
        let client = connect(endpoint, mode).await;
        let upload = |sequence, batch| {
            let batch = wire::assemble(batch).unwrap().into();
            client.endpoint.up(&client.token, client.lane(1).id, sequence, batch)
        };
        let status = async |ask| client.endpoint.exchange(&ask).await.unwrap().status;

        // The interim answer shows that the relay has begun to read the body.
        let first = upload(1, "OPEN 1").with("Expect", "100-continue").to_bytes();
        let (head, body) = first.split_at(first.len() - 8);
        let mut stalled = client.endpoint.dial().await.unwrap();
        stalled.write_all(head).await.unwrap();
        let mut interim = [0; "HTTP/1.1 100 Continue\r\n\r\n".len()];
        stalled.read_exact(&mut interim).await.unwrap();

        assert_eq!(status(upload(1, "OPEN 1")).await, 204);
        assert_eq!(status(upload(2, "DATA 1 a")).await, 204);
        stalled.write_all(body).await.unwrap();
        let mut late = [0; "HTTP/1.1 404".len()];
        stalled.read_exact(&mut late).await.unwrap();
        assert_eq!(&late, b"HTTP/1.1 404");
        assert_eq!(status(upload(3, "DATA 1 b")).await, 204);
    }
}
