//! A cassette in a test: replayed if it is there, recorded if it is not.

use std::io;
use std::net::Ipv4Addr;
use std::path::PathBuf;
use std::sync::Arc;

use http_body_util::{BodyExt, Either, Full};
use hyper::body::Incoming;
use tokio_util::sync::{CancellationToken, DropGuard};
use url::Url;
use wiremock::{Mock, MockServer, ResponseTemplate};

use super::player::{own_reply, read_request, refusal};
use super::proxy::Reply;
use super::{
    Fault, PlayOptions, Player, Proxy, RecordOptions, Recorder, Timing, play, to_wiremock,
};
use crate::cassette::{Cassette, LoadError, Matching, Request, Response, Rules};
use crate::net;

/// When a [`Tape`] may reach the real service.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    /// Never. A missing cassette is an error.
    None,
    /// Only while the cassette does not exist.
    Once,
    /// For each request that the cassette does not hold, which is then added to it.
    NewEpisodes,
    /// For every request. The cassette is replaced.
    All,
}

impl Mode {
    /// The mode that `TABTAPE_RECORD` names; else `None` where `CI` is set, and `Once` elsewhere.
    pub fn from_env() -> Result<Self, TapeError> {
        let variable = |name| std::env::var(name).unwrap_or_default().to_ascii_lowercase();
        Ok(match variable("TABTAPE_RECORD").replace('-', "_").as_str() {
            "" if ["", "0", "false"].contains(&variable("CI").as_str()) => Self::Once,
            "" | "none" => Self::None,
            "once" => Self::Once,
            "new_episodes" => Self::NewEpisodes,
            "all" => Self::All,
            _ => return Err(TapeError::Mode),
        })
    }
}

