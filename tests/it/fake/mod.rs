//! The fake and capture.

mod caller;
mod capture;
mod command;
mod dialects;
mod rooms;
mod routes;
mod rules;
mod scripts;
mod variants;
mod wire;
