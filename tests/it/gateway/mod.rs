//! The gateway and its Tabbit client, where a black-box case cannot reach or is too coarse.

mod announce;
mod bindings;
mod bodies;
mod bridge;
mod calls;
mod client;
mod decoders;
mod encoders;
mod follow_ups;
mod history;
mod labelled;
mod media;
mod notices;
mod offered;
mod operating;
mod outages;
mod prompt;
mod reply;
mod requests;
mod resume;
mod rig;
mod routes;
mod schema;
mod sizes;
mod snapshots;
mod turns;
