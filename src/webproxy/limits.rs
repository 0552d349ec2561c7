//! Every timer and limit of a relay, by name, with the reference's defaults (WP-185).

use std::time::Duration;

use super::ledger::{Cost, Ledger};

const MIB: usize = 1 << 20;

/// Why a limit cannot be set.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct BadLimit(String);

macro_rules! limits {
    ($(#[doc = $doc:literal] $name:ident: $type:ty = $default:expr,)*) => {
        /// A relay's timers and limits.
        #[derive(Clone, Debug)]
        pub struct Limits {
            $(#[doc = $doc] pub $name: $type,)*
        }

        impl Default for Limits {
            fn default() -> Self {
                Self { $($name: $default,)* }
            }
        }

        impl Limits {
            /// The name of each limit.
            pub const NAMES: &[&str] = &[$(stringify!($name)),*];

            fn set(&mut self, name: &str, value: &str) -> Result<(), String> {
                match name {
                    $(stringify!($name) => self.$name = Quantity::parse(value)?,)*
                    _ => return Err(format!("no such limit; try {}", Self::NAMES.join(", "))),
                }
                Ok(())
            }
        }
    };
}

limits! {
    /// How long a poll is parked, and the time between WebSocket pings.
    long_poll: Duration = Duration::from_secs(25),
    /// How long a bootstrap token is good for.
    bootstrap_lifetime: Duration = Duration::from_secs(120),
    /// How long a session outlives its carrier's last sign of life.
    session_idle: Duration = Duration::from_secs(120),
    /// How long a request's body may take to arrive.
    body_deadline: Duration = Duration::from_secs(30),
    /// How long a write to a client may stall, or a WebSocket message wait for room.
    write_deadline: Duration = Duration::from_secs(30),
    /// How long the backend may take to accept a connection.
    dial_deadline: Duration = Duration::from_secs(5),
    /// How long a TLS handshake, or a connection's first request, may take.
    header_deadline: Duration = Duration::from_secs(10),
    /// How long an HTTP connection is kept between requests.
    connection_idle: Duration = Duration::from_secs(75),
    /// The largest uplink body or WebSocket message.
    body_bytes: usize = 2 * MIB,
    /// The size that a downlink batch aims at.
    batch_bytes: usize = 2 * MIB,
    /// Queued bytes of one session, with 256 added for each item.
    session_bytes: usize = 32 * MIB,
    /// Queued writes and frames of one session.
    session_items: usize = 16_384,
    /// Queued bytes of all sessions.
    relay_bytes: usize = 512 * MIB,
    /// Queued writes and frames of all sessions.
    relay_items: usize = 262_144,
    /// Open streams of one session.
    session_streams: usize = 128,
    /// Open streams of all sessions.
    relay_streams: usize = 4096,
    /// Backend connections being made.
    dials: usize = 256,
    /// Closed stream ids that a session remembers.
    tombstones: usize = 4096,
    /// Connections from clients, WebSockets included.
    connections: usize = 16_384,
    /// Live sessions.
    sessions: usize = 128,
    /// Live sessions created from one address.
    address_sessions: usize = usize::MAX,
    /// Unused bootstrap tokens.
    bootstraps: usize = 512,
    /// Unused bootstrap tokens issued to one address.
    address_bootstraps: usize = usize::MAX,
    /// New sessions a minute.
    session_rate: usize = 600,
    /// New sessions at once.
    session_burst: usize = 128,
    /// New streams a minute.
    stream_rate: usize = 6000,
    /// New streams at once.
    stream_burst: usize = 512,
    /// New bootstrap tokens a minute.
    bootstrap_rate: usize = 1200,
    /// New bootstrap tokens at once.
    bootstrap_burst: usize = 256,
}

impl Limits {
    /// The defaults, changed by settings such as `long_poll=10s` and `session_bytes=64MiB`.
    pub fn with(settings: &[impl AsRef<str>]) -> Result<Self, BadLimit> {
        let mut limits = Self::default();
        for setting in settings.iter().map(AsRef::as_ref) {
            let pair = setting.split_once('=').ok_or_else(|| "write NAME=VALUE".to_owned());
            pair.and_then(|(name, value)| limits.set(name.trim(), value.trim()))
                .map_err(|cause| BadLimit(format!("{setting}: {cause}")))?;
        }
        match limits.conflict() {
            Some(conflict) => Err(BadLimit(conflict.into())),
            None => Ok(limits),
        }
    }

    pub(super) fn session_ledger(&self) -> Ledger {
        let limit = Cost { bytes: self.session_bytes, items: self.session_items };
        Ledger::new(limit, self.session_streams, self.body_bytes)
    }

    pub(super) fn relay_ledger(&self) -> Ledger {
        let limit = Cost { bytes: self.relay_bytes, items: self.relay_items };
        Ledger::new(limit, self.relay_streams, self.body_bytes)
    }

    /// A combination under which a well-behaved client would be cut off or wait for ever.
    fn conflict(&self) -> Option<&'static str> {
        let rules = [
            (self.long_poll < self.session_idle, "long_poll must be shorter than session_idle"),
            (
                (MIB / 4..=2 * MIB).contains(&self.batch_bytes),
                "batch_bytes must lie between 256KiB and 2MiB",
            ),
            (self.batch_bytes <= self.body_bytes, "batch_bytes must not exceed body_bytes"),
            (
                self.session_ledger().is_workable(),
                "session_bytes and session_items leave no room beside one largest uplink batch",
            ),
            (
                self.relay_ledger().is_workable(),
                "relay_bytes and relay_items leave no room beside one largest uplink batch",
            ),
        ];
        rules.into_iter().find_map(|(holds, conflict)| (!holds).then_some(conflict))
    }
}

/// A positive whole number with a unit.
trait Quantity: Sized {
    /// Reads it, or says how to write it.
    fn parse(text: &str) -> Result<Self, &'static str>;
}

impl Quantity for Duration {
    fn parse(text: &str) -> Result<Self, &'static str> {
        scaled(text, &[("ms", 1), ("s", 1000), ("m", 60_000)])
            .map(Self::from_millis)
            .ok_or("write a time above zero, such as 500ms, 25s or 2m")
    }
}

