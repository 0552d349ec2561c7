//! Reads a host's messages, one a line, and finds the id of a request that cannot be used.

use std::io::{self, BufRead, BufReader, Read};

use rmcp::model::{ClientJsonRpcMessage, RequestId};
use serde::Deserialize;
use serde::de::IgnoredAny;

/// How far into a message that is too long its id is sought.
const MAX_SEARCHED: u64 = 256 << 20;

/// A line that is not blank.
pub enum Line {
    Message(Box<ClientJsonRpcMessage>),
    /// Why it cannot be used, and its id if it is a request.
    Unusable {
        why: String,
        id: Option<RequestId>,
    },
}

/// Reads the next line that is not blank. One of over `limit` bytes is not kept in memory.
pub fn next(mut input: impl BufRead, limit: usize) -> io::Result<Option<Line>> {
    while !input.fill_buf()?.is_empty() {
        let mut rest = RestOfLine { input: &mut input, has_ended: false };
        let mut start = Vec::new();
        rest.by_ref().take(limit as u64 + 1).read_to_end(&mut start)?;
        let text = start.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&start);

        let line = if start.len() > limit {
            let id = request_id(text.chain(rest.by_ref().take(MAX_SEARCHED)));
            io::copy(&mut rest, &mut io::sink())?;
            Line::Unusable { why: format!("the message is over the limit of {limit} bytes"), id }
        } else if text.trim_ascii().is_empty() {
            continue;
        } else {
            serde_json::from_slice(text).map_or_else(
                |error| Line::Unusable {
                    why: format!("the message cannot be read: {error}"),
                    id: request_id(text),
                },
                Line::Message,
            )
        };
        return Ok(Some(line));
    }
    Ok(None)
}

/// The id of a request. Its other values are passed over, neither kept nor decoded.
fn request_id(message: impl Read) -> Option<RequestId> {
    #[derive(Deserialize)]
    struct Envelope {
        id: RequestId,
        /// A response has an id too, and must get no answer.
        #[serde(rename = "method")]
        _method: IgnoredAny,
    }
    serde_json::from_reader(BufReader::new(message)).ok().map(|envelope: Envelope| envelope.id)
}

/// Reads up to the next line feed, and swallows that.
struct RestOfLine<R> {
    input: R,
    has_ended: bool,
}

impl<R: BufRead> Read for RestOfLine<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.has_ended {
            return Ok(0);
        }
        let available = self.input.fill_buf()?;
        let available = &available[..available.len().min(buffer.len())];
        let end = memchr::memchr(b'\n', available);
        let length = end.unwrap_or(available.len());
        buffer[..length].copy_from_slice(&available[..length]);
        self.has_ended = end.is_some();
        self.input.consume(length + usize::from(self.has_ended));
        Ok(length)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_line_is_judged_alone_however_the_input_is_cut() {
        let ping = r#"{"jsonrpc":"2.0","method":"ping","id":1}"#;
        let long = format!(r#"{{"method":"{}","id":2}}"#, "a".repeat(99));
        let response = format!(r#"{{"result":"{}","id":3}}"#, "a".repeat(99));
        let junk = "x".repeat(99);
        let input = format!("\u{feff}{ping}\r\n\r\n{long}\n{response}\n{junk}\n{{\n{ping}");

        for capacity in 1..=input.len() {
            let mut reader = BufReader::with_capacity(capacity, input.as_bytes());
            let lines =
                std::iter::from_fn(|| next(&mut reader, 50).unwrap()).map(|line| match line {
                    Line::Message(_) => "message".to_owned(),
                    Line::Unusable { id: Some(id), .. } => format!("refused {id}"),
                    Line::Unusable { id: None, .. } => "ignored".to_owned(),
                });
            let expected = ["message", "refused 2", "ignored", "ignored", "ignored", "message"];
            assert_eq!(Vec::from_iter(lines), expected, "reads of {capacity} bytes");
        }
    }

    #[test]
    fn a_message_may_be_as_long_as_the_limit() {
        let ping = r#"{"jsonrpc":"2.0","method":"ping","id":1}"#;
        let within = |limit| next(ping.as_bytes(), limit).unwrap().unwrap();
        assert!(matches!(within(ping.len()), Line::Message(_)));
        assert!(matches!(within(ping.len() - 1), Line::Unusable { .. }));
    }
}
