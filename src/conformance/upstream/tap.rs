//! Connects the Tabbit client's tap to the recorder.

use bytes::Bytes;
use http::{HeaderMap, Method, StatusCode};

use crate::cassette::{Ending, Request};
use crate::replay::{Recorder, Recording};
use crate::tabbit::{Tap, Tapped};

impl Tap for Recorder {
    fn request(&self, sent: &reqwest::Request) -> Box<dyn Tapped> {
        let body = sent.body().and_then(reqwest::Body::as_bytes).unwrap_or_default();
        let mut request = Request {
            method: sent.method().clone(),
            url: sent.url().as_str().parse().unwrap_or_default(),
            headers: sent.headers().clone(),
            body: Bytes::copy_from_slice(body),
        };
        if request.method == Method::PUT {
            request.digest_body();
        }
        Box::new(self.begin(request))
    }
}

impl Tapped for Recording {
    fn head(&mut self, status: StatusCode, headers: &HeaderMap) {
        Recording::head(self, status, headers);
    }

    fn chunk(&mut self, bytes: &Bytes) {
        Recording::chunk(self, bytes);
    }

    fn finished(self: Box<Self>) {
        self.end(Ending::Finished);
    }

    fn cut(self: Box<Self>) {
        self.end(Ending::Cut);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reply_is_recorded_with_the_way_it_ended() {
        let recorder = Recorder::in_memory();
        let answered = || {
            let request = reqwest::Request::new(Method::GET, "https://a.test/".parse().unwrap());
            let mut tapped = Tap::request(&recorder, &request);
            tapped.head(StatusCode::OK, &HeaderMap::new());
            tapped
        };
        answered().finished();
        answered().cut();
        drop(answered());

        let exchanges = recorder.finish().unwrap().exchanges;
        let endings = Vec::from_iter(exchanges.iter().map(|exchange| exchange.response.end));
        assert_eq!(endings, [Ending::Finished, Ending::Cut, Ending::Open]);
    }
}