impl Quantity for usize {
    fn parse(text: &str) -> Result<Self, &'static str> {
        scaled(text, &[("KiB", 1 << 10), ("MiB", 1 << 20), ("GiB", 1 << 30), ("", 1)])
            .and_then(|number| number.try_into().ok())
            .ok_or("write a number above zero, such as 128, 256KiB or 32MiB")
    }
}

/// The ceiling keeps every later sum and deadline clear of overflow.
fn scaled(text: &str, units: &[(&str, u64)]) -> Option<u64> {
    let (number, unit) = text.split_at(text.bytes().take_while(u8::is_ascii_digit).count());
    let (_, scale) = units.iter().find(|(name, _)| name.eq_ignore_ascii_case(unit.trim()))?;
    number.parse::<u64>().ok()?.checked_mul(*scale).filter(|value| (1..=1 << 40).contains(value))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn settings_take_units() {
        let limits = Limits::with(&["long_poll=1m", "session_bytes = 64 mib", "dials=7"]).unwrap();
        assert_eq!(limits.long_poll, Duration::from_secs(60));
        assert_eq!((limits.session_bytes, limits.dials), (64 * MIB, 7));
    }

    #[test]
    fn sizes_go_by_powers_of_1024() {
        for (text, size) in [("3KiB", 3072), ("3MiB", 3_145_728), ("3GiB", 3_221_225_472)] {
            assert_eq!(usize::parse(text), Ok(size));
        }
    }

    #[test]
    fn a_batch_may_have_from_256_kib_to_2_mib() {
        for (size, is_allowed) in
            [(262_143, false), (262_144, true), (2_097_152, true), (2_097_153, false)]
        {
            let limits = Limits::with(&["body_bytes=3MiB", &format!("batch_bytes={size}")]);
            assert_eq!(limits.is_ok(), is_allowed, "{size}");
        }
    }

    #[test]
    fn a_bad_setting_is_named() {
        for (setting, cause) in [
            ("long_poll=25", "long_poll=25: write a time"),
            ("sessions=0", "sessions=0: write a number"),
            ("sessions", "sessions: write NAME=VALUE"),
            ("speed=9", "speed=9: no such limit; try long_poll, "),
            ("long_poll=2m", "long_poll must be shorter"),
            ("batch_bytes=4MiB", "batch_bytes must lie"),
            ("body_bytes=1MiB", "batch_bytes must not exceed"),
            ("session_bytes=3MiB", "session_bytes and session_items leave no room"),
            ("relay_items=5000", "relay_bytes and relay_items leave no room"),
        ] {
            let error = Limits::with(&[setting]).unwrap_err().0;
            assert!(error.starts_with(cause), "{error}");
        }
    }
}
