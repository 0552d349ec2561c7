//! The timers and limits of a relay that a case may choose.

use serde::Deserialize;

/// A timer or limit that a case may need to choose. A target takes it as a placeholder.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Setting {
    LongPollMs,
    BootstrapLifetimeMs,
    SessionIdleMs,
    BodyDeadlineMs,
    Sessions,
    AddressSessions,
    Bootstraps,
    AddressBootstraps,
    SessionStreams,
    RelayStreams,
    Dials,
    Tombstones,
}

/// Each setting's name, and the value that a target gets when the case has no wish.
pub const SETTINGS: [(Setting, &str, u64); 12] = [
    (Setting::LongPollMs, "long_poll_ms", 25_000),
    (Setting::BootstrapLifetimeMs, "bootstrap_lifetime_ms", 120_000),
    (Setting::SessionIdleMs, "session_idle_ms", 120_000),
    (Setting::BodyDeadlineMs, "body_deadline_ms", 30_000),
    (Setting::Sessions, "sessions", 128),
    (Setting::AddressSessions, "address_sessions", 128),
    (Setting::Bootstraps, "bootstraps", 512),
    (Setting::AddressBootstraps, "address_bootstraps", 512),
    (Setting::SessionStreams, "session_streams", 128),
    (Setting::RelayStreams, "relay_streams", 4096),
    (Setting::Dials, "dials", 256),
    (Setting::Tombstones, "tombstones", 4096),
];

/// Limits on a part of a relay, each with the limit on the whole. The reference does not start
/// where the first is above the second.
pub const DEPENDENT_LIMITS: [(Setting, Setting); 4] = [
    (Setting::AddressSessions, Setting::Sessions),
    (Setting::AddressBootstraps, Setting::Bootstraps),
    (Setting::SessionStreams, Setting::RelayStreams),
    (Setting::Dials, Setting::RelayStreams),
];
