//! What every module may use: bodies, files and YAML.

mod bodies;
#[cfg(unix)]
mod files;
mod yaml;
