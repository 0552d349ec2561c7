//! How a reply's chunks are gathered, on bodies that need no connection.

use std::time::Duration;

use futures_util::{FutureExt, Stream, StreamExt, stream};
use http::{HeaderMap, StatusCode};

use super::{MAX_BATCH, Response, Transport};

impl Response {
    /// A successful reply whose body is `chunks`.
    pub(in crate::tabbit) fn streaming(
        chunks: impl Stream<Item = Vec<u8>> + Send + 'static,
    ) -> Self {
        Self {
            status: StatusCode::OK,
            headers: HeaderMap::new(),
            route: "GET /".into(),
            body: chunks.map(|chunk| Ok(chunk.into())).boxed(),
            silence: Duration::from_secs(60),
        }
    }
}

#[tokio::test]
async fn a_burst_is_passed_on_a_batch_at_a_time() {
    let mut response = Response::streaming(stream::repeat(vec![0; MAX_BATCH / 4]).take(9));
    let mut bytes = Vec::new();
    for (length, has_more) in [(MAX_BATCH, true), (2 * MAX_BATCH, true), (MAX_BATCH / 4 * 9, false)]
    {
        assert_eq!(response.read(&mut bytes).await, Ok(has_more));
        assert_eq!(bytes.len(), length);
    }
}

#[tokio::test]
async fn a_chunk_that_another_task_is_about_to_hand_over_joins_the_batch() {
    let second = tokio::spawn(async { b"lo".to_vec() }).map(Result::unwrap);
    let chunks = stream::iter([b"Hel".to_vec()]).chain(stream::once(second));
    let mut bytes = Vec::new();
    Response::streaming(chunks).read(&mut bytes).await.unwrap();
    assert_eq!(bytes, b"Hello");
}

#[tokio::test]
async fn a_reply_that_is_read_whole_may_have_16_mib() {
    let length = async |sent| {
        let body = Response::streaming(stream::iter([vec![0; sent]])).bytes().await;
        body.map(|body| body.len()).map_err(|error| error.to_string())
    };
    assert_eq!(length(16 << 20).await, Ok(16 << 20));
    assert_eq!(
        length((16 << 20) + 1).await.unwrap_err(),
        "unexpected reply from Tabbit: GET /: the reply is over the limit of 16777216 bytes"
    );
}

#[test]
fn a_client_for_plain_http_is_ready_without_waiting_for_another_thread() {
    let transport = Transport::new(None);
    let url = "http://localhost".parse().unwrap();
    assert!(matches!(transport.client(&url).now_or_never(), Some(Ok(_))));
}
