//! The gateway and its Tabbit client, where a black-box case cannot reach or is too coarse.

mod announce;
mod bindings;
mod bodies;
mod bridge;
mod client;
mod decoders;
mod labelled;
mod media;
mod operating;
mod prompt;
mod reply;
mod requests;
mod resume;
mod rig;
mod routes;
mod schema;
mod snapshots;
mod turns;
