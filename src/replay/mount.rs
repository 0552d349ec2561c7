//! A tape on a wiremock server, beside other tapes and the test's own mocks.

use std::net::SocketAddr;
use std::sync::{Arc, Mutex, Weak};

use http::StatusCode;
use wiremock::{Mock, MockServer, ResponseTemplate};

use super::player::own_reply;
use super::session::Session;
use super::{TapeError, lock, to_wiremock};
use crate::cassette::{Request, Response};

// wiremock tries the lowest number first. So every tape's recordings come before any tape's
// service, and a request is a miss only if no tape can do anything with it.
const RECORDINGS_PRIORITY: u8 = u8::MAX - 2;
const SERVICE_PRIORITY: u8 = u8::MAX - 1;
const MISS_PRIORITY: u8 = u8::MAX;

/// The recording tapes of this process. A second on one server would be sent the first one's
/// requests, keys and all, since a request does not say which service it is for.
static RECORDING: Mutex<Vec<(SocketAddr, Weak<Mounted>)>> = Mutex::new(Vec::new());

/// Held by the server's mocks. Once the tape is dropped they match nothing.
///
/// wiremock's own scoped mocks would not do: they panic if the server was reset first.
struct Mounted {
    session: Weak<Session>,
    /// Where a recording session's requests are sent from.
    #[cfg(feature = "record")]
    runtime: Option<tokio::runtime::Handle>,
}

/// Has `server` answer through `session` for as long as that lives.
pub(super) async fn mount(
    session: &Arc<Session>,
    #[cfg(feature = "record")] runtime: Option<tokio::runtime::Handle>,
    server: &MockServer,
) -> Result<(), TapeError> {
    let mounted = Arc::new(Mounted {
        session: Arc::downgrade(session),
        #[cfg(feature = "record")]
        runtime,
    });
    let mut last_priority = MISS_PRIORITY;
    if session.is_recording() {
        claim_for_recording(*server.address(), &mounted)?;
        last_priority = SERVICE_PRIORITY;
    }
    let holds =
        |session: &Session, request: &wiremock::Request| session.player.holds(&request.into());
    mock(&mounted, holds).with_priority(RECORDINGS_PRIORITY).mount(server).await;
    mock(&mounted, |_, _| true).with_priority(last_priority).mount(server).await;
    Ok(())
}

fn claim_for_recording(server: SocketAddr, mounted: &Arc<Mounted>) -> Result<(), TapeError> {
    let mut recording = lock(&RECORDING);
    recording
        .retain(|(_, other)| other.upgrade().is_some_and(|other| other.session.strong_count() > 0));
    if recording.iter().any(|(address, _)| *address == server) {
        return Err(TapeError::SecondRecorder);
    }
    recording.push((server, Arc::downgrade(mounted)));
    Ok(())
}

fn mock(mounted: &Arc<Mounted>, matches: fn(&Session, &wiremock::Request) -> bool) -> Mock {
    let session = mounted.session.clone();
    let mounted = mounted.clone();
    let matcher = move |request: &wiremock::Request| {
        session.upgrade().is_some_and(|session| matches(&session, request))
    };
    Mock::given(matcher).respond_with(move |request: &wiremock::Request| mounted.respond(request))
}

impl Mounted {
    fn respond(&self, request: &wiremock::Request) -> ResponseTemplate {
        to_wiremock(&self.answer(request.into()))
    }

    fn answer(&self, request: Request) -> Arc<Response> {
        let Some(session) = self.session.upgrade() else {
            return own_reply(StatusCode::NOT_FOUND, "miss", "the tape was dropped").into();
        };
        if let Some(response) = session.replay(&request) {
            return response;
        }
        #[cfg(feature = "record")]
        if let (Some(live), Some(runtime)) = (&session.live, &self.runtime) {
            return live.fetch_whole(request, runtime).into();
        }
        session.explain_miss(&request).into()
    }
}
