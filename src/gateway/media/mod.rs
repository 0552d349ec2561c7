//! Turns a conversation's images and documents into files to upload.

mod fetch;

use std::collections::HashMap;

use bytes::Bytes;

use super::conversation::{Conversation, Media, Role, Source};
use super::error::{Error, Kind};
use crate::tabbit::{Category, File, Model};
use crate::text::quoted;

pub use fetch::{Fetcher, is_public};

/// The largest image or document.
pub const MAX_FILE_BYTES: usize = 20 << 20;
/// The most files in one request, and the most bytes in all of them.
const MAX_FILES: usize = 256;
const MAX_TOTAL_BYTES: usize = 64 << 20;

#[derive(Debug, Default)]
pub struct Attachments {
    pub files: Vec<File>,
    /// Why a piece of media is missing, by its number.
    pub omitted: HashMap<usize, String>,
}

/// Loads all media. A file in a tool result that cannot be attached is only noted: agents send
/// their results again with every request, so an error would block all later turns.
pub async fn load(
    conversation: &Conversation,
    model: &Model,
    fetcher: &Fetcher,
) -> Result<Attachments, Error> {
    let media = Vec::from_iter(conversation.media());
    if media.len() > MAX_FILES {
        return Err(Error::too_long(
            Kind::PromptTooLong,
            format!("it has over the limit of {MAX_FILES} files"),
        ));
    }
    let (mut attachments, mut total) = (Attachments::default(), 0);
    for (number, (role, media)) in (1..).zip(media) {
        let name = file_name(number, media);
        match contents(media, model, fetcher).await {
            Ok((content_type, bytes)) => {
                total += bytes.len();
                attachments.files.push(File {
                    category: media.category,
                    name,
                    content_type,
                    bytes,
                });
            }
            Err(why) if matches!(role, Role::Tool { .. }) => {
                _ = attachments.omitted.insert(number, why)
            }
            Err(why) => {
                return Err(
                    Kind::InvalidRequest.because(format!("{name} cannot be attached: {why}"))
                );
            }
        }
        if total > MAX_TOTAL_BYTES {
            return Err(Error::too_long(
                Kind::PromptTooLong,
                format!("its files are over the limit of {MAX_TOTAL_BYTES} bytes"),
            ));
        }
    }
    Ok(attachments)
}

/// A name that is unique in its request and harmless in a path.
pub fn file_name(number: usize, media: &Media) -> String {
    let stem = if media.category == Category::Image { "image" } else { "document" };
    let harmless = |name: &str| {
        String::from_iter(
            name.chars()
                .take(100)
                .map(|c| if c.is_alphanumeric() || ".-".contains(c) { c } else { '_' }),
        )
    };
    let (given, extension) = match &media.source {
        Source::Url(url) => (url.path().rsplit('/').next().filter(|name| name.contains('.')), None),
        Source::Inline { content_type, .. } => (None, extension(content_type)),
    };
    let name = media
        .name
        .as_deref()
        .or(given)
        .map_or_else(|| format!("{stem}-{number}"), |name| format!("{number}-{}", harmless(name)));
    match extension.filter(|_| !name.contains('.')) {
        Some(extension) => format!("{name}.{extension}"),
        None => name,
    }
}

fn extension(content_type: &str) -> Option<&'static str> {
    match content_type {
        "image/jpeg" => Some("jpg"),
        "text/plain" => Some("txt"),
        other => mime_guess::get_mime_extensions_str(other)?.first().copied(),
    }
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
        Source::Inline { content_type, bytes } => (content_type.clone(), bytes.clone()),
        Source::Url(url) => fetcher.get(url).await?,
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
