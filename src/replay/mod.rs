//! Serves cassettes, and records new ones.

mod echo;
mod fault;
mod index;
mod journal;
mod mask;
mod miss;
mod playback;
mod player;
mod proxy;
mod recorder;
mod redirect;
mod spool;
mod stable;
mod tape;
mod template;
mod wiremock;
mod writer;

pub use self::wiremock::to_wiremock;
pub use fault::{Fault, FaultError};
pub use miss::Miss;
pub use playback::{Playback, Timing, play, prepare};
pub use player::{PlayOptions, Player, Unused};
pub use proxy::Proxy;
pub use recorder::{RecordOptions, Recorded, Recorder, Recording};
pub use tape::{Mode, RunningTape, Tape, TapeError};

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
