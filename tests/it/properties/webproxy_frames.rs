//! A batch that decodes encodes to the same bytes, and the suite's own reader cuts it alike.

use tabtape::conformance::webproxy::client::wire;
use tabtape::webproxy::frame::{self, Frame, Malformed};

pub fn holds(batch: &[u8]) {
    let pieces = wire::split(batch.to_vec().into());
    match frame::decode(batch) {
        Ok(frames) => {
            let ours = Vec::from_iter(frames.iter().map(Frame::to_vec));
            let theirs = pieces.unwrap().into_iter();
            let theirs = theirs.map(|it| wire::frame(it.kind, it.stream, &it.payload));
            assert_eq!(ours, Vec::from_iter(theirs));
            assert_eq!(ours.concat(), batch);
            assert!(frame::decode(&batch[..batch.len() - 1]).is_err(), "a cut batch decodes");
        }
        Err(Malformed::Truncated) => assert!(pieces.is_err()),
        Err(Malformed::Empty) => assert!(batch.is_empty()),
        Err(_) => {}
    }
}
