//! Failures as a client sees them. The status says whether trying again can help.

use std::time::Duration;

use http::StatusCode;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    pub kind: Kind,
    pub message: String,
    /// The request field at fault.
    pub param: Option<String>,
    pub retry_after: Option<Duration>,
    pub cause: Option<Cause>,
}

/// A refusal by the backend that the gateway acts on, and that [`Kind`] does not tell apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    /// It does not know the session, or the route.
    UnknownSession,
    /// The quota is spent, or there were too many requests. It does not say which.
    QuotaOrRate,
}

macro_rules! kinds {
    ($($name:ident = $status:literal $code:literal,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Kind { $($name,)* }

        impl Kind {
            pub const ALL: &[Self] = &[$(Self::$name,)*];

            pub fn status(self) -> StatusCode {
                let status = match self { $(Self::$name => $status,)* };
                StatusCode::from_u16(status).expect("the table holds statuses")
            }

            pub fn code(self) -> &'static str {
                match self { $(Self::$name => $code,)* }
            }
        }
    };
}

// Clients retry 408, 409, 429 and 5xx, so a lasting fault takes some other 4xx.
kinds! {
    InvalidRequest = 400 "invalid_request",
    PromptTooLong = 400 "context_length_exceeded",
    PreviousResponseNotFound = 400 "previous_response_not_found",
    Moderated = 400 "content_filter",
    WrongKey = 401 "invalid_api_key",
    SignedOut = 401 "upstream_signed_out",
    QuotaSpent = 402 "insufficient_quota",
    ForeignOrigin = 403 "origin_not_allowed",
    Blocked = 403 "upstream_blocked",
    Premium = 403 "model_not_permitted",
    Outdated = 403 "browser_outdated",
    NotFound = 404 "not_found",
    UnknownModel = 404 "model_not_found",
    WrongMethod = 405 "method_not_allowed",
    SlowRequest = 408 "request_timeout",
    Busy = 409 "session_busy",
    UnusableBinding = 409 "binding_unusable",
    BodyTooLarge = 413 "context_length_exceeded",
    UnsupportedEncoding = 415 "unsupported_encoding",
    BadOutput = 422 "invalid_model_output",
    RateLimited = 429 "rate_limit_exceeded",
    Storage = 500 "storage_error",
    Upstream = 502 "upstream_error",
    EmptyReply = 502 "empty_reply",
    Overloaded = 503 "overloaded",
    Silence = 504 "upstream_timeout",
    TurnTimeout = 504 "turn_timeout",
}

impl Kind {
    pub fn because(self, message: impl ToString) -> Error {
        Error {
            kind: self,
            message: message.to_string(),
            param: None,
            retry_after: None,
            cause: None,
        }
    }

    /// Whether a message of this kind is sure to hold nothing from the prompt or the answer.
    pub fn is_safe_to_log(self) -> bool {
        !matches!(
            self,
            Self::InvalidRequest
                | Self::BadOutput
                | Self::Moderated
                | Self::NotFound
                | Self::PreviousResponseNotFound
                | Self::UnknownModel
        )
    }

    pub fn is_retryable(self) -> bool {
        self.status().is_server_error()
            || matches!(self, Self::SlowRequest | Self::Busy | Self::RateLimited)
    }
}

impl Error {
    pub fn at(self, param: impl Into<String>) -> Self {
        Self { param: Some(param.into()), ..self }
    }

    /// The error as a stream reports it, after the status 200. Some clients then read the message
    /// alone to decide on a retry, so it names the status that would have invited one.
    pub fn in_stream(&self) -> Self {
        let mut error = self.clone();
        if self.kind.is_retryable() {
            error.message += &format!(" (HTTP {})", self.kind.status().as_u16());
        }
        error
    }

    pub fn wrong_method(method: &http::Method) -> Self {
        Kind::WrongMethod.because(format!("this route does not take {:.20}", method.as_str()))
    }

    /// The gateway has no room now, and soon may have.
    pub fn full(why: String) -> Self {
        Self { retry_after: Some(Duration::from_secs(1)), ..Kind::Overloaded.because(why) }
    }

    /// Clients look for these opening words, and compact their history when they find them.
    pub fn too_long(kind: Kind, detail: impl std::fmt::Display) -> Self {
        kind.because(format!("prompt is too long: {detail}"))
    }
}
