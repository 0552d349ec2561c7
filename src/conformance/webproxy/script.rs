//! The format of the files in `conformance/webproxy/cases`, which hold one case each.
//!
//! Any text may hold these placeholders:
//!
//! | Placeholder | Is |
//! |---|---|
//! | `{host}`, `{mode}` | The relay's name and carrier mode |
//! | `{base}` | The path of its page: `/`, or its base path between slashes |
//! | `{capability}`, `{bootstrap}`, `{session}` | The latest of each |
//! | `{root_capability}` | The capability that it would have with no base path |
//! | `{kept}` | See [`Step::KeepBootstrap`] |
//! | `{random}` | A well-formed token that nobody issued |
//! | `{oversized}` | Good frames, over the body limit |
//! | `{each}` | This run's entry of `each` |
//!
//! `{session|forged}` has one character changed and `{capability|escaped}` has one percent-encoded.
//! Batches are written as [`super::client::wire::assemble`] describes.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Map, Value};

use super::client::wire::Id;
use super::setting::Setting;
use crate::webproxy::Mode;

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Script {
    pub title: String,
    pub requirements: Vec<String>,
    #[serde(default = "all_modes")]
    pub modes: Vec<Mode>,
    /// The steps run once for each of these, on a new relay.
    #[serde(default = "once")]
    pub each: Vec<String>,
    /// Timers and limits that the relay must be started with.
    #[serde(default)]
    pub settings: BTreeMap<Setting, u64>,
    #[serde(default)]
    pub given: Vec<Given>,
    #[serde(default)]
    pub slow: bool,
    pub steps: Vec<Step>,
}

fn all_modes() -> Vec<Mode> {
    Mode::ALL.into()
}

fn once() -> Vec<String> {
    vec![String::new()]
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Given {
    /// The suite starts the relay, and so reaches it with no front proxy between.
    OwnProcess,
    /// The secret starts with `dd`.
    PaddedSecret,
    /// The relay serves under a base path.
    BasePath,
    /// Nothing listens at the backend's address.
    NoBackend,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub enum Step {
    // One request: a correct one, changed as the step says.
    Page(Request),
    Create(Request),
    Delete(Request),
    Up(Request),
    Down(Request),
    Upgrade(Request),

    // What a correct client does.
    /// Loads the page, for a new `{bootstrap}`.
    Load,
    /// Loads the page and creates a `{session}`.
    Session,
    /// The same, and in `websocket` mode opens the socket.
    Connect,
    /// Creates a `{session}` from `{bootstrap}`, and tries again after a 503.
    CreateWhenFree,
    /// Saves `{bootstrap}` as `{kept}`.
    KeepBootstrap,
    /// Sets the session aside, still open, and takes up the one that was set aside before.
    SwitchSession,
    /// Opens a stream, and waits for its connection to the backend.
    Open(Id),
    /// Sends a batch on the lane of its first frame. It must be accepted.
    Send(String),
    /// Sends some text through an open stream and back.
    Echo(Id),
    /// Receives exactly this text next, or `*N` bytes.
    Receive(Id, String),
    /// Receives `CLOSE`, and no more data ahead of it.
    Closed(Id),
    /// Opens a stream that is over a limit. It must get `CLOSE`, or be denied its socket.
    OpenTooMany(Id),
    /// Echoes this many bytes through each of this many new streams at once.
    Transfer {
        streams: u32,
        bytes: usize,
    },
    /// Waits until all that was sent on the stream has been credited back.
    Credited(Id),

    // What a wrong client does, on the lane of stream 1.
    /// Sends a batch, whatever the relay makes of it.
    Offer(String),
    /// Sends a batch that must get an error, or cost the socket.
    Reject(String),
    /// The same, as a WebSocket text message.
    RejectText(String),
    /// Cuts the socket that carries a stream.
    DropSocket(Id),

    // The backend.
    /// Sends this text, or `*N` bytes.
    Push(Id, String),
    HangUp(Id),
    /// Waits until the relay closes the stream's connection.
    Disconnected(Id),
    /// The stream's connection got this text and, up to its end, nothing else.
    BackendGot(Id, String),
    /// The relay has made this many connections in all.
    Connections(usize),

    // The carrier.
    /// Leaves a poll of the stream's lane parked. One that is there already must give way.
    Park(Id),
    /// Judges the answer to that poll.
    Parked(Id, Expect),
    /// Polls the stream's lane until the relay says that it is closed.
    LaneClosed(Id),
    SocketClosed(Id),
    /// Reads the stream's socket until this many pings have come, and answers them.
    Pings(Id, usize),
    /// Opens a socket and says nothing, until the relay closes it.
    StaySilent,
    /// Opens a socket, and waits for a ping.
    AwaitPing,
    /// Starts a body with a wrong method and never ends it, until the relay closes the connection.
    StallBody,
    /// Uploads a batch, and repeats it while the first try is still arriving.
    OverlapUploads(String),
    /// Waits until the relay has forgotten the session, or has had time for its longest sweep.
    AwaitSessionEnd,
    /// Sends this many creation requests at once.
    RaceCreation(usize),

    // Flow control.
    /// The backend sends more than the window, and the client grants the rest in two parts.
    ExhaustDownlinkCredit,
    /// The backend stops reading, and the client sends while it has credit.
    ExhaustUplinkCredit,
    /// The backend stops reading, and the client sends until it gets a 503.
    FillQueue,

    Restart,
    WaitMs(u64),
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Request {
    pub method: Option<String>,
    /// The path and query.
    pub target: Option<String>,
    /// In place of the right capability or token.
    pub token: Option<String>,
    /// The lane, in the modes that have them; 1 by default.
    pub lane: Option<Id>,
    /// `Name: value` sets a header, `+Name: value` adds a second one, and `-Name` removes one.
    #[serde(default)]
    pub headers: Vec<String>,
    /// The body, as a batch.
    pub frames: Option<String>,
    pub expect: Expect,
}

#[derive(Debug, Deserialize)]
#[serde(untagged)]
pub enum Expect {
    Kind(Kind),
    Answer(Answer),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    /// The public site got the request as it was sent, and its answer came back.
    Public,
    /// An uncacheable 404, of which the public site knows nothing.
    #[serde(rename = "local-404")]
    Local404,
    /// Any error.
    Refused,
    /// An error, or the public site's answer.
    Unserved,
    Success,
    #[serde(rename = "success-or-404")]
    SuccessOr404,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Answer {
    pub status: u16,
    /// A [pattern](crate::conformance::pattern) for each header's text. `null` is an absence.
    #[serde(default)]
    pub headers: Map<String, Value>,
    /// The whole body, as a batch.
    pub frames: Option<String>,
    /// A pattern for the body's text. `{nonce}` is the policy's script nonce.
    pub body: Option<Value>,
    /// Names of values, such as `bootstrap` and `nonce`, that differ from the last page's.
    #[serde(default)]
    pub fresh: Vec<String>,
}

impl Script {
    pub fn needs_site(&self) -> bool {
        use Step::{Create, Delete, Down, Page, Up, Upgrade};
        self.steps.iter().any(|step| match step {
            Page(request) | Create(request) | Delete(request) | Up(request) | Down(request)
            | Upgrade(request) => {
                matches!(request.expect, Expect::Kind(Kind::Public))
            }
            _ => false,
        })
    }

    pub fn needs_backend(&self) -> bool {
        self.steps.iter().any(|step| {
            matches!(step, Step::Open(_) | Step::Send(_) | Step::Transfer { .. } | Step::FillQueue)
        })
    }
}
