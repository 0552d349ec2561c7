//! A tape while a test talks to it, and the verdict when the test ends.

use std::io;
use std::net::Ipv4Addr;
use std::sync::Arc;
use std::thread::{self, JoinHandle};

use tokio::runtime::{self, Handle};
use tokio_util::sync::CancellationToken;

use super::session::Session;
use super::summary::Expectations;
use super::{Miss, Unused};
use crate::cassette::Request;
use crate::net::server;

/// A started or mounted [`Tape`](super::Tape).
///
/// Dropping it stops its server or unmounts it, and finishes any recording.
///
/// # Panics
///
/// When it is dropped after a request missed, unless the tape
/// [allows misses](super::Tape::allow_misses), or if the cassette cannot be written.
#[must_use = "dropping it stops the server, and ends any recording"]
pub struct RunningTape {
    uri: String,
    session: Arc<Session>,
    expectations: Expectations,
    is_finished: bool,
    _background: Option<Background>,
}

impl RunningTape {
    pub(super) fn start(session: Session, expectations: Expectations) -> io::Result<Self> {
        let session = Arc::new(session);
        let background = Background::start()?;
        let listener = {
            let _context = background.runtime.enter();
            server::listen((Ipv4Addr::LOCALHOST, 0).into())?
        };
        let uri = format!("http://{}", listener.local_addr()?);
        background.runtime.spawn(session.clone().serve(listener, CancellationToken::new()));
        Ok(Self { uri, session, expectations, is_finished: false, _background: Some(background) })
    }

    #[cfg(feature = "wiremock")]
    pub(super) async fn mount(
        session: Session,
        expectations: Expectations,
        server: &wiremock::MockServer,
    ) -> Result<Self, super::TapeError> {
        let background = session.is_recording().then(Background::start).transpose()?;
        #[cfg(feature = "record")]
        let runtime = background.as_ref().map(|background| background.runtime.clone());
        // Made first, so that a failure to mount still ends the recording.
        let mut tape = Self {
            uri: server.uri(),
            session: Arc::new(session),
            expectations: Expectations::default(),
            is_finished: false,
            _background: background,
        };
        super::mount::mount(
            &tape.session,
            #[cfg(feature = "record")]
            runtime,
            server,
        )
        .await?;
        tape.expectations = expectations;
        Ok(tape)
    }

    /// The base URL for the code under test, such as `http://127.0.0.1:49152`.
    pub fn uri(&self) -> &str {
        &self.uri
    }

    /// Every request so far, in order, as it was sent: nothing in them is redacted.
    pub fn requests(&self) -> Vec<Request> {
        self.session.requests()
    }

    /// The requests that matched no recording, up to the first thousand.
    pub fn misses(&self) -> Vec<Miss> {
        self.session.misses()
    }

    /// The recordings that no request has been given yet.
    pub fn unused(&self) -> Vec<Unused> {
        self.session.player.unused()
    }

    /// Does what dropping does, and returns the error at which that would panic.
    pub fn finish(mut self) -> io::Result<()> {
        self.end()
    }

    fn end(&mut self) -> io::Result<()> {
        self.is_finished = true;
        #[cfg(feature = "record")]
        if let Some(live) = &self.session.live {
            use super::live::Save;
            live.finish(if thread::panicking() { Save::AsDraft } else { Save::AsCassette })?;
        }
        let summary = self.session.summary();
        if summary.meets(self.expectations) {
            return Ok(());
        }
        Err(io::Error::other(format!("the test does not match its cassette\n{summary}")))
    }
}

impl Drop for RunningTape {
    fn drop(&mut self) {
        if self.is_finished {
            return;
        }
        match self.end() {
            Ok(()) => {}
            // A second panic would abort, and a miss is the likely cause of the first.
            Err(error) if thread::panicking() => eprintln!("{error}"),
            Err(error) => panic!("{error}"),
        }
    }
}

impl std::fmt::Debug for RunningTape {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.debug_struct("RunningTape").field("uri", &self.uri).finish_non_exhaustive()
    }
}

/// A runtime on a thread of its own, since the test's thread may block, or have no runtime.
/// Dropping it ends its tasks and closes their sockets.
struct Background {
    runtime: Handle,
    stop: CancellationToken,
    thread: Option<JoinHandle<()>>,
}

impl Background {
    fn start() -> io::Result<Self> {
        let runtime = runtime::Builder::new_current_thread().enable_all().build()?;
        let handle = runtime.handle().clone();
        let stop = CancellationToken::new();
        let stopped = stop.clone().cancelled_owned();
        let thread = thread::Builder::new().name("tabtape".into()).spawn(move || {
            runtime.block_on(stopped);
            // A name that is still being resolved must not hold up the test.
            runtime.shutdown_background();
        })?;
        Ok(Self { runtime: handle, stop, thread: Some(thread) })
    }
}

impl Drop for Background {
    fn drop(&mut self) {
        self.stop.cancel();
        if let Some(thread) = self.thread.take() {
            let _ = thread.join();
        }
    }
}
