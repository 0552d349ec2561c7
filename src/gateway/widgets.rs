//! Keeps what the vendor's `show_widget` tool draws, which no client can display.

use std::path::Path;

use sha2::{Digest, Sha256};

use super::error::{Error, Kind};
use crate::platform::files::{self, Readers};

/// The most widgets that are kept from one turn.
pub const MAX_WIDGETS: usize = 32;

/// Saves a widget and returns a sentence that says where. Its name comes from a hash of its
/// code, never from Tabbit.
pub async fn save(folder: &Path, code: String) -> Result<String, Error> {
    let extension = if code.trim_start().starts_with("<svg") { "svg" } else { "html" };
    let hash = hex::encode(&Sha256::digest(&code)[..8]);
    let path = folder.join(format!("widget-{hash}.{extension}"));
    let note = format!("The widget is saved at {}", path.display());
    let folder = folder.to_owned();
    let save = move || {
        files::create_private_folder(&folder)
            .and_then(|()| files::replace(&path, Readers::Owner, code.as_bytes()))
    };
    let saved = tokio::task::spawn_blocking(save).await.unwrap_or_else(|error| Err(error.into()));
    saved
        .map(|()| note)
        .map_err(|error| Kind::Storage.because(format!("cannot save a widget: {error}")))
}
