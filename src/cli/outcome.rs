//! How a command came out, which decides the exit code.

use std::io::Write;

use super::output;

/// How a command that could run came out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// All is well: exit code 0.
    Clean,
    /// A case failed, or drift or a secret was found: exit code 1.
    Findings,
    /// It could not tell, and has said why: exit code 2.
    Inconclusive,
    /// The exit code of the command that `run` ran.
    Exit(u8),
}

/// Prints `text`, and says whether anything was found.
pub fn verdict(text: &str, found: bool) -> anyhow::Result<Outcome> {
    output::stdout().write_all(text.as_bytes())?;
    Ok(if found { Outcome::Findings } else { Outcome::Clean })
}
