//! The fake and capture.

mod caller;
mod capture;
mod command;
mod rooms;
mod routes;
mod rules;
mod scripts;
