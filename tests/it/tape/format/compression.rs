//! A compressed reply is stored decoded.

use tabtape::cassette::{Ending, Exchange, Redactor, Response};

use super::super::{compress, reply, request};

fn stored(response: Response) -> Response {
    let exchange = Exchange::new(request("GET /", &[], ""), response);
    Redactor::default().exchange(exchange).into_inner().response
}

fn encoded(coding: &str, body: &[u8]) -> Response {
    reply(&[("content-encoding", coding)], &[body])
}

#[test]
fn deflate_is_read_without_its_zlib_wrapper_too() {
    // One last block, which is not compressed: its length, that length's complement, and the text.
    let bare = b"\x01\x05\x00\xfa\xffhello";
    assert_eq!(stored(encoded("deflate", bare)), reply(&[], &["hello"]));
}

#[tokio::test]
async fn gzip_may_have_several_members_and_empty_ones() {
    let mut members = Vec::new();
    for text in ["", "hel", "lo"] {
        members.extend(compress("gzip", &[text.as_bytes()]).await.concat());
    }
    assert_eq!(stored(encoded("gzip", &members)), reply(&[], &["hello"]));
}

#[tokio::test]
async fn a_body_that_just_fills_the_decoders_buffer_is_whole() {
    let body = " ".repeat(32 << 10);
    for coding in ["gzip", "deflate"] {
        let packed = compress(coding, &[body.as_bytes()]).await.concat();
        let response = stored(encoded(coding, &packed));
        assert_eq!((response.body_len(), response.end), (body.len(), Ending::Finished), "{coding}");
    }
}

#[tokio::test]
async fn four_stacked_encodings_are_decoded_and_five_are_a_cut() {
    let stacked = async |layers| {
        let mut body = b"hello".to_vec();
        for _ in 0..layers {
            body = compress("gzip", &[&body]).await.concat();
        }
        stored(encoded(&vec!["gzip"; layers].join(", "), &body))
    };
    assert_eq!(stacked(4).await, reply(&[], &["hello"]));
    assert_eq!(stacked(5).await, Response { end: Ending::Cut, ..Response::default() });
}

#[test]
fn a_reply_with_nothing_to_decode_keeps_its_headers() {
    let plain = reply(&[("content-length", "99")], &["start"]);
    let zipped = reply(&[("content-length", "99"), ("content-encoding", "gzip")], &[""; 0]);
    for response in [plain, zipped] {
        let cut = Response { end: Ending::Cut, ..response };
        assert_eq!(stored(cut.clone()), cut);
    }
}
