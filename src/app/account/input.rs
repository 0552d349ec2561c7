//! Where `login` gets its text: a file, standard input, or a hidden prompt.

use std::io::{self, IsTerminal, Read};
use std::path::PathBuf;

use anyhow::{Context, ensure};
use tokio::task::spawn_blocking;

use super::curl;
use super::paste::{self, Pasted};
use crate::cassette::MAX_FILE_BYTES;
use crate::platform::files;
use crate::platform::terminal::Hidden;

const PROMPT: &str =
    "Paste a Cookie header, a token or a \"Copy as cURL\" command (it stays hidden): ";
const PROMPT_FOR_REST: &str = "The first line has no login. Reading on, up to an empty line: ";

/// The logins in the text. Each source can block, so each is read where a signal need not wait.
pub async fn read(file: Option<PathBuf>) -> anyhow::Result<Vec<Pasted>> {
    match file {
        Some(path) => {
            let name = path.display().to_string();
            let bytes = spawn_blocking(move || files::read(&path, MAX_FILE_BYTES)).await??;
            paste::parse(&bytes).context(name)
        }
        None if io::stdin().is_terminal() => {
            // After a signal, this task and the prompt's thread end in either order. Each restores
            // the terminal.
            let hidden = Hidden::start()?;
            let also_hidden = hidden.clone();
            paste::parse(spawn_blocking(|| prompt(also_hidden)).await??.as_bytes())
        }
        None => paste::parse(&spawn_blocking(piped).await??).context("standard input"),
    }
}

/// Reads to the end of what was pasted. A line that is left would be run by the shell, and kept in
/// its history, cookie and all.
fn prompt(_hidden: Hidden) -> io::Result<String> {
    let mut text = rpassword::prompt_password(PROMPT)?;
    if curl::is_command(&text) {
        while text.trim_end().ends_with(['\\', '^', ';', '&']) || curl::parse(&text).is_err() {
            text.extend(["\n", &rpassword::read_password()?]);
        }
    } else if !text.is_empty() && paste::cookie(&text).is_err() {
        let mut line = rpassword::prompt_password(PROMPT_FOR_REST)?;
        while !line.is_empty() {
            text.extend(["\n", &line]);
            line = rpassword::read_password()?;
        }
    }
    Ok(text)
}

fn piped() -> anyhow::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    io::stdin().take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes)?;
    ensure!(
        bytes.len() as u64 <= MAX_FILE_BYTES,
        "standard input is over the limit of {MAX_FILE_BYTES} bytes"
    );
    Ok(bytes)
}
