//! The recording half of a session: the way to the real service, and the cassette being written.

use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use bytes::Bytes;
use http_body_util::Full;

use super::proxy::HttpResponse;
use super::{Proxy, RecordOptions, Recorded, Recorder};
use crate::cassette::Request;

/// A client often leaves at a stream's last event. The reply has this long to end all the same.
const SETTLING: Duration = Duration::from_secs(1);

/// Where a session's requests go when it records.
pub(crate) enum RecordFrom {
    /// To this base URL.
    Upstream(String),
    /// Each to the host in its own URL.
    #[cfg(feature = "cli")]
    AnyHost,
}

/// Where a recording is put when it ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Save {
    AsCassette,
    /// In the [`draft_path`], which leaves the cassette as it was.
    AsDraft,
}

/// `chat.yaml.new`, beside `chat.yaml`. A folder of cassettes is read without it.
pub(crate) fn draft_path(cassette: &Path) -> PathBuf {
    cassette.with_added_extension("new")
}

pub(crate) struct Live {
    pub(super) proxy: Proxy,
    recorder: Recorder,
}

impl Live {
    /// Takes the cassette's lock. The cassette itself is not touched before [`Self::finish`].
    pub(super) fn start(
        path: &Path,
        record_from: &RecordFrom,
        mut options: RecordOptions,
    ) -> io::Result<Self> {
        options.draft = Some(draft_path(path));
        match record_from {
            RecordFrom::Upstream(url) => {
                let url = Proxy::upstream(url)?;
                options.origin = url.to_string();
                let recorder = Recorder::create(path, options)?;
                Ok(Self { proxy: Proxy::new(&url, recorder.clone())?, recorder })
            }
            #[cfg(feature = "cli")]
            RecordFrom::AnyHost => {
                options.origin = "the host of each URL".into();
                let recorder = Recorder::create(path, options)?;
                Ok(Self { proxy: Proxy::any_host(recorder.clone()), recorder })
            }
        }
    }

    pub(super) async fn forward(&self, request: Request) -> HttpResponse {
        self.proxy.forward(to_http(request)).await
    }

    /// Waits for the whole reply, which `runtime` fetches. wiremock's responders cannot await.
    #[cfg(feature = "wiremock")]
    pub(super) fn fetch_whole(
        &self,
        request: Request,
        runtime: &tokio::runtime::Handle,
    ) -> crate::cassette::Response {
        use http_body_util::BodyExt;

        let (sender, fetched) = std::sync::mpsc::channel();
        let proxy = self.proxy.clone();
        runtime.spawn(async move {
            let (head, mut body) = proxy.forward(to_http(request)).await.into_parts();
            let mut response = crate::cassette::Response {
                status: head.status,
                headers: head.headers,
                ..Default::default()
            };
            while let Some(frame) = body.frame().await {
                let Ok(frame) = frame else {
                    response.end = crate::cassette::Ending::Cut;
                    break;
                };
                response.chunks.extend(frame.into_data().ok().map(Into::into));
            }
            let _ = sender.send(response);
        });
        fetched.recv().unwrap_or_else(|_| {
            let status = http::StatusCode::BAD_GATEWAY;
            super::player::own_reply(status, "not-forwarded", "the tape was dropped")
        })
    }

    /// Ends the recording. It blocks, and the runtime that forwards must go on running meanwhile.
    pub fn finish(&self, save: Save) -> io::Result<Recorded> {
        self.recorder.settle(SETTLING);
        match save {
            Save::AsCassette => self.recorder.finish(),
            Save::AsDraft => self.recorder.finish_as_draft(),
        }
    }
}

fn to_http(request: Request) -> http::Request<Full<Bytes>> {
    let mut converted = http::Request::new(Full::new(request.body));
    *converted.method_mut() = request.method;
    *converted.uri_mut() = request.url;
    *converted.headers_mut() = request.headers;
    converted
}
