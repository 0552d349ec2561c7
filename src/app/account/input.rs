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
            let hidden = Hidden::start(io::stdin())?;
            let also_hidden = hidden.clone();
            let typed = spawn_blocking(|| {
                let _hidden = also_hidden;
                prompt(rpassword::prompt_password)
            });
            paste::parse(typed.await??.as_bytes())
        }
        None => {
            let bytes = spawn_blocking(|| piped(io::stdin(), MAX_FILE_BYTES)).await??;
            paste::parse(&bytes).context("standard input")
        }
    }
}

/// Reads to the end of what was pasted. A line that is left would be run by the shell, and kept in
/// its history, cookie and all.
///
/// `ask` shows a prompt, which may be empty, and reads one line.
fn prompt(mut ask: impl FnMut(&'static str) -> io::Result<String>) -> io::Result<String> {
    let mut text = ask(PROMPT)?;
    if curl::is_command(&text) {
        while text.trim_end().ends_with(['\\', '^', ';', '&']) || curl::parse(&text).is_err() {
            text.extend(["\n", &ask("")?]);
        }
    } else if !text.is_empty() && paste::cookie(&text).is_err() {
        let mut line = ask(PROMPT_FOR_REST)?;
        while !line.is_empty() {
            text.extend(["\n", &line]);
            line = ask("")?;
        }
    }
    Ok(text)
}

fn piped(input: impl Read, limit: u64) -> anyhow::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    input.take(limit + 1).read_to_end(&mut bytes)?;
    ensure!(bytes.len() as u64 <= limit, "standard input is over the limit of {limit} bytes");
    Ok(bytes)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// What the prompt takes of `pasted`, given that it reads every line and asks for no more.
    #[track_caller]
    fn taken(pasted: &str) -> String {
        let mut lines = pasted.split('\n');
        let text = prompt(|_| Ok(lines.next().expect("it waits for another line").into()));
        assert_eq!(lines.next(), None, "a line is left for the shell");
        text.unwrap()
    }

    #[test]
    fn a_cookie_or_an_empty_line_ends_the_prompt() {
        assert_eq!(taken("a=b; token=t"), "a=b; token=t");
        assert_eq!(taken(""), "");
    }

    #[test]
    fn a_curl_command_is_read_to_its_last_line() {
        for pasted in [
            "curl https://a.test -b token=t",
            "curl https://a.test \\\n  -b token=t",
            "curl https://a.test -d 'two\nlines'",
            "curl https://a.test ;\ncurl https://b.test",
        ] {
            assert_eq!(taken(pasted), pasted);
        }
    }

    #[test]
    fn a_block_of_headers_is_read_up_to_an_empty_line() {
        let headers = "Accept: */*\nCookie: token=t\nOrigin: null";
        assert_eq!(taken(&format!("{headers}\n")), headers);
    }

    #[test]
    fn piped_text_is_read_whole_or_refused() {
        assert_eq!(piped(&b"1234"[..], 4).unwrap(), b"1234");
        let error = piped(&b"12345"[..], 4).unwrap_err();
        assert_eq!(error.to_string(), "standard input is over the limit of 4 bytes");
    }
}
