//! A cassette in a test: replayed if it is there, recorded if it is not.

use std::io;
use std::path::{Path, PathBuf};

#[cfg(feature = "record")]
use super::live::{Live, RecordFrom};
use super::session::Session;
use super::summary::Expectations;
use super::{Fault, Mode, PlayOptions, Player, RunningTape, TapeError, Timing};
use crate::cassette::{Cassette, Matching, Rules};

/// A cassette, or a folder of them, for a test to talk to. See the [crate's page](crate).
#[derive(Clone, Debug)]
#[must_use = "a tape does nothing until it is started or mounted"]
pub struct Tape {
    path: PathBuf,
    mode: Option<Mode>,
    upstream: Option<String>,
    rules: Option<Rules>,
    matching: Matching,
    timing: Timing,
    faults: Vec<Fault>,
    expectations: Expectations,
}

impl Tape {
    /// The cassette at `path`, in the mode that [`Mode::from_env`] gives.
    pub fn new(path: impl Into<PathBuf>) -> Self {
        Self {
            path: path.into(),
            mode: None,
            upstream: None,
            rules: None,
            matching: Matching::default(),
            timing: Timing::default(),
            faults: Vec::new(),
            expectations: Expectations::default(),
        }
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
    pub fn timing(self, timing: Timing) -> Self {
        Self { timing, ..self }
    }

    /// Spoils every replayed reply.
    pub fn fault(mut self, fault: Fault) -> Self {
        self.faults.push(fault);
        self
    }

    /// What counts as a secret, in place of the rules that `TABTAPE_RULES` names.
    pub fn rules(self, rules: Rules) -> Self {
        Self { rules: Some(rules), ..self }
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

    /// Lets the test pass though a request matched no recording.
    pub fn allow_misses(mut self) -> Self {
        self.expectations.allow_misses = true;
        self
    }

    /// Fails the test if a recording was never asked for.
    pub fn deny_unused(mut self) -> Self {
        self.expectations.deny_unused = true;
        self
    }

    /// Starts a server on a free loopback port. It keeps chunks, gaps, cuts and stalls.
    ///
    /// The server has a thread of its own, so the test may use any runtime, or block.
    pub async fn start(self) -> Result<RunningTape, TapeError> {
        self.start_blocking()
    }

    /// Like [`start`](Self::start), for a test that has no runtime.
    pub fn start_blocking(self) -> Result<RunningTape, TapeError> {
        let expectations = self.expectations;
        Ok(RunningTape::start(self.open_for_test()?, expectations)?)
    }

    /// Mounts the cassette on `server`, below every mock of the default priority, until the result
    /// is dropped. Several tapes may share a server, and one of them may record.
    ///
    /// wiremock sends a body in one piece. While recording, it waits for each reply to end.
    #[cfg(feature = "wiremock")]
    pub async fn mount(self, server: &wiremock::MockServer) -> Result<RunningTape, TapeError> {
        let expectations = self.expectations;
        RunningTape::mount(self.open_for_test()?, expectations, server).await
    }

    fn open_for_test(self) -> Result<Session, TapeError> {
        let mut session = self.load()?.into_session()?;
        session.keeps_requests = true;
        Ok(session)
    }

    /// Settles the mode, and reads what it lets be replayed.
    pub(crate) fn load(self) -> Result<Loaded, TapeError> {
        let invalid = |cause| io::Error::new(io::ErrorKind::InvalidInput, cause);
        self.matching.check().map_err(invalid)?;
        let mode = self.mode.map_or_else(Mode::from_env, Ok)?;
        let exists = holds_something(&self.path);
        if mode == Mode::None && !exists {
            return Err(TapeError::Missing(self.path));
        }
        let mut cassettes = Vec::new();
        if exists && mode != Mode::All {
            cassettes = Cassette::load_all(&self.path)?;
        }
        for (_, cassette) in &mut cassettes {
            cassette.matching.extend(&self.matching);
        }
        let rules = self.rules.clone().map_or_else(|| Rules::configured(None), Ok)?;
        Ok(Loaded {
            #[cfg(feature = "record")]
            record_from: self.upstream.clone().map(RecordFrom::Upstream),
            tape: self,
            mode,
            exists,
            rules,
            cassettes,
        })
    }
}

/// A tape whose cassettes have been read.
pub(crate) struct Loaded {
    tape: Tape,
    mode: Mode,
    rules: Rules,
    /// Whether there was a cassette.
    pub exists: bool,
    /// What will be replayed.
    pub cassettes: Vec<(PathBuf, Cassette)>,
    #[cfg(feature = "record")]
    pub record_from: Option<RecordFrom>,
}

impl Loaded {
    pub fn into_session(self) -> Result<Session, TapeError> {
        let records = match self.mode {
            Mode::None => false,
            Mode::Once => !self.exists,
            Mode::NewEpisodes | Mode::All => true,
        };
        #[cfg(feature = "record")]
        let live = records.then(|| self.start_recording()).transpose()?;
        #[cfg(not(feature = "record"))]
        if records {
            return Err(TapeError::NoRecordFeature(self.tape.path));
        }

        let named = self.cassettes.into_iter();
        let named = named.map(|(path, cassette)| (path.display().to_string(), cassette));
        let options = PlayOptions {
            timing: self.tape.timing,
            faults: self.tape.faults,
            rules: self.rules,
            ..PlayOptions::default()
        };
        let session = Session::new(Player::new(named, options));
        #[cfg(feature = "record")]
        let session = session.recording(live);
        Ok(session)
    }

    #[cfg(feature = "record")]
    fn start_recording(&self) -> Result<Live, TapeError> {
        let path = &self.tape.path;
        let record_from =
            self.record_from.as_ref().ok_or_else(|| TapeError::NoUpstream(path.clone()))?;
        let options = super::RecordOptions {
            rules: self.rules.clone(),
            matching: self.tape.matching.clone(),
            // A cassette that another tape has finished since `load` is not this one's to replace.
            overwrite: self.exists,
            kept: self.cassettes.first().map(|(_, cassette)| cassette.clone()),
            ..Default::default()
        };
        Ok(Live::start(path, record_from, options)?)
    }
}

/// An empty file is what `mktemp` leaves, and is no cassette yet.
fn holds_something(path: &Path) -> bool {
    match path.metadata() {
        Ok(found) => !found.is_file() || found.len() > 0,
        // Any other error is left for the read to report.
        Err(error) => error.kind() != io::ErrorKind::NotFound,
    }
}
