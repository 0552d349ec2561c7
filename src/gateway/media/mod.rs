//! Turns a conversation's images and documents into files to upload.

mod fetch;
mod name;

use std::collections::HashMap;

use bytes::Bytes;

use super::conversation::{Conversation, Media, MediaSource, Part, Role};
use super::error::{Error, Kind};
use super::memory::Reservation;
use crate::model::{Category, Model};
use crate::tabbit::File;
use crate::text::quoted;

pub use fetch::{Fetcher, MAX_FILE_BYTES, is_public};
pub use name::file_name;

/// The most files in one request, and the most bytes in all of them.
const MAX_FILES: usize = 256;
const MAX_TOTAL_BYTES: usize = 64 << 20;
/// An image from before the last answer is sent again only while it is among this many of the
/// latest.
const RECENT_IMAGES: usize = 8;

#[derive(Debug, Default)]
pub struct Attachments {
    pub files: Vec<File>,
    /// Why a piece of media is missing, by its number.
    pub omitted: HashMap<usize, String>,
}

pub(super) fn has_urls(conversation: &Conversation) -> bool {
    conversation.media().any(|(_, media)| matches!(media.source, MediaSource::Url(_)))
}

/// Loads the media of the messages from `first_new` on, and charges what it fetches to
/// `reservation`.
///
/// A file in a tool result that cannot be attached is only noted: agents send their results again
/// with every request, so an error would block all later turns.
pub(super) async fn load(
    conversation: &Conversation,
    first_new: usize,
    model: &Model,
    fetcher: &Fetcher,
    reservation: &mut Reservation,
) -> Result<Attachments, Error> {
    let mut attachments = Attachments::default();
    let (superseded, wanted): (Vec<_>, Vec<_>) =
        list(conversation, first_new).into_iter().partition(|listed| listed.is_superseded);
    for Listed { number, .. } in superseded {
        let why = format!("only the latest {RECENT_IMAGES} images are sent again");
        attachments.omitted.insert(number, why);
    }
    if wanted.len() > MAX_FILES {
        let detail = format!("it has over the limit of {MAX_FILES} files");
        return Err(Error::too_long(Kind::PromptTooLong, detail));
    }
    let mut total = 0;
    for Listed { number, role, media, .. } in wanted {
        let name = file_name(number, media);
        let (content_type, bytes) = match contents(media, model, fetcher).await {
            Ok(contents) => contents,
            Err(why) if matches!(role, Role::Tool { .. }) => {
                attachments.omitted.insert(number, why);
                continue;
            }
            Err(why) => {
                let message = format!("{name} cannot be attached: {why}");
                return Err(Kind::InvalidRequest.because(message));
            }
        };
        total += bytes.len();
        if total > MAX_TOTAL_BYTES {
            let detail = format!("its files are over the limit of {MAX_TOTAL_BYTES} bytes");
            return Err(Error::too_long(Kind::PromptTooLong, detail));
        }
        if let MediaSource::Url(_) = media.source {
            reservation.grow_by(bytes.len())?;
        }
        attachments.files.push(File { category: media.category, name, content_type, bytes });
    }
    Ok(attachments)
}

struct Listed<'a> {
    /// Its place among all the conversation's media, from 1.
    number: usize,
    role: &'a Role,
    media: &'a Media,
    /// Whether it is an image that has had its answer, and is not among the latest.
    is_superseded: bool,
}

fn list(conversation: &Conversation, first_new: usize) -> Vec<Listed<'_>> {
    let messages = &conversation.messages;
    let finished = &messages[..messages.len() - usize::from(conversation.prefilled)];
    let last_answer = finished.iter().rposition(|message| message.role == Role::Assistant);
    let is_image = |media: &Media| media.category == Category::Image;
    let mut later_images = conversation.media().filter(|(_, media)| is_image(media)).count();
    let mut number = 0;
    let mut listed = Vec::new();
    for (index, message) in messages.iter().enumerate() {
        for part in &message.parts {
            let Part::Media(media) = part else { continue };
            number += 1;
            later_images -= usize::from(is_image(media));
            let is_superseded =
                is_image(media) && Some(index) < last_answer && later_images >= RECENT_IMAGES;
            if index >= first_new {
                listed.push(Listed { number, role: &message.role, media, is_superseded });
            }
        }
    }
    listed
}

async fn contents(
    media: &Media,
    model: &Model,
    fetcher: &Fetcher,
) -> Result<(http::HeaderValue, Bytes), String> {
    let is_image = media.category == Category::Image;
    if is_image && model.supports_images == Some(false) {
        return Err(format!("the model `{}` does not take images", model.display_name));
    }
    let (content_type, bytes) = match &media.source {
        MediaSource::Inline { content_type, bytes } => (content_type.clone(), bytes.clone()),
        MediaSource::Url(url) => fetcher.get(url).await?,
    };
    if is_image && !content_type.starts_with("image/") {
        return Err(format!("its type is {}, not an image", quoted(&content_type)));
    }
    match bytes.len() {
        0 => Err("it is empty".into()),
        1..=MAX_FILE_BYTES => {
            Ok((content_type.try_into().map_err(|_| "its media type is not valid")?, bytes))
        }
        _ => Err(format!("it is over the limit of {MAX_FILE_BYTES} bytes")),
    }
}

#[cfg(test)]
mod tests;
