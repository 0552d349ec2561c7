//! Files before and after their upload, and the memory of those uploaded lately.

use std::collections::VecDeque;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, SystemTime};

use bytes::Bytes;
use http::HeaderValue;
use sha2::{Digest, Sha256};

use super::{Category, Login};

/// How many stored files are remembered, and for how long. Nobody knows how long Tabbit keeps one.
const MAX_REMEMBERED: usize = 256;
const REMEMBERED_FOR: Duration = Duration::from_secs(3600);
/// A larger file is hashed off the serving thread.
const QUICK_HASH_BYTES: usize = 256 << 10;

/// A file to attach to a prompt.
#[derive(Clone, Debug)]
pub struct File {
    pub category: Category,
    pub name: String,
    pub content_type: HeaderValue,
    pub bytes: Bytes,
}

/// A file that Tabbit now holds.
#[derive(Clone, Debug)]
pub struct Upload {
    pub(super) category: Category,
    pub(super) name: String,
    pub(super) id: String,
    pub(super) download_url: Option<String>,
}

/// The files that were uploaded lately, the oldest first.
#[derive(Default)]
pub(super) struct StoredFiles(Mutex<VecDeque<StoredFile>>);

struct StoredFile {
    digest: [u8; 32],
    upload: Upload,
    expires: SystemTime,
}

impl File {
    /// A hash of all that Tabbit is told of the file, and of who tells it.
    pub(super) async fn digest(&self, login: &Login) -> [u8; 32] {
        let Self { category, name, content_type, bytes } = self.clone();
        let labels = (login.origin.as_str(), login.cookie.token(), category, name, content_type);
        let hasher = Sha256::new_with_prefix(format!("{labels:?}"));
        let hash = move || hasher.chain_update(bytes).finalize().into();
        if self.bytes.len() <= QUICK_HASH_BYTES {
            return hash();
        }
        tokio::task::spawn_blocking(hash).await.expect("hashing does not fail")
    }
}

impl StoredFiles {
    pub fn find(&self, digest: &[u8; 32]) -> Option<Upload> {
        let files = self.lock();
        let file = files.iter().rfind(|file| file.digest == *digest)?;
        (SystemTime::now() < file.expires).then(|| file.upload.clone())
    }

    pub fn remember(&self, digest: [u8; 32], upload: Upload) {
        let mut files = self.lock();
        if files.len() == MAX_REMEMBERED {
            files.pop_front();
        }
        files.push_back(StoredFile { digest, upload, expires: SystemTime::now() + REMEMBERED_FOR });
    }

    fn lock(&self) -> MutexGuard<'_, VecDeque<StoredFile>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[cfg(test)]
mod tests {
    use futures_util::FutureExt;

    use super::*;

    #[test]
    fn a_small_file_is_hashed_without_waiting_for_another_thread() {
        let login = Login {
            origin: "https://tabbit.invalid".parse().unwrap(),
            cookie: "token=t".parse().unwrap(),
            version: Default::default(),
        };
        let file = File {
            category: Category::Document,
            name: "notes.txt".into(),
            content_type: HeaderValue::from_static("text/plain"),
            bytes: "Hi".into(),
        };
        assert!(file.digest(&login).now_or_never().is_some());
    }
}
