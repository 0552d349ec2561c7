//! Server-sent events.

use serde_json::Value;

use super::{DataFault, Gateway};

pub struct Events<'a> {
    gateway: &'a Gateway,
    reply: reqwest::Response,
    buffer: Vec<u8>,
    /// How much of the buffer has been read as lines.
    start: usize,
    after_cr: bool,
}

pub struct Event {
    pub name: String,
    /// `None` if it is not JSON.
    pub data: Option<Value>,
}

impl<'a> Events<'a> {
    pub fn new(gateway: &'a Gateway, reply: reqwest::Response) -> Self {
        Self { gateway, reply, buffer: Vec::new(), start: 0, after_cr: false }
    }

    /// `None` once the stream has ended or broken.
    pub async fn next(&mut self) -> Option<Event> {
        let mut name = String::new();
        let mut data: Vec<String> = Vec::new();
        loop {
            let line = self.gateway.spoil_line(self.line().await?);
            let (field, value) = line.split_once(':').unwrap_or((&line, ""));
            let value = value.strip_prefix(' ').unwrap_or(value);
            match field.trim_start_matches('\u{feff}') {
                "event" => name = value.into(),
                "data" if self.gateway.has_data(DataFault::LastDataLine) => {
                    data = vec![value.into()]
                }
                "data" => data.push(value.into()),
                _ if !line.is_empty() => {}
                _ if data.iter().all(String::is_empty) => {
                    name.clear();
                    data.clear();
                }
                _ => {
                    return Some(Event { name, data: serde_json::from_str(&data.join("\n")).ok() });
                }
            }
        }
    }

    async fn line(&mut self) -> Option<String> {
        let mut searched = 0;
        loop {
            if self.after_cr && self.start < self.buffer.len() {
                self.start += usize::from(self.buffer[self.start] == b'\n');
                self.after_cr = false;
            }
            let unread = &self.buffer[self.start..];
            if let Some(found) = memchr::memchr2(b'\r', b'\n', &unread[searched..]) {
                let length = searched + found;
                self.after_cr = unread[length] == b'\r';
                self.start += length + 1;
                return Some(String::from_utf8_lossy(&unread[..length]).into());
            }
            searched = unread.len();
            self.buffer.drain(..std::mem::take(&mut self.start));
            let chunk = self.reply.chunk().await.ok()??;
            if self.gateway.has_data(DataFault::SplitCharacter) {
                self.buffer.extend(String::from_utf8_lossy(&chunk).bytes());
            } else {
                self.buffer.extend(chunk);
            }
        }
    }
}
