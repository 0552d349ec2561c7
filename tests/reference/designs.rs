//! The choices that the protocol and the API leave to a gateway.

#[derive(Clone, Copy)]
pub struct Design {
    pub protocol: Protocol,
    pub sessions: Sessions,
    pub long_prompts: LongPrompts,
    pub labels: Labels,
    pub delivery: Delivery,
    /// Whether the signing key and the catalogue are kept between requests.
    pub caches: bool,
    /// Whether an error has only `message` and `type`.
    pub terse_errors: bool,
    /// Whether two calls under `parallel_tool_calls: false` are an error. Otherwise the first goes.
    pub refuses_extra_calls: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Protocol {
    V1,
    V3JoinFirst,
    V3SubmitFirst,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Sessions {
    Panel,
    Rooms,
    /// Each request leaves a new session ready for the next.
    MadeAhead,
    /// Tabbit makes one, for a prompt that names none.
    Null,
}

#[derive(Clone, Copy, PartialEq)]
pub enum LongPrompts {
    Refused,
    Uploaded,
    Inline,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Labels {
    Colons,
    Tags,
    Chinese,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Delivery {
    /// The headers wait for the first text, so an early failure is an HTTP status.
    OnFirstText,
    /// The headers go once Tabbit has accepted the turn.
    OnAcceptance,
    /// The whole answer is read first, and then sent as a stream.
    Buffered,
}

const PLAIN: Design = Design {
    protocol: Protocol::V1,
    sessions: Sessions::Panel,
    long_prompts: LongPrompts::Uploaded,
    labels: Labels::Colons,
    delivery: Delivery::OnFirstText,
    caches: true,
    terse_errors: false,
    refuses_extra_calls: false,
};
const V3: Design = Design { protocol: Protocol::V3JoinFirst, ..PLAIN };

pub const DESIGNS: [(&str, Design); 11] = [
    ("v1", PLAIN),
    ("v3", V3),
    ("late-join", Design { protocol: Protocol::V3SubmitFirst, ..PLAIN }),
    ("rooms", Design { sessions: Sessions::Rooms, labels: Labels::Chinese, ..V3 }),
    ("session-ahead", Design { sessions: Sessions::MadeAhead, ..V3 }),
    (
        "null-session",
        Design { sessions: Sessions::Null, long_prompts: LongPrompts::Inline, ..PLAIN },
    ),
    ("no-uploads", Design { long_prompts: LongPrompts::Refused, labels: Labels::Tags, ..V3 }),
    ("early-headers", Design { delivery: Delivery::OnAcceptance, ..PLAIN }),
    ("buffered", Design { delivery: Delivery::Buffered, ..V3 }),
    ("stateless", Design { caches: false, ..PLAIN }),
    ("terse", Design { terse_errors: true, refuses_extra_calls: true, ..PLAIN }),
];
