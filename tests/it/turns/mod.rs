//! How the gateway runs its turns, seen from outside: the real binary between a client and a
//! Tabbit that a test controls.

mod changes;
mod continued;
mod first_day;
mod first_word;
mod limits;
mod network;
mod probed;
mod repairs;
mod rig;
mod scripted;
mod stored;
