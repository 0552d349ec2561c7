//! The fake and capture.

mod caller;
mod command;
mod rooms;
mod routes;
mod rules;
mod scripts;
