//! Serves cassettes, and records new ones.

#[cfg(feature = "record")]
mod cassette_lock;
mod cut;
mod echo;
mod error;
mod fault;
mod index;
#[cfg(feature = "record")]
mod journal;
#[cfg(feature = "record")]
pub(crate) mod live;
mod mask;
mod miss;
mod mode;
#[cfg(feature = "wiremock")]
mod mount;
mod playback;
mod player;
#[cfg(feature = "record")]
mod proxy;
#[cfg(feature = "record")]
mod record_options;
#[cfg(feature = "record")]
mod recorded;
#[cfg(feature = "record")]
mod recorder;
mod redirect;
mod running;
pub(crate) mod session;
#[cfg(feature = "record")]
mod spool;
#[cfg(feature = "record")]
mod stable;
pub(crate) mod summary;
mod tape;
mod template;
#[cfg(feature = "wiremock")]
mod wiremock;
#[cfg(feature = "record")]
mod writer;

#[cfg(feature = "wiremock")]
pub use self::wiremock::to_wiremock;
pub use error::TapeError;
pub use fault::{Fault, FaultError};
pub use miss::Miss;
pub use mode::Mode;
pub use playback::{Playback, Timing, play, prepare};
pub use player::{PlayOptions, Player, Unused};
#[cfg(feature = "record")]
pub use proxy::Proxy;
#[cfg(feature = "record")]
pub use record_options::RecordOptions;
#[cfg(feature = "record")]
pub use recorded::Recorded;
#[cfg(feature = "record")]
pub use recorder::{Recorder, Recording};
pub use running::RunningTape;
pub use tape::Tape;

use std::sync::{Mutex, MutexGuard, PoisonError};

use http::HeaderMap;
use http::header::{CONNECTION, TE, TRAILER, TRANSFER_ENCODING, UPGRADE};

/// Removes the headers that describe one connection, which a proxy must not pass on.
fn remove_connection_headers(headers: &mut HeaderMap) {
    let listed: Vec<String> = (headers.get_all(CONNECTION).iter())
        .flat_map(|value| value.to_str().unwrap_or_default().split(','))
        .map(|name| name.trim().into())
        .collect();
    let always = [CONNECTION, TE, TRAILER, TRANSFER_ENCODING, UPGRADE];
    let names = always.iter().map(|name| name.as_str()).chain(["keep-alive", "proxy-connection"]);
    for name in names.chain(listed.iter().map(String::as_str)) {
        headers.remove(name);
    }
}

/// A panic elsewhere must not cost the traffic that is already collected.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
