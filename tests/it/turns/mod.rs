//! How the gateway runs its turns, seen from outside: the real binary between a client and a
//! Tabbit that a test controls.

mod changes;
mod first_day;
mod rig;
mod scripted;
