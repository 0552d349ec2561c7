//! The fake and capture.

mod caller;
mod command;
mod dialects;
mod interruptions;
mod recipes;
mod recordings;
mod rooms;
mod routes;
mod rules;
mod scripts;
mod uploads;
mod variants;
mod wire;
