//! Tabbit's routes, and the cassette that normally answers each.

use std::fmt;
use std::str::FromStr;

use serde::de::IntoDeserializer;
use serde::{Deserialize, Serialize};

use crate::cassette::Request;

/// One of Tabbit's two chat protocols.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Protocol {
    /// One call submits a prompt and streams the answer.
    V1,
    /// One call submits a run to a room, and another listens to the room.
    V3,
}

impl Protocol {
    /// The route that takes a prompt.
    pub(super) fn submit(self) -> Route {
        match self {
            Self::V1 => Route::Completion,
            Self::V3 => Route::Submit,
        }
    }
}

impl fmt::Display for Protocol {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(out)
    }
}

/// What a request asks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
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
    /// `POST /api/v1/chat/completion`
    Completion,
    /// `POST /proxy/v0/chat/stop/`
    Stop,
    /// `POST /api/v3/chat/rooms/{id}/runs`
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
    /// The route of a request to Tabbit's own origin.
    pub fn of(request: &Request) -> Self {
        Self::with_id(request).0
    }

    /// The route, and the session or upload that the path names.
    pub(super) fn with_id(request: &Request) -> (Self, Option<&str>) {
        let segments: Vec<&str> = request.url.path().split('/').skip(1).collect();
        let route = match (request.method.as_str(), &segments[..]) {
            ("GET", ["session", "new"]) => Self::LegacySessionNew,
            ("GET", ["session", id]) => return (Self::LegacyWarmUp, Some(id)),
            ("GET", ["panel", id, "data"]) => return (Self::PanelData, Some(id)),
            ("PUT", [.., id]) => return (Self::Put, Some(id)),
            ("POST", ["api", "v3", "chat", "rooms", id, rest @ ..]) => match rest {
                ["runs"] => return (Self::Submit, Some(id)),
                ["join"] => return (Self::Join, Some(id)),
                ["runs", _, "commands"] => return (Self::Cancel, Some(id)),
                _ => Self::Unknown,
            },
            ("GET", ["chat", "sign-key"]) => Self::SignKey,
            ("GET", ["proxy", "v1", "model_config", "models"]) => Self::Catalogue,
            ("POST", ["panel", "session"]) => Self::PanelSession,
            ("POST", ["api", "v3", "chat", "rooms"]) => Self::CreateRoom,
            ("POST", ["api", "v1", "chat", "completion"]) => Self::Completion,
            ("POST", ["proxy", "v0", "chat", "stop", ""]) => Self::Stop,
            ("POST", ["proxy", "v0", "cos", "presigned-upload-url"]) => Self::Presign,
            ("POST", ["api" | "proxy", "v0", "cos", "complete-upload"]) => Self::CompleteUpload,
            ("GET", ["api" | "proxy", "v0", "user", "base-info"]) => Self::User,
            ("GET", ["api", "commerce", "quota", "v1", "usage"]) => Self::Usage,
            ("GET", ["api", "commerce", "activity", "v1", "sign-in", "status"]) => {
                Self::CheckInStatus
            }
            ("POST", ["api", "commerce", "activity", "v1", "sign-in"]) => Self::CheckIn,
            ("POST", ["newtab"]) if request.body.trim_ascii() == b"[]" => Self::LegacyCreate,
            ("POST", ["newtab"]) => Self::LegacyList,
            ("GET", ["chat", "new"]) => Self::LegacyChatNew,
            _ => Self::Unknown,
        };
        (route, None)
    }

    /// The cassette that answers this route, unless a prompt or the fake's state picks another.
    pub(super) fn cassette(self) -> &'static str {
        match self {
            Self::SignKey => "sign-key",
            Self::Catalogue => "catalogue",
            Self::PanelSession | Self::PanelData => "panel-session",
            Self::CreateRoom => "create-room",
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
            Self::Elsewhere | Self::Unknown => "error-404",
        }
    }

    /// The protocol of a route that takes a prompt.
    pub(super) fn protocol(self) -> Option<Protocol> {
        [Protocol::V1, Protocol::V3].into_iter().find(|protocol| protocol.submit() == self)
    }

    /// Whether the reply names a session that a client may go on to use.
    pub(super) fn opens_session(self) -> bool {
        matches!(
            self,
            Self::PanelSession
                | Self::CreateRoom
                | Self::LegacyList
                | Self::LegacyCreate
                | Self::LegacySessionNew
                | Self::LegacyChatNew
        )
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
