//! The name by which the prompt and the upload both know a file.

use crate::gateway::conversation::{Media, MediaSource};
use crate::model::Category;

/// A name that is unique in its request and harmless in a path.
pub fn file_name(number: usize, media: &Media) -> String {
    let stem = if media.category == Category::Image { "image" } else { "document" };
    let (from_url, extension) = match &media.source {
        MediaSource::Url(url) => {
            (url.path().rsplit('/').next().filter(|name| name.contains('.')), None)
        }
        MediaSource::Inline { content_type, .. } => (None, extension(content_type)),
    };
    let name = match media.name.as_deref().or(from_url) {
        Some(given) => format!("{number}-{}", harmless(given)),
        None => format!("{stem}-{number}"),
    };
    match extension.filter(|_| !name.contains('.')) {
        Some(extension) => format!("{name}.{extension}"),
        None => name,
    }
}

fn harmless(name: &str) -> String {
    let replace = |c: char| if c.is_alphanumeric() || ".-".contains(c) { c } else { '_' };
    name.chars().take(100).map(replace).collect()
}

fn extension(content_type: &str) -> Option<&'static str> {
    match content_type {
        "image/jpeg" => Some("jpg"),
        "text/plain" => Some("txt"),
        other => mime_guess::get_mime_extensions_str(other)?.first().copied(),
    }
}
