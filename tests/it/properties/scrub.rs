//! Whatever a reply holds, a capture keeps no stray word of it, loses no event, and is the same
//! wherever the reads ended.

use bytes::Bytes;
use tabtape::app::capture::Scrubber;
use tabtape::cassette::{Exchange, Request, Response};
use tabtape::sse;

/// Stands in the reply for each `@` of the input.
const PRIVATE: &str = "攀枝花";

pub fn holds(input: &[u8]) {
    let body = Vec::from_iter(input.split(|byte| *byte == b'@')).join(PRIVATE.as_bytes());
    // The only fields of these two routes whose values are kept.
    let has_kept_field = ["success", "_tokens", "\\u"]
        .iter()
        .any(|name| body.windows(name.len()).any(|window| window == name.as_bytes()));
    for status in [200, 400] {
        for is_stream in [false, true] {
            let whole = scrubbed(&body, status, is_stream, usize::MAX);
            assert_eq!(whole, scrubbed(&body, status, is_stream, 5));
            let text = str::from_utf8(&whole).unwrap();
            assert!(has_kept_field || !text.contains(|kept| PRIVATE.contains(kept)), "{text}");
            if is_stream && status == 200 {
                assert_eq!(sse::decode(&whole).unwrap().len(), sse::decode(&body).unwrap().len());
            }
        }
    }
}

fn scrubbed(body: &[u8], status: u16, is_stream: bool, read_size: usize) -> Bytes {
    let mut request =
        Request { url: "/api/v0/user/base-info".parse().unwrap(), ..Request::default() };
    if is_stream {
        request.method = http::Method::POST;
        request.url = "/api/v1/chat/completion".parse().unwrap();
        request.headers.insert("accept", "text/event-stream".parse().unwrap());
    }
    let chunks = body.chunks(read_size).map(|read| Bytes::copy_from_slice(read).into()).collect();
    let response = Response { status: status.try_into().unwrap(), chunks, ..Response::default() };
    Scrubber::default().exchange(&Exchange::new(request, response), &[]).response.body()
}
