//! The message that a request sends first: its text and its files, within the limits.

use std::collections::HashMap;
use std::sync::Arc;

use http::HeaderValue;

use super::continuation::Contents;
use super::conversation::{Conversation, estimate_tokens};
use super::error::{Error, Kind};
use super::memory::Reservation;
use super::prompt::Flattened;
use super::{Gateway, media, offload};
use crate::model::{Category, Model};
use crate::tabbit::{File, Measured};

/// What an image is taken to add to a session: the model is given a description of it.
const IMAGE_BYTES: usize = 4000;

pub(super) struct Outgoing {
    pub content: String,
    pub files: Vec<File>,
    /// The estimate for the whole conversation, however little of it is sent.
    pub input_tokens: u64,
}

impl Gateway {
    /// The message for a session that has seen the messages before `first_new`.
    pub(super) async fn compose(
        &self,
        conversation: &Arc<Conversation>,
        first_new: usize,
        model: &Model,
        reservation: &mut Reservation,
    ) -> Result<Outgoing, Error> {
        let download = if media::has_urls(conversation) {
            Some(self.admission.download().await)
        } else {
            None
        };
        let media::Attachments { mut files, omitted } =
            media::load(conversation, first_new, model, &self.config.fetcher, reservation).await?;
        drop(download);

        let conversation = conversation.clone();
        let max_tokens = self.config.max_prompt_tokens;
        let max_units = self.client.length_limit();
        let size = conversation.size();
        let write = move || write(&conversation, &omitted, first_new, max_tokens, max_units);
        let mut outgoing = offload::sized(size, write).await?;
        reservation.grow_by(outgoing.files.iter().map(|file| file.bytes.len()).sum())?;
        files.append(&mut outgoing.files);
        Ok(Outgoing { files, ..outgoing })
    }
}

/// The message's text, with no file but the one that holds a long conversation.
fn write(
    conversation: &Conversation,
    omitted: &HashMap<usize, String>,
    first_new: usize,
    max_tokens: u64,
    max_units: usize,
) -> Result<Outgoing, Error> {
    let whole = Flattened::new(conversation, omitted);
    let input_tokens = whole.tokens();
    if input_tokens > max_tokens {
        let detail = format!("{input_tokens} tokens > {max_tokens} maximum");
        return Err(Error::too_long(Kind::PromptTooLong, detail));
    }
    let flattened = if first_new == 0 {
        whole
    } else {
        Flattened::continuing(conversation, omitted, first_new)
    };
    let name = flattened.attachment_name();
    let (content, attachment) = flattened.into_content(max_units);
    let file = attachment.map(|text| File {
        category: Category::Document,
        name,
        content_type: HeaderValue::from_static("text/plain"),
        bytes: text.into(),
    });
    Ok(Outgoing { content, files: Vec::from_iter(file), input_tokens })
}

impl Outgoing {
    /// Refuses a text that is longer than the model was seen to read. `length_limit` is how much
    /// needs no attachment.
    pub fn check_readable(&self, measured: &Measured, length_limit: usize) -> Result<(), Error> {
        let Some(readable) = measured.attachment_limit() else { return Ok(()) };
        let texts =
            self.files.iter().filter(|file| file.content_type.as_bytes().starts_with(b"text/"));
        let Some(longest) = texts.map(|file| file.bytes.len()).max().filter(|&len| len > readable)
        else {
            return Ok(());
        };
        // Agents read these two figures to see how much they must drop.
        let most = if longest > length_limit { readable.max(length_limit) } else { readable };
        let detail = format!(
            "{} tokens > {} maximum; `tabtape account probe` saw that this model reads no \
             attachment of more than {readable} bytes whole",
            estimate_tokens(longest),
            estimate_tokens(most),
        );
        Err(Error::too_long(Kind::PromptTooLong, detail))
    }

    /// What a session that has `before` holds once it is sent this.
    pub fn added_to(&self, before: Contents) -> Contents {
        let size = |file: &File| match file.category {
            Category::Document => file.bytes.len(),
            Category::Image => IMAGE_BYTES,
        };
        Contents {
            bytes: before.bytes + self.content.len() + self.files.iter().map(size).sum::<usize>(),
            has_files: before.has_files || !self.files.is_empty(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::gateway::conversation::{Message, Part, Role};

    fn with_documents(sizes: &[usize]) -> Outgoing {
        let document = |size: &usize| File {
            category: Category::Document,
            name: "notes.txt".into(),
            content_type: HeaderValue::from_static("text/plain"),
            bytes: vec![b'a'; *size].into(),
        };
        let files = sizes.iter().map(document).collect();
        Outgoing { content: "Hi".into(), files, input_tokens: 1 }
    }

    #[test]
    fn a_prompt_may_have_as_many_tokens_as_the_limit() {
        let messages = vec![Message::new(Role::User, vec![Part::Text("a".repeat(40))])];
        let conversation = Conversation { messages, ..Conversation::default() };
        let refusal = |limit| write(&conversation, &HashMap::new(), 0, limit, 20_000).err();
        assert_eq!(refusal(10), None);
        assert_eq!(refusal(9).unwrap().message, "prompt is too long: 10 tokens > 9 maximum");
    }

    #[test]
    fn the_maximum_that_an_agent_is_told_is_below_what_it_sent() {
        let measured = Measured {
            attachment_read_bytes: Some(40),
            attachment_cut_bytes: Some(60),
            ..Measured::default()
        };
        // Text within the length limit of 400 could go without an attachment.
        for (size, figures) in [(400, "100 tokens > 10 maximum"), (401, "101 tokens > 100 maximum")]
        {
            let refusal = with_documents(&[size]).check_readable(&measured, 400).unwrap_err();
            assert!(refusal.message.contains(figures), "{refusal}");
        }
    }

    #[test]
    fn a_session_has_files_from_its_first_attachment_on() {
        let first = with_documents(&[]).added_to(Contents::default());
        let second = with_documents(&[30]).added_to(first);
        let third = with_documents(&[]).added_to(second);
        let held = [first, second, third].map(|contents| (contents.bytes, contents.has_files));
        assert_eq!(held, [(2, false), (34, true), (36, true)]);
    }
}
