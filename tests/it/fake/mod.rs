//! The fake and capture.

mod caller;
mod command;
mod dialects;
mod rooms;
mod routes;
mod rules;
mod scripts;
mod variants;
mod wire;
