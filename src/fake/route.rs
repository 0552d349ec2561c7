//! Tabbit's routes, and the cassette that normally answers each.

use std::fmt;
use std::str::FromStr;

use schemars::JsonSchema;
use serde::de::IntoDeserializer;
use serde::{Deserialize, Serialize};

use crate::cassette::Request;

/// The cassette that answers the steps of an image's upload.
pub(super) const IMAGE_CASSETTE: &str = "v3-image";

/// One of Tabbit's two chat protocols.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
pub enum Protocol {
    /// One call submits a prompt and streams the answer.
    V1,
    /// One call submits a run to a room, and another listens to the room.
    V3,
}

impl Protocol {
    pub(super) const ALL: [Self; 2] = [Self::V1, Self::V3];

    /// The route that takes a prompt.
    pub(super) fn submit(self) -> Route {
        match self {
            Self::V1 => Route::Completion,
            Self::V3 => Route::Submit,
        }
    }

    /// The route that streams the answer.
    pub(super) fn stream(self) -> Route {
        match self {
            Self::V1 => Route::Completion,
            Self::V3 => Route::Join,
        }
    }
}

impl fmt::Display for Protocol {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(out)
    }
}

/// What a request asks for.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Route {
    /// `GET /chat/sign-key`
    SignKey,
    /// `GET /proxy/v1/model_config/models`
    Catalogue,
    /// `POST /panel/session`
    PanelSession,
    /// `GET /panel/{id}/data`
    PanelData,
    /// `POST /api/v3/chat/rooms`
    CreateRoom,
    /// `GET /api/v0/chat/md5-key-sessions/user-sessions`
    ListSessions,
    /// `PUT /proxy/v0/chat/sessions/{id}`
    RenameSession,
    /// `POST /api/v1/chat/completion`, or the same under `v2`.
    Completion,
    /// `POST /proxy/v0/chat/stop/`
    Stop,
    /// `POST /api/v3/chat/rooms/{id}/runs`, or the Android app's `POST /api/v3/chat/runs`.
    Submit,
    /// `POST /api/v3/chat/rooms/{id}/join`
    Join,
    /// `POST /api/v3/chat/rooms/{id}/runs/{run}/commands`
    Cancel,
    /// `POST /proxy/v0/cos/presigned-upload-url`
    Presign,
    /// `PUT` to the object store.
    Put,
    /// `POST /api/v0/cos/complete-upload`, or the same under `/proxy`.
    CompleteUpload,
    /// `GET /api/v0/user/base-info`, or the same under `/proxy`.
    User,
    /// `GET /api/commerce/quota/v1/usage`
    Usage,
    /// `GET /api/commerce/activity/v1/sign-in/status`
    CheckInStatus,
    /// `POST /api/commerce/activity/v1/sign-in`
    CheckIn,
    /// `POST /newtab` with paging arguments.
    LegacyList,
    /// `POST /newtab` with no arguments.
    LegacyCreate,
    /// `GET /session/new`
    LegacySessionNew,
    /// `GET /chat/new`
    LegacyChatNew,
    /// `GET /session/{id}`
    LegacyWarmUp,
    /// Anything but an upload sent to the fake's second origin, where redirects can lead.
    Elsewhere,
    /// Nothing that Tabbit is known to serve.
    Unknown,
}

impl Route {
    /// The cassette that answers this route, unless a prompt or the fake's state picks another.
    pub(super) fn cassette(self) -> &'static str {
        match self {
            Self::SignKey => "sign-key",
            Self::Catalogue => "catalogue",
            Self::PanelSession | Self::PanelData => "panel-session",
            Self::CreateRoom => "create-room",
            Self::ListSessions => "list-sessions",
            Self::RenameSession => "rename-session",
            Self::Completion => "v1-plain",
            Self::Stop => "stop",
            Self::Submit | Self::Join => "v3-plain",
            Self::Cancel => "cancel",
            Self::Presign | Self::Put | Self::CompleteUpload => "v3-document",
            Self::User => "user",
            Self::Usage => "usage",
            Self::CheckInStatus | Self::CheckIn => "check-in",
            Self::LegacyList => "legacy-list",
            Self::LegacyCreate => "legacy-create",
            Self::LegacySessionNew => "legacy-session-new",
            Self::LegacyChatNew => "legacy-chat-new",
            Self::LegacyWarmUp => "legacy-warm-up",
            Self::Elsewhere | Self::Unknown => "unknown-route",
        }
    }

    /// The protocol of a route that takes a prompt.
    pub(super) fn protocol(self) -> Option<Protocol> {
        Protocol::ALL.into_iter().find(|protocol| protocol.submit() == self)
    }

    /// Whether it takes a prompt or streams an answer.
    pub(super) fn carries_chat(self) -> bool {
        matches!(self, Self::Completion | Self::Submit | Self::Join)
    }
}

impl fmt::Display for Route {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(out)
    }
}

impl FromStr for Route {
    type Err = serde::de::value::Error;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        Self::deserialize(name.into_deserializer())
    }
}

/// The method and path of each route, as `wire.yaml` gives them.
#[derive(Debug, Default)]
pub(super) struct Routes(Vec<Pattern>);

#[derive(Debug)]
struct Pattern {
    route: Route,
    method: String,
    /// Segments, of which `{session}` and `{run}` stand for any.
    path: String,
}

/// A request's route, and the ids in its path.
#[derive(Clone, Copy)]
pub(super) struct Routed<'a> {
    pub route: Route,
    pub session: Option<&'a str>,
    pub run: Option<&'a str>,
}

impl Routes {
    /// Adds `pattern`, unless it is not `METHOD /PATH`.
    pub fn add(&mut self, route: Route, pattern: &str) -> Option<()> {
        let (method, path) = pattern.split_once(' ').filter(|(_, path)| path.starts_with('/'))?;
        self.0.push(Pattern { route, method: method.to_uppercase(), path: path.into() });
        Some(())
    }

    pub fn of<'a>(&self, request: &'a Request) -> Routed<'a> {
        let matches = self.0.iter().filter_map(|pattern| pattern.read(request));
        // `/session/new` is not the session called `new`.
        match matches.min_by_key(|routed| routed.session.is_some()) {
            // Two actions share this path, and the one that creates a session has no arguments.
            Some(Routed { route: Route::LegacyList, .. }) if request.body.trim_ascii() == b"[]" => {
                Route::LegacyCreate.into()
            }
            Some(routed) => routed,
            // The object store's paths are its own.
            None if request.method == http::Method::PUT => Route::Put.into(),
            None => Route::Unknown.into(),
        }
    }
}

impl Pattern {
    fn read<'a>(&self, request: &'a Request) -> Option<Routed<'a>> {
        if request.method.as_str() != self.method {
            return None;
        }
        let mut routed = Routed::from(self.route);
        let mut segments = request.url.path().split('/');
        for wanted in self.path.split('/') {
            let segment = segments.next()?;
            match wanted {
                "{session}" => routed.session = Some(segment),
                "{run}" => routed.run = Some(segment),
                _ if wanted == segment => {}
                _ => return None,
            }
        }
        segments.next().is_none().then_some(routed)
    }
}

impl From<Route> for Routed<'_> {
    fn from(route: Route) -> Self {
        Self { route, session: None, run: None }
    }
}