/// Why a [`Tape`] could not start.
#[derive(Debug, thiserror::Error)]
pub enum TapeError {
    /// The cassette could not be read.
    #[error(transparent)]
    Load(#[from] LoadError),
    /// The cassette could not be written, or no port could be opened.
    #[error(transparent)]
    Io(#[from] io::Error),
    /// There is no cassette, and the mode forbids recording one.
    #[error("{}: no such cassette, and the record mode is none (the default in CI)", .0.display())]
    Missing(PathBuf),
    /// The mode calls for recording, and there is nothing to record from.
    #[error("{}: to record this cassette, give the tape an upstream URL", .0.display())]
    NoUpstream(PathBuf),
    /// `TABTAPE_RECORD` names no mode.
    #[error("TABTAPE_RECORD must be none, once, new_episodes or all")]
    Mode,
}

/// A cassette, or a folder of them, for a test to talk to. See the [crate's page](crate).
#[derive(Clone, Debug)]
#[must_use = "a tape does nothing until it is started or mounted"]
pub struct Tape {
    path: PathBuf,
    mode: Option<Mode>,
    upstream: Option<String>,
    matching: Matching,
    options: PlayOptions,
}

impl Tape {
    /// The cassette at `path`, in the mode that [`Mode::from_env`] gives.
    pub fn new(path: impl Into<PathBuf>) -> Self {
        let (matching, options) = Default::default();
        Self { path: path.into(), mode: None, upstream: None, matching, options }
    }

    /// The real service, for when the mode calls for recording.
    pub fn upstream(self, url: impl Into<String>) -> Self {
        Self { upstream: Some(url.into()), ..self }
    }

    /// Uses this mode, whatever the environment says.
    pub fn mode(self, mode: Mode) -> Self {
        Self { mode: Some(mode), ..self }
    }

    /// Whether a replay keeps the recorded gaps.
    pub fn timing(mut self, timing: Timing) -> Self {
        self.options.timing = timing;
        self
    }

    /// Spoils every replayed reply.
    pub fn fault(mut self, fault: Fault) -> Self {
        self.options.faults.push(fault);
        self
    }

    /// What counts as a secret, if more than the built-in rules find.
    pub fn rules(mut self, rules: Rules) -> Self {
        self.options.rules = rules;
        self
    }

    /// Lets a field such as `body.request_id` differ from the recording.
    pub fn ignore(mut self, field: impl Into<String>) -> Self {
        self.matching.ignore.push(field.into());
        self
    }

    /// Requires a header to equal the recorded one.
    pub fn match_header(mut self, name: impl Into<String>) -> Self {
        self.matching.headers.push(name.into());
        self
    }

    /// Starts a server on a free loopback port. It keeps chunks, gaps, cuts and stalls.
    pub async fn start(self) -> Result<RunningTape, TapeError> {
        let deck = Arc::new(self.load()?);
        let listener = net::server::listen((Ipv4Addr::LOCALHOST, 0).into())?;
        let uri = format!("http://{}", listener.local_addr()?);
        let (shutdown, recorder) = (CancellationToken::new(), deck.recorder());
        let proxy = deck.proxy().transpose()?;
        // A live reply may be cut at any time.
        let writes = if proxy.is_some() { Default::default() } else { deck.player.writes() };
        tokio::spawn(net::server::serve_with(listener, shutdown.clone(), writes, move |request| {
            let (deck, proxy) = (deck.clone(), proxy.clone());
            async move { Ok(deck.answer(proxy.as_ref(), request).await) }
        }));
        Ok(RunningTape { uri, recorder, _server: Some(shutdown.drop_guard()) })
    }

    /// Mounts the cassette on `server`, below every mock of the default priority.
    ///
    /// wiremock sends a body in one piece. While recording, it waits for each reply to end.
    pub async fn mount(self, server: &MockServer) -> Result<RunningTape, TapeError> {
        let deck = self.load()?;
        let recorder = deck.recorder();
        let mock = Mock::given(wiremock::matchers::any()).respond_with(deck);
        mock.with_priority(u8::MAX).mount(server).await;
        Ok(RunningTape { uri: server.uri(), recorder, _server: None })
    }

    fn load(self) -> Result<Deck, TapeError> {
        let Self { path, mode, upstream, matching, options } = self;
        matching.check().map_err(|cause| io::Error::new(io::ErrorKind::InvalidInput, cause))?;
        let (mode, exists) = (mode.map_or_else(Mode::from_env, Ok)?, path.exists());
        let (replays, records) = match mode {
            Mode::None if !exists => return Err(TapeError::Missing(path)),
            Mode::None => (true, false),
            Mode::Once => (exists, !exists),
            Mode::NewEpisodes => (exists, true),
            Mode::All => (false, true),
        };
        let mut cassettes = if replays { Cassette::load_all(&path)? } else { Vec::new() };
        cassettes.iter_mut().for_each(|(_, cassette)| cassette.matching.extend(&matching));

        let mut source = None;
        if records {
            let upstream = upstream.ok_or_else(|| TapeError::NoUpstream(path.clone()))?;
            let url = Proxy::upstream(&upstream)?;
            let options = RecordOptions {
                origin: url.to_string(),
                rules: options.rules.clone(),
                matching,
                overwrite: true,
                kept: cassettes.first().map(|(_, cassette)| cassette.clone()),
                ..RecordOptions::default()
            };
            source = Some((url, Recorder::create(&path, options)?));
        }
        let named = cassettes.into_iter().map(|(path, it)| (path.display().to_string(), it));
        Ok(Deck { player: Player::new(named, options), source })
    }
}

/// A started or mounted [`Tape`]. Dropping it stops its server and finishes any recording.
#[must_use = "dropping it stops the server, and ends any recording"]
pub struct RunningTape {
    uri: String,
    recorder: Option<Recorder>,
    _server: Option<DropGuard>,
}

impl RunningTape {
    /// The base URL for the code under test, such as `http://127.0.0.1:49152`.
    pub fn uri(&self) -> &str {
        &self.uri
    }

    /// Does what dropping does, and returns the error at which that would panic.
    pub fn finish(mut self) -> io::Result<()> {
        self.recorder.take().map_or(Ok(()), |recorder| recorder.finish().map(drop))
    }
}

impl Drop for RunningTape {
    fn drop(&mut self) {
        if let Some(Err(error)) = self.recorder.take().map(|recorder| recorder.finish())
            && !std::thread::panicking()
        {
            panic!("cannot finish the cassette: {error}");
        }
    }
}

/// Replays what it has, and records the rest if it may.
struct Deck {
    player: Player,
    source: Option<(Url, Recorder)>,
}

impl Deck {
    fn recorder(&self) -> Option<Recorder> {
        self.source.as_ref().map(|(_, recorder)| recorder.clone())
    }

    fn proxy(&self) -> Option<io::Result<Proxy>> {
        self.source.as_ref().map(|(url, recorder)| Proxy::new(url, recorder.clone()))
    }

    async fn answer(&self, proxy: Option<&Proxy>, request: http::Request<Incoming>) -> Reply {
        let response = match (read_request(request).await, proxy) {
            (Err(error), _) => refusal(&error).into(),
            (Ok(request), None) => self.player.reply_or_miss(&request),
            (Ok(request), Some(proxy)) => match self.player.recorded(&request) {
                Some(response) => response,
                None => return proxy.forward(to_http(request)).await,
            },
        };
        play(response).map(Either::Right)
    }
}

impl wiremock::Respond for Deck {
    fn respond(&self, request: &wiremock::Request) -> ResponseTemplate {
        let request = Request::from(request);
        let Some((url, recorder)) = &self.source else {
            return to_wiremock(&self.player.reply_or_miss(&request));
        };
        if let Some(response) = self.player.recorded(&request) {
            return to_wiremock(&response);
        }
        // wiremock asks from inside its runtime and cannot wait, so another one does the fetching.
        let fetch = || -> Result<Response, net::BoxError> {
            let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
            runtime.block_on(async {
                let proxy = Proxy::new(url, recorder.clone())?;
                let (head, body) = proxy.forward(to_http(request)).await.into_parts();
                let body = Some(body.collect().await?.to_bytes()).filter(|body| !body.is_empty());
                let chunks = Vec::from_iter(body.map(Into::into));
                Ok(Response {
                    status: head.status,
                    headers: head.headers,
                    chunks,
                    ..Response::default()
                })
            })
        };
        let fetched = std::thread::scope(|scope| scope.spawn(fetch).join());
        let fetched = fetched.unwrap_or_else(|panic| std::panic::resume_unwind(panic));
        to_wiremock(&fetched.unwrap_or_else(|error| {
            own_reply(http::StatusCode::BAD_GATEWAY, "not-forwarded", &error.to_string())
        }))
    }
}

fn to_http(request: Request) -> http::Request<Full<bytes::Bytes>> {
    let mut converted = http::Request::new(Full::new(request.body));
    *converted.method_mut() = request.method;
    *converted.uri_mut() = request.url;
    *converted.headers_mut() = request.headers;
    converted
}
